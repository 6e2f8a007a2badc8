//! Runs a [`Program`] on Vulkan.

use raddle_gpu::{Binding, ComputeShader, Failure, Interface, vk};

use super::{Bindings, Error, Gpu, Kind, Program};
use crate::compile;

/// A [`Program`] as a pipeline on one device. Many threads may dispatch it at once.
///
/// The shader is guarded, so that it stays inside its memory and its loops end. Results that Vulkan
/// leaves open, such as the size of a subgroup or a division by 0, are the device's.
pub struct GpuProgram<'a> {
    program: Program,
    shader: ComputeShader<'a>,
}

impl<'a> GpuProgram<'a> {
    /// Compiles `program` for a device from [`Gpu::open_for_shaders`].
    pub fn new(program: &Program, gpu: &'a Gpu) -> Result<Self, Error> {
        let used = program.descriptors().iter().filter(|descriptor| descriptor.is_used);
        let bindings = used.map(|descriptor| Binding {
            slot: descriptor.slot,
            descriptor_type: vk::DescriptorType::from_raw(descriptor.descriptor_type as i32),
            image: if let Kind::Image(image) = descriptor.kind {
                Some(image.declared)
            } else {
                None
            },
        });
        let interface = Interface {
            bindings: bindings.collect(),
            push_bytes: program.interface().push.as_ref().map_or(0, |push| push.bytes),
        };
        let source = program.shader();
        let shader = compile::Error::catch(|| {
            let (module, version) = (source.module().clone(), source.options.version);
            ComputeShader::new(gpu, module, version, program.settings(), interface)
                .map_err(|failure| explain(program, failure))
        })?;
        Ok(Self { program: program.clone(), shader })
    }

    /// The program that it was compiled from.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Copies `bindings` to the device, runs so many workgroups along each axis, and copies back
    /// what is bound as mutable.
    pub fn dispatch(&self, groups: [u32; 3], bindings: &mut Bindings<'_>) -> Result<(), Error> {
        self.program.validate(groups, bindings)?;
        let result = bindings.lend(groups, |dispatch, print| self.shader.run(dispatch, print));
        result.map_err(|failure| explain(&self.program, failure))
    }
}

fn explain(program: &Program, failure: Failure) -> Error {
    match failure {
        Failure::Refused(refusal) => program.refused(refusal),
        Failure::TooManyJumps(jumps) => Error::TooManyJumps(program.too_many_jumps(jumps)),
        Failure::Device(error) => Error::Device(error.0),
    }
}
