//! `AverageFrames`, over several clips or over the neighbouring frames of one.

use raddle::graph::{Graph, Image, Operation};
use raddle::pixel::Shape;

use super::{Replacement, Request, is_chroma};
use crate::graph::{Input, Inspection, Need, Properties, Recipe, Upstream, Variant};

struct Average {
    shape: Shape,
    planes: [bool; 3],
    /// One for each input.
    weights: Vec<f32>,
    divisor: f32,
    /// The input that gives the properties and the other planes.
    centre: usize,
    /// If so, the two bytes of a variant are the numbers of inputs at each end that lie in other scenes.
    heeds_scenes: bool,
}

pub(super) fn average_frames(request: &Request<'_>) -> Replacement {
    let (weights, clips) = (request.weights(c"weights")?, request.args.nodes(c"clips"));
    let sum = Some(weights.iter().sum()).filter(|&sum: &f32| sum > 0.0).unwrap_or(1.0);
    let divisor = request.number(c"scale").map_or(sum, |scale| request.sample(scale));
    let centre = if clips.len() == 1 { weights.len() / 2 } else { 0 };
    let inputs = match &clips[..] {
        [clip] if centre > 0 => {
            let offsets = (-(centre as i32)..).take(weights.len());
            offsets.map(|offset| Input::new(clip.clone(), Need::Offset(offset))).collect()
        }
        _ => clips.into_iter().map(|clip| Input::new(clip, Need::Same)).collect(),
    };
    let (shape, planes) = (request.shape, request.planes());
    let heeds_scenes = request.flag(c"scenechange", false);
    Ok((Box::new(Average { shape, planes, weights, divisor, centre, heeds_scenes }), inputs))
}

impl Recipe for Average {
    fn inspect(&self, inputs: &dyn Upstream) -> Option<Inspection> {
        let mut cut = [0; 2];
        if self.heeds_scenes {
            let has = |input, key| inputs.properties(input).integer(key).is_some_and(|it| it != 0);
            let last = self.weights.len() - 1;
            let first_kept = (1..=self.centre).rfind(|&input| has(input, c"_SceneChangePrev"));
            let last_kept = (self.centre..last).find(|&input| has(input, c"_SceneChangeNext"));
            cut = [first_kept.unwrap_or(0), last - last_kept.unwrap_or(last)].map(|it| it as u8);
        }
        let variant = Variant::from_le_bytes(cut);
        Some(Inspection { properties: Properties::Like(self.centre), variant })
    }

    fn plane(
        &self,
        graph: &mut Graph,
        plane: usize,
        variant: Variant,
        input: &dyn Fn(usize, usize) -> Image,
    ) -> Image {
        if !self.planes[plane] {
            return input(self.centre, plane);
        }
        // The weights of other scenes move to the centre.
        let [before, after] = variant.to_le_bytes().map(usize::from);
        let kept = before..self.weights.len() - after;
        let mut weights = self.weights[kept.clone()].to_vec();
        let moved = self.weights[..kept.start].iter().chain(&self.weights[kept.end..]);
        weights[self.centre - before] += moved.sum::<f32>();

        let is_centred = is_chroma(self.shape, plane);
        let operation = Operation::Average { weights, divisor: self.divisor, is_centred };
        let inputs: Vec<_> = kept.map(|clip| input(clip, plane)).collect();
        graph.apply(&operation, self.shape.sample, &inputs)
    }
}
