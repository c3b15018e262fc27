//! Middleware that shows a form to correct invalid dates in the query string of a hotel's page.

use askama::Template;
use axum::{
    extract::{FromRequestParts, Request, State},
    http::{Method, StatusCode},
    middleware::Next,
};

use super::context::{HotelContext, SECTIONS};
use crate::{
    fields::Fields,
    input::{Input, InputKind},
    layout::Layout,
    response::{RejectedInput, Result, render},
    state::Console,
};

/// The name and label of each date parameter.
const DATE_PARAMETERS: [(&str, &str); 5] = [
    ("date", "Day"),
    ("from", "From"),
    ("through", "Through"),
    ("check_in", "Check-in"),
    ("check_out", "Check-out"),
];

#[derive(Template)]
#[template(path = "hotel/date_error.html")]
struct DateErrorPage<'a> {
    layout: Layout,
    context: &'a HotelContext,
    inputs: Vec<Input>,
    error: Option<String>,
}

/// Replaces the 422 page of a GET request with a form, if the query has a date parameter.
pub(super) async fn show_date_form(
    State(console): State<Console>,
    request: Request,
    next: Next,
) -> Result {
    let (mut parts, body) = request.into_parts();
    let response = next.run(Request::from_parts(parts.clone(), body)).await;
    let rejection = response.extensions().get().filter(|_| parts.method == Method::GET);
    let Some(RejectedInput(message)) = rejection.cloned() else { return Ok(response) };
    let Ok(query) = Fields::from_request_parts(&mut parts, &console).await;
    let to_input = |(name, value): &(String, String)| match DATE_PARAMETERS
        .iter()
        .find(|(parameter, _)| parameter == name)
    {
        Some((_, label)) => {
            Input::new(InputKind::SingleLine("date"), name, *label).with_value(value)
        }
        None => Input::hidden(name, value),
    };
    let inputs: Vec<_> = query.0.iter().map(to_input).collect();
    if inputs.iter().all(|input| input.kind == InputKind::Hidden) {
        return Ok(response);
    }
    let context = HotelContext::from_request_parts(&mut parts, &console).await?;
    let section = SECTIONS.iter().find(|(path, ..)| parts.uri.path().ends_with(path));
    let layout = context.load_layout(section.map_or("", |(path, ..)| path)).await?;
    let page = DateErrorPage { layout, context: &context, inputs, error: Some(message) };
    render(StatusCode::UNPROCESSABLE_ENTITY, &page)
}
