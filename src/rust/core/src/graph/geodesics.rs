//! Geodesic distances on several resampled kNN graphs.
//!
//! Noise accumulates along a path through single cells. So each graph moves the cells to the mean of
//! their neighbours, and finds their neighbours again.

use ndarray::{Array2, ArrayView2, Axis};
use rand::Rng;
use rayon::prelude::*;

use super::paths::{Paths, ShortestPaths, Step};
use super::{smooth_points, KnnGraph};
use crate::cluster::list_members;
use crate::neighbors::{nearest_across, CellAt};
use crate::random::Seed;
use crate::runtime::checkpoint;
use crate::simd::{squared_distance, vectorised, WIDTH};
use crate::stats::{median, order};
use crate::Params;

pub struct Geodesics {
    graphs: Vec<Paths>,
    /// The smoothed cells, in units of the median distance by which smoothing moved them.
    pub points: Array2<f64>,
}

impl Geodesics {
    pub fn new(graph: &KnnGraph, time_points: Option<&[Option<usize>]>, params: &Params) -> Self {
        let count = (params.resampled_cell_count / graph.cell_count())
            .min(params.max_graph_count)
            .max(params.min_graph_count);
        let time_points = time_points.filter(|times| {
            times
                .iter()
                .flatten()
                .all(|&time| time < params.max_time_points)
        });
        let resample = |index| Resample::new(graph, Seed(0).child(index), params);
        let mut resamples: Vec<_> = (0..count).into_par_iter().map(resample).collect();
        let measure_shift = |resample: &Resample| {
            median(
                (&graph.coordinates - &resample.points)
                    .pow2()
                    .sum_axis(Axis(1))
                    .sqrt(),
            )
        };
        let unit = (resamples.iter().map(measure_shift).sum::<f64>() / count as f64)
            .max(1e-3 * graph.coordinates.column(0).std(0.0))
            .max(1e-100);
        let mut points = Array2::zeros(graph.coordinates.dim());
        for resample in &mut resamples {
            resample.points /= unit;
            points.scaled_add(1.0 / count as f64, &resample.points);
        }
        let graphs = resamples
            .par_iter()
            .map(|resample| resample.build_paths(time_points, params))
            .collect();
        Self { graphs, points }
    }

    /// From `cell`, on each graph.
    pub fn find_shortest_paths(&self, cell: usize) -> Vec<ShortestPaths> {
        self.graphs
            .par_iter()
            .map(|graph| graph.search_from(cell))
            .collect()
    }
}

/// Every cell stays, but only some are eligible as neighbours.
struct Resample {
    points: Array2<f64>,
    /// Neighbour indices before smoothing.
    initial: Array2<u32>,
    smoothed: Array2<u32>,
}

fn select_neighbors(
    graph: &KnnGraph,
    points: ArrayView2<f64>,
    is_eligible: &[bool],
) -> Array2<u32> {
    checkpoint();
    // Whole SIMD vectors of coordinates, padded with zeros.
    let vector_count = points.ncols().div_ceil(WIDTH);
    let mut padded = vec![[0f32; WIDTH]; points.nrows() * vector_count];
    for (vectors, point) in padded.chunks_mut(vector_count).zip(points.outer_iter()) {
        (vectors.as_flattened_mut().iter_mut().zip(point))
            .for_each(|(to, &from)| *to = from as f32);
    }
    let point = |cell: usize| padded[cell * vector_count..][..vector_count].as_flattened();
    let mut neighbors = Array2::zeros((graph.cell_count(), graph.neighbor_count));
    let mut keys = vec![CellAt::default(); graph.neighbor_pool.ncols()];
    for (cell, mut row) in neighbors.outer_iter_mut().enumerate() {
        let pool = graph
            .neighbor_pool
            .row(cell)
            .to_slice()
            .expect("standard layout");
        vectorised(
            #[inline(always)]
            || {
                for (key, &other) in keys.iter_mut().zip(pool) {
                    let penalty = if is_eligible[other as usize] {
                        0.0
                    } else {
                        f32::INFINITY
                    };
                    *key = CellAt::new(
                        squared_distance(point(cell), point(other as usize)) + penalty,
                        other,
                    );
                }
            },
        );
        keys.select_nth_unstable(graph.neighbor_count - 1);
        row.iter_mut()
            .zip(&keys)
            .for_each(|(out, key)| *out = key.cell());
    }
    neighbors
}

