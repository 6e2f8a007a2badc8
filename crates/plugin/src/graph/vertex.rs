//! A vertex, and what is known of who needs its frames.
//!
//! A region that took in a vertex which something else needs too would compute that twice. Other vertices
//! are counted when they are made. VapourSynth does not tell a node about its other consumers, so each vertex
//! also notes the requests that it gets.

use std::collections::btree_map::{BTreeMap, Entry};
use std::ffi::CStr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, Weak};

use raddle::pixel::{CpuTarget, Shape};

use super::Recipe;
use crate::lock;
use crate::vs::{Info, Node};

/// A vertex stays out of all regions once this many roots have taken it in and have then been freed. Those
/// are mostly made anew for each frame, and each would have to compile it again.
const MAX_LOST_ROOTS: usize = 2;

/// The vertices, by the addresses of their nodes. VapourSynth frees a node before it tells the filter, so an
/// entry may be stale and its address reused. That is harmless: a node counts only if it has the vertex's
/// name too, and then it has replaced the entry.
static VERTICES: Mutex<BTreeMap<usize, Weak<Vertex>>> = Mutex::new(BTreeMap::new());
/// How many vertices have been made.
static MADE: AtomicU64 = AtomicU64::new(0);
/// It grows with each event that may change a region.
static CHANGES: AtomicU64 = AtomicU64::new(0);

/// Which frames a vertex needs of an input.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Need {
    /// The one with the same number.
    Same,
    /// The same, and another node needs it too.
    Shared,
    /// The one so many frames away, or the nearest. Other frames of the vertex need it too.
    Offset(i32),
    /// The one with the same number, if the variant reads it.
    OnDemand,
}

pub(crate) struct Input {
    /// It is dropped before `node`, which keeps it alive. VapourSynth frees long chains without recursion.
    pub(super) vertex: Option<Arc<Vertex>>,
    pub(super) node: Node,
    pub(super) need: Need,
}

impl Input {
    pub(crate) fn new(node: Node, need: Need) -> Self {
        Self { vertex: Vertex::of(&node), node, need }
    }
}

/// Whether `node` is one that a region can take in.
pub(crate) fn is_vertex(node: &Node) -> bool {
    Vertex::of(node).is_some()
}

pub(super) struct Vertex {
    /// It is greater than that of any vertex that this one reads.
    pub(super) id: u64,
    pub(super) name: &'static CStr,
    pub(super) info: Info,
    pub(super) shape: Shape,
    pub(super) target: CpuTarget,
    pub(super) recipe: Box<dyn Recipe>,
    pub(super) inputs: Vec<Input>,
    address: AtomicUsize,
    /// How many inputs of living vertices it is.
    readers: AtomicUsize,
    /// The frame that it was first asked for, or -1.
    first_request: AtomicI32,
    /// [`MADE`] at its latest request.
    requested_at: AtomicU64,
    lost_roots: AtomicUsize,
    /// Whether it must be a root from now on.
    is_pinned: AtomicBool,
    has_declined: AtomicBool,
}

impl Vertex {
    pub(super) fn new(
        name: &'static CStr,
        (info, shape): (Info, Shape),
        target: CpuTarget,
        recipe: Box<dyn Recipe>,
        inputs: Vec<Input>,
    ) -> Self {
        for vertex in inputs.iter().filter_map(|input| input.vertex.as_ref()) {
            vertex.readers.fetch_add(1, Relaxed);
        }
        let id = MADE.fetch_add(1, Relaxed);
        note_change();
        Self {
            id,
            name,
            info,
            shape,
            target,
            recipe,
            inputs,
            address: 0.into(),
            readers: 0.into(),
            first_request: (-1).into(),
            requested_at: 0.into(),
            lost_roots: 0.into(),
            is_pinned: false.into(),
            has_declined: false.into(),
        }
    }

    /// The vertex of `node`, if it has one.
    pub(super) fn of(node: &Node) -> Option<Arc<Self>> {
        let found = lock(&VERTICES).get(&node.address())?.upgrade();
        found.filter(|vertex| node.is_made_by(vertex.name))
    }

    /// Makes this the vertex of `node`, so that later nodes can find it.
    pub(super) fn register(self: &Arc<Self>, node: &Node) {
        self.address.store(node.address(), Relaxed);
        lock(&VERTICES).insert(node.address(), Arc::downgrade(self));
    }

    /// Unregisters it, and releases its inputs. It is called when the node is freed.
    pub(super) fn retire(&self) {
        if let Entry::Occupied(entry) = lock(&VERTICES).entry(self.address.load(Relaxed))
            && std::ptr::eq(entry.get().as_ptr(), self)
        {
            entry.remove();
        }
        // A root that was asked for frame 0 may only have been looked at.
        let was_root = self.first_request.load(Relaxed) > 0;
        for vertex in self.inputs.iter().filter_map(|input| input.vertex.as_ref()) {
            vertex.readers.fetch_sub(1, Relaxed);
            if was_root && vertex.lost_roots.fetch_add(1, Relaxed) + 1 >= MAX_LOST_ROOTS {
                vertex.pin();
            }
        }
        note_change();
    }

    pub(super) fn readers(&self) -> usize {
        self.readers.load(Relaxed)
    }

    /// Notes that something has asked for its frame `number`.
    pub(super) fn note_request(&self, number: i32) {
        let made = MADE.load(Relaxed);
        if self.is_pinned.load(Relaxed) {
            return;
        }
        let first = self.first_request.compare_exchange(-1, number, Relaxed, Relaxed);
        if first.is_err_and(|first| first != number) {
            self.pin();
        } else if self.requested_at.swap(made, Relaxed) != made {
            note_change();
        }
    }

    /// Whether something asks for its frames. While a script is being built, libraries fetch a frame to look
    /// at its properties. So requests for only one frame are forgotten when the next vertex is made.
    pub(super) fn is_requested(&self) -> bool {
        self.is_pinned.load(Relaxed) || self.requested_at.load(Relaxed) == MADE.load(Relaxed)
    }

    /// Keeps it out of the regions of others from now on.
    pub(super) fn pin(&self) {
        if !self.is_pinned.swap(true, Relaxed) {
            note_change();
        }
    }

    /// Leaves all its frames to the original filter from now on.
    pub(super) fn decline(&self) {
        self.has_declined.store(true, Relaxed);
        self.pin();
    }

    pub(super) fn has_declined(&self) -> bool {
        self.has_declined.load(Relaxed)
    }
}

fn note_change() {
    CHANGES.fetch_add(1, Relaxed);
}

/// A number that stays the same for as long as every region does.
pub(super) fn changes() -> u64 {
    CHANGES.load(Relaxed)
}
