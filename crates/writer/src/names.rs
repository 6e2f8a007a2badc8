//! Turns the names in the IR into identifiers that are legal, not reserved, and distinct.
//! A name in SPIR-V may be any text, and many things may share one. So it is only a *wish*, which
//! gets a suffix or other changes where it must.

use std::sync::{LazyLock, OnceLock};

use raddle_glsl_tables::function::FUNCTIONS;
use raddle_glsl_tables::layout::KEYWORDS;
use raddle_glsl_tables::scalar::SCALARS;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dialect::Dialect;

/// Longer names are cut, which keeps them well within the 1,024 characters that GLSL allows.
const MAX_LENGTH: usize = 200;

/// The keywords and reserved words of GLSL and its extensions, but for most names of types.
static RESERVED: Words = Words::new(
    "active asm atomic_uint attribute bool break buffer case cast class common \
    const continue coopmat default demote devicecoherent discard do double else enum extern \
    external false filter fixed float for goto half highp if in inline inout input int interface \
    invariant layout long lowp main mediump namespace noinline nonprivate nontemporal out output \
    partition precise precision public queuefamilycoherent resource return shadercallcoherent \
    shared short sizeof smooth static struct subgroupcoherent subroutine superp switch template \
    this true typedef uint uniform union unsigned using varying void while workgroupcoherent \
    resourceheap samplerheap terminateInvocation VULKAN defined noise1 noise2 noise3 noise4 ftransform vector",
);

/// The names that are taken in a scope.
#[derive(Default)]
pub(crate) struct Names {
    /// The language whose words are reserved, unless that is GLSL.
    dialect: Option<&'static dyn Dialect>,
    taken: FxHashSet<String>,
    /// The last number that was appended to each name.
    suffixes: FxHashMap<String, u32>,
}

impl Names {
    pub(crate) fn new(dialect: Option<&'static dyn Dialect>) -> Self {
        Self { dialect, ..Self::default() }
    }

    /// Takes `wish`, or a name like it.
    pub(crate) fn claim(&mut self, wish: &str) -> String {
        self.claim_where(wish, false, |_| false)
    }

    /// The same, and hides no name of `outer`.
    pub(crate) fn claim_beside(&mut self, wish: &str, outer: &Self) -> String {
        self.claim_where(wish, false, |name| outer.taken.contains(name))
    }

    /// The same for a member, which may have the name of a function.
    pub(crate) fn claim_member(&mut self, wish: &str) -> String {
        self.claim_where(wish, true, |_| false)
    }

    fn is_reserved(&self, name: &str, is_member: bool) -> bool {
        match self.dialect {
            Some(dialect) => dialect.is_keyword(name) || !is_member && dialect.is_function(name),
            // `length` is also a method.
            None => {
                is_keyword(name) || if is_member { name == "length" } else { is_function(name) }
            }
        }
    }

    fn claim_where(
        &mut self,
        wish: &str,
        is_member: bool,
        is_excluded: impl Fn(&str) -> bool,
    ) -> String {
        let base = legal(wish);
        let mut name = base.clone();
        while is_excluded(&name)
            || self.is_reserved(&name, is_member)
            || !self.taken.insert(name.clone())
        {
            let suffix = self.suffixes.entry(base.clone()).or_default();
            *suffix += 1;
            name = format!("{}_{suffix}", base.trim_end_matches('_'));
        }
        name
    }

    pub(crate) fn release(&mut self, name: &str) {
        self.taken.remove(name);
    }
}

/// An identifier like `wish`. A function's name may be followed by its signature.
fn legal(wish: &str) -> String {
    let mut name = String::new();
    for letter in wish.chars().take_while(|&letter| letter != '(').take(MAX_LENGTH) {
        if letter.is_ascii_alphanumeric() {
            name.push(letter);
        } else if !name.ends_with('_') {
            name.push('_');
        }
    }
    let stem = name.split('_').next().unwrap_or_default();
    if name.is_empty() || name == "_" {
        name = "unnamed".into();
    } else if name.starts_with(|first: char| first.is_ascii_digit())
        || ["gl", "GL", "spirv", "RADDLE", "webgl"].contains(&stem)
    {
        name.insert(0, '_');
    }
    name
}

pub(crate) fn is_function(name: &str) -> bool {
    static NAMES: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| FUNCTIONS.iter().map(|row| row.name).collect());
    NAMES.contains(name)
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

/// `name` without the sizes that end a type such as `float3x4`.
pub(crate) fn without_shape(name: &str) -> &str {
    match name.as_bytes() {
        [.., b'1'..=b'4', b'x', b'1'..=b'4'] => &name[..name.len() - 3],
        [.., b'1'..=b'4'] => &name[..name.len() - 1],
        _ => name,
    }
}

/// Whether GLSL or an extension reserves `name`, or may come to. The names of types are matched by
/// their parts, since there are hundreds.
fn is_keyword(name: &str) -> bool {
    const SHAPES: [&str; 6] = ["vec", "mat", "sampler", "texture", "image", "subpassInput"];
    const DETAILS: [&str; 9] = ["1", "2", "3", "4", "Cube", "Buffer", "Shadow", "MS", "External"];
    let is_shape = |rest: &str| {
        let mut details = SHAPES.iter().filter_map(|shape| rest.strip_prefix(shape));
        ["sampler", "subpassInput"].contains(&rest)
            || details.any(|rest| {
                DETAILS.iter().any(|detail| rest.starts_with(detail)) && !rest.contains('_')
            })
    };
    let prefixes = SCALARS.iter().map(|row| row.prefix).chain(["f", "h"]);
    prefixes.filter_map(|prefix| name.strip_prefix(prefix)).any(is_shape)
        || SCALARS.iter().any(|row| row.name == name)
        || ["EXT", "NV", "ARB", "ARM", "AMD", "KHR"].iter().any(|vendor| name.ends_with(vendor))
        || KEYWORDS.iter().any(|keyword| keyword.0 == name)
        || RESERVED.contains(name)
}
