//! Kendall's tau-b, and its form for zero-inflated data (Pimentel et al. 2015).
//!
//! A cell's distinct values become levels, and level 0 holds its zeros. Only genes above level 0
//! in both cells need their pairs counted; all other pairs follow from counts per level.

use ndarray::{Array1, ArrayView1, ArrayView2, ArrayViewMut1, ArrayViewMut2};

use super::Space;
use crate::matrix::{Entries, Expression};
use crate::runtime::checkpoint;
use crate::simd::vectorised;
use crate::stats::order;

#[derive(Clone, Copy)]
pub(super) enum Tau {
    B,
    ZeroInflated,
}

pub(super) struct Kendall<'a> {
    pub expression: Expression<'a>,
    pub tau: Tau,
}

fn pairs(count: i64) -> i64 {
    count * (count - 1) / 2
}

/// A cell's genes above its floor, which is zero unless the cell has negative values.
struct Levels {
    /// From the lowest value to the highest.
    genes: Vec<u32>,
    /// How many genes each level holds, from level 1.
    sizes: Vec<u32>,
    /// Pairs of all genes that differ in value.
    untied: i64,
}

impl Levels {
    fn new(expression: Expression, cell: usize) -> Self {
        let mut entries = Entries::of(expression, cell);
        let floor = entries.values.iter().copied().fold(0.0, f64::min);
        if floor < 0.0 {
            let mut values = vec![0.0; expression.genes()];
            let store = |gene: usize, value: f64| values[gene] = value;
            expression.cell(cell).for_each_stored(store);
            let above = (0..).zip(values).filter(|&(_, value)| value > floor);
            (entries.genes, entries.values) = above.unzip();
        }
        let rising = order(&entries.values);
        let levels = rising.chunk_by(|&a, &b| entries.values[a] == entries.values[b]);
        let sizes: Vec<u32> = levels.map(|level| level.len() as u32).collect();
        let genes = expression.genes() as i64;
        let tied: i64 = sizes.iter().map(|&size| pairs(size.into())).sum();
        Self {
            genes: rising.iter().map(|&at| entries.genes[at] as u32).collect(),
            untied: pairs(genes) - pairs(genes - rising.len() as i64) - tied,
            sizes,
        }
    }

    fn write_by_gene(&self, level_of: &mut [u32]) {
        level_of.fill(0);
        let mut genes = self.genes.iter();
        for (level, &size) in (1..).zip(&self.sizes) {
            let members = genes.by_ref().take(size as usize);
            members.for_each(|&gene| level_of[gene as usize] = level);
        }
    }
}

const DIGIT_BITS: usize = 4;
const RADIX: usize = 1 << DIGIT_BITS;

/// Row `d` holds the sign of `lane - d`.
const SIGNS: [[i32; RADIX]; RADIX] = {
    let mut signs = [[0; RADIX]; RADIX];
    let mut at = 0;
    while at < RADIX * RADIX {
        signs[at / RADIX][at % RADIX] = ((at % RADIX) as i32 - (at / RADIX) as i32).signum();
        at += 1;
    }
    signs
};

/// For any level, how many inserted levels lie below it less how many lie above. It has a tier
/// per hexadecimal digit, so that an insertion is one vector addition per tier.
struct Balance {
    tiers: Vec<Vec<[i32; RADIX]>>,
}

impl Balance {
    fn new(highest: usize) -> Self {
        let digits = highest.max(1).ilog2() as usize / DIGIT_BITS + 1;
        let tier = |digit: usize| vec![[0; RADIX]; (highest >> (DIGIT_BITS * digit)) / RADIX + 1];
        Self {
            tiers: (0..digits).map(tier).collect(),
        }
    }

    /// The balance of each of `levels`, summed, and then inserts them.
    #[inline(always)]
    fn score_and_insert(&mut self, levels: &[u32]) -> i64 {
        let mut score = 0;
        for (digit, tier) in self.tiers.iter_mut().enumerate() {
            let shift = DIGIT_BITS * digit;
            for &level in levels {
                score += i64::from(tier.as_flattened()[level as usize >> shift]);
            }
            for &level in levels {
                let at = level as usize >> shift;
                let (node, signs) = (tier[at / RADIX], SIGNS[at % RADIX]);
                tier[at / RADIX] = std::array::from_fn(|lane| node[lane] + signs[lane]);
            }
        }
        score
    }

    fn clear(&mut self) {
        self.tiers.iter_mut().for_each(|tier| tier.fill([0; RADIX]));
    }
}

/// In one cell, how the genes that both cells express compare with those that only it does.
#[derive(Default)]
struct Side {
    own: i64,
    /// Pairs of a shared and an own gene, by which is the higher.
    shared_higher: i64,
    own_higher: i64,
    /// Pairs of shared genes with the same value.
    shared_tied: i64,
}

