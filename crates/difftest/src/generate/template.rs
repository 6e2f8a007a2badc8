//! Templates: GLSL with typed holes.
//!
//! A *pattern* stands for a type, and is a scalar with an optional shape, as in `T.n` or `f32.4`.
//!
//! | Part | Meaning |
//! |---|---|
//! | `T` | One of the form's scalars |
//! | `I`, `F` | Some integer, some float |
//! | `n`, `v` | One number of rows: from 1 to 4, or from 2 to 4 |
//! | `e` | Either 1 or that number |
//! | `c`, `k`, `j` | Other numbers from 2 to 4. Two sizes are a matrix's columns and rows |
//!
//! | Hole | Filled with |
//! |---|---|
//! | `{PATTERN}`, `{<PATTERN}` | An expression of that type, or of one that converts to it |
//! | `{@PATTERN}`, `{out PATTERN}`, `{atomic PATTERN}` | A place to change, to pass, or for an atomic |
//! | `{=PATTERN}`, `{literal PATTERN}` | The type's name, or a literal of it |
//! | `{#7}`, `{bits}` | That number as a `T`, or the width of `T` |
//! | `{? a b}`, `{0..4}` | One of the words, or a number in the range |

use std::collections::BTreeMap;

use raddle::ir::{Scalar, Type};

use super::expression::{Access, spell};
use super::forms::{FLOATS, INTEGERS};
use super::types::Ty;
use super::{Generator, Level};

/// A way to write an expression.
pub(super) struct Form {
    /// The least level that allows it.
    pub(super) level: Level,
    /// The pattern of its type.
    pub(super) result: String,
    /// What `T` may be.
    pub(super) scalars: &'static [Scalar],
    pub(super) template: String,
}

/// What the letters of patterns stand for in one use of a form.
#[derive(Default)]
struct Letters {
    scalars: BTreeMap<char, Scalar>,
    sizes: BTreeMap<char, u32>,
}

enum Piece {
    Text(String),
    Value(Ty),
    Convertible(Ty),
    Place(Ty, Access),
}

impl Generator {
    /// The text and type of one use of `form`, unless it cannot have the `wanted` type or the
    /// program lacks what it needs.
    pub(super) fn fill(
        &mut self,
        form: &Form,
        wanted: Option<Type>,
        depth: u32,
    ) -> Option<(String, Type)> {
        if form.level > self.level {
            return None;
        }
        let mut letters = Letters::default();
        let ty = self.resolve(&form.result, form, wanted, &mut letters)?;
        // Every hole is checked before any is filled, as filling is what takes the time.
        let pieces = form.template.trim_start_matches('~').split(['{', '}']).enumerate();
        let pieces = pieces.map(|(index, text)| match index % 2 {
            0 => Some(Piece::Text(text.into())),
            _ => self.hole(text, form, &mut letters),
        });
        let pieces: Vec<Piece> = pieces.collect::<Option<_>>()?;
        let (level, depth) = (self.level, depth.saturating_sub(1));
        // An argument that is passed by address is evaluated at a time that GLSL leaves open.
        if pieces.iter().any(|it| matches!(it, Piece::Place(_, Access::Pass | Access::Atomic))) {
            self.level = Level::Pure;
        }
        let fill = |piece| match piece {
            Piece::Text(text) => text,
            Piece::Value(ty) => self.value(&ty, depth),
            Piece::Convertible(ty) => self.convertible(&ty, depth),
            Piece::Place(ty, access) => self.place(&ty, access, depth).expect("it was checked"),
        };
        let text: String = pieces.into_iter().map(fill).collect();
        self.level = level;
        Some((if form.template.starts_with('~') { self.tame(ty, text) } else { text }, ty))
    }

    fn hole(&mut self, hole: &str, form: &Form, letters: &mut Letters) -> Option<Piece> {
        if let Some(words) = hole.strip_prefix("? ") {
            return self.pick(words.split(' ')).map(|word| Piece::Text(word.into()));
        }
        if let Some((start, end)) = hole.split_once("..") {
            let [start, end]: [i32; 2] =
                [start, end].map(|it| it.parse().expect("a range of numbers"));
            return Some(Piece::Text(self.rng.i32(start..end).to_string()));
        }
        let mut resolve = |pattern| self.resolve(pattern, form, None, letters).map(Ty::from);
        if let Some(number) = hole.strip_prefix('#') {
            let (scalar, number) = (resolve("T")?.scalar()?, number.parse::<f64>().ok()?);
            let bits = raddle::glsl::Value::from(number).to_bits(scalar)?;
            return Some(Piece::Text(spell(scalar, bits)));
        }
        if hole == "bits" {
            return Some(Piece::Text(resolve("T")?.scalar()?.bits().to_string()));
        }
        let (verb, pattern) =
            hole.split_at(hole.rfind([' ', '<', '@', '=']).map_or(0, |at| at + 1));
        let ty = resolve(pattern)?;
        let access = match verb {
            "" => return Some(Piece::Value(ty)),
            "<" => return Some(Piece::Convertible(ty)),
            "=" => return Some(Piece::Text(ty.to_string())),
            "literal " => return Some(Piece::Text(self.literal(&ty))),
            "@" => Access::Write,
            "out " => Access::Pass,
            "atomic " => Access::Atomic,
            _ => panic!("`{hole}` is no hole"),
        };
        self.has_place(&ty, access).then_some(Piece::Place(ty, access))
    }

    /// The type that `pattern` stands for. Letters without a meaning take that of the `wanted` type,
    /// or else get one by chance.
    fn resolve(
        &mut self,
        pattern: &str,
        form: &Form,
        wanted: Option<Type>,
        letters: &mut Letters,
    ) -> Option<Type> {
        let (name, shape) = pattern.split_once('.').unwrap_or((pattern, "1"));
        let class = match name {
            "T" => Some(('T', form.scalars)),
            "I" => Some(('I', INTEGERS)),
            "F" => Some(('F', FLOATS)),
            _ => None,
        };
        let is_possible = |scalar: &Scalar| match class {
            Some((letter, _)) if letters.scalars.contains_key(&letter) => {
                letters.scalars[&letter] == *scalar
            }
            Some((_, class)) => class.contains(scalar),
            None => format!("{scalar:?}").eq_ignore_ascii_case(name),
        };
        let is_wanted = |scalar: &Scalar| wanted.is_none_or(|ty| ty.component() == Some(*scalar));
        let scalars = self.scalars.clone().into_iter().filter(is_wanted).filter(is_possible);
        let scalar = self.pick(scalars)?;
        letters.scalars.extend(class.map(|(letter, _)| (letter, scalar)));

        let mut sizes = shape.chars().rev();
        let rows = self.size(sizes.next()?, wanted.map(Type::rows), letters)?;
        let columns = self.size(sizes.next().unwrap_or('1'), wanted.map(Type::columns), letters)?;
        Some(Type::matrix(scalar, columns, rows))
    }

    fn size(&mut self, letter: char, wanted: Option<u32>, letters: &mut Letters) -> Option<u32> {
        let least = if letter == 'n' { 1 } else { 2 };
        let size = match letter {
            '1'..='4' => letter.to_digit(10)?,
            'e' => {
                let rows = self.size('n', None, letters)?;
                let either = if self.rng.bool() { 1 } else { rows };
                *letters.sizes.entry('e').or_insert(either)
            }
            _ => {
                let size = wanted.unwrap_or_else(|| self.rng.u32(least..=4));
                Some(*letters.sizes.entry(letter).or_insert(size)).filter(|&it| it >= least)?
            }
        };
        wanted.is_none_or(|wanted| wanted == size).then_some(size)
    }
}
