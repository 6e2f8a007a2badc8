//! Bindings to VapourSynth's Vulkan device and its *exec pools*, which hand out command buffers. No
//! published crate covers these.
//!
//! VapourSynth's table of GPU functions has no version, and its entries have moved between
//! releases. So it is used only on releases where it is known to match the declaration here.

mod recording;

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::sync::Arc;

use raddle::pixel::vulkan::{self, Device, Handles, Turnstile, vk};
use vapoursynth4_sys::{VSCore, VSFrame, VSVideoFormat};

use self::recording::Recording;
use super::{Core, Frame, Info, NewFrame, Result, api, api43};

const KNOWN_RELEASES: [&str; 2] = ["R80", "R81"];
/// Setting this environment variable to 1 allows any release.
const OVERRIDE: &str = "RADDLE_TRUST_CORE";

/// An entry that is never called.
type Unused = *const c_void;
type Opaque = *mut c_void;

/// `VSVULKANAPI`, as far as its last entry that is used.
#[repr(C)]
#[expect(non_snake_case, reason = "the names are the header's")]
struct Table {
    enumerateVulkanDevices:
        unsafe extern "system" fn(*mut ListEntry, c_int, *mut c_char, c_int) -> c_int,
    setVulkanDevice: unsafe extern "system" fn(*mut VSCore, c_int, *mut c_char, c_int) -> c_int,
    getVulkanCoreInfo:
        unsafe extern "system" fn(*mut VSCore, *mut CoreInfo, *mut c_char, c_int) -> c_int,
    setMaxVRAMUse: Unused,
    getVulkanHandles:
        unsafe extern "system" fn(*mut VSCore, *mut CoreHandles, *mut c_char, c_int) -> c_int,
    getVulkanFunctions: Unused,
    lockVulkanQueue: Unused,
    unlockVulkanQueue: Unused,
    newGPUVideoFrame: unsafe extern "system" fn(
        *const VSVideoFormat,
        c_int,
        c_int,
        *const VSFrame,
        *mut VSCore,
    ) -> *mut VSFrame,
    getGPUPlane: unsafe extern "system" fn(*const VSFrame, c_int, *mut PlaneInfo) -> c_int,
    setGPUPlaneProducer: Unused,
    createGPUTimeline: Unused,
    freeGPUTimeline: Unused,
    addGPUTimelineRef: Unused,
    getGPUTimelineSemaphore: Unused,
    gpuTimelineWaitValue: Unused,
    createGPUBuffer: unsafe extern "system" fn(
        *mut VSCore,
        u64,
        vk::BufferUsageFlags,
        vk::MemoryPropertyFlags,
        vk::MemoryPropertyFlags,
        *mut BufferInfo,
        *mut c_char,
        c_int,
    ) -> Opaque,
    destroyGPUBuffer: unsafe extern "system" fn(Opaque),
    allocateGPUMemory: Unused,
    freeGPUMemory: Unused,
    reserveGPUMemory: Unused,
    updateGPUMemoryReservation: Unused,
    releaseGPUMemoryReservation: Unused,
    compileGPUShader: Unused,
    getGPUShaderCode: Unused,
    freeGPUShader: Unused,
    createGPUExecPool: unsafe extern "system" fn(*mut VSCore, c_int, *mut c_char, c_int) -> Opaque,
    freeGPUExecPool: unsafe extern "system" fn(Opaque),
    gpuExecPoolWaitIdle: Unused,
    gpuExecWaitValue: unsafe extern "system" fn(Opaque, u64, *mut c_char, c_int) -> c_int,
    gpuExecPoolTimeline: Unused,
    gpuExecAcquire: unsafe extern "system" fn(Opaque, *mut c_char, c_int) -> Opaque,
    gpuExecCommandBuffer: unsafe extern "system" fn(Opaque) -> vk::CommandBuffer,
    gpuExecReadsFrame: unsafe extern "system" fn(Opaque, *const VSFrame),
    gpuExecWritesPlane: unsafe extern "system" fn(Opaque, *mut VSFrame, c_int),
    gpuExecUsesBuffer: unsafe extern "system" fn(Opaque, Opaque),
    gpuExecUsesMemory: Unused,
    gpuExecRetain: Unused,
    gpuExecSubmit: unsafe extern "system" fn(Opaque, *mut u64, *mut c_char, c_int) -> c_int,
    gpuExecAbandon: unsafe extern "system" fn(Opaque),
}

