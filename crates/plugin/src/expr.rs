//! `Expr`, which runs a program for each sample. This file runs it on the CPU, and passes clips
//! that are on the GPU to [`vk_expr`](crate::vk_expr).

use std::ffi::CStr;
use std::sync::{Arc, Once};

use raddle::pixel::{self, CpuFilter, CpuTarget, Options};

use crate::arguments;
use crate::fusion::Fusion;
use crate::inputs::Clips;
use crate::vs::{
    Context, Core, Error, Filter, Frame, Info, Map, NewFrame, Node, Result, Vulkan, call_std,
    create_filter,
};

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
    let clips = clips.into_iter().map(|clip| call_std(core, c"GPUDownload", clip));
    call_std(core, c"GPUUpload", create_node(args, core, clips.collect::<Result<_>>()?)?)
}

fn create_node(args: &Map, core: Core, clips: Vec<Node>) -> Result<Node> {
    let plan = Plan::new(args, core, clips, &arguments::options(args)?)?;
    let target = CpuTarget::from_env()?;
    let compiled = CpuFilter::new(&plan.filter, target);
    arguments::dump(args, c"dump_ir", || plan.filter.ir() + &compiled.listing())?;
    arguments::report_fallback(core, compiled.fallback_reason());
    let info = plan.info.clone();
    let dependencies = plan.clips.dependencies(plan.info.length());
    let fusion = Fusion::new(plan.filter.clone(), &plan.clips, info.length(), target);
    let expr = Expr { plan, compiled, fusion: fusion.clone() };
    let node = create_filter(core, NAME, (&info, false), dependencies, expr)?;
    fusion.register(&node);
    Ok(node)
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
    plan: Plan,
    compiled: CpuFilter,
    fusion: Arc<Fusion>,
}

impl Expr {
    /// The clips and code for this frame: the fused ones if `request` chose those, or else the
    /// plain.
    fn choice(&self, context: &Context) -> (&Clips, &CpuFilter) {
        if context.notes[0] == 0 {
            return (&self.plan.clips, &self.compiled);
        }
        let (clips, compiled) = self.fusion.pass();
        (clips, compiled)
    }
}

impl Drop for Expr {
    fn drop(&mut self) {
        self.fusion.retire();
    }
}

impl Filter for Expr {
    fn request(&self, context: &mut Context) {
        context.notes[0] = self.fusion.decide().into();
        self.choice(context).0.request(context);
    }

    fn produce(&self, context: &mut Context) -> Result<Option<Frame>> {
        let (clips, compiled) = self.choice(context);
        let filter = compiled.filter();
        let info = &self.plan.info;
        let inputs = clips.frames(context)?;
        let shared = inputs.shared(filter.output().planes(), |plane| compiled.copied_clip(plane));
        let mut output = NewFrame::new(context.core, info, shared, inputs.frame(0))?;
        for (plane, samples) in output.planes_mut() {
            compiled.run_plane(plane, &inputs, samples, 1)?;
        }
        Ok(Some(output.finish()))
    }
}
