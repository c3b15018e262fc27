//! The invariants that must hold after a failover scenario.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use roomnight_testkit::{get_column, wait_until};

use super::guests::PRICE;
use crate::{
    cluster::Cluster,
    records::{AuditReport, Records, group_succeeded_amounts},
};

/// Checks that the ledger and the provider have exactly the `confirmed` bookings, each charged
/// once.
pub async fn check_no_booking_lost(cluster: &Cluster, confirmed: &[String]) -> Result<Vec<String>> {
    let records = Records::read(&cluster.nodes[0], []).await?;
    let expected: BTreeMap<_, _> = confirmed.iter().map(|id| (&**id, vec![PRICE])).collect();
    let stored = records.bookings.iter().filter(|booking| booking.status == "confirmed");
    let stored = stored.map(|booking| (&*booking.id, vec![booking.paid])).collect();
    let charged = group_succeeded_amounts(&records.provider.payment_intents);

    let mut violations: Vec<_> =
        AuditReport::run(cluster.build_command()).await?.format_final_violations().collect();
    for (source, actual) in [("ledger", stored), ("provider", charged)] {
        let ids: BTreeSet<_> = expected.keys().chain(actual.keys()).collect();
        let mismatched = ids.into_iter().filter(|id| expected.get(*id) != actual.get(*id));
        violations
            .extend(mismatched.map(|id| format!("the {source} has {:?} for {id}", actual.get(id))));
    }
    Ok(violations)
}

/// Checks that each payment at the provider is either in the restored ledger or in a case.
pub async fn check_lost_payments_have_cases(cluster: &Cluster) -> Result<Vec<String>> {
    let in_flight =
        async || AuditReport::run(cluster.build_command()).await.map(|audit| audit.in_flight);
    wait_until(in_flight, |count| matches!(count, Ok(0))).await?;
    let output =
        tokio::process::Command::from(cluster.build_command()).arg("reconcile").output().await?;
    ensure!(output.status.success(), "reconciliation failed: {output:?}");

    let (node, mut listed, mut after) = (&cluster.nodes[0], BTreeSet::new(), Some(String::new()));
    while let Some(cursor) = after {
        let page =
            node.get(&format!("/cases?type=unknown_payment{cursor}")).await.expect_status(200);
        listed.extend(
            get_column(&page["items"], "subject")
                .iter()
                .filter_map(|subject| subject.as_str().map(String::from)),
        );
        after = page["next"].as_str().map(|next| format!("&after={next}"));
    }
    let records = Records::read(node, []).await?;
    let paid = records.bookings.iter().filter(|booking| booking.paid > 0);
    let known: BTreeSet<_> = paid.flat_map(|booking| booking.intent_ids()).collect();
    let captured =
        records.provider.payment_intents.iter().filter(|intent| intent.status == "succeeded");
    let lost: BTreeSet<_> = captured
        .filter(|intent| !known.contains(&*intent.id))
        .map(|intent| intent.id.clone())
        .collect();
    ensure!(!lost.is_empty(), "expected the restore to lose at least one payment");
    println!(
        "the ledger kept {} payments and lost {}; cases list {}",
        known.len(),
        lost.len(),
        listed.len()
    );

    let unlisted = lost.difference(&listed).map(|id| format!("no case lists {id}"));
    let spurious =
        listed.difference(&lost).map(|id| format!("a case lists {id}, which was not lost"));
    let mischarged = group_succeeded_amounts(&records.provider.payment_intents)
        .into_iter()
        .filter(|(_, amounts)| *amounts != [PRICE]);
    let mischarged = mischarged.map(|(id, amounts)| format!("{id} was charged {amounts:?}"));
    Ok(unlisted.chain(spurious).chain(mischarged).collect())
}
