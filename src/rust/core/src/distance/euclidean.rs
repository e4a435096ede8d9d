//! Straight-line distance between coordinates.

use ndarray::{aview1, ArrayView2, ArrayViewMut1, ArrayViewMut2, CowArray, Ix2};
use pulp::{Arch, Simd, WithSimd};

use super::Space;
use crate::simd::squared_distance;

/// Columns of a block whose sums stay in registers together.
const PANEL: usize = 32;

pub struct Euclidean<'a> {
    points: CowArray<'a, f64, Ix2>,
}

impl<'a> Euclidean<'a> {
    pub fn new(points: ArrayView2<'a, f64>) -> Self {
        let points = match points.is_standard_layout() {
            true => points.into(),
            false => points.as_standard_layout().into_owned().into(),
        };
        Self { points }
    }

    #[inline]
    fn point(&self, cell: usize) -> &[f64] {
        self.points.row(cell).to_slice().expect("standard layout")
    }
}

impl Space for Euclidean<'_> {
    fn cells(&self) -> usize {
        self.points.nrows()
    }

    #[inline]
    fn distance(&self, a: usize, b: usize) -> f64 {
        squared_distance(self.point(a), self.point(b)).sqrt()
    }

    fn block(&self, rows: &[usize], columns: &[usize], out: ArrayViewMut2<f64>) {
        Arch::new().dispatch(Block {
            space: self,
            rows,
            columns,
            out,
        });
    }
}

/// Sums squared differences, as a matrix product would not: it loses close pairs to rounding.
struct Block<'a, 'b, 'c> {
    space: &'a Euclidean<'c>,
    rows: &'a [usize],
    columns: &'a [usize],
    out: ArrayViewMut2<'b, f64>,
}

impl WithSimd for Block<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let points: Vec<&[f64]> = self.rows.iter().map(|&row| self.space.point(row)).collect();
        let mut panel = vec![[0.0; PANEL]; self.space.points.ncols()];
        let outs = self.out.axis_chunks_iter_mut(ndarray::Axis(1), PANEL);
        for (columns, mut out) in self.columns.chunks(PANEL).zip(outs) {
            for (lane, &column) in columns.iter().enumerate() {
                for (axis, &value) in panel.iter_mut().zip(self.space.point(column)) {
                    axis[lane] = value;
                }
            }
            for (point, out) in points.iter().zip(out.outer_iter_mut()) {
                write(to_panel(simd, point, &panel), out);
            }
        }
    }
}

#[inline(always)]
fn to_panel<S: Simd>(simd: S, point: &[f64], panel: &[[f64; PANEL]]) -> [f64; PANEL] {
    let mut squares = [0.0; PANEL];
    let sums = S::as_mut_simd_f64s(&mut squares).0;
    for (&value, axis) in point.iter().zip(panel) {
        for (sum, &others) in sums.iter_mut().zip(S::as_simd_f64s(axis).0) {
            let offset = simd.sub_f64s(simd.splat_f64s(value), others);
            *sum = simd.mul_add_e_f64s(offset, offset, *sum);
        }
    }
    squares
}

#[inline(always)]
fn write(mut squares: [f64; PANEL], mut out: ArrayViewMut1<f64>) {
    for square in &mut squares {
        *square = square.sqrt();
    }
    let distances = &squares[..out.len()];
    match out.as_slice_mut() {
        Some(out) => out.copy_from_slice(distances),
        None => out.assign(&aview1(distances)),
    }
}
