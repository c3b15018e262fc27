//! Stripe's endpoints for payment intents and setup intents.

use serde_json::json;

use super::endpoints::{EndpointResult, Request, list_objects, to_json};
use crate::account::{Account, Confirmation, NewIntent, Purpose};
use crate::currencies;
use crate::error::ApiError;
use crate::objects::{CancellationReason, Intent, Payment, Setup};
use crate::params::{Params, invalid_value_error};

pub fn create_payment(account: &mut Account, mut request: Request) -> EndpointResult {
    let params = &mut request.params;
    let payment = Payment {
        amount: params.take_required("amount")?,
        currency: params.take_required::<String>("currency")?.to_lowercase(),
        capture_method: params.take_enum("capture_method")?.unwrap_or_default(),
        setup_future_usage: params.take_enum("setup_future_usage")?,
        ..Payment::default()
    };
    currencies::check_charge(payment.amount, &payment.currency)?;
    create_intent(account, request, payment)
}

pub fn create_setup(account: &mut Account, mut request: Request) -> EndpointResult {
    let usage = request.params.take_enum("usage")?.unwrap_or_default();
    create_intent(account, request, Setup { usage, last_setup_error: None })
}

fn create_intent<P: Purpose>(
    account: &mut Account,
    request: Request,
    purpose: P,
) -> EndpointResult {
    let mut params = request.params;
    let new = NewIntent {
        purpose,
        customer: params.take_string("customer"),
        payment_method: params.take_string("payment_method"),
        description: params.take_string("description"),
        metadata: params.take_metadata()?,
    };
    let allowed = params.take_list("allowed_payment_method_types");
    if !allowed.is_empty() && !allowed.iter().any(|kind| kind == "card") {
        let kinds = allowed.join(", ");
        return Err(invalid_value_error("allowed_payment_method_types", &kinds));
    }
    let confirmation = match params.take_bool("confirm")? {
        true if new.payment_method.is_none() => {
            return Err(invalid_value_error("payment_method", "none"));
        }
        true => Some(take_confirmation::<P>(&mut params)?),
        false => None,
    };
    let expansion = Expansion::take_from::<P>(&mut params, "")?;
    params.reject_unknown()?;

    let mut intent = account.create_intent(new)?;
    if let Some(confirmation) = confirmation {
        intent = account.confirm_intent(&intent.id, confirmation, request.base_url)?;
    }
    expansion.render_intent(account, intent)
}

pub fn confirm_intent<P: Purpose>(account: &mut Account, mut request: Request) -> EndpointResult {
    let confirmation = take_confirmation::<P>(&mut request.params)?;
    let expansion = Expansion::take_from::<P>(&mut request.params, "")?;
    request.params.reject_unknown()?;
    let intent = account.confirm_intent::<P>(&request.id, confirmation, request.base_url)?;
    expansion.render_intent(account, intent)
}

pub fn capture_payment(account: &mut Account, mut request: Request) -> EndpointResult {
    let amount = request.params.take_positive("amount_to_capture")?;
    let expansion = Expansion::take_from::<Payment>(&mut request.params, "")?;
    request.params.reject_unknown()?;
    let intent = account.capture_payment(&request.id, amount)?;
    expansion.render_intent(account, intent)
}

pub fn cancel_intent<P: Purpose>(account: &mut Account, mut request: Request) -> EndpointResult {
    let reason = request.params.take_enum("cancellation_reason")?;
    if reason == Some(CancellationReason::Expired) {
        return Err(invalid_value_error("cancellation_reason", "expired"));
    }
    let expansion = Expansion::take_from::<P>(&mut request.params, "")?;
    request.params.reject_unknown()?;
    let intent = account.cancel_intent::<P>(&request.id, reason)?;
    expansion.render_intent(account, intent)
}

pub fn retrieve_intent<P: Purpose>(account: &mut Account, mut request: Request) -> EndpointResult {
    let expansion = Expansion::take_from::<P>(&mut request.params, "")?;
    request.params.reject_unknown()?;
    expansion.render_intent(account, P::get_table(account).get(&request.id)?)
}

pub fn list_intents<P: Purpose>(account: &mut Account, mut request: Request) -> EndpointResult {
    let expansion = Expansion::take_from::<P>(&mut request.params, "data.")?;
    list_objects(&P::get_table(account), &[], request, |intent| {
        expansion.render_intent(account, intent)
    })
}

fn take_confirmation<P: Purpose>(params: &mut Params) -> Result<Confirmation, ApiError> {
    Ok(Confirmation {
        payment_method: params.take_string("payment_method"),
        return_url: params.take_optional("return_url")?,
        off_session: P::CAN_CHARGE && params.take_bool("off_session")?,
    })
}

/// The fields of an intent that the request's `expand` parameter selects.
struct Expansion {
    expand_charge: bool,
    expand_method: bool,
}

impl Expansion {
    /// `prefix` is the path from the root of the response to an intent, such as `data.` in a list.
    fn take_from<P: Purpose>(params: &mut Params, prefix: &str) -> Result<Self, ApiError> {
        let mut expansion = Self { expand_charge: false, expand_method: false };
        for path in params.take_list("expand") {
            match path.strip_prefix(prefix) {
                Some("latest_charge") if P::CAN_CHARGE => expansion.expand_charge = true,
                Some("payment_method") => expansion.expand_method = true,
                _ => return Err(invalid_value_error("expand", &path)),
            }
        }
        Ok(expansion)
    }

    fn render_intent<P: Purpose>(&self, account: &Account, intent: Intent<P>) -> EndpointResult {
        if !self.expand_charge && !self.expand_method {
            return to_json(intent);
        }
        let mut rendered = json!(intent);
        if self.expand_charge
            && let Some(id) = rendered["latest_charge"].as_str()
        {
            rendered["latest_charge"] = json!(account.charges().get(id)?);
        }
        if self.expand_method
            && let Some(id) = &intent.payment_method
        {
            rendered["payment_method"] = account.render_method(&account.methods().get(id)?);
        }
        to_json(rendered)
    }
}
