//! What the language makes of an identifier: a keyword, a type, or a row of a table of built-ins.
//!
//! The hash table that leads from names to rows is computed during the build.

use raddle_glsl_tables::availability::{Availability, Extension, Extension::*};
use raddle_glsl_tables::function::FUNCTIONS;
use raddle_glsl_tables::layout::{FORMATS, QUALIFIERS};
use raddle_glsl_tables::scalar::SCALARS;
use raddle_glsl_tables::variable::{CONSTANTS, VARIABLES};

use crate::syntax::symbol::{first_slot, hash};
use crate::syntax::type_name::BasicType;

/// The built-in meaning of a spelling. Each number is the index of the first row with that name in
/// its table of `raddle_glsl_tables`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Word {
    Plain,
    Keyword(Keyword),
    Type(BasicType, Gate),
    Reserved,
    Function(u16),
    Variable(u16),
    Constant(u16),
    Layout(u16),
    Format(u16),
    Extension(Extension),
    /// It may be a macro that the preprocessor defines.
    Predefined,
}

/// The version or extension that makes a word a keyword. In a shader without it, the word is an
/// ordinary identifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gate {
    Open,
    Buffer,
    Precise,
    Sampling,
    Patch,
    /// What provides this row of [`SCALARS`].
    Scalar(u8),
    Image64,
    Ray,
    RayQuery,
    Acceleration,
    Mesh,
    Barycentric,
    Scopes,
    NonUniform,
    Demote,
    Terminate,
    Cooperative,
    Addressing,
    Tensor,
    HitObject,
    MeshNv,
    Heap,
    Tile,
    Nontemporal,
    Spirv,
}

impl Gate {
    #[rustfmt::skip]
    pub(crate) fn availability(self) -> Availability {
        let since = Availability::since;
        let under = Availability::under;
        match self {
            Self::Open => Availability::ALWAYS,
            Self::Buffer => since(430, 310).or_under(&[ARB_shader_storage_buffer_object]),
            Self::Precise => since(400, 320).or_under(&[ARB_gpu_shader5, EXT_gpu_shader5]),
            Self::Sampling => since(400, 320).or_under(&[OES_shader_multisample_interpolation, ARB_gpu_shader5]),
            Self::Patch => since(400, 320).or_under(&[ARB_tessellation_shader, EXT_tessellation_shader]),
            Self::Scalar(row) => SCALARS[usize::from(row)].availability,
            Self::Image64 => under(&[EXT_shader_image_int64]),
            Self::Ray => under(&[EXT_ray_tracing, NV_ray_tracing]),
            Self::RayQuery => under(&[EXT_ray_query]),
            Self::Acceleration => under(&[EXT_ray_tracing, EXT_ray_query, NV_ray_tracing]),
            Self::Mesh => under(&[EXT_mesh_shader, NV_mesh_shader]),
            Self::Barycentric => under(&[EXT_fragment_shader_barycentric]),
            Self::Scopes => under(&[KHR_memory_scope_semantics]),
            Self::NonUniform => under(&[EXT_nonuniform_qualifier]),
            Self::Demote => under(&[EXT_demote_to_helper_invocation]),
            Self::Terminate => under(&[EXT_terminate_invocation]),
            Self::Cooperative => under(&[KHR_cooperative_matrix]),
            Self::Addressing => under(&[NV_cooperative_matrix2]),
            Self::Tensor => under(&[ARM_tensors]),
            Self::HitObject => under(&[EXT_shader_invocation_reorder]),
            Self::MeshNv => under(&[NV_mesh_shader]),
            Self::Heap => under(&[EXT_structured_descriptor_heap]),
            Self::Tile => under(&[EXT_shader_tile_image]),
            Self::Nontemporal => under(&[EXT_nontemporal_keyword]),
            Self::Spirv => under(&[EXT_spirv_intrinsics]),
        }
    }
}

