//! `SingleExpr`: a program that runs once per frame, and may change samples and properties.

use std::ffi::CStr;

use raddle::pixel::{CpuTarget, FrameFilter, Text};

use crate::arguments;
use crate::inputs::Clips;
use crate::vs::{Context, Core, Filter, Frame, Info, Map, NewFrame, Result, create_filter};

pub(crate) const NAME: &CStr = c"SingleExpr";

pub(crate) fn create(args: &Map, results: &mut Map, core: Core) -> Result<()> {
    let clips = args.nodes(c"clips");
    let shapes = arguments::shapes(&clips)?;
    let sample = arguments::output_sample(args, core, shapes[0])?;
    let text = Text { name: "expr", text: &args.texts(c"expr")[0] };
    let options = arguments::options(args)?;
    let filter = FrameFilter::new(text, &shapes, sample, &options, CpuTarget::from_env()?)?;
    arguments::dump(args, c"dump_ir", || filter.ir())?;
    arguments::report_fallback(core, filter.fallback_reason().as_deref());
    let info = clips[0].info().with_sample(sample);
    let clips = Clips::all(clips);
    let dependencies = clips.dependencies(info.length());
    let filter = SingleExpr { clips, filter, info: info.clone() };
    results.set_node(c"clip", create_filter(core, NAME, (&info, false), dependencies, filter)?);
    Ok(())
}

struct SingleExpr {
    clips: Clips,
    filter: FrameFilter,
    info: Info,
}

impl Filter for SingleExpr {
    type State = ();

    fn request(&self, context: &Context) -> Result<()> {
        self.clips.request(context);
        Ok(())
    }

    fn produce(&self, context: &Context, (): &mut ()) -> Result<Option<Frame>> {
        let inputs = self.clips.frames(context)?;
        let shared = inputs
            .shared(self.filter.output().planes(), |plane| self.filter.copies(plane).then_some(0));
        let mut output = NewFrame::new(context.core, &self.info, shared, inputs.frame(0))?;
        for (key, change) in self.filter.run_planes(&inputs, output.planes_mut())? {
            output.properties_mut().change(&key, change)?;
        }
        Ok(Some(output.finish()))
    }
}
