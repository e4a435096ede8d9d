//! The engine's routes against each other and against plain formulas. Every metric also meets
//! its definition in the R tests.

use ndarray::Array2;
use strum::IntoEnumIterator;

use super::{all_pairs, Metric};
use crate::matrix::{Expression, OwnedExpression};
use crate::random::Seed;
use crate::testing::on_threads;

/// Cells x genes: normal values in steps of `step`, with those under `floor` set to zero.
fn values(cells: usize, genes: usize, floor: f64, step: f64) -> Array2<f64> {
    let censor = |v: f64| f64::from(v > floor) * ((v - floor) / step).ceil() * step;
    Seed(7).normal_matrix(cells, genes).mapv(censor)
}

fn view(values: &Array2<f64>) -> Expression<'_> {
    Expression::dense(values.ncols(), values.nrows(), values.as_slice().unwrap())
}

fn assert_close(found: &[f64], wanted: &[f64], tolerance: f64, metric: Metric) {
    assert_eq!(found.len(), wanted.len());
    for (found, wanted) in found.iter().zip(wanted) {
        let close = (found - wanted).abs() <= tolerance * wanted.abs().max(1.0);
        assert!(close, "{metric}: {found} is not {wanted}");
    }
}

fn by_formula(values: &Array2<f64>, formula: impl Fn(&[f64], &[f64]) -> f64) -> Vec<f64> {
    let cells: Vec<Vec<f64>> = values.outer_iter().map(|cell| cell.to_vec()).collect();
    let pairs = (0..cells.len()).flat_map(|a| (a + 1..cells.len()).map(move |b| [a, b]));
    pairs.map(|[a, b]| formula(&cells[a], &cells[b])).collect()
}

#[test]
fn layouts_blocks_and_threads_agree() {
    for floor in [-2.0, 0.5] {
        let values = values(37, 140, floor, 0.5);
        let (cells, genes): (Vec<_>, Vec<_>) = ((0..37).collect(), (0..140).collect());
        let sparse = OwnedExpression::select(view(&values), &cells, &genes).unwrap();
        for metric in Metric::iter() {
            let pairs = |x: Expression| all_pairs(&*metric.space(x).unwrap());
            let dense = on_threads(1, || pairs(view(&values)));
            assert_eq!(on_threads(3, || pairs(view(&values))), dense);
            assert_close(&pairs(sparse.view()), &dense, 1e-12, metric);

            let mut block = Array2::zeros((3, 2));
            let space = metric.space(sparse.view()).unwrap();
            space.block(&[0, 0], &[36, 2, 17], block.view_mut().reversed_axes());
            let result = [block[[0, 1]], block[[1, 0]], space.distance(17, 0)];
            assert_close(&result, &[dense[35], dense[1], dense[16]], 1e-7, metric);
        }
    }
}

#[test]
fn pairs_cross_tiles_and_slabs_in_the_order_of_dist() {
    for values in [values(600, 5, 0.0, 0.01), values(20, 1100, -3.0, 0.01)] {
        let expected = by_formula(&values, |a, b| crate::simd::squared_distance(a, b).sqrt());
        let result = all_pairs(&*Metric::Euclidean.space(view(&values)).unwrap());
        assert_close(&result, &expected, 1e-11, Metric::Euclidean);
    }
}

#[test]
fn kendall_counts_pairs_at_every_depth_of_its_tree() {
    let score = |a: &[f64], b: &[f64]| -> f64 {
        let sign = |x: f64, y: f64| f64::from(x > y) - f64::from(x < y);
        let pairs = (0..a.len()).flat_map(|g| (0..g).map(move |h| [g, h]));
        pairs
            .map(|[g, h]| sign(a[g], a[h]) * sign(b[g], b[h]))
            .sum()
    };
    for step in [1.0, 0.1, 1e-6] {
        let values = values(5, 500, -1.0, step);
        let expected = by_formula(&values, |a, b| {
            1.0 - score(a, b) / (score(a, a) * score(b, b)).sqrt()
        });
        let result = all_pairs(&*Metric::Kendall.space(view(&values)).unwrap());
        assert_close(&result, &expected, 1e-12, Metric::Kendall);
    }
}
