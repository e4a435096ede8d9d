//! Principal components of the highly variable genes, before any correction.

use ndarray::{s, Array1, Array2, ArrayView2};

use super::{Annotations, Dataset};
use crate::correction::count_main_labels;
use crate::genes::{model_gene_variance, rank_genes, Cleaned};
use crate::geometry::put_rows;
use crate::linalg::{principal_axes, significant_components, LoadedPca};
use crate::matrix::{column_moments, Expression, SelectedGenes};
use crate::{Params, Result};

/// The effects of depth are removed first: see [`Cleaned`].
pub struct GenePca {
    pub genes: Vec<usize>,
    pub scores: Array2<f64>,
    /// `genes` x components. They are orthogonal to the effects of depth, so they apply to values
    /// that still hold those.
    pub loadings: Array2<f64>,
    /// `genes` x those effects, which are orthonormal.
    pub depth_patterns: Array2<f64>,
    /// Per gene of `genes`, its sum of squared deviations.
    gene_variances: Vec<f64>,
    /// Number of components above the noise.
    pub significant_count: usize,
    /// The largest variance that is not significant.
    pub noise_variance: f64,
}

/// Genes x components: the axes along which the cells differ, and a few that may be noise.
pub fn fit_uncorrected_basis(values: Expression, params: &Params) -> Result<Array2<f64>> {
    let dataset = Dataset::new(values, Annotations::default())?;
    let gene_order = rank_genes(&model_gene_variance(dataset.values()));
    let pca = GenePca::fit(&dataset, &gene_order, params);
    let count = (pca.significant_count + 2).max(params.min_dimension_count);
    Ok(put_rows(
        pca.select_loadings(count),
        &pca.genes,
        values.genes(),
    ))
}

impl GenePca {
    pub fn fit(dataset: &Dataset, gene_order: &[usize], params: &Params) -> Self {
        let genes = gene_order[..params.gene_count.min(gene_order.len())].to_vec();
        let (selected, cell_count) = (
            SelectedGenes::new(dataset.values(), &genes),
            dataset.cell_count(),
        );
        let batch_count = dataset
            .batches()
            .map_or(0, |batches| count_main_labels(batches.sizes(), params));
        let count = params.pc_count.max(params.dimension_count)
            + batch_count.min(params.max_batch_pc_count);
        let cleaned = Cleaned::new(&selected);
        let LoadedPca { pca, loadings } = cleaned.pca(count.min(cell_count / 2), 1e-2);
        let significant_count = significant_components(&pca.variances);
        let moments = column_moments(&selected);
        Self {
            gene_variances: Vec::from_iter(
                moments.iter().map(|gene| gene.sums.scatter(cell_count)),
            ),
            noise_variance: pca.variances[significant_count.min(pca.variances.len() - 1)],
            depth_patterns: cleaned.abundance_patterns.t().mapv(f64::from),
            scores: pca.scores,
            significant_count,
            loadings,
            genes,
        }
    }

    /// Number of leading components in which cells are matched with each other.
    pub fn count_matched_components(&self) -> usize {
        self.significant_count.max(3).min(self.scores.ncols())
    }

    /// The loadings of up to `count` leading components.
    pub fn select_loadings(&self, count: usize) -> ArrayView2<'_, f64> {
        self.loadings
            .slice(s![.., ..count.min(self.loadings.ncols())])
    }

    /// Whether a `direction` among the components is due to the genes of `set`, which otherwise only
    /// follow the trajectory. With `is_partial`, they are a few of the genes that their process moves.
    pub fn is_driven_by(
        &self,
        direction: Array1<f64>,
        set: &[usize],
        is_partial: bool,
        params: &Params,
    ) -> bool {
        let fraction = |weights: &[f64]| {
            let members = self
                .genes
                .iter()
                .zip(weights)
                .filter(|(gene, _)| set.contains(gene));
            members.map(|(_, weight)| weight).sum::<f64>() / weights.iter().sum::<f64>()
        };
        let observed = fraction(&self.loadings.dot(&direction).pow2().to_vec());
        // The geometric mean of what their number and their variance would give.
        let expected =
            (fraction(&vec![1.0; self.genes.len()]) * fraction(&self.gene_variances)).sqrt();
        observed > params.min_gene_set_fraction
            || (is_partial && observed > params.min_gene_set_enrichment * expected)
    }

    /// The leading axes of corrected `scores`, each shrunk by its fraction of noise, and the number
    /// that are above the noise.
    pub fn denoise(&self, scores: ArrayView2<f64>, params: &Params) -> (Array2<f64>, usize) {
        let axes = principal_axes(scores);
        let noise = self.noise_variance.max(f64::MIN_POSITIVE);
        let significant = axes
            .variances
            .iter()
            .filter(|&&variance| variance > 1.001 * noise)
            .count();
        let count = match params.dimension_count {
            0 => significant.max(params.min_dimension_count),
            count => count.max(2),
        };
        let mut coordinates = Array2::zeros((scores.nrows(), count));
        for (axis, variance) in axes.variances.iter().enumerate().take(count) {
            let scores = axes.scores.column(axis);
            let weight = (1.0 - noise / variance)
                .max(params.min_signal_fraction)
                .sqrt();
            // A rare state has little variance, but its cells lie far outside the noise.
            let is_outlier = |&&score: &&f64| score * score > 1.5 * params.outlier_square * noise;
            let has_rare_state = scores.iter().filter(is_outlier).count() > 5 + scores.len() / 500;
            let shrink = |score: f64| match axis < significant || has_rare_state {
                true => score * weight.max(1.0 - params.outlier_square * noise / (score * score)),
                false => score * weight,
            };
            coordinates.column_mut(axis).assign(&scores.mapv(shrink));
        }
        (coordinates, significant.min(count))
    }
}
