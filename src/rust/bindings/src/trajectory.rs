//! The built-in trajectory fit.

use escortr_core::runtime::batch;
use escortr_core::trajectory::{
    fit_trajectory, mean_pseudotime, orient_pseudotime, scale_pseudotime, Guidance, Settings,
};
use extendr_api::prelude::*;

use crate::convert::{self, field};
use crate::failure::Reply;
use crate::record::{FromR, ToR};
use crate::session::run;

fn settings(list: Robj) -> Reply<Settings> {
    Ok(Settings {
        max_clusters: field(&list, "maxClusters")?,
        degrees_of_freedom: field(&list, "df")?,
        max_iterations: field(&list, "maxit")?,
        tolerance: field(&list, "thresh")?,
        stretch: field(&list, "stretch")?,
        shrink: field(&list, "shrink")?,
    })
}

/// `clusters` is empty when they are to be found.
#[extendr]
fn rs_fit_trajectories(
    embeddings: List,
    clusters: &[i32],
    root: &[i32],
    root_is_one_start: bool,
    ends: Robj,
    choices: List,
    session: Robj,
) -> Reply {
    let embeddings: Vec<Robj> = embeddings.values().collect();
    let embeddings = convert::matrices(&embeddings)?;
    let choices = choices.values().map(settings).collect::<Reply<Vec<_>>>()?;
    let labels = convert::labels(clusters);
    let guidance = Guidance {
        clusters: (!labels.is_empty()).then_some(&labels),
        root: &convert::indices(root),
        root_is_one_start,
        ends: &Vec::from_r(&ends)?,
    };
    let items: Vec<_> = embeddings.into_iter().zip(choices).collect();
    let fits = run(&session, || {
        Ok(batch(&items, |(points, settings)| {
            fit_trajectory(*points, guidance, settings)
        }))
    })?;
    Ok(convert::to_r_batch(fits, |fit| fit.to_r()))
}

#[extendr]
fn rs_mean_pseudotime(pseudotime: Robj) -> Reply {
    let means = mean_pseudotime(convert::matrix(&pseudotime)?).into_iter();
    Ok(means
        .map(|mean| (!mean.is_nan()).then_some(mean))
        .collect_robj())
}

#[extendr]
fn rs_scale_pseudotime(pseudotime: Robj) -> Reply {
    Ok(scale_pseudotime(FromR::from_r(&pseudotime)?).to_r())
}

/// The reversed `pseudotime`, or NULL if it already leads away from `root`.
#[extendr]
fn rs_orient_pseudotime(pseudotime: Robj, root: &[i32]) -> Reply {
    Ok(orient_pseudotime(convert::matrix(&pseudotime)?, &convert::indices(root)).to_r())
}

extendr_module! {
    mod trajectory;
    fn rs_mean_pseudotime;
    fn rs_orient_pseudotime;
    fn rs_scale_pseudotime;
    fn rs_fit_trajectories;
}
