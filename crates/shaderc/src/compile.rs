//! `shaderc_compiler_t`, the functions that compile, and two queries about versions.

use std::ffi::{c_char, c_int, c_uint};
use std::panic::{self, AssertUnwindSafe};

use raddle::compile::{self, Form, Request, Source};
use raddle::glsl::{Message, Severity, StageFile};

use crate::convert::{self, Kind, PROFILES, into_handle, release, terminated_text, text};
use crate::lacking::Lacking;
use crate::options::Options;
use crate::result::{Log, Outcome, Status};

/// A compiler. Raddle keeps nothing between compilations, so this has a byte only to have an address
/// of its own.
pub struct Compiler {
    _byte: u8,
}

/// Makes a compiler.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compiler_initialize() -> *mut Compiler {
    into_handle(Compiler { _byte: 0 })
}

/// Frees a compiler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderc_compiler_release(compiler: *mut Compiler) {
    // SAFETY: the handle is null or live, and the caller gives it up.
    unsafe { release(compiler) }
}

/// Defines the C functions that compile GLSL, each to its form.
macro_rules! compilers {
    ($($(#[doc = $doc:literal])* $name:ident => $form:expr;)*) => {$(
        $(#[doc = $doc])*
        ///
        /// As in libshaderc, the entry point of GLSL is `main` whatever name is given.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            _compiler: *const Compiler,
            source: *const c_char,
            length: usize,
            kind: c_int,
            name: *const c_char,
            _entry_point: *const c_char,
            options: *const Options,
        ) -> *mut Outcome {
            // SAFETY: the source is null or has so many bytes.
            let source = unsafe { text(source, length) };
            // SAFETY: the name is null or has a NUL, and the handle is null or live.
            let (name, options) = unsafe { (terminated_text(name), options.as_ref()) };
            outcome(|log| compile(&source, convert::kind(kind), name.as_deref(), options, $form, log))
        }
    )*};
}

compilers! {
    /// Compiles GLSL to SPIR-V.
    shaderc_compile_into_spv => Form::Spirv;
    /// Compiles GLSL to SPIR-V's assembly text.
    shaderc_compile_into_spv_assembly => Form::SpirvAssembly;
    /// Preprocesses GLSL.
    shaderc_compile_into_preprocessed_text => Form::Preprocessed;
}

/// Fails, since Raddle has no assembler.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_assemble_into_spv(
    _compiler: *const Compiler,
    _source: *const c_char,
    _length: usize,
    _options: *const Options,
) -> *mut Outcome {
    outcome(|log| {
        log.error("shaderc", "Raddle has no assembler for SPIR-V");
        Err(Status::InvalidAssembly)
    })
}

/// The result of `work`. A panic must not reach C, and is an internal error.
fn outcome(work: impl FnOnce(&mut Log) -> Result<Vec<u8>, Status>) -> *mut Outcome {
    let mut log = Log::default();
    let output = panic::catch_unwind(AssertUnwindSafe(|| work(&mut log))).unwrap_or_else(|_| {
        log.error("shaderc", "internal error, please report it");
        Err(Status::InternalError)
    });
    into_handle(log.finish(output))
}

fn compile(
    source: &str,
    kind: Kind,
    name: Option<&str>,
    options: Option<&Options>,
    form: Form,
    log: &mut Log,
) -> Result<Vec<u8>, Status> {
    let defaults = Options::default();
    let options = options.unwrap_or(&defaults);
    let refuse = |log: &mut Log, reason: &str| {
        log.error(name.unwrap_or("shaderc"), reason);
        Status::CompilationError
    };
    let name = name.ok_or_else(|| refuse(log, "the name of the input file is null"))?;
    Lacking::check_options(options).map_err(|reason| refuse(log, reason))?;
    let compiler = options.compiler().map_err(|reason| refuse(log, &reason))?;

    let (stage, compiler) = match kind {
        Kind::Forced(stage) => (Some(stage), compiler),
        Kind::Default(stage) => (None, compiler.default_stage(stage)),
        Kind::Unsaid => (None, compiler),
    };
    let mut request = Request::new(Source::Glsl(StageFile { name, source, stage }), form);
    request.compiler = compiler;
    let mut compiled = request.run().map_err(|error| fail(&error, name, options, log))?;
    // A source with several stages is one of Raddle's modules, and only a forced kind chooses one.
    let Some(output) = compiled.output.pop().filter(|_| compiled.output.is_empty()) else {
        log.error(name, "the module has several stages, and the kind must choose one");
        return Err(Status::InvalidStage);
    };
    report(&compiled.warnings, options, log);

    if form != Form::Preprocessed && options.lacking.depends_on_module() {
        let checked = if form == Form::Spirv {
            options.lacking.check_module(&output.bytes)
        } else {
            // The check reads words, so assembly text costs a second compilation.
            request.form = Form::Spirv;
            let binary = request.run().map_err(|error| fail(&error, name, options, log))?;
            options.lacking.check_module(&binary.output[0].bytes)
        };
        checked.map_err(|reason| refuse(log, &reason))?;
    }
    Ok(output.bytes)
}

fn report(messages: &[Message], options: &Options, log: &mut Log) {
    let is_shown = |it: &&Message| it.severity == Severity::Error || !options.hides_warnings;
    messages.iter().filter(is_shown).for_each(|message| log.message(message));
}

/// Logs why the file `name` did not compile, and gives the status for that.
fn fail(error: &compile::Error, name: &str, options: &Options, log: &mut Log) -> Status {
    let messages = error.messages();
    // Callers tell this case by its status, and libshaderc gives it no message.
    if messages.iter().any(|message| message.text.starts_with("the stage is unknown")) {
        return Status::InvalidStage;
    }
    if messages.is_empty() {
        log.error(name, error);
    }
    report(messages, options, log);
    if let compile::Error::Internal(_) = error {
        return Status::InternalError;
    }
    if let Some(note) = options.lacking.note_on_failure() {
        log.line(name, "note", note);
    }
    Status::CompilationError
}

/// Stores `value` for the caller, unless the pointer is null.
///
/// # Safety
/// `place` is null or may be written.
unsafe fn store<T>(place: *mut T, value: T) {
    if !place.is_null() {
        // SAFETY: the caller allows it.
        unsafe { place.write(value) }
    }
}

/// Gives the newest version of SPIR-V, as the word of a module's header, and its revision.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderc_get_spv_version(version: *mut c_uint, revision: *mut c_uint) {
    let newest = convert::spirv_versions().last().map_or(0, |version| version.word());
    // SAFETY: each pointer is null or may be written.
    unsafe {
        store(version, newest);
        store(revision, 1);
    }
}

/// Reads a text such as `450core`. It takes every version of GLSL, even those that Vulkan does not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderc_parse_version_profile(
    text: *const c_char,
    version: *mut c_int,
    profile: *mut c_int,
) -> bool {
    const VERSIONS: [c_int; 17] =
        [100, 110, 120, 130, 140, 150, 300, 310, 320, 330, 400, 410, 420, 430, 440, 450, 460];
    // SAFETY: the text is null or has a NUL.
    let text = unsafe { terminated_text(text) }.unwrap_or_default();
    let (digits, word) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let number = digits.parse().ok().filter(|number| VERSIONS.contains(number));
    let position = PROFILES.iter().position(|&profile| profile == word.trim());
    let Some((number, position)) = number.zip(position) else { return false };
    // SAFETY: each pointer is null or may be written.
    unsafe {
        store(version, number);
        store(profile, position as c_int);
    }
    true
}