impl Resample {
    fn new(graph: &KnnGraph, seed: Seed, params: &Params) -> Self {
        let rng = &mut seed.rng();
        let is_eligible = Vec::from_iter(
            (0..graph.cell_count()).map(|_| rng.random_bool(params.resampled_fraction)),
        );
        let mut points = graph.coordinates.as_standard_layout().into_owned();
        let initial = select_neighbors(graph, points.view(), &is_eligible);
        let mut smoothed = initial.clone();
        for _ in 0..params.smoothing_rounds {
            points = smooth_points(points.view(), smoothed.view());
            smoothed = select_neighbors(graph, points.view(), &is_eligible);
        }
        Self {
            points,
            initial,
            smoothed,
        }
    }

    fn create_edge(&self, a: usize, b: usize, penalty: f32) -> Step {
        let [from, to] =
            [a, b].map(|cell| self.points.row(cell).to_slice().expect("standard layout"));
        Step {
            cells: [a as u32, b as u32],
            length: penalty * squared_distance(from, to).sqrt() as f32,
        }
    }

    /// Edges that smoothing removed keep the graph connected, at a penalty.
    fn build_paths(&self, time_points: Option<&[Option<usize>]>, params: &Params) -> Paths {
        let skips_time = |a: usize, b: usize| {
            time_points.is_some_and(|times| {
                times[a]
                    .zip(times[b])
                    .is_some_and(|(a, b)| a.abs_diff(b) > 1)
            })
        };
        let has_edge = |neighbors: &Array2<u32>, cell: usize, other: usize| {
            let row = neighbors.row(cell).to_slice().expect("standard layout");
            row.iter()
                .fold(false, |any, &neighbor| any | (neighbor == other as u32))
        };
        let mut edges = Vec::with_capacity(self.initial.len() * 3 / 2);
        for (neighbors, is_initial) in [(&self.smoothed, false), (&self.initial, true)] {
            for (cell, row) in neighbors.outer_iter().enumerate() {
                for other in row.iter().map(|&other| other as usize) {
                    let is_duplicate = (other < cell && has_edge(neighbors, other, cell))
                        || is_initial
                            && (has_edge(&self.smoothed, cell, other)
                                || has_edge(&self.smoothed, other, cell));
                    if !is_duplicate {
                        let exponent =
                            i32::from(is_initial) + 2 * i32::from(skips_time(cell, other));
                        edges.push(self.create_edge(
                            cell,
                            other,
                            (params.edge_penalty as f32).powi(exponent),
                        ));
                    }
                }
            }
        }
        edges.extend(
            time_points
                .into_iter()
                .flat_map(|times| self.connect_time_points(times, params)),
        );
        Paths::new(self.points.view(), edges)
    }

    /// The shortest edges from each time point to the next.
    fn connect_time_points(&self, time_points: &[Option<usize>], params: &Params) -> Vec<Step> {
        const MAX_COMPARED_CELLS: usize = 1000;
        let mut members = list_members(time_points);
        members.retain(|cells| !cells.is_empty());
        members
            .iter_mut()
            .for_each(|cells| cells.truncate(MAX_COMPARED_CELLS));
        let connect = |pair: &[Vec<usize>]| {
            let [earlier, later] = [0, 1].map(|i| self.points.select(Axis(0), &pair[i]));
            let nearest = nearest_across(earlier.view(), later.view(), 1);
            let shortest = order(&nearest.distance.column(0).to_vec())
                .into_iter()
                .take(params.time_edge_count);
            Vec::from_iter(shortest.map(|i| {
                self.create_edge(pair[0][nearest.index[[i, 0]] as usize], pair[1][i], 1.0)
            }))
        };
        members.windows(2).flat_map(connect).collect()
    }
}
