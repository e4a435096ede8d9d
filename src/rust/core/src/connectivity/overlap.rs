//! How much a cell's distances to its own cluster resemble those to another.

use crate::simd::{greater, lesser, sum_pairs, vectorised};

const BINS: usize = 50;
const LANES: usize = 4;
/// The smoothing kernel reaches this many bins to each side.
const REACH: usize = 4;
/// A share of the range, so that the units of the distances do not matter.
const PADDING: f64 = 0.05;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Overlap {
    /// The area under both densities over the area under either.
    pub jaccard: f64,
    /// Whether the other cluster's mode is the nearer one.
    pub nearer_to_other: bool,
}

/// Zero if either side has under two distances.
pub fn overlap(within: &[f64], between: &[f64]) -> Overlap {
    let result = densities(within, between);
    Overlap {
        jaccard: result.as_ref().map_or(0.0, shared_area),
        nearer_to_other: result.is_some_and(|[own, other]| mode(&own) > mode(&other)),
    }
}

/// [`Overlap::jaccard`] alone.
pub fn jaccard(within: &[f64], between: &[f64]) -> f64 {
    vectorised(
        #[inline(always)]
        || match densities(within, between) {
            Some(result) => shared_area(&result),
            None => 0.0,
        },
    )
}

#[inline(always)]
fn densities(within: &[f64], between: &[f64]) -> Option<[[f64; BINS]; 2]> {
    if within.len() < 2 || between.len() < 2 {
        return None;
    }
    let (mut least, mut most) = ([within[0]; LANES], [within[0]; LANES]);
    for side in [within, between] {
        let chunks = side.chunks_exact(LANES);
        for &distance in chunks.remainder() {
            (least[0], most[0]) = (lesser(least[0], distance), greater(most[0], distance));
        }
        for chunk in chunks {
            for lane in 0..LANES {
                least[lane] = lesser(least[lane], chunk[lane]);
                most[lane] = greater(most[lane], chunk[lane]);
            }
        }
    }
    let least = least.into_iter().fold(f64::MAX, lesser);
    let range = (most.into_iter().fold(f64::MIN, greater) - least).max(1e-300);
    let start = least - PADDING * range;
    let per_unit = BINS as f64 / (range * (1.0 + 2.0 * PADDING));
    Some([
        density(within, start, per_unit),
        density(between, start, per_unit),
    ])
}

#[inline(always)]
fn shared_area([own, other]: &[[f64; BINS]; 2]) -> f64 {
    let both = area(&std::array::from_fn(|bin| lesser(own[bin], other[bin])));
    both / (area(own) + area(other) - both)
}

/// An average shifted histogram with biweight smoothing, up to a constant factor.
#[inline(always)]
fn density(values: &[f64], start: f64, bins_per_unit: f64) -> [f64; BINS] {
    let mut counts = [0i32; BINS + 2 * REACH];
    for value in values {
        counts[(((value - start) * bins_per_unit) as u32 as usize).min(BINS - 1) + REACH] += 1;
    }
    let (mut smooth, share) = ([0.0; BINS], (values.len() as f64).recip());
    for shift in 0..=2 * REACH {
        let offset = (shift as f64 - REACH as f64) / (REACH + 1) as f64;
        let weight = (1.0 - offset * offset).powi(2) * share;
        for (height, &count) in smooth.iter_mut().zip(&counts[shift..]) {
            *height += weight * f64::from(count);
        }
    }
    smooth
}

#[inline(always)]
fn area(heights: &[f64; BINS]) -> f64 {
    sum_pairs(heights, heights, |height, _| height) - (heights[0] + heights[BINS - 1]) / 2.0
}

fn mode(heights: &[f64; BINS]) -> usize {
    (1..BINS).fold(0, |best, bin| {
        if heights[bin] > heights[best] {
            bin
        } else {
            best
        }
    })
}
