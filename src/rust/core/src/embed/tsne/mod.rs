//! t-SNE (van der Maaten and Hinton 2008), with the learning rate of Belkina et al. 2019.

mod affinities;
mod repulsion;

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use super::graph::Graph;
use super::layout::{Optimiser, CELLS_PER_TASK};
use crate::neighbors::NeighborsView;
use crate::random::Seed;
use crate::simd::{offsets_among, Lanes};
use repulsion::Repulsion;

const MOMENTUM: f32 = 0.8;
const LONGEST_STEP: f32 = 5.0;
const REGROUP_EVERY: usize = 10;
const EARLY_EXAGGERATION: f32 = 12.0;
/// A little extra attraction to the end keeps a continuum from tearing into false clusters.
/// It fades beyond `FEW_CELLS`, where it would cost more of the true neighbours.
const LATE_EXTRA: f32 = 0.1;
const FEW_CELLS: f32 = 750.0;

#[derive(Clone, Copy)]
struct Motion<const D: usize> {
    velocity: [f32; D],
    gains: [f32; D],
}

pub struct Tsne {
    graph: Graph,
}

impl Tsne {
    pub fn new(neighbors: NeighborsView, perplexity: f64) -> Self {
        Self {
            graph: affinities::affinities(neighbors, perplexity),
        }
    }
}

impl Optimiser for Tsne {
    const START_SPREAD: f64 = 1e-4;

    fn optimise<const D: usize>(&self, points: &mut Vec<[f32; D]>, _: Seed) {
        let cells = points.len();
        // Small layouts settle sooner.
        let steps = (300 + cells / 20).min(750);
        let late_exaggeration = 1.0 + LATE_EXTRA * (FEW_CELLS / cells as f32).min(1.0);
        let mut repulsion = Repulsion::new(cells);
        let mut motions = vec![
            Motion {
                velocity: [0.0; D],
                gains: [1.0; D]
            };
            cells
        ];
        let mut moved = points.clone();
        for step in 0..steps {
            if step % REGROUP_EVERY == 0 {
                repulsion.regroup(points);
            }
            let exaggeration = if step < steps / 3 {
                EARLY_EXAGGERATION
            } else {
                late_exaggeration
            };
            let push = (cells as f64 / repulsion.update(points)) as f32 / exaggeration;
            let tasks = moved
                .par_chunks_mut(CELLS_PER_TASK)
                .zip(motions.par_chunks_mut(CELLS_PER_TASK));
            tasks.enumerate().for_each(|(task, (moved, motions))| {
                Arch::new().dispatch(Step {
                    graph: &self.graph,
                    points,
                    repulsion: &repulsion,
                    push,
                    first_cell: task * CELLS_PER_TASK,
                    moved,
                    motions,
                });
            });
            std::mem::swap(points, &mut moved);
        }
    }
}

/// One step for a run of cells.
struct Step<'a, const D: usize> {
    graph: &'a Graph,
    points: &'a [[f32; D]],
    repulsion: &'a Repulsion<D>,
    /// The weight of the repulsion beside the attraction.
    push: f32,
    first_cell: usize,
    moved: &'a mut [[f32; D]],
    motions: &'a mut [Motion<D>],
}

impl<const D: usize> WithSimd for Step<'_, D> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let points = self.points;
        for (cell, (moved, motion)) in
            (self.first_cell..).zip(self.moved.iter_mut().zip(self.motions))
        {
            let point = points[cell];
            let mut pulls = [Lanes::splat(simd, 0.0); D];
            for edges in self.graph.edges(cell) {
                let (offsets, squared) = offsets_among(simd, points, &edges.cells, &point, 1.0);
                let pull = Lanes::new(simd, edges.weights) / squared;
                for axis in 0..D {
                    pulls[axis] = offsets[axis].mul_add(pull, pulls[axis]);
                }
            }
            let mut force = self.repulsion.force(cell);
            for axis in 0..D {
                force[axis] = force[axis] * self.push + pulls[axis].octet.sum();
            }
            *moved = motion.advance(point, force);
        }
    }
}

impl<const D: usize> Motion<D> {
    /// A step with momentum, and a gain per axis that grows while the direction holds.
    #[inline(always)]
    fn advance(&mut self, mut point: [f32; D], force: [f32; D]) -> [f32; D] {
        for axis in 0..D {
            let (gain, velocity) = (&mut self.gains[axis], &mut self.velocity[axis]);
            *gain = if force[axis] * *velocity > 0.0 {
                *gain + 0.2
            } else {
                *gain * 0.8 + 0.01
            };
            *velocity =
                (MOMENTUM * *velocity + *gain * force[axis]).clamp(-LONGEST_STEP, LONGEST_STEP);
            point[axis] += *velocity;
        }
        point
    }
}
