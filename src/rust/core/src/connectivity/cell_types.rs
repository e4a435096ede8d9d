//! Step 1a as Escort has it: a few clusters, and its rule for whether each pair touches.

use ndarray::s;

use super::{link_clusters, Connectivity, Rule};
use crate::cluster::{
    consensus_clusters, latent_partition, list_members, Partition, MAX_CONSENSUS_CELLS,
};
use crate::distance::{all_pairs, Condensed, Euclidean, Measure, Workload};
use crate::matrix::{Expression, OwnedExpression};
use crate::neighbors::nearest_among;
use crate::preprocess::LatentSpace;
use crate::random::Seed;
use crate::Result;

const COMPONENTS: usize = 10;
const MAX_GENES: usize = 2000;
const TRAINING_CELLS: usize = 1000;
/// The rule reads most pairs several times, so up to this many cells their distances are kept.
const MAX_KEPT_CELLS: usize = 5000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Clustering {
    Latent { max_clusters: usize },
    Consensus { clusters: usize },
}

pub struct CellTypeOptions {
    pub clustering: Clustering,
    /// A metric over all genes, to judge gaps in place of the states.
    pub measure: Option<Measure>,
    pub rule: Rule,
    pub seed: Seed,
}

/// The cells are in random order. No latent cluster holds cells of two `components`.
pub fn check_cell_types(
    normalised: Expression,
    latent: &LatentSpace,
    components: &[Option<usize>],
    options: &CellTypeOptions,
) -> Result<Connectivity> {
    let CellTypeOptions { rule, seed, .. } = *options;
    let LatentSpace {
        coordinates: states,
        gene_order,
        ..
    } = latent;
    let points = states.slice(s![.., ..COMPONENTS.min(states.ncols())]);
    let clusters = match options.clustering {
        Clustering::Latent { max_clusters } => {
            let signal = states.slice(s![.., ..latent.significant_count]);
            split_at_gaps(
                &latent_partition(signal, max_clusters, TRAINING_CELLS, seed),
                components,
            )
        }
        Clustering::Consensus { clusters } => {
            let training = Vec::from_iter(0..points.nrows().min(MAX_CONSENSUS_CELLS));
            let genes = &gene_order[..MAX_GENES.min(gene_order.len())];
            let selected = OwnedExpression::select(normalised, &training, genes)?;
            let result = consensus_clusters(selected.view(), clusters, seed)?;
            let stand_ins = nearest_among(points.slice(s![..training.len(), ..]), points);
            Partition::new(stand_ins.into_iter().map(|i| result.labels()[i]))
        }
    };
    let Some(measure) = options.measure else {
        return Ok(link_clusters(&Euclidean::new(points), clusters, &rule));
    };
    measure.check_time(normalised, Workload::AllPairs)?;
    let space = measure.metric.space(normalised)?;
    Ok(match space.cells() <= MAX_KEPT_CELLS {
        true => link_clusters(
            &Condensed::new(&all_pairs(&*space), space.cells()),
            clusters,
            &rule,
        ),
        false => link_clusters(&*space, clusters, &rule),
    })
}

/// The best silhouette overlooks rare types. A cluster's few cells in another's group join that one.
fn split_at_gaps(clusters: &Partition, groups: &[Option<usize>]) -> Partition {
    let sizes = clusters.sizes();
    let mut labels = clusters.labels().to_vec();
    let mut homes = vec![None; sizes.len()];
    for (group, cells) in list_members(groups).iter().enumerate() {
        let mut shared = vec![0; sizes.len()];
        cells.iter().for_each(|&cell| shared[labels[cell]] += 1);
        let commonest = crate::stats::argmax(shared.iter().map(|&count| count as f64));
        let at_home = |c: usize| 2 * shared[c] > sizes[c] || 5 * shared[c] > cells.len();
        for &cell in cells {
            let cluster = if at_home(labels[cell]) {
                labels[cell]
            } else {
                commonest
            };
            labels[cell] = group * sizes.len() + cluster;
            homes[cluster].get_or_insert(labels[cell]);
        }
    }
    for cell in (0..labels.len()).filter(|&cell| groups[cell].is_none()) {
        labels[cell] = homes[labels[cell]].unwrap_or(labels[cell]);
    }
    Partition::new(labels)
}
