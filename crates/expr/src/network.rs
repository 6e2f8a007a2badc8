//! Sorting networks, chosen for the ranks that a program uses.
//!
//! Most sorts are medians. Once the comparators that feed no used rank are pruned, networks that
//! sort equally well differ in cost by a fifth. So several are built, and the cheapest is kept.

/// Puts the lesser of two wires on the first and the greater on the second.
pub(crate) type Comparator = (usize, usize);

/// Above this many wires only one offset is tried, since the candidates differ too little to be
/// worth building. The number is a choice.
const MOST_WIRES_SEARCHED: usize = 128;

/// The most offsets that are tried in each family. More could find a cheaper network, and would
/// take longer to compile. The number is a choice.
const MOST_OFFSETS: usize = 8;

/// Nine comparators, of which the first seven find the median.
const FIVE: [Comparator; 9] =
    [(0, 1), (3, 4), (0, 3), (1, 4), (1, 2), (2, 3), (1, 2), (0, 1), (3, 4)];

/// Sorts the rows of a 3x3 square, then its columns, then what is left: 25 comparators, which is
/// the least possible, and 19 for the median.
#[rustfmt::skip]
const NINE: [Comparator; 25] = [
    (0, 1), (3, 4), (6, 7), (1, 2), (4, 5), (7, 8), (0, 1), (3, 4), (6, 7),
    (0, 3), (3, 6), (0, 3), (1, 4), (4, 7), (1, 4), (5, 8), (2, 5), (5, 8),
    (1, 3), (5, 7), (2, 6), (4, 6), (2, 4), (2, 3), (5, 6),
];

/// A network that puts the item of rank `n` on wire `n`, for each wire that is `wanted`.
pub(crate) fn network(wanted: &[bool]) -> Vec<Comparator> {
    let wires = wanted.len();
    let padded = wires.next_power_of_two();
    let offsets = if wires <= MOST_WIRES_SEARCHED { padded - wires } else { 0 };
    // The families need a power of two, so take a window of their wires. Those outside it stand for
    // infinities that are already in place, and their comparators can go. Each offset of the window
    // gives a different network.
    let window = |full: &[Comparator], offset: usize| {
        let inside = full.iter().filter(|&&(low, high)| low >= offset && high < offset + wires);
        inside.map(|&(low, high)| (low - offset, high - offset)).collect()
    };
    let families = [odd_even_merge(padded), pairwise(padded)];
    let step = offsets / MOST_OFFSETS + 1;
    let windows = families
        .iter()
        .flat_map(|full| (0..=offsets).step_by(step).map(move |offset| window(full, offset)));
    let known = [(5, &FIVE[..]), (9, &NINE[..])].into_iter().filter(|row| row.0 == wires);
    let candidates = known.map(|row| row.1.to_vec()).chain(windows);
    let best = candidates.map(|network| prune(network, wanted)).min_by_key(|&(_, cost)| cost);
    best.expect("there is always a candidate").0
}

/// Drops the comparators that no wanted wire depends on, and counts the minima and maxima left.
fn prune(mut network: Vec<Comparator>, wanted: &[bool]) -> (Vec<Comparator>, usize) {
    let mut live = wanted.to_vec();
    let mut cost = 0;
    network.reverse();
    network.retain(|&(low, high)| {
        cost += usize::from(live[low]) + usize::from(live[high]);
        live[low] |= live[high];
        live[high] = live[low];
        live[low]
    });
    network.reverse();
    (network, cost)
}

/// Batcher's network ("Sorting Networks and their Applications", 1968) for a power of two.
fn odd_even_merge(wires: usize) -> Vec<Comparator> {
    let mut network = Vec::new();
    for run in powers_below(wires) {
        network.extend((0..wires).filter(|low| low & run == 0).map(|low| (low, low + run)));
        for distance in powers_below(run).rev() {
            let lows = (0..wires).filter(|low| low & distance != 0);
            let pairs = lows.map(|low| (low, low + distance));
            network.extend(pairs.filter(|(low, high)| low / (2 * run) == high / (2 * run)));
        }
    }
    network
}

/// Parberry's network ("The Pairwise Sorting Network", 1992) for a power of two.
fn pairwise(wires: usize) -> Vec<Comparator> {
    let mut network = Vec::new();
    for stride in powers_below(wires) {
        network.extend((0..wires).filter(|low| low & stride == 0).map(|low| (low, low + stride)));
    }
    for stride in powers_below(wires).rev() {
        for reach in powers_below(wires).rev().take_while(|&reach| reach > stride) {
            let lows = (0..wires).filter(|low| low & stride != 0);
            let pairs = lows.map(|low| (low, low + reach - stride));
            network.extend(pairs.filter(|&(_, high)| high < wires));
        }
    }
    network
}

fn powers_below(power: usize) -> impl DoubleEndedIterator<Item = usize> {
    (0..power.ilog2()).map(|exponent| 1 << exponent)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn only(wires: usize, rank: usize) -> Vec<bool> {
        (0..wires).map(|wire| wire == rank).collect()
    }

    /// A network that ranks every input of zeros and ones ranks every input.
    #[test]
    fn networks_rank_all_inputs() {
        for wires in 1..=13 {
            for wanted in (0..wires).map(|rank| only(wires, rank)).chain([vec![true; wires]]) {
                let network = network(&wanted);
                for input in 0..1u32 << wires {
                    let mut bits: Vec<bool> =
                        (0..wires).map(|wire| input >> wire & 1 == 1).collect();
                    for &(low, high) in &network {
                        (bits[low], bits[high]) = (bits[low] & bits[high], bits[low] | bits[high]);
                    }
                    let zeros = wires - input.count_ones() as usize;
                    assert!((0..wires).all(|wire| !wanted[wire] || bits[wire] == (wire >= zeros)));
                }
            }
        }
    }

    #[test]
    fn medians_are_cheap() {
        let cost = |wires| prune(network(&only(wires, wires / 2)), &only(wires, wires / 2)).1;
        assert_eq!([3, 5, 9, 25].map(cost), [4, 10, 30, 182]);
    }
}
