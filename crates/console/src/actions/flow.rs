//! The steps that every action shares: form, preview and confirmation.
//!
//! Preview and Confirm run the same command. The ledger saves it only if the digest of its preview
//! equals the digest that the preview page submitted. The idempotency key is created when the form
//! is opened, so resubmitting any of its pages has no further effect.

use std::{sync::Arc, time::Duration};

use askama::Template;
use axum::{
    extract::{Path, State},
    http::StatusCode,
    routing::{MethodRouter, get},
};
use roomnight_domain::{
    booking::Booking,
    payment::Failure,
    types::{DomainError, LongText},
};
use roomnight_ledger::{Confirmation, ConfirmationStatus, Error};
use roomnight_starter::{Call, OperationResult};

use super::{
    action::{Action, LedgerResult},
    card,
    preview::{Preview, PreviewContext},
};
use crate::{
    auth::{AuthenticatedForm, StaffSession},
    banner::{self, FIRST_OPERATION},
    booking_context::BookingContext,
    display,
    fields::Fields,
    input::{Input, InputKind, merge_concurrent_edits},
    layout::Layout,
    paths::build_booking_path,
    response::{Result, get_form_status, redirect, render},
    state::Console,
};

/// How long to wait for the operations that follow from an action, such as a refund.
const FOLLOW_UP_TIMEOUT: Duration = Duration::from_secs(5);
const PREVIEW_DIGEST: &str = "preview_digest";

#[derive(Template)]
#[template(path = "action.html")]
struct ActionPage<'a> {
    layout: Layout,
    context: &'a BookingContext,
    title: &'a str,
    warnings: Vec<String>,
    inputs: Vec<Input>,
    preview: Option<Preview>,
    error: Option<String>,
}

enum ActionOutcome {
    DryRun(Preview),
    /// The command was saved now or, if `is_replay`, by an earlier request with the same key.
    Saved {
        outcome: Option<OperationResult>,
        is_replay: bool,
    },
}

pub(super) fn create_route<A: Action>() -> MethodRouter<Console> {
    get(show_form::<A>).post(submit_form::<A>)
}

async fn show_form<A: Action>(
    State(console): State<Console>,
    session: StaffSession,
    Path(id): Path<String>,
    query: Fields,
) -> Result {
    let context = BookingContext::load(console, session, &id).await?;
    if !A::is_offered(&context.booking) {
        return redirect(&build_booking_path(&context.booking));
    }
    render_form::<A>(&context, &query.without("key"), None).await
}

async fn submit_form<A: Action>(
    State(console): State<Console>,
    Path(id): Path<String>,
    AuthenticatedForm(session, fields): AuthenticatedForm,
) -> Result {
    let context = BookingContext::load(console, session, &id).await?;
    match fields.get_text("step") {
        "back" => render_form::<A>(&context, &fields, None).await,
        "confirm" => confirm_action::<A>(&context, &fields).await,
        _ => preview_action::<A>(&context, &fields, None).await,
    }
}

async fn confirm_action<A: Action>(context: &BookingContext, fields: &Fields) -> Result {
    let cause = match run_action::<A>(context, fields, Some(fields.get_text(PREVIEW_DIGEST))).await
    {
        Ok(ActionOutcome::Saved { outcome, is_replay }) => {
            return finish_action::<A>(context, fields, outcome, is_replay).await;
        }
        Err(Error::Refused(DomainError::ProviderBusy { .. })) => "the payment provider is busy",
        // If the error persists, the new preview gets it too and shows it on the form.
        Ok(ActionOutcome::DryRun(_)) | Err(Error::Refused(_)) => "the preview was out of date",
        Err(error) => return Err(error.into()),
    };
    let error =
        format!("Nothing was done, because {cause}. Check this new preview, and confirm again.");
    let id = context.booking.id.to_string();
    let context =
        BookingContext::load(context.console.clone(), context.session.clone(), &id).await?;
    preview_action::<A>(&context, fields, Some(error)).await
}

