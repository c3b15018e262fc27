//! Setup intents: saving a card without charging it.

use std::io;

use serde_json::Value;

use super::intents::Purpose;
use super::journal::Span;
use super::methods::PaymentMethod;
use super::table::Table;
use super::{Account, Change};
use crate::cards::Decline;
use crate::error::ApiError;
use crate::objects::{IntentStatus, Setup, SetupIntent, Usage};

impl Purpose for Setup {
    const OBJECT: &str = "setup_intent";
    const ID_PREFIX: &str = "seti_";
    const FAILURE_EVENT: &str = "setup_failed";
    const CAN_CHARGE: bool = false;

    fn get_table(account: &Account) -> Table<'_, SetupIntent> {
        account.setups()
    }

    fn store(account: &mut Account, intent: SetupIntent) -> io::Result<Span> {
        account.record_change(Change::Setup(intent))
    }

    fn usage(&self) -> Option<Usage> {
        Some(self.usage)
    }

    fn set_error(&mut self, error: Option<Value>) {
        self.last_setup_error = error;
    }

    fn authorize(
        account: &mut Account,
        mut intent: SetupIntent,
        method: PaymentMethod,
        decline: Option<Decline>,
    ) -> Result<SetupIntent, ApiError> {
        if let Some(decline) = decline.or(method.get_card()?.setup_decline) {
            return account.fail_attempt(intent, method, ApiError::declined(decline));
        }
        account.accept_method(method, &intent)?;
        intent.status = IntentStatus::Succeeded;
        account.update_intent(intent, "succeeded")
    }
}
