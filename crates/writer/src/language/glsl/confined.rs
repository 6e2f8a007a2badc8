//! The instructions that GLSL *confines* to the top level of `main`, before any `return`: the two
//! ends of an interlock, and the barriers of a tessellation control shader.
//! SPIR-V has no such rule. So functions that hold one are inlined. If it is still out of place,
//! all of them are declared through `GL_EXT_spirv_intrinsics`, whose functions may be called
//! anywhere.

use raddle_ir::spirv::ExecutionModel;
use raddle_ir::{Intrinsic, Op};

use crate::tree::{Form, Kind, Stmt, walk};

const INTERLOCK: [&str; 2] = ["beginInvocationInterlockARB", "endInvocationInterlockARB"];

pub(crate) fn is_confined(op: Op, stage: ExecutionModel) -> bool {
    use Intrinsic::{BeginInvocationInterlockEXT, ControlBarrier, EndInvocationInterlockEXT};
    match op {
        Op::Intrinsic(BeginInvocationInterlockEXT | EndInvocationInterlockEXT) => true,
        Op::Intrinsic(ControlBarrier) => stage == ExecutionModel::TessellationControl,
        _ => false,
    }
}

/// Whether the body of `main` obeys the rule.
pub(crate) fn are_in_place(body: &[Stmt], stage: ExecutionModel) -> bool {
    let mut are_in_place = true;
    let mut has_returned = false;
    let mut interlock = INTERLOCK.into_iter();
    for top in body {
        walk(std::slice::from_ref(top), &mut |stmt| {
            has_returned |= stmt.form == Form::Return;
            let Some(Kind::Call(name, _)) = stmt.exprs.first().map(|expr| &expr.kind) else {
                return;
            };
            let is_next = match &**name {
                "barrier" | "controlBarrier" if stage == ExecutionModel::TessellationControl => {
                    true
                }
                name if INTERLOCK.contains(&name) => interlock.next() == Some(name),
                _ => return,
            };
            are_in_place &= is_next && !has_returned && std::ptr::eq(stmt, top);
        });
    }
    are_in_place
}
