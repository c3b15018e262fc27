//! Capacity settings: overbooking, channel allotments and room groups.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{ConfigEntity, HotelConfig, MAX_ROOM_COUNT, RemovableEntity, check_date_order};
use crate::{
    inventory::Night,
    types::{Code, Date, DomainError, Percent},
};

/// A channel's share of one room type. It never adds rooms.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Allotment {
    pub channel: Code,
    pub room_type: Code,
    /// The first night that it covers. Without `from` and `through`, it covers all nights.
    pub from: Option<Date>,
    pub through: Option<Date>,
    /// The number of rooms on each night.
    pub rooms: i32,
    #[serde(rename = "type")]
    pub kind: AllotmentKind,
    /// A partition's unsold rooms go on general sale this many days before their night.
    pub release_days: Option<u16>,
    /// Whether the channel may sell rooms that nobody has reserved, once its partition is sold.
    #[serde(default)]
    pub overflow: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AllotmentKind {
    /// The channel sells at most `rooms` rooms.
    Cap,
    /// Like `cap`, and no other channel may sell those rooms.
    Partition,
}

/// Room types that are interchangeable, and so are overbooked together.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RoomGroup {
    pub room_types: BTreeSet<Code>,
    /// The first night that it covers. Without `from` and `through`, it covers all nights.
    pub from: Option<Date>,
    pub through: Option<Date>,
    /// How many rooms the types may sell, in total, beyond those that they have.
    pub overbook: Option<i32>,
    pub overbook_percent: Option<Percent>,
}

/// An overbooking allowance: how many extra rooms may be sold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Overbook {
    Rooms(i32),
    /// A percentage of the night's rooms, rounded down.
    Percent(Percent),
}

/// The operator's settings for one night. Without `rooms`, the night has its room type's default
/// count.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Capacity {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rooms: Option<i32>,
    /// In an edit, whether the stored `rooms` is removed before the edit's `rooms`, if any, is set.
    #[serde(skip)]
    pub clears_rooms: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overbook: Option<Overbook>,
    /// How many physical rooms of the type are out of order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub out_of_order: Option<i32>,
    /// How many sold rooms a PMS has removed from its count, in addition to `rooms`. The night
    /// still counts them, as rooms that are out of order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withdrawn: Option<i32>,
}

impl Overbook {
    pub(super) fn new(
        prefix: &str,
        rooms: Option<i32>,
        percent: Option<Percent>,
    ) -> Result<Option<Self>, DomainError> {
        let field = format_args!("{prefix}overbook");
        if rooms.is_some() && percent.is_some() {
            return Err(DomainError::invalid(field, "give either overbook or overbook_percent"));
        }
        DomainError::require_in_range(field, rooms.unwrap_or(0), 0..=MAX_ROOM_COUNT)?;
        Ok(rooms.map(Self::Rooms).or(percent.map(Self::Percent)))
    }

    pub(super) fn compute_allowance(self, rooms: i32) -> i32 {
        match self {
            Self::Rooms(extra) => extra,
            Self::Percent(percent) => percent.of_rooms(rooms),
        }
    }
}

impl Capacity {
    pub(super) fn merge_over(self, older: Self) -> Self {
        Self {
            rooms: self.rooms.or(older.rooms.filter(|_| !self.clears_rooms)),
            clears_rooms: self.clears_rooms || older.clears_rooms,
            overbook: self.overbook.or(older.overbook),
            out_of_order: self.out_of_order.or(older.out_of_order),
            withdrawn: self.withdrawn.or(older.withdrawn).filter(|rooms| *rooms > 0),
        }
    }
}

type DateBounds = (Option<Date>, Option<Date>);

fn bounds_overlap((from, through): DateBounds, (other_from, other_through): DateBounds) -> bool {
    let is_before = |last: Option<Date>, first: Option<Date>| {
        last.zip(first).is_some_and(|(last, first)| last < first)
    };
    !is_before(through, other_from) && !is_before(other_through, from)
}

fn bounds_contain(bounds: DateBounds, date: Date) -> bool {
    bounds_overlap(bounds, (Some(date), Some(date)))
}

impl Allotment {
    pub(super) fn covers(&self, night: &Night) -> bool {
        self.room_type == night.room_type && bounds_contain((self.from, self.through), night.date)
    }
}

impl RoomGroup {
    pub(super) fn covers(&self, night: &Night) -> bool {
        self.room_types.contains(&night.room_type)
            && bounds_contain((self.from, self.through), night.date)
    }

    pub(super) fn compute_allowance(&self, rooms: i32) -> i32 {
        let by_percent = self.overbook_percent.map(|percent| percent.of_rooms(rooms));
        self.overbook.or(by_percent).unwrap_or(0)
    }
}

impl ConfigEntity for Allotment {
    const KIND: &str = "allotment";

    fn check(&self, code: &Code, config: &HotelConfig) -> Result<(), DomainError> {
        config.get_room_type("room_type", &self.room_type)?;
        DomainError::require_in_range("rooms", self.rooms, 0..=MAX_ROOM_COUNT)?;
        check_date_order("through", self.from, self.through)?;
        if self.kind == AllotmentKind::Cap && (self.release_days.is_some() || self.overflow) {
            return Err(DomainError::invalid(
                "type",
                "only a partition has release_days or overflow",
            ));
        }
        let conflict = config.allotments.iter().find(|(other_code, other)| {
            *other_code != code
                && (&other.channel, &other.room_type) == (&self.channel, &self.room_type)
                && bounds_overlap((other.from, other.through), (self.from, self.through))
        });
        conflict.map_or(Ok(()), |(conflict, _)| {
            Err(DomainError::invalid(
                "from",
                format!("allotment {conflict} gives that channel some of the same nights"),
            ))
        })
    }

    fn entities_mut(config: &mut HotelConfig) -> Option<&mut BTreeMap<Code, Self>> {
        Some(&mut config.allotments)
    }
}

impl ConfigEntity for RoomGroup {
    const KIND: &str = "room group";

    fn check(&self, code: &Code, config: &HotelConfig) -> Result<(), DomainError> {
        DomainError::require_count_in_range("room_types", self.room_types.len(), 2..=50)?;
        self.room_types
            .iter()
            .try_for_each(|code| config.get_room_type("room_types", code).map(drop))?;
        check_date_order("through", self.from, self.through)?;
        Overbook::new("", self.overbook, self.overbook_percent)?;
        let conflict = config.room_groups.iter().find(|(other_code, other)| {
            *other_code != code
                && !other.room_types.is_disjoint(&self.room_types)
                && bounds_overlap((other.from, other.through), (self.from, self.through))
        });
        conflict.map_or(Ok(()), |(conflict, _)| {
            Err(DomainError::invalid(
                "room_types",
                format!("group {conflict} has one of them on some of the same nights"),
            ))
        })
    }

    fn entities_mut(config: &mut HotelConfig) -> Option<&mut BTreeMap<Code, Self>> {
        Some(&mut config.room_groups)
    }
}

impl RemovableEntity for Allotment {}
impl RemovableEntity for RoomGroup {}
