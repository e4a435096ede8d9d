//! What one pass tells about each cell.

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use super::Expression;
use crate::runtime::checkpoint;
use crate::simd::{greater, lesser, WIDTH};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CellSummary {
    /// Not finite if any of the cell's values is not.
    pub total: f64,
    /// Genes above zero.
    pub detected: u32,
    /// The largest absolute value, in single precision.
    pub largest: f32,
    pub has_negatives: bool,
    pub has_fractions: bool,
}

impl CellSummary {
    pub(super) fn of(values: &[f64]) -> Self {
        Arch::new().dispatch(Summarise(values))
    }
}

struct Summarise<'a>(&'a [f64]);

impl WithSimd for Summarise<'_> {
    type Output = CellSummary;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> CellSummary {
        let (zero, one) = (simd.splat_f64s(0.0), simd.splat_f64s(1.0));
        let chunks = self.0.chunks_exact(WIDTH);
        let mut last = [0.0; WIDTH];
        last[..chunks.remainder().len()].copy_from_slice(chunks.remainder());
        // As many lanes on every processor, so that the total rounds alike.
        let [mut totals, mut detected, mut highest, mut lowest] = [[0.0; WIDTH]; 4];
        for chunk in chunks.chain([&last[..]]) {
            for (part, &value) in S::as_simd_f64s(chunk).0.iter().enumerate() {
                let [total, detected, highest, lowest] =
                    [&mut totals, &mut detected, &mut highest, &mut lowest]
                        .map(|lanes| &mut S::as_mut_simd_f64s(lanes).0[part]);
                let positive = simd.select_f64s_m64s(simd.less_than_f64s(zero, value), one, zero);
                *total = simd.add_f64s(*total, value);
                *detected = simd.add_f64s(*detected, positive);
                *highest = simd.max_f64s(*highest, value);
                *lowest = simd.min_f64s(*lowest, value);
            }
        }
        let lowest = lowest.into_iter().fold(0.0, lesser);
        CellSummary {
            total: totals.iter().sum(),
            detected: detected.iter().sum::<f64>() as u32,
            largest: highest.into_iter().fold(lowest.abs(), greater) as f32,
            has_negatives: lowest < 0.0,
            has_fractions: self.0.iter().any(|&value| value.fract() != 0.0),
        }
    }
}

pub fn summarise_cells(expression: Expression) -> Vec<CellSummary> {
    let summarise = |cell| {
        checkpoint();
        CellSummary::of(expression.cell(cell).stored_values())
    };
    (0..expression.cells())
        .into_par_iter()
        .with_min_len(64)
        .map(summarise)
        .collect()
}

/// The logarithm of each cell's detected genes: a measure of depth that survives normalisation.
pub fn log_depth(expression: Expression) -> Vec<f64> {
    summarise_cells(expression)
        .iter()
        .map(|cell| f64::from(cell.detected).ln_1p())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Seed;

    #[test]
    fn a_summary_matches_plain_loops_at_every_length() {
        for length in 0..40 {
            let drawn = Seed(length as u64).normal_matrix(1, length) * 5.0;
            let forms: [fn(f64) -> f64; 3] = [|v| v, |v| v.round().max(0.0), |v| -v.abs()];
            for values in forms.map(|form| Vec::from_iter(drawn.mapv(form))) {
                let result = CellSummary::of(&values);
                assert!((result.total - values.iter().sum::<f64>()).abs() < 1e-12);
                let expected = CellSummary {
                    total: result.total,
                    detected: values.iter().filter(|&&v| v > 0.0).count() as u32,
                    largest: values.iter().fold(0.0, |most, v| v.abs().max(most)) as f32,
                    has_negatives: values.iter().any(|&v| v < 0.0),
                    has_fractions: values.iter().any(|&v| v != v.round()),
                };
                assert_eq!(result, expected);
            }
        }
    }

    #[test]
    fn one_value_that_is_not_finite_shows_in_the_total() {
        for place in 0..11 {
            for odd in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
                let mut values = [1.0; 11];
                values[place] = odd;
                assert!(!CellSummary::of(&values).total.is_finite());
            }
        }
    }
}
