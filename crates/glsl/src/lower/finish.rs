//! What needs the whole shader: the call graph, open sizes and numbers, and the entry point.

use raddle_ir::entity::Table;
use raddle_ir::spirv::{Decoration, SourceLanguage, StorageClass};
use raddle_ir::{
    Annotations, Block, EntryPoint, Func, Function, Global, Op, Source, Terminator, Type, TypeData,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::body::{Body, Need};
use super::function::FunctionInfo;
use super::qualifier::add_decoration;
use super::value::Precision;
use super::{Lowerer, precise};
use crate::Shader;
use crate::ast::At;
use crate::message::Result;
use crate::symbol::Symbol;

/// More locations than any device has.
const MOST_LOCATIONS: u32 = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    Unseen,
    Open,
    Done,
}

/// The components that are taken at each location.
#[derive(Default)]
struct Locations(Vec<u8>);

impl Locations {
    /// Takes these components of `count` locations, if they are all free.
    fn take(&mut self, first: u32, count: u32, components: [u8; 2]) -> bool {
        let range = first as usize..(first + count) as usize;
        self.0.resize(self.0.len().max(range.end), 0);
        let wanted = || components.into_iter().cycle();
        let is_free =
            self.0[range.clone()].iter().zip(wanted()).all(|(taken, wanted)| taken & wanted == 0);
        if is_free {
            self.0[range].iter_mut().zip(wanted()).for_each(|(taken, wanted)| *taken |= wanted);
        }
        is_free
    }
}

