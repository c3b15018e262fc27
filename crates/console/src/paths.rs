//! The URL paths and query parameters that several modules share.

use roomnight_domain::booking::Booking;
use url::form_urlencoded;

pub(crate) const HOME: &str = "/console";
pub(crate) const HOTELS: &str = "/console/hotels";
pub(crate) const SIGN_IN: &str = "/console/sign-in";
/// The query parameter with the path of a form that was posted without a valid session.
pub(crate) const UNSENT_FORM: &str = "unsent_form";

pub(crate) fn build_booking_path(booking: &Booking) -> String {
    format!("/console/bookings/{}", booking.id)
}

/// Appends `pairs` to `path` as a query string, omitting those with an empty value.
pub(crate) fn build_url(path: &str, pairs: &[(&str, &str)]) -> String {
    let pairs = pairs.iter().filter(|(_, value)| !value.is_empty());
    format!(
        "{path}?{}",
        form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
    )
}
