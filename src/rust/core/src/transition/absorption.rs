//! Absorption probabilities of a Markov chain.

use ndarray::Array2;

use super::TransitionMatrix;
use crate::runtime::checkpoint;
use crate::{Error, Result};

const TOLERANCE: f64 = 1e-4;
const MAX_SWEEPS: usize = 20_000;

impl TransitionMatrix {
    /// Cells x absorbing states. `absorbing` gives the state of each cell that is in one. Cells are
    /// solved in `sweep_order` (Gauss-Seidel), which converges fastest from those states backwards.
    /// A cell that reaches none keeps its row of `initial`.
    pub fn solve_absorption(
        &self,
        absorbing: &[Option<usize>],
        sweep_order: &[usize],
        initial: Array2<f64>,
    ) -> Result<Array2<f64>> {
        let mut probabilities = initial.as_standard_layout().into_owned();
        for (mut row, state) in probabilities.outer_iter_mut().zip(absorbing) {
            if let Some(state) = *state {
                row.fill(0.0);
                row[state] = 1.0;
            }
        }
        let state_count = probabilities.ncols();
        let mut next = vec![0.0; state_count];
        let rows = probabilities.as_slice_mut().expect("standard layout");
        for _ in 0..MAX_SWEEPS {
            checkpoint();
            let mut change = 0.0f64;
            for &cell in sweep_order
                .iter()
                .filter(|&&cell| absorbing[cell].is_none())
            {
                let edges = (self.0.neighbors_slice(cell as u32).iter())
                    .zip(self.0.edges_slice(cell as u32));
                for (state, next) in next.iter_mut().enumerate() {
                    let weigh = |(&other, weight): (&u32, &f64)| {
                        weight * rows[other as usize * state_count + state]
                    };
                    *next = edges.clone().map(weigh).sum();
                }
                let total: f64 = next.iter().sum();
                for (old, new) in rows[cell * state_count..].iter_mut().zip(&next) {
                    change = change.max((new / total - *old).abs());
                    *old = new / total;
                }
            }
            if change < TOLERANCE {
                return Ok(probabilities);
            }
        }
        Err(Error::Internal(
            "the absorption probabilities did not converge".into(),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_solves_the_gamblers_ruin() {
        let (count, forward) = (9, 0.6);
        let mut edges = petgraph::csr::Csr::with_nodes(count);
        for cell in 1..count as u32 - 1 {
            edges.add_edge(cell, cell + 1, forward);
            edges.add_edge(cell, cell - 1, 1.0 - forward);
        }
        let mut absorbing = vec![None; count];
        (absorbing[0], absorbing[count - 1]) = (Some(0), Some(1));
        let (order, initial) = (Vec::from_iter(0..count), Array2::from_elem((count, 2), 0.5));
        let result = TransitionMatrix(edges)
            .solve_absorption(&absorbing, &order, initial)
            .unwrap();
        let odds: f64 = (1.0 - forward) / forward;
        for cell in 0..count {
            let expected = (1.0 - odds.powi(cell as i32)) / (1.0 - odds.powi(8));
            assert!((result[[cell, 1]] - expected).abs() < 1e-3);
        }
    }
}
