//! Steps 1a and 2: whether clusters touch.

use escortr_core::cluster::{latent_clusters, LatentOptions, Partition, Scale};
use escortr_core::connectivity::{
    check_embedding, link_clusters, overlap, ClusterCount, Connectivity, Link, Probe, Rule,
};
use escortr_core::distance::Condensed;
use extendr_api::prelude::*;

use crate::convert::{self, field, to_r_indices};
use crate::failure::Reply;
use crate::session::run;

pub fn rule(settings: &Robj) -> Reply<Rule> {
    Ok(Rule {
        cutoff: field(settings, "cutoff")?,
        probes: field(settings, "checkcells")?,
        surroundings: field(settings, "checksize")?,
        too_few: field(settings, "connectedCells")?,
        outlying_size: field(settings, "outlying_size")?,
        follow_paths: field(settings, "follow_paths")?,
        exhaustive: field(settings, "exhaustive")?,
    })
}

fn scale(pseudocount: Option<f64>) -> Scale {
    pseudocount.map_or(Scale::Normalised, |pseudocount| Scale::Counts {
        pseudocount,
    })
}

fn to_r_link(link: &Link) -> Robj {
    let probes = link.probes.iter().map(|probe| probe.cell as i32 + 1);
    let found_by = |probe: &Probe| to_r_indices(&probe.bridge_cells);
    list!(
        clusters = to_r_indices(&link.clusters),
        linked = link.linked,
        bridge_cells = to_r_indices(&link.bridge_cells),
        probes = probes.collect_robj(),
        found_by_probe = List::from_values(link.probes.iter().map(found_by))
    )
    .into()
}

pub fn to_r_connectivity(result: Connectivity) -> Robj {
    list!(
        connected = result.is_connected(),
        clusters = to_r_indices(result.clusters.labels()),
        groups = convert::to_r_labels(&result.groups),
        links = List::from_values(result.links.iter().map(to_r_link))
    )
    .into()
}

#[extendr]
fn rs_latent_clusters(x: Robj, settings: Robj, seed: i32, session: Robj) -> Reply {
    let x = convert::expression(&x)?;
    let batches: Option<Vec<i32>> = field(&settings, "batches")?;
    let options = LatentOptions {
        scale: scale(field(&settings, "pseudocount")?),
        max_clusters: field(&settings, "clust.max")?,
        training_cells: field(&settings, "trainingSetSize")?,
        nuisance_share: field(&settings, "cor.thresh")?,
        batches: batches.map(|labels| Partition::new(convert::indices(&labels))),
        without_outliers: field(&settings, "outlier.filter")?,
    };
    let cells: Vec<usize> = (0..x.cells()).collect();
    let result = run(&session, || {
        Ok(latent_clusters(x, &cells, &options, convert::seed(seed)))
    })?;
    Ok(to_r_indices(result.labels()))
}

pub fn read_cluster_count(settings: &Robj) -> Reply<ClusterCount> {
    let at_most = ClusterCount::AtMost(field(settings, "max.nc")?);
    Ok(field::<Option<usize>>(settings, "K")?.map_or(at_most, ClusterCount::Exactly))
}

#[extendr]
fn rs_check_embedding(embedding: Robj, settings: Robj, session: Robj) -> Reply {
    let (points, count, rule) = (
        convert::matrix(&embedding)?,
        read_cluster_count(&settings)?,
        rule(&settings)?,
    );
    run(&session, || Ok(check_embedding(points, count, &rule))).map(to_r_connectivity)
}

/// `distances` is a `dist`, and `labels` run from one without a gap.
#[extendr]
fn rs_link_clusters(distances: &[f64], labels: &[i32], settings: Robj, session: Robj) -> Reply {
    let (space, rule) = (Condensed::new(distances, labels.len()), rule(&settings)?);
    let clusters = Partition::numbered(convert::indices(labels));
    run(&session, || Ok(link_clusters(&space, clusters, &rule))).map(to_r_connectivity)
}

/// The signed overlap of each pair of vectors: negative if the other cluster is nearer.
#[extendr]
fn rs_overlaps(within: List, between: List, session: Robj) -> Reply {
    let (within, between): (Vec<Robj>, Vec<Robj>) =
        (within.values().collect(), between.values().collect());
    let pairs: Vec<_> = within
        .iter()
        .zip(&between)
        .filter_map(|(w, b)| w.as_real_slice().zip(b.as_real_slice()))
        .collect();
    let result: Vec<_> = run(&session, || {
        Ok(pairs.iter().map(|(w, b)| overlap(w, b)).collect())
    })?;
    Ok(result
        .iter()
        .map(|o| {
            if o.nearer_to_other {
                -o.jaccard
            } else {
                o.jaccard
            }
        })
        .collect_robj())
}

extendr_module! {
    mod connectivity;
    fn rs_check_embedding;
    fn rs_latent_clusters;
    fn rs_link_clusters;
    fn rs_overlaps;
}
