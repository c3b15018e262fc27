//! Parses numbers and amounts with either decimal mark, thousands separators and currency signs.

use roomnight_domain::types::{Currency, parse_decimal};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const NOT_A_NUMBER: &str = "is not a number";
/// Signs in common use besides a currency's standard symbol, in upper case.
const LOCAL_SIGNS: [(&str, &str); 12] = [
    ("AUD", "A$"),
    ("CAD", "C$"),
    ("CNY", "RMB"),
    ("CNY", "元"),
    ("CNY", "￥"),
    ("EUR", "EURO"),
    ("JPY", "円"),
    ("JPY", "￥"),
    ("KRW", "원"),
    ("KRW", "￦"),
    ("SGD", "SG$"),
    ("TWD", "NT$"),
];

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DecimalMark {
    Point,
    Comma,
}

/// Returns the decimal mark of `text`, if only one mark is possible.
pub(crate) fn detect_decimal_mark(text: &str) -> Option<DecimalMark> {
    let digits = text.trim_matches(|c: char| !c.is_ascii_digit());
    match [DecimalMark::Point, DecimalMark::Comma].map(|mark| parse_with_mark(digits, mark)) {
        [Some(_), None] => Some(DecimalMark::Point),
        [None, Some(_)] => Some(DecimalMark::Comma),
        _ => None,
    }
}

/// Parses a non-negative number. `mark` applies only if `text` is valid with both decimal marks.
pub(crate) fn parse_number(text: &str, mark: Option<DecimalMark>) -> Result<Decimal, String> {
    if text.starts_with(['-', '−', '(']) && text.contains(|c| ('1'..='9').contains(&c)) {
        return Err("must not be negative".into());
    }
    if text.contains("E+") {
        return Err(
            "has an exponent, and may have lost digits; format the column as plain numbers".into(),
        );
    }
    let text = text.trim_prefix('+');
    match ([DecimalMark::Point, DecimalMark::Comma].map(|mark| parse_with_mark(text, mark)), mark) {
        ([Some(one), Some(other)], None) if one != other => Err(format!(
            "is ambiguous: it may be {} or {}; set the option `decimal` to point or comma",
            one.normalize(),
            other.normalize()
        )),
        ([Some(_), Some(number)], Some(DecimalMark::Comma))
        | ([Some(number), _] | [_, Some(number)], _) => Ok(number),
        _ => Err(NOT_A_NUMBER.into()),
    }
}

/// Parses an amount in major units. In a currency without decimals, `36,000` must be thousands.
pub(crate) fn parse_amount(
    text: &str,
    mark: Option<DecimalMark>,
    currency: Currency,
) -> Result<Decimal, String> {
    let digits = strip_currency(text, currency)?;
    let implied = if digits.contains(',') { DecimalMark::Point } else { DecimalMark::Comma };
    parse_number(digits, mark.or((currency.decimals() == 0).then_some(implied)))
}

/// Whether `sign` names this currency: `USD`, `$`, `US$`, `$US` or `USD $`.
pub(crate) fn is_currency_sign(sign: &str, currency: Currency) -> bool {
    let (sign, code) = (sign.replace(' ', "").to_uppercase(), currency.code());
    if sign == code || LOCAL_SIGNS.contains(&(code, &sign)) {
        return true;
    }
    let symbol = iso_currency::Currency::from_code(code).map(|it| it.symbol().symbol);
    let symbol = symbol.unwrap_or_default().to_uppercase();
    // The first two letters of a currency's code are its country's.
    let qualifier = sign.strip_suffix(&symbol).or_else(|| sign.strip_prefix(&symbol));
    qualifier.is_some_and(|qualifier| ["", &code[..2], code].contains(&qualifier))
}

/// Strips the sign of `currency` from an amount. Any other currency's sign is an error.
pub(crate) fn strip_currency(text: &str, currency: Currency) -> Result<&str, String> {
    let is_number = |c: char| c.is_ascii_digit() || ".,+-−(".contains(c);
    let number = text.trim_matches(|c| !is_number(c));
    let Some((before, after)) = text.split_once(number).filter(|_| !number.is_empty()) else {
        return Err(NOT_A_NUMBER.into());
    };
    let is_own = |unit: &str| ["", ")"].contains(&unit) || is_currency_sign(unit, currency);
    if text.starts_with('#') {
        return Err(NOT_A_NUMBER.into());
    }
    if !is_own(before.trim()) || !is_own(after.trim()) {
        return Err(format!("is not an amount in {currency}, the hotel's currency"));
    }
    // As in `kr.950`, where the full stop ends the abbreviation.
    if before.ends_with(char::is_alphabetic) && number.starts_with('.') {
        return Err("is ambiguous: give the number without its currency".into());
    }
    Ok(number.trim_end_matches(",-").trim_end_matches(".-"))
}

/// Parses `text` with `mark` as its decimal mark. Any other separator must group thousands.
fn parse_with_mark(text: &str, mark: DecimalMark) -> Option<Decimal> {
    let (mark, other) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let groups: Vec<_> =
        whole.split(|c: char| c == other || c.is_whitespace() || "'’".contains(c)).collect();
    let is_grouped_well = match &groups[..] {
        // India has groups of two before the last.
        [first, middle @ .., last] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && middle.iter().all(|group| (2..=3).contains(&group.len()))
                && last.len() == 3
        }
        _ => true,
    };
    parse_decimal(&groups.concat(), fraction).filter(|_| is_grouped_well)
}
