//! The latent space: principal components, corrected for depth, batches, covariates and gene sets.

use ndarray::{concatenate, s, stack, Array1, Array2, ArrayView2, Axis};

use super::{Dataset, GenePca};
use crate::cluster::Partition;
use crate::correction::{align_batches, predictors, remove_covariates, repair_labels, Nuisance};
use crate::genes::{self, model_genes_among, GeneClass, GeneVariance};
use crate::linalg::{centred_columns, gram, inverse_gram, least_squares, principal_axes};
use crate::matrix::{gene_moments, gene_products};
use crate::neighbors::{nearest, Search};
use crate::random::Seed;
use crate::stats::{order, polynomial_basis, standardised};
use crate::Params;

/// The fraction of the significant components' variance that each correction removed. `None` where
/// there was nothing to correct by.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct RemovedVariance {
    pub batch: Option<f64>,
    pub covariates: Option<f64>,
    pub mitochondria: Option<f64>,
    pub cell_cycle: Option<f64>,
}

pub struct LatentSpace {
    /// Before any correction.
    pub gene_variances: Vec<GeneVariance>,
    /// The distinct genes, by their variance beyond the trend after correction.
    pub gene_order: Vec<usize>,
    pub pca: GenePca,
    /// Cells x dimensions.
    pub coordinates: Array2<f64>,
    /// Number of dimensions above the noise.
    pub significant_count: usize,
    /// The largest variance of a corrected component, over that of noise.
    pub signal_to_noise: f64,
    /// Cells x terms: the principal axes of the corrections.
    pub correction_terms: Array2<f64>,
    /// Those terms and then depth: see [`Nuisance`].
    pub nuisance: Array2<f64>,
    pub removed: RemovedVariance,
    /// Per cell, the expression of cell-cycle genes.
    pub cycle_scores: Option<Vec<f64>>,
    pub mitochondrial_fractions: Option<Vec<f64>>,
    /// Each cell's time point, after [`repair_labels`].
    pub time_points: Option<Vec<Option<usize>>>,
}

impl LatentSpace {
    pub fn fit(dataset: &Dataset, params: &Params) -> Self {
        let (values, classes) = (dataset.values(), dataset.annotations.gene_classes);
        let is_distinct = dataset.find_distinct_genes();
        let gene_variances =
            model_genes_among(&gene_moments(values), dataset.cell_count(), &is_distinct);
        let rank_genes = |removed: &Array1<f64>| {
            let keys = gene_variances
                .iter()
                .zip(removed)
                .map(|(gene, removed)| removed - gene.biological());
            Vec::from_iter(
                order(&Vec::from_iter(keys))
                    .into_iter()
                    .filter(|&gene| is_distinct[gene]),
            )
        };
        let mut gene_order = rank_genes(&Array1::zeros(gene_variances.len()));
        let pca = GenePca::fit(dataset, &gene_order, params);
        let phase_genes =
            [GeneClass::Synthesis, GeneClass::Mitosis].map(|class| genes::members(classes, class));
        let phase_scores = Vec::from_iter(
            phase_genes
                .iter()
                .filter_map(|set| genes::mean_score(values, set)),
        );
        let cycle_scores = phase_scores.iter().cloned().reduce(|a, b| a + b);
        let mitochondrial = genes::mitochondrial_share(values, classes);

        let CellLabels {
            batches,
            time_points,
        } = CellLabels::repair(dataset, &pca, params);
        let mut corrector = Corrector {
            pca: &pca,
            scores: pca.scores.clone(),
            params,
        };
        let mut removed = RemovedVariance::default();
        if let Some(space) = dataset.space() {
            // A learned space gives noise as much variance as signal. The genes tell which is which.
            let space = centred_columns(space.view());
            corrector.scores = space.dot(&least_squares(space.view(), pca.scores.view(), 0.0));
        } else {
            let requested = dataset.annotations.corrections;
            removed.batch =
                batches.map(|batches| corrector.align(&batches, time_points.as_deref()));
            removed.covariates = dataset.covariates().map(|matrix| {
                corrector.remove(matrix.columns().into_iter().map(|c| c.to_owned()), |_| true)
            });
            removed.mitochondria = mitochondrial
                .as_ref()
                .filter(|_| requested.mitochondria)
                .map(|fractions| {
                    let set = genes::members(classes, GeneClass::Mitochondrial);
                    let terms = [fractions.clone(), (fractions + 0.005).ln()];
                    corrector.remove(terms, |direction| {
                        pca.is_driven_by(direction, &set, false, params)
                    })
                });
            removed.cell_cycle = (requested.cell_cycle && cycle_scores.is_some()).then(|| {
                let set = phase_genes.concat();
                corrector.remove(phase_scores, |direction| {
                    pca.is_driven_by(direction, &set, true, params)
                })
            });
        }

        let scores = corrector.scores;
        let (coordinates, significant_count) = pca.denoise(scores.view(), params);
        let correction_terms = summarise_corrections((&pca.scores - &scores).view(), &pca, params);
        let depth = polynomial_basis(&dataset.log_depth, 2);
        let nuisance = concatenate![Axis(1), correction_terms, depth.slice(s![1.., ..]).t()];
        if correction_terms.ncols() > 0 {
            let (states, terms) = (coordinates.view(), nuisance.view());
            gene_order = rank_genes(&explain_gene_variance(
                dataset,
                Nuisance { states, terms },
                correction_terms.ncols(),
            ));
        }
        let max_variance = scores
            .var_axis(Axis(0), 1.0)
            .fold(0.0, |max: f64, &v| max.max(v));
        Self {
            signal_to_noise: max_variance / pca.noise_variance.max(1e-300),
            cycle_scores: cycle_scores.map(|scores| scores.to_vec()),
            mitochondrial_fractions: mitochondrial.map(|fractions| fractions.to_vec()),
            gene_variances,
            gene_order,
            pca,
            coordinates,
            significant_count,
            correction_terms,
            nuisance,
            removed,
            time_points,
        }
    }
}

