//! Counts with a known truth.

mod counts;
mod design;
mod programme;

pub use counts::{CellCounts, Sequencing};
pub use design::{CellTruth, Design, Topology};

use rand::Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::random::Seed;
use crate::runtime::checkpoint;
use crate::{Error, Result};
use programme::Programme;

/// A `dgCMatrix` indexes its values with 32-bit integers.
const MAX_NON_ZEROS: f64 = 0.95 * i32::MAX as f64;

pub struct Simulation {
    pub truth: Vec<CellTruth>,
    pub counts: Vec<CellCounts>,
}

pub fn simulate(design: &Design, sequencing: &Sequencing, seed: Seed) -> Result<Simulation> {
    let truth = design.place_cells(seed.child(0));
    let programme = Programme::new(design, seed.child(1));
    let cell_seeds = seed.child(2);
    let sequence = |cell: usize| {
        checkpoint();
        let mut rng = cell_seeds.child(cell).rng();
        let spread = sequencing.depth_sd * rng.sample::<f64, _>(StandardNormal);
        let depth = sequencing.depth * spread.exp();
        sequencing.draw(
            programme
                .shares(&truth[cell])
                .map(|share| share * depth as f32),
            &mut rng,
        )
    };

    let pilot = seed.child(3).sample(design.cells, 20);
    let detected: usize = pilot.iter().map(|&cell| sequence(cell).genes.len()).sum();
    let non_zeros = detected as f64 / pilot.len() as f64 * design.cells as f64;
    if non_zeros > MAX_NON_ZEROS {
        return Err(Error::Limit(format!(
            "This would give about {non_zeros:.1e} non-zero counts, and a sparse matrix holds \
             {MAX_NON_ZEROS:.1e}. Ask for fewer cells, fewer genes or less depth."
        )));
    }
    let counts = (0..design.cells).into_par_iter().map(sequence).collect();
    Ok(Simulation { truth, counts })
}
