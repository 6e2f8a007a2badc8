//! The names of [`ComputeOp`]s. Their parts are joined by dots, as in `load.shared.4`, `atomic.rw0.iadd`
//! and `scan.fadd.inclusive`.

use std::fmt::{self, Display, Formatter};

use super::{alu_named, name_in, named};
use crate::Alu;
use crate::compute::{ComputeOp, DoubleOp, Memory, Scope};

const PLAIN: [(ComputeOp, &str); 5] = [
    (ComputeOp::Fence, "fence"),
    (ComputeOp::Barrier, "barrier"),
    (ComputeOp::Ballot, "ballot"),
    (ComputeOp::First, "first_lane"),
    (ComputeOp::Shuffle, "shuffle_lanes"),
];
const MEMORIES: [(Memory, &str); 3] =
    [(Memory::Shared, "shared"), (Memory::Table, "table"), (Memory::Referenced, "referenced")];
const SCOPES: [(Scope, &str); 2] =
    [(Scope::Inclusive, "inclusive"), (Scope::Exclusive, "exclusive")];
const CONVERSIONS: [(DoubleOp, &str); 4] = [
    (DoubleOp::FromFloat, "from_float"),
    (DoubleOp::ToFloat, "to_float"),
    (DoubleOp::FromInt, "from_int"),
    (DoubleOp::ToInt, "to_int"),
];

fn name_of<T: PartialEq>(rows: &[(T, &'static str)], item: T) -> &'static str {
    name_in(rows, item).expect("the other cases have been handled")
}

impl Display for Memory {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::ReadOnly(number) => write!(f, "ro{number}"),
            Self::Writable(number) => write!(f, "rw{number}"),
            other => f.write_str(name_of(&MEMORIES, other)),
        }
    }
}

impl Display for ComputeOp {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Load(memory, bytes) => write!(f, "load.{memory}.{bytes}"),
            Self::Store(memory, bytes) => write!(f, "store.{memory}.{bytes}"),
            Self::Atomic(memory, alu) => {
                write!(f, "atomic.{memory}.{}", alu.map_or("exchange", Alu::name))
            }
            Self::CompareExchange(memory) => write!(f, "compare_exchange.{memory}"),
            Self::CompareExchangeWide(memory) => write!(f, "compare_exchange_wide.{memory}"),
            Self::Scan(alu, Scope::Cluster(size)) => write!(f, "scan.{}.{size}", alu.name()),
            Self::Scan(alu, scope) => write!(f, "scan.{}.{}", alu.name(), name_of(&SCOPES, scope)),
            Self::Double(op, is_high) => {
                let name = match op {
                    DoubleOp::Alu(alu) => alu.name(),
                    conversion => name_of(&CONVERSIONS, conversion),
                };
                write!(f, "double.{name}{}", if is_high { ".high" } else { "" })
            }
            Self::Print(message) => write!(f, "print.{message}"),
            plain => f.write_str(name_of(&PLAIN, plain)),
        }
    }
}

/// The operation that `word` names.
pub(super) fn parse(word: &str) -> Option<ComputeOp> {
    let memory = |name: &str| match name.split_at_checked(2)? {
        ("ro", number) => number.parse().ok().map(Memory::ReadOnly),
        ("rw", number) => number.parse().ok().map(Memory::Writable),
        _ => named(&MEMORIES, name),
    };
    let double = |name: &str| named(&CONVERSIONS, name).or(alu_named(name).map(DoubleOp::Alu));
    Some(match word.split('.').collect::<Vec<_>>()[..] {
        ["load", place, bytes] => ComputeOp::Load(memory(place)?, bytes.parse().ok()?),
        ["store", place, bytes] => ComputeOp::Store(memory(place)?, bytes.parse().ok()?),
        ["atomic", place, "exchange"] => ComputeOp::Atomic(memory(place)?, None),
        ["atomic", place, name] => ComputeOp::Atomic(memory(place)?, Some(alu_named(name)?)),
        ["compare_exchange", place] => ComputeOp::CompareExchange(memory(place)?),
        ["compare_exchange_wide", place] => ComputeOp::CompareExchangeWide(memory(place)?),
        ["scan", name, scope] => {
            let scope = named(&SCOPES, scope).or(scope.parse().ok().map(Scope::Cluster))?;
            ComputeOp::Scan(alu_named(name)?, scope)
        }
        ["double", name] => ComputeOp::Double(double(name)?, false),
        ["double", name, "high"] => ComputeOp::Double(double(name)?, true),
        ["print", message] => ComputeOp::Print(message.parse().ok()?),
        _ => named(&PLAIN, word)?,
    })
}
