//! Whether conditions differ in their mean pseudotime, and in their fates.

use ndarray::Array2;

use super::comparison::is_committed;
use super::replicates::{set_fdr, Hypothesis, Pseudobulks, TestResult, MIN_SAMPLE_CELLS};
use super::Lineage;
use crate::cluster::Partition;
use crate::simd::dot;

/// A sample with less than this part of a fate's usual fraction lacks the fate.
const MIN_FATE_RATIO: f64 = 0.02;
/// Cells that are missing are lost, and not just unsampled, if at least this many were expected.
const MIN_LOST_CELLS: f64 = 10.0;

/// With this bound, replicates that agree exactly, as when each has one fate, still get a p-value.
const MIN_ERROR: f64 = 1e-3;

/// One statistic of each sample's cells, per lineage.
pub struct Positions {
    /// Samples x lineages. NaN for a sample with too few cells.
    pub values: Array2<f64>,
    /// Per hypothesis, and then per lineage.
    pub results: Vec<Vec<TestResult>>,
}

/// Each sample's mean pseudotime, and each fate's fraction of its committed cells. The other cells
/// would make a slower sample look like one with other fates. `pseudobulk` is that of each cell.
pub fn compare_positions(
    lineages: &[Lineage],
    pseudobulk: &[usize],
    pseudobulks: &Pseudobulks,
    hypotheses: &[Hypothesis],
) -> [Positions; 2] {
    let sample = Partition::numbered(
        pseudobulk
            .iter()
            .map(|&row| pseudobulks.sample.labels()[row])
            .collect(),
    );
    let (committed, sizes) = (find_committed(lineages), sample.sizes());
    let fate_weights = weigh_fates(&committed, &sample);
    let average =
        |values: &[f64], weights: &[f64]| Means::new(values, weights, pseudobulk, pseudobulks);
    let of_fate = |lineage: &Lineage| {
        let values = Vec::from_iter(lineage.weight.iter().zip(&committed).map(|(a, b)| a * b));
        average(&values, &fate_weights)
    };
    let fates = Vec::from_iter(lineages.iter().map(of_fate));
    // A sample that sends more of its cells down a branch is no further along it.
    let of_time = |(lineage, fate): (&Lineage, &Means)| {
        let usual = dot(&lineage.weight, &committed) / committed.iter().sum::<f64>();
        let rate = dot(&lineage.weight, &committed) / committed.len() as f64;
        let weight = |cell: usize| match fate.of_samples[sample.labels()[cell]] {
            // A sample that has lost the fate counts by its trunk, and one that is too small to
            // show the fate says nothing of progress towards it.
            fraction if fraction < MIN_FATE_RATIO * usual => {
                let expected = rate * sizes[sample.labels()[cell]] as f64;
                lineage.weight[cell]
                    * f64::from(expected >= MIN_LOST_CELLS && committed[cell] == 0.0)
            }
            fraction if fraction > 0.0 && committed[cell] > 0.0 => {
                lineage.weight[cell] * usual / fraction
            }
            _ => lineage.weight[cell],
        };
        average(
            &lineage.time,
            &Vec::from_iter((0..pseudobulk.len()).map(weight)),
        )
    };
    let times = lineages.iter().zip(&fates).map(of_time).collect();
    [times, fates].map(|all: Vec<Means>| {
        let test = |hypothesis: &Hypothesis| {
            let each = all
                .iter()
                .map(|own| hypothesis.test_values(&own.of_pseudobulks, &own.variances, MIN_ERROR));
            let mut results = Vec::from_iter(each);
            set_fdr(&mut results);
            results
        };
        let value = |(sample, lineage): (usize, usize)| all[lineage].of_samples[sample];
        Positions {
            values: Array2::from_shape_fn((sample.count(), lineages.len()), value),
            results: hypotheses.iter().map(test).collect(),
        }
    })
}

/// Per cell, 1 if it has chosen a fate and otherwise 0.
fn find_committed(lineages: &[Lineage]) -> Vec<f64> {
    let mut committed = vec![0.0; lineages[0].weight.len()];
    for lineage in lineages {
        let average = lineage.weight.iter().sum::<f64>() / committed.len() as f64;
        for (committed, &fate) in committed.iter_mut().zip(&lineage.weight) {
            if is_committed(fate, average) {
                *committed = 1.0;
            }
        }
    }
    committed
}

/// The weights of the cells in a fate's fraction. In a sample that is arrested before commitment
/// every cell counts, so that it has lost each fate and is not left out.
fn weigh_fates(committed: &[f64], sample: &Partition) -> Vec<f64> {
    let usual = committed.iter().sum::<f64>() / committed.len() as f64;
    let mut weights = committed.to_vec();
    for cells in sample.members() {
        let observed: f64 = cells.iter().map(|&cell| committed[cell]).sum();
        if observed < MIN_SAMPLE_CELLS
            && usual * cells.len() as f64 >= MIN_LOST_CELLS + MIN_SAMPLE_CELLS
        {
            cells.iter().for_each(|&cell| weights[cell] = 1.0);
        }
    }
    weights
}

/// Weighted means of cells, which are NaN where there are too few.
struct Means {
    of_samples: Vec<f64>,
    of_pseudobulks: Vec<f64>,
    /// Of the latter, from the spread of cells within pseudobulks.
    variances: Vec<f64>,
}

#[derive(Clone, Copy, Default)]
struct Moments {
    weight: f64,
    squared_weight: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, value: f64, weight: f64) {
        self.weight += weight;
        self.squared_weight += weight * weight;
        self.sum += weight * value;
        self.squares += weight * value * value;
    }

    /// Kish's effective sample size.
    fn count_cells(&self) -> f64 {
        self.weight * self.weight / self.squared_weight.max(f64::MIN_POSITIVE)
    }
}

impl Means {
    fn new(
        values: &[f64],
        weights: &[f64],
        pseudobulk: &[usize],
        pseudobulks: &Pseudobulks,
    ) -> Self {
        let sample_of = pseudobulks.sample.labels();
        let mut rows = vec![Moments::default(); pseudobulks.count()];
        let mut samples = vec![Moments::default(); pseudobulks.sample.count()];
        for ((&value, &weight), &row) in values.iter().zip(weights).zip(pseudobulk) {
            rows[row].add(value, weight);
            samples[sample_of[row]].add(value, weight);
        }
        let is_usable = |sample: &Moments| sample.count_cells() >= MIN_SAMPLE_CELLS;
        for (row, &sample) in rows.iter_mut().zip(sample_of) {
            if !is_usable(&samples[sample]) {
                *row = Moments::default();
            }
        }
        let used = || rows.iter().filter(|row| row.weight > 0.0);
        let scatter: f64 = used()
            .map(|row| row.squares - row.sum * row.sum / row.weight)
            .sum();
        let variance = scatter.max(0.0) / used().map(|row| row.weight).sum::<f64>();
        let of_row = |row: &Moments| match row.weight > 0.0 {
            true => variance / row.count_cells(),
            false => f64::NAN,
        };
        let of_sample = |own: &Moments| {
            if is_usable(own) {
                own.sum / own.weight
            } else {
                f64::NAN
            }
        };
        Self {
            of_samples: samples.iter().map(of_sample).collect(),
            of_pseudobulks: rows.iter().map(|row| row.sum / row.weight).collect(),
            variances: rows.iter().map(of_row).collect(),
        }
    }
}
