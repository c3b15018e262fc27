//! The booking that a page or an action works on.

use roomnight_domain::{
    booking::{Booking, Refund, Room},
    hotel::{Balance, BalanceDue, Hotel, RatePlan, RoomType},
    payment::Exchange,
    types::{Amount, Code, Timestamp},
};
use roomnight_ledger::{Paging, WithCode};
use roomnight_timeline::HotelClock;

use crate::{
    auth::StaffSession,
    display,
    response::{Result, parse_id},
    state::Console,
};

/// A booking, the session that is viewing it, and the hotel configuration needed to display it.
#[derive(Clone)]
pub(crate) struct BookingContext {
    pub console: Console,
    pub session: StaffSession,
    pub booking: Booking,
    pub clock: HotelClock,
    pub hotel: Hotel,
    pub room_types: Vec<WithCode<RoomType>>,
    pub rate_plans: Vec<WithCode<RatePlan>>,
}

impl BookingContext {
    pub async fn load(console: Console, session: StaffSession, id: &str) -> Result<Self> {
        let (ledger, caller) = (console.ledger(), &session.caller);
        let booking = ledger.get_booking(caller, parse_id("booking", id)?).await?;
        let all = Paging { limit: Some(500), after: None };
        let (hotel, room_types, rate_plans) = tokio::try_join!(
            ledger.hotel(caller, &booking.hotel),
            ledger.hotel_config().list_entities::<RoomType>(caller, &booking.hotel, &all),
            ledger.hotel_config().list_entities::<RatePlan>(caller, &booking.hotel, &all),
        )?;
        let (room_types, rate_plans) = (room_types.items, rate_plans.items);
        Ok(Self {
            clock: HotelClock::for_booking(&booking),
            console,
            session,
            booking,
            hotel,
            room_types,
            rate_plans,
        })
    }

    pub fn format_amount(&self, amount: &Amount) -> String {
        self.booking.currency.format(*amount)
    }

    pub fn format_time(&self, instant: &Timestamp) -> String {
        self.clock.format_to_minute(*instant)
    }

    /// Formats `amount`, followed by its value in the payment's currency if `exchange` is set.
    pub fn format_amount_paid(&self, amount: Amount, exchange: Option<&Exchange>) -> String {
        let exchange =
            exchange.map(|exchange| format!(" ({})", display::format_exchange(exchange)));
        format!("{}{}", self.format_amount(&amount), exchange.unwrap_or_default())
    }

    /// Formats the instruction to refund a payment that was taken at the front desk.
    pub fn format_hand_back(&self, refund: &Refund) -> String {
        let amount = self.format_amount_paid(refund.amount, refund.exchange.as_ref());
        format!("Hand back {amount} in cash, or the way that it was paid.")
    }

    /// Formats `balance`, for example as `70.00 EUR at the desk`.
    pub fn format_balance(&self, balance: &Balance) -> String {
        format!("{} {}", self.format_amount(&balance.amount), self.format_due(balance))
    }

    pub fn format_due(&self, balance: &Balance) -> String {
        match balance.due {
            BalanceDue::Scheduled { at } => {
                format!("from the saved card on {}", self.format_time(&at))
            }
            BalanceDue::CheckIn => "from the saved card at check-in".into(),
            BalanceDue::Desk => "at the desk".into(),
        }
    }

    /// Formats `room` with its position in the booking, as in `Room 2 (Double, Flexible)`.
    pub fn format_numbered_room(&self, room: &Room) -> String {
        let index = self.booking.rooms.iter().take_while(|other| other.id != room.id).count();
        format!("Room {} ({})", index + 1, self.format_room_name(room))
    }

    /// Formats the names of the room type and the rate plan, as in `Double, Flexible`.
    pub fn format_room_name(&self, room: &Room) -> String {
        fn find_name<'a, T>(
            list: &'a [WithCode<T>],
            code: &'a Code,
            name: fn(&T) -> &str,
        ) -> &'a str {
            list.iter()
                .find(|item| item.code == *code)
                .map_or(code.as_str(), |item| name(&item.settings))
        }
        format!(
            "{}, {}",
            find_name(&self.room_types, &room.selection.room_type, |room_type| room_type
                .name
                .as_str()),
            find_name(&self.rate_plans, &room.selection.rate_plan, |plan| plan.name.as_str()),
        )
    }
}
