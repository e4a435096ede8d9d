//! The cells that a random sample explains worst.
//!
//! A rare state differs from the common ones in a few genes, by a lot. The sum of each cell's large
//! excesses finds it, where a sum over all genes is dominated by their noise.

use ndarray::{concatenate, s, Array2, ArrayView2, Axis};
use rayon::prelude::*;

use crate::geometry::take_rows;
use crate::linalg::{centred_columns, gather_nonzeros, least_squares};
use crate::matrix::{convert_to_counts, Cell, Expression, Nonzero};
use crate::runtime::checkpoint;
use crate::stats::{median, order};
use crate::Params;

/// Cells are compared with those of similar depth, in up to this many bins.
const MAX_DEPTH_BINS: usize = 50;
const MIN_BIN_CELLS: usize = 1000;
/// A gene's own dispersion outweighs the typical one beyond this sum of squared expected counts.
const PRIOR_WEIGHT: f64 = 20.0;
const MIN_DISPERSION: f64 = 0.01;

/// A negative binomial distribution per gene.
#[derive(Debug, Clone, PartialEq)]
pub struct CountModel {
    /// Of a cell's counts.
    pub fractions: Vec<f64>,
    pub dispersions: Vec<f64>,
}

fn read_counts(cell: Cell, holds_counts: bool, counts: &mut Vec<Nonzero>) -> f64 {
    gather_nonzeros(cell, |gene| Some(gene as u32), counts);
    convert_to_counts(counts, holds_counts)
}

impl CountModel {
    /// From log-normalised cells, by the method of moments.
    pub fn fit(values: Expression) -> Self {
        // A gene that these cells lack has a pseudocount of 1.
        let (mut sums, mut pairs) = (vec![1.0; values.genes()], vec![0.0; values.genes()]);
        let (mut total, mut squares, mut counts) = (1.0, 1.0, Vec::new());
        for cell in 0..values.cells() {
            let depth = read_counts(values.cell(cell), false, &mut counts);
            (total, squares) = (total + depth, squares + depth * depth);
            for entry in &counts {
                let (gene, count) = (entry.column as usize, f64::from(entry.value));
                sums[gene] += count;
                pairs[gene] += count * (count - 1.0);
            }
        }
        let weight = |gene: usize| (sums[gene] / total).powi(2) * squares;
        let estimate = |gene: usize| (pairs[gene] / weight(gene) - 1.0).max(0.0);
        let abundant = (0..sums.len()).filter(|&gene| weight(gene) > PRIOR_WEIGHT);
        let prior = median(abundant.map(estimate).chain([MIN_DISPERSION])).max(MIN_DISPERSION);
        let shrink = |gene| {
            (estimate(gene) * weight(gene) + prior * PRIOR_WEIGHT) / (weight(gene) + PRIOR_WEIGHT)
        };
        Self {
            fractions: sums.iter().map(|sum| sum / total).collect(),
            dispersions: (0..sums.len()).map(shrink).collect(),
        }
    }

    /// The log-likelihood deficit of `count` beyond `tolerance`, if it exceeds its mean.
    fn measure_excess(&self, gene: usize, count: f64, depth: f64, tolerance: f64) -> f64 {
        let (mean, dispersion) = (self.fractions[gene] * depth, self.dispersions[gene]);
        let variance = mean * (1.0 + dispersion * mean);
        // A single count may be ambient. The square bounds the deficit, and avoids most logarithms.
        if count < mean.max(1.5) || (count - mean).powi(2) < 2.0 * tolerance * variance {
            return 0.0;
        }
        let size = dispersion.recip();
        let deficit =
            count * (count / mean).ln() - (count + size) * ((count - mean) / (mean + size)).ln_1p();
        (deficit - tolerance).max(0.0)
    }

    /// Cells x 2: the sum of each cell's excesses, and its log library size.
    pub fn score_cells(
        &self,
        cells: Expression,
        holds_counts: bool,
        params: &Params,
    ) -> Array2<f64> {
        let score = |counts: &mut Vec<Nonzero>, cell: usize| {
            checkpoint();
            let depth = read_counts(cells.cell(cell), holds_counts, counts);
            let excesses = counts.iter().map(|entry| {
                self.measure_excess(
                    entry.column as usize,
                    entry.value.into(),
                    depth,
                    params.excess_tolerance,
                )
            });
            [excesses.sum(), depth.max(1.0).ln()]
        };
        let indices = (0..cells.cells()).into_par_iter().with_min_len(256);
        Array2::from(indices.map_init(Vec::new, score).collect::<Vec<_>>())
    }
}

/// About `count` cells whose excess is largest, given their depth and principal components. `scores`
/// holds the columns of [`CountModel::score_cells`], and then those components.
pub fn select_outliers(scores: ArrayView2<f64>, detected: &[f64], count: usize) -> Vec<usize> {
    let by_depth = order(&scores.column(1).to_vec());
    let select = |cells: &[usize]| {
        checkpoint();
        let rows = take_rows(scores, cells);
        let log_detected =
            Array2::from_shape_fn((cells.len(), 1), |(row, _)| detected[cells[row]].ln_1p());
        let linear = concatenate![
            Axis(1),
            rows.slice(s![.., 2..]),
            rows.slice(s![.., 1..2]),
            log_detected
        ];
        let linear = centred_columns(linear.view());
        let terms = centred_columns(concatenate![Axis(1), linear, linear.pow2()].view());
        let excess = rows.slice(s![.., ..1]);
        let fitted = terms.dot(&least_squares(terms.view(), excess, 0.0));
        let ranked = order(&Vec::from_iter(fitted - excess)).into_iter();
        Vec::from_iter(
            ranked
                .take((count * cells.len()).div_ceil(by_depth.len()))
                .map(|row| cells[row]),
        )
    };
    let bin_size = by_depth.len().div_ceil(MAX_DEPTH_BINS).max(MIN_BIN_CELLS);
    by_depth
        .par_chunks(bin_size)
        .flat_map_iter(select)
        .collect()
}
