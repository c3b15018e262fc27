//! A compact matrix with one optional number for each day and room type.

use std::{collections::BTreeMap, ops::Range};

/// A cell type, which may be too narrow for some of the numbers.
pub(crate) trait Cell: Copy + Default + Ord + TryFrom<i64> + Into<i64> {
    /// Marks a cell whose number is stored in `Grid::overflow`.
    const OVERFLOW: Self;
}

impl Cell for u16 {
    const OVERFLOW: Self = Self::MAX;
}

impl Cell for u32 {
    const OVERFLOW: Self = Self::MAX;
}

/// The cells are in day-major order, so a stay is one short contiguous range. Nothing is allocated
/// until a cell is set.
#[derive(Debug, Clone)]
pub(crate) struct Grid<C> {
    days: usize,
    room_types: usize,
    /// Each number plus one, or zero for none.
    cells: Vec<C>,
    overflow: BTreeMap<usize, i64>,
}

impl<C: Cell> Grid<C> {
    pub(crate) fn new(days: usize, room_types: usize) -> Self {
        Self { days, room_types, cells: Vec::new(), overflow: BTreeMap::new() }
    }

    #[inline]
    pub(crate) fn get(&self, day: usize, room_type: usize) -> Option<i64> {
        let index = day * self.room_types + room_type;
        match *self.cells.get(index)? {
            cell if cell == C::default() => None,
            cell if cell == C::OVERFLOW => self.overflow.get(&index).copied(),
            cell => Some(cell.into() - 1),
        }
    }

    /// Yields each room type's minimum over `days`, or `None` if any of those days has no number.
    pub(crate) fn iter_minimums(&self, days: Range<usize>) -> impl Iterator<Item = Option<i64>> {
        let cells = self.cells.get(days.start * self.room_types..days.end * self.room_types);
        let mut minimums =
            vec![if cells.is_some() { C::OVERFLOW } else { C::default() }; self.room_types];
        // Processing one day at a time lets the compiler vectorize across room types.
        for day in cells.unwrap_or_default().chunks(self.room_types.max(1)) {
            minimums.iter_mut().zip(day).for_each(|(min, cell)| *min = (*min).min(*cell));
        }
        minimums.into_iter().enumerate().map(move |(room_type, cell)| match cell {
            _ if cell == C::OVERFLOW => {
                days.clone().filter_map(|day| self.get(day, room_type)).min()
            }
            _ => (cell != C::default()).then(|| cell.into() - 1),
        })
    }

    /// Ignores a `day` that is outside the grid.
    pub(crate) fn set(&mut self, day: usize, room_type: usize, number: Option<i64>) {
        if self.cells.is_empty() && number.is_some() {
            self.cells = vec![C::default(); self.days * self.room_types];
        }
        let index = day * self.room_types + room_type;
        let Some(cell) = self.cells.get_mut(index) else { return };
        if *cell == C::OVERFLOW {
            self.overflow.remove(&index);
        }
        *cell = number.map_or(C::default(), |it| C::try_from(it + 1).unwrap_or(C::OVERFLOW));
        if *cell == C::OVERFLOW {
            self.overflow.extend(number.map(|number| (index, number)));
        }
    }

    pub(crate) fn fill(&mut self, days: Range<usize>, room_type: usize, number: Option<i64>) {
        if number.is_some() || !self.cells.is_empty() {
            days.for_each(|day| self.set(day, room_type, number));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn number_round_trips_even_if_it_overflows_its_cell() {
        let mut grid = Grid::<u16>::new(2, 3);
        for number in
            [0, 65_533, 65_534, 65_535, 100_000_000_000, 7].map(Some).into_iter().chain([None])
        {
            grid.set(1, 2, number);
            assert_eq!([grid.get(1, 1), grid.get(1, 2), grid.get(2, 2)], [None, number, None]);
            assert_eq!(Vec::from_iter(grid.iter_minimums(1..2)), [None, None, number]);
            assert_eq!(Vec::from_iter(grid.iter_minimums(0..2)), [None; 3]);
        }
        assert!(grid.overflow.is_empty());
    }
}
