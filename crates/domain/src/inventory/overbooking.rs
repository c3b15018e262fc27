//! A Monte Carlo simulation of sold-out nights with no-shows, for choosing an overbooking level.

use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde::Serialize;

use crate::types::{Amount, DomainError, Percent};

/// Limits a simulation to a few seconds.
const MAX_DRAWS: u64 = 500_000_000;

#[derive(Debug, Clone, Copy)]
pub struct SimulationParams {
    pub rooms: u32,
    /// The no-show rate among the bookings that are not cancelled.
    pub no_shows: Percent,
    /// The rate of cancellations that come too late for the room to be sold again.
    pub cancellations: Percent,
    /// What an occupied room earns in a night.
    pub rate: Amount,
    /// What it costs to send a guest to another hotel, on top of the lost rate.
    pub walk_cost: Amount,
}

/// The result of selling `overbook` extra rooms, summed over all simulated nights.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct OverbookingLevel {
    pub overbook: u32,
    pub empty_rooms: u64,
    pub walks: u64,
    pub nights_with_a_walk: u32,
    /// The gain compared with no overbooking.
    pub gain: Amount,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Simulation {
    pub nights: u32,
    /// The level with the highest gain.
    pub best: u32,
    /// The highest level that loses nothing. `None` if every level tried gains.
    pub break_even: Option<u32>,
    pub levels: Vec<OverbookingLevel>,
}

impl SimulationParams {
    /// Simulates each overbooking level on the same random arrivals, so that differences between
    /// levels are not sampling noise.
    pub fn simulate(&self, nights: u32, seed: u64) -> Result<Simulation, DomainError> {
        DomainError::require_in_range("rooms", self.rooms, 1..=100_000)?;
        let max_nights = (MAX_DRAWS / u64::from(2 * self.rooms)).min(1_000_000);
        DomainError::require_in_range("nights", nights.into(), 1000..=max_nights)?;
        self.rate.check_price("rate")?;
        self.walk_cost.check_price("walk-cost")?;

        let arrival_probability =
            (1.0 - self.cancellations.to_probability()) * (1.0 - self.no_shows.to_probability());
        let new_level = |overbook| OverbookingLevel {
            overbook,
            empty_rooms: 0,
            walks: 0,
            nights_with_a_walk: 0,
            gain: Amount::ZERO,
        };
        let mut levels: Vec<_> = (0..=self.rooms).map(new_level).collect();
        let mut rng = StdRng::seed_from_u64(seed);
        for _ in 0..nights {
            let mut arrives = || u32::from(rng.random_bool(arrival_probability));
            let mut arrivals: u32 = (0..self.rooms).map(|_| arrives()).sum();
            for level in &mut levels {
                level.empty_rooms += u64::from(self.rooms.saturating_sub(arrivals));
                level.walks += u64::from(arrivals.saturating_sub(self.rooms));
                level.nights_with_a_walk += u32::from(arrivals > self.rooms);
                arrivals += arrives();
            }
        }
        let baseline_empty_rooms = levels[0].empty_rooms;
        for level in &mut levels {
            let filled = (baseline_empty_rooms - level.empty_rooms).cast_signed();
            level.gain = self.rate.times(filled) - self.walk_cost.times(level.walks.cast_signed());
        }

        let best =
            levels.iter().rev().max_by_key(|level| level.gain).map_or(0, |level| level.overbook);
        let first_loss =
            levels.iter().find(|level| level.overbook > best && level.gain < Amount::ZERO);
        let break_even = first_loss.map(|level| level.overbook - 1);
        levels.retain(|level| break_even.is_none_or(|last| level.overbook <= last + 2));
        Ok(Simulation { nights, best, break_even, levels })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_params(no_shows: &str, cancellations: &str) -> SimulationParams {
        SimulationParams {
            rooms: 100,
            no_shows: no_shows.parse().unwrap(),
            cancellations: cancellations.parse().unwrap(),
            rate: Amount(10_000),
            walk_cost: Amount(30_000),
        }
    }

    /// One more room is profitable while P(the hotel is already full) is under rate / (rate + walk
    /// cost), here 0.25. With 90% arriving, P is 0.24 at 108 bookings, and 0.34 at 109.
    #[test]
    fn the_best_level_matches_the_binomial_distribution() {
        let simulation = build_params("10", "0").simulate(20_000, 1).unwrap();
        assert_eq!(simulation.best, 9);
        let last = simulation.break_even.unwrap() as usize;
        assert!(simulation.levels[last].gain.is_positive());
        assert!(simulation.levels[last + 1].gain < Amount::ZERO);
        assert!((198_000..202_000).contains(&simulation.levels[0].empty_rooms));
    }

    #[test]
    fn without_no_shows_every_extra_room_is_a_walk() {
        let simulation = build_params("0", "0").simulate(1000, 1).unwrap();
        assert_eq!((simulation.best, simulation.break_even), (0, Some(0)));
        assert_eq!(
            (simulation.levels[2].walks, simulation.levels[2].gain),
            (2000, Amount(-60_000_000))
        );
    }

    #[test]
    fn the_seed_determines_the_result() {
        let run = |seed| build_params("5", "3").simulate(1000, seed).unwrap();
        assert_eq!(run(7), run(7));
        assert_ne!(run(7), run(8));
    }
}
