//! Moderated tests of many features, from how far each pseudobulk departs from what is expected.

use ndarray::Array2;
use statrs::consts::EULER_MASCHERONI;
use statrs::function::exponential;

use super::replicates::{Hypothesis, Squares, TestResult};
use crate::runtime::checkpoint;
use crate::stats::{median, order};

/// Features share their weights and their prior with those of similar precision.
const MAX_CLASSES: usize = 8;
const MIN_CLASS_SIZE: usize = 100;

#[derive(Debug, Clone, Copy)]
pub struct Departure {
    pub value: f32,
    /// From the sampling of cells and counts alone.
    pub variance: f32,
}

impl Departure {
    pub const MISSING: Self = Self {
        value: f32::NAN,
        variance: f32::NAN,
    };

    /// The log ratio of an `observed` to an `expected` count, whose squared coefficient of variation
    /// beyond Poisson noise is `overdispersion`. Its mean is zero at any depth.
    ///
    /// For a Poisson count with mean `m`, the mean of `ln(count + 1/2)` is within 0.02 of
    /// `ln(m) + E1(c m)`, with `c = 2 exp(-gamma)`. Its slope in `ln(m)` is `1 - exp(-c m)`.
    pub fn from_counts(observed: f64, expected: f64, overdispersion: f64) -> Self {
        let expected = expected.max(1e-6);
        let scaled = 2.0 * (-EULER_MASCHERONI).exp() * expected;
        let (offset, slope) = match scaled < 10.0 {
            true => (
                exponential::integral(scaled, 1).unwrap_or(0.0),
                -(-scaled).exp_m1(),
            ),
            false => (0.0, 1.0),
        };
        let value = (((observed + 0.5) / expected).ln() - offset) / slope;
        Self {
            value: (value + slope * overdispersion.min(1.0) / 2.0) as f32,
            variance: (expected.recip() + overdispersion) as f32,
        }
    }
}

/// A departure per pseudobulk. All features of one test lack the same pseudobulks.
pub type Feature = Vec<Departure>;

pub fn average_variance(feature: &Feature, hypothesis: &Hypothesis) -> f64 {
    hypothesis.average_variance(feature.iter().map(|own| own.variance.into()))
}

pub fn test_features(features: &[&Feature], hypothesis: &Hypothesis) -> Vec<TestResult> {
    let mut results = vec![TestResult::UNTESTED; features.len()];
    let variances = Vec::from_iter(features.iter().map(|own| average_variance(own, hypothesis)));
    let class_count = (features.len() / MIN_CLASS_SIZE).clamp(1, MAX_CLASSES);
    for class in order(&variances).chunks(features.len().div_ceil(class_count).max(1)) {
        checkpoint();
        let shape = (class.len(), features[0].len());
        let values = Array2::from_shape_fn(shape, |(i, row)| features[class[i]][row].value.into());
        let typical = |row: usize| median(class.iter().map(|&i| features[i][row].variance.into()));
        let (model, between) = hypothesis.fit_weights(
            values.view(),
            &Vec::from_iter((0..shape.1).map(typical)),
            class.iter().map(|&i| variances[i]).sum::<f64>() / class.len() as f64,
        );
        let standardise = |(squares, &i): (Squares, &usize)| Squares {
            tested: squares.tested / (variances[i] + between),
            error: squares.error / (variances[i] + between),
            ..squares
        };
        let squares = model.compute_squares(values.view()).into_iter();
        let squares = Vec::from_iter(squares.zip(class).map(standardise));
        let prior = model.estimate_prior(squares.iter().map(|own| own.error));
        for (&i, own) in class.iter().zip(squares) {
            results[i] = model.test(own, prior);
        }
    }
    results
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{Discrete, Poisson};

    use super::*;

    #[test]
    fn the_log_ratio_of_counts_is_unbiased_at_any_depth() {
        for expected in [0.1, 0.5, 1.0, 3.0, 8.0, 40.0] {
            for (fold, tolerance) in [(1.0f64, 0.03), (1.3, 0.05)] {
                let poisson = Poisson::new(fold * expected).unwrap();
                let term = |count: u64| {
                    poisson.pmf(count)
                        * f64::from(Departure::from_counts(count as f64, expected, 0.0).value)
                };
                let mean: f64 = (0..200).map(term).sum();
                assert!((mean - fold.ln()).abs() < tolerance, "{mean} at {expected}");
            }
        }
    }
}
