//! The query parameters that restrict rows to those that a caller may read.

use roomnight_domain::types::{Caller, Code, Principal, PrincipalId};
use serde::Serialize;

/// Returns the codes of the hotels that `caller` may access, or `None` for all hotels.
pub(crate) fn get_hotel_filter(caller: &Caller) -> Option<Vec<String>> {
    Some(caller.principal.hotels.as_ref()?.iter().map(Code::to_string).collect())
}

/// Which bookings a principal may read, for a query that serves several principals at once.
#[derive(Serialize)]
pub(crate) struct BookingVisibility {
    principal_id: PrincipalId,
    /// If set, only the bookings of this principal.
    owner_id: Option<PrincipalId>,
    /// If set, only the bookings of these hotels.
    hotels: Option<Vec<String>>,
}

impl From<Principal> for BookingVisibility {
    fn from(principal: Principal) -> Self {
        let caller = Caller::from(principal);
        Self {
            principal_id: caller.principal.id,
            owner_id: caller.owner_filter(),
            hotels: get_hotel_filter(&caller),
        }
    }
}
