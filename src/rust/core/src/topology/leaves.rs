//! The leaves of the tree that the cells lie on. They do not depend on a root.

use ndarray::{stack, Array2, Axis};

use super::search::LeafSearch;
use crate::graph::{Geodesics, KnnGraph};
use crate::inference::Priors;
use crate::matrix::Rows;
use crate::stats::{median, order};
use crate::Params;

#[derive(Debug, Clone, PartialEq)]
pub struct Leaf {
    pub cell: usize,
    /// `cell` and its neighbours. For a cell type that is a prior end, only cells of that type.
    pub neighborhood: Vec<usize>,
    /// The probability that it is a true leaf, from how its branch length varies between resampled
    /// graphs. `None` for a prior end.
    pub confidence: Option<f64>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Leaves {
    /// The detected leaves, and then one per prior end.
    pub leaves: Vec<Leaf>,
    /// Leaves x cells: geodesic distances.
    pub distances: Array2<f64>,
    /// Per cell, its distance from the paths between the leaves.
    pub offsets: Vec<f64>,
}

impl Leaves {
    /// `genes` holds the highly variable genes. The root only decides which side of a prior end is
    /// the far one.
    pub fn find(genes: &dyn Rows, graph: &KnnGraph, priors: &Priors, params: &Params) -> Self {
        let geodesics = Geodesics::new(graph, priors.time_points.as_deref(), params);
        let mut search = LeafSearch::run(&geodesics, params);
        search.add_detour_states(genes, graph);
        let describe = |leaf: usize| Leaf {
            cell: search.leaves[leaf].cell,
            neighborhood: graph.get_neighborhood(search.leaves[leaf].cell),
            confidence: Some(search.estimate_confidence(leaf)),
        };
        let mut leaves = Vec::from_iter((0..search.leaves.len()).map(describe));
        for cells in &priors.ends {
            let cell = search.find_outermost(&select_interior_cells(cells, graph), &priors.root);
            search.add_leaf(cell, None);
            let mut neighborhood = graph.get_neighborhood(cell);
            if cells.len() >= params.min_cell_type_size {
                let distances = search.leaves[leaves.len()].distances.select(Axis(0), cells);
                let others = order(&distances.to_vec()).into_iter().map(|i| cells[i]);
                let members = [cell]
                    .into_iter()
                    .chain(others.filter(|&other| other != cell));
                neighborhood = members.take(neighborhood.len()).collect();
            }
            leaves.push(Leaf {
                cell,
                neighborhood,
                confidence: None,
            });
        }
        let rows = Vec::from_iter(search.leaves.iter().map(|leaf| leaf.distances.view()));
        Self {
            leaves,
            distances: stack(Axis(0), &rows).expect("equal lengths"),
            offsets: search.measure_offsets(&[]),
        }
    }

    pub fn count(&self) -> usize {
        self.leaves.len()
    }

    pub fn count_detected(&self) -> usize {
        self.leaves
            .iter()
            .filter(|leaf| leaf.confidence.is_some())
            .count()
    }

    pub fn get_distance(&self, from_leaf: usize, to_leaf: usize) -> f64 {
        self.distances[[from_leaf, self.leaves[to_leaf].cell]]
    }

    pub fn find_nearest_cells(&self, leaf: usize, count: usize) -> Vec<usize> {
        order(&self.distances.row(leaf).to_vec())
            .into_iter()
            .take(count)
            .collect()
    }
}

/// The half or more of `cells` that have the most neighbours among them.
fn select_interior_cells(cells: &[usize], graph: &KnnGraph) -> Vec<usize> {
    let mut is_member = vec![false; graph.cell_count()];
    cells.iter().for_each(|&cell| is_member[cell] = true);
    let count_members = |cell: usize| {
        graph
            .get_neighborhood(cell)
            .iter()
            .filter(|&&c| is_member[c])
            .count() as f64
    };
    let min_count = median(cells.iter().map(|&cell| count_members(cell)));
    Vec::from_iter(
        cells
            .iter()
            .copied()
            .filter(|&cell| count_members(cell) >= min_count),
    )
}
