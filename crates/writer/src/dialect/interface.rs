//! Declares the global variables of a dialect.
//!
//! Inputs with a location are the members of one parameter of the entry point, and each built-in input
//! is a parameter of its own. Outputs are the members of the struct that it returns. A function that
//! needs such a parameter is handed it, under the same name. In MSL that goes for all variables.

use std::rc::Rc;

use raddle_glsl_tables::layout::Side;
use raddle_glsl_tables::variable::Variable as Builtin;
use raddle_ir::entity::Table;
use raddle_ir::order::sort_by_key;
use raddle_ir::spirv::{
    BuiltIn, Decoration, ExecutionMode as Mode, ExecutionModel as Stage, StorageClass as Class,
};
use raddle_ir::{Annotations, ConstantKind, Func, Global, Scalar, Type, TypeData};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Dialect;
use crate::build::Place;
use crate::names::Names;
use crate::slots::Kind as Resource;
use crate::text::{Text, ToCompactString, text};
use crate::tree::{Expr, Kind};
use crate::unit::{Known, Pending, Root, Shape, Unit, Variable};
use crate::{Language, Result, unsupported};

/// A variable that functions take as a further parameter, by its position in [`Interface::hands`].
pub(crate) type Hand = usize;

/// Where a built-in variable comes from.
pub(crate) enum Source {
    /// The attribute or semantic of a parameter or a member.
    Attribute(&'static str),
    /// The expression that gives an input.
    Value(&'static str),
    /// The function that gives an input from another.
    Call(&'static str, BuiltIn),
    /// An output that the target does without.
    Nowhere,
}

/// An input or an output.
pub(crate) struct Port<'a> {
    pub name: &'a str,
    pub ty: Type,
    pub class: Class,
    pub annotations: &'a Annotations,
    /// That of a built-in. Anything else has a location.
    pub attribute: Option<&'static str>,
    pub location: u32,
    /// Whether it passes between a vertex and a fragment shader.
    pub is_varying: bool,
    /// Whether `interpolateAt*` takes it.
    pub is_interpolated: bool,
}

impl Port<'_> {
    pub(crate) fn has(&self, kind: Decoration) -> bool {
        self.annotations.get(kind).is_some()
    }

    pub(crate) fn is_flat(&self) -> bool {
        self.has(Decoration::Flat) || self.ty.component().is_some_and(Scalar::is_int)
    }
}

/// How a dialect has declared a variable.
#[derive(Default)]
pub(crate) struct Declared {
    /// Its declaration outside functions.
    pub text: Text,
    /// The parameter by which functions take it, if they must.
    pub parameter: Option<Text>,
    /// What the entry point has for it, as a parameter or as its first statements.
    pub in_head: Vec<Text>,
    pub in_body: Option<Text>,
    /// The names of its members, if they are declared by themselves.
    pub members: Option<Rc<[Text]>>,
    pub shape: Option<Rc<Shape>>,
}

#[derive(Default)]
pub(crate) struct Interface {
    pub entry_name: Text,
    pub attributes: Text,
    /// The name and the parameter of each variable that is handed on.
    pub hands: Vec<(Text, Text)>,
    /// Those that the function being written needs, perhaps several times.
    pub needed: SmallVec<[Hand; 8]>,
    reach: Table<Global, Reach>,
    /// For inputs and for outputs.
    pub sides: [Ports; 2],
    pub parameters: Vec<Text>,
    /// The first statements of the entry point.
    pub prologue: Vec<Text>,
    has_position: bool,
    /// The names whose values may differ within a workgroup though they never change.
    pub divergent: FxHashSet<Text>,
    pub shared: FxHashSet<Text>,
    /// The storage buffers and images that are not read-only.
    pub writable: FxHashSet<Text>,
}

/// How code gets at a variable.
#[derive(Clone, Default)]
struct Reach {
    hand: Option<Hand>,
    shape: Option<Rc<Shape>>,
    /// The component type of a built-in, whose sign may not be the module's.
    component: Option<Scalar>,
}

/// The struct of inputs or of outputs.
#[derive(Default)]
pub(crate) struct Ports {
    /// The names of the variable and of its type, once it has a member.
    pub names: Option<[Text; 2]>,
    hand: Option<Hand>,
    taken: Option<Names>,
    /// The declaration of each member, after its place in the order.
    members: Vec<((u32, u32), Text)>,
}

impl Unit<'_> {
    /// Checks the stage and its modes, and declares the specialization constants.
    pub(crate) fn begin_dialect(
        &mut self,
        dialect: &dyn Dialect,
        functions: &[Func],
    ) -> Result<()> {
        if !matches!(self.entry.stage, Stage::Vertex | Stage::Fragment | Stage::GLCompute) {
            return unsupported(format!("the stage {:?}", self.entry.stage));
        }
        for mode in &self.entry.modes {
            use Mode::*;
            let is_known = matches!(
                mode.kind,
                LocalSize
                    | LocalSizeId
                    | OriginUpperLeft
                    | EarlyFragmentTests
                    | DepthReplacing
                    | DepthGreater
                    | DepthLess
                    | DepthUnchanged
                    | StencilRefReplacingEXT
            );
            // These ask for what devices mostly do anyway, and no language can.
            if matches!(mode.kind, SignedZeroInfNanPreserve | DenormPreserve | RoundingModeRTE) {
                self.warn(text!(
                    "{} has no mode {:?}, so the compiler's options decide",
                    self.options.language,
                    mode.kind
                ));
            } else if mode.kind == Xfb {
                self.warn(text!(
                    "{} has no transform feedback, so the layout of the capture is left out",
                    self.options.language
                ));
            } else if !is_known {
                return unsupported(format!("the execution mode {:?}", mode.kind));
            }
        }
        if self.module.raw_modes.iter().any(|mode| mode.function == self.entry.function) {
            return unsupported("an execution mode that only SPIR-V has");
        }
        let default = if self.options.language == Language::Msl { "main0" } else { "main" };
        let wish = self.options.entry_point.as_deref().unwrap_or(default);
        self.state.interface.entry_name = self.names.claim(wish);
        if self.state.interface.entry_name != wish {
            return unsupported(format!("an entry point with the name {wish:?}"));
        }
        self.state.interface.reach = Table::filled(self.module.globals.len(), Reach::default());
        self.declare_specializations(functions);
        self.state.interface.attributes = dialect.stage_attributes(self)?;
        Ok(())
    }

