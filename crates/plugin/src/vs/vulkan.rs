//! The core's Vulkan device and its exec pools, which no published binding reaches.
//!
//! The core's table of GPU functions has no version, and its entries have moved between releases.
//! So it is used only on releases where it is known to be as declared here.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::sync::Arc;

use raddle::pixel::vulkan::{self, Buffer, Device, GpuKernel, Handles, Recorder, Surface, vk};
use vapoursynth4_sys::{VSCore, VSFrame, VSVideoFormat};

use super::{Core, Frame, Info, NewFrame, Result, api, api43};

const KNOWN_RELEASES: [&str; 2] = ["R80", "R81"];
/// Set to 1, this allows any release.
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

/// Calls a function that takes room for a message, and gives that message if `failed` says so.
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

/// The GPU side of a core.
#[derive(Clone, Copy)]
pub(crate) struct Vulkan {
    table: &'static Table,
    core: Core,
}

impl Vulkan {
    pub(crate) fn of(core: Core) -> Result<Self> {
        let api43 = api43().ok_or("the GPU needs VapourSynth R80 or later")?;
        let mut info = MaybeUninit::uninit();
        // SAFETY: the core fills in `info`, whose text it keeps.
        let text = unsafe {
            (api().getCoreInfo)(core.0, info.as_mut_ptr());
            CStr::from_ptr(info.assume_init().version_string).to_string_lossy()
        };
        let release =
            text.lines().find_map(|line| line.trim().strip_prefix("Core ")).unwrap_or("?");
        if !KNOWN_RELEASES.contains(&release)
            && std::env::var_os(OVERRIDE).is_none_or(|it| it != "1")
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

    /// Makes the core use the device with this number, unless it already uses another.
    pub(crate) fn select_device(self, number: c_int) -> Result<()> {
        const MOST_DEVICES: usize = 64;
        let (table, core) = (self.table, self.core.0);
        // SAFETY: each call gets room for what it writes, and only that is read.
        unsafe {
            let Err(refusal) = checked(
                |text, size| (table.setVulkanDevice)(core, number, text, size),
                |&it| it != 0,
            ) else {
                return Ok(());
            };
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
                |&it| it != 0,
            )?;
            if info.assume_init().uuid == wanted.uuid { Ok(()) } else { Err(refusal.into()) }
        }
    }

    /// The core's device. Whatever is made for it must go before the filter that it serves.
    pub(crate) fn device(self) -> Result<Arc<Device>> {
        let mut handles = MaybeUninit::<CoreHandles>::uninit();
        // SAFETY: the core fills in `handles` when it reports success. It makes its device with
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

/// The command buffers of one filter. Dropping it waits for all that was submitted.
pub(crate) struct Pool {
    raw: Opaque,
    vulkan: Vulkan,
    device: vk::Device,
}

// SAFETY: a pool is made to be used by all of the core's threads at once.
unsafe impl Send for Pool {}
// SAFETY: as above.
unsafe impl Sync for Pool {}

impl Pool {
    pub(crate) fn new(vulkan: Vulkan, device: &Device) -> Result<Self> {
        const COMPUTE_QUEUE: c_int = 0;
        // SAFETY: the core is alive.
        let create = |text, size| unsafe {
            (vulkan.table.createGPUExecPool)(vulkan.core.0, COMPUTE_QUEUE, text, size)
        };
        Ok(Self { raw: checked(create, |pool| pool.is_null())?, vulkan, device: device.handle() })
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
        // SAFETY: the pool is alive, and a filter holds one recording at a time on each thread.
        let acquire =
            |text, size| unsafe { (self.vulkan.table.gpuExecAcquire)(self.raw, text, size) };
        let raw = Some(checked(acquire, |context| context.is_null())?);
        Ok(Recording { raw, pool: self, status: None })
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: recordings borrow the pool, so none is left.
        unsafe { (self.vulkan.table.freeGPUExecPool)(self.raw) }
    }
}

/// Commands that are abandoned unless they are submitted. Its pointers keep it on one thread.
pub(crate) struct Recording<'a> {
    raw: Option<Opaque>,
    pool: &'a Pool,
    /// The buffer of the status word. The context does not own it, as the host reads it afterwards.
    status: Option<(Opaque, BufferInfo)>,
}

impl<'a> Recording<'a> {
    fn context(&self) -> (&'static Table, Opaque) {
        (self.pool.vulkan.table, self.raw.expect("submitting consumes the recording"))
    }

    /// Makes the commands wait for `frame` on the device, and keep it alive. Gives its planes.
    pub(crate) fn read(&self, frame: &Frame) -> [Option<Surface<'a>>; 3] {
        let (table, context) = self.context();
        // SAFETY: the context is recording on this thread, and the frame is alive.
        unsafe { (table.gpuExecReadsFrame)(context, frame.0) };
        std::array::from_fn(|plane| self.surface(frame, plane))
    }

