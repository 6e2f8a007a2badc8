//! Works around what DXC and FXC get wrong or will not take.

use raddle_ir::spirv::{ExecutionModel as Stage, StorageClass as Class};
use raddle_ir::{Alu, Effect, Op, Scalar, Signature, Type, Value};

use crate::build::{Lowering, Place};
use crate::dialect::dependence::{self, Demand, Rules};
use crate::function::Draft;
use crate::tree::{Advice, Expr, Form, Kind, Literal, Stmt, walk, walk_mut};
use crate::unit::Unit;
use crate::{Result, unsupported};

/// A literal without a suffix has no type of its own. DXC computes with 64 bits where it meets no
/// other, so such operations and selectors get an `int`.
pub(super) fn type_literals(body: &mut [Stmt]) {
    const OVERLOADED: [&str; 6] = ["abs", "clamp", "firstbithigh", "max", "min", "sign"];
    fn as_int(expr: &mut Expr) {
        *expr = Expr::new(Kind::Build(Type::I32), [expr.clone()]);
    }
    /// Returns whether `expr` is still such a literal.
    fn visit(expr: &mut Expr) -> bool {
        let untyped = expr.args.iter_mut().rfold(0u8, |set, arg| set << 1 | u8::from(visit(arg)));
        match (&expr.kind, untyped) {
            (Kind::Literal(Literal { scalar: Scalar::I32, .. }), _) | (Kind::Alu(Alu::INeg), 1) => {
                return true;
            }
            (Kind::Alu(alu), 1 | 3) if untyped == 3 || alu.signature() == Signature::Shift => {
                as_int(&mut expr.args[0])
            }
            (Kind::Alu(Alu::BitNot), 1) => as_int(&mut expr.args[0]),
            (Kind::Call(name, _), _)
                if OVERLOADED.contains(&&**name)
                    && untyped.count_ones() as usize == expr.args.len() =>
            {
                as_int(&mut expr.args[0])
            }
            (Kind::Ternary(_), 6) => as_int(&mut expr.args[1]),
            _ => {}
        }
        false
    }
    walk_mut(body, &mut |stmt| {
        for expr in &mut stmt.exprs {
            if visit(expr) && matches!(stmt.form, Form::Switch(_)) {
                as_int(expr);
            }
        }
    });
}

/// FXC tries to unroll a loop with derivatives, and fails if it cannot count the rounds.
pub(super) fn keep_loops(body: &mut [Stmt]) {
    walk_mut(body, &mut |stmt| {
        if matches!(stmt.form, Form::Loop(_)) && stmt.advice.is_none() {
            let mut is_tied = false;
            walk(std::slice::from_ref(stmt), &mut |it| {
                let mut is_derivative = |node: &Expr| node.own_effect() == Effect::Convergent;
                is_tied |= it.exprs.iter().any(|expr| expr.any(&mut is_derivative));
            });
            stmt.advice = is_tied.then_some(Advice::DontUnroll);
        }
    });
}

/// FXC takes a private array that is filled from inputs for those inputs, and declares them twice if
/// its index is computed.
/// A cast there and back hides the copy. Returns whether `inst` is one.
pub(super) fn copy_input(l: &mut Lowering<'_, '_>, inst: Value) -> Result<bool> {
    let source = |value: Value| (l.function[value].op, l.function.args(value).first().copied());
    let (Op::Store, &[pointer, value]) = (l.function[inst].op, l.function.args(inst)) else {
        return Ok(false);
    };
    let ((Op::Load, Some(input)), (Op::Access, Some(array))) = (source(value), source(pointer))
    else {
        return Ok(false);
    };
    if !matches!(l.function[array].op, Op::Global(it) if l.unit.facts.uses.indexed.contains(&it)) {
        return Ok(false);
    }
    let ty = l.ty(value);
    let other = match (l.class(input)?.0, l.class(pointer)?.0, ty.component()) {
        (Class::Input, Class::Private, Some(Scalar::F32)) => ty.with_component(Scalar::U32),
        (Class::Input, Class::Private, Some(Scalar::I32 | Scalar::U32)) => {
            ty.with_component(Scalar::F32)
        }
        _ => return Ok(false),
    };
    let (target, value) = (l.place(pointer)?, l.value(value)?);
    let bits = l.bitcast(value, ty, other)?;
    let value = l.bitcast(bits, other, ty)?;
    l.copy(target, Place::new(value, ty)).map(|()| true)
}

/// Whether `expr` loads from an unordered access view.
fn loads_writable(unit: &Unit<'_>, expr: &Expr) -> bool {
    let loads = expr.kind == Kind::Deref
        || matches!(expr.kind, Kind::Call(_, effect) if effect != Effect::Pure);
    let is_writable = |view: &Expr| matches!(&view.root().kind, Kind::Name(name) | Kind::Memory(name, _) if unit.state.interface.writable.contains(&**name));
    loads && expr.args.first().is_some_and(is_writable)
}

const BARRIERS: Rules = Rules {
    varies: |unit, expr| match &expr.kind {
        Kind::Name(name) => unit.state.interface.divergent.contains(&**name),
        _ => loads_writable(unit, expr),
    },
    demands: |name, _| if name.ends_with("WithGroupSync") { Demand::Flow } else { Demand::Nothing },
    tracks_shared: false,
};

const DERIVATIVES: Rules = Rules {
    varies: loads_writable,
    demands: |_, effect| {
        if effect == Effect::Convergent { Demand::FlowAndOperands } else { Demand::Nothing }
    },
    tracks_shared: false,
};

/// Refuses the barriers and derivatives that FXC rejects for what they depend on.
pub(super) fn check_dependence(unit: &mut Unit<'_>, draft: &Draft) -> Result<()> {
    let (rules, what) = match unit.entry.stage {
        Stage::GLCompute if unit.facts.uses.has_barriers => (
            &BARRIERS,
            "a barrier whose control flow depends on the invocation, or on storage that is not `readonly`",
        ),
        Stage::Fragment if !unit.state.interface.writable.is_empty() => (
            &DERIVATIVES,
            "a derivative or a sample that depends on storage that is not `readonly`",
        ),
        _ => return Ok(()),
    };
    dependence::check(unit, draft, rules).map_or_else(|| unsupported(what), |_| Ok(()))
}
