//! The subcommands of `roomnight booking`, and the API request that each one sends.

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use roomnight_domain::types::{BookingId, Code, QuoteId, RefundId, RoomId};
use serde_json::{Value, json};

use super::{
    arguments::{CardArgs, StayArgs},
    print,
};
use crate::client::ApiClient;

#[derive(Subcommand)]
pub enum Action {
    /// Price a stay
    Quote {
        #[arg(long)]
        hotel: Code,
        #[command(flatten)]
        stay: StayArgs,
        #[arg(long)]
        guest_ref: Option<String>,
        #[arg(long)]
        promo_code: Option<Code>,
    },
    /// Hold a quote's rooms
    Hold { quote: QuoteId },
    /// Release a hold
    Release { booking: BookingId },
    /// Pay for a hold, or hold and pay for a quote
    Pay {
        /// bk_… or qt_…
        hold_or_quote: String,
        #[arg(long)]
        name: String,
        #[arg(long)]
        email: String,
        #[command(flatten)]
        card: CardArgs,
    },
    /// Show a booking
    Show { booking: BookingId },
    /// Show what happened to a booking
    History { booking: BookingId },
    /// Cancel a booking, or some of its rooms
    Cancel(CancelArgs),
    /// Change a booking's dates or rooms
    Modify(ModifyArgs),
    /// Refund an amount as goodwill
    Refund(GoodwillArgs),
    /// Lower the balance due, moving no money
    Credit(GoodwillArgs),
    /// Send a failed refund again
    RetryRefund { booking: BookingId, refund: RefundId },
    /// Record that a failed refund was paid another way
    SettleRefund {
        booking: BookingId,
        refund: RefundId,
        /// How the guest was paid, such as a bank transfer's number
        #[arg(long)]
        reference: String,
    },
}

#[derive(Args)]
pub struct CancelArgs {
    booking: BookingId,
    /// Only this room. Can be repeated
    #[arg(long = "room", value_name = "ROOM_ID")]
    rooms: Vec<RoomId>,
    /// The reason, which is recorded in the history
    #[arg(long)]
    reason: Option<String>,
    /// Fail if the penalty is higher than this, in minor units
    #[arg(long)]
    max_penalty: Option<i64>,
    /// Charge no penalty on the rooms that this cancels
    #[arg(long)]
    waive_penalty: bool,
    /// The hotel cancels, which waives every penalty
    #[arg(long)]
    by_hotel: bool,
    /// Only show what it would cost
    #[arg(long)]
    preview: bool,
}

#[derive(Args)]
pub struct ModifyArgs {
    booking: BookingId,
    #[command(flatten)]
    stay: StayArgs,
    #[command(flatten)]
    card: CardArgs,
    /// Only show what it would cost
    #[arg(long)]
    preview: bool,
    /// Apply the change that --preview quoted. Required to repeat the command with the same --key
    #[arg(long, conflicts_with_all = ["stay", "preview"])]
    quote: Option<QuoteId>,
}

#[derive(Args)]
pub struct GoodwillArgs {
    booking: BookingId,
    /// In minor units, such as cents
    #[arg(long)]
    amount: i64,
    /// The reason, which is recorded in the history
    #[arg(long)]
    reason: String,
}

/// The API's response, and the function that formats it.
type ActionResponse = (Value, fn(&Value) -> String);

fn build_booking_path(booking: BookingId, action: &str) -> String {
    format!("bookings/{booking}/{action}")
}

impl Action {
    pub async fn send(self, api: &ApiClient) -> Result<ActionResponse> {
        let booking = match self {
            Self::Quote { hotel, stay, guest_ref, promo_code } => {
                let request =
                    json!({"hotel": hotel, "guest_ref": guest_ref, "promo_code": promo_code});
                return Ok((stay.request_quote(api, request).await?, print::format_quote));
            }
            Self::History { booking } => {
                return Ok((
                    api.get(&build_booking_path(booking, "history")).await?,
                    print::format_history,
                ));
            }
            Self::Cancel(cancellation) => return cancellation.send(api).await,
            Self::Modify(change) => return change.send(api).await,
            Self::Show { booking } => api.get(&format!("bookings/{booking}")).await?,
            Self::Hold { quote } => {
                api.post_idempotently("holds", json!({"quote_id": quote})).await?
            }
            Self::Release { booking } => api.delete(&format!("holds/{booking}")).await?,
            Self::Pay { hold_or_quote, name, email, card } => {
                let field =
                    if hold_or_quote.starts_with(QuoteId::PREFIX) { "quote_id" } else { "hold_id" };
                let request =
                    json!({field: hold_or_quote, "guest": {"name": name, "email": email}});
                api.post_idempotently("bookings", card.add_to(request)).await?
            }
            Self::Refund(goodwill) => goodwill.send(api, "refunds").await?,
            Self::Credit(goodwill) => goodwill.send(api, "credits").await?,
            Self::RetryRefund { booking, refund } => {
                api.post_idempotently(
                    &build_booking_path(booking, &format!("refunds/{refund}/retry")),
                    json!({}),
                )
                .await?
            }
            Self::SettleRefund { booking, refund, reference } => {
                let path = build_booking_path(booking, &format!("refunds/{refund}/settle"));
                api.post_idempotently(&path, json!({"reference": reference})).await?
            }
        };
        Ok((booking, print::format_booking))
    }
}

impl CancelArgs {
    async fn send(self, api: &ApiClient) -> Result<ActionResponse> {
        let Self { booking, rooms, reason, max_penalty, waive_penalty, by_hotel, preview } = self;
        let (path, by) =
            (build_booking_path(booking, "cancellation"), if by_hotel { "hotel" } else { "guest" });
        let room_ids =
            (!rooms.is_empty()).then(|| Vec::from_iter(rooms.iter().map(RoomId::to_string)));
        if preview {
            let rooms =
                room_ids.map(|ids| format!("&room_ids={}", ids.join(","))).unwrap_or_default();
            let path = format!("{path}?by={by}&waive_penalty={waive_penalty}{rooms}");
            return Ok((api.get(&path).await?, print::format_cancellation));
        }
        let request = json!({"room_ids": room_ids, "reason": reason, "max_penalty": max_penalty, "waive_penalty": waive_penalty, "by": by});
        Ok((api.post_idempotently(&path, request).await?, print::format_booking))
    }
}

impl ModifyArgs {
    async fn send(self, api: &ApiClient) -> Result<ActionResponse> {
        let Self { booking, stay, card, preview, quote } = self;
        ensure!(
            quote.is_some() || !stay.is_empty(),
            "nothing to change: give --check-in, --check-out, --room, --extra or --quote"
        );
        let quote = match quote {
            Some(id) => json!({"id": id}),
            None => stay.request_quote(api, json!({"booking_id": booking})).await?,
        };
        if preview {
            return Ok((quote, print::format_quote));
        }
        let quote_id = quote["id"].as_str().unwrap_or_default();
        let request = card.add_to(json!({"quote_id": quote_id}));
        let changed =
            api.post_idempotently(&build_booking_path(booking, "modifications"), request).await;
        Ok((
            changed.with_context(|| format!("changing by --quote {quote_id}"))?,
            print::format_booking,
        ))
    }
}

impl GoodwillArgs {
    async fn send(self, api: &ApiClient, action: &str) -> Result<Value> {
        let Self { booking, amount, reason } = self;
        api.post_idempotently(
            &build_booking_path(booking, action),
            json!({"amount": amount, "reason": reason}),
        )
        .await
    }
}
