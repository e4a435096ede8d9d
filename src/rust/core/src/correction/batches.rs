//! Aligns batches by mutual nearest neighbours (Haghverdi et al. 2018).
//!
//! Only cells with a counterpart set the shift, so batches may differ in their mix. A pair counts
//! only if it lies much as the closest pairs do, so a type that one batch lacks stays apart.

use ndarray::{s, Array1, Array2, ArrayView1, ArrayView2, Axis};

use super::TimeRanges;
use crate::cluster::Partition;
use crate::graph::smooth_points;
use crate::neighbors::{nearest, nearest_across, Search};
use crate::stats::{argmax, argmin, median, quantile, sorted};
use crate::Params;

const MIN_CELLS: usize = 6;
const COMMON_ROUNDS: usize = 6;
const LOCAL_ROUNDS: usize = 4;

/// Moves each batch onto those before it, from the largest on to ever more distant ones. Cells are
/// matched in the first `signal` columns, and only at time points that both sides have: a shift
/// estimated across time points would remove the change over time.
pub fn align_batches(
    points: &mut Array2<f64>,
    batches: &Partition,
    time_points: Option<&[Option<usize>]>,
    signal: usize,
    params: &Params,
) {
    let (members, centres) = (batches.members(), batches.centres(points.view()));
    let ranges = TimeRanges::new(batches, time_points);
    let mut pending: Vec<usize> = (0..members.len()).collect();
    let mut aligned: Vec<usize> = Vec::new();
    let mut distances = vec![f64::INFINITY; members.len()];
    while !pending.is_empty() {
        let closest = argmin(pending.iter().map(|&batch| distances[batch]));
        let batch = pending.remove(match distances[pending[closest]].is_finite() {
            true => closest,
            false => argmax(pending.iter().map(|&batch| members[batch].len() as f64)),
        });
        let cells = &members[batch];
        let mut reference =
            Vec::from_iter(aligned.iter().flat_map(|&other| &members[other]).copied());
        reference.retain(|&cell| ranges.covers_cell(batch, cell));
        reference.sort_unstable();
        let mut matched = cells.clone();
        matched.retain(|&cell| aligned.iter().any(|&other| ranges.covers_cell(other, cell)));
        if matched.len().min(reference.len()) >= MIN_CELLS {
            reference.truncate(params.max_mnn_cells);
            let reference = points.select(Axis(0), &reference);
            align_to_reference(points, cells, &matched, reference.view(), signal, params);
        }
        aligned.push(batch);
        for &other in pending
            .iter()
            .filter(|&&other| ranges.overlap(batch, other))
        {
            let distance = (&centres.row(other) - &centres.row(batch)).pow2().sum();
            distances[other] = distances[other].min(distance);
        }
    }
}

/// Moves the rows `cells` of `points` onto `reference`. `matched` lists those that may have a
/// counterpart. Both it and `reference` are in random order.
pub fn align_to_reference(
    points: &mut Array2<f64>,
    cells: &[usize],
    matched: &[usize],
    reference: ArrayView2<f64>,
    signal: usize,
    params: &Params,
) {
    let reference = reference
        .slice(s![..reference.nrows().min(params.max_mnn_cells), ..])
        .to_owned();
    let own = points.select(Axis(0), &matched[..matched.len().min(params.max_mnn_cells)]);
    let [reference, own] = [reference, own].map(|points| Side::new(points, signal, params));
    let shifts = batch_shifts(&reference, &own, points.select(Axis(0), cells).view());
    for (&cell, shift) in cells.iter().zip(shifts.outer_iter()) {
        points.row_mut(cell).scaled_add(-1.0, &shift);
    }
}

/// The cells of one batch that are matched.
struct Side<'a> {
    params: &'a Params,
    points: Array2<f64>,
    /// With little noise left, so that the offset of a pair can be judged.
    smooth: Array2<f64>,
    /// How far a cell's neighbours reach.
    radius: f64,
    signal: usize,
}

impl<'a> Side<'a> {
    fn new(points: Array2<f64>, signal: usize, params: &'a Params) -> Self {
        let count = params.mnn_neighbor_count.min(points.nrows() / 3);
        let near = nearest(points.slice(s![.., ..signal]), count, Search::Exact);
        Self {
            smooth: smooth_points(points.view(), near.index.view()),
            radius: median(near.distance.column(count - 1).iter().copied()).max(1e-12),
            points,
            signal,
            params,
        }
    }
}

