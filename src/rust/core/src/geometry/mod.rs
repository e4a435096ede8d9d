//! Shapes made of cells: their spread, outline and position along a line.

mod circle;
mod hull;
mod moments;
mod polyline;

pub use circle::Circle;
pub use hull::{AlphaHull, Arc};
pub use moments::{put_rows, take_rows, Moments, Whitening};
pub use polyline::{evenly_spaced, interpolate, Projection};

pub type Point = [f64; 2];

fn distance(a: Point, b: Point) -> f64 {
    crate::simd::squared_distance(&a, &b).sqrt()
}
