//! The domain types that the library's calls take and return.

pub use roomnight_domain::{
    booking::{
        Account, AssignmentRequest, Booking, BookingRequest, BookingStatus, CancellationPrice,
        CancellationRequest, CancellingParty, Goodwill, Guest, ModificationRequest, Payment,
        PaymentRequest, PaymentStatus, Placement, Refund, RefundSettlement, RefundStatus, Room,
        RoomStatus, RoomSwapRequest, StayRequest, Walk,
    },
    hotel::Hotel,
    payment::{Failure, Operation, OperationKind, OperationState, OperationStatus},
    pricing::{ExtraRequest, Quote, QuoteRequest, RoomRequest},
    types::{
        Amount, BookingId, Caller, Code, Currency, Date, DomainError, Email, IdempotencyKey,
        LongText, OperationId, PaymentMethod, Principal, QuoteId, RefundId, ReturnUrl, RoomId,
        ShortText, Stay, Timestamp,
    },
};
