//! Stands between a [`Gpu`] and Vulkan's loader. It turns the validation layer on, notes what is
//! asked of the driver, and can make the device look smaller than it is.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::{transmute, transmute_copy};
use std::sync::{LazyLock, Mutex};

use ash::vk;
use raddle::pixel::Gpu;

const LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

static LOADER: LazyLock<Option<ash::Entry>> =
    // SAFETY: this runs the system's Vulkan loader, as any user of Vulkan does.
    LazyLock::new(|| unsafe { ash::Entry::load() }.ok());
/// The functions that hooks stand in for. All instances have the same layers, and so share them.
static ORIGINALS: Mutex<BTreeMap<CString, unsafe extern "system" fn()>> =
    Mutex::new(BTreeMap::new());
static MESSAGES: Mutex<Vec<String>> = Mutex::new(Vec::new());
static ALLOCATIONS: Mutex<Vec<(vk::Device, u64)>> = Mutex::new(Vec::new());

thread_local! {
    static EVENTS: RefCell<Vec<Event>> = const { RefCell::new(Vec::new()) };
    static MOST_INVOCATIONS: Cell<u32> = const { Cell::new(u32::MAX) };
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Event {
    /// A device's function was asked for by this name.
    Find(CString),
    /// A device was made with so many features.
    Features(usize),
    Dispatch([u32; 2]),
    /// So many bytes were set to 0.
    Fill(u64),
    /// So many bytes were copied.
    Copy(u64),
    Submit,
}

/// Opens a device that claims to take workgroups of at most so many invocations. It is never closed.
pub(super) fn open(most_invocations: u32) -> Option<&'static Gpu> {
    MOST_INVOCATIONS.set(most_invocations);
    // SAFETY: the hooks pass each call on to the loader, which stays loaded.
    let gpu = LOADER.as_ref().and_then(|_| unsafe { Gpu::open_with(find_in_instance, None) }.ok());
    if gpu.is_none() {
        raddle_testkit::skip(raddle_testkit::Need::Vulkan);
    }
    Some(Box::leak(Box::new(gpu?)))
}

/// What `work` returns, and what it asks of the driver on this thread.
pub(super) fn watch<T>(work: impl FnOnce() -> T) -> (T, Vec<Event>) {
    EVENTS.take();
    let result = work();
    assert_silent();
    (result, EVENTS.take())
}

/// The size of each allocation that has been made on `gpu`.
pub(super) fn allocations(gpu: &Gpu) -> Vec<u64> {
    let all = ALLOCATIONS.lock().unwrap();
    all.iter().filter(|it| it.0 == gpu.device().handle()).map(|it| it.1).collect()
}

/// Fails if the validation layer has said anything.
#[track_caller]
pub(crate) fn assert_silent() {
    let messages = std::mem::take(&mut *MESSAGES.lock().unwrap());
    assert!(messages.is_empty(), "{}", messages.join("\n"));
}

fn note(event: Event) {
    EVENTS.with_borrow_mut(|events| events.push(event));
}

/// # Safety
/// `F` is the type of the function with this name.
unsafe fn original<F>(name: &CStr) -> F {
    // SAFETY: the caller vouches for the type.
    unsafe { transmute_copy(&ORIGINALS.lock().unwrap()[name]) }
}

/// Declares functions that run some code and then the original, and `hook`, which hands them out.
macro_rules! hooks {
    ($($name:literal $hook:ident($($arg:ident: $ty:ty),*) -> $result:ty $before:block)*) => {
        $(unsafe extern "system" fn $hook($($arg: $ty),*) -> $result {
            // SAFETY: the arguments are valid for the original, which has this type.
            unsafe {
                $before
                original::<unsafe extern "system" fn($($ty),*) -> $result>($name)($($arg),*)
            }
        })*

        fn hook(name: &CStr, found: vk::PFN_vkVoidFunction) -> vk::PFN_vkVoidFunction {
            ORIGINALS.lock().unwrap().insert(name.to_owned(), found?);
            let hooks = [
                (c"vkCreateInstance", create_instance as *const ()),
                (c"vkGetDeviceProcAddr", find_in_device as *const ()),
                (c"vkGetPhysicalDeviceProperties2", properties as *const ()),
                $(($name, $hook as *const ()),)*
            ];
            let Some(&(_, hook)) = hooks.iter().find(|it| it.0 == name) else { return found };
            // SAFETY: it is a function, and its caller gives it the type of the original.
            Some(unsafe { transmute::<*const (), unsafe extern "system" fn()>(hook) })
        }
    };
}

type Allocator = *const c_void;

hooks! {
    c"vkCreateDevice" create_device(
        physical: vk::PhysicalDevice, info: *const vk::DeviceCreateInfo, allocator: Allocator,
        device: *mut vk::Device
    ) -> vk::Result {
        note(Event::Features(count_features(&*info)));
    }
    c"vkAllocateMemory" allocate(
        device: vk::Device, info: *const vk::MemoryAllocateInfo, allocator: Allocator,
        memory: *mut vk::DeviceMemory
    ) -> vk::Result {
        ALLOCATIONS.lock().unwrap().push((device, (*info).allocation_size));
    }
    c"vkCmdDispatch" dispatch(commands: vk::CommandBuffer, x: u32, y: u32, z: u32) -> () {
        note(Event::Dispatch([x, y]));
    }
    c"vkCmdFillBuffer" fill(
        commands: vk::CommandBuffer, buffer: vk::Buffer, offset: u64, bytes: u64, word: u32
    ) -> () {
        note(Event::Fill(bytes));
    }
    c"vkCmdCopyBuffer" copy(
        commands: vk::CommandBuffer, from: vk::Buffer, to: vk::Buffer, count: u32,
        regions: *const vk::BufferCopy
    ) -> () {
        note(Event::Copy((*regions).size));
    }
    c"vkQueueSubmit" submit(
        queue: vk::Queue, count: u32, infos: *const vk::SubmitInfo, fence: vk::Fence
    ) -> vk::Result {
        note(Event::Submit);
    }
}