    /// The text of the workgroup's size along each axis.
    pub(crate) fn size_texts(&mut self) -> Result<Vec<Text>> {
        let sizes = self.local_size();
        let text = |&size| match self.module.constants.bits(size) {
            Some(count) => Ok(count.to_compact_string()),
            None => self.constant_expression(size),
        };
        sizes.iter().map(text).collect()
    }

    pub(crate) fn add_dialect_variable(
        &mut self,
        dialect: &dyn Dialect,
        global: Global,
    ) -> Result<()> {
        let annotations = &self.module.globals[global].annotations;
        if Self::has_verbatim(annotations) {
            return unsupported("a decoration that only SPIR-V has");
        }
        let (expr, pending) = match self.class_and_type(global).0 {
            Class::Input | Class::Output => (
                self.add_port(dialect, global, annotations.word(Decoration::BuiltIn))?,
                Pending::Nothing,
            ),
            _ => self.add_memory(dialect, global)?,
        };
        self.variables.insert(global, Variable { expr, pending, location: 0 });
        Ok(())
    }

    fn add_memory(&mut self, dialect: &dyn Dialect, global: Global) -> Result<(Expr, Pending)> {
        let (class, ty) = self.class_and_type(global);
        let resource = self.facts.resources.get(&global).map(|it| it.0);
        if resource.is_none() && !matches!(class, Class::Private | Class::Workgroup | Class::Output)
        {
            self.type_name(ty)?;
            return unsupported(format!("a variable of the storage class {class:?}"));
        }
        if class == Class::Workgroup && self.as_block(ty).is_some() {
            return unsupported("blocks in shared memory");
        }
        let is_zeroed =
            class == Class::Workgroup && self.module.globals[global].initializer.is_some();
        if is_zeroed && self.options.language != Language::Wgsl {
            return unsupported("an initializer for shared memory");
        }

        // A block without a name of its own is named after its type.
        let own =
            self.module.globals[global].annotations.name.as_deref().filter(|name| !name.is_empty());
        let block = self
            .as_block(ty)
            .and_then(|handle| self.module.types.structs[handle].annotations.name.as_deref());
        let wish = own
            .map(Text::from)
            .or_else(|| block.map(Text::from_str_to_lowercase))
            .unwrap_or_else(|| global.to_compact_string());
        let name = self.names.claim(&wish);
        self.resource_names.insert(global, name.clone());
        let declared = dialect.variable(self, global, &name)?;

        let gap = if declared.text.trim_end().contains('\n') { "\n" } else { "" };
        let variables = &mut self.state.variables;
        variables.reserve(if declared.text.is_empty() { 0 } else { 256 });
        variables.extend([if variables.ends_with("\n\n") { "" } else { gap }, &declared.text, gap]);
        let interface = &mut self.state.interface;
        if let Some(parameter) = declared.parameter {
            interface.reach[global].hand = Some(interface.hands.len());
            interface.hands.push((name.clone(), parameter));
        }
        interface.parameters.extend(declared.in_head);
        interface.prologue.extend(declared.in_body);
        interface.reach[global].shape = declared.shape.or(interface.reach[global].shape.take());
        interface.shared.extend((class == Class::Workgroup).then(|| name.clone()));
        let is_writable =
            matches!(resource, Some(Resource::StorageBuffer | Resource::StorageImage));
        interface.writable.extend(is_writable.then(|| name.clone()));
        let kind = match resource {
            None if class != Class::Workgroup => Kind::Memory(name, Some(global)),
            None | Some(Resource::StorageBuffer) => Kind::Memory(name, None),
            _ => Kind::Name(name),
        };
        Ok((Expr::new(kind, []), declared.members.map_or(Pending::Nothing, Pending::Members)))
    }

