//! Lowers a plain shader by itself: each declaration and body in the order of the source.

use raddle_diagnostic::Diagnostic;
use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::finish::finish_alone;

use crate::preprocess::Unit;
use crate::stage::Stage;
use crate::syntax::{Report, Tree, UNKNOWN_STAGE};
use crate::{Options, Shader};

pub(crate) fn lower(
    unit: &Unit,
    tree: &Tree,
    options: &Options,
    report: &mut Report,
) -> Option<Shader> {
    let Some(kind) = unit.sections[0].stage else {
        report.error(Diagnostic::error(unit.sources.span(0, 0), UNKNOWN_STAGE));
        return None;
    };
    let cx = Context::new(unit, tree, options, kind, &unit.sections);
    lower_alone(&cx, report, &lower_items)
}

/// Has `lower` fill a stage that is linked to no other, and completes that stage.
pub(crate) fn lower_alone<'a>(
    cx: &Context<'a>,
    report: &mut Report,
    lower: &dyn Fn(&mut Stage<'a>),
) -> Option<Shader> {
    let mut inner_sizes = FxHashMap::default();
    loop {
        let is_first_try = inner_sizes.is_empty();
        let mut stage = Stage::new(cx.clone());
        stage.interface.arrays.inner_sizes = Some(inner_sizes);
        lower(&mut stage);
        // If a block has an array without a size before another member, its offsets are wrong. Now
        // that the size is known, lower the shader once more.
        inner_sizes = stage.interface.arrays.take_inner_sizes();
        if !is_first_try || inner_sizes.is_empty() || stage.cx.report.has_errors() {
            return finish_alone(&mut stage, report);
        }
    }
}

fn lower_items(stage: &mut Stage) {
    if stage.cx.check_stage().is_err() {
        return;
    }
    for item in stage.cx.tree.items.iter(stage.cx.plain_items()) {
        stage.cx.extensions = stage.cx.unit.extensions_at(item.end);
        stage.lower_item(item);
        if stage.cx.report.is_full() {
            break;
        }
    }
}
