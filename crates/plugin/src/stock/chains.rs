//! The recipe of most stock filters: a fixed chain of operations for each plane.

use std::ffi::CStr;

use raddle::graph::{Graph, Image, Operation};
use raddle::pixel::Sample;

use super::{Replacement, Request};
use crate::graph::{Recipe, Variant};

/// How one plane is made.
#[derive(Clone)]
pub(super) enum Chain {
    /// It is that plane of this input.
    Copy(usize),
    /// The first operation takes that plane of each input, and each later one the result before it.
    Apply(Vec<Operation>),
}

impl From<Operation> for Chain {
    fn from(operation: Operation) -> Self {
        Self::Apply(vec![operation])
    }
}

struct Chains {
    sample: Sample,
    inputs: usize,
    planes: Vec<Chain>,
}

impl Request<'_> {
    /// The filter that reads the clips under `keys`, and makes each plane of its `planes` argument by `chain`.
    pub(super) fn filter<C: Into<Chain>>(
        &self,
        keys: &[&CStr],
        chain: impl Fn(usize) -> C,
    ) -> Replacement {
        self.filter_planes(keys, self.planes(), chain)
    }

    /// The same for the planes that are `chosen`.
    pub(super) fn filter_planes<C: Into<Chain>>(
        &self,
        keys: &[&CStr],
        chosen: [bool; 3],
        chain: impl Fn(usize) -> C,
    ) -> Replacement {
        let plane = |plane: usize| if chosen[plane] { chain(plane).into() } else { Chain::Copy(0) };
        let planes = (0..self.shape.planes()).map(plane).collect();
        let chains = Chains { sample: self.shape.sample, inputs: keys.len(), planes };
        Ok((Box::new(chains), self.inputs(keys)))
    }
}

impl Recipe for Chains {
    fn plane(
        &self,
        graph: &mut Graph,
        plane: usize,
        _: Variant,
        input: &dyn Fn(usize, usize) -> Image,
    ) -> Image {
        match &self.planes[plane] {
            Chain::Copy(clip) => input(*clip, plane),
            Chain::Apply(operations) => {
                let inputs: Vec<_> = (0..self.inputs).map(|clip| input(clip, plane)).collect();
                let apply = |inputs: Vec<_>, it| vec![graph.apply(it, self.sample, &inputs)];
                operations.iter().fold(inputs, apply)[0]
            }
        }
    }
}
