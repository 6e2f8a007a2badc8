//! Constants and variables. Each gets its registers or its memory when code first names it.

use std::ops::Range;
use std::rc::Rc;

use raddle_ir::dispatch::{MAX_PRIVATE_BYTES, MAX_SHARED_BYTES, Slot};
use raddle_ir::entity::Entity;
use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{Constant, ConstantKind, Global, GlobalData, Op, Type, TypeData, Value, query};
use rustc_hash::FxHashMap;

use super::memory::Place;
use super::shape::Laid;
use super::{Decoder, Operand, Registers, Result, Unit};
use crate::program::{Register, Space};
use crate::run;

/// The constants and the global variables that code has named so far.
#[derive(Default)]
pub(super) struct Leaves {
    /// The register that holds each pattern of bits.
    literals: FxHashMap<u64, Register>,
    constants: FxHashMap<Constant, Registers>,
    globals: FxHashMap<Global, Rc<Place>>,
    /// The registers of each private variable, and those that hold its first value.
    private: Vec<(Global, Range<usize>, Registers)>,
    /// The globals that code may change.
    pub(super) written: rustc_hash::FxHashSet<Global>,
    private_bytes: u64,
    /// Where the shared blocks lie. They all share their memory.
    shared_blocks: Option<usize>,
}

impl Decoder<'_, '_> {
    pub(super) fn leaf(&mut self, value: Value) -> Result<Operand> {
        let ty = self.function[value].ty;
        Ok(match self.function[value].op {
            Op::Literal(bits) => {
                let register = self.unit.literal(bits);
                Operand::Registers(self.unit.fit(ty, [register])?)
            }
            Op::Constant(constant) => Operand::Registers(self.unit.constant(constant)?),
            Op::Undef => Operand::Registers(self.unit.fit(ty, [])?),
            Op::Global(global) => Operand::Place(self.unit.global(global)?),
            Op::Local => {
                let ty = ty.local_pointee().expect("a local is a pointer to one");
                let registers = self.unit.variable(ty)?;
                let annotations = self.function.value_annotations.get(&value);
                let name = annotations.and_then(|annotations| annotations.name.as_deref());
                let place = Place::in_registers(registers.start, ty).named(name);
                self.locals.push(registers);
                Operand::Place(Rc::new(place))
            }
            op => unreachable!("`{op}` is used before it is defined"),
        })
    }
}

