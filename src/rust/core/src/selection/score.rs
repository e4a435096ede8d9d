//! The support of one candidate, its interval, and whether it is recommended.

use ndarray::{Array1, Axis};

use super::reference::{Comparison, Reference};
use super::{Candidate, Refit};
use crate::distance::Orderings;
use crate::graph::Verdict;
use crate::stats::{quantile, sorted, unit_ranks};
use crate::trajectory::{confounding, mean_pseudotime};
use crate::Params;

#[derive(Debug, Clone, PartialEq)]
pub struct CandidateScore {
    /// The expected Kendall's tau with the true order, less the penalty for wrong lineages.
    pub support: f64,
    /// The bounds of its interval. `None` for a forced fit, whose true tau they would seldom hold.
    pub lower: Option<f64>,
    pub upper: Option<f64>,
    /// Candidates of one tier are tied.
    pub tier: usize,
    pub is_recommended: bool,
    /// The fractions of the variance of the cells' ranks that depth and batches explain.
    pub depth_fraction: f64,
    pub batch_fraction: Option<f64>,
    /// Kendall's tau with the collection times.
    pub time_agreement: Option<f64>,
    /// Per lineage, the terminal state of the model that it reaches.
    pub terminal_states: Vec<Option<usize>>,
    /// The first terminal state that is a prior end and is not reached.
    pub missed_end: Option<usize>,
    /// The support in each draw of the reference, and in each resample.
    by_draw: Vec<f64>,
    by_resample: Vec<f64>,
}

impl CandidateScore {
    pub(super) fn new(candidate: &Candidate, reference: &Reference) -> Self {
        let (model, pseudotime) = (reference.model, candidate.pseudotime.view());
        let params = &model.params;
        let comparison = reference.compare(pseudotime, &Vec::from_iter(0..pseudotime.nrows()));
        let Comparison {
            taus,
            mean_tau,
            uniform_tau,
            penalty,
            terminal_states,
        } = comparison;
        let support = (mean_tau - penalty).clamp(-1.0, 1.0);
        let score_refit = |refit: &Refit| {
            let comparison = reference.compare(refit.pseudotime.view(), &refit.cells);
            comparison.mean_tau - comparison.penalty
        };
        let by_resample = Vec::from_iter(
            candidate
                .refits
                .iter()
                .map(|refit| refit.as_ref().map_or(f64::NAN, score_refit)),
        );

        // The penalty is no error of order, so the interval extends to the unpenalised taus.
        let [mut lower, mut upper] = [support; 2];
        for values in [&taus, &by_resample] {
            let values = sorted(values.iter().copied().filter(|value| !value.is_nan()));
            if !values.is_empty() {
                lower = lower.min(quantile(&values, params.tail_probability));
                upper = upper.max(quantile(&values, 1.0 - params.tail_probability));
            }
        }
        let graph_error = (params.graph_error_fraction * (reference.own_tau - mean_tau))
            .clamp(0.0, params.max_graph_error);
        let is_trajectory = model.components.verdict == Verdict::Trajectory;
        let confounding = confounding(
            pseudotime,
            &model.covariates.log_depth,
            model.covariates.batches.as_ref(),
        );
        Self {
            support,
            lower: is_trajectory.then_some((lower - params.interval_margin).clamp(-1.0, 1.0)),
            upper: is_trajectory
                .then_some((upper + params.interval_margin + graph_error).clamp(-1.0, 1.0)),
            tier: 0,
            is_recommended: is_trajectory
                && support.max(uniform_tau - penalty) >= params.min_support,
            depth_fraction: confounding.depth,
            batch_fraction: confounding.batch,
            time_agreement: (model.covariates.time_points.as_deref())
                .map(|times| correlate_times(candidate, times)),
            terminal_states,
            missed_end: None,
            by_draw: taus.iter().map(|tau| tau - penalty).collect(),
            by_resample,
        }
    }

    /// A candidate that misses a prior end is not recommended.
    pub(super) fn require_prior_ends(&mut self, reference: &Reference) {
        let leaves = &reference.inference.terminal_states.leaves;
        self.missed_end = (0..leaves.len()).find(|&state| {
            leaves[state] >= reference.leaves.count_detected()
                && !self.terminal_states.contains(&Some(state))
        });
        self.is_recommended &= self.missed_end.is_none();
    }
}

fn correlate_times(candidate: &Candidate, time_points: &[Option<usize>]) -> f64 {
    let timed = Vec::from_iter((0..time_points.len()).filter(|&cell| time_points[cell].is_some()));
    let ranks = unit_ranks(&mean_pseudotime(candidate.pseudotime.view())).select(Axis(0), &timed);
    let times = Array1::from_iter(time_points.iter().flatten().map(|&time| time as f64));
    Orderings::new(times.view().insert_axis(Axis(0))).taus(ranks.view())[0]
}

/// Down the `ranking`, a candidate starts a new tier unless it is tied with the current one's first.
pub(super) fn assign_tiers(scores: &mut [CandidateScore], ranking: &[usize], params: &Params) {
    let is_tied = |values: &[f64], leader: &[f64]| {
        let win_count = values
            .iter()
            .zip(leader)
            .filter(|(value, leader)| value >= leader)
            .count();
        win_count > 0 && win_count as f64 >= params.tail_probability * values.len() as f64
    };
    let (mut first, mut tier) = (ranking[0], 0);
    for &index in ranking {
        let (score, leader) = (&scores[index], &scores[first]);
        if !is_tied(&score.by_draw, &leader.by_draw)
            && !is_tied(&score.by_resample, &leader.by_resample)
        {
            (first, tier) = (index, tier + 1);
        }
        scores[index].tier = tier;
    }
}