macro_rules! keywords {
    ($($gate:ident: $($keyword:ident $text:literal)*;)*) => {
        /// A keyword other than a type. Qualifiers come first, so that a set of them fits 64 bits.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Keyword {
            $($($keyword,)*)*
        }

        impl Keyword {
            pub(crate) const ALL: &[Self] = &[$($(Self::$keyword,)*)*];

            pub(crate) const fn text(self) -> &'static str {
                match self { $($(Self::$keyword => $text,)*)* }
            }

            #[inline]
            pub(crate) fn gate(self) -> Gate {
                match self { $($(Self::$keyword)|* => Gate::$gate,)* }
            }
        }
    };
}

keywords! {
    Open: Const "const" In "in" Out "out" Inout "inout" Uniform "uniform" Shared "shared"
        Attribute "attribute" Varying "varying";
    Buffer: Buffer "buffer";
    Ray: RayPayload "rayPayloadEXT" RayPayloadIn "rayPayloadInEXT" HitAttribute "hitAttributeEXT"
        CallableData "callableDataEXT" CallableDataIn "callableDataInEXT"
        ShaderCallCoherent "shadercallcoherent";
    Mesh: TaskPayload "taskPayloadSharedEXT" PerPrimitive "perprimitiveEXT";
    MeshNv: PerView "perviewNV" PerTask "taskNV";
    HitObject: HitObjectAttribute "hitObjectAttributeEXT";
    Heap: ResourceHeap "resourceheap" SamplerHeap "samplerheap";
    Tile: TileImage "tileImageEXT";
    Nontemporal: Nontemporal "nontemporal";
    Open: Flat "flat" Smooth "smooth" NoPerspective "noperspective" Centroid "centroid"
        Invariant "invariant" Highp "highp" Mediump "mediump" Lowp "lowp" Coherent "coherent"
        Volatile "volatile" Restrict "restrict" Readonly "readonly" Writeonly "writeonly";
    Sampling: Sample "sample";
    Patch: Patch "patch";
    Precise: Precise "precise";
    Barycentric: PerVertex "pervertexEXT";
    Scopes: DeviceCoherent "devicecoherent" QueueFamilyCoherent "queuefamilycoherent"
        WorkgroupCoherent "workgroupcoherent" SubgroupCoherent "subgroupcoherent"
        NonPrivate "nonprivate";
    NonUniform: NonUniform "nonuniformEXT";
    Spirv: SpirvByReference "spirv_by_reference" SpirvLiteral "spirv_literal"
        SpirvInstruction "spirv_instruction" SpirvDecorate "spirv_decorate"
        SpirvDecorateId "spirv_decorate_id" SpirvDecorateString "spirv_decorate_string"
        SpirvStorageClass "spirv_storage_class";
    Open: Layout "layout" Struct "struct" Precision "precision" True "true" False "false" If "if"
        Else "else" For "for" While "while" Do "do" Switch "switch" Case "case" Default "default"
        Break "break" Continue "continue" Return "return" Discard "discard" Goto "goto";
    Demote: Demote "demote";
    Terminate: TerminateInvocation "terminateInvocation";
    Ray: IgnoreIntersection "ignoreIntersectionEXT" TerminateRay "terminateRayEXT";
    Cooperative: CoopMat "coopmat";
    Addressing: TensorLayout "tensorLayoutNV" TensorView "tensorViewNV";
    Tensor: Tensor "tensorARM";
    Spirv: SpirvType "spirv_type" SpirvExecutionMode "spirv_execution_mode"
        SpirvExecutionModeId "spirv_execution_mode_id";
}

impl Keyword {
    /// Whether it can stand before the type of a declaration.
    #[inline]
    pub(crate) fn is_qualifier(self) -> bool {
        self as u8 <= Self::Layout as u8
    }

    /// Whether it starts a type that has parameters.
    #[inline]
    pub(crate) fn starts_type(self) -> bool {
        matches!(
            self,
            Self::CoopMat | Self::TensorLayout | Self::TensorView | Self::Tensor | Self::SpirvType
        )
    }
}

/// The spellings that NVIDIA's older extensions have for keywords.
const ALIASES: &[(&str, Keyword)] = &[
    ("rayPayloadNV", Keyword::RayPayload),
    ("rayPayloadInNV", Keyword::RayPayloadIn),
    ("hitAttributeNV", Keyword::HitAttribute),
    ("callableDataNV", Keyword::CallableData),
    ("callableDataInNV", Keyword::CallableDataIn),
    ("perprimitiveNV", Keyword::PerPrimitive),
];