    /// ` = VALUE` for a private variable that has a first value which its declaration can give.
    pub(crate) fn first_value(&mut self, global: Global) -> Result<Option<Text>> {
        let is_private = self.class_and_type(global).0 == Class::Private;
        let Some(constant) = self.module.globals[global].initializer.filter(|_| is_private) else {
            return Ok(None);
        };
        let value = self.spelled(constant)?;
        if value.known != Known::Compiling {
            self.state.late_values.insert(global);
            return Ok(None);
        }
        let is_defined = self.module.constants[constant].kind != ConstantKind::Undef;
        Ok(is_defined.then(|| text!(" = {}", self.text(&value.expr))))
    }

    /// Declares `global` as an input or an output, or as the built-in with this number.
    fn add_port(
        &mut self,
        dialect: &dyn Dialect,
        global: Global,
        builtin: Option<u32>,
    ) -> Result<Expr> {
        let annotations = &self.module.globals[global].annotations;
        let (class, mut ty) = self.class_and_type(global);
        let stage = self.entry.stage;
        let is_input = class == Class::Input;
        if annotations
            .get(Decoration::PerVertexKHR)
            .or(annotations.get(Decoration::PerPrimitiveEXT))
            .is_some()
        {
            return unsupported("inputs for each vertex or primitive");
        }
        let mut wish = annotations
            .name
            .as_deref()
            .filter(|name| !name.is_empty())
            .map_or_else(|| global.to_compact_string(), Text::from);
        let mut attribute = None;
        if let Some(word) = builtin {
            let which = BuiltIn::from_u32(word);
            let row = which.and_then(|it| {
                Builtin::find(it, stage, if is_input { Side::In } else { Side::Out }, None)
            });
            let (Some(row), Some((source, own))) =
                (row, which.and_then(|it| dialect.builtin(self, it, class)))
            else {
                return unsupported(
                    row.map_or(text!("the built-in {word}"), |row| text!("`{}`", row.name)),
                );
            };
            self.state.interface.has_position |= row.builtin == BuiltIn::Position;
            if ty.component().is_some() {
                self.state.interface.reach[global].component = own.component();
                ty = own;
            } else if self.options.language.is_hlsl() {
                // HLSL declares an array of distances as a vector.
                self.state.interface.reach[global].shape =
                    Some(Shape::Array { element: None, is_wrapped: false }.into());
            }
            wish = row.name.into();
            attribute = Some(match source {
                Source::Attribute(text) => text,
                Source::Value(text) => return Ok(Expr::new(Kind::Memory(text.into(), None), [])),
                Source::Call(function, other) => {
                    let operand = self.add_port(dialect, global, Some(other as u32))?;
                    self.state.interface.reach[global].component = None;
                    return Ok(Expr::call(function, [operand]));
                }
                Source::Nowhere => return Ok(self.add_memory(dialect, global)?.0),
            });
        } else if ty.columns() > 1 || ty.component().is_none_or(|scalar| scalar.bits() == 64) {
            return unsupported("an input or an output of this type");
        }

        // The names of built-ins are free, since nothing else may start with `gl_`.
        let side = &mut self.state.interface.sides[usize::from(!is_input)];
        let names = side.taken.get_or_insert_with(|| Names::new(self.backend));
        let name = if attribute.is_some() { wish } else { names.claim_member(&wish) };
        let location = annotations.word(Decoration::Location).unwrap_or(0);
        let is_varying = attribute.is_none() && is_input == (stage == Stage::Fragment);
        let is_interpolated = is_varying && self.facts.uses.interpolated.contains(&global);
        let port = Port {
            name: &name,
            ty,
            class,
            annotations,
            attribute,
            location,
            is_varying,
            is_interpolated,
        };
        let text = dialect.port(self, &port)?;
        if is_input && attribute.is_some() {
            let parameter = self.type_name(ty).map(|ty| self.declarator(&ty, &name))?;
            let interface = &mut self.state.interface;
            if !matches!(&*name, "gl_WorkGroupID" | "gl_NumWorkGroups" | "gl_SubgroupSize") {
                interface.divergent.insert(name.clone());
            }
            // Aliases of a built-in share its parameter.
            let hand =
                interface.hands.iter().position(|hand| hand.0 == name).unwrap_or_else(|| {
                    interface.parameters.push(text);
                    interface.hands.push((name.clone(), parameter));
                    interface.hands.len() - 1
                });
            interface.reach[global].hand = Some(hand);
            return Ok(Expr::name(name));
        }
        let order = (
            if attribute.is_some() { u32::MAX } else { location },
            annotations.word(Decoration::Index).unwrap_or(0),
        );
        let whole = self.add_member(dialect, is_input, order, text);
        let hand = self.state.interface.sides[usize::from(!is_input)].hand;
        self.state.interface.reach[global].hand = hand;
        let kind = if is_input { Kind::Name(whole) } else { Kind::Memory(whole, Some(global)) };
        dialect.port_value(&port, Expr::new(kind, []).field(name.clone()))
    }

