//! The 17 metrics of Watson et al. (2022), and what each costs.

use ndarray::ArrayViewMut2;

use super::binary::{Binary, Detected};
use super::differences::{Absolute, Canberra, Chebyshev};
use super::kendall::{Kendall, Tau};
use super::linear::Linear;
use super::panel::{count_nonzero, per_cell, smaller};
use super::products::{Angle, Centre, Phi, Products, Straight, Values, DENSE_SHARE};
use super::scores::{floored_logs, ranks, savage_scores};
use super::transport::{Transport, MAX_GENES};
use super::Space;
use crate::matrix::Expression;
use crate::{Error, Result};

/// The neighbour search is exact while that takes no more than this on one core.
const EXACT_SECONDS: f64 = 300.0;
/// Below this many cells, an approximate search measures nearly as many pairs.
const ALWAYS_EXACT: usize = 20_000;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, strum::EnumString, strum::EnumIter, strum::Display,
)]
#[strum(serialize_all = "snake_case")]
pub enum Metric {
    Euclidean,
    Manhattan,
    Chebyshev,
    Canberra,
    BrayCurtis,
    Cosine,
    Pearson,
    Spearman,
    Kendall,
    Hamming,
    Jaccard,
    Yule,
    Kulsinski,
    WeightedRank,
    ZiKendall,
    Phi,
    OptimalTransport,
}

/// Which pairs of cells a job measures.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Workload {
    AllPairs,
    /// A neighbour search that may be approximate.
    FastSearch,
    /// Each cell against this many.
    Landmarks(usize),
}

/// What decides a metric's route and cost.
struct Extent {
    lowest: f64,
    nonzero: usize,
}

impl Extent {
    fn of(expression: Expression) -> Self {
        let cells = per_cell(expression, |values| Self {
            lowest: values.iter().fold(0.0, |least, &v| smaller(least, v)),
            nonzero: count_nonzero(values),
        });
        Self {
            lowest: cells.iter().map(|cell| cell.lowest).fold(0.0, f64::min),
            nonzero: cells.iter().map(|cell| cell.nonzero).sum(),
        }
    }
}

