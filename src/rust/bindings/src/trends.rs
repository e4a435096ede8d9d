//! Genes along a trajectory. A tally lives between calls, while R reads the blocks.

use escortr_core::cluster::kmeans;
use escortr_core::random::Seed;
use escortr_core::trends::{
    find_genes, Anchors, Change, Finding, Lineage, Subject, Tally, TallyPlan, MIN_CELLS,
    MIN_DETECTED,
};
use escortr_core::Error;
use extendr_api::prelude::*;

use crate::convert::{self, choice, field, indices, labels, to_r_indices};
use crate::failure::Reply;
use crate::session::run;

/// Empty once it has been used, so that its memory need not wait for R's collector.
type OpenTally = ExternalPtr<Option<Tally>>;

const MODULE_STARTS: usize = 10;

fn closed() -> Error {
    Error::Internal("the tally is closed".into())
}

/// From a list of `time` and `weight`, cells x lineages.
pub fn lineages(paths: &Robj) -> Reply<Vec<Lineage>> {
    let (time, weight): (Robj, Robj) = (field(paths, "time")?, field(paths, "weight")?);
    Ok(Lineage::all(
        convert::matrix(&time)?,
        convert::matrix(&weight)?,
    ))
}

pub fn index_field(list: &Robj, name: &str) -> Reply<Vec<usize>> {
    Ok(indices(&field::<Vec<i32>>(list, name)?))
}

pub fn numbers(values: impl IntoIterator<Item = f64>) -> Robj {
    let number = |value: f64| {
        if value.is_nan() {
            Rfloat::na()
        } else {
            value.into()
        }
    };
    values.into_iter().map(number).collect::<Doubles>().into()
}

fn positions(from_zero: impl IntoIterator<Item = Option<usize>>) -> Robj {
    convert::to_r_labels(&Vec::from_iter(from_zero))
}

/// The plan's `anchors` are its `columns` of `x`.
#[extendr]
fn rs_open_tally(plan: Robj, x: Robj, session: Robj) -> Reply {
    let columns = index_field(&plan, "columns")?;
    let anchors = Anchors {
        cells: index_field(&plan, "anchors")?,
        values: convert::expression(&x)?.of_cells(&columns),
    };
    let plan = TallyPlan {
        purpose: choice(&field::<String>(&plan, "purpose")?)?,
        scale: choice(&field::<String>(&plan, "scale")?)?,
        lineages: lineages(&field(&plan, "paths")?)?,
        batch: index_field(&plan, "batch")?,
        exposure: field(&plan, "exposure")?,
        covariates: convert::matrix(&field(&plan, "covariates")?)?.to_owned(),
        is_panel: field(&plan, "is_panel")?,
    };
    let tally = run(&session, || Tally::new(plan, &anchors))?;
    Ok(OpenTally::new(Some(tally)).into())
}

#[extendr]
fn rs_add_to_tally(tally: Robj, block: Robj, cells: &[i32], session: Robj) -> Reply {
    let (mut tally, block) = (OpenTally::try_from(tally)?, convert::expression(&block)?);
    let tally = tally.try_addr_mut()?.as_mut().ok_or_else(closed)?;
    run(&session, || tally.add(block, &labels(cells)))?;
    Ok(().into())
}

pub fn close(tally: Robj) -> Reply<Tally> {
    let mut tally = OpenTally::try_from(tally)?;
    Ok(tally.try_addr_mut()?.take().ok_or_else(closed)?)
}

#[extendr]
fn rs_close_tally(tally: Robj) {
    drop(close(tally));
}

/// `wanted` is a list of `test`, `lineage` and `versus`. Arrays come back with their last index
/// running fastest.
#[extendr]
fn rs_find_genes(tally: Robj, wanted: Robj, own: Robj, candidates: List, session: Robj) -> Reply {
    let (tally, test) = (close(tally)?, choice(&field::<String>(&wanted, "test")?)?);
    let versus: Robj = field(&wanted, "versus")?;
    let versus = labels(versus.as_integer_slice().unwrap_or_default());
    let wanted: Vec<_> = index_field(&wanted, "lineage")?
        .into_iter()
        .zip(versus)
        .collect();
    let own = lineages(&own)?;
    let candidates: Vec<_> = candidates
        .values()
        .map(|c| lineages(&c))
        .collect::<Reply<_>>()?;
    let result = run(&session, move || {
        Ok(find_genes(&tally, test, &wanted, &own, &candidates))
    })?;

    let curves = &result.curves;
    let branch_time = |s: &Option<Subject>| s.and_then(|s| s.branch).map_or(f64::NAN, |b| b.time);
    Ok(list!(
        overall = finding_columns(&result.overall),
        separate = finding_columns(&result.separate.concat()),
        tested = result.subjects.iter().map(Option::is_some).collect_robj(),
        branch_time = numbers(result.subjects.iter().map(branch_time)),
        detected = result.detected.iter().map(|&n| n as i32).collect_robj(),
        time = numbers(curves.time.iter().copied()),
        knots = List::from_values(curves.knots.iter().cloned()),
        mean = numbers(curves.mean.iter().copied()),
        standard_error = numbers(curves.standard_error.iter().copied()),
        dispersion = numbers(curves.dispersion.iter().copied()),
        min_cells = MIN_CELLS,
        min_detected = MIN_DETECTED as i32
    )
    .into())
}

fn finding_columns(findings: &[Finding]) -> List {
    let column = |of: fn(&Finding) -> f64| numbers(findings.iter().map(of));
    let changes = || findings.iter().map(|finding| finding.change);
    let change = |of: fn(Change) -> f64| numbers(changes().map(|c| c.map_or(f64::NAN, of)));
    let shape = |change: Option<Change>| match change.and_then(|change| change.shape) {
        Some(shape) => Rstr::from(<&str>::from(shape)),
        None => Rstr::na(),
    };
    list!(
        lineage = positions(changes().map(|change| Some(change?.lineage))),
        versus = positions(changes().map(|change| change?.versus)),
        shape = changes().map(shape).collect::<Strings>(),
        effect = change(|change| change.effect),
        peak = change(|change| change.peak),
        switch = change(|change| change.switch),
        statistic = column(|finding| finding.statistic),
        pvalue = column(|finding| finding.p_value),
        fdr = column(|finding| finding.fdr),
        agreement = column(|finding| finding.agreement)
    )
}

/// The start is fixed, so that a result always gives the same modules.
#[extendr]
fn rs_shape_modules(shapes: Robj, count: usize, session: Robj) -> Reply {
    let shapes = convert::matrix(&shapes)?;
    let result = run(&session, || {
        Ok(kmeans(shapes, count, MODULE_STARTS, Seed(0)))
    })?;
    Ok(to_r_indices(result.partition.labels()))
}

extendr_module! {
    mod trends;
    fn rs_add_to_tally;
    fn rs_close_tally;
    fn rs_find_genes;
    fn rs_open_tally;
    fn rs_shape_modules;
}
