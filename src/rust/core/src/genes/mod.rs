//! Which genes vary more than their mean explains (Lun et al. 2016), their values once depth is
//! removed, and the programmes that they belong to.

mod classes;
mod cleaned;
mod programmes;
mod scaled;
mod trend;
mod variance;

pub use classes::{classify_genes, GeneClass};
pub use cleaned::Cleaned;
pub use programmes::{mean_score, members, mitochondrial_share};
pub use scaled::unit_scale;
pub use variance::{model_gene_variance, model_genes_among, rank_genes, GeneVariance};
