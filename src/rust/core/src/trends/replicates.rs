//! Linear models of pseudobulks, with samples or donors as the replicates.
//!
//! A pseudobulk holds the cells of one sample that share a batch and all discrete covariates. The
//! pseudobulks of a replicate are not independent, so the F test takes its error term from the
//! variation between replicates, as in a split-plot analysis of variance.

use ndarray::{s, Array1, Array2, ArrayView2, Axis};
use statrs::distribution::{ContinuousCDF, FisherSnedecor};
use statrs::function::gamma::digamma;

use super::adjust_known;
use crate::cluster::Partition;
use crate::stats::orthonormal_rows;

/// A sample needs this many cells wherever it is to count.
pub const MIN_SAMPLE_CELLS: f64 = 5.0;
/// The degrees of freedom of a prior that fits every feature.
const MAX_PRIOR_FREEDOM: f64 = 50.0;
const MIN_PRIOR_FEATURES: usize = 20;

/// The sample and the condition of each pseudobulk. Both are numbered from zero, without gaps.
pub struct Pseudobulks {
    pub sample: Partition,
    pub condition: Partition,
}

impl Pseudobulks {
    pub fn count(&self) -> usize {
        self.sample.labels().len()
    }

    /// Per pseudobulk, whether it has cells and its sample has [`MIN_SAMPLE_CELLS`].
    pub fn find_usable(&self, cells: &[f64]) -> Vec<bool> {
        let totals = sum_by_label(&self.sample, cells.iter().copied());
        let pairs = cells.iter().zip(self.sample.labels());
        pairs
            .map(|(&own, &sample)| own >= 0.5 && totals[sample] >= MIN_SAMPLE_CELLS)
            .collect()
    }
}

pub fn sum_by_label(partition: &Partition, values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut sums = vec![0.0; partition.count()];
    for (&label, value) in partition.labels().iter().zip(values) {
        sums[label] += value;
    }
    sums
}

/// The null hypothesis that the coefficients of `tested` are zero. Rows are pseudobulks.
pub struct Hypothesis {
    /// The columns of the null model, with its intercept.
    pub nuisance: Array2<f64>,
    /// For a contrast, one column whose coefficient is the contrast's value.
    pub tested: Array2<f64>,
    pub replicate: Partition,
    /// The conditions that are compared.
    pub conditions: Vec<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TestResult {
    /// NaN without replicates.
    pub p_value: f64,
    pub fdr: f64,
    /// NaN unless the hypothesis is an estimable contrast.
    pub effect: f64,
    pub replicate_count: usize,
}

impl TestResult {
    pub const UNTESTED: Self = Self {
        p_value: f64::NAN,
        fdr: f64::NAN,
        effect: f64::NAN,
        replicate_count: 0,
    };
}

pub fn set_fdr(results: &mut [TestResult]) {
    let p_values = Vec::from_iter(results.iter().map(|result| result.p_value));
    for (result, fdr) in results.iter_mut().zip(adjust_known(&p_values)) {
        result.fdr = fdr;
    }
}

impl Hypothesis {
    /// Per replicate, the summed inverse `variances` of its pseudobulks. NaN marks an unused one.
    fn sum_precisions(&self, variances: impl Iterator<Item = f64>) -> Vec<f64> {
        sum_by_label(&self.replicate, variances.map(to_precision))
    }

    /// The mean variance of a replicate, from the sampling of its cells alone.
    pub fn average_variance(&self, variances: impl Iterator<Item = f64>) -> f64 {
        let mut precisions = self.sum_precisions(variances);
        precisions.retain(|&precision| precision > 0.0);
        precisions
            .iter()
            .map(|precision| precision.recip())
            .sum::<f64>()
            / precisions.len() as f64
    }

    /// A replicate weighs the inverse of its variance plus `between`, or 1 if that is `None`. Its
    /// pseudobulks share that weight by their precision.
    fn build_model(&self, variances: &[f64], between: Option<f64>) -> LinearModel {
        let totals = self.sum_precisions(variances.iter().copied());
        let weight = |(&variance, &replicate): (&f64, &usize)| match to_precision(variance) {
            0.0 => 0.0,
            precision => {
                let total = totals[replicate];
                precision / total / between.map_or(1.0, |between| total.recip() + between)
            }
        };
        LinearModel::new(
            self,
            variances.iter().zip(self.replicate.labels()).map(weight),
        )
    }