    /// Adds a member to the inputs or the outputs, and returns the name of their variable.
    fn add_member(
        &mut self,
        dialect: &dyn Dialect,
        is_input: bool,
        order: (u32, u32),
        text: Text,
    ) -> Text {
        let side = usize::from(!is_input);
        if self.state.interface.sides[side].names.is_none() {
            let wishes = if is_input { ["input", "Input"] } else { ["output", "Output"] };
            let [name, base] = wishes.map(|wish| self.names.claim(wish));
            let ty = crate::unit::types::TypeName { base: base.clone(), lengths: Text::default() };
            let parameter = match is_input {
                true => Some(self.declarator(&ty, &name)),
                false => (self.options.language == Language::Msl)
                    .then(|| dialect.by_reference(&ty, &name)),
            };
            let interface = &mut self.state.interface;
            interface.sides[side].hand = parameter.is_some().then_some(interface.hands.len());
            interface.hands.extend(parameter.map(|parameter| (name.clone(), parameter)));
            interface.sides[side].names = Some([name, base]);
        }
        let ports = &mut self.state.interface.sides[side];
        ports.members.push((order, text));
        ports.names.as_ref().expect("it has just been named")[0].clone()
    }

    /// Gives a vertex shader the position that it must have, even if it never sets it.
    pub(super) fn complete_outputs(&mut self, dialect: &dyn Dialect) -> Result<()> {
        if self.entry.stage == Stage::Vertex
            && !self.state.interface.has_position
            && let Some((Source::Attribute(attribute), ty)) =
                dialect.builtin(self, BuiltIn::Position, Class::Output)
        {
            let annotations = &Annotations::default();
            let port = Port {
                name: "gl_Position",
                ty,
                class: Class::Output,
                annotations,
                attribute: Some(attribute),
                location: 0,
                is_varying: false,
                is_interpolated: false,
            };
            let text = dialect.port(self, &port)?;
            self.add_member(dialect, false, (u32::MAX, 0), text);
        }
        Ok(())
    }

