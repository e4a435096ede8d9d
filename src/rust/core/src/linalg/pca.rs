//! The one PCA: centred, unscaled, and read from its input a block at a time.

use std::collections::BTreeSet;

use ndarray::{s, Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::centred::{Centred, DenseScatter};
use super::sparse_scatter::SparseScatter;
use super::{top_eigen, Eigen};
use crate::matrix::{CompactRows, Rows};

/// The longest side for which the matrix of dot products is formed.
const LARGEST_GRAM: usize = 4000;
/// A pass over one non-zero takes as long as this many operations of a dense product.
const SPARSE_COST: f64 = 250.0;
/// The solver's own work on the sparse route, which settles the matter for small data.
const SPARSE_OVERHEAD: f64 = 1e9;
/// A pass over one value of a dense block, in the same units.
const DENSE_COST: f64 = 100.0;

#[derive(Debug, Clone, PartialEq)]
pub struct Pca {
    /// Rows x components. Each component's largest score is positive.
    pub scores: Array2<f64>,
    pub variances: Vec<f64>,
}

/// A PCA of the first `columns` columns. It has fewer `components` if the data are smaller.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PcaSize {
    pub columns: usize,
    pub components: usize,
    /// See [`top_eigen`]. Components in the noise converge slowly, and seldom need to.
    pub tolerance: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Route {
    RowGram,
    ColumnGram,
    DenseProducts,
    SparseProducts,
}

pub fn pca(data: &dyn Rows, components: usize, tolerance: f64) -> Pca {
    let size = PcaSize {
        columns: data.columns(),
        components,
        tolerance,
    };
    nested_pca(data, &[size]).remove(0)
}

/// Several PCAs on leading columns, such as the top 20% and 40% of genes, which share products.
pub fn nested_pca(data: &dyn Rows, sizes: &[PcaSize]) -> Vec<Pca> {
    if sizes.is_empty() {
        return Vec::new();
    }
    let compact = CompactRows::if_cheap(data, data.columns());
    let centred = Centred::new(compact.as_ref().map_or(data, |rows| rows));
    let routed: Vec<_> = sizes
        .iter()
        .map(|&size| {
            (
                size,
                size.cheapest_route(data.rows(), centred.nonzeros(size.columns)),
            )
        })
        .collect();
    solve(&centred, &routed)
}

impl PcaSize {
    /// Whether passes over so many `nonzeros` cost less than dense products.
    pub fn suits_sparse(self, rows: usize, nonzeros: usize) -> bool {
        self.cheapest_route(rows, nonzeros) == Route::SparseProducts
    }

    fn cheapest_route(self, rows: usize, nonzeros: usize) -> Route {
        let (shorter, values) = (rows.min(self.columns), (rows * self.columns) as f64);
        let passes = 4.0 - self.components as f64 * self.tolerance.max(1e-7).log10() / 2.5;
        let (dense, dense_cost) = match shorter {
            _ if shorter > LARGEST_GRAM => (Route::DenseProducts, passes * DENSE_COST * values),
            _ if shorter == self.columns => {
                (Route::ColumnGram, (shorter as f64 + DENSE_COST) * values)
            }
            _ => (Route::RowGram, (shorter as f64 + DENSE_COST) * values),
        };
        if SPARSE_OVERHEAD + passes * SPARSE_COST * (nonzeros as f64) < dense_cost {
            Route::SparseProducts
        } else {
            dense
        }
    }
}

fn solve(centred: &Centred, routed: &[(PcaSize, Route)]) -> Vec<Pca> {
    let widths = |requested| -> BTreeSet<usize> {
        let chosen = routed.iter().filter(|(_, route)| *route == requested);
        chosen.map(|(size, _)| size.columns).collect()
    };
    let column_gram = centred.column_gram(widths(Route::ColumnGram).pop_last().unwrap_or(0));
    let row_grams = centred.row_grams(&widths(Route::RowGram));

    let solve_one = |&(size, route): &(PcaSize, Route)| {
        let PcaSize {
            columns,
            components,
            tolerance,
        } = size;
        match route {
            Route::RowGram => {
                let result = top_eigen(&row_grams[&columns].view(), components, tolerance);
                let lengths: Array1<f64> =
                    result.values.iter().map(|v| v.max(0.0).sqrt()).collect();
                Pca::new(&result.vectors.t() * &lengths, &result)
            }
            Route::ColumnGram => {
                let gram = column_gram.slice(s![..columns, ..columns]);
                let axes = top_eigen(&gram, components, tolerance);
                Pca::new(centred.project(axes.vectors.view()), &axes)
            }
            Route::DenseProducts => {
                let axes = top_eigen(&DenseScatter { centred, columns }, components, tolerance);
                Pca::new(centred.project(axes.vectors.view()), &axes)
            }
            Route::SparseProducts => {
                let scatter = SparseScatter::new(centred, columns).piloted(components);
                let axes = top_eigen(&scatter, components, tolerance);
                Pca::new(scatter.project(axes.vectors.view()), &axes)
            }
        }
    };
    routed.par_iter().with_max_len(1).map(solve_one).collect()
}

impl Pca {
    pub fn first(&self, components: usize) -> Self {
        Self {
            scores: self.scores.slice(s![.., ..components]).to_owned(),
            variances: self.variances[..components].to_vec(),
        }
    }

    pub(super) fn new(scores: Array2<f64>, eigen: &Eigen) -> Self {
        let mut scores = if scores.is_standard_layout() {
            scores
        } else {
            scores.as_standard_layout().into_owned()
        };
        scores *= &leading_signs(scores.view());
        let freedom = (scores.nrows().max(2) - 1) as f64;
        let variances = eigen.values.iter().map(|v| v.max(0.0) / freedom).collect();
        Self { scores, variances }
    }
}

/// The sign of each column's largest entry.
pub(super) fn leading_signs(scores: ArrayView2<f64>) -> Array1<f64> {
    let larger = |&a: &f64, &b: &f64| if b.abs() > a.abs() { b } else { a };
    scores.fold_axis(Axis(0), 0.0, larger).mapv(f64::signum)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::all_eigen;
    use crate::random::Seed;
    use crate::testing::{blobs, on_threads};

    fn assert_matches_full_decomposition(result: &Pca, data: ArrayView2<f32>) {
        let data = data.mapv(f64::from);
        let centred = &data - &data.mean_axis(Axis(0)).unwrap();
        let axes = all_eigen(centred.t().dot(&centred).view());
        for (component, scores) in result.scores.columns().into_iter().enumerate() {
            let expected = centred.dot(&axes.vectors.row(component));
            let error = &scores - &expected * scores.dot(&expected).signum();
            assert!(
                error.iter().all(|e| e.abs() < 5e-3),
                "component {component}"
            );
            assert!((result.variances[component] / expected.var(1.0) - 1.0).abs() < 1e-4);
        }
    }

    #[test]
    fn every_route_matches_a_full_decomposition() {
        let data = blobs(3, 50, 400, 6.0, Seed(1)).mapv(|v| (v as f32 - 0.3).max(0.0));
        let view = data.view();
        let centred = Centred::new(&view);
        let sizes = [90, 256, 400].map(|columns| PcaSize {
            columns,
            components: 3,
            tolerance: 1e-6,
        });
        for route in [
            Route::RowGram,
            Route::ColumnGram,
            Route::DenseProducts,
            Route::SparseProducts,
        ] {
            let together = solve(&centred, &sizes.map(|size| (size, route)));
            for (result, size) in together.iter().zip(sizes) {
                assert_matches_full_decomposition(result, data.slice(s![.., ..size.columns]));
                assert_eq!(*result, solve(&centred, &[(size, route)])[0], "{route:?}");
            }
        }
    }

    #[test]
    fn a_component_that_the_pilot_rows_lack_is_still_found() {
        let mut data = Seed(3).normal_matrix(6000, 80).mapv(|v| v as f32 * 0.1);
        data.column_mut(0).mapv_inplace(|v| v * 8.0);
        data.slice_mut(s![1..;6, 1]).fill(4.0);
        let (view, size) = (
            data.view(),
            PcaSize {
                columns: 80,
                components: 2,
                tolerance: 1e-6,
            },
        );
        let result = solve(&Centred::new(&view), &[(size, Route::SparseProducts)]);
        assert_matches_full_decomposition(&result[0], view);
    }

    #[test]
    fn threads_change_nothing() {
        let data = blobs(2, 300, 450, 4.0, Seed(2)).mapv(|v| v as f32);
        let on = |threads| on_threads(threads, || pca(&data.view(), 5, 1e-4));
        assert_eq!(on(1), on(3));
    }
}
