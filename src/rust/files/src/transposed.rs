//! A matrix that is stored gene by gene, copied to a folder so that any cell is quick to read.
//!
//! Each file there holds a run of genes as compressed columns: the starts, the rows and the values,
//! in this machine's byte order. Values take four bytes if that loses nothing.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use bytemuck::{cast_slice, cast_slice_mut, Pod};
use escortr_core::runtime::checkpoint;
use escortr_core::{Error, Result};
use rayon::prelude::*;

use crate::sparse::{Arrays, Entry};

/// Reading past this many unwanted columns is quicker than seeking.
const LONGEST_SKIP: usize = 32;

pub struct Transposed<'a> {
    pub folder: &'a Path,
    pub columns: usize,
}

/// The wanted columns of one file.
pub struct Piece {
    starts: Vec<usize>,
    rows: Vec<i32>,
    values: Vec<f64>,
}

impl Transposed<'_> {
    /// Files are numbered from 0, in the order of their rows.
    pub fn write(&self, number: usize, entries: &[Entry]) -> Result<()> {
        let mut starts = vec![0; self.columns + 1];
        let (mut rows, mut values) = (vec![0; entries.len()], vec![0.0; entries.len()]);
        let mut arrays = Arrays {
            starts: &mut starts,
            rows: &mut rows,
            values: &mut values,
        };
        arrays.fill(entries.iter().copied());
        let short: Vec<f32> = values.iter().map(|&value| value as f32).collect();
        let values = match short.iter().zip(&values).all(|(&a, &b)| f64::from(a) == b) {
            true => cast_slice(&short),
            false => cast_slice(&values),
        };
        let parts: [&[u8]; 3] = [cast_slice(&starts), cast_slice(&rows), values];
        let file = File::create(self.folder.join(number.to_string()));
        file.and_then(|mut file| parts.iter().try_for_each(|part| file.write_all(part)))
            .map_err(|cause| {
                Error::Limit(format!(
                    "A matrix that is stored gene by gene is copied to `tempdir()`, which failed: \
                 {cause}. Make room there, or save it with `X.tocsr()`."
                ))
            })
    }

    /// `wanted` rises.
    pub fn read(&self, files: usize, wanted: &[usize]) -> Result<Vec<Piece>> {
        let read = |number: usize| {
            checkpoint();
            self.read_piece(number, wanted).map_err(|cause| {
                Error::Input(format!("Its copy in `tempdir()` cannot be read: {cause}."))
            })
        };
        (0..files).into_par_iter().map(read).collect()
    }

    fn read_piece(&self, number: usize, wanted: &[usize]) -> io::Result<Piece> {
        let file = &mut File::open(self.folder.join(number.to_string()))?;
        let length = numbers::<i32>(file, 0, self.columns..self.columns + 1)?[0] as usize;
        let rows_at = 4 * (self.columns + 1);
        let values_at = rows_at + 4 * length;
        let is_short = file.metadata()?.len() == (values_at + 4 * length) as u64;
        let mut piece = Piece {
            starts: vec![0],
            rows: Vec::new(),
            values: Vec::new(),
        };
        for run in wanted.chunk_by(|a, b| b - a <= LONGEST_SKIP) {
            let starts = numbers::<i32>(file, 0, run[0]..run[run.len() - 1] + 2)?;
            let span = starts[0] as usize..starts[starts.len() - 1] as usize;
            let own = |column: &usize| {
                let at = |place: usize| starts[place - run[0]] as usize - span.start;
                at(*column)..at(column + 1)
            };
            piece
                .starts
                .extend(run.iter().scan(piece.rows.len(), |end, column| {
                    *end += own(column).len();
                    Some(*end)
                }));
            let parts = || run.iter().map(own);
            append::<i32, _>(
                &numbers(file, rows_at, span.clone())?,
                parts(),
                &mut piece.rows,
            );
            let to = &mut piece.values;
            match is_short {
                true => append::<f32, _>(&numbers(file, values_at, span.clone())?, parts(), to),
                false => append::<f64, _>(&numbers(file, values_at, span.clone())?, parts(), to),
            }
        }
        Ok(piece)
    }
}

/// Part of the array that begins at the byte `at`.
fn numbers<T: Pod>(file: &mut File, at: usize, range: Range<usize>) -> io::Result<Vec<T>> {
    let mut result = vec![T::zeroed(); range.len()];
    file.seek(SeekFrom::Start((at + range.start * size_of::<T>()) as u64))?;
    file.read_exact(cast_slice_mut(&mut result))?;
    Ok(result)
}

fn append<A: Copy, B: From<A>>(
    from: &[A],
    parts: impl Iterator<Item = Range<usize>> + Clone,
    to: &mut Vec<B>,
) {
    to.reserve(parts.clone().map(|part| part.len()).sum());
    parts.for_each(|part| to.extend(from[part].iter().map(|&one| B::from(one))));
}

pub fn value_count(pieces: &[Piece]) -> usize {
    pieces.iter().map(|piece| piece.rows.len()).sum()
}

/// Stacks the pieces, from the first rows down.
pub fn stack(pieces: &[Piece], to: &mut Arrays) {
    let mut filled = 0;
    to.starts[0] = 0;
    for column in 1..to.starts.len() {
        for piece in pieces {
            let own = piece.starts[column - 1]..piece.starts[column];
            let places = filled..filled + own.len();
            to.rows[places.clone()].copy_from_slice(&piece.rows[own.clone()]);
            to.values[places.clone()].copy_from_slice(&piece.values[own]);
            filled = places.end;
        }
        to.starts[column] = filled as i32;
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn any_columns_come_back_exactly_from_several_files() {
        let folder = std::env::temp_dir().join(format!("transposed-{}", std::process::id()));
        fs::create_dir_all(&folder).unwrap();
        let copy = Transposed {
            folder: &folder,
            columns: 200,
        };
        // Only the second file needs double precision, and the third is empty.
        let entry = |row: u32, column: u32| Entry {
            row,
            column,
            value: f64::from(row + column) / if row < 5 { 2.0 } else { 3.0 },
        };
        let of_rows = |rows: Range<u32>| {
            let all = rows.flat_map(|row| (0..200).map(move |column| entry(row, column)));
            Vec::from_iter(all.filter(|one| (one.row + one.column) % 3 != 0))
        };
        for (number, rows) in [0..5, 5..9, 9..9].into_iter().enumerate() {
            copy.write(number, &of_rows(rows)).unwrap();
        }
        let wanted = [0, 1, 7, 90, 199];
        let pieces = copy.read(3, &wanted).unwrap();
        fs::remove_dir_all(&folder).unwrap();
        assert!(copy.read(3, &wanted).is_err() && copy.write(0, &[]).is_err());

        let (mut starts, mut rows, mut values) = ([0; 6], [0; 30], [0.0; 30]);
        assert_eq!(value_count(&pieces), 30);
        let mut arrays = Arrays {
            starts: &mut starts,
            rows: &mut rows,
            values: &mut values,
        };
        stack(&pieces, &mut arrays);
        let all = of_rows(0..9);
        let of_column = |&column: &usize| all.iter().filter(move |one| one.column == column as u32);
        let expected = wanted.iter().flat_map(of_column);
        assert!(expected
            .map(|one| (one.row as i32, one.value))
            .eq(rows.into_iter().zip(values)));
        assert_eq!(starts, [0, 6, 12, 18, 24, 30]);
    }
}
