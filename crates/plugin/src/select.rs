//! `Select`: takes each plane from the clip that an expression over frame properties chooses.
//!
//! A frame takes two rounds of requests: first the frames with the properties, and then only the
//! chosen frames, so that the others are never computed.

use std::ffi::CStr;

use raddle::pixel::{CpuTarget, Formula, Shape, Text};

use crate::arguments;
use crate::inputs::Clips;
use crate::vs::{
    Context, Core, Dependency, Filter, Frame, Info, Map, NewFrame, Node, Result, create_filter,
};

pub(crate) const NAME: &CStr = c"Select";

pub(crate) fn create(args: &Map, results: &mut Map, core: Core) -> Result<()> {
    let choices = args.nodes(c"clip_src");
    let sources = args.nodes(c"prop_src");
    let shapes = arguments::shapes(&choices)?;
    let info = choices[0].info();
    let kind = |clip: usize| (shapes[clip], choices[clip].info().length());
    if let Some(other) = (1..choices.len()).find(|&clip| kind(clip) != kind(0)) {
        let [first, odd] =
            [0, other].map(kind).map(|(shape, length)| format!("{length} frames of {shape}"));
        return Err(format!("clip_src[0] has {first}, but clip_src[{other}] has {odd}").into());
    }
    let texts = args.texts(c"expr");
    let shape = shapes[0];
    let target = CpuTarget::from_env()?;
    if texts.len() > shape.planes() {
        return Err(format!("there are more expressions than planes ({})", shape.planes()).into());
    }
    let formulas = texts.iter().enumerate().map(|(plane, text)| {
        Formula::new(Text { name: &format!("plane {plane}"), text }, sources.len(), target)
    });
    let formulas = formulas.collect::<Result<_, _>>()?;
    let on_gpu = arguments::are_on_gpu(&choices)?;
    let sources = Clips::all(sources);
    let mut dependencies = sources.dependencies(info.length());
    dependencies.extend(choices.iter().map(|clip| Dependency::new(clip, info.length(), false)));
    let filter = Select { choices, sources, formulas, shape, info: info.clone() };
    results.set_node(c"clip", create_filter(core, NAME, (&info, on_gpu), dependencies, filter)?);
    Ok(())
}

struct Select {
    choices: Vec<Node>,
    sources: Clips,
    /// One for each plane. If there are fewer, the last is repeated.
    formulas: Vec<Formula>,
    shape: Shape,
    info: Info,
}

impl Select {
    /// Evaluates the formulas, requests the chosen frames, and returns the choice for each plane.
    fn choose(&self, context: &Context) -> Result<[usize; 3]> {
        let inputs = self.sources.frames(context)?;
        let (mut chosen, mut choice) = ([0; 3], 0);
        for plane in 0..3 {
            if let Some(formula) = self.formulas.get(plane) {
                let number = formula.evaluate(&inputs, self.shape.size)?;
                choice = (number.round() as usize).min(self.choices.len() - 1);
            }
            if !chosen[..plane].contains(&choice) {
                context.request(&self.choices[choice]);
            }
            chosen[plane] = choice;
        }
        Ok(chosen)
    }
}

impl Filter for Select {
    /// The choice for each plane, once it is made.
    type State = Option<[usize; 3]>;

    fn request(&self, context: &Context) -> Result<Self::State> {
        self.sources.request(context);
        Ok(None)
    }

    fn produce(&self, context: &Context, chosen: &mut Self::State) -> Result<Option<Frame>> {
        let Some([first, second, third]) = *chosen else {
            *chosen = Some(self.choose(context)?);
            return Ok(None);
        };
        let frame = |choice: usize| context.frame(&self.choices[choice]);
        if first == second && first == third {
            return frame(first).map(Some);
        }
        let frames = [frame(first)?, frame(second)?, frame(third)?];
        let output =
            NewFrame::new(context.core, &self.info, frames.each_ref().map(Some), &frames[0]);
        Ok(Some(output?.finish()))
    }
}
