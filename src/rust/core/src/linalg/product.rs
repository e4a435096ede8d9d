//! Matrix products on ndarray's types, computed by faer.
//!
//! Threads share out tiles of the result, fixed by its shape alone. Each entry is summed by one
//! thread, so the number of threads cannot change it.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use ndarray::parallel::prelude::*;
use ndarray::{s, Array2, ArrayView2, ArrayViewMut2, Axis, NdFloat};

use crate::runtime::checkpoint;

const TILE: usize = 192;

/// Beyond one tile there is an even number of equal ones, so that no thread waits for the last.
fn tile_rows(rows: usize) -> usize {
    match rows.div_ceil(TILE) {
        ..=1 => TILE,
        tiles => rows
            .div_ceil(tiles.next_multiple_of(2))
            .next_multiple_of(16),
    }
}

pub trait Real: NdFloat + faer::traits::RealField {}
impl Real for f32 {}
impl Real for f64 {}

pub(super) fn as_faer<'a, T>(view: ArrayView2<'a, T>) -> MatRef<'a, T> {
    let (down, across) = (view.strides()[0], view.strides()[1]);
    // SAFETY: the pointer, shape and strides are those of a view that lives for 'a.
    unsafe { MatRef::from_raw_parts(view.as_ptr(), view.nrows(), view.ncols(), down, across) }
}

fn multiply<T: Real>(
    mut out: ArrayViewMut2<T>,
    accumulate: Accum,
    a: ArrayView2<T>,
    b: ArrayView2<T>,
) {
    let (rows, columns) = out.dim();
    let (down, across) = (out.strides()[0], out.strides()[1]);
    // SAFETY: as in `as_faer`, and `out` is borrowed exclusively.
    let out = unsafe { MatMut::from_raw_parts_mut(out.as_mut_ptr(), rows, columns, down, across) };
    matmul(out, accumulate, as_faer(a), as_faer(b), T::one(), Par::Seq);
}

/// Writes `a b` over `out`, on the calling thread.
pub fn product_into<T: Real>(out: ArrayViewMut2<T>, a: ArrayView2<T>, b: ArrayView2<T>) {
    multiply(out, Accum::Replace, a, b);
}

/// `a b`, on all threads.
pub fn product<T: Real>(a: ArrayView2<T>, b: ArrayView2<T>) -> Array2<T> {
    let mut result = Array2::zeros((a.nrows(), b.ncols()));
    let (mut out, a, b) = if a.nrows() >= b.ncols() {
        (result.view_mut(), a.view(), b.view())
    } else {
        (result.view_mut().reversed_axes(), b.t(), a.t())
    };
    let tile = tile_rows(a.nrows()).max(a.nrows().div_ceil(64));
    let tiles = out.axis_chunks_iter_mut(Axis(0), tile).into_par_iter();
    tiles
        .zip(a.axis_chunks_iter(Axis(0), tile))
        .for_each(|(out, a)| {
            checkpoint();
            product_into(out, a, b);
        });
    result
}

/// Adds `a aᵀ`, the dot products of the rows of `a`, to the symmetric matrix `out`.
pub fn add_gram<T: Real>(out: &mut Array2<T>, a: ArrayView2<T>) {
    add_lower_gram(out, a);
    mirror_lower_triangle(out);
}

/// [`add_gram`], but what lies above the diagonal is left unfinished.
pub(super) fn add_lower_gram<T: Real>(out: &mut Array2<T>, a: ArrayView2<T>) {
    let tile = tile_rows(a.nrows());
    let bands = out.axis_chunks_iter_mut(Axis(0), tile).into_par_iter();
    bands
        .enumerate()
        .with_max_len(1)
        .for_each(|(band, mut out)| {
            checkpoint();
            let end = band * tile + out.nrows();
            let (own, earlier) = (a.slice(s![band * tile..end, ..]), a.slice(s![..end, ..]));
            multiply(out.slice_mut(s![.., ..end]), Accum::Add, own, earlier.t());
        });
}

/// `a aᵀ`.
pub fn gram<T: Real>(a: ArrayView2<T>) -> Array2<T> {
    let mut out = Array2::zeros((a.nrows(), a.nrows()));
    add_gram(&mut out, a);
    out
}

pub(super) fn mirror_lower_triangle<T: Copy>(matrix: &mut Array2<T>) {
    const CACHED_ROWS: usize = 16;
    let size = matrix.nrows();
    for first in (0..size).step_by(CACHED_ROWS) {
        for column in first..size {
            for row in first..column.min(first + CACHED_ROWS) {
                matrix[[row, column]] = matrix[[column, row]];
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Seed;

    #[test]
    fn products_match_ndarray_in_every_layout() {
        let (a, b) = (Seed(1).normal_matrix(401, 37), Seed(2).normal_matrix(37, 5));
        let close = |x: Array2<f64>, y: Array2<f64>| (x - y).iter().all(|d| d.abs() < 1e-10);
        assert!(close(product(a.view(), b.view()), a.dot(&b)));
        assert!(close(product(b.t(), a.t()), b.t().dot(&a.t())));
        assert!(close(gram(a.view()), a.dot(&a.t())));
        assert!(close(gram(a.t()), a.t().dot(&a)));
    }
}
