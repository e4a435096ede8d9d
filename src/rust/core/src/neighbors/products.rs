//! The nearest of a few thousand points to each of many, in too many dimensions for a tree.

use ndarray::{ArrayView2, Axis};
use pulp::bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use crate::runtime::checkpoint;

const QUERIES_PER_TASK: usize = 512;
/// So many points meet so many vectors of queries at once, with all their sums in registers.
const POINTS: usize = 4;
const VECTORS: usize = 2;

/// Points about an `origin`, as products lose small distances to rounding far from it.
struct Reference {
    origin: Vec<f64>,
    /// For each group of points, an entry per axis.
    axes: Vec<[f64; POINTS]>,
    /// Half of each squared length. Infinite where the last group lacks a point.
    half_squares: Vec<[f64; POINTS]>,
}

pub fn closest_to(reference: ArrayView2<f64>, queries: ArrayView2<f64>) -> Vec<usize> {
    let reference = &Reference::new(reference);
    let tasks = queries.axis_chunks_iter(Axis(0), QUERIES_PER_TASK);
    let search = |queries| Arch::new().dispatch(Task { reference, queries });
    tasks
        .into_par_iter()
        .map(search)
        .collect::<Vec<_>>()
        .concat()
}

impl Reference {
    fn new(points: ArrayView2<f64>) -> Self {
        let (groups, width) = (points.nrows().div_ceil(POINTS), points.ncols());
        let mut axes = vec![[0.0; POINTS]; groups * width];
        let mut half_squares = vec![[f64::INFINITY; POINTS]; groups];
        for (index, point) in (&points - &points.row(0)).outer_iter().enumerate() {
            let (group, place) = (index / POINTS, index % POINTS);
            half_squares[group][place] = point.dot(&point) / 2.0;
            for (axis, &value) in axes[group * width..].iter_mut().zip(&point) {
                axis[place] = value;
            }
        }
        Self {
            origin: points.row(0).to_vec(),
            axes,
            half_squares,
        }
    }

    /// The closest point's number, in each lane. `negated` holds the queries, axis by axis.
    #[inline(always)]
    fn closest<S: Simd>(&self, simd: S, negated: &[[S::f64s; VECTORS]]) -> [S::f64s; VECTORS] {
        let (mut number, one) = (simd.splat_f64s(0.0), simd.splat_f64s(1.0));
        let mut least = [simd.splat_f64s(f64::INFINITY); VECTORS];
        let mut closest = [number; VECTORS];
        for (axes, half_squares) in self.axes.chunks(negated.len()).zip(&self.half_squares) {
            let mut sums = [least; POINTS];
            for (sums, &half_square) in sums.iter_mut().zip(half_squares) {
                *sums = [simd.splat_f64s(half_square); VECTORS];
            }
            for (places, queries) in axes.iter().zip(negated) {
                for (sums, &place) in sums.iter_mut().zip(places) {
                    for (sum, &query) in sums.iter_mut().zip(queries) {
                        *sum = simd.mul_add_e_f64s(simd.splat_f64s(place), query, *sum);
                    }
                }
            }
            for sums in sums {
                for (part, sum) in sums.into_iter().enumerate() {
                    let nearer = simd.less_than_f64s(sum, least[part]);
                    closest[part] = simd.select_f64s_m64s(nearer, number, closest[part]);
                    least[part] = simd.min_f64s(sum, least[part]);
                }
                number = simd.add_f64s(number, one);
            }
        }
        closest
    }
}

struct Task<'a, 'b> {
    reference: &'a Reference,
    queries: ArrayView2<'b, f64>,
}

impl WithSimd for Task<'_, '_> {
    type Output = Vec<usize>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<usize> {
        let Self { reference, queries } = self;
        let lanes = size_of::<[S::f64s; VECTORS]>() / size_of::<f64>();
        let mut negated = vec![[simd.splat_f64s(0.0); VECTORS]; queries.ncols()];
        let mut hits = Vec::with_capacity(queries.nrows());
        for queries in queries.axis_chunks_iter(Axis(0), lanes) {
            checkpoint();
            let places: &mut [f64] = cast_slice_mut(negated.as_flattened_mut());
            for ((lane, axis), value) in queries.indexed_iter() {
                places[axis * lanes + lane] = reference.origin[axis] - value;
            }
            let closest = reference.closest(simd, &negated);
            let closest = &cast_slice::<_, f64>(&closest)[..queries.nrows()];
            hits.extend(closest.iter().map(|&number| number as usize));
        }
        hits
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::nearest_centres;
    use crate::random::Seed;

    #[test]
    fn matches_a_direct_search_far_from_the_origin() {
        let [reference, queries] =
            [301, 703].map(|rows| Seed(rows as u64).normal_matrix(rows, 20) + 1e8);
        assert_eq!(
            closest_to(reference.view(), queries.view()),
            nearest_centres(queries.view(), reference.view())
        );
    }
}
