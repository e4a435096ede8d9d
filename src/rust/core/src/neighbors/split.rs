//! The order of a k-d tree's points: equal leaves, halved again and again along the widest axis.

use std::cmp::Ordering;

use ndarray::NdFloat;

use crate::simd::{greater, lesser};

/// The fewest points worth a task of their own.
const POINTS_PER_TASK: usize = 4096;

#[derive(Clone, Copy)]
pub struct Placed<T, const D: usize> {
    pub point: [T; D],
    pub cell: u32,
}

/// The smallest box around some points.
#[derive(Clone, Copy)]
pub struct Bounds<T, const D: usize> {
    pub low: [T; D],
    pub high: [T; D],
}

impl<T: NdFloat, const D: usize> Bounds<T, D> {
    #[inline(always)]
    pub fn around(points: impl IntoIterator<Item = [T; D]>) -> Self {
        let (mut low, mut high) = ([T::infinity(); D], [T::neg_infinity(); D]);
        for point in points {
            for axis in 0..D {
                low[axis] = lesser(low[axis], point[axis]);
                high[axis] = greater(high[axis], point[axis]);
            }
        }
        Self { low, high }
    }

    pub fn join(&self, other: &Self) -> Self {
        Self::around([self.low, self.high, other.low, other.high])
    }

    pub fn width(&self, axis: usize) -> T {
        self.high[axis] - self.low[axis]
    }

    #[inline(always)]
    pub fn squared_distance(&self, point: &[T; D]) -> T {
        let mut squared = T::zero();
        for (axis, &x) in point.iter().enumerate() {
            let gap = x - lesser(greater(x, self.low[axis]), self.high[axis]);
            squared += gap * gap;
        }
        squared
    }
}

/// Of `n` leaves of `leaf` points, the first `n / 2` form one half. Ties split by cell.
pub fn split_into_leaves<T: NdFloat, const D: usize>(points: &mut [Placed<T, D>], leaf: usize) {
    let middle = points.len().div_ceil(leaf) / 2 * leaf;
    if middle == 0 {
        return;
    }
    let bounds = Bounds::around(points.iter().map(|placed| placed.point));
    let wider = |a, b| {
        if bounds.width(b) > bounds.width(a) {
            b
        } else {
            a
        }
    };
    let axis = (0..D).fold(0, wider);
    points.select_nth_unstable_by(middle, |a, b| {
        let (x, y) = (a.point[axis], b.point[axis]);
        if (x < y) | ((x == y) & (a.cell < b.cell)) {
            Ordering::Less
        } else {
            Ordering::Greater
        }
    });
    let (left, right) = points.split_at_mut(middle);
    if middle >= POINTS_PER_TASK {
        rayon::join(
            || split_into_leaves(left, leaf),
            || split_into_leaves(right, leaf),
        );
    } else {
        split_into_leaves(left, leaf);
        split_into_leaves(right, leaf);
    }
}
