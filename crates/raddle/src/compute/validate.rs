//! Holds bindings against a shader's interface, so that a mistake is named before anything runs.
//! The back ends are safe without this, but would quietly read zeros.

use raddle_ir::dispatch::{Bytes, MAX_GROUPS, MAX_RESOURCE_BYTES, Resource, Slot, Texels};
use raddle_ir::order::sort;
use raddle_ir::spirv::Dim;

use super::interface::{Descriptor, ImageKind, Kind};
use super::{Bindings, Error, Pointer, Program};
use crate::reflect::DescriptorType;

impl Program {
    /// Checks that a dispatch of `groups` on `bindings` suits the shader, as each dispatch does.
    pub fn validate(&self, groups: [u32; 3], bindings: &Bindings<'_>) -> Result<(), Error> {
        if groups.iter().any(|&count| count > MAX_GROUPS) {
            return Err(Error::arguments(format!("an axis has at most {MAX_GROUPS} workgroups")));
        }
        let dispatch = &bindings.dispatch;
        for (position, resource) in dispatch.resources.iter().enumerate() {
            let slot = resource.slot;
            if dispatch.position(slot) != Some(position) {
                return Err(Error::arguments(format!("slot {slot} is bound twice")));
            }
            let bytes = resource.bytes.len();
            if bytes > MAX_RESOURCE_BYTES {
                return Err(Error::arguments(format!(
                    "slot {slot} is given {bytes} bytes, but the most is {MAX_RESOURCE_BYTES}"
                )));
            }
            let is_target = || bindings.addresses.iter().any(|&(_, target)| target == slot);
            match self.descriptor(slot) {
                Some(descriptor) => check_resource(descriptor, resource)
                    .map_err(|fault| self.mismatch(descriptor, &fault))?,
                None if is_target() => {}
                None => return Err(self.undeclared(slot)),
            }
        }
        let mut needed =
            self.descriptors().iter().filter(|it| it.is_used && it.kind != Kind::Sampler);
        if let Some(unbound) = needed.find(|it| dispatch.position(it.slot).is_none()) {
            return Err(self.mismatch(unbound, "is used, but nothing is bound there"));
        }
        self.check_samplers(bindings)?;
        self.check_push(dispatch.push.len())?;
        check_addresses(bindings).map_err(Error::arguments)
    }

    fn check_samplers(&self, bindings: &Bindings<'_>) -> Result<(), Error> {
        let samplers = &bindings.dispatch.samplers;
        for (position, &(slot, _)) in samplers.iter().enumerate() {
            let descriptor = self.descriptor(slot).ok_or_else(|| self.undeclared(slot))?;
            let kinds = [DescriptorType::Sampler, DescriptorType::CombinedImageSampler];
            if !kinds.contains(&descriptor.descriptor_type) {
                return Err(self.mismatch(descriptor, "takes no sampler"));
            }
            if samplers[..position].iter().any(|earlier| earlier.0 == slot) {
                return Err(Error::arguments(format!("slot {slot} is given two samplers")));
            }
        }
        Ok(())
    }

    fn check_push(&self, given: usize) -> Result<(), Error> {
        match &self.interface().push {
            Some(push) if push.bytes > given as u64 => {
                let given = if given == 0 { "none".into() } else { format!("only {given}") };
                let text =
                    format!("the push constants take {} bytes, but {given} are given", push.bytes);
                Err(Error::Arguments(self.problem(push.line, text)))
            }
            None if given > 0 && !self.interface().declares_push => {
                Err(Error::arguments("push constants are given, but the shader has none"))
            }
            _ => Ok(()),
        }
    }

    fn mismatch(&self, descriptor: &Descriptor, fault: &str) -> Error {
        Error::Arguments(self.problem(descriptor.line, format!("{descriptor} {fault}")))
    }

    fn undeclared(&self, slot: Slot) -> Error {
        let list = self.descriptors().iter().map(Descriptor::to_string);
        Error::arguments(format!(
            "the shader has no slot {slot}; it has {}",
            list.reduce(|list, next| list + ", " + &next).as_deref().unwrap_or("none")
        ))
    }
}

