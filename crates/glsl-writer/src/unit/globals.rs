//! Names and declares global variables and blocks.

use std::fmt::Write;
use std::rc::Rc;

use raddle_ir::intrinsic::layout::{self, KEYWORDS, Meaning, Packing, QUALIFIERS, Side};
use raddle_ir::intrinsic::variable::{self as builtin, Length, Rate};
use raddle_ir::spirv::{
    BuiltIn, Capability, Decoration, Dim, ExecutionModel, StorageClass as Class,
};
use raddle_ir::{Annotations, ConstantKind, Global, Member, Struct, Type, TypeData};

use super::types::member_wishes;
use super::{Root, Unit};
use crate::syntax::{Expr, Kind};
use crate::{Result, print, unsupported};

/// How code names a global.
#[derive(Clone)]
pub(crate) struct Variable {
    pub expr: Expr,
    pub pending: Pending,
    /// Its place among the payloads or callable data, by which GLSL names them in calls.
    pub location: u32,
}

/// What the next step into a variable must take into account.
#[derive(Clone, PartialEq)]
pub(crate) enum Pending {
    Nothing,
    /// It is a block without a name, whose members have these.
    Members(Rc<[String]>),
    /// It is an array of a built-in, which in GLSL is this member of an array of blocks.
    Member(&'static str),
}

/// The qualifiers before a type.
#[derive(Default)]
struct Qualifiers {
    layout: Vec<String>,
    words: Vec<String>,
}

impl Qualifiers {
    fn text(&self) -> String {
        let layout =
            (!self.layout.is_empty()).then(|| format!("layout({}) ", self.layout.join(", ")));
        layout.into_iter().chain(self.words.iter().map(|word| format!("{word} "))).collect()
    }
}

impl Unit<'_> {
    fn class_and_type(&self, global: Global) -> (Class, Type) {
        match self.module.types.get(self.module.globals[global].ty) {
            TypeData::Pointer(class, ty) => (class, ty),
            _ => panic!("the type of {global} is not a pointer"),
        }
    }

