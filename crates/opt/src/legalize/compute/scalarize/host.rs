//! What the kernel takes from its host: the invocation's position, parameters and buffers.

use raddle_ir::compute::{Buffer, ComputeOp, Grid, Memory, Parameter, Scope};
use raddle_ir::dispatch::SUBGROUP_SIZE;
use raddle_ir::spirv::BuiltIn;
use raddle_ir::{Op, PixelOp, Scalar};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::super::subgroups::Subgroup;
use super::Result;
use crate::legalize::canvas::Layout;
use crate::number::{Emitter, Number, Numbers};

pub(super) struct Host<'a> {
    emitter: &'a Emitter,
    pub grid: Grid,
    pub layout: Layout,
    /// The parameters that are constants.
    known: &'a [(Parameter, u32)],
    /// The values that the entry block has so far.
    inputs: FxHashMap<PixelOp, Number<'a>>,
    parameters: FxHashMap<Parameter, u32>,
    buffers: FxHashMap<Buffer, u16>,
    /// For each buffer, whether loads must see what others write to it.
    is_changing: Vec<bool>,
}

impl<'a> Host<'a> {
    pub(super) fn new(
        emitter: &'a Emitter,
        grid: Grid,
        layout: Layout,
        known: &'a [(Parameter, u32)],
    ) -> Self {
        let (inputs, parameters, buffers) = Default::default();
        Self { emitter, grid, layout, known, inputs, parameters, buffers, is_changing: Vec::new() }
    }

    pub(super) fn is_fragment(&self) -> bool {
        matches!(self.layout, Layout::Fragment { .. })
    }

    /// Makes the buffers that nothing writes read-only, now that all accesses are known.
    pub(super) fn finish(mut self) -> Grid {
        let mut function = self.emitter.function();
        let mut loads = Vec::new();
        for value in function.values() {
            let Op::Compute(op) = function[value].op else { continue };
            match (op, op.memory()) {
                (ComputeOp::Load(Memory::Writable(number), bytes), _) => {
                    loads.push((value, number, bytes))
                }
                (ComputeOp::Load(..), _) => {}
                (_, Some(Memory::Writable(number))) => self.is_changing[usize::from(number)] = true,
                (_, Some(Memory::Referenced)) => self.is_changing.fill(true),
                _ => {}
            }
        }
        for (load, number, bytes) in loads {
            if !self.is_changing[usize::from(number)]
                || self.grid.buffers[usize::from(number)] == Buffer::Push
            {
                function[load].op = Op::Compute(ComputeOp::Load(Memory::ReadOnly(number), bytes));
            }
        }
        self.grid
    }

    /// The memory of a buffer, which counts as writable until the end.
    pub(super) fn memory(&mut self, buffer: Buffer) -> Result<Memory> {
        if !self.buffers.contains_key(&buffer) {
            let number = u16::try_from(self.buffers.len());
            self.buffers.insert(buffer, number.map_err(|_| "more than 65536 buffers and images")?);
            self.grid.buffers.push(buffer);
            self.is_changing.push(false);
        }
        Ok(Memory::Writable(self.buffers[&buffer]))
    }

    /// The buffer that [`Self::memory`] gave this for.
    pub(super) fn buffer_of(&self, memory: Memory) -> Option<Buffer> {
        let Memory::Writable(number) = memory else { return None };
        Some(self.grid.buffers[usize::from(number)])
    }

    /// Notes a read by which a workgroup may wait for what another writes.
    pub(super) fn watch(&mut self, memory: Memory) {
        self.grid.may_wait |= memory != Memory::Shared;
        if let Memory::Writable(number) = memory {
            self.is_changing[usize::from(number)] = true;
        }
    }

