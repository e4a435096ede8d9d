//! The two passes over the cells that each step of a Gaussian mixture takes.
//!
//! Cells are held in blocks of fixed width, so every sum vectorises and keeps one order.

use std::f32::consts::{LN_2, LOG2_E};

use ndarray::ArrayView2;
use pulp::{Arch, Simd, WithSimd};

use super::mixture_model::{Component, Model, Scatter};
use crate::simd::{Lanes, Octet, WIDTH};

const OCTETS: usize = 4;
const BLOCK: usize = OCTETS * WIDTH;
pub type Block = [Octet; OCTETS];

/// Of two to a power, within 1e-5 in ratio.
const TAYLOR: [f32; 6] = [
    1.333_355_8e-3,
    9.618_129e-3,
    5.550_411e-2,
    0.240_226_5,
    LN_2,
    1.0,
];
/// Smaller shares would turn into subnormal products, which are slow.
const MIN_LOG_SHARE: f32 = -30.0;

pub struct Cells {
    pub count: usize,
    /// A column per dimension.
    columns: Vec<Vec<Block>>,
    /// One for a cell and zero for padding.
    present: Vec<Block>,
}

pub fn to_blocks(values: impl ExactSizeIterator<Item = f32>) -> Vec<Block> {
    let mut blocks = vec![Block::default(); values.len().div_ceil(BLOCK)];
    let octets = blocks.as_flattened_mut();
    for (cell, value) in values.enumerate() {
        octets[cell / WIDTH].0[cell % WIDTH] = value;
    }
    blocks
}

pub fn value_of(column: &[Block], cell: usize) -> f32 {
    column.as_flattened()[cell / WIDTH].0[cell % WIDTH]
}

impl Cells {
    pub fn new(points: ArrayView2<f64>) -> Self {
        let columns = points.columns().into_iter();
        Self {
            count: points.nrows(),
            columns: columns
                .map(|column| to_blocks(column.iter().map(|&v| v as f32)))
                .collect(),
            present: to_blocks((0..points.nrows()).map(|_| 1.0)),
        }
    }

    pub fn dimensions(&self) -> usize {
        self.columns.len()
    }

    /// Room for a value per cell.
    pub fn column(&self) -> Vec<Block> {
        self.present.clone()
    }

    /// One for each column of `shares`.
    pub fn scatters(&self, shares: &[Vec<Block>], model: Model) -> Vec<Scatter> {
        Arch::new().dispatch(Maximise {
            cells: self,
            shares,
            model,
        })
    }

    /// Writes each cell's `shares` of the components, and returns the log-likelihood.
    pub fn share_out(
        &self,
        components: &[Component],
        model: Model,
        shares: &mut [Vec<Block>],
    ) -> f64 {
        Arch::new().dispatch(Expect {
            cells: self,
            components,
            model,
            shares,
        })
    }
}

struct Maximise<'a> {
    cells: &'a Cells,
    shares: &'a [Vec<Block>],
    model: Model,
}

impl WithSimd for Maximise<'_> {
    type Output = Vec<Scatter>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<Scatter> {
        let (columns, dimensions) = (&self.cells.columns, self.cells.dimensions());
        let mut scatters = Vec::with_capacity(self.shares.len());
        for shares in self.shares {
            let total = weighted_sum(simd, shares, &self.cells.present);
            let mut mean = Vec::with_capacity(dimensions);
            let mut products = vec![0.0; dimensions * dimensions];
            for (row, column) in columns.iter().enumerate() {
                mean.push(weighted_sum(simd, shares, column) / total);
                for other in self.model.first_column(row)..=row {
                    let mut sums = [Lanes::splat(simd, 0.0); OCTETS];
                    let centres = [mean[row] as f32, mean[other] as f32];
                    for ((shares, a), b) in shares.iter().zip(column).zip(&columns[other]) {
                        for part in 0..OCTETS {
                            let a = Lanes::new(simd, a[part]) - centres[0];
                            let b = Lanes::new(simd, b[part]) - centres[1];
                            sums[part] =
                                (a * b).mul_add(Lanes::new(simd, shares[part]), sums[part]);
                        }
                    }
                    products[row * dimensions + other] = add_up(sums);
                }
            }
            scatters.push(Scatter {
                cells: total,
                mean,
                products,
            });
        }
        scatters
    }
}

