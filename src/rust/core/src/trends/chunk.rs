//! Some cells of the matrix, turned so that each gene's values lie together.

use rayon::prelude::*;

use crate::matrix::Expression;
use crate::runtime::checkpoint;

/// Cells that are turned at once, within the cache.
const PIECE_CELLS: usize = 512;

#[derive(Debug, Clone, Copy, Default)]
pub struct Entry {
    /// The cell's place in the chunk.
    pub cell: u32,
    pub value: f32,
}

struct Piece {
    gene_starts: Vec<u32>,
    entries: Vec<Entry>,
}

pub struct Chunk<'a> {
    pub expression: Expression<'a>,
    /// Which of the trajectory's cells these are.
    pub cells: &'a [usize],
    /// Each cell's library size, or one for normalised values.
    pub exposure: Vec<f64>,
    pieces: Vec<Piece>,
}

impl<'a> Chunk<'a> {
    /// `exposure` is that of all the trajectory's cells.
    pub fn new(expression: Expression<'a>, cells: &'a [usize], exposure: &[f64]) -> Self {
        let firsts = (0..cells.len()).into_par_iter().step_by(PIECE_CELLS);
        Self {
            expression,
            cells,
            exposure: cells.iter().map(|&cell| exposure[cell]).collect(),
            pieces: firsts.map(|first| turn(expression, first)).collect(),
        }
    }

    /// Visits the gene's values that are not zero, in the order of the cells.
    #[inline]
    pub fn for_each_nonzero(&self, gene: usize, mut visit: impl FnMut(usize, f32)) {
        for piece in &self.pieces {
            let own = piece.gene_starts[gene] as usize..piece.gene_starts[gene + 1] as usize;
            for entry in &piece.entries[own] {
                visit(entry.cell as usize, entry.value);
            }
        }
    }
}

fn turn(expression: Expression, first: usize) -> Piece {
    checkpoint();
    let cells = first..expression.cells().min(first + PIECE_CELLS);
    let mut gene_starts = vec![0u32; expression.genes() + 1];
    for cell in cells.clone() {
        let count = |gene: usize, value: f64| gene_starts[gene + 1] += u32::from(value != 0.0);
        expression.cell(cell).for_each_stored(count);
    }
    for gene in 0..expression.genes() {
        gene_starts[gene + 1] += gene_starts[gene];
    }
    let mut next = gene_starts.clone();
    let mut entries = vec![Entry::default(); gene_starts[expression.genes()] as usize];
    for cell in cells {
        expression.cell(cell).for_each_stored(|gene, value| {
            if value != 0.0 {
                entries[next[gene] as usize] = Entry {
                    cell: cell as u32,
                    value: value as f32,
                };
                next[gene] += 1;
            }
        });
    }
    Piece {
        gene_starts,
        entries,
    }
}
