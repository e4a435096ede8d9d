//! The centre and covariance of a group of cells.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::linalg::gram;

pub fn take_rows(points: ArrayView2<f64>, rows: &[usize]) -> Array2<f64> {
    Array2::from_shape_fn((rows.len(), points.ncols()), |(row, column)| {
        points[[rows[row], column]]
    })
}

/// `count` rows of zeros, but for the `points` in their `rows`.
pub fn put_rows(points: ArrayView2<f64>, rows: &[usize], count: usize) -> Array2<f64> {
    let mut all = Array2::zeros((count, points.ncols()));
    for (&row, point) in rows.iter().zip(points.outer_iter()) {
        all.row_mut(row).assign(&point);
    }
    all
}

#[derive(Debug, Clone, PartialEq)]
pub struct Moments {
    pub count: usize,
    pub mean: Array1<f64>,
    /// Zero for a single cell.
    pub covariance: Array2<f64>,
}

impl Moments {
    pub fn of(points: ArrayView2<f64>) -> Self {
        let count = points.nrows();
        // Measured from the first cell, identical cells have no spread at all, not just a tiny one.
        let mut centred = &points - &points.row(0);
        let shift = centred.sum_axis(Axis(0)) / count as f64;
        centred -= &shift;
        Self {
            count,
            mean: shift + points.row(0),
            covariance: gram(centred.t()) / (count - 1).max(1) as f64,
        }
    }

    pub fn total_variance(&self) -> f64 {
        self.covariance.diag().sum()
    }
}

/// The inverse of a covariance's Cholesky factor, which turns Mahalanobis distances into Euclidean
/// ones. Mixtures need thousands of 2 x 2 ones, where a library call costs more than the sums.
#[derive(Debug, Clone)]
pub struct Whitening {
    size: usize,
    factor: Vec<f64>,
}

impl Whitening {
    /// Reads the lower triangle of a row-major matrix. `None` unless it is positive definite.
    pub fn new(mut matrix: Vec<f64>, size: usize) -> Option<Self> {
        for row in 0..size {
            let (done, rest) = matrix.split_at_mut(row * size);
            let line = &mut rest[..=row];
            // The rows above are already inverted, so they give this row of the Cholesky factor.
            for column in (0..row).rev() {
                let above = &done[column * size..][..=column];
                line[column] = above.iter().zip(&*line).map(|(a, b)| a * b).sum();
            }
            let pivot = line[row] - line[..row].iter().map(|v| v * v).sum::<f64>();
            if !pivot.is_normal() || pivot < 0.0 {
                return None;
            }
            line[row] = pivot.sqrt().recip();
            for column in 0..row {
                let sum: f64 = (column..row)
                    .map(|k| line[k] * done[k * size + column])
                    .sum();
                line[column] = -sum * line[row];
            }
        }
        Some(Self {
            size,
            factor: matrix,
        })
    }

    /// A row of the factor, up to its diagonal.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.factor[row * self.size..][..=row]
    }

    /// Of the covariance.
    pub fn log_determinant(&self) -> f64 {
        -2.0 * (0..self.size).map(|i| self.row(i)[i].ln()).sum::<f64>()
    }

    pub fn squared_length(&self, vector: &[f64]) -> f64 {
        let whitened = |i| {
            self.row(i)
                .iter()
                .zip(vector)
                .map(|(a, b)| a * b)
                .sum::<f64>()
        };
        (0..self.size).map(|i| whitened(i).powi(2)).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::all_eigen;
    use crate::random::Seed;

    #[test]
    fn whitening_agrees_with_eigenvectors() {
        let covariance = Moments::of(Seed(1).normal_matrix(12, 6).view()).covariance;
        let eigen = all_eigen(covariance.view());
        let whitening = Whitening::new(covariance.iter().copied().collect(), 6).unwrap();
        let log_determinant: f64 = eigen.values.iter().map(|value| value.ln()).sum();
        assert!((whitening.log_determinant() - log_determinant).abs() < 1e-10);
        for (vector, value) in eigen.vectors.outer_iter().zip(&eigen.values) {
            assert!((whitening.squared_length(&vector.to_vec()) * value - 1.0).abs() < 1e-10);
        }
        assert!(Whitening::new(vec![1.0; 4], 2).is_none());
    }
}
