//! `Replace`, which stands in for a *stock filter*: one of std, resize or vszip that Raddle has as a kernel.
//!
//! It first calls the original. That checks the arguments and gives the output's format and length, so errors
//! stay as they are. If Raddle covers the case, the result is a [vertex](crate::graph), and otherwise it is the
//! original's node. The rules here are those of VapourSynth R81 and vszip 23.1.
//!
//! | Module | Has the recipes for |
//! |---|---|
//! | `chains` | Any filter that is a fixed chain of operations for each plane. |
//! | `windows` | The filters that read a window of one clip. |
//! | `points` | Those that read only the current sample of each clip. |
//! | `masked`, `average`, `depth` | `MaskedMerge`, `AverageFrames` and the conversions of depth and range. |
//! | `plumbing` | The filters that only move planes and properties. |

mod average;
mod chains;
mod depth;
mod masked;
mod plumbing;
mod points;
mod windows;

use std::ffi::CStr;

use raddle::pixel::{Sample, Shape};

use crate::graph::{self, Input, Need, Recipe};
use crate::vs::{Call, Core, Map, Node, OwnedMap, Result, Value};

pub(crate) const NAME: &CStr = c"Replace";
/// The argument that names the function. All others are the function's own, whatever they are called.
const FUNCTION: &CStr = c"raddle_function";

/// Why the original is kept. It completes "left as it is, since".
type Reason = &'static str;
type Replacement = Result<(Box<dyn Recipe>, Vec<Input>), Reason>;

const STD: &CStr = c"std";
const RESIZE: &CStr = c"resize";
const VSZIP: &CStr = c"vszip";

