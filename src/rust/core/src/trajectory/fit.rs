//! From an embedding to its trajectory.

use ndarray::{stack, Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::curve::{members, Curve};
use super::curves::fit_curves;
use super::tree::Lineage;
use super::waypoints::Waypoints;
use super::weights::{reweigh, Weights};
use crate::cluster::{list_members, mixture_clusters};
use crate::geometry::{take_rows, Moments, Projection};
use crate::linalg::all_eigen;
use crate::random::Seed;
use crate::stats::median;
use crate::{Error, Result};

/// Enough to fix a smooth curve. Further cells are placed on the finished curves.
const MAX_FITTED_CELLS: usize = 10_000;
/// Cells x lineages. Each takes about 100 bytes while cells are placed.
const MAX_PSEUDOTIMES: usize = 50_000_000;
/// The cosine of 120 degrees.
const BACK_TO_BACK: f64 = -0.5;
const PLACING_ROUNDS: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Settings {
    pub max_clusters: usize,
    pub degrees_of_freedom: f64,
    pub max_iterations: usize,
    /// Stop once the squared error changes by less than this share.
    pub tolerance: f64,
    /// How far a curve may grow at each end in one step, in lengths of its last segment.
    pub stretch: f64,
    /// From 0, for independent curves, to 1, for curves that coincide at the root.
    pub shrink: f64,
}

/// Slingshot's.
impl Default for Settings {
    fn default() -> Self {
        Self {
            max_clusters: 9,
            degrees_of_freedom: 5.0,
            max_iterations: 15,
            tolerance: 0.001,
            stretch: 2.0,
            shrink: 1.0,
        }
    }
}

/// What the user knows already.
#[derive(Debug, Clone, Copy, Default)]
pub struct Guidance<'a> {
    /// Labels `0..count`, each in use. Without them, a Gaussian mixture gives the clusters.
    pub clusters: Option<&'a [Option<usize>]>,
    /// Cells. The cluster that holds most of them is the root.
    pub root: &'a [usize],
    /// The graph has shown it. An embedding that scatters those cells is then no fault of the root.
    pub root_is_one_start: bool,
    /// Per end, its cells. The cluster that holds most of them ends a lineage.
    pub ends: &'a [Vec<usize>],
}

#[derive(Debug, Clone, PartialEq)]
pub struct Trajectory {
    pub clusters: Vec<Option<usize>>,
    pub lineages: Vec<Lineage>,
    /// Per lineage, vertices x dimensions.
    pub curves: Vec<Array2<f64>>,
    /// Cells x lineages: the distance along the curve, scaled to at most 1, or NaN off the lineage.
    pub pseudotime: Array2<f64>,
    pub weights: Array2<f64>,
}

pub fn fit_trajectory(
    points: ArrayView2<f64>,
    guidance: Guidance,
    settings: &Settings,
) -> Result<Trajectory> {
    let labels: Vec<Option<usize>> = match guidance.clusters {
        Some(labels) => labels.to_vec(),
        None => mixture_clusters(points, settings.max_clusters)
            .labels()
            .iter()
            .copied()
            .map(Some)
            .collect(),
    };
    let waypoints = Waypoints::new(points, &labels, guidance)?;
    let (centres, lineages) = (waypoints.centres(), &waypoints.lineages);
    let clusters = match guidance.clusters {
        Some(_) => labels,
        None => waypoints
            .labels
            .iter()
            .map(|label| label.map(|w| waypoints.clusters[w]))
            .collect(),
    };
    let labels = &waypoints.labels;
    check_size(points.nrows(), lineages.len())?;

    let guides: Vec<Array2<f64>> = match &waypoints.moments[..] {
        [only] => vec![main_axis(only, points, guidance)],
        _ => lineages
            .iter()
            .map(|lineage| take_rows(centres.view(), lineage))
            .collect(),
    };
    let sample = sample_clusters(&list_members(labels));
    let weights = membership(lineages, sample.iter().map(|&cell| labels[cell]));
    let mut curves = fit_curves(
        take_rows(points, &sample).view(),
        lineages,
        &guides,
        weights,
        settings,
    );
    if sample.len() < points.nrows() {
        let weights = membership(lineages, labels.iter().copied());
        place_all_cells(&mut curves, points, &sample, weights, settings.stretch);
    }
    let mut pseudotime: Vec<Vec<f64>> = curves.iter().map(pseudotime).collect();
    if !guidance.root.is_empty() && leaves_back_to_back(lineages, centres.view()) {
        start_mid_root(&mut pseudotime, &mut curves, labels, lineages[0][0]);
    }
    let named = |lineage: &Lineage| lineage.iter().map(|&w| waypoints.clusters[w]).collect();
    let shape = (points.nrows(), lineages.len());
    Ok(Trajectory {
        clusters,
        lineages: lineages.iter().map(named).collect(),
        pseudotime: super::scale_pseudotime(Array2::from_shape_fn(shape, |(cell, l)| {
            pseudotime[l][cell]
        })),
        curves: curves.iter().map(|curve| curve.vertices.clone()).collect(),
        weights: Array2::from_shape_fn(shape, |(cell, l)| curves[l].weights[cell]),
    })
}

fn check_size(cells: usize, lineages: usize) -> Result<()> {
    if cells * lineages <= MAX_PSEUDOTIMES {
        return Ok(());
    }
    Err(Error::Limit(format!(
        "{cells} cells on {lineages} lineages pass the limit of {MAX_PSEUDOTIMES} pseudotimes. \
         Use fewer clusters."
    )))
}

