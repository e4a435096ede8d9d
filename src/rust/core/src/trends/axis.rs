//! Positions along a lineage, and the cubic B-splines on them.

use crate::stats::order;

const STEPS: usize = 60;
const INTERVALS: usize = 5;
/// B-splines per curve.
pub const TERMS: usize = INTERVALS + 3;
/// Curves are shown without this many of the outermost cells, or a hundredth if that is fewer.
const OUTERMOST_CELLS: f64 = 10.0;

/// Maps time to a position from 0 to 1. It lies halfway between equal steps of time and equal
/// numbers of cells, so neither a dense cluster nor a thin stretch takes all the resolution.
#[derive(Debug, Clone, PartialEq)]
pub struct Axis {
    times: Vec<f64>,
    /// The first and last time that enough cells bear out.
    pub start: f64,
    pub end: f64,
}

/// The four B-splines that are not zero at a time, from the `first` on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Basis {
    pub first: usize,
    pub values: [f64; 4],
}

impl Basis {
    #[inline]
    pub fn terms(&self) -> impl Iterator<Item = (usize, f64)> {
        (self.first..).zip(self.values)
    }

    #[inline]
    pub fn dot(&self, coefficients: &[f64]) -> f64 {
        self.terms().map(|(term, b)| b * coefficients[term]).sum()
    }
}

impl Axis {
    /// `None` unless cells with weight differ in time.
    pub fn new(time: &[f64], weight: &[f64]) -> Option<Self> {
        let mut cells = order(time);
        cells.retain(|&cell| weight[cell] > 0.0);
        let (first, last) = (time[*cells.first()?], time[*cells.last()?]);
        let add = |sum: &mut f64, &cell: &usize| {
            *sum += weight[cell];
            Some(*sum)
        };
        let reached: Vec<f64> = cells.iter().scan(0.0, add).collect();
        let total = reached[cells.len() - 1];
        let quantile = |share: f64| {
            let rank = reached.partition_point(|&sum| sum < share * total);
            time[cells[rank.min(cells.len() - 1)]]
        };
        let blend = |step: usize| {
            let share = step as f64 / STEPS as f64;
            (quantile(share) + first + share * (last - first)) / 2.0
        };
        let outermost = (OUTERMOST_CELLS / total).min(0.01);
        let (start, end) = (quantile(outermost), quantile(1.0 - outermost));
        (end - start > 1e-9).then(|| Self {
            times: (0..=STEPS).map(blend).collect(),
            start,
            end,
        })
    }

    pub fn position(&self, time: f64) -> f64 {
        let step = self.times.partition_point(|&t| t <= time).clamp(1, STEPS) - 1;
        let within = (time - self.times[step]) / (self.times[step + 1] - self.times[step]);
        ((step as f64 + within) / STEPS as f64).clamp(0.0, 1.0)
    }

    /// The inverse of [`Self::position`].
    pub fn time_at(&self, position: f64) -> f64 {
        let step = ((position * STEPS as f64) as usize).min(STEPS - 1);
        let within = position * STEPS as f64 - step as f64;
        self.times[step] + within * (self.times[step + 1] - self.times[step])
    }

    pub fn knots(&self) -> [f64; INTERVALS + 1] {
        std::array::from_fn(|knot| self.times[knot * STEPS / INTERVALS])
    }

    /// By de Boor's recurrence, with the outer knots repeated.
    pub fn basis(&self, time: f64) -> Basis {
        let knots = self.knots();
        let time = time.clamp(knots[0], knots[INTERVALS]);
        let first = knots.partition_point(|&k| k <= time).clamp(1, INTERVALS) - 1;
        let mut values = [1.0, 0.0, 0.0, 0.0];
        for degree in 1..4 {
            let mut carried = 0.0;
            for (term, value) in values.iter_mut().enumerate().take(degree) {
                let right = knots[(first + term + 1).min(INTERVALS)];
                let left = knots[(first + term + 1).saturating_sub(degree)];
                let share = *value / (right - left);
                *value = carried + (right - time) * share;
                carried = (time - left) * share;
            }
            values[degree] = carried;
        }
        Basis { first, values }
    }
}
