//! The one pass over the matrix.

use ndarray::Array2;

use super::bins::Bins;
use super::chunk::Chunk;
use super::held_out::Anchors;
use super::pools::Pools;
use super::{Lineage, Scale};
use crate::matrix::Expression;
use crate::runtime::batch_item;
use crate::Result;

/// Cells are taken this many at a time, or fewer if they hold more than `CHUNK_VALUES`.
const CHUNK_CELLS: usize = 8192;
const CHUNK_VALUES: usize = 1 << 24;

#[derive(Debug, Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Purpose {
    Genes,
    Conditions,
}

/// What is known of the trajectory's cells before the matrix is read.
pub struct TallyPlan {
    pub purpose: Purpose,
    pub scale: Scale,
    pub lineages: Vec<Lineage>,
    /// Each cell's stratum of batch and covariates or, for conditions, its pseudobulk.
    pub batch: Vec<usize>,
    /// Each cell's library size, or 1 for normalised values.
    pub exposure: Vec<f64>,
    /// Cells x covariates that the tests of genes adjust for linearly.
    pub covariates: Array2<f64>,
    /// The matrix holds a selection of genes, which says nothing of the typical gene.
    pub is_panel: bool,
}

pub struct Tally {
    pub(super) bins: Bins,
    pub(super) pools: Option<Pools>,
    pub(super) is_panel: bool,
    exposure: Vec<f64>,
}

impl Tally {
    pub fn new(plan: TallyPlan, anchors: &Anchors) -> Result<Self> {
        let TallyPlan {
            scale,
            batch,
            exposure,
            ..
        } = plan;
        let of_anchors = Vec::from_iter(anchors.cells.iter().map(|&cell| exposure[cell]));
        Ok(Self {
            pools: match plan.purpose {
                Purpose::Genes => Some(Pools::new(
                    anchors,
                    &of_anchors,
                    batch.clone(),
                    plan.covariates,
                    scale,
                )?),
                Purpose::Conditions => None,
            },
            bins: Bins::new(
                anchors.values.genes(),
                &of_anchors,
                scale,
                plan.lineages,
                batch,
            ),
            is_panel: plan.is_panel,
            exposure,
        })
    }

    /// Adds a block of the matrix. `cells` says which of the trajectory's cells each column is, if
    /// any. Each has an exposure above zero, and counts as a finished item.
    pub fn add(&mut self, block: Expression, cells: &[Option<usize>]) -> Result<()> {
        let selected = cells.iter().enumerate();
        let selected = selected.filter_map(|(column, &cell)| Some((column, cell?)));
        let (columns, cells): (Vec<usize>, Vec<usize>) = selected.unzip();
        let width = (CHUNK_VALUES * block.cells() / block.stored().max(1)).clamp(1, CHUNK_CELLS);
        for (columns, cells) in columns.chunks(width).zip(cells.chunks(width)) {
            let chunk = Chunk::new(block.of_cells(columns), cells, &self.exposure);
            self.bins.add(&chunk);
            if let Some(pools) = &mut self.pools {
                pools.add(&chunk);
            }
            cells.iter().try_for_each(|_| batch_item(|| Ok(())))?;
        }
        Ok(())
    }
}
