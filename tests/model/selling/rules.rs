//! The sales model: one night, two room types and three channels. It stores no counts and has no
//! formula for availability. It applies an action to a copy, and keeps the copy if every limit and
//! partition is still satisfied.

use proptest::prelude::*;

pub const ROOM_TYPES: [&str; 2] = ["std", "twin"];
pub const CHANNELS: [&str; 3] = ["direct", "ota", "tours"];
pub const ROOMS: i32 = 2;
pub const PROMO_USES: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RoomRequest {
    pub channel: usize,
    pub room_type: usize,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum AllotmentKind {
    Cap,
    Partition,
    Overflowing,
    Released,
}

#[derive(Debug, Clone, Copy)]
pub enum Action {
    Hold {
        request: RoomRequest,
        promo: bool,
    },
    /// Releases the live hold at this offset from the newest.
    Release(usize),
    Join(RoomRequest),
    RunOffers,
    SetCount {
        room_type: usize,
        rooms: i32,
        overbook: i32,
    },
    Allot {
        request: RoomRequest,
        contract: AllotmentKind,
        rooms: i32,
    },
    Group {
        overbook: i32,
    },
}

pub fn generate_action() -> impl Strategy<Value = Action> {
    use AllotmentKind::*;
    let request = || {
        (0..3_usize, 0..2_usize).prop_map(|(channel, room_type)| RoomRequest { channel, room_type })
    };
    let contract = prop::sample::select(vec![Cap, Partition, Overflowing, Released]);
    prop_oneof![
        8 => (request(), any::<bool>()).prop_map(|(request, promo)| Action::Hold { request, promo }),
        4 => (0..4_usize).prop_map(Action::Release),
        2 => request().prop_map(Action::Join),
        2 => Just(Action::RunOffers),
        2 => (0..2_usize, 0..5, 0..2).prop_map(|(room_type, rooms, overbook)| Action::SetCount { room_type, rooms, overbook }),
        2 => (request(), contract, 0..3).prop_map(|(request, contract, rooms)| Action::Allot { request, contract, rooms }),
        1 => (0..2).prop_map(|overbook| Action::Group { overbook }),
    ]
}

#[derive(Clone)]
pub struct SalesModel {
    /// The room count and the overbooking allowance of each room type.
    counts: [(i32, i32); 2],
    allotments: Vec<(RoomRequest, AllotmentKind, i32)>,
    group_overbook: Option<i32>,
    /// The live holds, oldest first, each with whether it used the promo code.
    pub holds: Vec<(RoomRequest, bool)>,
    waiting: Vec<RoomRequest>,
}

impl Default for SalesModel {
    fn default() -> Self {
        let (allotments, holds, waiting) = Default::default();
        Self { counts: [(ROOMS, 0); 2], allotments, group_overbook: None, holds, waiting }
    }
}

impl SalesModel {
    /// Returns whether `action` was accepted.
    pub fn apply(&mut self, action: Action) -> bool {
        let mut next = self.clone();
        match action {
            Action::Hold { request, promo } => {
                next.holds.push((request, promo));
                let uses = next.holds.iter().filter(|(_, promo)| *promo).count();
                if uses > PROMO_USES || next.is_over_its_cap(request) {
                    return false;
                }
            }
            Action::Release(offset_from_end) => {
                _ = next.holds.remove(self.holds.len() - 1 - offset_from_end)
            }
            Action::Join(request) if self.count_available(request) > 0 => return false,
            Action::Join(request) => next.waiting.push(request),
            Action::RunOffers => {
                let unserved = self.waiting.iter().filter(|request| {
                    !next.apply(Action::Hold { request: **request, promo: false })
                });
                next.waiting = unserved.copied().collect();
            }
            Action::SetCount { room_type, rooms, overbook } => {
                next.counts[room_type] = (rooms, overbook)
            }
            Action::Allot { request, contract, rooms } => {
                next.allotments.retain(|(other, ..)| *other != request);
                next.allotments.push((request, contract, rooms));
            }
            Action::Group { overbook } => next.group_overbook = Some(overbook),
        }
        next.has_capacity_for_partitions().then(|| *self = next).is_some()
    }

    pub fn has_waiting_guests(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Returns how many more holds of `request` would be accepted.
    pub fn count_available(&self, request: RoomRequest) -> i32 {
        let mut copy = self.clone();
        (0..).find(|_| !copy.apply(Action::Hold { request, promo: false })).unwrap()
    }

    pub fn count_sold(&self, request: RoomRequest) -> i32 {
        self.holds.iter().filter(|(held, _)| *held == request).count() as i32
    }

    fn is_over_its_cap(&self, request: RoomRequest) -> bool {
        let binds = |&(owner, contract, rooms): &(RoomRequest, AllotmentKind, i32)| {
            owner == request
                && contract != AllotmentKind::Overflowing
                && self.count_sold(request) > rooms
        };
        self.allotments.iter().any(binds)
    }

    /// Returns whether the capacity would suffice if every partition sold out.
    fn has_capacity_for_partitions(&self) -> bool {
        let promised = |request: RoomRequest| {
            let reserves = |(owner, contract, _): &&(RoomRequest, AllotmentKind, i32)| {
                *owner == request
                    && matches!(contract, AllotmentKind::Partition | AllotmentKind::Overflowing)
            };
            self.count_sold(request)
                .max(self.allotments.iter().find(reserves).map_or(0, |(.., rooms)| *rooms))
        };
        let needed = [0, 1].map(|room_type| {
            (0..3).map(|channel| promised(RoomRequest { channel, room_type })).sum::<i32>()
        });
        let capacity = self.counts.map(|(rooms, own)| {
            rooms + own.max(self.group_overbook.filter(|_| rooms > 0).unwrap_or(0))
        });
        let together = self.group_overbook.map(|extra| self.counts[0].0 + self.counts[1].0 + extra);
        needed[0] <= capacity[0]
            && needed[1] <= capacity[1]
            && together.is_none_or(|limit| needed[0] + needed[1] <= limit)
    }
}
