//! The debiased Sinkhorn divergence between cells as distributions over genes (Huizing et al. 2022).
//!
//! Many pairs iterate together, so that each step is a matrix product. Single precision is enough:
//! the cost is read from the dual, whose error is the square of the scalings' error.

use ndarray::{s, Array2, ArrayView2, ArrayViewMut2, Axis};
use rayon::prelude::*;

use super::space::{update_block, Space};
use crate::error::Error;
use crate::linalg::{add_gram, product_into};
use crate::matrix::Expression;
use crate::runtime::{checkpoint, fail};
use crate::simd::{sum_pairs, vectorised};
use crate::stats::order;

pub(super) const MAX_GENES: usize = 10_000;
const EPSILON: f64 = 0.1;
const ADDED_MASS: f64 = 1e-6;
/// A chi-square distance between marginals. It leaves the cost within about 1e-8.
const TOLERANCE: f32 = 1e-7;
/// Over-relaxation converges in about seven steps. A pair that needs more than this goes on
/// with plain steps, which always converge.
const RELAXED_STEPS: usize = 30;
const MAX_STEPS: usize = 1000;
const BATCH: usize = 192;

pub(super) struct Transport {
    /// exp(-cost / epsilon), genes x genes.
    kernel: Array2<f32>,
    /// Cells x genes. The limit on time keeps this far smaller than memory.
    mass: Array2<f64>,
    /// The scalings of each cell's transport to itself, from which every pair starts.
    scalings: Array2<f32>,
    own_costs: Vec<f64>,
}

impl Transport {
    pub fn new(expression: Expression) -> Self {
        let mut mass = max_variable_genes(expression);
        let kernel = gene_kernel(mass.view());
        for mut cell in mass.outer_iter_mut() {
            let total = cell.sum().max(f64::MIN_POSITIVE);
            cell.mapv_inplace(|value| value / total + ADDED_MASS);
            let total = cell.sum();
            cell /= total;
        }
        let mut transport = Self {
            scalings: own_scalings(kernel.view(), mass.view()),
            kernel,
            mass,
            own_costs: Vec::new(),
        };
        let own: Vec<Pair> = (0..expression.cells()).map(|a| Pair { a, b: a }).collect();
        let batches = own.par_chunks(BATCH);
        transport.own_costs = batches.flat_map_iter(|own| transport.costs(own)).collect();
        transport
    }

