//! Products, eigenvectors and principal components.

mod centred;
mod deflated;
mod eigen;
mod loadings;
mod pca;
mod product;
mod projection;
mod significance;
mod small;
mod sparse_scatter;

pub use deflated::{deflated_pca, LoadedPca};
pub use eigen::{all_eigen, top_eigen, Eigen, Operator};
pub use loadings::{combine_rows, gather_nonzeros, group_lanes, LaneGroup, Loadings};
pub use pca::{nested_pca, pca, Pca, PcaSize};
pub use product::{add_gram, gram, product, product_into, Real};
pub use projection::Projection;
pub use significance::{significant_components, TESTED_COMPONENTS};
pub use small::{centred_columns, inverse_gram, least_squares, principal_axes};
