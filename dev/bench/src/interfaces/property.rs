//! A hotel with numbered rooms and a PMS. Each room has a stay every week for about a year before
//! and after today.

use std::{cell::Cell, fs};

use roomnight_testkit::{Client, Stack, date_from_today, get_id};
use serde_json::json;

const WEEKS: i64 = 100;

pub struct Property {
    pub client: Client,
    placeholders: Vec<(&'static str, String)>,
    counter: Cell<u32>,
}

impl Property {
    pub async fn create(stack: &Stack, room_types: usize, rooms: usize) -> Self {
        let (client, rooms_per_type) = (stack.create_client(), (rooms / room_types) as u32);
        let hotel = client.build_hotel().rooms(rooms_per_type).days(400).create().await;
        let type_of = |room: usize| match room % room_types {
            0 => "std".to_owned(),
            number => format!("type{number}"),
        };
        for number in 1..room_types {
            hotel.add_room_type(&type_of(number), rooms_per_type, 10_000).await;
        }
        hotel.put("sync", json!({"counts": "total"})).await.expect_status(201);
        let mut stays =
            "external_ref,room_type,check_in,nights,adults,price,guest_name\n".to_owned();
        for room in 0..rooms {
            let room_type = type_of(room);
            hotel
                .put(&format!("rooms/{room}"), json!({"room_types": [room_type]}))
                .await
                .expect_status(201);
            for week in 0..WEEKS {
                let arrival = date_from_today(7 * (week - WEEKS / 2) + room as i64 % 7);
                stays += &format!("{room}-{week},{room_type},{arrival},3,2,100,Guest {room}\n");
            }
        }
        let save = |name, contents: &str| {
            let path = stack.log_path().with_file_name(name);
            fs::write(&path, contents).unwrap();
            path.display().to_string()
        };
        let import = ["import", "bookings", "--hotel", &hotel.code, &save("stays.csv", &stays)];
        let output = stack.run_command(&import).await;
        assert!(output.status.success(), "{output:?}");
        let calendar = format!(
            "/imports/calendar?from={}&through={}",
            date_from_today(0),
            date_from_today(364)
        );
        let calendar = client.get(&hotel.path(&calendar)).await.expect_status(200);
        hotel.put("rate-plans/desk", json!({"name": "Desk", "derived": {"from": "flex", "percent": "5"}, "payment": {"type": "deposit", "percent": "50"}})).await.expect_status(201);
        let room = json!({"room_type": "std", "rate_plan": "desk", "adults": 2});
        let quote = hotel.request_quote(5..8, json!({"rooms": [room]})).await.expect_status(201);
        let booking = client.pay(&quote, "visa").prefer_wait(60).await.expect_status(201);

        let placeholders = vec![
            ("$hotel", hotel.code),
            ("$rooms", rooms.to_string()),
            ("$calendar", save("calendar.csv", calendar.as_str().unwrap())),
            ("$booking", get_id(&booking).into()),
            ("$operation", get_id(&booking["operation"]).into()),
            ("$reference", booking["reference"].as_str().unwrap().into()),
            ("$a_year_ago", date_from_today(-364)),
            ("$today", date_from_today(0)),
            ("$in_a_week", date_from_today(7)),
            ("$in_a_year", date_from_today(364)),
        ];
        Self { client, placeholders, counter: Cell::new(0) }
    }

    /// Expands the placeholders in `call`. `$counter` increases each time, so that every write
    /// changes something.
    pub fn expand_placeholders(&self, call: &str) -> String {
        self.counter.update(|counter| counter + 1);
        let call = call.replace("$counter", &self.counter.get().to_string());
        self.placeholders
            .iter()
            .fold(call, |call, (placeholder, value)| call.replace(placeholder, value))
    }
}
