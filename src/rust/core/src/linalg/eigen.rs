//! Eigenvectors of symmetric matrices: all of a small one, or the top few of any.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{
    self_adjoint_evd, self_adjoint_evd_scratch, ComputeEigenvectors, SelfAdjointEvdParams,
};
use faer::{Auto, Mat, Par};
use ndarray::{s, Array1, Array2, ArrayView2, ArrayViewMut1, Axis};

use super::product::{as_faer, product};
use crate::random::Seed;
use crate::runtime::{checkpoint, fail};
use crate::Error;

/// Eigenvalues from the largest down, and a unit eigenvector in each row of `vectors`.
#[derive(Debug, Clone, PartialEq)]
pub struct Eigen {
    pub values: Vec<f64>,
    pub vectors: Array2<f64>,
}

/// A symmetric matrix known by its products.
pub trait Operator {
    fn size(&self) -> usize;

    /// The matrix times each row of `vectors`.
    fn apply(&self, vectors: ArrayView2<f64>) -> Array2<f64>;

    /// How many vectors to apply at once: more when a pass over the matrix is the main cost.
    fn block_size(&self) -> usize {
        4
    }

    /// Guesses at the leading eigenvectors, one in each row, if the operator has any.
    fn guesses(&self) -> Option<ArrayView2<'_, f64>> {
        None
    }
}

impl Operator for ArrayView2<'_, f32> {
    fn size(&self) -> usize {
        self.nrows()
    }

    fn apply(&self, vectors: ArrayView2<f64>) -> Array2<f64> {
        product(vectors.mapv(|v| v as f32).view(), self.view()).mapv(f64::from)
    }
}

/// Operators work in single precision, which leaves this much of the top eigenvalue as noise.
const ROUNDING: f64 = 5e-7;
/// Testing a basis for convergence costs more than extending it, beyond this many vectors...
const CHEAP_CHECK: usize = 128;
/// ...or beyond this share of their length.
const CHEAP_SHARE: usize = 20;
/// Larger matrices are quicker to divide and conquer.
const LARGEST_UNDIVIDED: usize = 16;
const MAX_RESTARTS: usize = 100;

pub fn all_eigen(matrix: ArrayView2<f64>) -> Eigen {
    let size = matrix.nrows();
    let settings = SelfAdjointEvdParams {
        recursion_threshold: LARGEST_UNDIVIDED,
        ..<SelfAdjointEvdParams as Auto<f64>>::auto()
    };
    let room =
        self_adjoint_evd_scratch::<f64>(size, ComputeEigenvectors::Yes, Par::Seq, settings.into());
    let (mut values, mut vectors) = (Diag::zeros(size), Mat::zeros(size, size));
    self_adjoint_evd(
        as_faer(matrix),
        values.as_mut(),
        Some(vectors.as_mut()),
        Par::Seq,
        MemStack::new(&mut MemBuffer::new(room)),
        settings.into(),
    )
    .expect("a finite symmetric matrix has eigenvectors");
    Eigen {
        values: (0..size).rev().map(|i| values[i]).collect(),
        vectors: Array2::from_shape_fn((size, size), |(i, j)| vectors[(j, size - 1 - i)]),
    }
}

/// The `count` largest eigenpairs, by block Lanczos with thick restarts (Wu and Simon 2000). It
/// stops when each residual is under `tolerance` times its eigenvalue, and [`fail`]s if that does
/// not happen. The start is fixed, so no seed is needed.
pub fn top_eigen(operator: &impl Operator, count: usize, tolerance: f64) -> Eigen {
    let (size, block) = (operator.size(), operator.block_size());
    let count = count.min(size);
    let capacity = 3 * count + 10 * block;
    if size <= capacity + block {
        return all_eigen(operator.apply(Array2::eye(size).view()).view()).first(count);
    }

    let mut basis = Array2::zeros((capacity, size));
    let mut projected = Array2::zeros((capacity, capacity));
    let mut residual = Seed(0).normal_matrix(block, size);
    if let Some(guesses) = operator.guesses() {
        for (mut start, guess) in residual.outer_iter_mut().zip(guesses.outer_iter()) {
            // Some noise stays, so that no eigenvector is missing from the start.
            start.scaled_add(
                1e4 * (size as f64 / guess.dot(&guess).max(1e-200)).sqrt(),
                &guess,
            );
        }
    }
    let (mut used, mut restarts) = (0, 0);
    loop {
        checkpoint();
        extend_basis(&mut basis, used, residual);
        let newest = used..used + block;
        used += block;
        let spanned = basis.slice(s![..used, ..]);
        residual = operator.apply(basis.slice(s![newest.clone(), ..]));
        let overlaps = remove_span(&mut residual, spanned);
        projected
            .slice_mut(s![newest.clone(), ..used])
            .assign(&overlaps);

        let full = used + block > capacity;
        if !full && (used < 2 * count + 3 * block || used > CHEAP_CHECK.min(size / CHEAP_SHARE)) {
            continue;
        }
        let ritz = all_eigen(projected.slice(s![..used, ..used]));
        let errors = product(ritz.vectors.slice(s![..count, newest]), residual.view());
        let noise = ROUNDING * ritz.values[0].abs();
        let mut pairs = errors.outer_iter().zip(&ritz.values);
        let converged = pairs.all(|(e, value)| e.dot(&e).sqrt() <= tolerance * value.abs() + noise);
        if converged {
            return ritz.first(count).in_basis(spanned);
        }
        if full {
            if restarts == MAX_RESTARTS {
                fail(Error::Limit(format!(
                    "The leading {count} eigenvectors did not converge in {MAX_RESTARTS} \
                     restarts. Try other genes, another distance or fewer dimensions."
                )));
            }
            let kept = ritz.first(count + (capacity - count) / 3).in_basis(spanned);
            used = kept.values.len();
            basis.slice_mut(s![..used, ..]).assign(&kept.vectors);
            projected.fill(0.0);
            projected
                .diag_mut()
                .slice_mut(s![..used])
                .assign(&Array1::from(kept.values));
            restarts += 1;
        }
    }
}

