//! A PCA of sparse rows that have lost some directions, which would make them dense.

use ndarray::{Array2, ArrayView2};

use super::centred::Centred;
use super::eigen::remove_span;
use super::pca::leading_signs;
use super::sparse_scatter::SparseScatter;
use super::{top_eigen, Operator, Pca, PcaSize};
use crate::matrix::{CompactRows, Rows};

pub struct LoadedPca {
    pub pca: Pca,
    /// Columns x components.
    pub loadings: Array2<f64>,
}

/// The directions are removed from the few vectors of each product, and never from the rows.
struct Deflated<'a> {
    scatter: SparseScatter<'a>,
    removed: ArrayView2<'a, f64>,
}

impl Operator for Deflated<'_> {
    fn size(&self) -> usize {
        self.scatter.size()
    }

    fn apply(&self, vectors: ArrayView2<f64>) -> Array2<f64> {
        let mut vectors = vectors.to_owned();
        remove_span(&mut vectors, self.removed);
        let mut images = self.scatter.apply(vectors.view());
        remove_span(&mut images, self.removed);
        images
    }

    fn block_size(&self) -> usize {
        self.scatter.block_size()
    }
}

/// The rows of `removed` are orthonormal.
pub fn deflated_pca(data: &dyn Rows, removed: ArrayView2<f64>, size: PcaSize) -> LoadedPca {
    let compact = CompactRows::if_cheap(data, size.columns);
    let centred = Centred::new(compact.as_ref().map_or(data, |rows| rows));
    let operator = Deflated {
        scatter: SparseScatter::new(&centred, size.columns),
        removed: removed.view(),
    };
    let mut axes = top_eigen(&operator, size.components, size.tolerance);
    remove_span(&mut axes.vectors, removed);
    let scores = operator.scatter.project(axes.vectors.view());
    LoadedPca {
        loadings: &axes.vectors.t() * &leading_signs(scores.view()),
        pca: Pca::new(scores, &axes),
    }
}
