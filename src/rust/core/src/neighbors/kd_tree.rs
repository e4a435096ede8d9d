//! Exact search in few dimensions.

use std::array::from_fn;
use std::sync::Mutex;

use ndarray::{ArrayView1, ArrayView2};
use pulp::{Arch, Scalar, Simd, WithSimd};
use rayon::prelude::*;

use super::searchers::Searchers;
use super::shortlist::Hit;
use super::split::{split_into_leaves, Bounds, Placed};
use super::Neighbors;
use crate::runtime::checkpoint;

const LEAF: usize = 8;
const QUERIES_PER_TASK: usize = 1024;

/// A subtree, stored before its two halves.
#[derive(Clone, Copy)]
struct Node<const D: usize> {
    bounds: Bounds<f64, D>,
    /// Lets a search among duplicates, where all distances tie, skip subtrees too.
    lowest_cell: u32,
}

/// A node's place among the nodes, and its leaves.
#[derive(Clone, Copy)]
struct Subtree {
    node: usize,
    first_leaf: usize,
    leaves: usize,
}

impl Subtree {
    #[inline(always)]
    fn halves(self) -> [Self; 2] {
        let Self {
            node,
            first_leaf,
            leaves,
        } = self;
        let half = leaves / 2;
        [
            Self {
                node: node + 1,
                first_leaf,
                leaves: half,
            },
            Self {
                node: node + 2 * half,
                first_leaf: first_leaf + half,
                leaves: leaves - half,
            },
        ]
    }
}

/// Points with fewer than `D` dimensions are padded with zeros.
pub struct KdTree<const D: usize> {
    points: Vec<Placed<f64, D>>,
    nodes: Vec<Node<D>>,
}

fn padded<const D: usize>(point: ArrayView1<f64>) -> [f64; D] {
    from_fn(|axis| point.get(axis).copied().unwrap_or(0.0))
}

impl<const D: usize> KdTree<D> {
    pub fn new(points: ArrayView2<f64>) -> Self {
        let place = |(point, cell)| Placed {
            point: padded(point),
            cell,
        };
        let mut points: Vec<_> = points.outer_iter().zip(0..).map(place).collect();
        split_into_leaves(&mut points, LEAF);
        let mut tree = Self {
            points,
            nodes: Vec::new(),
        };
        tree.summarise(tree.root());
        tree
    }

    /// Each point's nearest others.
    pub fn nearest(&self, count: usize) -> Neighbors {
        let result = Mutex::new(Neighbors::zeros(self.points.len(), count));
        self.points
            .par_chunks(QUERIES_PER_TASK)
            .for_each(|queries| {
                let mut hits = vec![Hit::NONE; queries.len() * count];
                Arch::new().dispatch(self.task(queries, &mut hits));
                let mut result = result.lock().expect("no holder panics");
                for (query, hits) in queries.iter().zip(hits.chunks(count)) {
                    result.set(query.cell as usize, hits);
                }
            });
        result.into_inner().expect("no holder panics")
    }

    pub fn closest_to(&self, queries: ArrayView2<f64>) -> Vec<usize> {
        let stranger = |point| Placed {
            point: padded(point),
            cell: u32::MAX,
        };
        let queries = Vec::from_iter(queries.outer_iter().map(stranger));
        let mut hits = vec![Hit::NONE; queries.len()];
        (queries.par_chunks(QUERIES_PER_TASK))
            .zip(hits.par_chunks_mut(QUERIES_PER_TASK))
            // These lie anywhere, so they would share no leaves, and search one by one.
            .for_each(|(queries, hits)| self.task(queries, hits).with_simd(Scalar::new()));
        hits.into_iter().map(Hit::cell).collect()
    }

    fn root(&self) -> Subtree {
        Subtree {
            node: 0,
            first_leaf: 0,
            leaves: self.points.len().div_ceil(LEAF),
        }
    }

    fn leaf(&self, leaf: usize) -> &[Placed<f64, D>] {
        &self.points[leaf * LEAF..self.points.len().min((leaf + 1) * LEAF)]
    }

    fn summarise(&mut self, subtree: Subtree) -> Node<D> {
        let points = self.leaf(subtree.first_leaf);
        self.nodes.push(Node {
            bounds: Bounds::around(points.iter().map(|placed| placed.point)),
            lowest_cell: points.iter().map(|placed| placed.cell).min().unwrap_or(0),
        });
        if subtree.leaves > 1 {
            let [a, b] = subtree.halves().map(|half| self.summarise(half));
            self.nodes[subtree.node] = Node {
                bounds: a.bounds.join(&b.bounds),
                lowest_cell: a.lowest_cell.min(b.lowest_cell),
            };
        }
        self.nodes[subtree.node]
    }

    fn task<'a>(&'a self, queries: &'a [Placed<f64, D>], hits: &'a mut [Hit]) -> Task<'a, D> {
        Task {
            tree: self,
            queries,
            hits,
        }
    }

    #[inline(always)]
    fn visit<S: Simd>(&self, searchers: &mut Searchers<S, D>, waiting: &mut Vec<Subtree>) {
        waiting.push(self.root());
        while let Some(mut subtree) = waiting.pop() {
            let node = &self.nodes[subtree.node];
            if !searchers.may_gain(&node.bounds, node.lowest_cell) {
                continue;
            }
            while subtree.leaves > 1 {
                let halves = subtree.halves();
                let gap = |half: Subtree| searchers.gap_to(&self.nodes[half.node].bounds);
                let nearer = usize::from(gap(halves[1]) < gap(halves[0]));
                waiting.push(halves[1 - nearer]);
                subtree = halves[nearer];
            }
            searchers.offer(self.leaf(subtree.first_leaf));
        }
    }
}

/// The `queries` share `found` equally.
struct Task<'a, const D: usize> {
    tree: &'a KdTree<D>,
    queries: &'a [Placed<f64, D>],
    hits: &'a mut [Hit],
}

impl<const D: usize> WithSimd for Task<'_, D> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let count = self.hits.len() / self.queries.len();
        let together = Searchers::<S, D>::MOST;
        let (mut searchers, mut waiting) = (Searchers::new(simd, count), Vec::new());
        let lists = self.hits.chunks_mut(together * count);
        for (queries, hits) in self.queries.chunks(together).zip(lists) {
            checkpoint();
            searchers.start(queries);
            self.tree.visit(&mut searchers, &mut waiting);
            searchers.write(hits);
        }
    }
}
