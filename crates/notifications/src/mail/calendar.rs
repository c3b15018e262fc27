//! The stay as an iTIP calendar attachment (RFC 5546). A later attachment replaces or cancels the
//! earlier one.

use ics::{
    Event, ICalendar, escape_text,
    parameters::{PartStat, RSVP},
    properties::{
        Attendee, DtEnd, DtStart, Location, Method, Organizer, Sequence, Status, Summary, Transp,
    },
};
use lettre::Address;
use roomnight_domain::{
    events::{MailContext, MailKind},
    types::Timestamp,
};

pub(super) struct CalendarAttachment {
    pub media_type: String,
    pub text: String,
}

impl CalendarAttachment {
    /// Returns `None` if mail of this `kind` has no attachment.
    pub(super) fn for_mail(
        kind: MailKind,
        context: MailContext<'_>,
        from: &Address,
        to: &Address,
    ) -> Option<Self> {
        let (method, status) = match kind {
            MailKind::Confirmation | MailKind::Change => ("REQUEST", Status::confirmed()),
            MailKind::Cancellation => ("CANCEL", Status::cancelled()),
            MailKind::ChangeFailed
            | MailKind::Refund
            | MailKind::RefundFailed
            | MailKind::Reminder
            | MailKind::Offer => return None,
        };
        let MailContext { booking, hotel, now, .. } = context;
        // An unescaped local part could add headers to the `mailto:` URI.
        let user: String = url::form_urlencoded::byte_serialize(to.user().as_bytes()).collect();
        let mut attendee = Attendee::new(format!("mailto:{user}@{}", to.domain()));
        attendee.add(PartStat::ACCEPTED);
        attendee.add(RSVP::False);

        let mut event = Event::new(booking.id.to_string(), format_utc(now));
        event.push(Sequence::new(booking.version.to_string()));
        event.push(status);
        event.push(DtStart::new(format_utc(context.get_arrival_time())));
        event.push(DtEnd::new(format_utc(context.get_departure_time())));
        event.push(Summary::new(escape_text(format!("{} ({})", hotel.name, booking.reference))));
        event.push(Location::new(escape_text(format!("{}, {}", hotel.name, hotel.city))));
        event.push(Organizer::new(format!("mailto:{from}")));
        event.push(attendee);
        // The stay must not show the guest as busy in their calendar.
        event.push(Transp::transparent());

        let mut calendar = ICalendar::new("2.0", "-//Roomnight//Roomnight//EN");
        calendar.push(Method::new(method));
        calendar.add_event(event);
        let media_type = format!("text/calendar; charset=utf-8; method={method}");
        Some(Self { media_type, text: calendar.to_string() })
    }
}

fn format_utc(at: Timestamp) -> String {
    at.strftime("%Y%m%dT%H%M%SZ").to_string()
}
