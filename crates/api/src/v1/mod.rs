//! The routes under `/v1`.

mod bookings;
mod calendar;
mod cases;
mod changes;
mod checkout;
mod config_entities;
mod erasure;
mod events;
mod exchange_rates;
mod hotels;
mod imports;
mod mail;
mod offers;
mod provider;
mod refunds;
mod reports;
mod reviews;
mod rooms;
mod search;
mod stays;
mod sync;
mod waitlist;

use axum::{Json, http::StatusCode};
use roomnight_domain::types::Code;
use roomnight_ledger::{Paging, UpsertResult, WithCode};
use serde::Deserialize;
use utoipa::{IntoParams, OpenApi, ToSchema};
use utoipa_axum::router::OpenApiRouter;

use crate::{App, openapi::ApiDocument, problem::Problem};

type Result<T> = std::result::Result<T, Problem>;
type Routes = OpenApiRouter<App>;

pub(crate) fn routes() -> Routes {
    let groups = [
        search::routes(),
        offers::routes(),
        checkout::routes(),
        waitlist::routes(),
        bookings::routes(),
        changes::routes(),
        refunds::routes(),
        stays::routes(),
        erasure::routes(),
        cases::routes(),
        events::routes(),
        mail::routes(),
        reviews::routes(),
        hotels::routes(),
        config_entities::routes(),
        calendar::routes(),
        rooms::routes(),
        imports::routes(),
        sync::routes(),
        reports::routes(),
        exchange_rates::routes(),
        provider::routes(),
    ];
    groups.into_iter().fold(Routes::with_openapi(ApiDocument::openapi()), Routes::merge)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct PageQuery {
    /// The page size. The default is 50.
    #[param(minimum = 1, maximum = 500)]
    limit: Option<u16>,
    /// The `next` value of the previous page.
    after: Option<String>,
}

impl From<PageQuery> for Paging {
    fn from(PageQuery { limit, after }: PageQuery) -> Self {
        Self { limit, after }
    }
}

/// The body of a request that has no parameters.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct EmptyBody {}

fn to_status_code(written: UpsertResult) -> StatusCode {
    if written == UpsertResult::Created { StatusCode::CREATED } else { StatusCode::OK }
}

type PutResult<T> = Result<(StatusCode, Json<WithCode<T>>)>;

fn build_put_response<T>(written: UpsertResult, code: Code, settings: T) -> PutResult<T> {
    Ok((to_status_code(written), Json(WithCode { code, settings })))
}
