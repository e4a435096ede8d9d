//! The density of cells between two clusters, without the cells that fail quality control.

use ndarray::{Array1, Array2, ArrayView1, Axis};

use crate::connectivity::thin_bridge;
use crate::preprocess::{QcFlag, QcFlags};
use crate::stats::{argmin, mad, median};
use crate::Params;

/// The standard normal distribution function at 0.5.
const BELOW_HALF_SD: f64 = 0.69;

/// The cells' coordinates and QC metrics.
pub struct CellMetrics<'a> {
    pub points: &'a Array2<f64>,
    pub log_depth: &'a [f64],
    pub is_high_mitochondrial: Vec<bool>,
    pub params: &'a Params,
}

impl CellMetrics<'_> {
    /// The median of each coordinate.
    pub fn find_centroid(&self, cells: &[usize]) -> Array1<f64> {
        let find_median = |axis: ArrayView1<f64>| median(cells.iter().map(|&cell| axis[cell]));
        self.points.map_axis(Axis(0), find_median)
    }

    /// Flags cells between two `clusters` whose depth is outside that of both, and small clusters
    /// that consist mostly of such cells or of high-mitochondrial ones.
    pub fn flag_cells(&self, clusters: &[Vec<usize>]) -> QcFlags {
        let mut flags = vec![None; self.log_depth.len()];
        let max_size = clusters.iter().map(Vec::len).max().unwrap_or(0);
        for cells in clusters.iter().filter(|cells| cells.len() < max_size) {
            if 2 * cells
                .iter()
                .filter(|&&cell| self.is_high_mitochondrial[cell])
                .count()
                > cells.len()
            {
                cells
                    .iter()
                    .for_each(|&cell| flags[cell] = Some(QcFlag::HighMitochondrial));
            }
        }
        for (a, b) in
            (0..clusters.len()).flat_map(|b| (0..b).map(move |a| (&clusters[a], &clusters[b])))
        {
            let segment = Segment::new(self, a, b);
            for cells in [a, b] {
                // A wide cluster extends towards the other one by itself.
                let positions = segment.project_cells(cells);
                let center = median(positions.iter().copied());
                let margin =
                    (4.0 * mad(positions.iter().map(|position| position - center))).max(0.2);
                for &cell in cells
                    .iter()
                    .filter(|&&cell| segment.contains(self.points.row(cell), margin))
                {
                    flags[cell] = flags[cell].or(segment.flag_cell(cell));
                }
            }
            for cells in clusters
                .iter()
                .filter(|cells| 2 * cells.len() < a.len().min(b.len()))
            {
                let flagged_count = cells
                    .iter()
                    .filter_map(|&cell| segment.flag_cell(cell))
                    .count();
                if flagged_count as f64 > self.params.qc_majority * cells.len() as f64
                    && segment.contains(self.find_centroid(cells).view(), 0.2)
                {
                    cells
                        .iter()
                        .for_each(|&cell| flags[cell] = flags[cell].or(segment.flag_cell(cell)));
                }
            }
        }
        flags
    }
}

/// The line segment between the centroids of two clusters.
pub struct Segment<'a> {
    metrics: &'a CellMetrics<'a>,
    origin: Array1<f64>,
    direction: Array1<f64>,
    /// The lower and the higher of the clusters' median log depths.
    depth_range: [f64; 2],
    depth_sd: f64,
}

impl<'a> Segment<'a> {
    pub fn new(metrics: &'a CellMetrics<'a>, from: &[usize], to: &[usize]) -> Self {
        let (origin, depth) = (metrics.find_centroid(from), metrics.log_depth);
        let [a, b] = [from, to].map(|cells| median(cells.iter().map(|&cell| depth[cell])));
        let deviations = (from.iter().map(|&cell| depth[cell] - a))
            .chain(to.iter().map(|&cell| depth[cell] - b));
        Self {
            direction: metrics.find_centroid(to) - &origin,
            depth_range: [a.min(b), a.max(b)],
            depth_sd: mad(deviations),
            origin,
            metrics,
        }
    }

