//! `TEXTURE` and `BUFFER` blocks, whose bodies are bytes in hexadecimal.

use std::fmt::Write;

use half::f16;
use raddle_ir::dispatch::{Channel, Filter, Format, Numbers, Sampler, Texels, Wrap};

use super::{Block, MAX_BYTES, Result, Word};

const TEXTURE_DIRECTIVES: [&str; 5] = ["SIZE", "FORMAT", "FILTER", "BORDER", "STORAGE"];
/// The most bytes of a resource, which only one without a body can reach. This holds a 4K picture of floats.
const MAX_RESOURCE_BYTES: u64 = 4 * MAX_BYTES as u64;

/// A table or a buffer that a file declares.
#[derive(Debug)]
pub struct Resource {
    /// Its first contents.
    pub bytes: Vec<u8>,
    /// How its texels lie, if it is a texture.
    pub texels: Option<Texels>,
    /// How it is sampled.
    pub sampler: Sampler,
    /// Whether passes may write it. Its contents then last from one frame to the next.
    pub is_storage: bool,
    pub(crate) name: String,
    pub(crate) line: usize,
    /// Its declaration in GLSL: the layout qualifier besides the binding, if it has one, and the rest.
    pub(crate) layout: Option<String>,
    pub(crate) declaration: String,
}

impl Resource {
    pub(super) fn texture(name: String, block: &Block<'_>) -> Result<Self> {
        let (mut sides, mut format, mut is_storage) = (None, None, false);
        let mut sampler = Sampler { filter: Filter::Nearest, wrap: Wrap::Clamp };
        for directive in &block.directives[1..] {
            let value = directive.value;
            match directive.key.text {
                "SIZE" => sides = Some(value.sizes(&[1, 2, 3], "one to three sides")?),
                "FORMAT" => format = Some((value, parse_format(value)?)),
                "FILTER" => {
                    sampler.filter = value
                        .choice(&[("NEAREST", Filter::Nearest), ("LINEAR", Filter::Linear)])?;
                }
                "BORDER" => {
                    let wraps = [
                        ("CLAMP", Wrap::Clamp),
                        ("REPEAT", Wrap::Repeat),
                        ("MIRROR", Wrap::Mirror),
                    ];
                    sampler.wrap = value.choice(&wraps)?;
                }
                "STORAGE" => is_storage = true,
                _ => return Err(directive.unknown("a texture", &TEXTURE_DIRECTIVES)),
            }
        }
        let sides = sides.ok_or_else(|| block.error("the texture has no SIZE"))?;
        let (format_word, (mut format, becomes_halves)) =
            format.ok_or_else(|| block.error("the texture has no FORMAT"))?;
        if is_storage && format.channels == 3 {
            return Err(format_word.error("a STORAGE texture has 1, 2 or 4 channels"));
        }
        let length = sides
            .iter()
            .fold(format.bytes().into(), |bytes: u64, &side| bytes.saturating_mul(side.into()));
        let given = contents(block, length, is_storage)?;
        let bytes = if becomes_halves {
            // Where nothing stores to it, floats hold the same numbers and are faster to read.
            format.channel = if is_storage { Channel::Float16 } else { Channel::Float32 };
            given.map_or_else(|| zeros(length / 2), |floats| round_to_halves(&floats, is_storage))
        } else {
            given.unwrap_or_else(|| zeros(length))
        };

        let prefix = match format.channel.numbers() {
            Numbers::Floats => "",
            Numbers::Signed => "i",
            Numbers::Unsigned => "u",
        };
        let kind = if is_storage { "image" } else { "sampler" };
        let mut declaration = format!("uniform {prefix}{kind}{}D {name};\n", sides.len());
        if !is_storage {
            _ = writeln!(declaration, "#define {name}_tex(p) (textureLod({name}, p, 0.0))");
        }
        let size = [0, 1, 2].map(|axis| sides.get(axis).copied().unwrap_or(1));
        let (texels, layout) =
            (Some(Texels { size, format }), is_storage.then(|| format.to_string()));
        Ok(Self { bytes, texels, sampler, is_storage, name, line: block.line, layout, declaration })
    }

    pub(super) fn buffer(name: String, block: &Block<'_>) -> Result<Self> {
        let directives = &block.directives[1..];
        let is_storage = directives.iter().any(|directive| directive.key.text == "STORAGE");
        let (mut members, mut length) = (String::new(), 0_u64);
        for directive in directives {
            match directive.key.text {
                "VAR" => {
                    let (member, [alignment, bytes]) = parse_member(directive.value, is_storage)?;
                    members += &member;
                    length = (length.next_multiple_of(alignment) + bytes).min(u64::MAX / 2);
                }
                "STORAGE" => {}
                _ => return Err(directive.unknown("a buffer", &["VAR", "STORAGE"])),
            }
        }
        if members.is_empty() {
            return Err(block.error("the buffer has no VAR"));
        }
        let (layout, kind) =
            if is_storage { ("std430", "coherent buffer") } else { ("std140", "uniform") };
        Ok(Self {
            bytes: contents(block, length, is_storage)?.unwrap_or_else(|| zeros(length)),
            texels: None,
            sampler: Sampler::default(),
            is_storage,
            layout: Some(layout.into()),
            declaration: format!("{kind} {name} {{ {members}}};\n"),
            name,
            line: block.line,
        })
    }
}

