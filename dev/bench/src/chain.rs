//! A deterministic, generated hotel chain, copied directly into the ledger's tables.
//!
//! Every room-night has its own inventory row and price. The cities' sizes follow Zipf's law.

use std::{
    fmt,
    io::Write,
    time::{Duration, Instant},
};

use futures::join;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use roomnight_testkit::{Process, Stack, date_from_today};
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, PgPool, types::Json};

use crate::load::NO_RECONCILIATION;

const LOAD_TIMEOUT: Duration = Duration::from_mins(15);
pub const NIGHTS: i64 = 730;
pub const AMENITIES: [&str; 6] = ["wifi", "pool", "parking", "spa", "gym", "pets"];
pub const ROOM_TYPES: usize = 20;
const HOTELS_PER_CITY: usize = 25;
const SYLLABLES: &str = "bar cel dun fos gri hal jor kem lut mav nid pra quo sut vex";
const NAME_ADJECTIVES: &str =
    "Grand Royal Little Golden Quiet Modern Ancient Sunny Hidden Central Urban Rustic";
const NAME_NOUNS: &str =
    "Harbour Garden Palace Bridge Market Tower Meadow Castle Station Lantern Orchard Terrace";

pub struct Chain {
    pub hotels: Vec<Hotel>,
}

pub struct Hotel {
    pub id: usize,
    pub code: String,
    pub name: String,
    pub city: String,
    pub latitude: f64,
    pub longitude: f64,
    stars: u8,
    amenities: Vec<&'static str>,
    /// Each room type's maximum guests and base price. They are not sorted by price.
    room_types: Vec<(u32, f64)>,
}

impl Chain {
    pub fn new(size: usize) -> Self {
        let mut rng = StdRng::seed_from_u64(1);
        let mut cities: Vec<_> =
            (0..size / HOTELS_PER_CITY).map(|rank| 1.0 / (rank + 1) as f64).collect();
        (1..cities.len()).for_each(|city| cities[city] += cities[city - 1]);
        let hotel = |id| {
            let draw = rng.random_range(0.0..cities[cities.len() - 1]);
            Hotel::new(id, cities.partition_point(|up_to| *up_to < draw), &mut rng)
        };
        Self { hotels: (1..=size).map(hotel).collect() }
    }

    pub async fn store(&self, pool: &PgPool) {
        let hotels = "WITH new AS (
                SELECT * FROM jsonb_to_recordset($1) AS (id int, code text, settings jsonb, parts jsonb)
            ), hotel AS (
                INSERT INTO hotels (id, code, settings, rolled_on, rolls_at) OVERRIDING SYSTEM VALUE
                SELECT id, code, settings, current_date, now() + interval '1 day' FROM new
            )
            INSERT INTO parts SELECT id, part ->> 0, part ->> 1, part -> 2 FROM new, jsonb_array_elements(parts) part";
        let rows: Vec<_> = self.hotels.iter().map(Hotel::to_config_json).collect();
        sqlx::query(hotels).bind(Json(rows)).execute(pool).await.unwrap();
        let reviews = "ALTER TABLE reviews DROP CONSTRAINT reviews_hotel_id_booking_id_fkey;
            INSERT INTO reviews (hotel_id, booking_id, rating)
            SELECT id, n, 5 - abs(hashint4(id * 64 + n)) % (2 + id % 4) FROM hotels, generate_series(1, id * 7 % 41) n;
            ANALYZE hotels, parts, reviews";
        sqlx::raw_sql(reviews).execute(pool).await.unwrap();

        // One night in 25 is sold out in the whole hotel, and one in 8 in each room type.
        let nights = self.copy_into_table(
            pool,
            "nights",
            "hotel_id, room_type, date",
            |row, hotel, _, night, rng| {
                let is_full =
                    (hotel.id * 31 + night * night).is_multiple_of(25) || rng.random_ratio(1, 8);
                let rooms = if is_full { 0 } else { rng.random_range(1..=12) };
                writeln!(row, "{rooms}\t{rooms}\t0\t0\t{{}}\t\\N\t{{}}\t\\N\t0").unwrap();
            },
        );
        let rates = self.copy_into_table(
            pool,
            "rates",
            "hotel_id, room_type, rate_plan, date",
            |row, _, base_price, night, rng| {
                let weekend = if night % 7 < 2 { 1.2 } else { 1.0 };
                let amount = (base_price * weekend * rng.random_range(0.85..1.15)) as i64;
                let restrictions =
                    if rng.random_ratio(1, 20) { r#"{"min_stay_arrival": 3}"# } else { "\\N" };
                writeln!(row, "{amount}\t{restrictions}").unwrap();
            },
        );
        join!(nights, rates);
    }

    /// Starts `serve` on the stored chain, and waits until search has loaded it.
    pub async fn start_server(&self, stack: &Stack) -> Process {
        let (start, server) = (Instant::now(), stack.spawn_server(NO_RECONCILIATION).await);
        let (client, city) = (stack.create_client(), &self.hotels[0].city);
        let path = format!(
            "/search?city={city}&check_in={}&check_out={}&adults=2",
            date_from_today(1),
            date_from_today(2)
        );
        while client.get(&path).await.status == 503 {
            assert!(start.elapsed() < LOAD_TIMEOUT, "search did not load within {LOAD_TIMEOUT:?}");
        }
        client.get(&path).await.expect_status(200);
        server
    }