/// The same share of every cluster, and at least a cell of each.
fn sample_clusters(groups: &[Vec<usize>]) -> Vec<usize> {
    let total: usize = groups.iter().map(Vec::len).sum();
    let mut sample = Vec::new();
    for (index, cells) in groups.iter().enumerate() {
        let size = (cells.len() * MAX_FITTED_CELLS).div_ceil(total);
        sample.extend(
            Seed(0)
                .child(index)
                .sample(cells.len(), size)
                .into_iter()
                .map(|i| cells[i]),
        );
    }
    sample.sort_unstable();
    sample
}

/// A lone cluster's first principal axis, pointing away from the root and towards the ends.
fn main_axis(cluster: &Moments, points: ArrayView2<f64>, guidance: Guidance) -> Array2<f64> {
    let eigen = all_eigen(cluster.covariance.view());
    let axis = &eigen.vectors.row(0) * cluster.total_variance().sqrt();
    let along = |cells: &[usize]| -> f64 {
        cells
            .iter()
            .map(|&cell| (&points.row(cell) - &cluster.mean).dot(&axis))
            .sum()
    };
    let hints = [
        -along(guidance.root),
        along(&guidance.ends.concat()),
        axis[0],
    ];
    let direction = hints
        .into_iter()
        .find(|&hint| hint != 0.0)
        .map_or(1.0, f64::signum);
    stack![Axis(0), cluster.mean, &cluster.mean + axis * direction]
}

fn membership(
    lineages: &[Lineage],
    labels: impl Iterator<Item = Option<usize>> + Clone,
) -> Weights {
    let of_lineage = |lineage: &Lineage| {
        let is_on = |label: Option<usize>| label.is_some_and(|label| lineage.contains(&label));
        labels
            .clone()
            .map(|label| f64::from(is_on(label)))
            .collect()
    };
    lineages.iter().map(of_lineage).collect()
}

/// Extends curves fitted on `sample` to all cells. Unclustered ones start on the nearest curve.
fn place_all_cells(
    curves: &mut [Curve],
    points: ArrayView2<f64>,
    sample: &[usize],
    mut weights: Weights,
    stretch: f64,
) {
    (curves.par_iter_mut())
        .for_each(|curve| curve.cells = Projection::new(points, curve.vertices.view(), stretch));
    let projections: Vec<&Projection> = curves.iter().map(|curve| &curve.cells).collect();
    for cell in 0..points.nrows() {
        if weights.iter().all(|lineage| lineage[cell] == 0.0) {
            let distance = |lineage: &usize| projections[*lineage].squared_distance(cell);
            let nearest = (0..weights.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
            weights[nearest.expect("at least one lineage")][cell] = 1.0;
        }
    }
    reweigh(&mut weights, &projections, PLACING_ROUNDS);
    for (curve, mut weights) in curves.iter_mut().zip(weights) {
        sample
            .iter()
            .zip(&curve.weights)
            .for_each(|(&cell, &fitted)| weights[cell] = fitted);
        curve.weights = weights;
    }
}

fn pseudotime(curve: &Curve) -> Vec<f64> {
    let origin = members(&curve.cells.position, &curve.weights).fold(f64::INFINITY, f64::min);
    let time = |(position, &weight): (&f64, &f64)| {
        if weight > 0.0 {
            position - origin
        } else {
            f64::NAN
        }
    };
    curve
        .cells
        .position
        .iter()
        .zip(&curve.weights)
        .map(time)
        .collect()
}

/// Whether two lineages leave the root in nearly opposite directions, so that it lies in mid-path.
fn leaves_back_to_back(lineages: &[Lineage], centres: ArrayView2<f64>) -> bool {
    let first_step =
        |lineage: &Lineage| Some(&centres.row(*lineage.get(1)?) - &centres.row(lineage[0]));
    let steps: Vec<_> = lineages.iter().filter_map(first_step).collect();
    let mut pairs = steps.iter().flat_map(|a| steps.iter().map(move |b| (a, b)));
    pairs.any(|(a, b)| a.dot(b) < BACK_TO_BACK * (a.dot(a) * b.dot(b)).sqrt())
}

/// Each curve runs through the whole of the root's cluster, so its cells would be early on one
/// lineage and late on the other. Time starts at its middle instead, and each cell takes its side.
fn start_mid_root(
    pseudotime: &mut [Vec<f64>],
    curves: &mut [Curve],
    labels: &[Option<usize>],
    root: usize,
) {
    let mut middles = Vec::new();
    for times in pseudotime.iter_mut() {
        let own = times
            .iter()
            .zip(labels)
            .filter(|(time, &label)| label == Some(root) && !time.is_nan());
        let own: Vec<f64> = own.map(|(&time, _)| time).collect();
        let middle = if own.is_empty() { 0.0 } else { median(own) };
        times.iter_mut().for_each(|time| *time -= middle);
        middles.push(middle);
    }
    for cell in 0..labels.len() {
        let is_ahead = pseudotime.iter().any(|times| times[cell] >= 0.0);
        for (lineage, (times, curve)) in pseudotime.iter_mut().zip(curves.iter_mut()).enumerate() {
            if is_ahead && times[cell] < 0.0 {
                (times[cell], curve.weights[cell]) = (f64::NAN, 0.0);
            }
            // What lies behind every start keeps its order, in next to no time.
            times[cell] =
                1e-6 * (times[cell] + middles[lineage]) + times[cell].clamp(0.0, f64::MAX);
        }
    }
}
