//! Eight numbers handled as one, with the vector instructions of whichever processor runs this.

use std::array::from_fn;
use std::ops::{Add, AddAssign, Div, Mul, Sub};

use pulp::bytemuck::{cast, cast_slice, pod_read_unaligned};
use pulp::Simd;

pub const WIDTH: usize = 8;

/// Eight numbers in memory.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Octet(pub [f32; WIDTH]);

/// Eight numbers to compute with.
#[derive(Clone, Copy)]
pub struct Lanes<S> {
    simd: S,
    pub octet: Octet,
}

/// Evaluates `$value` for each native vector of the named operands, into the first of them.
macro_rules! lanewise {
    (|$simd:ident, $first:ident $(, $other:ident)*| $value:expr) => {{
        let mut result = $first;
        let $simd = result.simd;
        let vectors = S::as_mut_simd_f32s(&mut result.octet.0).0;
        for _part in 0..vectors.len() {
            let $first = vectors[_part];
            $(let $other = S::as_simd_f32s(&$other.octet.0).0[_part];)*
            vectors[_part] = $value;
        }
        result
    }};
}

macro_rules! operators {
    ($($operator:ident $method:ident $instruction:ident),*) => {$(
        impl<S: Simd> $operator for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, b: Self) -> Self {
                let a = self;
                lanewise!(|simd, a, b| simd.$instruction(a, b))
            }
        }

        impl<S: Simd> $operator<f32> for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, b: f32) -> Self {
                self.$method(Self::splat(self.simd, b))
            }
        }
    )*};
}
operators!(Add add add_f32s, Sub sub sub_f32s, Mul mul mul_f32s, Div div div_f32s);

impl<S: Simd> AddAssign for Lanes<S> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Octet {
    #[inline(always)]
    pub fn sum(self) -> f32 {
        let [a, b, c, d] = from_fn(|lane| self.0[lane] + self.0[lane + 4]);
        (a + c) + (b + d)
    }
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn new(simd: S, octet: Octet) -> Self {
        Self { simd, octet }
    }

    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        let zero = Self::new(simd, Octet::default());
        lanewise!(|simd, zero| {
            let _ = zero;
            simd.splat_f32s(value)
        })
    }

    /// `self * b + c`.
    #[inline(always)]
    pub fn mul_add(self, b: Self, c: Self) -> Self {
        let a = self;
        lanewise!(|simd, a, b, c| simd.mul_add_e_f32s(a, b, c))
    }

    #[inline(always)]
    pub fn clip(self, limit: f32) -> Self {
        let a = self;
        lanewise!(|simd, a| simd.max_f32s(
            simd.min_f32s(a, simd.splat_f32s(limit)),
            simd.splat_f32s(-limit)
        ))
    }

    /// `self` to a power, within 0.5%, for a positive base and a result in the normal range.
    #[inline(always)]
    pub fn rough_power(self, power: f32) -> Self {
        // A whole number added to 2^23 is the mantissa of the sum.
        const CARRIER: f32 = (1 << 23) as f32;
        let simd = self.simd;
        let x = self;
        let exponent = lanewise!(|simd, x| {
            let bits = simd.wrapping_dyn_shr_u32s(simd.transmute_u32s_f32s(x), simd.splat_u32s(23));
            simd.or_f32s(simd.transmute_f32s_u32s(bits), simd.splat_f32s(CARRIER))
        });
        let mantissa = lanewise!(|simd, x| {
            let fraction = simd.and_f32s(x, simd.splat_f32s(f32::from_bits((1 << 23) - 1)));
            simd.or_f32s(fraction, simd.splat_f32s(1.0))
        });
        // Polynomials for log2 from 1 to 2, and for exp2 from -1/2 to 1/2.
        let log = mantissa.mul_add(Self::splat(simd, 0.156), Self::splat(simd, -1.0469));
        let log = log.mul_add(mantissa, Self::splat(simd, 3.0487));
        (log.mul_add(mantissa, exponent - (CARRIER + 127.0) - 2.1578) * power)
            .exp2([0.2384, 0.7034, 1.0004])
    }

    /// Two to the power of `self`, for a result in the normal range. `series` is a polynomial for it
    /// from -1/2 to 1/2, highest term first, which sets the precision.
    #[inline(always)]
    pub fn exp2<const TERMS: usize>(self, series: [f32; TERMS]) -> Self {
        /// Adding this rounds to a whole number, which then sits in the lowest bits.
        const ROUNDER: f32 = 12_582_912.0;
        let rounded = self + ROUNDER;
        let rest = self - (rounded - ROUNDER);
        let mut value = Self::splat(self.simd, series[0]);
        for &term in &series[1..] {
            value = value.mul_add(rest, Self::splat(self.simd, term));
        }
        lanewise!(|simd, value, rounded| {
            let whole = simd.transmute_u32s_f32s(rounded);
            let exponent = simd.wrapping_dyn_shl_u32s(whole, simd.splat_u32s(23));
            simd.transmute_f32s_u32s(simd.add_u32s(simd.transmute_u32s_f32s(value), exponent))
        })
    }

    #[inline(always)]
    pub fn max(self, b: Self) -> Self {
        let a = self;
        lanewise!(|simd, a, b| simd.max_f32s(a, b))
    }
}

