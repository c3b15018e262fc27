//! Tests of webhook verification.

use roomnight_domain::payment::ProviderEvent;

use super::*;
use crate::{
    WebhookError, WebhookSecret,
    objects::{EventObject, StripeObject},
};

const BODY: &str = r#"{"id":"evt_1","type":"refund.updated","data":{"object":{"id":"re_1","payment_intent":"pi_1","status":"failed","amount":100,"currency":"eur"}}}"#;
const TIME: i64 = 1_800_000_000;
// Both are from `printf %s "$TIME.$BODY" | openssl dgst -sha256 -hmac whsec_test`.
const SIGNATURE: &str = "9fc08ddbea4d973e478f0b6ef4adeee92d9e68711322fb06dc51314095cae66c";
const EMPTY_BODY_SIGNATURE: &str =
    "482e6337ac5272392d375c6fdc4d52a7e615dc2facedab0ffe155ddfd6a56e66";

fn verify_at_age(
    header: &str,
    body: &str,
    age: i64,
) -> Result<Option<ProviderEvent>, WebhookError> {
    let now = Timestamp::from_second(TIME + age).unwrap();
    WebhookSecret("whsec_test".into()).verify(header, body.as_bytes(), now)
}

#[test]
fn any_matching_signature_is_accepted() {
    for header in [
        format!("t={TIME},v1={SIGNATURE}"),
        format!("t={TIME},v1={EMPTY_BODY_SIGNATURE},v1=zz,v1={SIGNATURE},v0=1"),
    ] {
        assert_eq!(
            verify_at_age(&header, BODY, 0).unwrap().unwrap().get_intent_id(),
            &get_intent_id()
        );
    }
}

#[test]
fn a_signature_covers_the_time_and_every_byte() {
    for (header, body) in [
        (format!("t={TIME},v1={SIGNATURE}"), &*format!("{BODY} ")),
        (format!("t={},v1={SIGNATURE}", TIME + 1), BODY),
        (format!("t={TIME},v0={SIGNATURE}"), BODY),
        (format!("t={TIME},v1={}", &SIGNATURE[..32]), BODY),
        (format!("t={TIME},v1="), BODY),
        (format!("v1={SIGNATURE}"), BODY),
        (String::new(), BODY),
    ] {
        assert_eq!(verify_at_age(&header, body, 0), Err(WebhookError::BadSignature), "{header}");
    }
}

#[test]
fn a_signature_is_valid_for_five_minutes() {
    let header = format!("t={TIME},v1={SIGNATURE}");
    assert!(verify_at_age(&header, BODY, 300).is_ok());
    assert_eq!(verify_at_age(&header, BODY, 301), Err(WebhookError::Stale));
    assert_eq!(verify_at_age(&header, BODY, -301), Err(WebhookError::Stale));
}

#[test]
fn an_irrelevant_event_with_a_valid_signature_is_accepted() {
    assert_eq!(verify_at_age(&format!("t={TIME},v1={EMPTY_BODY_SIGNATURE}"), "{}", 0), Ok(None));
}

#[test]
fn a_thin_event_names_its_object() {
    let event = json!({"id": "evt_1", "object": "v2.core.event", "type": "v1.refund.updated",
        "related_object": {"id": "re_1", "type": "refund", "url": "/v1/refunds/re_1"}});

    let notice = serde_json::from_value::<EventObject>(event).unwrap().into_domain();

    assert_eq!(notice, Some(ProviderEvent::Thin("re_1".parse().unwrap())));
}
