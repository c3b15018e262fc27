//! How replay reports a change to the booking workflow.

use std::time::Duration;

use roomnight_activities::{OperationActivities, PaymentActivities};
use roomnight_domain::{payment::OperationState, types::Amount};
use roomnight_worker::replay::{Mismatch, Replayer, get_activity_type};
use roomnight_workflows::WorkflowInput;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{LocalActivityOptions, WorkflowContext, WorkflowDefinitions, WorkflowResult};

use super::{get_history_directory, read_history};

#[derive(Clone, Copy)]
enum Instruction {
    Open,
    CreateIntent,
    Authorize,
    Pin,
    Capture,
    Confirm,
    Sleep,
    SleepIfPatched,
    Panic,
}
use Instruction::*;

/// A booking workflow that executes the instructions in `script`.
#[workflow]
#[derive(Default)]
struct ScriptedWorkflow {
    script: &'static [Instruction],
}

#[workflow_methods]
impl ScriptedWorkflow {
    #[run(name = "booking")]
    async fn run(
        ctx: &mut WorkflowContext<Self>,
        input: WorkflowInput,
    ) -> WorkflowResult<OperationState> {
        let operation_ref = input.operation_ref;
        macro_rules! step {
            ($step:expr, $input:expr) => {{
                let id = LocalActivityOptions::builder()
                    .activity_id(operation_ref.operation_id.to_string());
                let _ = ctx.execute_local_activity($step, $input, id.build()).await;
            }};
        }
        for line in ctx.state(|workflow| workflow.script) {
            match line {
                Open => step!(OperationActivities::get_operation_state, operation_ref),
                CreateIntent => step!(PaymentActivities::create_intent, operation_ref),
                Authorize => step!(PaymentActivities::authorize_payment, operation_ref),
                Pin => step!(OperationActivities::pin_operation, operation_ref),
                Capture => step!(PaymentActivities::capture_payment, operation_ref),
                Confirm => {
                    step!(OperationActivities::complete_operation, (operation_ref, Amount::ZERO))
                }
                SleepIfPatched if !ctx.patched("sleep-before-pin") => {}
                Sleep | SleepIfPatched => _ = ctx.timer(Duration::from_secs(1)).await,
                Panic => panic!("a fault in the workflow"),
            }
        }
        Ok(OperationState::Succeeded)
    }
}

async fn replay_script(script: &'static [Instruction]) -> Option<Mismatch> {
    let mut workflows = WorkflowDefinitions::new();
    workflows.register_workflow_run_with_factory(move || ScriptedWorkflow { script }).unwrap();
    let history = read_history(&get_history_directory("paid").join("1-booking.json"));
    Replayer::new(workflows).unwrap().replay(&history).await.unwrap()
}

async fn find_first_mismatch(script: &'static [Instruction]) -> String {
    get_activity_type(&replay_script(script).await.unwrap().event).unwrap()
}

#[tokio::test]
async fn the_same_steps_replay() {
    assert_eq!(replay_script(&[Open, CreateIntent, Authorize, Pin, Capture, Confirm]).await, None);
}

#[tokio::test]
async fn two_swapped_steps_fail_at_the_first() {
    let mismatch =
        replay_script(&[Open, CreateIntent, Authorize, Capture, Pin, Confirm]).await.unwrap();

    assert!(mismatch.to_string().starts_with("event 8 (MarkerRecorded pin) differs"), "{mismatch}");
}

#[tokio::test]
async fn a_dropped_step_fails_where_it_was() {
    assert_eq!(
        find_first_mismatch(&[Open, Authorize, Pin, Capture, Confirm]).await,
        "create_intent"
    );
    assert_eq!(
        find_first_mismatch(&[Open, CreateIntent, Authorize, Pin, Capture]).await,
        "confirm"
    );
}

#[tokio::test]
async fn a_step_added_at_the_end_fails_there() {
    let script = &[Open, CreateIntent, Authorize, Pin, Capture, Confirm, Open];

    let mismatch = replay_script(script).await.unwrap().to_string();

    assert!(mismatch.starts_with("event 11 (WorkflowExecutionCompleted) differs"), "{mismatch}");
}

#[tokio::test]
async fn an_added_wait_fails_unless_a_patch_guards_it() {
    let bare = &[Open, CreateIntent, Authorize, Sleep, Pin, Capture, Confirm];
    let guarded = &[Open, CreateIntent, Authorize, SleepIfPatched, Pin, Capture, Confirm];

    assert_eq!(find_first_mismatch(bare).await, "pin");
    assert_eq!(replay_script(guarded).await, None);
}

#[tokio::test]
async fn a_panic_is_a_mismatch() {
    let mismatch = replay_script(&[Open, Panic]).await.unwrap();

    assert!(mismatch.reason.contains("a fault in the workflow"), "{mismatch}");
}
