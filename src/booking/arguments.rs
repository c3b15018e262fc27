//! The arguments that several `roomnight booking` subcommands share.

use anyhow::{Context, Result, bail};
use clap::Args;
use roomnight_domain::{
    pricing::{ExtraRequest, RoomRequest},
    types::Date,
};
use serde_json::{Value, json};

use crate::client::ApiClient;

#[derive(Args)]
#[group(id = "stay")]
pub struct StayArgs {
    /// The day of arrival
    #[arg(long, value_name = "YYYY-MM-DD")]
    check_in: Option<Date>,
    /// The day of departure
    #[arg(long, value_name = "YYYY-MM-DD")]
    check_out: Option<Date>,
    /// Such as double:flex, for 2 adults, or double:flex:2:4,9 with two children. Can be repeated.
    /// In a change, put rm_…= before it to change that room; otherwise it is added
    #[arg(long = "room", value_name = "TYPE:PLAN[:ADULTS[:AGES]]", value_parser = parse_room)]
    rooms: Vec<RoomRequest>,
    /// An extra for every room, such as breakfast or parking:2. Can be repeated
    #[arg(long = "extra", value_name = "CODE[:QUANTITY]", value_parser = parse_extra)]
    extras: Option<Vec<ExtraRequest>>,
    /// Allow rate plans for members
    #[arg(long)]
    member: bool,
}

#[derive(Args)]
pub struct CardArgs {
    /// The provider's token, such as pm_card_visa
    #[arg(long)]
    card: Option<String>,
    /// The URL to which the guest returns after 3-D Secure
    #[arg(long)]
    return_url: Option<String>,
}

impl StayArgs {
    pub fn is_empty(&self) -> bool {
        self.check_in.is_none()
            && self.check_out.is_none()
            && self.rooms.is_empty()
            && self.extras.is_none()
    }

    pub async fn request_quote(self, api: &ApiClient, mut request: Value) -> Result<Value> {
        request["check_in"] = json!(self.check_in);
        request["check_out"] = json!(self.check_out);
        request["rooms"] = json!(self.rooms);
        request["extras"] = json!(self.extras);
        request["member"] = json!(self.member);
        api.post("quotes", request).await
    }
}

impl CardArgs {
    pub fn add_to(self, mut request: Value) -> Value {
        request["payment_method"] = json!(self.card);
        request["return_url"] = json!(self.return_url);
        request
    }
}

fn parse_extra(text: &str) -> Result<ExtraRequest> {
    let (code, quantity) = text.split_once(':').unwrap_or((text, "1"));
    let quantity = quantity.parse().context("QUANTITY must be a number")?;
    Ok(ExtraRequest { code: code.parse()?, quantity: Some(quantity) })
}

fn parse_room(text: &str) -> Result<RoomRequest> {
    let (id, text) = text.split_once('=').map_or((None, text), |(id, rest)| (Some(id), rest));
    let parts: Vec<_> = text.split(':').collect();
    let ([room_type, rate_plan, rest @ ..], ..=4) = (&parts[..], parts.len()) else {
        bail!("must be TYPE:PLAN[:ADULTS[:AGES]]")
    };
    let adults =
        rest.first().map(|adults| adults.parse()).transpose().context("ADULTS must be a number")?;
    let ages = rest
        .get(1)
        .map(|ages| ages.split(',').filter(|age| !age.is_empty()).map(str::parse).collect());
    Ok(RoomRequest {
        id: id.map(str::parse).transpose()?,
        room_type: Some(room_type.parse()?),
        rate_plan: Some(rate_plan.parse()?),
        adults: adults.or(id.is_none().then_some(2)),
        child_ages: ages.transpose().context("AGES must be numbers, separated by commas")?,
        extras: None,
    })
}
