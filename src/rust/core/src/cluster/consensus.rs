//! Consensus clustering into a given number of clusters, after SC3 (Kiselev et al. 2017).

use ndarray::{s, Array1, Array2, Axis};
use rayon::prelude::*;

use super::{kmeans, Linkage, Partition, Tree};
use crate::distance::{all_pairs, Metric};
use crate::linalg::{gram, pca, top_eigen};
use crate::matrix::Expression;
use crate::random::Seed;
use crate::stats::standardised;
use crate::Result;

/// It compares every pair of cells, so larger data are clustered through a sample.
pub const MAX_CONSENSUS_CELLS: usize = 500;
const MAX_DIMENSIONALITIES: usize = 15;
const KMEANS_STARTS: usize = 6;
const TOLERANCE: f64 = 1e-2;

pub fn consensus_clusters(
    expression: Expression,
    clusters: usize,
    seed: Seed,
) -> Result<Partition> {
    let cells = expression.cells();
    let share = |share: f64| {
        ((share * cells as f64).round() as usize)
            .max(clusters)
            .min(cells)
    };
    let (fewest, most) = (share(0.04), share(0.07));
    let widths: Vec<usize> = (fewest..=most)
        .step_by((most - fewest) / MAX_DIMENSIONALITIES + 1)
        .collect();

    let transform = |metric: Metric| {
        let everyone: Vec<usize> = (0..cells).collect();
        let mut distances = Array2::zeros((cells, cells));
        metric
            .space(expression)?
            .block(&everyone, &everyone, distances.view_mut());
        Ok([
            components(&distances, most),
            laplacian_vectors(&distances, most),
        ])
    };
    let metrics = [Metric::Euclidean, Metric::Pearson, Metric::Spearman];
    let spaces = metrics
        .into_par_iter()
        .map(transform)
        .collect::<Result<Vec<_>>>()?
        .concat();
    let vote = |run: usize| {
        let leading = spaces[run / widths.len()].slice(s![.., ..widths[run % widths.len()]]);
        kmeans(leading, clusters, KMEANS_STARTS, seed.child(run)).partition
    };
    let votes: Vec<Partition> = (0..spaces.len() * widths.len())
        .into_par_iter()
        .map(vote)
        .collect();

    let mut membership = Array2::<f64>::zeros((cells, votes.len() * clusters));
    for (run, vote) in votes.iter().enumerate() {
        for (cell, &label) in vote.labels().iter().enumerate() {
            membership[[cell, run * clusters + label]] = 1.0;
        }
    }
    let agreement = gram(membership.view());
    let profiles = Expression::dense(cells, cells, agreement.as_slice().expect("standard layout"));
    let distances = all_pairs(Metric::Euclidean.space(profiles)?.as_ref());
    Ok(Tree::new(distances, cells, Linkage::Complete).cut(clusters))
}

/// Cells x `count`: the components of the standardised distances, weighted between their variance
/// and none, so that k-means neither sees only the first nor drowns in the last.
fn components(distances: &Array2<f64>, count: usize) -> Array2<f64> {
    let mut scaled = Array2::<f32>::zeros(distances.dim());
    for (mut out, to_cell) in scaled.columns_mut().into_iter().zip(distances.outer_iter()) {
        out.assign(&standardised(to_cell).mapv(|v| v as f32));
    }
    let result = pca(&scaled.view(), count, TOLERANCE);
    result.scores / Array1::from(result.variances).mapv(|v| v.max(1e-12).powf(0.25))
}

/// Cells x `count`: the smoothest eigenvectors of the graph with weights `exp(-d / largest d)`.
fn laplacian_vectors(distances: &Array2<f64>, count: usize) -> Array2<f64> {
    let largest = distances.fold(f64::MIN_POSITIVE, |a, &b| a.max(b));
    let weights = distances.mapv(|distance| (-distance / largest).exp());
    let scales = weights
        .sum_axis(Axis(0))
        .mapv(|degree| degree.sqrt().recip());
    let normalised = (weights * &scales * scales.view().insert_axis(Axis(1))).mapv(|v| v as f32);
    let result = top_eigen(&normalised.view(), count, TOLERANCE);
    result.vectors.reversed_axes() * Array1::from(result.values).mapv(|v| v.max(0.0).sqrt())
}
