//! Conversions between R's values and the core's. R counts from one, the core from zero.

use std::str::FromStr;

use escortr_core::matrix::Expression;
use escortr_core::random::Seed;
use escortr_core::Error;
use extendr_api::prelude::*;
use extendr_api::robj::AsTypedSlice;
use ndarray::{ArrayView2, ShapeBuilder};

pub use crate::allocation::{allocate, Mode};
use crate::failure::{Failure, Reply};

pub fn report_unexpected(expected: &str) -> Failure {
    Error::Internal(format!("expected {expected} from R")).into()
}

/// A named element of a list.
pub fn field<T>(list: &Robj, name: &str) -> Reply<T>
where
    T: TryFrom<Robj>,
{
    let result = List::try_from(list)?.iter().find(|&(key, _)| key == name);
    result
        .and_then(|(_, value)| T::try_from(value).ok())
        .ok_or_else(|| report_unexpected(name))
}

/// The variant of a core enum that a string names.
pub fn choice<T: FromStr>(name: &str) -> Reply<T> {
    name.parse()
        .map_err(|_| report_unexpected("a known choice"))
}

pub fn seed(value: i32) -> Seed {
    Seed(value as u64)
}

/// Borrows a double matrix or a `dgCMatrix`.
pub fn expression(x: &Robj) -> Reply<Expression<'_>> {
    if x.is_matrix() {
        let values = x
            .as_real_slice()
            .ok_or_else(|| report_unexpected("doubles"))?;
        return Ok(Expression::dense(x.nrows(), x.ncols(), values));
    }
    let genes = slot::<i32>(x, "Dim")?[0] as usize;
    Ok(Expression::sparse(
        genes,
        slot(x, "p")?,
        slot(x, "i")?,
        slot(x, "x")?,
    ))
}

fn slot<'a, T>(object: &'a Robj, name: &str) -> Reply<&'a [T]>
where
    Robj: AsTypedSlice<'a, T>,
{
    // The slice outlives this handle, because `object` keeps its slots alive.
    let values = object
        .get_attrib(name)
        .and_then(|slot| slot.as_typed_slice());
    values.ok_or_else(|| report_unexpected(name))
}

/// Borrows a double matrix, column-major as R holds it.
pub fn matrix(x: &Robj) -> Reply<ArrayView2<'_, f64>> {
    let values = x
        .as_real_slice()
        .ok_or_else(|| report_unexpected("doubles"))?;
    ArrayView2::from_shape((x.nrows(), x.ncols()).f(), values)
        .map_err(|_| report_unexpected("a matrix"))
}

pub fn matrices(items: &[Robj]) -> Reply<Vec<ArrayView2<'_, f64>>> {
    items.iter().map(matrix).collect()
}

pub fn to_r_matrix(values: ArrayView2<f64>) -> Robj {
    RMatrix::new_matrix(values.nrows(), values.ncols(), |row, column| {
        values[[row, column]]
    })
    .into()
}

pub fn indices(from_one: &[i32]) -> Vec<usize> {
    from_one.iter().map(|&index| index as usize - 1).collect()
}

/// A factor's codes, with NA for an unclustered cell.
pub fn labels(codes: &[i32]) -> Vec<Option<usize>> {
    let label = |&code: &i32| (!code.is_na()).then(|| code as usize - 1);
    codes.iter().map(label).collect()
}

pub fn to_r_indices(from_zero: &[usize]) -> Robj {
    from_zero
        .iter()
        .map(|&index| index as i32 + 1)
        .collect_robj()
}

pub fn to_r_labels(labels: &[Option<usize>]) -> Robj {
    let code = |label: &Option<usize>| label.map(|label| label as i32 + 1);
    labels.iter().map(code).collect_robj()
}

/// A list with each item's value, or its failure, which `as_outcomes()` makes a condition.
pub fn to_r_batch<T>(items: Vec<escortr_core::Result<T>>, convert: impl Fn(T) -> Robj) -> Robj {
    let reply =
        |item: escortr_core::Result<T>| Robj::from(item.map(&convert).map_err(Failure::from));
    List::from_values(items.into_iter().map(reply)).into()
}

pub fn borrow_mut<'a, T>(vector: &'a mut Robj) -> Reply<&'a mut [T]>
where
    Robj: AsTypedSlice<'a, T>,
{
    vector
        .as_typed_slice_mut()
        .ok_or_else(|| report_unexpected("a vector"))
}
