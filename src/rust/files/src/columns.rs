//! Tells a table's columns of numbers from its columns of labels.

use std::collections::HashMap;

use escortr_core::runtime::checkpoint;
use rayon::prelude::*;

use crate::marks::Marks;
use crate::number::{self, Mark};
use crate::table::{Fault, Reading, Record};

/// As R, pandas and spreadsheets write it.
const MISSING: [&str; 11] = [
    "", "NA", "NaN", "nan", "<NA>", "n/a", "N/A", "#N/A", "#DIV/0!", "#VALUE!", "#REF!",
];

pub fn is_missing(text: &str) -> bool {
    MISSING.contains(&text)
}

#[derive(Default)]
struct Numbers {
    values: Vec<f64>,
    marks: Marks,
}

/// For each of the records' text `columns`, its numbers (NaN if missing), or `None` if it has none.
pub fn as_numbers(
    records: &[Record],
    columns: &[usize],
    separator: u8,
    known: Option<Mark>,
) -> Reading<Vec<Option<Vec<f64>>>> {
    let parsed = parse_columns(records, columns, known);
    let proved = |mark| parsed.iter().flatten().any(|one| one.marks.proves(mark));
    let nearby = [Mark::Point, Mark::Comma]
        .into_iter()
        .find(|&mark| proved(mark) && !proved(mark.other()));
    let settle = |(parsed, &column): (Option<Numbers>, &usize)| {
        let numbers = parsed.filter(|one| !merges_labels(records, column, &one.values));
        let Some(Numbers { values, marks }) = numbers else {
            return Ok(None);
        };
        Ok(match marks.settle(separator, nearby)? {
            None => Some(values),
            mark => parse_column(records, column, mark).map(|one| one.values),
        })
    };
    parsed.into_iter().zip(columns).map(settle).collect()
}

/// A few records at a time, which then stay in the cache for all their columns.
fn parse_columns(
    records: &[Record],
    columns: &[usize],
    known: Option<Mark>,
) -> Vec<Option<Numbers>> {
    let parse = |records: &[Record]| -> Vec<_> {
        checkpoint();
        columns
            .iter()
            .map(|&column| parse_column(records, column, known))
            .collect()
    };
    let mut whole: Vec<_> = columns.iter().map(|_| Some(Numbers::default())).collect();
    for parts in records.par_chunks(512).map(parse).collect::<Vec<_>>() {
        for (column, part) in whole.iter_mut().zip(parts) {
            *column = column.take().zip(part).map(|(mut column, part)| {
                column.values.extend(part.values);
                column.marks.add(part.marks);
                column
            });
        }
    }
    whole
}

fn parse_column(records: &[Record], column: usize, known: Option<Mark>) -> Option<Numbers> {
    let mut marks = Marks::default();
    let mut values = Vec::with_capacity(records.len());
    for record in records {
        let text = record.text(column);
        let is_padded_label = matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
        values.push(match number::read(text.as_bytes(), known) {
            Some(_) if is_padded_label => return None,
            Some((value, evidence)) => {
                marks.note(evidence, |problem| {
                    Fault::in_record(problem, record, column)
                });
                value
            }
            None if is_missing(text) => f64::NAN,
            None => text
                .parse()
                .ok()
                .filter(|value: &f64| value.is_infinite())?,
        });
    }
    Some(Numbers { values, marks })
}

/// Subclusters 1.1 and 1.10 are one number.
fn merges_labels(records: &[Record], column: usize, values: &[f64]) -> bool {
    const MAX_LABELS: usize = 200;
    let (mut spellings, mut merges) = (HashMap::new(), false);
    for (record, value) in records.iter().zip(values) {
        let text = record.text(column);
        if value.is_finite() && value.fract() != 0.0 {
            merges |= *spellings.entry(value.to_bits()).or_insert(text) != text;
        }
        if spellings.len() > MAX_LABELS {
            return false;
        }
    }
    merges
}
