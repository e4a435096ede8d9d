//! The shape of the trajectory: the leaves of the graph, and the principal graph between them.

mod leaves;
mod markers;
mod principal_graph;
mod search;

pub use leaves::{Leaf, Leaves};
pub use markers::{find_markers, LeafMarkers};
pub use principal_graph::{Edge, Node, NodeKind, PrincipalGraph, Shape};
