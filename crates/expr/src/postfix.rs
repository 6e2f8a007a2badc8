//! Parses the postfix language into stack code, one [`Code`] for each stage.
//!
//! This only decodes tokens. [`check`](crate::check) decides whether they make sense together.

use raddle_diagnostic::{Diagnostic, Span, nearest};
use raddle_ir::kernel::Boundary;

use crate::code::{
    Axis, COUNTED, Code, Inst, Number, PROPERTY_SUFFIXES, Source, WORDS, Word, count,
};
use crate::{MAX_OPERATIONS, check_stage_number, span_of, too_large};

/// The word for the number of the plane being computed.
pub const PLANE_WORD: &str = "plane";

/// Parses `text`, which is the part of `file` after any byte order mark, for the given plane.
pub(crate) fn parse(file: &str, text: &str, plane: usize) -> Result<Vec<Code>, Diagnostic> {
    let mut total = 0;
    let stages = text.split("##").enumerate().map(|(number, stage)| {
        let mut code = Code::default();
        code.end = span_of(file, &stage[..0]);
        check_stage_number(number, code.end)?;
        for token in stage.split(is_blank).filter(|token| !token.is_empty()) {
            code.end = span_of(file, token);
            total += 1;
            if total > MAX_OPERATIONS {
                return Err(too_large(code.end));
            }
            let inst = match token {
                PLANE_WORD => Inst::Number((plane as f32).into()),
                _ => decode(&mut code, token)?,
            };
            code.insts.push((inst, code.end));
        }
        Ok(code)
    });
    stages.collect()
}

fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t'..='\r')
}

fn decode(code: &mut Code, token: &str) -> Result<Inst, Diagnostic> {
    let span = code.end;
    if token.contains('\0') {
        return Err(crate::nul_byte(span));
    }
    let inst = operator(token)
        .or_else(|| named_form(code, token))
        .or_else(|| clip_form(code, token))
        .or_else(|| Number::parse(token).map(Inst::Number));
    match inst {
        Some(Inst::Number(number)) if number.overflowed(token) => {
            Err(Diagnostic::error(span, format!("`{token}` is too large for a 32-bit float")))
        }
        Some(inst) => Ok(inst),
        None => Err(unknown(code, token, span)),
    }
}

/// A fixed word or a counted operator.
pub(crate) fn operator(token: &str) -> Option<Inst> {
    if let Some(&(_, word)) = WORDS.iter().find(|row| row.0 == token) {
        return Some(Inst::Word(word));
    }
    COUNTED.iter().find_map(|&(stem, counted, default)| {
        let digits = token.strip_prefix(stem)?;
        Some(Inst::Counted(counted, if digits.is_empty() { default? } else { count(digits)? }))
    })
}

/// A token about a label, array, variable or written property.
fn named_form(code: &mut Code, token: &str) -> Option<Inst> {
    let mut name = |text: &str| (!text.is_empty()).then(|| code.name(text));
    if let Some(label) = token.strip_prefix('#') {
        return name(label).map(Inst::Label);
    }
    let forms: [(&str, fn(_) -> _); 6] = [
        ("#", Inst::Jump),
        ("{}^", Inst::Grow),
        ("{}@", Inst::Element),
        ("{}!", Inst::SetElement),
        ("@", Inst::Load),
        ("!", Inst::Store),
    ];
    if let Some(inst) =
        forms.iter().find_map(|(end, form)| name(token.strip_suffix(end)?).map(form))
    {
        return Some(inst);
    }
    if let Some((stem, length)) = token.rsplit_once('^')
        && let (Some(array), Some(length)) = (stem.strip_suffix("{}"), count(length))
    {
        return Some(Inst::Declare(name(array)?, length));
    }
    match token.rsplit_once('$')? {
        (key, "d") => name(key).map(Inst::DeleteProperty),
        (key, suffix) => {
            let &(_, ty) = PROPERTY_SUFFIXES.iter().find(|row| row.0 == suffix)?;
            Some(Inst::SetProperty(name(key)?, ty))
        }
    }
}

