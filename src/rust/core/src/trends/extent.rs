//! The interval of pseudotime in which each condition has cells.

use std::ops::RangeInclusive;

use super::replicates::{Hypothesis, Pseudobulks, MIN_SAMPLE_CELLS};
use super::Lineage;
use crate::stats::order;

/// An interval leaves out this many cells at each end, and this fraction of the condition's cells.
const TRIMMED_CELLS: f64 = 1.0;
const TRIMMED_FRACTION: f64 = 0.005;

/// Per condition. `None` for one with too few cells on the lineage.
pub struct Extents(pub Vec<Option<RangeInclusive<f64>>>);

impl Extents {
    /// `pseudobulk` is that of each cell.
    pub fn new(lineage: &Lineage, pseudobulk: &[usize], pseudobulks: &Pseudobulks) -> Self {
        let mut members = vec![Vec::new(); pseudobulks.condition.count()];
        for cell in order(&lineage.time)
            .into_iter()
            .filter(|&cell| lineage.weight[cell] > 0.0)
        {
            members[pseudobulks.condition.labels()[pseudobulk[cell]]].push(cell);
        }
        let find_extent = |cells: &Vec<usize>| {
            let total: f64 = cells.iter().map(|&cell| lineage.weight[cell]).sum();
            let find_end = |cells: &mut dyn Iterator<Item = &usize>| {
                let mut remaining = TRIMMED_CELLS + TRIMMED_FRACTION * total;
                cells
                    .map(|&cell| (cell, lineage.weight[cell]))
                    .find_map(|(cell, weight)| {
                        remaining -= weight;
                        (remaining < 0.0).then_some(lineage.time[cell])
                    })
            };
            let extent = find_end(&mut cells.iter())?..=find_end(&mut cells.iter().rev())?;
            (total >= MIN_SAMPLE_CELLS).then_some(extent)
        };
        Self(members.iter().map(find_extent).collect())
    }

    pub fn has_cells(&self, condition: usize, time: f64) -> bool {
        self.0[condition]
            .as_ref()
            .is_some_and(|extent| extent.contains(&time))
    }

    /// Whether `hypothesis` can be tested at `time`: a contrast needs cells of all its conditions,
    /// and a test over all conditions cells of two.
    pub fn can_compare(&self, hypothesis: &Hypothesis, time: f64) -> bool {
        let conditions = &hypothesis.conditions;
        let present = conditions
            .iter()
            .filter(|&&own| self.has_cells(own, time))
            .count();
        present == conditions.len() || (hypothesis.tested.ncols() > 1 && present >= 2)
    }
}
