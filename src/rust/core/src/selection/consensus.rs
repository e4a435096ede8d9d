//! One pseudotime from several candidates, by iteratively reweighted mean ranks.

use ndarray::{Array1, Array2, Axis};

use super::Candidate;
use crate::stats::{quantile, sorted, standardised, unit_ranks};
use crate::trajectory::mean_pseudotime;
use crate::Params;

const ITERATIONS: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub struct Consensus {
    /// Per cell, with the distribution of the first candidate's pseudotime.
    pub times: Vec<f64>,
    /// Per cell, the standard deviation of its rank, on a scale from 0 to 1.
    pub rank_errors: Vec<f64>,
}

impl Consensus {
    /// Of `candidates` and their refits. `noise` is each cell's rank error within one fit.
    pub(super) fn new(candidates: &[&Candidate], noise: &Array1<f64>, params: &Params) -> Self {
        let mut orderings = Vec::new();
        for candidate in candidates {
            orderings.push(mean_pseudotime(candidate.pseudotime.view()));
            for refit in candidate.refits.iter().flatten() {
                let mut times = vec![f64::NAN; noise.len()];
                let cells = refit
                    .cells
                    .iter()
                    .zip(mean_pseudotime(refit.pseudotime.view()));
                cells.for_each(|(&cell, time)| times[cell] = time);
                orderings.push(times);
            }
        }
        let mut ranks = Array2::zeros((orderings.len(), noise.len()));
        for (mut row, ordering) in ranks.outer_iter_mut().zip(&orderings) {
            row.assign(&unit_ranks(ordering));
        }
        // The positive floor gives a cell that is in no ordering the middle rank, and not NaN.
        let mask = Array2::from_shape_fn(ranks.dim(), |(row, cell)| {
            if orderings[row][cell].is_nan() {
                1e-12
            } else {
                1.0
            }
        });
        let average = |values: &Array2<f64>, weights: &Array1<f64>| {
            weights.dot(&(values * &mask)) / weights.dot(&mask)
        };
        let mut weights = Array1::ones(ranks.nrows());
        for _ in 0..ITERATIONS {
            let mean = standardised(average(&ranks, &weights).view());
            let power = params.consensus_power as i32;
            weights = ranks.map_axis(Axis(1), |row| {
                standardised(row).dot(&mean).max(0.01).powi(power)
            });
            weights /= weights.sum();
        }
        let means = average(&ranks, &weights);
        let errors = (average(&(&ranks - &means).pow2(), &weights) + noise.pow2()).sqrt();
        let scale = sorted(orderings[0].iter().copied().filter(|time| !time.is_nan()));
        let times = means.mapv(|level| quantile(&scale, level.clamp(0.0, 1.0)));
        let max = times.fold(f64::MIN_POSITIVE, |max, &time| max.max(time));
        Self {
            times: (times / max).to_vec(),
            rank_errors: errors.to_vec(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Seed;

    #[test]
    fn noise_averages_out_and_an_outlying_ordering_has_no_weight() {
        let truth = Array1::linspace(0.0, 1.0, 500);
        let mut orderings = 0.05 * Seed(1).normal_matrix(5, 500) + &truth;
        orderings.row_mut(0).assign(&truth);
        orderings.row_mut(4).mapv_inplace(|time| (time - 0.5).abs());
        orderings[[1, 0]] = f64::NAN;
        let candidates = Vec::from_iter(orderings.outer_iter().map(|times| Candidate {
            pseudotime: times.insert_axis(Axis(1)).to_owned(),
            refits: Vec::new(),
            keeps_direction: false,
            has_fates: false,
        }));
        let result = Consensus::new(
            &Vec::from_iter(&candidates),
            &Array1::zeros(500),
            &Params::default(),
        );
        assert!((Array1::from(result.times) - &truth).std(0.0) < 0.03);
        assert!((result.rank_errors.iter().sum::<f64>() / 500.0 - 0.035).abs() < 0.01);
    }
}