    /// Fills `table`, whose rows begin with the columns `key`. The table is left unlogged, which
    /// halves the time.
    async fn copy_into_table(
        &self,
        pool: &PgPool,
        table: &str,
        key: &str,
        write_rest: impl Fn(&mut Vec<u8>, &Hotel, f64, usize, &mut StdRng),
    ) {
        let mut connection = pool.acquire().await.unwrap();
        let begin = format!(
            "ALTER TABLE {table} SET UNLOGGED, SET (autovacuum_enabled = off), DROP CONSTRAINT {table}_pkey;
            BEGIN; TRUNCATE {table}"
        );
        sqlx::raw_sql(AssertSqlSafe(begin)).execute(&mut *connection).await.unwrap();
        let mut copy =
            connection.copy_in_raw(&format!("COPY {table} FROM STDIN (FREEZE)")).await.unwrap();
        let (dates, mut rng): (Vec<_>, _) =
            ((0..NIGHTS).map(date_from_today).collect(), StdRng::seed_from_u64(key.len() as u64));
        let plan = if key.contains("rate_plan") { "flex\t" } else { "" };
        for hotel in &self.hotels {
            let mut rows = Vec::new();
            for (number, (_, base_price)) in hotel.room_types.iter().enumerate() {
                let start = format!("{}\tr{number:02}\t{plan}", hotel.id);
                for (night, date) in dates.iter().enumerate() {
                    write!(rows, "{start}{date}\t").unwrap();
                    write_rest(&mut rows, hotel, *base_price, night, &mut rng);
                }
            }
            copy.send(rows).await.unwrap();
        }
        copy.finish().await.unwrap();
        let end = format!(
            "SET LOCAL max_parallel_maintenance_workers = 0; ALTER TABLE {table} ADD PRIMARY KEY ({key});
            ANALYZE {table}; COMMIT"
        );
        sqlx::raw_sql(AssertSqlSafe(end)).execute(&mut *connection).await.unwrap();
    }
}

impl Hotel {
    fn new(id: usize, city: usize, rng: &mut StdRng) -> Self {
        let word = |words: &'static str, n: usize| words.split(' ').cycle().nth(n).unwrap();
        let (row, column) = (city / 15, city % 15);
        let stars = rng.random_range(2..=5);
        let base_price = 2500.0 * f64::from(stars) * rng.random_range(0.6..1.8);
        let room_type = |_| {
            let max_guests = [1, 2, 2, 3, 4][rng.random_range(0..5)];
            (
                max_guests,
                base_price * (0.5 + 0.25 * f64::from(max_guests)) * rng.random_range(0.9..1.8),
            )
        };
        Self {
            id,
            room_types: (0..ROOM_TYPES).map(room_type).collect(),
            code: format!("h{id}"),
            name: [NAME_ADJECTIVES, NAME_NOUNS]
                .map(|words| word(words, rng.random_range(0..12)))
                .join(" "),
            // The third syllable keeps any two names more than a typo apart.
            city: [row, column, row + column].map(|n| word(SYLLABLES, n)).concat(),
            latitude: 36.0 + row as f64 + rng.random_range(-0.06..0.06),
            longitude: column as f64 + rng.random_range(-0.08..0.08),
            stars,
            amenities: AMENITIES.into_iter().filter(|_| rng.random_bool(0.5)).collect(),
        }
    }

    /// Returns the hotel's configuration. The baseline's SQL hard-codes these taxes and plans.
    fn to_config_json(&self) -> Value {
        let Self { id, code, name, city, latitude, longitude, stars, amenities, .. } = self;
        let settings = json!({
            "name": format!("{name} Hotel"), "city": city, "country": "FR", "time_zone": "UTC", "currency": "EUR",
            "latitude": latitude, "longitude": longitude, "stars": stars, "amenities": amenities,
            "photos": [format!("https://photos.example.com/{code}/front.jpg")], "hold_seconds": 7200,
            "taxes": [
                {"code": "vat", "percent": "6", "included": true},
                {"code": "service", "percent": "5"},
                {"code": "city", "amount": 200, "per": "adult_night", "collect": "hotel"},
            ],
        });
        let discounts = json!([{"code": "week", "percent": "10", "min_nights": 7}]);
        let occupancy = json!({"included_adults": 2, "extra_adult": 2500});
        let derived = json!({"from": "flex", "percent": "-10"});
        let mut parts = vec![
            json!(["rate plan", "flex", {"name": "Flexible", "occupancy": occupancy, "discounts": discounts}]),
            json!(["rate plan", "club", {"name": "Club", "derived": derived, "members_only": true, "discounts": discounts}]),
        ];
        for (number, (max_guests, _)) in self.room_types.iter().enumerate() {
            parts.push(json!(["room type", format!("r{number:02}"), {"name": "Room", "max_guests": max_guests}]));
        }
        json!({"id": id, "code": code, "settings": settings, "parts": parts})
    }
}

impl fmt::Display for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut cities: Vec<_> = self.hotels.iter().map(|hotel| &hotel.city).collect();
        cities.sort();
        let sizes: Vec<_> = cities.chunk_by(|one, other| one == other).map(<[_]>::len).collect();
        let (min_size, max_size) = (sizes.iter().min().unwrap(), sizes.iter().max().unwrap());
        let (hotels, cities) = (self.hotels.len(), sizes.len());
        let room_nights = hotels * ROOM_TYPES * NIGHTS as usize;
        write!(
            f,
            "{hotels} hotels in {cities} cities of {min_size} to {max_size}, with {room_nights} room-nights"
        )
    }
}
