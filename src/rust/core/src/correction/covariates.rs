//! Removes a covariate where it varies among cells that are otherwise alike.
//!
//! Progenitors cycle and mature cells do not, so plain regression on the cell cycle would take part
//! of the trajectory with it. Here each cell only moves to the covariate's level among its peers.

use ndarray::{s, Array1, Array2, ArrayView2};

use crate::graph::average_neighbors;
use crate::linalg::{least_squares, principal_axes};
use crate::neighbors::nearest_across;
use crate::stats::orthonormal_rows;
use crate::Params;

/// Peers are found among this many cells.
const MAX_CANDIDATES: usize = 1000;
const ROUNDS: usize = 2;

/// Components x covariates: the direction in centred `points` that best tells each covariate.
pub fn predictors(points: ArrayView2<f64>, covariates: ArrayView2<f64>) -> Array2<f64> {
    // The last component is noise. A ridge of that size keeps noise out of the direction.
    let last = points.column(points.ncols() - 1);
    least_squares(points, covariates, last.dot(&last))
}

pub fn remove_covariates(
    points: ArrayView2<f64>,
    covariates: ArrayView2<f64>,
    params: &Params,
) -> Array2<f64> {
    let directions = predictors(points, covariates);
    let blind = directions.columns().into_iter().map(|d| d.to_owned());
    let blind = orthonormal_rows(points.ncols(), blind);
    let candidates = s![..points.nrows().min(MAX_CANDIDATES), ..];
    let noise = points.column(points.ncols() - 1).var(1.0);
    let mut slopes = Array2::zeros((covariates.ncols(), points.ncols()));
    let mut levels = Array2::zeros(covariates.dim());
    for _ in 0..ROUNDS {
        let mut rest = &points - &covariates.dot(&slopes);
        rest -= &rest.dot(&blind.t()).dot(&blind);
        let rest = without_noise(rest.view(), noise);
        let count = params.covariate_neighbor_count.min(points.nrows() / 4);
        let peers = nearest_across(rest.slice(candidates), rest.view(), count).index;
        levels = average_neighbors(covariates, peers.view());
        let own = &points - &average_neighbors(points, peers.view());
        slopes = least_squares((&covariates - &levels).view(), own.view(), 0.0);
        levels = average_neighbors(levels.view(), peers.view());
    }
    &points - &(&covariates - &levels).dot(&slopes)
}

/// Peers that noise has chosen differ in their state, and that difference would go too.
fn without_noise(points: ArrayView2<f64>, noise: f64) -> Array2<f64> {
    let axes = principal_axes(points);
    let signal = |variance: &f64| (1.0 - noise / variance).max(0.0);
    axes.scores * Array1::from_iter(axes.variances.iter().map(signal))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Seed;

    #[test]
    fn a_covariate_goes_and_the_path_that_it_follows_stays() {
        let mut points = Seed(1).normal_matrix(600, 6) * 0.3;
        let mut covariate = Seed(2).normal_matrix(600, 1);
        for cell in 0..600 {
            let time = (cell * 7 % 600) as f64 / 600.0 - 0.5;
            points[[cell, 1]] += 3.0 * covariate[[cell, 0]];
            points[[cell, 0]] += 30.0 * time;
            covariate[[cell, 0]] -= 3.0 * time;
        }
        let corrected = remove_covariates(points.view(), covariate.view(), &Params::default());
        assert!(corrected.column(1).std(0.0) < 0.3 * points.column(1).std(0.0));
        assert!(corrected.column(0).std(0.0) > 0.9 * points.column(0).std(0.0));
    }
}