async fn preview_action<A: Action>(
    context: &BookingContext,
    submitted: &Fields,
    error: Option<String>,
) -> Result {
    let (mut fields, conflicts) = merge_concurrent_edits(&A::list_inputs(context), submitted);
    if !conflicts.is_empty() {
        let error = format!(
            "Nothing was done. Since you opened this form, somebody has changed {}. \
             Preview again to replace that with what you typed.",
            conflicts.join(", and ")
        );
        return render_form::<A>(context, &fields, Some(error)).await;
    }
    let dry_run = async {
        let prepared_inputs = A::prepare_inputs(context, &fields).await?;
        prepared_inputs.iter().for_each(|input| fields.set(&input.name, &input.value));
        Ok((run_action::<A>(context, &fields, None).await?, prepared_inputs))
    };
    let error = match dry_run.await {
        Ok((ActionOutcome::Saved { outcome, .. }, _)) => {
            return finish_action::<A>(context, &fields, outcome, true).await;
        }
        Err(Error::Refused(DomainError::IdempotencyKeyReused)) => {
            let error = "This form has already been confirmed, and the booking's page shows the \
                         result. Preview again only if you mean to act a second time.";
            return render_form::<A>(context, &fields.without("key"), Some(error.into())).await;
        }
        _ if !A::is_offered(&context.booking) => DomainError::InvalidState(
            "nothing was done: the booking has changed, and this is no longer possible".into(),
        ),
        Ok((ActionOutcome::DryRun(preview), _)) if preview.is_empty() => {
            DomainError::InvalidState("that changes nothing".into())
        }
        Ok((ActionOutcome::DryRun(preview), prepared_inputs)) => {
            return render_preview::<A>(context, &fields, preview, prepared_inputs, error).await;
        }
        Err(Error::Refused(error)) => error,
        Err(error) => return Err(error.into()),
    };
    render_form::<A>(context, &fields, Some(format_action_error(context, &error))).await
}

/// Runs the action's command. It is saved only if its preview has `expected_digest`.
async fn run_action<A: Action>(
    context: &BookingContext,
    fields: &Fields,
    expected_digest: Option<&str>,
) -> LedgerResult<ActionOutcome> {
    let reason = A::NEEDS_REASON.then(|| fields.get_text("reason").parse::<LongText>()).transpose();
    let reason = reason.map_err(|error| DomainError::invalid(A::REASON_LABEL, error))?;
    let call = Call::new(context.session.caller.clone(), fields.parse_required("key")?);
    let new_card = card::describe_typed_card(context, fields).await?;
    let note = reason.filter(|_| !A::TAKES_REASON);
    let is_note_a_reason = note.is_some();
    let preview_context =
        Arc::new(PreviewContext { context: context.clone(), new_card, is_note_a_reason });
    let confirmation = Confirmation::new(call.key.clone(), note, {
        let (preview_context, expected_digest) =
            (preview_context.clone(), expected_digest.map(str::to_owned));
        move |changes| {
            expected_digest == Some(preview_context.describe_changes(changes).compute_digest())
        }
    });
    let mut guarded_context = context.clone();
    guarded_context.console.starter =
        context.console.starter.with_confirmation(confirmation.clone());

    let result = A::perform(&guarded_context, fields, &call).await;
    match (result, confirmation.take_status()) {
        (
            Err(Error::Refused(DomainError::VersionConflict)),
            ConfirmationStatus::DryRun(changes),
        ) => Ok(ActionOutcome::DryRun(preview_context.describe_changes(&changes))),
        (result, status) => {
            let is_replay = !matches!(status, ConfirmationStatus::Confirmed);
            Ok(ActionOutcome::Saved { outcome: result?, is_replay })
        }
    }
}

