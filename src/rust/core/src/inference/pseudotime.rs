//! Pseudotime from geodesic distances, refined by principal curves in the latent space.

use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;

use super::curve::{Curve, CurveProjection};
use super::lineages::LineagePositions;
use super::{normalise_rows, FateProbabilities, TerminalStates};
use crate::graph::KnnGraph;
use crate::stats::{median, quantile, sorted};
use crate::Params;

#[derive(Debug, Clone, PartialEq)]
pub struct Pseudotime {
    /// Per cell, from 0 at the initial state to 1 at the farthest terminal state.
    pub times: Array1<f64>,
    /// Per cell, from its own noise.
    pub standard_errors: Array1<f64>,
    /// Cells x lineages.
    pub weights: Array2<f64>,
}

impl Pseudotime {
    /// Cells x lineages, with NaN off a lineage.
    pub fn split_by_lineage(&self) -> Array2<f64> {
        let mask = self
            .weights
            .mapv(|weight| if weight > 0.0 { 1.0 } else { f64::NAN });
        mask * self.times.view().insert_axis(Axis(1))
    }
}

pub struct PseudotimeFit<'a> {
    pub graph: &'a KnnGraph,
    pub terminal_states: &'a TerminalStates,
    /// The neighbourhood of each terminal state, starting with its leaf.
    pub terminal_cells: &'a [Vec<usize>],
    pub params: &'a Params,
}

impl PseudotimeFit<'_> {
    pub fn run(
        &self,
        positions: &LineagePositions,
        mut weights: Array2<f64>,
        fates: &FateProbabilities,
    ) -> Pseudotime {
        self.prune_weights(&mut weights, &fates.values);
        let mixture = normalise_rows(&(&weights * &(&fates.values + 1e-6)));
        let geodesic = rescale((&positions.along * &mixture).sum_axis(Axis(1)));
        let (mut times, mut standard_errors) = (geodesic.clone(), Array1::zeros(geodesic.len()));
        for _ in 0..self.params.curve_iterations {
            let project = |lineage| {
                Curve::fit(
                    self.graph.coordinates.view(),
                    &times,
                    weights.column(lineage),
                    self.params.curve_df,
                )
                .project_cells(self.params.max_curve_step)
            };
            let projections: Vec<_> = (0..weights.ncols()).into_par_iter().map(project).collect();
            let average = |get: fn(&CurveProjection) -> &Array1<f64>| {
                let terms = projections
                    .iter()
                    .zip(mixture.columns())
                    .map(|(p, weights)| get(p) * &weights);
                terms.reduce(|a, b| a + b).expect("a lineage")
            };
            standard_errors = average(|projection| &projection.standard_errors);
            times = average(|projection| &projection.times);
            times = rescale(match self.terminal_states.initial_leaf {
                // A curve cannot locate an initial state in mid-path. Geodesic distances can.
                None => times.abs() + &geodesic,
                Some(_) => times,
            });
        }
        let times = self.stretch_rare_branches(times, &mixture);
        self.truncate_lineages(&mut weights, &times);
        Pseudotime {
            times,
            standard_errors,
            weights,
        }
    }

    /// A cell that can no longer reach a terminal state has left its lineage.
    fn prune_weights(&self, weights: &mut Array2<f64>, fates: &Array2<f64>) {
        let initial = fates.select(Axis(0), &self.terminal_states.initial_cells);
        let initial = initial.mean_axis(Axis(0)).expect("an initial state");
        *weights *= &(10.0 * fates / (initial + 1e-9)).mapv(|ratio| ratio.clamp(1e-6, 1.0));
        for mut row in weights.outer_iter_mut() {
            let max = row.fold(0.0, |max: f64, &weight| max.max(weight));
            let min = self.params.min_lineage_weight * max;
            row.mapv_inplace(|weight| if weight < min { 0.0 } else { weight / max });
        }
        for (lineage, cells) in self.terminal_cells.iter().enumerate() {
            weights[[cells[0], lineage]] = 1.0;
        }
    }

    /// PCA and smoothing both shorten a branch of few cells, so its terminal state would seem early.
    fn stretch_rare_branches(&self, mut times: Array1<f64>, mixture: &Array2<f64>) -> Array1<f64> {
        for (weights, cells) in mixture.columns().into_iter().zip(self.terminal_cells) {
            let branch = sorted(
                times
                    .iter()
                    .zip(weights)
                    .filter(|(_, &w)| w > 0.5)
                    .map(|(&t, _)| t),
            );
            let rarity =
                1.0 - branch.len() as f64 / (self.params.rare_branch_fraction * times.len() as f64);
            if branch.is_empty() || rarity <= 0.0 {
                continue;
            }
            let (start, end) = (
                quantile(&branch, 0.05),
                median(cells.iter().map(|&cell| times[cell])),
            );
            let gain = self.params.rare_branch_gain * rarity * (1.0 - end).max(0.0);
            times.zip_mut_with(&weights, |time, weight| {
                *time +=
                    weight * gain * ((*time - start) / (end - start).max(1e-9)).clamp(0.0, 1.0);
            });
        }
        rescale(times)
    }

    /// A cell that is mostly on another lineage cannot be later than this one's terminal state.
    fn truncate_lineages(&self, weights: &mut Array2<f64>, times: &Array1<f64>) {
        for (mut weights, cells) in weights.columns_mut().into_iter().zip(self.terminal_cells) {
            let limit = quantile(&sorted(cells.iter().map(|&cell| times[cell])), 0.25);
            weights.zip_mut_with(times, |weight, &time| {
                if *weight < 1.0 && time > limit {
                    *weight = 0.0;
                }
            });
        }
    }
}

/// To the range from 0 to 1.
fn rescale(values: Array1<f64>) -> Array1<f64> {
    let (min, max) = values.fold((f64::MAX, f64::MIN), |(min, max), &v| {
        (min.min(v), max.max(v))
    });
    (values - min) / (max - min).max(1e-100)
}
