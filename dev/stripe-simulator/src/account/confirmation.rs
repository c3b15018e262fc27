//! Confirming a payment intent or a setup intent: 3-D Secure, then the issuer's decision.

use url::Url;

use super::Account;
use super::intents::{Purpose, unexpected_state_error};
use super::methods::PaymentMethod;
use crate::cards::{ChallengePolicy, Decline};
use crate::error::ApiError;
use crate::objects::IntentStatus::{RequiresAction, RequiresConfirmation, RequiresPaymentMethod};
use crate::objects::{Intent, NextAction, Redirect};

pub struct Confirmation {
    /// Replaces the intent's payment method.
    pub payment_method: Option<String>,
    pub return_url: Option<Url>,
    /// Whether the cardholder is absent, and so cannot pass 3-D Secure.
    pub off_session: bool,
}

impl Account {
    /// Confirms the intent `id`. If 3-D Secure is required, its `next_action` redirects to the
    /// challenge page under `base_url`.
    pub fn confirm_intent<P: Purpose>(
        &mut self,
        id: &str,
        Confirmation { payment_method, return_url, off_session }: Confirmation,
        base_url: &Url,
    ) -> Result<Intent<P>, ApiError> {
        let mut intent = P::get_table(self).get(id)?;
        let (RequiresPaymentMethod | RequiresConfirmation | RequiresAction, Some(method)) =
            (intent.status, payment_method.or_else(|| intent.payment_method.clone()))
        else {
            return Err(unexpected_state_error(&intent, "confirmed"));
        };
        if off_session && intent.purpose.usage().is_some() {
            let message = "A card cannot be saved off session: the bank may want its holder.";
            return Err(ApiError::invalid_request(message).with_param("off_session"));
        }
        self.check_customer(intent.customer.as_deref())?;
        let method = self.get_usable_method(&method, intent.customer.as_deref())?;
        intent.payment_method = Some(method.id.clone());
        intent.purpose.set_error(None);
        intent.next_action = None;

        let requires_challenge = match method.get_card()?.challenge {
            ChallengePolicy::Never => false,
            ChallengePolicy::UnlessSetUp => !(off_session && method.set_up),
            ChallengePolicy::Always => true,
        };
        if !requires_challenge || off_session {
            let decline = requires_challenge.then_some(Decline::AUTHENTICATION_REQUIRED);
            return P::authorize(self, intent, method, decline);
        }
        let redirect_to_url = Redirect {
            url: format!("{base_url}sim/3ds/{id}"),
            return_url: return_url.map(String::from),
        };
        intent.status = RequiresAction;
        intent.next_action = Some(Box::new(NextAction { redirect_to_url }));
        P::store(self, intent.clone())?;
        Ok(intent)
    }

    /// Completes 3-D Secure. As with [`confirm_intent`](Self::confirm_intent), a failed attempt is
    /// an error.
    pub fn complete_challenge<P: Purpose>(
        &mut self,
        id: &str,
        approved: bool,
    ) -> Result<Intent<P>, ApiError> {
        let mut intent = P::get_table(self).get(id)?;
        let (Some(_), Some(method)) = (intent.next_action.take(), &intent.payment_method) else {
            return Err(unexpected_state_error(&intent, "authenticated"));
        };
        let method = self.methods().get(method)?;
        if approved {
            return P::authorize(self, intent, method, None);
        }
        let error = ApiError::invalid_state("The cardholder failed authentication.")
            .with_code(&format!("{}_authentication_failure", P::OBJECT));
        self.fail_attempt(intent, method, error)
    }

    pub(super) fn fail_attempt<P: Purpose>(
        &mut self,
        mut intent: Intent<P>,
        method: PaymentMethod,
        error: ApiError,
    ) -> Result<Intent<P>, ApiError> {
        let error = error.with_field("payment_method", self.render_method(&method));
        self.mark_method_used(method)?;
        intent.status = RequiresPaymentMethod;
        intent.payment_method = None;
        intent.purpose.set_error(Some(error.object.clone()));
        let intent = self.update_intent(intent, P::FAILURE_EVENT)?;
        Err(error.with_field(P::OBJECT, intent))
    }
}
