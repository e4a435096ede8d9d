//! Latent cellular analysis (Cheng et al. 2019): clusters, and their number, from the components
//! that stand out from noise.

use std::ops::Range;

use ndarray::{s, Array1, Array2, ArrayView2, Axis};

use super::selection::{best_partition, to_unit_rows};
use super::{nearest_centres, Partition};
use crate::linalg::{pca, significant_components, Projection, TESTED_COMPONENTS};
use crate::matrix::{log_depth, Expression, LogScale, Rows, COUNTS_PER};
use crate::random::Seed;
use crate::simd::sum_pairs;
use crate::stats::{median, orthonormal_rows, standardised};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scale {
    /// Read as `log(counts per 10,000 + pseudocount)`.
    Counts {
        pseudocount: f64,
    },
    Normalised,
}

#[derive(Debug, Clone)]
pub struct LatentOptions {
    pub scale: Scale,
    pub max_clusters: usize,
    pub training_cells: usize,
    /// A direction is removed if the components explain this share of depth, or of a batch.
    pub nuisance_share: f64,
    pub batches: Option<Partition>,
    /// Keeps the cells farthest from the centre from shaping the clusters.
    pub without_outliers: bool,
}

/// Clusters `cells` of a whole matrix. `options.batches` has a label for each of them.
pub fn latent_clusters(
    expression: Expression,
    cells: &[usize],
    options: &LatentOptions,
    seed: Seed,
) -> Partition {
    let training = seed.child(0).sample(cells.len(), options.training_cells);
    let training_cells: Vec<usize> = training.iter().map(|&i| cells[i]).collect();
    let sample = StandardCells {
        expression: expression.of_cells(&training_cells),
        scale: options.scale,
    };
    let result = pca(&sample, TESTED_COMPONENTS.min(training.len() / 2), 1e-2);
    let scores = result
        .scores
        .slice(s![.., ..significant_components(&result.variances)]);

    let mut nuisances = vec![Array1::from(log_depth(sample.expression))];
    if let Some(batches) = &options.batches {
        let indicator = |batch| {
            training
                .iter()
                .map(|&i| f64::from(batches.labels()[i] == batch))
                .collect()
        };
        nuisances.extend((0..batches.count()).map(indicator));
    }
    let kept = without_nuisances(scores, &nuisances, options.nuisance_share);
    if kept.nrows() == 0 {
        return Partition::new(vec![0; cells.len()]);
    }

    let mut latent = scores.dot(&kept.t());
    if options.without_outliers {
        let lengths = latent.map_axis(Axis(1), |cell| cell.dot(&cell).sqrt());
        let limit = 4.0 * median(lengths.iter().copied());
        let typical: Vec<usize> = (0..lengths.len())
            .filter(|&i| lengths[i] <= limit)
            .collect();
        latent = latent.select(Axis(0), &typical);
    }
    let points = comparable(latent);
    let clusters = best_partition(points.view(), options.max_clusters, 0.0, seed.child(1));
    if clusters.labels().len() == cells.len() {
        return clusters;
    }
    let everyone = StandardCells {
        expression: expression.of_cells(cells),
        scale: options.scale,
    };
    let placed = comparable(
        Projection::new(&sample, scores)
            .apply(&everyone)
            .dot(&kept.t()),
    );
    Partition::new(nearest_centres(
        placed.view(),
        clusters.centres(points.view()).view(),
    ))
}

/// The same choice of clusters, in components that are known already. They are found among the
/// first `training` cells.
pub fn latent_partition(
    components: ArrayView2<f64>,
    max_clusters: usize,
    training: usize,
    seed: Seed,
) -> Partition {
    if components.ncols() == 0 {
        return Partition::new(vec![0; components.nrows()]);
    }
    let points = comparable(components.to_owned());
    let known = points.slice(s![..training.min(points.nrows()), ..]);
    // Along a path every cut has about the same silhouette, and two halves say least.
    let centres = best_partition(known, max_clusters, 0.1, seed).centres(known);
    Partition::new(nearest_centres(points.view(), centres.view()))
}

/// Each cell's log values at zero mean and unit length, which removes most of depth's effect.
struct StandardCells<'a> {
    expression: Expression<'a>,
    scale: Scale,
}

impl Rows for StandardCells<'_> {
    fn rows(&self) -> usize {
        self.expression.cells()
    }

    fn columns(&self) -> usize {
        self.expression.genes()
    }

    fn fill(&self, row: usize, columns: Range<usize>, out: &mut [f32]) {
        let cell = self.expression.cell(row);
        let mut values = vec![0.0; self.columns()];
        match self.scale {
            Scale::Normalised => cell.for_each_stored(|gene, value| values[gene] = value as f32),
            Scale::Counts { pseudocount } => {
                let log = LogScale::to_total(cell.stored_values(), COUNTS_PER / pseudocount);
                cell.for_each_stored(|gene, count| values[gene] = log.of(count) as f32);
            }
        }
        let mean = sum_pairs(&values, &values, |v, _| v) / values.len() as f32;
        let length = sum_pairs(&values, &values, |v, _| (v - mean) * (v - mean)).sqrt();
        let scale = if length > 0.0 { length.recip() } else { 0.0 };
        out.iter_mut()
            .zip(&values[columns])
            .for_each(|(out, v)| *out = (v - mean) * scale);
    }
}

/// Orthonormal rows that span the components, less each direction that follows a nuisance.
fn without_nuisances(
    scores: ArrayView2<f64>,
    nuisances: &[Array1<f64>],
    share: f64,
) -> Array2<f64> {
    let lengths = scores.map_axis(Axis(0), |score| score.dot(&score).sqrt());
    let direction = |nuisance: &Array1<f64>| {
        let covariances = standardised(nuisance.view()).dot(&scores);
        let correlations = &covariances / &lengths;
        (correlations.dot(&correlations) >= share).then_some(covariances)
    };
    let components = scores.ncols();
    let removed = orthonormal_rows(components, nuisances.iter().filter_map(direction));
    let axes = Array2::eye(components);
    let spanning = removed
        .outer_iter()
        .chain(axes.outer_iter())
        .map(|row| row.to_owned());
    orthonormal_rows(components, spanning).slice_move(s![removed.nrows().., ..])
}

/// Unit vectors, whose squared distance is cosine distance. With under three components the
/// angle keeps too little, so the points stay as they are.
fn comparable(mut latent: Array2<f64>) -> Array2<f64> {
    if latent.ncols() >= 3 {
        to_unit_rows(&mut latent);
    }
    latent
}
