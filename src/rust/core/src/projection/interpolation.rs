//! kNN interpolation of values from reference cells to query cells.

use ndarray::{s, Array2, ArrayView2, Axis, CowArray, Ix2};
use rayon::prelude::*;

use crate::geometry::take_rows;
use crate::graph::average_neighbors;
use crate::linalg::{centred_columns, least_squares, product};
use crate::neighbors::{nearest, nearest_among, CellAt, Search};
use crate::preprocess::CellOrder;
use crate::runtime::checkpoint;
use crate::simd::{squared_distance, vectorised};
use crate::stats::argmax;

/// A query is compared with its nearest reference cell, and this many of that one's neighbours.
const CANDIDATE_COUNT: usize = 20;
/// Number of those from which it takes its values.
const NEIGHBOR_COUNT: usize = 5;
/// Beyond this many pairs, the nearest reference cell is found from the nearest of a few pivots.
const MAX_EXACT_PAIRS: usize = 500_000_000;
const PIVOT_COUNT: usize = 256;
/// With fewer neighbours per step, that search stops in local minima.
const DESCENT_CANDIDATE_COUNT: usize = 32;
const QUERIES_PER_TASK: usize = 512;

pub struct Interpolation<'a> {
    reference: CowArray<'a, f64, Ix2>,
    queries: ArrayView2<'a, f64>,
    /// The row of each reference cell among the queries, or empty if they are other cells.
    pub(super) anchors: &'a [usize],
    /// Reference cells x their neighbour indices.
    reference_neighbors: Array2<u32>,
    /// Queries x reference cells, nearest first.
    neighbors: Array2<u32>,
    /// They fall to 0 at the first reference cell that is left out.
    weights: Array2<f64>,
}

impl<'a> Interpolation<'a> {
    pub fn new(reference: ArrayView2<'a, f64>, queries: ArrayView2<'a, f64>) -> Self {
        Self::build(reference.into(), queries, &[])
    }

    /// The reference cells are the rows `anchors` of `queries`, and keep their own values.
    pub fn from_anchors(queries: ArrayView2<'a, f64>, anchors: &'a [usize]) -> Self {
        Self::build(take_rows(queries, anchors).into(), queries, anchors)
    }

    pub(super) fn build(
        reference: CowArray<'a, f64, Ix2>,
        queries: ArrayView2<'a, f64>,
        anchors: &'a [usize],
    ) -> Self {
        // Up to 8 dimensions, the exact search uses a k-d tree.
        let is_exact =
            reference.ncols() <= 8 || reference.nrows() * queries.nrows() <= MAX_EXACT_PAIRS;
        let candidate_count = if is_exact {
            CANDIDATE_COUNT
        } else {
            DESCENT_CANDIDATE_COUNT
        };
        let candidates = nearest(reference.view(), candidate_count, Search::Exact).index;
        let mut firsts = match is_exact {
            true => nearest_among(reference.view(), queries),
            false => find_nearest_pivots(reference.view(), queries),
        };
        anchors
            .iter()
            .enumerate()
            .for_each(|(index, &row)| firsts[row] = index);
        let (width, count) = (queries.ncols(), NEIGHBOR_COUNT.min(reference.nrows()));
        let rows = reference.as_standard_layout();
        let rows = rows.as_slice().expect("standard layout");
        let mut neighbors = Array2::zeros((queries.nrows(), count));
        let mut weights = Array2::zeros(neighbors.dim());
        let search = |query: &[f64], first: usize, keys: &mut [CellAt]| {
            vectorised(
                #[inline(always)]
                || {
                    let mut nearest = create_key(rows, query, first as u32);
                    // From a pivot, a greedy descent on the reference's kNN graph.
                    loop {
                        keys[0] = nearest;
                        for (key, &cell) in keys[1..]
                            .iter_mut()
                            .zip(candidates.row(nearest.cell() as usize))
                        {
                            *key = create_key(rows, query, cell);
                            nearest = nearest.min(*key);
                        }
                        if is_exact || nearest == keys[0] {
                            break;
                        }
                    }
                },
            );
            keys[1..].sort_unstable();
        };
        let tasks = (neighbors
            .axis_chunks_iter_mut(Axis(0), QUERIES_PER_TASK)
            .into_par_iter())
        .zip(weights.axis_chunks_iter_mut(Axis(0), QUERIES_PER_TASK))
        .zip(queries.axis_chunks_iter(Axis(0), QUERIES_PER_TASK))
        .zip(firsts.par_chunks(QUERIES_PER_TASK));
        tasks.for_each(|(((mut neighbors, mut weights), queries), firsts)| {
            checkpoint();
            let (queries, mut keys) = (
                queries.as_standard_layout(),
                vec![CellAt::default(); candidates.ncols() + 1],
            );
            for (row, query) in queries
                .as_slice()
                .expect("standard layout")
                .chunks(width)
                .enumerate()
            {
                search(query, firsts[row], &mut keys);
                let distance = |rank: usize| f64::from(keys[rank].distance().sqrt());
                let radius = distance(count.min(candidates.ncols()));
                for rank in 0..count {
                    neighbors[[row, rank]] = keys[rank].cell();
                    weights[[row, rank]] = (radius - distance(rank)).max(f64::MIN_POSITIVE);
                }
            }
        });
        let reference_neighbors = candidates.slice_move(s![.., ..count - 1]);
        Self {
            reference,
            queries,
            anchors,
            reference_neighbors,
            neighbors,
            weights,
        }
    }

