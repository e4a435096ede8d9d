//! Shortest paths between cells.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ndarray::{ArrayView2, Axis};
use petgraph::unionfind::UnionFind;

use crate::neighbors::{nearest_across, CellAt};
use crate::runtime::checkpoint;
use crate::stats::argmin;

/// An edge, which can be taken either way.
#[derive(Debug, Clone, Copy)]
pub struct Step {
    pub cells: [u32; 2],
    pub length: f32,
}

/// A connected graph.
pub struct Paths {
    /// Where each cell's edges start.
    starts: Vec<usize>,
    edges: Vec<Edge>,
}

#[derive(Clone, Copy, Default)]
struct Edge {
    to: u32,
    length: f32,
}

pub struct ShortestPaths {
    pub distances: Vec<f32>,
    previous: Vec<u32>,
}

impl Paths {
    /// Gaps that the `steps` leave between `points` are crossed where they are narrowest.
    pub fn new(points: ArrayView2<f64>, mut steps: Vec<Step>) -> Self {
        close_gaps(points, &mut steps);
        // Each cell's edges are filled in from their end, in no order, which spares a sort.
        let mut starts = vec![0; points.nrows() + 1];
        for cell in steps.iter().flat_map(|step| step.cells) {
            starts[cell as usize] += 1;
        }
        (1..starts.len()).for_each(|cell| starts[cell] += starts[cell - 1]);
        let mut edges = vec![Edge::default(); 2 * steps.len()];
        for Step {
            cells: [a, b],
            length,
        } in steps
        {
            for (from, to) in [(a as usize, b), (b as usize, a)] {
                starts[from] -= 1;
                edges[starts[from]] = Edge { to, length };
            }
        }
        Self { starts, edges }
    }

    /// Dijkstra's search. petgraph's keeps its distances in a hash map, and no paths.
    pub fn search_from(&self, start: usize) -> ShortestPaths {
        checkpoint();
        let mut distances = vec![f32::INFINITY; self.starts.len() - 1];
        let mut previous = vec![start as u32; self.starts.len() - 1];
        distances[start] = 0.0;
        let mut open = BinaryHeap::from([Reverse(CellAt::new(0.0, start as u32))]);
        while let Some(Reverse(nearest)) = open.pop() {
            let (here, cell) = (nearest.distance(), nearest.cell());
            if here > distances[cell as usize] {
                continue;
            }
            let own = self.starts[cell as usize]..self.starts[cell as usize + 1];
            for &Edge { to, length } in &self.edges[own] {
                let other = to as usize;
                if here + length < distances[other] {
                    (distances[other], previous[other]) = (here + length, cell);
                    open.push(Reverse(CellAt::new(here + length, to)));
                }
            }
        }
        ShortestPaths {
            distances,
            previous,
        }
    }
}

impl ShortestPaths {
    /// From `cell` back to the start.
    pub fn path_from(&self, cell: usize) -> Vec<usize> {
        let back = |&cell: &usize| Some(self.previous[cell] as usize).filter(|&next| next != cell);
        std::iter::successors(Some(cell), back).collect()
    }
}

/// Borůvka's rounds: every piece but the largest is tied to its nearest other one.
fn close_gaps(points: ArrayView2<f64>, steps: &mut Vec<Step>) {
    const MAX_COMPARED: usize = 2000;
    let mut pieces = UnionFind::<u32>::new(points.nrows());
    for step in steps.iter() {
        pieces.union(step.cells[0], step.cells[1]);
    }
    loop {
        let labels = pieces.clone().into_labeling().into_iter();
        let mut members = crate::cluster::Partition::new(labels.map(|l| l as usize)).members();
        members.sort_by_key(Vec::len);
        if members.len() == 1 {
            return;
        }
        for piece in 0..members.len() - 1 {
            let own = &members[piece][..members[piece].len().min(MAX_COMPARED)];
            let others = members.iter().enumerate().filter(|&(i, _)| i != piece);
            let others: Vec<usize> = others.flat_map(|(_, cells)| cells).copied().collect();
            let [inside, outside] = [own, &others].map(|cells| points.select(Axis(0), cells));
            let near = nearest_across(inside.view(), outside.view(), 1);
            let closest = argmin(near.distance.iter().copied());
            let cells = [own[near.index[[closest, 0]] as usize], others[closest]].map(|c| c as u32);
            if pieces.union(cells[0], cells[1]) {
                let length = near.distance[[closest, 0]] as f32;
                steps.push(Step { cells, length });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn a_gap_is_crossed_where_it_is_narrowest() {
        let points = array![[0.0], [1.0], [2.0], [10.0], [7.0]];
        let step = |a, b, length| Step {
            cells: [a, b],
            length,
        };
        let steps = vec![
            step(0, 1, 1.0),
            step(1, 2, 1.0),
            step(0, 2, 9.0),
            step(3, 4, 3.0),
        ];
        let reached = Paths::new(points.view(), steps).search_from(0);
        assert_eq!(reached.distances, [0.0, 1.0, 2.0, 10.0, 7.0]);
        assert_eq!(reached.path_from(3), [3, 4, 2, 1, 0]);
    }
}
