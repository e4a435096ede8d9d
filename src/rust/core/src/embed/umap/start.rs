//! A first arrangement in which no branch lies on top of another.
//!
//! The leading components alone hide a branch that runs along a later one, and repulsion then tears
//! it off. Least stress to a few pivots (de Leeuw 1977) swings it out into free space.

use ndarray::{s, Array1, Array2, ArrayView1, ArrayView2, Axis, Zip};

use crate::stats::argmin;

const PIVOTS: usize = 48;
/// Later components hold little but noise.
const EXTRA_COMPONENTS: usize = 4;
const PIVOT_ROUNDS: usize = 60;
const CELL_ROUNDS: usize = 4;

pub fn unfolded(components: ArrayView2<f64>, dimensions: usize) -> Array2<f64> {
    if components.ncols() <= dimensions {
        return components.to_owned();
    }
    let used = components.ncols().min(dimensions + EXTRA_COMPONENTS);
    let components = components.slice(s![.., ..used]);
    let pivots = components.slice(s![..;components.nrows().div_ceil(PIVOTS), ..]);
    let distances = |cell: ArrayView1<f64>| pivots.map_axis(Axis(1), |pivot| distance(cell, pivot));

    let requested: Vec<_> = pivots.outer_iter().map(distances).collect();
    let mut flat = pivots.slice(s![.., ..dimensions]).to_owned();
    for _ in 0..PIVOT_ROUNDS {
        for (pivot, requested) in requested.iter().enumerate() {
            let moved = relaxed(flat.row(pivot), flat.view(), requested);
            flat.row_mut(pivot).assign(&moved);
        }
    }
    let mut start = Array2::zeros((components.nrows(), dimensions));
    Zip::from(start.rows_mut())
        .and(components.rows())
        .par_for_each(|mut point, cell| {
            let requested = distances(cell);
            point.assign(&flat.row(argmin(requested.iter().copied())));
            for _ in 0..CELL_ROUNDS {
                let moved = relaxed(point.view(), flat.view(), &requested);
                point.assign(&moved);
            }
        });
    start
}

fn distance(a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
    let squares = a.iter().zip(b).map(|(a, b)| (a - b) * (a - b));
    squares.sum::<f64>().sqrt()
}

/// The mean of the places at which each pivot would have the point.
fn relaxed(
    point: ArrayView1<f64>,
    pivots: ArrayView2<f64>,
    requested: &Array1<f64>,
) -> Array1<f64> {
    let mut sum = Array1::zeros(point.len());
    for (pivot, requested) in pivots.outer_iter().zip(requested) {
        let apart = distance(point, pivot);
        let stretch = if apart > 0.0 { requested / apart } else { 0.0 };
        for axis in 0..sum.len() {
            sum[axis] += pivot[axis] + stretch * (point[axis] - pivot[axis]);
        }
    }
    sum / requested.len() as f64
}
