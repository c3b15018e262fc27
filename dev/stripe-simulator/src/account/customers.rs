//! Customers, to which saved cards are attached.

use std::io;

use super::{Account, Change};
use crate::error::ApiError;
use crate::objects::{Customer, Metadata};
use crate::token::generate_token;

impl Account {
    pub fn create_customer(&mut self, metadata: Metadata) -> io::Result<Customer> {
        let id = generate_token("cus_");
        let customer =
            Customer { id, created: self.now, metadata, livemode: false, deleted: false };
        self.record_change(Change::Customer(customer.clone()))?;
        Ok(customer)
    }

    /// Deletes a customer, which makes its cards unusable. Its payments can still be captured and
    /// refunded.
    pub fn delete_customer(&mut self, id: &str) -> Result<Customer, ApiError> {
        let customer = Customer { deleted: true, ..self.get_active_customer(id)? };
        self.record_change(Change::Customer(customer.clone()))?;
        Ok(customer)
    }

    /// Returns an error if `id` names an unknown or deleted customer.
    pub(super) fn check_customer(&self, id: Option<&str>) -> Result<(), ApiError> {
        let Some(id) = id else { return Ok(()) };
        self.get_active_customer(id).map(drop).map_err(|error| error.with_param("customer"))
    }

    pub(super) fn get_active_customer(&self, id: &str) -> Result<Customer, ApiError> {
        let customer = self.customers().find(id)?.filter(|customer| !customer.deleted);
        customer.ok_or_else(|| ApiError::not_found("customer", id))
    }
}
