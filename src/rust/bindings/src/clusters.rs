//! Leiden clusters, their agreement with labels, and the benchmark of metrics.

use escortr_core::cluster::{
    agreement, leiden, leiden_with_count, recover_populations, Agreement, Clustering, Graph,
    Partition, Recovery,
};
use escortr_core::distance::{Euclidean, Metric, Space};
use escortr_core::embed::Coordinates;
use escortr_core::stats::rank_tests;
use extendr_api::prelude::*;

use crate::convert::{self, field};
use crate::failure::Reply;
use crate::session::run;

/// `links` holds each cell's neighbours (cells x k) or, if `weighted`, an adjacency matrix.
/// If no resolution gives `clusters`, the reply has only the graph's number of `components`.
#[extendr]
fn rs_leiden(links: Robj, weighted: bool, settings: Robj, seed: i32, session: Robj) -> Reply {
    let graph = if weighted {
        let weights = convert::expression(&links)?;
        run(&session, || Ok(Graph::from_adjacency(weights)))?
    } else {
        let index = convert::matrix(&links)?.mapv(|cell| cell as u32 - 1);
        run(&session, || Ok(Graph::from_neighbors(index.view())))?
    };
    let resolution = field(&settings, "resolution")?;
    let count: Option<usize> = field(&settings, "clusters")?;
    let (tries, seed) = (field(&settings, "tries")?, convert::seed(seed));
    let result = run(&session, || {
        Ok(match count {
            Some(count) => leiden_with_count(&graph, count, tries, seed),
            None => Some(leiden(&graph, resolution, seed)),
        })
    })?;
    let reply = match result {
        Some(result) => list!(
            labels = convert::to_r_indices(result.partition.labels()),
            resolution = result.resolution,
            modularity = result.modularity
        ),
        None => list!(components = graph.components() as i32),
    };
    Ok(reply.into())
}

fn to_r_agreement(scores: Agreement) -> List {
    list!(
        psi = scores.psi,
        ari = scores.ari,
        ami = scores.ami,
        nmi = scores.nmi,
        fowlkes_mallows = scores.fowlkes_mallows,
        homogeneity = scores.homogeneity,
        completeness = scores.completeness,
        jaccard = scores.jaccard
    )
}

#[extendr]
fn rs_compare_clusters(a: &[i32], b: &[i32], session: Robj) -> Reply {
    let [a, b] = [a, b].map(|labels| Partition::new(convert::indices(labels)));
    Ok(to_r_agreement(run(&session, || agreement(&a, &b))?).into())
}

/// A list of scores per run, or NULL for a run that never gave the right number of clusters.
#[extendr]
fn rs_benchmark_metric(
    x: Robj,
    labels: &[i32],
    metric: &str,
    design: Robj,
    session: Robj,
) -> Reply {
    let (x, metric) = (convert::expression(&x)?, convert::choice::<Metric>(metric)?);
    let truth = Partition::new(convert::indices(labels));
    let clustering = match field(&design, "leiden")? {
        true => Clustering::Leiden {
            neighbors: field::<Vec<i32>>(&design, "k")?
                .iter()
                .map(|&k| k as usize)
                .collect(),
            repeats: field(&design, "seeds")?,
            tries: field(&design, "tries")?,
        },
        false => Clustering::AverageLinkage,
    };
    let silhouette = field(&design, "silhouette")?;
    let seed = convert::seed(field(&design, "seed")?);
    let components: Option<i32> = field(&design, "components")?;
    let recover =
        |space: &dyn Space| recover_populations(space, &truth, &clustering, silhouette, seed);
    let runs = run(&session, || match components {
        Some(count) => {
            let points = Coordinates::new(x, metric, count as usize, seed)?.points;
            recover(&Euclidean::new(points.view()))
        }
        None => recover(&*metric.space(x)?),
    })?;
    let scores = |run: Recovery| {
        let agreement = to_r_agreement(run.agreement);
        list!(
            agreement,
            silhouette = run.silhouette,
            resolution = run.resolution
        )
        .into()
    };
    let reply = |run: Option<Recovery>| run.map_or_else(|| Robj::from(()), scores);
    Ok(List::from_values(runs.into_iter().map(reply)).into())
}

#[extendr]
fn rs_rank_tests(groups: List, session: Robj) -> Reply {
    let groups = groups.values().map(Vec::<f64>::try_from);
    let groups = groups.collect::<std::result::Result<Vec<_>, _>>()?;
    let groups: Vec<&[f64]> = groups.iter().map(Vec::as_slice).collect();
    let tests = run(&session, || Ok(rank_tests(&groups)))?;
    Ok(list!(
        statistic = tests.kruskal_wallis.statistic,
        p = tests.kruskal_wallis.p_value,
        dunn_z = tests.dunn.iter().map(|test| test.statistic).collect_robj(),
        dunn_p = tests.dunn.iter().map(|test| test.p_value).collect_robj()
    )
    .into())
}

extendr_module! {
    mod clusters;
    fn rs_benchmark_metric;
    fn rs_compare_clusters;
    fn rs_leiden;
    fn rs_rank_tests;
}
