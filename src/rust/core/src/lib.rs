//! The numerics of escortr. Nothing here knows about R.
//!
//! Coordinates are `cells x dimensions` arrays. Cells, genes and clusters count from zero.

pub mod cluster;
pub mod connectivity;
pub mod correction;
pub mod distance;
pub mod embed;
pub mod error;
pub mod evaluate;
pub mod genes;
pub mod geometry;
pub mod graph;
pub mod homogeneity;
pub mod inference;
pub mod linalg;
pub mod matrix;
pub mod model;
pub mod neighbors;
pub mod params;
pub mod preprocess;
pub mod projection;
pub mod random;
pub mod runtime;
pub mod selection;
pub mod simd;
pub mod simulate;
pub mod sketch;
pub mod stats;
pub mod topology;
pub mod trajectory;
pub mod transition;
pub mod trends;

#[cfg(test)]
mod testing;

pub use error::{Error, Result};
pub use params::Params;
