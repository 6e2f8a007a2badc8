//! `Expr`, which runs a program for each sample. On the CPU it is a [vertex](crate::graph).
//! Clips that are on the GPU go to [`vk_expr`](crate::vk_expr).

use std::ffi::CStr;
use std::sync::Once;

use raddle::graph::{Graph, Image};
use raddle::pixel::{self, CpuFilter, CpuTarget, FrameInfo, Options, Property};

use crate::arguments;
use crate::graph::{self, Input, Need, Recipe, Upstream, Variant};
use crate::inputs::Clips;
use crate::vs::{Core, Error, Info, Map, Node, Result, Vulkan, call_std, call_std_on_each};

pub(crate) const NAME: &CStr = c"Expr";

pub(crate) fn create(args: &Map, results: &mut Map, core: Core) -> Result<()> {
    let clips = args.nodes(c"clips");
    let node = match arguments::are_on_gpu(&clips)?.then(|| Vulkan::of(core)) {
        None => create_node(args, core, clips)?,
        Some(Ok(_)) => crate::vk_expr::create_node(args, core, NAME, clips)?,
        Some(Err(reason)) => create_instead_of_gpu(args, core, clips, &reason)?,
    };
    results.set_node(c"clip", node);
    Ok(())
}

/// Creates the filter on the CPU, because VapourSynth's GPU cannot be used for this `reason`. If
/// the clips are on the GPU, they are downloaded and the result is uploaded.
pub(crate) fn create_instead_of_gpu(
    args: &Map,
    core: Core,
    clips: Vec<Node>,
    reason: &Error,
) -> Result<Node> {
    static WARNED: Once = Once::new();
    WARNED.call_once(|| core.warn(&format!("Raddle runs on the CPU, since {reason}")));
    if !arguments::are_on_gpu(&clips)? {
        return create_node(args, core, clips);
    }
    let clips = call_std_on_each(core, c"GPUDownload", clips)?;
    call_std(core, c"GPUUpload", create_node(args, core, clips)?)
}

fn create_node(args: &Map, core: Core, clips: Vec<Node>) -> Result<Node> {
    let Plan { clips, filter, info } = Plan::new(args, core, clips, &arguments::options(args)?)?;
    let target = CpuTarget::from_env()?;
    arguments::dump(args, c"dump_ir", || filter.ir() + &CpuFilter::new(&filter, target).listing())?;
    let (mut inputs, mut positions) = (Vec::new(), Vec::new());
    for clip in clips {
        positions.push(inputs.len());
        inputs.extend(clip.map(|clip| Input::new(clip, Need::Same)));
    }
    graph::create(core, NAME, info, Box::new(Expr { filter, positions }), inputs, None)
}

/// The program, inputs and output of a node, which are the same on the CPU and the GPU.
pub(crate) struct Plan {
    pub(crate) clips: Clips,
    pub(crate) filter: pixel::Filter,
    pub(crate) info: Info,
}

impl Plan {
    pub(crate) fn new(args: &Map, core: Core, clips: Vec<Node>, options: &Options) -> Result<Self> {
        let shapes = arguments::shapes(&clips)?;
        let sample = arguments::output_sample(args, core, shapes[0])?;
        let texts = args.texts(c"expr");
        let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
        let filter = pixel::Filter::new(&texts, &shapes, sample, options)?;
        let info = clips[0].info().with_sample(sample);
        Ok(Self { clips: Clips::some(clips, &filter.clips_used()), filter, info })
    }
}

struct Expr {
    filter: pixel::Filter,
    /// The position among the vertex's inputs of each clip that is read.
    positions: Vec<usize>,
}

impl Recipe for Expr {
    fn plane(
        &self,
        graph: &mut Graph,
        plane: usize,
        _: Variant,
        input: &dyn Fn(usize, usize) -> Image,
    ) -> Image {
        self.filter.add_to(graph, plane, |_, clip| input(self.positions[clip], plane))
    }

    fn uniforms(&self, number: i32, inputs: &dyn Upstream, bits: &mut Vec<u32>) {
        let frames = ClipFrames { number, inputs, positions: &self.positions };
        for plane in 0..self.filter.output().planes() {
            bits.extend(self.filter.uniforms(plane, &frames));
        }
    }

    fn trap(&self) -> Option<pixel::Error> {
        Some(pixel::Error::TooManyJumps(self.filter.max_jumps()))
    }
}

/// The inputs of a vertex, by the numbers of the program's clips.
struct ClipFrames<'a> {
    number: i32,
    inputs: &'a dyn Upstream,
    positions: &'a [usize],
}

impl FrameInfo for ClipFrames<'_> {
    fn number(&self) -> i32 {
        self.number
    }

    fn property(&self, clip: usize, key: &CStr) -> Option<Property> {
        self.inputs.properties(self.positions[clip]).property(key)
    }
}
