//! Writes the code that finds which piece a key lies in.

use raddle_ir::{Alu, Block, Builder, Function, Type, Value};
use raddle_opt::Range;

use super::formula::{Formula, choose, cost_in};
use crate::lane::Lane;
use crate::machine::Machine;

/// The cheapest formula for the position of the first of `ends` that a key in the range `keys` does not exceed.
pub(super) fn find_piece(ends: &[i32], keys: Range, machine: Machine) -> Formula {
    let lane = Lane::holding(keys);
    let permuted = machine.piece_entries(lane);
    let formulas = [None, Some(permuted), Some(2 * permuted)].map(|cells| {
        let mut function = Function::new(Type::VOID);
        let key = function.add_param(Block::ENTRY, Type::I32);
        let b = &mut Builder::new(&mut function);
        let result = match cells {
            Some(cells) => by_cells(b, key, ends, keys.lo as i32, cells.cast_signed()),
            None => by_halves(b, key, ends),
        };
        let cost = cost_in(&function, &function.blocks[Block::ENTRY].insts, lane, machine);
        Formula { function, result, cost }
    });
    formulas.into_iter().min_by_key(|formula| formula.cost).expect("there are formulas")
}

/// Emits a binary search, which suits pieces of any lengths.
fn by_halves(b: &mut Builder<'_>, key: Value, ends: &[i32]) -> Value {
    let mut group = b.i32(0);
    for level in (0..ends.len().next_power_of_two().ilog2()).rev() {
        // Each group of pieces is halved. The second half of the last may be empty.
        let middles = ends.chunks(2 << level).map(|ends| ends[ends.len().min(1 << level) - 1]);
        let middle = choose_integer(b, group, middles);
        let first = b.alu(Alu::IAdd, &[group, group]);
        group = step(b, first, key, middle);
    }
    group
}

/// Emits a search that starts at the first piece of the key's *cell*, which its high bits name, and steps
/// on from there. Where no piece is shorter than a cell, that takes one step.
fn by_cells(b: &mut Builder<'_>, key: Value, ends: &[i32], least: i32, cells: i32) -> Value {
    // The cells need reach only to the start of the last piece.
    let reach = ends.iter().rev().nth(1).map_or(0, |end| end + 1 - least);
    let shift = (reach / cells).checked_ilog2().map_or(0, |bits| bits.cast_signed() + 1);
    let last = reach >> shift;
    let piece_at =
        |distance: i32| ends.partition_point(|end| end - least < distance).min(ends.len() - 1);
    let firsts = (0..=last).map(|cell| piece_at(cell << shift));
    let steps =
        (0..=last).map(|cell| piece_at(((cell + 1) << shift) - 1) - piece_at(cell << shift));

    let mut cell = key;
    let has_more_cells = (ends[ends.len() - 1] - least) >> shift > last;
    let operations = [
        (Alu::ISub, least, least != 0),
        (Alu::SShr, shift, true),
        (Alu::SMin, last, has_more_cells),
    ];
    for (alu, constant, _) in operations.into_iter().filter(|&(.., is_needed)| is_needed) {
        let constant = b.i32(constant);
        cell = b.alu(alu, &[cell, constant]);
    }
    let mut piece = choose_integer(b, cell, firsts.clone().map(|first| first as i32));
    for count in 0..steps.max().unwrap_or(0) {
        let end = match count {
            0 => choose_integer(b, cell, firsts.clone().map(|first| ends[first])),
            _ => choose_integer(b, piece, ends.iter().copied()),
        };
        piece = step(b, piece, key, end);
    }
    piece
}

/// Emits `position`, or one more if `key` lies beyond `end`.
fn step(b: &mut Builder<'_>, position: Value, key: Value, end: Value) -> Value {
    let one = b.i32(1);
    let next = b.alu(Alu::IAdd, &[position, one]);
    let is_within = b.alu(Alu::SLe, &[key, end]);
    b.select(is_within, position, next)
}

fn choose_integer(b: &mut Builder<'_>, index: Value, numbers: impl Iterator<Item = i32>) -> Value {
    let literals: Vec<Value> = numbers.map(|number| b.i32(number)).collect();
    choose(b, index, &literals)
}
