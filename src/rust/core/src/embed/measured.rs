//! Embeddings of cells under a chosen metric, measured on the genes themselves.

use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::graph_method::GraphMethod;
use super::mds::{axes_needed, corrected_mds, fit_in_unit_box, landmark_weights, LANDMARKS};
use crate::correction::Nuisance;
use crate::distance::{Measure, Space, Workload};
use crate::linalg::product_into;
use crate::matrix::{Entries, OwnedExpression, Rows};
use crate::neighbors::{nearest, nearest_in, Search};
use crate::random::Seed;
use crate::runtime::checkpoint;
use crate::Result;

/// A graph layout's start need only be roughly right.
const START_LANDMARKS: usize = 128;
/// Corrected neighbours are found in this many axes of the metric.
const CORRECTED_AXES: usize = 30;
const BAND: usize = 256;

/// A graph method's layout of the first `genes` columns, or without one their MDS.
pub(super) fn embed_measured(
    data: &dyn Rows,
    genes: usize,
    measure: Measure,
    graph: Option<GraphMethod>,
    dimensions: usize,
    nuisance: Option<Nuisance>,
    seed: Seed,
) -> Result<Array2<f64>> {
    let values = first_columns(data, genes)?;
    let workload = graph.map_or(Workload::Landmarks(LANDMARKS), |_| Workload::FastSearch);
    measure.check_time(values.view(), workload)?;
    let space = measure.metric.space(values.view())?;
    let scaled = |dimensions: usize| {
        let axes = axes_needed(dimensions, nuisance).min(space.cells() - 2);
        corrected_mds(
            landmark_mds(&*space, LANDMARKS, axes, seed),
            dimensions.min(axes),
            nuisance,
        )
    };
    let Some(method) = graph else {
        return Ok(scaled(dimensions));
    };
    let start = match nuisance {
        Some(_) => scaled(CORRECTED_AXES.max(dimensions)),
        None => landmark_mds(&*space, START_LANDMARKS, dimensions, seed),
    };
    // Cells that are all the same are one point, whatever a layout would make of them.
    if start.iter().all(|&coordinate| coordinate == 0.0) {
        return Ok(start);
    }
    let count = method.neighbour_count(space.cells());
    let search = Search::Fast(seed.child(2));
    let neighbors = match nuisance {
        Some(_) => nearest(start.view(), count, search),
        None => nearest_in(&*space, count, search),
    };
    Ok(method.embed(&neighbors, start.view(), dimensions, seed))
}

fn first_columns(data: &dyn Rows, columns: usize) -> Result<OwnedExpression> {
    OwnedExpression::from_cells(columns, data.rows(), |cell| {
        let mut nonzeros = data.nonzeros(cell, columns);
        nonzeros.to_mut().sort_unstable_by_key(|entry| entry.column);
        Entries {
            genes: nonzeros.iter().map(|entry| entry.column as i32).collect(),
            values: nonzeros.iter().map(|entry| entry.value.into()).collect(),
        }
    })
}

fn landmark_mds(space: &dyn Space, landmarks: usize, dimensions: usize, seed: Seed) -> Array2<f64> {
    fit_in_unit_box(landmark_coordinates(space, landmarks, dimensions, seed))
}

/// Classical scaling of the landmarks, with every cell placed by its squared distances to them.
pub(super) fn landmark_coordinates(
    space: &dyn Space,
    landmarks: usize,
    dimensions: usize,
    seed: Seed,
) -> Array2<f64> {
    /// Correlations leave identical cells about this far apart.
    const ROUNDING: f64 = 1e-12;
    let chosen = seed.sample(space.cells(), landmarks);
    let to_landmarks = |cells: &[usize]| {
        checkpoint();
        let mut block = Array2::zeros((cells.len(), chosen.len()));
        space.block(cells, &chosen, block.view_mut());
        for (mut distances, cell) in block.outer_iter_mut().zip(cells) {
            if let Ok(own) = chosen.binary_search(cell) {
                distances[own] = 0.0;
            }
        }
        block
    };
    let bands: Vec<Array2<f64>> = chosen.par_chunks(BAND).map(to_landmarks).collect();
    let views: Vec<_> = bands.iter().map(|array| array.view()).collect();
    let among = ndarray::concatenate(Axis(0), &views).expect("bands of one width");
    let longest = among.fold(0.0, |most, &distance| distance.max(most));
    let mut placed = Array2::zeros((space.cells(), dimensions));
    if longest < ROUNDING {
        return placed;
    }

    let scaled = among.mapv(|distance| (distance / longest) as f32);
    let weights = landmark_weights(scaled, dimensions).mapv(f64::from);
    let cells: Vec<usize> = (0..space.cells()).collect();
    let outputs = placed.axis_chunks_iter_mut(Axis(0), BAND).into_par_iter();
    outputs
        .zip(cells.par_chunks(BAND))
        .enumerate()
        .for_each(|(band, (out, cells))| {
            let distances = match chosen.len() == space.cells() {
                true => bands[band].clone(),
                false => to_landmarks(cells),
            };
            let nearness = distances.mapv_into(|distance| -(distance / longest).powi(2));
            product_into(out, nearness.view(), weights.t());
        });
    placed * (longest / 2.0)
}
