//! Compares a booking with the provider's intents, refunds and disputes.

use std::{collections::BTreeMap, time::Duration};

use anyhow::Result;
use backon::Retryable;
use roomnight_domain::{
    booking::{Booking, Payment, PaymentStatus, RefundStatus},
    payment::{Dispute, DisputeStatus, IntentDetails, IntentStatus, ProviderRefundStatus},
    types::{Amount, ProviderId},
};
use roomnight_payments::{Error, Stripe};

use crate::{IntentDetailsById, Rule, Violation, ViolationCollector};

const RETRY_DELAYS_MS: [u64; 4] = [250, 1000, 2000, 4000];

/// Retries `read` after a transient error, which would otherwise fail a long audit.
async fn read_with_retries<T, F: Future<Output = Result<T, Error>>>(
    read: impl Fn() -> F,
) -> Result<T, Error> {
    read.retry(RETRY_DELAYS_MS.into_iter().map(Duration::from_millis))
        .when(|error: &Error| matches!(error, Error::Failed { .. } | Error::Unanswered(_)))
        .await
}

/// Loads every intent that has Roomnight's metadata, with its refunds and disputes.
pub(crate) async fn load_all_intent_details(stripe: &Stripe) -> Result<IntentDetailsById> {
    let (mut details_by_id, mut after) = (IntentDetailsById::new(), None);
    loop {
        let page = read_with_retries(|| stripe.list_intents(after.as_ref())).await?;
        for intent in page.items.into_iter().filter(|intent| intent.metadata.is_some()) {
            details_by_id.insert(
                intent.id.clone(),
                IntentDetails { intent, refunds: Vec::new(), disputes: Vec::new() },
            );
        }
        after = page.next;
        if after.is_none() {
            break;
        }
    }
    for refund in read_with_retries(|| stripe.list_refunds(None)).await? {
        details_by_id
            .entry(refund.intent_id.clone())
            .and_modify(|details| details.refunds.push(refund));
    }
    for dispute in read_with_retries(|| stripe.list_disputes(None)).await? {
        details_by_id
            .entry(dispute.intent_id.clone())
            .and_modify(|details| details.disputes.push(dispute));
    }
    Ok(details_by_id)
}

pub(crate) async fn load_intent_details(
    stripe: &Stripe,
    id: &ProviderId,
) -> Result<Option<IntentDetails>> {
    match read_with_retries(|| async {
        stripe.get_intent_details(stripe.get_intent(id).await?).await
    })
    .await
    {
        Err(Error::NotFound) => Ok(None),
        details => Ok(Some(details?)),
    }
}

/// `booking` must have no work in flight.
pub(crate) fn compare_booking(
    booking: &Booking,
    details_by_id: &IntentDetailsById,
) -> Vec<Violation> {
    let mut collector = ViolationCollector::for_booking(booking);
    let moves_money = |payment: &&Payment| !payment.is_external() && !payment.is_card_setup();
    for payment in booking.payments.iter().filter(moves_money) {
        let Some(id) = &payment.provider_id else {
            let detail = || format!("{} is captured, but has no intent", payment.id);
            collector.require(Rule::Captures, payment.status != PaymentStatus::Captured, detail);
            continue;
        };
        match details_by_id.get(id) {
            Some(details) => compare_payment(&mut collector, booking, payment, details),
            None => {
                collector.require(Rule::Captures, false, || format!("the provider has no {id}"))
            }
        }
    }
    collector.violations
}

fn compare_payment(
    collector: &mut ViolationCollector,
    booking: &Booking,
    payment: &Payment,
    details: &IntentDetails,
) {
    let IntentDetails { intent, refunds, disputes } = details;
    let describe_difference = |what: &str,
                               in_ledger: &dyn std::fmt::Debug,
                               at_provider: &dyn std::fmt::Debug| {
        format!("{}: the ledger has {what} {in_ledger:?}, the provider {at_provider:?}", intent.id)
    };

    let (amount, currency) = payment.get_provider_amount(booking.currency);
    let in_ledger = (payment.status == PaymentStatus::Captured).then(|| currency.format(amount));
    let at_provider = match intent.status {
        IntentStatus::Captured(amount) => Some(intent.currency.format(amount)),
        _ => None,
    };
    collector.require(Rule::Captures, in_ledger == at_provider, || {
        describe_difference("captured", &in_ledger, &at_provider)
    });
    let matches_booking = intent.metadata.and_then(|tag| tag.booking_id) == Some(booking.id);
    collector.require(Rule::Captures, matches_booking, || {
        format!("{} is not for this booking", intent.id)
    });
    let is_final = at_provider.is_some() || intent.status == IntentStatus::Canceled;
    let is_for_check_in =
        booking.is_active() && booking.find_active_authorization() == Some(payment);
    collector.require(Rule::OpenAuthorization, is_final || is_for_check_in, || {
        format!("{} was never cancelled", intent.id)
    });

    let mut in_ledger = BTreeMap::<_, Amount>::new();
    for refund in booking.refunds.iter().filter(|refund| refund.payment_id == payment.id) {
        if refund.status != RefundStatus::Failed && refund.reference.is_none() {
            let sum = in_ledger.entry(refund.provider_id.as_ref()).or_default();
            *sum = *sum + refund.get_provider_amount();
        }
        let is_pending_at_provider = refunds.iter().any(|provider_refund| {
            Some(&provider_refund.id) == refund.provider_id.as_ref()
                && provider_refund.status == ProviderRefundStatus::Pending
        });
        collector.require(
            Rule::Refunds,
            !(refund.status.is_paid() && is_pending_at_provider),
            || format!("{} counts as refunded, but the provider has yet to send it", refund.id),
        );
    }
    let live = refunds.iter().filter(|refund| refund.status != ProviderRefundStatus::Failed);
    let at_provider = live.map(|refund| (Some(&refund.id), refund.amount)).collect();
    collector.require(Rule::Refunds, in_ledger == at_provider, || {
        describe_difference("refunds", &in_ledger, &at_provider)
    });

    let lost = |disputes: &[Dispute]| -> Amount {
        disputes
            .iter()
            .filter(|dispute| dispute.status == DisputeStatus::Lost)
            .map(|dispute| dispute.amount)
            .sum()
    };
    let (in_ledger, at_provider) =
        (lost(&payment.disputes), payment.convert_to_booking_currency(lost(disputes)));
    collector.require(Rule::Disputes, in_ledger == at_provider, || {
        describe_difference("lost disputes", &in_ledger, &at_provider)
    });
}
