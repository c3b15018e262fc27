//! A search's parameters and their validation.

use roomnight_domain::{
    pricing::SearchCriteria,
    types::{Amount, Country, Currency, DomainError, ShortText, Timestamp},
};
use roomnight_ledger::Paging;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Circle;

#[derive(Debug, Clone)]
pub struct Query {
    pub location: LocationFilter,
    pub trip: SearchCriteria,
    pub filters: Filters,
    pub sort: Option<Sort>,
    pub paging: Paging,
}

/// The location criteria. A hotel must match all that are set.
#[derive(Debug, Clone, Default)]
pub struct LocationFilter {
    pub city: Option<ShortText>,
    pub country: Option<Country>,
    /// Words of a hotel's name or city.
    pub words: Option<ShortText>,
    pub circle: Option<Circle>,
}

#[derive(Debug, Clone, Default)]
pub struct Filters {
    pub currency: Option<Currency>,
    /// The bounds apply to the cheapest offer's total, in the hotel's own currency.
    pub min_price: Option<Amount>,
    pub max_price: Option<Amount>,
    pub min_stars: Option<u8>,
    pub min_rating: Option<f64>,
    pub amenities: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sort {
    Relevance,
    Price,
    Distance,
    Rating,
}

impl Query {
    pub(crate) fn get_effective_sort(&self) -> Sort {
        self.sort.or(self.location.circle.map(|_| Sort::Distance)).unwrap_or(Sort::Relevance)
    }

    pub(crate) fn validate(&self, now: Timestamp) -> Result<(), DomainError> {
        let Filters { min_price, max_price, min_stars, min_rating, amenities, .. } = &self.filters;
        self.trip.check(now)?;
        self.location.circle.map_or(Ok(()), Circle::validate)?;
        if self.sort == Some(Sort::Distance) && self.location.circle.is_none() {
            return Err(DomainError::invalid("sort", "distance needs a latitude and a longitude"));
        }
        let (lower_bound, upper_bound) = (min_price.unwrap_or_default(), Amount::MAX_TOTAL);
        DomainError::require_in_range("min_price", lower_bound, Amount::ZERO..=upper_bound)?;
        DomainError::require_in_range(
            "max_price",
            max_price.unwrap_or(upper_bound),
            lower_bound..=upper_bound,
        )?;
        DomainError::require_in_range("min_stars", min_stars.unwrap_or(0), 0..=5)?;
        DomainError::require_in_range("min_rating", min_rating.unwrap_or(1.0), 1.0..=5.0)?;
        DomainError::require_count_in_range("amenities", amenities.len(), 0..=20)
    }
}
