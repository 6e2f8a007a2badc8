//! A shader with all that it runs on, and the comparison of what two runs leave behind.

use raddle_ir::dispatch::{Sampler, Texels};
use raddle_ir::{Scalar, eval};

/// The invocations of a run of [`generate`](crate::generate): one workgroup, or 4x2 fragments.
pub(crate) const LANES: u32 = 8;
/// The texels along each axis of an image.
pub(crate) const SIDE: u32 = 8;

/// The bytes of each resource after a run. References are offsets into the heap, as they were before.
pub(crate) type Contents = Vec<Vec<u8>>;

#[derive(Clone)]
pub(crate) struct Case {
    pub(crate) source: String,
    pub(crate) stage: Stage,
    /// The minor version of Vulkan.
    pub(crate) vulkan: u8,
    pub(crate) groups: [u32; 3],
    /// Whether Vulkan defines all that it does.
    pub(crate) is_portable: bool,
    /// Whether it does what `-O` may assume that no shader does, such as dividing by 0.
    pub(crate) is_wild: bool,
    pub(crate) resources: Vec<Resource>,
    pub(crate) constants: Vec<Specialization>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Compute,
    Fragment,
}

impl Stage {
    pub(crate) fn extension(self) -> &'static str {
        ["comp", "frag"][self as usize]
    }
}

/// The value that the host gives a specialization constant.
#[derive(Clone)]
pub(crate) struct Specialization {
    pub(crate) name: String,
    pub(crate) id: u32,
    pub(crate) scalar: Scalar,
    pub(crate) bits: u64,
}

#[derive(Clone)]
pub(crate) struct Resource {
    pub(crate) kind: Kind,
    /// Resources with the same binding are the elements of an array.
    pub(crate) binding: u32,
    /// What it holds at the start. An image has its levels one after the other.
    pub(crate) bytes: Vec<u8>,
    pub(crate) slots: Vec<Slot>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    UniformBuffer,
    StorageBuffer,
    PushConstants,
    /// The memory that buffer references point into.
    Heap,
    StorageImage(Shape),
    Texture(Shape),
    CombinedTexture(Shape),
    Sampler {
        compares: bool,
    },
    /// An image of any format, with its sampler. Only a case that is not portable has one.
    CpuImage(Texels, Option<Sampler>),
    /// The fragment shader's next location, with four components of this type.
    Attachment(Scalar),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Shape {
    pub(crate) axes: u32,
    pub(crate) is_cube: bool,
    pub(crate) is_array: bool,
    pub(crate) is_depth: bool,
    pub(crate) levels: u32,
    pub(crate) scalar: Scalar,
    /// 1 or 4.
    pub(crate) channels: u32,
}

impl Shape {
    pub(crate) fn layers(self) -> u32 {
        if self.is_cube { 6 } else { 1 + u32::from(self.is_array) }
    }

    /// The scalars of all layers of a level.
    pub(crate) fn scalars(self, level: u32) -> u32 {
        (SIDE >> level).pow(self.axes) * self.layers() * self.channels
    }
}

/// A scalar or a reference in a resource.
#[derive(Clone)]
pub(crate) struct Slot {
    pub(crate) name: String,
    pub(crate) offset: usize,
    /// `None` for a reference. It starts as an offset, to which the runner adds the heap's address.
    pub(crate) scalar: Option<Scalar>,
    /// How far a float may differ, as a share of its size or of 1, whichever is more.
    pub(crate) tolerance: f64,
}

/// The bytes of a scalar in a buffer, or of a reference for `None`.
pub(crate) fn size_of_slot(scalar: Option<Scalar>) -> usize {
    match scalar {
        Some(Scalar::Bool) => 4,
        _ => scalar.map_or(8, |it| it.bits() as usize / 8),
    }
}

impl Slot {
    pub(crate) fn read(&self, bytes: &[u8]) -> u64 {
        let bytes = &bytes[self.offset..][..size_of_slot(self.scalar)];
        bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    pub(crate) fn write(&self, bytes: &mut [u8], bits: u64) {
        let size = size_of_slot(self.scalar);
        bytes[self.offset..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
    }
}

impl Case {
    /// Whether a constant expression had another value than the same expression at run time.
    pub(crate) fn has_misfolded(&self, contents: &[Vec<u8>]) -> bool {
        let mut counts =
            self.resources[0].slots.iter().filter(|it| it.name.starts_with("misfolds"));
        counts.any(|slot| slot.read(&contents[0]) != 0)
    }

    /// The size of the subgroups that a run had, if its results depend on that.
    pub(crate) fn subgroup_size(&self, contents: &[Vec<u8>]) -> Option<u64> {
        let slot = self.resources[0].slots.iter().find(|it| it.name == "subgroup_size")?;
        Some(slot.read(&contents[0]))
    }

    /// The first thing that differs between the resources after two runs.
    pub(crate) fn difference(&self, found: &[Vec<u8>], expected: &[Vec<u8>]) -> Option<String> {
        let mut all = self.resources.iter().zip(found.iter().zip(expected));
        all.find_map(|(resource, (found, expected))| resource.difference(found, expected))
    }
}

impl Resource {
    /// Its first contents, with references into the heap at this address.
    pub(crate) fn contents(&self, heap: u64) -> Vec<u8> {
        self.relocated(&self.bytes, heap)
    }

    /// What it holds after a run with the heap at this address, as it would for any other.
    pub(crate) fn without_addresses(&self, bytes: &[u8], heap: u64) -> Vec<u8> {
        self.relocated(bytes, heap.wrapping_neg())
    }

    fn relocated(&self, bytes: &[u8], distance: u64) -> Vec<u8> {
        let mut moved = bytes.to_vec();
        for slot in self.slots.iter().filter(|slot| slot.scalar.is_none()) {
            slot.write(&mut moved, slot.read(bytes).wrapping_add(distance));
        }
        moved
    }

    fn difference(&self, found: &[u8], expected: &[u8]) -> Option<String> {
        let mut rest = found.to_vec();
        for slot in &self.slots {
            let (name, ours, theirs) = (&slot.name, slot.read(found), slot.read(expected));
            match slot.scalar.filter(|scalar| scalar.is_float()) {
                _ if ours == theirs => {}
                // As numbers, since a zero's sign is the driver's choice.
                Some(scalar) => {
                    let [ours, theirs] = [ours, theirs].map(|bits| eval::to_f64(bits, scalar));
                    let is_close = (ours - theirs).abs() <= slot.tolerance * theirs.abs().max(1.0);
                    if !is_close {
                        return Some(format!("{name} is {ours}, not {theirs}"));
                    }
                }
                None => return Some(format!("{name} is {ours:#x}, not {theirs:#x}")),
            }
            slot.write(&mut rest, theirs);
        }
        let offset = rest.iter().zip(expected).position(|(ours, theirs)| ours != theirs)?;
        let (binding, ours, theirs) = (self.binding, rest[offset], expected[offset]);
        Some(format!("byte {offset} of binding {binding} is {ours:#x}, not {theirs:#x}"))
    }
}
