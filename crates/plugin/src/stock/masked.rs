//! `MaskedMerge`. If one plane of the mask serves subsampled chroma too, the original's resizers still scale it.

use raddle::graph::{Graph, Image, Operation};
use raddle::pixel::{Sample, Shape};

use super::{Replacement, Request};
use crate::graph::{Input, Inspection, Need, Properties, Recipe, Upstream, Variant};

/// The inputs are the two clips and the mask, and then any resizers.
const MASK: usize = 2;
/// The original has a resizer for each value of `_ChromaLocation`.
const CHROMA_LOCATIONS: usize = 6;

struct MaskedMerge {
    sample: Sample,
    planes: [bool; 3],
    /// Whether chroma is subsampled and is merged.
    has_location: bool,
    mask: Mask,
}

/// Where the masks of the second and third plane are.
#[derive(PartialEq)]
enum Mask {
    OwnPlane,
    FirstPlane,
    /// In the resizer for the chroma location, which is the variant.
    Resized,
}

pub(super) fn masked_merge(request: &Request<'_>) -> Replacement {
    if request.flag(c"premultiplied", false) {
        return Err("its second clip is premultiplied");
    }
    let (shape, planes) = (request.shape, request.planes());
    let has_location = shape.subsampling != [0, 0] && (planes[1] || planes[2]);
    let is_gray = request.clip(c"mask").info().shape().is_some_and(|mask| mask.planes() == 1);
    let mask = match is_gray || request.flag(c"first_plane", false) {
        true if has_location => Mask::Resized,
        true => Mask::FirstPlane,
        false => Mask::OwnPlane,
    };

    let mut inputs = request.inputs(&[c"clipa", c"clipb"]);
    let need = if mask == Mask::Resized { Need::Shared } else { Need::Same };
    inputs.push(Input::new(request.clip(c"mask"), need));
    if mask == Mask::Resized {
        let resizers = request.original.dependencies().into_iter().skip(MASK + 1);
        let fits = |it: Shape| (it.size, it.sample) == (shape.plane_size(1), shape.sample);
        let resizers = resizers.filter(|resizer| resizer.info().shape().is_some_and(fits));
        inputs.extend(resizers.map(|resizer| Input::new(resizer, Need::OnDemand)));
        if inputs.len() != MASK + 1 + CHROMA_LOCATIONS {
            return Err("this version of it scales the mask otherwise");
        }
    }
    Ok((Box::new(MaskedMerge { sample: shape.sample, planes, has_location, mask }), inputs))
}

impl Recipe for MaskedMerge {
    fn inspect(&self, inputs: &dyn Upstream) -> Option<Inspection> {
        if !self.has_location {
            return Some(Inspection::like(0));
        }
        let [a, b] =
            [0, 1].map(|it| inputs.properties(it).integer(c"_ChromaLocation").unwrap_or(0));
        let is_known = a == b && (0..CHROMA_LOCATIONS as i64).contains(&a);
        let variant = if self.mask == Mask::Resized { a as Variant } else { 0 };
        is_known.then_some(Inspection { properties: Properties::Like(0), variant })
    }

    fn plane(
        &self,
        graph: &mut Graph,
        plane: usize,
        variant: Variant,
        input: &dyn Fn(usize, usize) -> Image,
    ) -> Image {
        if !self.planes[plane] {
            return input(0, plane);
        }
        let mask = match self.mask {
            Mask::OwnPlane => input(MASK, plane),
            Mask::Resized if plane > 0 => input(MASK + 1 + usize::from(variant), 0),
            _ => input(MASK, 0),
        };
        graph.apply(&Operation::MaskedMerge, self.sample, &[input(0, plane), input(1, plane), mask])
    }
}
