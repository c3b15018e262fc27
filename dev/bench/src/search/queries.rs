//! Generates varied searches. Each targets a random hotel's location, so large cities are searched
//! more often.

use rand::{RngExt, SeedableRng, rngs::StdRng};
use roomnight_testkit::date_from_today;

use crate::chain::{AMENITIES, Chain, NIGHTS};

pub const PAGE_SIZE: usize = 20;
pub const RADIUS_KM: f64 = 5.0;

pub enum Location {
    City(String),
    Name(String),
    Point(f64, f64),
}

pub struct SearchQuery {
    pub location: Location,
    pub sort: &'static str,
    pub check_in: String,
    pub nights: i32,
    pub adults: i32,
    pub rooms: i32,
    pub member: bool,
    pub min_stars: Option<i32>,
    pub amenity: Option<&'static str>,
    pub max_price: Option<i64>,
    /// The request path, relative to `/v1`.
    pub path: String,
}

impl SearchQuery {
    pub fn generate(chain: &Chain, count: usize) -> Vec<Self> {
        let mut rng = StdRng::seed_from_u64(2);
        (0..count).map(|_| Self::new(chain, &mut rng)).collect()
    }

    fn new(chain: &Chain, rng: &mut StdRng) -> Self {
        let hotel = &chain.hotels[rng.random_range(0..chain.hotels.len())];
        let (latitude, longitude) =
            (hotel.latitude + rng.random_range(-0.01..0.01), hotel.longitude);
        let (city, name) = (hotel.city.clone(), hotel.name.to_lowercase());
        let (location_parameters, place, default_sort) = match rng.random_range(0..10) {
            0..6 => (format!("city={city}"), Location::City(city), "relevance"),
            6 => (format!("city={}{}", &city[..4], &city[5..]), Location::City(city), "relevance"),
            7 => (format!("q={}", name.replace(' ', "+")), Location::Name(name), "relevance"),
            _ => {
                let location_parameters =
                    format!("latitude={latitude}&longitude={longitude}&radius_km={RADIUS_KM}");
                (location_parameters, Location::Point(latitude, longitude), "distance")
            }
        };
        let sort = pick_random(
            rng,
            [default_sort, default_sort, default_sort, "price", "price", "rating"],
        );
        let (arrival, nights) =
            (rng.random_range(1..NIGHTS - 7), pick_random(rng, [1, 1, 2, 2, 3, 3, 4, 5, 7]));
        let (adults, rooms) =
            (pick_random(rng, [1, 2, 2, 2, 3, 4]), pick_random(rng, [1, 1, 1, 1, 2]));
        let member = rng.random_bool(0.3);
        let min_stars = rng.random_bool(0.25).then(|| pick_random(rng, [3, 4]));
        let amenity = rng.random_bool(0.25).then(|| pick_random(rng, AMENITIES));
        let budget = rng.random_range(12_000..30_000) * i64::from(nights * rooms);
        let max_price = rng.random_bool(0.25).then_some(budget);

        let (check_in, check_out) =
            (date_from_today(arrival), date_from_today(arrival + i64::from(nights)));
        let mut path = format!(
            "/search?{location_parameters}&check_in={check_in}&check_out={check_out}&adults={adults}&rooms={rooms}\
            &member={member}&sort={sort}&limit={PAGE_SIZE}"
        );
        path.extend(min_stars.map(|stars| format!("&min_stars={stars}")));
        path.extend(amenity.map(|amenity| format!("&amenities={amenity}")));
        path.extend(max_price.map(|price| format!("&max_price={price}")));
        Self {
            location: place,
            sort,
            check_in,
            nights,
            adults,
            rooms,
            member,
            min_stars,
            amenity,
            max_price,
            path,
        }
    }
}

fn pick_random<T: Copy, const N: usize>(rng: &mut StdRng, all: [T; N]) -> T {
    all[rng.random_range(0..N)]
}
