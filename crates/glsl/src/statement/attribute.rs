//! `[[unroll]]` and the other hints on statements, as the masks that SPIR-V has for them.

use raddle_ir::Control;
use raddle_ir::spirv::{LoopControl, SelectionControl};

use super::Statements;
use crate::syntax::{Clause, List, Result};

/// Each hint on a loop, with the minor version of SPIR-V that has it. Those from
/// `DEPENDENCY_LENGTH` on take a number.
const LOOP_HINTS: &[(&str, LoopControl, u32)] = &[
    ("unroll", LoopControl::UNROLL, 0),
    ("dont_unroll", LoopControl::DONT_UNROLL, 0),
    ("loop", LoopControl::DONT_UNROLL, 0),
    ("dependency_infinite", LoopControl::DEPENDENCY_INFINITE, 1),
    ("dependency_length", LoopControl::DEPENDENCY_LENGTH, 1),
    ("min_iterations", LoopControl::MIN_ITERATIONS, 4),
    ("max_iterations", LoopControl::MAX_ITERATIONS, 4),
    ("iteration_multiple", LoopControl::ITERATION_MULTIPLE, 4),
    ("peel_count", LoopControl::PEEL_COUNT, 4),
    ("partial_count", LoopControl::PARTIAL_COUNT, 4),
];

impl Statements<'_, '_> {
    pub(super) fn selection_control(&mut self, attributes: List<Clause>) -> Control {
        let mut hint = None;
        for attribute in self.cx.tree.clauses.iter(attributes) {
            match self.cx.text(attribute.name) {
                "flatten" => hint = Some(SelectionControl::FLATTEN.bits()),
                "dont_flatten" | "branch" => hint = Some(SelectionControl::DONT_FLATTEN.bits()),
                _ => self.cx.ignore_attribute(attribute),
            }
        }
        Control::from_slice(hint.as_slice())
    }

    /// The mask of a loop's hints, followed by their numbers in the order of their bits.
    #[inline(never)]
    pub(super) fn loop_control(&mut self, attributes: List<Clause>) -> Result<Control> {
        let mut mask = LoopControl::NONE;
        let mut numbers = [None; LOOP_HINTS.len()];
        for attribute in self.cx.tree.clauses.iter(attributes) {
            let name = self.cx.text(attribute.name);
            let arity = |hint: LoopControl| {
                usize::from(hint.bits() >= LoopControl::DEPENDENCY_LENGTH.bits())
            };
            let Some(row) = LOOP_HINTS.iter().position(|&(known, hint, _)| {
                known == name && arity(hint) == attribute.arguments.len()
            }) else {
                self.cx.ignore_attribute(attribute);
                continue;
            };
            let (_, hint, minor) = LOOP_HINTS[row];
            if self.cx.spirv_reaches(minor) {
                mask |= hint;
                if let Some(number) = self.cx.tree.expressions.iter(attribute.arguments).next() {
                    numbers[row] = Some(self.expressions().known_word(number, "a count")?);
                }
            }
        }
        if mask.contains(LoopControl::DONT_UNROLL) {
            mask.remove(LoopControl::UNROLL | LoopControl::PEEL_COUNT | LoopControl::PARTIAL_COUNT);
        }

        let mut control = Control::new();
        if !mask.is_empty() {
            control.push(mask.bits());
            for (&(_, hint, _), &number) in LOOP_HINTS.iter().zip(&numbers) {
                if let Some(number) = number
                    && mask.contains(hint)
                {
                    control.push(number);
                }
            }
        }
        Ok(control)
    }
}
