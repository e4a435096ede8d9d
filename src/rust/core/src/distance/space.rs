//! What the rest of the core needs of a metric.

use ndarray::{Array2, ArrayViewMut2, Zip};
use rayon::prelude::*;

use super::panel::PANEL;
use crate::runtime::checkpoint;

const TILE: usize = 512;

/// Cells with a dissimilarity between any two. Implement `distance`, `block` or both.
pub trait Space: Sync {
    fn cells(&self) -> usize;

    fn distance(&self, a: usize, b: usize) -> f64 {
        let mut out = Array2::zeros((1, 1));
        self.block(&[a], &[b], out.view_mut());
        out[[0, 0]]
    }

    /// Writes the distances from `rows` to `columns` over `out`. Hold no lock meanwhile.
    /// For metrics over genes, large blocks cost far less per pair than `distance`.
    fn block(&self, rows: &[usize], columns: &[usize], mut out: ArrayViewMut2<f64>) {
        for ((row, column), distance) in out.indexed_iter_mut() {
            *distance = self.distance(rows[row], columns[column]);
        }
    }

    /// Up to how many cells an exact neighbour search pays, if the metric knows.
    fn exact_up_to(&self) -> Option<usize> {
        None
    }
}

/// Replaces each entry of a block with `update(entry, row's cell, column's cell)`.
#[inline(always)]
pub(super) fn update_block(
    rows: &[usize],
    columns: &[usize],
    mut out: ArrayViewMut2<f64>,
    update: impl Fn(f64, usize, usize) -> f64,
) {
    for (mut line, &a) in out.outer_iter_mut().zip(rows) {
        // Unlike an iterator, `Zip` has a fast loop for contiguous lines.
        Zip::from(&mut line)
            .and(columns)
            .for_each(|entry, &b| *entry = update(*entry, a, b));
    }
}

/// Every pair once, in the order of R's `dist`.
pub fn all_pairs(space: &dyn Space) -> Vec<f64> {
    let mut pairs = vec![0.0; space.cells() * space.cells().saturating_sub(1) / 2];
    write_all_pairs(space, &mut pairs);
    pairs
}

/// [`all_pairs`] into memory that the caller owns.
pub fn write_all_pairs(space: &dyn Space, mut out: &mut [f64]) {
    let cells: Vec<usize> = (0..space.cells()).collect();
    let mut lines: Vec<&mut [f64]> = Vec::with_capacity(cells.len());
    for later in (0..cells.len()).rev() {
        let (line, rest) = out.split_at_mut(later);
        lines.push(line);
        out = rest;
    }
    // Half of each band's first square is wasted, so small inputs get narrow bands.
    let band = (cells.len() / 12).next_multiple_of(PANEL).clamp(8, TILE);
    let bands = lines.par_chunks_mut(band).zip(cells.par_chunks(band));
    bands.with_max_len(1).for_each(|(lines, rows)| {
        let mut buffer = vec![0.0; rows.len() * TILE];
        for columns in cells[rows[0] + 1..].chunks(TILE) {
            checkpoint();
            let shape = (rows.len(), columns.len());
            let tile = ArrayViewMut2::from_shape(shape, &mut buffer).expect("the buffer fits");
            space.block(rows, columns, tile);
            let result = buffer.chunks(columns.len());
            for ((line, result), &row) in lines.iter_mut().zip(result).zip(rows) {
                let result = &result[(row + 1).saturating_sub(columns[0]).min(result.len())..];
                line[columns[0].saturating_sub(row + 1)..][..result.len()].copy_from_slice(result);
            }
        }
    });
}
