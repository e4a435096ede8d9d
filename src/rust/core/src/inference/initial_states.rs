//! Ranks the leaves as initial states, for when there is no prior root.

use crate::stats::median;
use crate::topology::{LeafMarkers, Leaves};
use crate::Params;

/// Number of cells in an inferred root.
const ROOT_CELL_COUNT: usize = 5;

#[derive(Debug, Clone, PartialEq)]
pub struct InitialState {
    pub leaf: usize,
    /// The root that it stands for.
    pub cells: Vec<usize>,
    /// Mature cells raise a few genes very far: see [`LeafMarkers`].
    pub specialisation: f64,
    /// The z-score of the nearest tenth of the cells in detected genes, which tend to fall with
    /// maturity (Gulati et al. 2020).
    pub depth: f64,
    /// The same z-score of cell-cycle genes.
    pub cycling: Option<f64>,
    /// Its mean distance from the other leaves, relative to that of all. A trunk tends to be long.
    pub remoteness: f64,
    pub score: f64,
}

/// In descending order of score.
pub fn rank_initial_states(
    leaves: &Leaves,
    markers: &[LeafMarkers],
    log_depth: &[f64],
    cycle_scores: Option<&[f64]>,
    params: &Params,
) -> Vec<InitialState> {
    let detected = 0..leaves.count_detected();
    let sum_distances = |leaf: usize| {
        detected
            .clone()
            .map(|other| leaves.get_distance(leaf, other))
            .sum::<f64>()
    };
    let mean_distance = detected.clone().map(sum_distances).sum::<f64>() / detected.len() as f64;
    let cell_count = (log_depth.len() / 10).max((2 * ROOT_CELL_COUNT).min(log_depth.len() / 3));
    let score_leaf = |leaf: usize| {
        let cells = leaves.find_nearest_cells(leaf, cell_count);
        let standardise = |values: &[f64]| {
            (median(cells.iter().map(|&cell| values[cell])) - median(values.iter().copied()))
                / ndarray::aview1(values).std(0.0).max(1e-100)
        };
        let (depth, cycling) = (standardise(log_depth), cycle_scores.map(standardise));
        let specialisation = markers[leaf].specialisation;
        let remoteness = sum_distances(leaf) / mean_distance.max(1e-100);
        InitialState {
            leaf,
            cells: cells.into_iter().take(ROOT_CELL_COUNT).collect(),
            score: params.progenitor_weight * (depth + cycling.unwrap_or(0.0)) + remoteness
                - specialisation,
            specialisation,
            depth,
            cycling,
            remoteness,
        }
    };
    let mut states = Vec::from_iter(detected.clone().map(score_leaf));
    states.sort_by(|a, b| b.score.total_cmp(&a.score));
    states
}
