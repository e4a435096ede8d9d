//! Genes and conditions along a fitted trajectory.
//!
//! The matrix is read once, a block of cells at a time, into sums whose size does not grow with
//! the number of cells: `bins` for the curves, and `pools` for the tests.

mod abundance;
mod axis;
mod bins;
mod change;
mod chunk;
mod common_shifts;
mod comparison;
mod condition_curves;
mod conditions;
mod curves;
mod departures;
mod design;
mod equal_depth;
mod extent;
mod findings;
mod held_out;
mod pools;
mod positions;
mod replicates;
mod score;
mod smooth_test;
mod spline_model;
mod tally;

pub use abundance::{compare_abundance, Abundance};
pub use change::{Change, Shape};
pub use comparison::{Subject, Test, MIN_CELLS};
pub use conditions::{compare_genes, GeneComparison};
pub use curves::{Curves, GRID_POINTS};
pub use equal_depth::{estimate_sample_depths, relocate_cells, Thinning};
pub use findings::{find_genes, Finding, Findings, MIN_DETECTED};
pub use held_out::Anchors;
pub use positions::{compare_positions, Positions};
pub use replicates::{Hypothesis, Pseudobulks, TestResult};
pub use tally::{Purpose, Tally, TallyPlan};

use ndarray::ArrayView2;

/// What the matrix holds.
#[derive(Debug, Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Scale {
    /// Negative binomial, with a log link and each cell's library size as its exposure.
    Counts,
    /// Gaussian.
    Normalised,
}

/// Each cell's place on one lineage. Off it, both are zero.
#[derive(Debug, Clone, PartialEq)]
pub struct Lineage {
    pub time: Vec<f64>,
    pub weight: Vec<f64>,
}

impl Lineage {
    /// From cells x lineages, with a `time` of NaN off a lineage. A cell's weights come to add up
    /// to one, so that a cell on the trunk counts once.
    pub fn all(time: ArrayView2<f64>, weight: ArrayView2<f64>) -> Vec<Self> {
        let held = |cell: usize, lineage: usize| {
            let (time, weight) = (time[[cell, lineage]], weight[[cell, lineage]]);
            (time.is_finite() && weight > 0.0).then_some((time, weight))
        };
        let lineages = 0..time.ncols();
        let total = |cell| {
            let own = lineages.clone().filter_map(|lineage| held(cell, lineage));
            own.map(|(_, weight)| weight).sum()
        };
        let totals: Vec<f64> = (0..time.nrows()).map(total).collect();
        let of_column = |lineage| {
            let place = |(cell, total): (usize, &f64)| {
                held(cell, lineage).map_or((0.0, 0.0), |(time, weight)| (time, weight / total))
            };
            let (time, weight) = totals.iter().enumerate().map(place).unzip();
            Self { time, weight }
        };
        lineages.clone().map(of_column).collect()
    }
}

/// How many cells of equal weight would be as precise as these (Kish).
fn effective_cells(weights: impl IntoIterator<Item = f64>) -> f64 {
    let add = |(sum, squares): (f64, f64), w: f64| (sum + w, squares + w * w);
    let (sum, squares) = weights.into_iter().fold((0.0, 0.0), add);
    sum * sum / squares.max(f64::MIN_POSITIVE)
}

/// One p-value from several, by Simes's (1986) rule, which errs on the safe side where they go
/// together. NaN is passed over.
fn combine_p_values(p_values: impl IntoIterator<Item = f64>) -> f64 {
    let adjusted = adjust_known(&p_values.into_iter().collect::<Vec<f64>>());
    adjusted.into_iter().fold(f64::NAN, f64::min)
}

/// [`crate::stats::adjust_fdr`] among the p-values that are not NaN.
fn adjust_known(p_values: &[f64]) -> Vec<f64> {
    let known: Vec<f64> = p_values.iter().copied().filter(|p| !p.is_nan()).collect();
    let mut adjusted = crate::stats::adjust_fdr(&known).into_iter();
    let next = |p: &f64| (!p.is_nan()).then(|| adjusted.next()).flatten();
    let all = p_values.iter().map(next);
    all.map(|fdr| fdr.unwrap_or(f64::NAN)).collect()
}

#[cfg(test)]
mod tests;
