//! Low-dimensional embeddings of cells, alone or many at a time.

mod batch;
mod coordinates;
mod decay;
mod diffusion;
mod graph;
mod graph_method;
mod ica;
mod layout;
mod mds;
mod measured;
mod normalise;
mod ranks;
mod tsne;
mod umap;

pub use batch::{embed_all, Method, Recipe};
pub use coordinates::Coordinates;
pub use graph_method::GraphMethod;
pub use normalise::{Normalisation, Source};
