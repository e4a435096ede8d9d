//! One gene's model: a spline per lineage and a level per batch, by penalised Fisher scoring.

use faer::linalg::solvers::{DenseSolveCore, Llt, Solve};
use faer::{Col, Mat, Side};
use ndarray::Array2;

use super::axis::{Basis, TERMS};
use super::bins::{Bin, Bins, Place};
use super::Scale;

/// On the steps between neighbouring coefficients. It is light: it damps the fastest wiggles, and
/// keeps the logarithm finite where there are no counts.
const STEP_PENALTY: f64 = 0.25;
/// On the batches' levels, which the splines could otherwise offset.
const BATCH_PENALTY: f64 = 0.05;
/// Keeps a lineage without cells from making the system singular.
const RIDGE: f64 = 1e-6;
const LONGEST_LOG_STEP: f64 = 2.0;
/// Fisher scoring settles most genes within this many rounds. It circles where a few cells hold most
/// of the counts, and so does the dispersion; both then take shorter steps.
const BOLD_ROUNDS: usize = 6;
const MAX_ROUNDS: usize = 200;
/// A step's squared length in standard errors, below which the fit has settled.
const SETTLED: f64 = 0.01;
const MAX_DISPERSION: f64 = 100.0;

/// A bin that holds cells.
pub struct Row {
    pub bin: usize,
    pub place: Place,
    /// Its terms are counted across all lineages.
    pub basis: Basis,
    pub sums: Bin,
    /// The exposure of a typical cell.
    depth: f64,
}

pub struct SplineModel<'a> {
    pub bins: &'a Bins,
    pub rows: Vec<Row>,
    terms: usize,
    cells: f64,
    exposure: f64,
    batch_exposure: Vec<f64>,
}

pub struct GeneFit {
    /// [`TERMS`] for each lineage, on the scale of the link, for the data's own mix of batches.
    pub coefficients: Vec<f64>,
    /// For counts, variance is `mean + dispersion * mean^2`. Otherwise it is the variance.
    pub dispersion: f64,
    system: System,
    /// Each batch's share of the gene's expected total.
    mix: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Curvature {
    Expected,
    /// The observed one where that is larger.
    Cautious,
}

struct Step {
    /// Of the coefficients, and then of the batches' levels.
    moves: Vec<f64>,
    /// Squared, in standard errors.
    length: f64,
    system: System,
}

/// The information about the splines, with that about the batches eliminated.
struct System {
    reduced: Llt<f64>,
    /// Terms x batches, over `batch_information`.
    coupling: Mat<f64>,
    batch_information: Vec<f64>,
}

impl<'a> SplineModel<'a> {
    pub fn new(bins: &'a Bins) -> Self {
        let row = |(bin, &sums): (usize, &Bin)| {
            let place = bins.place(bin);
            let mut basis = match &bins.axes[place.lineage] {
                Some(axis) => axis.basis(sums.timed / sums.exposure),
                None => Basis {
                    first: 0,
                    values: [0.25; 4],
                },
            };
            basis.first += place.lineage * TERMS;
            let depth = sums.deep / sums.exposure;
            Row {
                bin,
                place,
                basis,
                sums,
                depth,
            }
        };
        let filled = bins.bins.iter().enumerate();
        let rows: Vec<Row> = filled.filter(|(_, b)| b.exposure > 0.0).map(row).collect();
        let mut batch_exposure = vec![0.0; bins.batches];
        for row in &rows {
            batch_exposure[row.place.batch] += row.sums.exposure;
        }
        Self {
            bins,
            terms: bins.lineages.len() * TERMS,
            cells: rows.iter().map(|row| row.sums.cells).sum(),
            exposure: batch_exposure.iter().sum(),
            rows,
            batch_exposure,
        }
    }

    /// The gene's total in each row.
    pub fn totals(&self, gene: usize) -> Vec<f64> {
        let total = |row: &Row| f64::from(self.bins.sums[[gene, row.bin]].total);
        self.rows.iter().map(total).collect()
    }

    /// Batches x terms: the sums under each B-spline of a `value` of each row.
    pub fn under_splines(&self, value: impl Fn(usize) -> f64) -> Array2<f64> {
        let mut sums = Array2::zeros((self.bins.batches, self.terms));
        for (index, row) in self.rows.iter().enumerate() {
            let value = value(index);
            for (term, b) in row.basis.terms() {
                sums[[row.place.batch, term]] += b * value;
            }
        }
        sums
    }

    /// The total that a curve with these `coefficients` expects in the row with this `index`.
    pub fn predict_total(&self, index: usize, coefficients: &[f64]) -> f64 {
        let row = &self.rows[index];
        row.sums.exposure * self.mean_at(row.basis.dot(coefficients))
    }

