//! The one view of a genes x cells matrix.

/// A genes x cells matrix stored cell after cell, as R stores it.
#[derive(Debug, Clone, Copy)]
pub struct Expression<'a> {
    genes: usize,
    cells: usize,
    values: &'a [f64],
    pattern: Option<SparsePattern<'a>>,
    /// The stored column of each cell, in a view of some cells.
    columns: Option<&'a [usize]>,
}

#[derive(Debug, Clone, Copy)]
struct SparsePattern<'a> {
    cell_starts: &'a [i32],
    genes: &'a [i32],
}

/// One cell's values. A sparse cell lists its genes in rising order, and may store zeros.
#[derive(Debug, Clone, Copy)]
pub enum Cell<'a> {
    Dense(&'a [f64]),
    Sparse { genes: &'a [i32], values: &'a [f64] },
}

impl<'a> Expression<'a> {
    pub fn dense(genes: usize, cells: usize, values: &'a [f64]) -> Self {
        Self {
            genes,
            cells,
            values,
            pattern: None,
            columns: None,
        }
    }

    /// Compressed sparse columns: `cell_starts` has one entry more than there are cells.
    pub fn sparse(
        genes: usize,
        cell_starts: &'a [i32],
        rows: &'a [i32],
        values: &'a [f64],
    ) -> Self {
        let pattern = Some(SparsePattern {
            cell_starts,
            genes: rows,
        });
        Self {
            genes,
            cells: cell_starts.len() - 1,
            values,
            pattern,
            columns: None,
        }
    }

    /// A view of some of the cells of a whole matrix, in the order given.
    pub fn of_cells(self, cells: &'a [usize]) -> Self {
        assert!(self.columns.is_none(), "views do not nest");
        Self {
            cells: cells.len(),
            columns: Some(cells),
            ..self
        }
    }

    pub fn genes(&self) -> usize {
        self.genes
    }

    pub fn cells(&self) -> usize {
        self.cells
    }

    pub fn is_dense(&self) -> bool {
        self.pattern.is_none()
    }

    /// How many values are stored: all of them if dense, about the non-zeros if sparse.
    pub fn stored(&self) -> usize {
        (0..self.cells)
            .map(|cell| self.cell(cell).stored_values().len())
            .sum()
    }

    #[inline]
    pub fn cell(&self, cell: usize) -> Cell<'a> {
        let cell = self.columns.map_or(cell, |columns| columns[cell]);
        match self.pattern {
            None => Cell::Dense(&self.values[cell * self.genes..][..self.genes]),
            Some(SparsePattern { cell_starts, genes }) => {
                let span = cell_starts[cell] as usize..cell_starts[cell + 1] as usize;
                Cell::Sparse {
                    genes: &genes[span.clone()],
                    values: &self.values[span],
                }
            }
        }
    }
}

impl<'a> Cell<'a> {
    pub fn stored_values(&self) -> &'a [f64] {
        match *self {
            Cell::Dense(values) | Cell::Sparse { values, .. } => values,
        }
    }

    /// Visits each stored `(gene, value)` in gene order. Zeros may or may not be among them.
    #[inline(always)]
    pub fn for_each_stored(&self, mut visit: impl FnMut(usize, f64)) {
        match *self {
            Cell::Dense(values) => values.iter().enumerate().for_each(|(g, &v)| visit(g, v)),
            Cell::Sparse { genes, values } => genes
                .iter()
                .zip(values)
                .for_each(|(&g, &v)| visit(g as usize, v)),
        }
    }
}
