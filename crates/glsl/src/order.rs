//! Sorting, for the few places that need it.
//!
//! Each element type and comparison would get its own copy of the standard library's sort, and
//! those copies are slow to build. So everything is sorted here, as plain numbers.

/// The indices below `count` in the order of their keys. Indices with equal keys keep their order.
pub(crate) fn sorted_indices(count: usize, key: &dyn Fn(usize) -> [u32; 3]) -> Vec<usize> {
    let mut packed = Vec::with_capacity(count);
    for index in 0..count {
        let key = key(index).iter().fold(0, |bits, &word| bits << 32 | u128::from(word));
        packed.push(key << 32 | index as u128);
    }
    packed.sort_unstable();
    packed.iter().map(|&bits| bits as u32 as usize).collect()
}
