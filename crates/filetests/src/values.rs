//! The values of a `run:` line.

use half::f16;
use raddle_ir::Scalar;

/// A `run:` line. Its values stay text until a test knows their types.
pub(crate) struct Run {
    pub(crate) given: String,
    pub(crate) expected: String,
}

impl Run {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let (given, expected) = text.split_once("->").ok_or("a `run:` line needs a `->`")?;
        Ok(Self { given: given.trim().into(), expected: expected.trim().into() })
    }

    /// The complaint that `runner` gave `found`.
    pub(crate) fn mismatch(&self, runner: &str, found: &str) -> String {
        format!("for `{}`, {runner} gives\n    {found}\nand not\n    {}", self.given, self.expected)
    }
}

/// The words of a list, with each `VALUE*COUNT` written out.
pub(crate) fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split_whitespace().flat_map(|word| {
        let repeated =
            word.split_once('*').and_then(|(value, count)| Some((value, count.parse().ok()?)));
        let (value, count) = repeated.unwrap_or((word, 1));
        std::iter::repeat_n(value, count)
    })
}

/// The bits of `word` as a value of this type. A hexadecimal number gives the bits themselves.
pub(crate) fn parse(word: &str, scalar: Scalar) -> Result<u64, String> {
    let bits = match (word.strip_prefix("0x"), scalar) {
        (Some(digits), _) => u64::from_str_radix(digits, 16).ok(),
        (_, Scalar::Bool) => word.parse::<bool>().ok().map(u64::from),
        (_, Scalar::F16) => word.parse().ok().map(|value| f16::from_f64(value).to_bits().into()),
        (_, Scalar::F32) => word.parse::<f32>().ok().map(|value| value.to_bits().into()),
        (_, Scalar::F64) => word.parse().ok().map(f64::to_bits),
        _ => word.parse::<i128>().ok().map(|value| value as u64 & u64::MAX >> (64 - scalar.bits())),
    };
    bits.ok_or_else(|| format!("`{word}` is no {scalar:?}"))
}

/// A value as text. Two values have the same text if they have the same bits, or both are NaN.
pub(crate) fn show(bits: u64, scalar: Scalar) -> String {
    let unused = 64 - scalar.bits();
    match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::F16 => format!("{:?}", f16::from_bits(bits as u16).to_f32()),
        Scalar::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Scalar::F64 => format!("{:?}", f64::from_bits(bits)),
        _ if scalar.is_signed() && bits << unused >> unused == bits => {
            ((bits << unused).cast_signed() >> unused).to_string()
        }
        _ => bits.to_string(),
    }
}

/// The words of a shader's buffer. One with a decimal point is a float, and any other an integer.
pub(crate) fn buffer(list: &str) -> Result<Vec<u32>, String> {
    let scalar = |word: &str| if word.contains('.') { Scalar::F32 } else { Scalar::I32 };
    words(list).map(|word| Ok(parse(word, scalar(word))? as u32)).collect()
}
