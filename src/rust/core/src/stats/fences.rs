//! Boxplot fences, beyond which values count as outliers.

use std::ops::RangeInclusive;

use super::{order, quantile, sorted};

pub const USUAL_REACH: f64 = 1.5;

#[derive(Debug, Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Fence {
    /// Tukey's: a multiple of the box's length.
    Resistant,
    /// Twice that multiple of each half of the box.
    Asymmetric,
    /// Adjusted for skew by the medcouple (Hubert and Vandervieren 2008), always at the usual reach.
    Adjbox,
}

pub struct Boxplot {
    sorted: Vec<f64>,
    pub quartiles: [f64; 3],
    hinges: [f64; 2],
}

impl Boxplot {
    /// Leaves out NaN. `None` if nothing else is there.
    pub fn new(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let sorted = sorted(values.into_iter().filter(|value| !value.is_nan()));
        let half = (!sorted.is_empty()).then_some(sorted.len().div_ceil(2))?;
        Some(Self {
            quartiles: [0.25, 0.5, 0.75].map(|share| quantile(&sorted, share)),
            hinges: [&sorted[..half], &sorted[sorted.len() - half..]]
                .map(|half| quantile(half, 0.5)),
            sorted,
        })
    }

    /// Each weight is the number of times that its value counts towards the quartiles.
    pub fn weighted(values: &[f64], weights: &[f64]) -> Option<Self> {
        let mut counted = order(values);
        counted.retain(|&index| weights[index] > 0.0);
        let last = *counted.last()?;
        let total: f64 = weights.iter().sum();
        let at_rank = |rank: f64| {
            let mut reached = 0.0;
            let result = counted.iter().find(|&&index| {
                reached += weights[index];
                reached >= rank
            });
            values[*result.unwrap_or(&last)]
        };
        let quartiles = [0.25, 0.5, 0.75].map(|share| {
            let rank = 1.0 + (total - 1.0) * share;
            let below = at_rank(rank.floor());
            below + rank.fract() * (at_rank(rank.floor() + 1.0) - below)
        });
        Some(Self {
            sorted: sorted(values.iter().copied()),
            quartiles,
            hinges: [quartiles[0], quartiles[2]],
        })
    }

    pub fn fences(&self, fence: Fence, reach: f64) -> RangeInclusive<f64> {
        let [first, median, third] = self.quartiles;
        match fence {
            Fence::Resistant => first - reach * (third - first)..=third + reach * (third - first),
            Fence::Asymmetric => {
                first - 2.0 * reach * (median - first)..=third + 2.0 * reach * (third - median)
            }
            Fence::Adjbox => self.skewed_fences(medcouple(&self.sorted)),
        }
    }

    /// The extreme values within the fences of R's `boxplot()`.
    pub fn whiskers(&self) -> RangeInclusive<f64> {
        let inside = self.within(self.skewed_fences(0.0));
        inside[0]..=inside[inside.len() - 1]
    }

    /// The values in a range, sorted.
    pub fn within(&self, range: RangeInclusive<f64>) -> &[f64] {
        let rest = &self.sorted[self.sorted.partition_point(|value| value < range.start())..];
        &rest[..rest.partition_point(|value| value <= range.end())]
    }

    fn skewed_fences(&self, skew: f64) -> RangeInclusive<f64> {
        let [low, high] = self.hinges;
        let (down, up) = if skew >= 0.0 {
            (-4.0, 3.0)
        } else {
            (-3.0, 4.0)
        };
        let reach = |rate: f64| USUAL_REACH * (rate * skew).exp() * (high - low);
        low - reach(down)..=high + reach(up)
    }
}

/// The median, over pairs of values on either side of the median, of how much farther from it the
/// upper one lies (Brys, Hubert and Struyf 2004).
fn medcouple(sorted: &[f64]) -> f64 {
    /// Up to this size robustbase averages the two middle pairs; beyond, it takes the lower.
    const AVERAGED_UP_TO: usize = 100;
    let pairs = Pairs::new(sorted);
    let count = pairs.above.len() * pairs.below.len();
    let lower = pairs.select((count - 1) / 2);
    if sorted.len() > AVERAGED_UP_TO {
        return lower;
    }
    (lower + pairs.select(count / 2)) / 2.0
}

