//! Silhouette widths, for many partitions in one pass over the distances.

use ndarray::Array2;
use rayon::prelude::*;

use super::Space;
use crate::cluster::Partition;
use crate::runtime::checkpoint;

const BAND: usize = 128;
const TILE: usize = 512;

/// Each partition's mean silhouette width. A cell alone in its cluster counts as 0, and so does
/// every cell if there is one cluster.
pub fn silhouettes(space: &dyn Space, partitions: &[&Partition]) -> Vec<f64> {
    let cells: Vec<usize> = (0..space.cells()).collect();
    let band_totals = |band: &[usize]| -> Vec<f64> {
        let zeros = |partition: &&Partition| Array2::zeros((partition.count(), band.len()));
        let mut sums: Vec<Array2<f64>> = partitions.iter().map(zeros).collect();
        for others in cells.chunks(TILE) {
            checkpoint();
            let mut block = Array2::zeros((others.len(), band.len()));
            space.block(others, band, block.view_mut());
            for (&other, mut distances) in others.iter().zip(block.outer_iter_mut()) {
                if let Some(own) = distances.get_mut(other.wrapping_sub(band[0])) {
                    *own = 0.0;
                }
                for (sums, partition) in sums.iter_mut().zip(partitions) {
                    sums.row_mut(partition.labels()[other])
                        .scaled_add(1.0, &distances);
                }
            }
        }
        let total = |(sums, partition): (&Array2<f64>, &&Partition)| {
            let sizes = partition.sizes();
            let widths = band.iter().zip(sums.columns());
            widths
                .map(|(&cell, sums)| width(&sums.to_vec(), &sizes, partition.labels()[cell]))
                .sum()
        };
        sums.iter().zip(partitions).map(total).collect()
    };
    let bands: Vec<Vec<f64>> = cells.par_chunks(BAND).map(band_totals).collect();
    let mean = |at: usize| bands.iter().map(|band| band[at]).sum::<f64>() / cells.len() as f64;
    (0..partitions.len()).map(mean).collect()
}

/// `sums` holds one cell's summed distances to each cluster.
fn width(sums: &[f64], sizes: &[usize], own: usize) -> f64 {
    if sizes[own] == 1 || sizes.len() == 1 {
        return 0.0;
    }
    let within = sums[own] / (sizes[own] - 1) as f64;
    let others = (0..sizes.len()).filter(|&cluster| cluster != own);
    let nearest = others
        .map(|c| sums[c] / sizes[c] as f64)
        .fold(f64::MAX, f64::min);
    (nearest - within) / nearest.max(within).max(f64::MIN_POSITIVE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::distance::Euclidean;

    #[test]
    fn widths_match_a_worked_example() {
        let points = ndarray::array![[0.0], [2.0], [10.0], [14.0]];
        let (even, lopsided) = (Partition::new([0, 0, 1, 1]), Partition::new([0, 0, 0, 1]));
        let result = silhouettes(&Euclidean::new(points.view()), &[&even, &lopsided]);
        let expected = [
            10.0 / 12.0 + 8.0 / 10.0 + 5.0 / 9.0 + 9.0 / 13.0,
            8.0 / 14.0 + 7.0 / 12.0 - 5.0 / 9.0,
        ];
        for (result, expected) in result.iter().zip(expected) {
            assert!((result - expected / 4.0).abs() < 1e-12);
        }
    }
}