    pub fn mean_at(&self, link: f64) -> f64 {
        match self.bins.scale {
            Scale::Counts => link.exp(),
            Scale::Normalised => link,
        }
    }

    /// `None` for a gene that no cell expresses, or whose fit does not settle.
    pub fn fit(&self, gene: usize) -> Option<GeneFit> {
        if self.bins.detected[gene] == 0 {
            return None;
        }
        let totals = self.totals(gene);
        let mut coefficients = self.local_means(&totals);
        let mut levels = vec![0.0; self.bins.batches];
        let mut means = vec![0.0; self.rows.len()];
        let mut dispersion = 0.0;
        for round in 1..=MAX_ROUNDS {
            for (mean, row) in means.iter_mut().zip(&self.rows) {
                *mean = self.mean_at(row.basis.dot(&coefficients) + levels[row.place.batch]);
            }
            let curvature = match round <= BOLD_ROUNDS {
                true => Curvature::Expected,
                false => Curvature::Cautious,
            };
            let damping = 1.0 + round.saturating_sub(BOLD_ROUNDS) as f64 / 2.0;
            let estimate = self.dispersion(gene, &means, dispersion);
            dispersion += (estimate - dispersion) / damping;
            let step_by = |curvature| {
                self.step(
                    &totals,
                    &means,
                    dispersion,
                    curvature,
                    &coefficients,
                    &levels,
                )
            };
            let mut step = step_by(curvature)?;
            let settled = match self.bins.scale {
                Scale::Counts => step.length < SETTLED && round > 1,
                // The first step solves it, and the second round measures the variance.
                Scale::Normalised => round == 2,
            };
            if settled && curvature == Curvature::Cautious {
                step.system = step_by(Curvature::Expected)?.system;
            }
            for (value, change) in coefficients.iter_mut().chain(&mut levels).zip(step.moves) {
                *value += change;
            }
            if settled {
                let (level, mix) = self.average_batch(&levels);
                coefficients.iter_mut().for_each(|value| *value += level);
                return Some(GeneFit {
                    coefficients,
                    dispersion,
                    system: step.system,
                    mix,
                });
            }
        }
        None
    }

    /// A start: the mean under each B-spline, drawn by one count towards the overall mean.
    fn local_means(&self, totals: &[f64]) -> Vec<f64> {
        if self.bins.scale == Scale::Normalised {
            return vec![0.0; self.terms];
        }
        let mut counts = vec![1.0; self.terms];
        let mut exposures = vec![self.exposure / totals.iter().sum::<f64>(); self.terms];
        for (row, total) in self.rows.iter().zip(totals) {
            for (term, b) in row.basis.terms() {
                counts[term] += b * total;
                exposures[term] += b * row.sums.exposure;
            }
        }
        let log_mean = |(count, exposure): (&f64, f64)| (count / exposure).ln();
        counts.iter().zip(exposures).map(log_mean).collect()
    }

    /// By moments, from the single cells' squared residuals. For counts they are weighted by their
    /// precision under the `last` dispersion, or the few highest cells would decide.
    fn dispersion(&self, gene: usize, means: &[f64], last: f64) -> f64 {
        let free = (1.0 - (self.terms + self.bins.batches - 1) as f64 / self.cells).max(0.5);
        let (mut residual, mut poisson, mut expected) = (0.0, 0.0, 0.0);
        for (row, &mean) in self.rows.iter().zip(means) {
            let sums = self.bins.sums[[gene, row.bin]];
            let fitted = mean * mean * row.sums.exposure;
            let squares = f64::from(sums.squares) - 2.0 * mean * f64::from(sums.total) + fitted;
            let weight = match self.bins.scale {
                Scale::Counts => row.depth / (1.0 + last * mean * row.depth).powi(2),
                Scale::Normalised => 1.0,
            };
            residual += weight * squares;
            poisson += weight * mean * row.sums.cells;
            expected += weight * fitted;
        }
        match self.bins.scale {
            Scale::Counts => {
                (((residual + poisson) / free - poisson) / expected).clamp(0.0, MAX_DISPERSION)
            }
            Scale::Normalised => residual.max(0.0) / (free * self.cells),
        }
    }

