//! GLSL's reserved words, literals and constructors.

use std::sync::LazyLock;

use raddle_glsl_tables::function::FUNCTIONS;
use raddle_glsl_tables::layout::{FORMATS, KEYWORDS, QUALIFIERS};
use raddle_glsl_tables::scalar::SCALARS;
use raddle_ir::{Scalar, Type};
use rustc_hash::FxHashSet;

use super::Glsl;
use crate::Result;
use crate::language::Spelling;
use crate::tree::{Advice, Expr};
use crate::unit::{Known, Unit};

/// The keywords and reserved words of GLSL and its extensions, but for most names of types.
const RESERVED: &str = "active asm atomic_uint attribute bool break buffer case cast class common \
    const continue coopmat default demote devicecoherent discard do double else enum extern \
    external false filter fixed float for goto half highp if in inline inout input int interface \
    invariant layout long lowp main mediump namespace noinline nonprivate nontemporal out output \
    partition precise precision public queuefamilycoherent resource return shadercallcoherent \
    shared short sizeof smooth static struct subgroupcoherent subroutine superp switch template \
    this true typedef uint uniform union unsigned using varying void while workgroupcoherent \
    resourceheap samplerheap terminateInvocation VULKAN defined vector packed row_major";

/// The functions that other compilers declare and Raddle's tables lack. In ES no global may have
/// the name of one, even if its extension is off.
const OTHER_FUNCTIONS: &str = "absoluteDifference addSaturate atomicCounter atomicCounterDecrement \
    atomicCounterIncrement average averageRounded countLeadingZeros countTrailingZeros ftransform \
    imageAtomicDecWrap imageAtomicIncWrap memoryBarrierAtomicCounter multiply32x16 noise1 noise2 \
    noise3 noise4 subtractSaturate";

impl Spelling for Glsl {
    fn is_keyword(&self, name: &str) -> bool {
        is_keyword(name)
    }

    fn is_function(&self, name: &str) -> bool {
        is_function(name)
    }

    /// `length` is also a method.
    fn is_reserved(&self, name: &str, is_member: bool) -> bool {
        is_keyword(name) || if is_member { name == "length" } else { is_function(name) }
    }

    /// Compilers scan the name of a type as a token of its own, which `layout(...)` does not take.
    fn excludes_type(&self, name: &str) -> bool {
        QUALIFIERS.iter().any(|row| row.name == name) || FORMATS.iter().any(|row| row.name == name)
    }

    fn literal(&self, _: &mut Unit<'_>, _: Scalar, _: u64) -> Option<Expr> {
        None
    }

    fn float_suffix(&self, scalar: Scalar) -> &'static str {
        match scalar {
            Scalar::F16 => "hf",
            Scalar::F32 => "",
            _ => "lf",
        }
    }

    fn constant_keyword(&self, _: Type, known: Known) -> Option<&'static str> {
        Some(if known == Known::Running { "" } else { "const " })
    }

    fn run_time_number(&self, unit: &mut Unit<'_>, value: Expr) -> Result<Expr> {
        Ok(unit.name_constant("", "index", Type::I32, Known::Running.of(value))?.expr)
    }

    fn attribute(&self, unit: &mut Unit<'_>, advice: Advice) -> &'static str {
        if unit.is_opengl() {
            return "";
        }
        unit.enable("GL_EXT_control_flow_attributes");
        match advice {
            Advice::Unroll => "[[unroll]] ",
            Advice::DontUnroll => "[[dont_unroll]] ",
            Advice::Flatten => "[[flatten]] ",
            Advice::DontFlatten => "[[dont_flatten]] ",
        }
    }

    fn non_uniform(&self, unit: &mut Unit<'_>, index: Expr) -> Expr {
        unit.enable("GL_EXT_nonuniform_qualifier");
        Expr::call("nonuniformEXT", [index])
    }
}

pub(crate) fn is_function(name: &str) -> bool {
    static NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        FUNCTIONS.iter().map(|row| row.name).chain(OTHER_FUNCTIONS.split(' ')).collect()
    });
    NAMES.contains(name)
}

/// Whether GLSL or an extension reserves `name`, or may come to. The names of types are matched by
/// their parts, since there are hundreds.
fn is_keyword(name: &str) -> bool {
    static LISTED: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        let tabled = SCALARS.iter().map(|row| row.name).chain(KEYWORDS.iter().map(|row| row.0));
        tabled.chain(RESERVED.split(' ')).collect()
    });
    const SHAPES: [&str; 6] = ["vec", "mat", "sampler", "texture", "image", "subpassInput"];
    const DETAILS: [&str; 9] = ["1", "2", "3", "4", "Cube", "Buffer", "Shadow", "MS", "External"];
    const VENDORS: [&str; 8] = ["EXT", "NV", "ARB", "ARM", "AMD", "KHR", "QCOM", "INTEL"];
    let is_shape = |rest: &str| {
        let mut details = SHAPES.iter().filter_map(|shape| rest.strip_prefix(shape));
        ["sampler", "subpassInput"].contains(&rest)
            || details.any(|rest| {
                DETAILS.iter().any(|detail| rest.starts_with(detail)) && !rest.contains('_')
            })
    };
    let prefixes = SCALARS.iter().map(|row| row.prefix).chain(["f", "h"]);
    let may_have_detail =
        name.bytes().skip(3).any(|byte| matches!(byte, b'1'..=b'4' | b'A'..=b'Z'));
    let has_shape = may_have_detail || name.ends_with("sampler");
    has_shape && prefixes.filter_map(|prefix| name.strip_prefix(prefix)).any(is_shape)
        || VENDORS.iter().any(|vendor| name.ends_with(vendor))
        || LISTED.contains(name)
}
