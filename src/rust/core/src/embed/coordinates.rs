//! The leading components of any metric, in which neighbours are found quickly and with less noise.

use ndarray::{Array2, ArrayViewMut2};

use super::mds::LANDMARKS;
use super::measured::landmark_coordinates;
use crate::distance::{Metric, Space, Workload};
use crate::matrix::Expression;
use crate::neighbors::{nearest, Neighbors, Search};
use crate::random::Seed;
use crate::Result;

pub struct Coordinates {
    /// Cells x components.
    pub points: Array2<f64>,
    /// Whether the metric is the square of the distance between points. Most dissimilarities fit
    /// into a flat space only by their roots (Gower and Legendre 1986).
    squared: bool,
}

impl Coordinates {
    /// The most work that [`Self::new`] gives the metric.
    pub const WORKLOAD: Workload = Workload::Landmarks(LANDMARKS);

    pub fn new(expression: Expression, metric: Metric, count: usize, seed: Seed) -> Result<Self> {
        let squared = !matches!(metric, Metric::Euclidean | Metric::Chebyshev);
        let count = count.min(expression.cells().clamp(2, LANDMARKS) - 1);
        let points = match metric.linear(expression)? {
            Some(linear) => linear.components(count, seed)?,
            None => {
                let space = metric.space(expression)?;
                let roots = Roots(&*space);
                let space = if squared { &roots } else { &*space };
                landmark_coordinates(space, LANDMARKS, count, seed)
            }
        };
        Ok(Self { points, squared })
    }

    /// The distances are the part of the metric that lies in the components.
    pub fn nearest(&self, count: usize, search: Search) -> Neighbors {
        let mut result = nearest(self.points.view(), count, search);
        if self.squared {
            result.distance.mapv_inplace(|root| root * root);
        }
        result
    }
}

struct Roots<'a>(&'a dyn Space);

impl Space for Roots<'_> {
    fn cells(&self) -> usize {
        self.0.cells()
    }

    fn block(&self, rows: &[usize], columns: &[usize], mut out: ArrayViewMut2<f64>) {
        self.0.block(rows, columns, out.view_mut());
        out.mapv_inplace(|distance| distance.max(0.0).sqrt());
    }
}
