//! Fuses a chain of `Expr` nodes into one pass, as long as that saves work.
//!
//! A fused node requests the frames that its producers would have requested, and never those of the
//! producers themselves. That wastes work if something else needs a producer's frames too, and
//! VapourSynth does not tell a node who its consumers are. So each node records whether it was ever
//! asked for a frame. A consumer stops using its fused pass once one of its producers was, or once
//! a second consumer has fused that producer. Both ways give the same samples, so the choice can
//! change from one frame to the next.

use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use raddle::pixel::{self, CpuFilter, CpuTarget};

use crate::inputs::Clips;
use crate::vs::Node;

/// The most producers that one node fuses. Each node of a chain fuses all those before it, so
/// without a limit building the chain would take quadratic time. The number is a choice.
const MAX_FUSED: usize = 16;

/// The `Expr` nodes, by address. VapourSynth frees a node before it tells the filter, so an entry
/// may be stale and its address reused. That is harmless: only `Expr` nodes are looked up, and a
/// new one replaces the entry at its address.
static NODES: Mutex<BTreeMap<usize, Weak<Fusion>>> = Mutex::new(BTreeMap::new());

/// The fusion state of one `Expr` node, both as a consumer and as a producer.
pub(crate) struct Fusion {
    /// The filter and its clips, after fusing every producer that can be fused.
    filter: pixel::Filter,
    clips: Vec<Option<Node>>,
    /// The producers that are fused, directly or not. The first `direct` are this node's own
    /// inputs.
    producers: Vec<Arc<Fusion>>,
    direct: usize,
    target: CpuTarget,
    compiled: OnceLock<(Clips, CpuFilter)>,
    address: AtomicUsize,
    was_requested: AtomicBool,
    /// The number of living nodes that have fused this one directly.
    consumers: AtomicUsize,
}

impl Fusion {
    /// Fuses into `filter` each of its `clips` that is a suitable `Expr` node. `length` is the
    /// number of output frames.
    pub(crate) fn new(
        mut filter: pixel::Filter,
        clips: &Clips,
        length: i32,
        target: CpuTarget,
    ) -> Arc<Self> {
        let mut clips = clips.to_vec();
        let mut producers: Vec<Arc<Self>> = Vec::new();
        let mut indirect = Vec::new();
        for clip in 0..clips.len() {
            // Find the clip's producer. A shorter clip will not do: it repeats its last frame,
            // whose number is then not the output's.
            let node = clips[clip].as_ref().filter(|node| node.info().length() >= length);
            let node = node.filter(|node| node.is_made_by(crate::expr::NAME));
            let producer = node.and_then(|node| nodes().get(&node.address())?.upgrade());
            let is_short = |producer: &Arc<Self>| {
                producers.len() + indirect.len() + producer.producers.len() < MAX_FUSED
            };
            let Some(producer) =
                producer.filter(|producer| producer.target == target && is_short(producer))
            else {
                continue;
            };
            // Give each of the producer's clips a position, and share those that are there.
            let mut joined = clips.clone();
            joined[clip].clone_from(&producer.clips[0]);
            let positions = producer.clips.iter().map(|node| {
                let found = joined.iter().position(|other| node.is_some() && other == node);
                found.unwrap_or_else(|| {
                    joined.push(node.clone());
                    joined.len() - 1
                })
            });
            let Some(fused) =
                filter.fuse(clip, &producer.filter, &positions.collect::<Vec<_>>(), target)
            else {
                continue;
            };
            filter = fused;
            clips = joined;
            if !producers.iter().any(|other| Arc::ptr_eq(other, &producer)) {
                producer.consumers.fetch_add(1, Relaxed);
                indirect.extend(producer.producers.iter().cloned());
                producers.push(producer);
            }
        }
        let direct = producers.len();
        producers.append(&mut indirect);
        Arc::new(Self {
            filter,
            clips,
            producers,
            direct,
            target,
            compiled: OnceLock::new(),
            address: AtomicUsize::new(0),
            was_requested: AtomicBool::new(false),
            consumers: AtomicUsize::new(0),
        })
    }

    /// Registers this as the state of `node`, so that later nodes can find and fuse it.
    pub(crate) fn register(self: &Arc<Self>, node: &Node) {
        self.address.store(node.address(), Relaxed);
        nodes().insert(node.address(), Arc::downgrade(self));
    }

    /// Unregisters this and releases its producers. It is called when the node is freed.
    pub(crate) fn retire(&self) {
        if let Entry::Occupied(entry) = nodes().entry(self.address.load(Relaxed))
            && std::ptr::eq(entry.get().as_ptr(), self)
        {
            entry.remove();
        }
        for producer in &self.producers[..self.direct] {
            producer.consumers.fetch_sub(1, Relaxed);
        }
    }

    /// Records a request for a frame, and returns whether to make it with the fused pass.
    pub(crate) fn decide(&self) -> bool {
        self.was_requested.store(true, Relaxed);
        let is_private = |producer: &Arc<Self>| {
            !producer.was_requested.load(Relaxed) && producer.consumers.load(Relaxed) == 1
        };
        !self.producers.is_empty() && self.producers.iter().all(is_private)
    }

    /// The clips and code of the fused pass, which is compiled when it is first needed.
    pub(crate) fn pass(&self) -> &(Clips, CpuFilter) {
        self.compiled.get_or_init(|| {
            (Clips::from(self.clips.clone()), CpuFilter::new(&self.filter, self.target))
        })
    }
}

fn nodes() -> std::sync::MutexGuard<'static, BTreeMap<usize, Weak<Fusion>>> {
    NODES.lock().unwrap_or_else(PoisonError::into_inner)
}
