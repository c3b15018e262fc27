//! A hotel's configuration, and the checks that keep its entities consistent with each other.

use std::{collections::BTreeMap, iter};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    Allotment, Derivation, Hotel, NightlyPrice, RatePlan, RoomGroup, RoomType, unknown_code_error,
};
use crate::{
    pricing::Guests,
    types::{Amount, Caller, Code, DomainError, HotelId, ParseError, Permission},
};

pub const MAX_ENTITIES_PER_KIND: u16 = 500;
/// The maximum number of plans in a lineage: a plan, its parent, and so on.
pub(super) const MAX_LINEAGE_LENGTH: usize = 6;

/// A hotel's whole configuration, except for its calendar and its promo codes.
#[derive(Debug, Clone, Deserialize)]
pub struct HotelConfig {
    pub id: HotelId,
    pub code: Code,
    pub hotel: Hotel,
    #[serde(default, rename = "room type")]
    pub room_types: BTreeMap<Code, RoomType>,
    #[serde(default, rename = "rate plan")]
    pub rate_plans: BTreeMap<Code, RatePlan>,
    #[serde(default, rename = "allotment")]
    pub allotments: BTreeMap<Code, Allotment>,
    #[serde(default, rename = "room group")]
    pub room_groups: BTreeMap<Code, RoomGroup>,
}

/// An entity in a hotel's configuration that is identified by a code, such as a rate plan.
pub trait ConfigEntity: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    const KIND: &str;

    /// Rejects an entity that is invalid, or that contradicts the rest of `config`.
    fn check(&self, code: &Code, config: &HotelConfig) -> Result<(), DomainError>;

    /// The entities of this kind in `config`. `None` if `config` does not hold this kind.
    fn entities_mut(config: &mut HotelConfig) -> Option<&mut BTreeMap<Code, Self>>;

    fn normalize_code(code: &Code) -> Code {
        code.clone()
    }

    /// The view of this entity for a client that sells through `channel`. By default the entity is
    /// hidden.
    fn into_public_view(self, _channel: &Code) -> Option<Self> {
        None
    }

    fn into_view_for(self, caller: &Caller) -> Option<Self> {
        let is_staff = caller.require_permission(Permission::Support).is_ok();
        if is_staff { Some(self) } else { self.into_public_view(&caller.principal.channel) }
    }
}

/// An entity that can be deleted, because no booking or other entity depends on it.
pub trait RemovableEntity: ConfigEntity {}

impl HotelConfig {
    pub fn get_room_type_name<'a>(&'a self, code: &'a Code) -> &'a str {
        self.room_types.get(code).map_or(code.as_str(), |room_type| room_type.name.as_str())
    }

    pub fn put_entity<E: ConfigEntity>(
        &mut self,
        code: &Code,
        entity: &E,
    ) -> Result<(), DomainError> {
        if let Some(entities) = E::entities_mut(self) {
            entities.insert(code.clone(), entity.clone());
            if entities.len() > MAX_ENTITIES_PER_KIND.into() {
                let message = format!("a hotel has at most {MAX_ENTITIES_PER_KIND} of each kind");
                return Err(DomainError::invalid("code", message));
            }
        }
        entity.check(code, self)
    }

    pub(crate) fn get_room_type(&self, field: &str, code: &Code) -> Result<&RoomType, DomainError> {
        self.room_types.get(code).ok_or_else(|| unknown_code_error(field, code))
    }

    pub(crate) fn get_rate_plan(&self, field: &str, code: &Code) -> Result<&RatePlan, DomainError> {
        self.rate_plans.get(code).ok_or_else(|| unknown_code_error(field, code))
    }

    pub(super) fn require_own_prices(&self, field: &str, code: &Code) -> Result<(), DomainError> {
        self.get_rate_plan(field, code)?.derived.as_ref().map_or(
            Ok(()),
            |Derivation { from, .. }| {
                Err(DomainError::invalid(field, format!("{code} takes its prices from {from}")))
            },
        )
    }

    /// Yields `plan`, its parent, and so on up to the root plan, which has the prices.
    pub fn iter_lineage<'a>(
        &'a self,
        plan: &Code,
    ) -> impl Iterator<Item = (&'a Code, &'a RatePlan)> {
        let parent = |(_, plan): &(&Code, &RatePlan)| {
            self.rate_plans.get_key_value(&plan.derived.as_ref()?.from)
        };
        iter::successors(self.rate_plans.get_key_value(plan), parent).take(MAX_LINEAGE_LENGTH + 1)
    }

    /// Whether the hotel, the room type or the plan is no longer sold.
    pub(crate) fn is_retired(&self, room_type: &Code, plan: &Code) -> bool {
        self.hotel.retired
            || self.room_types.get(room_type).is_some_and(|room_type| room_type.retired)
            || self.rate_plans.get(plan).is_some_and(|plan| plan.retired)
    }

    pub fn has_base_prices(&self) -> bool {
        self.room_types.values().any(|room_type| !room_type.base_prices.is_empty())
    }

    /// Rejects prices from which any plan would derive a negative price. `lowest` gives the lowest
    /// price of each plan.
    pub fn require_no_negative_price<'a>(
        &'a self,
        field: &str,
        lowest: impl IntoIterator<Item = (&'a Code, &'a Amount)>,
    ) -> Result<(), DomainError> {
        let base_prices = self.room_types.values().flat_map(|room_type| &room_type.base_prices);
        let mut lowest_by_plan = BTreeMap::<_, Amount>::new();
        for (plan, &amount) in lowest.into_iter().chain(base_prices) {
            lowest_by_plan.entry(plan).and_modify(|low| *low = amount.min(*low)).or_insert(amount);
        }
        for code in self.rate_plans.keys() {
            let lineage: Vec<_> = self.iter_lineage(code).collect();
            let Some((root, &amount)) =
                lineage.last().and_then(|(root, _)| lowest_by_plan.get_key_value(root))
            else {
                continue;
            };
            // One adult is the cheapest party, because each further guest can only add to the
            // price.
            let price =
                NightlyPrice::from_lineage(&lineage, amount, Guests { adults: 1, child_ages: &[] });
            if price.rate.min(price.total) < Amount::ZERO {
                let price = price.rate.min(price.total);
                let message =
                    format!("a price of {amount} on {root} would make {code} cost {price}");
                return Err(DomainError::invalid(field, message));
            }
        }
        Ok(())
    }
}

/// Finds the code in `entities` that matches `text` from a file or a PMS: an exact match, or else
/// the only case-insensitive match.
pub fn find_code<E>(entities: &BTreeMap<Code, E>, text: &str) -> Result<Code, ParseError> {
    let exact = entities.keys().find(|code| code.as_str() == text);
    let case_insensitive: Vec<_> =
        entities.keys().filter(|it| it.as_str().eq_ignore_ascii_case(text)).collect();
    match (exact, &case_insensitive[..]) {
        (Some(code), _) | (None, &[code]) => Ok(code.clone()),
        _ if entities.is_empty() => Err(ParseError::new("is unknown: the hotel has none yet")),
        _ => {
            let examples: Vec<_> = entities.keys().take(20).map(Code::as_str).collect();
            Err(ParseError(format!(
                "is not one of the hotel's codes, such as {}",
                examples.join(", ")
            )))
        }
    }
}