unsafe extern "system" fn find_in_instance(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the arguments are valid for the original.
    unsafe { hook(CStr::from_ptr(name), LOADER.as_ref()?.get_instance_proc_addr(instance, name)) }
}

unsafe extern "system" fn find_in_device(
    device: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the arguments are valid for the original.
    unsafe {
        note(Event::Find(CStr::from_ptr(name).to_owned()));
        let find: vk::PFN_vkGetDeviceProcAddr = original(c"vkGetDeviceProcAddr");
        hook(CStr::from_ptr(name), find(device, name))
    }
}

unsafe extern "system" fn properties(
    physical: vk::PhysicalDevice,
    all: *mut vk::PhysicalDeviceProperties2,
) {
    // SAFETY: the arguments are valid for the original.
    unsafe {
        let get: vk::PFN_vkGetPhysicalDeviceProperties2 =
            original(c"vkGetPhysicalDeviceProperties2");
        get(physical, all);
        let most = &mut (*all).properties.limits.max_compute_work_group_invocations;
        *most = MOST_INVOCATIONS.get().min(*most);
    }
}

unsafe extern "system" fn create_instance(
    info: *const vk::InstanceCreateInfo,
    _: Allocator,
    instance: *mut vk::Instance,
) -> vk::Result {
    use vk::{
        DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind,
    };
    let loader = LOADER.as_ref().expect("it has been found");
    let on = vk::TRUE;
    let settings = [c"validate_sync", c"syncval_shader_accesses_heuristic"].map(|name| {
        let named = vk::LayerSettingEXT::default().layer_name(LAYER).setting_name(name);
        let (ty, p_values) = (vk::LayerSettingTypeEXT::BOOL32, (&raw const on).cast());
        vk::LayerSettingEXT { ty, value_count: 1, p_values, ..named }
    });
    let mut settings = vk::LayerSettingsCreateInfoEXT::default().settings(&settings);
    let messenger = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(Severity::WARNING | Severity::ERROR)
        .message_type(Kind::VALIDATION | Kind::PERFORMANCE)
        .pfn_user_callback(Some(collect));
    // SAFETY: the arguments are valid for the original, and all that is added outlives the calls.
    unsafe {
        let own = (0..(*info).enabled_extension_count as usize)
            .map(|position| *(*info).pp_enabled_extension_names.add(position));
        let extensions: Vec<_> = own.chain([ash::ext::debug_utils::NAME.as_ptr()]).collect();
        let layers = [LAYER.as_ptr()];
        let watched = (*info).enabled_layer_names(&layers).enabled_extension_names(&extensions);
        let made = loader.create_instance(&watched.push_next(&mut settings), None);
        let made = made.inspect(|made| {
            let utilities = ash::ext::debug_utils::Instance::new(loader, made);
            utilities.create_debug_utils_messenger(&messenger, None).expect("it has the extension");
        });
        let made =
            made.inspect_err(|_| raddle_testkit::skip(raddle_testkit::Need::ValidationLayer));
        let made = made.or_else(|_| loader.create_instance(&*info, None));
        made.map(|made| *instance = made.handle()).err().unwrap_or(vk::Result::SUCCESS)
    }
}

unsafe extern "system" fn collect(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes a valid message.
    let text = unsafe { (*data).message_as_c_str() }.unwrap_or_default();
    MESSAGES.lock().unwrap().push(text.to_string_lossy().into_owned());
    vk::FALSE
}

/// # Safety
/// `info` is valid, and has in its chain only the features of Vulkan 1.0 to 1.2.
unsafe fn count_features(info: &vk::DeviceCreateInfo) -> usize {
    use std::mem::offset_of;
    type V10 = vk::PhysicalDeviceFeatures2<'static>;
    type V11 = vk::PhysicalDeviceVulkan11Features<'static>;
    type V12 = vk::PhysicalDeviceVulkan12Features<'static>;
    // SAFETY: each structure is a header, and then flags up to its last.
    unsafe {
        let count = |flags: *const vk::Bool32, bytes: usize| {
            std::slice::from_raw_parts(flags, bytes / 4).iter().sum::<u32>() as usize
        };
        let mut total = 0;
        let mut next = info.p_next.cast::<vk::BaseInStructure>();
        while let Some(header) = next.as_ref() {
            let last = match header.s_type {
                vk::StructureType::PHYSICAL_DEVICE_FEATURES_2 => {
                    offset_of!(V10, features.inherited_queries)
                }
                vk::StructureType::PHYSICAL_DEVICE_VULKAN_1_1_FEATURES => {
                    offset_of!(V11, shader_draw_parameters)
                }
                _ => offset_of!(V12, subgroup_broadcast_dynamic_id),
            };
            total += count(next.add(1).cast(), last + 4 - size_of_val(header));
            next = header.p_next;
        }
        total
    }
}
