//! How much a gene's curves change or differ, and where.

use super::comparison::{Branch, Subject};
use super::curves::{Curves, GRID_POINTS};
use super::Scale;

/// A peak or trough is passing if both ends lie this share of the curve's range from it.
const RETURNING_SHARE: f64 = 0.5;

#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Shape {
    Rising,
    Falling,
    Transient,
    Dipping,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Change {
    /// The lineage that changes, or the one on which the gene is higher.
    pub lineage: usize,
    /// The one on which it is lower.
    pub versus: Option<usize>,
    pub shape: Option<Shape>,
    /// A log2 fold change for counts, and otherwise a difference.
    pub effect: f64,
    /// The same change as a plain difference, without its sign.
    pub amplitude: f64,
    /// The time of the highest mean, or of the widest gap.
    pub peak: f64,
    /// The time at which half of the change is done.
    pub switch: f64,
}

impl Curves {
    pub(super) fn change(&self, gene: usize, subject: &Subject) -> Change {
        match subject.branch {
            None => self.change_along(gene, subject.lineage),
            Some(branch) => self.gap(gene, subject.lineage, branch),
        }
    }

    fn effect(&self, from: f64, to: f64, min_mean: f64) -> f64 {
        match self.scale {
            Scale::Counts => ((to + min_mean) / (from + min_mean)).log2(),
            Scale::Normalised => to - from,
        }
    }

    fn change_along(&self, gene: usize, lineage: usize) -> Change {
        let curve = self.of(gene, lineage).to_vec();
        let time = self.time.row(lineage).to_vec();
        let (top, bottom) = (highest(&curve, 1.0), highest(&curve, -1.0));
        let range = curve[top] - curve[bottom];
        let passes = |extreme: usize| {
            let is_far = |end: usize| (curve[end] - curve[extreme]).abs() > RETURNING_SHARE * range;
            is_far(0) && is_far(GRID_POINTS - 1)
        };
        let (shape, rises) = match (passes(top), passes(bottom)) {
            (true, _) => (Shape::Transient, true),
            (_, true) => (Shape::Dipping, false),
            _ if top > bottom => (Shape::Rising, true),
            _ => (Shape::Falling, false),
        };
        let (from, to) = if rises { (bottom, top) } else { (top, bottom) };
        let onset = highest(&curve[..=to], if rises { -1.0 } else { 1.0 });
        Change {
            lineage,
            versus: None,
            shape: Some(shape),
            effect: self.effect(curve[from], curve[to], self.min_mean[lineage]),
            amplitude: range,
            peak: time[top],
            switch: halfway(&time[onset..=to], &curve[onset..=to]),
        }
    }

    fn gap(&self, gene: usize, lineage: usize, branch: Branch) -> Change {
        let times = branch.ends.map(|end| {
            let at =
                |p: usize| branch.time + (end - branch.time) * p as f64 / (GRID_POINTS - 1) as f64;
            (0..GRID_POINTS).map(at).collect::<Vec<f64>>()
        });
        let sides = [Some(lineage), branch.versus];
        let means = [0, 1].map(|side| {
            let at = |&time: &f64| match sides[side] {
                Some(lineage) => self.mean_at(gene, lineage, time),
                None => self.average_others(gene, lineage, time),
            };
            times[side].iter().map(at).collect::<Vec<f64>>()
        });
        let gaps: Vec<f64> = means[0].iter().zip(&means[1]).map(|(a, b)| a - b).collect();
        let (top, bottom) = (highest(&gaps, 1.0), highest(&gaps, -1.0));
        let (widest, is_higher) = if gaps[top] >= -gaps[bottom] {
            (top, true)
        } else {
            (bottom, false)
        };
        // Against the rest, the effect keeps its sign.
        let high = usize::from(!is_higher && branch.versus.is_some());
        let min_mean = sides
            .iter()
            .flatten()
            .map(|&own| self.min_mean[own])
            .fold(0.0, f64::max);
        Change {
            lineage: sides[high].unwrap_or(lineage),
            versus: sides[1 - high],
            shape: None,
            effect: self.effect(means[1 - high][widest], means[high][widest], min_mean),
            amplitude: gaps[widest].abs(),
            peak: times[high][widest],
            switch: halfway(&times[high][..=widest], &gaps[..=widest]),
        }
    }

    /// The mean over all lineages but `lineage`, weighted by their exposure.
    fn average_others(&self, gene: usize, lineage: usize, time: f64) -> f64 {
        let has_curve = |&other: &usize| other != lineage && !self.time[[other, 0]].is_nan();
        let others = (0..self.time.nrows()).filter(has_curve);
        let weighted = others
            .clone()
            .map(|other| self.mean_at(gene, other, time) / self.min_mean[other]);
        weighted.sum::<f64>()
            / others
                .map(|other| self.min_mean[other].recip())
                .sum::<f64>()
    }

    fn mean_at(&self, gene: usize, lineage: usize, time: f64) -> f64 {
        let (grid, curve) = (self.time.row(lineage), self.of(gene, lineage));
        let last = GRID_POINTS - 1;
        let place = ((time - grid[0]) / (grid[last] - grid[0])).clamp(0.0, 1.0) * last as f64;
        let before = (place as usize).min(last - 1);
        curve[before] + (place - before as f64) * (curve[before + 1] - curve[before])
    }
}

fn highest(values: &[f64], sign: f64) -> usize {
    let by_value = |&a: &usize, &b: &usize| (sign * values[a]).total_cmp(&(sign * values[b]));
    (0..values.len()).max_by(by_value).unwrap_or(0)
}

/// When `values` last cross the middle between their first and their last.
fn halfway(time: &[f64], values: &[f64]) -> f64 {
    let (first, last) = (values[0], values[values.len() - 1]);
    let done = |point: usize| (values[point] - first) / (last - first);
    let before = (0..values.len() - 1).rfind(|&point| done(point) < 0.5);
    before.map_or(time[0], |point| {
        let share = (0.5 - done(point)) / (done(point + 1) - done(point));
        time[point] + share * (time[point + 1] - time[point])
    })
}
