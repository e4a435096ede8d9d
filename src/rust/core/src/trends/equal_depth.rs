//! Positions on the trajectory that do not depend on a sample's sequencing depth.
//!
//! Shallow cells are placed with a bias, which would pass for a difference in progression or
//! abundance. So deep samples are thinned to the depth of the shallowest condition, and every cell
//! takes the position of its neighbours in the thinned counts.

use ndarray::{Array2, ArrayView2};
use rand::Rng;
use rand_distr::Binomial;
use rayon::prelude::*;

use super::axis::Axis;
use super::replicates::sum_by_label;
use super::Lineage;
use crate::cluster::Partition;
use crate::matrix::{Entries, Expression, LogScale, OwnedExpression};
use crate::neighbors::nearest_across;
use crate::preprocess::fit_uncorrected_basis;
use crate::projection::Projector;
use crate::random::Seed;
use crate::stats::argmax;
use crate::{Params, Result};

const DEPTH_STEPS: usize = 10;
const BACKFITTING_ROUNDS: usize = 10;
const NEIGHBOUR_COUNT: usize = 10;
const CHUNK_CELLS: usize = 8192;

/// Each sample's mean `log_depth` relative to other cells at the same position, since cell states
/// differ in depth too.
pub fn estimate_sample_depths(
    lineages: &[Lineage],
    log_depth: &[f64],
    sample: &Partition,
) -> Vec<f64> {
    let axes = Vec::from_iter(lineages.iter().map(|own| Axis::new(&own.time, &own.weight)));
    let find_step = |cell: usize| {
        let lineage = argmax(lineages.iter().map(|own| own.weight[cell]));
        let position = (axes[lineage].as_ref())
            .map_or(0.0, |axis| axis.position(lineages[lineage].time[cell]));
        lineage * (DEPTH_STEPS + 1) + (position * DEPTH_STEPS as f64) as usize
    };
    let step = Partition::new((0..log_depth.len()).map(find_step));
    let fit_means = |own: &Partition, other: &Partition, effects: &[f64]| {
        let residuals = log_depth
            .iter()
            .zip(other.labels())
            .map(|(depth, &label)| depth - effects[label]);
        let sums = sum_by_label(own, residuals).into_iter();
        Vec::from_iter(sums.zip(own.sizes()).map(|(sum, size)| sum / size as f64))
    };
    (0..BACKFITTING_ROUNDS).fold(vec![0.0; sample.count()], |depths, _| {
        fit_means(sample, &step, &fit_means(&step, sample, &depths))
    })
}

/// Binomial thinning of the columns of a matrix of counts.
#[derive(Clone, Copy)]
pub struct Thinning<'a> {
    pub counts: Expression<'a>,
    /// Per column, the probability that a count is kept.
    pub fractions: &'a [f64],
    /// Per column, the index of its cell, which seeds its draws.
    pub cells: &'a [usize],
}

impl Thinning<'_> {
    fn thin_cell(&self, column: usize) -> Entries {
        let (fraction, rng) = (
            self.fractions[column],
            &mut Seed(0).child(self.cells[column]).rng(),
        );
        let mut entries = Entries::default();
        self.counts.cell(column).for_each_stored(|gene, count| {
            let kept = match count.round() as u64 {
                _ if fraction >= 1.0 => count,
                0 => 0.0,
                1 => f64::from(rng.random_bool(fraction)),
                trials => {
                    rng.sample(Binomial::new(trials, fraction).expect("a probability")) as f64
                }
            };
            if kept > 0.0 {
                entries.genes.push(gene as i32);
                entries.values.push(kept);
            }
        });
        entries
    }

    /// Genes x principal components of the thinned counts.
    pub fn find_basis(&self) -> Result<Array2<f64>> {
        let normalised =
            OwnedExpression::from_cells(self.counts.genes(), self.cells.len(), |column| {
                let mut entries = self.thin_cell(column);
                let log = LogScale::new(&entries.values);
                entries
                    .values
                    .iter_mut()
                    .for_each(|value| *value = log.of(*value));
                entries
            })?;
        fit_uncorrected_basis(normalised.view(), &Params::default())
    }

    /// Columns x the components of `basis`.
    pub fn project(&self, basis: ArrayView2<f64>) -> Result<Array2<f64>> {
        let mut points = Array2::zeros((self.cells.len(), basis.ncols()));
        let projector = Projector {
            basis: basis.to_owned(),
            ..Projector::default()
        };
        for (chunk, mut rows) in points
            .axis_chunks_iter_mut(ndarray::Axis(0), CHUNK_CELLS)
            .enumerate()
        {
            let thin = |index: usize| self.thin_cell(chunk * CHUNK_CELLS + index);
            let thinned = OwnedExpression::from_cells(self.counts.genes(), rows.nrows(), thin)?;
            rows.assign(&projector.score_cells(thinned.view(), true, &Params::default()));
        }
        Ok(points)
    }
}

/// Gives each cell the mean position of its nearest `anchors` among `points`, never its own.
pub fn relocate_cells(
    lineages: &[Lineage],
    points: ArrayView2<f64>,
    anchors: &[usize],
) -> Vec<Lineage> {
    let reference = points.select(ndarray::Axis(0), anchors);
    let nearest = nearest_across(reference.view(), points, NEIGHBOUR_COUNT + 1).index;
    let relocate = |lineage: &Lineage| {
        let average = |cell: usize| {
            let others = nearest
                .row(cell)
                .into_iter()
                .map(|&anchor| anchors[anchor as usize]);
            let (mut count, mut weight, mut time) = (0.0, 0.0, 0.0);
            for other in others.filter(|&other| other != cell).take(NEIGHBOUR_COUNT) {
                count += 1.0;
                weight += lineage.weight[other];
                time += lineage.weight[other] * lineage.time[other];
            }
            (time / weight.max(f64::MIN_POSITIVE), weight / count)
        };
        let (time, weight) = (0..points.nrows()).into_par_iter().map(average).unzip();
        Lineage { time, weight }
    };
    lineages.iter().map(relocate).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_samples_depth_is_measured_at_equal_pseudotime() {
        // Depth rises with time. Sample 1 has later cells, and only sample 2 is shallower.
        let time = Vec::from_iter((0..900).map(|cell| cell as f64 / 900.0));
        let sample_of = |cell: usize| {
            if cell < 300 && cell % 3 == 1 {
                0
            } else {
                cell % 3
            }
        };
        let log_depth =
            Vec::from_iter((0..900).map(|cell| 2.0 * time[cell] - f64::from(sample_of(cell) == 2)));
        let lineages = [Lineage {
            time,
            weight: vec![1.0; 900],
        }];
        let sample = Partition::numbered((0..900).map(sample_of).collect());
        let depths = estimate_sample_depths(&lineages, &log_depth, &sample);
        assert!((depths[1] - depths[0]).abs() < 0.02 && (depths[0] - depths[2] - 1.0).abs() < 0.02);
    }
}
