//! Cells' cluster labels.

use std::collections::HashMap;

use ndarray::{Array2, ArrayView2};

/// Labels `0..count`, each of them in use.
#[derive(Debug, Clone, PartialEq)]
pub struct Partition {
    labels: Vec<usize>,
    count: usize,
}

impl Partition {
    /// Numbers any labels in order of first appearance.
    pub fn new(labels: impl IntoIterator<Item = usize>) -> Self {
        let mut numbers = HashMap::new();
        let number = |label| {
            let next = numbers.len();
            *numbers.entry(label).or_insert(next)
        };
        let labels = labels.into_iter().map(number).collect();
        Self {
            labels,
            count: numbers.len(),
        }
    }

    /// Keeps labels that already run from zero without a gap.
    pub fn numbered(labels: Vec<usize>) -> Self {
        let count = labels.iter().max().map_or(0, |last| last + 1);
        Self { labels, count }
    }

    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// The cells of each cluster.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.count];
        self.labels
            .iter()
            .enumerate()
            .for_each(|(cell, &label)| members[label].push(cell));
        members
    }

    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.count];
        self.labels.iter().for_each(|&label| sizes[label] += 1);
        sizes
    }

    /// Clusters x dimensions.
    pub fn centres(&self, points: ArrayView2<f64>) -> Array2<f64> {
        let mut centres = Array2::zeros((self.count, points.ncols()));
        for (point, &label) in points.outer_iter().zip(&self.labels) {
            centres.row_mut(label).scaled_add(1.0, &point);
        }
        for (mut centre, size) in centres.outer_iter_mut().zip(self.sizes()) {
            centre /= size as f64;
        }
        centres
    }
}

/// The cells of each label up to the highest. Cells without one are left out.
pub fn list_members(labels: &[Option<usize>]) -> Vec<Vec<usize>> {
    let mut groups = vec![Vec::new(); labels.iter().flatten().max().map_or(0, |last| last + 1)];
    for (cell, label) in labels.iter().enumerate() {
        if let Some(label) = *label {
            groups[label].push(cell);
        }
    }
    groups
}
