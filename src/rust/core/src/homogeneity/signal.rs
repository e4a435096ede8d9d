//! Escort's measure: how many variable genes follow the first principal component.

use ndarray::{aview1, azip, Array1, ArrayView2, ShapeBuilder};
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::linalg::{pca, product};
use crate::matrix::{Expression, Rows, SelectedGenes};
use crate::random::Seed;
use crate::stats::{adjust_fdr, average_ranks, standardised};

const LEVEL: f64 = 0.05;
const PERMUTATIONS_PER_BATCH: usize = 128;
/// Among few cells, many turns of one order would depend on each other.
const CELLS_PER_TURN: usize = 4;

/// The share of `genes` whose Spearman correlation with the component is significant. All genes
/// share each permutation, which makes a batch of them one matrix product.
pub fn signal_share(
    expression: Expression,
    genes: &[usize],
    permutations: usize,
    seed: Seed,
) -> f64 {
    let every_gene: Vec<usize> = (0..expression.genes()).collect();
    let component = pca(&SelectedGenes::new(expression, &every_gene), 1, 1e-4).scores;
    let component = standard_ranks(&component.column(0).to_vec());

    let cells = expression.cells();
    let mut ranks = SelectedGenes::new(expression, genes).block(0..cells, 0..genes.len(), None);
    for mut gene in ranks.columns_mut() {
        let ranks = standard_ranks(&gene.to_vec());
        gene.assign(&ranks);
    }
    // The slack lets a permutation that ties with the data count, despite rounding.
    let observed = component
        .dot(&ranks)
        .mapv(|correlation| correlation.abs() - 1e-6);

    // Each turn of a shuffled order is a random order too, and all of them share its memory.
    let turns = PERMUTATIONS_PER_BATCH.min(cells.div_ceil(CELLS_PER_TURN));
    let count_as_extreme = |first: usize| {
        let mut shuffled = component.to_vec();
        shuffled.shuffle(&mut seed.child(first).rng());
        shuffled.extend_from_within(..);
        let shape = (turns.min(permutations - first), cells).strides((1, 1));
        let batch = ArrayView2::from_shape(shape, &shuffled).expect("twice the cells");
        let mut counts = Array1::<usize>::zeros(genes.len());
        for correlations in product(batch, ranks.view()).outer_iter() {
            azip!((count in &mut counts, result in correlations, needed in &observed) {
                *count += usize::from(result.abs() >= *needed)
            });
        }
        counts
    };
    let batches = (0..permutations).into_par_iter().step_by(turns);
    let as_extreme = batches
        .map(count_as_extreme)
        .reduce(|| Array1::zeros(genes.len()), |a, b| a + b);

    let p_values: Vec<f64> = as_extreme
        .iter()
        .map(|&b| (b + 1) as f64 / (permutations + 1) as f64)
        .collect();
    adjust_fdr(&p_values)
        .iter()
        .filter(|&&fdr| fdr < LEVEL)
        .count() as f64
        / genes.len() as f64
}

fn standard_ranks<T: Copy + Into<f64>>(values: &[T]) -> Array1<f32> {
    standardised(aview1(&average_ranks(values))).mapv(|rank| rank as f32)
}
