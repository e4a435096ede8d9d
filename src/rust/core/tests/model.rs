//! The model from counts to a selection and a prediction, with no R.

use escortr_core::cluster::Partition;
use escortr_core::graph::Verdict;
use escortr_core::matrix::{log_normalise, Expression};
use escortr_core::model::TrajectoryModel;
use escortr_core::preprocess::{Annotations, Dataset, LatentSpace};
use escortr_core::projection::Interpolation;
use escortr_core::random::Seed;
use escortr_core::selection::Candidate;
use escortr_core::simulate::{self, CellTruth, Design, Sequencing};
use escortr_core::stats::{argmin, standardised, unit_ranks};
use escortr_core::topology::Shape;
use escortr_core::trajectory::{fit_trajectory, mean_pseudotime, Guidance, Settings};
use escortr_core::Params;
use ndarray::{s, Array2};

const GENES: usize = 600;

/// Log-normalised values of cells in two batches that lie wholly apart.
fn simulate_cells(
    topology: simulate::Topology,
    populations: usize,
    seed: u64,
) -> (Vec<f64>, Vec<CellTruth>) {
    let design = Design {
        cells: 600,
        genes: GENES,
        topology,
        proportions: vec![1.0; populations],
        bridge: 0.0,
        rare: 0.0,
        effect: 1.2,
        informative: 0.3,
        batches: 2,
        batch_effect: 0.5,
    };
    let sequencing = Sequencing {
        depth: 2000.0,
        depth_sd: 0.3,
        dispersion: 0.2,
        dropout: 0.0,
    };
    let made = simulate::simulate(&design, &sequencing, Seed(seed)).unwrap();
    let mut counts = vec![0.0; GENES * design.cells];
    for (dense, cell) in counts.chunks_mut(GENES).zip(&made.counts) {
        cell.genes
            .iter()
            .zip(&cell.counts)
            .for_each(|(&gene, &count)| dense[gene as usize] = count.into());
    }
    let mut values = counts.clone();
    log_normalise(Expression::dense(GENES, design.cells, &counts), &mut values);
    (values, made.truth)
}

fn fit_model(values: &[f64], truth: &[CellTruth], root: &[usize]) -> TrajectoryModel {
    let batches = Vec::from_iter(truth.iter().map(|cell| cell.batch));
    let annotations = Annotations {
        batches: Some(&batches),
        gene_classes: &[None; GENES],
        ..Annotations::default()
    };
    let dataset = Dataset::new(Expression::dense(GENES, truth.len(), values), annotations).unwrap();
    let space = LatentSpace::fit(&dataset, &Params::default());
    let mut model = TrajectoryModel::new(&dataset, &space, Params::default()).unwrap();
    model.fit_trajectory(&dataset, &space, root, &[]).unwrap();
    model
}

fn get_pseudotime(model: &TrajectoryModel) -> Array2<f64> {
    model.restore_order(
        model
            .get_inference()
            .unwrap()
            .pseudotime
            .split_by_lineage()
            .view(),
    )
}

fn correlate_with_truth(pseudotime: &Array2<f64>, truth: &[CellTruth]) -> f64 {
    let rank = |values: &[f64]| standardised(unit_ranks(values).view());
    let times = Vec::from_iter(truth.iter().map(|cell| cell.time.unwrap()));
    rank(&mean_pseudotime(pseudotime.view())).dot(&rank(&times))
}

fn find_root(truth: &[CellTruth]) -> [usize; 1] {
    [argmin(truth.iter().map(|cell| cell.time.unwrap()))]
}

#[test]
fn each_shape_gets_its_verdict_through_a_batch_effect() {
    use simulate::Topology::{Discrete, Linear};
    let shapes = [
        (Linear, 3, Verdict::Trajectory),
        (Discrete, 3, Verdict::Disconnected),
        (Discrete, 1, Verdict::Homogeneous),
    ];
    for (seed, (topology, populations, verdict)) in (1..=6).zip(shapes.into_iter().cycle()) {
        let (values, truth) = simulate_cells(topology, populations, seed);
        assert_eq!(fit_model(&values, &truth, &[]).components.verdict, verdict);
    }
}

#[test]
fn a_bifurcation_is_fitted_scored_and_rerooted() {
    let (values, truth) = simulate_cells(simulate::Topology::Branching, 3, 1);
    let root = find_root(&truth);
    let model = fit_model(&values, &truth, &root);
    assert_eq!(model.get_topology().unwrap().leaves.count(), 3);
    assert_eq!(
        model
            .get_inference()
            .unwrap()
            .principal_graph
            .classify_components(),
        [Shape::Tree]
    );
    assert!(correlate_with_truth(&get_pseudotime(&model), &truth) > 0.95);

    let embedding = model.restore_order(model.graph.coordinates.slice(s![.., ..2]));
    let guidance = Guidance {
        root: &root,
        ..Guidance::default()
    };
    let curves = fit_trajectory(embedding.view(), guidance, &Settings::default()).unwrap();
    let pseudotimes = [
        get_pseudotime(&model),
        curves.pseudotime,
        Seed(2).normal_matrix(truth.len(), 1),
    ];
    let candidates = pseudotimes.map(|pseudotime| Candidate {
        pseudotime,
        refits: Vec::new(),
        keeps_direction: false,
        has_fates: false,
    });
    let scores = model.select(candidates.to_vec()).unwrap().scores;
    assert_eq!(
        Vec::from_iter(scores.iter().map(|score| score.is_recommended)),
        [true, true, false]
    );

    let mut rerooted = fit_model(&values, &truth, &[(root[0] + 1) % truth.len()]);
    rerooted.reroot(&root).unwrap();
    assert_eq!(rerooted, model);
}

#[test]
fn an_unseen_batch_is_projected() {
    let (values, truth) = simulate_cells(simulate::Topology::Linear, 3, 1);
    let select_batch = |batch: usize| {
        let cells = values
            .chunks(GENES)
            .zip(&truth)
            .filter(|(_, cell)| cell.batch == batch);
        (
            Vec::from_iter(cells.clone().flat_map(|(values, _)| values).copied()),
            Vec::from_iter(cells.map(|(_, cell)| *cell)),
        )
    };
    let [(reference, reference_truth), (query, query_truth)] = [0, 1].map(select_batch);
    let model = fit_model(&reference, &reference_truth, &find_root(&reference_truth));
    let rows = Vec::from_iter((0..GENES).map(Some));
    let projector = model
        .get_latent()
        .unwrap()
        .match_genes(&rows, GENES, &model.params)
        .unwrap();
    let scores = projector.score_cells(
        Expression::dense(GENES, query_truth.len(), &query),
        false,
        &model.params,
    );
    let prediction = model
        .predict(
            scores.view(),
            Some(&Partition::numbered(vec![0; query_truth.len()])),
        )
        .unwrap();
    let coordinates = model.restore_order(model.graph.coordinates.view());
    let pseudotime = Interpolation::new(coordinates.view(), prediction.coordinates.view())
        .interpolate(get_pseudotime(&model).view());
    assert!(correlate_with_truth(&pseudotime, &query_truth) > 0.95);
    assert!(20 * prediction.is_outlier.iter().filter(|&&flag| flag).count() < query_truth.len());
}
