//! Scores candidate trajectories by how well the data support them, and combines the best ones.
//! A candidate's support does not depend on the other candidates.

mod consensus;
mod reference;
mod score;

pub use consensus::Consensus;
pub use score::CandidateScore;

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::inference::{FateProbabilities, Inference, Priors};
use crate::model::TrajectoryModel;
use crate::stats::{argmin, order};
use crate::trajectory::mean_pseudotime;
use crate::Result;
use reference::Reference;

/// A fit to a resample of the cells.
#[derive(Debug, Clone, PartialEq)]
pub struct Refit {
    /// `cells` x lineages.
    pub pseudotime: Array2<f64>,
    pub cells: Vec<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Candidate {
    /// Cells x lineages, with NaN off a lineage.
    pub pseudotime: Array2<f64>,
    /// Per resample, unless that fit failed.
    pub refits: Vec<Option<Refit>>,
    /// Whether it is scored from its own earliest cell, since the model's root is only inferred.
    pub keeps_direction: bool,
    pub has_fates: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Selection {
    /// One per candidate.
    pub scores: Vec<CandidateScore>,
    /// The candidates in descending order of support.
    pub ranking: Vec<usize>,
    pub consensus: Consensus,
    /// Of the first candidate, unless it has its own.
    pub fates: Option<FateProbabilities>,
}

impl Selection {
    /// There must be some `candidates`, with their cells in the order of `model`.
    pub(crate) fn new(model: &TrajectoryModel, candidates: &[Candidate]) -> Result<Self> {
        let (leaves, params) = (&model.get_topology()?.leaves, &model.params);
        let reference = Reference::new(model, leaves, model.get_inference()?);
        let score = |candidate: &Candidate| {
            if !candidate.keeps_direction {
                return Ok(CandidateScore::new(candidate, &reference));
            }
            let root = vec![find_earliest_cell(candidate.pseudotime.view())];
            let inference = Inference::new(
                &model.graph,
                leaves,
                &Priors {
                    root,
                    ..model.priors.clone()
                },
                params,
            )?;
            let mut score =
                CandidateScore::new(candidate, &Reference::new(model, leaves, &inference));
            score.terminal_states.fill(None);
            Ok(score)
        };
        let mut scores = candidates
            .par_iter()
            .map(score)
            .collect::<Result<Vec<_>>>()?;
        scores
            .iter_mut()
            .for_each(|score| score.require_prior_ends(&reference));
        let ranking = order(&Vec::from_iter(scores.iter().map(|score| -score.support)));
        score::assign_tiers(&mut scores, &ranking, params);

        let best = &candidates[ranking[0]];
        let members = ranking
            .iter()
            .map(|&index| &candidates[index])
            .filter(|other| other.keeps_direction == best.keeps_direction);
        let members = Vec::from_iter(members.take(if best.keeps_direction {
            1
        } else {
            params.consensus_size
        }));
        let solve_fates =
            || FateProbabilities::from_pseudotime(&model.graph, best.pseudotime.view(), params);
        Ok(Self {
            consensus: Consensus::new(&members, &reference.estimate_rank_errors(), params),
            fates: (!best.has_fates).then(solve_fates).transpose()?,
            scores,
            ranking,
        })
    }
}

fn find_earliest_cell(pseudotime: ArrayView2<f64>) -> usize {
    argmin(
        mean_pseudotime(pseudotime)
            .into_iter()
            .map(|time| time.min(f64::MAX)),
    )
}
