//! Turns the names in the IR into identifiers that are legal, not reserved, and distinct.
//! A name in SPIR-V may be any text, and many things may share one. So it is only a *wish*, which
//! gets a suffix or other changes where it must.

use std::sync::OnceLock;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::language::Spelling;
use crate::text::{Text, ToCompactString, concat, text};

/// Longer names are cut, which keeps them well within the 1,024 characters that GLSL allows.
const MAX_LENGTH: usize = 200;

/// The names that are taken in a scope.
pub(crate) struct Names {
    /// The language whose words are reserved.
    spelling: &'static dyn Spelling,
    taken: FxHashSet<Text>,
    /// The last number that was appended to each name.
    suffixes: FxHashMap<Text, u32>,
}

impl Names {
    pub(crate) fn new(spelling: &'static dyn Spelling) -> Self {
        Self { spelling, taken: FxHashSet::default(), suffixes: FxHashMap::default() }
    }

    /// The same, with room for so many.
    pub(crate) fn with_capacity(spelling: &'static dyn Spelling, count: usize) -> Self {
        Self {
            taken: FxHashSet::with_capacity_and_hasher(count, FxBuildHasher),
            ..Self::new(spelling)
        }
    }

    /// Takes `wish`, or a name like it.
    pub(crate) fn claim(&mut self, wish: &str) -> Text {
        self.claim_where(wish, false, |_| false)
    }

    /// The same for a type.
    pub(crate) fn claim_type(&mut self, wish: &str) -> Text {
        let spelling = self.spelling;
        self.claim_where(wish, false, |name| spelling.excludes_type(name))
    }

    /// Takes `wish` or a name like it, and hides no name of `outer`.
    pub(crate) fn claim_beside(&mut self, wish: &str, outer: &Self) -> Text {
        self.claim_where(wish, false, |name| outer.taken.contains(name))
    }

    /// Takes the first of `t1`, `t2` and so on after `last` that is free here and in `outer`. No
    /// language reserves those.
    pub(crate) fn claim_temporary(&mut self, last: &mut usize, outer: &Self) -> Text {
        loop {
            *last += 1;
            let name = concat(["t", &last.to_compact_string()]);
            if !outer.taken.contains(&name) && self.taken.insert(name.clone()) {
                return name;
            }
        }
    }

    /// The same for a member, which may have the name of a function.
    pub(crate) fn claim_member(&mut self, wish: &str) -> Text {
        self.claim_where(wish, true, |_| false)
    }

    fn claim_where(
        &mut self,
        wish: &str,
        is_member: bool,
        is_excluded: impl Fn(&str) -> bool,
    ) -> Text {
        // This spares a small table its first rounds of growth.
        if self.taken.capacity() == 0 {
            self.taken.reserve(14);
        }
        let mut name = legal(wish);
        let mut base = None;
        while is_excluded(&name)
            || self.spelling.is_reserved(&name, is_member)
            || !self.taken.insert(name.clone())
        {
            let base = base.get_or_insert(name);
            let suffix = self.suffixes.entry(base.clone()).or_default();
            *suffix += 1;
            name = text!("{}_{suffix}", base.trim_end_matches('_'));
        }
        name
    }

    pub(crate) fn release(&mut self, name: &str) {
        self.taken.remove(name);
    }
}

/// An identifier like `wish`. A function's name may be followed by its signature.
fn legal(wish: &str) -> Text {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let start = wish.as_bytes().iter().take(MAX_LENGTH).take_while(|byte| is_plain(byte)).count();
    let start =
        wish.as_bytes()[..start].array_windows().position(|pair| pair == b"__").unwrap_or(start);
    // Most wishes are legal as they are, up to their end.
    let mut name = Text::new(&wish[..start]);
    for letter in wish[start..].chars().take_while(|&letter| letter != '(').take(MAX_LENGTH - start)
    {
        if letter.is_ascii_alphanumeric() {
            name.push(letter);
        } else if !name.ends_with('_') {
            name.push('_');
        }
    }
    let is_claimed =
        |stem| name.strip_prefix(stem).is_some_and(|it| it.is_empty() || it.starts_with('_'));
    match name.as_bytes() {
        [] | [b'_'] => name = "unnamed".into(),
        [b'0'..=b'9', ..] => name.insert(0, '_'),
        [b'g' | b'G' | b's' | b'R' | b'w', ..]
            if ["gl", "GL", "spirv", "RADDLE", "webgl"].into_iter().any(is_claimed) =>
        {
            name.insert(0, '_')
        }
        _ => {}
    }
    name
}

/// A set of words, which is made from their text when it is first asked.
pub(crate) struct Words(&'static str, OnceLock<FxHashSet<&'static str>>);

impl Words {
    pub(crate) const fn new(text: &'static str) -> Self {
        Self(text, OnceLock::new())
    }

    pub(crate) fn contains(&self, name: &str) -> bool {
        self.1.get_or_init(|| self.0.split(' ').collect()).contains(name)
    }
}

/// The extensions of C that clang keeps as keywords. The compilers of HLSL and MSL are built on it.
pub(crate) static CLANG_KEYWORDS: Words = Words::new(
    "_Accum _Alignas _Alignof _Atomic _BitInt _Bool _Complex _Decimal128 _Decimal32 _Decimal64 _ExtInt \
    _Float16 _Fract _Generic _Imaginary _Nonnull _Noreturn _Null_unspecified _Nullable _Pragma _Sat \
    _Static_assert _Thread_local",
);

/// Whether `name` starts with any of `stems`, and has not been given a suffix.
#[inline]
pub(crate) fn has_stem(name: &str, stems: &[&str]) -> bool {
    // The first letter rules out most.
    let is_stem =
        |stem: &&str| stem.as_bytes().first() == name.as_bytes().first() && name.starts_with(stem);
    stems.iter().any(is_stem)
        && name.rsplit_once('_').is_none_or(|(_, last)| last.parse::<u32>().is_err())
}

/// `name` without the sizes that end a type such as `float3x4`.
pub(crate) fn without_shape(name: &str) -> &str {
    match name.as_bytes() {
        [.., b'1'..=b'4', b'x', b'1'..=b'4'] => &name[..name.len() - 3],
        [.., b'1'..=b'4'] => &name[..name.len() - 1],
        _ => name,
    }
}
