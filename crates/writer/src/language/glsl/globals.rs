//! Names and declares global variables.
//! Each gets its name before any function is lowered, and its declaration after all of them, when
//! its uses are known.

use raddle_glsl_tables::availability::Stages;
use raddle_glsl_tables::layout;
use raddle_ir::order::sort_by_key;
use raddle_ir::spirv::{
    BuiltIn, Capability, Decoration, Dim, ExecutionModel, StorageClass as Class,
};
use raddle_ir::{Annotations, ConstantKind, Global, GlobalData, Struct, Type, TypeData, heap};

use super::blocks::Block;
use super::decorations::Qualifiers;
use crate::text::{Text, ToCompactString, concat, text};
use crate::tree::{Expr, Kind};
use crate::unit::types::member_wishes;
use crate::unit::{Pending, Root, Target, Unit, Variable, View};
use crate::{Result, unsupported};

impl Unit<'_> {
    pub(super) fn add_glsl_variable(&mut self, global: Global) -> Result<()> {
        let annotations = &self.module.globals[global].annotations;
        let (class, ty) = self.class_and_type(global);
        self.need_variable(global)?;
        if class == heap::CLASS {
            return Ok(());
        }

        // A built-in has GLSL's name, and a block without a name lends its scope to its members.
        let own = self.builtin(annotations, class);
        let members = self.builtin_members(ty, class)?;
        let wish = annotations.name.as_deref().filter(|name| !name.is_empty());
        let (name, pending) = match (own, members.first(), self.as_block(ty)) {
            (Some(row), ..) => match self.builtin_array(row, class) {
                Some(array) => (array.into(), Pending::Member(row.name)),
                None => (self.builtin_name(row).into(), Pending::Nothing),
            },
            (_, Some(row), _) => match self.builtin_array(row, class) {
                Some(array) => (array.into(), Pending::Nothing),
                None if self.module.types.innermost(ty) != ty => {
                    return unsupported("an array of blocks of these built-ins");
                }
                None => (
                    "".into(),
                    Pending::Members(members.iter().map(|row| row.name.into()).collect()),
                ),
            },
            (.., Some(block))
                if wish.is_none() && self.declares_block(global) && annotations.name.is_some() =>
            {
                let names = member_wishes(self.module, block).map(|wish| self.names.claim(&wish));
                ("".into(), Pending::Members(names.collect()))
            }
            _ => {
                let wish = wish.map_or_else(|| global.to_compact_string(), Text::new);
                (self.names.claim(&wish), Pending::Nothing)
            }
        };

        // Tell `tidy` whether it can change, and whether other names may alias it.
        // A ray-tracing stage may go on in another subgroup after each call of a shader.
        let may_change = annotations.get(Decoration::Volatile).is_some()
            || own.is_some_and(|row| {
                matches!(row.builtin, BuiltIn::HelperInvocation | BuiltIn::RayTmaxKHR)
                    || Stages::RAY.contains(self.entry.stage) && row.name.starts_with("gl_Subgroup")
            });
        let is_shared = matches!(
            self.entry.stage,
            ExecutionModel::TessellationControl
                | ExecutionModel::MeshEXT
                | ExecutionModel::MeshNV
                | ExecutionModel::TaskNV
        );
        let kind = match class {
            Class::Uniform if !self.module.types.is_storage_buffer(class, ty) => Kind::Name(name),
            Class::UniformConstant | Class::PushConstant | Class::TileImageEXT => Kind::Name(name),
            Class::Input if !may_change => Kind::Name(name),
            Class::Private => Kind::Memory(name, Some(global)),
            Class::Output if !is_shared => Kind::Memory(name, Some(global)),
            _ => Kind::Memory(name, None),
        };
        let location = if is_located(class) { self.location(global) } else { 0 };
        self.variables.insert(global, Variable { expr: Expr::new(kind, []), pending, location });
        Ok(())
    }

    /// The location for a payload or the like. NVIDIA's instructions name these by their own.
    fn location(&self, global: Global) -> u32 {
        let is_named = self.module.capabilities.contains(&Capability::RayTracingNV);
        let own =
            |data: &GlobalData| data.annotations.word(Decoration::Location).filter(|_| is_named);
        own(&self.module.globals[global]).unwrap_or_else(|| {
            let earlier =
                self.variables.keys().filter(|&&other| is_located(self.class_and_type(other).0));
            earlier.count() as u32
                + self.module.globals.values().filter_map(own).max().map_or(0, |last| last + 1)
        })
    }

    /// The name under which a combined sampler has this view, unless that is its own. The first use
    /// decides its type, and each other view is one more variable at the same binding.
    pub(crate) fn twin(&mut self, global: Global, view: View) -> Option<Text> {
        let wish = self.text(&self.variables[&global].expr);
        let usage = self.usage.entry(Root::Global(global)).or_default();
        if *usage.view.get_or_insert(view) == view {
            return None;
        }
        if usage.twins.iter().all(|twin| twin.0 != view) {
            usage.twins.push((view, self.names.claim(&wish)));
        }
        usage.twins.iter().find(|twin| twin.0 == view).map(|twin| twin.1.clone())
    }

    /// The declarations of all variables, with a blank line around each block.
    pub(crate) fn declare_variables(&mut self) -> Result<Text> {
        let mut globals: Vec<Global> = self.variables.keys().copied().collect();
        sort_by_key(&mut globals, |&global| match self.class_and_type(global).0 {
            Class::Input => 1,
            Class::Output => 2,
            Class::Private | Class::Workgroup => 3,
            _ => 0,
        });
        let mut out = String::with_capacity(96 * globals.len());
        for global in globals {
            self.line = self.facts.uses.lines.get(&global).copied();
            let text = self.declare_variable(global)?;
            let gap = if text.trim_end().contains('\n') { "\n" } else { "" };
            out.extend([if out.ends_with("\n\n") { "" } else { gap }, &text, gap]);
        }
        Ok(out.into())
    }

    fn declare_variable(&mut self, global: Global) -> Result<Text> {
        let annotations = &self.module.globals[global].annotations;
        let (class, ty) = self.class_and_type(global);
        let name = self.text(&self.variables[&global].expr);
        let (element, mut lengths) = self.peel_arrays(ty)?;
        if self.builtin(annotations, class).is_some()
            || !self.builtin_members(ty, class)?.is_empty()
        {
            return self.redeclare_builtin(global, &name);
        }
        self.resource_names.insert(global, name.clone());
        if annotations.get(Decoration::BuiltIn).is_some() {
            let decorations = self.verbatim(annotations, true).join(" ");
            let keyword = self.raw_storage_class(class);
            return Ok(text!("{decorations} {keyword}{};\n", self.type_name(ty)?.declare(&name)));
        }
        if self.imposed_length(global).is_some() {
            lengths.replace_range(..lengths.find(']').unwrap_or(0), "[");
        } else if lengths.starts_with("[]") {
            self.enable("GL_EXT_nonuniform_qualifier");
        }
        if let Some(block) = self.as_block(element).filter(|_| self.declares_block(global)) {
            if self.facts.is_array_of_vectors(global) {
                let member = &self.module.types.structs[block].members[0];
                let Pending::Members(names) = self.variables[&global].pending.clone() else {
                    return unsupported("an array of uniform blocks as an array of vectors");
                };
                self.resource_names.insert(global, names[0].clone());
                return Ok(text!("uniform {};\n", self.type_name(member.ty)?.declare(&names[0])));
            }
            let gap = if name.is_empty() { "" } else { " " };
            return Ok(concat([&self.declare_block(global, block)?, gap, &name, &lengths, ";\n"]));
        }
        let head = self.head(global, element)?;
        let initializer = self.initializer(global)?;
        let usage = self.usage.get(&Root::Global(global)).cloned().unwrap_or_default();
        let base = match usage.view {
            Some(view) => self.view_name(element, view)?,
            None => self.type_name(element)?.base,
        };
        let mut text = concat([&head, &base, " ", &name, &lengths, &initializer, ";\n"]);
        for (view, twin) in usage.twins {
            if self.is_opengl() {
                return unsupported(
                    "a sampler that is used both with and without a depth reference",
                );
            }
            text += &text!("{head}{} {twin}{lengths};\n", self.view_name(element, view)?);
        }
        Ok(text)
    }

    /// All that stands before the type of a variable that is no block.
    fn head(&mut self, global: Global, element: Type) -> Result<Text> {
        let own = &self.module.globals[global].annotations;
        let (class, ty) = self.class_and_type(global);
        let annotations = self.hoisted(own, &Annotations::default(), ty, class)?;
        let qualifiers = match self.storage_qualifiers(&annotations, element, Root::Global(global))
        {
            Some(qualifiers) => qualifiers,
            None => {
                let mut qualifiers = self.qualifiers(&annotations, class);
                let is_subpass =
                    self.image(element).is_ok_and(|image| image.dim == Dim::DimSubpassData);
                if is_subpass && own.get(Decoration::InputAttachmentIndex).is_none() {
                    self.enable("GL_EXT_optional_input_attachment_index");
                }
                let location = self.variables[&global].location;
                qualifiers.layout.extend(is_located(class).then(|| text!("location = {location}")));
                qualifiers
            }
        };
        Ok(concat([&qualifiers.text(), &self.storage_keyword(class)?, self.precision(own, ty)]))
    }

    /// The qualifiers of a storage image or a tensor, if `ty` is one.
    pub(crate) fn storage_qualifiers(
        &mut self,
        annotations: &Annotations,
        ty: Type,
        root: Root,
    ) -> Option<Qualifiers> {
        let format = match self.module.types.get(ty) {
            TypeData::Image(image)
                if image.storage
                    && !matches!(image.dim, Dim::DimSubpassData | Dim::DimTileImageDataEXT) =>
            {
                Some(layout::format(image.format))
            }
            TypeData::Tensor { .. } => None,
            _ => return None,
        };
        let mut qualifiers = self.qualifiers(annotations, Class::Image);
        self.add_usage(root, &mut qualifiers);
        match format {
            Some(Some(format)) => qualifiers.layout.push(format.name.into()),
            Some(None) if qualifiers.words.iter().all(|word| word != "writeonly") => {
                self.enable("GL_EXT_shader_image_load_formatted")
            }
            _ => {}
        }
        Some(qualifiers)
    }

    fn initializer(&mut self, global: Global) -> Result<Text> {
        let Some(value) = self.module.globals[global].initializer else {
            return Ok(Text::default());
        };
        match (self.class_and_type(global), &self.module.constants[value].kind) {
            // An output is set when `main` starts.
            ((Class::Output, _), _) | (_, ConstantKind::Undef) => Ok(Text::default()),
            ((class @ (Class::Workgroup | Class::Private), ty), ConstantKind::Null)
                if !self.declares_block(global)
                    && (class == Class::Workgroup || self.has_specialized_length(ty)) =>
            {
                self.enable("GL_EXT_null_initializer");
                Ok(" = {}".into())
            }
            ((Class::Private, _), _) => {
                let value = self.constant(value)?;
                Ok(concat([" = ", &self.text(&value)]))
            }
            ((class, _), _) => {
                unsupported(format!("this initializer in the storage class {class:?}"))
            }
        }
    }

    fn declare_block(&mut self, global: Global, handle: Struct) -> Result<Text> {
        let data = &self.module.types.structs[handle];
        let (mut class, ty) = self.class_and_type(global);
        self.check_decorations(&data.annotations, Target::Struct)?;
        self.initializer(global)?;
        if self.module.types.is_storage_buffer(class, ty) {
            class = Class::StorageBuffer;
        }
        let names = match self.variables[&global].pending.clone() {
            Pending::Members(names) => names,
            _ => self.member_names(handle),
        };
        let is_varying = self.is_varying(ty, class);
        // OpenGL matches blocks by their names, which an input and an output may share.
        let name = match self.facts.block_names.get(&global) {
            Some(name) => name.clone(),
            None => self.names.claim(data.annotations.name.as_deref().unwrap_or("Block")),
        };
        self.resource_names.insert(global, name.clone());
        let block = Block {
            head: &concat([&self.storage_keyword(class)?, &name]),
            class,
            annotations: &self.module.globals[global].annotations,
            members: &data.members,
            names: &names,
            memory: (!is_varying).then(|| (self.module.types.innermost(ty), Root::Global(global))),
        };
        let layout = match class {
            Class::PushConstant if self.is_vulkan() => vec!["push_constant".into()],
            Class::ShaderRecordBufferKHR => vec![self.vendor_spelling("shaderRecordEXT")],
            _ => Vec::new(),
        };
        self.block(&block, layout)
    }

    pub(crate) fn storage_keyword(&mut self, class: Class) -> Result<Text> {
        let keyword = match class {
            Class::Private => "",
            Class::Input => "in ",
            Class::Output => "out ",
            Class::Workgroup => "shared ",
            Class::Uniform | Class::UniformConstant | Class::PushConstant => "uniform ",
            Class::StorageBuffer | Class::ShaderRecordBufferKHR => "buffer ",
            Class::RayPayloadKHR => "rayPayloadEXT ",
            Class::IncomingRayPayloadKHR => "rayPayloadInEXT ",
            Class::HitAttributeKHR => "hitAttributeEXT ",
            Class::CallableDataKHR => "callableDataEXT ",
            Class::IncomingCallableDataKHR => "callableDataInEXT ",
            Class::TaskPayloadWorkgroupEXT => "taskPayloadSharedEXT ",
            Class::TileImageEXT => "tileImageEXT ",
            Class::HitObjectAttributeEXT => {
                self.enable("GL_EXT_shader_invocation_reorder");
                return Ok("hitObjectAttributeEXT ".into());
            }
            _ if self.module.types.class_number(class) != class as u32 => {
                return Ok(self.raw_storage_class(class));
            }
            _ => return unsupported(format!("a variable of the storage class {class:?}")),
        };
        Ok(if class == Class::TileImageEXT {
            keyword.into()
        } else {
            self.vendor_spelling(keyword)
        })
    }
}

/// Whether GLSL's calls name a variable of this class by a location.
fn is_located(class: Class) -> bool {
    use Class::*;
    matches!(
        class,
        RayPayloadKHR
            | IncomingRayPayloadKHR
            | CallableDataKHR
            | IncomingCallableDataKHR
            | HitObjectAttributeEXT
    )
}
