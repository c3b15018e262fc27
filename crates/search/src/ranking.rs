//! Sorts the matching hotels, and prices only as many as the page needs.
//!
//! Hotels are popped from a heap, best first, and priced when they are popped. When sorting by
//! price, a hotel is first pushed with its price floor, a lower bound, and then again with its
//! actual total. A hotel that is popped with its actual total is therefore the cheapest remaining.

use std::{cmp::Reverse, collections::BinaryHeap};

use roomnight_domain::{
    pricing::OfferCandidate,
    types::{Amount, Caller, DomainError, HotelId, Timestamp},
};
use roomnight_ledger::Page;
use serde::{Deserialize, Serialize};

use crate::{
    Filters, Hit, Query, Sort, hotel_entry::HotelEntry, hotel_index::HotelMatch, model::Model,
    results::get_mean_rating,
};

/// A hotel's sort key. It is unique, so it can serve as a cursor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Rank(i64, i64, HotelId);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    rank: Rank,
    hotel_match: HotelMatch,
    /// The cheapest offer, once the hotel has been priced.
    choice: Option<Box<OfferCandidate>>,
}

struct Ranking<'a> {
    entries: &'a [HotelEntry],
    caller: &'a Caller,
    query: &'a Query,
    sort: Sort,
    after: Option<Rank>,
    now: Timestamp,
}

impl Model {
    pub(crate) fn rank_page(
        &self,
        matches: Vec<HotelMatch>,
        caller: &Caller,
        query: &Query,
        now: Timestamp,
    ) -> Result<Page<Hit>, DomainError> {
        let (sort, cursor) =
            (query.get_effective_sort(), query.paging.decode_cursor::<(Sort, Rank)>()?);
        if cursor.is_some_and(|(cursor_sort, _)| cursor_sort != sort) {
            return Err(DomainError::invalid("after", "is from a search with another sort"));
        }
        let after = cursor.map(|(_, rank)| rank);
        let ranking = Ranking { entries: &self.entries, caller, query, sort, after, now };
        query.paging.get_fetch_limit()?;
        let hits = ranking.iter_ranked_hits(matches);
        Ok(query.paging.build_page(hits, |(rank, _)| (sort, *rank)).map(|(_, hit)| hit))
    }
}

impl Ranking<'_> {
    fn iter_ranked_hits(&self, matches: Vec<HotelMatch>) -> impl Iterator<Item = (Rank, Hit)> {
        let mut candidates = Vec::with_capacity(matches.len());
        candidates.extend(
            matches
                .into_iter()
                .filter_map(|hotel_match| self.create_candidate(hotel_match))
                .map(Reverse),
        );
        let mut heap = BinaryHeap::from(candidates);
        std::iter::from_fn(move || {
            loop {
                let Reverse(Candidate { rank, hotel_match, choice }) = heap.pop()?;
                let entry = self.entries.get(hotel_match.position)?;
                let Some(choice) = choice.map(|it| *it).or_else(|| self.find_cheapest_offer(entry))
                else {
                    continue;
                };
                let actual_rank = self.compute_rank(entry, hotel_match, choice.total);
                if actual_rank > rank {
                    heap.push(Reverse(Candidate {
                        rank: actual_rank,
                        hotel_match,
                        choice: Some(choice.into()),
                    }));
                } else if self.is_after_cursor(actual_rank) {
                    return Some((actual_rank, entry.create_hit(choice, hotel_match.meters)?));
                }
            }
        })
    }

    /// Returns a candidate at the hotel's best possible rank, or `None` if the filters exclude the
    /// hotel without pricing it.
    fn create_candidate(&self, hotel_match: HotelMatch) -> Option<Candidate> {
        let Filters { currency, min_stars, min_rating, max_price, .. } = self.query.filters;
        let entry = self.entries.get(hotel_match.position)?;
        let passes_filters = self.caller.can_access_hotel(&entry.config.code)
            && currency.is_none_or(|currency| entry.currency == currency)
            && min_stars.is_none_or(|stars| entry.stars.unwrap_or(0) >= stars)
            && min_rating
                .is_none_or(|min| get_mean_rating(entry.ratings).is_some_and(|it| it >= min));
        let is_by_price = self.sort == Sort::Price;
        let needs_floor = passes_filters && (is_by_price || max_price.is_some());
        let floor =
            if needs_floor { entry.get_price_floor(&self.query.trip)? } else { Amount::ZERO };
        let rank = self.compute_rank(entry, hotel_match, floor);
        let may_fit =
            max_price.is_none_or(|max| floor <= max) && (is_by_price || self.is_after_cursor(rank));
        (passes_filters && may_fit).then_some(Candidate { rank, hotel_match, choice: None })
    }

    fn find_cheapest_offer(&self, entry: &HotelEntry) -> Option<OfferCandidate> {
        let Filters { min_price, max_price, .. } = self.query.filters;
        let price_range = min_price.unwrap_or_default()..=max_price.unwrap_or(Amount::MAX_TOTAL);
        let choice =
            entry.find_cheapest_offer(&self.query.trip, &self.caller.principal.channel, self.now);
        choice.filter(|choice| price_range.contains(&choice.total))
    }

    fn compute_rank(&self, entry: &HotelEntry, hotel_match: HotelMatch, total: Amount) -> Rank {
        let HotelEntry { ratings, currency, .. } = entry;
        let (first, second) = match self.sort {
            Sort::Relevance => (hotel_match.text_distance.into(), -ratings.bayesian_mean()),
            // Amounts in different currencies are not comparable, so hotels are grouped by
            // currency.
            Sort::Price => {
                (currency.code().bytes().fold(0, |all, it| all << 8 | i64::from(it)), total.0)
            }
            Sort::Distance => (hotel_match.meters.unwrap_or_default().into(), 0),
            Sort::Rating => (-ratings.mean().unwrap_or(0), -i64::from(ratings.count)),
        };
        Rank(first, second, entry.id)
    }

    fn is_after_cursor(&self, rank: Rank) -> bool {
        self.after.is_none_or(|after| rank > after)
    }
}
