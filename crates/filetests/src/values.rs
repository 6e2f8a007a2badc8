//! The values of a `run:` line.

use half::f16;
use raddle_ir::Scalar;
use raddle_ir::layout::scalar_size;

/// A `run:` line. Its values stay text until a test knows their types.
#[derive(Clone)]
pub(crate) struct Run {
    pub(crate) given: String,
    pub(crate) expected: String,
    /// The lines below it that say more about a [dispatch](crate::dispatch), each with its key.
    pub(crate) lines: Vec<(String, String)>,
    /// Whether the CPU may refuse the shader, since the test is about something else.
    pub(crate) may_be_refused: bool,
}

impl Run {
    pub(crate) fn parse(text: &str, may_be_refused: bool) -> Result<Self, String> {
        let (given, expected) = text.split_once("->").ok_or("a `run:` line needs a `->`")?;
        Ok(Self {
            given: given.trim().into(),
            expected: expected.trim().into(),
            lines: Vec::new(),
            may_be_refused,
        })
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

/// The contents of a shader's buffer or image, as [`crate::dispatch`] describes them.
#[derive(Default)]
pub(crate) struct Memory {
    pub(crate) bytes: Vec<u8>,
    /// The offset of each reference, and the binding of the buffer that it leads into.
    pub(crate) references: Vec<(usize, u32)>,
    /// The type of each value.
    scalars: Vec<Scalar>,
}

impl Memory {
    pub(crate) fn parse(list: &str) -> Result<Self, String> {
        let mut memory = Self::default();
        let mut stated = None;
        for word in words(list) {
            let is_named = |scalar: &Scalar| format!("{scalar:?}").eq_ignore_ascii_case(word);
            if let Some(scalar) = Scalar::ALL.into_iter().find(is_named) {
                stated = Some(scalar);
            } else if let Some(reference) = word.strip_prefix('@') {
                let (binding, offset) = reference.split_once('+').unwrap_or((reference, "0"));
                memory.references.push((memory.bytes.len(), parse(binding, Scalar::U32)? as u32));
                memory.push(offset, Scalar::U64)?;
            } else {
                let implied = if word.contains('.') { Scalar::F32 } else { Scalar::I32 };
                memory.push(word, stated.unwrap_or(implied))?;
            }
        }
        Ok(memory)
    }

    fn push(&mut self, word: &str, scalar: Scalar) -> Result<(), String> {
        self.bytes.extend(&parse(word, scalar)?.to_le_bytes()[..scalar_size(scalar) as usize]);
        self.scalars.push(scalar);
        Ok(())
    }

    /// `bytes` as values of the types that this has.
    pub(crate) fn show(&self, mut bytes: &[u8]) -> String {
        let value = |&scalar: &Scalar| {
            let bytes = bytes.split_off(..scalar_size(scalar) as usize)?;
            Some(show(bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)), scalar))
        };
        self.scalars.iter().map_while(value).collect::<Vec<_>>().join(" ")
    }
}
