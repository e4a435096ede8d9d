//! Which genes change, and in how many of the competing fits.

use rayon::prelude::*;

use super::change::Change;
use super::comparison::{matching_lineage, Comparison, Subject, Test};
use super::curves::Curves;
use super::pools::Pools;
use super::score::Evidence;
use super::smooth_test::test_genes;
use super::spline_model::SplineModel;
use super::tally::Tally;
use super::{adjust_known, combine_p_values, Lineage};

/// A gene seen in fewer cells is not tested.
pub const MIN_DETECTED: usize = 5;
const SIGNIFICANT: f64 = 0.05;
/// Two fits find the same trend if its shapes correlate at least this much.
const ALIKE: f32 = 0.5;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Finding {
    /// NaN for a gene that was not tested.
    pub p_value: f64,
    pub fdr: f64,
    /// Orders genes whose p-values are too small to tell apart. For drivers it is the evidence around
    /// the branch point.
    pub statistic: f64,
    /// The share of the candidates in which the gene is significant, with a like trend.
    pub agreement: f64,
    pub change: Option<Change>,
}

pub struct Findings {
    /// Per lineage or pair that was asked for. `None` if it has too few cells.
    pub subjects: Vec<Option<Subject>>,
    /// The same, and then per gene. The FDR is among all of them.
    pub separate: Vec<Vec<Finding>>,
    /// Per gene: the test of all subjects at once, with the largest of the changes.
    pub overall: Vec<Finding>,
    pub detected: Vec<usize>,
    pub curves: Curves,
}

const UNTESTED: Finding = Finding {
    p_value: f64::NAN,
    fdr: f64::NAN,
    statistic: f64::NAN,
    agreement: f64::NAN,
    change: None,
};

/// `own` and `candidates` are the lineages of the tally's anchors: in the fit that was tallied, and
/// in those that count towards agreement. `wanted` names a lineage, and for a difference a second.
/// Each gene's curves count as a finished item.
pub fn find_genes(
    tally: &Tally,
    test: Test,
    wanted: &[(usize, Option<usize>)],
    own: &[Lineage],
    candidates: &[Vec<Lineage>],
) -> Findings {
    let pools = tally.pools.as_ref().expect("a tally for genes");
    let detected = tally.bins.detected.clone();
    let curves = Curves::fit(&SplineModel::new(&tally.bins));
    let trial = Trial {
        pools,
        test,
        detected: &detected,
        is_panel: tally.is_panel,
    };
    let of_subject = |&(lineage, versus): &(usize, Option<usize>)| {
        let Some(comparisons) = Comparison::list(test, own, lineage, versus) else {
            return (None, vec![UNTESTED; detected.len()]);
        };
        let (result, subject) = (
            trial.run(&comparisons),
            comparisons[comparisons.len() - 1].subject,
        );
        let mut holds = vec![0usize; detected.len()];
        for others in candidates {
            if others == own {
                result.count_alike(&result, &mut holds);
                continue;
            }
            let matched = |lineage: usize| matching_lineage(&own[lineage], others);
            if let Some(rival) =
                Comparison::list(trial.test, others, matched(lineage), versus.map(matched))
            {
                trial.run(&rival).count_alike(&result, &mut holds);
            }
        }
        let finding = |(gene, evidence): (usize, &Evidence)| {
            if evidence.p_value.is_nan() || curves.dispersion[gene].is_nan() {
                return UNTESTED;
            }
            Finding {
                p_value: evidence.p_value,
                fdr: f64::NAN,
                statistic: evidence.statistic,
                agreement: holds[gene] as f64 / candidates.len() as f64,
                change: Some(curves.change(gene, &subject)),
            }
        };
        let findings = result
            .evidence
            .par_iter()
            .enumerate()
            .map(finding)
            .collect();
        (Some(subject), findings)
    };
    let (subjects, mut separate): (Vec<_>, Vec<Vec<Finding>>) =
        wanted.iter().map(of_subject).unzip();
    set_fdr(separate.iter_mut().flatten().collect());
    let of_gene = |gene: usize| combine(separate.iter().map(|findings| &findings[gene]), test);
    let mut overall: Vec<Finding> = (0..detected.len()).map(of_gene).collect();
    set_fdr(overall.iter_mut().collect());
    Findings {
        subjects,
        separate,
        overall,
        detected,
        curves,
    }
}

struct Trial<'a> {
    pools: &'a Pools,
    test: Test,
    detected: &'a [usize],
    is_panel: bool,
}

struct Outcome {
    evidence: Vec<Evidence>,
    fdr: Vec<f64>,
}

impl Trial<'_> {
    fn run(&self, comparisons: &[Comparison]) -> Outcome {
        let test = |comparison| test_genes(self.pools, comparison, self.is_panel);
        let mut evidence = test(&comparisons[0]);
        if self.test == Test::Drivers {
            for (early, late) in evidence.iter_mut().zip(test(&comparisons[1])) {
                let [first, second] = [*early, late].map(Evidence::to_one_sided);
                // The early statistic ranks the genes, and the clearer shape stands for the trend.
                *early = if first.p_value <= second.p_value {
                    first
                } else {
                    second
                };
                early.p_value = combine_p_values([first.p_value, second.p_value]);
                early.statistic = first.statistic;
            }
        }
        for (evidence, &detected) in evidence.iter_mut().zip(self.detected) {
            if detected < MIN_DETECTED {
                *evidence = Evidence::NONE;
            }
        }
        let p_values: Vec<f64> = evidence.iter().map(|result| result.p_value).collect();
        Outcome {
            fdr: adjust_known(&p_values),
            evidence,
        }
    }
}

impl Outcome {
    fn count_alike(&self, other: &Self, counts: &mut [usize]) {
        for (gene, count) in counts.iter_mut().enumerate() {
            let is_alike = self.evidence[gene].likeness(&other.evidence[gene]) >= ALIKE;
            *count += usize::from(is_alike && self.fdr[gene] < SIGNIFICANT);
        }
    }
}

fn set_fdr(findings: Vec<&mut Finding>) {
    let p_values: Vec<f64> = findings.iter().map(|finding| finding.p_value).collect();
    for (finding, fdr) in findings.into_iter().zip(adjust_known(&p_values)) {
        finding.fdr = fdr;
    }
}

/// Reports the largest change among the significant ones, or the earliest driver; or else the one
/// nearest to significance.
fn combine<'a>(findings: impl Iterator<Item = &'a Finding> + Clone, test: Test) -> Finding {
    let merit = |finding: &Finding| match finding.change {
        Some(_) if finding.fdr < SIGNIFICANT && test == Test::Drivers => finding.statistic.max(0.0),
        Some(change) if finding.fdr < SIGNIFICANT => change.amplitude,
        Some(_) => -finding.p_value,
        None => f64::NEG_INFINITY,
    };
    let leading = findings
        .clone()
        .max_by(|a, b| merit(a).total_cmp(&merit(b)));
    Finding {
        p_value: combine_p_values(findings.clone().map(|finding| finding.p_value)),
        statistic: findings.map(|f| f.statistic).fold(f64::NAN, f64::max),
        ..*leading.unwrap_or(&UNTESTED)
    }
}
