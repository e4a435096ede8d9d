//! The one neighbour search.

mod across;
mod cell_at;
mod exact;
mod kd_tree;
mod probing;
mod products;
mod rough;
mod searchers;
mod shortlist;
pub(crate) mod split;

use ndarray::{s, Array2, ArrayView2};

use crate::distance::{Euclidean, Metric, Space};
use crate::matrix::Expression;
use crate::random::Seed;
use crate::Result;
pub use across::nearest_across;
pub use cell_at::CellAt;
use kd_tree::KdTree;
use rough::{measure_exactly, RoughSquares};

/// [`Search::Fast`] is exact up to this many cells, unless the [`Space`] says otherwise.
const EXACT_CELLS: usize = 5000;
/// Cells with no more values than this, such as principal components, are searched as points.
const MAX_COORDINATES: usize = 64;
/// Among searches for up to this many neighbours, the shorter result is the start of the longer.
pub const SHARED_DEPTH: usize = 90;

/// Each cell's nearest other cells, nearest first: cells x neighbours.
#[derive(Debug, Clone, PartialEq)]
pub struct Neighbors {
    pub index: Array2<u32>,
    pub distance: Array2<f64>,
}

impl Neighbors {
    fn zeros(cells: usize, count: usize) -> Self {
        Self {
            index: Array2::zeros((cells, count)),
            distance: Array2::zeros((cells, count)),
        }
    }

