//! A compressed sparse matrix in an HDF5 group of `data`, `indices` and `indptr`. A line is one
//! slice along its major axis.

use std::io;
use std::ops::Range;
use std::path::Path;

use escortr_core::{Error, Result};
use hdf5_reader::{Hdf5File, OpenOptions};
use rayon::prelude::*;

use crate::dataset::NumericDataset;
use crate::source::damaged;
use crate::sparse::{Arrays, Entry};
use crate::transposed::Transposed;

/// A pass over the whole takes about this many values at a time.
const SPAN: usize = 1 << 21;

pub struct Compressed {
    data: NumericDataset,
    indices: NumericDataset,
    pointers: Vec<usize>,
}

struct Span {
    number: usize,
    range: Range<usize>,
    /// Each value's index along the minor axis.
    indices: Vec<i32>,
    values: Vec<f64>,
}

fn invalid(problem: &str) -> Error {
    damaged(io::Error::other(problem))
}

impl Compressed {
    /// `None` if the matrix needs the HDF5 C library.
    pub fn open(path: &Path, group: &str) -> Result<Option<Self>> {
        // No chunk is read twice in one call, so a cache would only add a lock.
        let options = OpenOptions::default().with_chunk_cache_bytes(0);
        let Ok(file) = Hdf5File::open_with_options(path, options) else {
            return Ok(None);
        };
        let open = |name| NumericDataset::open(&file, &format!("{group}/{name}"));
        let [Some(data), Some(indices), Some(indptr)] = ["data", "indices", "indptr"].map(open)
        else {
            return Ok(None);
        };
        let pointers = indptr.read_range(0..indptr.length, |pointer| pointer as usize)?;
        let ends = (pointers.first(), pointers.last());
        if ends != (Some(&0), Some(&data.length))
            || !pointers.is_sorted()
            || indices.length != data.length
        {
            return Err(invalid("its pointers do not fit its values"));
        }
        Ok(Some(Self {
            data,
            indices,
            pointers,
        }))
    }

    /// Where the values of each of `lines` lie.
    pub fn ranges(&self, lines: &[usize]) -> Result<Vec<Range<usize>>> {
        let range = |&line: &usize| Some(*self.pointers.get(line)?..*self.pointers.get(line + 1)?);
        let ranges: Option<_> = lines.iter().map(range).collect();
        ranges.ok_or_else(|| invalid("it has too few pointers"))
    }

    /// Makes a column of each of `ranges`. The rows are not checked.
    pub fn read_lines(&self, ranges: &[Range<usize>], to: &mut Arrays) -> Result<()> {
        to.starts[0] = 0;
        for (column, range) in ranges.iter().enumerate() {
            to.starts[column + 1] = to.starts[column] + range.len() as i32;
        }
        self.indices
            .read_ranges(ranges, to.rows, |index| index as i32)?;
        self.data.read_ranges(ranges, to.values, |value| value)
    }

    /// Unpacks every value, and checks that no line reaches past its `length`.
    pub fn verify(&self, length: usize) -> Result<()> {
        self.over_spans(SPAN, length, |_| Ok(())).map(drop)
    }

    /// Visits all values, at least `size` at a time. Returns the number of spans.
    fn over_spans(
        &self,
        size: usize,
        length: usize,
        visit: impl Fn(Span) -> Result<()> + Sync,
    ) -> Result<usize> {
        let size = size.next_multiple_of(self.indices.segment_length.max(self.data.segment_length));
        let count = self.data.length.div_ceil(size);
        (0..count).into_par_iter().try_for_each(|number| {
            let range = number * size..self.data.length.min((number + 1) * size);
            let indices = (self.indices).read_range(range.clone(), |index| index as i32)?;
            if indices.iter().any(|&index| index as usize >= length) {
                return Err(invalid(&format!(
                    "an index is out of the range from 0 to {}",
                    length.saturating_sub(1)
                )));
            }
            let values = self.data.read_range(range.clone(), |value| value)?;
            visit(Span {
                number,
                range,
                indices,
                values,
            })
        })?;
        Ok(count)
    }

    /// Copies the `selected` indices of every line, which has `length`: a line becomes a row, and an
    /// index a column. Returns the number of files.
    pub fn transpose(&self, selected: &[usize], length: usize, to: &Transposed) -> Result<usize> {
        if selected.is_empty() {
            return Ok(0);
        }
        let mut column_of = vec![None; length];
        for (column, &index) in selected.iter().enumerate() {
            column_of[index] = Some(column as u32);
        }
        // Each file repeats the starts of the columns.
        self.over_spans(SPAN.max(4 * selected.len()), length, |span| {
            let mut line = (self.pointers).partition_point(|&start| start <= span.range.start) - 1;
            let mut entries = Vec::with_capacity(span.values.len());
            for ((position, index), value) in span.range.zip(span.indices).zip(span.values) {
                if let Some(column) = column_of[index as usize] {
                    while self.pointers[line + 1] <= position {
                        line += 1;
                    }
                    let row = line as u32;
                    entries.push(Entry { row, column, value });
                }
            }
            to.write(span.number, &entries)
        })
    }
}
