//! Turns files and clips into a [`Plan`].
//!
//! | Module | Job |
//! |---|---|
//! | `route` | Takes the planes of a clip through the stages, to those of the output |
//! | `stage` | Runs the hooks of one stage, and explains why none has run |
//! | `own` | Adds the passes that a player has itself: scalers and conversions of colour |
//! | `toy` | Plans a toy, which is one pass |
//! | `unit` | Writes the GLSL around the body of a pass |

mod own;
mod route;
mod stage;
mod toy;
mod unit;

use std::sync::Arc;

use raddle_diagnostic::Message;
use raddle_ir::kernel::{Sample, Size};

pub use self::toy::Toy;
use crate::colour::{self, Line};
use crate::{Clip, Error, Resource};

/// The greatest width or height of a picture. GPUs allow 16,384 or 32,768.
const MAX_SIDE: u32 = 1 << 15;
/// The most pixels of a picture, whose four planes of floats then stay under 2 GiB.
const MAX_PIXELS: u64 = 16_384 * 8000;
/// The most passes that run for one frame.
const MAX_PASSES: usize = 4096;
/// The most inputs of a toy.
const MAX_CHANNELS: usize = 4;
/// The binding of the image that a compute pass stores its result to. A pass's own bindings follow it.
pub const OUTPUT_BINDING: u32 = 0;

/// All that makes one output frame.
///
/// A *picture* is up to four planes of floats. Each pass has two push constants: the frame's number as an
/// `int`, and its time as a `float`.
#[derive(Debug, Default)]
pub struct Plan {
    /// The size of each picture.
    pub pictures: Vec<Size>,
    /// The pictures that are planes of the inputs.
    pub imports: Vec<Import>,
    /// The passes, each of which reads only imports and the results of earlier ones.
    pub passes: Vec<Pass>,
    /// Each plane of the output, with alpha as the last.
    pub exports: Vec<Export>,
    /// The tables and buffers of all files.
    pub resources: Vec<Arc<Resource>>,
    /// For each file of which no pass runs, the reason.
    pub warnings: Vec<Message>,
}

/// One channel of a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Plane {
    /// The number of the picture.
    pub picture: usize,
    /// The channel, from 0 for red to 3 for alpha.
    pub channel: usize,
}

/// Planes of one size that a pass samples as one texture, linearly and clamped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View {
    /// Their size.
    pub size: Size,
    /// The plane behind each channel. One that is missing reads as 0, or as 1 if it is alpha.
    pub planes: [Option<Plane>; 4],
}

/// The conversion between stored samples and floats, in either direction: `x * factor + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scaling {
    /// The type of the stored samples.
    pub sample: Sample,
    /// The factor.
    pub factor: f32,
    /// What is added to the product.
    pub offset: f32,
}

/// A plane of an input, as the first channel of a picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Import {
    /// The number of the picture.
    pub picture: usize,
    /// The number of the clip. The alpha of a clip counts as a further clip, of one plane.
    pub clip: usize,
    /// The number of the plane in that clip.
    pub plane: usize,
    /// The way to floats.
    pub scaling: Scaling,
}

/// How a plane of the output is made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Export {
    /// It equals the stored plane behind this import.
    Copy(Import),
    /// It is this plane, scaled. Integers are then clamped and rounded to nearest.
    Convert(Plane, Scaling),
}

/// A shader that makes one picture.
#[derive(Debug)]
pub struct Pass {
    /// Its GLSL, whose `#line` directives lead to the user's file.
    pub source: String,
    /// The workgroups of a compute shader. A fragment shader has none, and one output at location 0.
    pub groups: Option<[u32; 2]>,
    /// What is bound after [`OUTPUT_BINDING`], in order.
    pub bindings: Vec<Binding>,
    /// The number of the picture that it makes.
    pub result: usize,
    /// Whether its code is the user's, and so might loop for ever.
    pub is_users: bool,
    /// Whether its fragments are counted from the bottom of the picture.
    pub is_upward: bool,
}

/// What a descriptor of a pass holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Planes, as a `sampler2D`.
    View(View),
    /// The resource of the plan with this number.
    Resource(usize),
}

