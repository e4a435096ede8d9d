//! Escort's search for the cells that bridge two clusters.

use std::collections::BTreeSet;
use std::ops::Range;

use ndarray::Array2;
use rayon::prelude::*;

use super::overlap::jaccard;
use crate::distance::Space;
use crate::runtime::checkpoint;
use crate::stats::{median, order};

/// A stray's second-nearest neighbour is this many times farther than is usual in its clusters.
const STRAY_ISOLATION: f64 = 4.0;
pub const MAX_STRAYS: usize = 2;

/// Sizes left as `None` follow the smallest cluster, so that they mean the same at any scale.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rule {
    /// Cells with more overlap than this are bridge cells.
    pub cutoff: f64,
    /// How many cells of highest overlap are looked around, on each side.
    pub probes: Option<usize>,
    /// How many of each cluster's cells make up a probe's surroundings.
    pub surroundings: Option<usize>,
    /// Two clusters need more bridge cells than this.
    pub too_few: Option<usize>,
    /// Clusters up to this size are outlying cells.
    pub outlying_size: usize,
    /// Whether an unbroken path of cells links two clusters too.
    pub follow_paths: bool,
    /// Whether to list every bridge cell, or stop at the verdict.
    pub exhaustive: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Probe {
    pub cell: usize,
    pub bridge_cells: Vec<usize>,
}

pub struct Finding {
    pub linked: bool,
    pub probes: Vec<Probe>,
    pub bridge_cells: Vec<usize>,
}

/// Two clusters side by side, with all their distances.
pub struct ClusterPair {
    cells: Vec<usize>,
    first_size: usize,
    distances: Array2<f64>,
}

impl ClusterPair {
    pub fn new(space: &dyn Space, first: &[usize], second: &[usize]) -> Self {
        checkpoint();
        let cells = [first, second].concat();
        let mut distances = Array2::zeros((cells.len(), cells.len()));
        space.block(&cells, &cells, distances.view_mut());
        Self {
            cells,
            first_size: first.len(),
            distances,
        }
    }

    /// `smallest` is the size of the smallest cluster of the data.
    pub fn search(&self, rule: &Rule, smallest: usize) -> Finding {
        let fifth = (smallest as f64 / 5.0).round() as usize;
        let per_side = rule.probes.unwrap_or(fifth.max(10));
        let (surroundings, too_few) = (
            rule.surroundings.unwrap_or(per_side),
            rule.too_few.unwrap_or(fifth),
        );

        let everyone: Vec<usize> = (0..self.cells.len()).collect();
        let overlaps = self.overlaps_among(&everyone);
        let highest = |side: Range<usize>| {
            let rising = order(&overlaps[side.clone()]);
            rising
                .into_iter()
                .rev()
                .take(per_side)
                .map(move |i| side.start + i)
        };
        let probes: Vec<usize> = self.sides().into_iter().flat_map(highest).collect();
        let look_around = |&probe: &usize| {
            let near = self.surroundings(probe, surroundings);
            let cells = near.iter().zip(self.overlaps_among(&near));
            cells
                .filter(|&(_, jaccard)| jaccard > rule.cutoff)
                .map(|(&i, _)| i)
                .collect::<Vec<_>>()
        };

        let (mut bridging, mut result) = (BTreeSet::new(), Vec::new());
        for batch in probes.chunks(if rule.exhaustive { probes.len() } else { 2 }) {
            for (&probe, cells) in batch
                .iter()
                .zip(batch.par_iter().map(look_around).collect::<Vec<_>>())
            {
                result.push(Probe {
                    cell: self.cells[probe],
                    bridge_cells: self.in_space(&cells),
                });
                bridging.extend(cells);
            }
            if bridging.len() > too_few + MAX_STRAYS {
                break;
            }
        }
        let bridging: Vec<usize> = bridging.into_iter().collect();
        let linked = bridging.len() > too_few + MAX_STRAYS
            || bridging.len() > too_few + self.strays(&bridging);
        Finding {
            linked,
            probes: result,
            bridge_cells: self.in_space(&bridging),
        }
    }

    fn sides(&self) -> [Range<usize>; 2] {
        [0..self.first_size, self.first_size..self.cells.len()]
    }

    fn in_space(&self, members: &[usize]) -> Vec<usize> {
        members.iter().map(|&member| self.cells[member]).collect()
    }

    fn distances_from(&self, member: usize) -> &[f64] {
        self.distances
            .row(member)
            .to_slice()
            .expect("standard layout")
    }

    /// Each one's overlap, seeing only `members`, which list the first cluster's cells first.
    fn overlaps_among(&self, members: &[usize]) -> Vec<f64> {
        checkpoint();
        let split = members.partition_point(|&member| member < self.first_size);
        let mut seen = vec![0.0; members.len()];
        let overlap_of = |(position, &member): (usize, &usize)| {
            let distances = self.distances_from(member);
            seen.iter_mut()
                .zip(members)
                .for_each(|(out, &other)| *out = distances[other]);
            let (first, second) = seen.split_at_mut(split);
            let (own, other, itself) = match position < split {
                true => (first, second, position),
                false => (second, first, position - split),
            };
            own.swap(0, itself);
            jaccard(&own[1..], other)
        };
        members.iter().enumerate().map(overlap_of).collect()
    }

    /// The `count` cells of each cluster nearest to `probe`.
    fn surroundings(&self, probe: usize, count: usize) -> Vec<usize> {
        let distances = self.distances_from(probe);
        let nearest = |side: Range<usize>| {
            let mut members: Vec<usize> = side.collect();
            if count < members.len() {
                members
                    .select_nth_unstable_by(count, |&a, &b| distances[a].total_cmp(&distances[b]));
                members.truncate(count);
            }
            members
        };
        self.sides().map(nearest).concat()
    }

    /// A cell alone in a gap is as far from one cluster as from the other, yet joins nothing.
    fn strays(&self, bridging: &[usize]) -> usize {
        let isolation = |member: usize| {
            *self
                .distances_from(member)
                .to_vec()
                .select_nth_unstable_by(2, f64::total_cmp)
                .1
        };
        if bridging.is_empty() {
            return 0;
        }
        let usual = median((0..self.cells.len()).map(isolation));
        bridging
            .iter()
            .filter(|&&member| isolation(member) > STRAY_ISOLATION * usual)
            .count()
    }
}
