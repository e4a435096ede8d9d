//! Small statistics, with R's conventions.

mod fdr;
mod fences;
mod order;
mod rank_tests;
mod regression;
mod smooth;

pub use fdr::adjust_fdr;
pub use fences::{Boxplot, Fence, USUAL_REACH};
pub use order::{argmax, argmin, average_ranks, mad, median, order, quantile, sorted, unit_ranks};
pub use rank_tests::{rank_tests, RankTests};
pub use regression::{centred, orthonormal_rows, polynomial_basis, standardised};
pub use smooth::{kernel_density, weighted_lowess, weighted_median, Polyline};
