//! The index that selects a search's hotels by city, name, location and amenities.

use std::collections::HashMap;

use roomnight_domain::{
    hotel::{Hotel, HotelConfig},
    types::Code,
};

use crate::{
    LocationFilter,
    geo_index::GeoIndex,
    model::HotelPosition,
    term_index::{MatchKind, TermIndex, TermMatch, normalize_phrase, split_words},
};

#[derive(Default)]
pub(crate) struct HotelIndex {
    positions: HashMap<Code, HotelPosition>,
    cities: TermIndex,
    countries: TermIndex,
    /// The words of the hotels' names and cities.
    words: TermIndex,
    amenities: TermIndex,
    locations: GeoIndex,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HotelMatch {
    pub position: HotelPosition,
    /// The distance from the query's text. 0 is an exact match.
    pub text_distance: u16,
    pub meters: Option<u32>,
}

/// A condition that a hotel meets if it has any of these terms. The best match comes first.
struct Condition<'a>(Vec<TermMatch<'a>>);

impl Condition<'_> {
    fn count_hotels(&self) -> usize {
        self.0.iter().map(|(_, positions)| positions.len()).sum()
    }

    fn find_match_kind(&self, position: HotelPosition) -> Option<MatchKind> {
        self.0
            .iter()
            .find(|(_, positions)| positions.binary_search(&position).is_ok())
            .map(|(kind, _)| *kind)
    }

    fn list_matches(&self) -> Vec<HotelMatch> {
        let mut results = Vec::with_capacity(self.count_hotels());
        for &(kind, positions) in &self.0 {
            results.extend(positions.iter().map(|&position| HotelMatch {
                position,
                text_distance: kind as u16,
                meters: None,
            }));
        }
        results.sort_unstable();
        results.dedup_by_key(|it| it.position);
        results
    }
}

impl HotelIndex {
    /// Indexes `setups`, which must be in the order of the hotels' positions.
    pub(crate) fn new<'a>(setups: impl Iterator<Item = &'a HotelConfig> + Clone) -> Self {
        let hotels = setups.clone().map(|config| &config.hotel).enumerate();
        let build_index = |terms: fn(&Hotel) -> Vec<String>| {
            let of_each =
                |(position, hotel)| terms(hotel).into_iter().map(move |term| (term, position));
            TermIndex::new(hotels.clone().flat_map(of_each))
        };
        Self {
            positions: setups.map(|config| config.code.clone()).zip(0..).collect(),
            cities: build_index(|hotel| vec![normalize_phrase(hotel.city.as_str())]),
            countries: build_index(|hotel| vec![hotel.country.to_string()]),
            words: build_index(|hotel| split_words(&format!("{} {}", hotel.name, hotel.city))),
            amenities: build_index(|hotel| {
                hotel.amenities.iter().map(|it| normalize_phrase(it.as_str())).collect()
            }),
            locations: GeoIndex::new(
                hotels
                    .filter_map(|(position, it)| Some((position, it.latitude.zip(it.longitude)?))),
            ),
        }
    }

    /// Whether the two hotels have the same indexed fields.
    pub(crate) fn has_same_indexed_fields(one: &Hotel, other: &Hotel) -> bool {
        fn get_indexed_fields(it: &Hotel) -> impl PartialEq {
            (&it.name, &it.city, &it.country, &it.amenities, it.latitude, it.longitude)
        }
        get_indexed_fields(one) == get_indexed_fields(other)
    }

    pub(crate) fn find_position(&self, hotel: &Code) -> Option<HotelPosition> {
        self.positions.get(hotel).copied()
    }

    /// Starts from the hotels in the circle, or else from the most selective condition, and filters
    /// them by the remaining conditions.
    pub(crate) fn find_matches(
        &self,
        place: &LocationFilter,
        amenities: &[String],
    ) -> Vec<HotelMatch> {
        let mut conditions = self.build_conditions(place, amenities);
        conditions.sort_by_key(Condition::count_hotels);
        let mut conditions = conditions.iter();
        let create_match = |position, meters| HotelMatch { position, text_distance: 0, meters };
        let mut results: Vec<_> = if let Some(circle) = place.circle {
            self.locations
                .find_within(circle)
                .map(|(position, meters)| create_match(position, Some(meters)))
                .collect()
        } else if let Some(most_selective) = conditions.next() {
            most_selective.list_matches()
        } else {
            (0..self.positions.len()).map(|position| create_match(position, None)).collect()
        };
        for condition in conditions {
            results.retain_mut(|it| {
                condition
                    .find_match_kind(it.position)
                    .map(|kind| it.text_distance += kind as u16)
                    .is_some()
            });
        }
        results
    }

    fn build_conditions(&self, place: &LocationFilter, amenities: &[String]) -> Vec<Condition<'_>> {
        let mut conditions = Vec::new();
        if let Some(city) = place.city.as_ref().map(|city| normalize_phrase(city.as_str())) {
            // An exact match for one city is never treated as a typo of another.
            let exact = self.cities.find_exact(&city);
            conditions.push(
                exact.map_or_else(|| self.cities.find_corrections(&city), |exact| vec![exact]),
            );
        }
        if let Some(text) = place.words.as_ref().map(|text| split_words(text.as_str())) {
            // Punctuation alone matches nothing.
            conditions.extend(text.is_empty().then(Vec::new));
            conditions.extend(text.iter().map(|word| {
                let exact = Vec::from_iter(self.words.find_exact(word));
                [exact, self.words.find_completions(word), self.words.find_corrections(word)]
                    .concat()
            }));
        }
        conditions.extend(
            place.country.iter().map(|it| Vec::from_iter(self.countries.find_exact(it.as_str()))),
        );
        conditions.extend(
            amenities
                .iter()
                .map(|it| Vec::from_iter(self.amenities.find_exact(&normalize_phrase(it)))),
        );
        conditions.into_iter().map(Condition).collect()
    }
}
