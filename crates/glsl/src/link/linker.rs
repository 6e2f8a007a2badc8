//! The linker's side of [`Linkage`]: what it answers while a stage is being lowered.

use raddle_ir::spirv::{Decoration, StorageClass};

use super::import::Importer;
use super::passthrough::copy_prefix;
use super::ports::{Input, Port, Ports, slots_of};
use super::{DeclaredConstant, LinkedStage, Specialization};
use crate::context::Context;
use crate::emit::Emitter;
use crate::interface::Globals;
use crate::linkage::{InputBlock, Linkage, VisibleOutput};
use crate::scope::Scopes;
use crate::syntax::{At, Result, Symbol};
use crate::value::{Form, Place, Root, Rvalue};

/// Borrows what the linker knows of the stage that is being lowered, and of the one before it.
pub(super) struct Linker<'s, 'a> {
    pub(super) ports: &'s mut Ports,
    pub(super) specialization: &'s mut Specialization<'a>,
    /// The stage whose outputs this one reads. A variant has none, since its base made every link.
    pub(super) previous: Option<&'s LinkedStage<'a>>,
    /// The rank of the declaration that is being lowered.
    pub(super) rank: u32,
    /// Whether that is in the shared section of a module.
    pub(super) is_shared: bool,
}

impl Linker<'_, '_> {
    pub(super) fn importer<'s, 'a>(
        &'s mut self,
        emit: Emitter<'s, 'a>,
        scopes: &'s Scopes,
    ) -> Option<Importer<'s, 'a>> {
        Some(Importer { emit, scopes, ports: self.ports, previous: self.previous? })
    }

    /// Links an input that the stage declares itself.
    fn add_input(&mut self, globals: Globals, port: Port) -> Result<()> {
        let slot = slots_of(globals.types, globals.interface, port.global).first().copied();
        let source =
            self.previous.and_then(|previous| previous.output_for(port.name, port.block, slot));
        let Ports { inputs, readers, .. } = self.ports;
        let rival = source.and_then(|source| readers[source].replace(inputs.len()));
        inputs.push(Input { port, source, is_implicit: false });
        let Some(rival) = rival else { return Ok(()) };
        error!(globals.cx, port.at, "another input is linked to the same output");
        Err(globals.cx.also(inputs[rival].port.at, "it is here"))
    }
}

impl Linkage for Linker<'_, '_> {
    fn declared(
        &mut self,
        globals: Globals,
        at: At,
        name: Symbol,
        block: Symbol,
        &place: &Place,
    ) -> Result<()> {
        use StorageClass as Class;
        let Root::Global(global) = place.root else { return Ok(()) };
        if !globals.cx.unit.is_pipeline()
            || globals.interface.decoration(global, Decoration::BuiltIn).is_some()
        {
            return Ok(());
        }
        let port =
            Port { name, block, global, place, at, rank: self.rank, is_shared: self.is_shared };
        match place.class {
            Class::Input => self.add_input(globals, port)?,
            Class::Output => self.ports.add_output(globals.types, globals.interface, port),
            Class::Uniform
            | Class::UniformConstant
            | Class::StorageBuffer
            | Class::PushConstant => self.ports.resources.push(port),
            _ => {}
        }
        Ok(())
    }

    fn complete_input_block(
        &mut self,
        emit: Emitter,
        scopes: &Scopes,
        block: InputBlock,
    ) -> Result<()> {
        match self.importer(emit, scopes) {
            Some(mut importer) => importer.complete_block(block),
            None => Ok(()),
        }
    }

    fn constant_value(&mut self, cx: &Context, at: At, id: u32, default: Rvalue) -> Option<Rvalue> {
        let (Some(ty), Form::Bits(bits)) = (default.ty.as_scalar(), default.form) else {
            return None;
        };
        if !cx.skips_dead_branches {
            self.specialization.declared.push(DeclaredConstant { at, id, ty, default: bits });
        }
        let given = self.specialization.values?.get(&cx.unit.tokens[at as usize].symbol);
        let bits = given.and_then(|value| value.to_bits(ty)).unwrap_or(bits);
        let value = Rvalue { form: Form::Bits(bits), ..default };
        self.specialization.fixed.insert(id, (at, value));
        Some(value)
    }

    fn local_output(&self, name: Symbol) -> Option<VisibleOutput> {
        self.ports.local_outputs.get(&(self.rank, name)).copied()
    }

    fn implicit_input(
        &mut self,
        emit: Emitter,
        scopes: &Scopes,
        at: At,
        name: Symbol,
    ) -> Result<Option<Place>> {
        let known = self.ports.imported_names.get(&name).copied();
        if known.is_some() || !emit.cx.is_module() {
            return Ok(known);
        }
        match self.importer(emit, scopes) {
            Some(mut importer) => importer.import_name(at, name),
            None => Ok(None),
        }
    }

    fn implicit_input_names(&self) -> Vec<Symbol> {
        match self.previous {
            Some(previous) if previous.stage.cx.is_module() => {
                previous.ports.output_index.by_name.keys().copied().collect()
            }
            _ => Vec::new(),
        }
    }

    fn passthrough(&mut self, cx: &mut Context, at: At) -> Result<()> {
        if self.is_shared {
            fail!(
                cx,
                at,
                "`passthrough` declares outputs, so it cannot stand in the shared section"
            );
        }
        if copy_prefix(cx.stage).is_none() {
            return Err(cx.not_in_stage(at, "passthrough"));
        }
        let position = (self.rank, at);
        self.ports.passthrough =
            Some(self.ports.passthrough.map_or(position, |first| first.min(position)));
        Ok(())
    }
}
