//! Several neighbours in one set of points for each point of another.

use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::Neighbors;
use crate::linalg::product_into;
use crate::runtime::checkpoint;

const BLOCK: usize = 64;

/// Up to `count` rows of `reference` for each query, nearest first. Time is the product of the two
/// sizes, so keep `reference` small.
pub fn nearest_across(
    reference: ArrayView2<f64>,
    queries: ArrayView2<f64>,
    count: usize,
) -> Neighbors {
    let count = count.min(reference.nrows());
    let mut hits = Neighbors::zeros(queries.nrows(), count);
    let squares = reference.map_axis(Axis(1), |point| point.dot(&point));
    let index = hits.index.axis_chunks_iter_mut(Axis(0), BLOCK);
    let distance = hits.distance.axis_chunks_iter_mut(Axis(0), BLOCK);
    let blocks = index.into_par_iter().zip(distance);
    let blocks = blocks.zip(queries.axis_chunks_iter(Axis(0), BLOCK));
    blocks.for_each(|((mut index, mut distance), queries)| {
        checkpoint();
        let mut products = Array2::zeros((queries.nrows(), reference.nrows()));
        product_into(products.view_mut(), queries, reference.t());
        let mut kept: Vec<(f64, u32)> = Vec::with_capacity(count + 1);
        for (row, query) in queries.outer_iter().enumerate() {
            let (own, mut limit) = (query.dot(&query), f64::INFINITY);
            kept.clear();
            for (other, (product, square)) in products.row(row).iter().zip(&squares).enumerate() {
                let squared = own + square - 2.0 * product;
                if squared < limit {
                    let place = kept.partition_point(|near| near.0 <= squared);
                    kept.insert(place, (squared, other as u32));
                    kept.truncate(count);
                    limit = kept.get(count - 1).map_or(limit, |last| last.0);
                }
            }
            for (rank, &(squared, other)) in kept.iter().enumerate() {
                index[[row, rank]] = other;
                distance[[row, rank]] = squared.max(0.0).sqrt();
            }
        }
    });
    hits
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Seed;
    use crate::stats::order;

    #[test]
    fn it_matches_a_full_sort() {
        let (reference, queries) = (Seed(1).normal_matrix(90, 7), Seed(2).normal_matrix(130, 7));
        let hits = nearest_across(reference.view(), queries.view(), 6);
        for (query, near) in queries.outer_iter().zip(hits.index.outer_iter()) {
            let squares = (&reference - &query).pow2().sum_axis(Axis(1)).to_vec();
            assert_eq!(near.mapv(|i| i as usize).to_vec(), order(&squares)[..6]);
        }
    }
}
