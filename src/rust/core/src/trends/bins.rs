//! Each gene's sums over cells of one lineage and batch, and of like time and depth. They stand in
//! for the cells when curves are fitted.

use ndarray::parallel::prelude::*;
use ndarray::{Array2, Axis as Along};

use super::axis::Axis;
use super::chunk::Chunk;
use super::{Lineage, Scale};
use crate::stats::{quantile, sorted};

/// With many lineages and batches, bins widen to stay near this number.
const USUAL_BINS: usize = 1536;
const MAX_STEPS: usize = 64;
const MIN_STEPS: usize = 8;
/// Depth is told apart only as far as that leaves this many steps of time.
const AMPLE_STEPS: usize = 32;
const MAX_DEPTHS: usize = 4;

/// Sums over a bin's cells, with `w` their weights and `s` their exposures.
#[derive(Debug, Clone, Copy, Default)]
pub struct Bin {
    /// `w`
    pub cells: f64,
    /// `w s`
    pub exposure: f64,
    /// `w s time`
    pub timed: f64,
    /// `w s^2`
    pub deep: f64,
    /// `w^2 s`
    pub shared: f64,
}

/// Sums over a gene's values `y` in a bin's cells.
#[derive(Debug, Clone, Copy, Default)]
pub struct GeneSums {
    /// `w y`
    pub total: f32,
    /// `w y^2 / s`. For counts `y (y - 1)` takes the square's place, which leaves out Poisson noise.
    pub squares: f32,
}

#[derive(Debug, Clone, Copy)]
pub struct Place {
    pub lineage: usize,
    pub batch: usize,
}

pub struct Bins {
    pub scale: Scale,
    pub lineages: Vec<Lineage>,
    /// `None` for a lineage without extent.
    pub axes: Vec<Option<Axis>>,
    pub batches: usize,
    pub batch: Vec<usize>,
    steps: usize,
    depth_edges: Vec<f64>,
    pub bins: Vec<Bin>,
    /// Genes x bins.
    pub sums: Array2<GeneSums>,
    /// Per gene: the cells of the trajectory in which it is not zero.
    pub detected: Vec<usize>,
}

impl Bins {
    /// `exposures` are those of a sample of the cells, and tell which depths are usual.
    pub fn new(
        genes: usize,
        exposures: &[f64],
        scale: Scale,
        lineages: Vec<Lineage>,
        batch: Vec<usize>,
    ) -> Self {
        let batches = batch.iter().max().map_or(1, |last| last + 1);
        let room = USUAL_BINS / (lineages.len() * batches);
        let classes = match scale {
            Scale::Counts => (room / AMPLE_STEPS).clamp(1, MAX_DEPTHS),
            Scale::Normalised => 1,
        };
        let steps = (room / classes).clamp(MIN_STEPS, MAX_STEPS);
        let depths = sorted(exposures.iter().copied());
        let edge = |class: usize| quantile(&depths, class as f64 / classes as f64);
        let count = lineages.len() * batches * steps * classes;
        let axis = |lineage: &Lineage| Axis::new(&lineage.time, &lineage.weight);
        Self {
            scale,
            axes: lineages.par_iter().map(axis).collect(),
            lineages,
            batches,
            batch,
            steps,
            depth_edges: (1..classes).map(edge).collect(),
            bins: vec![Bin::default(); count],
            sums: Array2::default((genes, count)),
            detected: vec![0; genes],
        }
    }

    pub fn place(&self, bin: usize) -> Place {
        let series = bin / (self.steps * (self.depth_edges.len() + 1));
        Place {
            lineage: series / self.batches,
            batch: series % self.batches,
        }
    }

    pub fn add(&mut self, chunk: &Chunk) {
        let mut starts = vec![0];
        let mut shares = Vec::new();
        for (&cell, &exposure) in chunk.cells.iter().zip(&chunk.exposure) {
            self.add_cell(cell, exposure, &mut shares);
            starts.push(shares.len());
        }
        let inverse: Vec<f32> = chunk.exposure.iter().map(|s| s.recip() as f32).collect();
        let poisson = f32::from(self.scale == Scale::Counts);
        let rows = self.sums.axis_iter_mut(Along(0)).into_par_iter();
        let genes = rows.zip(&mut self.detected).enumerate();
        genes.for_each(|(gene, (sums, detected))| {
            let (sums, mut seen) = (sums.into_slice().expect("rows are contiguous"), 0);
            chunk.for_each_nonzero(gene, |cell, value| {
                let shares = &shares[starts[cell]..starts[cell + 1]];
                let square = value * (value - poisson) * inverse[cell];
                for share in shares {
                    let sums = &mut sums[share.bin as usize];
                    sums.total += share.weight * value;
                    sums.squares += share.weight * square;
                }
                seen += usize::from(!shares.is_empty());
            });
            *detected += seen;
        });
    }

    fn add_cell(&mut self, cell: usize, exposure: f64, shares: &mut Vec<Share>) {
        let depth = self.depth_edges.partition_point(|&edge| edge < exposure);
        for (index, (lineage, axis)) in self.lineages.iter().zip(&self.axes).enumerate() {
            let (time, weight) = (lineage.time[cell], lineage.weight[cell]);
            if weight == 0.0 {
                continue;
            }
            let position = axis.as_ref().map_or(0.0, |axis| axis.position(time));
            let step = ((position * self.steps as f64) as usize).min(self.steps - 1);
            let series = index * self.batches + self.batch[cell];
            let bin = (series * self.steps + step) * (self.depth_edges.len() + 1) + depth;
            let (sums, own) = (&mut self.bins[bin], weight * exposure);
            sums.cells += weight;
            sums.exposure += own;
            sums.timed += own * time;
            sums.deep += own * exposure;
            sums.shared += own * weight;
            shares.push(Share {
                bin: bin as u32,
                weight: weight as f32,
            });
        }
    }
}

struct Share {
    bin: u32,
    weight: f32,
}
