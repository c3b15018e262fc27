//! The commands of a random sequence, and their generator.

use proptest::{option, prelude::*, sample::select};

pub const NIGHTS: usize = 6;
/// The code and the nightly price of each room type.
pub const ROOM_TYPES: [(&str, i64); 2] = [("std", 10_000), ("suite", 17_000)];
pub const ROOMS: i32 = 2;
pub const PENALTY_PER_ROOM: i64 = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stay {
    pub room_type: usize,
    pub first_night: usize,
    pub nights: usize,
}

#[derive(Debug, Clone, Copy)]
pub enum Action {
    Hold {
        stay: Stay,
        rooms: i32,
        guest: Option<u8>,
    },
    Capacity {
        stay: Stay,
        rooms: i32,
    },
    /// In a generated command, the number is an offset from the newest booking.
    /// `Model::resolve_indexes` turns it into an index.
    On(usize, BookingAction),
}

#[derive(Debug, Clone, Copy)]
pub enum BookingAction {
    Pay,
    Release,
    /// The booking's hold and deadlines expire.
    Expire,
    Change(Stay),
    Cancel,
    Refund(i64),
    /// An activity for one of the booking's operations, in any state. The number is an offset from
    /// the newest operation, and is resolved in the same way.
    Step(usize, Step),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Prompt,
    Pin,
    Decline,
    TimeOut,
    Capture,
    FailCapture,
    Void,
    FreeRooms,
    SendRefund,
    FailRefund,
}

pub const PAYMENT_STEPS: [Step; 7] = [
    Step::Prompt,
    Step::Pin,
    Step::Decline,
    Step::TimeOut,
    Step::Capture,
    Step::FailCapture,
    Step::Void,
];

/// Single random actions rarely confirm a booking, so some commands expand to several actions.
#[derive(Debug, Clone, Copy)]
pub enum Command {
    Do(Action),
    /// Holds and pays, and then runs the first `steps` of pin and capture.
    Book {
        stay: Stay,
        rooms: i32,
        guest: Option<u8>,
        steps: usize,
    },
    /// Pins and captures a booking's newest operation.
    Complete(usize),
}

impl Command {
    pub fn to_actions(self) -> Vec<Action> {
        let complete = |offset_from_end| {
            [Step::Pin, Step::Capture]
                .map(|step| Action::On(offset_from_end, BookingAction::Step(0, step)))
        };
        match self {
            Self::Do(action) => vec![action],
            Self::Book { stay, rooms, guest, steps } => {
                let start =
                    [Action::Hold { stay, rooms, guest }, Action::On(0, BookingAction::Pay)];
                [&start, &complete(0)[..steps]].concat()
            }
            Self::Complete(offset_from_end) => complete(offset_from_end).into(),
        }
    }
}

impl Action {
    pub fn get_booking_index(self) -> Option<usize> {
        match self {
            Self::On(booking, _) => Some(booking),
            Self::Hold { .. } | Self::Capacity { .. } => None,
        }
    }
}

pub fn generate_command() -> impl Strategy<Value = Command> {
    let stay = || {
        (0..ROOM_TYPES.len(), 0..=NIGHTS - 3, 1..=3usize)
            .prop_map(|(room_type, first_night, nights)| Stay { room_type, first_night, nights })
    };
    let hold = || (stay(), 1..=2, option::weighted(0.3, 0..2u8));
    let offset_from_end = || select(&[0usize, 0, 0, 1, 1, 2, 3]);
    let step = (0..10usize).prop_map(|index| {
        let others = [Step::FreeRooms, Step::SendRefund, Step::FailRefund];
        [&PAYMENT_STEPS[..], &others].concat()[index]
    });
    let booking_action = prop_oneof![
        2 => Just(BookingAction::Pay),
        1 => Just(BookingAction::Release),
        2 => Just(BookingAction::Expire),
        3 => stay().prop_map(BookingAction::Change),
        2 => Just(BookingAction::Cancel),
        1 => select(&[500, 9000, 40_000]).prop_map(BookingAction::Refund),
        14 => (offset_from_end(), step).prop_map(|(offset_from_end, step)| BookingAction::Step(offset_from_end, step)),
    ];
    prop_oneof![
        1 => hold().prop_map(|(stay, rooms, guest)| Command::Do(Action::Hold { stay, rooms, guest })),
        1 => (stay(), 0..=4).prop_map(|(stay, rooms)| Command::Do(Action::Capacity { stay, rooms })),
        22 => (offset_from_end(), booking_action).prop_map(|(offset_from_end, booking_action)| Command::Do(Action::On(offset_from_end, booking_action))),
        3 => (hold(), 0..=2usize)
            .prop_map(|((stay, rooms, guest), steps)| Command::Book { stay, rooms, guest, steps }),
        2 => offset_from_end().prop_map(Command::Complete),
    ]
}
