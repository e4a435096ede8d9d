//! Symmetric FastICA with the log cosh contrast (Hyvärinen 1999).

use ndarray::{s, Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::layout::CELLS_PER_TASK;
use crate::error::Error;
use crate::linalg::{all_eigen, Pca};
use crate::random::Seed;
use crate::runtime::{checkpoint, fail};

const NEWTON_STEPS: usize = 100;
const MAX_STEPS: usize = 2000;
const TOLERANCE: f64 = 1e-6;
/// A component with less than this share of the first one's variance is rounding error.
const EMPTY: f64 = 1e-6;

/// The rotation of whitened components that makes them least Gaussian. Empty ones stay zero.
pub fn independent_components(pca: &Pca, seed: Seed) -> Array2<f64> {
    let rank = pca
        .variances
        .partition_point(|&variance| variance > EMPTY * pca.variances[0]);
    let spreads: Array1<f64> = pca.variances[..rank].iter().map(|v| v.sqrt()).collect();
    let white = &pca.scores.slice(s![.., ..rank]) / &spreads;
    let rotation = best_rotation(white.view(), seed.normal_matrix(rank, rank));
    let mut sources = Array2::zeros(pca.scores.dim());
    sources
        .slice_mut(s![.., ..rank])
        .assign(&white.dot(&rotation.t()));
    sources
}

fn best_rotation(white: ArrayView2<f64>, start: Array2<f64>) -> Array2<f64> {
    let mut rotation = nearest_rotation(start);
    for step in 0..MAX_STEPS {
        let (slope, curvature) = contrast_terms(white, &rotation);
        let next = if step < NEWTON_STEPS {
            slope - &rotation * &curvature.insert_axis(Axis(1))
        } else {
            // Newton's steps can circle among Gaussian axes. Climbing cannot, though it is slower.
            let side = ((&slope * &rotation).sum_axis(Axis(1)) - curvature).mapv(f64::signum);
            slope * &side.insert_axis(Axis(1)) + &rotation * white.nrows() as f64
        };
        let next = nearest_rotation(next);
        let cosines = (&next * &rotation).sum_axis(Axis(1));
        rotation = next;
        if cosines.iter().all(|cosine| 1.0 - cosine.abs() < TOLERANCE) {
            return rotation;
        }
    }
    fail(Error::Limit(format!(
        "ICA did not converge in {MAX_STEPS} steps. Try fewer dimensions."
    )))
}

/// Per axis of `rotation`, the contrast's slope and its curvature, each summed over the cells.
fn contrast_terms(white: ArrayView2<f64>, rotation: &Array2<f64>) -> (Array2<f64>, Array1<f64>) {
    let part = |cells: ArrayView2<f64>| {
        checkpoint();
        // tanh, at a fraction of its cost.
        let bent = rotation
            .dot(&cells.t())
            .mapv_into(|x| 1.0 - 2.0 / ((2.0 * x).exp() + 1.0));
        let curvature = bent.map_axis(Axis(1), |bent| bent.len() as f64 - bent.dot(&bent));
        (bent.dot(&cells), curvature)
    };
    let parts: Vec<_> = white
        .axis_chunks_iter(Axis(0), CELLS_PER_TASK)
        .into_par_iter()
        .map(part)
        .collect();
    let none = (
        Array2::zeros(rotation.dim()),
        Array1::zeros(rotation.nrows()),
    );
    parts
        .iter()
        .fold(none, |sum, part| (sum.0 + &part.0, sum.1 + &part.1))
}

fn nearest_rotation(matrix: Array2<f64>) -> Array2<f64> {
    let eigen = all_eigen(matrix.dot(&matrix.t()).view());
    let floor = f64::EPSILON * eigen.values[0];
    let lengths: Array1<f64> = eigen
        .values
        .iter()
        .map(|value| value.max(floor).sqrt())
        .collect();
    (&eigen.vectors.t() / &lengths)
        .dot(&eigen.vectors)
        .dot(&matrix)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::pca;

    #[test]
    fn gaussian_axes_converge_too() {
        for (case, dimensions) in [2, 2, 3, 5, 10, 20].into_iter().enumerate() {
            let noise = Seed(1)
                .child(case)
                .normal_matrix(300, 30)
                .mapv(|x| x as f32);
            let result = independent_components(&pca(&noise.view(), dimensions, 1e-6), Seed(2));
            let excess = result.t().dot(&result) / 299.0 - Array2::<f64>::eye(dimensions);
            assert!(excess.iter().all(|x| x.abs() < 0.01));
        }
    }

    #[test]
    fn mixed_sources_are_recovered() {
        let mut sources = Seed(1).normal_matrix(3000, 3);
        sources.column_mut(0).mapv_inplace(f64::signum);
        sources.column_mut(1).mapv_inplace(|x| x.powi(3));
        sources.column_mut(2).mapv_inplace(|x| (3.0 * x).sin());
        let mixed = sources
            .dot(&Seed(2).normal_matrix(3, 20))
            .mapv(|x| x as f32);
        let result = independent_components(&pca(&mixed.view(), 4, 1e-6), Seed(3));
        for source in sources.columns() {
            let correlations = result.t().dot(&source) / (3000.0 * source.std(0.0));
            assert!(
                correlations.iter().any(|r| r.abs() > 0.99),
                "{correlations}"
            );
        }
        assert!(result.column(3).iter().all(|&x| x == 0.0));
    }
}
