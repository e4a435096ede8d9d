//! Farthest-point search for leaves, by the Gromov product of geodesic distances.
//!
//! On a tree, `(d(x, a) + d(x, b) - d(a, b)) / 2` is the distance of `x` from the path between `a`
//! and `b`. Its minimum over the pairs of known leaves is the length of the branch that leads to `x`.
//! For a cell that only lies to one side of a wide path, it is near 0.

use ndarray::{Array1, Axis};
use statrs::distribution::{ContinuousCDF, Normal};

use super::markers::average_expression;
use crate::graph::{Geodesics, KnnGraph, ShortestPaths};
use crate::linalg::centred_columns;
use crate::matrix::Rows;
use crate::neighbors::nearest_across;
use crate::stats::{argmax, median, order};
use crate::Params;

/// The shortest paths from a leaf to every cell.
pub struct LeafPaths {
    pub cell: usize,
    /// The mean over the resampled graphs.
    pub distances: Array1<f64>,
    by_graph: Vec<ShortestPaths>,
    /// For a state on a detour: the excess of its marker gene, over the minimum.
    marker_ratio: Option<f64>,
}

impl LeafPaths {
    fn new(geodesics: &Geodesics, cell: usize, marker_ratio: Option<f64>) -> Self {
        let by_graph = geodesics.find_shortest_paths(cell);
        let sum = |other: usize| {
            by_graph
                .iter()
                .map(|paths| f64::from(paths.distances[other]))
                .sum::<f64>()
        };
        let distances =
            Array1::from_shape_fn(geodesics.points.nrows(), sum) / by_graph.len() as f64;
        Self {
            cell,
            distances,
            by_graph,
            marker_ratio,
        }
    }
}

pub struct LeafSearch<'a> {
    geodesics: &'a Geodesics,
    params: &'a Params,
    pub leaves: Vec<LeafPaths>,
    /// Per cell.
    branch_lengths: Array1<f64>,
    min_length: f64,
    /// The cells on the paths between the leaves.
    skeleton: Vec<usize>,
}

impl<'a> LeafSearch<'a> {
    /// Starts from the two ends of the diameter, and adds the longest branch while it is long enough.
    pub fn run(geodesics: &'a Geodesics, params: &'a Params) -> Self {
        let outermost = argmax(geodesics.points.pow2().sum_axis(Axis(1)));
        let first = argmax(LeafPaths::new(geodesics, outermost, None).distances);
        let first = LeafPaths::new(geodesics, first, None);
        let (second, cell_count) = (
            argmax(first.distances.iter().copied()),
            first.distances.len(),
        );
        let doublings = (cell_count as f64 / params.dense_cell_count)
            .log2()
            .max(0.0);
        let min_length = params
            .min_branch_length
            .min(params.min_branch_fraction * first.distances[second]);
        let mut search = Self {
            geodesics,
            params,
            leaves: vec![first],
            branch_lengths: Array1::from_elem(cell_count, f64::INFINITY),
            min_length: (min_length.max(1e-6) + params.branch_length_per_doubling * doublings)
                / params.branch_sensitivity,
            skeleton: Vec::new(),
        };
        search.add_leaf(second, None);
        while search.leaves.len() < params.max_leaf_count {
            let cell = argmax(search.branch_lengths.iter().copied());
            if search.branch_lengths[cell] <= search.min_length {
                break;
            }
            search.add_leaf(cell, None);
        }
        search
    }

    pub fn add_leaf(&mut self, cell: usize, marker_ratio: Option<f64>) {
        let new = LeafPaths::new(self.geodesics, cell, marker_ratio);
        for old in &self.leaves {
            let products = (&old.distances + &new.distances - old.distances[cell]) / 2.0;
            (self.branch_lengths)
                .zip_mut_with(&products, |length, &product| *length = length.min(product));
        }
        self.skeleton
            .extend(self.leaves[0].by_graph[0].path_from(cell));
        self.skeleton.sort_unstable();
        self.skeleton.dedup();
        self.leaves.push(new);
    }

