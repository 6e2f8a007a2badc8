//! Declares the global variables of a dialect.
//!
//! A function that needs an input is handed it, under the same name. In MSL that goes for all variables.

use std::rc::Rc;

use raddle_ir::entity::Table;
use raddle_ir::spirv::{Decoration, StorageClass as Class};
use raddle_ir::{ConstantKind, Global, Scalar, TypeData};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Dialect;
use super::ports::Ports;
use crate::build::Place;
use crate::slots::Kind as Resource;
use crate::text::{Text, ToCompactString, text};
use crate::tree::{Expr, Kind};
use crate::unit::{Known, Pending, Root, Shape, Unit, Variable};
use crate::{Language, Result, unsupported};

/// A variable that functions take as a further parameter, by its position in [`Interface::hands`].
pub(crate) type Hand = usize;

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
    pub(super) reach: Table<Global, Reach>,
    /// For inputs and for outputs.
    pub sides: [Ports; 2],
    pub parameters: Vec<Text>,
    /// The first statements of the entry point.
    pub prologue: Vec<Text>,
    pub(super) has_position: bool,
    /// The names whose values may differ within a workgroup though they never change.
    pub divergent: FxHashSet<Text>,
    pub shared: FxHashSet<Text>,
    /// The storage buffers and images that are not read-only.
    pub writable: FxHashSet<Text>,
}

/// How code gets at a variable.
#[derive(Clone, Default)]
pub(super) struct Reach {
    pub(super) hand: Option<Hand>,
    pub(super) shape: Option<Rc<Shape>>,
    /// The component type of a built-in, whose sign may not be the module's.
    pub(super) component: Option<Scalar>,
}

impl Unit<'_> {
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

    pub(super) fn add_memory(
        &mut self,
        dialect: &dyn Dialect,
        global: Global,
    ) -> Result<(Expr, Pending)> {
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
}
