//! Whole-matrix passes.

use escortr_core::matrix::{log_normalise, summarise_cells, CellSummary};
use escortr_core::preprocess::{check_orientation, flag_empty_barcodes, ValueKind};
use escortr_core::Params;
use extendr_api::prelude::*;

use crate::convert::{self, field, Mode};
use crate::failure::Reply;
use crate::record::{FromR, ToR};
use crate::session::run;

#[extendr]
fn rs_summarise_cells(x: Robj, session: Robj) -> Reply {
    let x = convert::expression(&x)?;
    Ok(to_r_summaries(&run(&session, || Ok(summarise_cells(x)))?).into())
}

pub fn to_r_summaries(cells: &[CellSummary]) -> List {
    list!(
        total = cells.iter().map(|cell| cell.total).collect_robj(),
        detected = cells.iter().map(|cell| cell.detected as i32).collect_robj(),
        largest = cells
            .iter()
            .map(|cell| f64::from(cell.largest))
            .collect_robj(),
        has_negatives = cells.iter().map(|cell| cell.has_negatives).collect_robj(),
        has_fractions = cells.iter().any(|cell| cell.has_fractions),
        kind = <&str>::from(ValueKind::classify(cells))
    )
}

/// `cells` joins several replies of `rs_summarise_cells()`.
#[extendr]
fn rs_classify_values(cells: Robj) -> Reply<&'static str> {
    let (totals, largest): (Vec<f64>, Vec<f64>) =
        (field(&cells, "total")?, field(&cells, "largest")?);
    let (detected, negatives): (Vec<i32>, Logicals) =
        (field(&cells, "detected")?, field(&cells, "has_negatives")?);
    let has_fractions = field(&cells, "has_fractions")?;
    let summarise = |cell: usize| CellSummary {
        total: totals[cell],
        detected: detected[cell] as u32,
        largest: largest[cell] as f32,
        has_negatives: negatives[cell].is_true(),
        has_fractions,
    };
    Ok(ValueKind::classify(&Vec::from_iter((0..totals.len()).map(summarise))).into())
}

/// Flags the empty barcodes. Fails if `sample`, which may be NULL, has its cells in rows.
#[extendr]
fn rs_check_barcodes(
    sample: Robj,
    detected: &[f64],
    totals: &[f64],
    params: Robj,
    session: Robj,
) -> Reply {
    let sample = (!sample.is_null())
        .then(|| convert::expression(&sample))
        .transpose()?;
    let params = Params::from_r(&params)?;
    let check = || {
        sample.map(check_orientation).transpose()?;
        Ok(flag_empty_barcodes(detected, totals, &params))
    };
    Ok(run(&session, check)?.to_r())
}

/// The normalised form of each value that `counts` stores.
#[extendr]
fn rs_log_normalise(counts: Robj, session: Robj) -> Reply {
    let counts = convert::expression(&counts)?;
    let mut values = convert::allocate(Mode::Double, counts.stored())?;
    let out = convert::borrow_mut(&mut values)?;
    run(&session, || {
        log_normalise(counts, out);
        Ok(())
    })?;
    Ok(values)
}

extendr_module! {
    mod expression;
    fn rs_check_barcodes;
    fn rs_classify_values;
    fn rs_log_normalise;
    fn rs_summarise_cells;
}
