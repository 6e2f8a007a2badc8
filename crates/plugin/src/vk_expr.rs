//! Runs `Expr` on frames that are on the GPU. `VkExpr` is the same filter, but it also takes CPU
//! clips, which it uploads and downloads again.

use std::ffi::CStr;

use raddle::pixel::vulkan::Batch;
use raddle::pixel::{GPU_MACRO, GpuFilter};

use crate::arguments;
use crate::expr::Plan;
use crate::inputs::Inputs;
use crate::vs::{
    Context, Core, Filter, Frame, Map, NewFrame, Node, Pool, Result, Vulkan, call_std,
    call_std_on_each, create_filter,
};

pub(crate) const NAME: &CStr = c"VkExpr";

pub(crate) fn create(args: &Map, results: &mut Map, core: Core) -> Result<()> {
    let mut clips = args.nodes(c"clips");
    let vulkan = match Vulkan::of(core) {
        Ok(vulkan) => vulkan,
        Err(reason) => {
            results
                .set_node(c"clip", crate::expr::create_instead_of_gpu(args, core, clips, &reason)?);
            return Ok(());
        }
    };
    arguments::integer(args, c"num_streams", 1..=i64::MAX)?;
    if let Some(number @ 0..) = arguments::integer(args, c"device_id", -1..=i32::MAX.into())? {
        vulkan.select_device(number as i32)?;
    }
    arguments::shapes(&clips)?;
    let from_cpu = !arguments::are_on_gpu(&clips)?;
    if from_cpu {
        clips = call_std_on_each(core, c"GPUUpload", clips)?;
    }
    let node = create_node(args, core, NAME, clips)?;
    results.set_node(c"clip", if from_cpu { call_std(core, c"GPUDownload", node)? } else { node });
    Ok(())
}

/// The filter for `clips` that are on the GPU.
pub(crate) fn create_node(
    args: &Map,
    core: Core,
    name: &'static CStr,
    clips: Vec<Node>,
) -> Result<Node> {
    let mut options = arguments::options(args)?;
    options.macros.push((GPU_MACRO.into(), String::new()));
    let plan = Plan::new(args, core, clips, &options)?;
    let vulkan = Vulkan::of(core)?;
    let device = vulkan.device()?;
    arguments::dump(args, c"dump_ir", || plan.filter.ir())?;
    arguments::dump(args, c"dump_glsl", || plan.filter.glsl(device.traits()))?;
    let compiled = GpuFilter::new(&plan.filter, &device)?;
    let pool = Pool::new(vulkan, &device)?;
    let info = plan.info.clone();
    let dependencies = plan.clips.dependencies(plan.info.length());
    create_filter(core, name, (&info, true), dependencies, VkExpr { pool, compiled, plan })
}

struct VkExpr {
    /// Dropped first, which waits until the pipelines are no longer in use.
    pool: Pool,
    compiled: GpuFilter,
    plan: Plan,
}

impl Filter for VkExpr {
    type State = ();

    fn request(&self, context: &Context) -> Result<()> {
        self.plan.clips.request(context);
        Ok(())
    }

    fn produce(&self, context: &Context, (): &mut ()) -> Result<Option<Frame>> {
        let Plan { clips, filter, info } = &self.plan;
        let inputs = clips.frames(context)?;
        let planes = filter.output().planes();
        let shared = inputs.shared(planes, |plane| filter.copies(plane).then_some(0));
        let output = self.pool.new_frame(info, shared, inputs.frame(0))?;
        if !(0..planes).all(|plane| filter.copies(plane)) {
            self.compute(&inputs, &output)?;
        }
        Ok(Some(output.finish()))
    }
}

impl VkExpr {
    /// Records and submits the dispatches for the planes that `output` does not share.
    fn compute(&self, inputs: &Inputs, output: &NewFrame) -> Result<()> {
        let mut recording = self.pool.record()?;
        let mut batch = Batch::default();
        let surfaces = inputs.map(|frame| recording.read(frame));
        for plane in 0..self.plan.filter.output().planes() {
            let Some(target) = recording.write(output, plane) else { continue };
            let input = |clip: usize| surfaces[clip][plane].expect("the frame is on the GPU");
            self.compiled.record_in(&mut recording, &mut batch, plane, inputs, &input, target)?;
        }
        if recording.submit()? { Err(self.compiled.trap().into()) } else { Ok(()) }
    }
}
