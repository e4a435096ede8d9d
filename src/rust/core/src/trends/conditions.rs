//! Differential expression between conditions at equal pseudotime.

use std::f64::consts::LN_2;

use ndarray::parallel::prelude::*;
use ndarray::{Array2, Array4, Axis};

use super::axis::{Basis, TERMS};
use super::common_shifts::remove_common_shifts;
use super::condition_curves::ConditionCurves;
use super::curves::GRID_POINTS;
use super::departures::{average_variance, test_features, Departure, Feature};
use super::extent::Extents;
use super::findings::MIN_DETECTED;
use super::replicates::{set_fdr, Hypothesis, Pseudobulks, TestResult};
use super::spline_model::SplineModel;
use super::tally::Tally;
use super::{combine_p_values, Scale};
use crate::runtime::{batch_item, checkpoint};

/// The part of a lineage, early, middle or late, that each B-spline counts towards.
const PART_OF_TERM: [usize; TERMS] = [0, 0, 0, 1, 1, 2, 2, 2];
const PARTS: usize = 3;
/// A gene is tested on a stretch where the average sample is expected to have this many counts.
const MIN_EXPECTED_COUNT: f64 = 1.0;
/// A curve's slope is taken over this fraction of the lineage on either side.
const SLOPE_STEP: f64 = 0.04;

#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Stretch {
    Whole,
    Early,
    Middle,
    Late,
}

impl Stretch {
    const ALL: [Self; 4] = [Self::Whole, Self::Early, Self::Middle, Self::Late];

    fn select_parts<T>(self, parts: &[T; PARTS]) -> &[T] {
        match self {
            Self::Whole => parts,
            Self::Early => &parts[..1],
            Self::Middle => &parts[1..2],
            Self::Late => &parts[2..],
        }
    }

    fn sum_parts(self, parts: &[f64; PARTS]) -> f64 {
        self.select_parts(parts).iter().sum()
    }
}

/// The tests of one hypothesis: lineage after lineage, per gene.
pub struct GeneTests {
    /// An effect is a log2 fold change for counts.
    pub results: Vec<TestResult>,
    /// The stretch with the smallest p-value, whose effect is reported.
    pub stretches: Vec<Option<Stretch>>,
}

pub struct GeneComparison {
    /// Per hypothesis.
    pub tests: Vec<GeneTests>,
    /// Lineages x points.
    pub time: Array2<f64>,
    /// Genes x conditions x lineages x points: the mean of the samples' curves.
    pub mean: Array4<f32>,
    /// The same: half the width of its 95% interval, from the spread of the samples.
    pub margin: Array4<f32>,
}

/// A gene's curve for all conditions together.
struct CommonCurve {
    coefficients: Vec<f64>,
    dispersion: f64,
}

/// `tally` has pseudobulks for batches. Each is set against the common curve at the pseudotimes of
/// its own cells, so that being further along is no difference in a gene. Each gene counts as an item.
pub fn compare_genes(
    tally: &Tally,
    pseudobulks: &Pseudobulks,
    hypotheses: &[Hypothesis],
) -> GeneComparison {
    let (bins, model) = (&tally.bins, SplineModel::new(&tally.bins));
    let find_extents = |lineage| Extents::new(lineage, &bins.batch, pseudobulks);
    let extents: Vec<Extents> = bins.lineages.par_iter().map(find_extents).collect();
    let curves = ConditionCurves::new(&model, pseudobulks, &extents);
    let shape = (
        bins.detected.len(),
        pseudobulks.condition.count(),
        extents.len(),
        GRID_POINTS,
    );
    let (mut mean, mut margin) = (
        Array4::from_elem(shape, f32::NAN),
        Array4::from_elem(shape, f32::NAN),
    );
    let outputs = (mean.axis_iter_mut(Axis(0)).into_par_iter()).zip(margin.axis_iter_mut(Axis(0)));
    let fits: Vec<Option<CommonCurve>> = (outputs.enumerate())
        .map(|(gene, (mean, margin))| {
            let fit = batch_item(|| Ok(model.fit(gene))).ok().flatten();
            let fit = fit.filter(|_| bins.detected[gene] >= MIN_DETECTED)?;
            curves.write_gene(gene, &fit.coefficients, mean, margin);
            Some(CommonCurve {
                coefficients: fit.coefficients,
                dispersion: fit.dispersion,
            })
        })
        .collect();

    let test = |hypothesis| {
        let of_lineage = |(lineage, extents)| {
            SharedRegion::new(&model, pseudobulks, hypothesis, lineage, extents)
                .test_genes(&fits, tally.is_panel)
        };
        let (mut results, stretches): (Vec<_>, _) =
            extents.iter().enumerate().flat_map(of_lineage).unzip();
        set_fdr(&mut results);
        GeneTests { results, stretches }
    };
    GeneComparison {
        tests: hypotheses.iter().map(test).collect(),
        time: curves.grid.time,
        mean,
        margin,
    }
}

