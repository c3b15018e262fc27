//! Tests of availability under allotments and room groups.

use super::*;

impl Catalogue {
    fn sell_rooms(&mut self, room_type: &str, channel: &str, rooms: i32) {
        let night = self.inventory.get_or_insert_night(&parse_code(room_type), get_night_date(0));
        night.confirmed += rooms;
        *night.by_channel.entry(parse_code(channel)).or_default() += rooms;
    }

    fn count_free(&self, room_type: &str, channel: &str) -> i32 {
        self.inventory.count_free(
            &parse_code(room_type),
            get_night_date(0),
            &parse_code(channel),
            self.now,
        )
    }
}

/// The hotel has nine rooms, of which `ota` has an allotment of four.
#[test]
fn an_allotment_caps_or_reserves_and_never_adds() {
    let partition = json!({"type": "partition"});
    for (terms, sold, free) in [
        (json!({"type": "cap"}), [0, 0], [4, 9]),
        (json!({"type": "cap"}), [1, 7], [1, 1]),
        (partition.clone(), [0, 0], [4, 5]),
        (partition.clone(), [0, 5], [4, 0]),
        (partition, [4, 1], [0, 4]),
        (json!({"type": "partition", "overflow": true}), [4, 1], [4, 4]),
        (json!({"type": "partition", "overflow": true}), [6, 1], [2, 2]),
        (json!({"type": "partition", "release_days": 185}), [1, 0], [3, 5]),
        (json!({"type": "partition", "release_days": 186}), [1, 0], [3, 8]),
        (json!({"type": "partition", "from": get_night_date(1)}), [0, 0], [9, 9]),
    ] {
        let mut hotel = build_default_hotel();
        hotel
            .put_entity::<Allotment>(
                "a",
                merge_json(
                    json!({"channel": "ota", "room_type": "std", "rooms": 4}),
                    terms.clone(),
                ),
            )
            .unwrap();
        hotel.sell_rooms("std", "ota", sold[0]);
        hotel.sell_rooms("std", "direct", sold[1]);

        assert_eq!(
            ["ota", "direct"].map(|channel| hotel.count_free("std", channel)),
            free,
            "{terms} {sold:?}"
        );
    }
}

/// The hotel has nine rooms of each type.
#[test]
fn a_group_is_overbooked_as_a_whole() {
    for (allowance, std_overbook, sold, free) in [
        (json!({"overbook": 1}), 0, [0, 0], [10, 10]),
        (json!({"overbook": 1}), 0, [10, 8], [0, 1]),
        (json!({"overbook_percent": "12"}), 0, [9, 9], [2, 2]),
        (json!({}), 3, [9, 5], [3, 4]),
        (json!({}), 3, [11, 7], [0, 0]),
    ] {
        let mut hotel = build_default_hotel();
        hotel
            .inventory
            .get_or_insert_night(&parse_code("std"), get_night_date(0))
            .capacity
            .overbook = Some(Overbook::Rooms(std_overbook));
        hotel
            .put_entity::<RoomGroup>(
                "all",
                merge_json(json!({"room_types": ["std", "suite"]}), allowance.clone()),
            )
            .unwrap();
        hotel.sell_rooms("std", "direct", sold[0]);
        hotel.sell_rooms("suite", "direct", sold[1]);

        assert_eq!(
            ["std", "suite"].map(|room_type| hotel.count_free(room_type, "direct")),
            free,
            "{allowance} {sold:?}"
        );
    }
}

#[test]
fn two_rooms_of_one_quote_cannot_both_take_the_last_room_of_a_group() {
    let mut hotel = build_default_hotel();
    hotel
        .put_entity::<RoomGroup>("all", json!({"room_types": ["std", "suite"], "overbook": 1}))
        .unwrap();
    hotel.sell_rooms("std", "direct", 9);
    hotel.sell_rooms("suite", "direct", 9);

    let both = hotel.request_quote(
        0..2,
        json!({"rooms": [build_room_json("std", "flex"), build_room_json("suite", "flex")]}),
    );

    assert_eq!(both, Err(DomainError::sold_out([get_night_date(0)].into())));
    assert_eq!(hotel.quote_total(0..1, json!({})), 12000);
}

#[test]
fn a_hold_is_shorter_only_if_it_leaves_a_night_nearly_full() {
    for (sold, seconds) in [(5, 600), (6, 90)] {
        let mut hotel =
            build_hotel(json!({}), json!({"scarce_hold": {"rooms_left": 2, "seconds": 90}}));
        let mut quote = hotel.request_quote(0..3, json!({})).unwrap();
        hotel.sell_rooms("std", "direct", sold);

        quote.apply_low_inventory_hold_ttl(&hotel.inventory, hotel.now);

        assert_eq!(quote.hold_seconds, seconds);
    }
}
