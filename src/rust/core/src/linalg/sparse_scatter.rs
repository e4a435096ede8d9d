//! The scatter matrix of sparse data, applied in time that follows the non-zeros.

use std::borrow::Cow;

use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::centred::Centred;
use super::{top_eigen, Operator};
use crate::matrix::{CompactRows, Nonzero, Rows};
use crate::runtime::checkpoint;
use crate::simd::vectorised;

/// Vectors per pass: a column's entries of them all fill one register.
const VECTORS: usize = 8;
/// The rows are summed in parts that follow their number, not that of the threads.
const MAX_PARTS: usize = 16;
const MIN_PART_ROWS: usize = 256;
/// The axes of every so many rows are a start that saves passes over all.
const MIN_STRIDE: usize = 6;
const MAX_STRIDE: usize = 16;
const MIN_PILOT_ROWS: usize = 1000;
const PILOT_TOLERANCE: f64 = 1e-2;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Line([f32; VECTORS]);

impl Line {
    #[inline(always)]
    fn add(&mut self, factor: f32, other: &Self) {
        for lane in 0..VECTORS {
            self.0[lane] += factor * other.0[lane];
        }
    }
}

pub struct SparseScatter<'a> {
    centred: &'a Centred<'a>,
    columns: usize,
    /// The leading columns alone, which saves picking them out in every pass.
    narrowed: Option<CompactRows>,
    /// It covers every so many rows.
    stride: usize,
    guesses: Option<Array2<f64>>,
}

/// Up to [`VECTORS`] vectors, column by column.
struct Interleaved {
    lines: Vec<Line>,
    /// The scores of a row of zeros, once centred.
    origin: Line,
}

impl Interleaved {
    fn new(vectors: ArrayView2<f64>, means: &[f32]) -> Self {
        let mut lines = vec![Line::default(); vectors.ncols()];
        let mut origin = Line::default();
        for (lane, vector) in vectors.outer_iter().enumerate() {
            lines
                .iter_mut()
                .zip(vector)
                .for_each(|(line, &v)| line.0[lane] = v as f32);
            origin.0[lane] = -vector
                .iter()
                .zip(means)
                .map(|(v, &mean)| v * f64::from(mean))
                .sum::<f64>() as f32;
        }
        Self { lines, origin }
    }

    #[inline(always)]
    fn scores(&self, row: &[Nonzero]) -> Line {
        // Four sums, so that no addition waits for the one before.
        let mut sums = [
            self.origin,
            Line::default(),
            Line::default(),
            Line::default(),
        ];
        let fours = row.chunks_exact(4);
        for entry in fours.remainder() {
            sums[0].add(entry.value, &self.lines[entry.column as usize]);
        }
        for four in fours {
            for (sum, entry) in sums.iter_mut().zip(four) {
                sum.add(entry.value, &self.lines[entry.column as usize]);
            }
        }
        let [mut scores, others @ ..] = sums;
        others.iter().for_each(|sum| scores.add(1.0, sum));
        scores
    }
}

impl<'a> SparseScatter<'a> {
    pub fn new(centred: &'a Centred<'a>, columns: usize) -> Self {
        let is_narrower = columns < centred.data.columns();
        let narrowed = is_narrower
            .then(|| CompactRows::if_cheap(centred.data, columns))
            .flatten();
        Self {
            centred,
            columns,
            narrowed,
            stride: 1,
            guesses: None,
        }
    }

    /// With guesses at its first `count` axes, if there are rows enough and one pass holds them.
    pub fn piloted(mut self, count: usize) -> Self {
        let stride = (self.centred.data.rows() / MIN_PILOT_ROWS).min(MAX_STRIDE);
        if stride >= MIN_STRIDE && count <= VECTORS / 2 {
            self.stride = stride;
            self.guesses = Some(top_eigen(&self, count, PILOT_TOLERANCE).vectors);
            self.stride = 1;
        }
        self
    }

    fn row(&self, row: usize) -> Cow<'_, [Nonzero]> {
        checkpoint();
        let narrowed = self.narrowed.as_ref().map(|rows| rows as &dyn Rows);
        narrowed
            .unwrap_or(self.centred.data)
            .nonzeros(row, self.columns)
    }

    /// Rows x axes.
    pub fn project(&self, axes: ArrayView2<f64>) -> Array2<f64> {
        let interleave = |axes| Interleaved::new(axes, &self.centred.means);
        let groups: Vec<_> = axes
            .axis_chunks_iter(Axis(0), VECTORS)
            .map(interleave)
            .collect();
        let mut scores = Array2::zeros((self.centred.data.rows(), axes.nrows()));
        scores
            .outer_iter_mut()
            .into_par_iter()
            .enumerate()
            .for_each(|(row, mut out)| {
                let row = self.row(row);
                let result = groups.iter().flat_map(|group| {
                    vectorised(
                        #[inline(always)]
                        || group.scores(&row),
                    )
                    .0
                });
                out.iter_mut()
                    .zip(result)
                    .for_each(|(out, score)| *out = f64::from(score));
            });
        scores
    }

    fn apply_part(&self, vectors: &Interleaved, part: usize, parts: usize) -> Vec<Line> {
        let rows = self.centred.data.rows();
        let (mut image, mut total) = (vec![Line::default(); self.columns], Line::default());
        for row in (part * rows / parts..(part + 1) * rows / parts).step_by(self.stride) {
            let row = self.row(row);
            vectorised(
                #[inline(always)]
                || {
                    let scores = vectors.scores(&row);
                    total.add(1.0, &scores);
                    for entry in row.iter() {
                        image[entry.column as usize].add(entry.value, &scores);
                    }
                },
            );
        }
        image
            .iter_mut()
            .zip(&self.centred.means)
            .for_each(|(line, mean)| line.add(-mean, &total));
        image
    }
}

impl Operator for SparseScatter<'_> {
    fn size(&self) -> usize {
        self.columns
    }

    fn apply(&self, vectors: ArrayView2<f64>) -> Array2<f64> {
        let count = (self.centred.data.rows() / MIN_PART_ROWS).clamp(1, MAX_PARTS);
        let mut images = Array2::zeros(vectors.dim());
        let groups = vectors.axis_chunks_iter(Axis(0), VECTORS);
        for (vectors, mut images) in groups.zip(images.axis_chunks_iter_mut(Axis(0), VECTORS)) {
            let vectors = Interleaved::new(vectors, &self.centred.means);
            let parts: Vec<_> = (0..count)
                .into_par_iter()
                .map(|part| self.apply_part(&vectors, part, count))
                .collect();
            for (column, mut entries) in images.columns_mut().into_iter().enumerate() {
                for (lane, entry) in entries.iter_mut().enumerate() {
                    *entry = parts
                        .iter()
                        .map(|part| f64::from(part[column].0[lane]))
                        .sum();
                }
            }
        }
        images
    }

    fn block_size(&self) -> usize {
        VECTORS
    }

    fn guesses(&self) -> Option<ArrayView2<'_, f64>> {
        self.guesses.as_ref().map(|array| array.view())
    }
}
