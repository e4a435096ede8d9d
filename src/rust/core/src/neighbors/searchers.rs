//! Points that search a tree together, each in a lane of the vector unit.

use pulp::bytemuck::{cast_slice, cast_slice_mut};
use pulp::Simd;

use super::shortlist::Hit;
use super::split::{Bounds, Placed};

/// For each lane, a cell and its squared distance.
#[derive(Clone, Copy)]
struct Entry<S: Simd> {
    squared: S::f64s,
    cell: S::f64s,
}

pub struct Searchers<S: Simd, const D: usize> {
    simd: S,
    first: [f64; D],
    axes: [S::f64s; D],
    cells: S::f64s,
    /// Nearest first.
    list: Vec<Entry<S>>,
}

impl<S: Simd, const D: usize> Searchers<S, D> {
    pub const MOST: usize = size_of::<S::f64s>() / size_of::<f64>();

    #[inline(always)]
    pub fn new(simd: S, count: usize) -> Self {
        let zero = simd.splat_f64s(0.0);
        let (squared, cell) = (zero, zero);
        Self {
            simd,
            first: [0.0; D],
            axes: [zero; D],
            cells: zero,
            list: vec![Entry { squared, cell }; count],
        }
    }

    /// Spare lanes repeat the last of the `points`.
    #[inline(always)]
    pub fn start(&mut self, points: &[Placed<f64, D>]) {
        self.first = points[0].point;
        for lane in 0..Self::MOST {
            let Placed { point, cell } = points[lane.min(points.len() - 1)];
            for (axis, place) in point.into_iter().enumerate() {
                cast_slice_mut(&mut self.axes)[axis * Self::MOST + lane] = place;
            }
            cast_slice_mut(std::slice::from_mut(&mut self.cells))[lane] = f64::from(cell);
        }
        let beyond = self.simd.splat_f64s(f64::INFINITY);
        self.list.fill(Entry {
            squared: beyond,
            cell: beyond,
        });
    }

    /// Writes each point's list in turn.
    #[inline(always)]
    pub fn write(&self, hits: &mut [Hit]) {
        for (lane, hits) in hits.chunks_mut(self.list.len()).enumerate() {
            let own = |vector| cast_slice::<S::f64s, f64>(&[vector])[lane];
            for (hits, entry) in hits.iter_mut().zip(&self.list) {
                *hits = Hit::new(own(entry.squared).sqrt(), own(entry.cell) as usize);
            }
        }
    }

    /// How far the first point is from `bounds`, squared.
    #[inline(always)]
    pub fn gap_to(&self, bounds: &Bounds<f64, D>) -> f64 {
        bounds.squared_distance(&self.first)
    }

    #[inline(always)]
    pub fn may_gain(&self, bounds: &Bounds<f64, D>, lowest_cell: u32) -> bool {
        let (simd, mut closest) = (self.simd, self.axes);
        for (axis, place) in closest.iter_mut().enumerate() {
            let raised = simd.max_f64s(*place, simd.splat_f64s(bounds.low[axis]));
            *place = simd.min_f64s(raised, simd.splat_f64s(bounds.high[axis]));
        }
        let best_case = self.entry_at(closest, lowest_cell);
        self.any(self.precedes(best_case, self.list[self.list.len() - 1]))
    }

    #[inline(always)]
    pub fn offer(&mut self, others: &[Placed<f64, D>]) {
        let simd = self.simd;
        for other in others {
            let mut places = self.axes;
            for (place, &x) in places.iter_mut().zip(&other.point) {
                *place = simd.splat_f64s(x);
            }
            self.insert(self.entry_at(places, other.cell));
        }
    }

    /// Moves `new` up from the end of each list, for as long as it gains in any.
    #[inline(always)]
    fn insert(&mut self, new: Entry<S>) {
        let (simd, mut slot) = (self.simd, self.list.len() - 1);
        let is_other = simd.not_m64s(simd.equal_f64s(new.cell, self.cells));
        let mut rising = simd.and_m64s(is_other, self.precedes(new, self.list[slot]));
        while self.any(rising) {
            let settled = self.select(rising, new, self.list[slot]);
            if slot == 0 {
                return self.list[0] = settled;
            }
            let before = self.list[slot - 1];
            rising = simd.and_m64s(rising, self.precedes(new, before));
            self.list[slot] = self.select(rising, before, settled);
            slot -= 1;
        }
    }

    #[inline(always)]
    fn entry_at(&self, places: [S::f64s; D], cell: u32) -> Entry<S> {
        let simd = self.simd;
        let mut squared = simd.splat_f64s(0.0);
        for (&own, place) in self.axes.iter().zip(places) {
            let offset = simd.sub_f64s(own, place);
            squared = simd.add_f64s(squared, simd.mul_f64s(offset, offset));
        }
        let cell = simd.splat_f64s(cell.into());
        Entry { squared, cell }
    }

    #[inline(always)]
    fn precedes(&self, a: Entry<S>, b: Entry<S>) -> S::m64s {
        let simd = self.simd;
        let tied = simd.equal_f64s(a.squared, b.squared);
        let wins_tie = simd.and_m64s(tied, simd.less_than_f64s(a.cell, b.cell));
        simd.or_m64s(simd.less_than_f64s(a.squared, b.squared), wins_tie)
    }

    #[inline(always)]
    fn select(&self, mask: S::m64s, set: Entry<S>, unset: Entry<S>) -> Entry<S> {
        Entry {
            squared: self.simd.select_f64s_m64s(mask, set.squared, unset.squared),
            cell: self.simd.select_f64s_m64s(mask, set.cell, unset.cell),
        }
    }

    #[inline(always)]
    fn any(&self, mask: S::m64s) -> bool {
        self.simd.first_true_m64s(mask) < Self::MOST
    }
}
