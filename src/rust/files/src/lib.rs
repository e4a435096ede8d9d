//! Tables and sparse matrices in files. Nothing here knows about R, genes or cells.
//!
//! Lines count from one, as an editor shows them; rows and columns count from zero.

pub mod columns;
pub mod compressed;
mod dataset;
pub mod market;
mod marks;
pub mod number;
pub mod rows;
pub mod source;
pub mod sparse;
pub mod table;
pub mod transposed;
