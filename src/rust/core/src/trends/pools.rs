//! Each gene's sums over the cells around each anchor, in the view that leaves the gene out.
//! Among few cells, every cell is an anchor and a pool of its own.

use std::ops::Range;

use ndarray::parallel::prelude::*;
use ndarray::{s, Array2, Array3};

use super::chunk::Chunk;
use super::held_out::{Anchors, HeldOut, View, FOLDS};
use super::Scale;
use crate::neighbors::nearest_among;
use crate::Result;

pub const LANES: usize = 8;
pub type Lanes = [f32; LANES];

/// Up to [`LANES`] genes of one fold.
pub struct Tile {
    pub genes: Vec<usize>,
    /// Per pool: the weighted sum of value over exposure.
    pub totals: Vec<Lanes>,
}

pub struct Pools {
    pub scale: Scale,
    pub held_out: HeldOut,
    /// Per batch, its anchors.
    pub batches: Vec<Range<usize>>,
    /// Per cell of the trajectory.
    batch: Vec<usize>,
    own_pool: Vec<Option<u32>>,
    /// Folds x pools: the sum of the cells' weights. A cell weighs the root of its exposure, between
    /// what is best for a rare gene and for an abundant one.
    pub weight: Array2<f64>,
    /// Cells of the trajectory x covariates.
    covariates: Array2<f64>,
    /// Folds x pools x covariates: their weighted sums.
    pub covariate_sums: Array3<f64>,
    /// Per fold.
    pub tiles: Vec<Vec<Tile>>,
}

impl Pools {
    /// Every batch has an anchor. `exposure` is that of the anchors.
    pub fn new(
        anchors: &Anchors,
        exposure: &[f64],
        batch: Vec<usize>,
        covariates: Array2<f64>,
        scale: Scale,
    ) -> Result<Self> {
        let count = anchors.cells.len();
        let mut own_pool = vec![None; batch.len()];
        for (pool, &cell) in anchors.cells.iter().enumerate() {
            own_pool[cell] = Some(pool as u32);
        }
        let before = |level| anchors.cells.partition_point(|&cell| batch[cell] < level);
        let levels = 0..=batch.iter().copied().max().unwrap_or(0);
        let held_out = HeldOut::new(anchors.values, exposure, scale)?;
        let tile = |genes: &[usize]| Tile {
            genes: genes.to_vec(),
            totals: vec![Lanes::default(); count],
        };
        let tiles = |view: &View| view.genes.chunks(LANES).map(tile).collect();
        Ok(Self {
            scale,
            tiles: held_out.views.iter().map(tiles).collect(),
            held_out,
            batches: levels
                .map(|level| before(level)..before(level + 1))
                .collect(),
            batch,
            own_pool,
            weight: Array2::zeros((FOLDS, count)),
            covariate_sums: Array3::zeros((FOLDS, count, covariates.ncols())),
            covariates,
        })
    }

    pub fn add(&mut self, chunk: &Chunk) {
        let pools = self.assign(chunk);
        for (fold, pools) in pools.iter().enumerate() {
            for ((&pool, exposure), &cell) in pools.iter().zip(&chunk.exposure).zip(chunk.cells) {
                self.weight[[fold, pool as usize]] += exposure.sqrt();
                for (column, value) in self.covariates.row(cell).iter().enumerate() {
                    self.covariate_sums[[fold, pool as usize, column]] += exposure.sqrt() * value;
                }
            }
        }
        let factor = |exposure: &f64| exposure.sqrt().recip() as f32;
        let factors: Vec<f32> = chunk.exposure.iter().map(factor).collect();
        for (tiles, pools) in self.tiles.iter_mut().zip(&pools) {
            tiles.par_iter_mut().for_each(|Tile { genes, totals }| {
                for (lane, &gene) in genes.iter().enumerate() {
                    chunk.for_each_nonzero(gene, |cell, value| {
                        totals[pools[cell] as usize][lane] += value * factors[cell];
                    });
                }
            });
        }
    }

    /// Per fold, the pool of each of the chunk's cells.
    fn assign(&self, chunk: &Chunk) -> Vec<Vec<u32>> {
        let own = |place: usize| self.own_pool[chunk.cells[place]];
        let batch = |place: usize| self.batch[chunk.cells[place]];
        let places = 0..chunk.cells.len();
        let mut others: Vec<usize> = places.clone().filter(|&p| own(p).is_none()).collect();
        others.sort_by_key(|&place| batch(place));
        let points = self.held_out.place(
            chunk.expression,
            &others,
            (self.scale == Scale::Counts).then_some(&chunk.exposure),
        );
        let in_view = |view: &View| {
            let mut pools: Vec<u32> = places.clone().map(|p| own(p).unwrap_or(0)).collect();
            let mut first = 0;
            for run in others.chunk_by(|&a, &b| batch(a) == batch(b)) {
                let (anchors, columns) = (&self.batches[batch(run[0])], &view.components);
                let result = nearest_among(
                    self.held_out
                        .points
                        .slice(s![anchors.clone(), columns.clone()]),
                    points.slice(s![first..first + run.len(), columns.clone()]),
                );
                for (&place, anchor) in run.iter().zip(result) {
                    pools[place] = (anchors.start + anchor) as u32;
                }
                first += run.len();
            }
            pools
        };
        self.held_out.views.par_iter().map(in_view).collect()
    }
}
