//! `lookup-tables`: moves costly functions of one small integer, or of the column, into lookup tables.
//!
//! That integer is the table's *key*. The function may also depend on uniforms.
//!
//! ```text
//! write(pow(x / 255, 2.2))    =>    filler: write(pow(column / 255, 2.2))    over 256 columns
//!                                   kernel: write(table[x])
//! ```
//!
//! A table is a plane of one row, which the kernel reads as a further input. A second kernel, the
//! *filler*, computes it with the very same instructions, so the values are the same.

use raddle_ir::cfg::Cfg;
use raddle_ir::copy::Copier;
use raddle_ir::entity::Table;
use raddle_ir::kernel::{Binding, Boundary, Kernel, Size, Storage};
use raddle_ir::order::sort_by_key;
use raddle_ir::{Alu, Builder, Function, Module, Op, PixelOp, Type, Value};
use raddle_opt::{Range, ranges, rewrite, simplify};
use rustc_hash::{FxHashMap, FxHashSet};

use super::keys::Keys;
use super::{KeySamples, cost, leading_to, sole_result};
use crate::lane::Lane;
use crate::machine::Machine;
use crate::plan::entry_lane;

/// The length of a table that is split into bytes. A table that is gathered from is always longer.
const TABLE_ENTRIES: u32 = 256;
/// The least [`cost`] of a function of the column that gets a table. A cheaper one is computed faster
/// than it is loaded from an outer cache. This is an estimate.
const COLUMN_COST: u32 = 5;
/// What a table that is searched whole must save. Cheaper code is mostly the rounding of an integer, which
/// runs in narrow lanes. With no margin, `ela_u8` of `bench/pixels.py` got such a table and lost 14%.
const SEARCH_MARGIN: u32 = 8;
/// The most tables of a kernel. More would evict each other from the cache. The number is a choice.
const MAX_TABLES: usize = 32;
/// A table that depends on uniforms is filled again for every run, so the plane must have this many
/// times more samples than the table has entries. This is an estimate.
const MIN_SAMPLES_PER_ENTRY: u64 = 16;
/// The search for what a table would save stops at the cost of this many gathers, by which point the
/// table is clearly worthwhile. The limit is a choice that keeps the time linear.
const MAX_COUNTED_GATHERS: u32 = 8;

/// The estimated [`cost`], for each byte, of joining bytes that were looked up apart into one value.
fn join_cost(format: Storage) -> u32 {
    match format.bytes() {
        1 => 0,
        2 => 2,
        _ => 4,
    }
}

/// A value that is to be looked up, and the shape of its table.
struct Lookup {
    value: Value,
    key: Value,
    /// The key of the table's first entry.
    first: i32,
    /// The number of entries.
    length: u32,
    /// One plane for the value, or one for each of its bytes.
    planes: Vec<Storage>,
}

/// Replaces values by lookups where that pays, and adds their tables to the kernel's inputs. Returns the
/// fillers in the order of those inputs, each with the size that it runs over.
pub(crate) fn use_lookup_tables(
    kernel: &mut Kernel,
    size: Size,
    machine: Machine,
) -> Vec<(Kernel, Size)> {
    if size.height == 1 && size.width == 1 {
        return Vec::new();
    }
    let ranges = ranges(kernel, Some(size));
    let function = kernel.function();
    let order: Vec<Value> = Cfg::new(function)
        .order
        .iter()
        .flat_map(|&block| &function.blocks[block].insts)
        .copied()
        .collect();
    let mut lookups = Finder::new(kernel, &order, &ranges, machine).lookups(&order, size);
    if lookups.is_empty() {
        return Vec::new();
    }

    // Tables of one length share a filler.
    sort_by_key(&mut lookups, |lookup| lookup.length);
    let mut fillers = Vec::new();
    let mut inputs = kernel.inputs.clone();
    let mut first_inputs = FxHashMap::default();
    for group in lookups.chunk_by(|a, b| a.length == b.length) {
        let size = Size { width: group[0].length, height: 1 };
        for lookup in group {
            first_inputs.insert(lookup.value, (lookup, inputs.len() as u32));
            inputs.extend(lookup.planes.iter().map(|&format| Binding { format, size: Some(size) }));
        }
        fillers.push((filler(kernel, &order, group), size));
    }

    // Read the tables. The code that computed the values is then dead.
    kernel.inputs = inputs;
    rewrite(kernel.function_mut(), |b, inst| {
        first_inputs.get(&inst).map(|&(lookup, input)| look_up(b, lookup, input))
    });
    simplify(kernel.function_mut());
    fillers
}

