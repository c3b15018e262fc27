//! The terms under which a booking is indexed, and the terms that a search looks up.
//!
//! Each pair of words in a name is also a term. So a search for a common first name and a common
//! surname reads one page of one term, instead of every booking that has either word.

use std::{collections::BTreeSet, ops::RangeInclusive};

use roomnight_domain::{booking::Booking, types::split_search_words};

/// Bounds the pairs, which grow with the square of a name's length.
const MAX_PAIRED_WORDS: usize = 8;
const REFERENCE_LENGTH: usize = 8;
/// The lengths of words in which a typo is tolerated. A shorter word is one edit from too many
/// others.
const TYPO_WORD_LENGTHS: RangeInclusive<usize> = 4..=24;
/// Bounds an approximate search, which has about 54 terms per letter.
const MAX_APPROXIMATE_WORDS: usize = 4;
/// Each letter that has two spellings in ASCII: with an `e`, and as `split_search_words` indexes it.
const DIGRAPHS: [(char, &str, &str); 4] =
    [('ä', "ae", "a"), ('ö', "oe", "o"), ('ø', "oe", "o"), ('ü', "ue", "u")];

pub(crate) fn list_index_terms(booking: &Booking) -> BTreeSet<String> {
    let mut terms = booking.list_search_terms();
    let guest = booking.guest.iter().map(|guest| &guest.name);
    for name in guest.chain(booking.rooms.iter().filter_map(|room| room.guest_name.as_ref())) {
        let words = list_name_words(name.as_str());
        for (index, first) in words.iter().take(MAX_PAIRED_WORDS).enumerate() {
            let later = words.iter().take(MAX_PAIRED_WORDS).skip(index + 1);
            terms.extend(later.map(|second| create_pair_term(first, second)));
        }
        terms.extend(words);
    }
    terms
}

/// Returns a name's words, and the variants of punctuated ones: `o'neil`, `oneil`, `o`, `neil`.
fn list_name_words(name: &str) -> Vec<String> {
    let mut words: Vec<_> = split_search_words(name).collect();
    let spellings = words.iter().flat_map(|word| {
        let parts = word.split(|c: char| !c.is_ascii_alphanumeric()).map(str::to_owned);
        parts.clone().chain([parts.collect()])
    });
    for spelling in spellings.collect::<Vec<_>>() {
        if !spelling.is_empty() && !words.contains(&spelling) {
            words.push(spelling);
        }
    }
    words
}

/// A pair starts with a space and no word does, so a prefix search never reads pairs.
fn create_pair_term(one: &str, other: &str) -> String {
    format!(" {} {}", one.min(other), one.max(other))
}

/// Returns the terms for a query of one or two words, given each word's possible completions.
pub(crate) fn combine_completions(words: &[Vec<String>]) -> Vec<String> {
    match words {
        [only] => only.clone(),
        [first_terms, second_terms] => first_terms
            .iter()
            .flat_map(|one| second_terms.iter().map(|other| create_pair_term(one, other)))
            .collect(),
        _ => Vec::new(),
    }
}

/// A parsed search query.
pub(crate) struct SearchQuery {
    /// Sorted and distinct.
    pub words: Vec<String>,
    /// The words, concatenated without spaces.
    pub joined: String,
    /// For each word as it was typed, its equivalent spellings.
    spellings: Vec<BTreeSet<String>>,
}

impl SearchQuery {
    pub(crate) fn new(text: &str) -> Self {
        let typed_words = text.split(|c: char| c.is_whitespace() || c == ',').map(strip_card_mask);
        let typed_words: Vec<_> = typed_words.collect();
        let words = typed_words.iter().flat_map(|word| split_search_words(word));
        let spellings = typed_words.iter().map(|word| list_spellings(word));
        let spellings: BTreeSet<_> = spellings.filter(|it| !it.is_empty()).collect();
        let words: Vec<_> = words.collect();
        Self {
            joined: words.concat(),
            words: BTreeSet::from_iter(words).into_iter().collect(),
            spellings: spellings.into_iter().collect(),
        }
    }

    /// For each word, the terms that are at most one typo away. Empty if no word has any.
    pub(crate) fn list_approximate_terms(&self) -> Vec<BTreeSet<String>> {
        let is_name = |word: &&String| {
            TYPO_WORD_LENGTHS.contains(&word.len())
                && word.bytes().all(|it| it.is_ascii_lowercase())
        };
        let has_name = self.spellings.iter().flatten().any(|word| is_name(&word));
        if !has_name || self.spellings.len() > MAX_APPROXIMATE_WORDS {
            return Vec::new();
        }
        let expand = |spellings: &BTreeSet<String>| {
            let typos = spellings.iter().filter(is_name).flat_map(|word| list_single_edits(word));
            typos.chain(spellings.iter().cloned()).collect()
        };
        self.spellings.iter().map(expand).collect()
    }

    /// Returns the terms that count as an exact match.
    pub(crate) fn list_exact_terms(&self) -> Vec<String> {
        let mut terms = BTreeSet::from([self.joined.clone()]);
        let spellings = self.spellings.iter().map(|it| it.iter().cloned().collect());
        terms.extend(combine_completions(&spellings.collect::<Vec<_>>()));
        // A reference contains no O, I or L, so those letters are read as 0 and 1.
        let reference = self.joined.replace(['-', '#'], "");
        if reference.len() == REFERENCE_LENGTH {
            terms.insert(reference.replace('o', "0").replace(['i', 'l'], "1"));
        }
        terms.into_iter().collect()
    }
}

/// Removes the mask of a card number, as in `****`, `••••4242` or `xxxx-4242`.
fn strip_card_mask(word: &str) -> &str {
    let rest = word.trim_start_matches(['*', '•', '·', '…', '.', '-', 'x', 'X']);
    let mask = &word[..word.len() - rest.len()];
    let is_last4 = rest.len() == 4 && rest.bytes().all(|byte| byte.is_ascii_digit());
    // A reference or a name can start with X, but no mask has fewer than four of them.
    let has_few_letters = (1..4).contains(&mask.matches(['x', 'X']).count());
    if (is_last4 || rest.is_empty()) && !has_few_letters { rest } else { word }
}

/// `Müller` and `mueller` both give `mueller` and `muller`.
fn list_spellings(typed_word: &str) -> BTreeSet<String> {
    let word = typed_word.to_lowercase();
    let expanded =
        DIGRAPHS.iter().fold(word.clone(), |it, (letter, long, _)| it.replace(*letter, long));
    let is_name = word.chars().all(|c| c.is_alphabetic() || "-'".contains(c));
    let contracted =
        DIGRAPHS.iter().fold(word.clone(), |it, (_, long, short)| it.replace(long, short));
    let spellings = if is_name { vec![word, expanded, contracted] } else { vec![word] };
    spellings.iter().flat_map(|spelling| split_search_words(spelling)).collect()
}

/// Every deletion, insertion, substitution and transposition of one letter in an ASCII `word`.
fn list_single_edits(word: &str) -> Vec<String> {
    let mut edits = Vec::new();
    for index in 0..=word.len() {
        let (head, tail) = word.split_at(index);
        let rest = tail.get(1..).unwrap_or_default();
        edits.push(format!("{head}{rest}"));
        for letter in 'a'..='z' {
            edits.extend([format!("{head}{letter}{tail}"), format!("{head}{letter}{rest}")]);
        }
        if let Some((second, last)) = rest.split_at_checked(1) {
            edits.push(format!("{head}{second}{}{last}", &tail[..1]));
        }
    }
    edits
}
