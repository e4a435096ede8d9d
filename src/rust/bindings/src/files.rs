//! Files, and the sparse matrices that come from outside.

use std::path::Path;

use escortr_core::Error;
use escortr_files::compressed::Compressed;
use escortr_files::market::Market;
use escortr_files::rows::{Dialect, Row, Rows};
use escortr_files::sparse::{Arrays, Entry, Structure};
use escortr_files::table::{self, Fault, Layout, Refusal};
use escortr_files::transposed::{self, Transposed};
use escortr_files::{columns, source};
use extendr_api::prelude::*;

use crate::convert::{self, allocate, borrow_mut, field, Mode};
use crate::failure::Reply;
use crate::session::run;

fn dialect<'a>(encoding: &'a str, separator: &str) -> Dialect<'a> {
    Dialect {
        encoding,
        separator: separator.as_bytes()[0],
    }
}

/// The `p`, `i` and `x` of a `dgCMatrix`, which `write` fills.
fn sparse_slots(
    columns: usize,
    length: usize,
    session: &Robj,
    write: impl FnOnce(&mut Arrays) -> escortr_core::Result<()> + Send,
) -> Reply {
    if length > i32::MAX as usize {
        let text = "It has over 2^31 values other than 0, which R cannot hold.";
        return Err(Error::Limit(text.into()).into());
    }
    let mut p = allocate(Mode::Integer, columns + 1)?;
    let mut i = allocate(Mode::Integer, length)?;
    let mut x = allocate(Mode::Double, length)?;
    let mut arrays = Arrays {
        starts: borrow_mut(&mut p)?,
        rows: borrow_mut(&mut i)?,
        values: borrow_mut(&mut x)?,
    };
    run(session, || {
        write(&mut arrays)?;
        arrays.sort();
        Ok(())
    })?;
    Ok(list!(p = p, i = i, x = x).into())
}

#[extendr]
fn rs_verify_file(path: &str, session: Robj) -> Reply {
    run(&session, || source::verify(Path::new(path)))?;
    Ok(().into())
}

/// The `fields` of the first rows that are not blank, up to `max_fields` each, and their `lines`.
#[extendr]
fn rs_table_head(
    path: &str,
    encoding: &str,
    separator: &str,
    max_fields: i32,
    session: Robj,
) -> Reply {
    let texts = |row: &Row| {
        let shown = row.fields.len().min(max_fields as usize);
        row.texts(0..shown)
            .map(|text| text.map(String::from))
            .collect()
    };
    let (rows, fields) = run(&session, || {
        let rows = Rows::open(Path::new(path), dialect(encoding, separator))?.head()?;
        let fields: escortr_core::Result<Vec<Vec<String>>> = rows.iter().map(texts).collect();
        Ok((rows, fields?))
    })?;
    Ok(list!(
        fields = List::from_values(fields),
        lines = rows.iter().map(|row| row.line as f64).collect_robj()
    )
    .into())
}

/// The `text` columns and the `numbers` of a table's body, or else its first `fault`. The text
/// columns at the positions `typed` come back as numbers if they are, and with NA where missing.
#[extendr]
fn rs_table_body(path: &str, encoding: &str, layout: Robj, session: Robj) -> Reply {
    let positions = |name| field::<Vec<i32>>(&layout, name).map(|result| convert::indices(&result));
    let (text_columns, number_columns) = (positions("text")?, positions("numbers")?);
    let typed = positions("typed")?;
    let dialect = dialect(encoding, &field::<String>(&layout, "sep")?);
    let mark = field::<Option<String>>(&layout, "dec")?;
    let layout = Layout {
        first_line: field(&layout, "first_line")?,
        width: field(&layout, "width")?,
        text_columns: &text_columns,
        number_columns: &number_columns,
        mark: mark.map(|mark| convert::choice(&mark)).transpose()?,
    };
    let read = || {
        let records = table::read(Path::new(path), dialect, layout)?;
        let numbers = columns::as_numbers(&records, &typed, dialect.separator, layout.mark)?;
        Ok((records, numbers))
    };
    let (records, typed_numbers) = match run(&session, || Ok(read()))? {
        Ok(result) => result,
        Err(Refusal::At(fault)) => return Ok(list!(fault = to_r_fault(*fault)).into()),
        Err(Refusal::File(error)) => return Err(error.into()),
    };
    let column = |column: usize| {
        let text = records.iter().map(|record| record.text(column));
        let known = |text| {
            if columns::is_missing(text) {
                <&str>::na()
            } else {
                text
            }
        };
        match typed
            .iter()
            .position(|&c| c == column)
            .map(|at| &typed_numbers[at])
        {
            Some(Some(numbers)) => numbers.iter().copied().collect_robj(),
            Some(None) => text.map(known).collect_robj(),
            None => text.collect_robj(),
        }
    };
    let entries = table::entries(&records);
    let length = entries.clone().count();
    Ok(list!(
        rows = records.len() as i32,
        text = List::from_values((0..text_columns.len()).map(column)),
        numbers = sparse_slots(number_columns.len(), length, &session, |to| {
            to.fill(entries);
            Ok(())
        })?
    )
    .into())
}

