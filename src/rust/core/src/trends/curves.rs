//! Every gene's curves, on a grid along each lineage.

use ndarray::parallel::prelude::*;
use ndarray::{Array2, Array3, ArrayView1, Axis};

use super::axis::{Axis as TimeAxis, Basis, TERMS};
use super::bins::Bin;
use super::spline_model::SplineModel;
use super::Scale;
use crate::matrix::COUNTS_PER;
use crate::runtime::batch_item;

pub const GRID_POINTS: usize = 50;

/// Even steps of time along each lineage.
pub struct Grid {
    /// Lineages x points. NaN for a lineage without extent.
    pub time: Array2<f64>,
    /// Lineage after lineage.
    pub points: Vec<Basis>,
    /// What turns a fitted mean into the units that are shown.
    pub unit: f64,
}

impl Grid {
    pub fn new(model: &SplineModel) -> Self {
        let axes = &model.bins.axes;
        let time = Array2::from_shape_fn((axes.len(), GRID_POINTS), |(lineage, point)| {
            let share = point as f64 / (GRID_POINTS - 1) as f64;
            let axis = axes[lineage].as_ref();
            axis.map_or(f64::NAN, |a| a.start + share * (a.end - a.start))
        });
        let basis = |((lineage, _), &time): ((usize, usize), &f64)| {
            let own = axes[lineage].as_ref().map(|axis| axis.basis(time));
            Basis {
                first: lineage * TERMS + own.map_or(0, |basis| basis.first),
                values: own.map_or([f64::NAN; 4], |basis| basis.values),
            }
        };
        Self {
            points: time.indexed_iter().map(basis).collect(),
            time,
            unit: match model.bins.scale {
                Scale::Counts => COUNTS_PER,
                Scale::Normalised => 1.0,
            },
        }
    }
}

pub struct Curves {
    pub scale: Scale,
    /// Lineages x points.
    pub time: Array2<f64>,
    /// Per lineage.
    pub knots: Vec<Vec<f64>>,
    /// Genes x lineages x points: counts per 10,000, or normalised values.
    pub mean: Array3<f64>,
    /// The same shape. For counts it is that of the mean's logarithm.
    pub standard_error: Array3<f64>,
    pub dispersion: Vec<f64>,
    /// Per lineage: the mean that one count under one B-spline would give.
    pub min_mean: Vec<f64>,
}

impl Curves {
    pub(super) fn fit(model: &SplineModel) -> Self {
        let (bins, grid) = (model.bins, Grid::new(model));
        let shape = (bins.detected.len(), bins.lineages.len(), GRID_POINTS);
        let mut mean = Array3::zeros(shape);
        let mut standard_error = Array3::from_elem(shape, f64::NAN);
        let under_splines = |of: fn(&Bin) -> f64| {
            let by_batch = model.under_splines(|row| of(&model.rows[row].sums));
            by_batch.sum_axis(Axis(0)).to_vec()
        };
        let (exposure, shared) = (under_splines(|b| b.exposure), under_splines(|b| b.shared));
        // Half a cell tells more than a cell with half the counts.
        let typical_weight = |point: &Basis| (point.dot(&shared) / point.dot(&exposure)).min(1.0);
        let weights: Vec<f64> = grid.points.iter().map(typical_weight).collect();

        let means = mean.axis_iter_mut(Axis(0)).into_par_iter();
        let genes = means.zip(standard_error.axis_iter_mut(Axis(0))).enumerate();
        let dispersion = genes.map(|(gene, (mut means, mut errors))| {
            let Ok(Some(fit)) = batch_item(|| Ok(model.fit(gene))) else {
                means.fill(if bins.detected[gene] == 0 {
                    0.0
                } else {
                    f64::NAN
                });
                return f64::NAN;
            };
            for (mean, point) in means.iter_mut().zip(&grid.points) {
                *mean = grid.unit * model.mean_at(point.dot(&fit.coefficients));
            }
            let variances = fit.variances(&grid.points, bins.scale);
            for ((error, variance), weight) in errors.iter_mut().zip(variances).zip(&weights) {
                *error = (variance * weight).sqrt();
            }
            fit.dispersion
        });
        let dispersion = dispersion.collect();
        let least = |own: &[f64]| grid.unit * TERMS as f64 / own.iter().sum::<f64>();
        let knots = |axis: &Option<TimeAxis>| axis.iter().flat_map(|a| a.knots()).collect();
        Self {
            scale: bins.scale,
            knots: bins.axes.iter().map(knots).collect(),
            min_mean: exposure.chunks(TERMS).map(least).collect(),
            time: grid.time,
            mean,
            standard_error,
            dispersion,
        }
    }

    pub(super) fn of(&self, gene: usize, lineage: usize) -> ArrayView1<'_, f64> {
        self.mean.slice(ndarray::s![gene, lineage, ..])
    }
}