    /// The model for `values`, features x pseudobulks, and the variance between replicates that
    /// more cells would not remove. `variances` are those of a typical feature, and `mean_variance`
    /// is the features' mean [`Self::average_variance`].
    pub fn fit_weights(
        &self,
        values: ArrayView2<f64>,
        variances: &[f64],
        mean_variance: f64,
    ) -> (LinearModel, f64) {
        let unweighted = self.build_model(variances, None).compute_squares(values);
        let error = unweighted.iter().map(|squares| squares.error).sum::<f64>();
        let between = error / unweighted.len() as f64 - mean_variance;
        let between = if between.is_finite() {
            between.max(0.0)
        } else {
            1.0
        };
        (self.build_model(variances, Some(between)), between)
    }

    /// Weighted least squares on one value per pseudobulk (Knapp and Hartung 2003). The error
    /// variance is at least `min_error` times what the weights assume.
    pub fn test_values(&self, values: &[f64], variances: &[f64], min_error: f64) -> TestResult {
        let values = ndarray::aview1(values).insert_axis(Axis(0));
        let mean_variance = self.average_variance(variances.iter().copied());
        let (model, _) = self.fit_weights(values, variances, mean_variance);
        let mut squares = model.compute_squares(values)[0];
        squares.error = squares.error.max(min_error);
        model.test(squares, Prior::default())
    }
}

fn to_precision(variance: f64) -> f64 {
    if variance.is_nan() {
        0.0
    } else {
        variance.max(1e-12).recip()
    }
}

/// Weighted least squares of one value per pseudobulk.
pub struct LinearModel {
    root_weights: Array1<f64>,
    /// Orthonormal rows that span the tested columns, and then the error term.
    basis: Array2<f64>,
    tested_rank: usize,
    /// Converts the projection on the first row of `basis` to the value of a contrast.
    effect_scale: f64,
    replicate_count: usize,
}

/// One feature's mean squares.
#[derive(Debug, Clone, Copy)]
pub struct Squares {
    pub tested: f64,
    pub error: f64,
    pub effect: f64,
}

/// What other features say of a feature's error variance.
#[derive(Debug, Clone, Copy, Default)]
pub struct Prior {
    variance: f64,
    freedom: f64,
}

impl LinearModel {
    /// A pseudobulk with a weight of zero is left out.
    fn new(hypothesis: &Hypothesis, weights: impl Iterator<Item = f64>) -> Self {
        let roots: Array1<f64> = weights.map(f64::sqrt).collect();
        let extend = |basis: &Array2<f64>, columns: Vec<Array1<f64>>| {
            let rows = basis.outer_iter().map(|row| row.to_owned());
            orthonormal_rows(roots.len(), rows.chain(columns))
        };
        let weigh = |matrix: &Array2<f64>| {
            Vec::from_iter(matrix.columns().into_iter().map(|c| &c * &roots))
        };
        let indicator = |members: &Vec<usize>| {
            let mut column = Array1::zeros(roots.len());
            members.iter().for_each(|&row| column[row] = roots[row]);
            column.iter().any(|&root| root > 0.0).then_some(column)
        };
        let replicates =
            Vec::from_iter(hypothesis.replicate.members().iter().filter_map(indicator));
        let replicate_count = replicates.len();

        let null = orthonormal_rows(roots.len(), weigh(&hypothesis.nuisance));
        let tested = weigh(&hypothesis.tested);
        let full = extend(&null, tested.clone());
        let tested_rank = full.nrows() - null.nrows();
        let basis = extend(&full, replicates).slice_move(s![null.nrows().., ..]);
        Self {
            effect_scale: match (&tested[..], tested_rank) {
                ([column], 1) => basis.row(0).dot(column).recip(),
                _ => f64::NAN,
            },
            root_weights: roots,
            basis,
            tested_rank,
            replicate_count,
        }
    }

    fn count_error_freedom(&self) -> f64 {
        (self.basis.nrows() - self.tested_rank) as f64
    }

