//! Every tunable value of a [`crate::model::TrajectoryModel`], with its default and its range.
//! `bench/validation` measures what the defaults achieve.

use std::ops::RangeInclusive;

use crate::distance::Metric;
use crate::{Error, Result};

const FRACTION: RangeInclusive<f64> = 0.0..=1.0;
const POSITIVE: RangeInclusive<f64> = 1e-6..=1e6;
const COUNT: RangeInclusive<f64> = 1.0..=1000.0;
const LARGE_COUNT: RangeInclusive<f64> = 10.0..=1e6;

/// Metrics that are defined for signed coordinates, as those of the latent space are.
pub const GRAPH_METRICS: [Metric; 6] = {
    use Metric::*;
    [Euclidean, Manhattan, Chebyshev, Cosine, Pearson, Spearman]
};

macro_rules! define_params {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $default:expr, $range:expr;)*) => {
        #[derive(Debug, Clone, PartialEq)]
        pub struct Params {
            /// Distance by which the kNN graph is built: one of [`GRAPH_METRICS`].
            pub metric: Metric,
            $($(#[$doc])* pub $name: $type,)*
        }

        impl Default for Params {
            fn default() -> Self {
                Self { metric: Metric::Euclidean, $($name: $default,)* }
            }
        }

        impl Params {
            /// The name and value of each numeric parameter.
            pub fn list_values(&self) -> Vec<(&'static str, f64)> {
                vec![$((stringify!($name), self.$name as f64),)*]
            }

            /// Sets the numeric parameter `name`, in snake case or camel case.
            pub fn set_value(&mut self, name: &str, value: f64) -> Result<()> {
                $(if is_same_name(name, stringify!($name)) {
                    check_value(name, value, value as $type as f64, $range)?;
                    self.$name = value as $type;
                    return Ok(());
                })*
                Err(Error::Input(format!("`{name}` is not a parameter.")))
            }
        }
    };
}

fn is_same_name(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|name| {
        name.bytes()
            .filter(|&byte| byte != b'_')
            .map(|byte| byte.to_ascii_lowercase())
    });
    a.eq(b)
}

/// `stored` is `value` after conversion to the parameter's type.
fn check_value(name: &str, value: f64, stored: f64, range: RangeInclusive<f64>) -> Result<()> {
    let (min, max) = (range.start(), range.end());
    let problem = match range.contains(&value) {
        true if stored == value => return Ok(()),
        true => "a whole number".into(),
        false => format!("from {min} to {max}"),
    };
    Err(Error::Input(format!(
        "`{name}` must be {problem}, not {value}."
    )))
}

