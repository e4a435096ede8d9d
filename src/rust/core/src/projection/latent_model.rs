//! The saved map from expression to the latent space.

use ndarray::{concatenate, s, Array2, ArrayView2, Axis};

use super::{Interpolation, OutlierModel, Projector};
use crate::cluster::Partition;
use crate::geometry::put_rows;
use crate::linalg::inverse_gram;
use crate::preprocess::{Dataset, LatentSpace};
use crate::{Error, Params, Result};

/// Corrections are not saved as such. The fitted cells' `scores`, beside their corrected
/// coordinates, define them.
#[derive(Debug, Clone, PartialEq)]
pub struct LatentModel {
    /// The highly variable genes.
    pub genes: Vec<usize>,
    /// `genes` x components.
    pub loadings: Array2<f64>,
    /// `genes` x the effects of depth, to which the loadings are orthogonal.
    pub depth_patterns: Array2<f64>,
    /// Per gene of `genes`, its mean square about the mean of all.
    pub mean_squares: Vec<f64>,
    /// Fitted cells x components, before correction.
    pub scores: Array2<f64>,
    /// Number of leading latent dimensions in which a new batch is matched.
    pub matched_count: usize,
    pub outlier_model: OutlierModel,
}

pub struct Transformed {
    /// Cells x latent dimensions.
    pub coordinates: Array2<f64>,
    /// Per cell, the nearest fitted cell.
    pub nearest: Vec<usize>,
}

impl LatentModel {
    pub fn fit(
        dataset: &Dataset,
        space: &LatentSpace,
        communities: &Partition,
        params: &Params,
    ) -> Self {
        let (pca, values) = (&space.pca, dataset.values());
        let loadings = pca.select_loadings(space.coordinates.ncols().max(pca.significant_count));
        let basis = put_rows(loadings, &pca.genes, values.genes());
        let statistics = || pca.genes.iter().map(|&gene| space.gene_variances[gene]);
        let mean = statistics().map(|gene| gene.mean).sum::<f64>() / pca.genes.len() as f64;
        Self {
            genes: pca.genes.clone(),
            loadings: loadings.to_owned(),
            depth_patterns: pca.depth_patterns.clone(),
            mean_squares: statistics()
                .map(|gene| gene.total + (gene.mean - mean).powi(2))
                .collect(),
            scores: Projector {
                basis,
                ..Projector::default()
            }
            .score_cells(values, false, params),
            matched_count: space
                .significant_count
                .max(3)
                .min(space.coordinates.ncols()),
            outlier_model: OutlierModel::fit(values, communities, params),
        }
    }

    /// For a matrix of `row_count` genes, in which each fitted gene has one of `rows` or is missing.
    pub fn match_genes(
        &self,
        rows: &[Option<usize>],
        row_count: usize,
        params: &Params,
    ) -> Result<Projector> {
        let (shared, shared_rows): (Vec<usize>, Vec<usize>) = (0..self.genes.len())
            .filter_map(|index| Some((index, rows[self.genes[index]]?)))
            .unzip();
        let mut loadings = self.loadings.select(Axis(0), &shared);
        let coverage = loadings.pow2().sum() / self.loadings.pow2().sum();
        if coverage < params.min_shared_loadings {
            return Err(Error::Input(format!(
                "The new cells have {} of the {} highly variable genes of the fit, with {:.0}% of their \
                 loadings. At least {:.0}% are needed. Check that the gene names are of the same kind, \
                 or fit again on the shared genes.",
                shared.len(), self.genes.len(), 100.0 * coverage, 100.0 * params.min_shared_loadings
            )));
        }
        if shared.len() < self.genes.len() {
            // Least squares on the shared genes, whose norm is a fraction of the whole cell's.
            let design = concatenate![
                Axis(1),
                loadings,
                self.depth_patterns.select(Axis(0), &shared)
            ];
            let fraction = shared
                .iter()
                .map(|&index| self.mean_squares[index])
                .sum::<f64>()
                / self.mean_squares.iter().sum::<f64>();
            loadings = design
                .dot(&inverse_gram(design.view(), 0.0).slice(s![.., ..loadings.ncols()]))
                * fraction.sqrt();
        }
        let has_same_genes = rows.len() == row_count && rows.iter().all(Option::is_some);
        let weight = self.outlier_model.sum_fractions(rows).recip();
        let mut library_weights = vec![0.0; row_count];
        rows.iter()
            .flatten()
            .for_each(|&row| library_weights[row] = weight);
        Ok(Projector {
            basis: put_rows(loadings.view(), &shared_rows, row_count),
            library_weights: (!has_same_genes).then_some(library_weights),
            count_model: None,
            outlier_model: Some(self.outlier_model.match_genes(rows, row_count)),
        })
    }

    /// The latent coordinates of cells with these uncorrected `scores`, given the `coordinates` of the
    /// fitted cells. A cell's neighbours in `scores` share its batch and its cell-cycle phase, so it
    /// takes their correction. `anchors` lists the fitted cells' rows of `scores`, or is empty.
    pub fn transform(
        &self,
        scores: ArrayView2<f64>,
        anchors: &[usize],
        coordinates: ArrayView2<f64>,
    ) -> Transformed {
        let interpolation = match anchors {
            [] => Interpolation::new(self.scores.view(), scores),
            _ => Interpolation::from_anchors(scores, anchors),
        };
        Transformed {
            coordinates: interpolation.regress(coordinates),
            nearest: interpolation.get_nearest(),
        }
    }
}
