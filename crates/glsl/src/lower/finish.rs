//! What needs the whole shader: the call graph, open sizes and numbers, and the entry point.

use raddle_ir::entity::Table;
use raddle_ir::spirv::{Decoration, SourceLanguage};
use raddle_ir::{Annotations, Block, EntryPoint, Func, Function, Op, Source, Terminator, Type};

use smallvec::SmallVec;

use super::body::{Body, Need};

use super::{Lowerer, precise};
use crate::Shader;

use crate::message::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    Unseen,
    Open,
    Done,
}

/// The functions of a shader that later steps must tell from the rest.
pub(super) struct Code {
    pub(super) main: Func,
    pub(super) unstructured: Vec<Func>,
}

impl Lowerer<'_> {
    /// Completes a shader that is linked to no other.
    pub(super) fn finish(&mut self) -> Result<Shader> {
        let code = self.assemble()?;
        self.assign_locations()?;
        self.assign_bindings();
        self.seal(code)
    }

    pub(super) fn main(&self) -> Option<Func> {
        let main = self.overloads(self.unit.symbols.find("main")?).first().copied();
        main.filter(|&main| self.functions[main].is_defined)
    }

    /// Puts the functions in the module.
    pub(super) fn assemble(&mut self) -> Result<Code> {
        let Some(main) = self.main() else {
            fail!(self, self.sections[0].tokens.end, "the shader has no `void main()`");
        };
        if self.settings.has_initializers || !self.body.needs.is_empty() {
            self.call_initializers(main);
        }
        let visits = self.reach(main)?;
        self.close_implicit();
        Ok(Code { main, unstructured: self.collect_functions(&visits)? })
    }

    /// Adds the entry point, once everything has its number, and gives up the module.
    pub(super) fn seal(&mut self, Code { main, unstructured }: Code) -> Result<Shader> {
        self.assign_strides()?;
        let modes = self.execution_modes(main)?;
        let interface = self
            .globals
            .iter()
            .filter(|(_, info)| info.is_declared)
            .map(|(global, _)| global)
            .collect();
        let name = self.options.entry_point.as_deref().unwrap_or("main").into();
        self.module.entry_points.push(EntryPoint {
            name,
            stage: self.stage,
            function: main,
            modes,
            interface,
        });
        let language = if self.version.es { SourceLanguage::ESSL } else { SourceLanguage::GLSL };
        self.module.source = Some(Source {
            language,
            version: self.version.number.into(),
            files: std::mem::take(&mut self.debug_files),
        });
        Ok(Shader { module: std::mem::take(&mut self.module), unstructured })
    }

    /// Makes the code outside functions into a function, which `main` calls first.
    fn call_initializers(&mut self, main: Func) {
        self.body.end(Terminator::Return(None), self.body.block);
        self.body.function.annotations = Annotations::named("initialize_globals");
        let body = Some(Box::new(std::mem::replace(&mut self.body, Body::new(Type::VOID, 0))));
        let at = self.functions[main].at;
        let func = self.add_function(at);
        self.functions[func].body = body;
        if let Some(body) = &mut self.functions[main].body {
            let call = body.function.add_node(Op::Call(func), Type::VOID, &[]);
            body.function.blocks[Block::ENTRY].insts.insert(0, call);
            body.need(Need::Call(func, at));
        }
    }

    /// Walks the calls from `main`. Each function on the way must have a body, and none may recurse.
    fn reach(&mut self, main: Func) -> Result<Table<Func, Visit>> {
        let mut visits = Table::filled(self.functions.len(), Visit::Unseen);
        let mut stack = SmallVec::<[_; 8]>::from_slice(&[(main, 0)]);
        visits[main] = Visit::Open;
        while let Some((func, next)) = stack.pop() {
            let Some(&need) =
                self.functions[func].body.as_ref().and_then(|body| body.needs.get(next))
            else {
                visits[func] = Visit::Done;
                continue;
            };
            stack.push((func, next + 1));
            let Need::Call(callee, at) = need else { continue };
            let name = self.text(self.functions[callee].name);
            match visits[callee] {
                Visit::Open => {
                    fail!(self, at, "this call makes `{name}` recursive, which GLSL forbids")
                }
                Visit::Unseen
                    if self.functions[callee].body.is_none()
                        && self.functions[callee].is_virtual =>
                {
                    self.error(at, format!("`{name}` is `virtual`, and no module gives it a body"));
                    return Err(self.also(self.functions[callee].at, "it was declared here"));
                }
                Visit::Unseen if self.functions[callee].body.is_none() => {
                    fail!(self, at, "`{name}` is declared, but never defined")
                }
                Visit::Unseen => {
                    visits[callee] = Visit::Open;
                    stack.push((callee, 0));
                }
                Visit::Done => {}
            }
        }
        Ok(visits)
    }

    /// Moves the functions that `main` reaches into the module, and meets their needs. The rest are
    /// left empty. Returns those that need the structurizer.
    fn collect_functions(&mut self, visits: &Table<Func, Visit>) -> Result<Vec<Func>> {
        let (mut unstructured, mut exact) = (Vec::new(), Vec::new());
        for (func, &visit) in visits.iter() {
            let Some(body) = self.functions[func].body.take().filter(|_| visit == Visit::Done)
            else {
                self.module.functions.push(Function::new(Type::VOID));
                continue;
            };
            let Body { mut function, needs, is_unstructured, .. } = *body;
            for need in needs {
                match need {
                    Need::Capability(it) if !self.module.capabilities.contains(&it) => {
                        self.module.capabilities.push(it)
                    }
                    Need::Extension(name) => self.module.extensions.push(name.into()),
                    Need::ConstantId(constant, id) => {
                        let annotations =
                            self.module.constants.annotations.entry(constant).or_default();
                        *annotations =
                            Annotations { name: annotations.name.take(), ..Annotations::default() }
                                .with(Decoration::SpecId, &[id]);
                    }
                    Need::Mode(mode) => self.set_mode(0, mode, None)?,
                    Need::Derivatives(at) if !self.has_derivatives() => {
                        fail!(
                            self,
                            at,
                            "in this stage, a derivative needs `layout(derivative_group_quadsKHR) in;`"
                        );
                    }
                    Need::Sharing(ty, keywords) => self.share_images(ty, keywords),
                    Need::Precise(value) => exact.push((func, value)),
                    _ => {}
                }
            }
            // An array may have got its size after the function used it.
            for value in function.values().take_while(|_| !self.implicit_arrays.is_empty()) {
                if let Op::Global(global) = function[value].op {
                    function[value].ty = self.module.globals[global].ty;
                }
            }
            unstructured.extend(is_unstructured.then_some(func));
            self.module.functions.push(function);
        }
        if !exact.is_empty() {
            precise::spread(&mut self.module, exact);
        }
        Ok(unstructured)
    }
}