#[derive(Clone, Copy)]
struct Pair {
    own: usize,
    reference: usize,
    distance: f64,
}

fn mutual_pairs(own: &Array2<f64>, reference: &Array2<f64>, side: &Side) -> Vec<Pair> {
    let count = side
        .params
        .mnn_neighbor_count
        .min(own.nrows().min(reference.nrows()) / 3);
    let [own, reference] = [own, reference].map(|points| points.slice(s![.., ..side.signal]));
    let there = nearest_across(reference, own, count);
    let back = nearest_across(own, reference, count).index;
    let pair = |((own, rank), &other): ((usize, usize), &u32)| Pair {
        own,
        reference: other as usize,
        distance: there.distance[[own, rank]],
    };
    let is_mutual = |pair: &Pair| {
        back.row(pair.reference)
            .iter()
            .any(|&c| c as usize == pair.own)
    };
    there
        .index
        .indexed_iter()
        .map(pair)
        .filter(is_mutual)
        .collect()
}

/// The one shift that lays most of `own` on `reference`, by iterating on the closest pairs.
fn common_shift(reference: &Side, own: &Side) -> Array1<f64> {
    let mut shift = Array1::zeros(own.points.ncols());
    for round in 0..COMMON_ROUNDS {
        let pairs = mutual_pairs(&(&own.smooth - &shift), &reference.smooth, own);
        if pairs.is_empty() {
            break;
        }
        let squares = sorted(pairs.iter().map(|pair| pair.distance.powi(2)));
        // At first every distance holds the whole shift.
        let scale = quantile(&squares, 0.25) - if round == 0 { squares[0] } else { 0.0 };
        let mut total = 0.0;
        shift.fill(0.0);
        for pair in pairs {
            let weight = (-2.0 * (pair.distance.powi(2) - squares[0]) / scale.max(1e-24)).exp();
            shift.scaled_add(weight, &own.smooth.row(pair.own));
            shift.scaled_add(-weight, &reference.smooth.row(pair.reference));
            total += weight;
        }
        shift /= total;
    }
    shift
}

/// A shift for each of `cells`, the whole of the batch that `own` stands for.
fn batch_shifts(reference: &Side, own: &Side, cells: ArrayView2<f64>) -> Array2<f64> {
    let common = common_shift(reference, own);
    let (size, radius) = (common.dot(&common).sqrt(), own.radius.max(reference.radius));
    // Types feel a batch more or less strongly, so a difference along its shift counts little.
    let axis = &common / size.max(1e-12);
    let squash = 1.0 - radius / radius.hypot(3.0 * size);
    let flatten = |points: Array2<f64>| {
        let along = points.dot(&axis).insert_axis(Axis(1)) * squash;
        points - along * &axis
    };
    let length = |offset: ArrayView1<f64>| offset.slice(s![..own.signal]).pow2().sum().sqrt();
    let flat_reference = flatten(reference.points.clone());
    let (own_smooth, reference_smooth) = (
        flatten(&own.smooth - &common),
        flatten(reference.smooth.clone()),
    );
    let misfit =
        |p: &Pair| length((&own_smooth.row(p.own) - &reference_smooth.row(p.reference)).view());

    let mut local = Array2::zeros(own.points.dim());
    for round in 1..=LOCAL_ROUNDS {
        let moved = flatten(&own.points - &common - &local);
        let mut pairs = mutual_pairs(&moved, &flat_reference, own);
        let is_plain =
            |pair: &Pair| misfit(pair) <= radius.hypot(own.params.mnn_shift_tolerance * size);
        let plain: Vec<usize> = pairs
            .iter()
            .filter(|p| is_plain(p))
            .map(|p| p.reference)
            .collect();
        let centre = reference.smooth.select(Axis(0), &plain).mean_axis(Axis(0));
        pairs.retain(|pair| {
            let far = |centre: &Array1<f64>| {
                let here = &own.smooth.row(pair.own) - &common - centre;
                length(here.view()).min(length(
                    (&reference.smooth.row(pair.reference) - centre).view(),
                ))
            };
            is_plain(pair)
                || centre
                    .as_ref()
                    .is_some_and(|c| misfit(pair) <= own.params.mnn_response_tolerance * far(c))
        });
        let targets = if round == LOCAL_ROUNDS {
            cells.view()
        } else {
            own.points.view()
        };
        local = local_shifts(reference, own, &pairs, &common, targets);
    }
    local + common
}

