//! Sketching, and projection of further cells. `anchors` are the fitted cells' rows among those.

use escortr_core::cluster::Partition;
use escortr_core::model::TrajectoryModel;
use escortr_core::preprocess::fit_uncorrected_basis;
use escortr_core::projection::{CellValues, Interpolation, Projector};
use escortr_core::sketch::{sample_cells, select_outliers, CountModel};
use escortr_core::Params;
use extendr_api::prelude::*;
use ndarray::Array2;

use crate::convert::{self, indices};
use crate::failure::Reply;
use crate::record::{FromR, ToR};
use crate::session::run;

#[extendr]
fn rs_fit_projector(x: Robj, scores_excess: bool, params: Robj, session: Robj) -> Reply {
    let (x, params) = (convert::expression(&x)?, Params::from_r(&params)?);
    let fit = || {
        let count_model = scores_excess.then(|| CountModel::fit(x));
        Ok(Projector {
            basis: fit_uncorrected_basis(x, &params)?,
            count_model,
            ..Projector::default()
        })
    };
    Ok(run(&session, fit)?.to_r())
}

#[extendr]
fn rs_match_genes(model: Robj, rows: &[i32], row_count: usize, session: Robj) -> Reply {
    let (model, rows) = (TrajectoryModel::from_r(&model)?, convert::labels(rows));
    Ok(run(&session, || {
        model
            .get_latent()?
            .match_genes(&rows, row_count, &model.params)
    })?
    .to_r())
}

#[extendr]
fn rs_score_cells(
    x: Robj,
    holds_counts: bool,
    projector: Robj,
    params: Robj,
    session: Robj,
) -> Reply {
    let (x, projector, params) = (
        convert::expression(&x)?,
        Projector::from_r(&projector)?,
        Params::from_r(&params)?,
    );
    Ok(run(&session, || {
        Ok(projector.score_cells(x, holds_counts, &params))
    })?
    .to_r())
}

#[extendr]
fn rs_select_outliers(scores: Robj, detected: &[f64], count: usize, session: Robj) -> Reply {
    let scores = convert::matrix(&scores)?;
    Ok(run(&session, || Ok(select_outliers(scores, detected, count)))?.to_r())
}

#[extendr]
fn rs_sample_cells(
    points: Robj,
    strata: Robj,
    size: usize,
    seed: i32,
    params: Robj,
    session: Robj,
) -> Reply {
    let (points, strata, params) = (
        convert::matrix(&points)?,
        Vec::from_r(&strata)?,
        Params::from_r(&params)?,
    );
    Ok(run(&session, || {
        Ok(sample_cells(
            points,
            &strata,
            size,
            convert::seed(seed),
            &params,
        ))
    })?
    .to_r())
}

#[extendr]
fn rs_transform_cells(model: Robj, scores: Robj, anchors: &[i32], session: Robj) -> Reply {
    let (model, scores) = (TrajectoryModel::from_r(&model)?, convert::matrix(&scores)?);
    Ok(run(&session, || {
        model.transform_superset(scores, &indices(anchors))
    })?
    .to_r())
}

#[extendr]
fn rs_predict_cells(model: Robj, scores: Robj, batches: Robj, session: Robj) -> Reply {
    let (model, scores) = (TrajectoryModel::from_r(&model)?, convert::matrix(&scores)?);
    let batches = Option::<Partition>::from_r(&batches)?;
    Ok(run(&session, || model.predict(scores, batches.as_ref()))?.to_r())
}

/// `queries` holds latent coordinates. `reference` holds those of other cells, or the anchors.
#[extendr]
fn rs_extend_values(reference: Robj, queries: Robj, items: Robj, session: Robj) -> Reply {
    let (queries, items) = (
        convert::matrix(&queries)?,
        Vec::<CellValues>::from_r(&items)?,
    );
    let anchors = indices(reference.as_integer_slice().unwrap_or_default());
    let reference = anchors
        .is_empty()
        .then(|| Array2::<f64>::from_r(&reference))
        .transpose()?;
    let extend = || {
        let interpolation = match &reference {
            Some(reference) => Interpolation::new(reference.view(), queries.reborrow()),
            None => Interpolation::from_anchors(queries.reborrow(), &anchors),
        };
        Ok(Vec::from_iter(
            items.iter().map(|item| interpolation.extend(item)),
        ))
    };
    Ok(run(&session, extend)?.to_r())
}

extendr_module! {
    mod projection;
    fn rs_extend_values;
    fn rs_fit_projector;
    fn rs_match_genes;
    fn rs_predict_cells;
    fn rs_sample_cells;
    fn rs_score_cells;
    fn rs_select_outliers;
    fn rs_transform_cells;
}
