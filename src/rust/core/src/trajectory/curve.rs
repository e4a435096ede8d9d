//! One principal curve, with every cell's place along it.

use ndarray::{Array2, ArrayView2, ArrayViewMut1};

use super::spline::Spline;
use super::Settings;
use crate::geometry::{evenly_spaced, interpolate, Projection};

const MAX_VERTICES: usize = 150;

pub struct Curve {
    /// From the root on.
    pub vertices: Array2<f64>,
    pub cells: Projection,
    /// How much each cell belongs to the curve.
    pub weights: Vec<f64>,
}

impl Curve {
    /// The part of `line` that the cells cover.
    pub fn along(
        points: ArrayView2<f64>,
        line: ArrayView2<f64>,
        stretch: f64,
        weights: Vec<f64>,
    ) -> Self {
        let cells = Projection::new(points, line, stretch);
        Self {
            vertices: cells.trace(&stations(&cells)),
            cells,
            weights,
        }
    }

    /// One step of Hastie and Stuetzle (1989): smooth the coordinates against position, and project
    /// again. The new curve takes `weights`, and ends with the last of its own cells.
    pub fn smoothed(
        &self,
        points: ArrayView2<f64>,
        weights: Vec<f64>,
        settings: &Settings,
    ) -> Self {
        let position = &self.cells.position;
        let spline = Spline::fit(
            position,
            self.cells.span(),
            points,
            &self.weights,
            settings.degrees_of_freedom,
        );
        let locate = |cell: usize, out: &mut [f64]| spline.evaluate(position[cell], out);
        let line = self
            .cells
            .trace_through(&own_stations(&self.cells, &self.weights), locate);

        let mut cells = Projection::new(points, line.view(), settings.stretch);
        let origin = members(&cells.position, &weights).fold(f64::INFINITY, f64::min);
        cells
            .position
            .iter_mut()
            .for_each(|position| *position -= origin);
        Self {
            vertices: cells.trace(&own_stations(&cells, &weights)),
            cells,
            weights,
        }
    }

    /// The points at rising positions, on the scale of [`stations`].
    pub fn points_at(&self, positions: &[f64]) -> Array2<f64> {
        let vertex = |index: usize, out: &mut [f64]| {
            ArrayViewMut1::from(out).assign(&self.vertices.row(index))
        };
        interpolate(
            &stations(&self.cells),
            positions,
            self.vertices.ncols(),
            vertex,
        )
    }
}

/// Where a curve through the cells has its vertices: evenly spaced, or at each cell if they are few.
pub fn stations(cells: &Projection) -> Vec<f64> {
    stations_up_to(cells, *cells.span().end())
}

fn own_stations(cells: &Projection, weights: &[f64]) -> Vec<f64> {
    stations_up_to(
        cells,
        members(&cells.position, weights).fold(f64::NEG_INFINITY, f64::max),
    )
}

fn stations_up_to(cells: &Projection, end: f64) -> Vec<f64> {
    match cells.position.len() {
        2..=MAX_VERTICES => cells.sorted_positions(),
        _ => evenly_spaced(*cells.span().start()..=end, MAX_VERTICES).collect(),
    }
}

/// The values of the cells with some weight.
pub fn members<'a>(values: &'a [f64], weights: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
    let weighted = values
        .iter()
        .zip(weights)
        .filter(|(_, &weight)| weight > 0.0);
    weighted.map(|(&value, _)| value)
}
