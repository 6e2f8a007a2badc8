//! A device of our own, for programs that have no Vulkan code themselves.

mod loader;
mod memory;
mod owner;
mod session;

use std::sync::{Arc, Mutex};

use ash::vk;

use self::owner::{Features, Owner};
use self::session::Resources;
pub use self::session::{Download, Session};
use crate::{Device, Error, Handles, Turnstile, lock};

/// A Vulkan device with one compute queue. Many threads may use it at once.
pub struct Gpu {
    /// What finished sessions left for later ones.
    idle: Mutex<Vec<Resources>>,
    turnstile: Turnstile,
    queue: Mutex<vk::Queue>,
    queue_family: u32,
    memory: vk::PhysicalDeviceMemoryProperties,
    device: Arc<Device>,
}

impl Gpu {
    /// Opens the device at this position in the driver's list, or else the most powerful.
    pub fn open(index: Option<usize>) -> Result<Self, Error> {
        Self::new(loader::load()?, index, Features::OfKernels)
    }

    /// Like [`Self::open`], but with every feature of Vulkan 1.2 that the device has, for the
    /// shaders that [`Self::compute`] is given.
    pub fn open_with_all_features(index: Option<usize>) -> Result<Self, Error> {
        Self::new(loader::load()?, index, Features::All)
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
        Self::new(entry, index, Features::OfKernels)
    }

    fn new(entry: ash::Entry, index: Option<usize>, features: Features) -> Result<Self, Error> {
        let mut owner = Owner::new(entry)?;
        let (physical_device, queue_family) = owner.choose(index)?;
        let device = owner.create_device(physical_device, queue_family, features)?;
        let get_instance_proc_addr = owner.entry.static_fn().get_instance_proc_addr;
        let instance = owner.instance.handle();
        let handles = Handles { get_instance_proc_addr, instance, physical_device, device };
        // SAFETY: the device was made with what `Device` needs and with this queue, and its owner
        // goes with it.
        unsafe {
            let memory = owner.instance.get_physical_device_memory_properties(physical_device);
            let device = Device::new(handles, Some(Box::new(owner)))?;
            let queue = Mutex::new(device.raw.get_device_queue(queue_family, 0));
            Ok(Self {
                idle: Mutex::default(),
                turnstile: Turnstile::default(),
                queue,
                queue_family,
                memory,
                device,
            })
        }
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