#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "common", "partition", "active", "asm", "class", "union", "enum", "typedef", "template", "this",
    "resource", "inline", "noinline", "public", "static", "extern", "external", "interface", "long",
    "short", "half", "fixed", "unsigned", "input", "output", "hvec2", "hvec3", "hvec4", "fvec2",
    "fvec3", "fvec4", "sampler3DRect", "filter", "sizeof", "cast", "namespace", "using",
    "subroutine", "atomic_uint",
];

/// Every name that has a row or is a keyword, in one list so that one loop can hash them.
const fn listed(mut index: usize) -> Option<(&'static str, Word)> {
    macro_rules! within {
        ($($table:expr, $row:ident => $entry:expr;)*) => {$(
            if index < $table.len() {
                let $row = &$table[index];
                return Some($entry);
            }
            index -= $table.len();
        )*};
    }
    within! {
        Keyword::ALL, row => (row.text(), Word::Keyword(*row));
        ALIASES, row => (row.0, Word::Keyword(row.1));
        FUNCTIONS, row => (row.name, Word::Function(index as u16));
        VARIABLES, row => (row.name, Word::Variable(index as u16));
        CONSTANTS, row => (row.name, Word::Constant(index as u16));
        QUALIFIERS, row => (row.name, Word::Layout(index as u16));
        FORMATS, row => (row.name, Word::Format(index as u16));
        Extension::ALL, row => (row.name(), Word::Extension(*row));
    }
    if index < RESERVED.len() { Some((RESERVED[index], Word::Reserved)) } else { None }
}

/// For each slot, some bits of a name's hash and one more than its place in [`listed`].
static SLOTS: [(u16, u16); 4096] = {
    let mut slots = [(0, 0); 4096];
    let mut index = 0;
    let mut previous = 0;
    while let Some((name, _)) = listed(index) {
        index += 1;
        let hash = hash(name.as_bytes());
        let mut slot = first_slot(hash, slots.len());
        while slots[slot].1 != 0 {
            slot = (slot + 1) % slots.len();
        }
        if hash != previous {
            slots[slot] = (check_bits(hash), index as u16);
        }
        previous = hash;
    }
    slots
};

const fn check_bits(hash: u64) -> u16 {
    (hash >> 32) as u16
}

impl Word {
    /// The meaning of `text`, whose [`hash`] is given.
    pub(crate) fn classify(text: &str, hash: u64) -> Self {
        let mut slot = first_slot(hash, SLOTS.len());
        while let (check, place @ 1..) = SLOTS[slot] {
            if check == check_bits(hash)
                && let Some((name, word)) = listed(usize::from(place) - 1)
                && name == text
            {
                return word;
            }
            slot = (slot + 1) % SLOTS.len();
        }
        match BasicType::parse(text) {
            Some((ty, gate)) => Self::Type(ty, gate),
            None if text.starts_with("GL_") || text.starts_with("__") || text == "VULKAN" => {
                Self::Predefined
            }
            None => Self::Plain,
        }
    }

    /// The meaning of any text.
    pub(crate) fn of(text: &str) -> Self {
        Self::classify(text, hash(text.as_bytes()))
    }

    /// What makes the word a keyword or type, if it can be one.
    pub(crate) fn gate(self) -> Option<Gate> {
        match self {
            Self::Keyword(keyword) => Some(keyword.gate()),
            Self::Type(_, gate) => Some(gate),
            _ => None,
        }
    }
}

/// The rows of a table that have the name of the row at `first`.
#[inline]
pub(crate) fn rows_from<T>(
    table: &'static [T],
    first: u16,
    name: impl Fn(&T) -> &'static str,
) -> &'static [T] {
    let rest = &table[first.into()..];
    &rest[..1 + rest[1..].iter().take_while(|row| name(row) == name(&rest[0])).count()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_leads_to_its_first_row() {
        let mut entries: Vec<_> = (0..).map_while(listed).collect();
        entries.dedup_by_key(|entry| entry.0);
        for (name, word) in entries {
            assert_eq!(Word::of(name), word, "{name}");
        }
    }
}
