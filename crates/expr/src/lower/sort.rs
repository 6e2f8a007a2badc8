//! Lowers sorts, `argmin` and `argmax` without branches. NaN counts as the greatest value.

use raddle_ir::entity::Entity;
use raddle_ir::{Alu, Value};

use super::{Item, Lowering};
use crate::graph::Node;
use crate::network::network;

/// The operations on the keys of a sort, which are all floats or all integers.
#[derive(Clone, Copy)]
struct Order {
    min: Alu,
    max: Alu,
    less: Alu,
    equal: Alu,
}

const FLOATS: Order = Order { min: Alu::FMin, max: Alu::FMax, less: Alu::FLt, equal: Alu::FEq };
const INTS: Order = Order { min: Alu::SMin, max: Alu::SMax, less: Alu::SLt, equal: Alu::IEq };

impl Lowering<'_> {
    /// The values to compare for `items`. A NaN becomes infinity, so that the order is total.
    fn keys(&mut self, items: &[Item]) -> (Vec<Value>, Order) {
        if let Some(ints) = items.iter().map(|&item| self.only_int(item)).collect() {
            return (ints, INTS);
        }
        let keys = items.iter().map(|item| self.with_float(Alu::FMin, item.float, f32::INFINITY));
        (keys.collect(), FLOATS)
    }

    /// Lowers a sort to a sorting network, and gives values to its rank nodes. With `positions`,
    /// for `argsort`, each rank is the position that its item had instead of the item.
    pub(super) fn sort(&mut self, sort: Node, positions: bool) {
        let nodes = &self.graph.nodes;
        let items: Vec<Item> = nodes[sort].args.iter().map(|&arg| self.item(arg)).collect();
        let ranks = (1..=items.len()).rev().map(|step| Node::new(sort.index() + step));
        let wanted: Vec<bool> = ranks.clone().map(|rank| nodes[rank].used).collect();
        let (mut keys, order) = self.keys(&items);
        let mut origins: Vec<Value> =
            (0..items.len()).map(|index| self.b.i32(index as i32)).collect();
        for (low, high) in network(&wanted) {
            let (a, b) = (keys[low], keys[high]);
            if positions {
                // Of equal items the later one ends nearer the top, and so counts as the lesser.
                let [less, equal] = [order.less, order.equal].map(|alu| self.b.alu(alu, &[a, b]));
                let (i, j) = (origins[low], origins[high]);
                let later = self.b.alu(Alu::SGt, &[i, j]);
                let wins_tie = self.b.alu(Alu::And, &[equal, later]);
                let stay = self.b.alu(Alu::Or, &[less, wins_tie]);
                (origins[low], origins[high]) =
                    (self.b.select(stay, i, j), self.b.select(stay, j, i));
            }
            // -0 and +0 compare equal, and both operations then give their second operand.
            // Reversing the operands of the maximum keeps one of each.
            (keys[low], keys[high]) =
                (self.b.alu(order.min, &[a, b]), self.b.alu(order.max, &[b, a]));
        }
        for (wire, rank) in ranks.enumerate().filter(|&(wire, _)| wanted[wire]) {
            self.items[rank] = Some(match order.min {
                _ if positions => self.whole(origins[wire]),
                Alu::SMin => self.whole(keys[wire]),
                _ => keys[wire].into(),
            });
        }
    }

    /// The position of the first of the least items, or of the greatest.
    pub(super) fn extreme(&mut self, items: &[Item], greatest: bool) -> Item {
        let (keys, order) = self.keys(items);
        let mut best = keys[0];
        let mut position = self.b.i32(0);
        for (index, &key) in (0..).zip(&keys).skip(1) {
            let better = self.b.alu(order.less, &if greatest { [best, key] } else { [key, best] });
            let index = self.b.i32(index);
            position = self.b.select(better, index, position);
            best = self.b.alu(if greatest { order.max } else { order.min }, &[key, best]);
        }
        self.whole(position)
    }
}
