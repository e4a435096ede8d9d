//! Vector kernels, with the instruction set chosen at run time.

mod lanes;

pub use lanes::{gather, offsets, offsets_among, Lanes, Octet, WIDTH};

/// Compiles `body` for each instruction set and runs the best one. Only code inlined into it
/// gains: mark the closure, and what it calls, `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<T>(body: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(body)
}

// Unlike `min` and `max`, which look out for NaN, these are single instructions.
#[inline(always)]
pub fn lesser<T: ndarray::NdFloat>(a: T, b: T) -> T {
    if a < b {
        a
    } else {
        b
    }
}

#[inline(always)]
pub fn greater<T: ndarray::NdFloat>(a: T, b: T) -> T {
    if a > b {
        a
    } else {
        b
    }
}

/// The natural logarithm of a positive normal number, to single precision. Unlike `f32::ln`, it
/// vectorises.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    let exponent = (x.to_bits() as i32 - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa = f32::from_bits((x.to_bits() as i32 - (exponent << 23)) as u32);
    // The series of 2 artanh(s).
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let series = [7.0, 5.0, 3.0, 1.0]
        .iter()
        .fold(2.0 / 9.0, |sum, odd| sum * (s * s) + 2.0 / odd);
    s * series + exponent as f32 * std::f32::consts::LN_2
}

/// Sums `term(a[i], b[i])` in a fixed order that the compiler can vectorise.
#[inline(always)]
pub fn sum_pairs<T: ndarray::NdFloat>(a: &[T], b: &[T], term: impl Fn(T, T) -> T) -> T {
    let (chunks_a, chunks_b) = (a.chunks_exact(WIDTH), b.chunks_exact(WIDTH));
    let tail = chunks_a.remainder().iter().zip(chunks_b.remainder());
    let tail = tail.fold(T::zero(), |sum, (&x, &y)| sum + term(x, y));
    let mut lanes = [T::zero(); WIDTH];
    for (x, y) in chunks_a.zip(chunks_b) {
        for lane in 0..WIDTH {
            lanes[lane] += term(x[lane], y[lane]);
        }
    }
    let [a, b, c, d, e, f, g, h] = lanes;
    tail + (((a + e) + (c + g)) + ((b + f) + (d + h)))
}

#[inline(always)]
pub fn dot<T: ndarray::NdFloat>(a: &[T], b: &[T]) -> T {
    sum_pairs(a, b, |x, y| x * y)
}

#[inline(always)]
pub fn squared_distance<T: ndarray::NdFloat>(a: &[T], b: &[T]) -> T {
    sum_pairs(a, b, |x, y| (x - y) * (x - y))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_logarithm_matches_the_standard_one() {
        for x in (0..3000).map(|step| 1.01f32.powi(step - 500)) {
            assert!(
                (super::ln(x) - x.ln()).abs() < 3e-7 * x.ln().abs().max(1.0),
                "{x}"
            );
        }
    }
}
