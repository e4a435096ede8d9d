//! Cells whose neighbours disagree about pseudotime, as they do inside a tight fold.

use ndarray::{ArrayView1, ArrayView2};
use rayon::prelude::*;

use crate::distance::{Euclidean, Space};
use crate::geometry::take_rows;
use crate::neighbors::{nearest, nearest_among, Search};
use crate::random::Seed;
use crate::stats::{quantile, Boxplot, Fence, USUAL_REACH};

/// A neighbourhood is 1% of a lineage, so a sample has neighbourhoods of the same extent as all
/// cells have, without their quadratic cost.
const MAX_JUDGED_CELLS: usize = 5000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Threshold {
    Fence(Fence),
    /// The median of the values between the asymmetric and the adjusted fence.
    Neutral,
}

/// `pseudotime` is cells x lineages, with NaN off a lineage. Cells come lineage by lineage.
pub fn ambiguous_cells(
    points: ArrayView2<f64>,
    pseudotime: ArrayView2<f64>,
    threshold: Threshold,
) -> Vec<usize> {
    let cells = points.nrows();
    let sample = Seed(0).sample(cells, MAX_JUDGED_CELLS);
    let sampled_points = take_rows(points, &sample);
    let judged = judge(
        sampled_points.view(),
        take_rows(pseudotime, &sample).view(),
        threshold,
    );
    let mut first_lineage = judged.first_lineage;
    if sample.len() < cells {
        // Each cell follows the sampled cell beside it, unless it is a stray.
        let space = Euclidean::new(points);
        let guides = nearest_among(sampled_points.view(), points);
        let follow = |(cell, guide): (usize, usize)| {
            first_lineage[guide].filter(|_| space.distance(cell, sample[guide]) <= judged.reach)
        };
        first_lineage = guides.into_iter().enumerate().map(follow).collect();
    }
    let mut ambiguous: Vec<usize> = (0..cells)
        .filter(|&cell| first_lineage[cell].is_some())
        .collect();
    ambiguous.sort_by_key(|&cell| first_lineage[cell]);
    ambiguous
}

struct Judged {
    /// Per cell, the first lineage on which it is ambiguous.
    first_lineage: Vec<Option<usize>>,
    /// Cells farther apart are not neighbours.
    reach: f64,
}

fn neighbor_count(cells: usize, lineages: usize) -> usize {
    let tens = cells as f64 / lineages as f64 / 1000.0;
    10 * (tens.round_ties_even() as usize).max(1)
}

fn judge(points: ArrayView2<f64>, pseudotime: ArrayView2<f64>, threshold: Threshold) -> Judged {
    let count = neighbor_count(points.nrows(), pseudotime.ncols());
    let neighbors = nearest(points, count, Search::Exact);
    let distances = Boxplot::new(neighbors.distance.iter().copied()).expect("several cells");
    let reach = *distances.fences(Fence::Adjbox, USUAL_REACH).end();
    let within_reach = |row: ArrayView1<f64>| row.iter().filter(|&&d| d <= reach).count();
    let kept: Vec<usize> = neighbors.distance.outer_iter().map(within_reach).collect();
    let averages: Vec<f64> = pseudotime
        .outer_iter()
        .map(|row| known_mean(row.iter().copied()))
        .collect();

    let flag_lineage = |lineage: usize| -> Vec<bool> {
        let times: Vec<f64> = (pseudotime.column(lineage).iter().zip(&averages))
            .map(|(&time, &average)| if time.is_nan() { average } else { time })
            .collect();
        let spreads: Vec<f64> = (neighbors.index.outer_iter().zip(&kept))
            .map(|(row, &kept)| known_sd(row.iter().take(kept).map(|&cell| times[cell as usize])))
            .collect();
        let limit = Boxplot::new(spreads.iter().copied()).and_then(|all| threshold.limit(&all));
        let limit = limit.unwrap_or(f64::INFINITY);
        spreads.iter().map(|&spread| spread > limit).collect()
    };
    let flags: Vec<Vec<bool>> = (0..pseudotime.ncols())
        .into_par_iter()
        .map(flag_lineage)
        .collect();
    let first_lineage = |cell: usize| {
        let is_stray = kept[cell] < neighbors.index.ncols();
        flags.iter().position(|flags| flags[cell] && !is_stray)
    };
    Judged {
        first_lineage: (0..points.nrows()).map(first_lineage).collect(),
        reach,
    }
}

impl Threshold {
    fn limit(self, spreads: &Boxplot) -> Option<f64> {
        let upper = |fence| *spreads.fences(fence, USUAL_REACH).end();
        match self {
            Self::Fence(fence) => Some(upper(fence)),
            Self::Neutral => {
                let (a, b) = (upper(Fence::Adjbox), upper(Fence::Asymmetric));
                let between = spreads.within(a.min(b)..=a.max(b));
                (!between.is_empty()).then(|| quantile(between, 0.5))
            }
        }
    }
}

/// Of the values that are not NaN.
fn known_mean(values: impl Iterator<Item = f64>) -> f64 {
    let known = values.filter(|value| !value.is_nan());
    let (sum, count) = known.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// NaN for fewer than two known values, and exactly zero for equal ones.
fn known_sd(values: impl Iterator<Item = f64>) -> f64 {
    let mut known = values.filter(|value| !value.is_nan());
    let origin = known.next().unwrap_or(f64::NAN);
    let (mut others, mut sum, mut squares) = (0.0, 0.0, 0.0);
    for offset in known.map(|value| value - origin) {
        (others, sum, squares) = (others + 1.0, sum + offset, squares + offset * offset);
    }
    f64::sqrt((squares - sum * sum / (others + 1.0)) / others)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbourhoods_are_a_hundredth_of_a_lineage_in_tens() {
        let counts = [
            (90, 1),
            (1499, 1),
            (1500, 1),
            (2500, 1),
            (5000, 1),
            (5000, 3),
        ];
        assert_eq!(
            counts.map(|(cells, lineages)| neighbor_count(cells, lineages)),
            [10, 10, 20, 20, 50, 20]
        );
    }
}
