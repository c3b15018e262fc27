//! One booking of the model.

use roomnight_domain::{
    booking::BookingStatus::{self, *},
    payment::OperationState::{self, *},
};

use super::{commands::*, rules::Rejection};

#[derive(Clone)]
pub struct Booking {
    pub status: BookingStatus,
    pub stay: Stay,
    pub rooms: i32,
    pub guest: Option<u8>,
    is_late: bool,
    declines: u8,
    pub operations: Vec<Operation>,
    pub paid: i64,
    credited: i64,
    pub refunded: i64,
    pub refund_due: i64,
}

#[derive(Clone, Copy)]
pub struct Operation {
    pub job: OperationParams,
    pub state: OperationState,
    amount: i64,
    is_awaiting_guest: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum OperationParams {
    Pay,
    Change { to: Stay, is_holding: bool },
    Cancel,
    Refund,
}

impl Operation {
    fn is_pending(&self) -> bool {
        matches!(self.state, Open | Pinned)
    }

    fn is_pending_payment(&self) -> bool {
        self.is_pending()
            && matches!(self.job, OperationParams::Pay | OperationParams::Change { .. })
    }
}

impl Booking {
    pub fn hold(stay: Stay, rooms: i32, guest: Option<u8>) -> Self {
        let [paid, credited, refunded, refund_due] = [0; 4];
        let (status, operations) = (Held, Vec::new());
        Self {
            status,
            stay,
            rooms,
            guest,
            is_late: false,
            declines: 0,
            operations,
            paid,
            credited,
            refunded,
            refund_due,
        }
    }

    pub fn apply(&mut self, booking_action: BookingAction) -> Result<(), Rejection> {
        let is_cancelling =
            self.operations.iter().any(|it| it.job == OperationParams::Cancel && it.is_pending());
        let is_pinned = self.find_pending_payment().is_some_and(|it| it.state == Pinned);
        let is_busy = is_cancelling
            || is_pinned
            || self.find_pending_payment().is_some_and(|it| !it.is_awaiting_guest);
        let reject_if = |condition, rejection| if condition { Err(rejection) } else { Ok(()) };
        match (booking_action, self.status) {
            (BookingAction::Step(index, step), _) => self.apply_step(index, step),
            (BookingAction::Expire, _) => self.expire(),

            (BookingAction::Pay, Expired) => return Err(Rejection::HoldExpired),
            (BookingAction::Pay, Held | PendingPayment | Reconciling) => {
                reject_if(is_busy, Rejection::InProgress)?;
                reject_if(self.is_late, Rejection::HoldExpired)?;
                self.abandon_pending_payment();
                self.status = PendingPayment;
                self.start_operation(OperationParams::Pay, self.compute_amount_owed(self.stay));
            }
            (BookingAction::Change(to), Confirmed) => {
                // The operation starts before the check, because a lack of rooms is reported first.
                self.operations
                    .iter_mut()
                    .filter(|it| it.is_pending_payment())
                    .for_each(|it| it.state = Abandoned);
                self.start_operation(
                    OperationParams::Change { to, is_holding: true },
                    (self.compute_amount_owed(to) - self.compute_net_paid()).max(0),
                );
                reject_if(is_busy, Rejection::InProgress)?;
            }

            (
                BookingAction::Release | BookingAction::Cancel,
                Expired | Released | PaymentFailed,
            )
            | (BookingAction::Cancel, Cancelled) => {}
            (BookingAction::Release, Held | PendingPayment | Reconciling) => {
                reject_if(is_pinned, Rejection::InProgress)?;
                self.release();
            }
            (BookingAction::Cancel, status) => {
                reject_if(is_cancelling, Rejection::InProgress)?;
                self.abandon_pending_payment();
                self.start_operation(OperationParams::Cancel, 0);
                if status != Confirmed && !is_pinned {
                    self.status = Released;
                }
            }
            (BookingAction::Refund(amount), Confirmed | Cancelled) => {
                reject_if(
                    is_cancelling || self.find_pending_payment().is_some(),
                    Rejection::InProgress,
                )?;
                reject_if(amount > self.compute_net_paid(), Rejection::ExceedsPaid)?;
                self.credited += amount;
                self.refund_surplus();
            }
            _ => return Err(Rejection::WrongState),
        }
        Ok(())
    }