    /// Up to `count` of each cell's neighbours.
    pub fn first(&self, count: usize) -> NeighborsView<'_> {
        let kept = s![.., ..count.min(self.index.ncols())];
        NeighborsView {
            index: self.index.slice(kept),
            distance: self.distance.slice(kept),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct NeighborsView<'a> {
    pub index: ArrayView2<'a, u32>,
    pub distance: ArrayView2<'a, f64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Search {
    Exact,
    /// Exact when that is cheap. Otherwise it finds at least 95% of the true neighbours.
    Fast(Seed),
}

/// Up to `count` Euclidean neighbours of each point. Always exact in up to 8 dimensions.
pub fn nearest(points: ArrayView2<f64>, count: usize, search: Search) -> Neighbors {
    let count = count.min(points.nrows().saturating_sub(1));
    match (points.ncols(), search) {
        _ if count == 0 => Neighbors::zeros(points.nrows(), 0),
        (0..=2, _) => KdTree::<2>::new(points).nearest(count),
        (3..=4, _) => KdTree::<4>::new(points).nearest(count),
        (5..=8, _) => KdTree::<8>::new(points).nearest(count),
        (_, Search::Fast(seed)) if points.nrows() > EXACT_CELLS => {
            let hits = probing::nearest(&RoughSquares::new(points), count, seed);
            measure_exactly(hits, &Euclidean::new(points))
        }
        _ => exact::nearest(&Euclidean::new(points), count),
    }
}

/// For each query, the row of `reference` nearest to it.
pub fn nearest_among(reference: ArrayView2<f64>, queries: ArrayView2<f64>) -> Vec<usize> {
    match reference.ncols() {
        0..=2 => KdTree::<2>::new(reference).closest_to(queries),
        3..=4 => KdTree::<4>::new(reference).closest_to(queries),
        5..=8 => KdTree::<8>::new(reference).closest_to(queries),
        _ => products::closest_to(reference, queries),
    }
}

/// Up to `count` neighbours of each cell by `metric`.
pub fn nearest_cells(
    expression: Expression,
    metric: Metric,
    count: usize,
    search: Search,
) -> Result<Neighbors> {
    if metric != Metric::Euclidean || expression.genes() > MAX_COORDINATES {
        return Ok(nearest_in(&*metric.space(expression)?, count, search));
    }
    let mut points = Array2::zeros((expression.cells(), expression.genes()));
    for (cell, mut point) in points.outer_iter_mut().enumerate() {
        expression
            .cell(cell)
            .for_each_stored(|gene, value| point[gene] = value);
    }
    Ok(nearest(points.view(), count, search))
}

/// Up to `count` neighbours of each cell. Ties go to the lower index.
pub fn nearest_in(space: &dyn Space, count: usize, search: Search) -> Neighbors {
    let cells = space.cells();
    let count = count.min(cells.saturating_sub(1));
    match search {
        _ if count == 0 => Neighbors::zeros(cells, 0),
        Search::Fast(seed) if cells > space.exact_up_to().unwrap_or(EXACT_CELLS) => {
            probing::nearest(space, count, seed)
        }
        _ => exact::nearest(space, count),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::order;
    use crate::testing::{blobs, on_threads};

    fn by_sorting(points: ArrayView2<f64>, cell: usize) -> Vec<(u32, f64)> {
        let length = |offset: ndarray::Array1<f64>| offset.dot(&offset).sqrt();
        let from_cell = |other| length(&points.row(cell) - &points.row(other));
        let distances: Vec<f64> = (0..points.nrows()).map(from_cell).collect();
        let others = order(&distances).into_iter().filter(|&other| other != cell);
        others
            .map(|other| (other as u32, distances[other]))
            .collect()
    }

    #[test]
    fn exact_searches_match_sorting_with_ties_by_index() {
        for (cells, dimensions) in [(1, 2), (2, 1), (700, 2), (300, 3), (300, 7), (1100, 11)] {
            // Whole numbers give many ties and duplicates, and no rounding.
            let points = Seed(7).normal_matrix(cells, dimensions).mapv(f64::round);
            for count in [1, 3, 40, cells] {
                let hits = nearest(points.view(), count, Search::Fast(Seed(1)));
                for cell in (0..cells).step_by(13) {
                    let expected = by_sorting(points.view(), cell).into_iter().take(count);
                    let (index, distance): (Vec<_>, Vec<_>) = expected.unzip();
                    assert_eq!(hits.index.row(cell).to_vec(), index);
                    assert_eq!(hits.distance.row(cell).to_vec(), distance);
                }
            }
        }
    }

    #[test]
    fn queries_find_their_nearest_reference() {
        for dimensions in [2, 3, 6] {
            let reference = Seed(1).normal_matrix(200, dimensions);
            let queries = Seed(2).normal_matrix(300, dimensions) * 2.0;
            assert_eq!(
                nearest_among(reference.view(), queries.view()),
                crate::cluster::nearest_centres(queries.view(), reference.view())
            );
        }
    }

    #[test]
    fn approximate_search_finds_95_percent() {
        let noise = blobs(1, 7000, 30, 0.0, Seed(3));
        let far_apart = blobs(3, 2000, 10, 1e4, Seed(4));
        for points in [noise, blobs(20, 350, 12, 5.0, Seed(4)), far_apart] {
            let exact = nearest(points.view(), 90, Search::Exact);
            let in_space = nearest_in(&Euclidean::new(points.view()), 15, Search::Fast(Seed(5)));
            let searches =
                [3, 90].map(|count| nearest(points.view(), count, Search::Fast(Seed(5))));
            for hits in searches.into_iter().chain([in_space]) {
                let count = hits.index.ncols();
                let is_true = |((cell, _), &d): ((usize, usize), &f64)| {
                    d <= exact.distance[[cell, count - 1]] + 1e-9
                };
                let recalled = hits.distance.indexed_iter().filter(|&e| is_true(e)).count();
                assert!(
                    recalled as f64 >= 0.95 * hits.distance.len() as f64,
                    "{recalled}"
                );
            }
        }
    }

    #[test]
    fn approximate_search_depends_on_neither_threads_nor_depth() {
        let points = blobs(6, 1000, 10, 4.0, Seed(6));
        let search = |count| nearest(points.view(), count, Search::Fast(Seed(7)));
        let deep = on_threads(1, || search(SHARED_DEPTH));
        assert_eq!(deep.first(14), on_threads(3, || search(14)).first(14));
    }

    #[test]
    fn identical_points_are_neighbours_at_no_distance() {
        for dimensions in [2, 10] {
            let points = Array2::ones((60_000, dimensions));
            let hits = nearest(points.view(), 3, Search::Fast(Seed(1)));
            assert_eq!(hits.index.row(1).to_vec(), [0, 2, 3]);
            assert_eq!(hits.index.row(59_999).to_vec(), [0, 1, 2]);
            assert_eq!(hits.distance.sum(), 0.0);
        }
    }
}
