//! What a trajectory's pseudotime follows. It is cells x lineages, with NaN off a lineage.

use ndarray::{aview1, Array2, ArrayView2, Axis};

use crate::cluster::Partition;
use crate::stats::{order, standardised, unit_ranks};

/// Per cell, over its lineages. NaN on none.
pub fn mean_pseudotime(pseudotime: ArrayView2<f64>) -> Vec<f64> {
    let mean = |cell: ndarray::ArrayView1<f64>| {
        let placed = cell.iter().filter(|time| !time.is_nan());
        placed.clone().sum::<f64>() / placed.count() as f64
    };
    pseudotime.outer_iter().map(mean).collect()
}

/// Divides by the largest value, if that is positive.
pub fn scale_pseudotime(pseudotime: Array2<f64>) -> Array2<f64> {
    match pseudotime.fold(0.0, |max: f64, &time| max.max(time)) {
        0.0 => pseudotime,
        max => pseudotime / max,
    }
}

/// Per lineage, its last `count` cells, the very last first.
pub fn last_cells(pseudotime: ArrayView2<f64>, count: usize) -> Vec<Vec<usize>> {
    let last = |times: ndarray::ArrayView1<f64>| {
        let latest_first = order(&times.to_vec()).into_iter().rev();
        latest_first
            .filter(|&cell| !times[cell].is_nan())
            .take(count)
            .collect()
    };
    pseudotime.columns().into_iter().map(last).collect()
}

/// Shares of the variance of the cells' ranks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Confounding {
    pub depth: f64,
    pub batch: Option<f64>,
}

pub fn confounding(
    pseudotime: ArrayView2<f64>,
    log_depth: &[f64],
    batches: Option<&Partition>,
) -> Confounding {
    let standard_ranks = |values: &[f64]| standardised(unit_ranks(values).view());
    let ranks = standard_ranks(&mean_pseudotime(pseudotime));
    let between = |batches: &Partition| {
        let means = batches.centres(ranks.view().insert_axis(Axis(1)));
        let sizes: Vec<f64> = batches
            .sizes()
            .into_iter()
            .map(|size| size as f64)
            .collect();
        means.column(0).pow2().dot(&aview1(&sizes))
    };
    Confounding {
        depth: ranks.dot(&standard_ranks(log_depth)).powi(2),
        batch: batches.map(between),
    }
}
