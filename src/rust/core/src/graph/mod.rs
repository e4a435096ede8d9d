//! The kNN graph, its connected components, and geodesic distances on it.

mod components;
mod cuts;
mod density;
mod geodesics;
mod knn;
mod paths;
mod spectrum;

pub use components::{AnnotationScore, Components, Verdict};
pub use geodesics::Geodesics;
pub use knn::KnnGraph;
pub use paths::ShortestPaths;
use spectrum::estimate_spectral_gap;

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

/// For each row of `neighbors`, the mean of the rows of `values` that it lists.
pub fn average_neighbors(values: ArrayView2<f64>, neighbors: ArrayView2<u32>) -> Array2<f64> {
    let (width, values) = (values.ncols(), values.as_standard_layout());
    let values = values.as_slice().expect("standard layout");
    let mut means = Array2::zeros((neighbors.nrows(), width));
    let rows = means.as_slice_mut().expect("a new array is contiguous");
    let rows = rows.par_chunks_mut(width.max(1)).enumerate();
    rows.with_min_len(256).for_each(|(cell, mean)| {
        for &other in neighbors.row(cell) {
            let other = &values[other as usize * width..][..width];
            mean.iter_mut().zip(other).for_each(|(sum, v)| *sum += v);
        }
    });
    means / neighbors.ncols() as f64
}

/// Each point averaged with its neighbours.
pub fn smooth_points(points: ArrayView2<f64>, neighbors: ArrayView2<u32>) -> Array2<f64> {
    let count = neighbors.ncols() as f64;
    (average_neighbors(points, neighbors) * count + points) / (count + 1.0)
}
