//! `shaderc_compile_options_t`, with the setters of the options that Raddle has.

use std::ffi::{c_char, c_int, c_void};

use raddle::glsl::{Compiler, SpirvVersion, Stage, parse_version};

use crate::convert::{self, Kind, PROFILES, into_handle, release, text};
use crate::include::{Callbacks, Release, Resolve};
use crate::lacking::Lacking;

/// The options of compilations.
#[derive(Clone, Default)]
pub struct Options {
    /// The options that do not depend on each other. [`Self::compiler`] adds the rest.
    compiler: Compiler,
    vulkan: u8,
    spirv: Option<u32>,
    /// A version and profile to use whatever `#version` says.
    version: Option<(c_int, &'static str)>,
    callbacks: Option<Callbacks>,
    denies_warnings: bool,
    pub(crate) hides_warnings: bool,
    pub(crate) binds_automatically: bool,
    pub(crate) moves_bindings: bool,
    pub(crate) lacking: Lacking,
}

impl Options {
    /// The compiler with these options, or why there is none.
    pub(crate) fn compiler(&self) -> Result<Compiler, String> {
        let spirv = match self.spirv {
            Some(word) => (convert::spirv_versions().find(|version| version.word() == word))
                .ok_or_else(|| format!("there is no SPIR-V version {word:#x}"))?,
            None => SpirvVersion::for_vulkan(self.vulkan),
        };
        let mut compiler = (self.compiler.clone().spirv(spirv))
            .auto_bind(self.binds_automatically)
            .deny_warnings(self.denies_warnings && !self.hides_warnings);
        if let Some((number, profile)) = self.version {
            let version = parse_version(&number.to_string(), profile)
                .map_err(|why| format!("cannot force the version {number}{profile}: {why}"))?;
            compiler = compiler.version(version);
        }
        if let Some(callbacks) = self.callbacks {
            compiler = compiler.nested_includer(move |request, includers| {
                callbacks.find(request, includers.len())
            });
        }
        Ok(compiler)
    }

    /// Applies one of the compiler's builder methods, which take it by value.
    fn change(&mut self, change: impl FnOnce(Compiler) -> Compiler) {
        self.compiler = change(std::mem::take(&mut self.compiler));
    }

    fn set_base(&mut self, stage: Option<Stage>, uniform_kind: c_int, base: u32) {
        self.moves_bindings |= base != 0;
        if let Some(resource) = convert::resource(uniform_kind) {
            self.change(|it| it.binding_base(resource, stage, base));
        }
    }
}

/// Defines C functions whose first parameter is a handle of options, which the body gets as a
/// `&mut Options`. They do nothing if it is null.
macro_rules! setters {
    ($(
        $(#[doc = $doc:literal])*
        fn $name:ident($options:ident $(, $parameter:ident: $ty:ty)* $(,)?) $body:block
    )*) => {$(
        $(#[doc = $doc])*
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($options: *mut Options $(, $parameter: $ty)*) {
            // SAFETY: the handle is null or live, and no other thread uses it.
            if let Some($options) = unsafe { $options.as_mut() } $body
        }
    )*};
}
pub(crate) use setters;

/// Makes the default options.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_initialize() -> *mut Options {
    into_handle(Options::default())
}

/// Copies options. A null handle gives the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderc_compile_options_clone(options: *const Options) -> *mut Options {
    // SAFETY: the handle is null or live.
    into_handle(unsafe { options.as_ref() }.cloned().unwrap_or_default())
}

/// Frees options.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderc_compile_options_release(options: *mut Options) {
    // SAFETY: the handle is null or live, and the caller gives it up.
    unsafe { release(options) }
}

setters! {
    /// Defines a macro.
    fn shaderc_compile_options_add_macro_definition(
        options,
        name: *const c_char,
        name_length: usize,
        value: *const c_char,
        value_length: usize,
    ) {
        // SAFETY: each pointer is null or has so many bytes.
        let (name, value) = unsafe { (text(name, name_length), text(value, value_length)) };
        options.change(|it| it.define(name, value));
    }

    /// Sets the callbacks that find included files.
    fn shaderc_compile_options_set_include_callbacks(
        options,
        resolve: Option<Resolve>,
        release: Option<Release>,
        data: *mut c_void,
    ) {
        options.callbacks = resolve.map(|resolve| Callbacks { resolve, release, data });
    }

    /// Chooses a `shaderc_target_env` and its version.
    fn shaderc_compile_options_set_target_env(options, target: c_int, version: u32) {
        options.lacking.other_target = target != 0;
        options.vulkan = convert::vulkan_minor(version);
    }

    /// Chooses a version of SPIR-V, whatever the version of Vulkan.
    fn shaderc_compile_options_set_target_spirv(options, version: u32) {
        options.spirv = Some(version);
    }

    /// Uses this version and `shaderc_profile`, whatever `#version` says.
    fn shaderc_compile_options_set_forced_version_profile(options, version: c_int, profile: c_int) {
        options.version = Some((version, PROFILES.get(profile as usize).unwrap_or(&"")));
    }

    /// Optimizes, for size and for performance alike, or does not.
    fn shaderc_compile_options_set_optimization_level(options, level: c_int) {
        options.change(|it| it.optimize(matches!(level, 1 | 2)));
    }

    /// Keeps the source text and line numbers.
    fn shaderc_compile_options_set_generate_debug_info(options) {
        options.change(|it| it.debug(true));
    }

    /// Hides warnings, even if they were made errors.
    fn shaderc_compile_options_set_suppress_warnings(options) {
        options.hides_warnings = true;
    }

    /// Makes warnings errors.
    fn shaderc_compile_options_set_warnings_as_errors(options) {
        options.denies_warnings = true;
    }

    /// Sets a `shaderc_limit`.
    fn shaderc_compile_options_set_limit(options, limit: c_int, value: c_int) {
        if let Some(limit) = convert::limit(limit) {
            options.change(|it| it.limit(limit, value));
        }
    }

    /// Numbers the resources that have no binding.
    fn shaderc_compile_options_set_auto_bind_uniforms(options, is_on: bool) {
        options.binds_automatically = is_on;
    }

    /// Numbers the inputs and outputs that have no location.
    fn shaderc_compile_options_set_auto_map_locations(options, is_on: bool) {
        options.change(|it| it.auto_locate(is_on));
    }

    /// Adds `base` to the bindings of a `shaderc_uniform_kind`.
    fn shaderc_compile_options_set_binding_base(options, uniform_kind: c_int, base: u32) {
        options.set_base(None, uniform_kind, base);
    }

    /// The same for one `shaderc_shader_kind`.
    fn shaderc_compile_options_set_binding_base_for_stage(
        options,
        shader_kind: c_int,
        uniform_kind: c_int,
        base: u32,
    ) {
        if let Kind::Forced(stage) | Kind::Default(stage) = convert::kind(shader_kind) {
            options.set_base(Some(stage), uniform_kind, base);
        }
    }

    /// Keeps unused resources when optimizing.
    fn shaderc_compile_options_set_preserve_bindings(options, is_on: bool) {
        options.change(|it| it.preserve_bindings(is_on));
    }

    /// Negates `y` where `gl_Position` is assigned.
    fn shaderc_compile_options_set_invert_y(options, is_on: bool) {
        options.change(|it| it.invert_y(is_on));
    }

    /// Makes `min`, `max` and `clamp` avoid NaN.
    fn shaderc_compile_options_set_nan_clamp(options, is_on: bool) {
        options.change(|it| it.nan_clamp(is_on));
    }
}
