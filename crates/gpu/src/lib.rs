//! Runs pixel kernels and compute shaders on Vulkan, which is loaded at run time.
//!
//! For pixel kernels there are three layers, and a host may stop at any of them:
//!
//! 1. A [`Shader`] is a kernel as SPIR-V, with a [`Layout`] that says how to bind and dispatch it.
//!    Making one needs no device.
//! 2. A [`GpuKernel`] is that shader's pipeline on some [`Device`]. It records commands, but never
//!    allocates, submits or waits. It leaves those to a [`Recorder`], so that a host such as
//!    VapourSynth can keep its own device, queues and memory.
//! 3. A [`Gpu`] is a device that this crate opens itself, for programs with no Vulkan code of their
//!    own. Each of its [`Session`]s is a recorder.
//!
//! A [`ComputeShader`] is a user's shader on a [`Gpu`], with guards that keep it inside its memory.
//! A [`GridKernel`] is a pass of a file of hooks, which any [`Recorder`] can take.

mod compute;
mod device;
mod emit;
mod grid;
mod kernel;
mod pace;
mod pipeline;
mod recorder;
mod shader;
mod standalone;
mod turnstile;

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use ash::vk;

pub use compute::{Binding, ComputeShader, Failure, Interface};
pub use device::{Device, Handles};
pub use grid::GridKernel;
pub use kernel::{GpuKernel, Job};
pub use recorder::{Batch, Buffer, Recorder, Surface};
pub use shader::{ArrayBuffer, Layout, ROW_ALIGNMENT, Shader, Traits, passes};
pub use standalone::{Context, Download, Gpu, Session};
pub use turnstile::{Turn, Turnstile};

/// Vulkan is missing, or the device failed or cannot do what was asked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(pub String);

impl Error {
    /// Returns a function that turns Vulkan's code for a failure to do `action` into an error.
    fn during(action: &'static str) -> impl Fn(vk::Result) -> Self {
        move |result| {
            let cause = match result {
                vk::Result::ERROR_DEVICE_LOST => "the device was lost".into(),
                vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => "the device is out of memory".into(),
                vk::Result::ERROR_OUT_OF_HOST_MEMORY => "the host is out of memory".into(),
                vk::Result::ERROR_INCOMPATIBLE_DRIVER => "no driver is installed".into(),
                _ => format!("{result} ({})", result.as_raw()),
            };
            Self(format!("Vulkan could not {action}: {cause}"))
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Locks data that a panic cannot leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
