//! From neighbours to coordinates, for each of the graph methods.

use ndarray::{Array2, ArrayView2};

use super::diffusion::diffusion_map;
use super::layout::lay_out;
use super::tsne::Tsne;
use super::umap::{unfolded, Umap};
use crate::neighbors::Neighbors;
use crate::random::Seed;

/// The methods that see cells only through their neighbours.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum GraphMethod {
    /// `neighbors` counts the cell itself, as other implementations do.
    Umap {
        neighbors: usize,
        min_dist: f64,
    },
    Tsne {
        perplexity: f64,
    },
    Diffusion {
        neighbors: usize,
    },
}

impl GraphMethod {
    /// How many other cells the method looks at from each one.
    pub fn neighbour_count(self, cells: usize) -> usize {
        let requested = match self {
            Self::Umap { neighbors, .. } | Self::Diffusion { neighbors } => neighbors - 1,
            Self::Tsne { perplexity } => (3.0 * perplexity) as usize,
        };
        requested.min(cells - 1)
    }

    /// The neighbours may come from any metric. The leading columns of `start`, such as principal
    /// components, give the first arrangement.
    pub fn embed(
        self,
        neighbors: &Neighbors,
        start: ArrayView2<f64>,
        dimensions: usize,
        seed: Seed,
    ) -> Array2<f64> {
        let count = self.neighbour_count(start.nrows());
        let neighbors = neighbors.first(count);
        match self {
            Self::Umap { min_dist, .. } => {
                let start = unfolded(start, dimensions);
                lay_out(
                    &Umap::new(neighbors, min_dist),
                    start.view(),
                    dimensions,
                    seed,
                )
            }
            Self::Tsne { perplexity } => {
                let fitting = perplexity.min((start.nrows() - 1) as f64 / 3.0);
                lay_out(&Tsne::new(neighbors, fitting), start, dimensions, seed)
            }
            Self::Diffusion { .. } => diffusion_map(neighbors, start, dimensions),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::neighbors::{nearest, Search};
    use crate::testing::{blobs, on_threads};

    const METHODS: [GraphMethod; 3] = [
        GraphMethod::Umap {
            neighbors: 15,
            min_dist: 0.1,
        },
        GraphMethod::Tsne { perplexity: 10.0 },
        GraphMethod::Diffusion { neighbors: 15 },
    ];

    #[test]
    fn pieces_of_the_graph_stay_apart_even_from_a_blind_start() {
        let neighbors = nearest(blobs(3, 60, 10, 30.0, Seed(1)).view(), 30, Search::Exact);
        let start = Seed(2).normal_matrix(180, 2);
        for method in METHODS {
            for dimensions in [2, 3, 4, 7, 12] {
                let layout = method.embed(&neighbors, start.view(), dimensions, Seed(3));
                assert!(layout
                    .columns()
                    .into_iter()
                    .all(|axis| axis.std(0.0) > 1e-3));
                let closest = nearest(layout.view(), 1, Search::Exact).index;
                let at_home =
                    (0..180).filter(|&cell| closest[[cell, 0]] as usize / 60 == cell / 60);
                assert_eq!(at_home.count(), 180, "{method:?} in {dimensions}");
            }
        }
    }

    #[test]
    fn threads_change_nothing() {
        let points = blobs(3, 800, 5, 3.0, Seed(4));
        let neighbors = nearest(points.view(), 30, Search::Exact);
        for method in METHODS {
            let on = |threads| {
                on_threads(threads, || {
                    method.embed(&neighbors, points.view(), 2, Seed(5))
                })
            };
            assert_eq!(on(1), on(3), "{method:?}");
        }
    }
}