#[repr(C)]
struct CoreHandles {
    instance: vk::Instance,
    physical_device: vk::PhysicalDevice,
    device: vk::Device,
    get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    queues: [u32; 4],
}

#[repr(C)]
struct PlaneInfo {
    buffer: vk::Buffer,
    bytes: u64,
    ready: [u64; 2],
}

#[repr(C)]
struct BufferInfo {
    buffer: vk::Buffer,
    address: u64,
    mapped: *mut u32,
    bytes: u64,
    flags: u32,
}

#[repr(C)]
struct CoreInfo {
    name: [c_char; 256],
    memory: [i64; 4],
    uuid: [u8; 16],
    rest: [u32; 7],
}

#[repr(C)]
struct ListEntry {
    name: [c_char; 256],
    version_and_type: [u32; 2],
    memory: i64,
    usable: c_int,
    reason: [c_char; 256],
    uuid: [u8; 16],
    rest: [u32; 4],
}

/// Calls a function that takes a buffer for an error message. If `failed` holds for its result,
/// that message is the error.
fn checked<T>(
    call: impl FnOnce(*mut c_char, c_int) -> T,
    failed: impl FnOnce(&T) -> bool,
) -> Result<T, vulkan::Error> {
    let mut message = [0u8; 512];
    let result = call(message.as_mut_ptr().cast(), message.len() as c_int - 1);
    if !failed(&result) {
        return Ok(result);
    }
    let message = CStr::from_bytes_until_nul(&message).unwrap_or_default();
    Err(vulkan::Error(message.to_string_lossy().into_owned()))
}

/// Access to the GPU functions of a core.
#[derive(Clone, Copy)]
pub(crate) struct Vulkan {
    table: &'static Table,
    core: Core,
}

impl Vulkan {
    pub(crate) fn of(core: Core) -> Result<Self> {
        let api43 = api43().ok_or("the GPU needs VapourSynth R80 or later")?;
        let mut info = MaybeUninit::uninit();
        // SAFETY: VapourSynth fills in `info`, whose text it keeps.
        let text = unsafe {
            (api().getCoreInfo)(core.0, info.as_mut_ptr());
            CStr::from_ptr(info.assume_init().version_string).to_string_lossy()
        };
        let release =
            text.lines().find_map(|line| line.trim().strip_prefix("Core ")).unwrap_or("?");
        if !KNOWN_RELEASES.contains(&release)
            && std::env::var_os(OVERRIDE).is_none_or(|value| value != "1")
        {
            return Err(format!(
                "this build knows the GPU interface of VapourSynth {}, but not of {release}; \
                 upgrade Raddle, or set {OVERRIDE}=1 to try anyway",
                KNOWN_RELEASES.join(" and ")
            )
            .into());
        }
        // SAFETY: the table is static, and this release lays it out as declared.
        Ok(Self { table: unsafe { &*(api43.getVulkanAPI)().cast() }, core })
    }

