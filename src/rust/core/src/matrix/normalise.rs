//! Library-size normalisation.

use rayon::prelude::*;

use super::{Expression, Nonzero};
use crate::runtime::checkpoint;
use crate::simd::lesser;

/// Counts are normalised, and their curves are given, per this many.
pub const COUNTS_PER: f64 = 1e4;

/// `ln(1 + count * scale)`, with the logarithms of a cell's small counts taken only once.
pub struct LogScale {
    scale: f64,
    of_small_count: [f64; 8],
}

impl LogScale {
    pub fn new(counts: &[f64]) -> Self {
        Self::to_total(counts, COUNTS_PER)
    }

    /// Scales a cell's counts so that they add up to `target`. An empty cell stays at zero.
    pub fn to_total(counts: &[f64], target: f64) -> Self {
        Self::from_totals(counts.iter().sum(), target)
    }

    pub fn from_library_size(total: f64) -> Self {
        Self::from_totals(total, COUNTS_PER)
    }

    fn from_totals(total: f64, target: f64) -> Self {
        let scale = if total > 0.0 { target / total } else { 0.0 };
        Self {
            scale,
            of_small_count: std::array::from_fn(|count| (count as f64 * scale).ln_1p()),
        }
    }

    #[inline]
    pub fn of(&self, count: f64) -> f64 {
        // A 32-bit conversion is one instruction each way.
        match self.of_small_count.get(count as i32 as usize) {
            Some(&known) if count == f64::from(count as i32) => known,
            _ => (count * self.scale).ln_1p(),
        }
    }
}

/// Writes `log1p(counts per 10,000)` for each stored value of `counts`.
pub fn log_normalise(counts: Expression, mut out: &mut [f64]) {
    let take_cell = |cell| {
        let values = counts.cell(cell).stored_values();
        let (own, rest) = std::mem::take(&mut out).split_at_mut(values.len());
        out = rest;
        (values, own)
    };
    let cells: Vec<_> = (0..counts.cells()).map(take_cell).collect();
    cells
        .into_par_iter()
        .with_min_len(64)
        .for_each(|(values, out)| {
            checkpoint();
            let scale = LogScale::new(values);
            out.iter_mut()
                .zip(values)
                .for_each(|(out, &count)| *out = scale.of(count));
        });
}

/// Turns a cell's positive `entries` into counts, and returns their total. Its smallest abundance is
/// taken as a count of 1. Unless it `holds_counts`, its values are log-normalised.
pub fn convert_to_counts(entries: &mut Vec<Nonzero>, holds_counts: bool) -> f64 {
    if !holds_counts {
        entries.retain(|entry| entry.value > 0.0);
        entries
            .iter_mut()
            .for_each(|entry| entry.value = entry.value.min(80.0).exp() - 1.0);
    }
    let add =
        |(total, min), entry: &Nonzero| (total + f64::from(entry.value), lesser(min, entry.value));
    let (total, min) = entries.iter().fold((0.0, f32::MAX), add);
    let unit = min.max((total / 1e9) as f32);
    if unit != 1.0 {
        entries.iter_mut().for_each(|entry| entry.value /= unit);
    }
    total / f64::from(unit)
}
