//! The principal graph: a directed graph with any number of components, and cycles allowed.

use petgraph::unionfind::UnionFind;

use crate::cluster::Partition;

#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum NodeKind {
    Initial,
    Branch,
    Terminal,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    pub kind: NodeKind,
    /// The cell that represents it.
    pub cell: usize,
    pub pseudotime: f64,
    /// The lineages that pass through it.
    pub lineages: Vec<usize>,
    /// `None` if it rests on a prior, as the initial state does.
    pub confidence: Option<f64>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// That of the most confident terminal state that it leads to. `None` if one is a prior end.
    pub confidence: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Shape {
    Linear,
    Tree,
    Cycle,
    Graph,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct PrincipalGraph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

impl PrincipalGraph {
    /// The weakly connected component of each node.
    pub fn find_components(&self) -> Partition {
        let mut sets = UnionFind::new(self.nodes.len());
        for edge in &self.edges {
            sets.union(edge.from, edge.to);
        }
        Partition::new(sets.into_labeling())
    }

    /// One per component.
    pub fn classify_components(&self) -> Vec<Shape> {
        let mut degrees = vec![0; self.nodes.len()];
        for node in self.edges.iter().flat_map(|edge| [edge.from, edge.to]) {
            degrees[node] += 1;
        }
        let classify = |nodes: Vec<usize>| {
            let edge_count = nodes.iter().map(|&node| degrees[node]).sum::<usize>() / 2;
            match (
                edge_count < nodes.len(),
                nodes.iter().any(|&node| degrees[node] > 2),
            ) {
                (true, false) => Shape::Linear,
                (true, true) => Shape::Tree,
                (false, false) => Shape::Cycle,
                (false, true) => Shape::Graph,
            }
        };
        self.find_components()
            .members()
            .into_iter()
            .map(classify)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_component_gets_its_shape() {
        let path = [[0, 1], [1, 2]];
        let star = [[3, 4], [4, 5], [4, 6]];
        let ring = [[7, 8], [8, 9], [9, 7]];
        let rejoining = [[10, 11], [11, 12], [11, 13], [12, 13]];
        let node = Node {
            kind: NodeKind::Branch,
            cell: 0,
            pseudotime: 0.0,
            lineages: vec![],
            confidence: None,
        };
        let edges = [&path[..], &star, &ring, &rejoining].concat().into_iter();
        let graph = PrincipalGraph {
            nodes: vec![node; 14],
            edges: edges
                .map(|[from, to]| Edge {
                    from,
                    to,
                    confidence: None,
                })
                .collect(),
        };
        let expected = [Shape::Linear, Shape::Tree, Shape::Cycle, Shape::Graph];
        assert_eq!(graph.classify_components(), expected);
    }
}