/// If a kernel only gathers from its last table, with the current samples as keys, returns
/// those. Such a kernel runs as a scalar loop in `run::lookup`.
pub(crate) fn lookup_key(kernel: &Kernel) -> Option<KeySamples> {
    let function = kernel.function();
    let entry = sole_result(kernel)?;
    let table = kernel.inputs.last()?;
    let last = kernel.inputs.len() as u32 - 1;
    if function[entry].op != Op::Pixel(PixelOp::Read(last, Boundary::Clamp)) {
        return None;
    }
    let key = KeySamples::of(kernel, function.args(entry)[0])?;
    let Size { width, height: 1 } = table.size? else { return None };
    (width > TABLE_ENTRIES
        && u64::from(width) >= key.count(kernel)
        && table.format == kernel.outputs[0].format)
        .then_some(key)
}

/// The [`cost`] of reading a long table at `key`. `is_result` says that the kernel only writes the entry.
pub(super) fn fetch_cost(kernel: &Kernel, is_result: bool, key: Value, machine: Machine) -> u32 {
    let is_whole_kernel = is_result && KeySamples::of(kernel, key).is_some();
    if is_whole_kernel { machine.scalar_lookup_cost() } else { machine.gather_cost() }
}

/// Finds the values that are worth a table.
struct Finder<'a> {
    kernel: &'a Kernel,
    function: &'a Function,
    ranges: &'a Table<Value, Range>,
    machine: Machine,
    keys: Keys,
    sole_result: Option<Value>,
}

impl<'a> Finder<'a> {
    /// `order` has every instruction after its operands.
    fn new(
        kernel: &'a Kernel,
        order: &[Value],
        ranges: &'a Table<Value, Range>,
        machine: Machine,
    ) -> Self {
        let function = kernel.function();
        Self {
            kernel,
            function,
            ranges,
            machine,
            keys: Keys::new(function, order, ranges),
            sole_result: sole_result(kernel),
        }
    }

    /// Walks back from the results, so that each table replaces as much code as it can. The candidates
    /// are floats, bytes that are converted from floats, and samples that are written.
    fn lookups(&self, order: &[Value], size: Size) -> Vec<Lookup> {
        let function = self.function;
        let mut lookups = Vec::new();
        let mut is_used = Table::filled(function.value_count(), false);
        let mut written = FxHashMap::default();
        function
            .blocks
            .values()
            .flat_map(|data| data.terminator.uses())
            .for_each(|value| is_used[value] = true);
        for &inst in order.iter().rev() {
            if let (Op::Pixel(PixelOp::Write(output)), &[value]) =
                (function[inst].op, function.args(inst))
            {
                written.insert(value, self.kernel.outputs[output as usize].format);
            }
            if !is_used[inst] && !function[inst].op.effect().is_observable() {
                continue;
            }
            let format = match function[inst].op {
                _ if function[inst].ty == Type::F32 => Some(Storage::F32),
                Op::Alu(Alu::FToS)
                    if self.ranges[inst].within(0, u8::MAX) && !written.contains_key(&inst) =>
                {
                    Some(Storage::U8)
                }
                _ => written.get(&inst).copied(),
            };
            match format
                .filter(|_| lookups.len() < MAX_TABLES)
                .and_then(|format| self.lookup(inst, format, size))
            {
                Some(lookup) => {
                    is_used[lookup.key] = true;
                    lookups.push(lookup);
                }
                None => function.args(inst).iter().for_each(|&arg| is_used[arg] = true),
            }
        }
        lookups
    }

