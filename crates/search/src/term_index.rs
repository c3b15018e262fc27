//! An inverted index from terms to hotels, with prefix and single-typo lookups.
//!
//! `fst` does not replace it: its Levenshtein automaton counts two swapped letters as two edits.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use roomnight_domain::types::split_search_words;

use crate::model::HotelPosition;

const MIN_PREFIX_LENGTH: usize = 3;
/// In a shorter word, one changed letter is likely to make a different word.
const MIN_TYPO_LENGTH: usize = 4;

/// How a term matches the query. Better matches sort first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MatchKind {
    Exact,
    Prefix,
    Typo,
}

/// How a term matches, and the sorted positions of its hotels.
pub(crate) type TermMatch<'a> = (MatchKind, &'a [HotelPosition]);

#[derive(Default)]
pub(crate) struct TermIndex {
    /// Each term with its hotels' positions, sorted by term.
    terms: Vec<(String, Vec<HotelPosition>)>,
    /// Indexes into `terms`, by each result of [`iter_deletions`]. Two words that are one typo
    /// apart share a key.
    by_deletion: HashMap<String, Vec<usize>>,
}

impl TermIndex {
    pub(crate) fn new(pairs: impl Iterator<Item = (String, HotelPosition)>) -> Self {
        let mut hotels = BTreeMap::<_, BTreeSet<_>>::new();
        pairs.for_each(|(term, position)| _ = hotels.entry(term).or_default().insert(position));
        let mut index = Self::default();
        for (term_id, (term, positions)) in hotels.into_iter().enumerate() {
            for deletion in iter_deletions(&term) {
                index.by_deletion.entry(deletion).or_default().push(term_id);
            }
            index.terms.push((term, positions.into_iter().collect()));
        }
        index
    }

    pub(crate) fn find_exact(&self, query: &str) -> Option<TermMatch<'_>> {
        let term_id = self.terms.binary_search_by(|(term, _)| term.as_str().cmp(query)).ok()?;
        Some((MatchKind::Exact, &self.terms.get(term_id)?.1))
    }

    /// Returns the longer terms that start with `query`.
    pub(crate) fn find_completions(&self, query: &str) -> Vec<TermMatch<'_>> {
        let later =
            self.terms.iter().skip(self.terms.partition_point(|(term, _)| **term <= *query));
        let longer = later
            .take_while(|(term, _)| query.len() >= MIN_PREFIX_LENGTH && term.starts_with(query));
        longer.map(|(_, positions)| (MatchKind::Prefix, &positions[..])).collect()
    }

    /// Returns the terms that differ from `query` by one insertion, deletion, substitution or
    /// transposition.
    pub(crate) fn find_corrections(&self, query: &str) -> Vec<TermMatch<'_>> {
        let deletions = iter_deletions(query).filter(|_| query.len() >= MIN_TYPO_LENGTH);
        let candidates: BTreeSet<_> =
            deletions.filter_map(|deletion| self.by_deletion.get(&deletion)).flatten().collect();
        candidates
            .into_iter()
            .filter_map(|term_id| self.terms.get(*term_id))
            .filter(|(term, _)| term != query && strsim::osa_distance(term, query) == 1)
            .map(|(_, positions)| (MatchKind::Typo, &positions[..]))
            .collect()
    }
}

/// Yields `term` with each of its letters deleted in turn, and then `term` itself.
fn iter_deletions(term: &str) -> impl Iterator<Item = String> {
    let without = |(offset, letter): (usize, char)| {
        [&term[..offset], &term[offset + letter.len_utf8()..]].concat()
    };
    term.char_indices().map(without).chain([term.to_owned()])
}

/// Splits `text` into words without case, accents or punctuation.
pub(crate) fn split_words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for word in split_search_words(text) {
        let word = word.replace('\'', "");
        let parts = word.split(|c: char| !c.is_ascii_alphanumeric());
        words.extend(parts.filter(|part| !part.is_empty()).map(str::to_owned));
    }
    words
}

/// Normalizes `text` to a single term, so that `Wi-Fi` becomes `wifi`.
pub(crate) fn normalize_phrase(text: &str) -> String {
    split_words(text).concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn apostrophe_does_not_split_a_word() {
        assert_eq!(split_words("King’s Head"), split_words("kings head"));
    }

    #[test]
    fn corrections_match_one_typo_but_not_two() {
        let index = TermIndex::new(
            [(normalize_phrase("São Paulo"), 7), (normalize_phrase("Rio"), 8)].into_iter(),
        );
        for query in ["sao paolo", "SAO-PALO", "saopauloo", "soa paulo"] {
            assert_eq!(
                index.find_corrections(&normalize_phrase(query)),
                [(MatchKind::Typo, &[7][..])],
                "{query}"
            );
        }
        for query in ["soa paolo", "aopaulox", "ria", ""] {
            assert_eq!(index.find_corrections(&normalize_phrase(query)), [], "{query}");
        }
    }
}
