//! Merges the communities of a kNN graph into connected components.

use ndarray::{Array1, Array2};
use petgraph::unionfind::UnionFind;

use super::density::{CellMetrics, Segment};
use super::KnnGraph;
use crate::cluster::Partition;
use crate::stats::{argmax, argmin, quantile, sorted};

/// Merges communities from the strongest connection down, unless a cut lies between them.
/// Connectivity is relative to the largest community on each side, so that a small one inside a cut
/// cannot bridge it. `tolerance` multiplies the limits that define a cut.
pub fn merge_communities(
    metrics: &CellMetrics,
    graph: &KnnGraph,
    communities: &Partition,
    tolerance: f64,
) -> Vec<Vec<usize>> {
    let (members, labels, params) = (communities.members(), communities.labels(), metrics.params);
    let mut edges = Array2::<f64>::zeros((members.len(), members.len()));
    for ((cell, _), &other) in graph.neighbors().indexed_iter() {
        edges[[labels[cell], labels[other as usize]]] += 1.0;
        edges[[labels[other as usize], labels[cell]]] += 1.0;
    }
    let list_pairs = |a: &[usize], b: &[usize]| {
        Vec::from_iter(a.iter().flat_map(|&x| b.iter().map(move |&y| [x, y])))
    };
    let measure_connectivity = |a: &[usize], b: &[usize]| {
        let max_size = |side: &[usize]| side.iter().map(|&c| members[c].len()).max().unwrap_or(1);
        let edge_count: f64 = list_pairs(a, b).into_iter().map(|pair| edges[pair]).sum();
        edge_count / (max_size(a).min(max_size(b)) * graph.neighbor_count) as f64
    };
    let is_dense = |a: &[usize], b: &[usize]| {
        let pairs = list_pairs(a, b);
        let adjacent = pairs[argmax(pairs.iter().map(|&pair| edges[pair]))];
        // A community that is much smaller than its neighbour lies between the sides.
        let mut between = Vec::new();
        let [from, to] = [(adjacent[0], a), (adjacent[1], b)].map(|(community, side)| {
            let weights = side.iter().map(|&c| {
                if c == community {
                    0.0
                } else {
                    edges[[community, c]]
                }
            });
            let next = side[argmax(weights)];
            if 3 * members[community].len() >= members[next].len() {
                return &members[community][..];
            }
            between.extend(&members[community]);
            &members[next]
        });
        let min_density = tolerance * params.max_cut_density;
        Segment::new(metrics, from, to).is_connected(&[from, to, &between].concat(), min_density)
    };

    let mut sides = Vec::from_iter((0..members.len()).map(|community| vec![community]));
    loop {
        let pairs = (0..sides.len()).flat_map(|b| (0..b).map(move |a| [a, b]));
        let mut links = Vec::from_iter(
            pairs.map(|[a, b]| (measure_connectivity(&sides[a], &sides[b]), [a, b])),
        );
        links.retain(|&(connectivity, _)| connectivity > 0.0);
        links.sort_by(|x, y| y.0.total_cmp(&x.0));
        let is_connected = |&(connectivity, [a, b]): &(f64, [usize; 2])| {
            connectivity >= tolerance * params.max_cut_connectivity
                || is_dense(&sides[a], &sides[b])
        };
        let Some((_, [a, b])) = links.into_iter().find(is_connected) else {
            break;
        };
        let merged = sides.remove(b);
        sides[a].extend(merged);
    }
    let list_cells = |side: &Vec<usize>| {
        Vec::from_iter((0..labels.len()).filter(|&cell| side.contains(&labels[cell])))
    };
    Vec::from_iter(
        sides
            .iter()
            .map(list_cells)
            .filter(|cells| cells.len() > params.max_outlier_cells),
    )
}

/// Merges each component with the nearest one of the preceding time point. Components of the same
/// time point stay apart.
pub fn merge_consecutive(
    metrics: &CellMetrics,
    components: &[Vec<usize>],
    time_points: &[Option<usize>],
) -> Vec<Vec<usize>> {
    let find_quantiles = |cells: &Vec<usize>| {
        let times = sorted(
            cells
                .iter()
                .filter_map(|&cell| Some(time_points[cell]? as f64)),
        );
        (!times.is_empty()).then(|| [0.1, 0.5, 0.9].map(|level| quantile(&times, level).round()))
    };
    let quantiles = Vec::from_iter(components.iter().map(find_quantiles));
    let centroids: Vec<Array1<f64>> = components
        .iter()
        .map(|cells| metrics.find_centroid(cells))
        .collect();
    let precedes = |a: usize, b: usize| {
        let (Some([_, median_a, last]), Some([first, median_b, _])) = (quantiles[a], quantiles[b])
        else {
            return false;
        };
        let is_skipped = |&&time: &&usize| last < time as f64 && (time as f64) < first;
        let skipped_count = time_points.iter().flatten().filter(is_skipped).count();
        median_a < median_b && last <= first && 5 * skipped_count < time_points.len()
    };
    let mut merged = UnionFind::new(components.len());
    for later in 0..components.len() {
        let earlier = Vec::from_iter((0..components.len()).filter(|&a| precedes(a, later)));
        if !earlier.is_empty() {
            let distance = |&a: &usize| (&centroids[a] - &centroids[later]).pow2().sum();
            merged.union(later, earlier[argmin(earlier.iter().map(distance))]);
        }
    }
    let list_cells =
        |parts: Vec<usize>| Vec::from_iter(parts.iter().flat_map(|&part| components[part].clone()));
    Vec::from_iter(
        Partition::new(merged.into_labeling())
            .members()
            .into_iter()
            .map(list_cells),
    )
}
