//! The paths through each workflow. The crash driver injects faults into them, and the replay tests
//! record them. Each function's name is also its directory in `tests/histories`.

use std::ops::Range;

use futures::FutureExt;

use super::harness::{ExpectedState, STAY, STAY_FROM_TODAY, Scenario, ScenarioContext};
use crate::support::*;

macro_rules! scenario {
    ($play:ident) => {
        Scenario {
            name: stringify!($play),
            run: |context| $play(context).boxed_local(),
            is_exclusive: false,
            payment: None,
        }
    };
}

pub const SCENARIOS: &[Scenario] = &[
    scenario!(paid),
    scenario!(declined),
    scenario!(approved_in_3d_secure),
    scenario!(expired_in_3d_secure),
    scenario!(released_in_3d_secure),
    scenario!(expired_before_any_call),
    scenario!(authorized_late_for_a_free_room),
    scenario!(authorized_late_for_a_resold_room),
    scenario!(authorization_cancelled_at_the_provider),
    scenario!(lengthened),
    scenario!(shortened),
    scenario!(change_declined),
    scenario!(cancelled),
    scenario!(cancelled_during_a_change),
    scenario!(refund_refused),
    Scenario { payment: PAY_AT_HOTEL_TERMS, ..scenario!(guaranteed_by_a_card) },
    Scenario { payment: PAY_AT_HOTEL_TERMS, ..scenario!(balance_paid) },
    Scenario { payment: PAY_AT_HOTEL_TERMS, ..scenario!(no_show_fee_declined) },
    Scenario { payment: DEPOSIT_TERMS, ..scenario!(captured_at_check_in) },
    Scenario { payment: DEPOSIT_TERMS, ..scenario!(authorized_again_for_a_longer_stay) },
    Scenario { is_exclusive: true, ..scenario!(refunded_in_the_dashboard) },
    Scenario { is_exclusive: true, ..scenario!(offered_to_the_waitlist) },
];

