//! Finds the hotels around a point. Locations are indexed as 3D points on a sphere, so that the
//! poles and the date line need no special cases.

use roomnight_domain::types::DomainError;
use rtree_rs::{RTree, Rect};

use crate::model::HotelPosition;

/// The earth's mean radius.
const EARTH_RADIUS_METERS: f64 = 6_371_008.8;

#[derive(Debug, Clone, Copy)]
pub struct Circle {
    pub latitude: f64,
    pub longitude: f64,
    pub radius_km: f64,
}

impl Circle {
    pub(crate) fn validate(self) -> Result<(), DomainError> {
        DomainError::require_in_range("latitude", self.latitude, -90.0..=90.0)?;
        DomainError::require_in_range("longitude", self.longitude, -180.0..=180.0)?;
        DomainError::require_in_range("radius_km", self.radius_km, 0.001..=500.0)
    }
}

pub(crate) struct GeoIndex(RTree<3, f64, HotelPosition>);

impl Default for GeoIndex {
    fn default() -> Self {
        Self(RTree::new())
    }
}

impl GeoIndex {
    /// Indexes `hotels`, each with its latitude and longitude.
    pub(crate) fn new(hotels: impl Iterator<Item = (HotelPosition, (f64, f64))>) -> Self {
        let mut tree = RTree::new();
        for (position, (latitude, longitude)) in hotels {
            tree.insert(Rect::new_point(to_unit_vector(latitude, longitude)), position);
        }
        Self(tree)
    }

    /// Yields the hotels in `circle`, each with its distance from the centre in meters.
    pub(crate) fn find_within(&self, circle: Circle) -> impl Iterator<Item = (HotelPosition, u32)> {
        let (centre, meters) =
            (to_unit_vector(circle.latitude, circle.longitude), circle.radius_km * 1000.0);
        // No chord is longer than its arc, so this bounding box contains the whole circle.
        let corner = |side: f64| centre.map(|axis| axis + side * meters / EARTH_RADIUS_METERS);
        self.0.search(Rect::new(corner(-1.0), corner(1.0))).filter_map(move |item| {
            let chord = item.rect.box_dist(&Rect::new_point(centre)).sqrt();
            let arc = 2.0 * (chord / 2.0).asin() * EARTH_RADIUS_METERS;
            (arc <= meters).then_some((*item.data, arc.round() as u32))
        })
    }
}

fn to_unit_vector(latitude: f64, longitude: f64) -> [f64; 3] {
    let ((z, horizontal), (y, x)) =
        (latitude.to_radians().sin_cos(), longitude.to_radians().sin_cos());
    [horizontal * x, horizontal * y, z]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_of_hotels_can_share_a_point() {
        let index = GeoIndex::new((0..500).map(|position| (position, (38.7, -9.1))));
        assert_eq!(
            index.find_within(Circle { latitude: 38.7, longitude: -9.1, radius_km: 0.001 }).count(),
            500
        );
    }

    #[test]
    fn distances_are_correct_across_the_date_line_and_the_pole() {
        let index = GeoIndex::new([(0.0, 179.5), (89.5, 0.0), (41.0, 9.0)].into_iter().enumerate());
        for (position, (latitude, longitude)) in
            [(0.0, -179.5), (89.5, 180.0), (40.0, 9.0)].into_iter().enumerate()
        {
            let within = |radius_km| {
                Vec::from_iter(index.find_within(Circle { latitude, longitude, radius_km }))
            };
            assert_eq!(within(112.0), [(position, 111_195)]);
            assert_eq!(within(111.0), []);
        }
    }
}
