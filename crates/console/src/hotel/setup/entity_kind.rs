//! The kinds of configuration entity, and how each is loaded, saved and deleted.

use roomnight_domain::{
    hotel::{
        Allotment, ConfigEntity, Hotel, HotelConfig, PromoCode, RatePlan, RoomGroup, RoomType,
    },
    inventory::PhysicalRoom,
    types::{Code, DomainError},
};
use roomnight_ledger::{ConfigItem, Error};
use serde_json::{Value, json};

use super::{entity_forms, hotel_forms, plan_form};
use crate::{
    form::{Form, decode},
    hotel::editor::{LedgerResult, Scope},
};

/// A kind of configuration entity. Its kebab-case name is a path segment.
#[derive(Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum EntityKind {
    Hotel,
    Taxes,
    RoomTypes,
    RatePlans,
    Allotments,
    RoomGroups,
    PromoCodes,
    Rooms,
}

impl EntityKind {
    pub fn get_noun(self) -> &'static str {
        match self {
            Self::Hotel | Self::Taxes => "hotel",
            Self::RoomTypes => RoomType::KIND,
            Self::RatePlans => RatePlan::KIND,
            Self::Allotments => Allotment::KIND,
            Self::RoomGroups => RoomGroup::KIND,
            Self::PromoCodes => PromoCode::KIND,
            Self::Rooms => "room",
        }
    }

    pub fn is_removable(self) -> bool {
        matches!(self, Self::Allotments | Self::RoomGroups | Self::PromoCodes | Self::Rooms)
    }

    /// Builds the form, with the default values of a new entity.
    pub fn build_form(self, config: &HotelConfig, code: Option<&Code>) -> Form {
        let groups = match self {
            Self::Hotel => hotel_forms::build_hotel_groups(),
            Self::Taxes => hotel_forms::build_tax_groups(config.hotel.currency),
            Self::RoomTypes => entity_forms::build_room_type_groups(config),
            Self::RatePlans => plan_form::build_rate_plan_groups(config, code),
            Self::Allotments => entity_forms::build_allotment_groups(config),
            Self::RoomGroups => entity_forms::build_room_group_groups(config),
            Self::PromoCodes => entity_forms::build_promo_code_groups(config),
            Self::Rooms => entity_forms::build_room_groups(config),
        };
        let value = match self {
            Self::RoomTypes => json!({"max_guests": 2}),
            Self::RatePlans => json!({"modifiable": true, "no_show": {"percent": "100"}}),
            _ => json!({}),
        };
        let title = match (self, code) {
            (Self::Hotel, _) => "Hotel details".into(),
            (Self::Taxes, _) => "Taxes and extras".into(),
            (_, Some(code)) => format!("Edit {} {code}", self.get_noun()),
            (_, None) => format!("New {}", self.get_noun()),
        };
        Form { title, groups, value }
    }

    /// Returns `value` as it would be stored, with its defaults filled in.
    pub fn fill_defaults(self, value: &Value) -> Result<Value, DomainError> {
        Ok(match self {
            Self::Hotel | Self::Taxes => json!(decode::<Hotel>(value)?),
            Self::RoomTypes => json!(decode::<RoomType>(value)?),
            Self::RatePlans => json!(decode::<RatePlan>(value)?),
            Self::Allotments => json!(decode::<Allotment>(value)?),
            Self::RoomGroups => json!(decode::<RoomGroup>(value)?),
            Self::PromoCodes => json!(decode::<PromoCode>(value)?),
            Self::Rooms => json!(decode::<PhysicalRoom>(value)?),
        })
    }

    /// Returns the item that the ledger replaces when this entity is saved under `code`.
    pub fn to_config_item(self, code: &Code) -> ConfigItem {
        match self {
            Self::Hotel | Self::Taxes => ConfigItem::Hotel,
            Self::RoomTypes => ConfigItem::for_entity::<RoomType>(code),
            Self::RatePlans => ConfigItem::for_entity::<RatePlan>(code),
            Self::Allotments => ConfigItem::for_entity::<Allotment>(code),
            Self::RoomGroups => ConfigItem::for_entity::<RoomGroup>(code),
            Self::PromoCodes => ConfigItem::for_entity::<PromoCode>(code),
            Self::Rooms => ConfigItem::Room(code.clone()),
        }
    }

    pub async fn load(self, scope: Scope<'_>, code: &Code) -> LedgerResult<Option<Value>> {
        async fn load_entity<P: ConfigEntity>(
            (ledger, caller, hotel): Scope<'_>,
            code: &Code,
        ) -> LedgerResult<Value> {
            ledger
                .hotel_config()
                .get_entity::<P>(caller, hotel, code)
                .await
                .map(|it| json!(it.settings))
        }
        let (ledger, caller, hotel) = scope;
        let found = match self {
            Self::Hotel | Self::Taxes => ledger.hotel(caller, hotel).await.map(|it| json!(it)),
            Self::RoomTypes => load_entity::<RoomType>(scope, code).await,
            Self::RatePlans => load_entity::<RatePlan>(scope, code).await,
            Self::Allotments => load_entity::<Allotment>(scope, code).await,
            Self::RoomGroups => load_entity::<RoomGroup>(scope, code).await,
            Self::PromoCodes => load_entity::<PromoCode>(scope, code).await,
            Self::Rooms => ledger
                .hotel_config()
                .get_room(caller, hotel, code)
                .await
                .map(|it| json!(it.settings)),
        };
        match found {
            Err(Error::Refused(DomainError::NotFound(_))) => Ok(None),
            found => found.map(Some),
        }
    }

    pub async fn save(self, scope: Scope<'_>, code: &Code, value: &Value) -> LedgerResult {
        async fn put_entity<P: ConfigEntity>(
            (ledger, caller, hotel): Scope<'_>,
            code: &Code,
            value: &Value,
        ) -> LedgerResult {
            ledger
                .hotel_config()
                .put_entity(caller, hotel, code, &decode::<P>(value)?)
                .await
                .map(drop)
        }
        let (ledger, caller, hotel) = scope;
        match self {
            Self::Hotel | Self::Taxes => {
                ledger.hotel_config().put_hotel(caller, hotel, &decode(value)?).await.map(drop)
            }
            Self::RoomTypes => put_entity::<RoomType>(scope, code, value).await,
            Self::RatePlans => put_entity::<RatePlan>(scope, code, value).await,
            Self::Allotments => put_entity::<Allotment>(scope, code, value).await,
            Self::RoomGroups => put_entity::<RoomGroup>(scope, code, value).await,
            Self::PromoCodes => put_entity::<PromoCode>(scope, code, value).await,
            Self::Rooms => {
                ledger.hotel_config().put_room(caller, hotel, code, &decode(value)?).await.map(drop)
            }
        }
    }

    pub async fn remove(self, (ledger, caller, hotel): Scope<'_>, code: &Code) -> LedgerResult {
        match self {
            Self::Allotments => ledger
                .hotel_config()
                .remove_entity::<Allotment>(caller, hotel, code)
                .await
                .map(drop),
            Self::RoomGroups => ledger
                .hotel_config()
                .remove_entity::<RoomGroup>(caller, hotel, code)
                .await
                .map(drop),
            Self::PromoCodes => ledger
                .hotel_config()
                .remove_entity::<PromoCode>(caller, hotel, code)
                .await
                .map(drop),
            Self::Rooms => ledger.hotel_config().remove_room(caller, hotel, code).await.map(drop),
            _ => Err(DomainError::InvalidState("it can be retired, but not deleted".into()).into()),
        }
    }
}
