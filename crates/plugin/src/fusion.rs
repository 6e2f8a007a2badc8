//! Runs a chain of `Expr` nodes as one pass, where that cannot lose.
//!
//! A merged node requests the frames that its producers would have requested, and skips theirs. That
//! wastes work if something else needs a producer's frames too, and the core does not tell a node
//! who its consumers are. So each node notes whether it was ever asked for a frame, and a consumer
//! goes back to plain frames once it was, or once a second consumer has merged it. Both ways give the
//! same samples, so this can change from one frame to the next.

use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use raddle::pixel::{self, CpuFilter, CpuTarget};

use crate::inputs::Clips;
use crate::vs::Node;

/// A chain is cut after so many nodes, so that making it takes linear time.
const MAX_MERGED: usize = 16;

/// The `Expr` nodes, by address. The core frees a node before it tells the filter, so an entry may be
/// stale, and its address that of another node. If that is an `Expr`, it has replaced the entry.
static NODES: Mutex<BTreeMap<usize, Weak<Fusion>>> = Mutex::new(BTreeMap::new());

/// A node as its consumers see it, and what it has merged itself.
pub(crate) struct Fusion {
    /// The filter and its clips, with all producers merged that could be.
    filter: pixel::Filter,
    clips: Vec<Option<Node>>,
    /// The nodes that are merged, directly or not. The first `direct` are this one's own clips.
    merged: Vec<Arc<Fusion>>,
    direct: usize,
    target: CpuTarget,
    compiled: OnceLock<(Clips, CpuFilter)>,
    address: AtomicUsize,
    was_requested: AtomicBool,
    consumers: AtomicUsize,
}

impl Fusion {
    pub(crate) fn new(
        mut filter: pixel::Filter,
        clips: &Clips,
        length: i32,
        target: CpuTarget,
    ) -> Arc<Self> {
        let mut clips = clips.to_vec();
        let (mut merged, mut indirect): (Vec<Arc<Self>>, Vec<_>) = Default::default();
        for clip in 0..clips.len() {
            // A shorter clip repeats its last frame, whose number is then not the output's.
            let node = clips[clip].as_ref().filter(|node| node.info().length() >= length);
            let node = node.filter(|node| node.is_made_by(crate::expr::NAME));
            let producer = node.and_then(|node| nodes().get(&node.address())?.upgrade());
            let is_short =
                |it: &Arc<Self>| merged.len() + indirect.len() + it.merged.len() < MAX_MERGED;
            let Some(producer) = producer.filter(|it| it.target == target && is_short(it)) else {
                continue;
            };
            let mut joined = clips.clone();
            joined[clip].clone_from(&producer.clips[0]);
            let positions = producer.clips.iter().map(|node| {
                let found = joined.iter().position(|it| node.is_some() && it == node);
                joined.extend(found.is_none().then(|| node.clone()));
                found.unwrap_or(joined.len() - 1)
            });
            let Some(fused) =
                filter.fuse(clip, &producer.filter, &positions.collect::<Vec<_>>(), target)
            else {
                continue;
            };
            (filter, clips) = (fused, joined);
            if !merged.iter().any(|it| Arc::ptr_eq(it, &producer)) {
                producer.consumers.fetch_add(1, Relaxed);
                indirect.extend(producer.merged.iter().cloned());
                merged.push(producer);
            }
        }
        let direct = merged.len();
        merged.append(&mut indirect);
        let (compiled, address, was_requested, consumers) = Default::default();
        Arc::new(Self {
            filter,
            clips,
            merged,
            direct,
            target,
            compiled,
            address,
            was_requested,
            consumers,
        })
    }

    /// Lets later nodes find this one behind `node`.
    pub(crate) fn register(self: &Arc<Self>, node: &Node) {
        self.address.store(node.address(), Relaxed);
        nodes().insert(node.address(), Arc::downgrade(self));
    }

    /// Takes it out of the list as its node is freed.
    pub(crate) fn retire(&self) {
        if let Entry::Occupied(entry) = nodes().entry(self.address.load(Relaxed))
            && std::ptr::eq(entry.get().as_ptr(), self)
        {
            entry.remove();
        }
        for producer in &self.merged[..self.direct] {
            producer.consumers.fetch_sub(1, Relaxed);
        }
    }

    /// Notes a request for a frame, and says whether to make it in one pass.
    pub(crate) fn decide(&self) -> bool {
        self.was_requested.store(true, Relaxed);
        let is_private =
            |it: &Arc<Self>| !it.was_requested.load(Relaxed) && it.consumers.load(Relaxed) == 1;
        !self.merged.is_empty() && self.merged.iter().all(is_private)
    }

    /// The clips and the code of the one pass, which is compiled when it is first needed.
    pub(crate) fn pass(&self) -> &(Clips, CpuFilter) {
        self.compiled.get_or_init(|| {
            (Clips::from(self.clips.clone()), CpuFilter::new(&self.filter, self.target))
        })
    }
}

fn nodes() -> std::sync::MutexGuard<'static, BTreeMap<usize, Weak<Fusion>>> {
    NODES.lock().unwrap_or_else(PoisonError::into_inner)
}
