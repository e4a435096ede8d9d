//! Distances and neighbours under any metric.

use escortr_core::distance::{write_all_pairs, Measure, Metric, Workload};
use escortr_core::embed::Coordinates;
use escortr_core::neighbors::{nearest_cells, Search};
use extendr_api::prelude::*;

use crate::convert::{self, field, Mode};
use crate::failure::Reply;
use crate::session::run;

fn measure(settings: &Robj) -> Reply<Measure> {
    Ok(Measure {
        metric: convert::choice(&field::<String>(settings, "metric")?)?,
        max_hours: field(settings, "max_hours")?,
    })
}

/// `None` where a method keeps its own distance.
pub fn chosen_measure(settings: &Robj) -> Reply<Option<Measure>> {
    match field::<Option<String>>(settings, "metric")?.as_deref() {
        None | Some("default") => Ok(None),
        Some(_) => measure(settings).map(Some),
    }
}

fn workload(route: &str) -> Workload {
    match route {
        "components" => Coordinates::WORKLOAD,
        "search" => Workload::FastSearch,
        _ => Workload::AllPairs,
    }
}

#[extendr]
fn rs_metric_seconds(x: Robj, metric: &str, route: &str, session: Robj) -> Reply {
    let (x, metric) = (convert::expression(&x)?, convert::choice::<Metric>(metric)?);
    Ok(run(&session, || Ok(metric.seconds(x, workload(route))))?.into())
}

#[extendr]
fn rs_check_metric_time(x: Robj, settings: Robj, route: &str, session: Robj) -> Reply {
    let (x, measure) = (convert::expression(&x)?, measure(&settings)?);
    Ok(run(&session, || measure.check_time(x, workload(route)))?.into())
}

/// `attributes` are set here because R would copy the result to set them.
#[extendr]
fn rs_cell_distance(x: Robj, metric: &str, attributes: List, session: Robj) -> Reply {
    let (x, metric) = (convert::expression(&x)?, convert::choice::<Metric>(metric)?);
    let mut pairs = convert::allocate(Mode::Double, x.cells() * (x.cells() - 1) / 2)?;
    let out = convert::borrow_mut(&mut pairs)?;
    run(&session, || {
        write_all_pairs(&*metric.space(x)?, out);
        Ok(())
    })?;
    for (name, value) in attributes.iter() {
        pairs.set_attrib(name, value)?;
    }
    Ok(pairs)
}

/// `plan` is a list of `k`, `exact`, `components` and `seed`.
#[extendr]
fn rs_nearest_cells(x: Robj, metric: &str, plan: Robj, session: Robj) -> Reply {
    let (x, metric) = (convert::expression(&x)?, convert::choice::<Metric>(metric)?);
    let (k, seed) = (field(&plan, "k")?, convert::seed(field(&plan, "seed")?));
    let components: Option<i32> = field(&plan, "components")?;
    let search = match field(&plan, "exact")? {
        true => Search::Exact,
        false => Search::Fast(seed),
    };
    let result = run(&session, || match components {
        Some(count) => Ok(Coordinates::new(x, metric, count as usize, seed)?.nearest(k, search)),
        None => nearest_cells(x, metric, k, search),
    })?;
    let (cells, count) = result.index.dim();
    let index = RMatrix::new_matrix(cells, count, |cell, rank| {
        result.index[[cell, rank]] as i32 + 1
    });
    let distance = convert::to_r_matrix(result.distance.view());
    Ok(list!(index = index, distance = distance).into())
}

extendr_module! {
    mod distance;
    fn rs_cell_distance;
    fn rs_check_metric_time;
    fn rs_metric_seconds;
    fn rs_nearest_cells;
}
