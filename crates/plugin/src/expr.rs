//! `Expr`: a program that runs for each sample.

use std::ffi::CStr;

use raddle::pixel::{self, CpuFilter, CpuTarget, Options};

use crate::arguments;
use crate::inputs::Clips;
use crate::vs::{Context, Core, Filter, Frame, Info, Map, NewFrame, Node, Result, create_filter};

pub(crate) const NAME: &CStr = c"Expr";

pub(crate) fn create(args: &Map, results: &mut Map, core: Core) -> Result<()> {
    let clips = args.nodes(c"clips");
    if arguments::are_on_gpu(&clips)? {
        results.set_node(c"clip", crate::vk_expr::create_node(args, core, NAME, clips)?);
        return Ok(());
    }
    let plan = Plan::new(args, core, clips, &arguments::options(args)?)?;
    let compiled = CpuFilter::new(&plan.filter, CpuTarget::from_env()?);
    arguments::dump(args, c"dump_ir", || plan.filter.ir() + &compiled.listing())?;
    arguments::report_fallback(core, compiled.fallback_reason());
    let (info, dependencies) = (plan.info.clone(), plan.clips.dependencies(plan.info.length()));
    let node = create_filter(core, NAME, (&info, false), dependencies, Expr { plan, compiled })?;
    results.set_node(c"clip", node);
    Ok(())
}

/// What a node computes from which clips, whatever it runs on.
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
}

impl Filter for Expr {
    fn request(&self, context: &Context) {
        self.plan.clips.request(context);
    }

    fn produce(&self, context: &mut Context) -> Result<Option<Frame>> {
        let Plan { clips, filter, info } = &self.plan;
        let inputs = clips.frames(context)?;
        let shared = inputs.shared(filter.output().planes(), |plane| filter.copies(plane));
        let mut output = NewFrame::new(context.core, info, shared, inputs.frame(0))?;
        for (plane, samples) in output.planes_mut() {
            self.compiled.run_plane(plane, &inputs, samples, 1)?;
        }
        Ok(Some(output.finish()))
    }
}
