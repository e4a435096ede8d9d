//! Smooth curves through one-dimensional data.

use rayon::prelude::*;

use super::{order, quantile};
use crate::simd::dot;

/// Straight lines between knots, level beyond them.
#[derive(Debug, Clone)]
pub struct Polyline {
    x: Vec<f64>,
    y: Vec<f64>,
}

impl Polyline {
    pub fn at(&self, x: f64) -> f64 {
        let next = self.x.partition_point(|&knot| knot <= x);
        if next == 0 || next == self.x.len() {
            return self.y[next.saturating_sub(1)];
        }
        let share = (x - self.x[next - 1]) / (self.x[next] - self.x[next - 1]);
        self.y[next - 1] + share * (self.y[next] - self.y[next - 1])
    }
}

pub fn weighted_median(values: &[f64], weights: &[f64]) -> f64 {
    let mut remaining = weights.iter().sum::<f64>() / 2.0;
    let middle = order(values).into_iter().find(|&i| {
        remaining -= weights[i];
        remaining <= 0.0
    });
    values[middle.expect("positive weights")]
}

/// A Gaussian density, up to a factor, with Silverman's bandwidth. `sorted` is not constant.
pub fn kernel_density(sorted: &[f64]) -> Polyline {
    const KNOTS: usize = 512;
    let deviation = ndarray::aview1(sorted).std(1.0);
    let quartile_spread = (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / 1.34;
    let spread = if quartile_spread > 0.0 {
        deviation.min(quartile_spread)
    } else {
        deviation
    };
    let bandwidth = 0.9 * spread * (sorted.len() as f64).powf(-0.2);

    let step = (sorted[sorted.len() - 1] - sorted[0]) / (KNOTS - 1) as f64;
    let mut mass = [0.0; KNOTS + 1];
    for value in sorted {
        let position = (value - sorted[0]) / step;
        mass[position as usize] += 1.0 - position.fract();
        mass[position as usize + 1] += position.fract();
    }
    let kernel: Vec<f64> = (0..=2 * KNOTS)
        .map(|i| (-0.5 * (i.abs_diff(KNOTS) as f64 * step / bandwidth).powi(2)).exp())
        .collect();
    let density = |knot: usize| dot(&mass, &kernel[KNOTS - knot..][..=KNOTS]);
    Polyline {
        x: (0..KNOTS)
            .map(|knot| sorted[0] + knot as f64 * step)
            .collect(),
        y: (0..KNOTS).map(density).collect(),
    }
}

/// Robust local lines (Cleveland 1979) on sorted `x`; each window holds `span` of the weight.
pub fn weighted_lowess(x: &[f64], y: &[f64], weights: &[f64], span: f64) -> Polyline {
    const ROBUST_PASSES: usize = 3;
    const KNOTS: f64 = 200.0;
    let spacing = (x[x.len() - 1] - x[0]) / KNOTS;
    let mut knots = x.to_vec();
    knots.dedup_by(|next, kept| *next - *kept <= spacing && *next < x[x.len() - 1]);
    knots.dedup();

    let mut cumulative = vec![0.0];
    weights
        .iter()
        .for_each(|w| cumulative.push(cumulative[cumulative.len() - 1] + w));
    let windows: Vec<Window> = knots
        .par_iter()
        .map(|&knot| Window::around(knot, x, &cumulative, span))
        .collect();
    let fit = |weights: &[f64]| Polyline {
        x: knots.clone(),
        y: windows
            .par_iter()
            .map(|window| window.line_at_centre(x, y, weights))
            .collect(),
    };

    let mut curve = fit(weights);
    for _ in 0..ROBUST_PASSES {
        let misses: Vec<f64> = x
            .iter()
            .zip(y)
            .map(|(&x, y)| (y - curve.at(x)).abs())
            .collect();
        let limit = 6.0 * weighted_median(&misses, weights);
        if limit < 1e-10 {
            break;
        }
        // The floor leaves a window of outliers with something to fit.
        let bisquare = |miss: &f64| (1.0 - (miss / limit).powi(2)).max(1e-6).powi(2);
        curve = fit(&misses
            .iter()
            .zip(weights)
            .map(|(m, w)| bisquare(m) * w)
            .collect::<Vec<_>>());
    }
    curve
}

struct Window {
    centre: f64,
    radius: f64,
    points: std::ops::Range<usize>,
}

impl Window {
    fn around(centre: f64, x: &[f64], cumulative: &[f64], span: f64) -> Self {
        let within = |radius: f64| {
            x.partition_point(|&v| v < centre - radius)
                ..x.partition_point(|&v| v <= centre + radius)
        };
        let (mut short, mut radius) = (0.0, x[x.len() - 1] - x[0]);
        for _ in 0..30 {
            let middle = (short + radius) / 2.0;
            let points = within(middle);
            if cumulative[points.end] - cumulative[points.start] >= span * cumulative[x.len()] {
                radius = middle;
            } else {
                short = middle;
            }
        }
        Self {
            centre,
            radius,
            points: within(radius),
        }
    }

    fn line_at_centre(&self, x: &[f64], y: &[f64], weights: &[f64]) -> f64 {
        let [mut total, mut sum_x, mut sum_y, mut sum_xx, mut sum_xy] = [0.0; 5];
        let scale = self.radius.recip();
        let [x, y, weights] = [x, y, weights].map(|all| &all[self.points.clone()]);
        for ((x, y), weight) in x.iter().zip(y).zip(weights) {
            let offset = (x - self.centre) * scale;
            let weight = weight * (1.0 - offset.abs().powi(3)).powi(3);
            total += weight;
            sum_x += weight * offset;
            sum_y += weight * y;
            sum_xx += weight * offset * offset;
            sum_xy += weight * offset * y;
        }
        let (mean_x, mean_y) = (sum_x / total, sum_y / total);
        let variance = sum_xx / total - mean_x * mean_x;
        let slope = if variance > 1e-9 {
            (sum_xy / total - mean_x * mean_y) / variance
        } else {
            0.0
        };
        mean_y - slope * mean_x
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lowess_follows_a_line_past_an_outlier() {
        let x: Vec<f64> = (0..300).map(f64::from).collect();
        let mut y: Vec<f64> = x.iter().map(|x| 2.0 * x + (x * 7.0).sin()).collect();
        y[150] += 5000.0;
        let curve = weighted_lowess(&x, &y, &[1.0; 300], 0.3);
        assert!(x.iter().all(|&x| (curve.at(x) - 2.0 * x).abs() < 0.2));
    }
}
