//! The repulsion between all cells, by Barnes-Hut on a k-d tree whose leaves fill vector lanes.

use std::array::from_fn;

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use crate::neighbors::split::{split_into_leaves, Bounds, Placed};
use crate::runtime::checkpoint;
use crate::simd::{offsets, Lanes, Octet, WIDTH};

/// A subtree acts as one point when its root-mean-square side is under this share of its distance.
const OPENING: f32 = 0.566;
const GROUPS: usize = 2;
const LEAF: usize = GROUPS * WIDTH;
/// The fewest leaves worth a task of their own.
const LEAVES_PER_TASK: usize = 64;

/// A subtree, stored before its two halves.
#[derive(Clone, Copy)]
struct Node<const D: usize> {
    bounds: Bounds<f32, D>,
    centre: [f32; D],
    mass: f32,
    /// The squared distance, plus one, beyond which the subtree acts as a single point.
    reach: f32,
    first_leaf: u32,
    leaves: u32,
}

impl<const D: usize> Node<D> {
    fn around(leaf: &[Placed<f32, D>], position: usize) -> Self {
        let bounds = Bounds::around(leaf.iter().map(|placed| placed.point));
        let mass = leaf.len() as f32;
        Self {
            bounds,
            centre: from_fn(|axis| {
                leaf.iter().map(|placed| placed.point[axis]).sum::<f32>() / mass
            }),
            mass,
            reach: reach(&bounds),
            first_leaf: position as u32,
            leaves: 1,
        }
    }

    fn join(&self, next: &Self) -> Self {
        let bounds = self.bounds.join(&next.bounds);
        let mass = self.mass + next.mass;
        Self {
            bounds,
            centre: from_fn(|axis| {
                (self.centre[axis] * self.mass + next.centre[axis] * next.mass) / mass
            }),
            mass,
            reach: reach(&bounds),
            first_leaf: self.first_leaf,
            leaves: self.leaves + next.leaves,
        }
    }

    fn subtree_len(&self) -> usize {
        2 * self.leaves as usize - 1
    }
}

fn reach<const D: usize>(bounds: &Bounds<f32, D>) -> f32 {
    let squares: f32 = (0..D).map(|axis| bounds.width(axis).powi(2)).sum();
    squares / (D as f32 * OPENING * OPENING)
}

/// What all cells do to the cells of one leaf.
#[derive(Clone, Copy)]
struct Push<const D: usize> {
    force: [[Octet; D]; GROUPS],
    similarity: [Octet; GROUPS],
}

pub struct Repulsion<const D: usize> {
    /// The cells, leaf after leaf, and each cell's place in that order.
    sorted: Vec<Placed<f32, D>>,
    place: Vec<u32>,
    nodes: Vec<Node<D>>,
    pushes: Vec<Push<D>>,
}

impl<const D: usize> Repulsion<D> {
    pub fn new(cells: usize) -> Self {
        Self {
            sorted: (0..cells as u32)
                .map(|cell| Placed {
                    point: [0.0; D],
                    cell,
                })
                .collect(),
            place: (0..cells as u32).collect(),
            nodes: Vec::new(),
            pushes: Vec::new(),
        }
    }

    /// Regroups the cells into compact leaves. Stale leaves cost time, not accuracy.
    pub fn regroup(&mut self, points: &[[f32; D]]) {
        self.follow(points);
        split_into_leaves(&mut self.sorted, LEAF);
        for (place, placed) in (0..).zip(&self.sorted) {
            self.place[placed.cell as usize] = place;
        }
    }

    fn follow(&mut self, points: &[[f32; D]]) {
        for placed in &mut self.sorted {
            placed.point = points[placed.cell as usize];
        }
    }

    /// Computes every cell's force and returns the sum of the similarities of all pairs.
    pub fn update(&mut self, points: &[[f32; D]]) -> f64 {
        self.follow(points);
        self.nodes.clear();
        self.summarise(0, points.len().div_ceil(LEAF));

        let mut pushes = std::mem::take(&mut self.pushes);
        self.sorted
            .par_chunks(LEAF)
            .with_min_len(LEAVES_PER_TASK)
            .map(|leaf| {
                checkpoint();
                Arch::new().dispatch(PushOn { tree: self, leaf })
            })
            .collect_into_vec(&mut pushes);
        self.pushes = pushes;

        let similarities = self
            .pushes
            .iter()
            .flat_map(|push| push.similarity)
            .flat_map(|lanes| lanes.0);
        // Each cell was also compared with itself, at similarity one.
        let total: f64 = similarities
            .take(points.len())
            .map(|sum| f64::from(sum) - 1.0)
            .sum();
        total.max(f64::from(f32::EPSILON))
    }

