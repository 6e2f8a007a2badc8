//! `[[unroll]]` and the other hints on statements, as the masks that SPIR-V has for them.

use raddle_ir::Control;
use raddle_ir::spirv::{LoopControl, SelectionControl};
use std::collections::BTreeMap;

use super::Lowerer;
use crate::ast::{Clause, List};
use crate::message::Result;

impl Lowerer<'_> {
    pub(super) fn selection_control(&mut self, attributes: List<Clause>) -> Control {
        let mut control = Control::new();
        for attribute in self.tree.clauses.iter(attributes) {
            match self.text(attribute.name) {
                "flatten" => control = Control::from_slice(&[SelectionControl::FLATTEN.bits()]),
                "dont_flatten" | "branch" => {
                    control = Control::from_slice(&[SelectionControl::DONT_FLATTEN.bits()])
                }
                _ => self.unknown_attribute(attribute),
            }
        }
        control
    }

    pub(super) fn loop_control(&mut self, attributes: List<Clause>) -> Result<Control> {
        /// Each hint with the SPIR-V version that has it. Those from `DEPENDENCY_LENGTH` on take a number.
        const HINTS: [(&str, LoopControl, u32); 10] = [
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
        let mut hints = BTreeMap::new();
        for attribute in self.tree.clauses.iter(attributes) {
            let (name, mut arguments) =
                (self.text(attribute.name), self.tree.expressions.iter(attribute.arguments));
            let takes_number =
                |hint: LoopControl| hint.bits() >= LoopControl::DEPENDENCY_LENGTH.bits();
            match HINTS.iter().find(|row| {
                row.0 == name && usize::from(takes_number(row.1)) == attribute.arguments.len()
            }) {
                Some(&(_, hint, minor)) if self.spirv_reaches(minor) => {
                    hints.insert(
                        hint.bits(),
                        arguments.next().map(|it| self.known_word(it, "a count")).transpose()?,
                    );
                }
                Some(_) => {}
                None => self.unknown_attribute(attribute),
            }
        }
        if hints.contains_key(&LoopControl::DONT_UNROLL.bits()) {
            let unrolling =
                LoopControl::UNROLL | LoopControl::PEEL_COUNT | LoopControl::PARTIAL_COUNT;
            hints.retain(|bit, _| bit & unrolling.bits() == 0);
        }
        let mask = (!hints.is_empty()).then(|| hints.keys().sum());
        Ok(mask.into_iter().chain(hints.into_values().flatten()).collect())
    }

    pub(super) fn unknown_attribute(&mut self, attribute: &Clause) {
        self.warn(
            attribute.at,
            format!(
                "the attribute `{}` does not apply here in this form",
                self.text(attribute.name)
            ),
        );
    }
}
