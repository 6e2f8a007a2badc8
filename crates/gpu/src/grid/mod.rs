//! Runs a shader on a canvas, such as a pass of a file of hooks, as a compute pipeline over storage buffers.
//!
//! The shader has been legalized as for the JIT, so its textures are planes and it samples them itself. It then
//! needs no more of a device than a pixel kernel does, and `lower` keeps each access inside its buffer.

mod lower;
mod subgroups;

use std::sync::Arc;

use raddle_ir::PixelOp;
use raddle_ir::compute::{self, ComputeKernel};
use raddle_ir::dispatch::{Refusal, SUBGROUP_SIZE};
use raddle_ir::kernel::Size;
use raddle_opt::MathTarget;
use raddle_opt::legalize::{Address, CanvasKernel};
use raddle_opt::pipeline::kernel::{PREPARE, PixelKernel};

use crate::pipeline::{Pipeline, bytes_of};
use crate::shader::most_work;
use crate::{Batch, Buffer, Device, Error, Failure, GpuKernel, Layout, Recorder};

/// A shader on a canvas, compiled by a device's driver.
pub struct GridKernel {
    /// To this, each workgroup is one invocation, which lets it cut a dispatch into short submissions.
    kernel: Arc<GpuKernel>,
    device: Arc<Device>,
    groups: [u32; 2],
    /// Its buffers and their lengths. The constant arrays and the status follow, if it has them.
    buffers: Vec<(compute::Buffer, u64)>,
    table: Vec<u32>,
    traps: bool,
}

fn refusal(what: impl Into<String>) -> Failure {
    Refusal { what: what.into(), line: None }.into()
}

impl GridKernel {
    /// Compiles `kernel` for planes at these addresses. `length` gives the bytes of each of its buffers.
    pub fn new(
        device: &Arc<Device>,
        kernel: &CanvasKernel,
        inputs: &[Address],
        outputs: &[Address],
        length: &dyn Fn(compute::Buffer) -> usize,
    ) -> Result<Self, Failure> {
        let needs_whole_subgroups = kernel.has_subgroup_functions();
        let (ComputeKernel { kernel, grid }, groups) = kernel.to_grid(inputs, outputs);
        let buffers: Vec<_> =
            grid.buffers.iter().map(|&buffer| (buffer, length(buffer) as u64)).collect();
        let (limits, name) = (&device.limits, device.name());
        let most_invocations =
            limits.max_compute_work_group_invocations.min(limits.max_compute_work_group_size[0]);
        let excesses = [
            (grid.invocations() > most_invocations, "workgroups"),
            (grid.shared_bytes > limits.max_compute_shared_memory_size, "shared memory"),
            (
                groups
                    .iter()
                    .zip(limits.max_compute_work_group_count)
                    .any(|(&count, most)| count > most),
                "a grid",
            ),
            (buffers.iter().any(|buffer| buffer.1 > device.most_bound_bytes()), "a picture"),
        ];
        if let Some((_, what)) = excesses.iter().find(|excess| excess.0) {
            return Err(refusal(format!("{what} too large for {name}")));
        } else if needs_whole_subgroups && device.subgroup_size < SUBGROUP_SIZE {
            return Err(refusal(format!(
                "subgroup functions, for which {name} lacks subgroups of {SUBGROUP_SIZE}"
            )));
        }

        let math = MathTarget::Vulkan { ieee_division: device.traits.ieee_division };
        let size = Size { width: grid.invocations(), height: groups[0] };
        let kernel = PixelKernel::new(kernel, Some(size), math).after(&PREPARE);
        let traps = kernel.pixel_ops().any(|op| matches!(op, PixelOp::Trap(_)));
        let work = most_work(&kernel, Some(size)) * f64::from(grid.invocations());
        let lengths: Vec<_> = buffers.iter().map(|buffer| buffer.1 as u32).collect();
        let module = lower::lower(kernel, &grid, &lengths, traps, device).map_err(refusal)?;
        let words = raddle_spv::write(&module, &raddle_spv::Options::vulkan(2));
        let words = words.map_err(|error| refusal(format!("what SPIR-V cannot hold: {error}")))?;

        let layout = Layout {
            planes: Vec::new(),
            uniforms: 0,
            size: None,
            group: [1, 1],
            work,
            lanes: 1,
            scatters: false,
            traps,
            arrays: None,
        };
        let bindings = buffers.len() as u32 + u32::from(!grid.table.is_empty()) + u32::from(traps);
        // SAFETY: `lower` has declared just these buffers and constants, and the limits have been checked.
        let pipeline =
            unsafe { Pipeline::over_buffers(device, &words, bindings, layout.parameters()) }?;
        let kernel = GpuKernel::from_parts(pipeline, layout);
        Ok(Self { kernel, device: device.clone(), groups, buffers, table: grid.table, traps })
    }

    /// Records a run after all earlier commands, and [flushes](Recorder::flush) whenever `batch` holds enough work.
    ///
    /// # Panics
    /// If the recorder's device is another, or a buffer is shorter than the kernel was made for.
    pub fn record<'a>(
        &self,
        recorder: &mut dyn Recorder<'a>,
        batch: &mut Batch<'a>,
        buffer: &dyn Fn(compute::Buffer) -> Buffer<'a>,
    ) -> Result<(), Error> {
        let whole_words =
            |&(name, bytes): &(_, u64)| buffer(name).part(0, bytes.max(1).next_multiple_of(4));
        let mut buffers: Vec<_> = self.buffers.iter().map(whole_words).collect();
        if !self.table.is_empty() {
            buffers.push(self.device.upload(recorder, &bytes_of(&self.table))?);
        }
        if self.traps {
            buffers.push(recorder.status()?);
        }
        recorder.retain(&self.kernel);
        // SAFETY: the buffers are those of the pipeline, and have the lengths that the shader keeps to.
        unsafe {
            self.kernel.dispatch_all(
                recorder,
                batch,
                &buffers,
                &mut [0; Layout::FIRST_STRIDE],
                self.groups,
                true,
            )
        }
    }
}
