//! The canonical order of cells.

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::geometry::take_rows;
use crate::matrix::Expression;
use crate::random::scramble;

/// Cells sorted by a hash of their values. So a permutation of the input changes no result, and any
/// prefix is a random sample.
#[derive(Debug, Clone, PartialEq)]
pub struct CellOrder {
    /// For each cell in this order, its index in the input.
    pub indices: Vec<usize>,
}

impl CellOrder {
    pub fn from_expression(values: Expression) -> Self {
        Self::sort_by_hash(values.cells(), |cell| {
            hash(values.cell(cell).stored_values())
        })
    }

    pub fn from_rows(points: ArrayView2<f64>) -> Self {
        Self::sort_by_hash(points.nrows(), |cell| hash(points.row(cell)))
    }

    fn sort_by_hash(count: usize, hash: impl Fn(usize) -> u64 + Sync) -> Self {
        let mut keys: Vec<_> = (0..count)
            .into_par_iter()
            .map(|cell| (hash(cell), cell))
            .collect();
        keys.sort_unstable();
        let indices = keys.into_iter().map(|(_, cell)| cell).collect();
        Self { indices }
    }

    /// Values of the input's cells, in this order.
    pub fn gather<T: Clone>(&self, values: &[T]) -> Vec<T> {
        Vec::from_iter(self.indices.iter().map(|&cell| values[cell].clone()))
    }

    pub fn gather_rows(&self, values: ArrayView2<f64>) -> Array2<f64> {
        take_rows(values, &self.indices)
    }

    /// The input's indices of `cells`, which are indices in this order.
    pub fn map_indices(&self, cells: &[usize]) -> Vec<usize> {
        cells.iter().map(|&cell| self.indices[cell]).collect()
    }

    /// The inverse permutation. `self` must hold every cell of the input.
    pub fn invert(&self) -> Self {
        let mut indices = vec![0; self.indices.len()];
        for (index, &cell) in self.indices.iter().enumerate() {
            indices[cell] = index;
        }
        Self { indices }
    }
}

/// Invariant to zeros, to the order and repetition of genes, and to a double's last digits.
fn hash<'a>(values: impl IntoIterator<Item = &'a f64>) -> u64 {
    let (mut sum, mut count) = (0u64, 0u64);
    for &value in values {
        let bits = u64::from((value as f32 + 0.0).to_bits());
        (sum, count) = (sum + ((bits * bits) >> 24), count + u64::from(bits != 0));
    }
    scramble(sum / count.max(1))
}
