//! Roots the tree, and selects the leaves that are terminal states. It reads only the leaves'
//! distances, so rerooting needs no expression matrix.

use ndarray::{aview1, Array1, ArrayView1, Axis};

use super::Priors;
use crate::graph::KnnGraph;
use crate::stats::{argmax, argmin, order, quantile, sorted};
use crate::topology::Leaves;
use crate::trajectory::check_single_root;
use crate::{Error, Params, Result};

#[derive(Debug, Clone, PartialEq)]
pub struct TerminalStates {
    /// The leaves that end a lineage, longest first.
    pub leaves: Vec<usize>,
    /// The root cells that are nearest to the initial state.
    pub initial_cells: Vec<usize>,
    /// The leaf at the initial state, unless that lies in mid-path.
    pub initial_leaf: Option<usize>,
    /// If a root of a few cells is about equally near to several leaves: those, the likeliest first.
    pub ambiguous_leaves: Vec<usize>,
    /// Per cell, its geodesic distance from the initial state.
    pub distances: Vec<f64>,
}

struct Rooting<'a> {
    leaves: &'a Leaves,
    priors: &'a Priors,
    params: &'a Params,
    /// Per leaf, its distance from the nearest tenth of the root.
    root_distances: Vec<f64>,
    farthest_leaf: usize,
}

impl TerminalStates {
    pub fn select(
        graph: &KnnGraph,
        leaves: &Leaves,
        priors: &Priors,
        params: &Params,
    ) -> Result<Self> {
        let root = &priors.root;
        check_root(leaves, root)?;
        let measure_root = |level| {
            Vec::from_iter(
                leaves
                    .distances
                    .outer_iter()
                    .map(|row| find_quantile(row, root, level)),
            )
        };
        let (root_distances, median_distances) =
            (measure_root(0.1), Array1::from(measure_root(0.5)));
        let farthest_leaf = argmax(root_distances.iter().copied());
        let rooting = Rooting {
            leaves,
            priors,
            params,
            root_distances,
            farthest_leaf,
        };
        let nearest = rooting.find_nearest_leaves(graph);
        let is_initial = |&leaf: &usize| {
            leaf != farthest_leaf
                && (rooting.is_at_root(leaf) || leaf == nearest[0] && rooting.is_represented(leaf))
        };
        let (initial, others): (Vec<usize>, Vec<usize>) =
            (0..leaves.count_detected()).partition(is_initial);
        let initial_leaf = (!initial.is_empty())
            .then(|| initial[argmin(initial.iter().map(|&leaf| median_distances[leaf]))]);
        let distances = match initial_leaf {
            Some(leaf) => leaves.distances.row(leaf).to_vec(),
            // On a tree, some leaf lies directly behind one of any two points.
            None => Vec::from_iter(leaves.distances.columns().into_iter().map(|cell| {
                (&median_distances - &cell).fold(0.0, |max: f64, &difference| max.max(difference))
            })),
        };
        let mut terminal = rooting.select_terminal_leaves(others)?;
        let get_length = |&leaf: &usize| distances[leaves.leaves[leaf].cell];
        terminal.sort_by(|a, b| get_length(b).total_cmp(&get_length(a)));
        let nearest_first = order(&Vec::from_iter(root.iter().map(|&cell| distances[cell])));
        Ok(Self {
            leaves: terminal,
            initial_cells: nearest_first
                .into_iter()
                .take(params.state_cell_count)
                .map(|i| root[i])
                .collect(),
            initial_leaf,
            ambiguous_leaves: if nearest.len() > 1 {
                nearest
            } else {
                Vec::new()
            },
            distances,
        })
    }
}

fn find_quantile(values: ArrayView1<f64>, cells: &[usize], level: f64) -> f64 {
    quantile(&sorted(cells.iter().map(|&cell| values[cell])), level)
}

/// Compares the root's cells at each two distant leaves.
fn check_root(leaves: &Leaves, root: &[usize]) -> Result<()> {
    let pairs = (0..leaves.count()).flat_map(|b| (0..b).map(move |a| [a, b]));
    let count_cells = |leaf: usize, other: usize| {
        let distance = leaves.get_distance(leaf, other);
        let is_distant = distance > 0.4 * leaves.get_distance(0, 1);
        root.iter()
            .filter(|&&cell| is_distant && leaves.distances[[leaf, cell]] < 0.25 * distance)
            .count()
    };
    check_single_root(
        root,
        pairs.map(|[a, b]| count_cells(a, b).min(count_cells(b, a))),
    )
}

