use ndarray::Array2;
use rand::Rng;
use rand_distr::Poisson;

use super::axis::{Axis, TERMS};
use super::comparison::{matching_lineage, Comparison};
use super::*;
use crate::matrix::Expression;
use crate::random::Seed;
use crate::testing::on_threads;

const CELLS: usize = 600;
const GENES: usize = 300;
const RISING: usize = 60;

fn time(cell: usize) -> f64 {
    cell as f64 / CELLS as f64
}

/// They part at 0.4, and the first takes four cells in five.
fn fork(trunk_fate: f64) -> Vec<Lineage> {
    let weight = |(cell, lineage): (usize, usize)| match (time(cell) < 0.4, lineage) {
        (true, 0) => trunk_fate,
        (true, _) => 1.0 - trunk_fate,
        _ => f64::from((cell % 5 == 0) == (lineage == 1)),
    };
    let times = Array2::from_shape_fn((CELLS, 2), |(cell, _)| time(cell));
    Lineage::all(
        times.view(),
        Array2::from_shape_fn((CELLS, 2), weight).view(),
    )
}

/// Every `stride`th cell is an anchor, and the matrix comes in blocks of `width` cells.
fn analyse(stride: usize, width: usize) -> Findings {
    let rng = &mut Seed(1).rng();
    let mut draw = |cell: usize, gene: usize| {
        let trend = if gene < RISING {
            3.0 * time(cell) - 1.5
        } else {
            0.0
        };
        rng.sample(Poisson::new((1.0 + (cell % 3) as f64) * trend.exp()).unwrap())
    };
    let counts: Vec<f64> = (0..CELLS * GENES)
        .map(|i| draw(i / GENES, i % GENES))
        .collect();
    let whole = Expression::dense(GENES, CELLS, &counts);
    let cells: Vec<usize> = (0..CELLS).step_by(stride).collect();
    let path = |cells: &[usize]| {
        vec![Lineage {
            time: cells.iter().map(|&cell| time(cell)).collect(),
            weight: vec![1.0; cells.len()],
        }]
    };
    let own = path(&cells);
    let anchors = Anchors {
        values: whole.of_cells(&cells),
        cells: cells.clone(),
    };
    let all: Vec<usize> = (0..CELLS).collect();
    let plan = TallyPlan {
        purpose: Purpose::Genes,
        scale: Scale::Counts,
        lineages: path(&all),
        batch: vec![0; CELLS],
        exposure: counts.chunks(GENES).map(|cell| cell.iter().sum()).collect(),
        covariates: Array2::zeros((CELLS, 0)),
        is_panel: false,
    };
    let mut tally = Tally::new(plan, &anchors).unwrap();
    for (block, cells) in counts.chunks(GENES * width).zip(all.chunks(width)) {
        let cells: Vec<_> = cells.iter().copied().map(Some).collect();
        tally
            .add(Expression::dense(GENES, cells.len(), block), &cells)
            .unwrap();
    }
    let mut backwards = own.clone();
    backwards[0].time.reverse();
    find_genes(
        &tally,
        Test::Along,
        &[(0, None)],
        &own,
        &[own.clone(), backwards],
    )
}

#[test]
fn rising_genes_are_found_in_cells_and_in_pools_and_falling_shares_are_not() {
    for stride in [1, 4] {
        let result = analyse(stride, CELLS).overall;
        for gene in &result[..RISING] {
            assert!(gene.fdr < 1e-6);
            assert_eq!(gene.change.unwrap().shape, Shape::Rising.into());
            assert_eq!(gene.agreement, 0.5, "a fit that runs backwards disagrees");
        }
        let false_alarms = result[RISING..].iter().filter(|gene| gene.p_value < 0.05);
        assert!((3..25).contains(&false_alarms.count()));
    }
}

#[test]
fn neither_threads_nor_blocks_change_a_result() {
    let one = on_threads(1, || analyse(4, CELLS));
    let three = on_threads(3, || analyse(4, 77));
    assert_eq!(one.overall, three.overall);
    assert_eq!(one.curves.mean, three.curves.mean);
}

#[test]
fn splines_follow_their_recursive_definition() {
    fn spline(knots: &[f64], term: usize, degree: usize, t: f64) -> f64 {
        if degree == 0 {
            return f64::from(knots[term] <= t && t < knots[term + 1]);
        }
        let ramp = |i: usize| (t - knots[i]) / (knots[i + degree] - knots[i]).max(1e-300);
        let lower = |i: usize| spline(knots, i, degree - 1, t);
        ramp(term) * lower(term) + (1.0 - ramp(term + 1)) * lower(term + 1)
    }
    let times: Vec<f64> = (0..CELLS).map(|cell| time(cell).powi(3)).collect();
    let axis = Axis::new(&times, &[1.0; CELLS]).unwrap();
    let inner = axis.knots();
    let knots = [&[inner[0]; 3][..], &inner, &[inner[inner.len() - 1]; 3]].concat();
    for &t in &times[..CELLS - 1] {
        let mut values = [0.0; TERMS];
        axis.basis(t).terms().for_each(|(term, b)| values[term] = b);
        assert!((0..TERMS).all(|term| (values[term] - spline(&knots, term, 3, t)).abs() < 1e-12));
    }
}

#[test]
fn the_branch_point_is_found_from_shared_weights_and_from_fates() {
    for trunk_fate in [0.5, 0.8] {
        for (test, versus) in [(Test::Between, Some(1)), (Test::Drivers, None)] {
            let comparisons = Comparison::list(test, &fork(trunk_fate), 0, versus).unwrap();
            assert!((comparisons[0].subject.branch.unwrap().time - 0.4).abs() < 0.01);
        }
    }
}

#[test]
fn a_rare_lineage_is_matched_by_its_own_cells() {
    let mut others = fork(0.95);
    others.reverse();
    assert_eq!(matching_lineage(&fork(0.5)[1], &others), 0);
    assert_eq!(matching_lineage(&fork(0.5)[0], &others), 1);
}
