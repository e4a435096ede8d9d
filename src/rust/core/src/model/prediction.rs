//! Maps further cells into a model's latent space.

use ndarray::{s, Array2, ArrayView2, Axis};

use super::TrajectoryModel;
use crate::cluster::Partition;
use crate::correction::align_to_reference;
use crate::geometry::take_rows;
use crate::neighbors::nearest_among;
use crate::preprocess::CellOrder;
use crate::projection::Transformed;
use crate::Result;

/// Shifts vary smoothly, so this many aligned cells give those of all.
const MAX_SHIFT_CELLS: usize = 300;

pub struct Prediction {
    /// Cells x latent dimensions.
    pub coordinates: Array2<f64>,
    pub is_outlier: Vec<bool>,
}

impl TrajectoryModel {
    /// For all cells of a data set whose rows `sketch` the model was fitted on.
    pub fn transform_superset(
        &self,
        scores: ArrayView2<f64>,
        sketch: &[usize],
    ) -> Result<Transformed> {
        let coordinates = self.restore_order(self.graph.coordinates.view());
        Ok(self
            .get_latent()?
            .transform(scores, sketch, coordinates.view()))
    }

    /// For new cells, with the `scores` of [`crate::projection::LatentModel::match_genes`]. Each of
    /// `batches`, if any, is aligned with the fitted cells by mutual nearest neighbours.
    pub fn predict(
        &self,
        scores: ArrayView2<f64>,
        batches: Option<&Partition>,
    ) -> Result<Prediction> {
        let (latent, reference, params) = (
            self.get_latent()?,
            self.graph.coordinates.view(),
            &self.params,
        );
        let (statistics, components) = scores.split_at(Axis(1), 2);
        let mut coordinates = latent.transform(components, &[], reference).coordinates;
        let mut is_outlier = vec![false; scores.nrows()];
        let shuffled = CellOrder::from_rows(components).indices;
        let mut members = vec![Vec::new(); batches.map_or(1, Partition::count)];
        for cell in shuffled {
            members[batches.map_or(0, |batches| batches.labels()[cell])].push(cell);
        }
        for cells in members {
            let is_corrected = batches.is_some() && cells.len() >= params.min_query_batch_cells;
            let [own_statistics, own_coordinates] =
                [statistics.reborrow(), coordinates.view()].map(|values| take_rows(values, &cells));
            let flags = latent.outlier_model.flag_cells(
                own_statistics.view(),
                own_coordinates.view(),
                is_corrected,
                params,
            );
            cells
                .iter()
                .zip(flags)
                .for_each(|(&cell, flag)| is_outlier[cell] = flag);
            // Outliers have no counterpart, so they must not be matched.
            let matched = Vec::from_iter(cells.iter().copied().filter(|&cell| !is_outlier[cell]));
            if is_corrected && matched.len() >= params.min_query_batch_cells {
                self.align_batch(&mut coordinates, &cells, &matched)?;
            }
        }
        Ok(Prediction {
            coordinates,
            is_outlier,
        })
    }

    /// Aligns a sample of `matched`. Each of `cells` takes the shift of the nearest one of those.
    fn align_batch(
        &self,
        coordinates: &mut Array2<f64>,
        cells: &[usize],
        matched: &[usize],
    ) -> Result<()> {
        let (count, params) = (self.get_latent()?.matched_count, &self.params);
        let sample =
            coordinates.select(Axis(0), &matched[..matched.len().min(params.max_mnn_cells)]);
        let (mut shifts, rows) = (sample.clone(), Vec::from_iter(0..sample.nrows()));
        align_to_reference(
            &mut shifts,
            &rows,
            &rows,
            self.graph.coordinates.view(),
            count,
            params,
        );
        shifts -= &sample;
        let leading = s![.., ..count];
        let nearest = nearest_among(
            sample.slice(s![..sample.nrows().min(MAX_SHIFT_CELLS), ..count]),
            take_rows(coordinates.slice(leading), cells).view(),
        );
        for (&cell, row) in cells.iter().zip(nearest) {
            coordinates.row_mut(cell).scaled_add(1.0, &shifts.row(row));
        }
        Ok(())
    }
}
