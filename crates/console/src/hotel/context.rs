//! The hotel that a page works on, and helpers that its pages share.

use axum::{
    extract::{FromRequestParts, RawPathParams},
    http::request::Parts,
};
use roomnight_domain::{
    hotel::HotelConfig,
    types::{Amount, Caller, Code, Date, DomainError, Permission, Timestamp},
};
use roomnight_ledger::{Ledger, Paging};

use crate::{
    auth::StaffSession,
    fields::Fields,
    form::Options,
    layout::Layout,
    paths::HOTELS,
    response::{PageError, Result, parse_id},
    state::Console,
};

/// The path, title and required permission of each section.
pub(super) const SECTIONS: &[(&str, &str, Permission)] = &[
    ("today", "Today", Permission::Support),
    ("calendar", "Calendar", Permission::Support),
    ("rack", "Room rack", Permission::Support),
    ("housekeeping", "Housekeeping", Permission::Support),
    ("waitlist", "Waitlist", Permission::Support),
    ("reports", "Reports", Permission::Support),
    ("imports", "Imports", Permission::Configure),
    ("setup", "Set-up", Permission::Configure),
];

/// The configuration of the hotel in the request's path, and a session that has access to it.
pub(crate) struct HotelContext {
    pub console: Console,
    pub session: StaffSession,
    pub config: HotelConfig,
}

impl FromRequestParts<Console> for HotelContext {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, console: &Console) -> Result<Self> {
        let session = StaffSession::from_request_parts(parts, console).await?;
        let params = RawPathParams::from_request_parts(parts, console).await;
        let params = params.map_err(|_| DomainError::NotFound("page"))?;
        let code = params.iter().find_map(|(name, code)| (name == "hotel").then_some(code));
        let code = parse_id("hotel", code.unwrap_or_default())?;
        let config = console.ledger().hotel_config().get_config(&session.caller, &code).await?;
        Ok(Self { console: console.clone(), session, config })
    }
}

impl HotelContext {
    pub fn caller(&self) -> &Caller {
        &self.session.caller
    }

    pub fn build_path(&self, suffix: &str) -> String {
        format!("{HOTELS}/{}/{suffix}", self.config.code)
    }

    pub async fn load_layout(&self, section: &'static str) -> Result<Layout> {
        Ok(Layout {
            hotel_section: section,
            ..self.console.load_layout(&self.session, "hotels").await?
        })
    }

    pub fn list_sections(&self) -> impl Iterator<Item = (&str, &str)> {
        let permitted = SECTIONS
            .iter()
            .filter(|(.., privilege)| self.caller().require_permission(*privilege).is_ok());
        permitted.map(|&(path, title, _)| (path, title))
    }

    /// Returns the ledger, and the caller and hotel code that its methods take.
    pub fn get_scope(&self) -> (&Ledger, &Caller, &Code) {
        (self.console.ledger(), self.caller(), &self.config.code)
    }

    pub fn can_configure(&self) -> bool {
        self.caller().require_permission(Permission::Configure).is_ok()
    }

    pub fn get_today(&self) -> Date {
        self.config.hotel.today(Timestamp::now())
    }

    pub fn format_amount(&self, amount: Amount) -> String {
        self.config.hotel.currency.format(amount)
    }

    pub fn get_room_type_name<'a>(&'a self, code: &'a Code) -> &'a str {
        self.config.get_room_type_name(code)
    }

    pub fn format_room_types<'a>(&'a self, codes: impl IntoIterator<Item = &'a Code>) -> String {
        codes.into_iter().map(|code| self.get_room_type_name(code)).collect::<Vec<_>>().join(", ")
    }

    pub fn get_plan_name<'a>(&'a self, code: &'a Code) -> &'a str {
        self.config.rate_plans.get(code).map_or(code.as_str(), |it| it.name.as_str())
    }
}

pub(super) fn list_room_type_options(config: &HotelConfig) -> Options {
    config.room_types.iter().map(|(code, it)| (code.to_string(), it.name.to_string())).collect()
}

pub(super) fn list_plan_options(config: &HotelConfig) -> Options {
    config.rate_plans.iter().map(|(code, it)| (code.to_string(), it.name.to_string())).collect()
}

/// Parses the pagination cursor from `query`.
pub(super) fn parse_paging(query: &Fields) -> Result<Paging> {
    Ok(Paging { limit: Some(500), after: query.parse_optional("after")? })
}
