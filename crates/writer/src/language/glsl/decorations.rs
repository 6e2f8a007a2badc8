//! Turns the decorations of variables and members into qualifiers.

use raddle_glsl_tables::layout::{KEYWORDS, Meaning, QUALIFIERS};
use raddle_ir::order::sort_by_key;
use raddle_ir::spirv::{Decoration, ExecutionMode, ExecutionModel, StorageClass as Class};
use raddle_ir::{Annotations, RawDecoration, RawOperands, Scalar, Type, TypeData};

use crate::text::{Text, ToCompactString, concat};
use crate::unit::decorations::{Treatment, on, treatment};
use crate::unit::{Root, Target, Unit};
use crate::{Result, unsupported};

/// Whether GLSL has precision qualifiers for this type.
pub(crate) fn has_precision(scalar: Scalar) -> bool {
    scalar.bits() == 32
}

/// The qualifiers before a type.
#[derive(Default)]
pub(crate) struct Qualifiers {
    pub layout: Vec<Text>,
    pub words: Vec<Text>,
}

impl Qualifiers {
    pub(crate) fn text(&self) -> Text {
        if self.layout.is_empty() && self.words.is_empty() {
            return Text::default();
        }
        let mut text = String::with_capacity(64);
        for (index, entry) in self.layout.iter().enumerate() {
            text.extend([if index == 0 { "layout(" } else { ", " }, entry]);
        }
        text.push_str(if text.is_empty() { "" } else { ") " });
        self.words.iter().for_each(|word| text.extend([word, " "]));
        text.into()
    }
}

