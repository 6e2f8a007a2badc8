//! SPIR-V for Vulkan, to and from Raddle's IR.
//!
//! [`read()`] takes the words of any module, even one without merge instructions, and gives verified
//! IR. [`write`](write()) takes IR whose functions are structured, and gives words. The IR is close
//! to SPIR-V, so most instructions map one to one, by the tables in this file and in `raddle_ir`.
//! The main differences:
//!
//! | SPIR-V | IR |
//! |---|---|
//! | Phis | Block parameters |
//! | An id for each type and constant | Interned handles, and literals inside functions |
//! | Names and decorations in sections of their own | Annotations on what they describe |
//! | Capabilities and extensions are all listed | The writer adds those that the code needs |

#![forbid(unsafe_code)]

#[cfg(feature = "disassemble")]
mod disassemble;
mod read;
mod requirements;
mod write;

#[cfg(feature = "disassemble")]
pub use disassemble::disassemble;
pub use read::{ReadError, is_spirv, read, to_words};
pub use requirements::{Requirements, capability_name, requirements};
pub use write::{Options, Version, WriteError, write};

use std::mem::discriminant;

use raddle_ir::spirv::{Decoration, Op as Core};
use raddle_ir::{Alu, Encoding, Flags, Intrinsic, Op};

/// The highest id bound that drivers must accept, from the specification's universal limits.
const MAX_ID: u32 = 4_194_303;

/// The words before a module's first instruction.
const HEADER_WORDS: usize = 5;

const GLSL_SET: &str = "GLSL.std.450";

/// The decorations that the IR keeps as flags.
const FLAGS: [(Flags, Decoration); 3] = [
    (Flags::PRECISE, Decoration::NoContraction),
    (Flags::RELAXED, Decoration::RelaxedPrecision),
    (Flags::NON_UNIFORM, Decoration::NonUniform),
];

/// The operations that have no table of their own. Several instructions may mean the same.
const PLAIN_OPS: [(Op, Core); 8] = [
    (Op::Load, Core::Load),
    (Op::Access, Core::AccessChain),
    (Op::Store, Core::Store),
    (Op::Extract, Core::CompositeExtract),
    (Op::Shuffle, Core::VectorShuffle),
    (Op::Construct, Core::CompositeConstruct),
    (Op::Insert, Core::CompositeInsert),
    (Op::Access, Core::InBoundsAccessChain),
];

/// The arithmetic operations by opcode, and by number in the extended set. The reader looks here
/// first, because most instructions are arithmetic.
static ARITHMETIC: [[Option<Alu>; 256]; 2] = {
    let mut table = [[None; 256]; 2];
    let mut rest = Alu::ALL;
    while let [alu, others @ ..] = rest {
        match alu.encoding() {
            Some(Encoding::Core(op)) => table[0][op as usize] = Some(*alu),
            Some(Encoding::Extended(op)) => table[1][op as usize] = Some(*alu),
            Some(Encoding::Newer(_)) | None => {}
        }
        rest = others;
    }
    table
};

/// The SPIR-V instruction of an operation, if it has one.
#[inline]
fn encoding(op: Op) -> Option<Encoding> {
    match op {
        Op::Alu(alu) => alu.encoding(),
        Op::Intrinsic(intrinsic) => Some(intrinsic.encoding()),
        Op::Call(_) => Some(Encoding::Core(Core::FunctionCall)),
        _ => PLAIN_OPS
            .iter()
            .find(|row| discriminant(&row.0) == discriminant(&op))
            .map(|row| Encoding::Core(row.1)),
    }
}

/// The operation of a SPIR-V instruction other than a call, if it has one.
#[inline]
fn decode(encoding: Encoding) -> Option<Op> {
    let alu = match encoding {
        Encoding::Core(op) => ARITHMETIC[0].get(op as usize),
        Encoding::Extended(op) => ARITHMETIC[1].get(op as usize),
        Encoding::Newer(_) => None,
    };
    (alu.copied().flatten().map(Op::Alu))
        .or_else(|| PLAIN_OPS.iter().find(|row| Encoding::Core(row.1) == encoding).map(|row| row.0))
        .or_else(|| Intrinsic::from_encoding(encoding).map(Op::Intrinsic))
}

fn core_opcode(op: Op) -> Option<Core> {
    match encoding(op)? {
        Encoding::Core(opcode) => Some(opcode),
        Encoding::Extended(_) | Encoding::Newer(_) => None,
    }
}

fn opcode_name(opcode: u16) -> String {
    match Core::from_u32(opcode.into()) {
        Some(op) => format!("Op{op:?}"),
        None => format!("instruction with opcode {opcode}"),
    }
}
