//! Branching trajectories, after Slingshot (Street et al. 2018): a tree over clusters gives the
//! lineages, and a principal curve through each gives pseudotime.

mod curve;
mod curves;
mod explained;
mod fit;
mod forks;
mod pseudotime;
mod root;
mod spline;
mod tree;
mod waypoints;
mod weights;

pub use explained::explained_share;
pub use fit::{fit_trajectory, Guidance, Settings, Trajectory};
pub use pseudotime::{confounding, last_cells, mean_pseudotime, scale_pseudotime, Confounding};
pub use root::{check_single_root, orient_pseudotime, reroot};
pub use spline::Spline;
