//! Tables of objects in creation order, indexed by id and by one tag, with Stripe's pagination.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::marker::PhantomData;
use std::ops::Range;

use serde::de::DeserializeOwned;

use super::events::StoredEvent;
use super::intents::Purpose;
use super::journal::{Journal, Span};
use super::methods::PaymentMethod;
use crate::error::ApiError;
use crate::objects::{Charge, Customer, Dispute, Intent, Refund};
use crate::params::{Params, invalid_value_error};

const DEFAULT_LIMIT: usize = 10;
const MAX_LIMIT: usize = 100;

pub trait Row: DeserializeOwned {
    const KIND: &str;

    fn id(&self) -> &str;
    fn created(&self) -> i64;
    /// The value that list endpoints filter by. It is immutable.
    fn tag(&self) -> Option<&String>;
}

macro_rules! impl_row {
    ($type:ty $(where $param:ident: $bound:path)?, $kind:expr, |$row:pat_param| $tag:expr) => {
        impl$(<$param: $bound>)? Row for $type {
            const KIND: &'static str = $kind;

            fn id(&self) -> &str {
                &self.id
            }
            fn created(&self) -> i64 {
                self.created
            }
            fn tag(&self) -> Option<&String> {
                let $row = self;
                $tag
            }
        }
    };
}

impl_row!(Intent<P> where P: Purpose, P::OBJECT, |intent| intent.metadata.get("booking_id"));
impl_row!(Customer, "customer", |_| None);
impl_row!(PaymentMethod, "PaymentMethod", |_| None);
impl_row!(Charge, "charge", |_| None);
impl_row!(Refund, "refund", |refund| Some(&refund.payment_intent));
impl_row!(Dispute, "dispute", |dispute| Some(&dispute.payment_intent));
impl_row!(StoredEvent, "event", |event| Some(&event.kind));

/// Hashes an id, a tag or a key for the in-memory indexes. Among a million values, the probability
/// of a collision is about 1 in 10⁷.
pub(super) fn hash_key(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}

/// The in-memory part of a table. A row is identified by its position in `rows`.
#[derive(Default)]
pub(super) struct Index {
    /// Each row's creation time, and the span of its latest version.
    rows: Vec<(i64, Span)>,
    by_id: HashMap<u64, usize>,
    by_tag: BTreeSet<(u64, usize)>,
}

impl Index {
    pub(super) fn put(&mut self, row: &impl Row, span: Span) {
        let position = *self.by_id.entry(hash_key(row.id())).or_insert(self.rows.len());
        match self.rows.get_mut(position) {
            Some((_, latest)) => *latest = span,
            None => {
                self.rows.push((row.created(), span));
                self.by_tag.extend(row.tag().map(|tag| (hash_key(tag), position)));
            }
        }
    }

    pub(super) fn as_table<'a, T>(&'a self, journal: &'a Journal) -> Table<'a, T> {
        Table { index: self, journal, row: PhantomData }
    }
}

pub struct Table<'a, T> {
    index: &'a Index,
    journal: &'a Journal,
    row: PhantomData<T>,
}

