//! Quality control: empty barcodes, and the flags of cells that must not connect two clusters.

use crate::stats::{mad, median, quantile, sorted};
use crate::Params;

/// The strings are those of released results.
#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr, strum::EnumString)]
pub enum QcFlag {
    #[strum(serialize = "doublet")]
    Doublet,
    #[strum(serialize = "shallow")]
    LowCount,
    #[strum(serialize = "damaged")]
    HighMitochondrial,
}

/// One per cell.
pub type QcFlags = Vec<Option<QcFlag>>;

/// Cells whose mitochondrial fraction is twice the median, and three MADs above it.
pub fn flag_high_mitochondrial(fractions: &[f64], params: &Params) -> Vec<bool> {
    let center = median(fractions.iter().copied());
    let limit = (center + 3.0 * mad(fractions.iter().map(|fraction| fraction - center)))
        .max(2.0 * center)
        .max(params.min_mitochondrial_fraction);
    fractions.iter().map(|&fraction| fraction > limit).collect()
}

#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum EmptyBarcode {
    NoCounts,
    Droplet,
}

/// From each barcode's number of detected genes and library size.
pub fn flag_empty_barcodes(
    detected: &[f64],
    totals: &[f64],
    params: &Params,
) -> Vec<Option<EmptyBarcode>> {
    let nonzero = sorted(detected.iter().copied().filter(|&genes| genes > 0.0));
    // A median weighted by the square belongs to the cells, however many droplets there are.
    let mut remaining = nonzero.iter().map(|genes| genes * genes).sum::<f64>() / 2.0;
    let typical = nonzero.iter().rev().find(|&&genes| {
        remaining -= genes * genes;
        remaining <= 0.0
    });
    let limit = typical.unwrap_or(&0.0) / params.droplet_gene_ratio;
    // A red blood cell has few genes too, but as many counts as other cells.
    let barcodes = || detected.iter().copied().zip(totals.iter().copied());
    let cells = barcodes().filter(|&(genes, _)| genes >= limit);
    let max_total = median(cells.map(|(_, total)| total)) / 2.0;
    let is_low = |&(genes, total): &(f64, f64)| genes > 0.0 && genes < limit && total < max_total;
    let low = sorted(barcodes().filter(is_low).map(|(genes, _)| genes));
    let is_raw = low.len() as f64 > params.min_droplet_fraction * nonzero.len() as f64
        && quantile(&low, 0.5) < params.max_droplet_genes;
    let gaps = (nonzero.windows(2))
        .filter(|pair| pair[1] >= limit && pair[0] < params.droplet_search_factor * limit);
    let widest = gaps.max_by(|a, b| (a[1] / a[0]).total_cmp(&(b[1] / b[0])));
    let limit = widest.map_or(limit, |pair| pair[1]);
    let flag = |(genes, total): (f64, f64)| match genes {
        0.0 => Some(EmptyBarcode::NoCounts),
        _ => (is_raw && genes < limit && total < max_total).then_some(EmptyBarcode::Droplet),
    };
    barcodes().map(flag).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn droplets_are_flagged_but_low_count_cells_are_not() {
        let flag = |genes: &[f64], totals: &[f64]| {
            let flags = flag_empty_barcodes(genes, totals, &Params::default());
            flags.iter().flatten().count()
        };
        let count = |groups: &[(usize, f64)]| {
            let detected = Vec::from_iter(groups.iter().flat_map(|&(n, genes)| vec![genes; n]));
            flag(&detected, &detected)
        };
        assert_eq!(count(&[(300, 1500.0), (3000, 60.0), (50_000, 2.0)]), 53_000);
        assert_eq!(count(&[(300, 1500.0), (20, 60.0), (1, 0.0)]), 1);
        assert_eq!(count(&[(300, 5000.0), (300, 400.0)]), 0);
        assert_eq!(
            flag(&[[1500.0; 50], [60.0; 50]].concat(), &[4000.0; 100]),
            0
        );
    }
}
