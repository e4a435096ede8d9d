//! The variance expected of a gene at each mean: the model of Lun, McCarthy and Marioni (2016).

use std::f64::consts::LN_2;

use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;

use crate::linalg::{all_eigen, Eigen};
use crate::stats::{kernel_density, weighted_lowess, weighted_median, Polyline};

const MIN_MEAN: f64 = 0.1;
const MIN_VARIANCE: f64 = 1e-8;
const MIN_GENES: usize = 10;
const LOWESS_SPAN: f64 = 0.3;
/// Makes a median absolute deviation estimate a normal standard deviation.
const MAD_TO_SD: f64 = 1.4826;

#[derive(Debug, Clone, Copy)]
pub struct Moments {
    pub mean: f64,
    pub variance: f64,
}

pub struct Trend {
    /// `None` when the means say nothing, as in centred data: the trend is then flat.
    shape: Option<Shape>,
    scale: f64,
    /// The standard deviation of variance over trend.
    pub scatter: f64,
}

struct Shape {
    curve: Curve,
    log_residual: Polyline,
}

impl Trend {
    pub fn fit(moments: &[Moments]) -> Self {
        let varying = || {
            moments
                .iter()
                .copied()
                .filter(|m| m.variance > MIN_VARIANCE)
        };
        let mut genes: Vec<Moments> = varying().filter(|m| m.mean >= MIN_MEAN).collect();
        genes.sort_by(|a, b| a.mean.total_cmp(&b.mean));
        let negative = varying().filter(|m| m.mean < 0.0).count();
        if genes.len() < MIN_GENES.max(negative) || genes[0].mean == genes[genes.len() - 1].mean {
            let genes: Vec<Moments> = varying().collect();
            return Self::rescaled(None, &genes, &vec![1.0; genes.len()]);
        }

        // Without these weights the crowd of weakly expressed genes would decide the whole curve.
        let means: Vec<f64> = genes.iter().map(|m| m.mean).collect();
        let density = kernel_density(&means);
        let weights: Vec<f64> = means.iter().map(|&mean| 1.0 / density.at(mean)).collect();
        let curve = Curve::fit(&genes, &weights);
        let residuals: Vec<f64> = genes
            .iter()
            .map(|m| (m.variance / curve.at(m.mean)).ln())
            .collect();
        let log_residual = weighted_lowess(&means, &residuals, &weights, LOWESS_SPAN);
        Self::rescaled(
            Some(Shape {
                curve,
                log_residual,
            }),
            &genes,
            &weights,
        )
    }

    /// Corrects the shift that comes of fitting logs.
    fn rescaled(shape: Option<Shape>, genes: &[Moments], weights: &[f64]) -> Self {
        if genes.is_empty() {
            return Self {
                shape,
                scale: 0.0,
                scatter: 0.0,
            };
        }
        let unscaled = Self {
            shape,
            scale: 1.0,
            scatter: 0.0,
        };
        let ratios: Vec<f64> = genes
            .iter()
            .map(|m| m.variance / unscaled.at(m.mean))
            .collect();
        let scale = weighted_median(&ratios, weights);
        let deviations: Vec<f64> = ratios
            .iter()
            .map(|ratio| (ratio / scale - 1.0).abs())
            .collect();
        Self {
            scale,
            scatter: MAD_TO_SD * weighted_median(&deviations, weights),
            ..unscaled
        }
    }

    pub fn at(&self, mean: f64) -> f64 {
        let shaped = |s: &Shape| s.curve.at(mean.abs()) * s.log_residual.at(mean.abs()).exp();
        self.scale * self.shape.as_ref().map_or(1.0, shaped)
    }
}

/// `a m / (m^n + b)`, held as `ln a`, `ln b` and `ln (n - 1)` so that any values are valid.
#[derive(Debug, Clone, Copy)]
struct Curve([f64; 3]);

impl Curve {
    /// The value at `mean`, and its derivatives by the three parameters.
    fn with_gradient(&self) -> impl Fn(f64) -> (f64, [f64; 3]) {
        let [a, b, extra_power] = self.0.map(f64::exp);
        move |mean| {
            let log_mean = mean.ln();
            let power = ((1.0 + extra_power) * log_mean).exp().min(1e150);
            let value = a * mean / (power + b);
            let falling = -value / (power + b);
            (
                value,
                [value, falling * b, falling * power * log_mean * extra_power],
            )
        }
    }

    fn at(&self, mean: f64) -> f64 {
        self.with_gradient()(mean).0
    }