struct CellLabels {
    batches: Option<Partition>,
    time_points: Option<Vec<Option<usize>>>,
}

impl CellLabels {
    /// Uses the uncorrected components, in which a batch effect still shows each cell's batch.
    fn repair(dataset: &Dataset, pca: &GenePca, params: &Params) -> Self {
        let neighbors = std::cell::LazyCell::new(|| {
            let points = pca.scores.slice(s![.., ..pca.count_matched_components()]);
            let count = params.voter_count.min(dataset.cell_count() / 3);
            nearest(points, count, Search::Fast(Seed(0))).index
        });
        let repair = |labels: Vec<Option<usize>>| repair_labels(&labels, neighbors.view(), params);
        Self {
            batches: dataset.batches().map(|batches| {
                let labels = batches.labels().iter().copied().map(Some).collect();
                Partition::new(repair(labels).into_iter().flatten())
            }),
            time_points: dataset.time_points().map(repair),
        }
    }
}

/// Applies corrections in sequence. Each returns the fraction of the signal that it removed.
struct Corrector<'a> {
    pca: &'a GenePca,
    scores: Array2<f64>,
    params: &'a Params,
}

impl Corrector<'_> {
    fn replace(&mut self, corrected: Array2<f64>) -> f64 {
        let significant = s![.., ..self.pca.significant_count.max(1)];
        let scatter =
            |scores: &Array2<f64>| centred_columns(scores.slice(significant)).pow2().sum();
        let removed =
            (scatter(&self.scores) - scatter(&corrected)) / scatter(&self.pca.scores).max(1e-300);
        self.scores = centred_columns(corrected.view());
        removed.max(0.0)
    }

    fn align(&mut self, batches: &Partition, time_points: Option<&[Option<usize>]>) -> f64 {
        let (mut aligned, count) = (self.scores.clone(), self.pca.count_matched_components());
        align_batches(&mut aligned, batches, time_points, count, self.params);
        self.replace(aligned)
    }

    /// Removes those `covariates` that shaped the components, in a direction that `is_nuisance`.
    fn remove(
        &mut self,
        covariates: impl IntoIterator<Item = Array1<f64>>,
        is_nuisance: impl Fn(Array1<f64>) -> bool,
    ) -> f64 {
        let scores = self.scores.view();
        let has_effect = |covariate: &Array1<f64>| {
            let direction =
                predictors(scores, covariate.view().insert_axis(Axis(1))).remove_axis(Axis(1));
            let r_squared = 1.0 - (covariate - scores.dot(&direction)).pow2().sum();
            let by_chance = scores.ncols() as f64 / scores.nrows() as f64;
            covariate.dot(covariate) > 0.0
                && r_squared > self.params.min_covariate_r_squared + by_chance
                && is_nuisance(direction)
        };
        let covariates = covariates
            .into_iter()
            .map(|covariate| standardised(covariate.view()));
        let selected = Vec::from_iter(covariates.filter(has_effect));
        match stack(
            Axis(1),
            &Vec::from_iter(selected.iter().map(|array| array.view())),
        ) {
            Ok(matrix) => self.replace(remove_covariates(scores, matrix.view(), self.params)),
            Err(_) => 0.0,
        }
    }
}

/// The leading principal axes of `shifts`, the cells' displacements by all corrections.
fn summarise_corrections(shifts: ArrayView2<f64>, pca: &GenePca, params: &Params) -> Array2<f64> {
    let axes = principal_axes(shifts);
    let is_notable = |&&variance: &&f64| variance > 0.05 * pca.noise_variance + 1e-12;
    let count = axes.variances.iter().filter(is_notable).count();
    let count = count
        .min(params.max_correction_terms)
        .min(shifts.nrows() / 10);
    axes.scores.slice_move(s![.., ..count])
}

/// Per gene, the variance that the first `term_count` terms of `nuisance` explain.
fn explain_gene_variance(dataset: &Dataset, nuisance: Nuisance, term_count: usize) -> Array1<f64> {
    let design = nuisance.design();
    let solver = design.dot(&inverse_gram(design.view(), 1e-3).slice(s![.., ..term_count]));
    let slopes = gene_products(dataset.values(), solver.view());
    let covariance = gram(design.slice(s![.., ..term_count]).t());
    (slopes.dot(&covariance) * &slopes).sum_axis(Axis(1)) / (dataset.cell_count() - 1) as f64
}
