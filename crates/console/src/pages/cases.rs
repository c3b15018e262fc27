//! The page that lists open cases, and the form that resolves one.

use std::collections::BTreeMap;

use askama::Template;
use axum::{
    extract::{Path, State},
    routing::{get, post},
};
use futures::future::try_join_all;
use roomnight_domain::{
    booking::{Booking, Case},
    types::{DomainError, HotelId, LongText, ShortText},
};
use roomnight_ledger::{CaseFilter, Error, Paging};

use super::search::PAGE_SIZE;
use crate::{
    actions,
    auth::{AuthenticatedForm, StaffSession},
    display,
    fields::Fields,
    layout::Layout,
    paths::{build_booking_path, build_url},
    response::{Result, get_form_status, parse_id, redirect, render},
    state::{Console, Routes},
};

const CASES: &str = "/console/cases";

pub(crate) fn routes() -> Routes {
    Routes::new()
        .route(CASES, get(list_cases))
        .route("/console/cases/{id}/resolve", post(resolve_case))
}

#[derive(Template)]
#[template(path = "cases.html")]
struct CasesPage<'a> {
    layout: Layout,
    rows: Vec<CaseRow>,
    hotel_names: BTreeMap<HotelId, ShortText>,
    next_page_url: Option<String>,
    /// Why a resolution was rejected. The page then shows only that case, and the submitted `note`.
    error: Option<String>,
    note: &'a str,
}

struct CaseRow {
    case: Case,
    booking: Option<Booking>,
}

impl CaseRow {
    async fn load(console: &Console, session: &StaffSession, case: Case) -> Result<Self> {
        let booking = console.ledger().find_booking_of_case(&session.caller, &case).await?;
        Ok(Self { case, booking })
    }

    /// Returns `None` if no money is owed, in which case staff can resolve the case manually.
    fn list_settling_actions(&self) -> Option<Vec<(String, &'static str)>> {
        let booking = self.booking.as_ref()?;
        Some(actions::list_settling_actions(booking, &booking.find_debt(&self.case.problem)?))
    }
}

impl CasesPage<'_> {
    async fn load(console: &Console, session: &StaffSession, cases: Vec<Case>) -> Result<Self> {
        let hotel_names = console.ledger().get_hotel_names_of_cases(&cases).await?;
        let rows =
            try_join_all(cases.into_iter().map(|it| CaseRow::load(console, session, it))).await?;
        let layout = console.load_layout(session, "cases").await?;
        Ok(Self { layout, rows, hotel_names, next_page_url: None, error: None, note: "" })
    }

    fn get_hotel_name(&self, case: &Case) -> &str {
        self.hotel_names.get(&case.id.hotel()).map_or("No hotel", ShortText::as_str)
    }

    fn render_response(&self) -> Result {
        render(get_form_status(self.error.as_ref()), self)
    }
}

async fn list_cases(
    State(console): State<Console>,
    session: StaffSession,
    fields: Fields,
) -> Result {
    let paging = Paging { limit: Some(PAGE_SIZE), after: fields.parse_optional("after")? };
    let page =
        console.ledger().list_cases(&session.caller, &CaseFilter::default(), &paging).await?;
    let next_page_url = page.next.map(|after| build_url(CASES, &[("after", &after)]));
    CasesPage { next_page_url, ..CasesPage::load(&console, &session, page.items).await? }
        .render_response()
}

async fn resolve_case(
    State(console): State<Console>,
    Path(id): Path<String>,
    AuthenticatedForm(session, fields): AuthenticatedForm,
) -> Result {
    let (ledger, caller, id) = (console.ledger(), &session.caller, parse_id("case", &id)?);
    let resolution = async {
        let note: LongText = fields.parse_required("note")?;
        let case = ledger.resolve_case(caller, id, Some(&note)).await?;
        if case.note.as_deref() != Some(note.as_str()) {
            let reason = "this case had already been resolved, so your note was not saved";
            return Err(DomainError::InvalidState(reason.into()).into());
        }
        Ok(())
    };
    let error = match resolution.await {
        Ok(()) => return redirect(CASES),
        Err(Error::Refused(error)) => Some(display::format_error(&error)),
        Err(error) => return Err(error.into()),
    };
    let page =
        CasesPage::load(&console, &session, vec![ledger.get_case(caller, id).await?]).await?;
    CasesPage { error, note: fields.get_text("note"), ..page }.render_response()
}
