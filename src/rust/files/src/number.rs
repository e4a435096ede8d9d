//! Numbers as people write them: with either decimal mark, and with thousands grouped.

#[derive(Debug, Clone, Copy, PartialEq, strum::EnumString)]
pub enum Mark {
    #[strum(serialize = ".")]
    Point,
    #[strum(serialize = ",")]
    Comma,
}

impl Mark {
    fn as_char(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }

    pub fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }
}

/// What one number says of a file's decimal mark.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Evidence {
    Nothing,
    /// It is a number with this decimal mark only.
    Proves(Mark),
    /// Like 1,234 it was read with this mark, which could also group thousands.
    Assumes(Mark),
}

const GROUPING_SPACES: [char; 5] = [' ', '\'', '\u{a0}', '\u{202f}', '\u{2019}'];

/// A finite number whose decimal mark is `mark`. The other mark may group thousands.
pub fn parse(text: &str, mark: Mark) -> Option<f64> {
    let text = text.trim().trim_matches('"');
    let plain = match mark {
        Mark::Point => text.parse().ok(),
        Mark::Comma if text.contains('.') => None,
        Mark::Comma => text.replace(',', ".").parse().ok(),
    };
    let value: Option<f64> = plain.or_else(|| parse_typeset(text, mark));
    value.filter(|value| value.is_finite())
}

fn parse_typeset(text: &str, mark: Mark) -> Option<f64> {
    if let Some(positive) = text.strip_prefix(['-', '\u{2212}']) {
        let is_unsigned = positive.starts_with(|c: char| c.is_ascii_digit());
        return is_unsigned
            .then(|| parse(positive, mark))?
            .map(|value| -value);
    }
    let (whole, fraction) = text.split_once(mark.as_char()).unwrap_or((text, "0"));
    let mut groups = whole.split(|c| c == mark.other().as_char() || GROUPING_SPACES.contains(&c));
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
    let first = groups.next()?;
    let is_grouped = is_digits(first)
        && first.len() <= 3
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3 && is_digits(group))
        && is_digits(fraction);
    let digits = || whole.replace(|c: char| !c.is_ascii_digit(), "");
    is_grouped.then(|| format!("{}.{fraction}", digits()).parse().ok())?
}

/// A number whose decimal mark is `known`, or else either.
#[inline]
pub fn read(field: &[u8], known: Option<Mark>) -> Option<(f64, Evidence)> {
    if let Some(number) = read_plain(field, known) {
        return Some(number);
    }
    let text = std::str::from_utf8(field).ok()?;
    match known {
        Some(mark) => parse(text, mark).map(|value| (value, Evidence::Nothing)),
        None => read_either(text),
    }
}

/// The usual number: a sign, digits and at most one mark. Up to 15 digits and their power of ten
/// are exact, so one division rounds correctly.
#[inline]
fn read_plain(field: &[u8], known: Option<Mark>) -> Option<(f64, Evidence)> {
    const MAX_DIGITS: usize = 15;
    let unsigned = field.strip_prefix(b"-").unwrap_or(field);
    if unsigned.is_empty() || unsigned.len() > MAX_DIGITS {
        return None;
    }
    let (mut digits, mut mark_at) = (0, None);
    for (at, &byte) in unsigned.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = 10 * digits + i64::from(byte - b'0'),
            b'.' | b',' if at > 0 && mark_at.is_none() => mark_at = Some(at),
            _ => return None,
        }
    }
    let digits = if unsigned.len() < field.len() {
        -digits
    } else {
        digits
    } as f64;
    let Some(at) = mark_at else {
        return Some((digits, Evidence::Nothing));
    };
    let mark = if unsigned[at] == b'.' {
        Mark::Point
    } else {
        Mark::Comma
    };
    let decimals = unsigned.len() - at - 1;
    let evidence = match known {
        Some(known) => (known == mark).then_some(Evidence::Nothing)?,
        None if decimals == 3 && at <= 3 && unsigned[0] != b'0' => Evidence::Assumes(mark),
        None => Evidence::Proves(mark),
    };
    Some((digits / 10_i64.pow(decimals as u32) as f64, evidence))
}

fn read_either(text: &str) -> Option<(f64, Evidence)> {
    let Some(at) = text.bytes().rposition(|byte| byte == b'.' || byte == b',') else {
        return parse(text, Mark::Point).map(|value| (value, Evidence::Nothing));
    };
    let last = if text.as_bytes()[at] == b'.' {
        Mark::Point
    } else {
        Mark::Comma
    };
    let could_group = text[at + 1..]
        .bytes()
        .take_while(u8::is_ascii_digit)
        .count()
        == 3;
    let grouped = could_group.then(|| parse(text, last.other())).flatten();
    match (parse(text, last), grouped) {
        (Some(value), Some(_)) => Some((value, Evidence::Assumes(last))),
        (Some(value), None) => Some((value, Evidence::Proves(last))),
        (None, grouped) => grouped.map(|value| (value, Evidence::Proves(last.other()))),
    }
}

#[cfg(test)]
mod tests {
    use super::Evidence::{Assumes, Nothing, Proves};
    use super::Mark::{Comma, Point};
    use super::*;

    #[test]
    fn the_quick_path_agrees_with_the_general_one() {
        for step in 0..20_000_i64 {
            let value = (step * step * 7919 % 1_000_003 - 500_000) as f64 / 1013.0;
            let text = format!("{value:.*}", (step % 11) as usize);
            for text in [text.replace('.', ","), text] {
                assert_eq!(
                    read_plain(text.as_bytes(), None),
                    read_either(&text),
                    "{text}"
                );
            }
        }
    }

    #[test]
    fn each_number_says_what_it_shows_of_the_mark() {
        let cases = [
            ("12", 12.0, Nothing),
            (" 1e3\r", 1000.0, Nothing),
            ("1\u{a0}200", 1200.0, Nothing),
            ("\u{2212}2.5", -2.5, Proves(Point)),
            ("0,125", 0.125, Proves(Comma)),
            ("1,5E+03", 1500.0, Proves(Comma)),
            ("1234.567", 1234.567, Proves(Point)),
            ("1.234.567", 1234567.0, Proves(Comma)),
            ("-1,234.5", -1234.5, Proves(Point)),
            ("1,234", 1.234, Assumes(Comma)),
            ("-12.500", -12.5, Assumes(Point)),
        ];
        for (text, value, evidence) in cases {
            assert_eq!(
                read(text.as_bytes(), None),
                Some((value, evidence)),
                "{text}"
            );
        }
        for text in [
            "", "NA", "inf", "nan", "1e999", "1,2,3", "--1", "12 34", "5%", "1.2.2024",
        ] {
            assert_eq!(read(text.as_bytes(), None), None, "{text}");
        }
        assert_eq!(parse("1,234", Point), Some(1234.0));
        assert_eq!(parse("2.5", Comma), None);
    }
}
