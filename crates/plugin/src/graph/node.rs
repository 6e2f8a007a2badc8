//! The VapourSynth filter of a vertex, which computes its region when it is asked for a frame.

use std::ffi::CStr;
use std::sync::{Arc, Mutex, OnceLock};

use raddle::pixel::CpuTarget;

use super::program::{Program, Survey};
use super::region::Region;
use super::vertex::{self, Input, Need, Vertex};
use super::{Recipe, Variant};
use crate::vs::{
    Call, Context, Core, Dependency, Filter, Frame, Info, Node, Result, create_filter,
};
use crate::{arguments, lock};

/// The most combinations of variants for which a region keeps its code. The number is a choice.
const MAX_PROGRAMS: usize = 64;
/// How often one frame starts over because a better region is known. Each time may pin further vertices.
const MAX_RESTARTS: u32 = 3;

/// Creates the node for a vertex. If its recipe may decline a frame, `original` must make the filter that
/// then takes over.
pub(crate) fn create(
    core: Core,
    name: &'static CStr,
    info: Info,
    recipe: Box<dyn Recipe>,
    inputs: Vec<Input>,
    original: Option<Call>,
) -> Result<Node> {
    let shape = info.shape().ok_or("the output has no constant format and size")?;
    let dependency = |input: &Input| match input.need {
        Need::Offset(_) => Dependency::on_any_frame(&input.node),
        need => Dependency::new(&input.node, info.length(), need != Need::OnDemand),
    };
    let dependencies = inputs.iter().map(dependency).collect();
    let vertex = Vertex::new(name, (info.clone(), shape), CpuTarget::from_env()?, recipe, inputs);
    let vertex = Arc::new(vertex);
    let original = original.map(|call| (call, OnceLock::new()));
    let root = Root { plan: Mutex::default(), vertex: vertex.clone(), original };
    let node = create_filter(core, name, (&info, false), dependencies, root)?;
    vertex.register(&node);
    Ok(node)
}

struct Root {
    /// The latest plan, and the count of [changes](vertex::changes) when it was last found right.
    plan: Mutex<Option<(Arc<Plan>, u64)>>,
    vertex: Arc<Vertex>,
    /// How to make the original filter, and that filter once it is needed.
    original: Option<(Call, OnceLock<Node>)>,
}

/// A region, with the code that has been needed for it.
struct Plan {
    region: Region,
    programs: Mutex<Vec<Arc<Program>>>,
}

/// What a frame is waiting for.
enum Pending {
    /// The leaves of a plan, and those among the ones on demand that are listed.
    Leaves { plan: Arc<Plan>, demanded: Vec<usize>, restarts: u32 },
    /// The frame of the original filter.
    Original(Node),
}

impl Root {
    /// The plan for the region as it is now.
    fn plan(&self) -> Arc<Plan> {
        let (mut latest, changes) = (lock(&self.plan), vertex::changes());
        if let Some((plan, _)) = latest.as_ref().filter(|latest| latest.1 == changes) {
            return plan.clone();
        }
        let region = Region::of(&self.vertex, Vertex::is_requested);
        let same = latest.take().map(|it| it.0).filter(|plan| plan.region.equals(&region));
        let plan = same.unwrap_or_else(|| Arc::new(Plan { region, programs: Mutex::default() }));
        latest.insert((plan, changes)).0.clone()
    }

    /// Requests all that is known to be needed for a frame.
    fn start(&self, context: &Context, restarts: u32) -> Result<Pending> {
        if let Some((call, made)) = self.original.as_ref().filter(|_| self.vertex.has_declined()) {
            let node = made.get().cloned().map_or_else(|| call.clip(context.core), Ok)?;
            let node = made.get_or_init(|| node);
            context.request(node);
            return Ok(Pending::Original(node.clone()));
        }
        let plan = self.plan();
        for leaf in plan.region.leaves.iter().filter(|leaf| !leaf.is_on_demand) {
            context.request_near(&leaf.node, leaf.offset);
        }
        Ok(Pending::Leaves { plan, demanded: Vec::new(), restarts })
    }

    /// Makes the frame from the leaves, or else requests more.
    fn go_on(
        &self,
        context: &Context,
        plan: Arc<Plan>,
        mut demanded: Vec<usize>,
        restarts: u32,
    ) -> Result<Result<Frame, Pending>> {
        // Requesting the leaves may have shown that others need some members. Then do not compile those.
        let restart = || self.start(context, restarts + 1).map(Err);
        let is_new = || lock(&plan.programs).is_empty();
        if restarts < MAX_RESTARTS && is_new() && !Arc::ptr_eq(&plan, &self.plan()) {
            return restart();
        }
        let region = &plan.region;
        let frames = region.leaves.iter().enumerate().map(|(number, leaf)| {
            let is_requested = !leaf.is_on_demand || demanded.contains(&number);
            is_requested.then(|| context.frame_near(&leaf.node, leaf.offset)).transpose()
        });
        let frames: Vec<_> = frames.collect::<Result<_>>()?;
        let Some(survey) = Survey::new(region, context.number, &frames) else { return restart() };

        let program = plan.program(&survey.variants, context.core);
        let requested = demanded.len();
        demanded.extend(program.leaves_read().filter(|&leaf| frames[leaf].is_none()));
        if demanded.len() > requested {
            demanded[requested..].iter().for_each(|&it| context.request(&region.leaves[it].node));
            return Ok(Err(Pending::Leaves { plan, demanded, restarts }));
        }
        if let Ok(frame) = program.run(region, &survey, context.core)? {
            return Ok(Ok(frame));
        }

        // A kernel has trapped. Once each member that can is a root, the error comes from the right one.
        let members = region.members.iter().rev().skip(1).map(|member| &member.vertex);
        let suspects = members.filter(|vertex| vertex.recipe.trap().is_some());
        match suspects.inspect(|vertex| vertex.pin()).count() {
            0 => Err(self.vertex.recipe.trap().expect("only the root can have trapped").into()),
            _ => restart(),
        }
    }
}

impl Plan {
    /// The code for these variants. Other threads that need code wait while it is compiled.
    fn program(&self, variants: &[Variant], core: Core) -> Arc<Program> {
        let mut programs = lock(&self.programs);
        if let Some(program) = programs.iter().find(|program| program.variants == variants) {
            return program.clone();
        }
        let program = Arc::new(Program::new(&self.region, variants.to_vec()));
        if programs.len() == MAX_PROGRAMS {
            programs.remove(0);
        }
        programs.push(program.clone());
        drop(programs);
        arguments::report_fallback(core, program.schedule.fallback_reason());
        program
    }
}

impl Filter for Root {
    type State = Option<Pending>;

    fn request(&self, context: &Context) -> Result<Self::State> {
        self.vertex.note_request(context.number);
        self.start(context, 0).map(Some)
    }

    fn produce(&self, context: &Context, state: &mut Self::State) -> Result<Option<Frame>> {
        let outcome = match state.take().expect("the frame is waiting") {
            Pending::Original(node) => Ok(context.frame(&node)?),
            Pending::Leaves { plan, demanded, restarts } => {
                self.go_on(context, plan, demanded, restarts)?
            }
        };
        Ok(outcome.map_err(|pending| *state = Some(pending)).ok())
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        self.vertex.retire();
    }
}
