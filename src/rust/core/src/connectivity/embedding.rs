//! Step 2: has an embedding torn the cells apart?

use ndarray::{ArrayView2, Axis};

use super::{link_clusters, Connectivity, Rule};
use crate::cluster::{centroid_silhouette, Linkage, Partition, Tree};
use crate::distance::{all_pairs, Euclidean};
use crate::neighbors::nearest_among;
use crate::random::Seed;

/// Checks look at this many cells at most, so that verdicts stay the same as data grow.
const SAMPLE_CELLS: usize = 5000;
const TREE_CELLS: usize = 1000;
/// How many further cuts may be spent on splitting off outlying cells.
const SPARE_CUTS: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ClusterCount {
    Exactly(usize),
    AtMost(usize),
}

/// Without `rule.exhaustive`, the result's clusters cover only the cells that were sampled.
pub fn check_embedding(
    embedding: ArrayView2<f64>,
    count: ClusterCount,
    rule: &Rule,
) -> Connectivity {
    let sample = Seed(0).sample(embedding.nrows(), SAMPLE_CELLS);
    let points = embedding.select(Axis(0), &sample);
    let clusters = linkage_clusters(points.view(), count, rule.outlying_size);
    let result = link_clusters(&Euclidean::new(points.view()), clusters, rule);
    if sample.len() == embedding.nrows() || !rule.exhaustive {
        return result;
    }
    result.extended(&sample, &nearest_among(points.view(), embedding))
}

fn linkage_clusters(
    points: ArrayView2<f64>,
    count: ClusterCount,
    outlying_size: usize,
) -> Partition {
    let leaves = points.select(Axis(0), &Seed(1).sample(points.nrows(), TREE_CELLS));
    let tree = Tree::new(
        all_pairs(&Euclidean::new(leaves.view())),
        leaves.nrows(),
        Linkage::Complete,
    );
    let cut = match count {
        ClusterCount::Exactly(clusters) => tree.cut(clusters),
        ClusterCount::AtMost(most) => best_cut(&tree, leaves.view(), most, outlying_size),
    };
    if leaves.nrows() == points.nrows() {
        return cut;
    }
    Partition::new(
        nearest_among(leaves.view(), points)
            .into_iter()
            .map(|leaf| cut.labels()[leaf]),
    )
}

/// The cut with the best silhouette. Outlying cells neither count as clusters nor sway the choice.
fn best_cut(tree: &Tree, points: ArrayView2<f64>, most: usize, outlying_size: usize) -> Partition {
    let (mut best, mut best_width, mut reached) = (tree.cut(1), f64::NEG_INFINITY, 1);
    for cut in (2..=(most + SPARE_CUTS).min(points.nrows())).map(|clusters| tree.cut(clusters)) {
        let large: Vec<Vec<usize>> = cut
            .members()
            .into_iter()
            .filter(|c| c.len() > outlying_size)
            .collect();
        if large.len() <= reached {
            continue;
        }
        reached = large.len();
        let cells = large.concat();
        let kept = Partition::new(cells.iter().map(|&cell| cut.labels()[cell]));
        let width = centroid_silhouette(points.select(Axis(0), &cells).view(), &kept);
        if width > best_width {
            (best, best_width) = (cut, width);
        }
        if reached == most {
            break;
        }
    }
    best
}
