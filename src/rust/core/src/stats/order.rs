//! Sorting, ranks and quantiles.

pub fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// Positions from the smallest value to the largest. Ties keep their order.
pub fn order(values: &[f64]) -> Vec<usize> {
    let mut keyed = Vec::from_iter(values.iter().map(|&value| sort_key(value)).zip(0..));
    keyed.sort_unstable();
    keyed.into_iter().map(|(_, position)| position).collect()
}

/// Sorts as the value does, with a cheaper comparison.
fn sort_key(value: f64) -> i64 {
    let bits = value.to_bits() as i64;
    bits ^ ((bits >> 63) & i64::MAX)
}

/// The median of the absolute `deviations`, scaled to a normal distribution's standard deviation.
pub fn mad(deviations: impl Iterator<Item = f64>) -> f64 {
    1.4826 * median(deviations.map(f64::abs))
}

/// The position of the first of the smallest values, of which there must be some.
pub fn argmin(values: impl IntoIterator<Item = f64>) -> usize {
    let result = values
        .into_iter()
        .enumerate()
        .min_by(|a, b| a.1.total_cmp(&b.1));
    result.expect("some values").0
}

pub fn argmax(values: impl IntoIterator<Item = f64>) -> usize {
    argmin(values.into_iter().map(|value| -value))
}

/// R's default quantile (type 7) of sorted, non-empty values.
pub fn quantile(sorted: &[f64], probability: f64) -> f64 {
    let position = probability * (sorted.len() - 1) as f64;
    let (below, above) = (
        sorted[position.floor() as usize],
        sorted[position.ceil() as usize],
    );
    if below == above {
        return below;
    }
    (1.0 - position.fract()) * below + position.fract() * above
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    let (middle, is_odd) = (values.len() / 2, values.len() % 2 == 1);
    let (lower, &mut above, _) = values.select_nth_unstable_by(middle, f64::total_cmp);
    match lower.iter().copied().max_by(f64::total_cmp) {
        Some(below) if !is_odd => quantile(&[below, above], 0.5),
        _ => above,
    }
}

/// Ranks from 1, with ties sharing their mean. Zeros, most of a count matrix, skip the sort.
pub fn average_ranks<T: Copy + Into<f64>>(values: &[T]) -> Vec<f64> {
    struct Entry {
        key: i64,
        position: u32,
    }
    let entry = |(position, &value): (usize, &T)| Entry {
        key: sort_key(value.into() + 0.0),
        position: position as u32,
    };
    let mut entries = Vec::with_capacity(values.len());
    entries.extend(values.iter().enumerate().map(entry).filter(|e| e.key != 0));
    entries.sort_unstable_by_key(|e| e.key);

    let zeros = values.len() - entries.len();
    let negatives = entries.partition_point(|e| e.key < 0);
    let mut ranks = vec![negatives as f64 + (zeros + 1) as f64 / 2.0; values.len()];
    let mut before = 0;
    for tied in entries.chunk_by(|a, b| a.key == b.key) {
        let smaller = before + if tied[0].key > 0 { zeros } else { 0 };
        let rank = smaller as f64 + (tied.len() + 1) as f64 / 2.0;
        tied.iter().for_each(|e| ranks[e.position as usize] = rank);
        before += tied.len();
    }
    ranks
}

/// Ranks from 0 to 1. NaN, a cell that the ordering does not place, takes the middle.
pub fn unit_ranks(values: &[f64]) -> ndarray::Array1<f64> {
    let placed: Vec<f64> = values
        .iter()
        .copied()
        .filter(|value| !value.is_nan())
        .collect();
    let mut ranks = average_ranks(&placed)
        .into_iter()
        .map(|rank| (rank - 0.5) / placed.len() as f64);
    values
        .iter()
        .map(|value| {
            if value.is_nan() {
                0.5
            } else {
                ranks.next().expect("one per value")
            }
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Seed;

    #[test]
    fn ranks_match_counting() {
        for seed in 0..20 {
            let values: Vec<f64> = Seed(seed)
                .normal_matrix(1, 30)
                .iter()
                .map(|v| v.round())
                .collect();
            let count =
                |keep: &dyn Fn(f64) -> bool| values.iter().filter(|&&v| keep(v)).count() as f64;
            let rank = |&x: &f64| count(&|v| v < x) + (count(&|v| v == x) + 1.0) / 2.0;
            assert_eq!(
                average_ranks(&values),
                values.iter().map(rank).collect::<Vec<_>>()
            );
        }
    }

    #[test]
    fn quantiles_interpolate() {
        assert_eq!(quantile(&[1.0, 2.0, 4.0, 8.0], 0.25), 1.75);
        assert_eq!(median([8.0, 1.0, 4.0, 2.0]), 3.0);
    }
}
