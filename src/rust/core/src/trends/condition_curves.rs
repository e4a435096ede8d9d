//! Each gene's curve in each condition: the mean of its samples' curves.

use ndarray::{Array2, ArrayViewMut3};
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::axis::Basis;
use super::curves::{Grid, GRID_POINTS};
use super::extent::Extents;
use super::replicates::Pseudobulks;
use super::spline_model::SplineModel;
use super::Scale;

pub struct ConditionCurves<'a> {
    model: &'a SplineModel<'a>,
    pseudobulks: &'a Pseudobulks,
    pub grid: Grid,
    /// Samples x terms.
    exposure: Array2<f64>,
    /// Per point of the grid and condition, the samples that have cells there.
    present: Vec<Vec<Vec<usize>>>,
    /// By the number of samples, the 97.5% quantile of Student's t.
    t_quantiles: Vec<f64>,
}

/// Samples x terms: the sums under each B-spline of a `value` of each row of the model.
fn sum_by_sample(
    model: &SplineModel,
    pseudobulks: &Pseudobulks,
    value: impl Fn(usize) -> f64,
) -> Array2<f64> {
    let by_pseudobulk = model.under_splines(value);
    let mut sums = Array2::zeros((pseudobulks.sample.count(), by_pseudobulk.ncols()));
    for (row, &sample) in by_pseudobulk.outer_iter().zip(pseudobulks.sample.labels()) {
        sums.row_mut(sample).scaled_add(1.0, &row);
    }
    sums
}

fn evaluate_at(point: &Basis, sums: &Array2<f64>, sample: usize) -> f64 {
    point.dot(sums.row(sample).to_slice().expect("rows are contiguous"))
}

impl<'a> ConditionCurves<'a> {
    /// `extents` are per lineage.
    pub fn new(
        model: &'a SplineModel<'a>,
        pseudobulks: &'a Pseudobulks,
        extents: &[Extents],
    ) -> Self {
        let cells = sum_by_sample(model, pseudobulks, |row| model.rows[row].sums.cells);
        let grid = Grid::new(model);
        let members = pseudobulks.sample.members();
        let find_samples = |(((lineage, _), &time), point): (((usize, usize), &f64), &Basis)| {
            let mut by_condition = vec![Vec::new(); pseudobulks.condition.count()];
            for (sample, rows) in members.iter().enumerate() {
                let condition = pseudobulks.condition.labels()[rows[0]];
                if extents[lineage].has_cells(condition, time)
                    && evaluate_at(point, &cells, sample) >= 1.0
                {
                    by_condition[condition].push(sample);
                }
            }
            by_condition
        };
        let student = |count: usize| StudentsT::new(0.0, 1.0, count as f64 - 1.0);
        let quantile = |count| student(count).map_or(f64::NAN, |t| t.inverse_cdf(0.975));
        Self {
            exposure: sum_by_sample(model, pseudobulks, |row| model.rows[row].sums.exposure),
            present: grid
                .time
                .indexed_iter()
                .zip(&grid.points)
                .map(find_samples)
                .collect(),
            t_quantiles: (0..=members.len()).map(quantile).collect(),
            model,
            pseudobulks,
            grid,
        }
    }

    /// Writes conditions x lineages x points: the `mean`, and half the width of its 95% interval.
    pub fn write_gene(
        &self,
        gene: usize,
        coefficients: &[f64],
        mut mean: ArrayViewMut3<f32>,
        mut margin: ArrayViewMut3<f32>,
    ) {
        let (model, totals) = (self.model, self.model.totals(gene));
        let observed = sum_by_sample(model, self.pseudobulks, |row| totals[row]);
        let expected = sum_by_sample(model, self.pseudobulks, |row| {
            model.predict_total(row, coefficients)
        });
        let mut values = Vec::new();
        for (index, (point, present)) in self.grid.points.iter().zip(&self.present).enumerate() {
            let common = self.grid.unit * model.mean_at(point.dot(coefficients));
            let of_sample = |&sample: &usize| {
                let [observed, expected, exposure] = [&observed, &expected, &self.exposure]
                    .map(|sums| evaluate_at(point, sums, sample));
                match model.bins.scale {
                    Scale::Counts => common * observed / expected,
                    Scale::Normalised => common + (observed - expected) / exposure,
                }
            };
            for (condition, samples) in present.iter().enumerate() {
                values.clear();
                values.extend(samples.iter().map(of_sample));
                let count = values.len() as f64;
                let centre = values.iter().sum::<f64>() / count;
                let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
                let standard_error = (squares / (count * (count - 1.0))).sqrt();
                let target = [condition, index / GRID_POINTS, index % GRID_POINTS];
                mean[target] = centre as f32;
                margin[target] = (self.t_quantiles[values.len()] * standard_error) as f32;
            }
        }
    }
}
