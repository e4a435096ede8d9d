//! k-means: Lloyd's steps from k-means++ starts.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};
use rand::Rng;
use rayon::prelude::*;

use super::Partition;
use crate::random::Seed;
use crate::runtime::checkpoint;
use crate::simd::vectorised;

const MAX_STEPS: usize = 30;
/// Stop once a step removes less than this share of the squared error.
const MIN_GAIN: f64 = 1e-3;
const CACHED_POINTS: usize = 256;

#[derive(Debug, Clone, PartialEq)]
pub struct KMeans {
    /// Has fewer clusters than asked for if there are too few distinct points.
    pub partition: Partition,
    pub squared_error: f64,
}

/// The best of `starts` runs.
pub fn kmeans(points: ArrayView2<f64>, clusters: usize, starts: usize, seed: Seed) -> KMeans {
    let columns = by_dimension(points);
    let run = |start| {
        refine(
            &columns,
            spread_centres(&columns, clusters, seed.child(start)),
        )
    };
    let runs: Vec<Assignment> = (0..starts).into_par_iter().map(run).collect();
    let best = runs
        .into_iter()
        .min_by(|a, b| a.error().total_cmp(&b.error()));
    let best = best.expect("at least one start");
    KMeans {
        squared_error: best.error(),
        partition: Partition::new(best.centre),
    }
}

/// For each point, the row of `centres` nearest to it.
pub fn nearest_centres(points: ArrayView2<f64>, centres: ArrayView2<f64>) -> Vec<usize> {
    Assignment::to(&by_dimension(points), centres).centre
}

/// Dimensions x points, so that distances vectorise across points however few the dimensions.
fn by_dimension(points: ArrayView2<f64>) -> Array2<f64> {
    points.t().as_standard_layout().into_owned()
}

struct Assignment {
    centre: Vec<usize>,
    squared_distance: Vec<f64>,
}

impl Assignment {
    fn to(columns: &Array2<f64>, centres: ArrayView2<f64>) -> Self {
        checkpoint();
        let points = columns.ncols();
        let mut assignment = Self {
            centre: vec![0; points],
            squared_distance: vec![f64::INFINITY; points],
        };
        for (label, centre) in centres.outer_iter().enumerate() {
            assignment.offer(columns, label, centre);
        }
        assignment
    }

    /// Moves to `centre` each point that is nearer to it.
    fn offer(&mut self, columns: &Array2<f64>, label: usize, centre: ArrayView1<f64>) {
        let (points, values) = (
            columns.ncols(),
            columns.as_slice().expect("standard layout"),
        );
        vectorised(
            #[inline(always)]
            || {
                for first in (0..points).step_by(CACHED_POINTS) {
                    let span = first..points.min(first + CACHED_POINTS);
                    let mut distances = [0.0; CACHED_POINTS];
                    for (column, &c) in values.chunks_exact(points).zip(centre) {
                        for (sum, &v) in distances.iter_mut().zip(&column[span.clone()]) {
                            *sum += (v - c) * (v - c);
                        }
                    }
                    let held = self.squared_distance[span.clone()]
                        .iter_mut()
                        .zip(&mut self.centre[span]);
                    for ((best, owner), &distance) in held.zip(&distances) {
                        // A conditional store would not vectorise.
                        let nearer = usize::from(distance < *best).wrapping_neg();
                        *owner ^= (*owner ^ label) & nearer;
                        *best = best.min(distance);
                    }
                }
            },
        )
    }

    fn error(&self) -> f64 {
        ArrayView1::from(&self.squared_distance).sum()
    }
}

fn spread_centres(columns: &Array2<f64>, clusters: usize, seed: Seed) -> Assignment {
    let mut rng = seed.rng();
    let first = columns.column(rng.random_range(0..columns.ncols()));
    let mut assignment = Assignment::to(columns, first.insert_axis(ndarray::Axis(0)));
    for label in 1..clusters {
        let mut remaining = rng.random::<f64>() * assignment.error();
        let drawn = assignment.squared_distance.iter().position(|distance| {
            remaining -= distance;
            remaining < 0.0
        });
        let Some(drawn) = drawn else { break };
        assignment.offer(columns, label, columns.column(drawn));
    }
    assignment
}

fn sums_by_label(values: impl Iterator<Item = f64>, labels: &[usize], count: usize) -> Array1<f64> {
    // Neighbours often share a label, and would wait for each other's addition.
    let mut sums = vec![[0.0; 4]; count];
    for (place, (value, &label)) in values.zip(labels).enumerate() {
        sums[label][place % 4] += value;
    }
    sums.iter().map(|parts| parts.iter().sum()).collect()
}

fn refine(columns: &Array2<f64>, mut assignment: Assignment) -> Assignment {
    let clusters = assignment.centre.iter().max().map_or(0, |last| last + 1);
    for _ in 0..MAX_STEPS {
        let sizes = sums_by_label(std::iter::repeat(1.0), &assignment.centre, clusters);
        let mut centres = Array2::zeros((columns.nrows(), clusters));
        for (mut means, column) in centres.outer_iter_mut().zip(columns.outer_iter()) {
            let values = column.to_slice().expect("standard layout").iter().copied();
            means.assign(&(sums_by_label(values, &assignment.centre, clusters) / &sizes));
        }
        // An emptied cluster's centre is NaN, which no point is nearer to.
        let next = Assignment::to(columns, centres.t());
        let settled = next.error() >= (1.0 - MIN_GAIN) * assignment.error();
        assignment = next;
        if settled {
            break;
        }
    }
    assignment
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::blobs;

    #[test]
    fn separate_clusters_are_recovered() {
        let result = kmeans(blobs(4, 90, 3, 20.0, Seed(1)).view(), 4, 3, Seed(2));
        assert_eq!(
            result.partition,
            Partition::new((0..360).map(|cell| cell / 90))
        );
    }

    #[test]
    fn identical_points_are_one_cluster() {
        let result = kmeans(Array2::ones((10, 2)).view(), 3, 2, Seed(1));
        assert_eq!((result.partition.count(), result.squared_error), (1, 0.0));
    }
}