/// Reads the format of the data in a file, and whether those are floats that are to be rounded to halves.
fn parse_format(word: Word<'_>) -> Result<(Format, bool)> {
    use Channel::*;
    const CHANNELS: [(&str, Channel); 13] = [
        ("8", Unorm8),
        ("8s", Snorm8),
        ("8u", Uint8),
        ("8i", Sint8),
        ("16", Unorm16),
        ("16s", Snorm16),
        ("16u", Uint16),
        ("16i", Sint16),
        ("16hf", Float16),
        ("16f", Float32),
        ("32f", Float32),
        ("32u", Uint32),
        ("32i", Sint32),
    ];
    let channels = word.text.bytes().zip("rgba".bytes()).take_while(|(a, b)| a == b).count();
    let suffix = &word.text[channels..];
    match CHANNELS.iter().find(|row| row.0 == suffix && channels > 0) {
        Some(&(_, channel)) => Ok((Format { channel, channels: channels as u8 }, suffix == "16f")),
        None => Err(word.expected("a format such as r8, rg16, rgba16f or rgba32f")),
    }
}

/// Reads `type name` or `type name[count]`. Returns it as GLSL, with its alignment and its size in bytes.
fn parse_member(text: Word<'_>, is_std430: bool) -> Result<(String, [u64; 2])> {
    let malformed = || text.expected("a type and a name, as in `vec4 weights[9]`");
    let (ty, rest) = text.text.split_once(char::is_whitespace).ok_or_else(malformed)?;
    let (name, count) = match rest.strip_suffix(']').and_then(|rest| rest.split_once('[')) {
        Some((name, count)) => (name, Some(text.part(count).sizes(&[1], "a length")?[0])),
        None => (rest, None),
    };
    let name = text.part(name).trimmed().identifier()?;

    let side = |digit: &u8| u64::from(digit - b'0');
    let (columns, rows) = match ty.as_bytes() {
        b"float" | b"int" | b"uint" => (1, 1),
        [b'v', b'e', b'c', n @ b'2'..=b'4'] | [b'i' | b'u', b'v', b'e', b'c', n @ b'2'..=b'4'] => {
            (1, side(n))
        }
        [b'm', b'a', b't', n @ b'2'..=b'4'] => (side(n), side(n)),
        [b'm', b'a', b't', n @ b'2'..=b'4', b'x', m @ b'2'..=b'4'] => (side(n), side(m)),
        _ => return Err(text.part(ty).expected("a scalar, vector or matrix type of 32 bits")),
    };
    let alignment = 4 * rows.next_power_of_two();
    let stride = if is_std430 { alignment } else { 16 };
    let layout = match (columns, count) {
        (1, None) => [alignment, 4 * rows],
        _ => [stride, stride * columns * u64::from(count.unwrap_or(1))],
    };
    let length = count.map(|count| format!("[{count}]")).unwrap_or_default();
    Ok((format!("{ty} {name}{length}; "), layout))
}

/// Zeros that take no memory until they are used.
fn zeros(length: u64) -> Vec<u8> {
    vec![0; length as usize]
}

/// Rounds `floats` to halves, which stay floats unless they are to be `packed`.
fn round_to_halves(floats: &[u8], packed: bool) -> Vec<u8> {
    let halves = floats.as_chunks().0.iter().map(|&word| f16::from_f32(f32::from_le_bytes(word)));
    match packed {
        true => halves.flat_map(f16::to_le_bytes).collect(),
        false => halves.flat_map(|it| it.to_f32().to_le_bytes()).collect(),
    }
}

/// The bytes in the body of `block`, which must be `length`, unless it is empty and `may_be_empty`.
fn contents(block: &Block<'_>, length: u64, may_be_empty: bool) -> Result<Option<Vec<u8>>> {
    if length > MAX_RESOURCE_BYTES {
        return Err(block
            .error(format!("this is too large: the limit is {} MiB", MAX_RESOURCE_BYTES >> 20)));
    }
    let body = block.body;
    let digits = body.text.char_indices().filter(|(_, c)| !c.is_whitespace()).map(|(at, c)| {
        let wrong = || body.part(&body.text[at..][..c.len_utf8()]).expected("a hexadecimal digit");
        c.to_digit(16).map(|digit| digit as u8).ok_or_else(wrong)
    });
    let digits = digits.collect::<Result<Vec<u8>>>()?;
    match digits.len() as u64 {
        0 if may_be_empty => Ok(None),
        count if count == 2 * length => {
            Ok(Some(digits.as_chunks().0.iter().map(|[high, low]| high << 4 | low).collect()))
        }
        count => {
            Err(block
                .error(format!("this needs {} hexadecimal digits, but has {count}", 2 * length)))
        }
    }
}
