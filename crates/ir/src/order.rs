//! Stable sorting that is quick to build.
//!
//! Each element type and key would get its own copy of the standard library's sort, and such a copy
//! takes about half a second to optimize. The compiler sorts in dozens of places, nearly always a few
//! items. So here short lists are sorted by insertion, and all long ones share one copy of that sort.

use std::cmp::Ordering;

/// The standard library, too, sorts up to this many items by insertion.
const LONGEST_INSERTION: usize = 20;

/// Sorts `items`, and keeps the order of those with equal keys.
pub fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    if items.len() > LONGEST_INSERTION {
        let order = sorted_indices(items.len(), |index| key(&items[index]));
        return permute(order, &mut |a, b| items.swap(a, b));
    }
    for mut position in 1..items.len() {
        while position > 0 && key(&items[position]) < key(&items[position - 1]) {
            items.swap(position - 1, position);
            position -= 1;
        }
    }
}

/// Sorts items that are their own keys.
pub fn sort<T: Copy + Ord>(items: &mut [T]) {
    sort_by_key(items, |&item| item);
}

/// The indices below `count` in the order of their keys. Indices with equal keys keep their order.
pub fn sorted_indices<K: Ord>(count: usize, key: impl Fn(usize) -> K) -> Vec<usize> {
    shared_sort(count, &|a, b| key(a).cmp(&key(b)))
}

fn shared_sort(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by(|&a, &b| compare(a, b));
    order
}

/// Brings the item at `order[n]` to position `n`, by following each cycle of the permutation once.
fn permute(mut order: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..order.len() {
        let mut position = start;
        loop {
            let source = std::mem::replace(&mut order[position], position);
            if source == start || source == position {
                break;
            }
            swap(position, source);
            position = source;
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_order_is_that_of_the_standard_stable_sort() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..200 {
            let mut items: Vec<_> = (0..length).map(|tag| (random.u8(..12), tag)).collect();
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            super::sort_by_key(&mut items, |item| item.0);
            assert_eq!(items, expected);
        }
    }
}
