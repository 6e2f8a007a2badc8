//! The text form of the lane IR, for dumps and tests. Nothing reads it back.
//!
//! ```text
//! r7: vector = load.b8 [r5 + r4 + 1] from b8
//! r9: mask = slt.b8 r7, r8
//! ```
//!
//! The suffix is the width of the lanes, and is left out where no vector or mask is involved.

use std::fmt::{self, Display, Formatter};

use raddle_ir::Alu;

use super::{Address, Class, Exit, Inst, Lane, Op, Program, Reg};

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for &block in &self.layout {
            let data = &self.blocks[block];
            write!(f, "{block}")?;
            if !data.params.is_empty() {
                let declare = |&reg: &Reg| format!("{reg}: {}", self.insts[reg].class);
                write!(f, "({})", data.params.iter().map(declare).collect::<Vec<_>>().join(", "))?;
            }
            writeln!(f, ":{}", if data.is_cold { " ; cold" } else { "" })?;
            for &reg in &data.insts {
                self.write_inst(f, reg)?;
            }
            match &data.exit {
                Exit::Jump(target, args) if args.is_empty() => writeln!(f, "    jump {target}"),
                Exit::Jump(target, args) => writeln!(f, "    jump {target}({})", list(args)),
                Exit::Branch(test, [yes, no]) => writeln!(f, "    branch {test}, {yes}, {no}"),
                Exit::Return(status) => writeln!(f, "    return {status}"),
            }?;
        }
        Ok(())
    }
}

impl Program {
    fn write_inst(&self, f: &mut Formatter<'_>, reg: Reg) -> fmt::Result {
        let Inst { op, class, lane, ref args, .. } = self.insts[reg];
        f.write_str("    ")?;
        if op.has_result() {
            write!(f, "{reg}: {class} = ")?;
        }
        match op {
            Op::Int(value) => return writeln!(f, "{value}"),
            Op::Constant(index) => {
                return writeln!(f, "{}", Words(&self.constants[index as usize]));
            }
            _ => f.write_str(op.name())?,
        }
        if args.iter().chain([&reg]).any(|&reg| self.insts[reg].class != Class::Scalar) {
            write!(f, ".{lane}")?;
        }
        let mut operands = &args[..];
        if let Some(address) = op.address() {
            let place;
            (place, operands) = args.split_at(address.operands());
            write!(f, " {}{}", Place(address, place), if operands.is_empty() { "" } else { "," })?;
        }
        if !operands.is_empty() {
            write!(f, " {}", list(operands))?;
        }
        match op {
            Op::Load(width, _) => writeln!(f, " from {width}"),
            Op::Store(bytes, _) | Op::StoreNonTemporal(bytes, _) => writeln!(f, ", {bytes} bytes"),
            Op::Gather { scale } | Op::Scatter { scale } => writeln!(f, " * {scale}"),
            Op::GatherPairs { scale, upper } => {
                writeln!(f, " * {scale}, {} half", if upper { "upper" } else { "lower" })
            }
            Op::SkipLanes(count) => writeln!(f, ", {count}"),
            Op::LoadLane(position, _) => writeln!(f, ", lane {position}"),
            Op::LoadGroup(group, _) | Op::StoreGroup(group, _) | Op::InsertGroup(group) => {
                writeln!(f, ", group {group}")
            }
            Op::Pick(lanes) => writeln!(f, ", {lanes:?}"),
            Op::Double(op) => writeln!(f, ", {op:?}"),
            _ => writeln!(f),
        }
    }
}

