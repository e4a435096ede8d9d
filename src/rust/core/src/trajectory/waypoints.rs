//! The clusters that a tree is laid through, and the tree.

use ndarray::{Array2, ArrayView2, Axis};

use super::tree::{lineages, Lineage};
use super::Guidance;
use crate::cluster::{list_members, nearest_centres};
use crate::geometry::{take_rows, Moments};
use crate::linalg::all_eigen;
use crate::neighbors::nearest_across;
use crate::stats::{argmax, argmin};
use crate::{Error, Result};

/// More clusters than a mixture is ever given cut a path across as well as along.
const FINE_CLUSTERING: usize = 9;
/// A twig of such clusters that reaches less than this share of the longest lineage is no lineage.
const MIN_TWIG: f64 = 0.15;
/// A small cluster is scattered if it spreads over this share of all cells' variance...
const SCATTERED_VARIANCE: f64 = 0.5;
/// ...and under this share of its cells' neighbours are its own.
const SCATTERED_NEIGHBOURS: f64 = 0.15;

pub struct Waypoints {
    /// Per cell. `None` for a cell that does not shape the tree.
    pub labels: Vec<Option<usize>>,
    /// Per waypoint, the cluster that it is, or is part of.
    pub clusters: Vec<usize>,
    pub moments: Vec<Moments>,
    pub lineages: Vec<Lineage>,
}

impl Waypoints {
    pub fn new(
        points: ArrayView2<f64>,
        labels: &[Option<usize>],
        guidance: Guidance,
    ) -> Result<Self> {
        let members = list_members(labels);
        let mut result = Self {
            labels: labels.to_vec(),
            clusters: (0..members.len()).collect(),
            moments: Vec::new(),
            lineages: Vec::new(),
        };
        result.measure(points);
        let is_named = |cluster| {
            let mut sets = guidance
                .ends
                .iter()
                .map(Vec::as_slice)
                .chain([guidance.root]);
            sets.any(|cells| result.commonest(points, cells) == Some(cluster))
        };
        let is_kept =
            |&c: &usize| is_named(c) || !is_scattered(points, &members[c], &result.moments[c]);
        let kept: Vec<usize> = (0..members.len()).filter(is_kept).collect();
        if guidance.clusters.is_some() && !kept.is_empty() {
            result.keep(points, &kept);
        }
        result.give_ends_their_own(points, guidance)?;
        result.connect(points, guidance);
        if !guidance.root_is_one_start {
            result.check_one_start(guidance.root)?;
        }
        if guidance.clusters.is_none() {
            result.split_dead_end(points, guidance);
        } else if members.len() > FINE_CLUSTERING {
            result.prune(points, guidance);
        }
        Ok(result)
    }

    pub fn centres(&self) -> Array2<f64> {
        let means: Vec<_> = self
            .moments
            .iter()
            .map(|cluster| cluster.mean.view())
            .collect();
        ndarray::stack(Axis(0), &means).expect("equal lengths")
    }

    fn measure(&mut self, points: ArrayView2<f64>) {
        let of = |cells: &Vec<usize>| Moments::of(take_rows(points, cells).view());
        self.moments = list_members(&self.labels).iter().map(of).collect();
    }

    fn keep(&mut self, points: ArrayView2<f64>, kept: &[usize]) {
        for label in &mut self.labels {
            *label = label.and_then(|old| kept.binary_search(&old).ok());
        }
        self.clusters = kept.iter().map(|&old| self.clusters[old]).collect();
        self.measure(points);
    }

    fn split_off(&mut self, points: ArrayView2<f64>, from: usize, cells: &[usize]) {
        cells
            .iter()
            .for_each(|&cell| self.labels[cell] = Some(self.clusters.len()));
        self.clusters.push(self.clusters[from]);
        self.measure(points);
    }

    /// The waypoint that holds most of `cells`. An unclustered cell votes for the nearest.
    fn commonest(&self, points: ArrayView2<f64>, cells: &[usize]) -> Option<usize> {
        let nearest = nearest_centres(take_rows(points, cells).view(), self.centres().view());
        let mut votes = vec![0.0; self.clusters.len()];
        for (&cell, nearest) in cells.iter().zip(nearest) {
            votes[self.labels[cell].unwrap_or(nearest)] += 1.0;
        }
        (!cells.is_empty()).then(|| argmax(votes))
    }

    /// An end in the root's cluster, or a set of cells in another end's, could not be a leaf.
    fn give_ends_their_own(&mut self, points: ArrayView2<f64>, guidance: Guidance) -> Result<()> {
        let root = self.commonest(points, guidance.root);
        let mut taken = Vec::new();
        for end in guidance.ends {
            if 2 * end
                .iter()
                .filter(|cell| guidance.root.contains(cell))
                .count()
                > end.len().max(guidance.root.len())
            {
                return Err(Error::Input(
                    "One of `ends` is the root, so no lineage can lead to it.".into(),
                ));
            }
            let own = self.commonest(points, end).expect("some cells");
            let inside: Vec<usize> = end
                .iter()
                .copied()
                .filter(|&c| self.labels[c] == Some(own))
                .collect();
            let is_shared = Some(own) == root || (end.len() > 1 && taken.contains(&own));
            // A lone cluster is its own line, which already points to the end.
            if is_shared
                && self.clusters.len() > 1
                && (1..self.moments[own].count).contains(&inside.len())
            {
                self.split_off(points, own, &inside);
            }
            taken.push(own);
        }
        Ok(())
    }

