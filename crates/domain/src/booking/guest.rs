//! A booking's guest details, edits to them, and the terms by which staff search for a booking.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use super::Booking;
use crate::{
    events::EventKind,
    pricing::require_field,
    types::{Actor, DomainError, Email, RoomId, ShortText, split_search_words},
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Guest {
    pub name: ShortText,
    pub email: Email,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phone: Option<ShortText>,
}

/// New details for a booking's guests. Omitted fields are unchanged.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GuestEdit {
    pub guest: GuestDetails,
    pub rooms: Vec<RoomGuest>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GuestDetails {
    pub name: Option<ShortText>,
    pub email: Option<Email>,
    /// `null` removes the phone number.
    #[serde(
        default,
        deserialize_with = "deserialize_nullable",
        skip_serializing_if = "Option::is_none"
    )]
    #[schema(value_type = Option<ShortText>)]
    pub phone: Option<Option<ShortText>>,
}

/// Deserializes `null` as `Some(None)`, to distinguish it from an omitted field.
fn deserialize_nullable<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Option<ShortText>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RoomGuest {
    pub id: RoomId,
    /// `null` removes the name.
    pub guest_name: Option<ShortText>,
}

impl Booking {
    /// Returns the guest's name. A booking that was imported without an e-mail address stores the
    /// name only on its rooms.
    pub fn get_guest_name(&self) -> Option<&ShortText> {
        match &self.guest {
            Some(guest) => Some(&guest.name),
            None if self.external_ref.is_none() => None,
            None => self.rooms.iter().find_map(|room| room.guest_name.as_ref()),
        }
    }

    /// Whether the booking was imported and its guest has no e-mail address.
    pub fn is_imported_without_email(&self) -> bool {
        self.guest.is_none() && self.external_ref.is_some() && self.erased_at.is_none()
    }

    pub fn edit_guests(
        &mut self,
        edit: &GuestEdit,
        actor: &Actor,
        now: Timestamp,
    ) -> Result<(), DomainError> {
        self.require_not_erased()?;
        let before = (self.guest.clone(), self.rooms.clone());
        let old_name = self.get_guest_name().cloned();
        for (index, room_guest) in edit.rooms.iter().enumerate() {
            let unknown_room_error = || {
                DomainError::invalid(
                    format_args!("rooms[{index}].id"),
                    "is not a room of the booking",
                )
            };
            let room = self
                .rooms
                .iter_mut()
                .find(|room| room.id == room_guest.id)
                .ok_or_else(unknown_room_error)?;
            room.guest_name.clone_from(&room_guest.guest_name);
        }
        self.apply_guest_details(edit.guest.clone(), old_name)?;
        if (&before.0, &before.1) != (&self.guest, &self.rooms) {
            self.record_event(EventKind::GuestUpdated, actor, now);
        }
        Ok(())
    }

    fn apply_guest_details(
        &mut self,
        GuestDetails { name, email, phone }: GuestDetails,
        old_name: Option<ShortText>,
    ) -> Result<(), DomainError> {
        if name.is_none() && email.is_none() && phone.is_none() {
            return Ok(());
        }
        if self.is_imported_without_email() {
            // Once there is an e-mail address, the name moves from the rooms to `guest`.
            let room_name = name.as_ref().or(old_name.as_ref()).filter(|_| email.is_none());
            let is_unnamed = self.get_guest_name().is_none();
            for room in self.rooms.iter_mut().filter(|it| is_unnamed || it.guest_name == old_name) {
                room.guest_name = room_name.cloned();
            }
            if email.is_none() && !matches!(phone, Some(Some(_))) {
                return Ok(());
            }
        }
        let old = self.guest.as_ref();
        self.guest = Some(Guest {
            name: require_field("guest.name", name.or(old_name))?,
            email: require_field("guest.email", email.or(old.map(|guest| guest.email.clone())))?,
            phone: phone.unwrap_or_else(|| old?.phone.clone()),
        });
        Ok(())
    }

    /// Returns the words that a booking search matches, other than the id and idempotency keys.
    pub fn list_search_terms(&self) -> BTreeSet<String> {
        let guest = self.guest.iter().flat_map(|guest| [guest.name.as_str(), guest.email.as_str()]);
        let names =
            self.rooms.iter().filter_map(|room| room.guest_name.as_ref().map(ShortText::as_str));
        let cards = self.payments.iter().filter_map(|payment| payment.last4.as_deref());
        let intents = self.payments.iter().filter_map(|payment| payment.provider_id.as_ref());
        let refunds = self
            .refunds
            .iter()
            .flat_map(|it| it.provider_id.iter().chain(&it.earlier_provider_ids));
        let disputes = self.payments.iter().flat_map(|it| &it.disputes).map(|dispute| &dispute.id);
        let provider_ids = intents.chain(refunds).chain(disputes).map(|id| id.as_str());
        let references = self.external_ref.iter().map(ShortText::as_str).chain([&*self.reference]);
        let texts = guest.chain(names).chain(cards).chain(provider_ids).chain(references);
        texts.flat_map(split_search_words).collect()
    }
}
