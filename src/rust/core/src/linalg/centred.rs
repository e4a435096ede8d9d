//! The products of a centred matrix that PCA needs, without ever holding that matrix.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use ndarray::{s, Array2, ArrayView2, Axis};

use super::product::{add_lower_gram, mirror_lower_triangle};
use super::{product, Operator};
use crate::matrix::{column_moments, Rows};

const BLOCK_VALUES: usize = 1 << 22;
/// Sums are split at multiples of these, so that their rounding does not depend on which other
/// sums are formed in the same pass.
const SUMMED_COLUMNS: usize = 256;
const SUMMED_ROWS: usize = 1024;

pub struct Centred<'a> {
    pub data: &'a dyn Rows,
    pub means: Vec<f32>,
    nonzeros: Vec<usize>,
}

fn pieces(end: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    (0..end)
        .step_by(step)
        .map(move |start| start..end.min(start + step))
}

impl<'a> Centred<'a> {
    pub fn new(data: &'a dyn Rows) -> Self {
        let moments = column_moments(data);
        Self {
            data,
            means: moments
                .iter()
                .map(|column| (column.sums.sum / data.rows() as f64) as f32)
                .collect(),
            nonzeros: moments.iter().map(|column| column.nonzeros).collect(),
        }
    }

    /// How many values in the first `columns` columns are not zero before centring.
    pub fn nonzeros(&self, columns: usize) -> usize {
        self.nonzeros[..columns].iter().sum()
    }

    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Array2<f32> {
        self.data.block(rows, columns, Some(&self.means))
    }

    fn row_blocks(&self, columns: usize) -> impl Iterator<Item = Array2<f32>> + '_ {
        pieces(self.data.rows(), BLOCK_VALUES.div_ceil(columns))
            .map(move |rows| self.block(rows, 0..columns))
    }

    pub fn column_gram(&self, columns: usize) -> Array2<f32> {
        let mut gram = Array2::zeros((columns, columns));
        for rows in pieces(self.data.rows(), SUMMED_ROWS).filter(|_| columns > 0) {
            add_lower_gram(&mut gram, self.block(rows, 0..columns).t());
        }
        mirror_lower_triangle(&mut gram);
        gram
    }

    /// The rows' dot products over each number of leading columns.
    pub fn row_grams(&self, widths: &BTreeSet<usize>) -> BTreeMap<usize, Array2<f32>> {
        let (rows, widest) = (self.data.rows(), widths.last().copied().unwrap_or(0));
        let mut grams = BTreeMap::new();
        if widths.is_empty() {
            return grams;
        }
        let mut running = Array2::zeros((rows, rows));
        for columns in pieces(
            widest,
            BLOCK_VALUES.div_ceil(rows).next_multiple_of(SUMMED_COLUMNS),
        ) {
            let block = self.block(0..rows, columns.clone());
            let parts = block.axis_chunks_iter(Axis(1), SUMMED_COLUMNS);
            for (start, part) in columns.step_by(SUMMED_COLUMNS).zip(parts) {
                for &width in widths.range(start + 1..=start + part.ncols()) {
                    let mut gram = running.clone();
                    add_lower_gram(&mut gram, part.slice(s![.., ..width - start]));
                    mirror_lower_triangle(&mut gram);
                    grams.insert(width, gram);
                }
                if start + part.ncols() < widest {
                    add_lower_gram(&mut running, part);
                }
            }
        }
        grams
    }

    /// Rows x axes, for axes over the leading columns.
    pub fn project(&self, axes: ArrayView2<f64>) -> Array2<f64> {
        let axes = axes.mapv(|v| v as f32);
        let mut scores = Array2::zeros((self.data.rows(), axes.nrows()));
        let mut done = 0;
        for block in self.row_blocks(axes.ncols()) {
            let projected = product(block.view(), axes.t());
            let mut out = scores.slice_mut(s![done..done + block.nrows(), ..]);
            out.zip_mut_with(&projected, |score, &value| *score = f64::from(value));
            done += block.nrows();
        }
        scores
    }
}

/// The scatter matrix of the leading columns, applied a dense block of rows at a time.
pub struct DenseScatter<'a> {
    pub centred: &'a Centred<'a>,
    pub columns: usize,
}

impl Operator for DenseScatter<'_> {
    fn size(&self) -> usize {
        self.columns
    }

    fn apply(&self, vectors: ArrayView2<f64>) -> Array2<f64> {
        let vectors = vectors.mapv(|v| v as f32);
        let mut image = Array2::zeros(vectors.dim());
        for block in self.centred.row_blocks(self.columns) {
            let scores = product(vectors.view(), block.t());
            image += &product(scores.view(), block.view()).mapv(f64::from);
        }
        image
    }

    fn block_size(&self) -> usize {
        32
    }
}
