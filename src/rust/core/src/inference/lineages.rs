//! Each cell's position on the rooted tree, and the tree's branch points.

use ndarray::{aview1, Array2, Axis};

use super::{Pseudotime, TerminalStates};
use crate::stats::{argmax, argmin, median, order};
use crate::topology::{Edge, Leaves, Node, NodeKind, PrincipalGraph};
use crate::Params;

/// Number of cells whose median pseudotime is that of a branch point.
const BRANCH_CELL_COUNT: usize = 15;

pub struct LineagePositions {
    /// Cells x lineages: the distance from the initial state of each cell's projection on the path.
    pub along: Array2<f64>,
    /// Cells x lineages: the distance from that path.
    offsets: Array2<f64>,
    /// Lineages x lineages: the length of their common path.
    shared_lengths: Array2<f64>,
}

impl LineagePositions {
    pub fn new(leaves: &Leaves, states: &TerminalStates) -> Self {
        let to_terminal = leaves
            .distances
            .select(Axis(0), &states.leaves)
            .reversed_axes();
        let cells = Vec::from_iter(states.leaves.iter().map(|&leaf| leaves.leaves[leaf].cell));
        let lengths = Vec::from_iter(cells.iter().map(|&cell| states.distances[cell].max(1e-9)));
        let from_initial = aview1(&states.distances).insert_axis(Axis(1));
        let along = (&from_initial - &to_terminal + aview1(&lengths)) / 2.0;
        Self {
            offsets: &from_initial - &along,
            shared_lengths: along.select(Axis(0), &cells),
            along,
        }
    }

    /// Cells x lineages: 1 on the nearest lineage, and on another one up to their branch point.
    pub fn weigh_lineages(&self, params: &Params) -> Array2<f64> {
        Array2::from_shape_fn(self.along.dim(), |(cell, lineage)| {
            let nearest = argmin(self.offsets.row(cell).iter().copied());
            let beyond = self.along[[cell, nearest]] - self.shared_lengths[[nearest, lineage]];
            // Two lineages may also run in parallel.
            let beside = self.offsets[[cell, lineage]] - self.offsets[[cell, nearest]] - 1.0;
            let excess = if lineage == nearest {
                0.0
            } else {
                beyond.max(beside).max(0.0)
            };
            (-(excess / params.weight_decay_length).powi(2))
                .exp()
                .max(1e-12)
        })
    }

    /// Average-linkage clustering of the lineages by their common path. The nodes are the terminal
    /// states, the branch points from the latest one back, and the initial state.
    pub fn build_principal_graph(
        &self,
        leaves: &Leaves,
        states: &TerminalStates,
        pseudotime: &Pseudotime,
    ) -> PrincipalGraph {
        let times = &pseudotime.times;
        let create_terminal = |(lineage, &leaf): (usize, &usize)| {
            let leaf = &leaves.leaves[leaf];
            Node {
                kind: NodeKind::Terminal,
                cell: leaf.cell,
                pseudotime: median(leaf.neighborhood.iter().map(|&cell| times[cell])),
                lineages: vec![lineage],
                confidence: leaf.confidence,
            }
        };
        let mut nodes = Vec::from_iter(states.leaves.iter().enumerate().map(create_terminal));
        let connect = |nodes: &[Node], to: usize| {
            let mut confidences = nodes[to]
                .lineages
                .iter()
                .map(|&lineage| nodes[lineage].confidence);
            Edge {
                from: nodes.len(),
                to,
                confidence: confidences.try_fold(0.0, |max: f64, c| Some(max.max(c?))),
            }
        };
        let (mut roots, mut edges) = (Vec::from_iter(0..nodes.len()), Vec::new());
        while roots.len() > 1 {
            let measure_shared = |&[a, b]: &[usize; 2]| {
                let [a, b] = [a, b].map(|root| &nodes[roots[root]].lineages);
                let lengths = a
                    .iter()
                    .flat_map(|&x| b.iter().map(move |&y| self.shared_lengths[[x, y]]));
                lengths.sum::<f64>() / (a.len() * b.len()) as f64
            };
            let pairs = Vec::from_iter((0..roots.len()).flat_map(|b| (0..b).map(move |a| [a, b])));
            let pair = pairs[argmax(pairs.iter().map(measure_shared))];
            let children = pair.map(|root| &nodes[roots[root]]);
            let lineage = children[0].lineages[0];
            let distances = (&self.along.column(lineage) - measure_shared(&pair)).abs()
                + self.offsets.column(lineage);
            let cells = order(&distances.to_vec());
            let time = median(
                cells
                    .iter()
                    .take(BRANCH_CELL_COUNT)
                    .map(|&cell| times[cell]),
            );
            let later = children
                .iter()
                .filter(|child| child.kind == NodeKind::Branch);
            let sides = pair.map(|root| connect(&nodes, roots[root]));
            let node = Node {
                kind: NodeKind::Branch,
                cell: cells[0],
                pseudotime: later.map(|child| child.pseudotime).fold(time, f64::min),
                lineages: [&children[0].lineages[..], &children[1].lineages].concat(),
                confidence: sides[0]
                    .confidence
                    .zip(sides[1].confidence)
                    .map(|(a, b)| a.min(b)),
            };
            edges.extend(sides);
            roots[pair[0]] = nodes.len();
            roots.remove(pair[1]);
            nodes.push(node);
        }
        edges.push(connect(&nodes, roots[0]));
        nodes.push(Node {
            kind: NodeKind::Initial,
            cell: states.initial_cells[0],
            pseudotime: 0.0,
            lineages: (0..states.leaves.len()).collect(),
            confidence: None,
        });
        PrincipalGraph { nodes, edges }
    }
}
