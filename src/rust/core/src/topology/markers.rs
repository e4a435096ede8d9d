//! The marker genes of each leaf.

use ndarray::Array1;

use super::Leaves;
use crate::matrix::{column_moments, Rows};
use crate::stats::{order, sorted};
use crate::Params;

const MARKER_COUNT: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub struct LeafMarkers {
    /// The columns whose expression most exceeds that of every other leaf.
    pub genes: Vec<usize>,
    /// The mean excess of its most raised genes over their mean in all cells.
    pub specialisation: f64,
}

pub(super) fn average_expression(genes: &dyn Rows, cells: &[usize]) -> Array1<f64> {
    let mut sums = Array1::zeros(genes.columns());
    for &cell in cells {
        for entry in genes.nonzeros(cell, genes.columns()).iter() {
            sums[entry.column as usize] += f64::from(entry.value);
        }
    }
    sums / cells.len() as f64
}

pub fn find_markers(genes: &dyn Rows, leaves: &Leaves, params: &Params) -> Vec<LeafMarkers> {
    let overall = Array1::from_iter(column_moments(genes).iter().map(|gene| gene.sums.sum))
        / genes.rows() as f64;
    let means = Vec::from_iter(
        leaves
            .leaves
            .iter()
            .map(|leaf| average_expression(genes, &leaf.neighborhood)),
    );
    let find = |(leaf, mean): (usize, &Array1<f64>)| {
        // A prior end may coincide with a detected leaf.
        let others = (0..means.len())
            .filter(|&other| leaves.get_distance(leaf, other) > params.min_branch_length);
        let deficit = |gene| {
            others
                .clone()
                .map(|other| means[other][gene])
                .fold(overall[gene], f64::max)
                - mean[gene]
        };
        let ranked = order(&Vec::from_iter((0..mean.len()).map(deficit)));
        let raised = sorted(&overall - mean)
            .into_iter()
            .take(params.specialisation_gene_count);
        LeafMarkers {
            genes: ranked.into_iter().take(MARKER_COUNT).collect(),
            specialisation: -raised.sum::<f64>() / params.specialisation_gene_count as f64,
        }
    };
    means.iter().enumerate().map(find).collect()
}
