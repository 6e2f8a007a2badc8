//! Compiles a region, and makes a frame with it.

use raddle::graph::{Graph, Image, Placement, Schedule, Trap};
use raddle::pixel::Plane;
use smallvec::SmallVec;

use super::region::{Region, Source};
use super::{Properties, Upstream, Variant};
use crate::vs::{Core, Frame, Map, NewFrame, OwnedMap, Result};

/// A region as machine code, for one variant of each member.
pub(super) struct Program {
    pub(super) variants: Vec<Variant>,
    pub(super) schedule: Schedule,
    /// What each input of the schedule is.
    inputs: Vec<LeafPlane>,
    /// The images of the planes of each member.
    pub(super) images: Vec<Planes>,
}

struct LeafPlane {
    leaf: usize,
    plane: usize,
    image: Image,
}

type Planes = SmallVec<[Image; 3]>;

/// The frame of each leaf. One that is needed on demand is missing until it is.
pub(super) type LeafFrames = [Option<Frame>];

/// What the members of a region make of the properties of one frame of each leaf.
pub(super) struct Survey<'a> {
    frames: &'a LeafFrames,
    /// For each member so far, whose properties it has. A member that is named has its own in `maps`.
    owners: Vec<Source>,
    maps: Vec<Option<OwnedMap>>,
    pub(super) variants: Vec<Variant>,
    uniforms: Vec<u32>,
}

/// The inputs of one member.
struct Inputs<'a> {
    survey: &'a Survey<'a>,
    sources: &'a [Source],
}

impl Upstream for Inputs<'_> {
    fn properties(&self, input: usize) -> &Map {
        self.survey.properties(self.sources[input])
    }
}

impl<'a> Survey<'a> {
    /// Goes through the members for the frame `number`. It is `None` if one of them has declined.
    pub(super) fn new(region: &Region, number: i32, frames: &'a LeafFrames) -> Option<Self> {
        let (owners, maps, variants) = Default::default();
        let (mut this, mut uniforms) =
            (Self { frames, owners, maps, variants, uniforms: Vec::new() }, Vec::new());
        for (position, member) in region.members.iter().enumerate() {
            let inputs = Inputs { survey: &this, sources: &member.sources };
            let Some(inspection) = member.vertex.recipe.inspect(&inputs) else {
                member.vertex.decline();
                return None;
            };
            member.vertex.recipe.uniforms(number, &inputs, &mut uniforms);
            let (owner, map) = match inspection.properties {
                Properties::Like(input) => (this.owner(member.sources[input]), None),
                Properties::Own(map) => (Source::Member(position), Some(map)),
            };
            this.owners.push(owner);
            this.maps.push(map);
            this.variants.push(inspection.variant);
        }
        Some(Self { uniforms, ..this })
    }

    fn owner(&self, source: Source) -> Source {
        if let Source::Member(member) = source { self.owners[member] } else { source }
    }

    fn frame(&self, leaf: usize) -> &Frame {
        self.frames[leaf].as_ref().expect("a leaf that is read is requested")
    }

    fn properties(&self, source: Source) -> &Map {
        match self.owner(source) {
            Source::Leaf(leaf) => self.frame(leaf).properties(),
            Source::Member(owner) => self.maps[owner].as_ref().expect("an owner has a map").get(),
        }
    }
}

impl Program {
    pub(super) fn new(region: &Region, variants: Vec<Variant>) -> Self {
        let (mut graph, mut inputs) = (Graph::default(), Vec::new());
        let leaves = region.leaves.iter().enumerate().map(|(number, leaf)| {
            let shape = leaf.node.info().shape().expect("a vertex reads only constant clips");
            let planes = (0..shape.planes()).map(|plane| {
                let image = graph.input(shape.plane_size(plane), shape.sample.storage());
                inputs.push(LeafPlane { leaf: number, plane, image });
                image
            });
            planes.collect()
        });
        let leaves: Vec<Planes> = leaves.collect();

        let mut images: Vec<Planes> = Vec::new();
        for (member, &variant) in region.members.iter().zip(&variants) {
            let input = |input: usize, plane: usize| match member.sources[input] {
                Source::Member(member) => images[member][plane],
                Source::Leaf(leaf) => leaves[leaf][plane],
            };
            let recipe = &member.vertex.recipe;
            let planes = 0..member.vertex.shape.planes();
            let planes = planes.map(|plane| recipe.plane(&mut graph, plane, variant, &input));
            let planes = planes.collect();
            images.push(planes);
        }

        let schedule = graph.compile(&images[images.len() - 1], region.root().target);
        Self { variants, inputs, schedule, images }
    }

    fn is_read(&self, input: &LeafPlane) -> bool {
        self.schedule.placement(input.image) != Placement::Unused
    }

    /// Whether `image` is a plane of a leaf.
    pub(super) fn is_input(&self, image: Image) -> bool {
        self.inputs.iter().any(|input| input.image == image)
    }

    /// The leaves whose samples it reads. One may come several times.
    pub(super) fn leaves_read(&self) -> impl Iterator<Item = usize> {
        self.inputs.iter().filter(|input| self.is_read(input)).map(|input| input.leaf)
    }

    /// Makes the frame of the root. A plane that equals one of a leaf is shared with that.
    pub(super) fn run(
        &self,
        region: &Region,
        survey: &Survey<'_>,
        core: Core,
    ) -> Result<Result<Frame, Trap>> {
        let planes = region.root().shape.planes();
        let shared = std::array::from_fn(|plane| {
            let input = (plane < planes).then(|| self.schedule.copied_input(plane))??;
            let LeafPlane { leaf, plane, .. } = self.inputs[input];
            Some((survey.frame(leaf), plane))
        });
        let properties = survey.properties(Source::Member(region.members.len() - 1));
        let mut frame = NewFrame::from_planes(core, &region.root().info, shared, properties)?;

        let inputs = self.inputs.iter().map(|input| match self.is_read(input) {
            true => survey.frame(input.leaf).plane(input.plane),
            false => Plane { data: &[], stride: 0 },
        });
        let inputs: SmallVec<[_; 12]> = inputs.collect();
        let mut outputs = [None, None, None];
        frame.planes_mut().for_each(|(plane, samples)| outputs[plane] = Some(samples));
        let result = self.schedule.run(&inputs, &survey.uniforms, &mut outputs, 1);
        Ok(result.map(|()| frame.finish()))
    }
}
