//! Flags new cells whose counts match no state of the reference.
//!
//! A foreign cell type differs mostly in genes outside the latent space, so all genes are used. Each
//! cell is compared with the multinomial distribution of its likeliest community by two statistics,
//! both less their expectation at its library size:
//!
//! - the Kullback-Leibler divergence, which any change of expression raises;
//! - the mean surprisal of its detected genes, which a multiplicative batch effect leaves unchanged.
//!
//! Single fitted cells, such as doublets, score high too. A foreign type does so as a cluster, so the
//! stricter limits apply to a cell whose neighbours exceed them as well.

use ndarray::{s, Array1, Array2, ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;
use statrs::distribution::{Discrete, Poisson};

use crate::cluster::Partition;
use crate::linalg::{combine_rows, gather_nonzeros, group_lanes, LaneGroup};
use crate::matrix::{convert_to_counts, Expression, Nonzero};
use crate::neighbors::nearest_across;
use crate::runtime::checkpoint;
use crate::simd::{ln, sum_pairs, vectorised};
use crate::stats::{argmax, median, quantile, sorted};
use crate::Params;

const MAX_CALIBRATION_CELLS: usize = 500;
/// Neighbours are found among this many cells of a batch.
const MAX_NEIGHBOR_CANDIDATES: usize = 5000;
/// Logarithms of fractions and library sizes are tabulated in steps of 1/8, up to 21.
const STEPS_PER_UNIT: f64 = 8.0;
const STEP_COUNT: usize = 168;
/// The quantile of a batch's divergences that measures its batch effect, below most foreign cells.
const BASELINE_LEVEL: f64 = 0.25;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct OutlierModel {
    /// Genes x communities: each gene's fraction of the counts, or 0 for a gene that is not compared.
    pub fractions: Array2<f64>,
    /// From fitted cells that are not in `fractions`.
    pub baseline_divergence: f64,
    /// Of the two statistics, for any cell.
    pub cell_limits: Vec<f64>,
    /// Of the two statistics, for a cell together with its neighbours.
    pub cluster_limits: Vec<f64>,
}

impl OutlierModel {
    /// `values` is log-normalised, with its cells in random order.
    pub fn fit(values: Expression, communities: &Partition, params: &Params) -> Self {
        let calibration_count = (values.cells() / 3).min(MAX_CALIBRATION_CELLS);
        let sum_counts = |cells: &Vec<usize>| {
            let (mut sums, mut counts) = (Array1::zeros(values.genes()), Vec::new());
            for &cell in cells.iter().filter(|&&cell| cell >= calibration_count) {
                gather_nonzeros(values.cell(cell), |gene| Some(gene as u32), &mut counts);
                convert_to_counts(&mut counts, false);
                counts
                    .iter()
                    .for_each(|entry| sums[entry.column as usize] += f64::from(entry.value));
            }
            sums
        };
        let sums: Vec<Array1<f64>> = communities.members().par_iter().map(sum_counts).collect();
        let mut fractions = ndarray::stack(
            Axis(1),
            &Vec::from_iter(sums.iter().map(|array| array.view())),
        )
        .expect("equal lengths");
        // A Dirichlet prior of half a count per gene, in the proportions of all cells.
        let totals = fractions.sum_axis(Axis(1)) + 1.0;
        fractions += &(&totals * (0.5 * values.genes() as f64 / totals.sum())).insert_axis(Axis(1));
        fractions /= &fractions.sum_axis(Axis(0));

        let scores = Scorer::new(fractions.view()).score_cells(values, calibration_count, false);
        let find_limits =
            |level: f64| {
                let columns = scores.columns().into_iter();
                Vec::from_iter(columns.map(|column| {
                    quantile(&sorted(column.to_vec()), level) + params.outlier_margin
                }))
            };
        Self {
            fractions,
            baseline_divergence: find_baseline(scores.view()),
            cell_limits: find_limits(1.0),
            cluster_limits: find_limits(params.outlier_quantile),
        }
    }

    /// The mean fraction of the counts in the genes that have one of `rows`.
    pub(super) fn sum_fractions(&self, rows: &[Option<usize>]) -> f64 {
        let shared = self
            .fractions
            .outer_iter()
            .zip(rows)
            .filter(|(_, row)| row.is_some());
        shared.map(|(gene, _)| gene.sum()).sum::<f64>() / self.fractions.ncols() as f64
    }

    pub(super) fn match_genes(&self, rows: &[Option<usize>], row_count: usize) -> Self {
        let mut fractions = Array2::zeros((row_count, self.fractions.ncols()));
        for (gene, row) in self.fractions.outer_iter().zip(rows) {
            row.inspect(|&row| fractions.row_mut(row).assign(&gene));
        }
        fractions /= &fractions.sum_axis(Axis(0));
        Self {
            fractions,
            ..Self::default()
        }
    }

    /// Cells x the two statistics. They are infinite for a cell without counts.
    pub fn score_cells(&self, cells: Expression, holds_counts: bool) -> Array2<f64> {
        Scorer::new(self.fractions.view()).score_cells(cells, cells.cells(), holds_counts)
    }

    /// `scores` and latent `coordinates` are those of one batch, in random order. With
    /// `allows_batch_effect`, the divergence that most of its cells share raises the limits.
    pub fn flag_cells(
        &self,
        scores: ArrayView2<f64>,
        coordinates: ArrayView2<f64>,
        allows_batch_effect: bool,
        params: &Params,
    ) -> Vec<bool> {
        // A batch effect raises the divergence of some states more than that of others.
        let shared = 2.0 * (find_baseline(scores) - self.baseline_divergence);
        let allowance = shared.clamp(
            0.0,
            params.max_batch_divergence * f64::from(allows_batch_effect),
        );
        let exceeds = |cell: ArrayView1<f64>, limits: &[f64]| {
            cell[0] > limits[0] + allowance || cell[1] > limits[1]
        };
        let mut flags = Vec::from_iter(
            scores
                .outer_iter()
                .map(|cell| exceeds(cell, &self.cell_limits)),
        );
        let is_doubtful =
            |&cell: &usize| !flags[cell] && exceeds(scores.row(cell), &self.cluster_limits);
        let doubtful = Vec::from_iter((0..flags.len()).filter(is_doubtful));
        if flags.len() >= params.outlier_neighbor_count && !doubtful.is_empty() {
            let pooled = pool_scores(scores, coordinates, &doubtful, params);
            for (&cell, pooled) in doubtful.iter().zip(pooled.outer_iter()) {
                flags[cell] = exceeds(pooled, &self.cluster_limits);
            }
        }
        flags
    }
}

fn find_baseline(scores: ArrayView2<f64>) -> f64 {
    quantile(
        &sorted(scores.column(0).iter().map(|score| score.min(f64::MAX))),
        BASELINE_LEVEL,
    )
}

/// For each of `cells`, the lower of its own scores and the median of its neighbourhood's.
fn pool_scores(
    scores: ArrayView2<f64>,
    coordinates: ArrayView2<f64>,
    cells: &[usize],
    params: &Params,
) -> Array2<f64> {
    let candidates = coordinates.slice(s![..coordinates.nrows().min(MAX_NEIGHBOR_CANDIDATES), ..]);
    let neighbors = nearest_across(
        candidates,
        coordinates.select(Axis(0), cells).view(),
        params.outlier_neighbor_count,
    )
    .index;
    Array2::from_shape_fn((cells.len(), scores.ncols()), |(row, column)| {
        let others = neighbors
            .row(row)
            .into_iter()
            .map(|&other| scores[[other as usize, column]]);
        median(others).min(scores[[cells[row], column]])
    })
}

struct Scorer {
    is_compared: Vec<bool>,
    /// The log fractions, for [`combine_rows`].
    groups: Vec<LaneGroup>,
    /// Communities x genes: the same, as steps.
    steps: Array2<u8>,
    /// By the step of the log mean count, from `-STEP_COUNT`: the surprisal of a detection.
    surprisals: Vec<f64>,
    /// Communities x steps of the log library size: the expectations of the two statistics.
    expected: Array2<[f64; 2]>,
}

impl Scorer {
    fn new(fractions: ArrayView2<f64>) -> Self {
        let log_fractions = fractions.mapv(f64::ln);
        let is_compared =
            Vec::from_iter(fractions.column(0).iter().map(|&fraction| fraction > 0.0));
        let steps = Array2::from_shape_fn(fractions.t().dim(), |(community, gene)| {
            find_step(log_fractions[[gene, community]])
        });
        let means = (0..=2 * STEP_COUNT)
            .map(|step| ((step as f64 - STEP_COUNT as f64) / STEPS_PER_UNIT).exp());
        let detections = Vec::from_iter(means.clone().map(|mean| -(-mean).exp_m1()));
        let surprisals = Vec::from_iter(detections.iter().map(|probability| -probability.ln()));
        let deviances = Vec::from_iter(means.map(compute_expected_deviance));
        let mut histograms = Array2::<f64>::zeros((fractions.ncols(), STEP_COUNT + 1));
        for ((community, _), &step) in steps
            .indexed_iter()
            .filter(|((_, gene), _)| is_compared[*gene])
        {
            histograms[[community, usize::from(step)]] += 1.0;
        }
        let expected = Array2::from_shape_fn(histograms.dim(), |(community, depth)| {
            let sum = |term: &dyn Fn(usize) -> f64| {
                histograms
                    .row(community)
                    .iter()
                    .zip(depth..)
                    .map(|(count, step)| count * term(step))
                    .sum::<f64>()
            };
            [
                sum(&|step| deviances[step]) / (depth as f64 / STEPS_PER_UNIT).exp(),
                sum(&|step| detections[step] * surprisals[step]) / sum(&|step| detections[step]),
            ]
        });
        Self {
            groups: group_lanes(log_fractions.view()),
            is_compared,
            steps,
            surprisals,
            expected,
        }
    }

    /// Of the first `count` of `cells`.
    fn score_cells(&self, cells: Expression, count: usize, holds_counts: bool) -> Array2<f64> {
        let score = |entries: &mut Vec<Nonzero>, cell: usize| {
            checkpoint();
            gather_nonzeros(
                cells.cell(cell),
                |gene| self.is_compared[gene].then_some(gene as u32),
                entries,
            );
            convert_to_counts(entries, holds_counts);
            self.score_counts(entries)
        };
        let indices = (0..count).into_par_iter().with_min_len(64);
        Array2::from(indices.map_init(Vec::new, score).collect::<Vec<_>>())
    }

    fn score_counts(&self, counts: &[Nonzero]) -> [f64; 2] {
        if counts.is_empty() {
            return [f64::INFINITY; 2];
        }
        let sums = self
            .groups
            .iter()
            .flat_map(|group| combine_rows(counts, group));
        let likelihoods = Vec::from_iter(sums.take(self.steps.nrows()).map(f64::from));
        let community = argmax(likelihoods.iter().copied());
        let values = Vec::from_iter(counts.iter().map(|entry| entry.value));
        let [total, negative_entropy] = vectorised(
            #[inline(always)]
            || {
                [
                    sum_pairs(&values, &values, |y, _| y),
                    sum_pairs(&values, &values, |y, _| y * ln(y)),
                ]
            },
        )
        .map(f64::from);
        let depth = (total.ln() * STEPS_PER_UNIT).clamp(0.0, STEP_COUNT as f64 - 1.0);
        let (step, remainder) = (depth as usize, depth.fract());
        let steps = self
            .steps
            .row(community)
            .to_slice()
            .expect("standard layout");
        let surprisals = counts
            .iter()
            .map(|entry| self.surprisals[step + usize::from(steps[entry.column as usize])]);
        let surprisal: f64 = surprisals.sum();
        let [lower, upper] = [step, step + 1].map(|step| self.expected[[community, step]]);
        let divergence = (negative_entropy - likelihoods[community]) / total - total.ln();
        [
            divergence - lower[0] - remainder * (upper[0] - lower[0]),
            surprisal / counts.len() as f64 - lower[1],
        ]
    }
}

/// From 0 for the smallest fractions to `STEP_COUNT` for a fraction of 1.
fn find_step(log_fraction: f64) -> u8 {
    (log_fraction * STEPS_PER_UNIT + STEP_COUNT as f64 + 0.5) as u8
}

/// The expectation of `y ln(y / mean)` for a Poisson count `y`.
fn compute_expected_deviance(mean: f64) -> f64 {
    if mean > 30.0 {
        return 0.5;
    }
    let poisson = Poisson::new(mean).expect("a positive mean");
    let counts = 1..(3.0 * mean) as u64 + 12;
    counts
        .map(|count| poisson.pmf(count) * count as f64 * (count as f64 / mean).ln())
        .sum()
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::random::Seed;

    #[test]
    fn both_statistics_are_centred_at_any_depth_and_detect_permuted_genes() {
        let mut fractions = (1.5 * Seed(1).normal_matrix(800, 1)).exp();
        fractions /= fractions.sum();
        let (scorer, rng) = (Scorer::new(fractions.view()), &mut Seed(2).rng());
        for depth in [200.0, 3000.0, 50_000.0] {
            let mut score = |shift: usize| {
                let mut draw = |gene: usize| {
                    rng.sample(
                        rand_distr::Poisson::new(depth * fractions[[(gene + shift) % 800, 0]])
                            .unwrap(),
                    )
                };
                let counts = (0..800).map(|gene| Nonzero {
                    column: gene as u32,
                    value: draw(gene) as f32,
                });
                scorer.score_counts(&Vec::from_iter(counts.filter(|entry| entry.value > 0.0)))
            };
            let means = Array2::from(Vec::from_iter((0..200).map(|_| score(0)))).mean_axis(Axis(0));
            assert!(
                means.unwrap().iter().all(|mean| mean.abs() < 0.025),
                "{depth}"
            );
            assert!(score(1)[0] > 1.0);
        }
    }
}
