//! A stage's outputs: the ways to find one, those that functions declare, and `passthrough`.
//!
//! `passthrough` copies inputs that may be declared after it. So it is a call of a function whose
//! body is made last.

use raddle_ir::spirv::{ExecutionModel, StorageClass};
use raddle_ir::{Annotations, Block, Func, Op, Scalar, Terminator, Type};
use rustc_hash::FxHashMap;

use super::{Declared, Position};
use crate::ast::{
    At, Declaration, Expression, ExpressionKind as E, ItemKind, Keywords, Statement,
    StatementKind as S,
};
use crate::lower::Lowerer;
use crate::lower::body::{Body, Need};
use crate::lower::place::{Place, Term};
use crate::lower::qualifier::VARYING;
use crate::lower::scope::{Meaning, Wanted};
use crate::lower::value::Rvalue;
use crate::message::{Reported, Result};
use crate::module::plan::LocalOutput;
use crate::symbol::Symbol;
use crate::word::Keyword;

/// The outputs of a stage, but for built-ins. The maps hold positions in the list.
#[derive(Clone, Default)]
pub(super) struct Outputs {
    pub(super) list: Vec<Declared>,
    /// What the next stage can name: a variable, an instance, or the member with this number.
    pub(super) by_name: FxHashMap<Symbol, (usize, Option<usize>)>,
    pub(super) by_block: FxHashMap<Symbol, usize>,
    /// By their first location and component, as far as those are given.
    pub(super) by_location: FxHashMap<[u32; 2], usize>,
    /// Those that each function declares, by its rank, with the token from which they are visible.
    local: FxHashMap<(u32, Symbol), (At, Place)>,
    /// The first `passthrough`, where the copies count as declared.
    pub(super) passthrough: Option<Position>,
    /// The function that `passthrough` calls, once it does.
    pub(super) copier: Option<Func>,
}

/// The stages that have `passthrough`, and how the names of their copies start.
const PREFIXES: [(ExecutionModel, &str); 4] = [
    (ExecutionModel::Vertex, "_vs_out_"),
    (ExecutionModel::TessellationControl, "_tcs_out_"),
    (ExecutionModel::TessellationEvaluation, "_tes_out_"),
    (ExecutionModel::Geometry, "_gs_out_"),
];

