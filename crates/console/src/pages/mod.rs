//! The pages that are not specific to one hotel.

mod booking;
mod cases;
mod downloads;
mod in_flight;
mod search;
mod sign_in;

use crate::state::Routes;

pub(crate) fn routes() -> Routes {
    let sections = [
        sign_in::routes(),
        search::routes(),
        booking::routes(),
        downloads::routes(),
        cases::routes(),
        in_flight::routes(),
    ];
    sections.into_iter().fold(Routes::new(), Routes::merge)
}
