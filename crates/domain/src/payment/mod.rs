//! Operations, and what the payment provider reports about their payments.

mod exchange;
mod operation;
mod provider;

pub use exchange::{Exchange, ExchangeRate};
pub use operation::{
    AMOUNT_TOO_SMALL, DeadlineStatus, Failure, Operation, OperationKind, OperationParams,
    OperationRef, OperationState, OperationStatus,
};
pub use provider::{
    Dispute, DisputeStatus, Intent, IntentDetails, IntentMetadata, IntentStatus, ProviderBacklog,
    ProviderEvent, ProviderRefund, ProviderRefundStatus,
};
