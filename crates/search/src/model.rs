//! The read model: every hotel's entry, and the index over the entries.

use std::collections::HashMap;

use roomnight_domain::types::{Code, HotelId};

use crate::{Circle, LocationFilter, hotel_entry::HotelEntry, hotel_index::HotelIndex};

/// A hotel's index in `Model::entries`. It never changes, because no hotel is ever deleted.
pub(crate) type HotelPosition = usize;

#[derive(Default)]
pub(crate) struct Model {
    pub entries: Vec<HotelEntry>,
    /// The index is rebuilt in the background, so it may briefly lag behind `entries`.
    pub index: HotelIndex,
    positions: HashMap<HotelId, HotelPosition>,
}

impl Model {
    pub(crate) fn get_entry(&self, hotel: HotelId) -> Option<&HotelEntry> {
        self.entries.get(*self.positions.get(&hotel)?)
    }

    pub(crate) fn get_entry_mut(&mut self, hotel: HotelId) -> Option<&mut HotelEntry> {
        self.entries.get_mut(*self.positions.get(&hotel)?)
    }

    pub(crate) fn upsert_entry(&mut self, entry: HotelEntry) {
        if let Some(old) = self.get_entry_mut(entry.id) {
            *old = entry;
        } else {
            self.positions.insert(entry.id, self.entries.len());
            self.entries.push(entry);
        }
    }

    /// Returns the circle of `radius_km` around `hotel`, or its city if it has no coordinates.
    pub(crate) fn get_surrounding_area(
        &self,
        hotel: &Code,
        radius_km: f64,
    ) -> Option<LocationFilter> {
        let hotel = &self.entries.get(self.index.find_position(hotel)?)?.config.hotel;
        Some(match hotel.latitude.zip(hotel.longitude) {
            Some((latitude, longitude)) => LocationFilter {
                circle: Some(Circle { latitude, longitude, radius_km }),
                ..LocationFilter::default()
            },
            None => LocationFilter {
                city: Some(hotel.city.clone()),
                country: Some(hotel.country.clone()),
                ..LocationFilter::default()
            },
        })
    }
}
