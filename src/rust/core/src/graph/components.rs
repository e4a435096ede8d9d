//! The connected components of the kNN graph, and whether each holds a trajectory.

use ndarray::Axis;
use rayon::prelude::*;

use super::cuts::{merge_communities, merge_consecutive};
use super::density::CellMetrics;
use super::KnnGraph;
use crate::cluster::{agreement, leiden, list_members, Graph, Partition};
use crate::homogeneity::{measure_structure, Patterns, MAX_TESTED_CELLS};
use crate::preprocess::{flag_high_mitochondrial, Dataset, LatentSpace, QcFlags};
use crate::random::Seed;
use crate::{Params, Result};

#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    Trajectory,
    Disconnected,
    Homogeneous,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Components {
    /// Per cell, numbered from the largest component down. `None` for outliers and flagged cells.
    pub labels: Vec<Option<usize>>,
    /// Of the cells that lie in a cut.
    pub qc_flags: QcFlags,
    /// Leiden communities.
    pub communities: Partition,
    /// Number of cuts that separate consecutive time points, and so do not count.
    pub temporal_cut_count: usize,
    pub patterns: Patterns,
    /// See [`KnnGraph::measure_elongation`].
    pub elongation: f64,
    /// Whether the cells differ by more than those of a cell line do.
    pub has_signal: bool,
    pub verdict: Verdict,
}

/// How an annotation of the cells relates to the graph.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct AnnotationScore {
    /// It predicts each cell's component.
    pub explains_cuts: bool,
    /// Its adjusted mutual information with the communities, if that is at least `min_annotation_ami`.
    pub agreement: Option<f64>,
}

impl Components {
    pub fn find(
        dataset: &Dataset,
        latent: &LatentSpace,
        graph: &KnnGraph,
        params: &Params,
    ) -> Self {
        let metrics = CellMetrics {
            points: &graph.coordinates,
            log_depth: &dataset.log_depth,
            is_high_mitochondrial: match &latent.mitochondrial_fractions {
                Some(fractions) => flag_high_mitochondrial(fractions, params),
                None => vec![false; graph.cell_count()],
            },
            params,
        };
        let communities = leiden(
            &Graph::from_neighbors(graph.neighbors()),
            params.resolution,
            Seed(0),
        )
        .partition;
        let mut members = merge_communities(&metrics, graph, &communities, 1.0);
        if members.len() == 1 {
            let parts =
                merge_communities(&metrics, graph, &communities, params.two_cluster_tolerance);
            let is_isotropic = |cells: &Vec<usize>| {
                cells.len() > params.min_isotropic_cells
                    && graph.measure_elongation(cells, params) < 1.0
            };
            if parts.len() == 2 && parts.iter().all(is_isotropic) {
                members = parts;
            }
        }
        let qc_flags = metrics.flag_cells(&members);
        members
            .iter_mut()
            .for_each(|cells| cells.retain(|&cell| qc_flags[cell].is_none()));
        members.retain(|cells| cells.len() > params.max_outlier_cells);
        let unmerged_count = members.len();
        if let Some(time_points) = &latent.time_points {
            members = merge_consecutive(&metrics, &members, time_points);
        }
        let temporal_cut_count = unmerged_count - members.len();
        members.sort_by_key(|cells| std::cmp::Reverse(cells.len()));

        // Too few cells for any component are one component.
        let mut labels = vec![members.is_empty().then_some(0); graph.cell_count()];
        for (label, cells) in members.iter().enumerate() {
            cells.iter().for_each(|&cell| labels[cell] = Some(label));
        }
        let (patterns, elongation) = test_signal(dataset, latent, graph, &labels, params);
        let has_signal = patterns.observed[0] > params.min_structure
            && (elongation > 1.0 || temporal_cut_count > 0);
        let verdict = match has_signal {
            _ if members.len() > 1 => Verdict::Disconnected,
            true => Verdict::Trajectory,
            false => Verdict::Homogeneous,
        };
        Self {
            labels,
            qc_flags,
            communities,
            temporal_cut_count,
            patterns,
            elongation,
            has_signal,
            verdict,
        }
    }

    /// The verdict on each component in a latent space of its own, unless it is too small for one.
    pub fn classify(&self, dataset: &Dataset, params: &Params) -> Result<Vec<Option<Verdict>>> {
        if self.verdict != Verdict::Disconnected {
            return Ok(vec![Some(self.verdict)]);
        }
        let classify = |cells: &[usize]| {
            let subset = dataset.subset(cells);
            let latent = LatentSpace::fit(&subset, params);
            let graph = KnnGraph::build(latent.coordinates.clone(), params)?;
            Ok(Self::find(&subset, &latent, &graph, params).verdict)
        };
        let members = list_members(&self.labels).into_par_iter();
        members
            .map(|cells| {
                (cells.len() >= params.min_component_cells)
                    .then(|| classify(&cells))
                    .transpose()
            })
            .collect()
    }

    pub fn score_annotation(&self, annotation: &Partition, params: &Params) -> AnnotationScore {
        let (members, sizes) = (list_members(&self.labels), annotation.sizes());
        let is_majority = |count: usize, total: usize| {
            count as f64 >= params.min_annotation_purity * total as f64
        };
        // A component holds one label, or consists of labels that occur nowhere else.
        let is_explained = |cells: &&Vec<usize>| {
            let mut counts = vec![0; annotation.count()];
            cells
                .iter()
                .for_each(|&cell| counts[annotation.labels()[cell]] += 1);
            let exclusive = counts
                .iter()
                .zip(&sizes)
                .filter(|(&count, &size)| is_majority(count, size));
            is_majority(exclusive.map(|(count, _)| count).sum(), cells.len())
                || counts.iter().any(|&count| is_majority(count, cells.len()))
        };
        let explained_count = members.iter().filter(is_explained).map(Vec::len).sum();
        let ami = agreement(annotation, &self.communities).map(|scores| scores.ami);
        AnnotationScore {
            explains_cuts: members.len() > 1
                && !sizes
                    .iter()
                    .any(|&size| is_majority(size, self.labels.len()))
                && is_majority(explained_count, members.iter().map(Vec::len).sum()),
            agreement: ami.ok().filter(|&ami| ami > params.min_annotation_ami),
        }
    }
}

/// The permutation test of structure, and the elongation, of the cells that have one of `labels`.
fn test_signal(
    dataset: &Dataset,
    latent: &LatentSpace,
    graph: &KnnGraph,
    labels: &[Option<usize>],
    params: &Params,
) -> (Patterns, f64) {
    // A few outliers must not pass for a trajectory.
    let mut cells = Vec::from_iter((0..labels.len()).filter(|&cell| labels[cell].is_some()));
    if 2 * cells.len() < labels.len() {
        cells = (0..labels.len()).collect();
    }
    let mut by_depth = cells[..cells.len().min(MAX_TESTED_CELLS)].to_vec();
    by_depth.sort_by(|&a, &b| dataset.log_depth[a].total_cmp(&dataset.log_depth[b]));
    let (subset, terms) = (
        dataset.subset(&by_depth),
        latent.correction_terms.select(Axis(0), &by_depth),
    );
    let is_diffuse = latent.significant_count > params.max_compact_dimensions
        && latent.signal_to_noise < params.min_strong_variance;
    rayon::join(
        || {
            measure_structure(
                subset.values(),
                &subset.log_depth,
                terms.view(),
                &latent.gene_order,
                params,
            )
        },
        || {
            graph.measure_elongation(&cells, params)
                / if is_diffuse {
                    params.diffuse_penalty
                } else {
                    1.0
                }
        },
    )
}