/// A row of the spline model, with its weight in each part of its lineage.
struct RegionRow {
    index: usize,
    weights: [f64; PARTS],
    /// The B-splines at [`SLOPE_STEP`] before and after it.
    neighbours: [Basis; 2],
}

/// The cells of one lineage at the pseudotimes where the conditions of a hypothesis have cells.
struct SharedRegion<'a> {
    model: &'a SplineModel<'a>,
    pseudobulks: &'a Pseudobulks,
    hypothesis: &'a Hypothesis,
    rows: Vec<RegionRow>,
    /// Per pseudobulk.
    cells: Vec<[f64; PARTS]>,
}

/// One gene's sums over a [`SharedRegion`].
struct GeneSums {
    /// Per pseudobulk.
    observed: Vec<[f64; PARTS]>,
    expected: Vec<[f64; PARTS]>,
    /// The change in the expected total if all cells were further along.
    slopes: [f64; PARTS],
    /// Of normalised values.
    squares: [f64; PARTS],
    dispersion: f64,
}

fn add_weighted(sums: &mut [f64; PARTS], weights: &[f64; PARTS], value: f64) {
    sums.iter_mut()
        .zip(weights)
        .for_each(|(sum, weight)| *sum += weight * value);
}

impl<'a> SharedRegion<'a> {
    fn new(
        model: &'a SplineModel<'a>,
        pseudobulks: &'a Pseudobulks,
        hypothesis: &'a Hypothesis,
        lineage: usize,
        extents: &Extents,
    ) -> Self {
        let (mut rows, mut cells) = (Vec::new(), vec![[0.0; PARTS]; pseudobulks.count()]);
        let of_lineage = model
            .rows
            .iter()
            .enumerate()
            .filter(|(_, row)| row.place.lineage == lineage);
        for (index, row) in of_lineage {
            let time = row.sums.timed / row.sums.exposure;
            let Some(axis) = &model.bins.axes[lineage] else {
                break;
            };
            if !extents.can_compare(hypothesis, time) {
                continue;
            }
            let mut weights = [0.0; PARTS];
            (row.basis.terms())
                .for_each(|(term, value)| weights[PART_OF_TERM[term % TERMS]] += value);
            add_weighted(&mut cells[row.place.batch], &weights, row.sums.cells);
            let neighbours = [-SLOPE_STEP, SLOPE_STEP].map(|step| {
                let basis = axis.basis(time + step * (axis.end - axis.start));
                Basis {
                    first: basis.first + lineage * TERMS,
                    ..basis
                }
            });
            rows.push(RegionRow {
                index,
                weights,
                neighbours,
            });
        }
        Self {
            model,
            pseudobulks,
            hypothesis,
            rows,
            cells,
        }
    }

    fn sum_gene(&self, gene: usize, curve: &CommonCurve) -> GeneSums {
        let zeros = vec![[0.0; PARTS]; self.cells.len()];
        let mut sums = GeneSums {
            observed: zeros.clone(),
            expected: zeros,
            slopes: [0.0; PARTS],
            squares: [0.0; PARTS],
            dispersion: curve.dispersion,
        };
        for RegionRow {
            index,
            weights,
            neighbours,
        } in &self.rows
        {
            let row = &self.model.rows[*index];
            let observed = self.model.bins.sums[[gene, row.bin]];
            let expected = self.model.predict_total(*index, &curve.coefficients);
            let [before, after] = neighbours.map(|basis| basis.dot(&curve.coefficients));
            let per_link = match self.model.bins.scale {
                Scale::Counts => expected,
                Scale::Normalised => row.sums.exposure,
            };
            add_weighted(
                &mut sums.observed[row.place.batch],
                weights,
                observed.total.into(),
            );
            add_weighted(&mut sums.squares, weights, observed.squares.into());
            add_weighted(&mut sums.expected[row.place.batch], weights, expected);
            add_weighted(&mut sums.slopes, weights, per_link * (after - before));
        }
        sums
    }

