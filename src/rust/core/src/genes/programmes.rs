//! Per-cell scores of the cell-cycle and the mitochondrial genes.

use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;

use super::GeneClass;
use crate::matrix::{Expression, Rows, SelectedGenes};

/// A few genes' mean is mostly their own noise.
const MIN_PHASE_GENES: usize = 2;
/// A rarely seen gene must not count by its few cells.
const MIN_SPREAD: f64 = 0.3;

pub fn members(classes: &[Option<GeneClass>], class: GeneClass) -> Vec<usize> {
    (0..classes.len())
        .filter(|&gene| classes[gene] == Some(class))
        .collect()
}

/// Per cell, the mean standardised expression of `genes`.
pub fn mean_score(values: Expression, genes: &[usize]) -> Option<Array1<f64>> {
    if genes.len() < MIN_PHASE_GENES {
        return None;
    }
    let block = SelectedGenes::new(values, genes).block(0..values.cells(), 0..genes.len(), None);
    let block: Array2<f64> = block.mapv(f64::from);
    let weights = block
        .std_axis(Axis(0), 0.0)
        .mapv(|sd| sd.max(MIN_SPREAD).recip());
    Some(block.dot(&weights) / genes.len() as f64)
}

/// Per cell, the mitochondrial share of its counts, from log-normalised `values`.
pub fn mitochondrial_share(
    values: Expression,
    classes: &[Option<GeneClass>],
) -> Option<Array1<f64>> {
    let share = |cell: usize| {
        let (mut own, mut total) = (0.0, f64::MIN_POSITIVE);
        values.cell(cell).for_each_stored(|gene, value| {
            if value > 0.0 {
                let count = f64::from((value as f32).min(60.0).exp() - 1.0);
                total += count;
                own += if classes[gene] == Some(GeneClass::Mitochondrial) {
                    count
                } else {
                    0.0
                };
            }
        });
        own / total
    };
    let shares = || {
        (0..values.cells())
            .into_par_iter()
            .map(share)
            .collect::<Vec<_>>()
            .into()
    };
    classes
        .contains(&Some(GeneClass::Mitochondrial))
        .then(shares)
}
