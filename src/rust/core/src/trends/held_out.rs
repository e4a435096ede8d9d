//! Views of the cells that each leave out a fifth of the genes.
//!
//! A gene helped to set its own cell's pseudotime, so it is tested against the pseudotime of the
//! cell's neighbours instead, found in the view without it. A view keeps only the components that
//! stand out from noise: along the others, the fit has followed the genes that were left out.

use std::ops::Range;

use ndarray::parallel::prelude::*;
use ndarray::{s, Array2, Axis};

use super::Scale;
use crate::genes::{model_gene_variance, rank_genes};
use crate::geometry::put_rows;
use crate::linalg::{gram, significant_components, top_eigen, Loadings};
use crate::matrix::{Entries, Expression, LogScale, OwnedExpression, Rows, SelectedGenes};
use crate::neighbors::{nearest, Search};
use crate::Result;

pub const FOLDS: usize = 5;
const MAX_GENES: usize = 1250;
const COMPONENTS: usize = 30;
const ANCHORS_PER_NEIGHBOUR: usize = 40;
const NEIGHBOURS: Range<usize> = 5..15;

/// The cells that the tests are worked on. Every other cell joins the nearest of its batch.
pub struct Anchors<'a> {
    /// Which of the trajectory's cells they are, ordered by batch.
    pub cells: Vec<usize>,
    /// Their columns of the matrix.
    pub values: Expression<'a>,
}

pub struct View {
    /// The genes that it leaves out.
    pub genes: Vec<usize>,
    /// Its columns of [`HeldOut::place`].
    pub components: Range<usize>,
    /// Anchors x neighbours. No anchor is its own neighbour.
    pub neighbours: Array2<u32>,
}

pub struct HeldOut {
    pub views: Vec<View>,
    /// Anchors x the components of all views.
    pub points: Array2<f64>,
    /// The components of all views.
    loadings: Loadings,
}

impl HeldOut {
    pub fn new(anchors: Expression, library_sizes: &[f64], scale: Scale) -> Result<Self> {
        let normalised = match scale {
            Scale::Counts => Some(normalise(anchors, library_sizes)?),
            Scale::Normalised => None,
        };
        let anchors = normalised.as_ref().map_or(anchors, OwnedExpression::view);
        let genes = rank_genes(&model_gene_variance(anchors));
        let scatter = scatter(anchors, &genes[..genes.len().min(MAX_GENES)]);
        let fold_loadings = |fold| loadings_without(&scatter, anchors.cells(), fold);
        let parts: Vec<Array2<f64>> = (0..FOLDS).into_par_iter().map(fold_loadings).collect();
        let views: Vec<_> = parts.iter().map(|array| array.view()).collect();
        let loadings = ndarray::concatenate(Axis(1), &views).expect("equal rows");
        let by_gene = put_rows(loadings.view(), &genes, genes.len());
        let mut held_out = Self {
            views: Vec::new(),
            points: Array2::zeros((0, 0)),
            loadings: Loadings::new(by_gene.view()),
        };
        let all: Vec<usize> = (0..anchors.cells()).collect();
        held_out.points = held_out.place(anchors, &all, None);

        let count = (all.len() / ANCHORS_PER_NEIGHBOUR).clamp(NEIGHBOURS.start, NEIGHBOURS.end);
        let view = |fold: usize| {
            let first: usize = parts[..fold].iter().map(Array2::ncols).sum();
            let components = first..first + parts[fold].ncols();
            let points = held_out.points.slice(s![.., components.clone()]);
            View {
                genes: genes.iter().copied().skip(fold).step_by(FOLDS).collect(),
                neighbours: nearest(points, count, Search::Exact).index,
                components,
            }
        };
        held_out.views = (0..FOLDS).into_par_iter().map(view).collect();
        Ok(held_out)
    }

    /// The components of some `cells` of a matrix, in every view. Counts come with the
    /// `library_sizes` of all its cells.
    pub fn place(
        &self,
        expression: Expression,
        cells: &[usize],
        library_sizes: Option<&[f64]>,
    ) -> Array2<f64> {
        let cell = |place: usize| expression.cell(cells[place]);
        let library_size = |index: usize| Some(library_sizes?[cells[index]]);
        (self.loadings).project(cells.len(), cell, library_size, |_, _| 1.0)
    }
}

fn normalise(counts: Expression, library_sizes: &[f64]) -> Result<OwnedExpression> {
    OwnedExpression::from_cells(counts.genes(), counts.cells(), |cell| {
        let mut entries = Entries::of(counts, cell);
        let log = LogScale::from_library_size(library_sizes[cell]);
        entries
            .values
            .iter_mut()
            .for_each(|value| *value = log.of(*value));
        entries
    })
}

/// The centred cross products of the most variable genes, which all views share.
fn scatter(anchors: Expression, genes: &[usize]) -> Array2<f32> {
    let data = SelectedGenes::new(anchors, genes);
    let mut values = data.block(0..data.rows(), 0..genes.len(), None);
    values -= &values.mean_axis(Axis(0)).expect("some anchors");
    gram(values.t())
}

/// The most variable genes x components, with zeros for the genes of `fold`.
fn loadings_without(scatter: &Array2<f32>, cells: usize, fold: usize) -> Array2<f64> {
    let ranks: Vec<usize> = (0..scatter.nrows()).filter(|r| r % FOLDS != fold).collect();
    let shape = (ranks.len(), ranks.len());
    let own = Array2::from_shape_fn(shape, |(i, j)| scatter[[ranks[i], ranks[j]]]);
    let result = top_eigen(&own.view(), COMPONENTS.min(cells - 1), 1e-2);
    let kept = significant_components(&result.values).max(1);
    let own = result.vectors.slice(s![..kept, ..]).reversed_axes();
    put_rows(own, &ranks, scatter.nrows())
}