    /// From 0 at one centroid to 1 at the other.
    fn project_point(&self, point: ArrayView1<f64>) -> f64 {
        (&point - &self.origin).dot(&self.direction)
            / self.direction.dot(&self.direction).max(1e-300)
    }

    fn project_cells(&self, cells: &[usize]) -> Vec<f64> {
        Vec::from_iter(
            cells
                .iter()
                .map(|&cell| self.project_point(self.metrics.points.row(cell))),
        )
    }

    /// Whether `point` is within 0.4 lengths of the segment, and at least `margin` from both ends.
    fn contains(&self, point: ArrayView1<f64>, margin: f64) -> bool {
        let position = self.project_point(point);
        let squared_offset = || {
            (&point - &self.origin - &self.direction * position)
                .pow2()
                .sum()
        };
        (margin..1.0 - margin).contains(&position)
            && squared_offset() < 0.16 * self.direction.dot(&self.direction)
    }

    fn flag_cell(&self, cell: usize) -> Option<QcFlag> {
        match self.metrics.log_depth[cell] {
            _ if self.metrics.is_high_mitochondrial[cell] => Some(QcFlag::HighMitochondrial),
            depth if depth > self.depth_range[1] + self.depth_sd => Some(QcFlag::Doublet),
            depth if depth < self.depth_range[0] - self.depth_sd => Some(QcFlag::LowCount),
            _ => None,
        }
    }

    /// Estimates how many of `cells` are valid. Those lie on both sides of the median depth, while
    /// doublets are all above it and low-count cells below.
    fn count_valid_cells(&self, cells: &[usize]) -> f64 {
        let ([low, high], sd) = (self.depth_range, self.depth_sd);
        let depths = (cells
            .iter()
            .filter(|&&cell| !self.metrics.is_high_mitochondrial[cell]))
        .map(|&cell| self.metrics.log_depth[cell])
        // Without this bound, doublets and low-count cells together would pass as valid.
        .filter(|depth| (low - 3.0 * sd..=high + 3.0 * sd).contains(depth));
        let below = depths
            .clone()
            .filter(|&depth| depth <= high + sd / 2.0)
            .count();
        let above = depths
            .clone()
            .filter(|&depth| depth >= low - sd / 2.0)
            .count();
        (below.min(above) as f64 / BELOW_HALF_SD).min(depths.count() as f64)
    }

    /// Whether the valid ones of `cells` connect the two ends: with a density of at least
    /// `min_density` of the lower peak, or as a sparse but even chain.
    pub fn is_connected(&self, cells: &[usize], min_density: f64) -> bool {
        let (positions, params) = (self.project_cells(cells), self.metrics.params);
        let select = |low: f64, high: f64| {
            let inside = cells
                .iter()
                .zip(&positions)
                .filter(|(_, &at)| low < at && at < high);
            Vec::from_iter(inside.map(|(&cell, _)| cell))
        };
        let (centers, half_width) = (
            (0..=20).map(|step| step as f64 / 20.0),
            params.density_half_width,
        );
        let windows = Vec::from_iter(centers.map(|at| select(at - half_width, at + half_width)));
        let trough = 4 + argmin(
            windows[4..=16]
                .iter()
                .map(|cells| self.count_valid_cells(cells)),
        );
        let peak = |windows: &[Vec<usize>]| windows.iter().map(Vec::len).max().unwrap_or(0);
        let lower_peak = peak(&windows[..trough]).min(peak(&windows[trough + 1..])) as f64;
        self.count_valid_cells(&windows[trough]) + 0.5 >= min_density * lower_peak
            || thin_bridge(&positions).is_some_and(|range| {
                let bridge = select(range.start, range.end);
                range.end - range.start > params.min_bridge_span
                    && self.count_valid_cells(&bridge) > params.qc_majority * bridge.len() as f64
            })
    }
}
