//! Shows that each barrier is in control flow that WGSL calls uniform, or refuses it.
//!
//! Where a barrier depends on a load from workgroup memory, that becomes a `workgroupUniformLoad`, and
//! must be uniform in turn.

use raddle_ir::Effect;

use crate::dialect::dependence::{self, Demand, Rules, continues_place, is_load, is_shared};
use crate::function::Draft;
use crate::tree::{Expr, Form, Kind, walk_mut};
use crate::unit::Unit;
use crate::{Result, unsupported};

const RULES: Rules = Rules {
    varies: |unit, expr| match &expr.kind {
        Kind::Name(name) => unit.state.interface.divergent.contains(&**name),
        Kind::Memory(..) => !is_shared(unit, expr),
        Kind::Call(name, effect) => {
            *effect > Effect::Reads && !name.ends_with("Barrier")
                || name.starts_with("atomic")
                || name == "textureLoad"
                || name.starts_with("textureSample")
        }
        _ => false,
    },
    demands: |name, _| if name.ends_with("Barrier") { Demand::Flow } else { Demand::Nothing },
    tracks_shared: true,
};

pub(super) fn check(unit: &mut Unit<'_>, draft: &mut Draft) -> Result<()> {
    let Some(chosen) = dependence::check(unit, draft, &RULES) else {
        return unsupported("a barrier in control flow that it cannot show to be uniform");
    };
    if chosen.contains(&true) {
        let mut chosen = chosen.into_iter();
        walk_mut(&mut draft.body, &mut |stmt| {
            let has_target = stmt.form == Form::Assign;
            for (index, expr) in stmt.exprs.iter_mut().enumerate() {
                make_uniform(unit, expr, has_target && index == 0, &mut chosen);
            }
        });
    }
    Ok(())
}

/// Rewrites the loads that `chosen` picks, which it lists as [`dependence::check`] does.
fn make_uniform(
    unit: &Unit<'_>,
    expr: &mut Expr,
    is_place: bool,
    chosen: &mut impl Iterator<Item = bool>,
) {
    let is_chosen = is_load(unit, expr, is_place) && chosen.next() == Some(true);
    for index in 0..expr.args.len() {
        let is_place = continues_place(unit, expr, index);
        make_uniform(unit, &mut expr.args[index], is_place, chosen);
    }
    if is_chosen {
        // No pointer leads to a component.
        let mut whole = expr;
        while matches!(whole.kind, Kind::Swizzle(_)) {
            whole = &mut whole.args[0];
        }
        let load = Kind::Call("workgroupUniformLoad".into(), Effect::Synchronizes);
        *whole = Expr::new(load, [whole.clone().address()]);
    }
}