impl Metric {
    /// The cells of `expression`, dense or sparse, under this metric.
    pub fn space<'a>(self, expression: Expression<'a>) -> Result<Box<dyn Space + 'a>> {
        let extent = Extent::of(expression);
        let has_negatives = extent.lowest < 0.0;
        if has_negatives && matches!(self, Self::ZiKendall | Self::Phi | Self::OptimalTransport) {
            return Err(Error::Input(format!(
                "The metric \"{self}\" is not defined for negative values. Use log-normalised \
                 values before scaling or correction, or a metric such as \"pearson\"."
            )));
        }
        let given = Values::Given(expression);
        let correlate = |scores| Angle::new(Values::Derived(scores), Centre::CellMean);
        let kendall = |tau| Kendall { expression, tau };
        let space: Box<dyn Space> = match self {
            Self::Euclidean => Box::new(Straight(Products::new(given, Centre::Zero))),
            Self::Manhattan => Box::new(Absolute::new(expression, false, has_negatives)),
            Self::BrayCurtis => Box::new(Absolute::new(expression, true, has_negatives)),
            Self::Chebyshev => Box::new(Chebyshev {
                expression,
                has_zeros: extent.nonzero < expression.genes() * expression.cells(),
            }),
            Self::Canberra => Box::new(Canberra::new(expression)),
            Self::Cosine => Box::new(Angle::new(given, Centre::Zero)),
            Self::Pearson => Box::new(Angle::new(given, Centre::CellMean)),
            Self::Spearman => Box::new(correlate(ranks(expression)?)),
            Self::WeightedRank => Box::new(correlate(savage_scores(expression)?)),
            Self::Kendall => Box::new(kendall(Tau::B)),
            Self::ZiKendall => Box::new(kendall(Tau::ZeroInflated)),
            Self::Hamming => Box::new(Binary::new(expression, Detected::hamming)),
            Self::Jaccard => Box::new(Binary::new(expression, Detected::jaccard)),
            Self::Yule => Box::new(Binary::new(expression, Detected::yule)),
            Self::Kulsinski => Box::new(Binary::new(expression, Detected::kulsinski)),
            Self::Phi => Box::new(Phi::new(floored_logs(expression)?)),
            Self::OptimalTransport => Box::new(Transport::new(expression)),
        };
        let exact_up_to = exact_up_to(self.pair_seconds(expression, &extent));
        Ok(Box::new(OverGenes { space, exact_up_to }))
    }

    /// `None` unless the metric, or its root, is the straight line between scaled cells.
    pub fn linear(self, expression: Expression<'_>) -> Result<Option<Linear<'_>>> {
        let given = Values::Given(expression);
        let correlate = |scores| Linear::angles(Values::Derived(scores), Centre::CellMean);
        Ok(Some(match self {
            Self::Euclidean => Linear::plain(expression),
            Self::Cosine => Linear::angles(given, Centre::Zero),
            Self::Pearson => Linear::angles(given, Centre::CellMean),
            Self::Spearman => correlate(ranks(expression)?),
            Self::WeightedRank => correlate(savage_scores(expression)?),
            _ => return Ok(None),
        }))
    }

    /// Roughly how long one core takes.
    pub fn seconds(self, expression: Expression, workload: Workload) -> f64 {
        let pair = self.pair_seconds(expression, &Extent::of(expression));
        let cells = expression.cells();
        let per_cell = match workload {
            Workload::Landmarks(count) => count.min(cells),
            Workload::FastSearch if cells > exact_up_to(pair) => ALWAYS_EXACT / 2,
            Workload::FastSearch | Workload::AllPairs => cells / 2,
        };
        pair * (cells * per_cell) as f64
    }

    /// The constants are nanoseconds, measured with `bench/metrics/distances.R`.
    fn pair_seconds(self, expression: Expression, extent: &Extent) -> f64 {
        let genes = expression.genes() as f64;
        let nonzero = extent.nonzero as f64 / expression.cells() as f64;
        let sparse = |per_value: f64| per_value * nonzero + 0.003 * genes;
        let nanoseconds = match self {
            Self::Hamming | Self::Jaccard | Self::Yule | Self::Kulsinski => 0.003 * genes,
            Self::Euclidean
            | Self::Cosine
            | Self::Pearson
            | Self::Spearman
            | Self::WeightedRank
            | Self::Phi => sparse(0.055).min(0.06 * DENSE_SHARE * genes),
            Self::Manhattan | Self::BrayCurtis => sparse(0.07),
            Self::Chebyshev => sparse(0.15),
            Self::Canberra => sparse(0.28),
            Self::Kendall | Self::ZiKendall if extent.lowest < 0.0 => 10.0 * genes,
            Self::Kendall | Self::ZiKendall => nonzero * (1.5 + 7.0 * nonzero / genes),
            Self::OptimalTransport => {
                let genes = genes.min(MAX_GENES as f64);
                genes * (0.15 * genes + 20.0)
            }
        };
        (nanoseconds + 5.0) * 1e-9
    }
}

/// A metric that the user chose, and how long they will wait for it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Measure {
    pub metric: Metric,
    pub max_hours: f64,
}

impl Measure {
    /// Refuses work that would take the current threads too long.
    pub fn check_time(self, expression: Expression, workload: Workload) -> Result<()> {
        let Self { metric, max_hours } = self;
        let threads = rayon::current_num_threads() as f64;
        let hours = metric.seconds(expression, workload) / 3600.0 / threads;
        if hours <= max_hours {
            return Ok(());
        }
        Err(Error::Limit(format!(
            "The metric \"{metric}\" on {} cells and {} genes would take about {hours:.1} hours, \
             over the limit of {max_hours}. Use fewer genes or cells, or a faster metric; or, to \
             wait for it, raise `options(escortr.max_hours)`.",
            expression.cells(),
            expression.genes()
        )))
    }
}

fn exact_up_to(pair_seconds: f64) -> usize {
    ((2.0 * EXACT_SECONDS / pair_seconds).sqrt() as usize).max(ALWAYS_EXACT)
}

/// Adds to a metric's space what its cost implies for the neighbour search.
struct OverGenes<'a> {
    space: Box<dyn Space + 'a>,
    exact_up_to: usize,
}

impl Space for OverGenes<'_> {
    fn cells(&self) -> usize {
        self.space.cells()
    }

    fn block(&self, rows: &[usize], columns: &[usize], out: ArrayViewMut2<f64>) {
        self.space.block(rows, columns, out);
    }

    fn exact_up_to(&self) -> Option<usize> {
        Some(self.exact_up_to)
    }
}
