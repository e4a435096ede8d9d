//! A cubic smoothing spline with a given number of degrees of freedom, for every dimension at once.
//!
//! The penalty sets the smoothness, so a few evenly spaced knots do as well as one at every cell.

use std::ops::RangeInclusive;

use ndarray::ArrayView2;

const MIN_INTERVALS: usize = 32;
const LOG_PENALTIES: RangeInclusive<f64> = -18.0..=14.0;
const BISECTIONS: usize = 15;

/// Row `i` holds entries `(i, i)` to `(i, i + 3)` of a symmetric matrix.
type Band = Vec<[f64; 4]>;

pub struct Spline {
    knots: Knots,
    dimensions: usize,
    /// B-splines x dimensions, row-major.
    coefficients: Vec<f64>,
}

struct Knots {
    start: f64,
    per_unit: f64,
    intervals: usize,
}

impl Knots {
    /// The first of the four B-splines that are not zero at `x`, and their values.
    #[inline]
    fn basis(&self, x: f64) -> (usize, [f64; 4]) {
        let scaled = (x - self.start) * self.per_unit;
        let first = (scaled as usize).min(self.intervals - 1);
        let t = scaled - first as f64;
        let outer = |t: f64| t * t * t * (1.0 / 6.0);
        let inner = |t: f64| 2.0 / 3.0 + t * t * (0.5 * t - 1.0);
        (first, [outer(1.0 - t), inner(t), inner(1.0 - t), outer(t)])
    }

    /// Integrated products of the B-splines' second derivatives, which are linear in each interval.
    fn roughness(&self) -> Band {
        const AT_START: [f64; 4] = [1.0, -2.0, 1.0, 0.0];
        const AT_END: [f64; 4] = [0.0, 1.0, -2.0, 1.0];
        let mut band = vec![[0.0; 4]; self.intervals + 3];
        for first in 0..self.intervals {
            for i in 0..4 {
                for j in i..4 {
                    let alike = AT_START[i] * AT_START[j] + AT_END[i] * AT_END[j];
                    let crossed = AT_START[i] * AT_END[j] + AT_END[i] * AT_START[j];
                    band[first + i][j - i] += alike / 3.0 + crossed / 6.0;
                }
            }
        }
        band
    }
}

impl Spline {
    /// Fits the rows of `y` against `x`, which lies in `span`. Some weight is positive.
    pub fn fit(
        x: &[f64],
        span: RangeInclusive<f64>,
        y: ArrayView2<f64>,
        weights: &[f64],
        freedom: f64,
    ) -> Self {
        let intervals = MIN_INTERVALS.max(4 * freedom as usize);
        let length = span.end() - span.start();
        let knots = Knots {
            start: *span.start(),
            per_unit: if length.is_normal() {
                intervals as f64 / length
            } else {
                0.0
            },
            intervals,
        };
        let dimensions = y.ncols();
        let mut products: Band = vec![[0.0; 4]; intervals + 3];
        let mut coefficients = vec![0.0; products.len() * dimensions];
        let per_weight = weights.iter().sum::<f64>().recip();
        let y = y.as_standard_layout();
        let y = y.as_slice().expect("standard layout");
        // Fitting offsets from a cell keeps the ridge below from pulling towards the origin.
        let anchor = weights
            .iter()
            .position(|&weight| weight > 0.0)
            .expect("a weighted cell");
        let origin = &y[anchor * dimensions..][..dimensions];
        for ((&x, y), &weight) in x.iter().zip(y.chunks_exact(dimensions)).zip(weights) {
            let (first, basis) = knots.basis(x);
            let sums = coefficients[first * dimensions..].chunks_exact_mut(dimensions);
            for (i, sums) in sums.take(4).enumerate() {
                let weighted = weight * per_weight * basis[i];
                (i..4).for_each(|j| products[first + i][j - i] += weighted * basis[j]);
                for ((sum, y), origin) in sums.iter_mut().zip(y).zip(origin) {
                    *sum += weighted * (y - origin);
                }
            }
        }
        Factor::with_freedom(&products, &knots.roughness(), freedom)
            .solve(&mut coefficients, dimensions);
        (coefficients.iter_mut().zip(origin.iter().cycle()))
            .for_each(|(value, origin)| *value += origin);
        Self {
            knots,
            dimensions,
            coefficients,
        }
    }

    pub fn evaluate(&self, x: f64, out: &mut [f64]) {
        let (first, basis) = self.knots.basis(x);
        for (dimension, out) in out.iter_mut().enumerate() {
            let term =
                |i: usize| basis[i] * self.coefficients[(first + i) * self.dimensions + dimension];
            *out = (0..4).map(term).sum();
        }
    }
}