    /// Chooses the kind of table for `value`, if any is cheaper than computing it.
    fn lookup(&self, value: Value, format: Storage, size: Size) -> Option<Lookup> {
        let key = self.keys.of(value)?;
        let first = self.ranges[key].lo as i32;
        let span = (self.ranges[key].hi - self.ranges[key].lo) as u32;
        let table = |length, planes| Lookup { value, key, first, length, planes };
        let (saved, has_uniforms) = self.work(value, key);

        // A function of the column is read by plain loads, and every row uses the same table.
        if self.function[key].op == Op::Pixel(PixelOp::Column) {
            let pays = saved >= COLUMN_COST && size.height > 1;
            return pays.then(|| table(size.width, vec![format]));
        }

        // A short table is searched by permutations, either whole or split into one for each byte.
        let fetched = fetch_cost(self.kernel, self.sole_result == Some(value), key, self.machine);
        let lane = entry_lane(format);
        let whole = self.machine.search_cost(lane, span + 1);
        let by_bytes = self.machine.search_cost(Lane::B8, TABLE_ENTRIES) + join_cost(format);
        let by_bytes = by_bytes * format.bytes() as u32;
        let splits = span < TABLE_ENTRIES && by_bytes < fetched.min(saved);
        if whole < fetched && whole + SEARCH_MARGIN < saved && !(splits && by_bytes <= whole) {
            let length = (span + 1).next_multiple_of(self.machine.piece_entries(lane));
            return Some(table(length, vec![format]));
        } else if splits {
            return Some(table(TABLE_ENTRIES, vec![Storage::U8; format.bytes()]));
        }

        // Any other table is fetched lane by lane. Its length tells `lookup_key` so.
        let samples = u64::from(size.width) * u64::from(size.height);
        let repays_filling = !has_uniforms || u64::from(span) * MIN_SAMPLES_PER_ENTRY < samples;
        (saved > fetched && repays_filling)
            .then(|| table(span.max(TABLE_ENTRIES) + 1, vec![format]))
    }

    /// Returns the cost of computing `value` from `key`, and whether a uniform was met on the way.
    fn work(&self, value: Value, key: Value) -> (u32, bool) {
        let mut pending = vec![value];
        let mut seen = FxHashSet::default();
        let mut total = 0;
        let mut has_uniforms = false;
        let enough = MAX_COUNTED_GATHERS * self.machine.gather_cost();
        while total <= enough
            && let Some(inst) = pending.pop()
        {
            if self.keys.is_fixed(inst) {
                has_uniforms |= self.function.literal(inst).is_none();
            } else if inst != key && seen.insert(inst) {
                total += cost(self.function, inst);
                pending.extend(self.function.args(inst));
            }
        }
        (total, has_uniforms)
    }
}

/// Builds the kernel that fills the tables of `group`. Its column takes the place of each key.
fn filler(kernel: &Kernel, order: &[Value], group: &[Lookup]) -> Kernel {
    let source = kernel.function();
    let mut function = Function::new(Type::VOID);
    let mut outputs = Vec::new();
    let mut b = Builder::new(&mut function);
    let column = b.pixel(PixelOp::Column, Type::I32, &[]);
    for lookup in group {
        // Copy the code between the key and the value.
        let first = b.i32(lookup.first);
        let mut copier = Copier::out_of(source);
        copier.substitute(lookup.key, b.alu(Alu::IAdd, &[column, first]));
        for inst in leading_to(source, order, lookup.value, |value| value == lookup.key) {
            copier.append(&mut b, inst);
        }

        // Write the value whole, or one byte to each plane.
        let mut value = copier.value(b.function, lookup.value);
        for (&format, byte) in lookup.planes.iter().zip(0..) {
            let mut part = value;
            if lookup.planes.len() > 1 {
                value = b.convert(Alu::Bitcast, Type::I32, value);
                let [shift, mask] = [8 * byte, 0xff].map(|constant| b.i32(constant));
                part = b.alu(Alu::UShr, &[value, shift]);
                part = b.alu(Alu::BitAnd, &[part, mask]);
            }
            b.pixel(PixelOp::Write(outputs.len() as u32), Type::VOID, &[part]);
            outputs.push(format.into());
        }
    }
    b.ret(None);
    simplify(&mut function);
    let mut module = Module::default();
    let entry = module.functions.push(function);
    Kernel { module, entry, inputs: Vec::new(), outputs, uniforms: kernel.uniforms }
}

/// Emits the reads of a table whose planes start at `first_input`, and joins their bytes.
fn look_up(b: &mut Builder<'_>, lookup: &Lookup, first_input: u32) -> Value {
    let [first, row] = [lookup.first, 0].map(|constant| b.i32(constant));
    let index = b.alu(Alu::ISub, &[lookup.key, first]);
    let mut bits = row;
    for (&format, byte) in lookup.planes.iter().zip(0..) {
        let part =
            b.pixel(PixelOp::Read(first_input + byte, Boundary::Clamp), format.ty(), &[index, row]);
        if lookup.planes.len() == 1 {
            return part;
        }
        let shift = b.i32(8 * byte.cast_signed());
        let part = b.alu(Alu::Shl, &[part, shift]);
        bits = b.alu(Alu::BitOr, &[bits, part]);
    }
    b.convert(Alu::Bitcast, b.function[lookup.value].ty, bits)
}
