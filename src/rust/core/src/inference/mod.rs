//! What depends on the root: terminal states, pseudotime and fate probabilities.

mod curve;
mod display;
mod fates;
mod initial_states;
mod lineages;
mod pseudotime;
mod terminal_states;

pub use display::{draw_trajectory, select_embedding};
pub use fates::FateProbabilities;
pub use initial_states::{rank_initial_states, InitialState};
pub use pseudotime::Pseudotime;
pub use terminal_states::TerminalStates;

use crate::graph::KnnGraph;
use crate::topology::{Leaves, PrincipalGraph};
use crate::{Params, Result};
use lineages::LineagePositions;

/// What the user knows about the direction.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Priors {
    /// Cells.
    pub root: Vec<usize>,
    /// The cells of each terminal state.
    pub ends: Vec<Vec<usize>>,
    pub time_points: Option<Vec<Option<usize>>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Inference {
    pub terminal_states: TerminalStates,
    pub pseudotime: Pseudotime,
    pub fates: FateProbabilities,
    pub principal_graph: PrincipalGraph,
}

impl Inference {
    /// `priors.root` must hold some cells.
    pub fn new(
        graph: &KnnGraph,
        leaves: &Leaves,
        priors: &Priors,
        params: &Params,
    ) -> Result<Self> {
        let terminal_states = TerminalStates::select(graph, leaves, priors, params)?;
        let positions = LineagePositions::new(leaves, &terminal_states);
        let weights = positions.weigh_lineages(params);
        let neighborhoods = terminal_states
            .leaves
            .iter()
            .map(|&leaf| leaves.leaves[leaf].neighborhood.clone());
        let terminal_cells = Vec::from_iter(neighborhoods);
        let fates = FateProbabilities::solve(
            graph,
            &terminal_states.distances,
            &terminal_cells,
            &weights,
            params,
        )?;
        let fit = pseudotime::PseudotimeFit {
            graph,
            terminal_states: &terminal_states,
            terminal_cells: &terminal_cells,
            params,
        };
        let pseudotime = fit.run(&positions, weights, &fates);
        let principal_graph =
            positions.build_principal_graph(leaves, &terminal_states, &pseudotime);
        Ok(Self {
            terminal_states,
            pseudotime,
            fates,
            principal_graph,
        })
    }
}

/// Scales each row to a sum of 1.
fn normalise_rows(weights: &ndarray::Array2<f64>) -> ndarray::Array2<f64> {
    weights
        / &weights
            .sum_axis(ndarray::Axis(1))
            .insert_axis(ndarray::Axis(1))
}