impl Side {
    #[inline(always)]
    fn new(sizes: &[u32], shared_by_level: &[u32]) -> Self {
        let (mut side, mut shared_below) = (Self::default(), 0);
        for (&size, &shared) in sizes.iter().zip(shared_by_level) {
            let (own, shared) = (i64::from(size - shared), i64::from(shared));
            side.shared_higher += shared * side.own;
            side.own_higher += own * shared_below;
            side.shared_tied += pairs(shared);
            side.own += own;
            shared_below += shared;
        }
        side
    }
}

/// One cell, laid out to be compared with many.
struct Reference {
    levels: Levels,
    level_of: Vec<u32>,
    balance: Balance,
    /// Scratch: this cell's levels for the shared genes, and their counts per level of each cell.
    shared: Vec<u32>,
    shared_here: Vec<u32>,
    shared_there: Vec<u32>,
}

impl Reference {
    fn new(expression: Expression, cell: usize) -> Self {
        let levels = Levels::new(expression, cell);
        let mut level_of = vec![0; expression.genes()];
        levels.write_by_gene(&mut level_of);
        Self {
            level_of,
            balance: Balance::new(levels.sizes.len()),
            shared: vec![0; levels.genes.len() + 1],
            shared_here: vec![0; levels.sizes.len()],
            shared_there: Vec::new(),
            levels,
        }
    }

    fn correlate(&mut self, others: &[Levels], tau: Tau, mut out: ArrayViewMut1<f64>) {
        checkpoint();
        vectorised(
            #[inline(always)]
            || {
                for (out, other) in out.iter_mut().zip(others) {
                    *out = self.correlation(other, tau);
                }
            },
        );
    }

    #[inline(always)]
    fn correlation(&mut self, other: &Levels, tau: Tau) -> f64 {
        self.balance.clear();
        self.shared_here.fill(0);
        self.shared_there.clear();
        let (level_of, shared) = (&self.level_of[..], &mut self.shared[..]);
        let (mut genes, mut both, mut among_shared) = (&other.genes[..], 0, 0);
        for &size in &other.sizes {
            let (tied, higher) = genes.split_at(size as usize);
            let mut result = 0;
            for &gene in tied {
                let level = level_of[gene as usize];
                shared[result] = level;
                result += usize::from(level != 0);
            }
            for &level in &shared[..result] {
                self.shared_here[level as usize - 1] += 1;
            }
            among_shared += self.balance.score_and_insert(&shared[..result]);
            self.shared_there.push(result as u32);
            both += result as i64;
            genes = higher;
        }

        let a = Side::new(&self.levels.sizes, &self.shared_here);
        let b = Side::new(&other.sizes, &self.shared_there);
        let genes = level_of.len() as i64;
        let by_detection = both * (genes - both - a.own - b.own) - a.own * b.own;
        let tau_b = |score: i64, untied_a: i64, untied_b: i64| {
            score as f64 / (untied_a as f64 * untied_b as f64).sqrt().max(1.0)
        };
        match tau {
            Tau::B => {
                let mixed = a.shared_higher - a.own_higher + b.shared_higher - b.own_higher;
                let score = among_shared + by_detection + mixed;
                tau_b(score, self.levels.untied, other.untied)
            }
            Tau::ZeroInflated => {
                let untied = |side: &Side| pairs(both) - side.shared_tied;
                let within = tau_b(among_shared, untied(&a), untied(&b));
                let mixed = both * (a.own + b.own) - 2 * (a.own_higher + b.own_higher);
                let score = (both * both) as f64 * within + (2 * (by_detection + mixed)) as f64;
                score / (genes * genes) as f64
            }
        }
    }
}

/// Orders of the same items, sorted once for comparison with many others.
pub struct Orderings(Vec<Levels>);

impl Orderings {
    /// One in each row.
    pub fn new(rows: ArrayView2<f64>) -> Self {
        let levels =
            |row: ArrayView1<f64>| Levels::new(Expression::dense(row.len(), 1, &row.to_vec()), 0);
        Self(rows.outer_iter().map(levels).collect())
    }

    /// Kendall's tau-b of `other` with each.
    pub fn taus(&self, other: ArrayView1<f64>) -> Array1<f64> {
        let mut taus = Array1::zeros(self.0.len());
        let mut reference = Reference::new(Expression::dense(other.len(), 1, &other.to_vec()), 0);
        reference.correlate(&self.0, Tau::B, taus.view_mut());
        taus
    }
}

impl Space for Kendall<'_> {
    fn cells(&self) -> usize {
        self.expression.cells()
    }

    fn block(&self, rows: &[usize], columns: &[usize], mut out: ArrayViewMut2<f64>) {
        let levels = |&cell: &usize| {
            checkpoint();
            Levels::new(self.expression, cell)
        };
        let others: Vec<Levels> = columns.iter().map(levels).collect();
        for (mut line, &cell) in out.outer_iter_mut().zip(rows) {
            Reference::new(self.expression, cell).correlate(&others, self.tau, line.view_mut());
            line.mapv_inplace(|tau| 1.0 - tau);
        }
    }
}