const PAY_AT_HOTEL_TERMS: Option<&str> = Some(r#"{"type": "pay_at_hotel"}"#);
const DEPOSIT_TERMS: Option<&str> =
    Some(r#"{"type": "deposit", "percent": "25", "balance": "check_in"}"#);

fn expect_confirmed(nights: Range<i64>, captured: i64, refunded: i64) -> ExpectedState {
    let money = PaymentTotals { captured, refunded, open: 0 };
    ExpectedState { status: "confirmed", money, counts: Hotel::build_counts(nights, 0, 1) }
}

/// Expects no room to be taken, and no money to have moved.
fn expect_closed(status: &'static str) -> ExpectedState {
    ExpectedState { status, money: PaymentTotals::default(), counts: [].into() }
}

fn expect_cancelled(captured: i64, refunded: i64) -> ExpectedState {
    ExpectedState {
        money: PaymentTotals { captured, refunded, open: 0 },
        ..expect_closed("cancelled")
    }
}

async fn paid(context: &ScenarioContext<'_>) -> ExpectedState {
    context.arm_faults();
    context.pay("visa").await.expect_status(201);
    expect_confirmed(STAY, 20_000, 0)
}

async fn declined(context: &ScenarioContext<'_>) -> ExpectedState {
    context.arm_faults();
    context.pay(DECLINED_CARD).await.expect_problem(402, "PAYMENT_DECLINED");
    ExpectedState { counts: Hotel::build_counts(STAY, 1, 0), ..expect_closed("held") }
}

async fn approved_in_3d_secure(context: &ScenarioContext<'_>) -> ExpectedState {
    context.arm_faults();
    let prompt = context.pay(THREE_D_SECURE_CARD).await.expect_status(202);
    // This ensures that the operation's own workflow is waiting, even if it began in a batch
    // workflow.
    context
        .test_run
        .wait_with_timeout(|progress| progress.finished_activities.contains("check_authorization"))
        .await;
    context.app.provider.answer_challenge(&prompt, "approve").await.expect_status(303);
    expect_confirmed(STAY, 20_000, 0)
}

async fn expired_in_3d_secure(context: &ScenarioContext<'_>) -> ExpectedState {
    context.pause_before("check_authorization", context.pay(THREE_D_SECURE_CARD)).await;
    context.expire_deadline().await;
    context.resume();
    expect_closed("expired")
}

async fn released_in_3d_secure(context: &ScenarioContext<'_>) -> ExpectedState {
    context.pause_before("check_authorization", context.pay(THREE_D_SECURE_CARD)).await;
    context.app.delete(&format!("/holds/{}", get_id(&context.booking))).await.expect_status(200);
    context.resume();
    expect_closed("released")
}

async fn expired_before_any_call(context: &ScenarioContext<'_>) -> ExpectedState {
    context.pause_before("create_intent", context.pay("visa")).await;
    context.expire_deadline().await;
    context.resume();
    expect_closed("expired")
}

async fn authorized_late_for_a_free_room(context: &ScenarioContext<'_>) -> ExpectedState {
    context.pause_before("pin", context.pay("visa")).await;
    context.expire_deadline().await;
    context.resume();
    expect_confirmed(STAY, 20_000, 0)
}

async fn authorized_late_for_a_resold_room(context: &ScenarioContext<'_>) -> ExpectedState {
    context.pause_before("pin", context.pay("visa")).await;
    context.expire_deadline().await;
    context.hotel.hold(STAY).await;
    context.resume();
    ExpectedState { counts: Hotel::build_counts(STAY, 1, 0), ..expect_closed("expired") }
}

async fn authorization_cancelled_at_the_provider(context: &ScenarioContext<'_>) -> ExpectedState {
    context.pause_before("capture", context.pay("visa")).await;
    let cancel = format!("/payment_intents/{}/cancel", context.get_intent_id().await);
    context.app.provider.post(&cancel, &[]).await.expect_status(200);
    context.resume();
    expect_closed("payment_failed")
}

async fn lengthened(context: &ScenarioContext<'_>) -> ExpectedState {
    context.pay("visa").await.expect_status(201);
    context.arm_faults();
    context.prepare_date_change(3..6, "visa").await.await.expect_status(200);
    expect_confirmed(3..6, 30_000, 0)
}

async fn shortened(context: &ScenarioContext<'_>) -> ExpectedState {
    context.pay("visa").await.expect_status(201);
    context.arm_faults();
    context.prepare_date_change(3..4, "visa").await.await.expect_status(200);
    expect_confirmed(3..4, 20_000, 10_000)
}

async fn change_declined(context: &ScenarioContext<'_>) -> ExpectedState {
    context.pay("visa").await.expect_status(201);
    context.pause_before("abandon", context.prepare_date_change(3..6, DECLINED_CARD).await).await;
    context.resume();
    expect_confirmed(STAY, 20_000, 0)
}

async fn cancelled(context: &ScenarioContext<'_>) -> ExpectedState {
    context.pay("visa").await.expect_status(201);
    context.arm_faults();
    context.app.cancel(&context.booking).prefer_wait(60).await.expect_status(200);
    expect_cancelled(20_000, 20_000)
}

/// The cancellation waits for the pinned change, and then refunds both payments.
async fn cancelled_during_a_change(context: &ScenarioContext<'_>) -> ExpectedState {
    context.pay("visa").await.expect_status(201);
    context.pause_before("capture", context.prepare_date_change(3..6, "visa").await).await;
    context.arm_faults();
    context.app.cancel(&context.booking).prefer_wait(0).await.expect_status(202);
    context
        .test_run
        .wait_with_timeout(|progress| progress.finished_activities.contains("cancel"))
        .await;
    context.resume();
    expect_cancelled(30_000, 30_000)
}

/// The provider refunds no charge that is in dispute.
async fn refund_refused(context: &ScenarioContext<'_>) -> ExpectedState {
    context.pay("createDispute").await.expect_status(201);
    context.test_run.update_progress(|progress| progress.gate = Some(("send_refund", false)));
    context.app.cancel(&context.booking).prefer_wait(60).await.expect_status(200);
    context
        .test_run
        .wait_with_timeout(|progress| progress.gate.is_some_and(|(_, is_reached)| is_reached))
        .await;
    context.resume();
    expect_cancelled(20_000, 0)
}

async fn guaranteed_by_a_card(context: &ScenarioContext<'_>) -> ExpectedState {
    context.arm_faults();
    assert_eq!(context.pay("visa").await.expect_status(201)["saved_card"]["last4"], "4242");
    expect_confirmed(STAY_FROM_TODAY, 0, 0)
}

async fn balance_paid(context: &ScenarioContext<'_>) -> ExpectedState {
    context.pay("visa").await.expect_status(201);
    context.arm_faults();
    context
        .app
        .post_command(&context.booking, "payments", json!({"amount": 20_000}))
        .prefer_wait(60)
        .await
        .expect_status(201);
    expect_confirmed(STAY_FROM_TODAY, 20_000, 0)
}

async fn no_show_fee_declined(context: &ScenarioContext<'_>) -> ExpectedState {
    context.pay("chargeCustomerFail").await.expect_status(201);
    context.arm_faults();
    context
        .app
        .post_command(&context.booking, "no-show", json!({}))
        .prefer_wait(0)
        .await
        .expect_status(200);
    expect_closed("no_show")
}

async fn captured_at_check_in(context: &ScenarioContext<'_>) -> ExpectedState {
    context.pay("visa").await.expect_status(201);
    context.wait_until_idle().await;
    context.arm_faults();
    context
        .app
        .post_command(&context.booking, "check-in", json!({}))
        .prefer_wait(0)
        .await
        .expect_status(200);
    ExpectedState { status: "checked_in", ..expect_confirmed(STAY_FROM_TODAY, 20_000, 0) }
}

/// The old authorization is voided, and one for the new balance takes its place.
async fn authorized_again_for_a_longer_stay(context: &ScenarioContext<'_>) -> ExpectedState {
    context.pay("visa").await.expect_status(201);
    context.wait_until_idle().await;
    context.pause_before("void", context.prepare_date_change(0..3, "visa").await).await;
    context.resume();
    ExpectedState {
        money: PaymentTotals { captured: 7_500, refunded: 0, open: 1 },
        ..expect_confirmed(0..3, 0, 0)
    }
}

async fn refunded_in_the_dashboard(context: &ScenarioContext<'_>) -> ExpectedState {
    context.pay("visa").await.expect_status(201);
    let refund = [("payment_intent", &*context.get_intent_id().await), ("amount", "3000")];
    context.app.provider.post("/refunds", &refund).await.expect_status(200);
    context.arm_faults();
    context.app.starter.temporal().run_reconciliation().await.unwrap();
    assert_eq!(context.app.get_booking(&context.booking).await["refunded"], 3000);
    expect_confirmed(STAY, 20_000, 3000)
}

/// The released room goes to the first of two waiting guests, once.
async fn offered_to_the_waitlist(context: &ScenarioContext<'_>) -> ExpectedState {
    context.test_run.update_progress(|progress| progress.gate = Some(("offer_to_next", false)));
    for _ in 0..2 {
        context.hotel.join_waitlist(STAY).await.expect_status(201);
    }
    context.app.delete(&format!("/holds/{}", get_id(&context.booking))).await.expect_status(200);
    context.resume();
    // This waits on the ledger, because the last activities of an earlier test run's offer run can
    // be attributed to this test run.
    let nights = context
        .hotel
        .path(&format!("/inventory?from={0}&through={0}", date_from_today(STAY.start)));
    let set_aside =
        async || context.app.get(&nights).await.expect_status(200)["nights"][0]["set_aside"].take();
    wait_until(set_aside, serde_json::Value::is_null).await;
    assert_eq!(context.hotel.list_waitlist_statuses().await, ["offered", "waiting"]);
    ExpectedState { counts: Hotel::build_counts(STAY, 1, 0), ..expect_closed("released") }
}