    /// Makes later readers of a plane wait for the commands, if it is the frame's own.
    pub(crate) fn write(&self, frame: &NewFrame, plane: usize) -> Option<Surface<'a>> {
        let (table, context) = self.context();
        let surface = self.surface(&frame.frame, plane).filter(|_| frame.own[plane])?;
        // SAFETY: the context is recording on this thread, and no other frame has the plane.
        unsafe { (table.gpuExecWritesPlane)(context, frame.frame.0.cast_mut(), plane as c_int) };
        Some(surface)
    }

    fn surface(&self, frame: &Frame, plane: usize) -> Option<Surface<'a>> {
        let mut info = MaybeUninit::<PlaneInfo>::uninit();
        // SAFETY: the core fills in `info` when it reports success. Both callers declare the frame
        // to the context, which keeps the buffer ready and alive.
        unsafe {
            let found =
                (self.context().0.getGPUPlane)(frame.0, plane as c_int, info.as_mut_ptr()) == 0;
            let PlaneInfo { buffer, bytes, .. } = found.then(|| info.assume_init())?;
            Some(Surface { buffer: Buffer::new(buffer, bytes), stride: frame.layout(plane).0 })
        }
    }

    fn create_buffer(
        &self,
        bytes: u64,
        required: vk::MemoryPropertyFlags,
    ) -> Result<(Opaque, BufferInfo), vulkan::Error> {
        let Vulkan { table, core } = self.pool.vulkan;
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::TRANSFER_DST;
        let (mut info, preferred) = (MaybeUninit::uninit(), vk::MemoryPropertyFlags::empty());
        // SAFETY: the core fills in `info` when it gives a buffer.
        unsafe {
            let create = |text, size| {
                (table.createGPUBuffer)(
                    core.0,
                    bytes,
                    usage,
                    required,
                    preferred,
                    info.as_mut_ptr(),
                    text,
                    size,
                )
            };
            Ok((checked(create, |buffer| buffer.is_null())?, info.assume_init()))
        }
    }

    /// Submits the commands and returns whether a kernel trapped. It waits only if one can.
    pub(crate) fn submit(mut self) -> Result<bool> {
        const MAY_STILL_RUN: c_int = 1;
        let ((table, context), mut value) = (self.context(), 0);
        self.raw = None;
        // SAFETY: the context is recording on this thread, and is not used again.
        let submit = |text, size| unsafe { (table.gpuExecSubmit)(context, &mut value, text, size) };
        checked(submit, |&status| status != 0)?;
        let Some(word) = self.status.as_ref().map(|(_, info)| info.mapped) else {
            return Ok(false);
        };
        // SAFETY: the pool has just submitted this value.
        let wait =
            |text, size| unsafe { (table.gpuExecWaitValue)(self.pool.raw, value, text, size) };
        checked(wait, |&outcome| {
            // A buffer that the device may yet write is better lost than reused.
            self.status.take_if(|_| outcome == MAY_STILL_RUN);
            outcome != 0
        })?;
        // SAFETY: the word is mapped and coherent, and the commands have run.
        Ok(unsafe { word.read() } != 0)
    }
}

// SAFETY: the context keeps its buffers until the commands have run, and `submit` waits before the
// status goes. Kernels outlive the pool, which waits for everything when it is dropped.
unsafe impl<'a> Recorder<'a> for Recording<'a> {
    fn commands(&self) -> (vk::CommandBuffer, vk::Device) {
        let (table, context) = self.context();
        // SAFETY: the context is recording on this thread.
        (unsafe { (table.gpuExecCommandBuffer)(context) }, self.pool.device)
    }

    fn scratch(&mut self, bytes: u64) -> Result<Buffer<'a>, vulkan::Error> {
        let (buffer, info) = self.create_buffer(bytes, vk::MemoryPropertyFlags::DEVICE_LOCAL)?;
        let (table, context) = self.context();
        // SAFETY: the context takes the buffer over, and frees it once the commands have run.
        unsafe {
            (table.gpuExecUsesBuffer)(context, buffer);
            Ok(Buffer::new(info.buffer, bytes))
        }
    }

    fn status(&mut self) -> Result<Buffer<'a>, vulkan::Error> {
        let on_host =
            vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let status = self.status.take().map_or_else(|| self.create_buffer(4, on_host), Ok)?;
        let (_, info) = self.status.insert(status);
        // SAFETY: the word is mapped and no command has run yet. The recording owns the buffer.
        unsafe {
            info.mapped.write(0);
            Ok(Buffer::new(info.buffer, 4))
        }
    }

    fn retain(&mut self, _: &Arc<GpuKernel>) {}
}

impl Drop for Recording<'_> {
    fn drop(&mut self) {
        let table = self.pool.vulkan.table;
        // SAFETY: a context that is left was never submitted, and no commands that use a status
        // that is left can still run.
        unsafe {
            self.raw.inspect(|&context| (table.gpuExecAbandon)(context));
            self.status.iter().for_each(|&(buffer, _)| (table.destroyGPUBuffer)(buffer));
        }
    }
}
