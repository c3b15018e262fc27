//! Room inventory: availability by night ([`Inventory`]), the rooms that bookings use
//! ([`InventoryUsage`]) and physical rooms ([`Rack`]). The module also has PMS synchronization, the
//! validation of imported bookings and the overbooking simulation.

mod availability;
mod import;
mod overbooking;
mod rack;
mod sync;
mod usage;

pub use availability::{
    AllotmentLimit, GroupLimit, Inventory, Night, NightLimits, WaitlistReservation,
};
pub use import::{
    ColumnDifference, DifferingRow, DifferingRows, ImportTotals, ImportedInventory, RowError,
    RowErrors, StatusTotals, normalize_numeric_reference,
};
pub use overbooking::{OverbookingLevel, Simulation, SimulationParams};
pub use rack::{
    BookingSummary, Housekeeping, MAX_PHYSICAL_ROOMS, Outage, PhysicalRoom, Rack, RackAssignment,
    RackRoom,
};
pub use sync::{
    Acknowledgement, Connector, CountMode, PmsCounts, SoldDelta, SyncBatch, UnacknowledgedSales,
};
pub use usage::{InventoryDelta, InventoryUsage};