/// The error completes a sentence that starts with the descriptor.
fn check_resource(descriptor: &Descriptor, resource: &Resource<'_>) -> Result<(), String> {
    let bytes = resource.bytes.len();
    match (descriptor.kind, resource.texels) {
        (Kind::Buffer { least_bytes }, None)
            if descriptor.is_used && least_bytes > bytes as u64 =>
        {
            Err(format!("needs {least_bytes} bytes for its block, but is given only {bytes}"))
        }
        (Kind::Buffer { .. }, None) => Ok(()),
        (Kind::Image(kind), Some(texels)) => check_image(kind, texels, bytes),
        (_, Some(_)) => Err("is given an image".into()),
        (_, None) => Err("is given a buffer".into()),
    }?;
    match resource.bytes {
        Bytes::ReadOnly(_) if descriptor.is_written => {
            Err("is written by the shader, so it must be bound as mutable".into())
        }
        _ => Ok(()),
    }
}

fn check_image(
    kind: ImageKind,
    Texels { size, format }: Texels,
    bytes: usize,
) -> Result<(), String> {
    let [width, height, depth] = size;
    let given = || format!("{width}x{height}x{depth} texels");
    if !(1..=4).contains(&format.channels) {
        return Err(format!("is given {} channels, but an image has 1 to 4", format.channels));
    }
    if size.contains(&0) {
        return Err(format!("cannot be empty, but is given {}", given()));
    }
    if size[kind.coordinates..].iter().any(|&length| length > 1) {
        return Err(format!("is {}-dimensional, but is given {}", kind.coordinates, given()));
    }
    let is_cube = width == height && (depth == 6 || kind.declared.arrayed && depth % 6 == 0);
    if kind.declared.dim == Dim::DimCube && !is_cube {
        return Err(format!("takes 6 square faces for each cube, but is given {}", given()));
    }
    let needed = size.iter().fold(u128::from(format.bytes()), |all, &side| all * u128::from(side));
    if needed != bytes as u128 {
        return Err(format!("is given {bytes} bytes, but {} of {format} take {needed}", given()));
    }
    match kind.format {
        Some(declared) if declared != format => {
            Err(format!("has the format {declared}, but is given {format}"))
        }
        _ if kind.numbers() != format.channel.numbers() => {
            Err(format!("holds {}, but is given {format}", kind.numbers()))
        }
        _ => Ok(()),
    }
}

fn check_addresses(bindings: &Bindings<'_>) -> Result<(), String> {
    let dispatch = &bindings.dispatch;
    let buffer = |slot| {
        let found = dispatch.position(slot).map(|position| &dispatch.resources[position]);
        let found = found.filter(|resource| resource.texels.is_none());
        found.ok_or_else(|| format!("an address names slot {slot}, where no buffer is bound"))
    };
    let mut pointers = Vec::new();
    for &(pointer, target) in &bindings.addresses {
        buffer(target)?;
        let (holder, offset, bytes) = match pointer {
            Pointer::Push(offset) => (None, offset, dispatch.push.len()),
            Pointer::Buffer(slot, offset) => match &buffer(slot)?.bytes {
                Bytes::Writable(bytes) => (Some(slot), offset, bytes.len()),
                Bytes::ReadOnly(_) => {
                    return Err(format!("slot {slot} gets an address, so it must be mutable"));
                }
            },
        };
        if bytes.saturating_sub(offset) < size_of::<u64>() {
            return Err(format!("an address at {pointer} does not fit in its {bytes} bytes"));
        }
        pointers.push((holder, offset, pointer));
    }
    sort(&mut pointers);
    match pointers.array_windows().find(|[a, b]| a.0 == b.0 && b.1 - a.1 < size_of::<u64>()) {
        Some([a, b]) => Err(format!("the addresses at {} and at {} overlap", a.2, b.2)),
        None => Ok(()),
    }
}
