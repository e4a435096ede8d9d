//! A principal curve (Hastie and Stuetzle 1989): a lineage as a smooth function of pseudotime.

use ndarray::{s, Array1, Array2, ArrayView1, ArrayView2, Axis};

use crate::stats::{median, quantile, sorted};
use crate::trajectory::Spline;

const VERTEX_COUNT: usize = 101;

pub struct Curve<'a> {
    points: ArrayView2<'a, f64>,
    times: &'a Array1<f64>,
    weights: ArrayView1<'a, f64>,
    /// Vertices x dimensions, evenly spaced in pseudotime.
    pub vertices: Array2<f64>,
    /// The pseudotimes of the first and the last vertex.
    range: [f64; 2],
}

pub struct CurveProjection {
    pub times: Array1<f64>,
    pub standard_errors: Array1<f64>,
}

impl<'a> Curve<'a> {
    pub fn fit(
        points: ArrayView2<'a, f64>,
        times: &'a Array1<f64>,
        weights: ArrayView1<'a, f64>,
        df: f64,
    ) -> Self {
        let members = sorted(
            times
                .iter()
                .zip(weights)
                .filter(|(_, &w)| w > 0.0)
                .map(|(&t, _)| t),
        );
        let range = [0.005, 0.995].map(|level| quantile(&members, level));
        let df = df.min(2.0 + members.len() as f64 / 20.0);
        let spline = Spline::fit(&times.to_vec(), 0.0..=1.0, points, &weights.to_vec(), df);
        let mut vertices = Array2::zeros((VERTEX_COUNT, points.ncols()));
        for (index, mut vertex) in vertices.outer_iter_mut().enumerate() {
            let time = range[0] + (range[1] - range[0]) * index as f64 / (VERTEX_COUNT - 1) as f64;
            spline.evaluate(time, vertex.as_slice_mut().expect("standard layout"));
        }
        Self {
            points,
            times,
            weights,
            vertices,
            range,
        }
    }

    /// Moves each cell by up to `max_step` along the tangent at its current pseudotime, so that none
    /// can jump to another part of the curve.
    pub fn project_cells(&self, max_step: f64) -> CurveProjection {
        let Self {
            points,
            times,
            weights,
            vertices,
            range: [first, last],
        } = self;
        let step = ((last - first) / (VERTEX_COUNT - 1) as f64).max(1e-9);
        let tangents = (&vertices.slice(s![1.., ..]) - &vertices.slice(s![..-1, ..])) / step;
        let squared_speeds = tangents.pow2().sum_axis(Axis(1));
        // Where the curve is nearly stationary, noise would move cells far.
        let min_speed = (median(squared_speeds.iter().copied()) / 4.0).max(1e-100);
        let (mut projected, mut errors) = ((*times).clone(), Array1::zeros(times.len()));
        let mut scatter = Array1::<f64>::zeros(points.ncols());
        let mut residual = scatter.clone();
        for cell in (0..times.len()).filter(|&cell| weights[cell] > 0.0) {
            let segment = (((times[cell] - first) / step) as usize).min(VERTEX_COUNT - 2);
            let (tangent, speed) = (
                tangents.row(segment),
                squared_speeds[segment].max(min_speed),
            );
            residual.assign(&points.row(cell));
            residual -= &vertices.row(segment);
            residual.scaled_add(first + step * segment as f64 - times[cell], &tangent);
            let shift = residual.dot(&tangent) / speed;
            projected[cell] += shift.clamp(-max_step, max_step);
            errors[cell] = speed.sqrt().recip();
            residual.scaled_add(-shift, &tangent);
            scatter.zip_mut_with(&residual, |sum, value| {
                *sum += weights[cell] * value * value
            });
        }
        // Noise along the curve is not observable. The largest noise across it stands in.
        let noise = (scatter.fold(0.0, |max: f64, &sum| max.max(sum)) / weights.sum()).sqrt();
        CurveProjection {
            times: projected,
            standard_errors: errors * noise,
        }
    }
}
