//! The kNN graph of the cells in the latent space.

use ndarray::{s, Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::estimate_spectral_gap;
use crate::matrix::Expression;
use crate::neighbors::{nearest, nearest_cells, Search};
use crate::random::Seed;
use crate::{Params, Result};

/// The spectral gap depends on the number of cells, so it is estimated on subsamples of this size.
const SUBSAMPLE_CELLS: usize = 500;
const MAX_SUBSAMPLES: usize = 4;
const CELLS_PER_NEIGHBOR: usize = 30;

#[derive(Debug, Clone, PartialEq)]
pub struct KnnGraph {
    /// Cells x dimensions.
    pub coordinates: Array2<f64>,
    /// Cells x neighbour indices, nearest first. Resampled graphs choose among all of them.
    pub neighbor_pool: Array2<u32>,
    /// Number of leading columns of the pool that are edges.
    pub neighbor_count: usize,
}

impl KnnGraph {
    pub fn build(coordinates: Array2<f64>, params: &Params) -> Result<Self> {
        let (cell_count, dimensions) = coordinates.dim();
        let rows = coordinates.as_standard_layout();
        let points = Expression::dense(
            dimensions,
            cell_count,
            rows.as_slice().expect("standard layout"),
        );
        let pool_size = params.neighbor_count * params.neighbor_pool_factor;
        let neighbor_pool =
            nearest_cells(points, params.metric, pool_size, Search::Fast(Seed(0)))?.index;
        let neighbor_count = (cell_count / 8)
            .clamp(3, params.neighbor_count)
            .min(neighbor_pool.ncols());
        Ok(Self {
            coordinates,
            neighbor_pool,
            neighbor_count,
        })
    }

    pub fn cell_count(&self) -> usize {
        self.neighbor_pool.nrows()
    }

    pub fn neighbors(&self) -> ArrayView2<'_, u32> {
        self.neighbor_pool.slice(s![.., ..self.neighbor_count])
    }

    /// `cell` and its nearest neighbours: `neighbor_count` cells in all.
    pub fn get_neighborhood(&self, cell: usize) -> Vec<usize> {
        let others = self
            .neighbor_pool
            .row(cell)
            .into_iter()
            .map(|&other| other as usize);
        [cell]
            .into_iter()
            .chain(others)
            .take(self.neighbor_count)
            .collect()
    }

    /// `max_spectral_gap` over the spectral gap of `cells`, which are in ascending order. It is above
    /// 1 for a path, and below 1 for an isotropic cluster.
    pub fn measure_elongation(&self, cells: &[usize], params: &Params) -> f64 {
        let subsample_count = (cells.len() / SUBSAMPLE_CELLS).clamp(1, MAX_SUBSAMPLES);
        let size = (cells.len() / subsample_count).min(2 * SUBSAMPLE_CELLS);
        let neighbor_count = (size / CELLS_PER_NEIGHBOR).max(4);
        let estimate_gap = |cells: &[usize]| {
            let points = self.coordinates.select(Axis(0), cells);
            estimate_spectral_gap(
                nearest(points.view(), neighbor_count, Search::Exact)
                    .index
                    .view(),
            )
        };
        let gaps: Vec<f64> = cells[..subsample_count * size]
            .par_chunks(size)
            .map(estimate_gap)
            .collect();
        let mean_gap = gaps.iter().sum::<f64>() / subsample_count as f64;
        // Among few cells the neighbours are a larger fraction, which widens the gap.
        let adjustment = ((neighbor_count * CELLS_PER_NEIGHBOR) as f64 / size as f64).sqrt();
        params.max_spectral_gap * adjustment / mean_gap.max(params.max_spectral_gap / 100.0)
    }
}
