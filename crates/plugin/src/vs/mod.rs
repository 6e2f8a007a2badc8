//! Safe handles over the part of VapourSynth's API that the filters use.
//!
//! Each owning handle holds one reference, which it releases when dropped. Every call goes through
//! the table of functions that VapourSynth passes to the plugin.

mod call;
mod filter;
mod format;
mod frame;
mod map;
mod vulkan;

use std::ffi::{CStr, CString, c_int};
use std::sync::OnceLock;

use vapoursynth4_sys as sys;

pub(crate) use self::call::{Call, call_std, call_std_on_each};
pub(crate) use self::filter::{Context, Dependency, Filter, Function, create_filter, register};
pub(crate) use self::format::{Format, Info, RGB, UNSPECIFIED};
pub(crate) use self::frame::{Frame, NewFrame};
pub(crate) use self::map::{Map, OwnedMap, Value};
pub(crate) use self::vulkan::{Pool, Vulkan};

pub(crate) type Error = Box<dyn std::error::Error + Send + Sync>;
pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// The first version of the API that has GPU frames.
pub(crate) const API_WITH_GPU: c_int = sys::vs_make_version(4, 3);

/// The API's table, with what version 4.3 appends. An older core's table ends before that.
#[repr(C)]
#[expect(non_snake_case, reason = "the names are the header's")]
struct Api43 {
    base: sys::VSAPI,
    createVideoFilterEx: usize,
    createVideoFilterEx2: unsafe extern "system" fn(
        name: *const std::ffi::c_char,
        info: *const sys::VSVideoInfo,
        get_frame: sys::VSFilterGetFrame,
        free: sys::VSFilterFree,
        mode: sys::VSFilterMode,
        flags: c_int,
        dependencies: *const sys::VSFilterDependency,
        count: c_int,
        instance: *mut std::ffi::c_void,
        core: *mut sys::VSCore,
    ) -> *mut sys::VSNode,
    getVulkanAPI: unsafe extern "system" fn() -> *const std::ffi::c_void,
    getNodeResidency: unsafe extern "system" fn(node: *mut sys::VSNode) -> c_int,
}

/// The address of the table and its version.
static API: OnceLock<(usize, c_int)> = OnceLock::new();

/// # Safety
/// `table` is what VapourSynth passed to a function of this plugin.
unsafe fn remember_api(table: *const sys::VSAPI) {
    // SAFETY: the table is valid, and every version has this entry.
    API.get_or_init(|| (table.expose_provenance(), unsafe { ((*table).getAPIVersion)() }));
}

fn api_entry() -> (usize, c_int) {
    *API.get().expect("handles exist only once a function has been called")
}

fn api() -> &'static sys::VSAPI {
    // SAFETY: the table is static in VapourSynth's library, which outlives its plugins. Only
    // entries of version 4.0 are called through this without a check of the version.
    unsafe { &*std::ptr::with_exposed_provenance(api_entry().0) }
}

fn api43() -> Option<&'static Api43> {
    let (address, version) = api_entry();
    // SAFETY: as in `api`, and the version says that the table is this long.
    (version >= API_WITH_GPU).then(|| unsafe { &*std::ptr::with_exposed_provenance(address) })
}

fn has_graph_api() -> bool {
    api_entry().1 >= sys::vs_make_version(4, 1)
}

/// The name for the nodes of a function, with a prefix that no other plugin uses.
fn node_name(function: &CStr) -> CString {
    c_string(&format!("raddle.{}", function.to_string_lossy()))
}

/// Converts `text` to a C string. A NUL becomes a space, so that nothing after it is lost.
fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).expect("no NUL is left")
}

/// A VapourSynth core, the instance that owns a graph of filters. It outlives them.
#[derive(Clone, Copy)]
pub(crate) struct Core(*mut sys::VSCore);

// SAFETY: VapourSynth's functions may be called from any thread.
unsafe impl Send for Core {}
// SAFETY: as above.
unsafe impl Sync for Core {}

impl Core {
    pub(crate) fn warn(self, message: &str) {
        let message = c_string(message);
        // SAFETY: the core is alive, and the message ends in a NUL.
        unsafe { (api().logMessage)(sys::VSMessageType::Warning, message.as_ptr(), self.0) }
    }

    /// The number of VapourSynth's release, such as 81.
    pub(crate) fn release(self) -> i32 {
        let mut info = std::mem::MaybeUninit::uninit();
        // SAFETY: the core is alive, and VapourSynth fills in `info`.
        unsafe {
            (api().getCoreInfo)(self.0, info.as_mut_ptr());
            info.assume_init().core
        }
    }

    /// The format with this id, if there is one.
    pub(crate) fn format(self, id: i64) -> Option<Format> {
        let mut format = std::mem::MaybeUninit::uninit();
        let id = u32::try_from(id).ok()?;
        // SAFETY: VapourSynth fills in `format` when it reports success.
        unsafe {
            let found = (api().getVideoFormatByID)(format.as_mut_ptr(), id, self.0) != 0;
            found.then(|| Format(format.assume_init())).filter(|format| format.planes() > 0)
        }
    }
}

/// A video clip.
#[derive(PartialEq)]
pub(crate) struct Node(*mut sys::VSNode);

// SAFETY: nodes are reference counted atomically, and made to be used from many threads.
unsafe impl Send for Node {}
// SAFETY: as above.
unsafe impl Sync for Node {}

impl Node {
    pub(crate) fn info(&self) -> Info {
        // SAFETY: the node is alive, and the signatures admit only video nodes.
        Info(unsafe { (*(api().getVideoInfo)(self.0)).clone() })
    }

    /// Its address, which identifies it among the nodes that are alive.
    pub(crate) fn address(&self) -> usize {
        self.0.addr()
    }

    /// The name of its filter. Before version 4.1 of the API that is not known, and this is empty.
    pub(crate) fn name(&self) -> &CStr {
        if !has_graph_api() {
            return c"";
        }
        // SAFETY: the node is alive and owns its name, and the version is checked.
        unsafe { CStr::from_ptr((api().getNodeName)(self.0)) }
    }

    /// The clips that it has declared to read, with the same proviso.
    pub(crate) fn dependencies(&self) -> Vec<Self> {
        // SAFETY: the node is alive and keeps its dependencies alive, and the version is checked.
        unsafe {
            let count = if has_graph_api() { (api().getNumNodeDependencies)(self.0) } else { 0 };
            let source = |index| (*(api().getNodeDependency)(self.0, index)).source;
            (0..count).map(|index| Self((api().addNodeRef)(source(index)))).collect()
        }
    }

    /// Whether it is a CPU node made by this plugin's function `name`.
    pub(crate) fn is_made_by(&self, name: &CStr) -> bool {
        *self.name() == *node_name(name) && !self.is_on_gpu()
    }

    /// Whether its frames are on the GPU.
    pub(crate) fn is_on_gpu(&self) -> bool {
        // SAFETY: the node is alive.
        api43().is_some_and(|api| unsafe { (api.getNodeResidency)(self.0) } != 0)
    }
}

impl Clone for Node {
    fn clone(&self) -> Self {
        // SAFETY: the node is alive, and the new reference is freed on drop.
        Self(unsafe { (api().addNodeRef)(self.0) })
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        // SAFETY: this handle owns a reference.
        unsafe { (api().freeNode)(self.0) }
    }
}
