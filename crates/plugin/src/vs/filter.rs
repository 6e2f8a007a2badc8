//! The callbacks through which VapourSynth enters the plugin. Each turns errors and panics into
//! error messages, so that nothing unwinds into C.

use std::ffi::{CStr, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use vapoursynth4_sys::{self as sys, VSActivationReason, VSRequestPattern};

use super::{
    API_WITH_GPU, Core, Frame, Info, Map, Node, Result, api, api_entry, api43, c_string, node_name,
    remember_api,
};

/// A function of the plugin.
pub(crate) struct Function {
    pub(crate) name: &'static CStr,
    /// The signature of its arguments. `:all` marks clips that may be on the GPU.
    pub(crate) takes: &'static str,
    /// The signature of its results.
    pub(crate) gives: &'static str,
    pub(crate) call: fn(args: &Map, results: &mut Map, Core) -> Result<()>,
}

/// Declares the plugin, for whichever version of the API VapourSynth has.
///
/// # Safety
/// The pointers are those that VapourSynth passed to the plugin's entry point.
pub(crate) unsafe fn register(
    plugin: *mut sys::VSPlugin,
    table: *const sys::VSPLUGINAPI,
    [identifier, namespace, description]: [&CStr; 3],
    functions: &'static [Function],
) {
    let part = |text: &str| text.parse().unwrap_or(0);
    let version = sys::vs_make_version(
        part(env!("CARGO_PKG_VERSION_MAJOR")),
        part(env!("CARGO_PKG_VERSION_MINOR")),
    );
    let [identifier, namespace, description] =
        [identifier, namespace, description].map(CStr::as_ptr);
    // SAFETY: VapourSynth copies all strings, and each function's data is static.
    unsafe {
        let api_version = ((*table).getAPIVersion)().min(API_WITH_GPU);
        ((*table).configPlugin)(
            identifier,
            namespace,
            description,
            version,
            api_version,
            0,
            plugin,
        );
        for function in functions {
            let [takes, gives] = [function.takes, function.gives].map(|signature| {
                c_string(
                    &signature
                        .replace(":all", if api_version < API_WITH_GPU { "" } else { ":all" }),
                )
            });
            let name = function.name.as_ptr();
            let data = ptr::from_ref(function).cast_mut().cast();
            ((*table).registerFunction)(name, takes.as_ptr(), gives.as_ptr(), call, data, plugin);
        }
    }
}

/// Runs `body`, and gives any error or panic as a message that starts with `name`.
fn guard<T>(name: &CStr, body: impl FnOnce() -> Result<T>) -> Result<T, std::ffi::CString> {
    let cause = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("unknown");
            format!("internal error, which is a bug in Raddle: {text}")
        }
    };
    let cause = cause.strip_prefix("error: ").unwrap_or(&cause);
    Err(c_string(&format!("{}: {cause}", name.to_string_lossy())))
}

/// # Safety
/// Only VapourSynth may call it, with the data that `register` gave it.
unsafe extern "system-unwind" fn call(
    args: *const sys::VSMap,
    results: *mut sys::VSMap,
    function: *mut c_void,
    core: *mut sys::VSCore,
    table: *const sys::VSAPI,
) {
    // SAFETY: VapourSynth passes valid maps, and the data that `register` gave it.
    unsafe {
        remember_api(table);
        let function: &Function = &*function.cast();
        let body = || (function.call)(Map::from_ptr(args), Map::from_mut_ptr(results), Core(core));
        if let Err(message) = guard(function.name, body) {
            (api().mapSetError)(results, message.as_ptr());
        }
    }
}

/// A filter, which makes the frames of a clip. VapourSynth calls it on many threads at once.
pub(crate) trait Filter: Send + Sync + 'static {
    /// What it must remember of a frame between rounds of requests.
    type State: Send;

    /// Makes the first round of requests for input frames.
    fn request(&self, context: &Context) -> Result<Self::State>;

    /// Makes the frame once all requests are met, or returns `None` after requesting more.
    fn produce(&self, context: &Context, state: &mut Self::State) -> Result<Option<Frame>>;
}

/// One output frame while it is being made.
pub(crate) struct Context {
    pub(crate) number: i32,
    pub(crate) core: Core,
    raw: *mut sys::VSFrameContext,
}

impl Context {
    /// Requests the frame of `clip` with the same number, or its last if it is shorter.
    pub(crate) fn request(&self, clip: &Node) {
        self.request_near(clip, 0);
    }

    /// Requests the frame of `clip` that lies `offset` after this one, or the nearest that it has.
    pub(crate) fn request_near(&self, clip: &Node, offset: i32) {
        // SAFETY: this is inside the callback that the context belongs to.
        unsafe { (api().requestFrameFilter)(self.near(offset), clip.0, self.raw) }
    }

    /// A frame that was [requested](Self::request) in an earlier round.
    pub(crate) fn frame(&self, clip: &Node) -> Result<Frame> {
        self.frame_near(clip, 0)
    }

    /// The same for [`Self::request_near`].
    pub(crate) fn frame_near(&self, clip: &Node, offset: i32) -> Result<Frame> {
        // SAFETY: this is inside the callback that the context belongs to.
        Frame::from_raw(unsafe { (api().getFrameFilter)(self.near(offset), clip.0, self.raw) })
    }

