//! Stripe's endpoints. Each parses its parameters and then calls the account. The endpoints for
//! intents are in [`intents`](super::intents).

use serde::Serialize;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};
use url::Url;

use crate::account::table::{List, PageParams, Row, Table};
use crate::account::{Account, NewRefund};
use crate::error::ApiError;
use crate::objects::Customer;
use crate::params::Params;

pub type Endpoint = fn(&mut Account, Request) -> EndpointResult;
pub type EndpointResult = Result<Box<RawValue>, ApiError>;

pub struct Request<'a> {
    pub path: &'a str,
    /// The id in the path. Empty if there is none.
    pub id: String,
    pub params: Params,
    /// The simulator's own base URL.
    pub base_url: &'a Url,
}

pub fn create_customer(account: &mut Account, mut request: Request) -> EndpointResult {
    let metadata = request.params.take_metadata()?;
    request.params.reject_unknown()?;
    to_json(account.create_customer(metadata)?)
}

pub fn retrieve_customer(account: &mut Account, request: Request) -> EndpointResult {
    request.params.reject_unknown()?;
    render_customer(account.customers().get(&request.id)?)
}

pub fn delete_customer(account: &mut Account, request: Request) -> EndpointResult {
    request.params.reject_unknown()?;
    render_customer(account.delete_customer(&request.id)?)
}

fn render_customer(customer: Customer) -> EndpointResult {
    if customer.deleted {
        return to_json(json!({"id": customer.id, "object": "customer", "deleted": true}));
    }
    to_json(customer)
}

pub fn retrieve_payment_method(account: &mut Account, request: Request) -> EndpointResult {
    request.params.reject_unknown()?;
    let method = account.get_method(&request.id)?;
    to_json(account.render_method(&method))
}

pub fn create_refund(account: &mut Account, request: Request) -> EndpointResult {
    let mut params = request.params;
    let new = NewRefund {
        payment_intent: params.take_required("payment_intent")?,
        amount: params.take_positive("amount")?,
        reason: params.take_enum("reason")?,
        metadata: params.take_metadata()?,
    };
    params.reject_unknown()?;
    to_json(account.create_refund(new)?)
}

pub fn retrieve_refund(account: &mut Account, request: Request) -> EndpointResult {
    retrieve_object(&account.refunds(), request)
}

pub fn retrieve_dispute(account: &mut Account, request: Request) -> EndpointResult {
    retrieve_object(&account.disputes(), request)
}

pub fn retrieve_event(account: &mut Account, request: Request) -> EndpointResult {
    request.params.reject_unknown()?;
    to_json(account.load_event(account.events().get(&request.id)?)?)
}

pub fn list_refunds(account: &mut Account, mut request: Request) -> EndpointResult {
    let intent = request.params.take_string("payment_intent");
    list_objects(&account.refunds(), intent.as_slice(), request, to_json)
}

pub fn list_disputes(account: &mut Account, mut request: Request) -> EndpointResult {
    let intent = request.params.take_string("payment_intent");
    list_objects(&account.disputes(), intent.as_slice(), request, to_json)
}

pub fn list_events(account: &mut Account, mut request: Request) -> EndpointResult {
    let mut types = request.params.take_list("types");
    types.extend(request.params.take_string("type"));
    list_objects(&account.events(), &types, request, |event| to_json(account.load_event(event)?))
}

fn retrieve_object<T: Row + Serialize>(table: &Table<T>, request: Request) -> EndpointResult {
    request.params.reject_unknown()?;
    to_json(table.get(&request.id)?)
}

pub fn list_objects<T: Row>(
    table: &Table<T>,
    tags: &[String],
    mut request: Request,
    render: impl Fn(T) -> EndpointResult,
) -> EndpointResult {
    let page = PageParams::take_from(&mut request.params)?;
    request.params.reject_unknown()?;
    let List { rows, has_more } = table.list_page(&page, tags)?;
    let data = rows.into_iter().map(render).collect::<Result<Vec<_>, _>>()?;
    to_json(json!({"object": "list", "url": request.path, "data": data, "has_more": has_more}))
}

pub fn to_json<T: Serialize>(object: T) -> EndpointResult {
    Ok(to_raw_value(&object)?)
}