fn to_r_fault(fault: Fault) -> List {
    list!(
        problem = <&str>::from(fault.problem),
        line = fault.line as f64,
        column = fault.column as i32 + 1,
        text = fault.text,
        first_field = fault.first_field,
        fields = fault.fields as i32
    )
}

/// Rows, columns and values.
#[extendr]
fn rs_market_size(path: &str, session: Robj) -> Reply {
    let size = run(&session, || Ok(Market::open(Path::new(path))?.size))?;
    Ok([size.rows.into(), size.columns.into(), size.entries as f64].into())
}

#[extendr]
fn rs_read_market(path: &str, transpose: bool, session: Robj) -> Reply {
    let (size, runs) = run(&session, || {
        let market = Market::open(Path::new(path))?;
        Ok((market.size, market.read()?))
    })?;
    let turn = move |entry: &Entry| {
        if transpose {
            entry.transposed()
        } else {
            *entry
        }
    };
    let columns = if transpose { size.rows } else { size.columns };
    sparse_slots(columns as usize, size.entries as usize, &session, |to| {
        to.fill(runs.iter().flatten().map(turn));
        Ok(())
    })
}

/// Reads a sparse matrix whose lines have this `length`. FALSE if only the HDF5 library can.
#[extendr]
fn rs_verify_compressed(path: &str, group: &str, length: usize, session: Robj) -> Reply {
    let verified = run(&session, || {
        let matrix = Compressed::open(Path::new(path), group)?;
        matrix.map(|matrix| matrix.verify(length)).transpose()
    })?;
    Ok(verified.is_some().into())
}

/// Copies some rising `cells` of a matrix that is stored gene by gene to a `folder`, and returns the
/// number of files. NULL if only the HDF5 library can read the matrix.
#[extendr]
fn rs_transpose(seed: Robj, cells: &[i32], folder: &str, session: Robj) -> Reply {
    let (path, group): (String, String) = (field(&seed, "path")?, field(&seed, "group")?);
    let (count, cells) = (field::<i32>(&seed, "cells")?, convert::indices(cells));
    let files = run(&session, || {
        let to = Transposed {
            folder: Path::new(folder),
            columns: cells.len(),
        };
        let matrix = Compressed::open(Path::new(&path), &group)?;
        let copy = |matrix: Compressed| matrix.transpose(&cells, count as usize, &to);
        matrix.map(copy).transpose()
    })?;
    Ok(Nullable::from(files.map(|files| files as i32)).into())
}

/// Some rising `columns` of the `width` that `rs_transpose()` copied.
#[extendr]
fn rs_read_transposed(
    folder: &str,
    files: usize,
    width: usize,
    columns: &[i32],
    session: Robj,
) -> Reply {
    let copy = Transposed {
        folder: Path::new(folder),
        columns: width,
    };
    let pieces = run(&session, || copy.read(files, &convert::indices(columns)))?;
    sparse_slots(
        columns.len(),
        transposed::value_count(&pieces),
        &session,
        |to| {
            transposed::stack(&pieces, to);
            Ok(())
        },
    )
}

/// Some rising `columns` of a matrix that is stored cell by cell. NULL if only the HDF5 library can
/// read it.
#[extendr]
fn rs_read_compressed(path: &str, group: &str, columns: &[i32], session: Robj) -> Reply {
    let Some(matrix) = run(&session, || Compressed::open(Path::new(path), group))? else {
        return Ok(().into());
    };
    let columns = convert::indices(columns);
    let ranges = matrix.ranges(&columns)?;
    let length = ranges.iter().map(|range| range.len()).sum();
    sparse_slots(columns.len(), length, &session, |to| {
        matrix.read_lines(&ranges, to)
    })
}

/// Whether the rows of every column rise. It fails if the arrays are no sparse matrix of `dim`.
#[extendr]
fn rs_check_sparse(dim: &[i32], p: &[i32], i: &[i32], value_count: f64, session: Robj) -> Reply {
    let structure = Structure {
        row_count: dim[0] as usize,
        column_count: dim[1] as usize,
        starts: p,
        rows: i,
        value_count: value_count as usize,
    };
    Ok(run(&session, || structure.check())?.into())
}

/// For arrays that have been checked.
#[extendr]
fn rs_sort_sparse(p: &[i32], i: &[i32], x: &[f64], session: Robj) -> Reply {
    sparse_slots(p.len() - 1, i.len(), &session, |to| {
        to.starts.copy_from_slice(p);
        to.rows.copy_from_slice(i);
        to.values.copy_from_slice(x);
        Ok(())
    })
}

extendr_module! {
    mod files;
    fn rs_check_sparse;
    fn rs_market_size;
    fn rs_read_compressed;
    fn rs_read_market;
    fn rs_read_transposed;
    fn rs_sort_sparse;
    fn rs_table_body;
    fn rs_table_head;
    fn rs_transpose;
    fn rs_verify_compressed;
    fn rs_verify_file;
}
