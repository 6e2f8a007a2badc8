//! SPIR-V for Vulkan, to and from Raddle's IR.

#![forbid(unsafe_code)]

mod write;

pub use write::{Options, Version, WriteError, write};

use raddle_ir::spirv::{Decoration, Op as Core};
use raddle_ir::{Encoding, Flags, Op};

const GLSL_SET: &str = "GLSL.std.450";

/// The decorations that the IR keeps as flags.
const FLAGS: [(Flags, Decoration); 3] = [
    (Flags::PRECISE, Decoration::NoContraction),
    (Flags::RELAXED, Decoration::RelaxedPrecision),
    (Flags::NON_UNIFORM, Decoration::NonUniform),
];

/// The SPIR-V instruction of an operation, if it has one.
#[inline]
fn encoding(op: Op) -> Option<Encoding> {
    Some(Encoding::Core(match op {
        Op::Alu(alu) => return alu.encoding(),
        Op::Intrinsic(intrinsic) => return Some(intrinsic.encoding()),
        Op::Construct => Core::CompositeConstruct,
        Op::Extract => Core::CompositeExtract,
        Op::Insert => Core::CompositeInsert,
        Op::Shuffle => Core::VectorShuffle,
        Op::Access => Core::AccessChain,
        Op::Load => Core::Load,
        Op::Store => Core::Store,
        Op::Call(_) => Core::FunctionCall,
        _ => return None,
    }))
}

fn core_opcode(op: Op) -> Option<Core> {
    match encoding(op)? {
        Encoding::Core(opcode) => Some(opcode),
        Encoding::Extended(_) => None,
    }
}

fn opcode_name(opcode: u16) -> String {
    match Core::from_u32(opcode.into()) {
        Some(op) => format!("Op{op:?}"),
        None => format!("instruction with opcode {opcode}"),
    }
}
