//! From an expression matrix to a corrected latent space.

mod dataset;
mod latent;
mod order;
mod pca;
mod qc;
mod values;

pub use dataset::{Annotations, Corrections, Dataset};
pub use latent::{LatentSpace, RemovedVariance};
pub use order::CellOrder;
pub use pca::{fit_uncorrected_basis, GenePca};
pub use qc::{flag_empty_barcodes, flag_high_mitochondrial, EmptyBarcode, QcFlag, QcFlags};
pub use values::{check_orientation, ValueKind};
