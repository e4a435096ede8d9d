//! The one distance engine: every metric is a [`Space`].

mod binary;
mod condensed;
mod differences;
mod euclidean;
mod kendall;
mod linear;
mod metric;
mod panel;
mod products;
mod scores;
mod silhouette;
mod space;
mod transport;

#[cfg(test)]
mod tests;

pub use condensed::Condensed;
pub use euclidean::Euclidean;
pub use kendall::Orderings;
pub use metric::{Measure, Metric, Workload};
pub use silhouette::silhouettes;
pub use space::{all_pairs, write_all_pairs, Space};