    /// The sum, over all other cells, of the offset from them times the squared similarity.
    #[inline(always)]
    pub fn force(&self, cell: usize) -> [f32; D] {
        let place = self.place[cell] as usize;
        let axes = &self.pushes[place / LEAF].force[place % LEAF / WIDTH];
        from_fn(|axis| axes[axis].0[place % WIDTH])
    }

    fn leaf(&self, leaf: usize) -> &[Placed<f32, D>] {
        &self.sorted[leaf * LEAF..self.sorted.len().min((leaf + 1) * LEAF)]
    }

    fn summarise(&mut self, first_leaf: usize, leaves: usize) -> Node<D> {
        let slot = self.nodes.len();
        self.nodes
            .push(Node::around(self.leaf(first_leaf), first_leaf));
        if leaves > 1 {
            let a = self.summarise(first_leaf, leaves / 2);
            let b = self.summarise(first_leaf + leaves / 2, leaves - leaves / 2);
            self.nodes[slot] = a.join(&b);
        }
        self.nodes[slot]
    }
}

struct PushOn<'a, const D: usize> {
    tree: &'a Repulsion<D>,
    leaf: &'a [Placed<f32, D>],
}

impl<const D: usize> WithSimd for PushOn<'_, D> {
    type Output = Push<D>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Push<D> {
        let Self { tree, leaf } = self;
        let mut targets = [[Octet::default(); D]; GROUPS];
        for (lane, placed) in leaf.iter().enumerate() {
            for (axis, &x) in targets[lane / WIDTH].iter_mut().zip(&placed.point) {
                axis.0[lane % WIDTH] = x;
            }
        }
        let bounds = Bounds::around(leaf.iter().map(|placed| placed.point));
        let mut push = Push {
            force: [[Octet::default(); D]; GROUPS],
            similarity: [Octet::default(); GROUPS],
        };
        let mut next = 0;
        while let Some(node) = tree.nodes.get(next) {
            // The kernel is flat within a distance of one, hence the offset.
            if 1.0 + bounds.squared_distance(&node.centre) > node.reach {
                push.add(simd, &targets, &node.centre, node.mass);
                next += node.subtree_len();
                continue;
            }
            if node.leaves == 1 {
                for source in tree.leaf(node.first_leaf as usize) {
                    push.add(simd, &targets, &source.point, 1.0);
                }
            }
            next += 1;
        }
        push
    }
}

impl<const D: usize> Push<D> {
    #[inline(always)]
    fn add<S: Simd>(
        &mut self,
        simd: S,
        targets: &[[Octet; D]; GROUPS],
        source: &[f32; D],
        mass: f32,
    ) {
        for (group, targets) in targets.iter().enumerate() {
            let (offsets, squared) = offsets(simd, targets, source, 1.0);
            let similarity = Lanes::splat(simd, 1.0) / squared;
            let summed = similarity * mass;
            self.similarity[group] = (summed + Lanes::new(simd, self.similarity[group])).octet;
            for (force, offset) in self.force[group].iter_mut().zip(offsets) {
                *force = offset
                    .mul_add(summed * similarity, Lanes::new(simd, *force))
                    .octet;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Seed;
    use crate::testing::blobs;
    use ndarray::Array1;

    #[test]
    fn forces_match_the_sum_over_all_pairs() {
        for (cells, scale) in [(5, 1.0), (1001, 1e-4), (1001, 1.0), (1001, 10.0)] {
            let layout = blobs(1, cells, 2, 0.0, Seed(1)) * scale;
            let points: Vec<[f32; 2]> = layout
                .outer_iter()
                .map(|p| [p[0] as f32, p[1] as f32])
                .collect();
            let mut repulsion = Repulsion::new(cells);
            repulsion.regroup(&points);
            let found_total = repulsion.update(&points);

            let (mut total, mut error, mut size) = (0.0, 0.0, 0.0);
            for (cell, point) in layout.outer_iter().enumerate() {
                let offsets = &point - &layout;
                let similarities: Array1<f64> = offsets
                    .outer_iter()
                    .map(|o| 1.0 / (1.0 + o.dot(&o)))
                    .collect();
                total += similarities.sum() - 1.0;
                for (exact, result) in similarities
                    .pow2()
                    .dot(&offsets)
                    .iter()
                    .zip(repulsion.force(cell))
                {
                    error += (exact - f64::from(result)).powi(2);
                    size += exact * exact;
                }
            }
            assert!(
                (found_total / total - 1.0).abs() < 0.03,
                "{found_total} {total}"
            );
            assert!((error / size).sqrt() < 0.05, "{error} {size}");
        }
    }
}