/// `L D Lᵀ` of a band: row `i` holds `1 / D[i]`, then the entries of `L` below the diagonal.
struct Factor(Band);

impl Factor {
    fn with_freedom(products: &Band, roughness: &Band, freedom: f64) -> Self {
        let (mut low, mut high) = LOG_PENALTIES.into_inner();
        let at = |log_penalty: f64| Self::new(products, roughness, log_penalty.exp());
        for _ in 0..BISECTIONS {
            let middle = (low + high) / 2.0;
            if at(middle).freedom(products) > freedom {
                low = middle;
            } else {
                high = middle;
            }
        }
        at((low + high) / 2.0)
    }

    fn new(products: &Band, roughness: &Band, penalty: f64) -> Self {
        /// Settles the slope when all weight lies at one position.
        const RIDGE: f64 = 1.0 + 1e-13;
        let add = |(a, b): (&[f64; 4], &[f64; 4])| [0, 1, 2, 3].map(|j| a[j] + penalty * b[j]);
        let mut band: Band = products.iter().zip(roughness).map(add).collect();
        band.iter_mut().for_each(|row| row[0] *= RIDGE);
        for i in 0..band.len() {
            let row = band[i];
            let inverse = row[0].recip();
            band[i] = [1.0, row[1], row[2], row[3]].map(|value| value * inverse);
            for (j, below) in (1..4).zip(&mut band[i + 1..]) {
                (j..4).for_each(|k| below[k - j] -= row[j] * inverse * row[k]);
            }
        }
        Self(band)
    }

    /// The trace of the smoother, from the band of the inverse (Hutchinson and de Hoog 1985).
    fn freedom(&self, products: &Band) -> f64 {
        let mut later = [[0.0; 4]; 3];
        let mut trace = 0.0;
        for (factor, products) in self.0.iter().zip(products).rev() {
            let mut row = [factor[0], 0.0, 0.0, 0.0];
            for j in 1..4 {
                for k in 1..4 {
                    row[j] -= factor[k] * later[j.min(k) - 1][j.abs_diff(k)];
                }
                row[0] -= factor[j] * row[j];
                trace += 2.0 * row[j] * products[j];
            }
            trace += row[0] * products[0];
            later = [row, later[0], later[1]];
        }
        trace
    }

    /// Solves for each column of a row-major matrix, in place.
    fn solve(&self, values: &mut [f64], columns: usize) {
        let size = self.0.len();
        for column in 0..columns {
            let at = |row: usize| row * columns + column;
            for i in 0..size {
                (1..4.min(size - i))
                    .for_each(|j| values[at(i + j)] -= self.0[i][j] * values[at(i)]);
            }
            for i in (0..size).rev() {
                let later: f64 = (1..4.min(size - i))
                    .map(|j| self.0[i][j] * values[at(i + j)])
                    .sum();
                values[at(i)] = values[at(i)] * self.0[i][0] - later;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    fn fitted(spline: &Spline, x: f64) -> Vec<f64> {
        let mut out = vec![0.0; spline.dimensions];
        spline.evaluate(x, &mut out);
        out
    }

    #[test]
    fn leverages_sum_to_the_degrees_of_freedom() {
        let x: Vec<f64> = (0..60).map(|i| (i as f64).powf(1.5)).collect();
        let weights: Vec<f64> = (0..60).map(|i| (i % 4) as f64).collect();
        for freedom in [2.5, 5.0, 12.0] {
            let spline = Spline::fit(&x, 0.0..=x[59], Array2::eye(60).view(), &weights, freedom);
            let trace: f64 = (0..60).map(|i| fitted(&spline, x[i])[i]).sum();
            assert!((trace - freedom).abs() < 0.01, "{trace}");
        }
    }

    #[test]
    fn a_line_is_kept_even_beyond_the_weighted_cells() {
        let x: Vec<f64> = (0..20).map(f64::from).collect();
        let y = Array2::from_shape_fn((20, 1), |(i, _)| 100.0 - 3.0 * x[i]);
        let weights: Vec<f64> = x.iter().map(|&x| f64::from(x < 12.0)).collect();
        let spline = Spline::fit(&x, 0.0..=19.0, y.view(), &weights, 5.0);
        assert!((fitted(&spline, 19.0)[0] - 43.0).abs() < 1e-5);
    }

    #[test]
    fn one_position_gives_the_mean() {
        let y = ndarray::array![[1.0], [2.0], [6.0]];
        let spline = Spline::fit(&[2.0; 3], 2.0..=2.0, y.view(), &[1.0; 3], 5.0);
        assert!((fitted(&spline, 2.0)[0] - 3.0).abs() < 1e-4);
    }
}
