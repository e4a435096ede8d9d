//! Local abundance: the fraction of each sample's cells in consecutive windows along each lineage.

use std::f64::consts::LN_2;

use ndarray::{Array2, Axis as ArrayAxis};
use rayon::prelude::*;

use super::axis::Axis;
use super::departures::Departure;
use super::replicates::{set_fdr, sum_by_label, Hypothesis, Pseudobulks, TestResult};
use super::Lineage;

const WINDOW_COUNTS: std::ops::RangeInclusive<usize> = 3..=10;
/// Within those limits, a window holds about this many cells per sample.
const CELLS_PER_WINDOW: f64 = 5.0;
/// Small counts often agree exactly, so the error variance is at least this fraction of Poisson
/// noise. It is not moderated across windows, which share each sample's deviation and so add no
/// degrees of freedom.
const MIN_ERROR: f64 = 0.25;

pub struct Window {
    pub lineage: usize,
    /// In pseudotime.
    pub interval: [f64; 2],
    /// Per sample, the fraction of all its cells that lie here, each counted by its weight.
    pub fractions: Vec<f64>,
    /// Per pseudobulk.
    departures: Vec<Departure>,
}

pub struct Abundance {
    pub windows: Vec<Window>,
    /// Per hypothesis, and then per window. An effect is a log2 fold change.
    pub results: Vec<Vec<TestResult>>,
}

/// `pseudobulk` is that of each cell.
pub fn compare_abundance(
    lineages: &[Lineage],
    pseudobulk: &[usize],
    pseudobulks: &Pseudobulks,
    hypotheses: &[Hypothesis],
) -> Abundance {
    let mut sizes = vec![0.0; pseudobulks.count()];
    pseudobulk.iter().for_each(|&row| sizes[row] += 1.0);
    let of_lineage =
        |(index, lineage)| count_windows(index, lineage, pseudobulk, pseudobulks, &sizes);
    let windows = Vec::from_iter(lineages.iter().enumerate().filter_map(of_lineage).flatten());
    let test = |hypothesis: &Hypothesis| {
        let test_window = |window: &Window| {
            let (values, variances): (Vec<f64>, Vec<f64>) = window
                .departures
                .iter()
                .map(|own| (f64::from(own.value), f64::from(own.variance)))
                .unzip();
            hypothesis.test_values(&values, &variances, MIN_ERROR)
        };
        let mut results: Vec<TestResult> = windows.par_iter().map(test_window).collect();
        results.iter_mut().for_each(|result| result.effect /= LN_2);
        set_fdr(&mut results);
        results
    };
    Abundance {
        results: hypotheses.iter().map(test).collect(),
        windows,
    }
}

/// `None` for a lineage without extent. `sizes` are the pseudobulks' numbers of cells.
fn count_windows(
    index: usize,
    lineage: &Lineage,
    pseudobulk: &[usize],
    pseudobulks: &Pseudobulks,
    sizes: &[f64],
) -> Option<Vec<Window>> {
    let axis = Axis::new(&lineage.time, &lineage.weight)?;
    let per_sample = lineage.weight.iter().sum::<f64>() / pseudobulks.sample.count() as f64;
    let count = ((per_sample / CELLS_PER_WINDOW) as usize)
        .clamp(*WINDOW_COUNTS.start(), *WINDOW_COUNTS.end());
    let (mut totals, mut squares) = (Array2::<f64>::zeros((count, sizes.len())), vec![0.0; count]);
    for ((&time, &weight), &row) in lineage.time.iter().zip(&lineage.weight).zip(pseudobulk) {
        let window = ((axis.position(time) * count as f64) as usize).min(count - 1);
        totals[[window, row]] += weight;
        squares[window] += weight * weight;
    }
    let sample_sizes = sum_by_label(&pseudobulks.sample, sizes.iter().copied());
    let describe = |window: usize| {
        let totals = totals.index_axis(ArrayAxis(0), window);
        // In units of a cell's typical weight, a sum of weights has a Poisson count's variance.
        let unit = squares[window] / totals.sum();
        let rate = totals.sum() / unit / pseudobulk.len() as f64;
        let depart =
            |(total, size): (&f64, &f64)| Departure::from_counts(total / unit, rate * size, 0.0);
        let by_sample = sum_by_label(&pseudobulks.sample, totals.iter().copied());
        (squares[window] > 0.0).then(|| Window {
            lineage: index,
            interval: [window, window + 1].map(|edge| axis.time_at(edge as f64 / count as f64)),
            fractions: by_sample
                .iter()
                .zip(&sample_sizes)
                .map(|(own, all)| own / all)
                .collect(),
            departures: totals.iter().zip(sizes).map(depart).collect(),
        })
    };
    Some((0..count).filter_map(describe).collect())
}