/// A token about the samples, size or properties of a clip or stage.
fn clip_form(code: &mut Code, token: &str) -> Option<Inst> {
    if let Some(plane) = token.strip_prefix("@[]^") {
        return count(plane).map(Inst::WritePlane);
    }
    let (word, rest) = token.split_at(token.find(['[', '.', ':', '^']).unwrap_or(token.len()));
    let Some(source) = Source::parse(word) else { return side(0, token) };
    match (source, rest.split_at_checked(1)) {
        (_, None) => Some(Inst::Near { source, offset: [0, 0], boundary: None }),
        (_, Some(("[", rest))) => read(source, rest),
        (Source::Clip(clip), Some((".", key))) if !key.is_empty() && !key.contains(['[', ']']) => {
            Some(match key.strip_suffix('?').filter(|key| !key.is_empty()) {
                Some(key) => Inst::HasProperty { clip, name: code.name(key), numeric: false },
                None => Inst::Property { clip, name: code.name(key) },
            })
        }
        (Source::Clip(clip), Some((":", rest))) => side(clip, rest),
        (Source::Clip(clip), Some(("^", rest))) => {
            Some(Inst::ReadPlane { clip, plane: count(rest.strip_suffix("[]")?)? })
        }
        _ => None,
    }
}

/// A read, given the text after its `[`.
fn read(source: Source, text: &str) -> Option<Inst> {
    let (inside, suffix) = text.split_once(']')?;
    let boundary = match (suffix, inside.is_empty()) {
        (":c", _) | ("", true) => Some(Boundary::Clamp),
        (":m", _) => Some(Boundary::Mirror),
        ("", false) | (":b", true) => None,
        _ => return None,
    };
    if inside.is_empty() {
        return Some(Inst::Gather { source, boundary });
    }
    let (dx, dy) = inside.split_once(',')?;
    Some(Inst::Near { source, offset: [dx.parse().ok()?, dy.parse().ok()?], boundary })
}

/// `width` or `height`, perhaps with `^` and a plane.
fn side(clip: u32, text: &str) -> Option<Inst> {
    let (word, plane) = text.split_once('^').unwrap_or((text, "0"));
    let axis = match word {
        "width" => Axis::Width,
        "height" => Axis::Height,
        _ => return None,
    };
    Some(Inst::Side { clip, plane: count(plane)?, axis })
}

/// The error for an unknown token, with a note on the most likely mistake.
fn unknown(code: &Code, token: &str, span: Span) -> Diagnostic {
    let error = Diagnostic::error(span, format!("unknown token `{}`", crate::abridge(token)));
    let is_variable = |inst| matches!(inst, Inst::Store(name) if *code.names[name] == *token);
    let words = WORDS.iter().map(|row| row.0).chain(COUNTED.iter().map(|row| row.0));
    let glued = |&(word, kind): &(&str, Word)| {
        kind.arity() > 0
            && token.strip_suffix(word).is_some_and(|rest| Number::parse(rest).is_some())
    };
    let note = if code.contains(is_variable) {
        format!("to read the variable, write `{token}@`")
    } else if COUNTED.iter().any(|row| row.0 == token) {
        format!("it needs a count, as in `{token}3`")
    } else if token.split_once('[').is_some_and(|(word, _)| Source::parse(word).is_some()) {
        "a read is `x[dx,dy]` with two 32-bit integers and no spaces, or `x[]`; \
         `:c` or `:m` may follow"
            .into()
    } else if let Some(odd) = token.chars().find(|c| !c.is_ascii_graphic()) {
        format!("it holds the character {}, which no word or number has", odd.escape_unicode())
    } else if WORDS.iter().any(glued) {
        "tokens need white space between them".into()
    } else if token.starts_with('$') || token == "RESULT" {
        "this looks like the infix language, which must be asked for".into()
    } else if token == "#" {
        "the postfix language has no comments; a label is written `#name`".into()
    } else if let Some(word) = nearest(token, words.filter(|word| word.len() > 1)) {
        format!("did you mean `{word}`?")
    } else {
        return error;
    };
    error.with_note(note)
}
