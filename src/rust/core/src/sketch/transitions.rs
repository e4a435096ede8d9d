//! The transition region between a rare state and the nearest common one.

use ndarray::{Array1, ArrayView2, Axis};

use crate::geometry::take_rows;
use crate::stats::argmin;
use crate::Params;

const BIN_COUNT: usize = 8;
const CENTROID_CELLS: usize = 80;

pub struct Transitions<'a> {
    points: ArrayView2<'a, f64>,
    /// From the smallest up, each in ascending order of `ranks`.
    states: &'a [Vec<usize>],
    /// Per cell, its index in the random order.
    ranks: &'a [usize],
    centroids: Vec<Array1<f64>>,
    /// Of the region around the segment between two centroids.
    squared_radius: f64,
    params: &'a Params,
}

impl<'a> Transitions<'a> {
    pub fn new(
        points: ArrayView2<'a, f64>,
        states: &'a [Vec<usize>],
        ranks: &'a [usize],
        squared_radius: f64,
        params: &'a Params,
    ) -> Self {
        let find_centroid = |cells: &Vec<usize>| {
            let rows = take_rows(points, &cells[..cells.len().min(CENTROID_CELLS)]);
            rows.sum_axis(Axis(0)) / rows.nrows() as f64
        };
        Self {
            centroids: states.iter().map(find_centroid).collect(),
            points,
            states,
            ranks,
            squared_radius,
            params,
        }
    }

    /// Cells between `state` and the nearest much larger one. They are sampled at the rate of `state`,
    /// up to `quota` per bin, so that sampling creates no cut.
    pub fn sample(&self, state: usize, quota: usize) -> Vec<usize> {
        let (size, origin) = (self.states[state].len(), &self.centroids[state]);
        let min_size = self.params.min_transition_oversampling * size.max(quota);
        let larger = self.states.partition_point(|cells| cells.len() < min_size);
        if larger == self.states.len() {
            return Vec::new();
        }
        let square = |centroid: &Array1<f64>| (centroid - origin).pow2().sum();
        let direction =
            &self.centroids[larger + argmin(self.centroids[larger..].iter().map(square))] - origin;
        let length = direction.dot(&direction);
        let mut bins = vec![Vec::new(); BIN_COUNT + 1];
        let is_sampled = |cell: &&usize| self.ranks[**cell] * size < quota * self.ranks.len();
        for other in
            (0..self.states.len()).filter(|&other| square(&self.centroids[other]) < 2.0 * length)
        {
            for &cell in self.states[other].iter().take_while(is_sampled) {
                let (mut along, mut distance) = (0.0, 0.0);
                for ((at, from), step) in self.points.row(cell).iter().zip(origin).zip(&direction) {
                    along += (at - from) * step / length;
                    distance += (at - from).powi(2);
                }
                if along < 1.0 && distance - along * along * length < self.squared_radius {
                    // The first bin holds all that lies behind the state's centroid.
                    bins[(along * BIN_COUNT as f64).ceil() as usize].push(cell);
                }
            }
        }
        bins.truncate(count_sampled_bins(
            &Vec::from_iter(bins.iter().map(Vec::len)),
            size.min(quota),
            self.params,
        ));
        let take_quota = |mut cells: Vec<usize>| {
            cells.sort_unstable_by_key(|&cell| self.ranks[cell]);
            cells.into_iter().take(quota)
        };
        bins.into_iter().flat_map(take_quota).collect()
    }
}

/// How many of the bins with these `counts` are sampled, for a state with `size` sampled cells. A
/// narrow trough ends the region: only the two states' tails lie there, and the common one would fill it.
fn count_sampled_bins(counts: &[usize], size: usize, params: &Params) -> usize {
    if counts[0] > params.max_rim_ratio * size {
        return 0;
    }
    let is_sparse = |&bin: &usize| {
        let peak = counts[1..bin].iter().max().unwrap_or(&0);
        (counts[bin] as f64) < params.two_cluster_tolerance * params.max_cut_density * *peak as f64
    };
    let sparse = Vec::from_iter((1..counts.len()).filter(is_sparse));
    match sparse.first() {
        Some(&first) if (sparse.len() as f64) < params.max_tail_fraction * BIN_COUNT as f64 => {
            first
        }
        _ => counts.len(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_continuous_transition_is_sampled_and_tails_are_not() {
        let count =
            |counts: [usize; BIN_COUNT + 1]| count_sampled_bins(&counts, 100, &Params::default());
        assert_eq!(count([90, 90, 130, 170, 210, 260, 700, 2000, 7000]), 9);
        assert_eq!(count([200, 190, 30, 20, 25, 20, 30, 900, 9000]), 9);
        assert_eq!(count([160, 170, 110, 30, 10, 120, 1500, 9000, 40000]), 3);
        assert_eq!(
            count([6000, 6000, 9000, 9000, 9000, 9000, 9000, 9000, 9000]),
            0
        );
    }
}
