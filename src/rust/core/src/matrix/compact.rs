//! A copy of the non-zeros of some columns, for work that passes over them many times.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

use super::rows::keep_nonzeros;
use super::{Nonzero, Rows};
use crate::runtime::checkpoint;

/// Half a gigabyte.
const MAX_NONZEROS: usize = 1 << 26;
const SAMPLED_ROWS: usize = 32;
const ROWS_PER_PART: usize = 128;

pub struct CompactRows {
    rows: usize,
    columns: usize,
    parts: Vec<Part>,
}

struct Part {
    starts: Vec<usize>,
    entries: Vec<Nonzero>,
}

impl CompactRows {
    /// The first `columns` columns, unless they are mostly filled or the copy would be large.
    pub fn if_cheap(data: &dyn Rows, columns: usize) -> Option<Self> {
        let rows = data.rows();
        let sampled =
            (0..SAMPLED_ROWS).map(|i| data.nonzeros(i * rows / SAMPLED_ROWS, columns).len());
        let per_row = sampled.sum::<usize>() / SAMPLED_ROWS;
        if 2 * per_row > columns || per_row * rows > MAX_NONZEROS {
            return None;
        }
        let copy = |first: usize| {
            checkpoint();
            let mut entries = Vec::with_capacity(per_row * ROWS_PER_PART * 9 / 8);
            let mut starts = vec![0];
            for row in first..rows.min(first + ROWS_PER_PART) {
                entries.extend_from_slice(&data.nonzeros(row, columns));
                starts.push(entries.len());
            }
            Part { starts, entries }
        };
        let parts = (0..rows)
            .into_par_iter()
            .step_by(ROWS_PER_PART)
            .map(copy)
            .collect();
        Some(Self {
            rows,
            columns,
            parts,
        })
    }

    fn row(&self, row: usize) -> &[Nonzero] {
        let (part, row) = (&self.parts[row / ROWS_PER_PART], row % ROWS_PER_PART);
        &part.entries[part.starts[row]..part.starts[row + 1]]
    }
}

impl Rows for CompactRows {
    fn rows(&self) -> usize {
        self.rows
    }

    fn columns(&self) -> usize {
        self.columns
    }

    fn fill(&self, row: usize, columns: Range<usize>, out: &mut [f32]) {
        out.fill(0.0);
        let mut outside = 0.0;
        for entry in self.row(row) {
            let column = (entry.column as usize).wrapping_sub(columns.start);
            *out.get_mut(column).unwrap_or(&mut outside) = entry.value;
        }
    }

    fn nonzeros(&self, row: usize, columns: usize) -> Cow<'_, [Nonzero]> {
        if columns == self.columns {
            return self.row(row).into();
        }
        let entries = self
            .row(row)
            .iter()
            .map(|entry| (entry.column, entry.value));
        keep_nonzeros(entries, columns)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Seed;

    #[test]
    fn the_copy_reads_as_its_source_does() {
        let data = Seed(1)
            .normal_matrix(300, 20)
            .mapv(|x| (x as f32 - 0.5).max(0.0));
        let source = data.view();
        let copy = CompactRows::if_cheap(&source, 15).unwrap();
        assert_eq!(
            copy.block(0..300, 3..12, None),
            source.block(0..300, 3..12, None)
        );
        for (row, columns) in (0..300).zip([4, 15].into_iter().cycle()) {
            assert_eq!(copy.nonzeros(row, columns), source.nonzeros(row, columns));
        }
        assert!(CompactRows::if_cheap(&(&data + 1.0).view(), 15).is_none());
    }
}