impl Eigen {
    fn first(mut self, count: usize) -> Self {
        self.values.truncate(count);
        self.vectors.slice_collapse(s![..count, ..]);
        self
    }

    fn in_basis(self, basis: ArrayView2<f64>) -> Self {
        Self {
            values: self.values,
            vectors: product(self.vectors.view(), basis),
        }
    }
}

/// Removes from each vector its part in the span of `basis`, and returns the coefficients.
pub(super) fn remove_span(vectors: &mut Array2<f64>, basis: ArrayView2<f64>) -> Array2<f64> {
    let overlaps = product(vectors.view(), basis.t());
    *vectors -= &product(overlaps.view(), basis);
    overlaps
}

/// Appends `vectors`, made orthonormal, after the first `used` rows of `basis`.
fn extend_basis(basis: &mut Array2<f64>, used: usize, mut vectors: Array2<f64>) {
    let lengths = vectors.map_axis(Axis(1), |v| v.dot(&v).sqrt());
    remove_span(&mut vectors, basis.slice(s![..used, ..]));
    for (offset, vector) in vectors.outer_iter().enumerate() {
        let (earlier, mut later) = basis.view_mut().split_at(Axis(0), used + offset);
        let mut row = later.row_mut(0);
        row.assign(&vector);
        if orthonormalise(&mut row, earlier.slice(s![used.., ..])) <= 1e-4 * lengths[offset] {
            // The space found so far is invariant, as in low-rank data: go on in a new direction.
            row.assign(
                &Seed(1)
                    .child(used + offset)
                    .normal_matrix(1, vector.len())
                    .row(0),
            );
            orthonormalise(&mut row, earlier.view());
        }
    }
}

/// Returns the length that was left before scaling.
fn orthonormalise(vector: &mut ArrayViewMut1<f64>, against: ArrayView2<f64>) -> f64 {
    for other in against.outer_iter() {
        let overlap = other.dot(vector);
        vector.scaled_add(-overlap, &other);
    }
    let length = vector.dot(vector).sqrt();
    *vector /= length;
    length
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::gram;
    use crate::runtime::{batch, run, Poll};

    /// Its products are off by noise, so its residuals never shrink.
    struct Noisy(f64);

    impl Operator for Noisy {
        fn size(&self) -> usize {
            100
        }

        fn apply(&self, vectors: ArrayView2<f64>) -> Array2<f64> {
            let noise = Seed(vectors[[0, 0]].to_bits()).normal_matrix(vectors.nrows(), 100);
            &vectors * &Array1::linspace(0.0, 1.0, 100) + noise * self.0
        }
    }

    #[test]
    fn no_convergence_is_an_error_of_its_own_item() {
        let top = |noise: &f64| Ok(top_eigen(&Noisy(*noise), 2, 1e-9).values[0]);
        let items = run(2, |_| Poll::Continue, || Ok(batch(&[0.0, 1.0], top))).unwrap();
        assert!(matches!(items[0], Ok(value) if (value - 1.0).abs() < 1e-6));
        assert!(matches!(items[1], Err(Error::Limit(_))));
        assert_eq!(run(1, |_| Poll::Continue, || top(&1.0)), items[1]);
    }

    #[test]
    fn lanczos_matches_the_full_solver_at_any_rank() {
        for rank in [0, 1, 3, 400] {
            let matrix = gram(Seed(rank as u64).normal_matrix(200, rank).view());
            let expected = all_eigen(matrix.view());
            let result = top_eigen(&matrix.mapv(|v| v as f32).view(), 6, 1e-6);
            for i in 0..6 {
                assert!((result.values[i] - expected.values[i]).abs() <= 1e-5 * expected.values[0]);
                let cosine = result.vectors.row(i).dot(&expected.vectors.row(i)).abs();
                assert!(
                    i >= rank || cosine > 0.99999,
                    "rank {rank}, vector {i}: {cosine}"
                );
            }
        }
    }
}
