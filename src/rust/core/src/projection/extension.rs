//! Extends a trajectory from the cells that it was fitted on to other cells.

use ndarray::Array2;

use super::Interpolation;
use crate::geometry::take_rows;

/// What a trajectory holds for the reference cells.
pub struct CellValues {
    pub embedding: Option<Array2<f64>>,
    /// The user's coordinates of all queries, from which `embedding` may have been taken.
    pub supplied_embedding: Option<Array2<f64>>,
    /// Whether the trajectory was fitted in `embedding`, and not just drawn on it.
    pub is_fitted_in_embedding: bool,
    /// Such as pseudotime and fate probabilities.
    pub values: Vec<Array2<f64>>,
}

/// The same for the queries.
pub struct ExtendedValues {
    pub embedding: Option<Array2<f64>>,
    pub values: Vec<Array2<f64>>,
    /// Per query, the nearest reference cell in the space in which the trajectory was fitted.
    pub nearest: Vec<usize>,
}

impl Interpolation<'_> {
    /// `self` is in the latent space.
    pub fn extend(&self, fitted: &CellValues) -> ExtendedValues {
        let embedding = fitted
            .embedding
            .as_ref()
            .map(|points| match &fitted.supplied_embedding {
                // A fitting method may have replaced the embedding that it was given.
                Some(supplied) if take_rows(supplied.view(), self.anchors) == points => {
                    supplied.clone()
                }
                _ => self.regress(points.view()),
            });
        let pair = fitted
            .embedding
            .as_ref()
            .zip(embedding.as_ref())
            .filter(|_| fitted.is_fitted_in_embedding);
        let local = pair.map(|(reference, queries)| {
            Interpolation::build(reference.view().into(), queries.view(), self.anchors)
        });
        let interpolate = |interpolation: &Interpolation| {
            let values = fitted
                .values
                .iter()
                .map(|values| interpolation.interpolate(values.view()));
            (values.collect(), interpolation.get_nearest())
        };
        let (values, nearest) =
            local.map_or_else(|| interpolate(self), |local| interpolate(&local));
        ExtendedValues {
            embedding,
            values,
            nearest,
        }
    }
}