define_params! {
    // Empty droplets.

    /// Droplets detect this many times fewer genes than the cells that hold most of the counts.
    droplet_gene_ratio: f64 = 6.0, POSITIVE;
    /// Their median number of detected genes is below this, unlike that of a small cell type.
    max_droplet_genes: f64 = 200.0, POSITIVE;
    /// In a raw matrix they exceed this fraction of the barcodes, unlike low-count cells.
    min_droplet_fraction: f64 = 0.25, FRACTION;
    /// The threshold may rise by this factor, to the largest gap between barcodes.
    droplet_search_factor: f64 = 2.5, POSITIVE;

    // The sketch.

    /// Fraction of a sketch that a state needs to shape a principal component.
    rare_state_fraction: f64 = 0.01, FRACTION;
    /// Number of cells below which no state or label is sampled.
    min_state_cells: usize = 25, COUNT;
    /// Log-likelihood deficit of a count that chance explains: nearly three standard deviations.
    excess_tolerance: f64 = 4.0, POSITIVE;
    /// Number of k-means clusters that are sampled separately.
    sketch_cluster_count: usize = 64, COUNT;
    /// Number of further clusters, of the cells that are far from every centroid.
    outlier_cluster_count: usize = 16, COUNT;
    /// Multiple of the median distance from a centroid that noise seldom reaches in 10 dimensions.
    outlier_distance_ratio: f64 = 2.0, POSITIVE;
    /// Outliers form a state if their centroid keeps this fraction of that distance. Noise scatters
    /// them in all directions.
    min_outlier_coherence: f64 = 0.8, FRACTION;
    /// Oversampling of a state from which its transition region is oversampled too.
    min_transition_oversampling: usize = 4, COUNT;
    /// With this many times its own cells beyond its centroid, a state is the rim of another one.
    max_rim_ratio: usize = 10, COUNT;
    /// Where two tails meet, density is low on less than this fraction of the transition region.
    max_tail_fraction: f64 = 0.5, FRACTION;

    // The latent space.

    /// Number of highly variable genes.
    gene_count: usize = 2000, LARGE_COUNT;
    /// Number of latent dimensions, or 0 for those above the noise.
    dimension_count: usize = 0, 0.0..=50.0;
    /// Lower bound of the latter. In fewer dimensions, chance leaves holes in the graph.
    min_dimension_count: usize = 10, 3.0..=50.0;
    /// Number of principal components that are computed.
    pc_count: usize = 30, 5.0..=200.0;
    /// Maximum number of further components, one per batch.
    max_batch_pc_count: usize = 20, 0.0..=200.0;
    /// Lower bound of the fraction of a dimension's variance that denoising keeps.
    min_signal_fraction: f64 = 0.05, FRACTION;
    /// Squared score, in units of the noise variance, beyond which it is not shrunk.
    outlier_square: f64 = 6.0, POSITIVE;
    /// A covariate is corrected if the components explain this fraction of its variance.
    min_covariate_r_squared: f64 = 0.15, FRACTION;
    /// A gene set is corrected if its genes hold this fraction of the loadings of its direction.
    min_gene_set_fraction: f64 = 0.3, FRACTION;
    /// The cell cycle is also corrected if its genes are enriched by this factor.
    min_gene_set_enrichment: f64 = 3.0, POSITIVE;
    /// Number of neighbours to whose mean a covariate is adjusted.
    covariate_neighbor_count: usize = 30, COUNT;
    /// Maximum number of principal axes of the corrections that embeddings are adjusted for.
    max_correction_terms: usize = 10, COUNT;

    // Batch correction, and the repair of batch and time labels.

    /// Number of neighbours among which mutual nearest neighbours are found.
    mnn_neighbor_count: usize = 15, COUNT;
    /// Maximum number of cells of a batch that are matched.
    max_mnn_cells: usize = 1000, LARGE_COUNT;
    /// Number of matched cells whose shifts are averaged for each cell.
    mnn_smoothing_count: usize = 40, COUNT;
    /// Within a cell type, the shift may deviate from the common one by this fraction of its norm.
    mnn_shift_tolerance: f64 = 0.15, POSITIVE;
    /// A type's own response to the batch may reach this fraction of its distance from the matched
    /// types. Two different types are about as far from each other as from those.
    mnn_response_tolerance: f64 = 0.7, POSITIVE;
    /// Number of neighbours that vote on a cell's batch and time point.
    voter_count: usize = 15, COUNT;
    /// Typing errors and codes for "unknown" hold at most this fraction of the cells in total.
    max_spurious_fraction: f64 = 0.02, FRACTION;
    /// A cell is isolated if less than this fraction of its neighbours has its label.
    min_label_support: f64 = 0.125, FRACTION;
    /// An isolated cell takes a label that at least this fraction of its neighbours has.
    min_label_majority: f64 = 2.0 / 3.0, FRACTION;

    // The kNN graph and its components.

    /// Number of neighbours of each cell.
    neighbor_count: usize = 15, 3.0..=200.0;
    /// Resampled graphs choose their neighbours among this many times as many.
    neighbor_pool_factor: usize = 4, 1.0..=10.0;
    /// Resolution of the Leiden communities.
    resolution: f64 = 1.0, 0.01..=10.0;
    /// A cut has fewer edges than this, per edge of the smaller adjacent community.
    max_cut_connectivity: f64 = 0.03, FRACTION;
    /// Its density is also below this fraction of the lower peak. A sparse part of a path meets
    /// only the first condition, and a random hole among few cells only the second.
    max_cut_density: f64 = 0.1, FRACTION;
    /// Multiplier of those two limits when the graph has exactly two isotropic clusters.
    two_cluster_tolerance: f64 = 2.5, POSITIVE;
    /// Number of cells above which a cluster can be judged isotropic.
    min_isotropic_cells: usize = 60, LARGE_COUNT;
    /// Half-width of the density window, as a fraction of the distance between two centroids.
    density_half_width: f64 = 0.15, FRACTION;
    /// A sparse, even chain of cells connects if it spans this fraction of that distance.
    min_bridge_span: f64 = 0.6, FRACTION;
    /// Fraction of a chain's cells that must pass QC, or of a small cluster's that must fail it.
    qc_majority: f64 = 0.7, FRACTION;
    /// Mitochondrial fraction below which no cell is flagged.
    min_mitochondrial_fraction: f64 = 0.1, FRACTION;
    /// Components of up to this many cells are outliers, as in Escort.
    max_outlier_cells: usize = 10, COUNT;
    /// Number of cells that a component needs for a class of its own.
    min_component_cells: usize = 30, LARGE_COUNT;
    /// Number of genes in the permutation test of structure.
    structure_gene_count: usize = 400, LARGE_COUNT;
    /// Leading eigenvalue, relative to permuted data, that identical cells do not reach.
    min_structure: f64 = 1.2, POSITIVE;
    /// Below this ratio the test is repeated without regression on depth, which can remove a path.
    retest_structure: f64 = 1.5, POSITIVE;
    /// Divisor of that second ratio, which retains gene-specific effects of depth.
    retest_penalty: f64 = 1.25, POSITIVE;
    /// Spectral gap of the kNN graph below which cells form a path, with k a thirtieth of them.
    max_spectral_gap: f64 = 0.027, FRACTION;
    /// The signal is diffuse with more significant dimensions than this, unless one is strong.
    max_compact_dimensions: usize = 6, COUNT;
    /// Ratio of a dimension's variance to the noise variance from which it is strong.
    min_strong_variance: f64 = 12.0, POSITIVE;
    /// Divisor of `max_spectral_gap` for a diffuse signal, as in a deeply sequenced cell line.
    diffuse_penalty: f64 = 1.4, POSITIVE;
    /// An annotation explains the cuts if it predicts the component of this fraction of the cells.
    min_annotation_purity: f64 = 0.9, FRACTION;
    /// Adjusted mutual information with the communities from which an annotation can name states.
    min_annotation_ami: f64 = 0.2, FRACTION;
    /// A correction that removes this fraction of the signal is reported.
    min_reported_fraction: f64 = 0.1, FRACTION;

    // Geodesics and leaves. Lengths are in units of the distance by which smoothing moves a cell.

    /// Total number of cells in all resampled graphs, which differ less as cells increase.
    resampled_cell_count: usize = 30_000, LARGE_COUNT;
    min_graph_count: usize = 4, 2.0..=100.0;
    max_graph_count: usize = 16, 2.0..=100.0;
    /// Fraction of the cells that can be neighbours in a resampled graph.
    resampled_fraction: f64 = 0.8, 0.5..=1.0;
    smoothing_rounds: usize = 2, 0.0..=10.0;
    /// Multiplier of the length of an edge that smoothing removed; squared, of one that skips a time.
    edge_penalty: f64 = 3.0, POSITIVE;
    /// Number of edges that are added between consecutive time points.
    time_edge_count: usize = 10, COUNT;
    /// With more distinct times than this, `time` is continuous and not a series of collections.
    max_time_points: usize = 20, COUNT;
    max_leaf_count: usize = 30, 2.0..=100.0;
    /// Length of a branch that the width of a path alone does not reach.
    min_branch_length: f64 = 2.6, 0.1..=100.0;
    /// Upper bound of that length as a fraction of the diameter, for noisy data.
    min_branch_fraction: f64 = 0.2, FRACTION;
    /// Beyond this many cells the unit of length shrinks, so the minimum length rises.
    dense_cell_count: f64 = 3000.0, POSITIVE;
    /// Increase of the minimum length for each doubling of the cells.
    branch_length_per_doubling: f64 = 0.75, 0.0..=100.0;
    /// Divisor of the minimum length that results.
    branch_sensitivity: f64 = 1.0, 0.1..=10.0;
    /// Lower bound of a branch length's standard error, as a fraction of the minimum length.
    /// Resampled graphs share most cells, so they vary less than independent samples.
    min_branch_error: f64 = 0.35, POSITIVE;
    /// A state on a detour between two lineages is a leaf if it lies this far from both.
    min_detour_offset: f64 = 2.5, POSITIVE;
    /// It also needs a marker gene, raised by this fraction of a cell's maximum: about fifty-fold.
    min_marker_excess: f64 = 0.65, POSITIVE;
    /// Number of such states that are tested.
    max_detour_count: usize = 3, 0.0..=100.0;
    /// A prior end of this many cells is a cell type. Fewer cells only mark a position.
    min_cell_type_size: usize = 5, COUNT;

    // Initial and terminal states.

    /// Number of cells that represent the initial state or a leaf.
    state_cell_count: usize = 10, COUNT;
    /// A leaf within this fraction of the longest lineage from the root is in the initial state.
    root_radius: f64 = 0.15, FRACTION;
    /// Distance by which noise can separate a root cell from its leaf.
    root_tolerance: f64 = 4.0, POSITIVE;
    /// Upper bound of that distance as a fraction of the lineage.
    root_tolerance_fraction: f64 = 0.35, FRACTION;
    /// Fraction of all cells that may precede a root of many cells.
    max_preceding_fraction: f64 = 0.05, FRACTION;
    /// Cells that precede a root cell form a branch if it is this many times as long as wide.
    min_branch_aspect: f64 = 2.5, POSITIVE;
    /// Factor by which noise can change the distance from a root cell to a leaf.
    ambiguous_leaf_ratio: f64 = 1.35, POSITIVE;
    /// Weight of detected genes and cycling in the score of an initial state. Both are highest in
    /// progenitors, but low in quiescent stem cells.
    progenitor_weight: f64 = 0.35, 0.0..=100.0;
    /// Number of most raised genes that measure a leaf's specialisation.
    specialisation_gene_count: usize = 10, COUNT;
    /// Lead in score from which the inferred initial state is called clear.
    clear_score_lead: f64 = 1.0, POSITIVE;
    /// With continuous `time`, a leaf is terminal if its cells reach this quantile.
    terminal_time_quantile: f64 = 0.7, FRACTION;

    // Pseudotime and fate probabilities.

    /// Odds of a forward transition of average length against the backward one.
    forward_odds: f64 = 9.0, 1.0..=1000.0;
    /// Length beyond a branch point over which a cell's weight on the other lineage decays.
    weight_decay_length: f64 = 0.5, POSITIVE;
    /// Weights below this fraction of a cell's largest are 0.
    min_lineage_weight: f64 = 0.05, FRACTION;
    /// Degrees of freedom of each principal curve. Few keep it from following other variation.
    curve_df: f64 = 4.0, 2.0..=30.0;
    /// Degrees of freedom of the curves that are drawn on an embedding.
    display_curve_df: f64 = 10.0, 2.0..=30.0;
    curve_iterations: usize = 3, 1.0..=100.0;
    /// Largest change of a cell's pseudotime in one iteration.
    max_curve_step: f64 = 0.15, FRACTION;
    /// Fraction of the cells below which a branch is rare, and so shortened by PCA and smoothing.
    rare_branch_fraction: f64 = 0.1, FRACTION;
    /// Fraction of its lag in pseudotime that the rarest branch regains.
    rare_branch_gain: f64 = 0.6, FRACTION;

    // Selection among candidates.

    /// Number of perturbed orderings with which a candidate is compared.
    draw_count: usize = 60, 6.0..=1000.0;
    /// Maximum number of cells in each Kendall's tau.
    max_tau_cells: usize = 1000, LARGE_COUNT;
    /// Ratio of the true error of a cell's pseudotime to its standard error.
    error_scale: f64 = 1.35, POSITIVE;
    /// Standard deviation of the logarithm of that ratio between data sets.
    error_scale_sd: f64 = 0.28, FRACTION;
    /// Standard deviation of the log exponent that relates the pseudotimes of two lineages.
    lineage_rate_sd: f64 = 0.1, FRACTION;
    /// A lineage reaches a terminal state if it ends within this fraction of that state's distance.
    terminal_radius: f64 = 0.4, FRACTION;
    /// Penalty for explaining none of the latent variance.
    variance_penalty: f64 = 0.25, FRACTION;
    /// Penalty for sharing no terminal state with the graph.
    terminal_penalty: f64 = 0.25, FRACTION;
    /// Support that a candidate needs to be recommended.
    min_support: f64 = 0.65, FRACTION;
    /// Probability in each tail of the interval, and fraction of draws won that makes a tie.
    tail_probability: f64 = 0.05, FRACTION;
    /// Widens the interval for the error of the curves, which the draws leave out.
    interval_margin: f64 = 0.015, FRACTION;
    /// Fraction of a candidate's disagreement with the graph that may be the graph's error.
    graph_error_fraction: f64 = 0.25, FRACTION;
    /// Upper bound of that error.
    max_graph_error: f64 = 0.08, FRACTION;
    /// Number of leading candidates in the consensus.
    consensus_size: usize = 4, COUNT;
    /// Power of its correlation with the consensus by which an ordering is weighted.
    consensus_power: usize = 8, COUNT;

    // Projection of new cells.

    /// Fraction of the squared loadings that the genes of new cells must cover.
    min_shared_loadings: f64 = 0.5, FRACTION;
    /// Number of cells that a new batch needs to be corrected.
    min_query_batch_cells: usize = 50, LARGE_COUNT;
    /// Number of cells in the neighbourhood over which the outlier statistics are pooled.
    outlier_neighbor_count: usize = 7, COUNT;
    /// Quantile of the fitted cells' statistics that a whole neighbourhood must exceed.
    outlier_quantile: f64 = 0.95, FRACTION;
    /// Added to all limits, in nats.
    outlier_margin: f64 = 0.05, FRACTION;
    /// Most that a batch effect raises the limit of the divergence, in nats.
    max_batch_divergence: f64 = 0.3, 0.0..=100.0;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_default_is_in_its_range() {
        let mut params = Params::default();
        for (name, value) in Params::default().list_values() {
            params.set_value(name, value).unwrap();
        }
        assert_eq!(params, Params::default());
    }

    #[test]
    fn an_invalid_value_names_its_parameter() {
        let mut params = Params::default();
        let mut set = |name, value| params.set_value(name, value).map_err(|e| e.to_string());
        let expected = "`neighborCount` must be from 3 to 200, not 2.";
        assert_eq!(set("neighborCount", 2.0), Err(expected.into()));
        assert!(set("neighborCount", 7.5).is_err_and(|text| text.contains("whole")));
        assert!(set("resolution", f64::NAN).is_err() && set("neighbours", 9.0).is_err());
        assert_eq!(set("neighborCount", 30.0), Ok(()));
        assert_eq!(params.neighbor_count, 30);
    }
}
