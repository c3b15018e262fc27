//! Converts OpenTravel's room count, availability and rate messages to sync batches. A message that
//! Roomnight cannot apply exactly as the sender meant it is rejected.
//!
//! This crate does no I/O, and may depend on the domain.

mod availability;
mod control;
mod counts;
mod rates;
mod schema;
mod xml;

#[cfg(test)]
mod tests;

use quick_xml::escape::escape;
use roomnight_domain::{
    hotel::HotelConfig,
    inventory::{Connector, SyncBatch},
    types::DomainError,
};

use crate::{schema::ElementRule, xml::Element};

/// OpenTravel's own limit. The reply repeats both `EchoToken` and `Version`.
const MAX_ECHOED_CHARS: usize = 128;

/// The reason why a body is not one of the three messages.
#[derive(Debug, PartialEq, Eq)]
pub struct MalformedMessage(pub String);

type ReadItems = fn(&Element, &Context, &mut SyncBatch) -> Result<(), DomainError>;

pub struct Message {
    root: Element,
    read_items: ReadItems,
    list_name: &'static str,
    schema: &'static ElementRule,
}

struct Context<'a> {
    config: &'a HotelConfig,
    connector: &'a Connector,
}

impl Message {
    pub fn parse(body: &[u8]) -> Result<Self, MalformedMessage> {
        let root = xml::parse(body).map_err(MalformedMessage)?;
        let (read_items, list_name, schema) = match root.name.as_str() {
            "OTA_HotelInvCountNotifRQ" => {
                (counts::read_items as ReadItems, "Inventories", &schema::COUNTS_MESSAGE)
            }
            "OTA_HotelAvailNotifRQ" => (
                availability::read_items as ReadItems,
                "AvailStatusMessages",
                &schema::AVAILABILITY_MESSAGE,
            ),
            "OTA_HotelRateAmountNotifRQ" => {
                (rates::read_items as ReadItems, "RateAmountMessages", &schema::RATES_MESSAGE)
            }
            "Envelope" => {
                return Err(MalformedMessage("send the message without its SOAP envelope".into()));
            }
            _ => {
                let reason = "the message must be an OTA_HotelInvCountNotifRQ, an \
                    OTA_HotelAvailNotifRQ or an OTA_HotelRateAmountNotifRQ";
                return Err(MalformedMessage(reason.into()));
            }
        };
        Ok(Self { root, read_items, list_name, schema })
    }

    /// Validates the message, and converts it to the batch that the ledger applies.
    pub fn to_batch(
        &self,
        config: &HotelConfig,
        connector: &Connector,
    ) -> Result<SyncBatch, DomainError> {
        self.schema.check_element(&self.root)?;
        if self.root.get_attribute("EchoToken").is_some() && self.get_echo("EchoToken").is_none() {
            let message =
                format!("EchoToken must be at most {MAX_ECHOED_CHARS} printable characters");
            return Err(self.root.create_error(message));
        }
        let list = self.root.get_required_child(self.list_name)?;
        let expected_code =
            connector.hotel_code.as_ref().map_or(config.code.as_str(), |code| code.as_str());
        if !list
            .parse_required_attribute::<String>("HotelCode")?
            .eq_ignore_ascii_case(expected_code)
        {
            return Err(list.create_error(format!(
                "HotelCode must be {expected_code}, as the connector says"
            )));
        }
        let instance =
            self.root.find_child("UniqueID")?.and_then(|id| id.get_attribute("Instance"));
        let mut batch =
            SyncBatch { complete: instance == Some("CompleteSet"), ..SyncBatch::default() };
        self.check_transaction_status(batch.complete)?;
        let is_reset = matches!(&list.children[..], [child] if child.is_empty());
        match (is_reset, batch.complete) {
            _ if list.children.is_empty() => return Err(list.create_error("is empty")),
            (true, false) => {
                return Err(list.create_error("resets all counts, which only a CompleteSet may"));
            }
            (true, true) if self.list_name != "RateAmountMessages" => {}
            _ => (self.read_items)(list, &Context { config, connector }, &mut batch)?,
        }
        // A complete set of prices or restrictions does not make the room counts complete.
        batch.complete &= is_reset || !batch.inventory.is_empty();
        if self.list_name == "AvailStatusMessages" {
            availability::ensure_supported_version(&self.root)?;
        }
        Ok(batch)
    }

    /// Each message of a series is applied on arrival, so a series can neither be rolled back nor
    /// form a `CompleteSet`.
    fn check_transaction_status(&self, is_complete_set: bool) -> Result<(), DomainError> {
        match self.root.get_attribute("TransactionStatusCode") {
            None => Ok(()),
            Some(_) if is_complete_set => Err(self.root.create_error(
                "TransactionStatusCode is not taken: send a CompleteSet in one message",
            )),
            Some("Start" | "InSeries" | "Continuation" | "Subsequent" | "End") => Ok(()),
            Some(_) => Err(self.root.create_error(
                "TransactionStatusCode cannot undo a message; send the earlier values again",
            )),
        }
    }

    /// Returns the root's attribute `name`, if it is short and printable enough to echo in the
    /// reply.
    fn get_echo(&self, name: &str) -> Option<&str> {
        let is_echoable = |text: &&str| {
            text.chars().nth(MAX_ECHOED_CHARS).is_none() && !text.contains(char::is_control)
        };
        self.root.get_attribute(name).filter(is_echoable)
    }

    /// Formats the matching `…RS` response: a success with its warnings, or an error.
    pub fn format_reply(&self, outcome: Result<Vec<String>, DomainError>) -> String {
        // OpenTravel's codes: type 3 is a business rule, and 320 an invalid value.
        let body = match outcome {
            Ok(warnings) if warnings.is_empty() => "<Success/>".into(),
            Ok(warnings) => {
                let elements = warnings
                    .iter()
                    .map(|text| format!("<Warning Type=\"3\">{}</Warning>", escape(text)));
                format!("<Success/><Warnings>{}</Warnings>", elements.collect::<String>())
            }
            Err(error) => {
                let cause = error.to_string().replace(char::is_control, " ");
                format!("<Errors><Error Type=\"3\" Code=\"320\">{}</Error></Errors>", escape(cause))
            }
        };
        let name = self.root.name.replace("RQ", "RS");
        let token =
            self.get_echo("EchoToken").map(|token| format!(" EchoToken=\"{}\"", escape(token)));
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
             <{name} xmlns=\"http://www.opentravel.org/OTA/2003/05\" Version=\"{}\"{}>{body}</{name}>\n",
            escape(self.get_echo("Version").unwrap_or("1.000")),
            token.unwrap_or_default(),
        )
    }
}
