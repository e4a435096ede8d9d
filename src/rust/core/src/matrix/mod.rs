//! Expression data, dense or sparse, borrowed and never changed.

mod compact;
mod expression;
mod moments;
mod normalise;
mod owned;
mod rows;
mod summary;

pub use compact::CompactRows;
pub use expression::{Cell, Expression};
pub use moments::{
    column_moments, gene_moments, gene_products, genes_and_cells, ColumnMoments, GeneMoments,
};
pub use normalise::{convert_to_counts, log_normalise, LogScale, COUNTS_PER};
pub use owned::{Entries, OwnedExpression};
pub use rows::{Nonzero, Rows, SelectedGenes};
pub use summary::{log_depth, summarise_cells, CellSummary};
