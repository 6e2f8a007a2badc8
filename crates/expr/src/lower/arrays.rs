//! Lowers arrays. Each is a local with two spare elements at its end, so that no access needs a
//! branch. A read out of range goes to the first spare, which stays 0, and a write to the second.
//!
//! An array that grows has a fixed capacity too, and starts as all zeros. A run that needs more
//! fails with [`Fault::Outgrown`]. The host then compiles the program again with more room, and
//! starts over. That happens a few times in a clip's first frames, and in return no array ever
//! moves while a kernel runs.

use raddle_ir::order::sort;
use raddle_ir::{Alu, ConstantKind, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::Lowering;
use crate::code::{Code, Inst, Name};
use crate::{Fault, MAX_FRAME_ELEMENTS};

#[derive(Default)]
pub(super) struct Arrays {
    by_name: FxHashMap<Name, Array>,
    /// A local with the number of elements that the arrays may still grow by, if any grows.
    budget: Option<Value>,
}

#[derive(Clone, Copy)]
struct Array {
    local: Value,
    capacity: u32,
    /// For an array that grows: its number among those, and a local with its length as a float.
    growth: Option<(u32, Value)>,
}

/// The arrays that grow, in the order in which they are numbered.
pub(crate) fn growing_arrays(code: &Code) -> Vec<Name> {
    let grown = code.insts.iter().filter_map(|&(inst, _)| match inst {
        Inst::Grow(name) => Some(name),
        _ => None,
    });
    let mut names: Vec<Name> = grown.collect();
    sort(&mut names);
    names.dedup();
    names
}

impl Lowering<'_> {
    /// Makes room for all arrays. `capacities` has an entry for each that grows.
    pub(super) fn allocate_arrays(&mut self, capacities: &[u32]) {
        for ((number, name), &capacity) in (0..).zip(growing_arrays(self.code)).zip(capacities) {
            let zero = self.b.f32(0.0);
            let growth = Some((number, self.variable(zero)));
            let array = Array { growth, ..self.new_array(capacity) };
            self.clear(array);
            self.arrays.by_name.insert(name, array);
        }
        let mut budget = MAX_FRAME_ELEMENTS;
        for &(inst, _) in &self.code.insts {
            if let Inst::Declare(name, length) = inst
                && !self.arrays.by_name.contains_key(&name)
            {
                let array = self.new_array(length);
                self.arrays.by_name.insert(name, array);
                budget -= length;
            }
        }
        if !capacities.is_empty() {
            let budget = self.b.i32(budget.cast_signed());
            self.arrays.budget = Some(self.variable(budget));
        }
    }

    fn new_array(&mut self, capacity: u32) -> Array {
        let local = self.b.function.add_local(self.module.array_type(Type::F32, capacity + 2));
        Array { local, capacity, growth: None }
    }

    pub(super) fn declare(&mut self, name: Name, length: u32) {
        let array = self.arrays.by_name[&name];
        if array.growth.is_some() {
            let length = self.b.f32(float_at_least(length));
            return self.grow(name, length);
        }
        self.clear(array);
    }

    fn clear(&mut self, array: Array) {
        let ty = self.b.function[array.local].ty.local_pointee().expect("an array is a local");
        let zeros = self.module.constants.intern(ty, ConstantKind::Null);
        let zeros = self.b.function.leaf(Op::Constant(zeros), ty);
        self.b.store(array.local, zeros);
    }

    /// Lengthens an array to `size` elements, or traps if it cannot. An array never shrinks.
    pub(super) fn grow(&mut self, name: Name, size: Value) {
        let array = self.arrays.by_name[&name];
        let (number, length) = array.growth.expect("the array was found to grow");
        // Negating `>=` catches NaN too.
        let valid = self.with_float(Alu::FGe, size, 0.0);
        let invalid = self.b.alu(Alu::Not, &[valid]);
        let size = self.b.alu(Alu::Trunc, &[size]);
        let wanted = self.b.convert(Alu::FToSSat, Type::I32, size);
        self.report_size(size);
        self.trap(Fault::NegativeSize, invalid);
        let old = self.b.load_local(length);
        let first = self.b.convert(Alu::FToS, Type::I32, old);
        self.spend_budget(first, wanted);
        let outgrown = self.with_int(Alu::SGt, wanted, array.capacity.cast_signed());
        self.trap(Fault::Outgrown(number), outgrown);
        let new = self.b.alu(Alu::FMax, &[old, size]);
        self.b.store(length, new);
    }

    /// Takes the elements that an array gains from the budget of all arrays, and traps if it runs
    /// out.
    fn spend_budget(&mut self, old_length: Value, wanted: Value) {
        let budget = self.arrays.budget.expect("an array grows");
        let difference = self.b.alu(Alu::ISub, &[wanted, old_length]);
        let added = self.with_int(Alu::SMax, difference, 0);
        let before = self.b.load_local(budget);
        let after = self.b.alu(Alu::ISub, &[before, added]);
        self.b.store(budget, after);
        let overdrawn = self.with_int(Alu::SLt, after, 0);
        self.trap(Fault::TooManyElements, overdrawn);
    }

    pub(super) fn element(&mut self, name: Name, index: Value) -> Value {
        let array = self.arrays.by_name[&name];
        let index = self.safe_index(array, index, array.capacity);
        let pointer = self.pointer(array, index);
        self.b.load_local(pointer)
    }

    pub(super) fn set_element(&mut self, name: Name, index: Value, value: Value) {
        let array = self.arrays.by_name[&name];
        let index = self.safe_index(array, index, array.capacity + 1);
        let pointer = self.pointer(array, index);
        self.b.store(pointer, value);
    }

    fn pointer(&mut self, array: Array, index: Value) -> Value {
        self.b.inst(Op::Access, Type::F32.local_pointer(), &[array.local, index])
    }

    /// `index` truncated, or `spare` if that is out of range.
    fn safe_index(&mut self, array: Array, index: Value, spare: u32) -> Value {
        let length = match array.growth {
            Some((_, length)) => self.b.load_local(length),
            None => self.b.f32(float_at_least(array.capacity)),
        };
        // An index is in range if -1 < index < length, since truncation goes toward zero. In an
        // empty array -0.5 would then reach element 0, so there the lower bound is 0 instead.
        let least = self.with_float(Alu::FMin, length, 1.0);
        let least = self.b.alu(Alu::FNeg, &[least]);
        let above = self.b.alu(Alu::FGt, &[index, least]);
        let below = self.b.alu(Alu::FLt, &[index, length]);
        let inside = self.b.alu(Alu::And, &[above, below]);
        let truncated = self.b.convert(Alu::FToS, Type::I32, index);
        let spare = self.b.i32(spare.cast_signed());
        self.b.select(inside, truncated, spare)
    }
}

/// The least float that is not below `count`. Comparing an index with it loses no element.
fn float_at_least(count: u32) -> f32 {
    let nearest = count as f32;
    if (nearest as u32) < count { nearest.next_up() } else { nearest }
}
