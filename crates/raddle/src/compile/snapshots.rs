//! The points of a compilation that an observer can see.

use raddle_opt::pipeline::shader::Shader;
use raddle_opt::pipeline::{Snapshot, Subject};
use raddle_writer::passes::EntryPoint;

/// The name of each [`Snapshot`] that a compilation may show, once.
pub fn snapshot_names() -> Vec<&'static str> {
    let lists = [
        vec![Snapshot::INPUT],
        Shader::pass_names(),
        EntryPoint::pass_names(),
        #[cfg(feature = "pixel")]
        raddle_opt::pipeline::kernel::PixelKernel::pass_names(),
        #[cfg(any(feature = "jit", feature = "vulkan"))]
        raddle_opt::legalize::ComputeShader::pass_names(),
        #[cfg(feature = "vulkan")]
        raddle_gpu::passes::Compute::pass_names(),
        #[cfg(feature = "jit")]
        raddle_jit::passes::SimdKernel::pass_names(),
        #[cfg(feature = "jit")]
        vec![raddle_jit::LANE_STAGE],
    ];
    let mut names = Vec::new();
    for name in lists.into_iter().flatten() {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}
