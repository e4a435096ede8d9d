//! Similarity, coverage and ambiguity of embeddings, and the fences behind ambiguity.

use escortr_core::evaluate::{
    ambiguous_cells, coverage, evaluate_trajectory, similarity, Coverage, Threshold,
};
use escortr_core::geometry::Arc;
use escortr_core::runtime::batch;
use escortr_core::stats::Boxplot;
use escortr_core::Error;
use extendr_api::prelude::*;

use crate::connectivity::{read_cluster_count, rule};
use crate::convert;
use crate::failure::Reply;
use crate::record::ToR;
use crate::session::run;

/// `settings` are those of `rs_check_embedding()`.
#[extendr]
fn rs_evaluate_trajectories(
    embeddings: List,
    pseudotimes: List,
    clusters: &[i32],
    settings: Robj,
    session: Robj,
) -> Reply {
    let [embeddings, pseudotimes] =
        [embeddings, pseudotimes].map(|list| Vec::from_iter(list.values()));
    let items = Vec::from_iter(
        convert::matrices(&embeddings)?
            .into_iter()
            .zip(convert::matrices(&pseudotimes)?),
    );
    let (clusters, count, rule) = (
        convert::labels(clusters),
        read_cluster_count(&settings)?,
        rule(&settings)?,
    );
    let evaluate = || {
        Ok(batch(&items, |&(points, times)| {
            Ok(evaluate_trajectory(points, times, &clusters, count, &rule))
        }))
    };
    Ok(convert::to_r_batch(run(&session, evaluate)?, |result| {
        result.to_r()
    }))
}

#[extendr]
fn rs_similarity(embedding: Robj, clusters: &[i32], session: Robj) -> Reply {
    let (points, clusters) = (convert::matrix(&embedding)?, convert::labels(clusters));
    let result = run(&session, || Ok(similarity(points, &clusters)))?;
    let strangers = result
        .strangers
        .iter()
        .map(|count| count.map(|count| count as i32));
    Ok(list!(
        strangers = strangers.collect_robj(),
        rate = result.good_rate
    )
    .into())
}

fn coverage_to_r(
    Coverage {
        plane,
        outliers,
        outline,
    }: Coverage,
) -> Robj {
    let of_arcs = |part: fn(&Arc) -> f64| outline.hull.arcs.iter().map(part).collect_robj();
    list!(
        rate = outline.occupied_rate(),
        area = outline.hull.area,
        alpha = outline.alpha,
        plane = RMatrix::new_matrix(plane.len(), 2, |cell, axis| plane[cell][axis]),
        outliers = convert::to_r_indices(&outliers),
        circle = list!(
            x = outline.circle.centre[0],
            y = outline.circle.centre[1],
            radius = outline.circle.radius
        ),
        arcs = list!(
            x = of_arcs(|arc| arc.circle.centre[0]),
            y = of_arcs(|arc| arc.circle.centre[1]),
            radius = of_arcs(|arc| arc.circle.radius),
            from = of_arcs(|arc| arc.from),
            to = of_arcs(|arc| arc.to)
        )
    )
    .into()
}

#[extendr]
fn rs_coverage(embedding: Robj, alpha: Option<f64>, session: Robj) -> Reply {
    let points = convert::matrix(&embedding)?;
    run(&session, || Ok(coverage(points, alpha))).map(coverage_to_r)
}

#[extendr]
fn rs_ambiguous_cells(embedding: Robj, pseudotime: Robj, rule: &str, session: Robj) -> Reply {
    let (points, pseudotime) = (convert::matrix(&embedding)?, convert::matrix(&pseudotime)?);
    let threshold = match rule {
        "neutral" => Threshold::Neutral,
        fence => Threshold::Fence(convert::choice(fence)?),
    };
    Ok(run(&session, || {
        Ok(ambiguous_cells(points, pseudotime, threshold))
    })?
    .to_r())
}

/// `weights` may be empty.
#[extendr]
fn rs_fences(values: &[f64], weights: &[f64], fence: &str, reach: f64, session: Robj) -> Reply {
    let fence = convert::choice(fence)?;
    let (quartiles, fences) = run(&session, || {
        let boxplot = match weights {
            [] => Boxplot::new(values.iter().copied()),
            _ => Boxplot::weighted(values, weights),
        };
        let boxplot = boxplot.ok_or(Error::Input("No value of `x` is left to count.".into()))?;
        Ok((boxplot.quartiles, boxplot.fences(fence, reach)))
    })?;
    Ok(list!(
        quartiles = quartiles,
        lower = *fences.start(),
        upper = *fences.end()
    )
    .into())
}

extendr_module! {
    mod measure;
    fn rs_evaluate_trajectories;
    fn rs_similarity;
    fn rs_coverage;
    fn rs_ambiguous_cells;
    fn rs_fences;
}
