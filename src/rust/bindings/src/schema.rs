//! The layout of the core's types in R. A saved result holds a [`TrajectoryModel`] in this layout, so
//! a change to it needs a new format version and a migration.

use escortr_core::evaluate::Evaluation;
use escortr_core::graph::{AnnotationScore, Components, KnnGraph, Verdict};
use escortr_core::homogeneity::Patterns;
use escortr_core::inference::*;
use escortr_core::model::{Covariates, Prediction, Topology, TrajectoryModel};
use escortr_core::preprocess::{CellOrder, Corrections, EmptyBarcode, QcFlag, RemovedVariance};
use escortr_core::projection::*;
use escortr_core::selection::{Candidate, CandidateScore, Consensus, Refit, Selection};
use escortr_core::sketch::CountModel;
use escortr_core::topology::{Edge, Leaf, Leaves, Node, NodeKind, PrincipalGraph, Shape};
use escortr_core::trajectory::Trajectory;
use escortr_core::Params;
use extendr_api::prelude::*;
use ndarray::Array2;

use crate::convert::{self, field};
use crate::failure::Reply;
use crate::record::{read_field, record, scalar, stored_as, strings, FromR, ToR};

record!(TrajectoryModel {
    params,
    order,
    covariates,
    graph,
    components,
    priors,
    latent,
    topology,
    inference
});
record!(Covariates {
    log_depth,
    batches,
    time_points
});
record!(KnnGraph { coordinates, neighbor_pool; neighbor_count });
record!(Components { labels, qc_flags, communities, patterns, elongation, has_signal, verdict; temporal_cut_count });
record!(Patterns { observed, shuffled });
record!(Priors {
    root,
    ends,
    time_points
});
record!(LatentModel { genes, loadings, depth_patterns, mean_squares, scores, outlier_model; matched_count });
record!(OutlierModel {
    fractions,
    baseline_divergence,
    cell_limits,
    cluster_limits
});
record!(Topology {
    leaves,
    markers,
    initial_states
});
record!(Leaves {
    leaves,
    distances,
    offsets
});
record!(Leaf {
    cell,
    neighborhood,
    confidence
});
record!(InitialState {
    leaf,
    cells,
    specialisation,
    depth,
    cycling,
    remoteness,
    score
});
record!(Inference {
    terminal_states,
    pseudotime,
    fates,
    principal_graph
});
record!(TerminalStates {
    leaves,
    initial_cells,
    initial_leaf,
    ambiguous_leaves,
    distances
});
record!(Pseudotime {
    times,
    standard_errors,
    weights
});
record!(PrincipalGraph { nodes, edges });
record!(Node {
    kind,
    cell,
    pseudotime,
    lineages,
    confidence
});
record!(Edge {
    from,
    to,
    confidence
});
stored_as!(
    CellOrder,
    Vec<usize>,
    |order| order.indices.clone(),
    |indices| CellOrder { indices }
);
stored_as!(
    FateProbabilities,
    Array2<f64>,
    |fates| fates.values.clone(),
    |values| FateProbabilities { values }
);
strings!(Verdict, QcFlag, NodeKind);

// The rest is not saved.
record!(Projector {
    basis,
    library_weights,
    count_model,
    outlier_model
});
record!(CountModel {
    fractions,
    dispersions
});
record!(input Corrections { cell_cycle, mitochondria });
record!(input Candidate { pseudotime, refits, keeps_direction, has_fates });
record!(input Refit { pseudotime, cells });
record!(input CellValues { embedding, supplied_embedding, is_fitted_in_embedding, values });
record!(output ExtendedValues { embedding, values, nearest });
record!(output Transformed { coordinates, nearest });
record!(output Prediction { coordinates, is_outlier });
record!(output RemovedVariance { batch, covariates, mitochondria, cell_cycle });
record!(output AnnotationScore { explains_cuts, agreement });
record!(output Trajectory { clusters, lineages, curves, pseudotime, weights });
record!(output Evaluation { is_connected, similarity, coverage, ambiguous_cells });
record!(output Selection { scores, ranking, consensus, fates });
record!(output Consensus { times, rank_errors });
record!(output CandidateScore {
    support, lower, upper, tier, is_recommended, depth_fraction, batch_fraction, time_agreement,
    terminal_states, missed_end
});
scalar!(Shape, <&str>::from);
scalar!(EmptyBarcode, <&str>::from);

impl ToR for Params {
    fn to_r(&self) -> Robj {
        let numbers = self
            .list_values()
            .into_iter()
            .map(|(name, value)| (name, value.into()));
        let pairs = [("metric", Robj::from(self.metric.to_string()))]
            .into_iter()
            .chain(numbers);
        List::from_pairs(Vec::from_iter(pairs)).into()
    }
}

/// A parameter that the list lacks keeps its default.
impl FromR for Params {
    fn from_r(list: &Robj) -> Reply<Self> {
        let mut params = Self::default();
        for (name, value) in List::try_from(list)?.iter() {
            match name {
                "metric" => params.metric = convert::choice(&String::try_from(value)?)?,
                _ => params.set_value(name, f64::try_from(value)?)?,
            }
        }
        Ok(params)
    }
}
