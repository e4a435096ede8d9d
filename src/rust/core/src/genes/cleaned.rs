//! Genes without the effects of depth.

use std::ops::Range;

use ndarray::{Array1, Array2, Axis};

use super::scaled::Scaled;
use crate::linalg::{deflated_pca, pca, LoadedPca, PcaSize, Projection};
use crate::matrix::{column_moments, ColumnMoments, Rows};
use crate::simd::{dot, vectorised};
use crate::stats::orthonormal_rows;

/// With fewer genes for each direction removed, the signal would go too.
const GENES_PER_DIRECTION: usize = 20;

/// Depth moves each gene by an amount that depends on how abundant the gene is. Removing every
/// such pattern from each cell removes depth without regressing on it, so a trajectory along which
/// depth truly rises survives.
pub struct Cleaned<'a> {
    genes: &'a dyn Rows,
    /// Patterns x genes, orthonormal.
    pub abundance_patterns: Array2<f32>,
    nonzeros: usize,
}

impl<'a> Cleaned<'a> {
    pub fn new(genes: &'a dyn Rows) -> Self {
        let moments = column_moments(genes);
        let per_cell = |of: fn(&ColumnMoments) -> f64| {
            moments.iter().map(of).collect::<Array1<f64>>() / genes.rows() as f64
        };
        let (mean, detection) = (
            per_cell(|gene| gene.sums.sum),
            per_cell(|gene| gene.nonzeros as f64),
        );
        let [constant, linear, square, cube] = [0, 1, 2, 3].map(|power| detection.powi(power));
        let patterns = [constant, &mean * &detection, mean, linear, square, cube];
        let patterns = patterns
            .into_iter()
            .take(moments.len() / GENES_PER_DIRECTION);
        let abundance_patterns = orthonormal_rows(moments.len(), patterns).mapv(|v| v as f32);

        Self {
            genes,
            abundance_patterns,
            nonzeros: moments.iter().map(|gene| gene.nonzeros).sum(),
        }
    }

    pub fn pca(&self, components: usize, tolerance: f64) -> LoadedPca {
        let size = PcaSize {
            columns: self.columns(),
            components,
            tolerance,
        };
        let is_scaled = !self.abundance_patterns.is_empty();
        if is_scaled && size.suits_sparse(self.rows(), self.nonzeros) {
            let removed = self.abundance_patterns.mapv(f64::from);
            return deflated_pca(&Scaled(self.genes), removed.view(), size);
        }
        let pca = pca(self, components, tolerance);
        let loadings = Projection::new(self, pca.scores.view())
            .loadings()
            .mapv(f64::from);
        LoadedPca { pca, loadings }
    }
}

impl Rows for Cleaned<'_> {
    fn rows(&self) -> usize {
        self.genes.rows()
    }

    fn columns(&self) -> usize {
        self.genes.columns()
    }

    fn fill(&self, row: usize, columns: Range<usize>, out: &mut [f32]) {
        let mut values = vec![0.0; self.columns()];
        self.genes.fill(row, 0..self.columns(), &mut values);
        vectorised(
            #[inline(always)]
            || {
                let mut scale = 1.0;
                for (index, pattern) in self.abundance_patterns.axis_iter(Axis(0)).enumerate() {
                    let pattern = pattern.to_slice().expect("standard layout");
                    let amount = dot(&values, pattern);
                    values
                        .iter_mut()
                        .zip(pattern)
                        .for_each(|(v, p)| *v -= amount * p);
                    if index == 0 {
                        // Now centred. Shallow cells show every difference more faintly.
                        scale = dot(&values, &values).sqrt().max(1e-3).recip();
                    }
                }
                out.iter_mut()
                    .zip(&values[columns.clone()])
                    .for_each(|(out, v)| *out = v * scale);
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Seed;

    #[test]
    fn sparse_passes_find_the_components_of_the_dense_rows() {
        let abundance = Seed(2).normal_matrix(1, 1000) * 0.3 - 1.9;
        let depth = Seed(3).normal_matrix(2000, 1) * 0.2;
        let values = Seed(1).normal_matrix(2000, 1000) + abundance + depth;
        let mut values = values.mapv(|value| (value as f32).max(0.0));
        for (index, mut cell) in values.outer_iter_mut().enumerate().skip(1) {
            let (kind, width) = (index % 4, 5 + 5 * (index % 4));
            (cell.iter_mut().skip(30 * kind).take(width)).for_each(|value| *value += 1.0);
        }
        values.row_mut(0).fill(0.0);
        let values = values.view();
        let cleaned = Cleaned::new(&values);
        let size = PcaSize {
            columns: 1000,
            components: 3,
            tolerance: 1e-5,
        };
        assert!(size.suits_sparse(2000, cleaned.nonzeros));

        let result = cleaned.pca(size.components, size.tolerance);
        let expected = pca(&cleaned, size.components, size.tolerance);
        let loadings = Projection::new(&cleaned, expected.scores.view());
        let is_small = |errors: Array2<f64>| errors.iter().all(|error| error.abs() < 1e-3);
        assert!(is_small(result.pca.scores - &expected.scores));
        assert!(is_small(
            result.loadings - loadings.loadings().mapv(f64::from)
        ));
        for (result, expected) in result.pca.variances.iter().zip(expected.variances) {
            assert!((result / expected - 1.0).abs() < 1e-4);
        }
    }
}
