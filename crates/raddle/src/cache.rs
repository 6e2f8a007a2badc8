//! A cache through which equal programs share their compiled code.
//!
//! It holds only weak references, so code is freed with its last user and no eviction is needed.

use std::hash::{BuildHasher, Hash};
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use rustc_hash::{FxBuildHasher, FxHashMap};

pub(crate) type Shared<K, V> = Arc<Entry<K, V>>;

/// A value and the key that it was made for. Both are freed when the last user drops them.
#[derive(Debug)]
pub(crate) struct Entry<K, V> {
    key: K,
    value: V,
}

impl<K, V> Deref for Entry<K, V> {
    type Target = V;

    fn deref(&self) -> &V {
        &self.value
    }
}

/// Maps the hash of each key to its entry. If two keys collide, the later replaces the earlier,
/// which loses only some sharing.
pub(crate) struct Cache<K, V>(Mutex<FxHashMap<u64, Weak<Entry<K, V>>>>);

impl<K: Hash + Eq, V> Cache<K, V> {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(FxHashMap::with_hasher(FxBuildHasher)))
    }

    /// Returns the entry for `key` if it is still in use, or else makes one. No lock is held while
    /// `make` runs, so two threads may both make the same value.
    pub(crate) fn get<E>(
        &self,
        key: K,
        make: impl FnOnce() -> Result<V, E>,
    ) -> Result<Shared<K, V>, E> {
        let hash = FxBuildHasher.hash_one(&key);
        let found = lock(&self.0).get(&hash).and_then(Weak::upgrade);
        if let Some(entry) = found.filter(|entry| entry.key == key) {
            return Ok(entry);
        }
        let entry = Arc::new(Entry { value: make()?, key });
        let mut entries = lock(&self.0);
        // Before the table grows, sweep out the dead entries. Reserving as many again as survive
        // keeps the sweeps at amortized constant time.
        if entries.len() == entries.capacity() {
            entries.retain(|_, entry| entry.strong_count() > 0);
            let living = entries.len();
            entries.reserve(living);
        }
        entries.insert(hash, Arc::downgrade(&entry));
        Ok(entry)
    }
}

/// Locks `mutex` and ignores poisoning. Use it only for data that a panic cannot leave half
/// changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_what_lives_and_forgets_the_rest() {
        let cache = Cache::new();
        let get = |key: u32, value: u32| cache.get(key, || Ok::<_, ()>(value)).unwrap();
        let first = get(1, 10);
        assert_eq!(**get(1, 11), 10);
        drop(first);
        assert_eq!(**get(1, 12), 12);
        (0..10_000).for_each(|key| drop(get(key, 0)));
        assert!(lock(&cache.0).len() < 16);
    }
}
