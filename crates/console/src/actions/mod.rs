//! The actions that staff can perform on a booking. `ACTIONS` lists them.
//!
//! An action implements `Action`, which converts its form into one call of the ledger or the
//! starter. `flow` makes that call for both the preview and the confirmation, and `preview`
//! describes the result.

mod action;
mod cancel;
mod card;
mod change;
mod flow;
mod guest;
mod payment;
mod preview;
mod refunds;
mod room_swap;
mod stay;

use axum::routing::MethodRouter;
use roomnight_domain::booking::{Booking, Debt, RefundStatus};

use self::action::Action;
use crate::{
    paths::build_booking_path,
    state::{Console, Routes},
};

/// Every action, in the order of their buttons.
const ACTIONS: &[ActionEntry] = &[
    ActionEntry::new::<stay::CheckIn>(),
    ActionEntry::new::<stay::CheckOut>(),
    ActionEntry::new::<payment::TakePayment>(),
    ActionEntry::new::<stay::Assign>(),
    ActionEntry::new::<room_swap::SwapRooms>(),
    ActionEntry::new::<stay::NoShow>(),
    ActionEntry::new::<change::Change>(),
    ActionEntry::new::<cancel::Cancel>(),
    ActionEntry::new::<cancel::WalkGuest>(),
    ActionEntry::new::<cancel::Release>(),
    ActionEntry::new::<refunds::Refund>(),
    ActionEntry::new::<refunds::Credit>(),
    ActionEntry::new::<refunds::RetryRefund>(),
    ActionEntry::new::<refunds::SettleRefund>(),
    ActionEntry::new::<guest::EditGuest>(),
    ActionEntry::new::<guest::AddNote>(),
    ActionEntry::new::<guest::Erase>(),
];

/// A type-erased `Action`.
struct ActionEntry {
    path: &'static str,
    title: &'static str,
    has_button: bool,
    is_offered: fn(&Booking) -> bool,
    create_route: fn() -> MethodRouter<Console>,
}

impl ActionEntry {
    const fn new<A: Action>() -> Self {
        Self {
            path: A::PATH,
            title: A::TITLE,
            has_button: A::HAS_BUTTON,
            is_offered: A::is_offered,
            create_route: flow::create_route::<A>,
        }
    }
}

pub(crate) fn routes() -> Routes {
    ACTIONS.iter().fold(Routes::new(), |routes, action| {
        routes.route(&format!("/console/bookings/{{id}}/{}", action.path), (action.create_route)())
    })
}

/// Returns the path and title of each action button at the top of a booking's page.
pub(crate) fn list_buttons(booking: &Booking) -> Vec<(&'static str, &'static str)> {
    let offered = ACTIONS.iter().filter(|action| action.has_button && (action.is_offered)(booking));
    offered.map(|action| (action.path, action.title)).collect()
}

/// Returns the URL and title of each action that can settle `debt` now.
pub(crate) fn list_settling_actions(booking: &Booking, debt: &Debt) -> Vec<(String, &'static str)> {
    fn link_to<A: Action>(booking: &Booking, query: &str) -> (String, &'static str) {
        (format!("{}/{}{query}", build_booking_path(booking), A::PATH), A::TITLE)
    }
    let Debt::ToGuest(refund) = debt else {
        return vec![
            link_to::<payment::TakePayment>(booking, ""),
            link_to::<refunds::Credit>(booking, ""),
        ];
    };
    let query = format!("?refund={}", refund.id);
    let (retry, settle) = (
        link_to::<refunds::RetryRefund>(booking, &query),
        link_to::<refunds::SettleRefund>(booking, &query),
    );
    if refund.status != RefundStatus::Failed || booking.is_blocked_by_dispute(refund) {
        Vec::new()
    } else if booking.requires_manual_refund(refund) {
        vec![settle]
    } else {
        vec![retry, settle]
    }
}
