//! From links between pairs of clusters to the groups that they form.

use std::cell::OnceCell;

use petgraph::unionfind::UnionFind;
use rayon::prelude::*;

use super::bridge_cells::{ClusterPair, Probe, Rule, MAX_STRAYS};
use super::path::{path_between, Centre};
use crate::cluster::Partition;
use crate::distance::Space;
use crate::random::Seed;

/// The search for bridge cells is cubic, and sees about this many...
const SEARCH_CELLS: usize = 800;
/// ...but this many of even the rarest cluster.
const MIN_SEARCHED: usize = 50;

#[derive(Debug, Clone, PartialEq)]
pub struct Link {
    pub clusters: [usize; 2],
    pub linked: bool,
    pub probes: Vec<Probe>,
    pub bridge_cells: Vec<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Connectivity {
    pub clusters: Partition,
    /// One for each pair of clusters that are not outlying.
    pub links: Vec<Link>,
    /// Per cluster, its group of linked clusters. `None` marks outlying cells.
    pub groups: Vec<Option<usize>>,
}

/// Applies Escort's rule to every pair.
pub fn link_clusters(space: &dyn Space, clusters: Partition, rule: &Rule) -> Connectivity {
    let members = clusters.members();
    let large: Vec<usize> = (0..members.len())
        .filter(|&c| members[c].len() > rule.outlying_size)
        .collect();
    let share = SEARCH_CELLS as f64 / space.cells() as f64;
    let thinned = |cells: &Vec<usize>| {
        let size = ((share * cells.len() as f64) as usize).max(MIN_SEARCHED);
        Seed(0)
            .sample(cells.len(), size)
            .into_iter()
            .map(|i| cells[i])
            .collect::<Vec<_>>()
    };
    let searched: Vec<Vec<usize>> = members.iter().map(thinned).collect();
    let smallest = large
        .iter()
        .map(|&cluster| searched[cluster].len())
        .min()
        .unwrap_or(0);

    let search = |[a, b]: [usize; 2]| {
        let result = ClusterPair::new(space, &searched[a], &searched[b]).search(rule, smallest);
        Link {
            clusters: [a, b],
            linked: result.linked,
            probes: result.probes,
            bridge_cells: result.bridge_cells,
        }
    };
    let pairs = large
        .iter()
        .flat_map(|&a| large.iter().filter(move |&&b| b > a).map(move |&b| [a, b]));
    let mut links: Vec<Link> = pairs
        .collect::<Vec<_>>()
        .into_par_iter()
        .map(search)
        .collect();

    let mut joined = UnionFind::new(members.len());
    for link in links.iter().filter(|link| link.linked) {
        joined.union(link.clusters[0], link.clusters[1]);
    }
    if rule.follow_paths {
        link_by_paths(space, &clusters, &searched, &mut links, &mut joined);
    }

    let numbered = Partition::new(large.iter().map(|&cluster| joined.find(cluster)));
    let mut groups = vec![None; members.len()];
    large
        .iter()
        .zip(numbered.labels())
        .for_each(|(&cluster, &group)| groups[cluster] = Some(group));
    Connectivity {
        clusters,
        links,
        groups,
    }
}

/// Tries the pairs that are still apart. `searched` holds some cells of each cluster.
fn link_by_paths(
    space: &dyn Space,
    clusters: &Partition,
    searched: &[Vec<usize>],
    links: &mut [Link],
    joined: &mut UnionFind<usize>,
) {
    let sizes = clusters.sizes();
    let centres: Vec<OnceCell<Centre>> = sizes.iter().map(|_| OnceCell::new()).collect();
    let centre = |c: usize| centres[c].get_or_init(|| Centre::new(space, &searched[c]));
    for link in links {
        let [a, b] = link.clusters;
        if joined.equiv(a, b) {
            continue;
        }
        // A bridge may be a small cluster of its own. Larger ones would only pass by.
        let small = sizes[a].min(sizes[b]) / 5;
        let in_play = |&cell: &usize| {
            let cluster = clusters.labels()[cell];
            cluster == a || cluster == b || sizes[cluster] <= small
        };
        let touching = link.bridge_cells.len() > MAX_STRAYS;
        let Some(cells) = path_between(
            centre(a),
            centre(b),
            (0..space.cells()).filter(in_play),
            touching,
        ) else {
            continue;
        };
        let mut on_bridge = vec![0; sizes.len()];
        cells
            .iter()
            .for_each(|&cell| on_bridge[clusters.labels()[cell]] += 1);
        for cluster in (0..sizes.len()).filter(|&c| c == b || 3 * on_bridge[c] >= sizes[c]) {
            joined.union(a, cluster);
        }
        (link.linked, link.bridge_cells) = (true, cells);
    }
}

impl Connectivity {
    pub fn is_connected(&self) -> bool {
        self.groups.iter().flatten().all(|&group| group == 0)
    }

    /// Turns a result on `sample` into one on all cells. Each of them takes the cluster of the
    /// sampled cell that `stand_ins` names.
    pub fn extended(mut self, sample: &[usize], stand_ins: &[usize]) -> Self {
        let in_sample = self.clusters.labels();
        let mut labels: Vec<usize> = stand_ins
            .iter()
            .map(|&stand_in| in_sample[stand_in])
            .collect();
        sample
            .iter()
            .zip(in_sample)
            .for_each(|(&cell, &label)| labels[cell] = label);
        self.clusters = Partition::numbered(labels);

        let renumber = |cell: &mut usize| *cell = sample[*cell];
        for link in &mut self.links {
            link.bridge_cells.iter_mut().for_each(renumber);
            for probe in &mut link.probes {
                renumber(&mut probe.cell);
                probe.bridge_cells.iter_mut().for_each(renumber);
            }
        }
        self
    }
}
