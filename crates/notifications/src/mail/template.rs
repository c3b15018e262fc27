//! Renders an e-mail to a guest. The address is the only guest input that appears in a header.

use anyhow::{Result, ensure};
use askama::Template;
use lettre::{
    Message,
    address::Envelope,
    message::{
        Attachment, MultiPart, SinglePart,
        header::{HeaderName, HeaderValue},
    },
};
use roomnight_domain::{
    booking::{Guest, Room},
    events::{MailContext, MailKind},
    pricing::Price,
    types::{Amount, Date, ShortText, Timestamp},
};
use roomnight_ledger::DueMail;

use super::{MailConfig, address::encode_domain, calendar::CalendarAttachment};

#[derive(Template)]
#[template(path = "email.txt")]
pub(super) struct EmailTemplate<'a> {
    pub mail: &'a DueMail,
    pub context: MailContext<'a>,
    pub guest: &'a Guest,
    pub config: &'a MailConfig,
}

impl EmailTemplate<'_> {
    pub(super) fn to_message(&self) -> Result<Message> {
        let DueMail { booking, number, kind, .. } = self.mail;
        let (from, to) = (&self.config.from, self.guest.email.as_str());
        // A quoted local part or a domain literal can contain almost any character.
        ensure!(
            !to.contains(['"', '[']),
            "the recipient address has a quoted local part or a domain literal"
        );
        let to = encode_domain(&to.parse()?)?;
        let auto_submitted = HeaderName::new_from_ascii_str("Auto-Submitted");
        let builder = Message::builder()
            .envelope(Envelope::new(Some(from.email.clone()), vec![to.clone()])?)
            .from(from.clone())
            .to(to.clone().into())
            .subject(self.format_subject())
            // Every attempt uses the same id, so that a mailbox can discard duplicates.
            .message_id(Some(format!("<{}.{number}@{}>", booking.id, from.email.domain())))
            .raw_header(HeaderValue::new(auto_submitted, "auto-generated".into()));
        let text = SinglePart::plain(self.render()?);
        let Some(attachment) = CalendarAttachment::for_mail(*kind, self.context, &from.email, &to)
        else {
            return Ok(builder.singlepart(text)?);
        };
        let calendar = Attachment::new("stay.ics".into())
            .body(attachment.text, attachment.media_type.parse()?);
        Ok(builder.multipart(MultiPart::mixed().singlepart(text).singlepart(calendar))?)
    }

    fn format_subject(&self) -> String {
        let (hotel, reference) = (&self.context.hotel.name, &self.mail.booking.reference);
        let prefix = match self.mail.kind {
            MailKind::Confirmation => "Confirmed",
            MailKind::Change => "Changed",
            MailKind::ChangeFailed => "Not changed",
            MailKind::RefundFailed => "Refund failed",
            MailKind::Cancellation => "Cancelled",
            MailKind::Refund => "Refunded",
            MailKind::Reminder => "Coming up",
            MailKind::Offer => "Held for you",
        };
        format!("{prefix}: {hotel}, booking {reference}")
    }

    fn format_date(&self, date: &Date) -> String {
        date.civil().strftime("%A %-d %B %Y").to_string()
    }

    fn format_time(&self, at: &Timestamp) -> String {
        match at.in_tz(&self.context.hotel.time_zone.to_string()) {
            Ok(local) => local.strftime("%-d %B %Y, %H:%M hotel time").to_string(),
            Err(_) => at.to_string(),
        }
    }

    fn format_amount(&self, amount: &Amount) -> String {
        self.mail.booking.currency.format(*amount)
    }

    /// Returns each room's heading and its remaining cancellation terms.
    fn list_rooms(&self) -> Vec<(String, Vec<String>)> {
        let is_about_refund = matches!(self.mail.kind, MailKind::Refund | MailKind::RefundFailed);
        let rooms = self.mail.booking.list_active_rooms().filter(|_| !is_about_refund);
        rooms.map(|room| (self.format_heading(room), self.list_cancellation_terms(room))).collect()
    }

    fn format_heading(&self, room: &Room) -> String {
        let (setup, selection) = (&self.mail.setup, &room.selection);
        let room_type = setup.room_types.get(&selection.room_type).map(|it| &it.name);
        let room_type = room_type.map_or(selection.room_type.as_str(), ShortText::as_str);
        let guests = usize::from(selection.adults) + selection.child_ages.len();
        format!("{room_type} for {guests}: {}", self.format_amount(&room.total))
    }

    fn list_cancellation_terms(&self, room: &Room) -> Vec<String> {
        if !room.is_expected() {
            return Vec::new();
        }
        let now = if self.mail.kind == MailKind::Offer { "once booked" } else { "now" };
        let current = match room.get_penalty_at(self.mail.now) {
            Amount::ZERO => format!("Cancelling {now} is free."),
            penalty => format!("Cancelling {now} costs {}.", self.format_amount(&penalty)),
        };
        let later = room.cancellation.iter().filter(|tier| tier.from > self.mail.now).map(|tier| {
            format!(
                "From {}, it costs {}.",
                self.format_time(&tier.from),
                self.format_amount(&tier.penalty)
            )
        });
        [current].into_iter().chain(later).collect()
    }

    fn list_totals(&self) -> Vec<String> {
        let booking = &self.mail.booking;
        let (price, account) = (Price::from_rooms(&booking.rooms), booking.get_account());
        let totals = [
            ("Total", price.total),
            ("Penalty", account.penalty),
            ("Credited", account.credited),
            ("Paid", account.paid),
            ("Refunded", account.refunded),
            ("To be refunded", account.refund_due),
            ("Still to pay", account.balance_due),
            ("Taxes to pay at the hotel", price.due_at_hotel),
        ];
        let totals = totals.iter().filter(|(_, amount)| *amount != Amount::ZERO);
        totals.map(|(name, amount)| format!("{name}: {}", self.format_amount(amount))).collect()
    }
}
