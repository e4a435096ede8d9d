//! The nearest cells seen so far, whatever the order in which they were offered.

use ndarray::ArrayView1;

use super::Neighbors;
use crate::simd::vectorised;

/// Sorts by distance, then by cell.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hit(i128);

/// Turns a float's bits into an integer that sorts as the float does, and back.
fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

impl Hit {
    /// Sorts after every real entry.
    pub const NONE: Self = Self((0x7ff << 116) | u32::MAX as i128);

    #[inline]
    pub fn new(distance: f64, cell: usize) -> Self {
        Self(i128::from(flip_negative((distance + 0.0).to_bits() as i64)) << 64 | cell as i128)
    }

    pub fn cell(self) -> usize {
        self.0 as u32 as usize
    }

    pub fn distance(self) -> f64 {
        f64::from_bits(flip_negative((self.0 >> 64) as i64) as u64)
    }
}

#[derive(Clone)]
pub struct Shortlist {
    count: usize,
    /// Unsorted, and cut back to `count` only now and then, which is cheaper than a heap.
    hits: Vec<Hit>,
    /// No cell beyond this distance is among the nearest.
    limit: f64,
}

impl Shortlist {
    pub fn new(count: usize) -> Self {
        Self {
            count,
            hits: Vec::new(),
            limit: f64::INFINITY,
        }
    }

    /// Offers each of `cells` but `own`, at its distance.
    pub fn offer(&mut self, own: usize, cells: &[usize], distances: ArrayView1<f64>) {
        let distances = distances.as_slice().expect("rows are contiguous");
        self.hits.reserve_exact(2 * self.count - self.hits.len());
        for (cells, distances) in cells.chunks(64).zip(distances.chunks(64)) {
            let mut close = within(distances, self.limit);
            while close != 0 {
                let position = close.trailing_zeros() as usize;
                close &= close - 1;
                if cells[position] != own {
                    self.hits
                        .push(Hit::new(distances[position], cells[position]));
                }
                if self.hits.len() == 2 * self.count {
                    self.trim();
                    close &= within(distances, self.limit);
                }
            }
        }
    }

    fn trim(&mut self) {
        self.limit = self.hits.select_nth_unstable(self.count - 1).1.distance();
        self.hits.truncate(self.count);
    }

    /// Nearest first.
    pub fn sorted(&mut self) -> &[Hit] {
        if self.hits.len() > self.count {
            self.trim();
        }
        self.hits.sort_unstable();
        &self.hits
    }
}

/// A bit for each of up to 64 distances, set if it is at most `limit`. No branch is mispredicted.
fn within(distances: &[f64], limit: f64) -> u64 {
    vectorised(
        #[inline(always)]
        || {
            let bits = distances.iter().enumerate();
            bits.fold(0, |mask, (bit, &distance)| {
                mask | u64::from(distance <= limit) << bit
            })
        },
    )
}

impl Neighbors {
    pub(super) fn set(&mut self, cell: usize, hits: &[Hit]) {
        for (rank, hits) in hits.iter().enumerate() {
            self.index[[cell, rank]] = hits.cell() as u32;
            self.distance[[cell, rank]] = hits.distance();
        }
    }
}
