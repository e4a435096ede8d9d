//! Unbroken paths of cells between two clusters.
//!
//! Escort's rule needs many cells that are about as near to one cluster as to the other. A path
//! with little noise around it, or with few cells on it, has none, and is no less a path.

use ndarray::{Array1, Array2, Axis};

use crate::distance::Space;
use crate::stats::{median, sorted};

const MIN_CELLS: usize = 8;
/// A steady path is nowhere sparser than usual by more than this factor.
const DEEPEST_DIP: f64 = 4.0;
/// A thin bridge spans at least this share of the stretch that also takes in the clusters' rims...
const MIN_SPAN: f64 = 0.7;
/// ...and no hole takes more than this share of it.
const LARGEST_HOLE: f64 = 0.35;

/// A cluster's centre, known by its squared distance to every cell, so that any metric will do.
pub struct Centre<'a> {
    members: &'a [usize],
    squared_distances: Array1<f64>,
}

impl<'a> Centre<'a> {
    pub fn new(space: &dyn Space, members: &'a [usize]) -> Self {
        let everyone: Vec<usize> = (0..space.cells()).collect();
        let mut mean_squares = Vec::with_capacity(everyone.len());
        for cells in everyone.chunks(256) {
            let mut distances = Array2::zeros((cells.len(), members.len()));
            space.block(cells, members, distances.view_mut());
            mean_squares.extend(distances.map_axis(Axis(1), |d| d.dot(&d) / d.len() as f64));
        }
        let mut centre = Self {
            members,
            squared_distances: mean_squares.into(),
        };
        centre.squared_distances -= centre.mean_over(members) / 2.0;
        centre
    }

    fn mean_over(&self, cells: &[usize]) -> f64 {
        cells
            .iter()
            .map(|&cell| self.squared_distances[cell])
            .sum::<f64>()
            / cells.len() as f64
    }
}

/// The cells on the sparsest stretch of a path from one centre to the other, if `cells` hold one.
/// Clusters side by side overlap along the line without `touching`; a thin bridge need not touch.
pub fn path_between(
    from: &Centre,
    to: &Centre,
    cells: impl Iterator<Item = usize>,
    touching: bool,
) -> Option<Vec<usize>> {
    let squared_length = from.mean_over(to.members) - to.mean_over(to.members);
    if squared_length <= 0.0 {
        return None;
    }
    let along = (&from.squared_distances - &to.squared_distances) / (2.0 * squared_length) + 0.5;
    let squared_aside = &from.squared_distances - along.pow2() * squared_length;
    // Wide enough for a curved path, and for the noise in the other dimensions.
    let noise = median(
        from.members
            .iter()
            .chain(to.members)
            .map(|&cell| squared_aside[cell]),
    );
    let reach = (squared_length / 4.0).max(2.0 * noise);
    let near: Vec<usize> = cells.filter(|&cell| squared_aside[cell] <= reach).collect();

    let places = between_centres(near.iter().map(|&cell| along[cell]));
    let line = Line(&places);
    let stretch = line
        .steady_path()
        .filter(|_| touching)
        .or_else(|| line.thin_bridge())?;
    Some(
        near.into_iter()
            .filter(|&cell| stretch.holds(along[cell]))
            .collect(),
    )
}

/// The stretch between 0 and 1 that some `places` bridge thinly but evenly, if there is one.
pub fn thin_bridge(places: &[f64]) -> Option<std::ops::Range<f64>> {
    let places = between_centres(places.iter().copied());
    Line(&places)
        .thin_bridge()
        .map(|line| line.0[0]..line.0[line.0.len() - 1])
}

fn between_centres(places: impl Iterator<Item = f64>) -> Vec<f64> {
    sorted(
        places
            .filter(|at| (0.0..=1.0).contains(at))
            .chain([0.0, 1.0]),
    )
}

/// Cells' positions in rising order, from one centre at 0 to the other at 1.
#[derive(Clone, Copy)]
struct Line<'a>(&'a [f64]);

impl<'a> Line<'a> {
    fn length(self) -> f64 {
        self.0[self.0.len() - 1] - self.0[0]
    }

    fn holds(self, position: f64) -> bool {
        self.0[0] < position && position < self.0[self.0.len() - 1]
    }

    fn stretches(self, inside: usize) -> impl Iterator<Item = Line<'a>> {
        self.0.windows(self.0.len().min(inside + 2)).map(Line)
    }

    /// The longest stretch with only `inside` cells in it.
    fn sparsest(self, inside: usize) -> Line<'a> {
        self.stretches(inside)
            .max_by(|a, b| a.length().total_cmp(&b.length()))
            .expect("two ends")
    }

    /// Density hardly dips, and the widest hole is one that chance would leave.
    fn steady_path(self) -> Option<Line<'a>> {
        let inside = (self.0.len() / 8).max(MIN_CELLS);
        if self.0.len() < 3 * inside {
            return None;
        }
        let (dip, hole) = (self.sparsest(inside), self.sparsest(0).length());
        let usual = median(self.stretches(inside).map(Line::length));
        let by_chance = ((self.0.len() as f64).ln() + 3.0) * (dip.length() - hole) / inside as f64;
        (dip.length() <= DEEPEST_DIP * usual && hole <= by_chance).then_some(dip)
    }

    /// The tails of two clusters thin out steadily, and leave a hole where they are thinnest. A
    /// bridge is instead evenly sparse along its length, and density jumps at its ends.
    fn thin_bridge(self) -> Option<Line<'a>> {
        let sizes = std::iter::successors(Some(MIN_CELLS), |size| Some(size * 3 / 2));
        sizes
            .take_while(|&size| size <= self.0.len() / 3)
            .find_map(|size| {
                let bridge = self.sparsest(size);
                let spans = bridge.length() > MIN_SPAN * self.sparsest(8 * size).length();
                (spans
                    && self.sparsest((size / 10).max(1)).length() <= LARGEST_HOLE * bridge.length())
                .then_some(bridge)
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::distance::Euclidean;
    use crate::random::Seed;
    use crate::testing::blobs;

    fn halves_are_joined(points: &Array2<f64>) -> bool {
        let cells: Vec<usize> = (0..points.nrows()).collect();
        let (first, second) = cells.split_at(cells.len() / 2);
        let space = Euclidean::new(points.view());
        path_between(
            &Centre::new(&space, first),
            &Centre::new(&space, second),
            0..cells.len(),
            true,
        )
        .is_some()
    }

    #[test]
    fn bands_and_thin_bridges_are_paths_and_tails_are_not() {
        for seed in (0..10).map(Seed) {
            for gap in [6.0, 7.0, 10.0, 20.0] {
                assert!(
                    !halves_are_joined(&blobs(2, 1000, 2, gap, seed)),
                    "gap {gap}"
                );
            }
            assert!(halves_are_joined(&blobs(200, 1, 2, 0.5, seed)));
            let mut points = blobs(2, 1000, 2, 20.0, seed);
            (0..20).for_each(|cell| points[[cell, 0]] += cell as f64);
            assert!(halves_are_joined(&points));
        }
    }
}
