//! Allotments, groups, promo codes and the waitlist. After every action, the model, the domain and
//! the database's inventory check must agree on what each channel can sell.

mod rules;

use std::cell::Cell;

use proptest::{collection::vec, prop_assert_eq, test_runner::TestCaseResult};
use roomnight_domain::{
    hotel::DateRange,
    inventory::Inventory,
    pricing::OfferRunStep,
    types::{Code, HotelId, QuoteId, Timestamp},
};
use serde_json::Value;
use sqlx::PgConnection;

use self::rules::*;
use crate::support::*;

const NIGHT: i64 = 5;

struct ApiDriver<'a> {
    app: &'a TestApi,
    channels: &'a [Client],
    hotel: Hotel,
    hotel_id: HotelId,
    database: PgConnection,
    holds: Vec<String>,
}

#[test]
fn the_ledger_matches_the_sales_model() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let app = runtime.block_on(TestApi::start());
    let channels = runtime
        .block_on(futures::future::join_all(CHANNELS.map(|name| app.create_channel_client(name))));
    let offers = Cell::new(0);

    let result = super::create_runner(10).run(&vec(generate_action(), 20..70), |actions| {
        runtime.block_on(compare_with_model(&app, &channels, &actions, &offers))
    });

    result.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(offers.get() > 3, "only {} offer runs made an offer", offers.get());
    runtime.block_on(app.audit());
}

async fn compare_with_model(
    app: &TestApi,
    channels: &[Client],
    actions: &[Action],
    offers: &Cell<usize>,
) -> TestCaseResult {
    let (mut driver, mut model) = (ApiDriver::new(app, channels).await, SalesModel::default());
    for &action in actions {
        if matches!(action, Action::Release(offset_from_end) if offset_from_end >= model.holds.len())
        {
            continue;
        }
        // The model does not reserve freed rooms for the waitlist, so an offer run precedes each
        // sale. The waitlist's own tests cover that reservation.
        let sells =
            matches!(action, Action::Hold { .. } | Action::Join(_)) && model.has_waiting_guests();
        for action in sells.then_some(Action::RunOffers).into_iter().chain([action]) {
            let held = driver.holds.len();
            prop_assert_eq!(
                driver.apply(action).await,
                model.apply(action),
                "the answer to {:?}",
                action
            );
            offers.set(
                offers.get()
                    + usize::from(matches!(action, Action::RunOffers) && driver.holds.len() > held),
            );
            driver.check_availability(&model).await?;
        }
    }
    Ok(())
}

impl<'a> ApiDriver<'a> {
    async fn new(app: &'a TestApi, channels: &'a [Client]) -> Self {
        let hotel = app.build_hotel().rooms(ROOMS as u32).days(NIGHT + 1).create().await;
        hotel.add_room_type(ROOM_TYPES[1], ROOMS as u32, 10_000).await;
        hotel
            .put("promo-codes/P", json!({"percent": "5", "max_uses": PROMO_USES}))
            .await
            .expect_status(201);
        let quote: QuoteId = get_id(&hotel.quote(NIGHT..NIGHT + 1).await).parse().unwrap();
        let database = app.connect_database().await;
        Self { app, channels, hotel, hotel_id: quote.hotel(), database, holds: Vec::new() }
    }