impl Lowerer<'_> {
    pub(super) fn add_output(&mut self, output: Declared) {
        let location = self.placement(output.global).first().copied();
        let members = self.as_struct(output.place.ty).filter(|_| output.name == Symbol::NONE);
        let (index, outputs) = (self.link.outputs.list.len(), &mut self.link.outputs);
        outputs.list.push(output);
        outputs.by_name.insert(output.name, (index, None));
        outputs.by_block.insert(output.block, index);
        outputs.by_location.extend(location.map(|location| (location, index)));
        let members = members.into_iter().flat_map(|block| &self.structs[block].members);
        outputs
            .by_name
            .extend(members.enumerate().map(|(member, it)| (it.name, (index, Some(member)))));
    }

    /// Declares, as a global, an output from the body of the function that has just been declared.
    pub(super) fn declare_local_output(&mut self, output: &LocalOutput) -> Result<()> {
        let declaration = &self.tree.declarations[output.declaration];
        let declarator = self.tree.declarators[declaration.declarators.first.ok_or(Reported)?];
        let (at, name) = (declarator.at, self.text(declarator.name));
        if name.starts_with("gl_") {
            fail!(self, at, "a built-in variable can be redeclared only outside functions");
        }
        let earlier = self.scopes.get(declarator.name).map(|it| (it.at, it.meaning));
        let place = match earlier {
            None => self.declare_output(declaration, declarator.name)?,
            Some((_, Meaning::Term(Term::Place(input)))) if input.class == StorageClass::Input => {
                // The input stays behind the output, for the code that comes before.
                let hidden = self.scopes.hide(declarator.name, 0);
                let declared = self.declare_output(declaration, declarator.name);
                hidden.into_iter().for_each(|binding| self.scopes.reveal(binding));
                let place = declared?;
                self.scopes.bind(declarator.name, at, Meaning::Term(Term::Place(place)));
                place
            }
            Some((_, Meaning::Invalid)) => return Err(Reported),
            Some((earlier, Meaning::Term(Term::Place(place))))
                if place.class == StorageClass::Output =>
            {
                let ty = self.named_type(declaration.ty)?;
                let ty = self.with_dimensions(ty, declarator.dimensions)?;
                if ty != place.ty && ty != self.settled(place).ty {
                    let [ty, known] = [ty, place.ty].map(|it| self.name_of(it));
                    self.error(at, format!("the output `{name}` is a `{known}`, not a `{ty}`"));
                    return Err(self.also(earlier, "it was declared here"));
                }
                place
            }
            Some((earlier, _)) => {
                self.error(at, format!("`{name}` is already declared, and not as an output"));
                return Err(self.also(earlier, "it was declared here"));
            }
        };
        let key = (self.link.position(at).0, declarator.name);
        self.link.outputs.local.entry(key).or_insert((output.visible_from, place));
        Ok(())
    }

    fn declare_output(&mut self, declaration: &Declaration, name: Symbol) -> Result<Place> {
        self.variables(declaration)?;
        match self.scopes.get(name).map(|it| it.meaning) {
            Some(Meaning::Term(Term::Place(place))) => Ok(place),
            _ => Err(Reported),
        }
    }

    /// The output of this name that the present function has declared before the token `at`.
    pub(in crate::lower) fn local_output(&self, at: At, name: Symbol) -> Option<Place> {
        let &(visible_from, place) =
            self.link.outputs.local.get(&(self.link.position(at).0, name))?;
        (at >= visible_from).then_some(place)
    }

    /// What a name stands for that is neither in scope nor built in.
    pub(in crate::lower) fn linked_name(&mut self, at: At, name: Symbol) -> Result<Term> {
        let place = match self.local_output(at, name) {
            None if self.link.is_module() => self.pull_name(at, name)?,
            place => place,
        };
        match place {
            Some(place) => Ok(Term::Place(self.settled(place))),
            None => Err(self.unknown(at, name, Wanted::Variable)),
        }
    }

    /// Lowers a statement that only modules have, and returns whether it is one.
    pub(in crate::lower) fn module_statement(&mut self, statement: &Statement) -> Result<bool> {
        let tree = self.tree;
        match statement.kind {
            S::Item(item) => match tree.items[item].kind {
                ItemKind::Variables(it)
                    if tree.declarations[it].qualifiers.keywords.has(Keyword::Out) =>
                {
                    self.assign_local_outputs(&tree.declarations[it]).and(Ok(true))
                }
                _ => Ok(false),
            },
            S::Expression(expression) => {
                let (head, index) = match tree.expressions[expression].kind {
                    E::Index(head, index) => (head, Some(&tree.expressions[index])),
                    _ => (expression, None),
                };
                match tree.expressions[head].kind {
                    E::Name(name)
                        if self.text(name) == "passthrough"
                            && !matches!(
                                self.scopes.get(name).map(|it| it.meaning),
                                Some(Meaning::Term(_) | Meaning::Type(_))
                            ) =>
                    {
                        self.passthrough(statement.at, index).and(Ok(true))
                    }
                    _ => Ok(false),
                }
            }
            _ => Ok(false),
        }
    }

    fn assign_local_outputs(&mut self, declaration: &Declaration) -> Result<()> {
        for declarator in self.tree.declarators.iter(declaration.declarators) {
            let (at, key) = (declarator.at, (self.link.position(0).0, declarator.name));
            let place = match self.link.outputs.local.get(&key) {
                Some(&(_, place)) => self.settled(place),
                None if self.report.has_errors() => return Err(Reported),
                None => fail!(self, at, "declare this output outside the function"),
            };
            let Some(initializer) = declarator.initializer else { continue };
            let value = self.initializer(&self.tree.expressions[initializer], place.ty)?;
            if let (Some(id), Some((_, Some(length)))) = (place.implicit, self.as_array(value.ty)) {
                self.give_length(at, id, length)?;
            }
            let place = self.settled(place);
            let place = self.writable(at, Term::Place(place))?;
            self.store(at, &place, value)?;
        }
        Ok(())
    }

    fn passthrough(&mut self, at: At, index: Option<&Expression>) -> Result<()> {
        if self.link.entry.is_some_and(|entry| entry.is_shared) {
            fail!(
                self,
                at,
                "`passthrough` declares outputs, so it cannot stand in the shared section"
            );
        }
        if PREFIXES.iter().all(|row| row.0 != self.stage) {
            return Err(self.not_in_stage(at, "passthrough"));
        }
        let position = self.link.position(at);
        self.link.outputs.passthrough =
            Some(self.link.outputs.passthrough.map_or(position, |it| it.min(position)));
        let vertex = match (index, self.per_vertex_sizing(StorageClass::Input, Keywords::default()))
        {
            (None, None) => None,
            (None, Some(_)) => fail!(
                self,
                at,
                "this stage has inputs for each vertex; say which, as in `passthrough[0];`"
            ),
            (Some(_), None) => {
                fail!(self, at, "this stage has just one vertex; write `passthrough;`")
            }
            (Some(index), Some(sizing)) => {
                let (value, count) =
                    (self.rvalue(index)?, self.size_from(sizing).unwrap_or(u32::MAX));
                if !value.ty.as_scalar().is_some_and(Scalar::is_int) {
                    fail!(
                        self,
                        index.at,
                        "an index must be an integer, not `{}`",
                        self.name_of(value.ty)
                    );
                }
                if let Some(known) = value.integer().filter(|it| !(0..count.into()).contains(it)) {
                    fail!(self, index.at, "the index {known} is out of range for {count} vertices");
                }
                let value = self.convert(value, Scalar::I32);
                Some(self.operand(value))
            }
        };
        let copier = self.link.outputs.copier.unwrap_or_else(|| self.add_function(at));
        self.link.outputs.copier = Some(copier);
        self.body.inst(Op::Call(copier), Type::VOID, vertex.as_slice());
        self.body.need(Need::Call(copier, at));
        Ok(())
    }

    /// If the stage has a `passthrough`, declares the copies and makes the function that fills them.
    pub(super) fn pass_through(&mut self) -> Result<()> {
        let Some(position @ (_, at)) = self.link.outputs.passthrough else { return Ok(()) };
        let mut body = Body::new(Type::VOID, 64);
        body.function.annotations = Annotations::named("passthrough");
        let vertex = self.per_vertex_sizing(StorageClass::Input, Keywords::default()).map(|_| {
            let parameter = body.function.add_param(Block::ENTRY, Type::I32);
            body.function.value_annotations.insert(parameter, Annotations::named("vertex"));
            Rvalue::runtime(parameter, Type::I32)
        });
        let outer = std::mem::replace(&mut self.body, body);
        self.locate(at);
        let result = self.copy_inputs(position, vertex);
        self.body.end(Terminator::Return(None), self.body.block);
        let body = std::mem::replace(&mut self.body, outer);
        if let Some(copier) = self.link.outputs.copier {
            self.functions[copier].body = Some(Box::new(body));
        }
        result
    }

    fn copy_inputs(&mut self, position: Position, vertex: Option<Rvalue>) -> Result<()> {
        let (at, is_control) = (position.1, self.stage == ExecutionModel::TessellationControl);
        let prefix = PREFIXES.iter().find(|row| row.0 == self.stage).ok_or(Reported)?.1;
        let own_vertex = is_control
            .then(|| self.builtin(at, "gl_InvocationID").and_then(|it| self.load(at, &it)))
            .transpose()?;
        for input in self.all_input_variables(at)? {
            if self.link.outputs.by_name.contains_key(&input.name) {
                continue;
            }
            let source = self.settled(input.place);
            let source = vertex
                .filter(|_| self.globals[input.global].is_per_vertex)
                .map_or(source, |it| self.element(source, it));
            let kept = VARYING.without(Keywords::of(&[Keyword::Patch, Keyword::Invariant]));
            let keywords = source.keywords.and(kept).or(Keywords::of(&[Keyword::Out]));
            let (name, ty) = (format!("{prefix}{}", self.text(input.name)), source.ty);
            let annotations = self.annotations(&name, source.precision, ty);
            let (global, place) =
                self.add_varying(at, keywords, ty, source.precision, annotations)?;
            self.add_output(Declared { global, place, position, ..input });
            let target = own_vertex.map_or(place, |it| self.element(place, it));
            self.load(at, &source).and_then(|value| self.store(at, &target, value))?;
        }
        let Some(vertex) = vertex.filter(|_| is_control || self.stage == ExecutionModel::Geometry)
        else {
            return Ok(());
        };
        let target = match own_vertex {
            Some(own) => self.position_in(at, "gl_out", own)?,
            None => self.builtin(at, "gl_Position")?,
        };
        let source = self.position_in(at, "gl_in", vertex)?;
        self.load(at, &source).and_then(|value| self.store(at, &target, value))
    }

    fn builtin(&mut self, at: At, name: &str) -> Result<Place> {
        match self.name(at, self.unit.symbols.find(name).ok_or(Reported)?)? {
            Term::Place(place) => Ok(place),
            Term::Value(_) => fail!(self, at, "`passthrough` needs the built-in `{name}`"),
        }
    }

    /// `block[vertex].gl_Position`.
    fn position_in(&mut self, at: At, block: &str, vertex: Rvalue) -> Result<Place> {
        let place = self.builtin(at, block).map(|it| self.element(it, vertex))?;
        let mut members =
            self.as_struct(place.ty).into_iter().flat_map(|it| &self.structs[it].members);
        match members.position(|member| self.text(member.name) == "gl_Position") {
            Some(index) => Ok(self.member(place, index)),
            None => fail!(
                self,
                at,
                "`passthrough` copies `gl_Position`, but `{block}` was redeclared without it"
            ),
        }
    }
}
