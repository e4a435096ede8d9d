//! The populations of a simulation, and where each cell lies among them.

use rand::seq::SliceRandom;
use rand::Rng;

use crate::random::Seed;

#[derive(Debug, Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Topology {
    /// Each population is a stretch of one path.
    Linear,
    /// The first population is a trunk, and the others are branches from its end.
    #[strum(serialize = "bifurcating", serialize = "multifurcating")]
    Branching,
    /// Each population is a type of identical cells.
    #[strum(serialize = "disconnected", serialize = "homogeneous")]
    Discrete,
}

#[derive(Debug, Clone)]
pub struct Design {
    pub cells: usize,
    pub genes: usize,
    pub topology: Topology,
    /// The relative size of each population.
    pub proportions: Vec<f64>,
    /// The share of cells on paths between successive discrete types.
    pub bridge: f64,
    /// The share of cells in one further, separate type.
    pub rare: f64,
    /// The standard deviation of the log fold changes that set a population apart.
    pub effect: f64,
    /// The share of genes that change in each population.
    pub informative: f64,
    pub batches: usize,
    pub batch_effect: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CellTruth {
    /// The rare type comes after the populations of the design.
    pub population: usize,
    /// From 0 to 1 along the population's stretch, or along the bridge to the next type.
    pub progress: f64,
    /// From 0 to 1 along the whole trajectory, if the cell is on one.
    pub time: Option<f64>,
    pub batch: usize,
}

/// The share of time that passes before a trunk branches.
const TRUNK_TIME: f64 = 0.4;

impl Design {
    pub fn populations(&self) -> usize {
        self.proportions.len()
    }

    /// Cells come in random order, so that position gives nothing away.
    pub(super) fn place_cells(&self, seed: Seed) -> Vec<CellTruth> {
        let mut rng = seed.rng();
        let count = |share: f64| (share * self.cells as f64).round() as usize;
        let (rare, bridging) = (count(self.rare), count(self.bridge));
        let ordinary = self.cells.saturating_sub(rare + bridging);
        let place = |cell: usize| {
            let (population, progress) = if cell < ordinary {
                let moving = self.topology != Topology::Discrete;
                let population = self.population_at((cell as f64 + 0.5) / ordinary as f64);
                (population, if moving { rng.random() } else { 0.0 })
            } else if cell < ordinary + bridging {
                // One cell in each equal stretch, so that a thin bridge has no chance gap.
                let share = ((cell - ordinary) as f64 + rng.random::<f64>()) / bridging as f64;
                let position = share * (self.populations() - 1) as f64;
                (position as usize, position.fract())
            } else {
                (self.populations(), 0.0)
            };
            let batch = rng.random_range(0..self.batches);
            CellTruth {
                population,
                progress,
                time: self.time(population, progress),
                batch,
            }
        };
        let mut cells: Vec<CellTruth> = (0..self.cells).map(place).collect();
        cells.shuffle(&mut rng);
        cells
    }

    fn population_at(&self, share: f64) -> usize {
        let mut remaining = share * self.proportions.iter().sum::<f64>();
        let result = self.proportions.iter().position(|size| {
            remaining -= size;
            remaining <= 0.0
        });
        result.unwrap_or(self.populations() - 1)
    }

    fn time(&self, population: usize, progress: f64) -> Option<f64> {
        let (position, count) = (population as f64 + progress, self.populations() as f64);
        match self.topology {
            _ if population == self.populations() => None,
            Topology::Linear => Some(position / count),
            Topology::Branching if population == 0 => Some(TRUNK_TIME * progress),
            Topology::Branching => Some(TRUNK_TIME + (1.0 - TRUNK_TIME) * progress),
            Topology::Discrete => (self.bridge > 0.0).then(|| position / (count - 1.0)),
        }
    }
}