impl Op {
    fn name(self) -> &'static str {
        match self {
            Self::Param => "param",
            Self::Frame => "frame",
            Self::Int(_) => "int",
            Self::Constant(_) => "constant",
            Self::Alu(alu) => alu.name(),
            Self::MulHigh => "mul_high",
            Self::Interleave { upper: false } => "interleave_lower",
            Self::Interleave { upper: true } => "interleave_upper",
            Self::Halves { upper: false } => "lower_halves",
            Self::Halves { upper: true } => "upper_halves",
            Self::Extreme { alu: Alu::FMin, skips_nan: false } => "minimum",
            Self::Extreme { alu: Alu::FMin, skips_nan: true } => "minimum_number",
            Self::Extreme { skips_nan: false, .. } => "maximum",
            Self::Extreme { skips_nan: true, .. } => "maximum_number",
            Self::Distance => "distance",
            Self::Dot { upper: false } => "dot_lower",
            Self::Dot { upper: true } => "dot_upper",
            Self::OrderDots { upper: false } => "first_dots",
            Self::OrderDots { upper: true } => "last_dots",
            Self::DotPairs => "dot_pairs",
            Self::Round(Alu::FToU) => "round_to_unsigned",
            Self::Round(_) => "round_to_int",
            Self::Narrow { saturates: false, .. } => "narrow",
            Self::Narrow { saturates: true, .. } => "narrow_saturating",
            Self::Reverse => "reverse",
            Self::Lookup { .. } => "lookup",
            Self::Fence => "fence",
            Self::FromHalf => "from_half",
            Self::ToHalf => "to_half",
            Self::Broadcast => "broadcast",
            Self::First => "first",
            Self::Any => "any",
            Self::Widen { signed: false, upper: false } => "uwiden_lower",
            Self::Widen { signed: false, upper: true } => "uwiden_upper",
            Self::Widen { signed: true, upper: false } => "swiden_lower",
            Self::Widen { signed: true, upper: true } => "swiden_upper",
            Self::SkipLanes(_) => "skip_lanes",
            Self::Pack { signed: false } => "upack",
            Self::Pack { signed: true } => "spack",
            Self::AndNot => "and_not",
            Self::ShuffleBytes => "shuffle_bytes",
            Self::Permute => "permute",
            Self::RowAddress => "row_address",
            Self::LoadAddress(_) => "load_address",
            Self::Load(..) => "load",
            Self::Reload(_) => "reload",
            Self::LoadHalves(_) => "load_halves",
            Self::LoadBroadcast(_) => "load_broadcast",
            Self::LoadGroups(_) => "load_groups",
            Self::Gather { .. } => "gather",
            Self::GatherPairs { .. } => "gather_pairs",
            Self::Store(..) => "store",
            Self::StoreNonTemporal(..) => "store_non_temporal",
            Self::Prefetch(_) => "prefetch",
            Self::Call => "call",
            Self::Scatter { .. } => "scatter",
            Self::Pin => "pin",
            Self::Pinned => "pinned",
            Self::AllBelow => "all_below",
            Self::Pick(_) => "pick",
            Self::Double(_) => "double",
            Self::MaskBits => "mask_bits",
            Self::LowestBit => "lowest_bit",
            Self::Join => "join",
            Self::Locate => "locate",
            Self::LoadGroup(..) => "load_group",
            Self::LoadLane(..) => "load_lane",
            Self::InsertGroup(_) => "insert_group",
            Self::StoreMasked(_) => "store_masked",
            Self::StoreGroup(..) => "store_group",
            Self::AtomicAdd(_) => "atomic_add",
            Self::Exchange(_) => "exchange",
            Self::CompareExchange(_) => "compare_exchange",
            Self::CompareExchangeWide(_) => "compare_exchange_wide",
            Self::Yield { .. } => "yield",
        }
    }
}

impl Display for Lane {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "b{}", 8 * self.bytes())
    }
}

impl Display for Class {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Scalar => "scalar",
            Self::Vector => "vector",
            Self::Mask => "mask",
        })
    }
}

/// An address with its base and index.
struct Place<'a>(Address, &'a [Reg]);

impl Display for Place<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(Address { scale, offset }, regs) = *self;
        write!(f, "[{}", regs[0])?;
        match scale {
            Some(1) => write!(f, " + {}", regs[1])?,
            Some(scale) => write!(f, " + {} * {scale}", regs[1])?,
            None => {}
        }
        match offset {
            0 => write!(f, "]"),
            1.. => write!(f, " + {offset}]"),
            _ => write!(f, " - {}]", offset.unsigned_abs()),
        }
    }
}

/// The bytes of a vector constant, as 32-bit words.
struct Words<'a>(&'a [u8]);

impl Display for Words<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let words = self.0.as_chunks().0;
        let is_splat = words.iter().all(|word| *word == words[0]);
        f.write_str(if is_splat { "splat" } else { "words" })?;
        let shown = if is_splat { &words[..1] } else { words };
        shown.iter().try_for_each(|&word| write!(f, " {:#010x}", u32::from_le_bytes(word)))
    }
}

fn list(regs: &[Reg]) -> String {
    regs.iter().map(Reg::to_string).collect::<Vec<_>>().join(", ")
}
