//! The weighted, undirected neighbour graph that UMAP, t-SNE and diffusion maps work on.

use ndarray::{Array2, ArrayView2, Zip};
use rayon::prelude::*;

use crate::neighbors::NeighborsView;
use crate::runtime::checkpoint;
use crate::simd::{Octet, WIDTH};

/// Eight edges of one cell. A cell's last group is filled up with loops of weight zero.
#[derive(Clone, Copy)]
pub struct Edges {
    pub cells: [u32; WIDTH],
    pub weights: Octet,
}

pub struct Graph {
    rows: Vec<Box<[Edges]>>,
}

impl Graph {
    /// `weigh` turns one cell's distances into the weights of its edges. `combine` joins an edge's
    /// weight with that of its reverse, which is zero if the neighbour is not mutual.
    pub fn new(
        neighbors: NeighborsView,
        weigh: impl Fn(usize, &[f64], &mut [f32]) + Sync,
        combine: impl Fn(f32, f32) -> f32 + Sync,
    ) -> Self {
        let mut weights = Array2::zeros(neighbors.index.dim());
        Zip::indexed(weights.rows_mut())
            .and(neighbors.distance.rows())
            .par_for_each(|cell, weights, distances| {
                checkpoint();
                let distances = distances.to_slice().expect("rows are contiguous");
                weigh(
                    cell,
                    distances,
                    weights.into_slice().expect("rows are contiguous"),
                );
            });
        let rows = incoming(neighbors.index, weights.view())
            .into_par_iter()
            .enumerate()
            .map(|(cell, mut edges)| {
                checkpoint();
                let outgoing = neighbors.index.row(cell).into_iter().zip(weights.row(cell));
                edges.extend(outgoing.map(|(&other, &weight)| (other, weight)));
                edges.sort_unstable_by_key(|edge| edge.0);
                let joined = edges.chunk_by(|a, b| a.0 == b.0).map(|pair| {
                    let reverse = pair.get(1).map_or(0.0, |edge| edge.1);
                    (pair[0].0, combine(pair[0].1, reverse))
                });
                pack(cell as u32, &joined.collect::<Vec<_>>())
            })
            .collect();
        Self { rows }
    }

    pub fn cells(&self) -> usize {
        self.rows.len()
    }

    #[inline(always)]
    pub fn edges(&self, cell: usize) -> &[Edges] {
        &self.rows[cell]
    }

    /// Each cell's summed edge weight.
    pub fn degrees(&self) -> Vec<f32> {
        let degree = |row: &[Edges]| row.iter().map(|edges| edges.weights.sum()).sum();
        self.rows.iter().map(|row| degree(row)).collect()
    }

    /// The sum of `values` over a cell's neighbours, by edge weight.
    pub fn weighted_sum(&self, cell: usize, values: &[f64]) -> f64 {
        let mut sums = [0.0; WIDTH];
        for edges in self.edges(cell) {
            for (lane, sum) in sums.iter_mut().enumerate() {
                *sum += f64::from(edges.weights.0[lane]) * values[edges.cells[lane] as usize];
            }
        }
        sums.iter().sum()
    }

    #[cfg(test)]
    pub fn to_dense(&self) -> Array2<f64> {
        let mut dense = Array2::zeros((self.cells(), self.cells()));
        for (cell, row) in self.rows.iter().enumerate() {
            for edges in row {
                for (&other, weight) in edges.cells.iter().zip(edges.weights.0) {
                    dense[[cell, other as usize]] += f64::from(weight);
                }
            }
        }
        dense
    }
}

/// For each cell, the cells that have it as a neighbour, with room left for its own neighbours.
fn incoming(index: ArrayView2<u32>, weights: ArrayView2<f32>) -> Vec<Vec<(u32, f32)>> {
    let mut counts = vec![index.ncols(); index.nrows()];
    for &other in index {
        counts[other as usize] += 1;
    }
    let mut edges: Vec<_> = counts.into_iter().map(Vec::with_capacity).collect();
    for (cell, (others, weights)) in index.outer_iter().zip(weights.outer_iter()).enumerate() {
        for (&other, &weight) in others.iter().zip(weights) {
            edges[other as usize].push((cell as u32, weight));
        }
    }
    edges
}

fn pack(cell: u32, edges: &[(u32, f32)]) -> Box<[Edges]> {
    let group = |edges: &[(u32, f32)]| {
        let mut group = Edges {
            cells: [cell; WIDTH],
            weights: Octet::default(),
        };
        for (lane, &(other, weight)) in edges.iter().enumerate() {
            group.cells[lane] = other;
            // Products with weights this small would be denormal, which is very slow.
            group.weights.0[lane] = if weight > 1e-20 { weight } else { 0.0 };
        }
        group
    };
    edges.chunks(WIDTH).map(group).collect()
}
