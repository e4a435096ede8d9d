//! Ways to group cells.

mod agreement;
mod benchmark;
mod consensus;
mod kmeans;
mod latent;
mod leiden;
mod linkage;
mod mixture;
mod mixture_cells;
mod mixture_em;
mod mixture_model;
mod partition;
mod selection;

pub use agreement::{agreement, Agreement};
pub use benchmark::{recover_populations, Clustering, Recovery};
pub use consensus::{consensus_clusters, MAX_CONSENSUS_CELLS};
pub use kmeans::{kmeans, nearest_centres, KMeans};
pub use latent::{latent_clusters, latent_partition, LatentOptions, Scale};
pub use leiden::{leiden, leiden_with_count, Communities, Graph};
pub use linkage::{Linkage, Tree};
pub use mixture::mixture_clusters;
pub use partition::{list_members, Partition};
pub use selection::centroid_silhouette;
