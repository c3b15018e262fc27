//! Rules for ambiguous or unknown headings in files that other systems exported.
//!
//! A rule rejects a file only if one of its rows could be misread. The option `columns` overrides
//! any rule.

use crate::{row::Row, sheet::normalize_text};

pub(crate) struct HeadingRule {
    /// The keywords in lower case and without separators, like `firstname` for `First name`.
    pub keywords: &'static [&'static str],
    /// Whether the row is read correctly, whatever this cell means.
    pub is_harmless: fn(&CellContext) -> bool,
    problem: Violation,
}

enum Violation {
    /// The two columns that the heading may mean, each with the condition under which it does.
    Ambiguous([(&'static str, &'static str); 2]),
    /// The column is not read. The text says how to give Roomnight the same information.
    Unread(&'static str),
}

/// A non-blank cell in a column that has a rule.
pub(crate) struct CellContext<'a> {
    pub row: &'a Row<'a>,
    pub text: &'a str,
    /// The text of the column's first non-blank cell.
    pub first_text: &'a str,
}

/// A heading with one of these words only describes something, like `Cancellation reason`.
const DESCRIPTIVE_KEYWORDS: [&str; 7] =
    ["reason", "note", "comment", "remark", "description", "method", "commission"];

impl HeadingRule {
    const fn unread(
        keywords: &'static [&'static str],
        advice: &'static str,
        is_harmless: fn(&CellContext) -> bool,
    ) -> Self {
        Self { keywords, is_harmless, problem: Violation::Unread(advice) }
    }

    /// Returns the first rule with a keyword that matches up to three consecutive words of
    /// `heading`, in the singular or the plural.
    pub fn find_match(rules: &'static [Self], heading: &str) -> Option<&'static Self> {
        let words = split_words(heading);
        let phrases: Vec<_> = (1..=3).flat_map(|n| words.windows(n).map(<[_]>::concat)).collect();
        let has_any = |keywords: &[&str]| {
            let forms =
                phrases.iter().flat_map(|phrase| [phrase.as_str(), phrase.trim_suffix('s')]);
            forms.into_iter().any(|form| keywords.contains(&form))
        };
        rules.iter().find(|rule| has_any(rule.keywords)).filter(|_| !has_any(&DESCRIPTIVE_KEYWORDS))
    }

    /// Formats the part of the error message that follows the quoted cell.
    pub fn format_message(&self, heading: &str) -> String {
        // Commas separate the option's pairs, and headings are compared without punctuation.
        let heading = heading.replace([',', '\n'], " ");
        match self.problem {
            Violation::Ambiguous([(first, first_case), (second, second_case)]) => format!(
                "is ambiguous, since other systems use this heading differently; set the option \
                 `columns` to \"{heading}={first}\" if it is {first_case}, or to \
                 \"{heading}={second}\" {second_case}"
            ),
            Violation::Unread(advice) => format!(
                "may change what the row means, and Roomnight does not read this column; \
                 {advice}, or set the option `columns` to \"{heading}=ignore\""
            ),
        }
    }
}