    pub(super) fn parameter(&mut self, parameter: Parameter) -> Number<'a> {
        if let Some(&(_, value)) = self.known.iter().find(|known| known.0 == parameter) {
            return self.emitter.uint(value);
        }
        let slot = *self.parameters.entry(parameter).or_insert_with(|| {
            self.grid.parameters.push(parameter);
            self.grid.parameters.len() as u32 - 1
        });
        self.input(PixelOp::Uniform(slot))
    }

    fn input(&mut self, op: PixelOp) -> Number<'a> {
        let emitter = self.emitter;
        let emit = || emitter.in_entry(|| emitter.op(Op::Pixel(op), Scalar::U32, &[]));
        *self.inputs.entry(op).or_insert_with(emit)
    }

    pub(super) fn subgroup(&mut self) -> Subgroup<'a> {
        let column = self.input(PixelOp::Column);
        let Layout::Fragment { row_bit } = self.layout else {
            return Subgroup { lane: column & (SUBGROUP_SIZE - 1) };
        };
        let below = column & ((1 << row_bit) - 1);
        let above = (column & (SUBGROUP_SIZE / 2 - 1)) >> row_bit;
        Subgroup { lane: below | (above << 1 | self.input(PixelOp::Row) & 1) << row_bit }
    }

    /// The components of a built-in variable, computed in the entry block. Any that are left out are 0.
    pub(super) fn built_in(&mut self, built_in: BuiltIn) -> Result<Numbers<'a>> {
        let emitter = self.emitter;
        emitter.in_entry(|| {
            let workgroup = self.grid.workgroup;
            let all = Scope::Cluster(SUBGROUP_SIZE as u8);
            let mut between = |outer, inner| {
                let subgroup = self.subgroup();
                subgroup.lanes_in(outer) - subgroup.lanes_in(inner)
            };
            Ok(match built_in {
                BuiltIn::SubgroupEqMask => smallvec![between(Scope::Inclusive, Scope::Exclusive)],
                BuiltIn::SubgroupGeMask => smallvec![between(all, Scope::Exclusive)],
                BuiltIn::SubgroupGtMask => smallvec![between(all, Scope::Inclusive)],
                BuiltIn::SubgroupLeMask => smallvec![self.subgroup().lanes_in(Scope::Inclusive)],
                BuiltIn::SubgroupLtMask => smallvec![self.subgroup().lanes_in(Scope::Exclusive)],
                BuiltIn::SubgroupLocalInvocationId => smallvec![self.subgroup().lane],
                BuiltIn::SubgroupId => {
                    smallvec![self.input(PixelOp::Column) >> SUBGROUP_SIZE.ilog2()]
                }
                BuiltIn::SubgroupSize => smallvec![emitter.uint(SUBGROUP_SIZE)],
                BuiltIn::NumSubgroups => {
                    smallvec![emitter.uint(self.grid.invocations().div_ceil(SUBGROUP_SIZE))]
                }
                BuiltIn::LocalInvocationIndex => smallvec![self.input(PixelOp::Column)],
                BuiltIn::LocalInvocationId => (0..3).map(|axis| self.local_id(axis)).collect(),
                BuiltIn::WorkgroupId => (0..3).map(|axis| self.group_id(axis)).collect(),
                BuiltIn::GlobalInvocationId => (0..3)
                    .map(|axis| self.group_id(axis) * workgroup[axis] + self.local_id(axis))
                    .collect(),
                BuiltIn::NumWorkgroups => {
                    (0..3).map(|axis| self.parameter(Parameter::Groups(axis))).collect()
                }
                BuiltIn::WorkgroupSize => {
                    workgroup.iter().map(|&side| emitter.uint(side)).collect()
                }
                BuiltIn::FragCoord if self.is_fragment() => {
                    let [x, y] = [PixelOp::Column, PixelOp::Row]
                        .map(|op| self.input(op).signed().to(Scalar::F32) + 0.5);
                    smallvec![x, y, x.constant(0.0), x.constant(1.0)]
                }
                BuiltIn::FrontFacing if self.is_fragment() => smallvec![emitter.bool(true)],
                BuiltIn::DeviceIndex => Numbers::new(),
                _ => return Err(format!("the built-in variable `{built_in:?}`")),
            })
        })
    }

    fn local_id(&mut self, axis: usize) -> Number<'a> {
        let workgroup = self.grid.workgroup;
        if workgroup[axis] == 1 {
            return self.emitter.uint(0);
        }
        let steps = self.input(PixelOp::Column) / workgroup[..axis].iter().product::<u32>();
        let is_outermost = workgroup[axis + 1..].iter().all(|&side| side == 1);
        if is_outermost { steps } else { steps % workgroup[axis] }
    }

    fn group_id(&mut self, axis: usize) -> Number<'a> {
        match axis {
            0 => self.input(PixelOp::Row),
            1 => self.parameter(Parameter::GroupY),
            _ => self.parameter(Parameter::GroupZ),
        }
    }
}
