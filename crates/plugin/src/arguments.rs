//! Reads and checks the arguments that several filters share.

use std::ffi::CStr;
use std::ops::RangeInclusive;

use raddle::pixel::{Boundary, Options, Sample, Shape, Syntax};

use crate::vs::{Core, Map, Node, Result};

/// The integer under `key`, if it is given. One outside `range` is an error.
pub(crate) fn integer(args: &Map, key: &CStr, range: RangeInclusive<i64>) -> Result<Option<i64>> {
    let Some(value) = args.integer(key) else { return Ok(None) };
    if range.contains(&value) {
        return Ok(Some(value));
    }
    let allowed = match range.into_inner() {
        (0, 1) => "0 or 1".into(),
        (least, i64::MAX) => format!("at least {least}"),
        (least, most) => format!("from {least} to {most}"),
    };
    Err(format!("{} must be {allowed}, not {value}", key.to_string_lossy()).into())
}

pub(crate) fn options(args: &Map) -> Result<Options> {
    // Scripts written for other plugins pass these. They are checked, but have no effect here.
    integer(args, c"approx_math", 0..=2)?;
    integer(args, c"opt_level", 1..=i64::MAX)?;
    integer(args, c"tile_x", -1..=i64::MAX)?;
    integer(args, c"tile_y", -1..=i64::MAX)?;
    let is_set = |key| integer(args, key, 0..=1).map(|value| value == Some(1));
    let max_jumps = integer(args, c"max_jumps", 0..=i64::MAX)?;
    Ok(Options {
        syntax: if is_set(c"infix")? { Syntax::Infix } else { Syntax::Postfix },
        boundary: if is_set(c"boundary")? { Boundary::Mirror } else { Boundary::Clamp },
        integers: is_set(c"opt")?,
        max_jumps: max_jumps.map(|limit| limit.try_into().unwrap_or(u32::MAX)),
        macros: Vec::new(),
    })
}

pub(crate) fn shapes(clips: &[Node]) -> Result<Vec<Shape>> {
    let shapes = clips.iter().enumerate().map(|(number, clip)| {
        clip.info()
            .shape()
            .ok_or_else(|| format!("clip {number} has no constant format and size").into())
    });
    shapes.collect()
}

/// The type of the output's samples.
pub(crate) fn output_sample(args: &Map, core: Core, first: Shape) -> Result<Sample> {
    let Some(id) = args.integer(c"format") else { return Ok(first.sample) };
    let format = core.format(id).ok_or_else(|| format!("no format has the id {id}"))?;
    if format.planes() != first.planes() {
        let given = format.planes();
        let needed = first.planes();
        return Err(format!("format has {given} plane(s), but the clips have {needed}").into());
    }
    Ok(format.sample())
}

/// Whether all clips are on the GPU. It is an error if only some are.
pub(crate) fn are_on_gpu(clips: &[Node]) -> Result<bool> {
    let [gpu, cpu] =
        [true, false].map(|side| clips.iter().position(|clip| clip.is_on_gpu() == side));
    match gpu.zip(cpu) {
        None => Ok(gpu.is_some()),
        Some((gpu, cpu)) => Err(format!(
            "clip {gpu} is on the GPU and clip {cpu} is not; use std.GPUUpload or std.GPUDownload"
        )
        .into()),
    }
}

/// Writes a listing to the path under `key`, if one is given.
pub(crate) fn dump(args: &Map, key: &CStr, listing: impl FnOnce() -> String) -> Result<()> {
    let Some(path) = args.texts(key).pop().filter(|path| !path.is_empty()) else { return Ok(()) };
    std::fs::write(&*path, listing())
        .map_err(|error| format!("cannot write {path}: {error}").into())
}

/// Tells the user if a program will run far slower than it should.
pub(crate) fn report_fallback(core: Core, reason: Option<&str>) {
    if let Some(reason) = reason {
        core.warn(&format!("raddle: a program is interpreted, which is slow: {reason}"));
    }
}
