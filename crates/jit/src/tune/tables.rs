//! Moves costly work into tables: terms that depend on the column alone, and functions of one small
//! integer. Either may also depend on uniforms.
//!
//! A table is a plane of one row. Another kernel, made of the very same instructions, fills it,
//! and this one reads it as a further input.

use raddle_ir::cfg::Cfg;
use raddle_ir::copy::Copier;
use raddle_ir::entity::Table;
use raddle_ir::kernel::{Binding, Boundary, Kernel, Size, Storage};
use raddle_ir::{Alu, Builder, Function, Module, Op, PixelOp, Type, Value};
use raddle_opt::{Range, ranges, rewrite, simplify};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{cost, own_sample, sole_result};
use crate::x86::Isa;

/// The entries of a table that is looked up by permuting bytes.
pub(crate) const TABLE_ENTRIES: u32 = 256;
/// The entries of a table that is gathered from.
const MAX_ENTRIES: u32 = 1 << 16;
/// A term of the column that costs less is computed faster than it is fetched from a distant cache.
const COLUMN_COST: u32 = 5;
/// More tables than this would crowd each other out of the cache.
const MAX_TABLES: usize = 32;

/// What a value depends on, besides constants and uniforms.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Nothing,
    /// The column, or an integer with few enough values to list.
    Key(Value),
    Other,
}

/// A value to look up.
struct Entry {
    value: Value,
    key: Value,
    /// The key of the table's first entry, and the number of entries.
    first: i32,
    length: u32,
    /// One plane for the value, or one for each of its bytes.
    planes: Vec<Storage>,
}

/// Returns the kernels that fill the new inputs, in their order, and the size that each runs over.
pub(crate) fn extract_tables(kernel: &mut Kernel, size: Size, isa: Isa) -> Vec<(Kernel, Size)> {
    if size.height == 1 && size.width == 1 {
        return Vec::new();
    }
    let ranges = ranges(kernel, Some(size));
    let function = kernel.function();
    let order: Vec<Value> = Cfg::new(function)
        .order
        .iter()
        .flat_map(|&it| &function.blocks[it].insts)
        .copied()
        .collect();
    let mut entries = Finder::new(kernel, &order, &ranges, isa).entries(&order, size);
    if entries.is_empty() {
        return Vec::new();
    }
    entries.sort_by_key(|entry| entry.length);

    let (mut fillers, mut inputs, mut first_inputs) =
        (Vec::new(), kernel.inputs.clone(), FxHashMap::default());
    for group in entries.chunk_by(|a, b| a.length == b.length) {
        let size = Size { width: group[0].length, height: 1 };
        for entry in group {
            first_inputs.insert(entry.value, (entry, inputs.len() as u32));
            inputs.extend(entry.planes.iter().map(|&format| Binding { format, size: Some(size) }));
        }
        fillers.push((filler(kernel, &order, group), size));
    }
    kernel.inputs = inputs;
    rewrite(kernel.function_mut(), |b, inst| {
        first_inputs.get(&inst).map(|&(entry, input)| look_up(b, entry, input))
    });
    simplify(kernel.function_mut());
    fillers
}

/// The input that a kernel looks up, if all that it does is gather from its one table.
pub(crate) fn lookup_input(kernel: &Kernel) -> Option<usize> {
    let (function, entry) = (kernel.function(), sole_result(kernel)?);
    let (table, last) = (kernel.inputs.last()?, kernel.inputs.len() as u32 - 1);
    (function[entry].op == Op::Pixel(PixelOp::Read(last, Boundary::Clamp))).then_some(())?;
    let input = own_sample(kernel, function.args(entry)[0])?;
    let samples = 1_u64 << (8 * kernel.inputs[input].format.bytes());
    let Size { width, height: 1 } = table.size? else { return None };
    (width > TABLE_ENTRIES
        && u64::from(width) >= samples
        && table.format == kernel.outputs[0].format)
        .then_some(input)
}

struct Finder<'a> {
    kernel: &'a Kernel,
    function: &'a Function,
    ranges: &'a Table<Value, Range>,
    isa: Isa,
    sources: Table<Value, Source>,
    sole_result: Option<Value>,
}

impl<'a> Finder<'a> {
    fn new(kernel: &'a Kernel, order: &[Value], ranges: &'a Table<Value, Range>, isa: Isa) -> Self {
        let function = kernel.function();
        let is_fixed = |value: Value| {
            matches!(function[value].op, Op::Literal(_) | Op::Pixel(PixelOp::Uniform(_)))
        };
        let mut sources: Table<Value, Source> = function
            .values()
            .map(|it| if is_fixed(it) { Source::Nothing } else { Source::Other })
            .collect();
        let mut varies = Table::filled(function.value_count(), false);
        for &inst in order.iter().filter(|&&inst| !is_fixed(inst)) {
            let (node, args) = (function[inst], function.args(inst));
            varies[inst] =
                node.op == Op::Pixel(PixelOp::Column) || args.iter().any(|&arg| varies[arg]);
            let shared = args.iter().map(|&arg| sources[arg]).filter(|&it| it != Source::Nothing);
            let shared = shared
                .reduce(|a, b| if a == b { a } else { Source::Other })
                .unwrap_or(Source::Nothing);
            let is_small =
                node.ty == Type::I32 && ranges[inst].hi - ranges[inst].lo < f64::from(MAX_ENTRIES);
            sources[inst] = match node.op {
                Op::Alu(_) if shared != Source::Other => shared,
                Op::Pixel(PixelOp::Column) => Source::Key(inst),
                _ if is_small && varies[inst] => Source::Key(inst),
                _ => Source::Other,
            };
        }
        Self { kernel, function, ranges, isa, sources, sole_result: sole_result(kernel) }
    }

