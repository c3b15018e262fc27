//! Callers, their roles and permissions, and the actor recorded for each change.

use std::{fmt, num::NonZeroU32};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::types::{Code, DomainError, PrincipalId, ShortText};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    /// A client application, such as a booking website. It can read only its own bookings.
    Booking,
    Support,
    Hotel,
    Admin,
}

/// An action that is limited to some roles. Every role may quote, book, change and cancel.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Permission {
    #[strum(to_string = "waive, credit, refund, work the desk, or search bookings and cases")]
    Support,
    #[strum(to_string = "set up a hotel")]
    Configure,
}

impl Role {
    fn has_permission(self, permission: Permission) -> bool {
        match self {
            Self::Booking => false,
            Self::Support => permission == Permission::Support,
            Self::Hotel | Self::Admin => true,
        }
    }
}

/// The owner of API keys. Its identity stays the same when its keys are rotated.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Principal {
    pub id: PrincipalId,
    pub name: ShortText,
    pub role: Role,
    /// The hotels that the principal may access. `None` means all hotels.
    pub hotels: Option<Vec<Code>>,
    pub channel: Code,
    /// Overrides the default rate limit.
    pub requests_per_second: Option<NonZeroU32>,
}

/// A principal, and the person for whom it is acting.
#[derive(Debug, Clone)]
pub struct Caller {
    pub principal: Principal,
    pub person: Option<ShortText>,
}

impl From<Principal> for Caller {
    fn from(principal: Principal) -> Self {
        Self { principal, person: None }
    }
}

impl Caller {
    pub fn actor(&self) -> Actor {
        let principal = &self.principal.name;
        Actor {
            name: self.person.as_ref().unwrap_or(principal).to_string(),
            principal: Some(principal.to_string()),
        }
    }

    pub fn require_permission(&self, permission: Permission) -> Result<(), DomainError> {
        let role = self.principal.role;
        if role.has_permission(permission) {
            return Ok(());
        }
        Err(DomainError::Forbidden(format!("the {role} role may not {permission}")))
    }

    pub fn require_hotel(&self, hotel: &Code) -> Result<(), DomainError> {
        if self.can_access_hotel(hotel) {
            return Ok(());
        }
        Err(DomainError::Forbidden(format!("this key is not for hotel {hotel}")))
    }

    /// Requires access to all hotels, for resources that every hotel shares.
    pub fn require_all_hotels(&self) -> Result<(), DomainError> {
        self.principal.hotels.as_ref().map_or(Ok(()), |_| {
            Err(DomainError::Forbidden(
                "this key is only for some hotels, and that is for all".into(),
            ))
        })
    }

    /// The principal whose bookings and quotes the caller is limited to. `None` if the caller may
    /// read those of any principal.
    pub fn owner_filter(&self) -> Option<PrincipalId> {
        (self.principal.role == Role::Booking).then_some(self.principal.id)
    }

    pub fn can_read_booking(&self, hotel: &Code, owner: PrincipalId) -> bool {
        self.can_access_hotel(hotel)
            && self.owner_filter().is_none_or(|principal_id| principal_id == owner)
    }

    pub fn can_access_hotel(&self, hotel: &Code) -> bool {
        self.principal.hotels.as_ref().is_none_or(|hotels| hotels.contains(hotel))
    }
}

/// Who performed an action. Its fields are flattened into the record of that action.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Actor {
    /// The unverified name in `Roomnight-Actor`, or else the principal's name.
    #[serde(rename = "actor")]
    pub name: String,
    /// The name of the authenticated key's principal or member of staff. `null` for what Roomnight
    /// or the provider did, and in records from before principals were stored.
    pub principal: Option<String>,
}

impl Actor {
    pub fn roomnight() -> Self {
        Self::without_principal("roomnight")
    }

    pub fn waitlist() -> Self {
        Self::without_principal("waitlist")
    }

    pub fn provider() -> Self {
        Self::without_principal("provider")
    }

    fn without_principal(name: &str) -> Self {
        Self { name: name.into(), principal: None }
    }

    /// Erases `name`, which can be a guest's. `principal` is never a guest, so it is kept.
    pub(crate) fn erase_name(&mut self) {
        self.name = "erased".into();
    }
}

/// `NAME via PRINCIPAL`, or only the name if the principal is the same or absent.
impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.principal.as_ref().filter(|principal| **principal != self.name) {
            Some(principal) => write!(f, "{} via {principal}", self.name),
            None => self.name.fmt(f),
        }
    }
}
