//! The memory and samplers of a dispatch, which are borrowed from the caller.

use std::fmt;

use bytemuck::{NoUninit, Pod, cast_slice, cast_slice_mut};
use raddle_ir::dispatch::{self, Bytes, Dispatch, Resource, Sampler, Slot, Texels};

/// What a shader runs on. A slot is a binding of set 0, or a pair of a set and a binding. Slices may
/// have any plain type and any alignment, and are used in place on the CPU.
///
/// The same bindings serve any number of dispatches, also of different programs.
#[must_use]
pub struct Bindings<'a> {
    /// The resources, samplers and push constants. Each run sets the groups.
    pub(super) dispatch: Dispatch<'a>,
    pub(super) addresses: Vec<(Pointer, Slot)>,
    print: &'a (dyn Fn(&str) + Sync),
}

/// The place of a buffer reference, which takes 8 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pointer {
    /// This byte offset in the push constants.
    Push(usize),
    /// This byte offset in the buffer at a slot, which must be bound as mutable.
    Buffer(Slot, usize),
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Push(offset) => write!(f, "byte {offset} of the push constants"),
            Self::Buffer(slot, offset) => write!(f, "byte {offset} of slot {slot}"),
        }
    }
}

impl Default for Bindings<'_> {
    fn default() -> Self {
        let print = &|text: &str| println!("{}", text.strip_suffix('\n').unwrap_or(text));
        Self { dispatch: Dispatch::default(), addresses: Vec::new(), print }
    }
}

impl fmt::Debug for Bindings<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes = self.dispatch.resources.iter().map(|it| (it.slot, it.bytes.len()));
        f.debug_map().entries(sizes).finish()
    }
}

impl<'a> Bindings<'a> {
    /// Nothing is bound.
    pub fn new() -> Self {
        Self::default()
    }

    /// Binds a storage or uniform buffer that the shader only reads.
    pub fn buffer(self, slot: impl Into<Slot>, data: &'a [impl NoUninit]) -> Self {
        self.with(slot.into(), Bytes::ReadOnly(cast_slice(data)), None)
    }

    /// Binds a buffer that the shader may write.
    pub fn buffer_mut(self, slot: impl Into<Slot>, data: &'a mut [impl Pod]) -> Self {
        self.with(slot.into(), Bytes::Writable(cast_slice_mut(data)), None)
    }

    /// Binds an image that the shader only reads or samples.
    pub fn image(self, slot: impl Into<Slot>, data: &'a [impl NoUninit], texels: Texels) -> Self {
        self.with(slot.into(), Bytes::ReadOnly(cast_slice(data)), Some(texels))
    }

    /// Binds an image that the shader may write.
    pub fn image_mut(
        self,
        slot: impl Into<Slot>,
        data: &'a mut [impl Pod],
        texels: Texels,
    ) -> Self {
        self.with(slot.into(), Bytes::Writable(cast_slice_mut(data)), Some(texels))
    }

    fn with(mut self, slot: Slot, bytes: Bytes<'a>, texels: Option<Texels>) -> Self {
        self.dispatch.resources.push(Resource { slot, bytes, texels });
        self
    }

    /// Sets a sampler, or that of a combined image. The default is linear and clamped.
    pub fn sampler(mut self, slot: impl Into<Slot>, sampler: Sampler) -> Self {
        self.dispatch.samplers.push((slot.into(), sampler));
        self
    }

    /// Sets the push constants. [`std::slice::from_ref`] makes a slice of one struct.
    pub fn push(mut self, data: &'a [impl NoUninit]) -> Self {
        self.dispatch.push = cast_slice(data);
        self
    }

    /// Makes the buffer reference at `pointer` lead into the buffer at `target`, which may be a slot
    /// that the shader does not declare.
    ///
    /// The 64 bits at `pointer` are a byte offset into the target. The target's address is added to
    /// them for each dispatch, and taken out again afterwards. A write through a reference to a
    /// buffer that is not bound as mutable is dropped.
    pub fn address(mut self, pointer: Pointer, target: impl Into<Slot>) -> Self {
        self.addresses.push((pointer, target.into()));
        self
    }

    /// Hands the text of each `debugPrintfEXT` to `print`, which any thread may call. By default
    /// each goes to standard output as a line.
    pub fn print(self, print: &'a (dyn Fn(&str) + Sync)) -> Self {
        Self { print, ..self }
    }

    /// The contents of a slot, for reading a result between dispatches.
    pub fn bytes(&self, slot: impl Into<Slot>) -> Option<&[u8]> {
        Some(&self.dispatch.resources[self.dispatch.position(slot.into())?].bytes)
    }

    /// The contents of a slot that is bound as mutable, for changing an input between dispatches.
    pub fn bytes_mut(&mut self, slot: impl Into<Slot>) -> Option<&mut [u8]> {
        let position = self.dispatch.position(slot.into())?;
        writable(&mut self.dispatch.resources[position])
    }

    /// Lends validated bindings to a back end, with all addresses in place.
    pub(super) fn lend<T>(
        &mut self,
        groups: [u32; 3],
        run: impl FnOnce(&mut Dispatch<'_>, &(dyn Fn(&str) + Sync)) -> T,
    ) -> T {
        self.dispatch.groups = groups;
        if self.addresses.is_empty() {
            return run(&mut self.dispatch, self.print);
        }
        // The push constants are shared with the caller, so their addresses go into a copy.
        let mut push = self.dispatch.push.to_vec();
        self.relocate(&mut push, u64::wrapping_add);
        let resources = self.dispatch.resources.iter_mut().map(|resource| {
            let bytes = match &mut resource.bytes {
                Bytes::ReadOnly(bytes) => Bytes::ReadOnly(bytes),
                Bytes::Writable(bytes) => Bytes::Writable(bytes),
            };
            Resource { slot: resource.slot, bytes, texels: resource.texels }
        });
        let (resources, samplers) = (resources.collect(), self.dispatch.samplers.clone());
        let result = run(&mut Dispatch { groups, resources, samplers, push: &push }, self.print);
        self.relocate(&mut push, u64::wrapping_sub);
        result
    }

    /// Combines each pointer with the address of its target.
    fn relocate(&mut self, push: &mut [u8], combine: fn(u64, u64) -> u64) {
        let positions = self.dispatch.resources.iter().map(|resource| resource.slot).zip(0..);
        let positions: rustc_hash::FxHashMap<Slot, usize> = positions.collect();
        for &(pointer, target) in &self.addresses {
            let bytes = match pointer {
                Pointer::Push(offset) => &mut push[offset..],
                Pointer::Buffer(slot, offset) => {
                    let holder = writable(&mut self.dispatch.resources[positions[&slot]]);
                    &mut holder.expect("the holder was validated")[offset..]
                }
            };
            let bytes = bytes.first_chunk_mut().expect("the offset was validated");
            let address = dispatch::address(positions[&target]);
            *bytes = combine(u64::from_ne_bytes(*bytes), address).to_ne_bytes();
        }
    }
}

fn writable<'a>(resource: &'a mut Resource<'_>) -> Option<&'a mut [u8]> {
    match &mut resource.bytes {
        Bytes::ReadOnly(_) => None,
        Bytes::Writable(bytes) => Some(bytes),
    }
}
