//! The smooth term that a comparison tests, on the pools of one fold.
//!
//! It is a few waves of position, which are the components of a smoothing spline, with less weight
//! the more they turn. Every column is multiplied by the roots of the pools' weights.

use std::f64::consts::PI;
use std::ops::Range;

use ndarray::{s, ArrayView1};

use super::comparison::{Comparison, Member};
use super::pools::Pools;
use super::score::{term_weight, TERMS};
use crate::simd::dot;

const BETWEEN_TERMS: usize = 4;
/// A difference between lineages grows from nothing, so its waves are sines. They start this far
/// before the branch point, which is not known exactly.
const HEAD_START: f64 = 0.15;
/// Cosines for the trend that two lineages share.
const SHARED_TERMS: usize = 5;
/// Just after a branch point there is less room to turn, for that trend and for the difference.
const EARLY_TERMS: usize = 2;

pub struct Row {
    pub pool: usize,
    pub root: f32,
    /// What turns the pool's total into its mean, times the root.
    pub factor: f32,
    /// A residual is smaller than its error by what was fitted to it (MacKinnon and White 1985).
    pub inflation: f32,
    /// As columns they are orthogonal, and clear of the batches and the nuisance.
    pub terms: [f32; TERMS],
}

pub struct Design {
    pub rows: Vec<Row>,
    /// The rows of each batch.
    pub batches: Vec<Range<usize>>,
    /// Orthonormal columns, clear of the batches.
    pub nuisance: Vec<Vec<f32>>,
    /// The score's covariance per unit of squared residuals, if all cells are equally noisy.
    pub even_covariance: [[f64; TERMS]; TERMS],
}

impl Design {
    pub fn new(all: &Pools, comparison: &Comparison, fold: usize) -> Self {
        let neighbours = all.held_out.views[fold].neighbours.outer_iter().enumerate();
        let (pools, members): (Vec<usize>, Vec<Member>) = neighbours
            .filter(|&(pool, _)| all.weight[[fold, pool]] > 0.0)
            .filter_map(|(pool, own)| Some((pool, held_out_member(&comparison.members, own)?)))
            .unzip();
        let sizes: Vec<f64> = pools.iter().map(|&p| all.weight[[fold, p]]).collect();
        let before = |anchor: usize| pools.partition_point(|&pool| pool < anchor);
        let batches = all.batches.iter().map(|b| before(b.start)..before(b.end));
        let root = |(member, size): (&Member, &f64)| (member.weight * size).sqrt();
        let mut columns = Columns {
            roots: members.iter().zip(&sizes).map(root).collect(),
            batches: batches.filter(|rows| !rows.is_empty()).collect(),
            columns: Vec::new(),
        };

        for sums in all.covariate_sums.slice(s![fold, .., ..]).columns() {
            columns.push(|row| sums[pools[row]] / sizes[row]);
        }
        let cosines: Vec<_> = members.iter().map(|m| cosines(PI * m.position)).collect();
        let is_between = comparison.subject.branch.is_some();
        let (shared, differing) = match comparison.subject.branch {
            Some(branch) if branch.early => (EARLY_TERMS, EARLY_TERMS),
            _ => (SHARED_TERMS, BETWEEN_TERMS),
        };
        if is_between {
            (0..shared).for_each(|term| columns.push(|row| cosines[row][term]));
        }
        let known = columns.columns.len();
        if is_between {
            let angle = |m: &Member| PI * (HEAD_START + (1.0 - HEAD_START) * m.position);
            let sines: Vec<_> = members.iter().map(|m| half_sines(angle(m))).collect();
            (0..differing).for_each(|term| columns.push(|r| members[r].side * sines[r][term]));
        } else {
            (0..TERMS).for_each(|term| columns.push(|row| cosines[row][term]));
        }

        let (nuisance, tested) = columns.columns.split_at(known);
        let weights: [f64; TERMS] = std::array::from_fn(|term| term_weight(term).sqrt());
        let mut rows = Vec::with_capacity(pools.len());
        for batch in &columns.batches {
            let roots = &columns.roots[batch.clone()];
            let total = dot(roots, roots);
            rows.extend(batch.clone().zip(roots).map(|(row, root)| {
                let fitted =
                    root * root / total + nuisance.iter().map(|c| c[row] * c[row]).sum::<f64>();
                let term = |term: usize| tested.get(term).map_or(0.0, |c| c[row] * weights[term]);
                Row {
                    pool: pools[row],
                    root: *root as f32,
                    factor: (root / sizes[row]) as f32,
                    inflation: (1.0 - fitted).max(0.05).sqrt().recip() as f32,
                    terms: std::array::from_fn(|index| term(index) as f32),
                }
            }));
        }
        let total_weight: f64 = members.iter().map(|member| member.weight).sum();
        let covariance = |i: usize, j: usize| {
            let part = |(row, member): (&Row, &Member)| {
                member.weight * f64::from(row.terms[i] * row.terms[j])
            };
            rows.iter().zip(&members).map(part).sum::<f64>() / total_weight
        };
        let even_covariance = std::array::from_fn(|i| std::array::from_fn(|j| covariance(i, j)));
        let single = |column: &Vec<f64>| column.iter().map(|&value| value as f32).collect();
        Self {
            rows,
            even_covariance,
            nuisance: nuisance.iter().map(single).collect(),
            batches: columns.batches,
        }
    }
}

