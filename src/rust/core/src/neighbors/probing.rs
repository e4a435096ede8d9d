//! Approximate search in any space: cells are bucketed by their nearest pivot, and each cell is
//! compared with the buckets of the pivots nearest to it.
//!
//! How many buckets is measured, not guessed: enough to hold 96.5% of a sample's true neighbours.

use std::sync::Mutex;

use rayon::prelude::*;

use super::exact::{distances, store};
use super::shortlist::{Hit, Shortlist};
use super::{Neighbors, SHARED_DEPTH};
use crate::distance::Space;
use crate::random::Seed;

const SAMPLE: usize = 512;
/// Above the 95% promised, by several standard errors of the sample.
const SAMPLE_RECALL: f64 = 0.965;
const PIVOTS_PER_ROOT_CELL: f64 = 2.0;
/// Rows of a block of distances, and the most columns.
const BLOCK_ROWS: usize = 128;
const LARGEST_BUCKET: usize = 1024;
/// Cells that go through the buckets together, so that each bucket meets many at once.
const BATCH: usize = 2048;

struct Buckets<'a> {
    space: &'a dyn Space,
    /// A pivot with too many cells, as among duplicates, has several buckets.
    pivots: Vec<usize>,
    members: Vec<Vec<usize>>,
}

pub fn nearest(space: &dyn Space, count: usize, seed: Seed) -> Neighbors {
    let depth = count.max(SHARED_DEPTH).min(space.cells() - 1);
    let buckets = Buckets::new(space, seed.child(0));
    let probes = buckets.probes_needed(depth, seed.child(1));
    let hits = Mutex::new(Neighbors::zeros(space.cells(), count));
    buckets
        .members
        .concat()
        .par_chunks(BATCH)
        .with_max_len(1)
        .for_each(|batch| {
            let mut lists = vec![Shortlist::new(count); batch.len()];
            for (members, visitors) in buckets
                .members
                .iter()
                .zip(buckets.visitors(batch, probes, depth))
            {
                for visitors in visitors.chunks(BLOCK_ROWS) {
                    let rows: Vec<usize> = visitors.iter().map(|&visitor| batch[visitor]).collect();
                    let block = distances(space, &rows, members);
                    for (&visitor, row) in visitors.iter().zip(block.outer_iter()) {
                        lists[visitor].offer(batch[visitor], members, row);
                    }
                }
            }
            store(&hits, batch, &mut lists);
        });
    hits.into_inner().expect("no holder panics")
}

/// Calls `visit` with each of `cells`' position and its distances to the pivots, unsorted.
fn with_pivot_distances(
    space: &dyn Space,
    cells: &[usize],
    pivots: &[usize],
    mut visit: impl FnMut(usize, &mut [Hit]),
) {
    let mut hits = Vec::new();
    for (first, rows) in (0..).step_by(BLOCK_ROWS).zip(cells.chunks(BLOCK_ROWS)) {
        for (position, row) in (first..).zip(distances(space, rows, pivots).outer_iter()) {
            hits.clear();
            hits.extend(row.iter().enumerate().map(|(pivot, &d)| Hit::new(d, pivot)));
            visit(position, &mut hits);
        }
    }
}

impl<'a> Buckets<'a> {
    fn new(space: &'a dyn Space, seed: Seed) -> Self {
        let cells: Vec<usize> = (0..space.cells()).collect();
        let wanted = PIVOTS_PER_ROOT_CELL * (cells.len() as f64).sqrt();
        let drawn = seed.sample(cells.len(), wanted as usize);
        let mut homes = vec![0; cells.len()];
        homes
            .par_chunks_mut(BATCH)
            .zip(cells.par_chunks(BATCH))
            .for_each(|(homes, batch)| {
                with_pivot_distances(space, batch, &drawn, |position, hits| {
                    homes[position] = hits.iter().min().map_or(0, |nearest| nearest.cell());
                })
            });
        let mut gathered = vec![Vec::new(); drawn.len()];
        for (cell, home) in homes.into_iter().enumerate() {
            gathered[home].push(cell);
        }
        let (pivots, members) = drawn
            .iter()
            .zip(&gathered)
            .flat_map(|(&pivot, cells)| {
                cells
                    .chunks(LARGEST_BUCKET)
                    .map(move |part| (pivot, part.to_vec()))
            })
            .unzip();
        Self {
            space,
            pivots,
            members,
        }
    }

    fn probes_needed(&self, depth: usize, seed: Seed) -> usize {
        let mut bucket_of = vec![0; self.space.cells()];
        for (bucket, members) in self.members.iter().enumerate() {
            members.iter().for_each(|&cell| bucket_of[cell] = bucket);
        }
        let probes_per_neighbour = |sample: &[usize]| {
            let mut lists = vec![Shortlist::new(depth); sample.len()];
            for members in &self.members {
                let block = distances(self.space, sample, members);
                for ((list, &cell), row) in lists.iter_mut().zip(sample).zip(block.outer_iter()) {
                    list.offer(cell, members, row);
                }
            }
            let mut needed = Vec::new();
            let mut rank_of = vec![0; self.pivots.len()];
            with_pivot_distances(self.space, sample, &self.pivots, |position, buckets| {
                buckets.sort_unstable();
                (1..)
                    .zip(&*buckets)
                    .for_each(|(rank, bucket)| rank_of[bucket.cell()] = rank);
                let neighbours = lists[position].sorted().iter();
                needed.extend(neighbours.map(|hits| rank_of[bucket_of[hits.cell()]]));
            });
            needed
        };
        let sample = seed.sample(self.space.cells(), SAMPLE);
        let mut needed: Vec<usize> = sample
            .par_chunks(BLOCK_ROWS / 2)
            .flat_map_iter(probes_per_neighbour)
            .collect();
        let quantile = (SAMPLE_RECALL * needed.len() as f64) as usize;
        *needed.select_nth_unstable(quantile).1
    }

    /// For each bucket, the positions in `batch` of the cells that probe it.
    fn visitors(&self, batch: &[usize], probes: usize, depth: usize) -> Vec<Vec<usize>> {
        let mut visitors = vec![Vec::new(); self.pivots.len()];
        let size = |bucket: &Hit| self.members[bucket.cell()].len();
        with_pivot_distances(self.space, batch, &self.pivots, |position, buckets| {
            let mut probes = probes;
            buckets.select_nth_unstable(probes - 1);
            while buckets[..probes].iter().map(size).sum::<usize>() <= depth {
                probes = buckets.len().min(2 * probes);
                buckets.select_nth_unstable(probes - 1);
            }
            buckets[..probes]
                .iter()
                .for_each(|bucket| visitors[bucket.cell()].push(position));
        });
        visitors
    }
}
