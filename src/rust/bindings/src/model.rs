//! Fitting, rerooting and reading a trajectory model.

use escortr_core::cluster::Partition;
use escortr_core::connectivity::{check_cell_types, CellTypeOptions, Clustering};
use escortr_core::correction::TimeRanges;
use escortr_core::genes::rank_genes;
use escortr_core::graph::Verdict;
use escortr_core::homogeneity::{signal_share, MAX_TESTED_CELLS};
use escortr_core::inference::{draw_trajectory, select_embedding, FateProbabilities};
use escortr_core::model::TrajectoryModel;
use escortr_core::params::GRAPH_METRICS;
use escortr_core::preprocess::{Annotations, Dataset, LatentSpace};
use escortr_core::topology::PrincipalGraph;
use escortr_core::trajectory::{reroot, Settings};
use escortr_core::Params;
use extendr_api::prelude::*;
use ndarray::Array2;

use crate::connectivity::{rule, to_r_connectivity};
use crate::convert::{self, field};
use crate::distance::chosen_measure;
use crate::failure::Reply;
use crate::genes::{read_gene_classes, to_r_genes};
use crate::record::{read_field, FromR, ToR};
use crate::session::run;

fn read_cell_type_options(settings: &Robj) -> Reply<CellTypeOptions> {
    Ok(CellTypeOptions {
        clustering: match field(settings, "K")? {
            Some(clusters) => Clustering::Consensus { clusters },
            None => Clustering::Latent {
                max_clusters: field(settings, "clust.max")?,
            },
        },
        measure: chosen_measure(settings)?,
        rule: rule(settings)?,
        seed: convert::seed(field(settings, "seed")?),
    })
}

/// Escort's permutation test of `genes`, or else of the `gene_count` most variable ones.
struct SignalTest {
    genes: Option<Vec<usize>>,
    gene_count: usize,
    permutations: usize,
    seed: usize,
}
crate::record::record!(input SignalTest { genes; gene_count, permutations, seed });

/// `annotations` describes the cells and genes of `x`. `request` says what to compute beyond the
/// verdict: Escort's `cell_types` check and `signal` test, and with `fits_trajectory` the rest.
#[extendr]
fn rs_fit_model(x: Robj, annotations: Robj, request: Robj, params: Robj, session: Robj) -> Reply {
    let (x, params) = (convert::expression(&x)?, Params::from_r(&params)?);
    let detected: Option<Vec<f64>> = read_field(&annotations, "detected")?;
    let batches: Option<Vec<usize>> = read_field(&annotations, "batches")?;
    let time_points: Option<Vec<Option<usize>>> = read_field(&annotations, "time_points")?;
    let covariates: Option<Array2<f64>> = read_field(&annotations, "covariates")?;
    let space: Option<Array2<f64>> = read_field(&annotations, "space")?;
    let labels: Vec<Partition> = read_field(&annotations, "labels")?;
    let root: Vec<usize> = read_field(&annotations, "root")?;
    let ends: Vec<Vec<usize>> = read_field(&annotations, "ends")?;
    let annotations = Annotations {
        detected: detected.as_deref(),
        batches: batches.as_deref(),
        time_points: time_points.as_deref(),
        covariates: covariates.as_ref().map(|matrix| matrix.view()),
        space: space.as_ref().map(|matrix| matrix.view()),
        gene_classes: &read_gene_classes(&field(&annotations, "genes")?)?,
        corrections: read_field(&annotations, "corrections")?,
    };
    let cell_types = field::<Robj>(&request, "cell_types")?;
    let cell_types = (!cell_types.is_null())
        .then(|| read_cell_type_options(&cell_types))
        .transpose()?;
    let signal: Option<SignalTest> = read_field(&request, "signal")?;
    let [fits_trajectory, force] = [
        field(&request, "fits_trajectory")?,
        field::<bool>(&request, "force")?,
    ];

    let (model, space, verdicts, scores, connectivity, signal) = run(&session, || {
        let dataset = Dataset::new(x, annotations)?;
        let space = LatentSpace::fit(&dataset, &params);
        let mut model = TrajectoryModel::new(&dataset, &space, params.clone())?;
        if fits_trajectory && (force || model.components.verdict == Verdict::Trajectory) {
            model.fit_trajectory(&dataset, &space, &root, &ends)?;
        }
        let (components, order) = (&model.components, &model.order);
        let verdicts = fits_trajectory
            .then(|| components.classify(&dataset, &params))
            .transpose()?;
        let score = |labels: &Partition| {
            components
                .score_annotation(&Partition::numbered(order.gather(labels.labels())), &params)
        };
        let scores = Vec::from_iter(labels.iter().map(score));
        let check =
            |options| check_cell_types(dataset.values(), &space, &components.labels, &options);
        let connectivity = cell_types
            .map(check)
            .transpose()?
            .map(|result| result.extended(&order.indices, &order.invert().indices));
        let signal = signal.map(|test| {
            let genes = test.genes.unwrap_or_else(|| {
                rank_genes(&space.gene_variances)
                    .into_iter()
                    .take(test.gene_count)
                    .collect()
            });
            let cells = x.of_cells(&order.indices[..x.cells().min(MAX_TESTED_CELLS)]);
            signal_share(
                cells,
                &genes,
                test.permutations,
                convert::seed(test.seed as i32),
            )
        });
        Ok((model, space, verdicts, scores, connectivity, signal))
    })?;
    Ok(list!(
        model = model.to_r(),
        genes = to_r_genes(&space.gene_variances),
        gene_order = space.gene_order.to_r(),
        nuisance = model.restore_order(space.nuisance.view()).to_r(),
        removed = space.removed.to_r(),
        component_verdicts = verdicts.to_r(),
        annotation_scores = scores.to_r(),
        connectivity = Nullable::from(connectivity.map(to_r_connectivity)),
        signal_fraction = signal
    )
    .into())
}

