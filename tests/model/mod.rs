//! Random sequences of commands, against the real ledger and a small model that shares no code with
//! it. A sequence on which they differ is shrunk. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` give a
//! longer run, or another one.

mod booking;
mod commands;
mod ledger_driver;
mod rules;
mod selling;

use std::{cell::RefCell, collections::BTreeSet, env};

use proptest::{
    collection::vec,
    prop_assert_eq,
    test_runner::{Config, RngSeed, TestCaseResult, TestRunner},
};

use self::{commands::Command, ledger_driver::LedgerDriver, rules::Model};
use crate::support::TestApi;

/// The statuses and rejections that the default run must reach, so that it cannot pass trivially.
const REQUIRED_COVERAGE: [&str; 14] = [
    "Held",
    "PendingPayment",
    "Reconciling",
    "Confirmed",
    "Cancelled",
    "Expired",
    "Released",
    "PaymentFailed",
    "SoldOut",
    "BelowSold",
    "WrongState",
    "InProgress",
    "HoldExpired",
    "ExceedsPaid",
];

fn create_runner(cases: u32) -> TestRunner {
    let mut config =
        Config { failure_persistence: None, max_shrink_iters: 2000, ..Config::default() };
    if env::var_os("PROPTEST_CASES").is_none() {
        (config.cases, config.rng_seed) = (cases, RngSeed::Fixed(1));
    }
    TestRunner::new(config)
}

#[test]
fn the_ledger_matches_the_booking_model() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    // There is no worker, so an activity runs only when the sequence contains it.
    let app = runtime.block_on(TestApi::start());
    let seen = RefCell::default();

    let result = create_runner(24).run(&vec(commands::generate_command(), 0..80), |commands| {
        runtime.block_on(compare_with_model(&app, &commands, &seen))
    });

    result.unwrap_or_else(|failure| panic!("{failure}"));
    let missed: Vec<_> =
        REQUIRED_COVERAGE.iter().filter(|label| !seen.borrow().contains(**label)).collect();
    assert!(missed.is_empty(), "no sequence reached {missed:?}");
    assert!(runtime.block_on(app.ledger().reports().recount_nights(&[])).unwrap().is_empty());
}

async fn compare_with_model(
    app: &TestApi,
    commands: &[Command],
    seen: &RefCell<BTreeSet<String>>,
) -> TestCaseResult {
    let (mut driver, mut model) = (LedgerDriver::new(app).await, Model::default());
    for command in commands {
        for action in command.to_actions() {
            let Some(action) = model.resolve_indexes(action) else { continue };
            let expected = model.apply(action);
            prop_assert_eq!(driver.apply(action).await, expected, "the answer to {:?}", action);
            seen.borrow_mut().extend(expected.err().map(|rejection| format!("{rejection:?}")));
            // A read would free the expired nights, and the next command must do that itself.
            if !model.has_just_expired(action) {
                prop_assert_eq!(
                    driver.get_nights().await,
                    model.count_nights(),
                    "the nights after {:?}",
                    action
                );
                if let Some(index) = action.get_booking_index() {
                    let summary = model.get_summary(index);
                    seen.borrow_mut().insert(format!("{:?}", summary.status));
                    prop_assert_eq!(driver.get_summary(index).await, summary, "after {:?}", action);
                }
            }
        }
    }
    for index in 0..model.count_bookings() {
        prop_assert_eq!(
            driver.get_summary(index).await,
            model.get_summary(index),
            "booking {}",
            index
        );
    }
    Ok(())
}
