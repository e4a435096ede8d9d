//! Perturbations of the model's pseudotime, with which any candidate is compared.

use ndarray::{s, Array1, Array2, ArrayView1, ArrayView2, Axis};
use rand::Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::distance::Orderings;
use crate::inference::Inference;
use crate::model::TrajectoryModel;
use crate::random::Seed;
use crate::stats::{argmin, median, order, unit_ranks};
use crate::topology::Leaves;
use crate::trajectory::{explained_share, last_cells, mean_pseudotime};

pub struct Reference<'a> {
    pub model: &'a TrajectoryModel,
    pub leaves: &'a Leaves,
    pub inference: &'a Inference,
    /// Draws x cells.
    draws: Array2<f64>,
    /// Of the first `max_tau_cells`.
    orderings: Orderings,
    /// The fraction of the latent variance that `inference` explains.
    explained: f64,
    /// The mean tau of `inference` itself with the draws.
    pub own_tau: f64,
}

pub struct Comparison {
    /// Kendall's tau with each draw.
    pub taus: Vec<f64>,
    pub mean_tau: f64,
    /// On cells sampled uniformly in pseudotime, so that a large stationary state cannot dominate.
    pub uniform_tau: f64,
    /// For merged, missing and false lineages.
    pub penalty: f64,
    /// Per lineage, the terminal state that it reaches.
    pub terminal_states: Vec<Option<usize>>,
}

impl<'a> Reference<'a> {
    pub fn new(model: &'a TrajectoryModel, leaves: &'a Leaves, inference: &'a Inference) -> Self {
        let (params, pseudotime, fates) = (
            &model.params,
            &inference.pseudotime,
            &inference.fates.values,
        );
        let draw = |index: usize| {
            let rng = &mut Seed(0).child(index).rng();
            let mut normal = || rng.sample::<f64, _>(StandardNormal);
            let scale = params.error_scale * (params.error_scale_sd * normal()).exp();
            let rates =
                Array1::from_shape_simple_fn(fates.ncols(), || params.lineage_rate_sd * normal());
            let cells = pseudotime
                .times
                .iter()
                .zip(&pseudotime.standard_errors)
                .zip(fates.dot(&rates).exp());
            Vec::from_iter(
                cells.map(|((time, error), power)| time.powf(power) + scale * error * normal()),
            )
        };
        let draws: Vec<f64> = (0..params.draw_count)
            .into_par_iter()
            .flat_map_iter(draw)
            .collect();
        let draws = Array2::from_shape_vec((params.draw_count, fates.nrows()), draws)
            .expect("a value per cell");
        let count = fates.nrows().min(params.max_tau_cells);
        let orderings = Orderings::new(draws.slice(s![.., ..count]));
        Self {
            own_tau: orderings
                .taus(pseudotime.times.slice(s![..count]))
                .mean()
                .expect("some draws"),
            explained: explained_share(
                model.graph.coordinates.view(),
                pseudotime.split_by_lineage().view(),
            ),
            model,
            leaves,
            inference,
            draws,
            orderings,
        }
    }

    /// Per cell, the standard deviation of its rank in a third of the draws.
    pub fn estimate_rank_errors(&self) -> Array1<f64> {
        let (ranks, count) = (
            unit_ranks(&self.inference.pseudotime.times.to_vec()),
            self.draws.nrows() / 3,
        );
        let squares = (self.draws.outer_iter().take(count))
            .map(|draw| (unit_ranks(&draw.to_vec()) - &ranks).pow2());
        (squares.reduce(|a, b| a + b).expect("some draws") / count as f64).sqrt()
    }

    /// `pseudotime` has a row for each of `cells`, which are in ascending order.
    pub fn compare(&self, pseudotime: ArrayView2<f64>, cells: &[usize]) -> Comparison {
        let (graph, params) = (&self.model.graph, &self.model.params);
        let ranks = unit_ranks(&mean_pseudotime(pseudotime));
        let count = cells.len().min(params.max_tau_cells);
        let orderings = match cells.len() == graph.cell_count() {
            true => &self.orderings,
            false => &Orderings::new(self.draws.select(Axis(1), &cells[..count]).view()),
        };
        let taus = orderings.taus(ranks.slice(s![..count]));
        let rows = sample_uniformly(
            self.inference
                .pseudotime
                .times
                .select(Axis(0), cells)
                .view(),
        );
        let draws = self.draws.slice(s![..params.draw_count / 6, ..]);
        let draws = draws.select(Axis(1), &Vec::from_iter(rows.iter().map(|&row| cells[row])));
        let uniform_taus = Orderings::new(draws.view()).taus(ranks.select(Axis(0), &rows).view());

        let terminal_states = self.match_terminal_states(pseudotime, cells);
        let f1 = 2.0 * terminal_states.iter().flatten().count() as f64
            / (terminal_states.len() + self.inference.terminal_states.leaves.len()) as f64;
        let explained =
            explained_share(graph.coordinates.select(Axis(0), cells).view(), pseudotime);
        // More lineages explain more, so only those that match the model's may gain by it.
        let deficit = (self.explained - explained).max(if f1 < 1.0 { 0.0 } else { -1.0 });
        Comparison {
            mean_tau: taus.mean().expect("some draws"),
            taus: taus.to_vec(),
            uniform_tau: uniform_taus.mean().expect("some draws"),
            penalty: params.variance_penalty * deficit + params.terminal_penalty * (1.0 - f1),
            terminal_states,
        }
    }

    /// Greedy one-to-one matching of lineages with the terminal states nearest to their last cells.
    fn match_terminal_states(
        &self,
        pseudotime: ArrayView2<f64>,
        cells: &[usize],
    ) -> Vec<Option<usize>> {
        let states = &self.inference.terminal_states;
        let find_nearest = |rows: Vec<usize>| {
            rows.first()?;
            let measure = |&leaf: &usize| {
                median(
                    rows.iter()
                        .map(|&row| self.leaves.distances[[leaf, cells[row]]]),
                )
            };
            let distances = Vec::from_iter(states.leaves.iter().map(measure));
            let state = argmin(distances.iter().copied());
            let length = states.distances[self.leaves.leaves[states.leaves[state]].cell];
            (distances[state] < self.model.params.terminal_radius * length)
                .then_some((state, distances[state]))
        };
        let nearest = Vec::from_iter(
            last_cells(pseudotime, self.model.graph.neighbor_count)
                .into_iter()
                .map(find_nearest),
        );
        let distances = nearest
            .iter()
            .map(|pair| pair.map_or(f64::INFINITY, |(_, distance)| distance));
        let mut matched = vec![None; nearest.len()];
        for lineage in order(&Vec::from_iter(distances)) {
            matched[lineage] = nearest[lineage]
                .map(|(state, _)| state)
                .filter(|&state| !matched.contains(&Some(state)));
        }
        matched
    }
}

/// Up to 5 cells from each of 50 equal intervals of `times`.
fn sample_uniformly(times: ArrayView1<f64>) -> Vec<usize> {
    let mut counts = [0; 51];
    let is_selected = |&cell: &usize| {
        let count = &mut counts[(times[cell] * 50.0) as usize];
        *count += 1;
        *count <= 5
    };
    (0..times.len()).filter(is_selected).collect()
}
