//! Escort's measures of an embedding and its trajectory.

mod ambiguity;
mod coverage;
mod similarity;

pub use ambiguity::{ambiguous_cells, Threshold};
pub use coverage::{coverage, Coverage};
pub use similarity::{similarity, Similarity};

use ndarray::ArrayView2;

use crate::connectivity::{check_embedding, ClusterCount, Rule};

pub struct Evaluation {
    pub is_connected: bool,
    /// The fraction of cells whose neighbours share their cluster.
    pub similarity: f64,
    /// The fraction of the enclosing circle that the cells occupy.
    pub coverage: f64,
    pub ambiguous_cells: Vec<usize>,
}

/// All four measures. `count` and `rule` are those of the connectivity check.
pub fn evaluate_trajectory(
    points: ArrayView2<f64>,
    pseudotime: ArrayView2<f64>,
    clusters: &[Option<usize>],
    count: ClusterCount,
    rule: &Rule,
) -> Evaluation {
    Evaluation {
        is_connected: check_embedding(points, count, rule).is_connected(),
        similarity: similarity(points, clusters).good_rate,
        coverage: coverage(points, None).outline.occupied_rate(),
        ambiguous_cells: ambiguous_cells(points, pseudotime, Threshold::Neutral),
    }
}
