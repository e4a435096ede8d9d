//! Chooses among partitions, and so the number of clusters, by the silhouette.

use ndarray::{s, Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::{kmeans, Partition};
use crate::linalg::all_eigen;
use crate::random::Seed;

const KMEANS_STARTS: usize = 3;

pub(super) fn to_unit_rows(points: &mut Array2<f64>) {
    for mut point in points.outer_iter_mut() {
        point /= point.dot(&point).sqrt().max(f64::MIN_POSITIVE);
    }
}

/// The k-means or spectral partition with the most clusters, of those whose silhouette is within
/// the share `slack` of the best.
pub(super) fn best_partition(
    points: ArrayView2<f64>,
    max_clusters: usize,
    slack: f64,
    seed: Seed,
) -> Partition {
    let spectral = spectral_coordinates(points);
    let try_count = |count: usize| {
        let mut leading = spectral
            .slice(s![.., ..count.min(spectral.ncols())])
            .to_owned();
        to_unit_rows(&mut leading);
        [points.view(), leading.view()].map(|space| {
            let partition = kmeans(space, count, KMEANS_STARTS, seed.child(count)).partition;
            (centroid_silhouette(points, &partition), partition)
        })
    };
    let counts = 2..max_clusters.min(points.nrows() / 2) + 1;
    let tried: Vec<_> = counts.into_par_iter().flat_map_iter(try_count).collect();
    let widest = tried
        .iter()
        .fold(f64::NEG_INFINITY, |most, one| most.max(one.0));
    let close = tried
        .into_iter()
        .filter(|one| one.0 >= widest - slack * widest.abs());
    let best = close.max_by(|a, b| a.1.count().cmp(&b.1.count()).then(a.0.total_cmp(&b.0)));
    best.map_or_else(
        || Partition::new(vec![0; points.nrows()]),
        |(_, partition)| partition,
    )
}

/// The leading eigenvectors of the normalised similarity `1 + cosine`, from its low-rank factor.
fn spectral_coordinates(points: ArrayView2<f64>) -> Array2<f64> {
    let mut directions = points.to_owned();
    to_unit_rows(&mut directions);
    let mut factor = ndarray::concatenate![Axis(1), Array2::ones((points.nrows(), 1)), directions];
    let degrees = factor.dot(&factor.sum_axis(Axis(0)));
    factor /= &degrees.mapv(f64::sqrt).insert_axis(Axis(1));
    let axes = all_eigen(factor.t().dot(&factor).view());
    let lengths: Array1<f64> = axes
        .values
        .iter()
        .map(|value| value.max(1e-12).sqrt())
        .collect();
    factor.dot(&axes.vectors.t()) / lengths
}

/// The mean silhouette under squared distance, which needs only each cluster's centre and spread.
pub fn centroid_silhouette(points: ArrayView2<f64>, partition: &Partition) -> f64 {
    if partition.count() < 2 {
        return -1.0;
    }
    let (centres, sizes) = (partition.centres(points), partition.sizes());
    let squares = |rows: ArrayView2<f64>| {
        rows.map_axis(Axis(1), |row| row.dot(&row))
            .insert_axis(Axis(1))
    };
    let own_squares = squares(points);
    let mean_distances =
        &own_squares + &partition.centres(own_squares.view()).t() - 2.0 * points.dot(&centres.t());
    let width = |(means, &label): (ndarray::ArrayView1<f64>, &usize)| {
        let size = sizes[label] as f64;
        let own = means[label] * size / (size - 1.0);
        let others = means
            .iter()
            .enumerate()
            .filter(|&(cluster, _)| cluster != label);
        let nearest = others.fold(f64::INFINITY, |least, (_, &mean)| least.min(mean));
        if size > 1.0 && own.max(nearest) > 0.0 {
            (nearest - own) / own.max(nearest)
        } else {
            0.0
        }
    };
    mean_distances
        .outer_iter()
        .zip(partition.labels())
        .map(width)
        .sum::<f64>()
        / points.nrows() as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::blobs;

    #[test]
    fn the_silhouette_matches_all_pairs() {
        let points = blobs(3, 10, 4, 2.0, Seed(1));
        let partition = Partition::new((0..30).map(|cell| cell / 10));
        let width = |cell: usize| {
            let sum_to = |cluster: usize| {
                (&points.slice(s![cluster * 10..cluster * 10 + 10, ..]) - &points.row(cell))
                    .pow2()
                    .sum()
            };
            let own = sum_to(cell / 10) / 9.0;
            let other = (0..3)
                .filter(|&c| c != cell / 10)
                .map(|c| sum_to(c) / 10.0)
                .fold(f64::MAX, f64::min);
            (other - own) / own.max(other)
        };
        let expected = (0..30).map(width).sum::<f64>() / 30.0;
        assert!((centroid_silhouette(points.view(), &partition) - expected).abs() < 1e-12);
    }
}