    /// Returns whether `action` was accepted.
    async fn apply(&mut self, action: Action) -> bool {
        let (hotel, night) = (&self.hotel, NIGHT..NIGHT + 1);
        let rooms =
            |request: RoomRequest| json!([Hotel::build_room(ROOM_TYPES[request.room_type])]);
        let that_night = |mut part: Value| {
            (part["from"], part["through"]) =
                (date_from_today(NIGHT).into(), date_from_today(NIGHT).into());
            part
        };
        let reply = match action {
            Action::Hold { request, promo } => {
                let client = &self.channels[request.channel];
                let quote_fields =
                    json!({"rooms": rooms(request), "promo_code": promo.then_some("P")});
                let quote = hotel.with_client(client).request_quote(night, quote_fields).await;
                if quote.status == 201 {
                    self.holds.push(
                        get_id(&client.hold_quote(&quote.body).await.expect_status(201)).into(),
                    );
                }
                quote
            }
            Action::Release(offset_from_end) => {
                let hold = self.holds.remove(self.holds.len() - 1 - offset_from_end);
                self.app.delete(&format!("/holds/{hold}")).await
            }
            Action::Join(request) => {
                let mut waitlist_request = Hotel::build_dates(night);
                waitlist_request["rooms"] = rooms(request);
                self.channels[request.channel]
                    .post(&hotel.path("/waitlist"), waitlist_request)
                    .await
            }
            Action::RunOffers => return self.run_offers().await,
            Action::SetCount { room_type, rooms, overbook } => {
                let count = json!({"room_type": ROOM_TYPES[room_type], "rooms": rooms, "overbook": overbook});
                hotel.update_calendar("inventory", night, count).await
            }
            Action::Allot { request, contract, rooms } => {
                let (channel, room_type) =
                    (CHANNELS[request.channel], ROOM_TYPES[request.room_type]);
                let terms = json!({
                    "channel": channel, "room_type": room_type, "rooms": rooms,
                    "type": if contract == AllotmentKind::Cap { "cap" } else { "partition" },
                    "overflow": contract == AllotmentKind::Overflowing,
                    "release_days": (contract == AllotmentKind::Released).then_some(NIGHT + 1),
                });
                hotel.put(&format!("allotments/{channel}-{room_type}"), that_night(terms)).await
            }
            Action::Group { overbook } => {
                hotel
                    .put(
                        "room-groups/all",
                        that_night(json!({"room_types": ROOM_TYPES, "overbook": overbook})),
                    )
                    .await
            }
        };
        assert!(reply.status < 500, "{reply:?}");
        reply.status < 300
    }

    async fn run_offers(&mut self) -> bool {
        loop {
            match self.app.ledger().offer_to_next_entry(self.hotel_id).await.unwrap() {
                OfferRunStep::Offered(hold) => self.holds.push(hold.to_string()),
                OfferRunStep::NobodyFits(generation) => {
                    return self
                        .app
                        .ledger()
                        .end_offer_run(self.hotel_id, generation)
                        .await
                        .unwrap();
                }
                OfferRunStep::Over => return true,
            }
        }
    }

    async fn check_availability(&mut self, model: &SalesModel) -> TestCaseResult {
        let ledger = self.app.ledger();
        let admin = self.app.authenticate_client(self.app).await;
        let date = date_from_today(NIGHT).parse().unwrap();
        let range = DateRange { from: date, through: date };
        let inventory_snapshot = Inventory::from(
            ledger
                .hotel_config()
                .list_nights(&admin, &self.hotel.code.parse().unwrap(), range)
                .await
                .unwrap(),
        );
        let database_counts = sqlx::query_as(
            "SELECT room_type, channel, greatest(rooms_free(nights, channel, false), 0), greatest(rooms_free(nights, channel, true), 0)
            FROM nights, unnest($2::text[]) channel WHERE hotel_id = $1 AND date = $3::date",
        );
        let database_counts =
            database_counts.bind(self.hotel_id.0).bind(CHANNELS).bind(date_from_today(NIGHT));
        let database_counts: Vec<(String, String, i32, i32)> =
            database_counts.fetch_all(&mut self.database).await.unwrap();

        prop_assert_eq!(database_counts.len(), ROOM_TYPES.len() * CHANNELS.len());
        for (room_type, channel, for_sale, for_the_waitlist) in database_counts {
            let find_index =
                |all: &[&str], one: &str| all.iter().position(|it| *it == one).unwrap();
            let request = RoomRequest {
                channel: find_index(&CHANNELS, &channel),
                room_type: find_index(&ROOM_TYPES, &room_type),
            };
            let [room_type, channel] =
                [room_type, channel].map(|code| code.parse::<Code>().unwrap());
            let free = |inventory_snapshot: &Inventory| {
                inventory_snapshot.count_free(&room_type, date, &channel, Timestamp::now())
            };
            prop_assert_eq!(
                inventory_snapshot.get_night(&room_type, date).unwrap().count_sold_by(&channel),
                model.count_sold(request),
                "{:?}",
                request
            );
            prop_assert_eq!(
                free(&inventory_snapshot.clone().without_waitlist_reservations()),
                model.count_available(request),
                "{:?}",
                request
            );
            prop_assert_eq!(
                (for_sale, for_the_waitlist),
                (free(&inventory_snapshot), model.count_available(request)),
                "{:?}",
                request
            );
        }
        Ok(())
    }
}