impl Rooting<'_> {
    fn is_at_root(&self, leaf: usize) -> bool {
        self.root_distances[leaf]
            <= self.params.root_radius * self.root_distances[self.farthest_leaf]
    }

    /// The leaf nearest to the root, and those that a root of a few cells may as well mean. Geodesics
    /// put a cell between two branches at their branch point, so Euclidean distance orders these.
    fn find_nearest_leaves(&self, graph: &KnnGraph) -> Vec<usize> {
        let (root, distances) = (&self.priors.root, &self.root_distances);
        let nearest = argmin(distances.iter().copied());
        if root.len() >= self.params.state_cell_count || self.is_at_root(nearest) {
            return vec![nearest];
        }
        let is_ambiguous = |&leaf: &usize| {
            let is_eligible = leaf < self.leaves.count_detected() && leaf != self.farthest_leaf;
            leaf == nearest
                || is_eligible
                    && distances[leaf] <= self.params.ambiguous_leaf_ratio * distances[nearest]
        };
        let centroid = |cells: &[usize]| {
            graph
                .coordinates
                .select(Axis(0), cells)
                .mean_axis(Axis(0))
                .expect("some cells")
        };
        let distance = |&leaf: &usize| {
            (centroid(&self.leaves.leaves[leaf].neighborhood) - centroid(root))
                .pow2()
                .sum()
        };
        let mut leaves = Vec::from_iter((0..distances.len()).filter(is_ambiguous));
        leaves.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        leaves
    }

    /// Whether the root represents `leaf`, although some cells precede it: because of noise, or
    /// because the root is a few cells of a wide cluster, such as a ring of cycling cells.
    fn is_represented(&self, leaf: usize) -> bool {
        let (root, params) = (&self.priors.root, self.params);
        let length = self.leaves.get_distance(leaf, self.farthest_leaf);
        let along = (&self.leaves.distances.row(leaf)
            - &self.leaves.distances.row(self.farthest_leaf)
            + length)
            / 2.0;
        let position = find_quantile(along.view(), root, 0.1);
        let preceding = Vec::from_iter(
            (0..along.len())
                .filter(|&cell| along[cell] <= position)
                .chain([root[0]]),
        );
        let width = find_quantile(aview1(&self.leaves.offsets), &preceding, 0.95);
        let is_noise = position
            <= params
                .root_tolerance
                .min(params.root_tolerance_fraction * length);
        let is_explained = match root.len() < params.state_cell_count {
            true => is_noise || position <= (params.min_branch_aspect * width).min(length / 2.0),
            false => {
                is_noise
                    && preceding.len() as f64 <= params.max_preceding_fraction * along.len() as f64
            }
        };
        is_explained && self.root_distances[leaf] - position <= params.root_tolerance
    }

    /// The late ones of the `detected` leaves that duplicate no prior end, and then the prior ends.
    fn select_terminal_leaves(&self, mut detected: Vec<usize>) -> Result<Vec<usize>> {
        let (ends, first_end) = (&self.priors.ends, self.leaves.count_detected());
        let is_adjacent =
            |a: usize, b: usize| self.leaves.get_distance(a, b) < self.params.min_branch_length;
        detected.retain(|&leaf| {
            let nearest = self
                .leaves
                .find_nearest_cells(leaf, self.params.state_cell_count);
            !ends.iter().zip(first_end..).any(|(cells, end)| {
                let shared = nearest.iter().filter(|cell| cells.contains(cell)).count();
                // A leaf next to a prior end stays if its cells are of another type.
                let may_be_same =
                    cells.len() < self.params.min_cell_type_size || 4 * shared > nearest.len();
                2 * shared > nearest.len() || may_be_same && is_adjacent(leaf, end)
            })
        });
        let mut terminal =
            Vec::from_iter(detected.iter().copied().filter(|&leaf| self.is_late(leaf)));
        if terminal.is_empty() && ends.is_empty() {
            terminal = detected;
        }
        for (cells, end) in ends.iter().zip(first_end..) {
            if self.is_at_root(end) {
                return Err(Error::Input(
                    "One of `ends` lies at the root, so no lineage can lead to it.".into(),
                ));
            }
            // Several single cells of one terminal state are one end.
            if cells.len() > 1
                || !terminal
                    .iter()
                    .any(|&other| other >= first_end && is_adjacent(end, other))
            {
                terminal.push(end);
            }
        }
        Ok(terminal)
    }

    fn is_late(&self, leaf: usize) -> bool {
        let Some(time_points) = &self.priors.time_points else {
            return true;
        };
        let nearest = self
            .leaves
            .find_nearest_cells(leaf, 2 * self.params.state_cell_count);
        let local = sorted(
            nearest
                .into_iter()
                .filter_map(|cell| Some(time_points[cell]? as f64)),
        );
        let all = sorted(time_points.iter().flatten().map(|&time| time as f64));
        // A terminal state keeps its cells, so it is present in the last of a series of collections.
        let is_series = all[all.len() - 1] < self.params.max_time_points as f64;
        let level = if is_series {
            1.0
        } else {
            self.params.terminal_time_quantile
        };
        local.is_empty() || quantile(&local, 0.8) >= quantile(&all, level)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::topology::Leaf;

    /// On a line of 200 cells from 3 to 16, with one outlier at 0.
    fn find_initial_leaf(root: impl Iterator<Item = usize>) -> Option<usize> {
        let position = |cell: usize| f64::from(cell > 0) * (3.0 + 0.065 * cell as f64);
        let params = Params::default();
        let coordinates = Array2::from_shape_fn((201, 1), |(cell, _)| position(cell));
        let graph = KnnGraph::build(coordinates, &params).unwrap();
        let create_leaf = |cell| Leaf {
            cell,
            neighborhood: graph.get_neighborhood(cell),
            confidence: Some(1.0),
        };
        let distance = |(leaf, cell)| (position(200 * leaf) - position(cell)).abs();
        let leaves = Leaves {
            leaves: vec![create_leaf(0), create_leaf(200)],
            distances: Array2::from_shape_fn((2, 201), distance),
            offsets: vec![0.0; 201],
        };
        let priors = Priors {
            root: root.collect(),
            ..Priors::default()
        };
        TerminalStates::select(&graph, &leaves, &priors, &params)
            .unwrap()
            .initial_leaf
    }

    #[test]
    fn a_root_of_many_cells_represents_an_outlying_leaf_unless_a_stage_precedes_it() {
        assert_eq!(find_initial_leaf(1..31), Some(0));
        assert_eq!(find_initial_leaf(11..41), None);
    }
}
