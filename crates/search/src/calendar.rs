//! One hotel's room counts, prices and restrictions, packed by day. Room types and rate plans are
//! identified by their indexes in the hotel configuration that the calendar was created for.

use std::{collections::BTreeMap, ops::Range};

use indexmap::IndexSet;
use roomnight_domain::{
    hotel::{DateRange, HotelConfig, Restrictions},
    inventory::Inventory,
    pricing::StayNights,
    types::{Amount, Code, Date, Stay, Timestamp},
};
use roomnight_ledger::{InventoryRange, RateSeries, RoomTypeCounts};

use crate::grid::Grid;

pub(crate) struct Calendar {
    pub dates: DateRange,
    /// The rooms available to a channel that has no allotment.
    free: Grid<u16>,
    /// The rooms available to each channel on the nights of its allotments.
    free_by_channel: BTreeMap<Code, Grid<u16>>,
    plans: Vec<PlanRates>,
    /// The distinct combinations of restrictions.
    restrictions: IndexSet<Restrictions>,
}

#[derive(Clone)]
struct PlanRates {
    prices: Grid<u32>,
    /// Indexes into `Calendar::restrictions`.
    restrictions: Grid<u16>,
}

impl Calendar {
    pub(crate) fn new(config: &HotelConfig, dates: DateRange) -> Self {
        let (days, room_types) = (count_days(dates), config.room_types.len());
        let plan = PlanRates {
            prices: Grid::new(days, room_types),
            restrictions: Grid::new(days, room_types),
        };
        Self {
            dates,
            free: Grid::new(days, room_types),
            free_by_channel: BTreeMap::new(),
            plans: vec![plan; config.rate_plans.len()],
            restrictions: IndexSet::new(),
        }
    }

    /// Whether a calendar that was filled for the configuration `one` is also valid for `other`.
    pub(crate) fn is_compatible(one: &HotelConfig, other: &HotelConfig) -> bool {
        fn get_layout(config: &HotelConfig) -> impl PartialEq {
            let room_types = config.room_types.iter().map(|(code, it)| (code, &it.base_prices));
            (
                room_types.collect::<Vec<_>>(),
                config.rate_plans.keys().collect::<Vec<_>>(),
                (&config.hotel.time_zone, config.hotel.sale_window_days),
            )
        }
        get_layout(one) == get_layout(other)
    }

    /// Returns the day indexes of `dates`.
    pub(crate) fn get_day_range(&self, dates: DateRange) -> Range<usize> {
        let first = self.get_day_index(dates.from).unwrap_or(0);
        first..first + count_days(dates)
    }

    fn get_day_index(&self, date: Date) -> Option<usize> {
        self.dates.from.days_until(date).try_into().ok()
    }

    /// Returns the day indexes of the nights of `stay`, if the calendar covers them and the day of
    /// departure.
    pub(crate) fn get_night_range(&self, stay: Stay) -> Option<Range<usize>> {
        let (first, end) =
            (self.get_day_index(stay.check_in)?, self.get_day_index(stay.check_out)?);
        (stay.check_out <= self.dates.through).then_some(first..end)
    }

    /// Replaces the room counts in `span`, which must include every room type that shares a room
    /// group with one of its own.
    pub(crate) fn set_counts(
        &mut self,
        config: &HotelConfig,
        span: &InventoryRange,
        counts_by_room_type: Vec<RoomTypeCounts>,
        now: Timestamp,
    ) {
        let (days, mut limited) = (self.get_day_range(span.dates), Vec::new());
        for room_type in
            span.room_types.iter().filter_map(|code| find_index(&config.room_types, code))
        {
            let grids = self.free_by_channel.values_mut().chain([&mut self.free]);
            grids.for_each(|grid| grid.fill(days.clone(), room_type, None));
        }
        for counts in counts_by_room_type {
            let Some(room_type) = find_index(&config.room_types, &counts.room_type) else {
                continue;
            };
            for (day, unsold) in iter_day_indexes(days.start, &counts.days).zip(counts.unsold) {
                self.free.set(day, room_type, Some(unsold.max(0).into()));
            }
            limited.extend(counts.limited);
        }
        self.apply_limits(config, &Inventory::from(limited), now);
    }

