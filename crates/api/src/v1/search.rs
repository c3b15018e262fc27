//! The route for search across hotels.

use axum::{
    extract::State,
    http::{HeaderValue, header},
    response::IntoResponse,
};
use roomnight_domain::{
    pricing::SearchCriteria,
    types::{Amount, Caller, Country, Currency, Date, DomainError, ShortText, Stay},
};
use roomnight_ledger::{Error, Paging};
use roomnight_search::{Circle, Filters, LocationFilter, Results, Sort};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{Result, Routes, offers::parse_ages};
use crate::{
    App,
    extract::{Auth, Query},
    problem::Problem,
};

const DEFAULT_RADIUS_KM: f64 = 10.0;

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(search))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct SearchQuery {
    /// Matching ignores case and accents, and allows one typo.
    city: Option<ShortText>,
    country: Option<Country>,
    /// Words in a hotel's name or city. Each word may be a prefix, or contain a typo.
    q: Option<ShortText>,
    latitude: Option<f64>,
    longitude: Option<f64>,
    /// The radius around `latitude` and `longitude`. The default is 10.
    #[param(maximum = 500)]
    radius_km: Option<f64>,
    check_in: Date,
    check_out: Date,
    /// The number of adults in each room.
    adults: u16,
    /// Comma-separated ages, such as `4,9`.
    child_ages: Option<String>,
    /// The number of rooms. The default is 1.
    rooms: Option<u16>,
    member: Option<bool>,
    /// Only hotels that charge in this currency. Prices are not converted.
    currency: Option<Currency>,
    /// A lower bound on the cheapest offer's total, in the hotel's currency.
    min_price: Option<Amount>,
    max_price: Option<Amount>,
    min_stars: Option<u8>,
    min_rating: Option<f64>,
    /// Comma-separated amenities, such as `pool,wifi`. A hotel must have all of them.
    amenities: Option<ShortText>,
    /// The default is `distance` in a search around a point, and otherwise `relevance`.
    #[param(inline)]
    sort: Option<Sort>,
    /// The page size. The default is 50.
    #[param(minimum = 1, maximum = 500)]
    limit: Option<u16>,
    /// The `next` value of the previous page.
    after: Option<String>,
}

impl SearchQuery {
    fn parse_circle(&self) -> Result<Option<Circle>> {
        let radius_km = self.radius_km.unwrap_or(DEFAULT_RADIUS_KM);
        let missing = match (self.latitude, self.longitude) {
            (Some(latitude), Some(longitude)) => {
                return Ok(Some(Circle { latitude, longitude, radius_km }));
            }
            (None, None) if self.radius_km.is_none() => return Ok(None),
            (None, _) => "latitude",
            (_, None) => "longitude",
        };
        Err(DomainError::invalid(missing, "is required to search around a point").into())
    }

    fn parse(self) -> Result<roomnight_search::Query> {
        let circle = self.parse_circle()?;
        let amenities = self.amenities.iter().flat_map(|list| list.as_str().split(','));
        Ok(roomnight_search::Query {
            location: LocationFilter {
                city: self.city,
                country: self.country,
                words: self.q,
                circle,
            },
            trip: SearchCriteria {
                stay: Stay::new(self.check_in, self.check_out)?,
                adults: self.adults,
                child_ages: parse_ages(self.child_ages)?,
                rooms: self.rooms.unwrap_or(1),
                member: self.member.unwrap_or(false),
            },
            filters: Filters {
                currency: self.currency,
                min_price: self.min_price,
                max_price: self.max_price,
                min_stars: self.min_stars,
                min_rating: self.min_rating,
                amenities: amenities.filter(|it| !it.trim().is_empty()).map(Into::into).collect(),
            },
            sort: self.sort,
            paging: Paging { limit: self.limit, after: self.after },
        })
    }
}

/// Find hotels with availability
///
/// Each result has the cheapest offer that the caller can book. Only a quote's price and
/// availability are authoritative.
#[utoipa::path(get, path = "/v1/search", tag = "Checkout", params(SearchQuery), responses((status = 200, body = Results)))]
async fn search(
    State(app): State<App>,
    Auth(caller): Auth,
    Query(query): Query<SearchQuery>,
) -> Result<impl IntoResponse> {
    let results = app.search.find_hotels(&caller, &query.parse()?).await?;
    app.ledger().count_search(results.items.iter().map(|hit| &hit.profile.hotel));
    let body = results.into_json().map_err(|error| Problem::internal(&error))?;
    Ok(([(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))], body))
}

impl App {
    /// Converts the error in `result` to a problem. If a new stay is sold out, the problem also
    /// lists nearby hotels.
    pub(super) async fn add_nearby_hotels<T>(
        &self,
        caller: &Caller,
        result: roomnight_ledger::Result<T>,
    ) -> Result<T> {
        let nearby = match &result {
            Err(Error::Refused(DomainError::InventoryUnavailable {
                sold_out_query: Some(missed),
                ..
            })) => Some(self.search.find_nearby_hotels(caller, missed).await),
            _ => None,
        };
        result.map_err(|error| Problem::from(error).with_nearby(nearby))
    }
}
