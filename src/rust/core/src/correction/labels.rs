//! Repairs missing and wrong batch or time labels by a vote of each cell's nearest neighbours.

use ndarray::ArrayView2;

use crate::cluster::list_members;
use crate::Params;

/// The number of labels left after dropping the smallest, up to `max_spurious_fraction` of cells.
pub fn count_main_labels(mut sizes: Vec<usize>, params: &Params) -> usize {
    sizes.sort_unstable();
    let limit = params.max_spurious_fraction * sizes.iter().sum::<usize>() as f64;
    let totals = sizes.iter().scan(0, |total, size| {
        *total += size;
        Some(*total as f64)
    });
    totals.filter(|&total| total > limit).count()
}

/// `labels`, renumbered in the same order without gaps. `neighbours` is cells x neighbour indices.
///
/// A label is scattered if most of its cells are isolated. Scattered labels are replaced if they are
/// rare, and otherwise kept, since they then describe well-mixed batches or a continuous time.
pub fn repair_labels(
    labels: &[Option<usize>],
    neighbours: ArrayView2<u32>,
    params: &Params,
) -> Vec<Option<usize>> {
    let voter_count = neighbours.ncols() as f64;
    let votes = Vec::from_iter(
        neighbours
            .outer_iter()
            .map(|row| Vec::from_iter(row.iter().filter_map(|&other| labels[other as usize]))),
    );
    let count_votes =
        |cell: usize, label| votes[cell].iter().filter(|&&vote| vote == label).count();
    let is_isolated = |cell: usize| {
        labels[cell].is_none_or(|label| {
            (count_votes(cell, label) as f64) < params.min_label_support * voter_count
        })
    };
    let members = list_members(labels);
    let is_scattered =
        Vec::from_iter(members.iter().map(|cells| {
            2 * cells.iter().filter(|&&cell| is_isolated(cell)).count() > cells.len()
        }));
    let max_spurious_count = params.max_spurious_fraction * labels.iter().flatten().count() as f64;
    let is_rare =
        |label: usize| is_scattered[label] && members[label].len() as f64 <= max_spurious_count;
    let rare_count = labels
        .iter()
        .flatten()
        .filter(|&&label| is_rare(label))
        .count();
    let is_spurious = |label: usize| is_rare(label) && rare_count as f64 <= max_spurious_count;

    let repair = |cell: usize| {
        let candidates = votes[cell]
            .iter()
            .copied()
            .filter(|&label| !is_spurious(label));
        // `max_by_key` returns the last maximum, so the nearest neighbour breaks a tie.
        let winner = candidates
            .rev()
            .max_by_key(|&label| count_votes(cell, label));
        let has_majority = |&label: &usize| {
            count_votes(cell, label) as f64 >= params.min_label_majority * voter_count
        };
        match labels[cell] {
            Some(label) if is_spurious(label) => winner.or(Some(label)),
            Some(label) if is_scattered[label] || !is_isolated(cell) => Some(label),
            label => winner.filter(has_majority).or(label),
        }
    };
    let repaired = Vec::from_iter((0..labels.len()).map(repair));
    let mut remaining = Vec::from_iter(repaired.iter().flatten().copied());
    remaining.sort_unstable();
    remaining.dedup();
    let renumber = |label: usize| remaining.partition_point(|&other| other < label);
    repaired
        .into_iter()
        .map(|label| label.map(renumber))
        .collect()
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use rand::Rng;

    use super::*;
    use crate::neighbors::{nearest, Search};
    use crate::random::Seed;

    /// Four clusters of 150 cells, `separation` apart. A cell's cluster is its index modulo 4.
    fn find_neighbours(seed: u64, separation: f64) -> Array2<u32> {
        let mut points = Seed(seed).normal_matrix(600, 4);
        (0..600).for_each(|cell| points[[cell, cell % 4]] += separation);
        nearest(points.view(), 15, Search::Exact).index
    }

    #[test]
    fn missing_wrong_and_unknown_labels_are_restored() {
        for seed in 0..20 {
            let expected = Vec::from_iter((0..600).map(|cell| Some(cell % 4)));
            let mut labels = Vec::from_iter((0..600).map(|cell| Some(2 * (cell % 4))));
            let rng = &mut Seed(seed).rng();
            for _ in 0..6 {
                let label = rng.random_range(0..10);
                labels[rng.random_range(0..600)] = (label < 8).then_some(label);
            }
            assert_eq!(
                repair_labels(
                    &labels,
                    find_neighbours(seed, 12.0).view(),
                    &Params::default()
                ),
                expected
            );
        }
    }

    #[test]
    fn mixed_continuous_and_sparse_labels_are_kept() {
        let neighbours = find_neighbours(1, 0.0);
        let labellings: [fn(usize) -> Option<usize>; 4] = [
            |cell| Some(cell % 60),
            Some,
            |cell| Some(usize::from(cell % 25 == 0)),
            |cell| (cell < 60).then_some(cell % 2),
        ];
        for label_of in labellings {
            let labels = Vec::from_iter((0..600).map(label_of));
            assert_eq!(
                repair_labels(&labels, neighbours.view(), &Params::default()),
                labels
            );
        }
    }
}