/// How pictures are resized where no hook has done it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scaler {
    /// The Catmull-Rom spline, which is widened when it shrinks a picture.
    #[default]
    Bicubic,
    /// One linear sample at the centre of each pixel, also when shrinking.
    Bilinear,
}

/// A view, and where the video's picture lies in it.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Image {
    view: View,
    /// The top left corner, in texels.
    corner: [f64; 2],
    /// The width and the height, in texels.
    extent: [f64; 2],
}

impl Image {
    /// A view that holds the picture exactly.
    fn whole(view: View) -> Self {
        Self { view, corner: [0.0; 2], extent: sides(view.size).map(f64::from) }
    }

    fn with_planes(self, planes: [Option<Plane>; 4]) -> Self {
        Self { view: View { planes, ..self.view }, ..self }
    }
}

fn sides(size: Size) -> [u32; 2] {
    [size.width, size.height]
}

/// Fails with the rule that a size breaks.
fn check_size(Size { width, height }: Size) -> Result<(), String> {
    let is_allowed = width.max(height) <= MAX_SIDE
        && (1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height)));
    is_allowed.then_some(()).ok_or_else(|| {
        format!("a picture cannot be {width}x{height}: it has 1 to {MAX_PIXELS} pixels, and at most {MAX_SIDE} on a side")
    })
}

fn check_clip(clip: &Clip) -> Result<(), Error> {
    let is_wrong = |sample| matches!(sample, Sample::Integer(..8 | 33..));
    if is_wrong(clip.shape.sample) || clip.alpha.is_some_and(is_wrong) {
        return Err(Error::Arguments("integer samples have 8 to 32 bits".into()));
    }
    check_size(clip.shape.size).map_err(Error::Arguments)
}

impl Scaling {
    fn new(sample: Sample, Line { factor, offset }: Line) -> Self {
        Self { sample, factor: factor as f32, offset: offset as f32 }
    }
}

impl Plan {
    fn add_picture(&mut self, size: Size) -> usize {
        self.pictures.push(size);
        self.pictures.len() - 1
    }

    /// Adds a pass, and returns the view of its result.
    fn add_pass(
        &mut self,
        unit: unit::Unit,
        size: Size,
        groups: Option<[u32; 2]>,
        is_users: bool,
    ) -> View {
        let picture = self.add_picture(size);
        let unit::Unit { source, bindings } = unit;
        self.passes.push(Pass {
            source,
            groups,
            bindings,
            result: picture,
            is_users,
            is_upward: false,
        });
        View { size, planes: std::array::from_fn(|channel| Some(Plane { picture, channel })) }
    }

    /// Imports these `planes` of the clip with this `number`, which have one size, as the first channels of a view.
    fn import(&mut self, number: usize, clip: &Clip, planes: &[usize]) -> Image {
        let size = clip.shape.plane_size(planes[0]);
        let mut view = View { size, planes: [None; 4] };
        for (channel, &plane) in view.planes.iter_mut().zip(planes) {
            let picture = self.add_picture(size);
            let scaling = Scaling::new(clip.shape.sample, clip.seen(plane));
            self.imports.push(Import { picture, clip: number, plane, scaling });
            *channel = Some(Plane { picture, channel: 0 });
        }
        let [corner, extent] = clip.extent(planes[0]);
        Image { view, corner, extent }
    }

    /// Adds the next plane of the output, whose samples are `plane` mapped by `line`.
    fn export(&mut self, plane: Option<Plane>, sample: Sample, line: Line) {
        let plane = plane.expect("each plane of the output has been made");
        let is_undone = |import: &&Import| {
            let Scaling { sample: stored, factor, offset } = import.scaling;
            let both = Line { factor: factor.into(), offset: offset.into() }.then(line);
            // A change of range moves the factor by over a tenth.
            (import.picture, stored) == (plane.picture, sample) && (both.factor - 1.0).abs() < 1e-3
        };
        self.exports.push(match self.imports.iter().find(is_undone) {
            Some(&import) => Export::Copy(import),
            None => Export::Convert(plane, Scaling::new(sample, line)),
        });
    }

    fn export_alpha(&mut self, plane: Option<Plane>, output: &Clip) {
        if let Some(sample) = output.alpha {
            self.export(plane, sample, colour::seen(sample, false).inverse());
        }
    }
}
