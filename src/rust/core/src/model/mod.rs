//! The model that `escort()` fits, and that every later call reads.
//!
//! Its cells are numbered as in its [`CellOrder`]. The arguments and results of its methods
//! follow the input.

mod prediction;

pub use prediction::Prediction;

use ndarray::{Array2, ArrayView2};

use crate::cluster::Partition;
use crate::graph::{Components, KnnGraph};
use crate::inference::{rank_initial_states, Inference, InitialState, Priors};
use crate::matrix::{Expression, SelectedGenes};
use crate::preprocess::{CellOrder, Dataset, LatentSpace};
use crate::projection::LatentModel;
use crate::selection::{Candidate, Refit, Selection};
use crate::stats::order;
use crate::topology::{find_markers, Leaves};
use crate::{Error, Params, Result};

/// What a pseudotime is compared with.
#[derive(Debug, Clone, PartialEq)]
pub struct Covariates {
    pub log_depth: Vec<f64>,
    pub batches: Option<Partition>,
    /// As given. Those of the [`Priors`] have been repaired from the expression.
    pub time_points: Option<Vec<Option<usize>>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Topology {
    pub leaves: Leaves,
    /// Per leaf, its marker genes.
    pub markers: Vec<Vec<usize>>,
    /// The likeliest first.
    pub initial_states: Vec<InitialState>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct TrajectoryModel {
    pub params: Params,
    pub order: CellOrder,
    pub covariates: Covariates,
    pub graph: KnnGraph,
    pub components: Components,
    pub priors: Priors,
    /// `None` in a result of an earlier release.
    pub latent: Option<LatentModel>,
    /// This and the next are `None` until [`Self::fit_trajectory`].
    pub topology: Option<Topology>,
    pub inference: Option<Inference>,
}

impl TrajectoryModel {
    /// Fits as far as the verdict.
    pub fn new(dataset: &Dataset, space: &LatentSpace, params: Params) -> Result<Self> {
        let graph = KnnGraph::build(space.coordinates.clone(), &params)?;
        let components = Components::find(dataset, space, &graph, &params);
        Ok(Self {
            order: dataset.order.clone(),
            covariates: Covariates {
                log_depth: Vec::from_iter(
                    dataset
                        .log_depth
                        .iter()
                        .map(|depth| depth * f64::from(dataset.has_depth)),
                ),
                batches: dataset.batches(),
                time_points: dataset.time_points(),
            },
            priors: Priors {
                time_points: space.time_points.clone(),
                ..Priors::default()
            },
            latent: Some(LatentModel::fit(
                dataset,
                space,
                &components.communities,
                &params,
            )),
            topology: None,
            inference: None,
            params,
            graph,
            components,
        })
    }

    /// Without a `root`, it is the earliest cells or else the likeliest initial state.
    pub fn fit_trajectory(
        &mut self,
        dataset: &Dataset,
        space: &LatentSpace,
        root: &[usize],
        ends: &[Vec<usize>],
    ) -> Result<()> {
        let (inverse, params) = (self.order.invert(), &self.params);
        self.priors.ends = ends
            .iter()
            .map(|cells| inverse.map_indices(cells))
            .collect();
        self.priors.root = match (root, &self.priors.time_points) {
            ([], Some(time_points)) => {
                inverse.map_indices(&find_earliest_cells(&inverse.gather(time_points)))
            }
            _ => inverse.map_indices(root),
        };
        let genes = select_genes(dataset.values(), &space.gene_order, params);
        let leaves = Leaves::find(&genes, &self.graph, &self.priors, params);
        let markers = find_markers(&genes, &leaves, params);
        let (log_depth, cycle_scores) = (&self.covariates.log_depth, space.cycle_scores.as_deref());
        let initial_states =
            rank_initial_states(&leaves, &markers, log_depth, cycle_scores, params);
        if self.priors.root.is_empty() {
            self.priors.root.clone_from(&initial_states[0].cells);
        }
        self.inference = Some(Inference::new(&self.graph, &leaves, &self.priors, params)?);
        let markers = markers.iter().map(|leaf| {
            leaf.genes
                .iter()
                .map(|&column| space.gene_order[column])
                .collect()
        });
        self.topology = Some(Topology {
            leaves,
            markers: markers.collect(),
            initial_states,
        });
        Ok(())
    }

    pub fn get_topology(&self) -> Result<&Topology> {
        self.topology
            .as_ref()
            .ok_or_else(|| report_missing("topology"))
    }

    pub fn get_inference(&self) -> Result<&Inference> {
        self.inference
            .as_ref()
            .ok_or_else(|| report_missing("inference"))
    }

    pub fn get_latent(&self) -> Result<&LatentModel> {
        self.latent
            .as_ref()
            .ok_or_else(|| report_missing("latent model"))
    }

    /// Replaces the root, and all that depends on it.
    pub fn reroot(&mut self, root: &[usize]) -> Result<()> {
        self.priors.root = self.order.invert().map_indices(root);
        self.inference = Some(Inference::new(
            &self.graph,
            &self.get_topology()?.leaves,
            &self.priors,
            &self.params,
        )?);
        Ok(())
    }

    /// The pseudotime of `cells`, from a graph of them alone. They must include a cell of the root.
    pub fn refit(
        &self,
        values: Expression,
        gene_order: &[usize],
        cells: &[usize],
    ) -> Result<Array2<f64>> {
        let mut subset = CellOrder {
            indices: self.order.invert().map_indices(cells),
        };
        let order = CellOrder::from_rows(subset.gather_rows(self.graph.coordinates.view()).view());
        subset.indices = order.gather(&subset.indices);
        let mut rows = vec![None; self.graph.cell_count()];
        subset
            .indices
            .iter()
            .enumerate()
            .for_each(|(row, &cell)| rows[cell] = Some(row));
        let restrict =
            |cells: &Vec<usize>| Vec::from_iter(cells.iter().filter_map(|&cell| rows[cell]));
        let priors = Priors {
            root: restrict(&self.priors.root),
            ends: self
                .priors
                .ends
                .iter()
                .map(restrict)
                .filter(|cells| !cells.is_empty())
                .collect(),
            time_points: self
                .priors
                .time_points
                .as_ref()
                .map(|times| subset.gather(times)),
        };
        let graph = KnnGraph::build(
            subset.gather_rows(self.graph.coordinates.view()),
            &self.params,
        )?;
        let columns = order.gather(cells);
        let genes = select_genes(values.of_cells(&columns), gene_order, &self.params);
        let leaves = Leaves::find(&genes, &graph, &priors, &self.params);
        let pseudotime = Inference::new(&graph, &leaves, &priors, &self.params)?.pseudotime;
        Ok(order
            .invert()
            .gather_rows(pseudotime.split_by_lineage().view()))
    }

    pub fn select(&self, mut candidates: Vec<Candidate>) -> Result<Selection> {
        let inverse = self.order.invert();
        for candidate in &mut candidates {
            candidate.pseudotime = self.order.gather_rows(candidate.pseudotime.view());
            for Refit { pseudotime, cells } in candidate.refits.iter_mut().flatten() {
                let renumbered = inverse.map_indices(cells);
                let indices = order(&Vec::from_iter(renumbered.iter().map(|&cell| cell as f64)));
                let rows = CellOrder { indices };
                (*pseudotime, *cells) = (
                    rows.gather_rows(pseudotime.view()),
                    rows.gather(&renumbered),
                );
            }
        }
        let mut selection = Selection::new(self, &candidates)?;
        for values in [
            &mut selection.consensus.times,
            &mut selection.consensus.rank_errors,
        ] {
            *values = inverse.gather(values);
        }
        if let Some(fates) = &mut selection.fates {
            fates.values = inverse.gather_rows(fates.values.view());
        }
        Ok(selection)
    }

    /// Rows of the model's cells, in the order of the input.
    pub fn restore_order(&self, values: ArrayView2<f64>) -> Array2<f64> {
        self.order.invert().gather_rows(values)
    }
}

fn report_missing(part: &str) -> Error {
    Error::Internal(format!("the model has no {part}"))
}

fn select_genes<'a>(
    values: Expression<'a>,
    gene_order: &'a [usize],
    params: &Params,
) -> SelectedGenes<'a> {
    SelectedGenes::new(
        values,
        &gene_order[..params.gene_count.min(gene_order.len())],
    )
}

/// The cells of the first time point or, if few share one, the earliest fiftieth.
fn find_earliest_cells(time_points: &[Option<usize>]) -> Vec<usize> {
    let mut times = Vec::from_iter(time_points.iter().flatten());
    times.sort_unstable();
    let limit = *times[times.len().div_ceil(50) - 1];
    Vec::from_iter(
        (0..time_points.len()).filter(|&cell| time_points[cell].is_some_and(|time| time <= limit)),
    )
}
