//! The properties that say what a frame's samples stand for: its matrix, range and chroma siting.

use std::ffi::CStr;

use raddle::hooks::Siting::{Centre, First, Last};
use raddle::hooks::{Clip, Matrix, Range, Siting};
use raddle::pixel::{Family, Sample, Shape};

use crate::vs::{Core, Map, RGB, Result, UNSPECIFIED};

const MATRIX: &CStr = c"_Matrix";
const SITING: &CStr = c"_ChromaLocation";
/// Since R74 this is 1 for the full range. The older property is 0 for that.
const RANGE: &CStr = c"_Range";
const OLD_RANGE: &CStr = c"_ColorRange";
const FIRST_WITH_RANGE: i32 = 74;

/// The numbers of H.273.
const MATRICES: [(i64, Matrix); 6] = [
    (1, Matrix::Bt709),
    (6, Matrix::Bt601),
    (5, Matrix::Bt601),
    (9, Matrix::Bt2020),
    (4, Matrix::Fcc),
    (7, Matrix::Smpte240),
];
const SITINGS: [[Siting; 2]; 6] = [
    [First, Centre],
    [Centre, Centre],
    [First, First],
    [Centre, First],
    [First, Last],
    [Centre, Last],
];

/// A clip without properties, as VapourSynth's resizers take it.
pub(super) fn usual(shape: Shape) -> Clip {
    let mut clip = Clip::new(shape);
    clip.range = if shape.family == Family::Rgb { Range::Full } else { Range::Limited };
    clip.siting = SITINGS[0];
    clip
}

pub(super) fn read(properties: &Map, shape: Shape) -> Result<Clip> {
    let mut clip = usual(shape);
    let is_full = properties
        .integer(RANGE)
        .map(|it| it == 1)
        .or_else(|| properties.integer(OLD_RANGE).map(|it| it == 0));
    clip.range =
        is_full.map_or(clip.range, |is_full| if is_full { Range::Full } else { Range::Limited });
    if shape.family != Family::Yuv {
        return Ok(clip);
    }
    if let Some(number) = properties.integer(MATRIX).filter(|&number| number != UNSPECIFIED) {
        let found = MATRICES.iter().find(|row| row.0 == number);
        clip.matrix = found.ok_or_else(|| format!("a YUV frame has _Matrix {number}; convert it to BT.601, BT.709 or BT.2020 first"))?.1;
    }
    if let Some(number) = properties.integer(SITING) {
        let found = usize::try_from(number).ok().and_then(|number| SITINGS.get(number));
        clip.siting =
            *found.ok_or_else(|| format!("a frame has the unknown _ChromaLocation {number}"))?;
    }
    Ok(clip)
}

/// The output of this `shape` for such a `source`. It keeps all that applies to both.
pub(super) fn output(source: &Clip, shape: Shape) -> Clip {
    let mut clip = usual(shape);
    let is_integer = matches!(source.shape.sample, Sample::Integer(_));
    if is_integer && (source.shape.family == Family::Rgb) == (shape.family == Family::Rgb) {
        clip.range = source.range;
    }
    (clip.matrix, clip.siting) = (source.matrix, source.siting);
    clip.alpha = source.alpha.map(|_| shape.sample);
    clip
}

/// Changes the properties of a frame of `source` where its `output` has another format.
pub(super) fn write(properties: &mut Map, source: &Clip, output: &Clip, core: Core) {
    let (old, new) = (source.shape, output.shape);
    if old.family != new.family {
        let known =
            MATRICES.iter().find(|row| row.1 == output.matrix).map_or(UNSPECIFIED, |row| row.0);
        properties.set_integer(MATRIX, Some(if new.family == Family::Rgb { RGB } else { known }));
    }
    if old.subsampling != new.subsampling {
        let number = (0..).zip(SITINGS).find(|row| row.1 == output.siting).map(|row| row.0);
        properties.set_integer(SITING, number.filter(|_| new.subsampling != [0; 2]));
    }
    if (old.family, old.sample) != (new.family, new.sample) {
        set_range(
            properties,
            output.range == Range::Full || !matches!(new.sample, Sample::Integer(_)),
            core,
        );
    }
}

/// Gives a frame of alpha its only property.
pub(super) fn write_alpha(properties: &mut Map, core: Core) {
    properties.keys().iter().for_each(|key| properties.delete(key));
    set_range(properties, true, core);
}

fn set_range(properties: &mut Map, is_full: bool, core: Core) {
    match core.release() {
        FIRST_WITH_RANGE.. => properties.set_integer(RANGE, Some(is_full.into())),
        _ => properties.set_integer(OLD_RANGE, Some((!is_full).into())),
    }
}
