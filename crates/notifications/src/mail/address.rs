//! Converts e-mail addresses to the form that most relays accept.

use anyhow::Result;
use lettre::Address;
use url::Host;

/// Encodes an internationalized domain as ASCII (IDNA), which needs no SMTPUTF8. A local part has
/// no such encoding.
pub(super) fn encode_domain(address: &Address) -> Result<Address> {
    if address.domain().is_ascii() {
        return Ok(address.clone());
    }
    Ok(Address::new(address.user(), Host::parse(address.domain())?.to_string())?)
}