    /// Each cell's Euclidean distance from the skeleton and `extra_cells`.
    pub fn measure_offsets(&self, extra_cells: &[usize]) -> Vec<f64> {
        let points = self.geodesics.points.view();
        let reference = points.select(Axis(0), &[&self.skeleton, extra_cells].concat());
        nearest_across(reference.view(), points, 1)
            .distance
            .column(0)
            .to_vec()
    }

    /// Adds states that lie on a detour between two lineages, and so have no branch length, if they
    /// express a gene that no cell of the skeleton does.
    pub fn add_detour_states(&mut self, genes: &dyn Rows, graph: &KnnGraph) {
        let average = |cell: usize| average_expression(genes, &graph.get_neighborhood(cell));
        let find_max = |cell| {
            genes
                .nonzeros(cell, genes.columns())
                .iter()
                .fold(0f32, |a, b| a.max(b.value))
        };
        let typical_max = median((0..genes.rows().min(100)).map(|cell| f64::from(find_max(cell))));
        let min_excess = self.params.min_marker_excess * typical_max;
        let mut rejected = Vec::new();
        for _ in 0..self.params.max_detour_count {
            let offsets = self.measure_offsets(&rejected);
            let cell = argmax(offsets.iter().copied());
            if offsets[cell] < self.params.min_detour_offset {
                return;
            }
            let expression = average(cell);
            let mut excess = expression.clone();
            for &other in &self.skeleton {
                excess.zip_mut_with(&(&expression - &average(other)), |min, &new| {
                    *min = min.min(new)
                });
            }
            match excess.fold(0.0, |max: f64, &gene| max.max(gene)) / min_excess {
                ratio if ratio > 1.0 && min_excess > 0.0 => self.add_leaf(cell, Some(ratio)),
                _ => rejected.extend(self.leaves[0].by_graph[0].path_from(cell)),
            }
        }
    }

    pub fn estimate_confidence(&self, leaf: usize) -> f64 {
        let (leaf, min_error) = (&self.leaves[leaf], self.params.min_branch_error);
        if let Some(ratio) = leaf.marker_ratio {
            return Normal::standard().cdf((ratio - 1.0) / min_error);
        }
        let others = (self.leaves.iter())
            .filter(|other| other.cell != leaf.cell && other.marker_ratio.is_none());
        let measure_length = |graph: usize| {
            let d = |from: &LeafPaths, to: &LeafPaths| {
                f64::from(from.by_graph[graph].distances[to.cell])
            };
            let pairs = others
                .clone()
                .flat_map(|a| others.clone().map(move |b| (a, b)));
            pairs
                .map(|(a, b)| (d(a, leaf) + d(b, leaf) - d(a, b)) / 2.0)
                .fold(1e6, f64::min)
        };
        let lengths = Array1::from_iter((0..leaf.by_graph.len()).map(measure_length));
        let error = lengths.std(1.0).hypot(min_error * self.min_length);
        Normal::standard().cdf((lengths.mean().expect("some graphs") - self.min_length) / error)
    }

    /// The one of `cells` that is farthest from `root`, or without one from any leaf. The tenth that
    /// is farthest from their mean is left out, since it may be mislabelled.
    pub fn find_outermost(&self, cells: &[usize], root: &[usize]) -> usize {
        let find_root_distance = |leaf: &LeafPaths| match root {
            [] => 0.0,
            _ => median(root.iter().map(|&cell| leaf.distances[cell])),
        };
        let root_distances = Vec::from_iter(self.leaves.iter().map(find_root_distance));
        let measure_distance = |cell: usize| {
            let pairs = self.leaves.iter().zip(&root_distances);
            pairs
                .map(|(leaf, root)| (leaf.distances[cell] - root).abs())
                .fold(0.0, f64::max)
        };
        let points = self.geodesics.points.select(Axis(0), cells);
        let mut central = order(
            &centred_columns(points.view())
                .pow2()
                .sum_axis(Axis(1))
                .to_vec(),
        );
        central.truncate((cells.len() * 9).div_ceil(10));
        cells[central[argmax(central.iter().map(|&i| measure_distance(cells[i])))]]
    }
}
