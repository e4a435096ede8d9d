//! The spectral gap of a kNN graph.

use ndarray::{Array2, ArrayView2, Axis};

use crate::linalg::top_eigen;

/// The second eigenvalue of the normalised Laplacian: near zero along a path, and larger in an isotropic cluster.
/// It holds cells x cells, so it is for a few hundred.
pub fn estimate_spectral_gap(neighbors: ArrayView2<u32>) -> f64 {
    let mut adjacency = Array2::<f32>::zeros((neighbors.nrows(), neighbors.nrows()));
    for ((cell, _), &other) in neighbors.indexed_iter() {
        adjacency[[cell, other as usize]] += 1.0;
        adjacency[[other as usize, cell]] += 1.0;
    }
    let scales = adjacency
        .sum_axis(Axis(0))
        .mapv(|degree| degree.sqrt().recip());
    adjacency *= &scales;
    adjacency *= &scales.insert_axis(Axis(1));
    (1.0 - top_eigen(&adjacency.view(), 2, 2e-3).values[1]).max(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ring_has_its_textbook_value() {
        let neighbors = Array2::from_shape_fn((80, 1), |(cell, _)| (cell as u32 + 1) % 80);
        let expected = 1.0 - (std::f64::consts::TAU / 80.0).cos();
        assert!((estimate_spectral_gap(neighbors.view()) - expected).abs() < 1e-4);
    }
}
