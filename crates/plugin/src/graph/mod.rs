//! Runs connected nodes of this plugin as one [graph](raddle::graph), with no frames between them.
//!
//! Each `Expr` on the CPU, and each [stock filter](crate::stock) that Raddle stands in for, is a *vertex*. One
//! that is asked for a frame becomes the *root* of a *region*: itself, and all vertices before it whose frames
//! nothing else needs. It requests only the *leaves* that the region reads, and never its own members.
//! Any division into regions gives the same frames, so it may change from one frame to the next.
//!
//! | Module | Job |
//! |---|---|
//! | `vertex` | Records what each node computes, and who needs it. |
//! | `region` | Finds the region of a root. |
//! | `program` | Compiles a region, and makes a frame with it. |
//! | `node` | Is the VapourSynth filter of every vertex. |
//! | `explain` | Describes the regions of a whole script. |

pub(crate) mod explain;
mod node;
mod program;
mod region;
mod vertex;

use raddle::graph::{Graph, Image};
use raddle::pixel::Error;

pub(crate) use self::node::create;
pub(crate) use self::vertex::{Input, Need, is_vertex};
use crate::vs::{Map, OwnedMap};

/// What a vertex computes from its inputs, which it knows by their positions.
pub(crate) trait Recipe: Send + Sync + 'static {
    /// Looks at the properties of the frames of its inputs. Returns `None` if only the original filter can
    /// make this frame.
    fn inspect(&self, _inputs: &dyn Upstream) -> Option<Inspection> {
        Some(Inspection::like(0))
    }

    /// Adds the nodes that compute `plane` to `graph`. `input` gives a plane of an input.
    fn plane(
        &self,
        graph: &mut Graph,
        plane: usize,
        variant: Variant,
        input: &dyn Fn(usize, usize) -> Image,
    ) -> Image;

    /// Appends the bits of the uniforms that [`Self::plane`] has added to the graph, for each plane in turn.
    fn uniforms(&self, _number: i32, _inputs: &dyn Upstream, _bits: &mut Vec<u32>) {}

    /// The error of a frame in which one of its kernels traps, if any can.
    fn trap(&self) -> Option<Error> {
        None
    }
}

/// The frames that a vertex reads, as far as they are known before any sample is computed.
pub(crate) trait Upstream {
    /// The properties of the frame of `input`, which must not be needed [on demand](Need::OnDemand).
    fn properties(&self, input: usize) -> &Map;
}

/// Which of its kernels a vertex needs for a frame. Most have only 0.
pub(crate) type Variant = u16;

/// What a vertex makes of the properties of its inputs.
pub(crate) struct Inspection {
    pub(crate) properties: Properties,
    pub(crate) variant: Variant,
}

/// The properties of a frame of a vertex.
pub(crate) enum Properties {
    /// Those of this input.
    Like(usize),
    Own(OwnedMap),
}

impl Inspection {
    /// The only variant, with the properties of `input`.
    pub(crate) fn like(input: usize) -> Self {
        Self { properties: Properties::Like(input), variant: 0 }
    }
}
