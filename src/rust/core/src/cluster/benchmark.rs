//! How well clustering on one metric recovers known populations (Watson et al. 2022).

use ndarray::s;
use rayon::prelude::*;

use super::{agreement, leiden_with_count, Agreement, Graph, Linkage, Partition, Tree};
use crate::distance::{all_pairs, silhouettes, Space};
use crate::neighbors::{nearest_in, Search};
use crate::random::Seed;
use crate::Result;

pub enum Clustering {
    /// A run per neighbourhood size and repeat, with the repeats varying fastest.
    Leiden {
        neighbors: Vec<usize>,
        repeats: usize,
        tries: usize,
    },
    /// One run, which holds all distances.
    AverageLinkage,
}

pub struct Recovery {
    pub agreement: Agreement,
    pub resolution: Option<f64>,
    pub silhouette: Option<f64>,
}

struct Run {
    partition: Partition,
    resolution: Option<f64>,
}

/// A run is `None` if it never gave as many clusters as `truth` has.
pub fn recover_populations(
    space: &dyn Space,
    truth: &Partition,
    clustering: &Clustering,
    with_silhouette: bool,
    seed: Seed,
) -> Result<Vec<Option<Recovery>>> {
    let runs = cluster(space, truth.count(), clustering, seed);
    let partitions: Vec<&Partition> = runs.iter().flatten().map(|run| &run.partition).collect();
    let widths = with_silhouette.then(|| silhouettes(space, &partitions));
    let mut widths = widths.into_iter().flatten();
    let mut score = |run: Run| {
        Ok(Recovery {
            agreement: agreement(truth, &run.partition)?,
            resolution: run.resolution,
            silhouette: widths.next(),
        })
    };
    runs.into_iter()
        .map(|run| run.map(&mut score).transpose())
        .collect()
}

fn cluster(
    space: &dyn Space,
    count: usize,
    clustering: &Clustering,
    seed: Seed,
) -> Vec<Option<Run>> {
    let Clustering::Leiden {
        neighbors,
        repeats,
        tries,
    } = clustering
    else {
        let tree = Tree::new(all_pairs(space), space.cells(), Linkage::Average);
        return vec![Some(Run {
            partition: tree.cut(count),
            resolution: None,
        })];
    };
    let most = neighbors.iter().copied().max().unwrap_or(0);
    let nearest = nearest_in(space, most, Search::Fast(seed)).index;
    let runs = neighbors.par_iter().flat_map(|&size| {
        let graph = Graph::from_neighbors(nearest.slice(s![.., ..size]));
        let run = move |repeat| {
            let result = leiden_with_count(&graph, count, *tries, seed.child(repeat))?;
            Some(Run {
                partition: result.partition,
                resolution: Some(result.resolution),
            })
        };
        (0..*repeats).into_par_iter().with_max_len(1).map(run)
    });
    runs.collect()
}
