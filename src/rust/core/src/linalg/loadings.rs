//! Cells' coordinates on axes through the genes, in time that goes to their non-zeros.

use std::array::from_fn;

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;

use crate::matrix::{Cell, LogScale, Nonzero};
use crate::runtime::checkpoint;
use crate::simd::vectorised;

const LANES: usize = 16;
const CELLS_PER_TASK: usize = 256;

/// A row per gene, of as many columns as fit in registers at once.
pub type LaneGroup = Vec<[f32; LANES]>;

pub struct Loadings {
    /// Per gene, its row in each group, unless all its loadings are zero.
    rows: Vec<Option<u32>>,
    groups: Vec<LaneGroup>,
    width: usize,
}

impl Loadings {
    /// `axes` is genes x axes.
    pub fn new(axes: ArrayView2<f64>) -> Self {
        let is_used = |&gene: &usize| axes.row(gene).iter().any(|&loading| loading != 0.0);
        let used = Vec::from_iter((0..axes.nrows()).filter(is_used));
        let mut rows = vec![None; axes.nrows()];
        (0..)
            .zip(&used)
            .for_each(|(row, &gene)| rows[gene] = Some(row));
        Self {
            groups: group_lanes(axes.select(Axis(0), &used).view()),
            width: axes.ncols(),
            rows,
        }
    }

    pub fn used_genes(&self) -> usize {
        self.rows.iter().flatten().count()
    }

    /// `count` cells x axes, not centred. Counts are normalised by `library_size`. `scale` gives a
    /// factor for each cell, from its number and its values in the genes that are used.
    pub fn project<'a>(
        &self,
        count: usize,
        cell: impl Fn(usize) -> Cell<'a> + Sync,
        library_size: impl Fn(usize) -> Option<f64> + Sync,
        scale: impl Fn(usize, &[Nonzero]) -> f64 + Sync,
    ) -> Array2<f64> {
        let mut points = Array2::zeros((count, self.width));
        let tasks = points.axis_chunks_iter_mut(Axis(0), CELLS_PER_TASK);
        tasks
            .into_par_iter()
            .enumerate()
            .for_each(|(task, mut rows)| {
                checkpoint();
                let mut entries = Vec::new();
                for (number, mut out) in (task * CELLS_PER_TASK..).zip(rows.outer_iter_mut()) {
                    let log = library_size(number).map(LogScale::from_library_size);
                    entries.clear();
                    cell(number).for_each_stored(|gene, value| {
                        if let Some(column) = self.rows[gene].filter(|_| value != 0.0) {
                            let value = log.as_ref().map_or(value, |log| log.of(value)) as f32;
                            entries.push(Nonzero { column, value });
                        }
                    });
                    let scale = scale(number, &entries);
                    let sums = self
                        .groups
                        .iter()
                        .flat_map(|axes| combine_rows(&entries, axes));
                    for (out, sum) in out.iter_mut().zip(sums) {
                        *out = f64::from(sum) * scale;
                    }
                }
            });
        points
    }
}

/// Fills `entries` with the values of `cell` that are not zero and whose gene has a column. It has
/// no branch, since about half of those tests would be mispredicted.
#[inline(always)]
pub fn gather_nonzeros(
    cell: Cell,
    get_column: impl Fn(usize) -> Option<u32>,
    entries: &mut Vec<Nonzero>,
) {
    entries.resize(cell.stored_values().len(), Nonzero::default());
    let mut count = 0;
    cell.for_each_stored(|gene, value| {
        let column = get_column(gene);
        entries[count] = Nonzero {
            column: column.unwrap_or(0),
            value: value as f32,
        };
        count += usize::from(column.is_some() & (value != 0.0));
    });
    entries.truncate(count);
}

/// The columns of `matrix`, padded with zeros.
pub fn group_lanes(matrix: ArrayView2<f64>) -> Vec<LaneGroup> {
    let pad =
        |row: ArrayView1<f64>| from_fn(|lane| row.get(lane).map_or(0.0, |&value| value as f32));
    let group = |columns: ArrayView2<f64>| columns.outer_iter().map(pad).collect();
    matrix.axis_chunks_iter(Axis(1), LANES).map(group).collect()
}

/// The sum of the rows that `entries` lists, each times its value.
pub fn combine_rows(entries: &[Nonzero], axes: &[[f32; LANES]]) -> [f32; LANES] {
    vectorised(
        #[inline(always)]
        || {
            let add = |sums: [f32; LANES], entry: &Nonzero| {
                let row = &axes[entry.column as usize];
                from_fn(|lane| sums[lane] + entry.value * row[lane])
            };
            // Two independent sums hide the latency of each addition.
            let (mut even, mut odd, pairs) = ([0.0; LANES], [0.0; LANES], entries.chunks_exact(2));
            if let [last] = pairs.remainder() {
                even = add(even, last);
            }
            for pair in pairs {
                (even, odd) = (add(even, &pair[0]), add(odd, &pair[1]));
            }
            from_fn(|lane| even[lane] + odd[lane])
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::Expression;
    use crate::random::Seed;

    #[test]
    fn it_is_the_product_of_the_matrices() {
        let values = Seed(1).normal_matrix(300, 40).mapv(|value| value.max(0.0));
        let mut axes = Seed(2).normal_matrix(40, 21);
        axes.row_mut(3).fill(0.0);
        let (cells, loadings) = (
            Expression::dense(40, 300, values.as_slice().unwrap()),
            Loadings::new(axes.view()),
        );
        let result = loadings.project(300, |cell| cells.cell(cell), |_| None, |_, _| 2.0);
        assert_eq!(loadings.used_genes(), 39);
        assert!((result - 2.0 * values.dot(&axes))
            .iter()
            .all(|e| e.abs() < 1e-4));
    }
}
