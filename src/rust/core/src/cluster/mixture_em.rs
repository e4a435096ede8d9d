//! One Gaussian mixture, fitted by expectation-maximisation to points of about unit variance.

use super::mixture_cells::{to_blocks, value_of, Block, Cells};
use super::mixture_model::{Component, Model};
use super::Partition;
use crate::runtime::checkpoint;
use crate::stats::argmax;

/// A model that has not converged by then counts as failed.
const MAX_STEPS: usize = 5000;
/// A fit stops once a step adds less log-likelihood per cell: roughly, to compare it with others,
/// and finely, because borders at a fork drift slowly and decide which clusters the tree joins.
const ROUGH_GAIN: f64 = 3e-4;
const FINE_GAIN: f64 = 1e-5;

pub struct Mixture {
    model: Model,
    components: Vec<Component>,
    /// Higher is better.
    pub bic: f64,
}

impl Mixture {
    /// `None` if a component collapses.
    pub fn fit(cells: &Cells, start: &Partition, model: Model) -> Option<Self> {
        let dimensions = cells.dimensions();
        if !model.is_estimable(start.count(), dimensions, cells.count) {
            return None;
        }
        let member_of = |cluster| {
            to_blocks(
                start
                    .labels()
                    .iter()
                    .map(|&label| f32::from(label == cluster)),
            )
        };
        Self::converge(
            cells,
            (0..start.count()).map(member_of).collect(),
            model,
            ROUGH_GAIN,
        )
    }

    /// Carries on to a finer tolerance, unless a component collapses on the way.
    pub fn polished(self, cells: &Cells) -> Self {
        Self::converge(cells, self.shares(cells), self.model, FINE_GAIN).unwrap_or(self)
    }

    fn shares(&self, cells: &Cells) -> Vec<Vec<Block>> {
        let mut shares = vec![cells.column(); self.components.len()];
        cells.share_out(&self.components, self.model, &mut shares);
        shares
    }

    fn converge(
        cells: &Cells,
        mut shares: Vec<Vec<Block>>,
        model: Model,
        min_gain: f64,
    ) -> Option<Self> {
        let mut likelihood = f64::NEG_INFINITY;
        for _ in 0..MAX_STEPS {
            checkpoint();
            let previous = likelihood;
            let components = model.components(cells.scatters(&shares, model), cells.count)?;
            likelihood = cells.share_out(&components, model, &mut shares);
            if likelihood - previous < min_gain * cells.count as f64 {
                let parameters = model.parameters(shares.len(), cells.dimensions()) as f64;
                return Some(Self {
                    model,
                    components,
                    bic: 2.0 * likelihood - parameters * (cells.count as f64).ln(),
                });
            }
        }
        None
    }

    /// Each cell's most likely component.
    pub fn classify(&self, cells: &Cells) -> Vec<usize> {
        checkpoint();
        let shares = self.shares(cells);
        let likeliest = |cell| argmax(shares.iter().map(|own| f64::from(value_of(own, cell))));
        (0..cells.count).map(likeliest).collect()
    }
}
