//! Fate probabilities: the absorption probabilities of a Markov chain that follows pseudotime.

use ndarray::{Array2, ArrayView2};

use super::normalise_rows;
use crate::graph::KnnGraph;
use crate::stats::order;
use crate::trajectory::{last_cells, mean_pseudotime};
use crate::transition::{PseudotimeKernel, TransitionMatrix};
use crate::{Params, Result};

#[derive(Debug, Clone, PartialEq)]
pub struct FateProbabilities {
    /// Cells x terminal states. Each row sums to 1.
    pub values: Array2<f64>,
}

impl FateProbabilities {
    /// `terminal_cells` holds the absorbing cells of each state. A cell that reaches none keeps its
    /// lineage `weights`.
    pub(super) fn solve(
        graph: &KnnGraph,
        pseudotime: &[f64],
        terminal_cells: &[Vec<usize>],
        weights: &Array2<f64>,
        params: &Params,
    ) -> Result<Self> {
        if terminal_cells.len() == 1 {
            return Ok(Self {
                values: Array2::ones((graph.cell_count(), 1)),
            });
        }
        let mut absorbing = vec![None; graph.cell_count()];
        // Round-robin, so that two adjacent states each keep some cells.
        for rank in 0..terminal_cells.iter().map(Vec::len).max().unwrap_or(0) {
            for (state, cells) in terminal_cells
                .iter()
                .enumerate()
                .filter(|(_, cells)| rank < cells.len())
            {
                absorbing[cells[rank]].get_or_insert(state);
            }
        }
        let matrix =
            TransitionMatrix::new(graph, &PseudotimeKernel::new(graph, pseudotime, params));
        let latest_first = Vec::from_iter(order(pseudotime).into_iter().rev());
        let values = matrix.solve_absorption(&absorbing, &latest_first, normalise_rows(weights))?;
        Ok(Self { values })
    }

    /// The weighted mean of each fate over the cells.
    pub fn average(&self, cell_weights: &[f64]) -> Vec<f64> {
        let weights = ndarray::aview1(cell_weights);
        (weights.dot(&self.values) / weights.sum()).to_vec()
    }

    /// For any method's `pseudotime`: cells x lineages, with NaN off a lineage.
    pub fn from_pseudotime(
        graph: &KnnGraph,
        pseudotime: ArrayView2<f64>,
        params: &Params,
    ) -> Result<Self> {
        let means = mean_pseudotime(pseudotime).into_iter();
        let means = Vec::from_iter(means.map(|time| if time.is_nan() { 0.0 } else { time }));
        let weights = pseudotime.mapv(|time| if time.is_nan() { 1e-9 } else { 1.0 });
        Self::solve(
            graph,
            &means,
            &last_cells(pseudotime, graph.neighbor_count),
            &weights,
            params,
        )
    }
}
