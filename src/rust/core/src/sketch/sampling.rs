//! Stratified sampling of cells.

use ndarray::{Array2, ArrayView2};
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::transitions::Transitions;
use crate::cluster::kmeans;
use crate::geometry::take_rows;
use crate::neighbors::nearest_among;
use crate::random::Seed;
use crate::stats::median;
use crate::Params;

const MAX_TRAINING_CELLS: usize = 5000;

/// `size` cells in ascending order: a quota of each set in `strata` and of each rare state, and then
/// any. Whole clusters are oversampled, since oversampling single outliers would create false leaves.
pub fn sample_cells(
    points: ArrayView2<f64>,
    strata: &[Vec<Vec<usize>>],
    size: usize,
    seed: Seed,
    params: &Params,
) -> Vec<usize> {
    // Cells are taken in this order, so the quota of a common state adds nothing to the random sample.
    let mut shuffled = Vec::from_iter(0..points.nrows());
    shuffled.shuffle(&mut seed.rng());
    let mut ranks = vec![0; shuffled.len()];
    shuffled
        .iter()
        .enumerate()
        .for_each(|(rank, &cell)| ranks[cell] = rank);

    let max_quota =
        ((params.rare_state_fraction * size as f64) as usize).max(params.min_state_cells);
    let mut required = Vec::new();
    for sets in strata {
        let quota = size
            .div_ceil((strata.len() + 1) * sets.len().max(1))
            .min(max_quota);
        for mut cells in sets.iter().cloned() {
            cells.sort_unstable_by_key(|&cell| ranks[cell]);
            required.extend(cells.into_iter().take(quota));
        }
    }
    let quota = size
        .div_ceil(2 * params.outlier_cluster_count)
        .min(max_quota);
    let (states, squared_radius) = find_states(points, &shuffled, seed, params);
    let transitions = Transitions::new(points.reborrow(), &states, &ranks, squared_radius, params);
    let is_oversampled = |&state: &usize| {
        let count = states[state].len();
        count >= params.min_state_cells
            && count.min(quota) * ranks.len() > params.min_transition_oversampling * count * size
    };
    let oversampled = (0..states.len()).into_par_iter().filter(is_oversampled);
    let transitional: Vec<usize> = oversampled
        .flat_map_iter(|state| transitions.sample(state, quota))
        .collect();
    let rare = states
        .iter()
        .filter(|cells| cells.len() * size < quota * ranks.len());
    required.extend(
        rare.flat_map(|cells| cells.iter().take(quota))
            .chain(&transitional)
            .take(size / 2),
    );

    let mut is_taken = vec![false; ranks.len()];
    let is_new = |&cell: &usize| !std::mem::replace(&mut is_taken[cell], true);
    let mut selected = Vec::from_iter(
        required
            .into_iter()
            .chain(shuffled)
            .filter(is_new)
            .take(size),
    );
    selected.sort_unstable();
    selected
}

/// The cells of each k-means cluster and of each coherent cluster of outliers, from the smallest up
/// and in the order of `shuffled`; and the squared distance from a centroid that defines an outlier.
fn find_states(
    points: ArrayView2<f64>,
    shuffled: &[usize],
    seed: Seed,
    params: &Params,
) -> (Vec<Vec<usize>>, f64) {
    let (count, outlier_count) = (params.sketch_cluster_count, params.outlier_cluster_count);
    let Clusters {
        centroids,
        mut labels,
        squares,
    } = Clusters::fit(points, shuffled, count, seed.child(0));
    let limit = params.outlier_distance_ratio.powi(2) * median(squares.iter().copied());
    let outliers = Vec::from_iter(
        shuffled
            .iter()
            .copied()
            .filter(|&cell| squares[cell] > limit),
    );
    if !outliers.is_empty() {
        let rows = Vec::from_iter(0..outliers.len());
        let clusters = Clusters::fit(
            take_rows(points, &outliers).view(),
            &rows,
            outlier_count,
            seed.child(1),
        );
        let offsets = Clusters::assign(centroids, clusters.centroids.view()).squares;
        for (&cell, label) in outliers.iter().zip(clusters.labels) {
            if offsets[label] > params.min_outlier_coherence.powi(2) * limit {
                labels[cell] = count + label;
            }
        }
    }
    let mut states = vec![Vec::new(); count + outlier_count];
    shuffled
        .iter()
        .for_each(|&cell| states[labels[cell]].push(cell));
    states.sort_by_key(Vec::len);
    (states, limit)
}

