//! A one-dimensional numeric HDF5 dataset, decompressed on all threads by `hdf5-reader`.

use std::io;
use std::ops::Range;

use escortr_core::runtime::checkpoint;
use escortr_core::Result;
use hdf5_reader::filters::{FILTER_DEFLATE, FILTER_FLETCHER32, FILTER_SHUFFLE};
use hdf5_reader::messages::HdfMessage;
use hdf5_reader::{Dataset, Datatype, H5Type, Hdf5File, SliceInfo, SliceInfoElem};
use rayon::prelude::*;

use crate::source::{damaged, with_room};

/// Minimum number of values per read, which amortises the lookup in the chunk index.
const MIN_SEGMENT_LENGTH: usize = 1 << 13;
const SUPPORTED_FILTERS: [u16; 3] = [FILTER_DEFLATE, FILTER_SHUFFLE, FILTER_FLETCHER32];

/// Datatype messages of IEEE 754 floats from byte 2 on: sign position, size, bit offset, precision,
/// exponent and mantissa fields, and exponent bias.
const IEEE_F32: [u8; 18] = [31, 0, 4, 0, 0, 0, 0, 0, 32, 0, 23, 8, 0, 23, 127, 0, 0, 0];
const IEEE_F64: [u8; 18] = [63, 0, 8, 0, 0, 0, 0, 0, 64, 0, 52, 11, 0, 52, 255, 3, 0, 0];
/// Byte 1 of such a message without its byte-order bit: an implied leading mantissa bit.
const IEEE_FLAGS: u8 = 0x20;

#[derive(Clone, Copy)]
enum ElementType {
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
}

impl ElementType {
    /// `None` for a non-standard bit layout, which `hdf5-reader` would decode as a standard one.
    fn from_dataset(dataset: &Dataset) -> Option<Self> {
        let message = dataset.raw_datatype().ok()?;
        let is_ieee =
            |layout: &[u8]| message[1] & !1 == IEEE_FLAGS && message[2..].starts_with(layout);
        match *dataset.dtype() {
            Datatype::FloatingPoint { .. } if is_ieee(&IEEE_F32) => Some(Self::F32),
            Datatype::FloatingPoint { .. } if is_ieee(&IEEE_F64) => Some(Self::F64),
            // Bit offset 0 and full precision.
            Datatype::FixedPoint { size, signed, .. }
                if message[8..].starts_with(&[0, 0, size.checked_mul(8)?, 0]) =>
            {
                match (signed, size) {
                    (true, 1) => Some(Self::I8),
                    (true, 2) => Some(Self::I16),
                    (true, 4) => Some(Self::I32),
                    (true, 8) => Some(Self::I64),
                    (false, 1) => Some(Self::U8),
                    (false, 2) => Some(Self::U16),
                    (false, 4) => Some(Self::U32),
                    (false, 8) => Some(Self::U64),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

pub struct NumericDataset {
    dataset: Dataset,
    element_type: ElementType,
    pub length: usize,
    /// Values per task: a whole number of chunks.
    pub segment_length: usize,
}

/// A run of values that starts at index `start` of the dataset.
struct Target<'a, T> {
    start: usize,
    output: &'a mut [T],
}

impl NumericDataset {
    /// `None` if the dataset needs the HDF5 C library: see [`ElementType`] and [`SUPPORTED_FILTERS`].
    pub fn open(file: &Hdf5File, path: &str) -> Option<Self> {
        let dataset = file.dataset(path).ok()?;
        let &[length] = dataset.shape() else {
            return None;
        };
        let header = file.get_or_parse_header(dataset.address()).ok()?;
        let is_supported = header.messages.iter().all(|message| match message {
            HdfMessage::FilterPipeline(pipeline) => {
                (pipeline.filters.iter()).all(|filter| SUPPORTED_FILTERS.contains(&filter.id))
            }
            _ => true,
        });
        let chunk_length = dataset
            .chunks()
            .map_or(Some(1), |shape| shape.first().copied())?;
        is_supported.then_some(Self {
            element_type: ElementType::from_dataset(&dataset)?,
            length: length as usize,
            segment_length: MIN_SEGMENT_LENGTH.checked_next_multiple_of(chunk_length as usize)?,
            dataset,
        })
    }

    pub fn read_range<T: Send + Clone + Default>(
        &self,
        range: Range<usize>,
        cast: impl Fn(f64) -> T + Sync,
    ) -> Result<Vec<T>> {
        let mut values = with_room(range.len())?;
        values.resize(range.len(), T::default());
        self.read_ranges(&[range], &mut values, cast)?;
        Ok(values)
    }

    /// Concatenates the values in `ranges` into `output`. With ascending `ranges`, each chunk is
    /// decompressed at most once.
    pub fn read_ranges<T: Send>(
        &self,
        ranges: &[Range<usize>],
        mut output: &mut [T],
        cast: impl Fn(f64) -> T + Sync,
    ) -> Result<()> {
        let mut targets = Vec::new();
        for mut range in ranges.iter().cloned() {
            while !range.is_empty() {
                let remaining = self.segment_length - range.start % self.segment_length;
                let (head, tail) = output.split_at_mut(range.len().min(remaining));
                let start = range.start;
                range.start += head.len();
                targets.push(Target {
                    start,
                    output: head,
                });
                output = tail;
            }
        }
        let is_same_read = |a: &Target<T>, b: &Target<T>| {
            a.start + a.output.len() <= b.start
                && a.start / self.segment_length == b.start / self.segment_length
        };
        let reads = Vec::from_iter(targets.chunk_by_mut(is_same_read));
        reads.into_par_iter().try_for_each(|targets| {
            checkpoint();
            match self.element_type {
                ElementType::F32 => self.fill_targets(targets, |value: f32| cast(value.into())),
                ElementType::F64 => self.fill_targets(targets, &cast),
                ElementType::I8 => self.fill_targets(targets, |value: i8| cast(value.into())),
                ElementType::I16 => self.fill_targets(targets, |value: i16| cast(value.into())),
                ElementType::I32 => self.fill_targets(targets, |value: i32| cast(value.into())),
                ElementType::I64 => self.fill_targets(targets, |value: i64| cast(value as f64)),
                ElementType::U8 => self.fill_targets(targets, |value: u8| cast(value.into())),
                ElementType::U16 => self.fill_targets(targets, |value: u16| cast(value.into())),
                ElementType::U32 => self.fill_targets(targets, |value: u32| cast(value.into())),
                ElementType::U64 => self.fill_targets(targets, |value: u64| cast(value as f64)),
            }
        })
    }

    /// `targets` are ascending, and not empty.
    fn fill_targets<Stored: H5Type + Copy, T>(
        &self,
        targets: &mut [Target<T>],
        cast: impl Fn(Stored) -> T,
    ) -> Result<()> {
        let (start, last) = (targets[0].start, &targets[targets.len() - 1]);
        let selections = vec![SliceInfoElem::Slice {
            start: start as u64,
            end: (last.start + last.output.len()) as u64,
            step: 1,
        }];
        let values = (self.dataset.read_slice::<Stored>(&SliceInfo { selections }))
            .map_err(|cause| damaged(io::Error::other(cause)))?;
        let values = values.as_slice().expect("a one-dimensional array");
        for target in targets {
            let stored = &values[target.start - start..][..target.output.len()];
            (target.output.iter_mut().zip(stored)).for_each(|(to, &from)| *to = cast(from));
        }
        Ok(())
    }
}