#[inline(always)]
fn weighted_sum<S: Simd>(simd: S, weights: &[Block], values: &[Block]) -> f64 {
    let mut sums = [Lanes::splat(simd, 0.0); OCTETS];
    for (weights, values) in weights.iter().zip(values) {
        for part in 0..OCTETS {
            let value = Lanes::new(simd, values[part]);
            sums[part] = value.mul_add(Lanes::new(simd, weights[part]), sums[part]);
        }
    }
    add_up(sums)
}

#[inline(always)]
fn add_up<S: Simd>([a, b, c, d]: [Lanes<S>; OCTETS]) -> f64 {
    ((a + b) + (c + d)).octet.sum().into()
}

struct Expect<'a> {
    cells: &'a Cells,
    components: &'a [Component],
    model: Model,
    shares: &'a mut [Vec<Block>],
}

impl WithSimd for Expect<'_> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f64 {
        for (component, out) in self.components.iter().zip(&mut *self.shares) {
            log_densities(simd, self.cells, component, self.model, out);
        }
        normalise(simd, self.shares, &self.cells.present)
    }
}

#[inline(always)]
fn log_densities<S: Simd>(
    simd: S,
    cells: &Cells,
    component: &Component,
    model: Model,
    out: &mut [Block],
) {
    out.fill([Octet([component.log_peak as f32; WIDTH]); OCTETS]);
    for row in 0..cells.dimensions() {
        let first = model.first_column(row);
        let factors = &component.whitening.row(row)[first..];
        let terms = factors.iter().zip(&component.mean[first..]);
        let offset: f64 = terms.map(|(factor, mean)| factor * mean).sum();
        for (block, out) in out.iter_mut().enumerate() {
            let mut whitened = [Lanes::splat(simd, -offset as f32); OCTETS];
            for (&factor, column) in factors.iter().zip(&cells.columns[first..]) {
                let factor = Lanes::splat(simd, factor as f32);
                for (whitened, &values) in whitened.iter_mut().zip(&column[block]) {
                    *whitened = Lanes::new(simd, values).mul_add(factor, *whitened);
                }
            }
            for (out, whitened) in out.iter_mut().zip(whitened) {
                *out = whitened
                    .mul_add(whitened * -0.5, Lanes::new(simd, *out))
                    .octet;
            }
        }
    }
}

/// Turns log densities into each cell's shares of the components, and returns the log-likelihood.
#[inline(always)]
fn normalise<S: Simd>(simd: S, shares: &mut [Vec<Block>], present: &[Block]) -> f64 {
    let mut likelihood = 0.0;
    for (block, present) in present.iter().enumerate() {
        let mut peaks = [Lanes::splat(simd, f32::MIN); OCTETS];
        for shares in shares.iter() {
            for (peak, &density) in peaks.iter_mut().zip(&shares[block]) {
                *peak = peak.max(Lanes::new(simd, density));
            }
        }
        let mut totals = [Lanes::splat(simd, 0.0); OCTETS];
        for shares in shares.iter_mut() {
            for (part, own) in shares[block].iter_mut().enumerate() {
                let below =
                    (Lanes::new(simd, *own) - peaks[part]).max(Lanes::splat(simd, MIN_LOG_SHARE));
                let share = (below * LOG2_E).exp2(TAYLOR);
                (*own, totals[part]) = (share.octet, totals[part] + share);
            }
        }
        // One logarithm serves the block, as each total is between 1 and the number of components.
        let (mut scales, mut product) = (totals, Lanes::splat(simd, 1.0));
        for part in 0..OCTETS {
            let present = Lanes::new(simd, present[part]);
            (scales[part], peaks[part]) = (present / totals[part], peaks[part] * present);
            product = product * (totals[part] - 1.0).mul_add(present, Lanes::splat(simd, 1.0));
        }
        for shares in shares.iter_mut() {
            for (own, &scale) in shares[block].iter_mut().zip(&scales) {
                *own = (Lanes::new(simd, *own) * scale).octet;
            }
        }
        let product: f64 = product
            .octet
            .0
            .iter()
            .map(|&lane| f64::from(lane))
            .product();
        likelihood += add_up(peaks) + product.ln();
    }
    likelihood
}