    /// Per query, its nearest reference cell.
    pub fn get_nearest(&self) -> Vec<usize> {
        Vec::from_iter(self.neighbors.column(0).iter().map(|&cell| cell as usize))
    }

    /// Queries x columns of `values`: a weighted mean, or NaN where the nearest reference cell has NaN.
    pub fn interpolate(&self, values: ArrayView2<f64>) -> Array2<f64> {
        let mut result = Array2::zeros((self.neighbors.nrows(), values.ncols()));
        let (width, rows) = (values.ncols(), values.as_standard_layout());
        let (rows, count) = (
            rows.as_slice().expect("standard layout"),
            self.neighbors.ncols(),
        );
        let queries = (result
            .as_slice_mut()
            .expect("a new array")
            .par_chunks_mut(width))
        .zip(
            self.neighbors
                .as_slice()
                .expect("standard layout")
                .par_chunks(count),
        )
        .zip(
            self.weights
                .as_slice()
                .expect("standard layout")
                .par_chunks(count),
        );
        queries
            .with_min_len(QUERIES_PER_TASK)
            .for_each(|((row, neighbors), weights)| {
                checkpoint();
                for (column, out) in row.iter_mut().enumerate() {
                    let first = rows[neighbors[0] as usize * width + column];
                    let (mut shift, mut total) = (0.0, 0.0);
                    for (&cell, weight) in neighbors.iter().zip(weights) {
                        let value = rows[cell as usize * width + column];
                        if !value.is_nan() {
                            (shift, total) = (shift + weight * (value - first), total + weight);
                        }
                    }
                    *out = first + shift / total;
                }
            });
        self.restore_anchors(result, values)
    }

    /// Linear regression of finite `values` on the coordinates, plus the interpolated residuals. So a
    /// linear embedding is reproduced, and none shrinks towards its interior.
    pub fn regress(&self, values: ArrayView2<f64>) -> Array2<f64> {
        let slopes = least_squares(centred_columns(self.reference.view()).view(), values, 0.0);
        let residuals = &values - &product(self.reference.view(), slopes.view());
        let mut result = product(self.queries, slopes.view());
        result += &residuals.mean_axis(Axis(0)).expect("some reference cells");

        // What a cell does not share with its neighbours is noise, which other cells lack.
        let mut residuals = centred_columns(residuals.view());
        let shared = average_neighbors(residuals.view(), self.reference_neighbors.view());
        for (mut column, shared) in residuals.columns_mut().into_iter().zip(shared.columns()) {
            let slope = column.dot(&shared) / shared.dot(&shared).max(f64::MIN_POSITIVE);
            column *= slope.clamp(0.0, 1.0);
        }
        result += &self.interpolate(residuals.view());
        self.restore_anchors(result, values)
    }

    fn restore_anchors(&self, mut result: Array2<f64>, values: ArrayView2<f64>) -> Array2<f64> {
        for (&row, value) in self.anchors.iter().zip(values.outer_iter()) {
            result.row_mut(row).assign(&value);
        }
        result
    }
}

