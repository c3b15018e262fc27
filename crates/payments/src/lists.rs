//! Reads Stripe's paginated lists, which are ordered newest first.

use roomnight_domain::{
    payment::{Dispute, Intent, IntentDetails, ProviderEvent, ProviderRefund},
    types::{ProviderId, Timestamp},
};
use serde::Deserialize;

use crate::{
    Error, Stripe,
    cards::is_setup_intent,
    objects::{DisputeObject, EVENT_TYPES, EventObject, IntentObject, RefundObject, StripeObject},
    transport::Form,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ListPage<T> {
    pub items: Vec<T>,
    /// Pass it as `after` for the next page.
    pub next: Option<ProviderId>,
}

#[derive(Deserialize)]
struct List<T> {
    data: Vec<T>,
    has_more: bool,
}

impl Stripe {
    /// Lists one page of the events since `since`, or of all that Stripe retains (30 days).
    pub async fn list_events(
        &self,
        since: Option<Timestamp>,
        after: Option<&ProviderId>,
    ) -> Result<ListPage<ProviderEvent>, Error> {
        let since = since.map(|since| since.as_second().to_string());
        let mut query = EVENT_TYPES.map(|name| ("types[]", name)).to_vec();
        query.extend(since.as_deref().map(|since| ("created[gte]", since)));
        self.fetch_page::<EventObject>("events", &query, after).await
    }

    /// Lists one page of the account's payment intents.
    pub async fn list_intents(
        &self,
        after: Option<&ProviderId>,
    ) -> Result<ListPage<Intent>, Error> {
        self.fetch_page::<IntentObject>("payment_intents", &[], after).await
    }

    /// Lists the refunds of `intent_id`, or of the whole account if it is `None`.
    pub async fn list_refunds(
        &self,
        intent_id: Option<&ProviderId>,
    ) -> Result<Vec<ProviderRefund>, Error> {
        self.fetch_all_pages::<RefundObject>("refunds", intent_id).await
    }

    /// Lists the disputes of `intent_id`, or of the whole account if it is `None`.
    pub async fn list_disputes(
        &self,
        intent_id: Option<&ProviderId>,
    ) -> Result<Vec<Dispute>, Error> {
        self.fetch_all_pages::<DisputeObject>("disputes", intent_id).await
    }

    /// Returns the intent id of the refund or dispute `id`. An intent's id is returned without a
    /// call.
    pub async fn find_intent_id(&self, id: &ProviderId) -> Result<Option<ProviderId>, Error> {
        #[derive(Deserialize)]
        struct IntentReference {
            payment_intent: Option<ProviderId>,
        }
        let collection = match id.as_str().split('_').next() {
            Some("re" | "pyr") => "refunds",
            Some("dp" | "du" | "pdp") => "disputes",
            _ => return Ok(Some(id.clone())),
        };
        let path = format!("{collection}/{id}");
        Ok(self.get::<IntentReference>(collection, &path, &[]).await?.payment_intent)
    }

    /// Adds its refunds and disputes to `intent`.
    pub async fn get_intent_details(&self, intent: Intent) -> Result<IntentDetails, Error> {
        if is_setup_intent(&intent.id) {
            return Ok(IntentDetails { intent, refunds: Vec::new(), disputes: Vec::new() });
        }
        let (refunds, disputes) = tokio::try_join!(
            self.list_refunds(Some(&intent.id)),
            self.list_disputes(Some(&intent.id))
        )?;
        Ok(IntentDetails { intent, refunds, disputes })
    }

    /// Reads every page, and returns the items oldest first.
    async fn fetch_all_pages<T: StripeObject>(
        &self,
        path: &'static str,
        intent_id: Option<&ProviderId>,
    ) -> Result<Vec<T::Domain>, Error> {
        let query = Vec::from_iter(intent_id.map(|id| ("payment_intent", id.as_str())));
        let mut all = self.fetch_page::<T>(path, &query, None).await?;
        while let Some(after) = all.next {
            let page = self.fetch_page::<T>(path, &query, Some(&after)).await?;
            all.items.extend(page.items);
            all.next = page.next;
        }
        all.items.reverse();
        Ok(all.items)
    }

    async fn fetch_page<T: StripeObject>(
        &self,
        path: &'static str,
        query: &Form<'_>,
        after: Option<&ProviderId>,
    ) -> Result<ListPage<T::Domain>, Error> {
        let mut query = [query, &[("limit", "100")]].concat();
        query.extend(after.map(|id| ("starting_after", id.as_str())));
        let list: List<T> = self.get(path, path, &query).await?;
        let next = list.data.last().filter(|_| list.has_more).map(|last| last.id().clone());
        Ok(ListPage { items: list.data.into_iter().filter_map(T::into_domain).collect(), next })
    }
}
