//! Reads entry points and execution modes.
//! They stand first in a module, but can be read only at its end, when their ids are defined.

use raddle_ir::order::sort_by_key;
use raddle_ir::spirv::{self, Op as Core};
use raddle_ir::verify::Place;
use raddle_ir::{EntryPoint, ExecutionMode, Func, RawMode, Type};
use smallvec::SmallVec;

use super::{Entry, Inst, Reader, Result};

impl<'a> Reader<'a> {
    pub(super) fn entry_points(&mut self) -> Result<()> {
        let mut modes = SmallVec::<[(Func, ExecutionMode); 4]>::new();
        for inst in std::mem::take(&mut self.deferred) {
            if inst.opcode == Core::EntryPoint as u16 {
                self.entry_point(inst)?;
            } else {
                let mode = self.mode(inst)?;
                match spirv::ExecutionMode::from_u32(mode.number) {
                    Some(kind) => {
                        modes.push((mode.function, ExecutionMode { kind, operands: mode.operands }))
                    }
                    None => self.module.raw_modes.push(mode),
                }
            }
        }

        sort_by_key(&mut modes, |mode| mode.0);
        for entry in &mut self.module.entry_points {
            let rest = &modes[modes.partition_point(|mode| mode.0 < entry.function)..];
            let own = rest.iter().take_while(|mode| mode.0 == entry.function);
            entry.modes = own.map(|mode| mode.1.clone()).collect();
        }
        Ok(())
    }

    fn entry_point(&mut self, mut inst: Inst<'a>) -> Result<()> {
        let stage = inst.choice("execution model", spirv::ExecutionModel::from_u32)?;
        let function = self.function(&mut inst)?;
        let name = inst.string()?.into();
        let mut interface = Vec::with_capacity(inst.rest.len());
        while !inst.rest.is_empty() {
            let pick = |entry| if let Entry::Global(global) = entry { Some(global) } else { None };
            interface.push(self.take(&mut inst, "a global variable", pick)?);
        }
        self.locate(Place::EntryPoint(self.module.entry_points.len()), &inst);
        self.module.entry_points.push(EntryPoint {
            name,
            stage,
            function,
            modes: Vec::new(),
            interface,
        });
        Ok(())
    }

    fn mode(&mut self, mut inst: Inst<'a>) -> Result<RawMode> {
        let function = self.function(&mut inst)?;
        let number = inst.word()?;
        let mut operands = Vec::new();
        while !inst.rest.is_empty() {
            operands.push(match inst.opcode == Core::ExecutionModeId as u16 {
                // A type is held as its `undef`.
                true if matches!(self.entry(inst.rest[0]), Entry::Type(ty) if ty.component().is_some()) => {
                    let ty = self.ty(&mut inst)?;
                    self.module.constants.intern(ty, raddle_ir::ConstantKind::Undef)
                }
                true => self.constant(&mut inst)?,
                false => self.module.constants.scalar(Type::VOID, inst.word()?.into()),
            });
        }
        Ok(RawMode { function, number, operands })
    }
}
