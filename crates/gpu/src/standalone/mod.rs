//! A device of our own, for programs that have no Vulkan code themselves.
//!
//! `loader` finds the library, and `instance` and `context` open a device in it with the right
//! `features`. A [`Gpu`] adds what a host would otherwise supply: a queue, memory (`memory`), images
//! (`image`) and command buffers (`session`).

mod context;
mod features;
mod image;
mod instance;
mod loader;
mod memory;
mod session;

use std::sync::{Arc, Mutex};

use ash::vk;

pub use self::context::Context;
use self::context::Purpose;
pub(crate) use self::features::Abilities;
pub(crate) use self::image::Texture;
use self::instance::Instance;
pub(crate) use self::memory::Part;
use self::session::Resources;
pub use self::session::{Download, Session};
use crate::{Device, Error, Turnstile, lock};

/// A Vulkan device with one compute queue. Many threads may use it at once.
pub struct Gpu {
    /// What finished sessions left for later ones.
    idle: Mutex<Vec<Resources>>,
    turnstile: Turnstile,
    queue: Mutex<vk::Queue>,
    pub(crate) context: Arc<Context>,
    device: Arc<Device>,
}

impl Gpu {
    /// Opens the device at this position in the driver's list, or else the most powerful.
    pub fn open(index: Option<usize>) -> Result<Self, Error> {
        Self::new(loader::load()?, index, Purpose::Kernels)
    }

    /// Like [`Self::open`], but with every feature of Vulkan 1.2 that the device has, for the
    /// shaders that [`Self::compute`] is given.
    pub fn open_with_all_features(index: Option<usize>) -> Result<Self, Error> {
        Self::new(loader::load()?, index, Purpose::Compute)
    }

    /// Like [`Self::open`], but also for a user's compute shaders. It has the features that those can
    /// use, and keeps their accesses inside buffers and images, which may slow pixel kernels.
    pub fn open_for_shaders(index: Option<usize>) -> Result<Self, Error> {
        Self::new(loader::load()?, index, Purpose::Shaders)
    }

    /// Like [`Self::open`], for a host that has loaded or linked Vulkan itself.
    ///
    /// # Safety
    /// The function behaves as Vulkan's does, for as long as this or anything made for it lives.
    pub unsafe fn open_with(
        get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
        index: Option<usize>,
    ) -> Result<Self, Error> {
        // SAFETY: the caller vouches for the function.
        let entry = unsafe { ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr }) };
        Self::new(entry, index, Purpose::Kernels)
    }

    fn new(entry: ash::Entry, index: Option<usize>, purpose: Purpose) -> Result<Self, Error> {
        let context = Arc::new(Context::new(Instance::new(entry, false)?, index, purpose)?);
        // SAFETY: the device was made with what `Device` needs, and lives as long as its context.
        let device = unsafe { Device::new(context.handles(), Some(context.clone()))? };
        // SAFETY: the device was made with this queue.
        let queue = unsafe { device.raw.get_device_queue(context.queue_family(), 0) };
        Ok(Self {
            idle: Mutex::default(),
            turnstile: Turnstile::default(),
            queue: Mutex::new(queue),
            context,
            device,
        })
    }

    /// The device, for making kernels.
    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    /// Lets `work` record commands, submit them and read the results.
    ///
    /// Three sessions run at a time and the others wait, so `work` must not start another.
    pub fn session<T, E: From<Error>>(
        &self,
        work: impl FnOnce(&mut Session<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let _turn = self.turnstile.enter();
        let idle = lock(&self.idle).pop();
        let mut resources = idle.map_or_else(|| Resources::new(self), Ok)?;
        let result = work(&mut Session::new(self, &mut resources)?)?;
        lock(&self.idle).push(resources);
        Ok(result)
    }

    /// Runs any compute shader on storage buffers, which are bindings 0 and on of set 0. This is
    /// for testing compilers.
    ///
    /// # Safety
    /// `words` is valid SPIR-V for the device and the features that it was opened with. Its entry
    /// point `main` uses no other resources, and stays inside the buffers.
    pub unsafe fn compute(
        &self,
        words: &[u32],
        buffers: &mut [&mut [u8]],
        groups: [u32; 3],
    ) -> Result<(), Error> {
        // SAFETY: the caller vouches for the module.
        self.session(|session| unsafe { session.compute(words, buffers, groups) })
    }
}
