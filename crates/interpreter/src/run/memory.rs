//! Follows access chains, loads and stores. Each scalar is tested against the end of its memory.

use raddle_ir::dispatch::{Bytes, Dispatch, MAX_RESOURCE_BYTES, Resource};
use raddle_ir::layout::scalar_size;
use raddle_ir::{Scalar, eval};

use super::Registers;
use super::image::Descriptor;
use crate::program::{Address, Atomic, Field, Index, IndexRange, LANES, Lanes, Program, Space};

/// An offset that is outside every buffer, and stays so when that of a member is added.
pub(super) const OUTSIDE: u32 = MAX_RESOURCE_BYTES as u32 + 1;

/// All that a workgroup can reach, besides its registers.
pub(crate) struct Memory<'a, 'd> {
    pub(super) resources: &'a mut [Resource<'d>],
    pub(super) descriptors: Vec<Descriptor>,
    pub(super) shared: Vec<u8>,
    push: &'d [u8],
}

/// The pointer at the end of an access chain, in each lane.
pub(super) fn follow(registers: &Registers, address: &Address) -> Lanes {
    let base = &registers[address.base];
    let mut offsets = base.map(|pointer| (pointer as u32).wrapping_add(address.offset));
    let mut is_outside = [false; LANES];
    for &Index { register, scalar, stride, range } in &address.indices {
        let values = &registers[register];
        let elements = match range {
            IndexRange::Clamped(count) => values.map(|it| it.min(u64::from(count) - 1) as u32),
            IndexRange::Wrapping(_) if scalar.is_signed() => {
                values.map(|it| eval::to_i64(it, scalar) as u32)
            }
            IndexRange::Wrapping(_) => values.map(|it| it as u32),
            IndexRange::Open => {
                for lane in 0..LANES {
                    let distance = values[lane].min(u32::MAX.into()) * u64::from(stride);
                    is_outside[lane] |= u64::from(offsets[lane]) + distance >= OUTSIDE.into();
                }
                values.map(|it| it as u32)
            }
        };
        for lane in 0..LANES {
            offsets[lane] = offsets[lane].wrapping_add(elements[lane].wrapping_mul(stride));
        }
    }
    std::array::from_fn(|lane| {
        let offset = if is_outside[lane] { OUTSIDE } else { offsets[lane] };
        base[lane] >> 32 << 32 | u64::from(offset)
    })
}

impl Field {
    /// Where it lies in the memory that `pointer` points into.
    pub(crate) fn offset_from(self, pointer: u64) -> u32 {
        (pointer as u32).wrapping_add(self.offset)
    }
}

impl<'a, 'd> Memory<'a, 'd> {
    pub(super) fn new(program: &Program, dispatch: &'a mut Dispatch<'d>) -> Self {
        let descriptors = program.descriptors.iter().map(|&slot| Descriptor::new(dispatch, slot));
        Self {
            descriptors: descriptors.collect(),
            shared: vec![0; program.shared_bytes],
            push: dispatch.push,
            resources: &mut dispatch.resources,
        }
    }

    /// The buffer or the image that a pointer selects.
    pub(crate) fn resource(&self, pointer: u64) -> Option<&Resource<'d>> {
        self.resources.get(position(pointer))
    }

    /// The memory that a pointer points into.
    #[inline]
    pub(crate) fn bytes(&self, space: Space, pointer: u64) -> &[u8] {
        match space {
            Space::Registers => &[],
            Space::Shared => &self.shared,
            Space::Push => self.push,
            Space::Buffers | Space::Texels => self.resource(pointer).map_or(&[], |it| &it.bytes),
        }
    }

    /// The same, unless it cannot be written.
    #[inline]
    pub(super) fn bytes_mut(&mut self, space: Space, pointer: u64) -> &mut [u8] {
        match (space, self.resources.get_mut(position(pointer))) {
            (Space::Shared, _) => &mut self.shared,
            (
                Space::Buffers | Space::Texels,
                Some(Resource { bytes: Bytes::Writable(bytes), .. }),
            ) => bytes,
            _ => &mut [],
        }
    }

    pub(super) fn remaining(&self, space: Space, pointer: u64) -> u64 {
        self.bytes(space, pointer).len().saturating_sub(pointer as u32 as usize) as u64
    }

    pub(super) fn load(
        &self,
        registers: &mut Registers,
        space: Space,
        pointers: &Lanes,
        fields: &[Field],
    ) {
        for lane in registers.active().lanes() {
            let bytes = self.bytes(space, pointers[lane]);
            for field in fields {
                let offset = field.offset_from(pointers[lane]);
                let bits = match space {
                    Space::Registers => registers.at(offset).map(|lanes| lanes[lane]),
                    _ => read(bytes, offset, field.scalar),
                };
                registers[field.register][lane] = bits.unwrap_or(0);
            }
        }
    }

    pub(super) fn store(
        &mut self,
        registers: &mut Registers,
        space: Space,
        pointers: &Lanes,
        fields: &[Field],
    ) {
        for lane in registers.active().lanes() {
            let bytes = self.bytes_mut(space, pointers[lane]);
            for field in fields {
                let offset = field.offset_from(pointers[lane]);
                let bits = registers[field.register][lane];
                if space != Space::Registers {
                    write(bytes, offset, field.scalar, bits);
                } else if let Some(lanes) = registers.at(offset) {
                    lanes[lane] = bits;
                }
            }
        }
    }

    pub(super) fn update(&mut self, registers: &mut Registers, pointers: &Lanes, atomic: &Atomic) {
        let Atomic { address: Address { space, .. }, field, operands: [a, b], .. } = *atomic;
        for lane in registers.active().lanes() {
            let pointer = pointers[lane];
            let old = read(self.bytes(space, pointer), pointer as u32, field.scalar).unwrap_or(0);
            let new = (atomic.function)([old, registers[a][lane], registers[b][lane], 0]);
            write(self.bytes_mut(space, pointer), pointer as u32, field.scalar, new);
            registers[field.register][lane] = old;
        }
    }
}

/// The position of the resource that a pointer selects. That of a null pointer is out of range.
fn position(pointer: u64) -> usize {
    ((pointer >> 32) as usize).wrapping_sub(1)
}

#[inline]
pub(super) fn read(bytes: &[u8], offset: u32, scalar: Scalar) -> Option<u64> {
    let bytes = bytes.get(offset as usize..)?;
    let bits = match scalar_size(scalar) {
        1 => (*bytes.first()?).into(),
        2 => u16::from_le_bytes(*bytes.first_chunk()?).into(),
        4 => u32::from_le_bytes(*bytes.first_chunk()?).into(),
        _ => u64::from_le_bytes(*bytes.first_chunk()?),
    };
    Some(if scalar == Scalar::Bool { u64::from(bits != 0) } else { bits })
}

#[inline]
pub(super) fn write(bytes: &mut [u8], offset: u32, scalar: Scalar, bits: u64) {
    fn put<const N: usize>(bytes: &mut [u8], value: [u8; N]) {
        if let Some(chunk) = bytes.first_chunk_mut() {
            *chunk = value;
        }
    }
    let bytes = bytes.get_mut(offset as usize..).unwrap_or_default();
    match scalar_size(scalar) {
        1 => put(bytes, [bits as u8]),
        2 => put(bytes, (bits as u16).to_le_bytes()),
        4 => put(bytes, (bits as u32).to_le_bytes()),
        _ => put(bytes, bits.to_le_bytes()),
    }
}
