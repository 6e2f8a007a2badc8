//! What a shader must be given: its descriptors and its push constants.

use std::fmt;

use raddle_ir::dispatch::{Format, Numbers, Refusal, Slot};
use raddle_ir::entity::Table;
use raddle_ir::spirv::{Decoration, Dim, ImageFormat, StorageClass};
use raddle_ir::{Global, Image, Line, Module, TypeData};

use super::uses::Use;
use crate::reflect::{Binding, DescriptorType, Reflection};

/// What a shader declares at one slot.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Descriptor {
    /// Where it is.
    pub slot: Slot,
    /// The name of its variable or block, which is empty if SPIR-V has none.
    pub name: String,
    /// What it takes.
    pub kind: Kind,
    /// Whether the code uses it. If not, it need not be bound.
    pub is_used: bool,
    /// Whether the code may write it. It then cannot be bound to a shared slice.
    pub is_written: bool,
    pub(super) descriptor_type: DescriptorType,
    /// The first line that uses it.
    pub(super) line: Option<Line>,
}

/// What a [`Descriptor`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A storage or uniform buffer.
    Buffer {
        /// The size of its block, in which a run-time array counts as empty.
        least_bytes: u64,
    },
    /// An image, which may have a sampler at the same slot.
    Image(ImageKind),
    /// Only a sampler. It has a default, so it need not be bound.
    Sampler,
}

/// The images that a [`Descriptor`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageKind {
    /// How many coordinates select a texel: 1 to 3. A layer or a cube's face counts as one.
    pub coordinates: usize,
    /// The format, if the shader declares one.
    pub format: Option<Format>,
    pub(super) declared: Image,
}

impl ImageKind {
    /// The numbers that the shader sees, which a format must give.
    pub fn numbers(self) -> Numbers {
        match self.declared.texel {
            texel if texel.is_float() => Numbers::Floats,
            texel if texel.is_signed() => Numbers::Signed,
            _ => Numbers::Unsigned,
        }
    }
}

impl fmt::Display for Descriptor {
    /// Writes a phrase such as "the buffer `weights` at slot 1:0".
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.kind {
            Kind::Buffer { .. } => "the buffer",
            Kind::Image(_) => "the image",
            Kind::Sampler => "the sampler",
        })?;
        if !self.name.is_empty() {
            write!(f, " `{}`", self.name.escape_debug())?;
        }
        write!(f, " at slot {}", self.slot)
    }
}

/// A block of push constants that the code uses.
#[derive(Debug)]
pub(super) struct Push {
    pub(super) bytes: u64,
    /// The first line that uses it.
    pub(super) line: Option<Line>,
}

#[derive(Debug)]
pub(super) struct Interface {
    /// The descriptors, by slot.
    pub(super) descriptors: Vec<Descriptor>,
    pub(super) push: Option<Push>,
    /// Whether it declares push constants, used or not.
    pub(super) declares_push: bool,
}

impl Interface {
    /// The interface of a module with one entry point.
    pub(super) fn new(
        module: &Module,
        reflection: &Reflection,
        uses: &Table<Global, Option<Use>>,
    ) -> Result<Self, Refusal> {
        let used =
            || module.globals.iter().filter_map(|(global, data)| Some((data, uses[global]?)));
        let mut descriptors = Vec::new();
        for binding in reflection.bindings() {
            let slot = Slot { set: binding.set, binding: binding.binding };
            // Several variables may alias one slot.
            let here = used().filter(|(data, _)| Slot::of(&data.annotations) == Some(slot));
            let found = here.map(|(_, found)| found).reduce(|first, next| Use {
                line: first.line.or(next.line),
                may_write: first.may_write || next.may_write,
            });
            let line = found.and_then(|found| found.line);
            match kind(binding) {
                Ok(kind) => descriptors.push(Descriptor {
                    slot,
                    name: binding.name.clone(),
                    kind,
                    is_used: found.is_some(),
                    is_written: found.is_some_and(|found| found.may_write) && is_writable(binding),
                    descriptor_type: binding.descriptor_type,
                    line,
                }),
                Err(_) if found.is_none() => {}
                Err(what) => return Err(Refusal { what: format!("{what} at slot {slot}"), line }),
            }
        }

        let is_push =
            |ty| matches!(module.types.get(ty), TypeData::Pointer(StorageClass::PushConstant, _));
        let blocks = reflection.push_constants.iter().filter(|push| !push.stages.is_empty());
        let push = blocks.map(|push| push.block.size).max().map(|bytes| Push {
            bytes,
            line: used().find(|(data, _)| is_push(data.ty)).and_then(|(_, found)| found.line),
        });
        Ok(Self { descriptors, push, declares_push: !reflection.push_constants.is_empty() })
    }

    pub(super) fn descriptor(&self, slot: Slot) -> Option<&Descriptor> {
        let position = self.descriptors.binary_search_by_key(&slot, |it| it.slot).ok()?;
        Some(&self.descriptors[position])
    }
}

fn is_writable(binding: &Binding) -> bool {
    use DescriptorType::*;
    matches!(binding.descriptor_type, StorageBuffer | StorageImage | StorageTexelBuffer)
        && !binding.resources.iter().all(|it| it.qualifiers.contains(Decoration::NonWritable))
}

/// What `binding` takes, or else the name of what cannot be bound.
fn kind(binding: &Binding) -> Result<Kind, String> {
    if binding.count != Some(1) {
        return Err("an array of descriptors".into());
    }
    // Declarations that nothing uses matter only if there are no others.
    let resources = binding.resources.iter();
    let mut resources = resources.filter(|it| it.stages.is_empty() == binding.stages.is_empty());
    match binding.descriptor_type {
        DescriptorType::UniformBuffer | DescriptorType::StorageBuffer => {
            let sizes = resources.filter_map(|it| Some(it.block.as_ref()?.size));
            Ok(Kind::Buffer { least_bytes: sizes.max().unwrap_or(0) })
        }
        DescriptorType::Sampler => Ok(Kind::Sampler),
        DescriptorType::AccelerationStructure => Err("an acceleration structure".into()),
        DescriptorType::Mutable => Err("resources of different types".into()),
        _ => image_kind(resources.find_map(|it| it.image).expect("the other types have images")),
    }
}

fn image_kind(image: Image) -> Result<Kind, String> {
    let layers = usize::from(image.arrayed);
    let coordinates = match image.dim {
        _ if image.multisampled => return Err("a multisampled image".into()),
        Dim::Dim1D => 1 + layers,
        Dim::Dim2D | Dim::DimRect => 2 + layers,
        Dim::Dim3D | Dim::DimCube => 3,
        Dim::DimBuffer => 1,
        _ => return Err("an input attachment".into()),
    };
    let format = Format::declared(image.format);
    if format.is_none() && image.format != ImageFormat::Unknown {
        return Err(format!("an image of the format {:?}", image.format));
    }
    Ok(Kind::Image(ImageKind { coordinates, format, declared: image }))
}
