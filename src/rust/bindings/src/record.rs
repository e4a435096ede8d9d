//! Conversion of the core's types to and from plain R data. A struct is a named list, a `usize` an
//! index from 1, and `None` is NA in a vector and otherwise NULL.

use escortr_core::cluster::Partition;
use extendr_api::prelude::*;
use ndarray::{Array1, Array2};

use crate::convert::{self, field};
use crate::failure::Reply;

pub trait ToR: Sized {
    fn to_r(&self) -> Robj;

    fn slice_to_r(items: &[Self]) -> Robj {
        List::from_values(items.iter().map(Self::to_r)).into()
    }

    fn option_to_r(item: Option<&Self>) -> Robj {
        item.map_or_else(|| ().into(), Self::to_r)
    }

    fn options_to_r(items: &[Option<Self>]) -> Robj {
        List::from_values(items.iter().map(|item| Self::option_to_r(item.as_ref()))).into()
    }
}

pub trait FromR: Sized {
    fn from_r(value: &Robj) -> Reply<Self>;

    fn options_from_r(values: &Robj) -> Reply<Vec<Option<Self>>> {
        List::try_from(values)?
            .values()
            .map(|value| Option::from_r(&value))
            .collect()
    }

    fn option_from_r(value: &Robj) -> Reply<Option<Self>> {
        (!value.is_null()).then(|| Self::from_r(value)).transpose()
    }

    fn vec_from_r(values: &Robj) -> Reply<Vec<Self>> {
        let items = Self::options_from_r(values)?.into_iter();
        items
            .map(|item| item.ok_or_else(|| convert::report_unexpected("no missing value")))
            .collect()
    }
}

/// The element `name` of `list`. One that is absent is NULL.
pub fn read_field<T: FromR>(list: &Robj, name: &str) -> Reply<T> {
    T::from_r(&field(list, name).unwrap_or_else(|_| ().into()))
}

impl<T: ToR> ToR for Vec<T> {
    fn to_r(&self) -> Robj {
        T::slice_to_r(self)
    }
}

impl<T: FromR> FromR for Vec<T> {
    fn from_r(value: &Robj) -> Reply<Self> {
        T::vec_from_r(value)
    }
}

impl<T: ToR> ToR for Option<T> {
    fn to_r(&self) -> Robj {
        T::option_to_r(self.as_ref())
    }

    fn slice_to_r(items: &[Self]) -> Robj {
        T::options_to_r(items)
    }
}

impl<T: FromR> FromR for Option<T> {
    fn from_r(value: &Robj) -> Reply<Self> {
        T::option_from_r(value)
    }

    fn vec_from_r(values: &Robj) -> Reply<Vec<Self>> {
        T::options_from_r(values)
    }
}

/// For a type that is an element of an atomic vector. `$encode` converts one, and `$decode` all.
macro_rules! scalar {
    ($type:ty, $encode:expr $(, $decode:expr)?) => {
        impl ToR for $type {
            fn to_r(&self) -> Robj {
                Self::option_to_r(Some(self))
            }
            fn slice_to_r(items: &[Self]) -> Robj {
                items.iter().copied().map($encode).collect_robj()
            }
            fn option_to_r(item: Option<&Self>) -> Robj {
                Self::options_to_r(&[item.copied()])
            }
            fn options_to_r(items: &[Option<Self>]) -> Robj {
                items.iter().map(|item| item.map($encode)).collect_robj()
            }
        }
        $(impl FromR for $type {
            fn from_r(value: &Robj) -> Reply<Self> {
                Self::option_from_r(value)?.ok_or_else(|| convert::report_unexpected("a value"))
            }
            fn option_from_r(value: &Robj) -> Reply<Option<Self>> {
                Ok(Self::options_from_r(value)?.pop().flatten())
            }
            fn options_from_r(values: &Robj) -> Reply<Vec<Option<Self>>> {
                let decode: fn(&Robj) -> Option<_> = $decode;
                decode(values).ok_or_else(|| convert::report_unexpected(stringify!($type)))
            }
        })?
    };
}

/// For enums, as strings.
macro_rules! strings {
    ($($type:ty),*) => {$(
        scalar!($type, <&str>::from, |values| Some(values.as_str_iter()?.map(|name| name.parse().ok()).collect()));
    )*};
}

/// For a struct. Fields after a semicolon are counts, or strings, which extendr converts.
macro_rules! record {
    (output $type:ty { $($field:ident),* $(; $($count:ident),*)? }) => {
        impl ToR for $type {
            fn to_r(&self) -> Robj {
                list!($($field = self.$field.to_r()),* $($(, $count = self.$count as i32)*)?).into()
            }
        }
    };
    (input $type:ty { $($field:ident),* $(; $($count:ident),*)? }) => {
        impl FromR for $type {
            fn from_r(list: &Robj) -> Reply<Self> {
                Ok(Self { $($field: read_field(list, stringify!($field))?,)* $($($count: field(list, stringify!($count))?,)*)? })
            }
        }
    };
    ($type:ty { $($fields:tt)* }) => {
        record!(output $type { $($fields)* });
        record!(input $type { $($fields)* });
    };
}
pub(crate) use {record, scalar, strings};

scalar!(f64, |value| value, |values| Some(
    values
        .as_real_iter()?
        .map(|&value| (!value.is_na()).then_some(value))
        .collect()
));
scalar!(usize, |index| index as i32 + 1, |values| values
    .as_integer_slice()
    .map(convert::labels));
scalar!(bool, |flag| flag, |values| Some(
    values
        .as_logical_iter()?
        .map(|flag| Some(flag.is_true()))
        .collect()
));

/// For a type that is stored as another one.
macro_rules! stored_as {
    ($type:ty, $stored:ty, $encode:expr, $decode:expr) => {
        impl ToR for $type {
            fn to_r(&self) -> Robj {
                let encode: fn(&Self) -> $stored = $encode;
                encode(self).to_r()
            }
        }
        impl FromR for $type {
            fn from_r(value: &Robj) -> Reply<Self> {
                <$stored>::from_r(value).map($decode)
            }
        }
    };
}
pub(crate) use stored_as;

stored_as!(
    Array1<f64>,
    Vec<f64>,
    |values| values.to_vec(),
    Array1::from
);
stored_as!(
    Partition,
    Vec<usize>,
    |partition| partition.labels().to_vec(),
    Partition::numbered
);

/// NaN becomes NA.
impl ToR for Array2<f64> {
    fn to_r(&self) -> Robj {
        let get = |row, column| {
            Some(self[[row, column]])
                .filter(|value| !value.is_nan())
                .unwrap_or(f64::na())
        };
        RMatrix::new_matrix(self.nrows(), self.ncols(), get).into()
    }
}

impl FromR for Array2<f64> {
    fn from_r(value: &Robj) -> Reply<Self> {
        Ok(convert::matrix(value)?.as_standard_layout().into_owned())
    }
}

/// A matrix of indices.
impl ToR for Array2<u32> {
    fn to_r(&self) -> Robj {
        RMatrix::new_matrix(self.nrows(), self.ncols(), |row, column| {
            self[[row, column]] as i32 + 1
        })
        .into()
    }
}

impl FromR for Array2<u32> {
    fn from_r(value: &Robj) -> Reply<Self> {
        let matrix = RMatrix::<i32>::try_from(value)?;
        let (data, rows) = (matrix.data(), matrix.nrows());
        Ok(Self::from_shape_fn(
            (rows, matrix.ncols()),
            |(row, column)| data[column * rows + row] as u32 - 1,
        ))
    }
}