    fn apply_limits(&mut self, config: &HotelConfig, stock: &Inventory, now: Timestamp) {
        for night in stock.nights() {
            let room_type = find_index(&config.room_types, &night.room_type);
            let Some((day, room_type)) = self.get_day_index(night.date).zip(room_type) else {
                continue;
            };
            self.free.set(day, room_type, Some(stock.count_unclaimed(night, now).max(0).into()));
            for share in night.allotments() {
                let free = stock.count_free(&night.room_type, night.date, &share.channel, now);
                let grid = self.free_by_channel.entry(share.channel.clone());
                let grid = grid
                    .or_insert_with(|| Grid::new(count_days(self.dates), config.room_types.len()));
                grid.set(day, room_type, Some(free.into()));
            }
        }
    }

    /// Replaces the prices and restrictions of a span.
    pub(crate) fn set_rates(
        &mut self,
        config: &HotelConfig,
        span: &InventoryRange,
        runs: Vec<RateSeries>,
    ) {
        let days = self.get_day_range(span.dates);
        let room_types = config.room_types.iter().enumerate();
        for (room_type, (_, it)) in
            room_types.filter(|(_, (code, _))| span.room_types.contains(code))
        {
            for (code, plan) in config.rate_plans.keys().zip(&mut self.plans) {
                plan.prices.fill(
                    days.clone(),
                    room_type,
                    it.base_prices.get(code).map(|base| base.0),
                );
                plan.restrictions.fill(days.clone(), room_type, None);
            }
        }
        for run in runs {
            let plan = find_index(&config.rate_plans, &run.rate_plan)
                .and_then(|it| self.plans.get_mut(it));
            let Some((plan, room_type)) = plan.zip(find_index(&config.room_types, &run.room_type))
            else {
                continue;
            };
            let restrictions = run.restrictions.map(|it| self.restrictions.insert_full(it).0);
            for (day, amount) in iter_day_indexes(days.start, &run.days).zip(run.amounts) {
                if amount.is_some() {
                    plan.prices.set(day, room_type, amount);
                }
                plan.restrictions.set(
                    day,
                    room_type,
                    restrictions.and_then(|it| it.try_into().ok()),
                );
            }
        }
    }

    #[inline]
    pub(crate) fn get_price(&self, day: usize, room_type: usize, plan: usize) -> Option<Amount> {
        self.plans.get(plan)?.prices.get(day, room_type).map(Amount)
    }

    pub(crate) fn create_view(&self, nights: Range<usize>, channel: &Code) -> impl StayNights {
        View { calendar: self, nights, allotted: self.free_by_channel.get(channel) }
    }
}

struct View<'a> {
    calendar: &'a Calendar,
    nights: Range<usize>,
    allotted: Option<&'a Grid<u16>>,
}

impl StayNights for View<'_> {
    #[inline]
    fn prices(&self, room_type: usize, plan: usize) -> impl Iterator<Item = Option<Amount>> {
        self.nights.clone().map(move |day| self.calendar.get_price(day, room_type, plan))
    }

    fn lowest_prices(&self, plan: usize) -> Vec<Option<Amount>> {
        let prices = self.calendar.plans.get(plan).map(|plan| &plan.prices);
        prices.map_or_else(Vec::new, |prices| {
            prices.iter_minimums(self.nights.clone()).map(|lowest| lowest.map(Amount)).collect()
        })
    }

    fn available(&self, room_type: usize) -> i32 {
        let free = |day| {
            let allotted = self.allotted.and_then(|grid| grid.get(day, room_type));
            allotted.or_else(|| self.calendar.free.get(day, room_type))
        };
        self.nights.clone().map(free).min().flatten().and_then(|it| it.try_into().ok()).unwrap_or(0)
    }

    fn restrictions(&self, room_type: usize, plan: usize, day: usize) -> Option<&Restrictions> {
        let Calendar { plans, restrictions, .. } = self.calendar;
        let position = plans.get(plan)?.restrictions.get(self.nights.start + day, room_type)?;
        restrictions.get_index(position.try_into().ok()?)
    }
}

fn count_days(dates: DateRange) -> usize {
    (dates.from.days_until(dates.through) + 1).try_into().unwrap_or(0)
}

fn iter_day_indexes(first: usize, days: &[i32]) -> impl Iterator<Item = usize> {
    days.iter().map(move |day| first + day.unsigned_abs() as usize)
}

fn find_index<P>(entities: &BTreeMap<Code, P>, code: &Code) -> Option<usize> {
    entities.keys().position(|other| other == code)
}
