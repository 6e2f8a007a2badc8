//! The values of numbers and strings.

use raddle_ir::{Scalar, eval};

/// The type and bits of a number, or what is wrong with it. Any float has the bits of a `double`.
pub(crate) fn number(text: &str) -> Result<(Scalar, u64), &'static str> {
    if let &[digit @ b'0'..=b'9'] = text.as_bytes() {
        return Ok((Scalar::I32, (digit - b'0').into()));
    }
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        bytes if bytes.iter().any(|byte| matches!(byte, b'.' | b'e' | b'E' | b'f' | b'F')) => {
            return float(text);
        }
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    let mut bits = Some(0u64);
    let mut end = 0;
    for digit in digits.bytes().map_while(|byte| char::from(byte).to_digit(radix.max(10))) {
        bits = bits
            .filter(|_| digit < radix)
            .and_then(|bits| bits.checked_mul(radix.into())?.checked_add(digit.into()));
        end += 1;
    }
    let scalar = match &digits.as_bytes()[end..] {
        _ if end == 0 => return Err("it has no digits"),
        [] => Scalar::I32,
        [b'u' | b'U'] => Scalar::U32,
        [b'l' | b'L'] => Scalar::I64,
        [b'u' | b'U', b'l' | b'L'] => Scalar::U64,
        [b's' | b'S'] => Scalar::I16,
        [b'u' | b'U', b's' | b'S'] => Scalar::U16,
        _ => return Err("its suffix is unknown"),
    };
    match bits {
        Some(bits) if eval::truncate(bits, scalar) == bits => Ok((scalar, bits)),
        _ if radix == 8 && digits.contains(['8', '9']) => Err("a leading 0 makes it octal"),
        _ => Err("it is too large for its type"),
    }
}

fn float(text: &str) -> Result<(Scalar, u64), &'static str> {
    let is_suffix =
        |character: char| character.is_ascii_alphabetic() && !matches!(character, 'e' | 'E');
    let digits = &text[..text.find(is_suffix).unwrap_or(text.len())];
    let scalar = match &text.as_bytes()[digits.len()..] {
        [] | [b'f' | b'F'] => Scalar::F32,
        [b'l' | b'L', b'f' | b'F'] => Scalar::F64,
        [b'h' | b'H', b'f' | b'F'] => Scalar::F16,
        b"fe2m1" | b"FE2M1" => Scalar::E2M1,
        b"fe2m3" | b"FE2M3" => Scalar::E2M3,
        b"fe3m2" | b"FE3M2" => Scalar::E3M2,
        _ => return Err("its suffix is unknown"),
    };
    if digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err("a float needs a decimal point or an exponent");
    }
    digits
        .parse()
        .map(|value: f64| (scalar, value.to_bits()))
        .map_err(|_| "it is not a well-formed float")
}

/// The text between the quotes of a string, with its escapes replaced.
pub(crate) fn string(quoted: &str) -> String {
    let mut chars = quoted[1..quoted.len() - 1].chars().peekable();
    let mut text = String::new();
    while let Some(next) = chars.next() {
        let escape = if next == '\\' { chars.next() } else { None };
        let mut code = |first, radix, longest| {
            let digits = std::iter::from_fn(|| {
                chars.next_if(|character| character.is_digit(radix))?.to_digit(radix)
            });
            char::from(digits.take(longest).fold(first, |code, digit| code * radix + digit) as u8)
        };
        text.push(match escape {
            None => next,
            Some('a') => '\x07',
            Some('b') => '\x08',
            Some('f') => '\x0C',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('v') => '\x0B',
            Some('x') => code(0, 16, 2),
            Some(digit @ '0'..='7') => code(digit as u32 - '0' as u32, 8, 2),
            Some(other) => other,
        });
    }
    // SPIR-V ends a string at its first zero.
    text.truncate(text.find('\0').unwrap_or(text.len()));
    text
}
