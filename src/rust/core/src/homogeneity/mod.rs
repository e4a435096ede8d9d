//! Step 1b: do the cells differ by more than depth and noise?

mod signal;
mod structure;

pub use signal::signal_share;
pub use structure::{measure_structure, Patterns};

/// Both measures grow with the number of cells. A cap keeps the verdict from drifting.
pub const MAX_TESTED_CELLS: usize = 2000;
