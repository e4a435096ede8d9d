//! A cell with its distance, which sorts as one integer.

/// Nearest first, and then by number. Distances are not negative, so their bits sort as they do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct CellAt(u64);

impl CellAt {
    #[inline(always)]
    pub fn new(distance: f32, cell: u32) -> Self {
        Self(u64::from(distance.to_bits()) << 32 | u64::from(cell))
    }

    pub fn distance(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }

    pub fn cell(self) -> u32 {
        self.0 as u32
    }
}
