//! The search attributes by which Temporal finds a booking's or a hotel's workflows.

use std::collections::HashMap;

use temporalio_client::{Client, NamespacedClient, tonic::IntoRequest};
use temporalio_common::{
    protos::temporal::api::{
        enums::v1::IndexedValueType,
        operatorservice::v1::{AddSearchAttributesRequest, ListSearchAttributesRequest},
    },
    search_attributes::SearchAttributeKey,
};

use crate::{TemporalCall, TemporalError};

pub(crate) const BOOKING_ID: SearchAttributeKey<String> = SearchAttributeKey::keyword("BookingId");
pub(crate) const HOTEL: SearchAttributeKey<String> = SearchAttributeKey::keyword("Hotel");

/// Adds the attributes that the namespace lacks. A failure is only logged, because an API key may
/// not have permission to list them.
pub(crate) async fn register(client: &Client) {
    if let Err(error) = add_missing(client).await {
        tracing::warn!(
            %error,
            "could not check the keyword search attributes BookingId and Hotel; \
             workflows cannot start without them"
        );
    }
}

async fn add_missing(client: &Client) -> Result<(), TemporalError> {
    let (mut operator, namespace) = (client.connection().operator_service(), client.namespace());
    let new_call = |name| TemporalCall::new(name, "namespace", &namespace);
    let list = ListSearchAttributesRequest { namespace: namespace.clone() };
    let existing = operator
        .list_search_attributes(list.into_request())
        .await
        .map_err(|error| new_call("ListSearchAttributes").to_error(error))?
        .into_inner()
        .custom_attributes;
    let missing =
        [BOOKING_ID.name(), HOTEL.name()].into_iter().filter(|name| !existing.contains_key(*name));
    let search_attributes: HashMap<_, _> =
        missing.map(|name| (name.to_owned(), IndexedValueType::Keyword.into())).collect();
    if !search_attributes.is_empty() {
        let add = AddSearchAttributesRequest { search_attributes, namespace: namespace.clone() };
        let result = operator.add_search_attributes(add.into_request()).await;
        result.map_err(|error| new_call("AddSearchAttributes").to_error(error))?;
    }
    Ok(())
}