impl<T: Row> Table<'_, T> {
    pub fn find(&self, id: &str) -> io::Result<Option<T>> {
        self.index.by_id.get(&hash_key(id)).map(|&position| self.read_row(position)).transpose()
    }

    pub fn get(&self, id: &str) -> Result<T, ApiError> {
        Ok(self.read_row(self.get_position(id)?)?)
    }

    /// Returns all rows, oldest first.
    pub fn list_all(&self) -> io::Result<Vec<T>> {
        (0..self.index.rows.len()).map(|position| self.read_row(position)).collect()
    }

    /// Returns the rows of each of `tags` in order, oldest first within a tag.
    pub fn list_by_tags(&self, tags: &[impl AsRef<str>]) -> io::Result<Vec<T>> {
        let positions =
            tags.iter().flat_map(|tag| self.iter_tag_positions(tag.as_ref(), 0..usize::MAX));
        positions.map(|position| self.read_row(position)).collect()
    }

    /// Returns one page, newest first, of the rows that have any of `tags`. If `tags` is empty, all
    /// rows match.
    pub fn list_page(&self, page: &PageParams, tags: &[String]) -> Result<List<T>, ApiError> {
        let window = self.get_page_range(page)?;
        // One row beyond the limit determines `has_more`.
        let fetch_count = page.limit + 1;
        let positions = match tags {
            [] => page.take_nearest(window, fetch_count),
            tags => tags
                .iter()
                .flat_map(|tag| {
                    page.take_nearest(self.iter_tag_positions(tag, window.clone()), fetch_count)
                })
                .collect(),
        };
        let has_more = positions.len() > page.limit;
        let page_positions = page.take_nearest(positions.into_iter(), page.limit).into_iter().rev();
        Ok(List {
            rows: page_positions
                .map(|position| self.read_row(position))
                .collect::<io::Result<_>>()?,
            has_more,
        })
    }

    /// Returns the range of positions that the page's `created` bounds and cursor allow.
    fn get_page_range(&self, page: &PageParams) -> Result<Range<usize>, ApiError> {
        let index = |bound| self.index.rows.partition_point(|(created, _)| *created < bound);
        let (mut start, mut end) = (index(page.created.start), index(page.created.end));
        let cursor = |name, id| self.get_position(id).map_err(|error| error.with_param(name));
        if let Some(id) = &page.starting_after {
            end = end.min(cursor("starting_after", id)?);
        }
        if let Some(id) = &page.ending_before {
            start = start.max(cursor("ending_before", id)? + 1);
        }
        Ok(start.min(end)..end)
    }

    fn get_position(&self, id: &str) -> Result<usize, ApiError> {
        let position = self.index.by_id.get(&hash_key(id)).copied();
        position.ok_or_else(|| ApiError::not_found(T::KIND, id))
    }

    fn iter_tag_positions(
        &self,
        tag: &str,
        range: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = usize> {
        let tag = hash_key(tag);
        self.index.by_tag.range((tag, range.start)..(tag, range.end)).map(|(_, position)| *position)
    }

    fn read_row(&self, position: usize) -> io::Result<T> {
        self.journal.read(self.index.rows[position].1)
    }
}

pub struct List<T> {
    pub rows: Vec<T>,
    pub has_more: bool,
}

/// The parameters that every list endpoint takes.
pub struct PageParams {
    limit: usize,
    created: Range<i64>,
    starting_after: Option<String>,
    ending_before: Option<String>,
}

impl PageParams {
    pub fn take_from(params: &mut Params) -> Result<Self, ApiError> {
        let page = Self {
            limit: params.take_optional("limit")?.unwrap_or(DEFAULT_LIMIT),
            created: take_created_range(params)?,
            starting_after: params.take_string("starting_after"),
            ending_before: params.take_string("ending_before"),
        };
        if !(1..=MAX_LIMIT).contains(&page.limit) {
            return Err(invalid_value_error("limit", &page.limit.to_string()));
        }
        if page.starting_after.is_some() && page.ending_before.is_some() {
            let message = "Give only one of starting_after and ending_before.";
            return Err(ApiError::invalid_request(message).with_code("parameters_exclusive"));
        }
        Ok(page)
    }

    /// Takes `count` of the ascending `positions`: the newest, or the oldest if the page has
    /// `ending_before`.
    fn take_nearest(
        &self,
        positions: impl DoubleEndedIterator<Item = usize>,
        count: usize,
    ) -> BTreeSet<usize> {
        match self.ending_before {
            None => positions.rev().take(count).collect(),
            Some(_) => positions.take(count).collect(),
        }
    }
}

fn take_created_range(params: &mut Params) -> Result<Range<i64>, ApiError> {
    let next = |second: Option<i64>| second.map(|second| second.saturating_add(1));
    let exactly = params.take_optional("created")?;
    let starts = [
        exactly,
        params.take_optional("created[gte]")?,
        next(params.take_optional("created[gt]")?),
    ];
    let ends = [
        next(exactly),
        next(params.take_optional("created[lte]")?),
        params.take_optional("created[lt]")?,
    ];
    let start = starts.into_iter().flatten().max().unwrap_or(i64::MIN);
    let end = ends.into_iter().flatten().min().unwrap_or(i64::MAX);
    Ok(start..end)
}
