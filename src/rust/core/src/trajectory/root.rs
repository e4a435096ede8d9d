//! Validates a root, and reroots a fitted trajectory. Each cell keeps its position on the tree.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::scale_pseudotime;
use crate::stats::{argmax, median, quantile, sorted};
use crate::{Error, Result};

/// A stretch under this share of the longest lineage is no lineage of its own.
const SHORTEST: f64 = 0.2;

/// Each of `distant_counts` is a number of cells of `root` that lie far from its other cells.
pub fn check_single_root(
    root: &[usize],
    mut distant_counts: impl Iterator<Item = usize>,
) -> Result<()> {
    if root.len() > 1 && distant_counts.any(|count| 3 * count > root.len()) {
        return Err(Error::Input(
            "The root's cells lie at two distant places on the trajectory, and only one start is \
             supported. Name the cells of one as `root`."
                .into(),
        ));
    }
    Ok(())
}

/// A method that takes no root may run its single lineage backwards. Returns the reversed
/// `pseudotime` if `root` is in its later half.
pub fn orient_pseudotime(pseudotime: ArrayView2<f64>, root: &[usize]) -> Option<Array2<f64>> {
    let times = pseudotime.column(0);
    let at_root = sorted(
        root.iter()
            .map(|&cell| times[cell])
            .filter(|time| !time.is_nan()),
    );
    let all = sorted(times.iter().copied().filter(|time| !time.is_nan()));
    let is_reversed = pseudotime.ncols() == 1
        && !at_root.is_empty()
        && quantile(&at_root, 0.5) > quantile(&all, 0.5);
    is_reversed.then(|| scale_pseudotime(all[all.len() - 1] - &pseudotime))
}

/// Both are cells x lineages, with NaN off a lineage. `None` if no cell of `root` is on one.
pub fn reroot(pseudotime: ArrayView2<f64>, root: &[usize]) -> Option<Array2<f64>> {
    let of = |lineage: usize, cells: &mut dyn Iterator<Item = usize>| {
        sorted(
            cells
                .map(|cell| pseudotime[[cell, lineage]])
                .filter(|time| !time.is_nan()),
        )
    };
    let (cells, lineages) = (0..pseudotime.nrows(), 0..pseudotime.ncols());
    let home = argmax(
        lineages
            .clone()
            .map(|l| of(l, &mut root.iter().copied()).len() as f64),
    );
    let at_root = Some(of(home, &mut root.iter().copied())).filter(|times| !times.is_empty())?;
    let length = |lineage: usize| {
        of(lineage, &mut cells.clone())
            .last()
            .copied()
            .unwrap_or(0.0)
    };
    let least = SHORTEST * lineages.clone().map(length).fold(0.0, f64::max);
    // A root at either end of its lineage stands for that end.
    let start = match [0.1, 0.9].map(|share| quantile(&at_root, share)) {
        [_, late] if length(home) - late < least => length(home),
        [early, _] if early < least => 0.0,
        _ => median(at_root),
    };

    let on_home = pseudotime.column(home);
    let towards = |lineage: usize| {
        let shared = of(
            lineage,
            &mut cells.clone().filter(|&cell| !on_home[cell].is_nan()),
        );
        let fork = if shared.is_empty() {
            0.0
        } else {
            quantile(&shared, 0.95)
        };
        let turn = if lineage == home {
            start
        } else {
            fork.min(start)
        };
        let time = |cell: usize| match (pseudotime[[cell, lineage]], on_home[cell]) {
            (own, _) if own >= turn => start - turn + own - turn,
            (_, back) if (turn..=start).contains(&back) => start - back,
            _ => f64::NAN,
        };
        cells.clone().map(time).collect::<Array1<f64>>()
    };
    let is_onward = |&lineage: &usize| lineage != home || start < length(home);
    let mut result: Vec<Array1<f64>> = lineages.filter(is_onward).map(towards).collect();
    if start > 0.0 {
        let mut back = on_home.mapv(|time| {
            if time <= start {
                start - time
            } else {
                f64::NAN
            }
        });
        // Early cells that only other lineages held lie on the way back too.
        for cell in cells.filter(|&cell| result.iter().all(|times| times[cell].is_nan())) {
            let own = pseudotime.row(cell).fold(f64::NAN, |a, &b| a.min(b));
            back[cell] = if back[cell].is_nan() {
                (start - own).abs()
            } else {
                back[cell]
            };
        }
        result.push(back);
    }
    ndarray::stack(
        Axis(1),
        &Vec::from_iter(result.iter().map(|array| array.view())),
    )
    .ok()
    .map(scale_pseudotime)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fork_is_walked_from_the_tip_of_a_branch() {
        // A stem of 100 cells, and two branches of 100 each.
        let pseudotime = Array2::from_shape_fn((300, 2), |(cell, lineage)| match cell / 100 {
            0 => cell as f64,
            branch if branch == lineage + 1 => (100 + cell % 100) as f64,
            _ => f64::NAN,
        });
        let result = reroot(pseudotime.view(), &[199]).unwrap();
        let result = 199.0 / result[[0, 1]] * result;
        assert_eq!(result.row(199).to_vec(), [0.0, 0.0]);
        assert!((result[[299, 0]] - 200.0).abs() < 12.0 && result[[299, 1]].is_nan());
        assert!((result[[100, 1]] - 99.0).abs() < 1e-9 && result[[0, 0]].is_nan());
    }
}
