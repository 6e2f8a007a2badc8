//! Finds the region of a root: the vertices that are computed together with it, and the frames that they read.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::vertex::{Input, Need, Vertex};
use crate::vs::Node;

/// The most vertices in a region. One frame between so many costs next to nothing, and the limit bounds the
/// work of finding and compiling a region again. The number is a choice.
const MAX_MEMBERS: usize = 256;

pub(super) struct Region {
    /// Each comes after those that it reads, so the root is the last.
    pub(super) members: Vec<Member>,
    pub(super) leaves: Vec<Leaf>,
}

pub(super) struct Member {
    pub(super) vertex: Arc<Vertex>,
    /// What each of its inputs is.
    pub(super) sources: Vec<Source>,
}

/// A position among the members or the leaves of a region.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Member(usize),
    Leaf(usize),
}

/// A frame that a region requests.
pub(super) struct Leaf {
    pub(super) node: Node,
    /// Its number, counted from that of the root's frame.
    pub(super) offset: i32,
    pub(super) is_on_demand: bool,
}

impl Region {
    /// The region of `root`, without any vertex that `is_needed` by something other than a vertex.
    pub(super) fn of(root: &Arc<Vertex>, is_needed: impl Fn(&Vertex) -> bool) -> Self {
        // Going from the latest vertex to the earliest, all readers of each are decided before it is.
        let mut members = Vec::new();
        let mut candidates = BTreeMap::from([(root.id, (root, 0))]);
        while let Some((_, (vertex, readers))) = candidates.pop_last() {
            let is_private = readers == vertex.readers() && !is_needed(vertex);
            if members.is_empty() || is_private && members.len() < MAX_MEMBERS {
                members.push(vertex);
                for producer in vertex.inputs.iter().filter_map(|it| vertex.may_take_in(it)) {
                    candidates.entry(producer.id).or_insert((producer, 0)).1 += 1;
                }
            }
        }
        members.reverse();

        let (mut leaves, mut positions) = (Vec::new(), HashMap::new());
        let mut source = |reader: &Vertex, input: &Input| {
            let producer = reader.may_take_in(input);
            let member =
                producer.and_then(|it| members.binary_search_by_key(&it.id, |it| it.id).ok());
            member.map(Source::Member).unwrap_or_else(|| {
                let offset = if let Need::Offset(offset) = input.need { offset } else { 0 };
                let is_on_demand = input.need == Need::OnDemand;
                let key = (input.node.address(), offset, is_on_demand);
                Source::Leaf(*positions.entry(key).or_insert_with(|| {
                    leaves.push(Leaf { node: input.node.clone(), offset, is_on_demand });
                    leaves.len() - 1
                }))
            })
        };
        let members = members.iter().map(|&vertex| Member {
            sources: vertex.inputs.iter().map(|input| source(vertex, input)).collect(),
            vertex: vertex.clone(),
        });
        Self { members: members.collect(), leaves }
    }

    pub(super) fn root(&self) -> &Vertex {
        &self.members.last().expect("a region has its root").vertex
    }

    /// Whether both have the same members, and so the same leaves.
    pub(super) fn equals(&self, other: &Self) -> bool {
        let id = |member: &Member| member.vertex.id;
        self.members.iter().map(id).eq(other.members.iter().map(id))
    }
}

impl Vertex {
    /// The vertex of `input`, if this one could compute it along with its own frame. A shorter one will not
    /// do: it repeats its last frame, whose number is then not the root's.
    fn may_take_in<'a>(&self, input: &'a Input) -> Option<&'a Arc<Self>> {
        input.vertex.as_ref().filter(|producer| {
            input.need == Need::Same
                && producer.info.length() >= self.info.length()
                && producer.target == self.target
        })
    }
}
