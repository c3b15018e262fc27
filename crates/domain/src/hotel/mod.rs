//! Hotel configuration ([`HotelConfig`]): the property, room types, rate plans, promo codes, taxes,
//! restrictions and allotments. The module also has bulk updates of inventory and rates, the
//! recalculation of inventory after a configuration change, reports and guest reviews.

mod bulk_updates;
mod capacity;
mod charges;
mod closures;
mod config;
mod payment_terms;
mod promo_code;
mod property;
mod rate_plan;
mod recalculation;
mod report;
mod restrictions;
mod review;
mod validation;

pub use bulk_updates::{
    DateRange, InventoryUpdate, Rate, RateEdits, RateSetting, RateUpdate, Updates,
};
pub use capacity::{Allotment, AllotmentKind, Capacity, Overbook, RoomGroup};
pub use charges::{ChargeUnit, Extra, ExtraLine, Tax, TaxCollection, TaxLine};
pub use closures::ClosedDates;
use config::MAX_LINEAGE_LENGTH;
pub use config::{ConfigEntity, HotelConfig, MAX_ENTITIES_PER_KIND, RemovableEntity, find_code};
pub use payment_terms::{Balance, BalanceDue, BalanceTerms, PaymentTerms};
pub use promo_code::PromoCode;
pub use property::{Hotel, RoomType, ScarceHold};
pub(crate) use rate_plan::NightlyPrice;
pub use rate_plan::{ChildPrice, Derivation, Discount, Occupancy, RatePlan};
pub use recalculation::{FreedRooms, InventoryRecalculation};
pub use report::{
    Period, Report, ReportAggregate, ReportColumn, ReportKind, ReportRequest, ReportRow,
    ReportUnit, ReportValue,
};
pub(crate) use restrictions::Sale;
pub use restrictions::{Restriction, Restrictions};
pub use review::{Ratings, Review, ReviewRequest};
pub(crate) use validation::unknown_code_error;
use validation::{MAX_ROOM_COUNT, check_date_order, check_list, require_percent_or_amount};