    /// Weighted least squares. That can lack an optimum, but the curve only straightens the data for
    /// the smoother, so the start then serves.
    fn fit(genes: &[Moments], weights: &[f64]) -> Self {
        let start = Self::start(genes);
        let weighted = |gene: usize, value: f64| {
            let root = weights[gene].sqrt();
            (root, root * (genes[gene].variance - value))
        };
        start.descend(genes, weighted).unwrap_or(start)
    }

    /// Least squares on logarithms, where no outlier leads the steps astray. It sets out from the
    /// curve with `n` = 2 that peaks at the middle gene's mean `m`: `b` = `m`^2, at a height of
    /// `a` / 2`m`.
    fn start(genes: &[Moments]) -> Self {
        let log_mean = genes[genes.len() / 2].mean.ln();
        let log_height = genes.iter().map(|m| m.variance.ln()).sum::<f64>() / genes.len() as f64;
        let peaked = Curve([LN_2 + log_mean + log_height, 2.0 * log_mean, 0.0]);
        let relative = |gene: usize, value: f64| (1.0 / value, (genes[gene].variance / value).ln());
        peaked.descend(genes, relative).unwrap_or_else(|last| last)
    }

    /// Per gene: the three derivatives, then the residual.
    fn linearised(&self, genes: &[Moments], miss: &(impl Miss + Sync)) -> Array2<f64> {
        let curve = self.with_gradient();
        let row = |(gene, m): (usize, &Moments)| {
            let (value, [da, db, dn]) = curve(m.mean);
            let (scale, residual) = miss(gene, value);
            [scale * da, scale * db, scale * dn, residual]
        };
        let rows = genes.par_iter().enumerate().with_min_len(512).map(row);
        Array2::from(rows.collect::<Vec<_>>())
    }

    /// Gauss-Newton. `Err` holds the last curve if the data do not pin one down.
    fn descend(mut self, genes: &[Moments], miss: impl Miss + Sync) -> Result<Self, Self> {
        const MAX_STEPS: usize = 500;
        const LARGEST_LOG: f64 = 18.0;
        let error_of = |rows: &Array2<f64>| rows.column(3).dot(&rows.column(3));
        let mut rows = self.linearised(genes, &miss);
        for _ in 0..MAX_STEPS {
            let (jacobian, residuals) = rows.view().split_at(Axis(1), 3);
            let normal = jacobian.t().dot(&jacobian);
            if !normal.sum().is_finite() {
                break;
            }
            let Eigen { values, vectors } = all_eigen(normal.view());
            let pull = jacobian.t().dot(&residuals.column(0));
            let step = (vectors.dot(&pull) / Array1::from(values)).dot(&vectors);
            let error = error_of(&rows);
            if step.dot(&pull).abs() <= 1e-9 * error {
                return Ok(self);
            }
            let shortened = |halvings: i32| {
                let trial =
                    Curve([0, 1, 2].map(|i| self.0[i] + step[i] / f64::from(1 << halvings)));
                let rows = trial.linearised(genes, &miss);
                let is_tame = trial.0.iter().all(|log| log.abs() <= LARGEST_LOG);
                (is_tame && error_of(&rows) <= error).then_some((trial, rows))
            };
            (self, rows) = (0..=10).find_map(shortened).ok_or(self)?;
        }
        Err(self)
    }
}

/// From a gene's position and the curve's value there: how fast its residual falls as that value
/// rises, and the residual.
trait Miss: Fn(usize, f64) -> (f64, f64) {}

impl<F: Fn(usize, f64) -> (f64, f64)> Miss for F {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Seed;

    #[test]
    fn a_known_curve_is_recovered_through_noise() {
        let truth = |mean: f64| 3.0 * mean / (mean.powf(2.5) + 2.0);
        let noise = Seed(1).normal_matrix(1, 2000);
        let gene = |(i, noise): (usize, &f64)| {
            let mean = 0.1 + i as f64 / 500.0;
            Moments {
                mean,
                variance: truth(mean) * (1.0 + 0.05 * noise),
            }
        };
        let trend = Trend::fit(&noise.iter().enumerate().map(gene).collect::<Vec<_>>());
        for mean in [0.02, 0.3, 1.0, 3.5] {
            assert!(
                (trend.at(mean) / truth(mean) - 1.0).abs() < 0.02,
                "at {mean}"
            );
        }
        assert!((trend.scatter - 0.05).abs() < 0.005);
    }
}
