//! Gaussian-mixture clusters, with their number and form chosen by BIC (Fraley and Raftery 2002).

use ndarray::{ArrayView2, Axis};
use rayon::prelude::*;

use super::mixture_cells::Cells;
use super::mixture_em::Mixture;
use super::mixture_model::{Form, Model};
use super::{kmeans, Partition};
use crate::geometry::{take_rows, Moments};
use crate::random::Seed;

/// On many more cells, BIC asks for every component allowed, whatever the shape. The surplus ones
/// lie side by side, and a trajectory through them grows false branches.
const MAX_FITTED_CELLS: usize = 1000;
const KMEANS_STARTS: usize = 2;
/// A model is given up after this many sizes in a row that do not improve its BIC.
const PATIENCE: usize = 2;
/// Models this close to the best BIC may still win once they have converged.
const FINALIST_MARGIN: f64 = 15.0;
const CELLS_PER_TASK: usize = 4096;

/// The same points always give the same clusters.
pub fn mixture_clusters(points: ArrayView2<f64>, max_clusters: usize) -> Partition {
    let mut sample = take_rows(points, &Seed(0).sample(points.nrows(), MAX_FITTED_CELLS));
    let moments = Moments::of(sample.view());
    let scale = (moments.total_variance() / points.ncols() as f64).sqrt();
    if !scale.is_normal() {
        return Partition::new(vec![0; points.nrows()]);
    }
    sample = (sample - &moments.mean) / scale;
    let mixture = best_mixture(sample.view(), max_clusters);
    let classify = |chunk: ArrayView2<f64>| {
        mixture.classify(&Cells::new(((&chunk - &moments.mean) / scale).view()))
    };
    let chunks = points
        .axis_chunks_iter(Axis(0), CELLS_PER_TASK)
        .into_par_iter();
    Partition::new(chunks.map(classify).collect::<Vec<_>>().concat())
}

struct Contender {
    model: Model,
    best: Option<Mixture>,
    misses: usize,
}

impl Contender {
    fn bic(&self) -> f64 {
        self.best
            .as_ref()
            .map_or(f64::NEG_INFINITY, |best| best.bic)
    }

    fn attempt(&mut self, cells: &Cells, start: &Partition) {
        match Mixture::fit(cells, start, self.model) {
            Some(mixture) if mixture.bic > self.bic() => {
                (self.best, self.misses) = (Some(mixture), 0)
            }
            _ => self.misses += 1,
        }
    }
}

fn best_mixture(points: ArrayView2<f64>, max_clusters: usize) -> Mixture {
    let cells = Cells::new(points);
    let mut contenders: Vec<Contender> =
        [Form::Spherical, Form::Diagonal, Form::Turned, Form::Full]
            .into_iter()
            .flat_map(|form| [true, false].map(|shared| Model { form, shared }))
            .map(|model| Contender {
                model,
                best: None,
                misses: 0,
            })
            .collect();
    for clusters in 1..=max_clusters {
        let running: Vec<&mut Contender> = contenders
            .iter_mut()
            .filter(|c| c.misses < PATIENCE)
            .collect();
        if running.is_empty() {
            break;
        }
        let start = kmeans(points, clusters, KMEANS_STARTS, Seed(0).child(clusters)).partition;
        running
            .into_par_iter()
            .for_each(|contender| contender.attempt(&cells, &start));
    }
    let min_bic = contenders
        .iter()
        .map(Contender::bic)
        .fold(f64::MIN, f64::max)
        - FINALIST_MARGIN;
    let finalists = contenders
        .into_par_iter()
        .filter(|contender| contender.bic() >= min_bic);
    let polished: Vec<Mixture> = finalists
        .filter_map(|finalist| Some(finalist.best?.polished(&cells)))
        .collect();
    polished
        .into_iter()
        .max_by(|a, b| a.bic.total_cmp(&b.bic))
        .expect("one sphere always fits")
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::testing::{blobs, on_threads};

    #[test]
    fn finds_separate_blobs_in_any_dimension() {
        for (count, dimensions, size) in [
            (1, 2, 200),
            (3, 2, 100),
            (4, 10, 80),
            (2, 50, 60),
            (3, 2, 3000),
        ] {
            let points = blobs(count, size, dimensions, 14.0, Seed(5));
            let truth = Partition::new((0..count * size).map(|cell| cell / size));
            assert_eq!(
                mixture_clusters(points.view(), 9),
                truth,
                "{count} in {dimensions}"
            );
        }
    }

    #[test]
    fn separates_parallel_streaks_that_k_means_cuts_across() {
        let mut points = blobs(2, 200, 2, 12.0, Seed(1));
        points.column_mut(1).mapv_inplace(|v| v * 6.0);
        let truth = Partition::new((0..400).map(|cell| cell / 200));
        assert_eq!(mixture_clusters(points.view(), 9), truth);
    }

    #[test]
    fn identical_points_are_one_cluster() {
        assert_eq!(
            mixture_clusters(Array2::from_elem((30, 2), 0.1).view(), 9).count(),
            1
        );
    }

    #[test]
    fn threads_change_nothing() {
        let points = blobs(5, 1000, 3, 2.5, Seed(2));
        let on = |threads| on_threads(threads, || mixture_clusters(points.view(), 9));
        assert_eq!(on(1), on(3));
    }
}
