//! From a gene's score to its p-value.

use std::sync::LazyLock;

use statrs::function::gamma::gamma_ur;

use crate::random::Seed;
use crate::simd::dot;
use crate::stats::{orthonormal_rows, quantile, sorted, weighted_median};

pub const TERMS: usize = 6;
/// Sets of axes at right angles, along which the null distribution is summed.
const FRAMES: usize = 3;
/// Fewer genes in a fold cannot say how the typical one behaves.
const MIN_TYPICAL: usize = 10;
const DRIFT_ROUNDS: usize = 3;
/// A gene is typical if its squared score, less the drift, is within this multiple of the expected.
const TYPICAL_WITHIN: f64 = 2.5;

type Terms = [f64; TERMS];

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Evidence {
    /// NaN if the gene does not vary among these cells.
    pub p_value: f64,
    /// The squared score's excess, in standard deviations.
    pub statistic: f64,
    /// The shape of the trend, of length one.
    direction: [f32; TERMS],
}

impl Evidence {
    pub const NONE: Self = Self {
        p_value: f64::NAN,
        statistic: f64::NAN,
        direction: [0.0; TERMS],
    };

    /// For the one-sided alternative that the score of the first term is positive.
    pub fn to_one_sided(self) -> Self {
        match self.direction[0] > 0.0 {
            true => Self {
                p_value: self.p_value / 2.0,
                ..self
            },
            false => Self {
                p_value: 1.0 - self.p_value / 2.0,
                statistic: -self.statistic.abs(),
                ..self
            },
        }
    }

    /// The correlation between two trends' shapes.
    pub fn likeness(&self, other: &Self) -> f32 {
        dot(&self.direction, &other.direction)
    }
}

static DIRECTIONS: LazyLock<Vec<Terms>> = LazyLock::new(|| {
    let frame = |frame: usize| {
        let draws = Seed(0).child(frame).normal_matrix(TERMS, TERMS);
        let axes = orthonormal_rows(TERMS, draws.outer_iter().map(|row| row.to_owned()));
        (0..TERMS).map(move |axis| std::array::from_fn(|term| axes[[axis, term]]))
    };
    (0..FRAMES).flat_map(frame).collect()
});

/// The squared length of a term's column. It falls the more the term turns.
pub fn term_weight(term: usize) -> f64 {
    (term as f64 + 1.0).recip()
}

/// Over the pools, with the gene's column scaled to length one.
pub struct ScoreSums {
    pub terms: Terms,
    pub covariance: [Terms; TERMS],
    /// The part of the squared covariance that pairs each pool with itself. The null mean already
    /// follows that part, so it adds no variance.
    pub own_squares: f64,
    pub residual_squares: f64,
    /// How far the score moves if all of the gene's means change by some factor.
    pub response: f64,
}

/// A gene's score, and the distribution of its squared length if nothing changes.
pub struct Score {
    terms: Terms,
    /// The Cholesky factor of their covariance.
    factor: [Terms; TERMS],
    mean: f64,
    deviation: f64,
    /// Of the chi-squared distribution that is as skewed.
    freedom: f64,
    residual_squares: f64,
    response: f64,
}

impl Score {
    /// `None` if the gene does not vary beyond rounding.
    pub fn new(sums: ScoreSums) -> Option<Self> {
        let ScoreSums {
            terms,
            ref covariance,
            own_squares,
            residual_squares,
            response,
        } = sums;
        let mean = (0..TERMS).map(|term| covariance[term][term]).sum();
        let squares: f64 = covariance.iter().map(|row| dot(row, row)).sum();
        let cubed = |row: &Terms| dot(row, &covariance.map(|other| dot(row, &other)));
        let cubes: f64 = covariance.iter().map(cubed).sum();
        (squares > 0.0 && residual_squares > 1e-8).then(|| Self {
            terms,
            factor: cholesky(covariance),
            mean,
            deviation: (2.0 * (squares - own_squares).max(0.05 * squares)).sqrt(),
            freedom: squares.powi(3) / (cubes * cubes),
            residual_squares,
            response,
        })
    }

    /// Of the score less the drift. The covariance took the drift for noise, and is set right here.
    fn squared_length(&self, drift: &Terms) -> f64 {
        let apart: Terms = std::array::from_fn(|t| self.terms[t] - self.response * drift[t]);
        let explained = |t: usize| (self.terms[t].powi(2) - apart[t].powi(2)) / term_weight(t);
        let left = 1.0 - (0..TERMS).map(explained).sum::<f64>() / self.residual_squares;
        dot(&apart, &apart) / left.clamp(0.05, 1.0)
    }

    /// A gene has to change both as a share of the cell's total and against the typical gene, so
    /// the lesser of its two squared scores counts.
    pub fn judge(&self, drift: &Terms) -> Evidence {
        let whole = dot(&self.terms, &self.terms);
        let lesser = whole.min(self.squared_length(drift));
        let statistic = (lesser - self.mean) / self.deviation;
        let mut beyond = chi_squared_tail(statistic, self.freedom);
        // Matching the skew suits the upper tail, but would give every small score a p-value of
        // one. This curve starts from zero.
        if statistic < 0.0 {
            let freedom = 2.0 * (self.mean / self.deviation).powi(2);
            beyond = beyond.min(chi_squared_tail(statistic, freedom));
        }
        Evidence {
            p_value: beyond * self.share_beyond_both(lesser, drift),
            statistic,
            direction: self.terms.map(|term| (term / whole.sqrt()) as f32),
        }
    }