/// The offsets of eight points from `origin`, per axis, and their squared lengths plus `floor`.
#[inline(always)]
pub fn offsets<S: Simd, const D: usize>(
    simd: S,
    points: &[Octet; D],
    origin: &[f32; D],
    floor: f32,
) -> ([Lanes<S>; D], Lanes<S>) {
    let mut squared = Lanes::splat(simd, floor);
    let mut offsets = [squared; D];
    for axis in 0..D {
        offsets[axis] = Lanes::new(simd, points[axis]) - origin[axis];
        squared = offsets[axis].mul_add(offsets[axis], squared);
    }
    (offsets, squared)
}

/// [`offsets`] of eight of the `points`.
#[inline(always)]
pub fn offsets_among<S: Simd, const D: usize>(
    simd: S,
    points: &[[f32; D]],
    cells: &[u32; WIDTH],
    origin: &[f32; D],
    floor: f32,
) -> ([Lanes<S>; D], Lanes<S>) {
    if D != 2 {
        return offsets(simd, &gather(points, cells), origin, floor);
    }
    // In a plane, a point is one load. In this order, each axis is then one shuffle.
    const HALVES: [[usize; 4]; 2] = [[0, 1, 4, 5], [2, 3, 6, 7]];
    let mut halves = [Lanes::new(simd, Octet(from_fn(|lane| origin[lane % 2]))); 2];
    for (half, lanes) in halves.iter_mut().zip(HALVES) {
        let mut pairs = [0.0; 4];
        for (pair, lane) in pairs.iter_mut().zip(lanes) {
            *pair = pod_read_unaligned(cast_slice(&points[cells[lane] as usize][..]));
        }
        *half = Lanes::new(simd, Octet(cast::<[f64; 4], _>(pairs))) - *half;
    }
    let mut squared = Lanes::splat(simd, floor);
    let mut offsets = [squared; D];
    for (axis, offset) in offsets.iter_mut().enumerate() {
        let of_lane =
            |lane: usize| halves[lane / 2 % 2].octet.0[lane / 4 * 4 + lane % 2 * 2 + axis];
        *offset = Lanes::new(simd, Octet(from_fn(of_lane)));
        squared = offset.mul_add(*offset, squared);
    }
    (offsets, squared)
}

/// Eight of `points`, one axis to each octet.
#[inline(always)]
pub fn gather<const D: usize>(points: &[[f32; D]], cells: &[u32; WIDTH]) -> [Octet; D] {
    let mut axes = [Octet::default(); D];
    for (lane, &cell) in cells.iter().enumerate() {
        let point = points[cell as usize];
        for axis in 0..D {
            axes[axis].0[lane] = point[axis];
        }
    }
    axes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rough_power_keeps_its_promise() {
        for power in [0.79, 0.895, 1.33, 1.93] {
            for base in (-900..600).map(|step| 10f32.powf(step as f32 / 100.0)) {
                let result = Lanes::splat(pulp::Scalar::new(), base)
                    .rough_power(power)
                    .octet
                    .0[5];
                assert!(
                    (result / base.powf(power) - 1.0).abs() < 0.005,
                    "{base}^{power}"
                );
            }
        }
    }
}
