//! Whether genes vary together once depth and the corrections are accounted for.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::genes::Cleaned;
use crate::linalg::{gram, product, top_eigen};
use crate::matrix::{Expression, Rows, SelectedGenes};
use crate::random::Seed;
use crate::stats::{orthonormal_rows, polynomial_basis};
use crate::Params;

const DEPTH_DEGREE: i32 = 3;
const CELLS_PER_DEPTH_BIN: usize = 10;
const SHUFFLES: usize = 3;
const PATTERNS: usize = 6;

/// The top eigenvalues of the variable genes' correlations, and the same after shuffling each gene
/// among cells of like depth. The first of the shuffled is the unit.
#[derive(Debug, Clone, PartialEq)]
pub struct Patterns {
    pub observed: Array1<f64>,
    pub shuffled: Array1<f64>,
}

/// The cells come in order of `log_depth`. `shifts` is cells x terms: how far correction moved them.
///
/// Regressing on depth is the sharper test. It also removes a trajectory along which depth rises
/// steadily, so if it finds little, the genes are cleaned without it too.
pub fn measure_structure(
    expression: Expression,
    log_depth: &[f64],
    shifts: ArrayView2<f64>,
    gene_order: &[usize],
    params: &Params,
) -> Patterns {
    let seed = Seed(0);
    let genes = &gene_order[..params.structure_gene_count.min(gene_order.len())];
    let values = by_gene(&SelectedGenes::new(expression, genes));
    let basis = |degree| {
        let powers = polynomial_basis(log_depth, degree);
        let terms = powers.outer_iter().chain(shifts.columns());
        let covariates = terms.map(|term| term.to_owned());
        orthonormal_rows(log_depth.len(), covariates).mapv(|v| v as f32)
    };
    let (depth, offsets) = (basis(DEPTH_DEGREE), basis(0));

    let regressed = against_shuffles(&values, CELLS_PER_DEPTH_BIN, seed, |values| {
        strongest_patterns(values, &depth)
    });
    if regressed.observed[0] > params.retest_structure {
        return regressed;
    }
    let mut cleaned = against_shuffles(&values, log_depth.len(), seed, |values| {
        strongest_patterns(by_gene(&Cleaned::new(&values.t())), &offsets)
    });
    cleaned.observed /= params.retest_penalty;
    if cleaned.observed[0] > regressed.observed[0] {
        cleaned
    } else {
        regressed
    }
}

/// Genes x cells.
fn by_gene(cells: &dyn Rows) -> Array2<f32> {
    let values = cells.block(0..cells.rows(), 0..cells.columns(), None);
    values.t().as_standard_layout().into_owned()
}

/// Each gene is shuffled within runs of `bin_size` cells.
fn against_shuffles(
    values: &Array2<f32>,
    bin_size: usize,
    seed: Seed,
    measure: impl Fn(Array2<f32>) -> Array1<f64> + Sync,
) -> Patterns {
    let strength = |shuffle: usize| {
        let mut values = values.clone();
        let mut rng = seed.child(shuffle).rng();
        for gene in values.outer_iter_mut().filter(|_| shuffle > 0) {
            let gene = gene.into_slice().expect("standard layout");
            gene.chunks_mut(bin_size)
                .for_each(|bin| bin.shuffle(&mut rng));
        }
        measure(values)
    };
    let mut strengths: Vec<Array1<f64>> = (0..=SHUFFLES).into_par_iter().map(strength).collect();
    let observed = strengths.remove(0);
    let shuffled = strengths
        .into_iter()
        .reduce(|a, b| a + b)
        .expect("some shuffles")
        / SHUFFLES as f64;
    let unit = shuffled[0].max(f64::MIN_POSITIVE);
    Patterns {
        observed: observed / unit,
        shuffled: shuffled / unit,
    }
}

/// `values` is genes x cells.
fn strongest_patterns(mut values: Array2<f32>, depth_basis: &Array2<f32>) -> Array1<f64> {
    let rounding = 1e-8 * values.pow2().sum_axis(Axis(1));
    values -= &product(
        product(values.view(), depth_basis.t()).view(),
        depth_basis.view(),
    );
    for (mut gene, rounding) in values.outer_iter_mut().zip(rounding) {
        let size = gene.dot(&gene);
        gene *= if size > rounding {
            size.sqrt().recip()
        } else {
            0.0
        };
    }
    // With every cell of one length, a stray cell cannot pass for a pattern.
    values /= &values
        .pow2()
        .sum_axis(Axis(0))
        .mapv(|size| size.sqrt().max(1e-10));
    let products = if values.nrows() <= values.ncols() {
        gram(values.view())
    } else {
        gram(values.t())
    };
    top_eigen(&products.view(), PATTERNS, 2e-2).values.into()
}
