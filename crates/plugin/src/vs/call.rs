//! Calls the functions of other plugins.

use std::ffi::CStr;

use vapoursynth4_sys as sys;

use super::{Core, Node, OwnedMap, Result, api};

/// A function that gives a clip, with its arguments.
pub(crate) struct Call {
    pub(crate) namespace: &'static CStr,
    pub(crate) name: &'static CStr,
    pub(crate) args: OwnedMap,
}

impl Call {
    /// Calls the function.
    pub(crate) fn clip(&self, core: Core) -> Result<Node> {
        let missing =
            || format!("no plugin has the namespace {}", self.namespace.to_string_lossy());
        let plugin = core.plugin(self.namespace).ok_or_else(missing)?;
        // SAFETY: the plugin lives as long as the core, and the caller owns the map that `invoke` returns.
        let result = unsafe {
            OwnedMap::from_raw((api().invoke)(plugin, self.name.as_ptr(), self.args.get().as_ptr()))
        };
        result.get().check()?;
        Ok(result.get().nodes(c"clip").pop().ok_or("the core returned no clip")?)
    }
}

/// Calls a function of the `std` plugin that takes one clip and gives one.
pub(crate) fn call_std(core: Core, name: &'static CStr, clip: Node) -> Result<Node> {
    let mut args = OwnedMap::new();
    args.get_mut().set_node(c"clip", clip);
    Call { namespace: c"std", name, args }.clip(core)
}

/// The same for each of `clips`.
pub(crate) fn call_std_on_each(
    core: Core,
    name: &'static CStr,
    clips: Vec<Node>,
) -> Result<Vec<Node>> {
    clips.into_iter().map(|clip| call_std(core, name, clip)).collect()
}

impl Core {
    fn plugin(self, namespace: &CStr) -> Option<*mut sys::VSPlugin> {
        // SAFETY: the core is alive.
        let plugin = unsafe { (api().getPluginByNamespace)(namespace.as_ptr(), self.0) };
        (!plugin.is_null()).then_some(plugin)
    }

    /// The major and minor version of a plugin, or zeros if it is not loaded.
    pub(crate) fn plugin_version(self, namespace: &CStr) -> [i32; 2] {
        // SAFETY: a plugin lives as long as its core.
        let version =
            self.plugin(namespace).map_or(0, |it| unsafe { (api().getPluginVersion)(it) });
        [version >> 16, version & 0xffff]
    }
}
