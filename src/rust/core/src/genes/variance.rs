//! Splits each gene's variance into the trend's share and the rest.

use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, Normal};

use super::trend::{Moments, Trend};
use crate::matrix::{gene_moments, Expression, GeneMoments};
use crate::stats::{adjust_fdr, order};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct GeneVariance {
    pub mean: f64,
    pub total: f64,
    pub technical: f64,
    pub p_value: f64,
    pub fdr: f64,
}

impl GeneVariance {
    pub fn biological(&self) -> f64 {
        self.total - self.technical
    }
}

pub fn model_gene_variance(expression: Expression) -> Vec<GeneVariance> {
    let fitted = vec![true; expression.genes()];
    model_genes_among(&gene_moments(expression), expression.cells(), &fitted)
}

/// Only the genes that are `fitted` shape the trend.
pub fn model_genes_among(sums: &[GeneMoments], cells: usize, fitted: &[bool]) -> Vec<GeneVariance> {
    let summarise = |gene: &GeneMoments| Moments {
        mean: gene.sum / cells as f64,
        variance: gene.scatter(cells) / (cells - 1) as f64,
    };
    let moments: Vec<Moments> = sums.iter().map(summarise).collect();
    let trend = Trend::fit(&Vec::from_iter(
        moments
            .iter()
            .zip(fitted)
            .filter(|(_, &on)| on)
            .map(|(m, _)| *m),
    ));
    let untested = |&Moments { mean, variance }: &Moments| GeneVariance {
        mean,
        total: variance,
        technical: trend.at(mean),
        p_value: 1.0,
        fdr: 1.0,
    };
    let mut genes: Vec<GeneVariance> = moments.par_iter().map(untested).collect();

    let mut tested: Vec<_> = genes.iter_mut().filter(|g| g.technical > 0.0).collect();
    let excess = |g: &GeneVariance| g.biological() / g.technical / trend.scatter.max(f64::EPSILON);
    let p_values: Vec<f64> = tested
        .iter()
        .map(|g| Normal::standard().sf(excess(g)))
        .collect();
    for ((gene, &p_value), fdr) in tested.iter_mut().zip(&p_values).zip(adjust_fdr(&p_values)) {
        (gene.p_value, gene.fdr) = (p_value, fdr);
    }
    genes
}

/// Genes by falling biological variance.
pub fn rank_genes(genes: &[GeneVariance]) -> Vec<usize> {
    order(
        &genes
            .iter()
            .map(|gene| -gene.biological())
            .collect::<Vec<_>>(),
    )
}
