//! Takes batches and covariates out of principal components.
//!
//! Cells must come in no meaningful order, since the first of many stand for all.

mod batches;
mod covariates;
mod labels;
mod nuisance;
mod time_ranges;

pub use batches::{align_batches, align_to_reference};
pub use covariates::{predictors, remove_covariates};
pub use labels::{count_main_labels, repair_labels};
pub use nuisance::Nuisance;
pub use time_ranges::TimeRanges;