impl Unit<'_> {
    /// The qualifiers that pass on decorations by their numbers, even those with a form if `is_all`.
    pub(crate) fn verbatim(&mut self, annotations: &Annotations, is_all: bool) -> Vec<Text> {
        let picks =
            |decoration: &&raddle_ir::Decoration| match treatment(decoration, Target::Variable) {
                Treatment::Translated => is_all,
                treatment => treatment == Treatment::Verbatim,
            };
        let known = annotations.decorations.iter().filter(picks).map(|decoration| RawDecoration {
            number: decoration.kind as u32,
            operands: RawOperands::Words(decoration.operands.to_vec()),
        });
        known
            .chain(annotations.raw_decorations.iter().cloned())
            .map(|raw| self.raw_decoration(&raw))
            .collect()
    }

    /// The annotations of a variable or block member of type `ty`, with those of the members inside
    /// that GLSL can only give to all of it. `outer` are those of the block's variable.
    pub(crate) fn hoisted(
        &mut self,
        own: &Annotations,
        outer: &Annotations,
        ty: Type,
        class: Class,
    ) -> Result<Annotations> {
        use Decoration::*;
        let mut all = own.clone();
        for &kind in self.nested_decorations(ty).iter() {
            let is_missing = own.get(kind).or(outer.get(kind)).is_none();
            let is_varying = matches!(class, Class::Input | Class::Output);
            let is_interpolated =
                class == Class::Input && self.entry.stage == ExecutionModel::Fragment;
            let is_lost = match kind {
                Coherent | Volatile | Invariant if is_missing => {
                    all = all.with(kind, &[]);
                    false
                }
                Flat | NoPerspective | Centroid | Sample => is_interpolated && is_missing,
                Patch | PerPrimitiveEXT | PerVertexKHR | PerViewNV | PerTaskNV | Stream
                | XfbBuffer => is_varying && is_missing,
                BuiltIn | Location | Component => is_varying,
                _ => false,
            };
            if is_lost {
                return unsupported(format!("the decoration {kind:?} inside a struct{}", on(own)));
            }
        }
        Ok(all)
    }

    /// The qualifiers for the decorations that mean something in `class`.
    pub(crate) fn qualifiers(&mut self, annotations: &Annotations, class: Class) -> Qualifiers {
        let mut qualifiers = Qualifiers::default();
        for row in QUALIFIERS {
            let kind = match row.meaning {
                Meaning::FeedbackOffset => Decoration::Offset,
                Meaning::Decoration(kind) if kind != Decoration::Offset => kind,
                _ => continue,
            };
            if let Some([value, ..]) =
                annotations.get(kind).filter(|_| self.applies(kind, annotations, class))
            {
                self.need_qualifier(kind);
                qualifiers.layout.push(concat([row.name, " = ", &value.to_compact_string()]));
            }
        }
        for &(word, kind) in KEYWORDS.iter().filter(|keyword| annotations.get(keyword.1).is_some())
        {
            match kind {
                _ if !self.applies(kind, annotations, class) => continue,
                Decoration::PerPrimitiveEXT if self.vendor_extension().is_some() => {
                    qualifiers.words.push(self.vendor_spelling(word));
                    continue;
                }
                Decoration::PerPrimitiveEXT => self.enable("GL_EXT_mesh_shader"),
                Decoration::PerVertexKHR => self.enable("GL_EXT_fragment_shader_barycentric"),
                _ => self.need_qualifier(kind),
            }
            qualifiers.words.push(word.into());
        }
        // Before GLSL 4.20 and GLSL ES 3.10, these have a fixed order.
        if self.is_opengl() {
            let order = ["invariant", "flat", "noperspective"];
            sort_by_key(&mut qualifiers.words, |word| {
                order.iter().take_while(|it| *it != word).count()
            });
        }
        qualifiers.words.extend(self.verbatim(annotations, false));
        qualifiers
    }

    /// Whether a decoration has a meaning in `class`, beside all the others in `annotations`.
    fn applies(&self, kind: Decoration, annotations: &Annotations, class: Class) -> bool {
        use Decoration::*;
        let stage = self.entry.stage;
        let is_output = class == Class::Output;
        let is_varying = match (stage, class) {
            (ExecutionModel::Vertex, Class::Input) | (ExecutionModel::Fragment, Class::Output) => {
                false
            }
            _ => matches!(class, Class::Input | Class::Output),
        };
        let lacks =
            |kinds: &[Decoration]| kinds.iter().all(|&kind| annotations.get(kind).is_none());
        match kind {
            Location => matches!(class, Class::Input | Class::Output | Class::TileImageEXT),
            Component => matches!(class, Class::Input | Class::Output),
            Index => is_output && stage == ExecutionModel::Fragment,
            Stream => is_output && stage == ExecutionModel::Geometry,
            XfbBuffer | XfbStride | Offset => is_output && self.has_mode(ExecutionMode::Xfb),
            DescriptorSet | Binding => {
                matches!(
                    class,
                    Class::Uniform | Class::UniformConstant | Class::StorageBuffer | Class::Image
                ) || class == Class::PushConstant && self.is_opengl()
            }
            InputAttachmentIndex => class == Class::UniformConstant,
            Invariant => is_output,
            Coherent | Volatile | Restrict | NonWritable | NonReadable => {
                matches!(class, Class::StorageBuffer | Class::Image)
            }
            Flat | Sample => is_varying && lacks(&[Patch, PerVertexKHR]),
            NoPerspective => is_varying && lacks(&[Patch, PerVertexKHR, Flat]),
            Centroid => is_varying && lacks(&[Patch, PerVertexKHR, Sample]),
            Patch | PerPrimitiveEXT | PerVertexKHR | PerViewNV | PerTaskNV => is_varying,
            _ => false,
        }
    }

    /// Adds what SPIR-V says at each access, and GLSL at the declaration.
    pub(crate) fn add_usage(&self, root: Root, qualifiers: &mut Qualifiers) {
        let Some(usage) = self.usage.get(&root) else { return };
        for word in usage.coherence.into_iter().chain(usage.is_volatile.then_some("volatile")) {
            if !qualifiers.words.iter().any(|known| known == word) {
                qualifiers.words.push(word.into());
            }
        }
        self.remove_broken_promises(root, qualifiers);
    }

    pub(crate) fn remove_broken_promises(&self, root: Root, qualifiers: &mut Qualifiers) {
        let Some(usage) = self.usage.get(&root) else { return };
        qualifiers.words.retain(|word| match word.as_str() {
            "writeonly" => !usage.reads_write_only,
            "readonly" => !usage.writes_read_only,
            _ => true,
        });
    }

    /// Whether a variable of this type may be `mediump`.
    pub(crate) fn takes_precision(&self, ty: Type) -> bool {
        let ty = self.module.types.innermost(ty);
        match self.module.types.get(ty) {
            _ if !self.is_glsl() => false,
            TypeData::Image(_) | TypeData::SampledImage(_) => {
                self.image(ty).is_ok_and(|image| has_precision(image.texel))
            }
            TypeData::Sampler => true,
            _ => ty.component().is_some_and(has_precision),
        }
    }

    /// The precision qualifier, and a space, for something of type `ty` with these annotations.
    pub(crate) fn precision(&self, annotations: &Annotations, ty: Type) -> &'static str {
        let is_relaxed = annotations.get(Decoration::RelaxedPrecision).is_some();
        if is_relaxed && self.takes_precision(ty) { "mediump " } else { "" }
    }
}