    /// Walks back from the results, and takes each float, byte or sample that is worth a table
    /// before any of those that it is made from.
    fn entries(&self, order: &[Value], size: Size) -> Vec<Entry> {
        let function = self.function;
        let (mut entries, mut is_used) = (Vec::new(), Table::filled(function.value_count(), false));
        let mut written = FxHashMap::default();
        function
            .blocks
            .values()
            .flat_map(|data| data.terminator.uses())
            .for_each(|it| is_used[it] = true);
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
                .filter(|_| entries.len() < MAX_TABLES)
                .and_then(|format| self.entry(inst, format, size))
            {
                Some(entry) => {
                    is_used[entry.key] = true;
                    entries.push(entry);
                }
                None => function.args(inst).iter().for_each(|&arg| is_used[arg] = true),
            }
        }
        entries
    }

    fn entry(&self, value: Value, format: Storage, size: Size) -> Option<Entry> {
        let Source::Key(key) = self.sources[value] else { return None };
        let (first, span) =
            (self.ranges[key].lo as i32, (self.ranges[key].hi - self.ranges[key].lo) as u32);
        let entry = |length, planes| Some(Entry { value, key, first, length, planes });
        let (saved, has_uniforms) = self.work(value, key);
        if self.function[key].op == Op::Pixel(PixelOp::Column) {
            return entry(size.width, vec![format])
                .filter(|_| saved >= COLUMN_COST && size.height > 1);
        }
        let is_curve = self.sole_result == Some(value) && own_sample(self.kernel, key).is_some();
        let fetched = if is_curve { self.isa.scalar_lookup_cost() } else { self.isa.gather_cost() };
        // Joining the bytes of a wider value takes more than finding them.
        let permuted = (self.isa.byte_lookup_cost() + [0, 2, 0, 4][format.bytes() - 1])
            * format.bytes() as u32;
        if span < TABLE_ENTRIES && permuted < fetched.min(saved) {
            return entry(TABLE_ENTRIES, vec![Storage::U8; format.bytes()]);
        }
        // A table with uniforms is filled for every run, so it must be much smaller than the plane.
        let is_repaid =
            !has_uniforms || u64::from(span) * 16 < u64::from(size.width) * u64::from(size.height);
        entry(span.max(TABLE_ENTRIES) + 1, vec![format]).filter(|_| saved > fetched && is_repaid)
    }

    /// The cost of getting from `key` to `value`, as far as it matters, and whether uniforms enter.
    fn work(&self, value: Value, key: Value) -> (u32, bool) {
        let (mut pending, mut seen) = (vec![value], FxHashSet::default());
        let (mut total, mut has_uniforms) = (0, false);
        while let Some(inst) = pending.pop().filter(|_| total <= 8 * self.isa.gather_cost()) {
            if self.sources[inst] == Source::Nothing {
                has_uniforms |= self.function.literal(inst).is_none();
            } else if inst != key && seen.insert(inst) {
                total += cost(self.function, inst);
                pending.extend(self.function.args(inst));
            }
        }
        (total, has_uniforms)
    }
}

/// The kernel that computes the tables of `group`, with its column in place of each key.
fn filler(kernel: &Kernel, order: &[Value], group: &[Entry]) -> Kernel {
    let (source, mut function, mut outputs) =
        (kernel.function(), Function::new(Type::VOID), Vec::new());
    let mut b = Builder::new(&mut function);
    let column = b.pixel(PixelOp::Column, Type::I32, &[]);
    for entry in group {
        let first = b.i32(entry.first);
        let mut copier = Copier::out_of(source);
        copier.substitute(entry.key, b.alu(Alu::IAdd, &[column, first]));
        let mut needed = FxHashSet::from_iter([entry.value]);
        for &inst in order.iter().rev().filter(|&&inst| inst != entry.key) {
            if needed.contains(&inst) {
                needed.extend(source.args(inst));
            }
        }
        for &inst in order.iter().filter(|&&inst| inst != entry.key && needed.contains(&inst)) {
            copier.append(&mut b, inst);
        }
        let mut value = copier.value(b.function, entry.value);
        for (&format, byte) in entry.planes.iter().zip(0..) {
            let mut part = value;
            if entry.planes.len() > 1 {
                value = b.convert(Alu::Bitcast, Type::I32, value);
                let [shift, mask] = [8 * byte, 0xff].map(|it| b.i32(it));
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

fn look_up(b: &mut Builder<'_>, entry: &Entry, first_input: u32) -> Value {
    let [first, row] = [entry.first, 0].map(|it| b.i32(it));
    let (index, mut bits) = (b.alu(Alu::ISub, &[entry.key, first]), row);
    for (&format, byte) in entry.planes.iter().zip(0..) {
        let part =
            b.pixel(PixelOp::Read(first_input + byte, Boundary::Clamp), format.ty(), &[index, row]);
        if entry.planes.len() == 1 {
            return part;
        }
        let shift = b.i32(8 * byte.cast_signed());
        let part = b.alu(Alu::Shl, &[part, shift]);
        bits = b.alu(Alu::BitOr, &[bits, part]);
    }
    b.convert(Alu::Bitcast, b.function[entry.value].ty, bits)
}
