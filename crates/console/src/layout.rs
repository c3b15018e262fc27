//! The data that `layout.html` needs on every page.

use roomnight_domain::types::Actor;

use crate::{auth::StaffSession, response::Result, state::Console};

const MAX_CASE_COUNT: u16 = 99;

/// The data of the navigation bar at the top of each page.
pub(crate) struct Layout {
    /// The current section of the console.
    pub section: &'static str,
    /// The current section of a hotel's pages. It is empty on other pages.
    pub hotel_section: &'static str,
    pub actor: Actor,
    pub csrf: String,
    pub open_cases: Option<String>,
}

impl Console {
    pub(crate) async fn load_layout(
        &self,
        session: &StaffSession,
        section: &'static str,
    ) -> Result<Layout> {
        let open_cases =
            match self.ledger().count_open_cases(&session.caller, MAX_CASE_COUNT + 1).await? {
                0 => None,
                count if count > MAX_CASE_COUNT.into() => Some(format!("{MAX_CASE_COUNT}+")),
                count => Some(count.to_string()),
            };
        Ok(Layout {
            section,
            hotel_section: "",
            actor: session.caller.actor(),
            csrf: session.token.compute_csrf_token(),
            open_cases,
        })
    }
}