    /// Lets go of a frame from [`Self::request_near`] before this one is finished.
    pub(crate) fn release_near(&self, clip: &Node, offset: i32) {
        // SAFETY: this is inside the callback that the context belongs to.
        unsafe { (api().releaseFrameEarly)(clip.0, self.near(offset), self.raw) }
    }

    /// VapourSynth itself takes a number past the end of a clip for the last.
    fn near(&self, offset: i32) -> i32 {
        self.number.saturating_add(offset).max(0)
    }
}

/// A clip that a filter requests frames from.
pub(crate) struct Dependency(sys::VSFilterDependency);

impl Dependency {
    /// A dependency of an output with `length` frames. `always` says whether each output frame
    /// requests the frame of `clip` with the same number, or only some do.
    pub(crate) fn new(clip: &Node, length: i32, always: bool) -> Self {
        let request_pattern = match (clip.info().length() >= length, always) {
            (true, true) => VSRequestPattern::StrictSpatial,
            (true, false) => VSRequestPattern::NoFrameReuse,
            _ if api_entry().1 > sys::vs_make_version(4, 0) => VSRequestPattern::FrameReuseLastOnly,
            _ => VSRequestPattern::General,
        };
        Self(sys::VSFilterDependency { source: clip.0, request_pattern })
    }

    /// A dependency on any frames of `clip`, which VapourSynth then caches.
    pub(crate) fn on_any_frame(clip: &Node) -> Self {
        Self(sys::VSFilterDependency { source: clip.0, request_pattern: VSRequestPattern::General })
    }
}

struct Instance<F> {
    name: &'static CStr,
    filter: F,
}

/// Creates a node for `filter`, which must own the clips in `dependencies`. VapourSynth ends the
/// process if `on_gpu` is wrong about a frame.
pub(crate) fn create_filter<F: Filter>(
    core: Core,
    name: &'static CStr,
    (info, on_gpu): (&Info, bool),
    dependencies: Vec<Dependency>,
    filter: F,
) -> Result<Node> {
    const GPU_OUTPUT: c_int = 1;
    let dependencies: Vec<_> = dependencies.into_iter().map(|dependency| dependency.0).collect();
    let list = dependencies.as_ptr();
    let count = dependencies.len() as c_int;
    let instance = Box::into_raw(Box::new(Instance { name, filter }));
    let node_name = node_name(name);
    let name = node_name.as_ptr();
    let mode = sys::VSFilterMode::Parallel;
    let data = instance.cast();
    let (get, free): (sys::VSFilterGetFrame, sys::VSFilterFree) = (get_frame::<F>, Some(free::<F>));
    // SAFETY: the callbacks match the instance's type. A node that was made owns the instance.
    unsafe {
        let node = match api43().filter(|_| on_gpu) {
            Some(api) => (api.createVideoFilterEx2)(
                name, &info.0, get, free, mode, GPU_OUTPUT, list, count, data, core.0,
            ),
            None => (api().createVideoFilter2)(
                name, &info.0, get, free, mode, list, count, data, core.0,
            ),
        };
        if node.is_null() {
            drop(Box::from_raw(instance));
            return Err("the core refused the filter".into());
        }
        Ok(Node(node))
    }
}

/// # Safety
/// Only VapourSynth may call it, with the data that `create_filter` gave it.
unsafe extern "system-unwind" fn get_frame<F: Filter>(
    number: c_int,
    reason: VSActivationReason,
    instance: *mut c_void,
    notes: *mut *mut c_void,
    raw: *mut sys::VSFrameContext,
    core: *mut sys::VSCore,
    _: *const sys::VSAPI,
) -> *const sys::VSFrame {
    // SAFETY: VapourSynth passes the instance that `create_filter` gave it, and room for a pointer that
    // belongs to this frame. After the first call, that is null or holds the state that was left there.
    let (Instance::<F> { name, filter }, mut state) = unsafe {
        let is_first = matches!(reason, VSActivationReason::Initial);
        let left = (!is_first && !(*notes).is_null()).then(|| Box::from_raw((*notes).cast()));
        (&*instance.cast(), left)
    };
    let context = Context { number, core: Core(core), raw };
    let result = guard(name, || match (reason, state.as_deref_mut()) {
        (VSActivationReason::Initial, _) => {
            state = Some(Box::new(filter.request(&context)?));
            Ok(None)
        }
        (VSActivationReason::AllFramesReady, Some(state)) => filter.produce(&context, state),
        _ => {
            state = None;
            Ok(None)
        }
    });
    let waiting = state.filter(|_| matches!(result, Ok(None)));
    // SAFETY: as above.
    unsafe { *notes = waiting.map_or(ptr::null_mut(), |state| Box::into_raw(state).cast()) };
    // SAFETY: this is inside the callback that the context belongs to.
    let frame =
        result.inspect_err(|message| unsafe { (api().setFilterError)(message.as_ptr(), raw) });
    frame.ok().flatten().map_or(ptr::null(), Frame::into_raw)
}

/// # Safety
/// Only VapourSynth may call it, with the data that `create_filter` gave it.
unsafe extern "system-unwind" fn free<F: Filter>(
    instance: *mut c_void,
    _: *mut sys::VSCore,
    _: *const sys::VSAPI,
) {
    // SAFETY: VapourSynth calls this once, after the last frame, with what `create_filter` gave it.
    let instance: Box<Instance<F>> = unsafe { Box::from_raw(instance.cast()) };
    _ = catch_unwind(AssertUnwindSafe(|| drop(instance)));
}