    /// The place of a global, which the function being written then needs.
    pub(crate) fn dialect_place(&mut self, global: Global) -> Place {
        let Variable { expr, pending, .. } = self.variables[&global].clone();
        let (class, ty) = self.class_and_type(global);
        let interface = &mut self.state.interface;
        let Reach { hand, shape, component } = interface.reach[global].clone();
        interface.needed.extend(hand);
        Place {
            class,
            root: Some(Root::Global(global)),
            pending,
            shape,
            component,
            ..Place::new(expr, ty)
        }
    }

    /// The argument that hands a variable to a function.
    pub(crate) fn hand_over(&mut self, hand: Hand) -> Expr {
        self.state.interface.needed.push(hand);
        Expr::name(self.state.interface.hands[hand].0.clone())
    }

    /// The image in the variable `global`, or in its arrays.
    pub(crate) fn image_in(&self, global: Global) -> Option<raddle_ir::Image> {
        let types = &self.module.types;
        match types.get(types.innermost(self.class_and_type(global).1)) {
            TypeData::Image(image) => Some(image),
            _ => None,
        }
    }

    /// Whether a buffer or an image, or any member, has this decoration.
    pub(crate) fn says(&mut self, global: Global, kind: Decoration) -> bool {
        self.module.globals[global].annotations.get(kind).is_some()
            || self.nests(self.class_and_type(global).1, kind)
    }

    /// All that precedes the functions.
    pub(crate) fn dialect_sections(&mut self, dialect: &dyn Dialect) -> Vec<Text> {
        let mut sections = Vec::with_capacity(6);
        sections.extend([dialect.preamble(self), self.macros.values().map(Text::as_str).collect()]);
        sections.push(std::mem::take(&mut self.declarations).into());
        let language = self.options.language;
        let [separator, end] = if language == Language::Wgsl { [",", ""] } else { [";", ";"] };
        for ports in &mut self.state.interface.sides {
            let Some([_, ty]) = &ports.names else { continue };
            sort_by_key(&mut ports.members, |member| member.0);
            let mut text = String::with_capacity(64 * (1 + ports.members.len()));
            text.extend(["struct ", ty, " {\n"]);
            for (_, member) in &ports.members {
                text.extend(["    ", member, separator, "\n"]);
            }
            sections.push((text + "}" + end).into());
        }
        let mut variables = std::mem::take(&mut self.state.variables);
        match &self.state.interface.sides[1].names {
            Some([name, ty]) if language == Language::Wgsl => {
                variables.extend(["var<private> ", name, ": ", ty, ";"])
            }
            Some([name, ty]) if language.is_hlsl() => {
                variables.extend(["static ", ty, " ", name, " = (", ty, ")0;"])
            }
            _ => {}
        }
        sections.push(variables.into());
        sections
    }
}
