//! Log-normalised expression with its annotations, in canonical order.

use std::collections::HashSet;

use ndarray::{Array2, ArrayView2};

use super::values::check_not_scaled;
use super::CellOrder;
use crate::cluster::Partition;
use crate::genes::GeneClass;
use crate::matrix::{gene_products, summarise_cells, CellSummary, Expression};
use crate::random::Seed;
use crate::Result;

/// The gene sets to correct for. Covariates and batches always are.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Corrections {
    pub cell_cycle: bool,
    pub mitochondria: bool,
}

/// Per cell or gene of the input, in its order.
#[derive(Debug, Clone, Copy, Default)]
pub struct Annotations<'a> {
    /// Genes detected in the counts, which corrected values no longer show.
    pub detected: Option<&'a [f64]>,
    pub batches: Option<&'a [usize]>,
    /// The rank of each cell's collection time among the distinct times.
    pub time_points: Option<&'a [Option<usize>]>,
    /// Cells x covariates to remove.
    pub covariates: Option<ArrayView2<'a, f64>>,
    /// The user's own integrated components.
    pub space: Option<ArrayView2<'a, f64>>,
    /// Empty if the genes have no names.
    pub gene_classes: &'a [Option<GeneClass>],
    pub corrections: Corrections,
}

/// Its methods return values in `order`.
pub struct Dataset<'a> {
    input: Expression<'a>,
    pub annotations: Annotations<'a>,
    pub order: CellOrder,
    /// Logarithm of each cell's number of detected genes.
    pub log_depth: Vec<f64>,
    /// False for centred values without counts, whose `log_depth` is only their sum.
    pub has_depth: bool,
}

impl<'a> Dataset<'a> {
    pub fn new(input: Expression<'a>, annotations: Annotations<'a>) -> Result<Self> {
        let summaries = summarise_cells(input);
        let is_centered = summaries.iter().any(|cell| cell.has_negatives);
        if is_centered {
            check_not_scaled(input)?;
        }
        let measure_depth = |(index, cell): (usize, &CellSummary)| match annotations.detected {
            Some(detected) => detected[index].ln_1p(),
            // A sum of logarithms rises with the genes detected.
            None if is_centered => cell.total,
            None => f64::from(cell.detected).ln_1p(),
        };
        let order = CellOrder::from_expression(input);
        let log_depth = order.gather(&Vec::from_iter(
            summaries.iter().enumerate().map(measure_depth),
        ));
        Ok(Self {
            input,
            annotations,
            order,
            log_depth,
            has_depth: annotations.detected.is_some() || !is_centered,
        })
    }

    pub fn subset(&self, cells: &[usize]) -> Self {
        let indices = self.order.map_indices(cells);
        Self {
            log_depth: cells.iter().map(|&cell| self.log_depth[cell]).collect(),
            order: CellOrder { indices },
            ..*self
        }
    }

    pub fn cell_count(&self) -> usize {
        self.log_depth.len()
    }

    pub fn values(&self) -> Expression<'_> {
        self.input.of_cells(&self.order.indices)
    }

    pub fn batches(&self) -> Option<Partition> {
        Some(Partition::new(self.order.gather(self.annotations.batches?)))
    }

    pub fn time_points(&self) -> Option<Vec<Option<usize>>> {
        Some(self.order.gather(self.annotations.time_points?))
    }

    pub fn covariates(&self) -> Option<Array2<f64>> {
        Some(self.order.gather_rows(self.annotations.covariates?))
    }

    pub fn space(&self) -> Option<Array2<f64>> {
        Some(self.order.gather_rows(self.annotations.space?))
    }

    /// Per gene: it is not zero throughout, and no earlier gene has the same values.
    pub fn find_distinct_genes(&self) -> Vec<bool> {
        let weights = Seed(0).normal_matrix(self.cell_count(), 1);
        let hashes = gene_products(self.values(), weights.view());
        let mut seen = HashSet::from([0.0f64.to_bits()]);
        Vec::from_iter(
            hashes
                .iter()
                .map(|hash| seen.insert((hash + 0.0).to_bits())),
        )
    }
}
