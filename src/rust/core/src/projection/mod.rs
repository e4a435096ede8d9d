//! Projects cells that a model was not fitted on: new ones, or those outside its sketch.
//!
//! A [`Projector`] scores each cell in one pass over the matrix. The rest reads only those scores.

mod extension;
mod interpolation;
mod latent_model;
mod outliers;
mod projector;

pub use extension::{CellValues, ExtendedValues};
pub use interpolation::Interpolation;
pub use latent_model::{LatentModel, Transformed};
pub use outliers::OutlierModel;
pub use projector::Projector;
