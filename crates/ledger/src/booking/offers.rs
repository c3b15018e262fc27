//! Availability queries: offers, the days of a date picker, and alternatives to a sold-out stay.

use roomnight_domain::{
    hotel::{DateRange, HotelConfig},
    pricing::{
        Catalogue, CatalogueScope, DatePickerDay, Offer, OfferQuery, QuoteRequest, SearchCriteria,
        SoldOutQuery,
    },
    types::{Caller, Code, Currency, DomainError, Principal, QuoteId, Stay},
};

use crate::{Error, Ledger, Result};

impl Ledger {
    pub async fn list_offers(
        &self,
        caller: &Caller,
        hotel: &Code,
        enquiry: &OfferQuery,
        stay: Stay,
    ) -> Result<(Currency, Vec<Offer>)> {
        let catalogue = self.load_offer_catalogue(caller, hotel, enquiry, stay).await?;
        Ok((
            catalogue.config.hotel.currency,
            catalogue.list_offers(&caller.principal, enquiry, stay)?,
        ))
    }

    pub async fn list_calendar_days(
        &self,
        caller: &Caller,
        hotel: &Code,
        enquiry: &OfferQuery,
        range: DateRange,
    ) -> Result<(Currency, Vec<DatePickerDay>)> {
        range.check("through")?;
        let span = Stay { check_in: range.from, check_out: range.through.plus_days(1) };
        // Whether a guest can check out on the first day depends on the night before it.
        let wider = Stay { check_in: span.check_in.plus_days(-1), ..span };
        let catalogue = self.load_offer_catalogue(caller, hotel, enquiry, wider).await?;
        Ok((
            catalogue.config.hotel.currency,
            catalogue.list_days(&caller.principal.channel, enquiry, span),
        ))
    }

    async fn load_offer_catalogue(
        &self,
        caller: &Caller,
        hotel: &Code,
        enquiry: &OfferQuery,
        stay: Stay,
    ) -> Result<Catalogue> {
        let hotel_id = self.authorize_hotel(caller, hotel).await?;
        let _permit = self.admission.acquire_read_permit(hotel_id).await?;
        self.expire_hotel_holds(hotel_id).await?;
        let scope =
            |config: &HotelConfig| enquiry.build_scope(config, &caller.principal.channel, stay);
        Ok(self.load_catalogue(hotel, None, &scope).await?.catalogue)
    }

    /// If `result` is a sold-out error, adds alternatives to the stay of the quote `id`.
    pub(crate) async fn add_quote_alternatives<T>(
        &self,
        caller: &Caller,
        id: QuoteId,
        result: Result<T>,
    ) -> Result<T> {
        match result {
            Err(error) if error.is_sold_out() => Err(match self.find_quote(id).await? {
                Some(quote) => {
                    let seller =
                        Principal { channel: quote.channel.clone(), ..caller.principal.clone() };
                    self.add_alternatives(&seller, &quote.hotel, &quote.to_request(), error).await
                }
                None => error,
            }),
            result => result,
        }
    }

    /// If `error` is a sold-out error, adds alternatives to the stay in `request`.
    pub(crate) async fn add_alternatives(
        &self,
        principal: &Principal,
        hotel: &Code,
        request: &QuoteRequest,
        error: Error,
    ) -> Error {
        let Error::Refused(DomainError::InventoryUnavailable { nights, unpriced, .. }) = error
        else {
            return error;
        };
        let scope = |config: &HotelConfig| {
            Ok(request.build_alternatives_scope(config).unwrap_or_else(CatalogueScope::empty))
        };
        match self.load_catalogue(hotel, None, &scope).await {
            Ok(found) => {
                let alternatives = found.catalogue.find_alternatives(principal, request, &nights);
                let missed = SearchCriteria::from_request(request)
                    .map(|trip| SoldOutQuery { hotel: hotel.clone(), criteria: trip });
                DomainError::InventoryUnavailable {
                    nights,
                    unpriced,
                    alternatives,
                    sold_out_query: missed.map(Box::new),
                }
                .into()
            }
            Err(error) => error,
        }
    }
}