    fn step(
        &self,
        totals: &[f64],
        means: &[f64],
        dispersion: f64,
        curvature: Curvature,
        coefficients: &[f64],
        levels: &[f64],
    ) -> Option<Step> {
        let (terms, batches) = (self.terms, levels.len());
        let mut band = vec![[RIDGE, 0.0, 0.0, 0.0]; terms];
        let mut score = vec![0.0; terms];
        let mut crossed = vec![0.0; terms * batches];
        let mut batch_information = vec![BATCH_PENALTY; batches];
        let mut batch_score: Vec<f64> = levels.iter().map(|l| -BATCH_PENALTY * l).collect();
        for ((row, total), mean) in self.rows.iter().zip(totals).zip(means) {
            let expected = row.sums.exposure * mean;
            let (residual, information) = match self.bins.scale {
                Scale::Counts => {
                    let weight = (1.0 + dispersion * mean * row.depth).recip();
                    let steeper = match curvature {
                        Curvature::Expected => 1.0,
                        Curvature::Cautious => {
                            let seen = total / row.sums.exposure;
                            (weight * (1.0 + dispersion * seen * row.depth)).max(1.0)
                        }
                    };
                    (weight * (total - expected), weight * expected * steeper)
                }
                Scale::Normalised => (total - expected, row.sums.exposure),
            };
            let (Basis { first, values }, batch) = (row.basis, row.place.batch);
            let (band, score) = (&mut band[first..first + 4], &mut score[first..first + 4]);
            let crossed = &mut crossed[batch * terms + first..][..4];
            for i in 0..4 {
                score[i] += values[i] * residual;
                crossed[i] += values[i] * information;
                for j in i..4 {
                    band[i][j - i] += values[i] * information * values[j];
                }
            }
            batch_score[batch] += residual;
            batch_information[batch] += information;
        }
        for term in (1..terms).filter(|term| term % TERMS != 0) {
            let pull = STEP_PENALTY * (coefficients[term] - coefficients[term - 1]);
            score[term] -= pull;
            score[term - 1] += pull;
            band[term][0] += STEP_PENALTY;
            band[term - 1][0] += STEP_PENALTY;
            band[term - 1][1] -= STEP_PENALTY;
        }

        let crossed = faer::MatRef::from_column_major_slice(&crossed, terms, batches);
        let coupling = Mat::from_fn(terms, batches, |t, b| {
            crossed[(t, b)] / batch_information[b]
        });
        let banded = |i: usize, j: usize| *band[i.min(j)].get(i.abs_diff(j)).unwrap_or(&0.0);
        let reduced = Mat::from_fn(terms, terms, banded) - &coupling * crossed.transpose();
        let reduced = reduced.llt(Side::Lower).ok()?;
        let score = Col::from_fn(terms, |term| score[term]);
        let batch_score = Col::from_fn(batches, |batch| batch_score[batch]);
        let moves = reduced.solve(&score - &coupling * &batch_score);
        let batch_moves = Col::from_fn(batches, |b| batch_score[b] / batch_information[b])
            - coupling.transpose() * &moves;

        let longest = moves.norm_max().max(batch_moves.norm_max());
        let damping = match self.bins.scale {
            Scale::Counts => (LONGEST_LOG_STEP / longest).min(1.0),
            Scale::Normalised => 1.0,
        };
        let all_moves = moves.iter().chain(batch_moves.iter());
        Some(Step {
            moves: all_moves.map(|change| damping * change).collect(),
            length: score.transpose() * &moves + batch_score.transpose() * &batch_moves,
            system: System {
                reduced,
                coupling,
                batch_information,
            },
        })
    }

    /// The level of all batches together, and each one's part in it.
    fn average_batch(&self, levels: &[f64]) -> (f64, Vec<f64>) {
        let shares = self.batch_exposure.iter().map(|own| own / self.exposure);
        let parts = shares
            .clone()
            .zip(levels)
            .map(|(s, &l)| s * self.mean_at(l));
        let mean: f64 = parts.clone().sum();
        match self.bins.scale {
            Scale::Counts => (mean.ln(), parts.map(|part| part / mean).collect()),
            Scale::Normalised => (mean, shares.collect()),
        }
    }
}

impl GeneFit {
    /// The variance of the curve at each of `points`, on the scale of the link, were every weight a
    /// whole cell.
    pub fn variances(&self, points: &[Basis], scale: Scale) -> Vec<f64> {
        let System {
            reduced,
            coupling,
            batch_information,
        } = &self.system;
        let covariance = reduced.inverse();
        let shift = coupling * Col::from_fn(self.mix.len(), |batch| self.mix[batch]);
        let pulled = &covariance * &shift;
        let of_levels = self.mix.iter().zip(batch_information);
        let common = of_levels.map(|(m, i)| m * m / i).sum::<f64>() + shift.transpose() * &pulled;
        let unit = match scale {
            Scale::Counts => 1.0,
            Scale::Normalised => self.dispersion,
        };
        let variance = |point: &Basis| {
            let row =
                |i: usize| -> f64 { point.terms().map(|(j, b)| b * covariance[(i, j)]).sum() };
            let own = point.terms().map(|(i, b)| b * (row(i) - 2.0 * pulled[i]));
            unit * (own.sum::<f64>() + common).max(0.0)
        };
        points.iter().map(variance).collect()
    }
}