/// Distances from the median, ordered so that skew rises along `below` and along `above`.
struct Pairs {
    above: Vec<f64>,
    below: Vec<f64>,
}

impl Pairs {
    fn new(sorted: &[f64]) -> Self {
        let median = quantile(sorted, 0.5);
        let distances = |side: f64| {
            let signed = sorted.iter().map(move |value| side * (value - median));
            signed.filter(|&distance| distance >= 0.0).collect()
        };
        Self {
            above: distances(1.0),
            below: distances(-1.0),
        }
    }

    fn skew(&self, row: usize, column: usize) -> f64 {
        let (above, below) = (self.above[row], self.below[column]);
        if above + below > 0.0 {
            return (above - below) / (above + below);
        }
        // Pairs of values tied with the median count as -1 and 1 equally often.
        (row + column + 1).cmp(&self.below.len()) as i8 as f64
    }

    /// Per row, how many pairs have a skew of at most `limit`, given bounds on those counts.
    fn count(&self, limit: f64, least: &[usize], most: &[usize]) -> Vec<usize> {
        let mut column = self.below.len();
        let count_row = |row: usize| {
            column = column.clamp(least[row], most[row]);
            while column > least[row] && self.skew(row, column - 1) > limit {
                column -= 1;
            }
            column
        };
        (0..self.above.len()).map(count_row).collect()
    }

    /// The skew of the given rank. Halves its range until few enough pairs are left to list.
    fn select(&self, rank: usize) -> f64 {
        let rows = self.above.len();
        let (mut low, mut high) = (-2.0, 1.0);
        let (mut least, mut most) = (vec![0; rows], vec![self.below.len(); rows]);
        let total = |counts: &[usize]| counts.iter().sum::<usize>();
        while total(&most) - total(&least) > 4 * rows {
            if high - low < f64::EPSILON * 2.0 {
                let row = (0..rows)
                    .find(|&row| least[row] < most[row])
                    .expect("pairs are left");
                return self.skew(row, least[row]);
            }
            let middle = (low + high) / 2.0;
            let counts = self.count(middle, &least, &most);
            if total(&counts) > rank {
                (high, most) = (middle, counts);
            } else {
                (low, least) = (middle, counts);
            }
        }
        let mut left: Vec<f64> = (0..rows)
            .flat_map(|row| (least[row]..most[row]).map(move |column| self.skew(row, column)))
            .collect();
        *left
            .select_nth_unstable_by(rank - total(&least), f64::total_cmp)
            .1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Seed;

    #[test]
    fn selection_matches_listing_every_pair() {
        for (seed, size) in [1, 2, 7, 60, 101, 400].into_iter().enumerate() {
            for grain in [1e-9, 0.5, 10.0] {
                let draws = Seed(seed as u64).normal_matrix(size, 1);
                let pairs = Pairs::new(&sorted(draws.iter().map(|v| (v.exp() / grain).round())));
                let row = |row| (0..pairs.below.len()).map(move |column| (row, column));
                let all = sorted(
                    (0..pairs.above.len())
                        .flat_map(row)
                        .map(|(r, c)| pairs.skew(r, c)),
                );
                for rank in [0, all.len() / 3, all.len() / 2, all.len() - 1] {
                    assert!((pairs.select(rank) - all[rank]).abs() < 1e-14);
                }
            }
        }
    }

    #[test]
    fn whole_weights_repeat_values() {
        let weighted = Boxplot::weighted(&[5.0, 1.0, 9.0, 2.0], &[3.0, 1.0, 0.0, 2.0]).unwrap();
        let repeated = Boxplot::new([1.0, 2.0, 2.0, 5.0, 5.0, 5.0]).unwrap();
        assert_eq!(weighted.quartiles, repeated.quartiles);
    }
}
