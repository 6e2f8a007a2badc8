//! The function behind a module's `passthrough` statement. It copies each input that has no output
//! of the same name to a new output.

use raddle_ir::order::sorted_indices;
use raddle_ir::spirv::{ExecutionModel, StorageClass};
use raddle_ir::{Annotations, Block, Terminator, Type};

use super::ports::{Port, Ports, Position, add_varying};
use super::schedule::Schedule;
use crate::emit::Emitter;
use crate::interface::per_vertex_sizing;
use crate::stage::Stage;
use crate::syntax::{At, Keyword, Keywords, Reported, Result, VARYING};
use crate::value::{Place, Rvalue, Term};

/// How the names of the copies start, if the stage has `passthrough`.
pub(super) fn copy_prefix(stage: ExecutionModel) -> Option<&'static str> {
    match stage {
        ExecutionModel::Vertex => Some("_vs_out_"),
        ExecutionModel::TessellationControl => Some("_tcs_out_"),
        ExecutionModel::TessellationEvaluation => Some("_tes_out_"),
        ExecutionModel::Geometry => Some("_gs_out_"),
        _ => None,
    }
}

impl Schedule<'_, '_> {
    /// If the stage has a `passthrough`, declares the copies and makes the function that fills
    /// them.
    pub(super) fn define_passthrough(&mut self) -> Result<()> {
        let Some(position @ (_, at)) = self.linker.ports.passthrough else { return Ok(()) };
        let Stage { cx, builder, .. } = self.stage;
        let outer = builder.begin_function(Type::VOID, 64);
        builder.function.annotations = Annotations::named("passthrough");
        let vertex = per_vertex_sizing(cx, StorageClass::Input, Keywords::NONE).map(|_| {
            let parameter = builder.function.add_param(Block::ENTRY, Type::I32);
            builder.function.value_annotations.insert(parameter, Annotations::named("vertex"));
            Rvalue::runtime(parameter, Type::I32)
        });
        builder.locate(cx, at);

        let result = self.copy_inputs(position, vertex);
        let builder = &mut self.stage.builder;
        builder.end(Terminator::Return(None), builder.block);
        let body = builder.finish_function(outer);
        // A variant may have skipped the only `passthrough`. Its outputs are declared all the same.
        if let Some(func) = self.stage.scopes.functions.passthrough {
            self.stage.set_body(func, body);
        }
        result
    }

    /// Copies the inputs. In a stage that has several vertices, it copies those of `vertex`.
    fn copy_inputs(&mut self, (rank, at): Position, vertex: Option<Rvalue>) -> Result<()> {
        let stage = self.stage.cx.stage;
        let prefix = copy_prefix(stage).ok_or(Reported)?;
        // A control shader has outputs for each vertex too, and writes those of its own.
        let mut own_vertex = None;
        if stage == ExecutionModel::TessellationControl {
            let id = self.builtin(at, "gl_InvocationID")?;
            own_vertex = Some(self.stage.emit().load(at, &id)?);
        }
        for input in self.input_variables(at)? {
            if self.linker.ports.output_named(input.name).is_some() {
                continue;
            }
            let mut emit = self.stage.emit();
            let mut source = emit.with_known_size(input.place);
            if let Some(vertex) = vertex
                && emit.interface.infos[input.global].is_per_vertex
            {
                source = emit.element(source, vertex);
            }
            let kept = VARYING.without(Keywords::of(&[Keyword::Patch, Keyword::Invariant]));
            let keywords = source.keywords.and(kept).with(Keyword::Out);
            let name = format!("{prefix}{}", emit.cx.text(input.name));
            let (global, place) =
                add_varying(&mut emit.globals(), at, &name, keywords, source.ty, source.precision)?;
            self.linker.ports.add_output(
                emit.types,
                emit.interface,
                Port { global, place, rank, at, ..input },
            );
            let target = own_vertex.map_or(place, |own| emit.element(place, own));
            emit.copy(at, &source, &target)?;
        }

        // Control and geometry shaders copy the position as well.
        let (vertex, target) = match (vertex, own_vertex) {
            (Some(vertex), Some(own)) => (vertex, self.position_in(at, "gl_out", own)?),
            (Some(vertex), None) if stage == ExecutionModel::Geometry => {
                (vertex, self.builtin(at, "gl_Position")?)
            }
            _ => return Ok(()),
        };
        let source = self.position_in(at, "gl_in", vertex)?;
        self.stage.emit().copy(at, &source, &target)
    }

    /// Every input that is not a block: the stage's own, then the other outputs of the stage
    /// before.
    fn input_variables(&mut self, at: At) -> Result<Vec<Port>> {
        let mut all = Vec::new();
        for input in &self.linker.ports.inputs {
            if !input.is_implicit && !input.port.is_block() {
                all.push(input.port);
            }
        }
        let Stage { cx, types, interface, builder, scopes, .. } = self.stage;
        if let Some(mut importer) =
            self.linker.importer(Emitter { cx, types, interface, builder }, scopes)
        {
            let outputs = &importer.previous.ports.outputs;
            for index in
                sorted_indices(outputs.len(), |index| (outputs[index].rank, outputs[index].at))
            {
                let Ports { inputs, readers, .. } = &*importer.ports;
                if !outputs[index].is_block()
                    && readers[index].is_none_or(|reader| inputs[reader].is_implicit)
                {
                    all.push(importer.import(at, index)?);
                }
            }
        }
        Ok(all)
    }

    fn builtin(&mut self, at: At, name: &str) -> Result<Place> {
        let symbol = self.stage.cx.unit.symbols.find(name).ok_or(Reported)?;
        match self.stage.declarations(&mut self.linker).expressions().name(at, symbol)? {
            Term::Place(place) => Ok(place),
            Term::Value(_) => fail!(self.stage.cx, at, "`passthrough` needs the built-in `{name}`"),
        }
    }

    /// `block[vertex].gl_Position`.
    fn position_in(&mut self, at: At, block: &str, vertex: Rvalue) -> Result<Place> {
        let array = self.builtin(at, block)?;
        let mut emit = self.stage.emit();
        let place = emit.element(array, vertex);
        let members = emit.types.members(place.ty);
        match members.iter().position(|member| emit.cx.text(member.name) == "gl_Position") {
            Some(index) => Ok(emit.member(place, index)),
            None => fail!(
                emit.cx,
                at,
                "`passthrough` copies `gl_Position`, but `{block}` was redeclared without it"
            ),
        }
    }
}
