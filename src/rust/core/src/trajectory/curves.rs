//! Simultaneous principal curves: smooth, shrink and reweigh until the fit settles.

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::curve::{stations, Curve};
use super::forks::Forks;
use super::tree::Lineage;
use super::weights::{reweigh, Weights};
use super::Settings;
use crate::geometry::{take_rows, Projection};

/// `guides` holds, per lineage, the line that its curve starts from.
pub fn fit_curves(
    points: ArrayView2<f64>,
    lineages: &[Lineage],
    guides: &[Array2<f64>],
    weights: Weights,
    settings: &Settings,
) -> Vec<Curve> {
    let start = |(guide, weights): (&Array2<f64>, Vec<f64>)| {
        let own: Vec<usize> = (0..weights.len())
            .filter(|&cell| weights[cell] > 0.0)
            .collect();
        let own = Projection::new(take_rows(points, &own).view(), guide.view(), f64::INFINITY);
        Curve::along(points, own.trace(&stations(&own)).view(), 0.0, weights)
    };
    let mut curves: Vec<Curve> = guides.par_iter().zip(weights).map(start).collect();
    let mut forks = Forks::new(lineages);
    let mut error = squared_error(&curves);
    for _ in 0..settings.max_iterations {
        curves = (curves.par_iter().zip(next_weights(&curves)))
            .map(|(curve, weights)| curve.smoothed(points, weights, settings))
            .collect();
        if settings.shrink > 0.0 {
            forks.shrink(&mut curves, points, settings);
        }
        let previous = std::mem::replace(&mut error, squared_error(&curves));
        if (previous - error).abs() <= settings.tolerance * previous {
            break;
        }
    }
    let weights = next_weights(&curves);
    (curves.into_iter().zip(weights))
        .map(|(curve, weights)| Curve { weights, ..curve })
        .collect()
}

fn next_weights(curves: &[Curve]) -> Weights {
    let mut weights = curves.iter().map(|curve| curve.weights.clone()).collect();
    let projections: Vec<&Projection> = curves.iter().map(|curve| &curve.cells).collect();
    reweigh(&mut weights, &projections, 1);
    weights
}

fn squared_error(curves: &[Curve]) -> f64 {
    let of_curve = |curve: &Curve| -> f64 {
        let own = (0..curve.weights.len()).filter(|&cell| curve.weights[cell] > 0.0);
        own.map(|cell| curve.cells.squared_distance(cell)).sum()
    };
    curves.iter().map(of_curve).sum()
}