#[extendr]
fn rs_refit_model(model: Robj, x: Robj, gene_order: &[i32], cells: &[i32], session: Robj) -> Reply {
    let (model, x) = (TrajectoryModel::from_r(&model)?, convert::expression(&x)?);
    let [gene_order, cells] = [gene_order, cells].map(convert::indices);
    Ok(run(&session, || model.refit(x, &gene_order, &cells))?.to_r())
}

/// The new `priors` and `inference` of `model`, and each of `pseudotimes` from `root`, or NULL.
#[extendr]
fn rs_reroot_model(model: Robj, root: &[i32], pseudotimes: Robj, session: Robj) -> Reply {
    let (mut model, root) = (TrajectoryModel::from_r(&model)?, convert::indices(root));
    let pseudotimes = Vec::<Array2<f64>>::from_r(&pseudotimes)?;
    let pseudotimes = run(&session, || {
        model.reroot(&root)?;
        Ok(Vec::from_iter(
            pseudotimes
                .iter()
                .map(|pseudotime| reroot(pseudotime.view(), &root)),
        ))
    })?;
    Ok(list!(
        priors = model.priors.to_r(),
        inference = model.inference.to_r(),
        pseudotimes = pseudotimes.to_r()
    )
    .into())
}

/// The model's trajectory on the best of `embeddings`. `cell_weights` is the number of cells that
/// each stands for, by which the `fractions` of the fates are weighted.
#[extendr]
fn rs_draw_model(
    model: Robj,
    embeddings: Robj,
    clusters: &[i32],
    cell_weights: &[f64],
    session: Robj,
) -> Reply {
    let (model, embeddings) = (
        TrajectoryModel::from_r(&model)?,
        Vec::<Array2<f64>>::from_r(&embeddings)?,
    );
    let (order, inference) = (&model.order, model.get_inference()?);
    let clusters = convert::labels(clusters);
    let (index, mut trajectory) = run(&session, || {
        let embeddings = Vec::from_iter(
            embeddings
                .iter()
                .map(|points| order.gather_rows(points.view())),
        );
        let views = Vec::from_iter(embeddings.iter().map(|points| points.view()));
        let index = select_embedding(&inference.pseudotime, &views);
        Ok((
            index,
            draw_trajectory(
                &inference.pseudotime,
                views[index],
                &order.gather(&clusters),
                &model.params,
            ),
        ))
    })?;
    trajectory.clusters = clusters;
    trajectory.pseudotime = model.restore_order(trajectory.pseudotime.view());
    trajectory.weights = model.restore_order(trajectory.weights.view());
    Ok(list!(
        embedding = index.to_r(),
        trajectory = trajectory.to_r(),
        fates = model.restore_order(inference.fates.values.view()).to_r(),
        fractions = inference.fates.average(&order.gather(cell_weights)).to_r()
    )
    .into())
}

#[extendr]
fn rs_select_candidates(model: Robj, candidates: Robj, session: Robj) -> Reply {
    let (model, candidates) = (TrajectoryModel::from_r(&model)?, Vec::from_r(&candidates)?);
    Ok(run(&session, || model.select(candidates))?.to_r())
}

#[extendr]
fn rs_solve_fates(model: Robj, pseudotime: Robj, session: Robj) -> Reply {
    let model = TrajectoryModel::from_r(&model)?;
    let pseudotime = model.order.gather_rows(convert::matrix(&pseudotime)?);
    let fates = run(&session, || {
        FateProbabilities::from_pseudotime(&model.graph, pseudotime.view(), &model.params)
    })?;
    Ok(model.restore_order(fates.values.view()).to_r())
}

#[extendr]
fn rs_classify_components(graph: Robj) -> Reply {
    let graph = PrincipalGraph::from_r(&graph)?;
    Ok(list!(
        components = graph.find_components().to_r(),
        shapes = graph.classify_components().to_r()
    )
    .into())
}

/// Whether every pair of the model's batches shares a time point.
#[extendr]
fn rs_batches_share_time(batches: Robj, time_points: Robj, params: Robj) -> Reply<bool> {
    let (batches, time_points) = (Partition::from_r(&batches)?, Vec::from_r(&time_points)?);
    Ok(TimeRanges::new(&batches, Some(&time_points)).all_overlap(&Params::from_r(&params)?))
}

#[extendr]
fn rs_check_params(params: Robj, session: Robj) -> Reply<()> {
    drop(session);
    Params::from_r(&params).map(drop)
}

#[extendr]
fn rs_get_defaults() -> List {
    let curves = Settings::default();
    list!(
        params = Params::default().to_r(),
        graph_metrics = GRAPH_METRICS
            .iter()
            .map(|metric| metric.to_string())
            .collect_robj(),
        curves = list!(
            df = curves.degrees_of_freedom,
            maxClusters = curves.max_clusters as f64,
            maxit = curves.max_iterations as f64,
            thresh = curves.tolerance,
            stretch = curves.stretch,
            shrink = curves.shrink
        )
    )
}

extendr_module! {
    mod model;
    fn rs_batches_share_time;
    fn rs_classify_components;
    fn rs_check_params;
    fn rs_draw_model;
    fn rs_fit_model;
    fn rs_get_defaults;
    fn rs_refit_model;
    fn rs_reroot_model;
    fn rs_select_candidates;
    fn rs_solve_fates;
}
