//! Removes from each pseudobulk what it shares across genes, by a robust regression over the genes.
//!
//! The intercept is the change in every gene's fraction when some genes rise. The slopes of the
//! genes' curves take up a bias in the pseudobulk's pseudotime, which shallow cells have: without
//! them, every gene with a trend would differ at what only seems to be the same pseudotime.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::departures::Feature;
use crate::linalg::least_squares;
use crate::stats::{median, order};

/// Fewer genes cannot say how the typical one behaves.
const MIN_GENES: usize = 50;
const MAX_FITTED_GENES: usize = 1000;
const ROUNDS: usize = 5;
/// Tukey's bisquare cut-off of 4.685 standard deviations, in median absolute deviations.
const BISQUARE_LIMIT: f64 = 4.685 * 1.4826;

/// `regressors` is features x terms, with the intercept first. `imprecision` ranks the features:
/// the regression is fitted on the more precise half.
pub fn remove_common_shifts(
    features: &mut [&mut Feature],
    regressors: ArrayView2<f64>,
    imprecision: &[f64],
) {
    if features.len() < MIN_GENES {
        return;
    }
    let half = &order(imprecision)[..features.len() / 2];
    let fitted = Vec::from_iter(
        half.iter()
            .copied()
            .step_by(half.len().div_ceil(MAX_FITTED_GENES)),
    );
    let design = regressors.select(Axis(0), &fitted);
    let fit_pseudobulk = |row: usize| {
        let values: Array1<f64> = fitted
            .iter()
            .map(|&i| features[i][row].value.into())
            .collect();
        let variances =
            Vec::from_iter(fitted.iter().map(|&i| f64::from(features[i][row].variance)));
        // No few abundant genes may decide what is typical.
        let floor = median(variances.iter().copied());
        let scales: Array1<f64> = variances
            .iter()
            .map(|own| (own + floor).max(1e-12).sqrt().recip())
            .collect();
        (!values[0].is_nan()).then(|| fit_bisquare(&design, &values, &scales))
    };
    let fits: Vec<_> = (0..features[0].len())
        .into_par_iter()
        .map(fit_pseudobulk)
        .collect();
    for (feature, terms) in features.iter_mut().zip(regressors.outer_iter()) {
        for (departure, coefficients) in feature.iter_mut().zip(&fits) {
            departure.value -= coefficients.as_ref().map_or(0.0, |own| own.dot(&terms)) as f32;
        }
    }
}

/// Starts from the median. `scales` standardise the residuals.
fn fit_bisquare(design: &Array2<f64>, values: &Array1<f64>, scales: &Array1<f64>) -> Array1<f64> {
    let mut coefficients = Array1::zeros(design.ncols());
    coefficients[0] = median(values.iter().copied());
    for _ in 0..ROUNDS {
        let residuals = (values - design.dot(&coefficients)) * scales;
        let limit = BISQUARE_LIMIT * median(residuals.iter().map(|own| own.abs())).max(1e-12);
        let roots = residuals.mapv(|own| (1.0 - (own / limit).powi(2)).max(0.0)) * scales;
        let response = (values * &roots).insert_axis(Axis(1));
        let weighted = design * &roots.insert_axis(Axis(1));
        coefficients = least_squares(weighted.view(), response.view(), 0.0).remove_axis(Axis(1));
    }
    coefficients
}

#[cfg(test)]
mod tests {
    use super::super::departures::Departure;
    use super::*;
    use crate::random::Seed;

    #[test]
    fn a_shift_along_the_curves_is_removed_and_a_few_real_effects_stay() {
        let draws = Seed(1).normal_matrix(400, 2);
        let effect = |gene: usize| if gene % 10 == 0 { 1.5 } else { 0.0 };
        let regressors =
            Array2::from_shape_fn((400, 2), |(gene, term)| [1.0, draws[[gene, 0]]][term]);
        let simulate = |gene: usize| {
            let value = 0.3 + 0.4 * draws[[gene, 0]] + 0.1 * draws[[gene, 1]] + effect(gene);
            vec![
                Departure {
                    value: value as f32,
                    variance: 0.01,
                },
                Departure::MISSING,
            ]
        };
        let mut features = Vec::from_iter((0..400).map(simulate));
        remove_common_shifts(
            &mut Vec::from_iter(&mut features),
            regressors.view(),
            &[1.0; 400],
        );
        for (gene, feature) in features.iter().enumerate() {
            let expected = effect(gene) + 0.1 * draws[[gene, 1]];
            assert!((f64::from(feature[0].value) - expected).abs() < 0.06);
        }
    }
}