/// A pool's part in the comparison, as its neighbours have it. `None` unless most take part.
fn held_out_member(members: &[Member], neighbours: ArrayView1<u32>) -> Option<Member> {
    let (mut sums, mut taking_part) = (Member::default(), 0);
    for &neighbour in neighbours {
        let member = members[neighbour as usize];
        sums.weight += member.weight;
        sums.position += member.weight * member.position;
        sums.side += member.weight * member.side;
        taking_part += usize::from(member.weight > 0.0);
    }
    (2 * taking_part > neighbours.len()).then(|| Member {
        weight: sums.weight / neighbours.len() as f64,
        position: sums.position / sums.weight,
        side: sums.side / sums.weight,
    })
}

/// Of one, two and more times `angle`.
fn cosines(angle: f64) -> [f64; TERMS] {
    let cosine = angle.cos();
    continue_wave(cosine, [1.0, cosine])
}

/// Of a half, one and a half and more times `angle`.
fn half_sines(angle: f64) -> [f64; TERMS] {
    let sine = (angle / 2.0).sin();
    continue_wave(1.0 - 2.0 * sine * sine, [-sine, sine])
}

/// Chebyshev's recurrence, for a wave sampled at steps of an angle with this `cosine`.
fn continue_wave(cosine: f64, [mut before, mut next]: [f64; 2]) -> [f64; TERMS] {
    std::array::from_fn(|_| {
        (before, next) = (next, 2.0 * cosine * next - before);
        before
    })
}

/// Orthonormal columns that are clear of every batch's level, which so needs no column.
struct Columns {
    roots: Vec<f64>,
    batches: Vec<Range<usize>>,
    columns: Vec<Vec<f64>>,
}

impl Columns {
    /// Adds what is new in `value`, if anything is.
    fn push(&mut self, value: impl Fn(usize) -> f64) {
        let roots = self.roots.iter().enumerate();
        let mut column: Vec<f64> = roots.map(|(row, root)| root * value(row)).collect();
        let whole = dot(&column, &column);
        for batch in &self.batches {
            clear(&mut column[batch.clone()], &self.roots[batch.clone()]);
        }
        self.columns
            .iter()
            .for_each(|known| clear(&mut column, known));
        let rest = dot(&column, &column);
        if rest > 1e-10 * whole {
            let scale = rest.sqrt().recip();
            self.columns
                .push(column.iter().map(|v| v * scale).collect());
        }
    }
}

fn clear(column: &mut [f64], of: &[f64]) {
    let slope = dot(column, of) / dot(of, of);
    column.iter_mut().zip(of).for_each(|(v, o)| *v -= slope * o);
}
