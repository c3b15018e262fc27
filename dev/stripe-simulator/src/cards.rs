//! Stripe's test payment methods.

use super::error::ApiError;

pub const BRAND: &str = "visa";

pub struct Card {
    /// The id that callers send.
    pub token: &'static str,
    /// The last four digits, which are unique among the test cards.
    pub last4: &'static str,
    pub challenge: ChallengePolicy,
    pub charge_decline: Option<Decline>,
    pub setup_decline: Option<Decline>,
    pub post_capture_behavior: PostCaptureBehavior,
}

/// When the issuer requires the cardholder to pass 3-D Secure.
#[derive(Clone, Copy)]
pub enum ChallengePolicy {
    Never,
    /// Required, except for an off-session charge of a card that was set up for off-session use.
    UnlessSetUp,
    Always,
}

#[derive(Clone, Copy)]
pub struct Decline {
    pub code: &'static str,
    pub decline_code: &'static str,
    pub message: &'static str,
}

/// What happens once a charge has been captured.
#[derive(Clone, Copy, PartialEq)]
pub enum PostCaptureBehavior {
    Nothing,
    RefundsStartPending,
    RefundsFailLater,
    Disputed,
}

impl Decline {
    const GENERIC: Self = Self {
        code: "card_declined",
        decline_code: "generic_decline",
        message: "Your card was declined.",
    };
    const INSUFFICIENT_FUNDS: Self = Self {
        code: "card_declined",
        decline_code: "insufficient_funds",
        message: "Your card has insufficient funds.",
    };
    const LOST: Self = Self { decline_code: "lost_card", ..Self::GENERIC };
    const STOLEN: Self = Self { decline_code: "stolen_card", ..Self::GENERIC };
    pub const AUTHENTICATION_REQUIRED: Self = Self {
        code: "authentication_required",
        decline_code: "authentication_required",
        message: "Your card was declined. This payment requires authentication.",
    };
}

static CARDS: [Card; 13] = [
    Card::new("pm_card_visa", "4242"),
    Card::new("pm_card_visa_chargeDeclined", "0002").with_decline(Decline::GENERIC),
    Card::new("pm_card_visa_chargeDeclinedInsufficientFunds", "9995")
        .with_decline(Decline::INSUFFICIENT_FUNDS),
    Card::new("pm_card_visa_chargeDeclinedLostCard", "9987").with_decline(Decline::LOST),
    Card::new("pm_card_visa_chargeDeclinedStolenCard", "9979").with_decline(Decline::STOLEN),
    Card::new("pm_card_chargeCustomerFail", "0341").with_charge_decline(Decline::GENERIC),
    Card::new("pm_card_threeDSecure2Required", "3220").with_challenge(ChallengePolicy::UnlessSetUp),
    Card::new("pm_card_threeDSecureRequiredChargeDeclined", "1629")
        .with_challenge(ChallengePolicy::Always)
        .with_decline(Decline::GENERIC),
    Card::new("pm_card_authenticationRequired", "3184").with_challenge(ChallengePolicy::Always),
    Card::new("pm_card_authenticationRequiredOnSetup", "3155")
        .with_challenge(ChallengePolicy::UnlessSetUp),
    Card::new("pm_card_pendingRefund", "7726")
        .with_post_capture_behavior(PostCaptureBehavior::RefundsStartPending),
    Card::new("pm_card_refundFail", "5126")
        .with_post_capture_behavior(PostCaptureBehavior::RefundsFailLater),
    Card::new("pm_card_createDispute", "0259")
        .with_post_capture_behavior(PostCaptureBehavior::Disputed),
];

impl Card {
    pub fn find_by_token(token: &str) -> Option<&'static Self> {
        CARDS.iter().find(|card| card.token == token)
    }

    pub fn get_by_last4(last4: &str) -> Result<&'static Self, ApiError> {
        CARDS.iter().find(|card| card.last4 == last4).ok_or_else(ApiError::internal)
    }

    const fn new(token: &'static str, last4: &'static str) -> Self {
        Self {
            token,
            last4,
            challenge: ChallengePolicy::Never,
            charge_decline: None,
            setup_decline: None,
            post_capture_behavior: PostCaptureBehavior::Nothing,
        }
    }

    const fn with_challenge(mut self, challenge: ChallengePolicy) -> Self {
        self.challenge = challenge;
        self
    }

    const fn with_decline(mut self, decline: Decline) -> Self {
        self.setup_decline = Some(decline);
        self.with_charge_decline(decline)
    }

    const fn with_charge_decline(mut self, decline: Decline) -> Self {
        self.charge_decline = Some(decline);
        self
    }

    const fn with_post_capture_behavior(mut self, behavior: PostCaptureBehavior) -> Self {
        self.post_capture_behavior = behavior;
        self
    }
}