struct Clusters {
    centroids: Array2<f64>,
    labels: Vec<usize>,
    /// Per point, its squared distance from its centroid.
    squares: Vec<f64>,
}

impl Clusters {
    /// Trained on the first of `shuffled`.
    fn fit(points: ArrayView2<f64>, shuffled: &[usize], count: usize, seed: Seed) -> Self {
        let training = take_rows(points, &shuffled[..shuffled.len().min(MAX_TRAINING_CELLS)]);
        let partition = kmeans(training.view(), count.min(training.nrows()), 1, seed).partition;
        Self::assign(partition.centres(training.view()), points)
    }

    fn assign(centroids: Array2<f64>, points: ArrayView2<f64>) -> Self {
        let labels = nearest_among(centroids.view(), points);
        let square = |(cell, &label): (usize, &usize)| {
            let pairs = points.row(cell).into_iter().zip(centroids.row(label));
            pairs.map(|(a, b)| (a - b) * (a - b)).sum()
        };
        Self {
            squares: labels.par_iter().enumerate().map(square).collect(),
            centroids,
            labels,
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Axis;

    use super::*;

    #[test]
    fn a_rare_state_is_oversampled_and_a_cluster_keeps_its_variance() {
        let mut points = Seed(1).normal_matrix(100_000, 12);
        (0..40).for_each(|cell| points[[cell * 7, 3]] += 15.0);
        let selected = sample_cells(
            points.view(),
            &[vec![vec![5]]],
            4000,
            Seed(2),
            &Params::default(),
        );
        assert_eq!(selected.len(), 4000);
        assert!(selected.contains(&5));
        let kept = take_rows(points.view(), &selected);
        assert_eq!(kept.column(3).iter().filter(|&&x| x > 10.0).count(), 40);
        assert!((kept.column(0).std(0.0) - 1.0).abs() < 0.04);
    }

    /// Of 400,000 cells in an isotropic cluster, `rare` are moved along one axis by `shift` of their number.
    fn sketch_with(rare: usize, shift: impl Fn(usize) -> f64) -> Array2<f64> {
        let mut points = Seed(3).normal_matrix(400_000, 10);
        (0..rare).for_each(|cell| points[[cell, 0]] += shift(cell));
        let selected = sample_cells(points.view(), &[], 4000, Seed(4), &Params::default());
        take_rows(points.view(), &selected)
    }

    #[test]
    fn a_transition_region_is_as_dense_as_it_is_in_all_cells() {
        let between = |kept: &Array2<f64>, low: f64| {
            let inside = |x: &&f64| (low..low + 1.0).contains(*x);
            kept.column(0).iter().filter(inside).count()
        };
        let path = sketch_with(800, |cell| cell as f64 / 80.0);
        for low in [3.0, 4.0, 5.0, 6.0, 7.0] {
            assert!(between(&path, low) >= 15, "{low}: {}", between(&path, low));
        }
        let apart = sketch_with(800, |_| 12.0);
        assert_eq!(between(&apart, 6.0) + between(&apart, 7.0), 0);
        assert!(apart.column(0).iter().filter(|&&x| x > 8.0).count() >= 40);
    }

    #[test]
    fn outliers_from_noise_are_not_oversampled() {
        let squares = sketch_with(0, |_| 0.0).pow2().sum_axis(Axis(1));
        // A chi-square on ten degrees passes 30 in one cell of 1,200.
        assert!(squares.iter().filter(|&&square| square > 30.0).count() < 15);
    }
}
