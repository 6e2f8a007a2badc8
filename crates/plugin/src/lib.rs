//! Raddle's VapourSynth plugin, `core.raddle`.
//!
//! The filters only move arguments and frames between VapourSynth and the `raddle` library. All
//! `unsafe` code is in [`vs`] and in the entry point below.
//!
//! | Module | Job |
//! |---|---|
//! | `expr`, `vk_expr` | Run a per-sample program on the CPU, and on the GPU. |
//! | `shader` | Runs mpv's hook shaders and toys, on either. |
//! | `stock` | Stands in for filters of std, resize and vszip. |
//! | `graph` | Runs connected nodes of those and of `Expr` together, row by row. |
//! | `single_expr`, `select`, `prop_expr` | Are the filters that run once per frame. |
//! | `arguments`, `inputs` | Read the arguments and the input frames of a filter. |
//! | `vs` | Wraps VapourSynth's C API in safe handles. |

mod arguments;
mod expr;
mod graph;
mod inputs;
mod prop_expr;
mod select;
mod shader;
mod single_expr;
mod stock;
mod vk_expr;
mod vs;

use std::sync::{Mutex, MutexGuard, PoisonError};

use raddle::pixel::{CpuTarget, Mode, features};
use vapoursynth4_sys::{VSPLUGINAPI, VSPlugin};
use vs::{Core, Function, Map, Result};

/// The plugin's functions. The first five arguments of `Expr` are in akarin's order, because script
/// libraries pass them by position.
static FUNCTIONS: [Function; 9] = [
    Function {
        name: expr::NAME,
        takes: "clips:vnode[]:all;expr:data[];format:int:opt;opt:int:opt;boundary:int:opt;\
                infix:int:opt;approx_math:int:opt;opt_level:int:opt;dump_ir:data:opt;\
                max_jumps:int:opt;tile_x:int:opt;tile_y:int:opt;",
        gives: "clip:vnode:all;",
        call: expr::create,
    },
    Function {
        name: vk_expr::NAME,
        takes: "clips:vnode[]:all;expr:data[];format:int:opt;boundary:int:opt;num_streams:int:opt;\
                device_id:int:opt;dump_glsl:data:opt;infix:int:opt;opt:int:opt;max_jumps:int:opt;\
                approx_math:int:opt;opt_level:int:opt;dump_ir:data:opt;",
        gives: "clip:vnode:all;",
        call: vk_expr::create,
    },
    Function {
        name: single_expr::NAME,
        takes: "clips:vnode[];expr:data;format:int:opt;boundary:int:opt;dump_ir:data:opt;\
                opt_level:int:opt;approx_math:int:opt;infix:int:opt;max_jumps:int:opt;",
        gives: "clip:vnode;",
        call: single_expr::create,
    },
    Function {
        name: select::NAME,
        takes: "clip_src:vnode[]:all;prop_src:vnode[]:all;expr:data[];",
        gives: "clip:vnode:all;",
        call: select::create,
    },
    Function {
        name: prop_expr::NAME,
        takes: "clips:vnode[]:all;dict:func;",
        gives: "clip:vnode:all;",
        call: prop_expr::create,
    },
    Function {
        name: shader::NAME,
        takes: "clips:vnode[]:all;shader:data[]:opt;width:int:opt;height:int:opt;format:int:opt;\
                params:data[]:opt:empty;scaler:data:opt;source:data[]:opt;start:float:opt;\
                max_jumps:int:opt;",
        gives: "clip:vnode:all;",
        call: shader::create,
    },
    Function {
        name: stock::NAME,
        takes: "raddle_function:data;any",
        gives: "clip:vnode:all;",
        call: stock::create,
    },
    Function {
        name: graph::explain::NAME,
        takes: "clip:vnode:all;",
        gives: "text:data;",
        call: graph::explain::call,
    },
    Function {
        name: c"Version",
        takes: "",
        gives: "version:data;expr_backend:data;expr_features:data[];select_features:data[];",
        call: version,
    },
];

/// The entry point, which registers the plugin's functions.
///
/// # Safety
/// Only VapourSynth may call it, while loading the plugin.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn VapourSynthPluginInit2(
    plugin: *mut VSPlugin,
    api: *const VSPLUGINAPI,
) {
    let names = [c"rs.raddle.expr", c"raddle", c"Pixel programs compiled for the CPU and the GPU"];
    // SAFETY: the pointers are VapourSynth's.
    unsafe { vs::register(plugin, api, names, &FUNCTIONS) }
}

fn version(_: &Map, results: &mut Map, _: Core) -> Result<()> {
    results.append_text(c"version", env!("CARGO_PKG_VERSION"));
    results.append_text(c"expr_backend", CpuTarget::from_env()?.name());
    for (key, mode) in [(c"expr_features", Mode::Sample), (c"select_features", Mode::Number)] {
        features(mode).for_each(|feature| results.append_text(key, feature));
    }
    Ok(())
}

/// Locks `mutex` and ignores poisoning. Use it only for data that a panic cannot leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
