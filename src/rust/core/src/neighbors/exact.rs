//! Every pair of cells, once, a tile at a time.

use std::sync::Mutex;

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::shortlist::Shortlist;
use super::Neighbors;
use crate::distance::Space;
use crate::runtime::checkpoint;

/// Large tiles suit matrix products. A small search takes smaller ones, to occupy all threads.
fn tile_side(cells: usize) -> usize {
    (cells / 6).next_multiple_of(32).clamp(128, 512)
}

pub fn distances(space: &dyn Space, rows: &[usize], columns: &[usize]) -> Array2<f64> {
    checkpoint();
    let mut block = Array2::zeros((rows.len(), columns.len()));
    space.block(rows, columns, block.view_mut());
    block
}

pub fn nearest(space: &dyn Space, count: usize) -> Neighbors {
    let cells: Vec<usize> = (0..space.cells()).collect();
    let bands: Vec<&[usize]> = cells.chunks(tile_side(cells.len())).collect();
    let new_lists =
        |band: &&[usize]| Mutex::new(band.iter().map(|_| Shortlist::new(count)).collect());
    let lists: Vec<Mutex<Vec<Shortlist>>> = bands.iter().map(new_lists).collect();
    let offer = |to: usize, from: usize, block: ArrayView2<f64>| {
        let mut lists = lists[to].lock().expect("no holder panics");
        for ((list, &cell), row) in lists.iter_mut().zip(bands[to]).zip(block.outer_iter()) {
            list.offer(cell, bands[from], row);
        }
    };
    (0..bands.len()).into_par_iter().for_each(|a| {
        (0..=a).into_par_iter().for_each(|b| {
            let block = distances(space, bands[a], bands[b]);
            offer(a, b, block.view());
            if a != b {
                let mut mirrored = Array2::zeros(block.t().dim());
                mirrored.assign(&block.t());
                offer(b, a, mirrored.view());
            }
        })
    });

    let hits = Mutex::new(Neighbors::zeros(cells.len(), count));
    lists.into_par_iter().zip(bands).for_each(|(lists, band)| {
        store(
            &hits,
            band,
            &mut lists.into_inner().expect("no holder panics"),
        );
    });
    hits.into_inner().expect("no holder panics")
}

/// Writes the finished `lists` of `cells` into a result that threads share.
pub fn store(hits: &Mutex<Neighbors>, cells: &[usize], lists: &mut [Shortlist]) {
    let sorted: Vec<_> = lists.iter_mut().map(Shortlist::sorted).collect();
    let mut hits = hits.lock().expect("no holder panics");
    for (&cell, list) in cells.iter().zip(sorted) {
        hits.set(cell, list);
    }
}
