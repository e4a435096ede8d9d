//! The forms that a mixture's covariances can take, and their estimates (Celeux and Govaert 1995).

use std::f64::consts::TAU;

use ndarray::ArrayView2;

use crate::geometry::Whitening;
use crate::linalg::all_eigen;

/// Added to every variance, so that repeated or collinear cells have a finite density.
const RIDGE: f64 = 1e-5;
const VOLUME_STEPS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Form {
    Spherical,
    Diagonal,
    /// One shape, which each component turns its own way, as the stretches of a curved band do.
    Turned,
    Full,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Model {
    pub form: Form,
    /// Whether all components have the same variances along their axes.
    pub shared: bool,
}

pub struct Component {
    pub mean: Vec<f64>,
    pub whitening: Whitening,
    /// The log of its share times its density at the mean.
    pub log_peak: f64,
}

/// The weighted moments of a component's cells.
pub struct Scatter {
    pub cells: f64,
    pub mean: Vec<f64>,
    /// The lower triangle of the summed products, row-major.
    pub products: Vec<f64>,
}

impl Model {
    pub fn parameters(self, components: usize, dimensions: usize) -> usize {
        let angles = dimensions * (dimensions - 1) / 2;
        let copies = if self.shared { 1 } else { components };
        let covariances = match self.form {
            Form::Spherical => copies,
            Form::Diagonal => copies * dimensions,
            Form::Turned => copies + dimensions - 1 + components * angles,
            Form::Full => copies * (dimensions + angles),
        };
        components * (dimensions + 1) - 1 + covariances
    }

    pub fn is_estimable(self, components: usize, dimensions: usize, cells: usize) -> bool {
        match self.form {
            Form::Spherical | Form::Diagonal => true,
            Form::Turned => self.parameters(components, dimensions) < cells,
            Form::Full => components + dimensions < cells,
        }
    }

    /// Smaller components owe their likelihood to a covariance that has collapsed.
    fn min_cells(self, dimensions: usize) -> f64 {
        match (self.shared, self.form) {
            (true, _) => 0.5,
            (false, Form::Spherical | Form::Diagonal) => 4.0,
            (false, Form::Turned | Form::Full) => 2.0 * (dimensions + 1) as f64,
        }
    }

    /// The first column in use on a row of a covariance's lower triangle.
    #[inline(always)]
    pub fn first_column(self, row: usize) -> usize {
        match self.form {
            Form::Spherical | Form::Diagonal => row,
            Form::Turned | Form::Full => 0,
        }
    }

    /// `None` if a component has collapsed.
    pub fn components(self, scatters: Vec<Scatter>, cells: usize) -> Option<Vec<Component>> {
        let dimensions = scatters[0].mean.len();
        let is_small = |scatter: &Scatter| scatter.cells < self.min_cells(dimensions);
        if scatters.len() > 1 && scatters.iter().any(is_small) {
            return None;
        }
        let whiten = |mut covariance: Vec<f64>| {
            let average =
                covariance.iter().step_by(dimensions + 1).sum::<f64>() / dimensions as f64;
            for variance in covariance.iter_mut().step_by(dimensions + 1) {
                *variance = RIDGE
                    + if self.form == Form::Spherical {
                        average
                    } else {
                        *variance
                    };
            }
            Whitening::new(covariance, dimensions)
        };
        let whitenings: Vec<Whitening> = if self.form == Form::Turned {
            turned_covariances(&scatters, self.shared)
                .into_iter()
                .map(whiten)
                .collect::<Option<_>>()?
        } else if self.shared {
            let pooled =
                |entry| scatters.iter().map(|s| s.products[entry]).sum::<f64>() / cells as f64;
            vec![whiten((0..dimensions * dimensions).map(pooled).collect())?; scatters.len()]
        } else {
            let own = |s: &Scatter| whiten(s.products.iter().map(|sum| sum / s.cells).collect());
            scatters.iter().map(own).collect::<Option<_>>()?
        };
        let component = |(scatter, whitening): (Scatter, Whitening)| {
            let log_volume = (whitening.log_determinant() + dimensions as f64 * TAU.ln()) / 2.0;
            Component {
                log_peak: (scatter.cells / cells as f64).ln() - log_volume,
                mean: scatter.mean,
                whitening,
            }
        };
        Some(
            scatters
                .into_iter()
                .zip(whitenings)
                .map(component)
                .collect(),
        )
    }
}

/// A scatter's principal axes, from the longest down.
struct Axes {
    /// Summed squares along each axis.
    sums: Vec<f64>,
    /// An axis in each row.
    directions: Vec<f64>,
}

impl Axes {
    fn of(scatter: &Scatter) -> Self {
        // Most embeddings are planes, where a formula is many times faster than the solver.
        if let [xx, _, xy, yy] = scatter.products[..] {
            let (middle, gap) = ((xx + yy) / 2.0, (xx - yy) / 2.0);
            let radius = (gap * gap + xy * xy).sqrt();
            let cos_twice = if radius > 0.0 {
                (gap / radius).clamp(-1.0, 1.0)
            } else {
                1.0
            };
            let cos = ((1.0 + cos_twice) / 2.0).sqrt();
            let sin = ((1.0 - cos_twice) / 2.0).sqrt().copysign(xy);
            return Self {
                sums: vec![middle + radius, middle - radius],
                directions: vec![cos, sin, -sin, cos],
            };
        }
        let size = scatter.mean.len();
        let eigen =
            all_eigen(ArrayView2::from_shape((size, size), &scatter.products).expect("square"));
        Self {
            sums: eigen.values,
            directions: eigen.vectors.into_iter().collect(),
        }
    }
}

fn turned_covariances(scatters: &[Scatter], same_volume: bool) -> Vec<Vec<f64>> {
    let dimensions = scatters[0].mean.len();
    let cells: f64 = scatters.iter().map(|scatter| scatter.cells).sum();
    let axes: Vec<Axes> = scatters.iter().map(Axes::of).collect();
    let shape_given = |volumes: &[f64]| -> Vec<f64> {
        let sum = |axis: usize| {
            axes.iter()
                .zip(volumes)
                .map(|(own, volume)| own.sums[axis] / volume)
                .sum::<f64>()
        };
        (0..dimensions)
            .map(|axis| sum(axis).max(0.0) / cells)
            .collect()
    };
    let mut volumes = vec![1.0; scatters.len()];
    let mut shape = shape_given(&volumes);
    for _ in 0..if same_volume { 0 } else { VOLUME_STEPS } {
        for ((volume, own), scatter) in volumes.iter_mut().zip(&axes).zip(scatters) {
            let ratios = own
                .sums
                .iter()
                .zip(&shape)
                .map(|(sum, variance)| (sum / scatter.cells + RIDGE) / (variance + RIDGE));
            *volume = ratios.sum::<f64>() / dimensions as f64;
        }
        shape = shape_given(&volumes);
    }
    let covariance = |(own, volume): (&Axes, &f64)| {
        let mut covariance = vec![0.0; dimensions * dimensions];
        for (direction, variance) in own.directions.chunks_exact(dimensions).zip(&shape) {
            for (row, a) in covariance.chunks_exact_mut(dimensions).zip(direction) {
                row.iter_mut()
                    .zip(direction)
                    .for_each(|(entry, b)| *entry += volume * variance * a * b);
            }
        }
        covariance
    };
    axes.iter().zip(&volumes).map(covariance).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scatter(dimensions: usize, products: &[f64]) -> Scatter {
        Scatter {
            cells: 1.0,
            mean: vec![0.0; dimensions],
            products: products.to_vec(),
        }
    }

    fn assert_close(found: Vec<Vec<f64>>, expected: &[f64]) {
        let found = found.concat();
        assert!(
            found
                .iter()
                .zip(expected)
                .all(|(a, b)| (a - b).abs() < 1e-3),
            "{found:?}"
        );
    }

    #[test]
    fn turned_components_share_a_shape_and_keep_their_directions() {
        // Variances 3 and 1 along a diagonal, and 9 and 3 along the second axis.
        let plane = [
            scatter(2, &[2.0, 0.0, -1.0, 2.0]),
            scatter(2, &[3.0, 0.0, 0.0, 9.0]),
        ];
        assert_close(
            turned_covariances(&plane, true),
            &[4.0, -2.0, -2.0, 4.0, 2.0, 0.0, 0.0, 6.0],
        );
        assert_close(
            turned_covariances(&plane, false),
            &[2.0, -1.0, -1.0, 2.0, 3.0, 0.0, 0.0, 9.0],
        );
        let space = [scatter(3, &[4.0, 0.0, 0.0, 1.0, 3.0, 0.0, -1.0, 0.5, 2.0])];
        assert_close(
            turned_covariances(&space, true),
            &[4.0, 1.0, -1.0, 1.0, 3.0, 0.5, -1.0, 0.5, 2.0],
        );
    }
}
