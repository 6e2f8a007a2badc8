//! Gives the code of a compute kernel the addresses and lengths of a dispatch's buffers.

use raddle_ir::compute::Buffer;
use raddle_ir::dispatch::{Bytes, Dispatch, MAX_RESOURCE_BYTES, Slot};

use crate::frame::Reference;

/// What a load from outside a buffer reads, and what stands in for a buffer that is missing.
static ZEROS: [u64; 1] = [0];

/// The buffers of one dispatch, which stays borrowed as long as their addresses are in use.
pub(super) struct Buffers<'a> {
    /// One for each upper half of an address. The first and the last are empty.
    pub(super) references: Vec<Reference>,
    slots: Vec<Slot>,
    push: Reference,
    /// The copies that stand in for some buffers, each with the original if that is to be updated.
    copies: Vec<(Vec<u64>, Option<&'a mut [u8]>)>,
}

impl<'a> Buffers<'a> {
    /// With `has_atomics`, each buffer that can change is given the alignment that those need.
    pub(super) fn new(dispatch: &'a mut Dispatch<'_>, has_atomics: bool) -> Self {
        let empty = Reference { address: Self::zeros(), readable: 0, writable: 0 };
        let slots = dispatch.resources.iter().map(|resource| resource.slot).collect();
        let mut this = Self { references: vec![empty], slots, push: empty, copies: Vec::new() };
        this.push = this.read_only(dispatch.push);
        for resource in &mut dispatch.resources {
            let reference = match &mut resource.bytes {
                Bytes::ReadOnly(bytes) => this.read_only(bytes),
                Bytes::Writable(bytes) => this.writable(bytes, has_atomics),
            };
            this.references.push(reference);
        }
        this.references.push(empty);
        this
    }

    pub(super) fn zeros() -> u64 {
        ZEROS.as_ptr().expose_provenance() as u64
    }

    pub(super) fn get(&self, buffer: Buffer) -> Reference {
        let Buffer::Bound(slot) = buffer else { return self.push };
        let position = self.slots.iter().position(|&other| other == slot);
        self.references[position.map_or(0, |position| position + 1)]
    }

    fn read_only(&mut self, bytes: &'a [u8]) -> Reference {
        let address = match bytes.len() < size_of::<u32>() {
            true => self.copy(bytes),
            false => bytes.as_ptr().expose_provenance() as u64,
        };
        Reference { address, readable: bytes.len().min(MAX_RESOURCE_BYTES) as u32, writable: 0 }
    }

    fn writable(&mut self, bytes: &'a mut [u8], has_atomics: bool) -> Reference {
        let length = bytes.len().min(MAX_RESOURCE_BYTES) as u32;
        let is_aligned = bytes.as_ptr().cast::<u64>().is_aligned();
        let mut address = bytes.as_mut_ptr().expose_provenance() as u64;
        if bytes.len() < size_of::<u32>() || has_atomics && !is_aligned {
            address = self.copy(bytes);
            self.copies.last_mut().expect("it was just copied").1 = Some(bytes);
        }
        Reference { address, readable: length, writable: length }
    }

    /// The address of an aligned copy, which is padded to a whole number of words and has at least one.
    fn copy(&mut self, bytes: &[u8]) -> u64 {
        let mut words = vec![0_u64; bytes.len() / size_of::<u64>() + 1];
        bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        let address = words.as_mut_ptr().expose_provenance() as u64;
        self.copies.push((words, None));
        address
    }
}

impl Drop for Buffers<'_> {
    fn drop(&mut self) {
        for (words, original) in &mut self.copies {
            if let Some(original) = original {
                original.copy_from_slice(&bytemuck::cast_slice(words)[..original.len()]);
            }
        }
    }
}
