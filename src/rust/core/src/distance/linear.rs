//! Metrics that are straight lines between scaled cells, and so have true principal components.

use ndarray::Array2;

use super::panel::per_cell;
use super::products::{Centre, Moments, Values};
use crate::linalg::{pca, Loadings, Projection};
use crate::matrix::{Entries, Expression, OwnedExpression, SelectedGenes};
use crate::random::Seed;
use crate::stats::{centred, orthonormal_rows};
use crate::Result;

/// The axes come from this many cells, of which a type of one in a thousand has twenty.
const SAMPLED_CELLS: usize = 20_000;
const TOLERANCE: f64 = 1e-2;

pub struct Linear<'a> {
    values: Values<'a>,
    centre: Centre,
    /// What each cell's values are multiplied by.
    scales: Vec<f64>,
}

impl<'a> Linear<'a> {
    pub(super) fn plain(expression: Expression<'a>) -> Self {
        Self {
            values: Values::Given(expression),
            centre: Centre::Zero,
            scales: vec![1.0; expression.cells()],
        }
    }

    /// At a squared length of a half, the squared distance of two cells is one less their cosine.
    pub(super) fn angles(values: Values<'a>, centre: Centre) -> Self {
        let genes = values.view().genes();
        let scale = |own: &[f64]| match Moments::new(own, genes, centre).square {
            square if square > 0.0 => (2.0 * square).sqrt().recip(),
            _ => 0.0,
        };
        Self {
            scales: per_cell(values.view(), scale),
            values,
            centre,
        }
    }

    /// Cells x at most `count` components.
    pub fn components(&self, count: usize, seed: Seed) -> Result<Array2<f64>> {
        let axes = self.axes(count, &seed.sample(self.scales.len(), SAMPLED_CELLS))?;
        let values = self.values.view();
        let scale = |cell: usize, _: &_| self.scales[cell];
        Ok(Loadings::new(axes.t()).project(
            values.cells(),
            |cell| values.cell(cell),
            |_| None,
            scale,
        ))
    }

    /// Orthonormal axes x genes.
    fn axes(&self, count: usize, cells: &[usize]) -> Result<Array2<f64>> {
        let values = self.values.view();
        let scaled = OwnedExpression::from_cells(values.genes(), cells.len(), |place| {
            let (mut own, scale) = (Entries::of(values, cells[place]), self.scales[cells[place]]);
            own.values.iter_mut().for_each(|value| *value *= scale);
            own
        })?;
        let genes: Vec<usize> = (0..values.genes()).collect();
        let sample = SelectedGenes::new(scaled.view(), &genes);
        let projection = Projection::new(&sample, pca(&sample, count, TOLERANCE).scores.view());
        let loadings = projection.loadings().mapv(f64::from);
        // Centring the axes has the effect of centring the cells, which then stay sparse.
        let axes = loadings
            .columns()
            .into_iter()
            .map(|axis| match self.centre {
                Centre::Zero => axis.to_owned(),
                Centre::CellMean => centred(axis),
            });
        Ok(orthonormal_rows(genes.len(), axes))
    }
}
