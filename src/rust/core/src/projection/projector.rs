//! The scores of any cell, from its expression.

use ndarray::{concatenate, Array2, Axis};

use super::OutlierModel;
use crate::genes::unit_scale;
use crate::linalg::Loadings;
use crate::matrix::{Expression, Nonzero};
use crate::sketch::CountModel;
use crate::Params;

/// Each part has an entry for each gene of the matrix that it is applied to.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Projector {
    /// Genes x components.
    pub basis: Array2<f64>,
    /// The weight of each gene in the library size, if that is not the sum of all counts.
    pub library_weights: Option<Vec<f64>>,
    pub count_model: Option<CountModel>,
    pub outlier_model: Option<OutlierModel>,
}

impl Projector {
    /// Cells x scores: two from each of the models that there are, and then the uncentred
    /// components. Cells are scaled as [`crate::genes::Cleaned`] scales them, and counts are normalised.
    pub fn score_cells(
        &self,
        cells: Expression,
        holds_counts: bool,
        params: &Params,
    ) -> Array2<f64> {
        let loadings = Loadings::new(self.basis.view());
        let gene_count = loadings.used_genes();
        let sum_counts = |cell: usize| {
            let Some(weights) = &self.library_weights else {
                return cells.cell(cell).stored_values().iter().sum();
            };
            let mut total = 0.0;
            cells
                .cell(cell)
                .for_each_stored(|gene, count| total += weights[gene] * count);
            total
        };
        let components = loadings.project(
            cells.cells(),
            |cell| cells.cell(cell),
            |cell| holds_counts.then(|| sum_counts(cell)),
            |_, entries: &[Nonzero]| unit_scale(entries, gene_count),
        );
        let excesses = self
            .count_model
            .as_ref()
            .map(|model| model.score_cells(cells, holds_counts, params));
        let divergences = self
            .outlier_model
            .as_ref()
            .map(|model| model.score_cells(cells, holds_counts));
        [divergences, excesses]
            .into_iter()
            .flatten()
            .fold(components, |right, left| concatenate![Axis(1), left, right])
    }
}