/// Redirects to the booking's page, or renders the form again if the operation failed.
async fn finish_action<A: Action>(
    context: &BookingContext,
    fields: &Fields,
    outcome: Option<OperationResult>,
    is_replay: bool,
) -> Result {
    let operation = outcome.as_ref().and_then(OperationResult::operation);
    if let Some(failure) = operation.and_then(|it| it.failure.as_ref())
        && *failure != Failure::RefundFailed
    {
        let error = banner::describe_failed_request(failure);
        return render_form::<A>(context, &fields.without("key"), Some(error)).await;
    }
    // On a replay, the loaded booking already contains the action's operations.
    let submitted_index = fields.get_text(FIRST_OPERATION).parse().ok().filter(|_| is_replay);
    let first_index = submitted_index.unwrap_or(context.booking.operations.len());
    if !operation.is_some_and(|it| it.is_pending()) {
        let ledger = context.console.ledger();
        let is_finished = |booking: &Booking| {
            booking.operations.iter().skip(first_index).all(|it| it.is_finished())
        };
        ledger
            .watch_booking(&ledger.load_booking(context.booking.id).await?)
            .wait_until(FOLLOW_UP_TIMEOUT, is_finished)
            .await;
    }
    // A second click on Confirm gets the same page as the first.
    let is_resubmission = is_replay && fields.get_text("step") != "confirm";
    redirect(&banner::build_result_path(&context.booking, first_index, is_resubmission))
}

fn list_inputs<A: Action>(context: &BookingContext, fields: &Fields) -> Vec<Input> {
    let reason = Input::new(InputKind::TextArea, "reason", A::REASON_LABEL)
        .with_hint("It goes in the history under your name, and only staff can read it.");
    let inputs = A::list_inputs(context);
    let initial_values: Vec<_> = inputs.iter().filter_map(Input::to_initial_value).collect();
    inputs
        .into_iter()
        .chain(A::NEEDS_REASON.then_some(reason))
        .chain(initial_values)
        .chain([Input::new_idempotency_key()])
        .map(|input| input.with_submitted_value(fields))
        .chain([Input::hidden(FIRST_OPERATION, context.booking.operations.len())])
        .collect()
}

async fn render_form<A: Action>(
    context: &BookingContext,
    fields: &Fields,
    error: Option<String>,
) -> Result {
    let page = ActionPage {
        layout: context.console.load_layout(&context.session, "bookings").await?,
        context,
        title: A::TITLE,
        warnings: A::list_warnings(context),
        inputs: list_inputs::<A>(context, fields),
        preview: None,
        error,
    };
    render(get_form_status(page.error.as_ref()), &page)
}

async fn render_preview<A: Action>(
    context: &BookingContext,
    fields: &Fields,
    mut preview: Preview,
    prepared_inputs: Vec<Input>,
    error: Option<String>,
) -> Result {
    let digest = Input::hidden(PREVIEW_DIGEST, preview.compute_digest());
    let entered = list_inputs::<A>(context, fields).into_iter().filter_map(Input::into_hidden);
    if A::NEEDS_REASON {
        preview.add_fact(A::REASON_LABEL, fields.get_text("reason").trim());
    }
    let status = if error.is_some() { StatusCode::CONFLICT } else { StatusCode::OK };
    let page = ActionPage {
        layout: context.console.load_layout(&context.session, "bookings").await?,
        context,
        title: A::TITLE,
        warnings: A::list_warnings(context),
        inputs: entered.chain(prepared_inputs).chain([digest]).collect(),
        preview: Some(preview),
        error,
    };
    render(status, &page)
}

/// Formats `error`, with amounts in major units. Its own message has them in minor units.
fn format_action_error(context: &BookingContext, error: &DomainError) -> String {
    match error {
        DomainError::PenaltyChanged { penalty } => {
            format!(
                "The penalty is now {}, so nothing was done. Preview it again.",
                context.format_amount(penalty)
            )
        }
        DomainError::RefundExceedsPaid { refundable } => {
            format!("At most {} can still be refunded.", context.format_amount(refundable))
        }
        other => display::format_error(other),
    }
}
