//! Search results and their JSON serialization.

use std::sync::Arc;

use roomnight_domain::{
    hotel::{HotelConfig, Ratings},
    types::{Amount, Code, Country, Currency, PhotoUrl, ShortText, Timestamp},
};
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = SearchResults)]
pub struct Results {
    /// The results include every change that was committed before this time.
    pub availability_as_of: Timestamp,
    /// Pass it as `after` to get the next page. It is `null` on the last page.
    pub next: Option<String>,
    pub items: Vec<Hit>,
}

/// A hotel that is available for the search.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = SearchHit)]
pub struct Hit {
    #[serde(flatten, serialize_with = "Profile::serialize")]
    #[schema(value_type = Profile)]
    pub profile: Arc<Profile>,
    #[serde(flatten)]
    pub details: HitDetails,
}

/// The hotel's details, which are the same in every search.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = SearchProfile)]
pub struct Profile {
    pub hotel: Code,
    name: ShortText,
    city: ShortText,
    country: Country,
    latitude: Option<f64>,
    longitude: Option<f64>,
    stars: Option<u8>,
    /// The mean of its reviews, from 1 to 5.
    rating: Option<f64>,
    reviews: u32,
    photo: Option<PhotoUrl>,
    currency: Currency,
    /// The other fields, already serialized. Serializing them each time would take a fifth of a
    /// search.
    #[serde(skip)]
    json: Vec<u8>,
}

/// The hotel's details that depend on the search.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = SearchFit)]
pub struct HitDetails {
    /// The straight-line distance from the searched point.
    pub distance_meters: Option<u32>,
    pub offer: BestOffer,
}

/// The cheapest offer that the caller can book.
#[derive(Debug, Serialize, ToSchema)]
pub struct BestOffer {
    pub room_type: Code,
    pub rate_plan: Code,
    /// The total for all rooms and nights, including taxes, as in a quote.
    pub total: Amount,
    /// How many rooms are left on the night that has fewest.
    pub available: i32,
}

pub(crate) fn get_mean_rating(ratings: Ratings) -> Option<f64> {
    ratings.mean().map(|hundredths| hundredths as f64 / 100.0)
}

impl Profile {
    pub(crate) fn new(
        HotelConfig { code, hotel, .. }: &HotelConfig,
        ratings: Ratings,
    ) -> Arc<Self> {
        let profile = Self {
            hotel: code.clone(),
            name: hotel.name.clone(),
            city: hotel.city.clone(),
            country: hotel.country.clone(),
            latitude: hotel.latitude,
            longitude: hotel.longitude,
            stars: hotel.stars,
            rating: get_mean_rating(ratings),
            reviews: ratings.count,
            photo: hotel.photos.first().cloned(),
            currency: hotel.currency,
            json: Vec::new(),
        };
        Arc::new(Self { json: serde_json::to_vec(&profile).unwrap_or_default(), ..profile })
    }
}

impl Results {
    /// Produces the same JSON as serializing `self`, but reuses each profile's cached JSON.
    pub fn into_json(mut self) -> serde_json::Result<Vec<u8>> {
        const ESTIMATED_BYTES_PER_HIT: usize = 400;
        let hits = std::mem::take(&mut self.items);
        let mut json = Vec::with_capacity(ESTIMATED_BYTES_PER_HIT * (hits.len() + 1));
        serde_json::to_writer(&mut json, &self)?;
        json.truncate(json.len() - "]}".len());
        for (index, Hit { profile, details: fit }) in hits.iter().enumerate() {
            json.extend((index > 0).then_some(b','));
            // Merges the two objects by replacing the `}{` between them with a comma.
            json.extend_from_slice(&profile.json);
            json.pop();
            let separator_offset = json.len();
            serde_json::to_writer(&mut json, fit)?;
            json[separator_offset] = b',';
        }
        json.extend_from_slice(b"]}");
        Ok(json)
    }
}
