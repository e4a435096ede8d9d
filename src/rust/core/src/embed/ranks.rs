//! A cell's ranks within each of several nested gene sets, from one sort of its non-zero values.

use crate::matrix::{Nonzero, Rows};

/// A cell's non-zero values in rising order: each one's bits, made to sort, above its column.
pub struct SortedCell(Vec<u64>);

const SIGN: u32 = 1 << 31;

/// A cell's ranks, centred and of length one, so that dot products are Spearman correlations.
/// They are all zero if its values are all equal.
#[derive(Default)]
pub struct UnitRanks {
    /// What the genes at zero share.
    pub base: f32,
    /// What the others add to that.
    pub above: Vec<Nonzero>,
    kept: Vec<u64>,
}

impl SortedCell {
    pub fn new(data: &dyn Rows, cell: usize, columns: usize) -> Self {
        let key = |entry: &Nonzero| {
            let bits = entry.value.to_bits();
            let rising = if entry.value < 0.0 {
                !bits
            } else {
                bits | SIGN
            };
            u64::from(rising) << 32 | u64::from(entry.column)
        };
        let mut keys: Vec<u64> = data.nonzeros(cell, columns).iter().map(key).collect();
        keys.sort_unstable();
        Self(keys)
    }

    /// Ranks the first `columns` genes. Ties share their mean rank.
    pub fn rank(&self, columns: usize, ranks: &mut UnitRanks) {
        let UnitRanks { base, above, kept } = ranks;
        kept.resize(self.0.len(), 0);
        let mut count = 0;
        for &key in &self.0 {
            kept[count] = key;
            count += usize::from((key as u32 as usize) < columns);
        }
        let kept = &kept[..count];
        let zeros = (columns - count) as f64;
        let negatives = kept.partition_point(|&key| key < u64::from(SIGN) << 32);
        let zero_rank = (negatives as f64 + (zeros - columns as f64) / 2.0) as f32;

        above.clear();
        let mut squares = zeros * f64::from(zero_rank).powi(2);
        for tied in kept.chunk_by(|a, b| a >> 32 == b >> 32) {
            let smaller = above.len() as f64 + if above.len() < negatives { 0.0 } else { zeros };
            let rank = smaller + (tied.len() as f64 - columns as f64) / 2.0;
            squares += tied.len() as f64 * rank * rank;
            let value = rank as f32 - zero_rank;
            tied.iter().for_each(|&key| {
                above.push(Nonzero {
                    column: key as u32,
                    value,
                })
            });
        }
        let scale = if squares > 0.0 {
            squares.sqrt().recip() as f32
        } else {
            0.0
        };
        *base = zero_rank * scale;
        above.iter_mut().for_each(|entry| entry.value *= scale);
    }
}

impl UnitRanks {
    pub fn write(&self, out: &mut [f32]) {
        out.fill(self.base);
        self.above
            .iter()
            .for_each(|entry| out[entry.column as usize] += entry.value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Seed;
    use crate::stats::average_ranks;
    use ndarray::{s, Array1};

    #[test]
    fn every_gene_set_has_its_own_average_ranks() {
        let data = Seed(1)
            .normal_matrix(20, 40)
            .mapv(|x| (1.5 * x).round() as f32);
        let mut ranks = UnitRanks::default();
        for (cell, columns) in (0..20).flat_map(|cell| [(cell, 2), (cell, 17), (cell, 40)]) {
            SortedCell::new(&data.view(), cell, 40).rank(columns, &mut ranks);
            let mut result = vec![f32::NAN; columns];
            ranks.write(&mut result);
            let plain = average_ranks(&data.slice(s![cell, ..columns]).to_vec());
            let centred = Array1::from(plain) - (columns + 1) as f64 / 2.0;
            let expected = &centred / centred.dot(&centred).sqrt().max(1e-9);
            assert!(result
                .iter()
                .zip(expected)
                .all(|(&a, b)| (f64::from(a) - b).abs() < 1e-6));
        }
    }
}