    /// `values` is features x pseudobulks. Those that are left out may hold anything.
    pub fn compute_squares(&self, values: ArrayView2<f64>) -> Vec<Squares> {
        let mut weighted = &values * &self.root_weights;
        weighted.mapv_inplace(|value| if value.is_nan() { 0.0 } else { value });
        let projections = weighted.dot(&self.basis.t());
        let summarise = |row: ndarray::ArrayView1<f64>| {
            let (tested, error) = row.split_at(Axis(0), self.tested_rank);
            Squares {
                tested: tested.dot(&tested) / tested.len() as f64,
                error: error.dot(&error) / error.len() as f64,
                effect: tested
                    .first()
                    .map_or(f64::NAN, |first| first * self.effect_scale),
            }
        };
        projections.outer_iter().map(summarise).collect()
    }

    /// The F test. A prior adds to replicates, and never stands in for them.
    pub fn test(&self, squares: Squares, prior: Prior) -> TestResult {
        let own = self.count_error_freedom();
        let freedom = own + prior.freedom;
        let variance = (own * squares.error + prior.freedom * prior.variance) / freedom;
        let p_value = match FisherSnedecor::new(self.tested_rank as f64, freedom) {
            Ok(null) if own > 0.0 && variance > 1e-20 => null.sf(squares.tested / variance),
            _ => f64::NAN,
        };
        TestResult {
            p_value,
            fdr: f64::NAN,
            effect: squares.effect,
            replicate_count: self.replicate_count,
        }
    }

    /// From the spread of the logarithms of similar features' variances (Smyth 2004).
    pub fn estimate_prior(&self, variances: impl Iterator<Item = f64>) -> Prior {
        // A variance of exactly zero comes from counts that are all zero, and says nothing.
        let logs: Array1<f64> = variances
            .filter(|&variance| variance > 1e-20)
            .map(f64::ln)
            .collect();
        let half = self.count_error_freedom() / 2.0;
        if logs.len() < MIN_PRIOR_FEATURES || half == 0.0 {
            return Prior::default();
        }
        let trigamma = |x: f64| (digamma(x * 1.001) - digamma(x * 0.999)) / (0.002 * x);
        let excess = logs.var(1.0) - trigamma(half);
        let mut prior_half = MAX_PRIOR_FREEDOM / 2.0;
        while trigamma(prior_half) < excess && prior_half > 0.1 {
            prior_half *= 0.97;
        }
        let bias = |half: f64| digamma(half) - half.ln();
        Prior {
            variance: (logs.sum() / logs.len() as f64 - bias(half) + bias(prior_half)).exp(),
            freedom: 2.0 * prior_half,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Tests the last three of six values against the first three, adjusted for `blocks`.
    fn test_halves(values: &[f64], blocks: &[usize], replicates: &[usize]) -> TestResult {
        let shape = (values.len(), 3);
        let hypothesis = Hypothesis {
            nuisance: Array2::from_shape_fn(shape, |(row, block)| f64::from(blocks[row] == block)),
            tested: Array2::from_shape_fn((shape.0, 1), |(row, _)| f64::from(2 * row >= shape.0)),
            replicate: Partition::new(replicates.iter().copied()),
            conditions: vec![0, 1],
        };
        hypothesis.test_values(values, &vec![0.1; values.len()], 0.0)
    }

    /// The p-values are those of R's `t.test()`, with `var.equal` and with `paired`.
    #[test]
    fn equally_precise_samples_give_the_t_test() {
        let (values, samples) = ([1.0, 2.0, 4.0, 3.0, 5.0, 6.5], [0, 1, 2, 3, 4, 5]);
        let unpaired = test_halves(&values, &[0; 6], &samples);
        assert!((unpaired.effect - 2.5).abs() < 1e-12);
        assert!((unpaired.p_value - 0.136318).abs() < 1e-6);
        let paired = test_halves(&values, &[0, 1, 2, 0, 1, 2], &samples);
        assert!((paired.p_value - 0.013072).abs() < 1e-6);
    }

    #[test]
    fn splitting_each_sample_by_batch_adds_no_replicates() {
        let means = [1.0, 2.0, 4.0, 3.0, 5.0, 6.5];
        let values = Vec::from_iter(means.iter().flat_map(|mean| [mean - 7.0, mean + 7.0]));
        let batches = Vec::from_iter((0..12).map(|row| row % 2));
        let result = test_halves(
            &values,
            &batches,
            &Vec::from_iter((0..12).map(|row| row / 2)),
        );
        assert!((result.p_value - 0.136318).abs() < 1e-6);
        assert_eq!(result.replicate_count, 6);
    }
}