type Row = (&'static CStr, &'static CStr, fn(&Request<'_>) -> Replacement);

/// The namespace, name and replacement of each function.
static FUNCTIONS: &[Row] = &[
    (STD, c"Maximum", windows::maximum),
    (STD, c"Minimum", windows::minimum),
    (STD, c"Inflate", windows::inflate),
    (STD, c"Deflate", windows::deflate),
    (STD, c"Median", windows::median),
    (STD, c"Sobel", windows::sobel),
    (STD, c"Prewitt", windows::prewitt),
    (STD, c"Convolution", windows::convolution),
    (STD, c"BoxBlur", windows::box_blur),
    (VSZIP, c"BoxBlur", windows::vszip_box_blur),
    (STD, c"MakeDiff", points::make_diff),
    (STD, c"MergeDiff", points::merge_diff),
    (STD, c"Merge", points::merge),
    (STD, c"Binarize", |request| points::binarize(request, false)),
    (STD, c"BinarizeMask", |request| points::binarize(request, true)),
    (STD, c"Invert", |request| points::invert(request, false)),
    (STD, c"InvertMask", |request| points::invert(request, true)),
    (STD, c"Limiter", points::limiter),
    (VSZIP, c"Limiter", points::vszip_limiter),
    (STD, c"Levels", points::levels),
    (STD, c"MaskedMerge", masked::masked_merge),
    (STD, c"AverageFrames", average::average_frames),
    (STD, c"ShufflePlanes", plumbing::shuffle_planes),
    (STD, c"SetFrameProp", plumbing::set_frame_prop),
    (STD, c"SetFrameProps", plumbing::set_frame_props),
    (STD, c"RemoveFrameProps", plumbing::remove_frame_props),
    (STD, c"CopyFrameProps", plumbing::copy_frame_props),
    (RESIZE, c"Point", depth::convert),
    (RESIZE, c"Bilinear", depth::convert),
    (RESIZE, c"Bicubic", depth::convert),
    (RESIZE, c"Spline16", depth::convert),
    (RESIZE, c"Spline36", depth::convert),
    (RESIZE, c"Spline64", depth::convert),
    (RESIZE, c"Lanczos", depth::convert),
    (VSZIP, c"Dither", depth::vszip_dither),
];

/// The names of the functions that `Replace` takes, such as `std.Maximum`.
fn names() -> impl Iterator<Item = String> {
    FUNCTIONS.iter().map(|(namespace, name, _)| {
        format!("{}.{}", namespace.to_string_lossy(), name.to_string_lossy())
    })
}

pub(crate) fn create(given: &Map, results: &mut Map, core: Core) -> Result<()> {
    let wanted = given.texts(FUNCTION).pop().unwrap_or_default();
    let row = names().position(|name| name == wanted);
    let (namespace, name, replace) =
        FUNCTIONS[row.ok_or_else(|| format!("{wanted} has no replacement"))?];
    let mut args = OwnedMap::copy_of(given);
    args.get_mut().delete(FUNCTION);
    let call = Call { namespace, name, args };
    let original = call.clip(core)?;

    let request = Request::new(&call, &original, core);
    let node = match request.and_then(|request| replace(&request)) {
        Ok((recipe, inputs)) => {
            graph::create(core, name, original.info(), recipe, inputs, Some(call))?
        }
        Err(reason) => {
            graph::explain::note_left(&original, reason);
            original
        }
    };
    results.set_node(c"clip", node);
    Ok(())
}

/// A call that the original has accepted.
struct Request<'a> {
    args: &'a Map,
    original: &'a Node,
    /// The shape of the output.
    shape: Shape,
    /// The version of the original's plugin.
    version: [i32; 2],
}

impl<'a> Request<'a> {
    fn new(call: &'a Call, original: &'a Node, core: Core) -> Result<Self, Reason> {
        let (args, version) = (call.args.get(), core.plugin_version(call.namespace));
        if core.release() < 81 || call.namespace == VSZIP && version < [23, 1] {
            return Err("this older version of it may compute otherwise");
        }
        let mut clips = args.keys().into_iter().flat_map(|key| args.nodes(&key));
        if clips.clone().any(|clip| clip.is_on_gpu()) {
            return Err("its clips are on the GPU");
        }
        let is_usable =
            |shape: &Shape| shape.size.is_valid() && !matches!(shape.sample, Sample::Integer(17..));
        let shape = original.info().shape().filter(is_usable);
        match shape
            .filter(|_| clips.all(|clip| clip.info().shape().as_ref().is_some_and(is_usable)))
        {
            Some(shape) => Ok(Self { args, original, shape, version }),
            None => Err("its clips vary in format or size, or have integers of over 16 bits"),
        }
    }

    fn clip(&self, key: &CStr) -> Node {
        self.args.nodes(key).pop().expect("the original needs this clip")
    }

    /// The clips under these keys, as inputs for the frame of the same number.
    fn inputs(&self, keys: &[&CStr]) -> Vec<Input> {
        keys.iter().map(|key| Input::new(self.clip(key), Need::Same)).collect()
    }

    fn numbers(&self, key: &CStr) -> Vec<f64> {
        let numbers = self.args.values(key).filter_map(|value| match value {
            Value::Integer(number) => Some(number as f64),
            Value::Float(number) => Some(number),
            _ => None,
        });
        numbers.collect()
    }

    fn number(&self, key: &CStr) -> Option<f64> {
        self.numbers(key).first().copied()
    }

    fn flag(&self, key: &CStr, default: bool) -> bool {
        self.args.integer(key).map_or(default, |value| value != 0)
    }

    /// The number for `plane` under a key that has one for each, or whose last repeats.
    fn for_plane(&self, key: &CStr, plane: usize) -> Option<f64> {
        let numbers = self.numbers(key);
        numbers.get(plane).or(numbers.last()).copied()
    }

    /// Which planes are to be filtered.
    fn planes(&self) -> [bool; 3] {
        let chosen = self.numbers(c"planes");
        std::array::from_fn(|plane| chosen.is_empty() || chosen.contains(&(plane as f64)))
    }

    /// The greatest sample, if samples are integers.
    fn peak(&self) -> Option<f64> {
        let Sample::Integer(bits) = self.shape.sample else { return None };
        Some(f64::from((1 << bits) - 1))
    }

    /// An argument as a sample. For integers, it is rounded half up.
    fn sample(&self, number: f64) -> f32 {
        (if self.peak().is_some() { (number + 0.5).floor() } else { number }) as f32
    }

    /// The weights under `key`. For integers they are rounded half away from zero, and their sums must fit.
    fn weights(&self, key: &CStr) -> Result<Vec<f32>, Reason> {
        let round =
            |weight: f64| (if self.peak().is_some() { weight.round() } else { weight }) as f32;
        let weights: Vec<_> = self.numbers(key).into_iter().map(round).collect();
        let total: f64 = weights.iter().map(|weight| f64::from(weight.abs())).sum();
        let container = f64::from((1 << (8 * self.shape.sample.storage().bytes().min(2))) - 1);
        match self.peak() {
            Some(_) if total * container > i32::MAX.into() => Err("its sums may not fit 32 bits"),
            _ if !total.is_finite() => Err("a weight is not a finite number"),
            _ => Ok(weights),
        }
    }
}

/// Whether `plane` holds differences of colour.
fn is_chroma(shape: Shape, plane: usize) -> bool {
    shape.family == raddle::pixel::Family::Yuv && plane > 0
}
