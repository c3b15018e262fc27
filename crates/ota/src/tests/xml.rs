//! Tests of the XML parser's limits, line numbers and namespace handling.

use super::*;

#[test]
fn a_body_over_a_limit_is_rejected() {
    let nest = |depth: usize| "<a>".repeat(depth) + &"</a>".repeat(depth);
    let declarations: String = (0..41).map(|index| format!(" xmlns:p{index}='a'")).collect();
    for (xml, expected) in [
        (nest(16), "must be an OTA_HotelInvCountNotifRQ"),
        (nest(17), "16 deep"),
        (format!("<a>{}</a>", "<b/>".repeat(300_000)), "300000 elements"),
        (format!("<a{declarations}/>"), "40 attributes"),
        ("<a/><a/>".into(), "a second root"),
    ] {
        let error = read_batch(&xml, "free").unwrap_err();
        assert!(error.contains(expected), "{expected}: {error}");
    }
}

#[test]
fn line_numbers_include_the_prolog() {
    for (root, expected) in [
        (create_counts_message("\n<Segment/>"), "Segment on line 5"),
        (create_counts_message("\n<a b='&c;'/>"), "at line 5"),
        (create_counts_message("\n</a>"), "at line 5"),
    ] {
        let xml = format!("\n<?xml version='1.0'?>\n<!-- comment -->\n{root}");
        let error = read_batch(&xml, "free").unwrap_err();
        assert!(error.contains(expected), "{expected}: {error}");
    }
}

#[test]
fn a_prefixed_attribute_is_not_read_as_the_unprefixed_one() {
    let xml = create_counts_message(&create_inventory_item(&[(2, 4)]))
        .replace(" Count=", " xmlns:v='a' v:Count=");
    assert!(read_batch(&xml, "free").unwrap_err().contains("v:Count is not taken"));
}

#[test]
fn an_item_with_a_namespace_declaration_is_not_a_reset() {
    let error = read_batch(&create_counts_message("<Inventory xmlns='a'/>"), "free").unwrap_err();
    assert!(error.contains("needs StatusApplicationControl"), "{error}");
}
