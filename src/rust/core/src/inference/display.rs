//! Draws the graph's pseudotime on an embedding.

use ndarray::{ArrayView2, Axis};
use rayon::prelude::*;

use super::curve::Curve;
use super::{normalise_rows, Pseudotime};
use crate::cluster::list_members;
use crate::graph::average_neighbors;
use crate::neighbors::{nearest, Search};
use crate::stats::{argmin, order, quantile, sorted};
use crate::trajectory::Trajectory;
use crate::Params;

/// The index of the embedding in which neighbours differ least in pseudotime and lineages.
pub fn select_embedding(pseudotime: &Pseudotime, embeddings: &[ArrayView2<f64>]) -> usize {
    let mut features = normalise_rows(&pseudotime.weights);
    features
        .push_column((3.0 * &pseudotime.times).view())
        .expect("equal lengths");
    let measure_error = |embedding: &ArrayView2<f64>| {
        let neighbors = nearest(embedding.view(), 5, Search::Exact).index;
        (average_neighbors(features.view(), neighbors.view()) - &features)
            .pow2()
            .sum()
    };
    argmin(embeddings.par_iter().map(measure_error).collect::<Vec<_>>())
}

/// The curves of `pseudotime` in `embedding`, and each lineage as a sequence of `clusters`.
pub fn draw_trajectory(
    pseudotime: &Pseudotime,
    embedding: ArrayView2<f64>,
    clusters: &[Option<usize>],
    params: &Params,
) -> Trajectory {
    let Pseudotime { times, weights, .. } = pseudotime;
    let members = list_members(clusters);
    // A cluster is on a lineage if most of it is, unless it is small and spread along all of it.
    let list_clusters = |lineage: usize| {
        let locate = |cells: &Vec<usize>| {
            let own = sorted(cells.iter().map(|&cell| times[cell]));
            let weight: f64 = cells.iter().map(|&cell| weights[[cell, lineage]]).sum();
            let is_spread = || {
                5 * cells.len() < times.len() && quantile(&own, 0.9) - quantile(&own, 0.1) > 0.55
            };
            match weight > 0.6 * cells.len() as f64 && !is_spread() {
                true => quantile(&own, 0.5),
                false => f64::INFINITY,
            }
        };
        let medians = Vec::from_iter(members.iter().map(locate));
        Vec::from_iter(
            order(&medians)
                .into_iter()
                .filter(|&cluster| medians[cluster].is_finite()),
        )
    };
    let fit_curve = |lineage| {
        Curve::fit(
            embedding.view(),
            times,
            weights.column(lineage),
            params.display_curve_df,
        )
        .vertices
    };
    Trajectory {
        clusters: clusters.to_vec(),
        lineages: (0..weights.len_of(Axis(1))).map(list_clusters).collect(),
        curves: (0..weights.ncols()).map(fit_curve).collect(),
        pseudotime: crate::trajectory::scale_pseudotime(pseudotime.split_by_lineage()),
        weights: weights.clone(),
    }
}
