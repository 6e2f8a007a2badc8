//! Asks for the next rows of the planes that a kernel streams through.
//!
//! The processor's own prefetcher starts anew at every page and follows few streams, and a kernel
//! with much arithmetic cannot look far enough ahead by itself.

use raddle_ir::Alu;

use super::Lowerer;
use crate::frame::PlaneId;
use crate::lane::{Address, Class, Lane, Op};

const CACHE_LINE: usize = 64;

impl Lowerer<'_> {
    pub(super) fn prefetch(&mut self) {
        let plan = self.plan;
        for (index, view) in plan.views.iter().enumerate() {
            let bytes = plan.interface.inputs[view.input].format.bytes();
            for below in view.rows[1] + plan.rows..view.rows[1] + 2 * plan.rows {
                let row = self.b.with(Alu::IAdd, Lane::B32, self.row, below.cast_signed());
                let row = self.row_address(PlaneId::View(index), row);
                for offset in (0..plan.samples as usize * bytes).step_by(CACHE_LINE) {
                    let address = Address { scale: Some(bytes as u8), offset: offset as i32 };
                    self.b.effect(
                        Op::Prefetch(address),
                        Class::Scalar,
                        Lane::B32,
                        &[row, self.column],
                    );
                }
            }
        }
    }
}
