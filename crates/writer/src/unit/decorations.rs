//! Decides what becomes of each decoration.
//! [`treatment`] is the one list of those decisions. A decoration that it does not know is passed
//! on by its number or refused, and never dropped.

use std::rc::Rc;

use raddle_ir::spirv::Decoration;
use raddle_ir::{Annotations, RawDecoration, RawOperands, Type, TypeData};

use crate::text::{Text, text};
use crate::unit::Unit;
use crate::{Result, unsupported};

/// The first number that glslang rejects in a layout qualifier.
const LIMITS: [(Decoration, u32); 4] = [
    (Decoration::DescriptorSet, 0x3F),
    (Decoration::Binding, 0xFFFF),
    (Decoration::Location, 0xFFF),
    (Decoration::InputAttachmentIndex, 0xFF),
];

/// What has a decoration.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Target {
    /// A global variable, or a member of a block.
    Variable,
    /// A member of a struct.
    Member,
    /// A struct or a block.
    Struct,
    Constant,
    /// A function, or anything in one.
    Value,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Treatment {
    /// GLSL has a form for it, which is written wherever it means something.
    Translated,
    /// A shader has the same results without it.
    Dropped,
    /// It is passed on by its number.
    Verbatim,
    Refused,
}

pub(crate) fn treatment(decoration: &raddle_ir::Decoration, target: Target) -> Treatment {
    use Decoration::*;
    use Target::*;
    match (decoration.kind, target) {
        // Promises to the driver, and notes for tools.
        (Uniform | UniformId | Alignment | AlignmentId | MaxByteOffset | MaxByteOffsetId, _)
        | (NoSignedWrap | NoUnsignedWrap | RestrictPointer, _)
        | (Restrict | NonWritable | NonReadable, Member | Value)
        | (UserSemantic | UserTypeGOOGLE | CounterBuffer | GLSLShared | GLSLPacked, _) => {
            Treatment::Dropped
        }
        // In GLSL all memory may alias unless it is `restrict`, and only an index can be non-uniform.
        (Aliased | AliasedPointer | NonUniform, _) => Treatment::Dropped,
        // These say something only of an operation, or of an output.
        (NoContraction, _) | (Invariant, Value) => Treatment::Dropped,

        (RelaxedPrecision, _)
        | (Block | BufferBlock | HitObjectShaderRecordBufferEXT, Struct)
        | (SaturatedToLargestFloat8NormalConversionEXT, Value)
        | (SpecId | BuiltIn, Target::Constant)
        | (Offset | MatrixStride | RowMajor | ColMajor, Variable | Member)
        | (Coherent | Volatile, Variable | Member | Value)
        | (Restrict | NonWritable | NonReadable, Variable)
        | (DescriptorSet | Binding | InputAttachmentIndex, Variable) => Treatment::Translated,
        // A struct with these is an input's or an output's, and has become a block or been split.
        (
            BuiltIn | Location | Component | Index | Stream | XfbBuffer | XfbStride,
            Variable | Member,
        )
        | (Flat | NoPerspective | Centroid | Sample | Patch | Invariant, Variable | Member)
        | (PerPrimitiveEXT | PerVertexKHR | PerViewNV | PerTaskNV, Variable | Member) => {
            Treatment::Translated
        }

        (_, Variable) if !decoration.takes_ids() => Treatment::Verbatim,
        _ => Treatment::Refused,
    }
}

impl Unit<'_> {
    /// Refuses the decorations that would be lost.
    pub(crate) fn check_decorations(
        &self,
        annotations: &Annotations,
        target: Target,
    ) -> Result<()> {
        if let Some(refused) = annotations
            .decorations
            .iter()
            .find(|decoration| treatment(decoration, target) == Treatment::Refused)
        {
            return unsupported(format!("the decoration {:?}{}", refused.kind, on(annotations)));
        }
        for &(kind, end) in if self.is_vulkan() { &LIMITS[..] } else { &[] } {
            if let Some(&[number, ..]) = annotations.get(kind)
                && number >= end
            {
                return unsupported(format!(
                    "the {kind:?} {number}{}, which is above {}",
                    on(annotations),
                    end - 1
                ));
            }
        }
        let is_lost = |raw: &&RawDecoration| {
            target != Target::Variable || matches!(raw.operands, RawOperands::Ids(_))
        };
        match annotations.raw_decorations.iter().find(is_lost) {
            Some(raw) => unsupported(format!("the decoration {}{}", raw.number, on(annotations))),
            None => Ok(()),
        }
    }

    /// Whether a variable or a member of a block has a decoration that is passed on by its number.
    pub(crate) fn has_verbatim(annotations: &Annotations) -> bool {
        !annotations.raw_decorations.is_empty()
            || annotations
                .decorations
                .iter()
                .any(|decoration| treatment(decoration, Target::Variable) == Treatment::Verbatim)
    }

    /// Whether a member of a struct in `ty`, however deep, has this decoration.
    pub(crate) fn nests(&mut self, ty: Type, kind: Decoration) -> bool {
        self.nested_decorations(ty).contains(&kind)
    }

    pub(crate) fn nested_decorations(&mut self, ty: Type) -> Rc<[Decoration]> {
        let types = &self.module.types;
        let TypeData::Struct(handle) = types.get(types.innermost(ty)) else { return Rc::default() };
        if let Some(known) = self.nested.get(&handle) {
            return known.clone();
        }
        let mut kinds = std::collections::BTreeSet::new();
        for member in &types.structs[handle].members {
            kinds.extend(member.annotations.decorations.iter().map(|decoration| decoration.kind));
            kinds.extend(self.nested_decorations(member.ty).iter());
        }
        self.nested.entry(handle).or_insert(kinds.into_iter().collect()).clone()
    }
}

/// Says in a message where a decoration is, if that has a name.
pub(crate) fn on(annotations: &Annotations) -> Text {
    annotations
        .name
        .as_deref()
        .filter(|name| !name.is_empty())
        .map_or(Text::default(), |name| text!(" on `{name}`"))
}