    fn expire(&mut self) {
        self.is_late = true;
        let open =
            self.operations.iter_mut().find(|it| it.is_pending_payment() && it.state == Open);
        match (self.status, open.map(|it| &mut it.job)) {
            (Held, _) => self.status = Expired,
            (_, Some(OperationParams::Pay)) => self.status = Reconciling,
            (_, Some(OperationParams::Change { is_holding, .. })) => *is_holding = false,
            _ => {}
        }
    }

    fn apply_step(&mut self, index: usize, step: Step) {
        let Operation { job, state, amount, .. } = self.operations[index];
        let next = match (step, state) {
            (Step::Prompt, Open) => return self.operations[index].is_awaiting_guest = amount > 0,
            (Step::Pin, Open) => Pinned,
            (Step::Decline | Step::TimeOut, Open) => Abandoned,
            (Step::Capture, Pinned) | (Step::SendRefund, Open) => Succeeded,
            (Step::FreeRooms, Open) if self.find_pending_payment().is_none() => Succeeded,
            (Step::FailCapture, Pinned) | (Step::Void, Abandoned) | (Step::FailRefund, Open) => {
                Failed
            }
            _ => return,
        };
        self.operations[index].state = next;
        match (step, job) {
            (Step::Pin, OperationParams::Pay) => self.status = PendingPayment,
            (Step::Pin, OperationParams::Change { to, .. }) => {
                self.operations[index].job = OperationParams::Change { to, is_holding: true }
            }
            (Step::Decline, OperationParams::Pay) if self.status == PendingPayment => {
                self.declines += 1;
                self.status = if self.declines < 3 { Held } else { PaymentFailed };
            }
            (Step::Decline | Step::TimeOut, OperationParams::Pay) => self.status = Expired,
            (Step::FailCapture, OperationParams::Pay) => self.status = PaymentFailed,
            (Step::Capture, _) => {
                (self.status, self.paid) = (Confirmed, self.paid + amount);
                if let OperationParams::Change { to, .. } = job {
                    self.stay = to;
                }
                self.refund_surplus();
            }
            (Step::FreeRooms, _) if self.status == Confirmed => {
                self.status = Cancelled;
                self.refund_surplus();
            }
            (Step::SendRefund, _) => {
                (self.refund_due, self.refunded) =
                    (self.refund_due - amount, self.refunded + amount)
            }
            _ => {}
        }
    }

    /// Returns the pending payment or change.
    pub fn find_pending_payment(&self) -> Option<&Operation> {
        self.operations.iter().find(|it| it.is_pending_payment())
    }

    pub fn is_replaceable(&self) -> bool {
        let is_awaiting_guest = self.find_pending_payment().is_some_and(|it| {
            it.job == OperationParams::Pay && it.state == Open && it.is_awaiting_guest
        });
        self.status == Held || is_awaiting_guest
    }

    pub fn release(&mut self) {
        self.abandon_pending_payment();
        self.status = Released;
    }

    fn abandon_pending_payment(&mut self) {
        let open =
            self.operations.iter_mut().filter(|it| it.is_pending_payment() && it.state == Open);
        open.for_each(|it| it.state = Abandoned);
    }

    fn start_operation(&mut self, job: OperationParams, amount: i64) {
        self.operations.push(Operation { job, state: Open, amount, is_awaiting_guest: false });
    }

    fn compute_amount_owed(&self, stay: Stay) -> i64 {
        let price = ROOM_TYPES[stay.room_type].1 * stay.nights as i64;
        let per_room = if self.status == Cancelled { PENALTY_PER_ROOM } else { price };
        (per_room * i64::from(self.rooms) - self.credited).max(0)
    }

    fn compute_net_paid(&self) -> i64 {
        self.paid - self.refunded - self.refund_due
    }

    fn refund_surplus(&mut self) {
        let surplus = self.compute_net_paid() - self.compute_amount_owed(self.stay);
        if surplus > 0 {
            self.refund_due += surplus;
            self.start_operation(OperationParams::Refund, surplus);
        }
    }
}
