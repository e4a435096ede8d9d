//! The score test of a smooth term, for several genes at a time in vector lanes.
//!
//! The score's variance comes from the gene's own residuals, so the level depends on no model of
//! dispersion.

use rayon::prelude::*;

use super::comparison::Comparison;
use super::design::Design;
use super::held_out::FOLDS;
use super::pools::{Lanes, Pools, Tile, LANES};
use super::score::{common_drift, Evidence, Score, ScoreSums, TERMS};
use super::Scale;
use crate::runtime::checkpoint;
use crate::simd::vectorised;

/// This share of the variance is what equally noisy cells would give. Counts are skewed, so the
/// residuals of a small branch show too little noise just where they are low by chance, and an even
/// variance too little where they are high. In a mix the two errors offset each other.
const EVEN_SHARE: f64 = 0.4;
/// How much of `own_squares` that mix keeps, for residuals with about a normal's kurtosis.
const OWN_SQUARES_KEPT: f64 = 0.5;

/// Per gene. A panel has no typical gene to set the others against.
pub fn test_genes(pools: &Pools, comparison: &Comparison, is_panel: bool) -> Vec<Evidence> {
    let of_fold = |fold: usize| {
        let design = Design::new(pools, comparison, fold);
        let even = design.even_covariance;
        let of_tile = |residuals: &mut Vec<Lanes>, tile: &Tile| {
            checkpoint();
            let sums = vectorised(
                #[inline(always)]
                || Sums::new(&design, tile, pools.scale, residuals),
            );
            (0..tile.genes.len()).map(move |lane| sums.score(lane, &even))
        };
        let tiles = pools.tiles[fold].par_iter().map_init(Vec::new, of_tile);
        let scores: Vec<Option<Score>> = tiles.flatten_iter().collect();
        let drift = common_drift(&Vec::from_iter(
            scores.iter().flatten().filter(|_| !is_panel),
        ));
        let judge =
            |score: &Option<Score>| score.as_ref().map_or(Evidence::NONE, |s| s.judge(&drift));
        scores.par_iter().map(judge).collect()
    };
    let folds: Vec<Vec<Evidence>> = (0..FOLDS).into_par_iter().map(of_fold).collect();
    let mut evidence = vec![Evidence::NONE; folds.iter().map(Vec::len).sum()];
    let genes = pools.tiles.iter().flatten().flat_map(|tile| &tile.genes);
    for (&gene, result) in genes.zip(folds.into_iter().flatten()) {
        evidence[gene] = result;
    }
    evidence
}

/// [`ScoreSums`] in lanes.
#[derive(Default)]
struct Sums {
    terms: [Lanes; TERMS],
    /// Its lower triangle.
    covariance: [[Lanes; TERMS]; TERMS],
    own_squares: Lanes,
    residual_squares: Lanes,
    response: Lanes,
}

impl Sums {
    #[inline(always)]
    fn new(design: &Design, tile: &Tile, scale: Scale, residuals: &mut Vec<Lanes>) -> Self {
        let (mut squares, mut response) = (Lanes::default(), Lanes::default());
        residuals.resize(design.rows.len(), Lanes::default());
        for batch in &design.batches {
            let (rows, residuals) = (&design.rows[batch.clone()], &mut residuals[batch.clone()]);
            let (mut total, mut weight) = (Lanes::default(), 0.0);
            for (row, residual) in rows.iter().zip(residuals.iter_mut()) {
                let value = tile.totals[row.pool].map(|total| total * row.factor);
                add(&mut squares, |lane| value[lane] * value[lane]);
                add(&mut total, |lane| value[lane] * row.root);
                weight += row.root * row.root;
                *residual = value;
            }
            match scale {
                Scale::Counts => add(&mut response, |lane| total[lane]),
                // The slope of log(1 + x) against log(x), near enough.
                Scale::Normalised => {
                    for (row, value) in rows.iter().zip(residuals.iter()) {
                        let (root, value) = (row.root, value.map(|value| value.max(0.0)));
                        add(&mut response, |l| {
                            root * root * value[l] / (root + value[l])
                        });
                    }
                }
            }
            let mean = total.map(|total| total / weight);
            for (row, residual) in rows.iter().zip(residuals) {
                add(residual, |lane| -mean[lane] * row.root);
            }
        }
        for column in &design.nuisance {
            let mut slope = Lanes::default();
            for (value, residual) in column.iter().zip(residuals.iter()) {
                add(&mut slope, |lane| residual[lane] * value);
            }
            for (value, residual) in column.iter().zip(residuals.iter_mut()) {
                add(residual, |lane| -slope[lane] * value);
            }
        }

        let unit = squares.map(|sum| sum.max(f32::MIN_POSITIVE).sqrt().recip());
        let mut sums = Self {
            response: std::array::from_fn(|lane| response[lane] * unit[lane]),
            ..Self::default()
        };
        for (row, residual) in design.rows.iter().zip(residuals.iter_mut()) {
            let scaled: Lanes = std::array::from_fn(|lane| residual[lane] * unit[lane]);
            for (sum, term) in sums.terms.iter_mut().zip(row.terms) {
                add(sum, |lane| scaled[lane] * term);
            }
            let squared = scaled.map(|value| (value * row.inflation).powi(2));
            let leverage: f32 = row.terms.iter().map(|term| term * term).sum();
            add(&mut sums.residual_squares, |lane| squared[lane]);
            add(&mut sums.own_squares, |lane| {
                (squared[lane] * leverage).powi(2)
            });
            *residual = squared;
        }
        // A pass for each term keeps its sums in registers.
        sums.covariance = [
            covariances::<0>(design, residuals),
            covariances::<1>(design, residuals),
            covariances::<2>(design, residuals),
            covariances::<3>(design, residuals),
            covariances::<4>(design, residuals),
            covariances::<5>(design, residuals),
        ];
        sums
    }

    fn score(&self, lane: usize, even: &[[f64; TERMS]; TERMS]) -> Option<Score> {
        let covariance = |i: usize, j: usize| f64::from(self.covariance[i.max(j)][i.min(j)][lane]);
        let residual_squares = f64::from(self.residual_squares[lane]);
        let mixed = |i: usize, j: usize| {
            (1.0 - EVEN_SHARE) * covariance(i, j) + EVEN_SHARE * residual_squares * even[i][j]
        };
        Score::new(ScoreSums {
            terms: self.terms.map(|term| term[lane].into()),
            covariance: std::array::from_fn(|i| std::array::from_fn(|j| mixed(i, j))),
            own_squares: OWN_SQUARES_KEPT * f64::from(self.own_squares[lane]),
            residual_squares,
            response: self.response[lane].into(),
        })
    }
}

/// Of a term with itself and those before it.
#[inline(always)]
fn covariances<const TERM: usize>(design: &Design, squares: &[Lanes]) -> [Lanes; TERMS] {
    let mut sums = [Lanes::default(); TERMS];
    for (row, squares) in design.rows.iter().zip(squares) {
        let own = squares.map(|square| square * row.terms[TERM]);
        for (sum, other) in sums[..=TERM].iter_mut().zip(row.terms) {
            add(sum, |lane| own[lane] * other);
        }
    }
    sums
}

#[inline(always)]
fn add(sums: &mut Lanes, value: impl Fn(usize) -> f32) {
    *sums = std::array::from_fn::<f32, LANES, _>(|lane| sums[lane] + value(lane));
}