    /// The row of the built-in with these annotations, if it is one.
    pub(crate) fn builtin(
        &self,
        annotations: &Annotations,
        class: Class,
    ) -> Result<Option<&'static builtin::Variable>> {
        let Some(&[word, ..]) = annotations.get(Decoration::BuiltIn) else { return Ok(None) };
        let (which, side) =
            (BuiltIn::from_u32(word), if class == Class::Input { Side::In } else { Side::Out });
        match which.and_then(|it| builtin::Variable::find(it, self.entry.stage, side)) {
            Some(row) => Ok(Some(row)),
            None => unsupported(which.map_or(format!("built-in {word}"), |it| {
                format!("the built-in {it:?} in this stage")
            })),
        }
    }

    /// The rows of a block's members, if they are built-ins.
    fn builtin_members(&self, ty: Type, class: Class) -> Result<Vec<&'static builtin::Variable>> {
        let TypeData::Struct(handle) = self.module.types.get(self.module.types.innermost(ty))
        else {
            return Ok(Vec::new());
        };
        let members = &self.module.types.structs[handle].members;
        let rows = members.iter().filter_map(|it| self.builtin(&it.annotations, class).transpose());
        match rows.collect::<Result<Vec<_>>>()? {
            rows if rows.is_empty() || rows.len() == members.len() => Ok(rows),
            _ => unsupported("a block in which only some members are built-ins"),
        }
    }

    /// The name of the array of blocks that holds a built-in, if there is one.
    fn builtin_array(&self, row: &builtin::Variable, class: Class) -> Option<&'static str> {
        match (row.rate, class, self.entry.stage) {
            (Rate::Primitive, ..) => Some("gl_MeshPrimitivesEXT"),
            (Rate::Vertex, Class::Input, _) => Some("gl_in"),
            (Rate::Vertex, _, ExecutionModel::TessellationControl) => Some("gl_out"),
            (Rate::Vertex, _, ExecutionModel::MeshEXT) => Some("gl_MeshVerticesEXT"),
            _ => None,
        }
    }

    pub(crate) fn add_variable(&mut self, global: Global) -> Result<()> {
        let (annotations, (class, ty)) =
            (&self.module.globals[global].annotations, self.class_and_type(global));
        let (own, members) = (self.builtin(annotations, class)?, self.builtin_members(ty, class)?);
        let wish = annotations.name.as_deref().filter(|name| !name.is_empty());
        let (name, pending) = match (own, members.first(), self.as_block(ty)) {
            (Some(row), ..) => match self.builtin_array(row, class) {
                Some(array) => (array.into(), Pending::Member(row.name)),
                None => (row.name.into(), Pending::Nothing),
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
                if wish.is_none() && is_block_class(class) && annotations.name.is_some() =>
            {
                let names = member_wishes(self.module, block).map(|wish| self.names.claim(&wish));
                ("".into(), Pending::Members(names.collect()))
            }
            _ => (self.names.claim(wish.unwrap_or(&global.to_string())).into(), Pending::Nothing),
        };
        let may_change = own.is_some_and(|row| {
            matches!(row.builtin, BuiltIn::HelperInvocation | BuiltIn::RayTmaxKHR)
        });
        let kind = match class {
            Class::Uniform if !self.is_buffer(class, ty) => Kind::Name(name),
            Class::Input | Class::UniformConstant | Class::PushConstant if !may_change => {
                Kind::Name(name)
            }
            Class::Private => Kind::Memory(name, Some(global)),
            Class::Output
                if !matches!(
                    self.entry.stage,
                    ExecutionModel::TessellationControl | ExecutionModel::MeshEXT
                ) =>
            {
                Kind::Memory(name, Some(global))
            }
            _ => Kind::Memory(name, None),
        };
        let is_located = |it: &&Global| is_located(self.class_and_type(**it).0);
        let location = if is_located(&&global) {
            self.variables.keys().filter(is_located).count() as u32
        } else {
            0
        };
        self.variables.insert(global, Variable { expr: Expr::new(kind, []), pending, location });
        Ok(())
    }

    fn is_buffer(&self, class: Class, ty: Type) -> bool {
        let annotations = self
            .as_block(self.module.types.innermost(ty))
            .map(|it| &self.module.types.structs[it].annotations);
        class == Class::StorageBuffer
            || annotations.is_some_and(|it| it.get(Decoration::BufferBlock).is_some())
    }

    fn qualifiers(&mut self, annotations: &Annotations, class: Class) -> Qualifiers {
        let mut qualifiers = Qualifiers::default();
        for row in QUALIFIERS {
            let kind = match row.meaning {
                Meaning::FeedbackOffset if class == Class::Output => Decoration::Offset,
                Meaning::Decoration(Decoration::Offset) => continue,
                Meaning::Decoration(Decoration::Location) if is_located(class) => continue,
                Meaning::Decoration(kind) => kind,
                _ => continue,
            };
            if let Some([value, ..]) = annotations.get(kind) {
                qualifiers.layout.push(format!("{} = {value}", row.name));
            }
        }
        for &(word, kind) in KEYWORDS.iter().filter(|keyword| annotations.get(keyword.1).is_some())
        {
            let is_varying = match (self.entry.stage, class) {
                (ExecutionModel::Vertex, Class::Input)
                | (ExecutionModel::Fragment, Class::Output) => false,
                _ => matches!(class, Class::Input | Class::Output),
            };
            let applies = match kind {
                Decoration::Invariant => class == Class::Output,
                Decoration::Coherent
                | Decoration::Volatile
                | Decoration::Restrict
                | Decoration::NonWritable
                | Decoration::NonReadable => {
                    matches!(class, Class::StorageBuffer | Class::UniformConstant)
                }
                _ => is_varying,
            };
            match kind {
                _ if !applies => continue,
                Decoration::PerPrimitiveEXT => self.enable("GL_EXT_mesh_shader"),
                Decoration::PerVertexKHR => self.enable("GL_EXT_fragment_shader_barycentric"),
                _ => {}
            }
            qualifiers.words.push(word.into());
        }
        qualifiers
            .words
            .extend(annotations.raw_decorations.iter().map(|it| self.raw_decoration(it)));
        qualifiers
    }

    /// Adds what Vulkan's memory model says at each access, and GLSL at the declaration.
    fn add_usage(&self, root: Root, qualifiers: &mut Qualifiers) {
        if let Some(usage) = self.usage.get(&root) {
            let words = usage.coherence.into_iter().chain(usage.is_volatile.then_some("volatile"));
            let new: Vec<_> =
                words.filter(|word| !qualifiers.words.iter().any(|it| it == word)).collect();
            qualifiers.words.extend(new.into_iter().map(String::from));
        }
    }

    /// The declarations of all variables, with a blank line around each block.
    pub(super) fn declare_variables(&mut self) -> Result<String> {
        let mut globals: Vec<Global> = self.variables.keys().copied().collect();
        globals.sort_by_key(|&global| match self.class_and_type(global).0 {
            Class::Input => 1,
            Class::Output => 2,
            Class::Private | Class::Workgroup => 3,
            _ => 0,
        });
        let mut out = String::new();
        for global in globals {
            let text = self.declare_variable(global)?;
            let gap = if text.trim_end().contains('\n') { "\n" } else { "" };
            out.extend([if out.ends_with("\n\n") { "" } else { gap }, &text, gap]);
        }
        Ok(out)
    }

    fn declare_variable(&mut self, global: Global) -> Result<String> {
        let (data, (mut class, ty)) = (&self.module.globals[global], self.class_and_type(global));
        let (variable, (element, mut lengths)) =
            (self.variables[&global].clone(), self.peel_arrays(ty)?);
        let (Kind::Name(name) | Kind::Memory(name, _)) = &variable.expr.kind else {
            unreachable!("it is a name")
        };
        self.check_raw_decorations(&data.annotations)?;
        if self.builtin(&data.annotations, class)?.is_some()
            || !self.builtin_members(ty, class)?.is_empty()
        {
            return self.redeclare_builtin(global, name);
        }
        if self.is_buffer(class, ty) {
            class = Class::StorageBuffer;
        }
        let mut qualifiers = self.qualifiers(&data.annotations, class);
        if matches!(class, Class::StorageBuffer | Class::UniformConstant) {
            self.add_usage(Root::Global(global), &mut qualifiers);
        }
        match class {
            Class::PushConstant => qualifiers.layout.push("push_constant".into()),
            Class::ShaderRecordBufferKHR => qualifiers.layout.push("shaderRecordEXT".into()),
            _ if is_located(class) => {
                qualifiers.layout.push(format!("location = {}", variable.location))
            }
            Class::Input if self.is_per_patch_vertex(global) => {
                lengths.replace_range(..lengths.find(']').unwrap_or(0), "[");
            }
            _ if lengths.starts_with("[]") => self.enable("GL_EXT_nonuniform_qualifier"),
            _ => {}
        }
        let keyword = match self.raw_storage_class(class) {
            Some(keyword) => keyword,
            None => storage_keyword(class)?.into(),
        };
        if let Some(block) = self.as_block(element).filter(|_| is_block_class(class)) {
            let names = match variable.pending {
                Pending::Members(names) => names,
                _ => self.member_names(block),
            };
            let block_name = self.block_name(block);
            let members = &self.module.types.structs[block].members;
            let head =
                self.block(qualifiers, class, &format!("{keyword}{block_name}"), members, &names)?;
            return Ok(format!(
                "{head}{}{name}{lengths};\n",
                if name.is_empty() { "" } else { " " }
            ));
        }
        let mut base = self.type_name(element)?.base;
        match self.module.types.get(element) {
            TypeData::Image(image) if image.storage && image.dim != Dim::DimSubpassData => {
                match layout::format(image.format) {
                    Some(format) => qualifiers.layout.push(format.name.into()),
                    None if data.annotations.get(Decoration::NonReadable).is_some() => {}
                    None => self.enable("GL_EXT_shader_image_load_formatted"),
                }
            }
            TypeData::SampledImage(_) => {
                let is_shadow =
                    self.usage.get(&Root::Global(global)).is_some_and(|it| it.is_shadow);
                base = self.sampler_name(element, is_shadow)?;
            }
            _ => {}
        }
        let initializer = match data.initializer.map(|it| (it, &self.module.constants[it].kind)) {
            Some((_, ConstantKind::Null))
                if class == Class::Workgroup || self.has_specialized_length(ty) =>
            {
                self.enable("GL_EXT_null_initializer");
                " = {}".into()
            }
            Some((value, _)) if class == Class::Private => {
                format!(" = {}", print::constant(&self.constant(value)?))
            }
            _ => String::new(),
        };
        Ok(format!("{}{keyword}{base} {name}{lengths}{initializer};\n", qualifiers.text()))
    }

    /// Whether an input has an element for each vertex of a patch, so that GLSL decides its length.
    fn is_per_patch_vertex(&self, global: Global) -> bool {
        use ExecutionModel::{TessellationControl, TessellationEvaluation};
        let ty = self.class_and_type(global).1;
        let members = self
            .as_block(self.module.types.innermost(ty))
            .map_or(&[][..], |it| &self.module.types.structs[it].members);
        let mut annotations = members
            .iter()
            .map(|it| &it.annotations)
            .chain([&self.module.globals[global].annotations]);
        matches!(self.entry.stage, TessellationControl | TessellationEvaluation)
            && self.module.types.innermost(ty) != ty
            && annotations.all(|it| it.get(Decoration::Patch).is_none())
    }

    fn block_name(&mut self, block: Struct) -> String {
        self.names
            .claim(self.module.types.structs[block].annotations.name.as_deref().unwrap_or("Block"))
    }

    /// A block from its qualifiers to its closing brace.
    fn block(
        &mut self,
        mut outer: Qualifiers,
        class: Class,
        head: &str,
        members: &[Member],
        names: &[String],
    ) -> Result<String> {
        let mut inner: Vec<_> =
            members.iter().map(|it| self.qualifiers(&it.annotations, class)).collect();
        if !matches!(class, Class::Input | Class::Output) {
            let packings = match class {
                Class::Uniform => [Packing::Std140, Packing::Std430, Packing::Scalar],
                _ => [Packing::Std430, Packing::Std140, Packing::Scalar],
            };
            let Some(layout) = self.block_layout(members, packings) else {
                return unsupported(format!("the offsets and strides of `{head}`"));
            };
            let row = QUALIFIERS.iter().find(|row| row.meaning == Meaning::Packing(layout.packing));
            outer.layout.extend(row.map(|row| row.name.into()));
            if layout.packing == Packing::Scalar
                || class == Class::Uniform && layout.packing != packings[0]
            {
                self.enable("GL_EXT_scalar_block_layout");
            }
            if class == Class::Workgroup {
                self.enable("GL_EXT_shared_memory_block");
            }
            inner
                .iter_mut()
                .zip(layout.members)
                .for_each(|(it, placement)| it.layout.extend(placement));
        }
        // What all members have is said once.
        for word in inner.first().map_or(Vec::new(), |first| first.words.clone()) {
            let may_lead = !["flat", "noperspective", "centroid", "sample", "invariant"]
                .contains(&&*word)
                && !word.starts_with("spirv_");
            if may_lead
                && inner.iter().all(|it| it.words.contains(&word))
                && !outer.words.contains(&word)
            {
                outer.words.push(word);
            }
        }
        let mut text = format!("{}{head} {{\n", outer.text());
        for ((member, name), mut qualifiers) in members.iter().zip(names).zip(inner) {
            qualifiers.words.retain(|word| !outer.words.contains(word));
            _ = writeln!(
                text,
                "    {}{};",
                qualifiers.text(),
                self.type_name(member.ty)?.declare(name)
            );
        }
        Ok(text + "}")
    }

    pub(super) fn declare_reference(&mut self, pointee: Type, name: &str) -> Result<String> {
        let single = [Member { ty: pointee, annotations: Annotations::default() }];
        let (members, names) = match self.as_block(pointee) {
            Some(block) => {
                (&self.module.types.structs[block].members[..], self.member_names(block))
            }
            None => (&single[..], ["value".into()].into()),
        };
        let align = format!("buffer_reference_align = {}", self.least_alignment(pointee));
        let mut qualifiers =
            Qualifiers { layout: vec!["buffer_reference".into(), align], words: Vec::new() };
        self.add_usage(Root::Reference(pointee), &mut qualifiers);
        Ok(self.block(
            qualifiers,
            Class::StorageBuffer,
            &format!("buffer {name}"),
            members,
            &names,
        )? + ";\n\n")
    }

    /// What must be said of a built-in: the length of an array, invariance, transform feedback.
    fn redeclare_builtin(&mut self, global: Global, name: &str) -> Result<String> {
        let (annotations, (class, ty)) =
            (&self.module.globals[global].annotations, self.class_and_type(global));
        let (keyword, rows) = (storage_keyword(class)?, self.builtin_members(ty, class)?);
        let mut qualifiers = self.qualifiers(annotations, class);
        let is_invariant = qualifiers.words.iter().any(|word| word == "invariant");
        if let Some(row) = self.builtin(annotations, class)? {
            self.require(&row.availability);
            let is_plain = name == row.name;
            return Ok(match row.length {
                Length::Implicit if is_plain && row.builtin != BuiltIn::SampleMask => {
                    format!("{keyword}{};\n", self.type_name(ty)?.declare(name))
                }
                _ if is_plain && is_invariant => format!("invariant {name};\n"),
                _ => String::new(),
            });
        }
        let TypeData::Struct(block) = self.module.types.get(self.module.types.innermost(ty)) else {
            return Ok(String::new());
        };
        let members = &self.module.types.structs[block].members;
        let uses_distances = [Capability::ClipDistance, Capability::CullDistance]
            .iter()
            .any(|it| self.module.capabilities.contains(it));
        let is_special = |member: &Member| {
            [Decoration::Invariant, Decoration::Offset]
                .iter()
                .any(|&it| member.annotations.get(it).is_some())
                || self
                    .module
                    .fixed_array(member.ty)
                    .is_some_and(|(_, count)| count > 1 || uses_distances)
        };
        if rows[0].rate != Rate::Vertex
            || qualifiers.layout.is_empty() && !members.iter().any(is_special)
        {
            return Ok(String::new());
        }
        qualifiers.words.clear();
        // A stride on this block would be ignored.
        let has_stride = annotations.get(Decoration::XfbStride).is_some();
        let stride =
            if has_stride { format!("{}out;\n", qualifiers.text()) } else { String::new() };
        let block_name = if self.entry.stage == ExecutionModel::MeshEXT {
            "gl_MeshPerVertexEXT"
        } else {
            "gl_PerVertex"
        };
        let names: Vec<String> = rows.iter().map(|row| row.name.into()).collect();
        let text = stride
            + &self.block(qualifiers, class, &format!("{keyword}{block_name}"), members, &names)?;
        Ok(if name.is_empty() { text + ";\n" } else { format!("{text} {name}[];\n") })
    }
}

fn is_block_class(class: Class) -> bool {
    use Class::*;
    matches!(
        class,
        Input | Output | Uniform | StorageBuffer | PushConstant | ShaderRecordBufferKHR | Workgroup
    )
}

fn is_located(class: Class) -> bool {
    use Class::*;
    matches!(
        class,
        RayPayloadKHR | IncomingRayPayloadKHR | CallableDataKHR | IncomingCallableDataKHR
    )
}

fn storage_keyword(class: Class) -> Result<&'static str> {
    Ok(match class {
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
        _ => return unsupported(format!("a variable of the storage class {class:?}")),
    })
}
