//! A sketch of many cells: a random sample in which rare states are oversampled.
//!
//! A state that is too rare for a random sample shapes none of its principal components. But its
//! cells are outliers, so the components of the outliers show it, and all cells are clustered in those.

mod outliers;
mod sampling;
mod transitions;

pub use outliers::{select_outliers, CountModel};
pub use sampling::sample_cells;
