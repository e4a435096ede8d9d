//! How well two partitions of the same cells agree.

mod assignment;

use std::collections::BTreeMap;

use ndarray::Array2;
use statrs::function::factorial::ln_factorial;

use super::Partition;
use crate::runtime::checkpoint;
use crate::{Error, Result};
use assignment::best_matching;

/// Matching clusters holds a table of one partition's by the other's.
const LARGEST_TABLE: usize = 25_000_000;

/// Each score is 1 for the same partition, as far as scikit-learn's conventions allow.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Agreement {
    /// The Pair Sets Index (Rezaei and Fränti 2016), which weighs every cluster alike.
    pub psi: f64,
    pub ari: f64,
    pub ami: f64,
    pub nmi: f64,
    pub fowlkes_mallows: f64,
    pub homogeneity: f64,
    pub completeness: f64,
    pub jaccard: f64,
}

pub fn agreement(truth: &Partition, result: &Partition) -> Result<Agreement> {
    if truth.count() * result.count() > LARGEST_TABLE {
        return Err(Error::Limit(format!(
            "Matching {} clusters with {} is past the limit of {LARGEST_TABLE} combinations. \
             Check that both inputs are cluster labels.",
            truth.count(),
            result.count()
        )));
    }
    let mut table = Array2::<usize>::zeros((truth.count(), result.count()));
    for (&row, &column) in truth.labels().iter().zip(result.labels()) {
        table[[row, column]] += 1;
    }
    let (rows, columns) = (truth.sizes(), result.sizes());
    let shared: Vec<usize> = table.iter().copied().filter(|&count| count > 0).collect();
    let cells = truth.labels().len();
    let same = shared.len() == rows.len() && shared.len() == columns.len();
    // Only identical partitions, or a trivial one, leave a score with nothing to divide by.
    let score = |above: f64, below: f64| if same { 1.0 } else { above / below };

    let [in_both, in_truth, in_found] = [&shared, &rows, &columns].map(|sizes| pairs(sizes));
    let by_chance = in_truth * in_found / pairs(&[cells]);

    let [joint, of_truth, of_found] = [&shared, &rows, &columns].map(|sizes| entropy(sizes));
    let mutual = (of_truth + of_found - joint).max(0.0);
    let mean_entropy = (of_truth + of_found) / 2.0;
    let expected = expected_information(&rows, &columns);
    let explained = |entropy: f64| if entropy > 0.0 { mutual / entropy } else { 1.0 };

    let similarity = Array2::from_shape_fn(table.dim(), |(row, column)| {
        table[[row, column]] as f64 / rows[row].max(columns[column]) as f64
    });
    let matched_by_chance = chance_matching(rows.clone(), columns.clone()) / cells as f64;
    let matched = (best_matching(similarity.view()) - matched_by_chance).max(0.0);

    Ok(Agreement {
        psi: score(
            matched,
            rows.len().max(columns.len()) as f64 - matched_by_chance,
        ),
        ari: score(in_both - by_chance, (in_truth + in_found) / 2.0 - by_chance),
        ami: score(mutual - expected, mean_entropy - expected),
        nmi: score(mutual, mean_entropy),
        fowlkes_mallows: in_both / (in_truth * in_found).sqrt().max(1.0),
        homogeneity: explained(of_truth),
        completeness: explained(of_found),
        jaccard: score(in_both, in_truth + in_found - in_both),
    })
}

fn pairs(sizes: &[usize]) -> f64 {
    sizes
        .iter()
        .map(|size| size * (size - 1) / 2)
        .sum::<usize>() as f64
}

fn entropy(sizes: &[usize]) -> f64 {
    let cells = sizes.iter().sum::<usize>() as f64;
    let term = |&size: &usize| size as f64 / cells * (cells / size as f64).ln();
    sizes.iter().map(term).sum()
}

/// Chance matches the largest cluster with the largest, and so on down.
fn chance_matching(mut rows: Vec<usize>, mut columns: Vec<usize>) -> f64 {
    rows.sort_unstable();
    columns.sort_unstable();
    let matches = rows.into_iter().rev().zip(columns.into_iter().rev());
    matches.map(|(a, b)| a.min(b)).sum::<usize>() as f64
}

/// The mutual information of random partitions with these sizes (Vinh et al. 2010).
fn expected_information(rows: &[usize], columns: &[usize]) -> f64 {
    let cells: usize = rows.iter().sum();
    let log_factorial: Vec<f64> = (0..=cells as u64).map(ln_factorial).collect();
    let log_choose =
        |n: usize, k: usize| log_factorial[n] - log_factorial[k] - log_factorial[n - k];
    let repeats = |sizes: &[usize]| {
        let mut repeats = BTreeMap::new();
        for &size in sizes {
            *repeats.entry(size).or_insert(0.0) += 1.0;
        }
        repeats
    };
    let columns = repeats(columns);
    let mut expected = 0.0;
    for (a, times_a) in repeats(rows) {
        checkpoint();
        for (&b, times_b) in &columns {
            let term = |shared: usize| {
                let ways = log_choose(a, shared) + log_choose(cells - a, b - shared);
                let information = ((cells * shared) as f64 / (a * b) as f64).ln();
                shared as f64 * information * (ways - log_choose(cells, b)).exp()
            };
            let overlaps = (a + b).saturating_sub(cells).max(1)..=a.min(b);
            expected += times_a * times_b * overlaps.map(term).sum::<f64>();
        }
    }
    expected / cells as f64
}
