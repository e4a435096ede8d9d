//! Markov chains on the kNN graph. As in CellRank (Lange et al. 2022), a [`Kernel`] gives the
//! direction of each edge, and estimators read the [`TransitionMatrix`].

mod absorption;

use petgraph::csr::Csr;

use crate::graph::KnnGraph;
use crate::Params;

pub trait Kernel {
    /// The unnormalised probability of a transition along an edge.
    fn weigh_edge(&self, from: usize, to: usize) -> f64;
}

/// Cells x cells, with rows that are not normalised.
pub struct TransitionMatrix(Csr<(), f64>);

impl TransitionMatrix {
    /// Every edge of `graph` is taken in both directions, so mutual neighbours count twice.
    pub fn new(graph: &KnnGraph, kernel: &impl Kernel) -> Self {
        let mut edges = Vec::with_capacity(2 * graph.neighbors().len());
        for ((cell, _), &other) in graph.neighbors().indexed_iter() {
            edges.extend([(cell as u32, other), (other, cell as u32)]);
        }
        edges.sort_unstable();
        let weigh = |copies: &[(u32, u32)]| {
            let (from, to) = copies[0];
            (
                from,
                to,
                kernel.weigh_edge(from as usize, to as usize) * copies.len() as f64,
            )
        };
        let edges = Vec::from_iter(edges.chunk_by(|a, b| a == b).map(weigh));
        Self(Csr::from_sorted_edges(&edges).expect("sorted, distinct edges"))
    }
}

/// Biases transitions towards later pseudotime by a logistic function, as CellRank's soft scheme does.
pub struct PseudotimeKernel<'a> {
    pseudotime: &'a [f64],
    /// Per cell, its mean absolute difference from its neighbours.
    scales: Vec<f64>,
    forward_odds: f64,
}

impl<'a> PseudotimeKernel<'a> {
    pub fn new(graph: &KnnGraph, pseudotime: &'a [f64], params: &Params) -> Self {
        let find_scale = |(cell, time): (usize, &f64)| {
            let neighbors = graph.neighbors().index_axis_move(ndarray::Axis(0), cell);
            let differences = neighbors
                .iter()
                .map(|&other| (pseudotime[other as usize] - time).abs());
            (differences.sum::<f64>() / graph.neighbor_count as f64).max(1e-100)
        };
        let scales = pseudotime.iter().enumerate().map(find_scale).collect();
        Self {
            pseudotime,
            scales,
            forward_odds: params.forward_odds,
        }
    }
}

impl Kernel for PseudotimeKernel<'_> {
    fn weigh_edge(&self, from: usize, to: usize) -> f64 {
        let gain = (self.pseudotime[to] - self.pseudotime[from]) / self.scales[from];
        1.0 / (1.0 + self.forward_odds.powf(-gain.clamp(-2.0, 2.0)))
    }
}
