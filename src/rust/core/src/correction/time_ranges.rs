//! The range of time points in each batch, which decides the cells that can be matched.

use std::ops::RangeInclusive;

use crate::cluster::Partition;

/// A range leaves out this fraction of a batch's cells at each end, which may be mislabelled.
const TRIMMED_FRACTION: f64 = 0.05;

pub struct TimeRanges<'a> {
    batches: &'a [usize],
    time_points: Option<&'a [Option<usize>]>,
    /// A batch without time points covers all.
    ranges: Vec<RangeInclusive<usize>>,
    sizes: Vec<usize>,
}

impl<'a> TimeRanges<'a> {
    pub fn new(batches: &'a Partition, time_points: Option<&'a [Option<usize>]>) -> Self {
        let find_range = |cells: &Vec<usize>| {
            let mut known = Vec::from_iter(cells.iter().filter_map(|&cell| time_points?[cell]));
            known.sort_unstable();
            let trimmed = (TRIMMED_FRACTION * known.len() as f64) as usize;
            match known.len() {
                0 => 0..=usize::MAX,
                count => known[trimmed]..=known[count - 1 - trimmed],
            }
        };
        Self {
            batches: batches.labels(),
            time_points,
            ranges: batches.members().iter().map(find_range).collect(),
            sizes: batches.sizes(),
        }
    }

    pub fn overlap(&self, a: usize, b: usize) -> bool {
        let (a, b) = (&self.ranges[a], &self.ranges[b]);
        a.start() <= b.end() && b.start() <= a.end()
    }

    /// Whether every pair of batches overlaps, apart from the smallest: see `count_main_labels`.
    pub fn all_overlap(&self, params: &crate::Params) -> bool {
        let mut batches = Vec::from_iter(0..self.ranges.len());
        batches.sort_by_key(|&batch| std::cmp::Reverse(self.sizes[batch]));
        batches.truncate(super::count_main_labels(self.sizes.clone(), params));
        (batches.iter()).all(|&a| batches.iter().all(|&b| self.overlap(a, b)))
    }

    /// Whether `batch` has the time point of `cell`, clamped to the range of the cell's own batch.
    pub fn covers_cell(&self, batch: usize, cell: usize) -> bool {
        let own = &self.ranges[self.batches[cell]];
        match self.time_points.and_then(|time_points| time_points[cell]) {
            Some(stage) => self.ranges[batch].contains(&stage.clamp(*own.start(), *own.end())),
            None => self.overlap(batch, self.batches[cell]),
        }
    }
}