    /// The entropic cost of each pair. A pair that converges hands its row to the next.
    fn costs(&self, pairs: &[Pair]) -> Vec<f64> {
        let shape = (BATCH.min(pairs.len()), self.kernel.nrows());
        let [mut u, mut v, mut pushed] = [(); 3].map(|()| Array2::<f32>::zeros(shape));
        let mut costs = vec![0.0; pairs.len()];
        let mut waiting = 0..pairs.len();
        let mut running: Vec<Running> = Vec::new();
        loop {
            for pair in waiting.by_ref().take(shape.0 - running.len()) {
                let Pair { a, b } = pairs[pair];
                u.row_mut(running.len()).assign(&self.scalings.row(a));
                v.row_mut(running.len()).assign(&self.scalings.row(b));
                running.push(Running { pair, step: 0 });
            }
            if running.is_empty() {
                return costs;
            }
            checkpoint();
            let used = s![..running.len(), ..];
            product_into(pushed.slice_mut(used), v.slice(used), self.kernel.view());
            for (row, state) in running.iter().enumerate() {
                let mass = line(&self.mass, pairs[state.pair].a);
                rescale(line_mut(&mut u, row), mass, line(&pushed, row), state.step);
            }
            product_into(pushed.slice_mut(used), u.slice(used), self.kernel.view());
            for row in (0..running.len()).rev() {
                let Running { pair, step } = running[row];
                let (from, to) = (pairs[pair].a, line(&self.mass, pairs[pair].b));
                let error = rescale(line_mut(&mut v, row), to, line(&pushed, row), step);
                running[row].step += 1;
                if step == MAX_STEPS {
                    fail(Error::Limit(format!(
                        "Optimal transport did not converge in {MAX_STEPS} steps. Try other \
                         genes or another distance."
                    )));
                }
                if error < TOLERANCE {
                    costs[pair] = dual(
                        line(&self.mass, from),
                        line(&u, row),
                        to,
                        line(&pushed, row),
                    );
                    running.swap_remove(row);
                    copy_row(&mut u, running.len(), row);
                    copy_row(&mut v, running.len(), row);
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Pair {
    a: usize,
    b: usize,
}

#[derive(Clone, Copy)]
struct Running {
    pair: usize,
    step: usize,
}

fn line<T>(matrix: &Array2<T>, row: usize) -> &[T] {
    matrix.row(row).to_slice().expect("standard layout")
}

fn line_mut<T>(matrix: &mut Array2<T>, row: usize) -> &mut [T] {
    matrix.row_mut(row).into_slice().expect("standard layout")
}

fn copy_row(matrix: &mut Array2<f32>, from: usize, to: usize) {
    let width = matrix.ncols();
    let values = matrix.as_slice_mut().expect("standard layout");
    values.copy_within(from * width..(from + 1) * width, to * width);
}

/// One Sinkhorn step. Returns how far the marginal was from `mass` before it.
fn rescale(scaling: &mut [f32], mass: &[f64], pushed: &[f32], step: usize) -> f32 {
    let relaxed = (1..RELAXED_STEPS).contains(&step);
    let mut errors = vec![0.0; scaling.len()];
    vectorised(
        #[inline(always)]
        || {
            let genes = scaling.iter_mut().zip(&mut errors).zip(mass).zip(pushed);
            for (((scaling, error), &mass), &pushed) in genes {
                let ratio = mass as f32 / (*scaling * pushed);
                *error = mass as f32 * (ratio - 1.0) * (ratio - 1.0);
                *scaling *= ratio * if relaxed { ratio.sqrt().sqrt() } else { 1.0 };
            }
            sum_pairs(&errors, &errors, |error, _| error)
        },
    )
}

/// The dual objective at `u` and the best scaling for it, less a constant that debiasing cancels.
fn dual(from: &[f64], u: &[f32], to: &[f64], pushed: &[f32]) -> f64 {
    let first = |(mass, &u): (&f64, &f32)| mass * f64::from(u).ln();
    let second = |(mass, &pushed): (&f64, &f32)| mass * (mass / f64::from(pushed)).ln();
    let potentials = from.iter().zip(u).map(first);
    EPSILON
        * potentials
            .chain(to.iter().zip(pushed).map(second))
            .sum::<f64>()
}

/// Cells x genes, dense, over at most [`MAX_GENES`].
fn max_variable_genes(expression: Expression) -> Array2<f64> {
    let (mut sums, mut squares) = (vec![0.0; expression.genes()], vec![0.0; expression.genes()]);
    for cell in 0..expression.cells() {
        expression.cell(cell).for_each_stored(|gene, value| {
            sums[gene] += value;
            squares[gene] += value * value;
        });
    }
    let cells = expression.cells() as f64;
    let less_variance = |(sum, square): (&f64, f64)| sum * sum / cells - square;
    let ranking = order(
        &sums
            .iter()
            .zip(squares)
            .map(less_variance)
            .collect::<Vec<_>>(),
    );
    let mut column_of = vec![None; expression.genes()];
    for (column, &gene) in ranking.iter().take(MAX_GENES).enumerate() {
        column_of[gene] = Some(column);
    }
    let mut values = Array2::zeros((expression.cells(), expression.genes().min(MAX_GENES)));
    for (cell, mut row) in values.outer_iter_mut().enumerate() {
        expression.cell(cell).for_each_stored(|gene, value| {
            if let Some(column) = column_of[gene] {
                row[column] = value;
            }
        });
    }
    values
}

/// The ground cost is the cosine distance between genes, over its maximum.
fn gene_kernel(values: ArrayView2<f64>) -> Array2<f32> {
    /// Below this, all genes are proportional and their distances are rounding errors.
    const NO_COST: f64 = 1e-12;
    let mut costs = Array2::zeros((values.ncols(), values.ncols()));
    add_gram(&mut costs, values.t());
    let norms = costs.diag().mapv(|square| square.sqrt().max(1e-150));
    for ((a, b), cost) in costs.indexed_iter_mut() {
        *cost = f64::from(a != b) * (1.0 - *cost / (norms[a] * norms[b]));
    }
    let most = costs.fold(0.0, |most, &cost| cost.max(most));
    let scale = if most > NO_COST {
        -1.0 / (most * EPSILON)
    } else {
        0.0
    };
    ndarray::Zip::from(&costs).par_map_collect(|cost| (cost * scale).exp() as f32)
}

/// The symmetric iteration halves its error at every step, or better.
fn own_scalings(kernel: ArrayView2<f32>, mass: ArrayView2<f64>) -> Array2<f32> {
    const STEPS: usize = 12;
    let mut scalings = mass.mapv(|mass| mass.sqrt() as f32);
    let batches = scalings
        .axis_chunks_iter_mut(Axis(0), BATCH)
        .into_par_iter();
    batches
        .zip(mass.axis_chunks_iter(Axis(0), BATCH))
        .for_each(|(mut scalings, mass)| {
            let mut pushed = Array2::zeros(scalings.dim());
            for _ in 0..STEPS {
                checkpoint();
                product_into(pushed.view_mut(), scalings.view(), kernel);
                ndarray::azip!((u in &mut scalings, &m in mass, &p in &pushed) {
                    *u = (*u * m as f32 / p).sqrt();
                });
            }
        });
    scalings
}

impl Space for Transport {
    fn cells(&self) -> usize {
        self.mass.nrows()
    }

    fn block(&self, rows: &[usize], columns: &[usize], out: ArrayViewMut2<f64>) {
        // The lower cell goes first, so that a pair costs the same both ways, and is solved once.
        let key = |a: usize, b: usize| a.min(b) * self.cells() + a.max(b);
        let mut keys: Vec<usize> = rows
            .iter()
            .flat_map(|&a| columns.iter().map(move |&b| key(a, b)))
            .collect();
        keys.sort_unstable();
        keys.dedup();
        let pair = |key: &usize| Pair {
            a: key / self.cells(),
            b: key % self.cells(),
        };
        let pairs: Vec<Pair> = keys.iter().map(pair).collect();
        // Pairs are slow enough for idle threads to help with one block.
        let batches = pairs.par_chunks(8 * BATCH);
        let costs: Vec<f64> = batches.flat_map_iter(|pairs| self.costs(pairs)).collect();
        update_block(rows, columns, out, |_, a, b| {
            let at = keys
                .binary_search(&key(a, b))
                .expect("every pair has a key");
            (costs[at] - (self.own_costs[a] + self.own_costs[b]) / 2.0).max(0.0)
        });
    }
}