/// Splits at anything but a letter, and where `camelCase` changes case.
fn split_words(heading: &str) -> Vec<String> {
    let (mut spaced, mut is_after_lowercase) = (String::new(), false);
    for character in heading.chars() {
        spaced.extend((is_after_lowercase && character.is_uppercase()).then_some(' '));
        spaced.push(if character.is_alphabetic() { character } else { ' ' });
        is_after_lowercase = character.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

impl CellContext<'_> {
    /// Whether the cell means none: 0, `0.00 EUR`, `no` or a dash.
    fn is_zero(&self) -> bool {
        let text = normalize_text(self.text);
        ["", "no", "n", "false", "none", "na"].contains(&&*text)
            || (text.contains('0') && !text.contains(|c| ('1'..='9').contains(&c)))
    }

    fn is_zero_or_given_in(&self, column: &str) -> bool {
        self.row.has_value(column) || self.is_zero()
    }

    fn is_hotel_currency(&self) -> bool {
        crate::numbers::is_currency_sign(self.text, self.row.get_currency())
    }

    fn parse_count(&self) -> Option<usize> {
        self.text.trim_suffix(".0").parse().ok()
    }

    fn get_count(&self, column: &str) -> Option<usize> {
        self.row.parse_count::<u16>(column).ok().flatten().map(usize::from)
    }

    fn get_room_count(&self) -> usize {
        self.get_count("rooms").unwrap_or(1)
    }

    fn get_child_count(&self) -> usize {
        self.row.get_child_ages().map_or(0, |ages| ages.len()) * self.get_room_count()
    }

    fn get_guest_count(&self) -> usize {
        let by_room = self.get_count("adults").map(|adults| adults * self.get_room_count());
        self.get_count("total_adults").or(by_room).unwrap_or(0) + self.get_child_count()
    }
}

const ONE_HOTEL: HeadingRule =
    HeadingRule::unread(&["hotel", "property"], "import each hotel's rows separately", |it| {
        it.text == it.first_text
    });

const CURRENCY_KEYWORDS: &[&str] = &["currency", "ccy", "curr", "währung", "devise", "moneda"];

pub(crate) const AMBIGUOUS_IN_BOOKINGS: &[HeadingRule] = &[
    HeadingRule {
        keywords: &["price"],
        is_harmless: |it| {
            let is_one_night = it.row.get_stay().is_ok_and(|stay| stay.night_count() == 1);
            it.is_zero_or_given_in("total") || (is_one_night && it.get_room_count() == 1)
        },
        problem: Violation::Ambiguous([
            ("total", "for the whole booking"),
            ("price", "if it is for one room on one night"),
        ]),
    },
    HeadingRule {
        keywords: &["adults"],
        is_harmless: |it| it.get_room_count() == 1 || it.row.has_value("total_adults"),
        problem: Violation::Ambiguous([
            ("total_adults", "for the whole booking"),
            ("adults", "if it is for each room"),
        ]),
    },
    HeadingRule {
        keywords: &["childages"],
        is_harmless: |it| it.get_room_count() == 1,
        problem: Violation::Ambiguous([
            ("child_ages", "for each room"),
            ("ignore", "to leave the children out; otherwise give each room a row of its own"),
        ]),
    },
];

#[rustfmt::skip]
pub(crate) const SIGNIFICANT_IN_BOOKINGS: &[HeadingRule] = &[
    HeadingRule::unread(
        &["child", "children", "chd", "kid", "infant", "baby", "babies", "minor", "teen", "age",
          "kinder", "enfant", "niño", "criança", "bambini"],
        "give the children's ages in child_ages",
        |it| {
            it.is_zero() || it.parse_count().is_some_and(|count| count <= it.get_child_count())
                || (it.parse_count().is_none() && it.row.has_value("child_ages"))
        },
    ),
    HeadingRule::unread(
        &["firstname", "lastname", "surname", "familyname", "givenname", "fullname", "guestname",
          "customername", "clientname"],
        "give the whole name in guest_name",
        |it| {
            let name = it.row.parse_with("guest_name", |name| Ok(normalize_text(name))).ok().flatten();
            name.unwrap_or_default().contains(&normalize_text(it.text))
        },
    ),
    HeadingRule::unread(&["email"], "map it to guest_email", |it| {
        it.row.has_value("guest_email") || !it.text.contains('@')
    }),
    HeadingRule::unread(
        &["person", "personen", "people", "pax", "guests", "occupancy", "occupant", "adult"],
        "give every guest in adults and child_ages",
        |it| it.parse_count().is_none_or(|count| count <= it.get_guest_count()),
    ),
    HeadingRule::unread(CURRENCY_KEYWORDS, "map it to currency", |it| it.is_hotel_currency()),
    HeadingRule::unread(&["refund", "refunded"], "map it to refunded", |it| {
        it.is_zero_or_given_in("refunded")
    }),
    HeadingRule::unread(
        &["penalty", "cancellationfee", "cancellationcharge", "cancelfee", "noshowfee"],
        "map it to penalty",
        |it| it.is_zero_or_given_in("penalty"),
    ),
    HeadingRule::unread(
        &["refundable", "nonrefundable", "freecancellation", "cancellationpolicy",
          "cancellationdeadline"],
        "give the terms in free_until and late_penalty",
        |it| it.row.has_value("free_until"),
    ),
    HeadingRule::unread(
        &["cancellationdate", "canceldate", "cancelledat", "canceledat", "datecancelled"],
        "map it to cancelled_on",
        |it| it.is_zero_or_given_in("cancelled_on"),
    ),
    HeadingRule::unread(
        &["bookingdate", "reservationdate", "datebooked", "bookedat"],
        "map it to booked_on",
        |it| it.row.has_value("booked_on"),
    ),
    HeadingRule::unread(
        &["paid", "prepaid", "payment", "prepayment", "deposit", "received", "bezahlt", "anzahlung"],
        "give what the hotel has received in paid",
        |it| it.is_zero_or_given_in("paid"),
    ),
    // A balance of zero says that the booking is paid, so no value is harmless.
    HeadingRule::unread(
        &["balance", "outstanding", "owed", "amountdue", "totaldue", "unpaid"],
        "give what the hotel has received in paid",
        |it| it.row.has_value("paid"),
    ),
    HeadingRule::unread(
        &["cancelled", "canceled", "cancellation", "noshow", "storniert"],
        "give the booking's status in status",
        |it| it.is_zero_or_given_in("status"),
    ),
    // `State` may also be part of an address.
    HeadingRule::unread(&["status", "state"], "map it to status", |it| {
        let text = normalize_text(it.text);
        it.row.has_value("status")
            || !["cancel", "show", "void", "inhouse", "check", "storn", "annul"].iter().any(|word| text.contains(word))
    }),
    HeadingRule::unread(
        &["rooms", "roomcount", "units", "quantity", "qty"],
        "map it to rooms",
        |it| it.row.has_value("rooms") || it.parse_count().is_none_or(|count| count == 1),
    ),
    HeadingRule::unread(
        &["total", "amount", "gross", "revenue", "tax", "taxes", "vat", "discount", "fee", "extra",
          "supplement", "surcharge"],
        "give the booking's final price in total",
        |it| it.is_zero_or_given_in("total") || !it.text.contains(|c: char| c.is_ascii_digit()),
    ),
    ONE_HOTEL,
];

pub(crate) const AMBIGUOUS_IN_CALENDAR: &[HeadingRule] = &[HeadingRule {
    keywords: &["minstay"],
    is_harmless: |it| it.parse_count().is_some_and(|nights| nights <= 1),
    problem: Violation::Ambiguous([
        ("min_stay_arrival", "for stays that begin on the date"),
        ("min_stay_through", "if it is for any stay that has the night"),
    ]),
}];

#[rustfmt::skip]
pub(crate) const SIGNIFICANT_IN_CALENDAR: &[HeadingRule] = &[
    HeadingRule::unread(CURRENCY_KEYWORDS, "give prices in the hotel's currency", |it| {
        it.is_hotel_currency()
    }),
    HeadingRule::unread(
        &["min", "minimum", "max", "maximum", "los", "minlos", "maxlos", "mlos", "cutoff", "release",
          "advance", "restriction", "arrival", "departure", "checkin", "checkout"],
        "map it to the restriction that it sets",
        |it| it.is_zero(),
    ),
    HeadingRule::unread(
        &["closed", "close", "open", "stop", "stopsell", "blackout", "blocked", "status", "onsale",
          "soldout"],
        "map it to stop_sell",
        |it| it.row.has_value("stop_sell"),
    ),
    HeadingRule::unread(
        &["available", "availability", "inventory", "allotment", "rooms", "units", "quantity", "qty"],
        "map it to rooms if it counts sold rooms too",
        |it| it.row.has_value("rooms"),
    ),
    HeadingRule::unread(
        &["guest", "person", "pax", "adult", "occupancy", "child", "children", "single"],
        "give one price for the room, and set prices by occupancy on the rate plan",
        |it| !it.row.has_value("price") || it.is_zero(),
    ),
    HeadingRule::unread(&["ratecode", "plancode", "ratename", "rateplan"], "map it to rate_plan", |it| {
        it.row.has_value("rate_plan") || it.text == it.first_text
    }),
    HeadingRule::unread(
        &["price", "rate", "amount", "discount", "supplement", "surcharge"],
        "give each night's final price in price",
        |it| it.is_zero(),
    ),
    HeadingRule::unread(&["to", "until", "till", "end", "thru", "lastnight", "lastdate", "nights"], "give the nights in from and through", |it| {
        it.row.has_value("through") || it.text == "1"
    }),
    // In a row with a single date, the day of the week is redundant.
    HeadingRule::unread(
        &["day", "dow", "weekday", "weekend", "mon", "tue", "wed", "thu", "fri", "sat", "sun", "monday",
          "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"],
        "list the days in weekdays",
        |it| it.row.has_value("date") || it.row.has_value("weekdays"),
    ),
    HeadingRule::unread(&["channel"], "use a rate plan or an allotment for each channel", |it| {
        normalize_text(it.text) == "all"
    }),
    ONE_HOTEL,
];