    /// Per gene, its result over the lineage by Simes's rule, and its best stretch.
    fn test_genes(
        &self,
        fits: &[Option<CommonCurve>],
        is_panel: bool,
    ) -> Vec<(TestResult, Option<Stretch>)> {
        let sum = |(gene, curve): (usize, &Option<CommonCurve>)| {
            checkpoint();
            Some(self.sum_gene(gene, curve.as_ref()?))
        };
        let sums: Vec<Option<GeneSums>> = fits.par_iter().enumerate().map(sum).collect();
        let test = |&stretch: &Stretch| self.test_stretch(&sums, stretch, is_panel);
        let by_stretch: Vec<Vec<TestResult>> = Stretch::ALL.par_iter().map(test).collect();
        let combine = |gene: usize| {
            let p_values = by_stretch.iter().map(|results| results[gene].p_value);
            let tested = p_values
                .clone()
                .enumerate()
                .filter(|(_, p_value)| !p_value.is_nan());
            let best = tested
                .min_by(|a, b| a.1.total_cmp(&b.1))
                .map_or(0, |(index, _)| index);
            let result = TestResult {
                p_value: combine_p_values(p_values),
                ..by_stretch[best][gene]
            };
            let is_estimated = !(result.effect.is_nan() && result.p_value.is_nan());
            (result, is_estimated.then_some(Stretch::ALL[best]))
        };
        (0..fits.len()).map(combine).collect()
    }

    fn test_stretch(
        &self,
        sums: &[Option<GeneSums>],
        stretch: Stretch,
        is_panel: bool,
    ) -> Vec<TestResult> {
        let scale = self.model.bins.scale;
        let cells = Vec::from_iter(self.cells.iter().map(|parts| stretch.sum_parts(parts)));
        let is_usable = self.pseudobulks.find_usable(&cells);
        let (mut genes, mut features, mut regressors) = (Vec::new(), Vec::new(), Vec::new());
        for (gene, own) in sums
            .iter()
            .enumerate()
            .filter(|_| is_usable.contains(&true))
        {
            if let Some((feature, terms)) = own
                .as_ref()
                .and_then(|own| self.describe_gene(own, stretch, &cells, &is_usable))
            {
                genes.push(gene);
                features.push(feature);
                regressors.extend(terms);
            }
        }
        if !is_panel && !genes.is_empty() {
            let shape = (genes.len(), regressors.len() / genes.len());
            let regressors = Array2::from_shape_vec(shape, regressors).expect("equal lengths");
            let imprecision = |(index, feature): (usize, &Feature)| match scale {
                Scale::Counts => average_variance(feature, self.hypothesis),
                // Every other gene, since the regression must cover all levels of expression.
                Scale::Normalised => (index % 2) as f64,
            };
            let imprecision = Vec::from_iter(features.iter().enumerate().map(imprecision));
            remove_common_shifts(
                &mut Vec::from_iter(&mut features),
                regressors.view(),
                &imprecision,
            );
        }
        let mut results = vec![TestResult::UNTESTED; sums.len()];
        let unit = if scale == Scale::Counts { LN_2 } else { 1.0 };
        for (gene, result) in genes
            .into_iter()
            .zip(test_features(&Vec::from_iter(&features), self.hypothesis))
        {
            results[gene] = TestResult {
                effect: result.effect / unit,
                ..result
            };
        }
        results
    }

    /// The gene's departures and its regressors for [`remove_common_shifts`], if it is expressed.
    fn describe_gene(
        &self,
        sums: &GeneSums,
        stretch: Stretch,
        cells: &[f64],
        is_usable: &[bool],
    ) -> Option<(Feature, Vec<f64>)> {
        let scale = self.model.bins.scale;
        let total = |all: &[[f64; PARTS]]| {
            all.iter()
                .map(|parts| stretch.sum_parts(parts))
                .sum::<f64>()
        };
        let (expected, cell_count) = (total(&sums.expected), cells.iter().sum::<f64>());
        let slopes = stretch.select_parts(&sums.slopes).iter();
        let regressors = match scale {
            Scale::Counts
                if expected >= MIN_EXPECTED_COUNT * self.pseudobulks.sample.count() as f64 =>
            {
                [1.0]
                    .into_iter()
                    .chain(slopes.map(|slope| slope / expected))
                    .collect()
            }
            // Depth biases a mean of logarithms by an amount that depends on the gene's level and
            // on its detection rate, which the first two moments approximate.
            Scale::Normalised if total(&sums.observed) != 0.0 => {
                let level = expected / cell_count;
                let rate =
                    total(&sums.observed).powi(2) / cell_count / stretch.sum_parts(&sums.squares);
                let of_level =
                    [1.0, level, level * level, rate, rate * rate, level * rate].into_iter();
                of_level
                    .chain(slopes.map(|slope| slope / cell_count))
                    .collect()
            }
            _ => return None,
        };
        let depart = |row: usize| {
            let [observed, expected] =
                [&sums.observed, &sums.expected].map(|all| stretch.sum_parts(&all[row]));
            match scale {
                _ if !is_usable[row] => Departure::MISSING,
                Scale::Counts => {
                    Departure::from_counts(observed, expected, sums.dispersion / cells[row])
                }
                Scale::Normalised => Departure {
                    value: ((observed - expected) / cells[row]) as f32,
                    variance: (sums.dispersion / cells[row]) as f32,
                },
            }
        };
        Some(((0..cells.len()).map(depart).collect(), regressors))
    }
}