impl Lowerer<'_> {
    pub(super) fn finish(mut self) -> Result<Shader> {
        let main =
            self.unit.symbols.find("main").and_then(|name| self.overloads(name).first().copied());
        let Some(main) = main.filter(|&main| self.functions[main].body.is_some()) else {
            fail!(self, self.unit.tokens.len() as At - 1, "the shader has no `void main()`");
        };
        if self.settings.has_initializers || !self.body.needs.is_empty() {
            self.call_initializers(main);
        }
        let visits = self.reach(main)?;
        self.close_implicit(|_| true);
        let unstructured = self.collect_functions(&visits)?;
        self.assign_locations()?;
        self.assign_bindings();
        self.assign_strides()?;
        let modes = self.execution_modes(self.functions[main].at)?;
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
        self.module.source =
            Some(Source { language, version: self.version.number.into(), files: self.debug_files });
        Ok(Shader { module: self.module, unstructured })
    }

    /// Makes the code outside functions into a function, which `main` calls first.
    fn call_initializers(&mut self, main: Func) {
        self.body.end(Terminator::Return(None), self.body.block);
        self.body.function.annotations = Annotations::named("initialize_globals");
        let body = Some(Box::new(std::mem::replace(&mut self.body, Body::new(Type::VOID, 0))));
        let (name, at, result, precision) =
            (Symbol::NONE, self.functions[main].at, Type::VOID, Precision::High);
        let func = self.functions.push(FunctionInfo {
            name,
            at,
            result,
            precision,
            parameters: Vec::new(),
            instruction: None,
            body,
        });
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
                            Annotations { decorations: Vec::new(), name: annotations.name.take() }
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

    /// Checks that no inputs or outputs overlap, and gives locations to those that lack one.
    fn assign_locations(&mut self) -> Result<()> {
        // Inputs, outputs, and outputs with the index 1.
        let (mut spaces, mut open) = (<[Locations; 3]>::default(), Vec::new());
        for global in self.module.globals.keys() {
            let data = &self.module.globals[global];
            let TypeData::Pointer(class @ (StorageClass::Input | StorageClass::Output), mut ty) =
                self.module.types.get(data.ty)
            else {
                continue;
            };
            if let Some((element, _)) =
                self.as_array(ty).filter(|_| self.globals[global].is_per_vertex)
            {
                ty = element;
            }
            let space = usize::from(class == StorageClass::Output)
                + usize::from(data.annotations.get(Decoration::Index) == Some(&[1]));
            let members = self
                .as_struct(ty)
                .into_iter()
                .flat_map(|block| &self.module.types.structs[block].members);
            let parts = members
                .map(|member| (member.ty, &member.annotations))
                .chain([(ty, &data.annotations)]);
            let problem = parts.into_iter().find_map(|(ty, annotations)| {
                let first = annotations.get(Decoration::Location)?[0];
                self.occupy(&mut spaces[space], first, ty, annotations).err()
            });
            if let Some(problem) = problem {
                fail!(self, self.globals[global].at, "{problem}");
            }
            open.extend(
                (self.globals[global].lacks == Some(Decoration::Location))
                    .then_some((global, space, ty)),
            );
        }
        let mut next = [0; 3];
        for (global, space, ty) in open {
            let annotations = &self.module.globals[global].annotations;
            let Some(first) = (next[space]..MOST_LOCATIONS)
                .find(|&first| self.occupy(&mut spaces[space], first, ty, annotations).is_ok())
            else {
                fail!(self, self.globals[global].at, "no location is left for this");
            };
            next[space] = first + self.contents(ty).locations;
            add_decoration(
                &mut self.module.globals[global].annotations,
                Decoration::Location,
                &[first],
            );
        }
        Ok(())
    }

    fn occupy(
        &self,
        locations: &mut Locations,
        first: u32,
        ty: Type,
        annotations: &Annotations,
    ) -> std::result::Result<(), &'static str> {
        let (count, inner) = (self.contents(ty).locations, self.innermost(ty));
        if first.saturating_add(count) > MOST_LOCATIONS {
            return Err("this reaches past location 4095");
        }
        let words = inner.component().map_or(4, |scalar| inner.rows() * scalar.bits().div_ceil(32));
        let mask = ((1u16 << words) - 1)
            << annotations.get(Decoration::Component).map_or(0, |words| words[0]);
        let [low, high] = [mask as u8 & 15, mask as u8 >> 4];
        let is_free = locations.take(first, count, [low, if high == 0 { low } else { high }]);
        if is_free { Ok(()) } else { Err("this overlaps the location of another input or output") }
    }

    /// Numbers the resources that lack a binding as glslc does: first those that name a set, each
    /// with the lowest free binding. One that is unused gets 0.
    fn assign_bindings(&mut self) {
        let lacking =
            self.globals.iter().filter(|(_, info)| info.lacks == Some(Decoration::Binding));
        let mut lacking: Vec<Global> = lacking.map(|(global, _)| global).collect();
        if lacking.is_empty() {
            return;
        }
        lacking.sort_by_key(|&global| !self.globals[global].names_set);
        let leaves = self
            .module
            .functions
            .values()
            .flat_map(|function| function.values().map(|value| function[value].op));
        let used: FxHashSet<Op> = leaves.filter(|op| matches!(op, Op::Global(_))).collect();
        let number = |annotations: &Annotations, kind| annotations.get(kind).map(|words| words[0]);
        let slot = |it: &Annotations| {
            number(it, Decoration::DescriptorSet).zip(number(it, Decoration::Binding))
        };
        let taken: FxHashSet<_> =
            self.module.globals.values().filter_map(|data| slot(&data.annotations)).collect();
        let mut next = FxHashMap::<u32, u32>::default();
        for global in lacking {
            let annotations = &mut self.module.globals[global].annotations;
            let (set, mut binding) =
                (number(annotations, Decoration::DescriptorSet).unwrap_or(0), 0);
            if used.contains(&Op::Global(global)) {
                let next = next.entry(set).or_default();
                binding = (*next..).find(|&binding| !taken.contains(&(set, binding))).unwrap_or(0);
                *next = binding + 1;
            }
            add_decoration(annotations, Decoration::Binding, &[binding]);
        }
    }

    /// Gives each captured output the stride of its transform feedback buffer.
    fn assign_strides(&mut self) -> Result<()> {
        for (buffer, feedback) in (0..).zip(std::mem::take(&mut self.settings.feedback)) {
            let Some(end) = feedback.captured.iter().map(|(bytes, _)| bytes.end).max() else {
                continue;
            };
            let alignment =
                feedback.captured.iter().map(|&(_, alignment)| alignment).max().unwrap_or(1);
            if let Some(given) =
                feedback.stride.filter(|it| it.value < end || !it.value.is_multiple_of(alignment))
            {
                fail!(
                    self,
                    given.at,
                    "the stride must be a multiple of {alignment}, and at least {end}"
                );
            }
            let stride =
                feedback.stride.map_or(end.next_multiple_of(alignment), |given| given.value);
            for data in self
                .module
                .globals
                .values_mut()
                .filter(|data| data.annotations.get(Decoration::XfbBuffer) == Some(&[buffer]))
            {
                add_decoration(&mut data.annotations, Decoration::XfbStride, &[stride]);
            }
        }
        Ok(())
    }
}