    /// Makes VapourSynth use the device with this number. It fails if another is already in use.
    pub(crate) fn select_device(self, number: c_int) -> Result<()> {
        const MOST_DEVICES: usize = 64;
        let table = self.table;
        let core = self.core.0;
        // SAFETY: each call gets room for what it writes, and only that is read.
        unsafe {
            let Err(refusal) = checked(
                |text, size| (table.setVulkanDevice)(core, number, text, size),
                |&status| status != 0,
            ) else {
                return Ok(());
            };
            // A refusal is harmless if the device in use is the one that was asked for.
            let mut list: Vec<ListEntry> = Vec::with_capacity(MOST_DEVICES);
            let fill = |text, size| {
                (table.enumerateVulkanDevices)(list.as_mut_ptr(), MOST_DEVICES as c_int, text, size)
            };
            let count = checked(fill, |&count| count < 0)?;
            list.set_len(MOST_DEVICES.min(count as usize));
            let wanted =
                list.get(number as usize).ok_or_else(|| format!("there is no device {number}"))?;
            let mut info = MaybeUninit::<CoreInfo>::uninit();
            checked(
                |text, size| (table.getVulkanCoreInfo)(core, info.as_mut_ptr(), text, size),
                |&status| status != 0,
            )?;
            if info.assume_init().uuid == wanted.uuid { Ok(()) } else { Err(refusal.into()) }
        }
    }

    /// VapourSynth's device. Any object made on it must be destroyed no later than its filter.
    pub(crate) fn device(self) -> Result<Arc<Device>> {
        let mut handles = MaybeUninit::<CoreHandles>::uninit();
        // SAFETY: VapourSynth fills in `handles` when it reports success. It makes its device with
        // Vulkan 1.4 and the features that kernels need, and keeps it as long as it has filters.
        unsafe {
            let get = |text, size| {
                (self.table.getVulkanHandles)(self.core.0, handles.as_mut_ptr(), text, size)
            };
            checked(get, |&status| status != 0)?;
            let CoreHandles { instance, physical_device, device, get_instance_proc_addr, .. } =
                handles.assume_init();
            Ok(Device::borrow(Handles {
                get_instance_proc_addr,
                instance,
                physical_device,
                device,
            })?)
        }
    }
}

/// The exec pool of one filter. Dropping it waits for all work that was submitted.
pub(crate) struct Pool {
    raw: Opaque,
    vulkan: Vulkan,
    device: Arc<Device>,
    turnstile: Turnstile,
}

// SAFETY: a pool is made to be used by all of VapourSynth's threads at once.
unsafe impl Send for Pool {}
// SAFETY: as above.
unsafe impl Sync for Pool {}

impl Pool {
    pub(crate) fn new(vulkan: Vulkan, device: &Arc<Device>) -> Result<Self> {
        const COMPUTE_QUEUE: c_int = 0;
        // SAFETY: the core is alive.
        let create = |text, size| unsafe {
            (vulkan.table.createGPUExecPool)(vulkan.core.0, COMPUTE_QUEUE, text, size)
        };
        let raw = checked(create, |pool| pool.is_null())?;
        Ok(Self { raw, vulkan, device: device.clone(), turnstile: Turnstile::default() })
    }

    /// Like [`NewFrame::new`], but always on the GPU.
    pub(crate) fn new_frame(
        &self,
        info: &Info,
        sources: [Option<&Frame>; 3],
        like: &Frame,
    ) -> Result<NewFrame> {
        let Vulkan { table, core } = self.vulkan;
        if sources.iter().any(Option::is_some) {
            return NewFrame::new(core, info, sources, like);
        }
        // SAFETY: the format and size are a clip's, and `like` is alive.
        let frame = unsafe {
            (table.newGPUVideoFrame)(&info.0.format, info.0.width, info.0.height, like.0, core.0)
        };
        Ok(NewFrame { frame: Frame::from_raw(frame)?, own: info.new_planes(sources) })
    }

    /// Begins a recording. The kernels that go into it must outlive the pool.
    pub(crate) fn record(&self) -> Result<Recording<'_>> {
        Ok(Recording::new(self)?)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: recordings borrow the pool, so none is left.
        unsafe { (self.vulkan.table.freeGPUExecPool)(self.raw) }
    }
}
