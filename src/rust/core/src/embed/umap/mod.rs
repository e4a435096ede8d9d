//! UMAP (McInnes, Healy and Melville 2018).
//!
//! All cells move at once, by Adam, so threads cannot change the result. Edges pull by their
//! weight in every epoch, which is the mean of the original's sampling by weight.

mod curve;
mod fuzzy;
mod start;

use std::array::from_fn;

use pulp::{Arch, Simd, WithSimd};
use rand::seq::SliceRandom;
use rand::RngCore;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::graph::Graph;
use super::layout::{Optimiser, CELLS_PER_TASK};
use crate::neighbors::NeighborsView;
use crate::random::Seed;
use crate::runtime::checkpoint;
use crate::simd::{gather, offsets, offsets_among, Lanes, Octet, WIDTH};
use curve::Curve;
pub use start::unfolded;

/// Repelling cells per unit of edge weight.
const NEGATIVE_RATE: f32 = 5.0;
/// The repulsion grows from this share to its full strength. At full strength from the start, it
/// tears off a branch that the start has laid on top of another.
const FIRST_REPULSION: f32 = 0.1;
const EASING_EPOCHS: f32 = 200.0;
const LARGEST_FORCE: f32 = 4.0;
const EPOCHS: i32 = 300;
const FIRST_STEP: f32 = 0.7;
/// Each epoch, this many crowds of eight random cells stand for all that repel a cell.
const DRAWS: usize = 4;
const RESHUFFLE_EVERY: i32 = 10;
/// Added to squared distances, so that coinciding cells exert no force rather than an undefined one.
const TOUCHING: f32 = 1e-9;
const MEAN_MEMORY: f32 = 0.5;
const SQUARE_MEMORY: f32 = 0.9;

pub struct Umap {
    graph: Graph,
    degrees: Vec<f32>,
    curve: Curve,
}

impl Umap {
    pub fn new(neighbors: NeighborsView, min_dist: f64) -> Self {
        let graph = fuzzy::fuzzy_graph(neighbors);
        Self {
            degrees: graph.degrees(),
            graph,
            curve: Curve::fit(min_dist),
        }
    }
}

impl Optimiser for Umap {
    const START_SPREAD: f64 = 4.0;

    fn optimise<const D: usize>(&self, points: &mut Vec<[f32; D]>, seed: Seed) {
        let cells = points.len();
        let mut shuffled: Vec<u32> = (0..cells as u32).collect();
        let mut crowds = Vec::new();
        // Adam's running means of the force and of its square.
        let (mut means, mut squares) = (vec![[0.0; D]; cells], vec![[0.0; D]; cells]);
        let mut moved = points.clone();
        for epoch in 0..EPOCHS {
            let seed = seed.child(epoch as usize);
            if epoch % RESHUFFLE_EVERY == 0 {
                shuffled.shuffle(&mut seed.rng());
            }
            (0..cells.div_ceil(WIDTH))
                .into_par_iter()
                .with_min_len(CELLS_PER_TASK)
                .map(|crowd| {
                    gather(
                        points,
                        &from_fn(|lane| shuffled[(crowd * WIDTH + lane) % cells]),
                    )
                })
                .collect_into_vec(&mut crowds);
            let unbiased =
                (1.0 - SQUARE_MEMORY.powi(epoch + 1)).sqrt() / (1.0 - MEAN_MEMORY.powi(epoch + 1));
            let easing = (1.0 - epoch as f32 / EASING_EPOCHS).max(0.0);
            let negative_rate = NEGATIVE_RATE * FIRST_REPULSION.powf(easing);
            let step = FIRST_STEP * unbiased * (1.0 - epoch as f32 / EPOCHS as f32);
            let tasks = moved
                .par_chunks_mut(CELLS_PER_TASK)
                .zip(means.par_chunks_mut(CELLS_PER_TASK))
                .zip(squares.par_chunks_mut(CELLS_PER_TASK));
            tasks
                .enumerate()
                .for_each(|(task, ((moved, means), squares))| {
                    checkpoint();
                    Arch::new().dispatch(Epoch {
                        umap: self,
                        points,
                        crowds: &crowds,
                        rng: seed.child(task).rng(),
                        step,
                        negative_rate,
                        first_cell: task * CELLS_PER_TASK,
                        moved,
                        means,
                        squares,
                    });
                });
            std::mem::swap(points, &mut moved);
        }
    }
}

/// One epoch for a run of cells.
struct Epoch<'a, const D: usize> {
    umap: &'a Umap,
    points: &'a [[f32; D]],
    crowds: &'a [[Octet; D]],
    rng: ChaCha8Rng,
    step: f32,
    negative_rate: f32,
    first_cell: usize,
    moved: &'a mut [[f32; D]],
    means: &'a mut [[f32; D]],
    squares: &'a mut [[f32; D]],
}

impl<const D: usize> WithSimd for Epoch<'_, D> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (points, Curve { a, b }) = (self.points, self.umap.curve);
        // It holds the forces, until all cells take their step together.
        for (cell, force) in (self.first_cell..).zip(&mut *self.moved) {
            let point = points[cell];
            let mut forces = [Lanes::splat(simd, 0.0); D];
            for edges in self.umap.graph.edges(cell) {
                let (offsets, squared) =
                    offsets_among(simd, points, &edges.cells, &point, TOUCHING);
                let power = squared.rough_power(b) * a;
                let pull = power * (2.0 * b) / squared.mul_add(power, squared);
                // An edge is drawn from both of its ends, and moves both each time.
                add_clipped(
                    &mut forces,
                    offsets,
                    pull,
                    Lanes::new(simd, edges.weights) * 2.0,
                );
            }
            let share = self.umap.degrees[cell] * self.negative_rate / (DRAWS * WIDTH) as f32;
            for _ in 0..DRAWS {
                let crowd = (u64::from(self.rng.next_u32()) * self.crowds.len() as u64) >> 32;
                let (offsets, squared) =
                    offsets(simd, &self.crowds[crowd as usize], &point, TOUCHING);
                let power = squared.rough_power(b) * a;
                let push = Lanes::splat(simd, -2.0 * b) / ((squared + 1e-3) * (power + 1.0));
                add_clipped(&mut forces, offsets, push, Lanes::splat(simd, share));
            }
            for (force, lanes) in force.iter_mut().zip(forces) {
                *force = lanes.octet.sum();
            }
        }
        let moved = self.moved.as_flattened_mut().iter_mut();
        let motions =
            (self.means.as_flattened_mut().iter_mut()).zip(self.squares.as_flattened_mut());
        let from = points[self.first_cell..].as_flattened();
        for ((moved, from), (mean, square)) in moved.zip(from).zip(motions) {
            let force = *moved;
            *mean = MEAN_MEMORY * *mean + (1.0 - MEAN_MEMORY) * force;
            *square = SQUARE_MEMORY * *square + (1.0 - SQUARE_MEMORY) * force * force;
            *moved = from + self.step * *mean / (square.sqrt() + 1e-7);
        }
    }
}

#[inline(always)]
fn add_clipped<S: Simd, const D: usize>(
    forces: &mut [Lanes<S>; D],
    offsets: [Lanes<S>; D],
    pull: Lanes<S>,
    weights: Lanes<S>,
) {
    for axis in 0..D {
        forces[axis] = (offsets[axis] * pull)
            .clip(LARGEST_FORCE)
            .mul_add(weights, forces[axis]);
    }
}
