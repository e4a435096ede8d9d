//! Checks of what an expression matrix holds.

use crate::matrix::{gene_moments, summarise_cells, CellSummary, Expression};
use crate::stats::{median, quantile, sorted};
use crate::{Error, Result};

/// No log abundance reaches this, and a typical cell's largest CPM or TPM exceeds it.
const MAX_LOGARITHM: f64 = 25.0;
/// A cell's largest count exceeds this multiple of its mean count; its largest logarithm does not.
const MIN_COUNT_SKEW: f64 = 12.0;
/// The standard deviation of genes' log totals exceeds this, and that of cells' by the ratio.
const MIN_GENE_LOG_SD: f64 = 0.6;
const MIN_GENE_SD_RATIO: f64 = 1.5;

#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ValueKind {
    Counts,
    /// Abundances that are not whole: CPM, TPM, or counts that were estimated or corrected.
    Unlogged,
    Logarithms,
    /// Only zeros and ones, which serve as either.
    Detections,
}

impl ValueKind {
    pub fn classify(cells: &[CellSummary]) -> Self {
        let nonempty = || cells.iter().filter(|cell| cell.detected > 0);
        let largest = |cell: &CellSummary| f64::from(cell.largest);
        let skew = |cell: &CellSummary| largest(cell) * f64::from(cell.detected) / cell.total;
        if cells.iter().any(|cell| cell.has_negatives) {
            Self::Logarithms
        } else if !cells.iter().any(|cell| cell.has_fractions) {
            match nonempty().any(|cell| cell.largest > 1.0) {
                true => Self::Counts,
                false => Self::Detections,
            }
        } else if median(nonempty().map(largest)) > MAX_LOGARITHM
            || median(nonempty().map(skew)) > MIN_COUNT_SKEW
        {
            Self::Unlogged
        } else {
            Self::Logarithms
        }
    }
}

/// Robust standard deviation of the logarithms of the positive `totals`, if there are 50.
fn estimate_log_sd(totals: impl Iterator<Item = f64>) -> Option<f64> {
    const IQR_PER_SD: f64 = 1.349;
    let logs = sorted(totals.filter(|&total| total > 0.0).map(f64::ln));
    (logs.len() >= 50).then(|| (quantile(&logs, 0.75) - quantile(&logs, 0.25)) / IQR_PER_SD)
}

/// Fails for a cells x genes matrix: genes differ in their totals far more than cells do.
pub fn check_orientation(values: Expression) -> Result<()> {
    let cells = summarise_cells(values);
    if cells.iter().any(|cell| cell.has_negatives) {
        return Ok(());
    }
    let row_sd = estimate_log_sd(gene_moments(values).into_iter().map(|gene| gene.sum));
    match row_sd.zip(estimate_log_sd(cells.iter().map(|cell| cell.total))) {
        Some((rows, columns)) if columns > MIN_GENE_LOG_SD.max(MIN_GENE_SD_RATIO * rows) => {
            Err(Error::Input(
                "The cells seem to be in rows: the columns differ as genes do, and the rows are \
                 alike. Transpose the matrix with `t()`."
                    .into(),
            ))
        }
        _ => Ok(()),
    }
}

pub(super) fn check_not_scaled(values: Expression) -> Result<()> {
    let (count, genes) = (values.cells(), gene_moments(values));
    let variances = genes.iter().map(|gene| gene.scatter(count) / count as f64);
    let mut variances = variances.filter(|&variance| variance > 0.0).peekable();
    // A subset of scaled cells has variances near 1, not equal to it.
    if variances.peek().is_some() && median(variances.map(|v| v.ln().abs())) < 0.1 {
        return Err(Error::Input(
            "The values are scaled: every gene has a variance of 1, which hides depth and which genes \
             vary. Pass the log-normalised values or the counts."
                .into(),
        ));
    }
    Ok(())
}