    fn ends(&self, points: ArrayView2<f64>, guidance: Guidance) -> Vec<usize> {
        guidance
            .ends
            .iter()
            .filter_map(|cells| self.commonest(points, cells))
            .collect()
    }

    fn connect(&mut self, points: ArrayView2<f64>, guidance: Guidance) {
        let root = self.commonest(points, guidance.root);
        self.lineages = lineages(&self.moments, root, &self.ends(points, guidance));
    }

    /// Much of the root must not lie further on than a waypoint that holds none of it.
    fn check_one_start(&self, root: &[usize]) -> Result<()> {
        let held = |waypoint: &usize| {
            root.iter()
                .filter(|&&cell| self.labels[cell] == Some(*waypoint))
                .count()
        };
        let beyond = |lineage: &Lineage| {
            lineage
                .iter()
                .map(held)
                .skip_while(|&count| count > 0)
                .sum::<usize>()
        };
        super::check_single_root(root, self.lineages.iter().map(beyond))
    }

    /// A mixture may give each arm of a star one cluster, and none to its centre. The tree then
    /// enters one arm and leaves by the same end. Cutting that arm in two makes it a branch.
    fn split_dead_end(&mut self, points: ArrayView2<f64>, guidance: Guidance) {
        let turns = self.lineages.iter().flat_map(|lineage| lineage.windows(3));
        let dead_end = |turn: &[usize]| {
            let own = &self.moments[turn[1]];
            let axes = all_eigen(own.covariance.view());
            let (axis, length) = (axes.vectors.row(0).to_owned(), axes.values[0].sqrt());
            let [from, to] =
                [turn[0], turn[2]].map(|other| (&self.moments[other].mean - &own.mean).dot(&axis));
            let is_arm = axes.values[0] > 9.0 * axes.values[1] && own.count >= 20;
            (is_arm && from * to > 0.0 && from.abs().min(to.abs()) > length)
                .then(|| (turn[1], axis * from.signum()))
        };
        let Some((arm, inwards)) = turns.filter_map(dead_end).next() else {
            return;
        };
        let spread = self.moments[arm].total_variance().sqrt();
        let is_inner = |&cell: &usize| {
            self.labels[cell] == Some(arm)
                && (&points.row(cell) - &self.moments[arm].mean).dot(&inwards) > spread
        };
        let inner: Vec<usize> = (0..points.nrows()).filter(is_inner).collect();
        if !inner.is_empty() {
            self.split_off(points, arm, &inner);
            // The mixture's clusters are ours to number.
            self.clusters = (0..self.clusters.len()).collect();
            self.connect(points, guidance);
        }
    }

    /// Drops twigs that stay within the width of the path, shortest first.
    fn prune(&mut self, points: ArrayView2<f64>, guidance: Guidance) {
        let (centres, ends) = (self.centres(), self.ends(points, guidance));
        let apart = |a: usize, b: usize| (&centres.row(a) - &centres.row(b)).pow2().sum().sqrt();
        let span = |lineage: &Lineage| {
            lineage
                .iter()
                .map(|&c| apart(lineage[0], c))
                .fold(0.0, f64::max)
        };
        let longest = self.lineages.iter().map(span).fold(0.0, f64::max);
        while self.lineages.len() > 1 {
            let excess = |(index, lineage): (usize, &Lineage)| {
                let leaf = lineage[lineage.len() - 1];
                let others = self
                    .lineages
                    .iter()
                    .enumerate()
                    .filter(|&(other, _)| other != index);
                let reach = others
                    .flat_map(|(_, other)| other)
                    .map(|&c| apart(leaf, c))
                    .fold(f64::MAX, f64::min);
                let width = (2.0 * self.moments[leaf].total_variance()).sqrt();
                if ends.contains(&leaf) {
                    f64::MAX
                } else {
                    reach / width.max(MIN_TWIG * longest)
                }
            };
            let excesses: Vec<f64> = self.lineages.iter().enumerate().map(excess).collect();
            let shortest = argmin(excesses.iter().copied());
            if excesses[shortest] > 1.0 {
                break;
            }
            self.lineages.remove(shortest);
        }
        for label in &mut self.labels {
            *label =
                label.filter(|label| self.lineages.iter().any(|lineage| lineage.contains(label)));
        }
    }
}

fn is_scattered(points: ArrayView2<f64>, cells: &[usize], own: &Moments) -> bool {
    const NEIGHBOURS: usize = 5;
    if 5 * cells.len() > points.nrows()
        || own.total_variance() <= SCATTERED_VARIANCE * points.var_axis(Axis(0), 0.0).sum()
    {
        return false;
    }
    let probes = take_rows(points, &cells[..cells.len().min(100)]);
    let near = nearest_across(points, probes.view(), NEIGHBOURS + 1).index;
    let own = near
        .iter()
        .filter(|&&cell| cells.binary_search(&(cell as usize)).is_ok())
        .count();
    ((own.saturating_sub(probes.nrows())) as f64)
        < SCATTERED_NEIGHBOURS * (NEIGHBOURS * probes.nrows()) as f64
}
