//! `debugPrintfEXT`, which only a debugging layer would otherwise run. Each call appends a record to
//! a log in the state's buffer, and the host formats those afterwards.
//!
//! A record is the message's number from 1, and two words for each component of each argument.

use raddle_ir::dispatch::Message;
use raddle_ir::edit::with;
use raddle_ir::query::string;
use raddle_ir::{Alu, Builder, Function, Intrinsic, Module, Op, Scalar, Type, Value};
use raddle_opt::rewrite;

use super::state::{LOG, LOGGED, State};

/// The room in the log. The number is a choice.
pub(super) const LOG_WORDS: u32 = 1 << 20;

/// Replaces each call in `function`, and adds its format to `messages`.
pub(super) fn log_messages(
    module: &mut Module,
    state: &mut State,
    function: &mut Function,
    messages: &mut Vec<Message>,
) {
    rewrite(function, |b, inst| {
        let (Op::Intrinsic(Intrinsic::ExtInst), &[set, _, format, ref arguments @ ..]) =
            (b.function[inst].op, b.function.args(inst))
        else {
            return None;
        };
        string(module, b.function, set).filter(|&set| set == "NonSemantic.DebugPrintf")?;
        let format = string(module, b.function, format)?.into();
        let arguments = arguments.to_vec();
        let mut types = Vec::new();
        let mut words = vec![b.u32(messages.len() as u32 + 1)];
        for argument in arguments {
            let ty = b.function[argument].ty;
            let Some(scalar) = ty.component().filter(|_| ty.columns() == 1) else { break };
            types.push(if scalar == Scalar::F16 { ty.with_component(Scalar::F32) } else { ty });
            for row in 0..ty.rows() {
                let component = if ty.rows() == 1 { argument } else { extract(b, argument, row) };
                words.extend(to_words(b, component, scalar));
            }
        }
        messages.push(Message { format, types });

        // Claim room for the record, and write it if that lies inside the log.
        let length = b.u32(words.len() as u32);
        let start = state.atomic(module, b, (Intrinsic::AtomicIAdd, LOGGED), &[length]);
        let fits = with(b, Alu::ULt, start, LOG_WORDS.saturating_sub(words.len() as u32));
        let [write, after] = [b.function.add_block(), b.function.add_block()];
        b.branch(fits, write, after);
        b.block = write;
        let log = b.u32(LOG);
        let log = state.load(module, b, log);
        let start = b.alu(Alu::IAdd, &[log, start]);
        for (offset, word) in (0..).zip(words) {
            let index = with(b, Alu::IAdd, start, offset);
            let pointer = state.word(module, b, index);
            b.store(pointer, word);
        }
        b.jump(after);
        b.block = after;
        Some(b.function.leaf(Op::Undef, Type::VOID))
    });
}

fn extract(b: &mut Builder, vector: Value, row: u32) -> Value {
    let scalar = b.function[vector].ty.component().expect("it is a vector");
    let row = b.immediate(row);
    b.inst(Op::Extract, Type::scalar(scalar), &[vector, row])
}

/// The low and high words of a scalar's bits. A half becomes a float.
fn to_words(b: &mut Builder, value: Value, scalar: Scalar) -> [Value; 2] {
    let [zero, one] = [b.u32(0), b.u32(1)];
    let low = match scalar {
        Scalar::U32 => value,
        Scalar::Bool => b.select(value, one, zero),
        Scalar::F16 => {
            let wide = b.convert(Alu::FConvert, Type::F32, value);
            b.convert(Alu::Bitcast, Type::U32, wide)
        }
        _ if scalar.bits() < 32 => b.convert(Alu::UConvert, Type::U32, value),
        _ if scalar.bits() == 32 => b.convert(Alu::Bitcast, Type::U32, value),
        _ => {
            let pair = b.convert(Alu::Bitcast, Type::vector(Scalar::U32, 2), value);
            return [0, 1].map(|row| extract(b, pair, row));
        }
    };
    [low, zero]
}

/// Prints each record of `log`, of which the shader claimed so many words.
pub(super) fn print_log(messages: &[Message], log: &[u32], claimed: u32, print: &dyn Fn(&str)) {
    let mut rest = log;
    while let Some(message) =
        rest.first().and_then(|&number| messages.get(number.checked_sub(1)? as usize))
    {
        let components: u32 = message.types.iter().map(|ty| ty.rows()).sum();
        let Some(record) = rest.split_off(..1 + 2 * components as usize) else { break };
        let pairs = record[1..].as_chunks().0.iter();
        let bits = pairs.map(|&[low, high]| u64::from(high) << 32 | u64::from(low));
        print(&message.render(&bits.collect::<Vec<_>>()));
    }
    if log.len() - rest.len() < claimed as usize {
        print("debugPrintfEXT: the log on the GPU is full, so later messages are lost");
    }
}