    /// Of the null scores whose squared length is beyond `limit`, the share that are as far from the
    /// drift too. It is the same whichever of the two is the true null, and at least a half. Along
    /// each of some directions, the chance is known exactly.
    fn share_beyond_both(&self, limit: f64, drift: &Terms) -> f64 {
        // The tail of a chi-squared with TERMS degrees of freedom, from its root.
        let tail = |radius: f64| {
            let half = radius * radius / 2.0;
            (-half).exp() * (1.0 + half + half * half / 2.0)
        };
        let centre = drift.map(|term| term * self.response);
        let offset = dot(&centre, &centre) - limit;
        let (mut beyond, mut near_drift) = (0.0, 0.0);
        for direction in DIRECTIONS.iter() {
            let step = self.factor.map(|row| dot(&row, direction));
            let (size, towards) = (dot(&step, &step), dot(&step, &centre).abs());
            let edge = (limit / size).sqrt();
            beyond += 2.0 * tail(edge);
            // Where the line enters and leaves the ball around the drift.
            let chord = (towards * towards - size * offset).sqrt();
            let [enters, leaves] = [-chord, chord].map(|half| (towards + half) / size);
            if leaves > edge {
                near_drift += tail(enters.max(edge)) - tail(leaves);
            }
        }
        if beyond > 0.0 {
            1.0 - near_drift / beyond
        } else {
            1.0
        }
    }
}

/// The chance that a chi-squared lies over this many standard deviations above its mean.
fn chi_squared_tail(deviations: f64, freedom: f64) -> f64 {
    match freedom + deviations * (2.0 * freedom).sqrt() {
        value if value > 0.0 => gamma_ur(freedom / 2.0, value / 2.0),
        _ => 1.0,
    }
}

/// Unlike a library's, it takes a singular matrix: a rare gene's covariance often is one.
fn cholesky(matrix: &[Terms; TERMS]) -> [Terms; TERMS] {
    let mut factor = [[0.0; TERMS]; TERMS];
    for column in 0..TERMS {
        let own = factor[column];
        let pivot = matrix[column][column] - dot(&own, &own);
        if pivot > 1e-6 * matrix[column][column] {
            for (row, entries) in factor.iter_mut().zip(matrix).skip(column) {
                row[column] = (entries[column] - dot(row, &own)) / pivot.sqrt();
            }
        }
    }
    factor
}

/// The score of the typical gene, per unit of response. Where some genes rise, the shares of all
/// others fall together.
pub fn common_drift(scores: &[&Score]) -> Terms {
    let scores: Vec<&Score> = scores
        .iter()
        .copied()
        .filter(|s| s.response > 0.0)
        .collect();
    if scores.len() < MIN_TYPICAL {
        return [0.0; TERMS];
    }
    let precision = |score: &&Score| score.response.powi(2) / score.mean;
    // No few abundant genes may decide what is typical.
    let most = quantile(&sorted(scores.iter().map(precision)), 0.9);
    let weights: Vec<f64> = scores.iter().map(|s| precision(s).min(most)).collect();
    let drifts = |term: usize| scores.iter().map(move |s| s.terms[term] / s.response);
    let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
    let mut drift: Terms =
        std::array::from_fn(|term| weighted_median(&drifts(term).collect::<Vec<f64>>(), &roots));
    for _ in 0..DRIFT_ROUNDS {
        let if_typical = |(score, &weight): (&&Score, &f64)| {
            let is_typical = score.squared_length(&drift) < TYPICAL_WITHIN * score.mean;
            if is_typical {
                weight
            } else {
                0.0
            }
        };
        let weights: Vec<f64> = scores.iter().zip(&weights).map(if_typical).collect();
        if weights.iter().filter(|&&weight| weight > 0.0).count() < MIN_TYPICAL {
            break;
        }
        let total: f64 = weights.iter().sum();
        let mean = |term| drifts(term).zip(&weights).map(|(d, w)| d * w / total).sum();
        drift = std::array::from_fn(mean);
    }
    drift
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn null_scores_have_their_level_under_either_null_and_any_drift() {
        let spread: Terms = std::array::from_fn(|term| term_weight(term).sqrt());
        let mut covariance = [[0.0; TERMS]; TERMS];
        (0..TERMS).for_each(|term| covariance[term][term] = spread[term].powi(2));
        let draws = Seed(1).normal_matrix(20_000, TERMS);
        for size in [0.0, 0.5, 2.0, 10.0] {
            let drift = [size, -0.3 * size, 0.0, 0.0, 0.0, 0.0];
            for centre in [[0.0; TERMS], drift] {
                let p_values = draws.outer_iter().map(|draw| {
                    let terms = std::array::from_fn(|t| centre[t] + spread[t] * draw[t]);
                    let score = Score::new(ScoreSums {
                        terms,
                        covariance,
                        own_squares: 0.0,
                        residual_squares: 1e9,
                        response: 1.0,
                    });
                    score.unwrap().judge(&drift).p_value
                });
                let p_values: Vec<f64> = p_values.collect();
                let under = |limit| p_values.iter().filter(|&&p| p < limit).count() as f64 / 2e4;
                assert!(under(0.99) > 0.98, "{} at {size}", under(0.99));
                let level = under(0.05);
                assert!((0.043..0.057).contains(&level), "{level} at {size}");
            }
        }
    }
}