/// What the pairs near each of `cells` add to the common shift. It fades where there are none.
fn local_shifts(
    reference: &Side,
    own: &Side,
    pairs: &[Pair],
    common: &Array1<f64>,
    cells: ArrayView2<f64>,
) -> Array2<f64> {
    let mut shifts = Array2::zeros(cells.dim());
    let by_cell: Vec<&[Pair]> = pairs.chunk_by(|a, b| a.own == b.own).collect();
    if by_cell.len() < MIN_CELLS {
        return shifts;
    }
    let anchors = Vec::from_iter(by_cell.iter().map(|pairs| pairs[0].own));
    let anchors = own.points.select(Axis(0), &anchors);
    let mut offsets = &anchors - common;
    for (mut offset, pairs) in offsets.outer_iter_mut().zip(by_cell) {
        for pair in pairs {
            offset.scaled_add(
                -1.0 / pairs.len() as f64,
                &reference.points.row(pair.reference),
            );
        }
    }
    let signal = s![.., ..own.signal];
    let near = nearest_across(
        anchors.slice(signal),
        cells.slice(signal),
        own.params.mnn_smoothing_count,
    );
    for (cell, mut shift) in shifts.outer_iter_mut().enumerate() {
        let mut total = 1.0;
        for (&anchor, distance) in near.index.row(cell).iter().zip(near.distance.row(cell)) {
            let weight = (-(distance / (1.5 * own.radius)).powi(2)).exp();
            shift.scaled_add(weight, &offsets.row(anchor as usize));
            total += weight;
        }
        shift /= total;
    }
    shifts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Seed;

    #[test]
    fn a_shared_type_is_joined_and_unshared_ones_stay_apart() {
        for seed in 0..5 {
            // Types 0 and 1 in one batch, and types 1 and 2 in the other.
            let (types, batches) = ([0, 1, 1, 2], [0, 0, 1, 1]);
            let mut points = Seed(seed).normal_matrix(400, 8);
            for (cell, mut point) in points.outer_iter_mut().enumerate() {
                point[types[cell % 4]] += 10.0;
                point[3] += 6.0 * (1 + seed) as f64 * batches[cell % 4] as f64;
            }
            align_batches(
                &mut points,
                &Partition::new((0..400).map(|c| batches[c % 4])),
                None,
                8,
                &Params::default(),
            );
            let centres = Partition::new((0..400).map(|cell| cell % 4)).centres(points.view());
            let apart = |a, b| (&centres.row(a) - &centres.row(b)).pow2().sum().sqrt();
            assert!(apart(1, 2) < 1.0, "{}", apart(1, 2));
            assert!(apart(0, 3) > 13.0, "{}", apart(0, 3));
        }
    }

    #[test]
    fn a_pooled_batch_links_batches_of_single_time_points_and_keeps_time() {
        for seed in 0..5 {
            // Batches 0 to 2 hold one time point each, and batch 3 holds all three.
            let stage_of = |cell: usize| cell % 3;
            let batch_of = |cell: usize| if cell % 6 < 3 { cell % 3 } else { 3 };
            let mut points = Seed(seed).normal_matrix(600, 8);
            for (cell, mut point) in points.outer_iter_mut().enumerate() {
                point[0] += 8.0 * stage_of(cell) as f64;
                point[1 + batch_of(cell)] += 5.0;
            }
            let time_points = Vec::from_iter((0..600).map(|cell| Some(stage_of(cell))));
            let batches = Partition::new((0..600).map(batch_of));
            align_batches(
                &mut points,
                &batches,
                Some(&time_points),
                8,
                &Params::default(),
            );
            let centres = Partition::new((0..600).map(|cell| cell % 6)).centres(points.view());
            let distance = |a, b| (&centres.row(a) - &centres.row(b)).pow2().sum().sqrt();
            assert!((0..3).all(|stage| distance(stage, stage + 3) < 1.5));
            assert!((distance(0, 2) - 16.0).abs() < 1.5, "{}", distance(0, 2));
        }
    }
}