impl Unit<'_> {
    pub(super) fn literal(&mut self, bits: u64) -> Register {
        if bits == 0 {
            return Register::ZERO;
        }
        self.leaves.literals.get(&bits).copied().unwrap_or_else(|| {
            let register = self.register();
            self.program.constants.push((register, bits));
            self.leaves.literals.insert(bits, register);
            register
        })
    }

    fn constant(&mut self, constant: Constant) -> Result<Registers> {
        if let Some(registers) = self.leaves.constants.get(&constant) {
            return Ok(registers.clone());
        }
        let constants = &self.module.constants;
        let mut scalars = Vec::new();
        match (self.values.components(constants, constant), &constants[constant].kind) {
            (Some(components), _) => {
                scalars.extend(components.iter().map(|&bits| self.literal(bits)))
            }
            (_, ConstantKind::Composite(parts)) => {
                for &part in parts {
                    let part = self.constant(part)?;
                    self.spend(part.len() as u64)?;
                    scalars.extend_from_slice(&part);
                }
            }
            (_, ConstantKind::Operation(..)) => {
                self.shape(constants[constant].ty)?;
                return Err("a specialization constant that cannot be computed".into());
            }
            _ => {}
        }
        let registers = self.fit(constants[constant].ty, scalars)?;
        self.leaves.constants.insert(constant, registers.clone());
        Ok(registers)
    }

    /// New registers for a value of type `ty`, which an index can select from.
    pub(super) fn indexable(&mut self, ty: Type) -> Result<Range<usize>> {
        let start = self.program.registers;
        self.registers(ty)?;
        Ok(start..self.program.registers)
    }

    /// The registers of a new private or local variable.
    fn variable(&mut self, ty: Type) -> Result<Range<usize>> {
        self.leaves.private_bytes += self.shape(ty)?.extent.size;
        if self.leaves.private_bytes > MAX_PRIVATE_BYTES.into() {
            return Err(format!(
                "private and local variables of more than {MAX_PRIVATE_BYTES} bytes"
            ));
        }
        self.indexable(ty)
    }

    fn global(&mut self, global: Global) -> Result<Rc<Place>> {
        if let Some(place) = self.leaves.globals.get(&global) {
            return Ok(place.clone());
        }
        let module = self.module;
        let data = &module.globals[global];
        let TypeData::Pointer(class, ty) = module.types.get(data.ty) else {
            unreachable!("a global is a pointer");
        };
        self.shape(ty)?;
        let place = match class {
            StorageClass::Private => {
                let registers = self.variable(ty)?;
                let value = match data.initializer {
                    Some(constant) => self.constant(constant)?,
                    None => self.fit(ty, [])?,
                };
                self.leaves.private.push((global, registers.clone(), value));
                Place::in_registers(registers.start, ty)
            }
            StorageClass::Input | StorageClass::Output
                if self.program.is_fragment
                    && data.annotations.get(Decoration::BuiltIn).is_none() =>
            {
                self.varying(data, class, ty)?
            }
            StorageClass::Input => self.built_in(data, ty)?,
            StorageClass::Workgroup => self.shared(data, ty)?,
            StorageClass::PushConstant => Place::at(Space::Push, Register::ZERO, ty),
            StorageClass::Uniform | StorageClass::StorageBuffer => {
                let (slot, base) = (self.slot(data, ty)?, self.register());
                self.program.buffers.push((base, slot));
                Place::at(Space::Buffers, base, ty)
            }
            StorageClass::UniformConstant
                if module.types.get(module.types.innermost(ty)).is_opaque() =>
            {
                // A combined image sampler has the same descriptor in both its registers.
                let handle = self.program.descriptors.len() as u64;
                self.program.descriptors.push(self.slot(data, ty)?);
                let registers = self.indexable(ty)?;
                let constants = registers.clone().map(|index| (Register::new(index), handle));
                self.program.constants.extend(constants);
                Place::in_registers(registers.start, ty)
            }
            _ => return Err(format!("a variable in the storage class `{class:?}`")),
        };
        let mut place = place.named(data.annotations.name.as_deref());
        place.global = Some(global);
        Ok(self.leaves.globals.entry(global).or_insert(Rc::new(place)).clone())
    }

    fn slot(&self, data: &GlobalData, ty: Type) -> Result<Slot> {
        if self.module.types.innermost(ty) != ty {
            return Err("an array of descriptors".into());
        }
        let word = |decoration| data.annotations.word(decoration).unwrap_or(0);
        Ok(Slot { set: word(Decoration::DescriptorSet), binding: word(Decoration::Binding) })
    }

    fn built_in(&mut self, data: &GlobalData, ty: Type) -> Result<Place> {
        let built_in = query::built_in(&data.annotations).ok_or("an input that is not built in")?;
        if !run::has_built_in(&self.program, built_in) || ty.component().is_none() {
            return Err(format!("the built-in `{built_in:?}`"));
        }
        let registers = self.indexable(ty)?;
        self.program.built_ins.push((built_in, registers.clone()));
        Ok(Place::in_registers(registers.start, ty))
    }

    fn shared(&mut self, data: &GlobalData, ty: Type) -> Result<Place> {
        let size = self.size(Laid::new(ty, true))?;
        let start = match self.leaves.shared_blocks {
            _ if !self.is_shared_block(data) => self.reserve_shared(size)?,
            Some(start) => start,
            None => {
                let mut largest = 0;
                for other in self.module.globals.values() {
                    if self.is_shared_block(other) {
                        let ty = self.module.types.pointee(other.ty).expect("it is a pointer");
                        largest = largest.max(self.size(Laid::new(ty, true))?);
                    }
                }
                let start = self.reserve_shared(largest)?;
                *self.leaves.shared_blocks.insert(start)
            }
        };
        if let Some(constant) = data.initializer {
            if self.module.constants[constant].kind != ConstantKind::Null {
                return Err("a shared variable that does not start as zero".into());
            }
            self.program.initialized_shared.push(start..start + size as usize);
        }
        // The upper half keeps a pointer to the first variable from being null.
        Ok(Place::at(Space::Shared, self.literal(1 << 32 | start as u64), ty))
    }

    fn is_shared_block(&self, data: &GlobalData) -> bool {
        let types = &self.module.types;
        match types.get(data.ty) {
            TypeData::Pointer(StorageClass::Workgroup, ty) => query::is_block(types, ty),
            _ => false,
        }
    }

    fn reserve_shared(&mut self, bytes: u64) -> Result<usize> {
        let start = self.program.shared_bytes.next_multiple_of(size_of::<u64>());
        if start as u64 + bytes > MAX_SHARED_BYTES.into() {
            return Err(format!("shared variables of more than {MAX_SHARED_BYTES} bytes"));
        }
        self.program.shared_bytes = start + bytes as usize;
        Ok(start)
    }

    /// Gives the private variables their first values. A table that no code changes is set only once.
    pub(super) fn initialize_private_variables(&mut self) {
        let Leaves { literals, private, written, .. } = &self.leaves;
        let bits: FxHashMap<Register, u64> =
            literals.iter().map(|(&bits, &register)| (register, bits)).collect();
        for (global, registers, value) in private {
            let list = match written.contains(global) {
                true => &mut self.program.initial,
                false => &mut self.program.constants,
            };
            let value = value.iter().map(|register| bits.get(register).copied().unwrap_or(0));
            list.extend(registers.clone().map(Register::new).zip(value));
        }
    }
}