/// `rows` holds the reference cells in row-major order.
#[inline(always)]
fn create_key(rows: &[f64], query: &[f64], cell: u32) -> CellAt {
    let point = &rows[cell as usize * query.len()..][..query.len()];
    CellAt::new(squared_distance(point, query) as f32, cell)
}

/// Per query, the nearest of some reference cells. Half of those are chosen by farthest-point
/// sampling, so that every rare state has one.
fn find_nearest_pivots(reference: ArrayView2<f64>, queries: ArrayView2<f64>) -> Vec<usize> {
    let mut pivots = CellOrder::from_rows(reference).indices;
    pivots.truncate(PIVOT_COUNT / 2);
    let mut distances = vec![f64::INFINITY; reference.nrows()];
    for index in 0..PIVOT_COUNT {
        if index == pivots.len() {
            pivots.push(argmax(distances.iter().copied()));
        }
        let pivot = reference.row(pivots[index]);
        for (distance, point) in distances.iter_mut().zip(reference.outer_iter()) {
            *distance = distance.min(
                point
                    .iter()
                    .zip(pivot)
                    .map(|(a, b)| (a - b) * (a - b))
                    .sum(),
            );
        }
    }
    let nearest = nearest_among(take_rows(reference, &pivots).view(), queries);
    nearest.into_iter().map(|index| pivots[index]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Seed;
    use crate::testing::on_threads;

    #[test]
    fn a_linear_map_is_reproduced_even_from_repeated_columns() {
        let points = Seed(1)
            .normal_matrix(900, 3)
            .dot(&Seed(2).normal_matrix(3, 10))
            + 5.0;
        let truth = points.dot(&Seed(3).normal_matrix(10, 2)) - 7.0;
        let anchors = Seed(4).sample(900, 100);
        let result = Interpolation::from_anchors(points.view(), &anchors)
            .regress(truth.select(Axis(0), &anchors).view());
        assert!((result - truth).iter().all(|error| error.abs() < 1e-8));
    }

    #[test]
    fn a_smooth_value_is_followed_and_missing_ones_stay_missing() {
        let points = Seed(1).normal_matrix(5000, 2);
        let truth = points.map_axis(Axis(1), |p| if p[1] > 1.0 { f64::NAN } else { p[0].tanh() });
        let anchors = Seed(2).sample(5000, 1000);
        let known = truth.select(Axis(0), &anchors).insert_axis(Axis(1));
        let interpolate =
            || Interpolation::from_anchors(points.view(), &anchors).interpolate(known.view());
        let result = on_threads(1, interpolate);
        assert_eq!(
            result.mapv(f64::to_bits),
            on_threads(3, interpolate).mapv(f64::to_bits)
        );
        let is_close = |(a, b): &(&f64, &f64)| (*a - *b).abs() < 0.1 || a.is_nan() && b.is_nan();
        assert!(result.iter().zip(&truth).filter(is_close).count() > 4900);
    }

    #[test]
    fn the_approximate_search_finds_rare_states_and_nearly_the_exact_distances() {
        let [reference, queries] = [10_000, 51_000].map(|count| {
            let mut points = Seed(count as u64).normal_matrix(count, 12);
            points
                .slice_mut(s![..count / 500, 0])
                .mapv_inplace(|value| value + 20.0);
            points
        });
        let approximate = Interpolation::new(reference.view(), queries.view()).get_nearest();
        assert!(approximate[..102].iter().all(|&cell| cell < 20));
        let measure = |nearest: &[usize]| {
            (take_rows(reference.view(), nearest) - &queries)
                .pow2()
                .sum()
                .sqrt()
        };
        assert!(
            measure(&approximate) < 1.1 * measure(&nearest_among(reference.view(), queries.view()))
        );
    }

    #[test]
    fn identical_points_get_finite_values() {
        let (points, known) = (Array2::ones((50, 2)), Seed(1).normal_matrix(3, 2));
        let result = Interpolation::from_anchors(points.view(), &[0, 1, 2]).regress(known.view());
        assert!(result.iter().all(|value| value.is_finite()));
    }
}
