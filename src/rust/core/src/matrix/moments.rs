//! Sums over the cells, for each gene or column.

use ndarray::{Array2, ArrayView2};
use pulp::bytemuck::cast_slice_mut;
use rayon::prelude::*;

use super::{Cell, CellSummary, Expression, Rows};
use crate::runtime::checkpoint;
use crate::simd::vectorised;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct GeneMoments {
    pub sum: f64,
    pub squares: f64,
}

impl GeneMoments {
    #[inline(always)]
    fn add(&mut self, value: f64) {
        self.sum += value;
        self.squares += value * value;
    }

    fn total(parts: impl Iterator<Item = Self> + Clone) -> Self {
        Self {
            sum: parts.clone().map(|part| part.sum).sum(),
            squares: parts.map(|part| part.squares).sum(),
        }
    }

    /// The sum of squares about the mean.
    pub fn scatter(&self, rows: usize) -> f64 {
        (self.squares - self.sum / rows as f64 * self.sum).max(0.0)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ColumnMoments {
    pub nonzeros: usize,
    pub sums: GeneMoments,
}

pub fn column_moments(data: &dyn Rows) -> Vec<ColumnMoments> {
    let start = || vec![ColumnMoments::default(); data.columns()];
    let parts = in_parts(data.rows(), start, |row, columns| {
        for entry in data.nonzeros(row, data.columns()).iter() {
            let column = &mut columns[entry.column as usize];
            column.nonzeros += usize::from(entry.value != 0.0);
            column.sums.add(entry.value.into());
        }
    });
    let total = |column: usize| ColumnMoments {
        nonzeros: parts.iter().map(|part| part[column].nonzeros).sum(),
        sums: GeneMoments::total(parts.iter().map(|part| part[column].sums)),
    };
    (0..data.columns()).map(total).collect()
}

/// In double precision, which rows do not keep.
pub fn gene_moments(expression: Expression) -> Vec<GeneMoments> {
    moments_and(expression, |_| ()).0
}

/// Reading the matrix takes longer than either, so they share one pass.
pub fn genes_and_cells(expression: Expression) -> (Vec<GeneMoments>, Vec<CellSummary>) {
    moments_and(expression, CellSummary::of)
}

fn moments_and<T: Send>(
    expression: Expression,
    of_cell: impl Fn(&[f64]) -> T + Sync,
) -> (Vec<GeneMoments>, Vec<T>) {
    let start = || (vec![0.0; 2 * expression.genes()], Vec::new());
    let parts = in_parts(expression.cells(), start, |cell, (moments, cells)| {
        let cell = expression.cell(cell);
        add_cell(cell, moments);
        cells.push(of_cell(cell.stored_values()));
    });
    let total = |gene: usize| {
        let (sum, squares) = match expression.is_dense() {
            true => (gene, expression.genes() + gene),
            false => (2 * gene, 2 * gene + 1),
        };
        GeneMoments::total(parts.iter().map(|(moments, _)| GeneMoments {
            sum: moments[sum],
            squares: moments[squares],
        }))
    };
    let genes = (0..expression.genes()).map(total).collect();
    (genes, parts.into_iter().flat_map(|part| part.1).collect())
}

/// Dense cells add whole vectors to all sums, then all squares. Sparse ones add to a gene's pair.
fn add_cell(cell: Cell, moments: &mut [f64]) {
    vectorised(
        #[inline(always)]
        || match cell {
            Cell::Dense(values) => {
                let (sums, squares) = moments.split_at_mut(values.len());
                for ((sum, squares), value) in sums.iter_mut().zip(squares).zip(values) {
                    *sum += value;
                    *squares += value * value;
                }
            }
            Cell::Sparse { .. } => {
                let pairs: &mut [[f64; 2]] = cast_slice_mut(moments);
                cell.for_each_stored(|gene, value| {
                    let [sum, squares] = pairs[gene];
                    pairs[gene] = [sum + value, squares + value * value];
                })
            }
        },
    )
}

/// Genes x columns: each gene's dot product with each column of `weights`, which has a row per cell.
pub fn gene_products(expression: Expression, weights: ArrayView2<f64>) -> Array2<f64> {
    let (width, weights) = (weights.ncols(), weights.as_standard_layout());
    let parts = in_parts(
        expression.cells(),
        || vec![0.0; expression.genes() * width],
        |cell, sums| {
            let weights = weights.row(cell).to_slice().expect("standard layout");
            expression.cell(cell).for_each_stored(|gene, value| {
                let sums = sums[gene * width..][..width].iter_mut();
                sums.zip(weights)
                    .for_each(|(sum, weight)| *sum += value * weight);
            });
        },
    );
    let total = |(gene, column)| parts.iter().map(|part| part[gene * width + column]).sum();
    Array2::from_shape_fn((expression.genes(), width), total)
}

/// Sums for each of some runs of rows, which the number of threads does not change.
fn in_parts<T: Send>(
    rows: usize,
    start: impl Fn() -> T + Sync,
    add_row: impl Fn(usize, &mut T) + Sync,
) -> Vec<T> {
    let count = rows.div_ceil(128).clamp(1, 16);
    let sum_part = |part: usize| {
        let mut sums = start();
        for row in part * rows / count..(part + 1) * rows / count {
            checkpoint();
            add_row(row, &mut sums);
        }
        sums
    };
    (0..count).into_par_iter().map(sum_part).collect()
}
