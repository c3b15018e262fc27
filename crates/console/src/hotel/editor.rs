//! The page that renders a `Form`, and optimistic locking for the configuration that it edits.

use askama::Template;
use roomnight_domain::types::{Caller, Code, DomainError};
use roomnight_ledger::{ConfigItem, Error, Ledger};

use super::context::HotelContext;
use crate::{
    fields::Fields,
    form::{Form, Group},
    input::{Input, InputKind},
    layout::Layout,
    response::{Result, get_form_status, render},
};

pub(super) type LedgerResult<T = ()> = std::result::Result<T, Error>;
/// The ledger, the caller and the hotel's code.
pub(super) type Scope<'a> = (&'a Ledger, &'a Caller, &'a Code);

/// Runs `update`, which reads `item` and writes it through the ledger that it is given. If `item`
/// changes before the write gets the hotel's lock, `update` runs again on the new value.
pub(super) async fn update_config_item<F: Future<Output = LedgerResult>>(
    (ledger, caller, hotel): Scope<'_>,
    item: ConfigItem,
    update: impl Fn(Ledger) -> F,
) -> LedgerResult {
    match update(ledger.with_config_version(caller, hotel, item.clone()).await?).await {
        Err(Error::Refused(DomainError::VersionConflict)) => {
            update(ledger.with_config_version(caller, hotel, item).await?).await
        }
        result => result,
    }
}

#[derive(Template)]
#[template(path = "hotel/editor.html")]
pub(super) struct Editor<'a> {
    layout: Layout,
    /// `None` on the form that creates a hotel.
    context: Option<&'a HotelContext>,
    title: &'a str,
    groups: Vec<(&'a Group, Vec<Vec<Input>>)>,
    error: Option<String>,
    pub facts: Vec<(&'static str, String)>,
    pub hidden: Vec<Input>,
    pub button: &'static str,
    pub can_delete: bool,
    back: String,
}

impl<'a> Editor<'a> {
    /// `failed` is the submitted fields and their error. A domain error is shown on the form, and
    /// any other error is returned.
    pub fn new(
        layout: Layout,
        context: Option<&'a HotelContext>,
        form: &'a Form,
        failed: Option<(Fields, Error)>,
        back: String,
    ) -> Result<Self> {
        let (submitted, error) = match failed {
            Some((submitted, Error::Refused(error))) => {
                (Some(submitted), Some(form.format_error(&error)))
            }
            Some((_, error)) => return Err(error.into()),
            None => (None, None),
        };
        Ok(Self {
            layout,
            context,
            title: &form.title,
            groups: form.build_inputs(submitted.as_ref()),
            error,
            facts: Vec::new(),
            hidden: vec![form.create_etag_input(submitted.as_ref())],
            button: "Save",
            can_delete: false,
            back,
        })
    }

    pub fn render_response(&self) -> Result {
        render(get_form_status(self.error.as_ref()), self)
    }
}

impl HotelContext {
    /// Creates the editor for `form`. Its "Go back" link leads to `section`.
    pub(super) async fn create_editor<'a>(
        &'a self,
        section: &'static str,
        form: &'a Form,
        failed: Option<(Fields, Error)>,
    ) -> Result<Editor<'a>> {
        Editor::new(
            self.load_layout(section).await?,
            Some(self),
            form,
            failed,
            self.build_path(section),
        )
    }
}
