//! The normalisations that a candidate can choose. Each keeps zeros at zero.

use std::borrow::Cow;
use std::ops::Range;

use crate::matrix::{
    column_moments, summarise_cells, ColumnMoments, Expression, Nonzero, Rows, SelectedGenes,
    COUNTS_PER,
};

#[derive(Debug, Clone, Copy)]
pub struct Source<'a> {
    pub expression: Expression<'a>,
    /// The most variable gene first.
    pub gene_order: &'a [usize],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Normalisation {
    /// The values as they are.
    Given,
    /// Each gene over its standard deviation.
    Scaled,
    /// `log1p` of counts per 10,000.
    Log,
    /// `log1p` of counts scaled to the mean depth.
    ShiftedLog,
    /// The square root of counts per 10,000.
    Sqrt,
}

impl Normalisation {
    pub fn needs_counts(self) -> bool {
        !matches!(self, Self::Given | Self::Scaled)
    }
}

/// The most variable genes of a source, normalised as they are read.
pub struct Normalised<'a> {
    genes: SelectedGenes<'a>,
    normalisation: Normalisation,
    /// A factor per gene if scaled, and per cell if from counts.
    factors: Vec<f32>,
}

impl<'a> Normalised<'a> {
    pub fn new(source: Source<'a>, columns: usize, normalisation: Normalisation) -> Self {
        let genes = SelectedGenes::new(source.expression, &source.gene_order[..columns]);
        let factors = match normalisation {
            Normalisation::Given => Vec::new(),
            Normalisation::Scaled => inverse_spreads(&genes),
            Normalisation::Log | Normalisation::Sqrt | Normalisation::ShiftedLog => {
                let cells = summarise_cells(source.expression);
                let depth = match normalisation {
                    Normalisation::ShiftedLog => {
                        cells.iter().map(|cell| cell.total).sum::<f64>() / cells.len() as f64
                    }
                    _ => COUNTS_PER,
                };
                cells
                    .iter()
                    .map(|cell| ratio_or_zero(depth, cell.total))
                    .collect()
            }
        };
        Self {
            genes,
            normalisation,
            factors,
        }
    }

    #[inline]
    fn apply(&self, cell: usize, column: usize, value: f32) -> f32 {
        match self.normalisation {
            Normalisation::Given => value,
            Normalisation::Scaled => value * self.factors[column],
            _ if value == 0.0 => 0.0,
            Normalisation::Log | Normalisation::ShiftedLog => (value * self.factors[cell]).ln_1p(),
            Normalisation::Sqrt => (value * self.factors[cell]).sqrt(),
        }
    }
}

impl Rows for Normalised<'_> {
    fn rows(&self) -> usize {
        self.genes.rows()
    }

    fn columns(&self) -> usize {
        self.genes.columns()
    }

    fn fill(&self, row: usize, columns: Range<usize>, out: &mut [f32]) {
        self.genes.fill(row, columns.clone(), out);
        if self.normalisation != Normalisation::Given {
            for (value, column) in out.iter_mut().zip(columns) {
                *value = self.apply(row, column, *value);
            }
        }
    }

    fn nonzeros(&self, row: usize, columns: usize) -> Cow<'_, [Nonzero]> {
        let mut entries = self.genes.nonzeros(row, columns);
        if self.normalisation != Normalisation::Given {
            entries.to_mut().retain_mut(|entry| {
                entry.value = self.apply(row, entry.column as usize, entry.value);
                entry.value != 0.0
            });
        }
        entries
    }
}

fn ratio_or_zero(numerator: f64, denominator: f64) -> f32 {
    if denominator > 0.0 {
        (numerator / denominator) as f32
    } else {
        0.0
    }
}

fn inverse_spreads(genes: &SelectedGenes) -> Vec<f32> {
    let cells = genes.rows() as f64;
    let inverse = |column: ColumnMoments| {
        let scatter = column.sums.scatter(genes.rows());
        // A constant gene is left with a scatter of rounding error.
        let varies = scatter > 1e-10 * column.sums.squares;
        ratio_or_zero(f64::from(varies), (scatter / (cells - 1.0)).sqrt())
    };
    column_moments(genes).into_iter().map(inverse).collect()
}
