//! Cells scaled as [`super::Cleaned`] scales them, with their zeros left as they are.

use std::borrow::Cow;
use std::ops::Range;

use crate::matrix::{Nonzero, Rows};

/// What gives a cell unit length about its mean, from its `entries` among so many `genes`.
pub fn unit_scale(entries: &[Nonzero], genes: usize) -> f64 {
    let values = entries.iter().map(|entry| f64::from(entry.value));
    let (sum, squares) = values.fold((0.0, 0.0), |(a, b), value| (a + value, b + value * value));
    (squares - sum * sum / genes as f64)
        .max(1e-6)
        .sqrt()
        .recip()
}

pub struct Scaled<'a>(pub &'a dyn Rows);

impl Rows for Scaled<'_> {
    fn rows(&self) -> usize {
        self.0.rows()
    }

    fn columns(&self) -> usize {
        self.0.columns()
    }

    fn fill(&self, row: usize, columns: Range<usize>, out: &mut [f32]) {
        let scale = unit_scale(&self.0.nonzeros(row, self.columns()), self.columns()) as f32;
        self.0.fill(row, columns, out);
        out.iter_mut().for_each(|value| *value *= scale);
    }

    fn nonzeros(&self, row: usize, columns: usize) -> Cow<'_, [Nonzero]> {
        let mut entries = self.0.nonzeros(row, self.columns()).into_owned();
        let scale = unit_scale(&entries, self.columns()) as f32;
        entries.retain(|entry| (entry.column as usize) < columns);
        entries.iter_mut().for_each(|entry| entry.value *= scale);
        entries.into()
    }
}
