//! The arithmetic for which GLSL has no operator and no single function.

use raddle_ir::{Alu, Intrinsic, Scalar, Type, Value};

use crate::build::Lowering;
use crate::tree::{Expr, Form, Stmt};
use crate::unit::Unit;
use crate::{Result, unsupported};

impl Unit<'_> {
    /// The bits of a scalar or a vector as another, by way of unsigned integers.
    pub(super) fn reinterpret(&mut self, expr: Expr, from: Type, to: Type) -> Result<Expr> {
        let [source, target] = [from, to].map(|ty| ty.component().expect("both are numbers"));
        if source.is_int() && target.is_int() && source.bits() == target.bits() || from == to {
            return self.convert(expr, from, to);
        }
        if let Some(name) = self.bitcast_function(from, to) {
            return Ok(Expr::call(name, [expr]));
        }
        let unsigned = |bits| {
            Scalar::ALL.into_iter().find(|op| op.is_int() && !op.is_signed() && op.bits() == bits)
        };
        let plain =
            |ty: Type, scalar: Scalar| ty.with_component(unsigned(scalar.bits()).unwrap_or(scalar));
        if let Some(between) = [plain(from, source), plain(to, target)]
            .into_iter()
            .zip([from, to])
            .find_map(|(a, b)| (a != b).then_some(a))
            .filter(|&between| between != from && between != to)
        {
            let expr = self.reinterpret(expr, from, between)?;
            return self.reinterpret(expr, between, to);
        }
        // Two vectors: each component of the shorter has a group in the longer.
        let groups = from.rows().min(to.rows());
        let each = from.rows() / groups;
        let piece = Type::vector(target, to.rows() / groups);
        if groups == 1 {
            return unsupported("a bit cast of this size");
        }
        let pieces = (0..groups).map(|group| {
            self.reinterpret(
                expr.clone().swizzle(group * each..(group + 1) * each),
                Type::vector(source, each),
                piece,
            )
        });
        let pieces = pieces.collect::<Result<Vec<_>>>()?;
        Ok(Expr::call(self.type_name(to)?.text(), pieces))
    }
}

impl Lowering<'_, '_> {
    /// The function takes no integers, and a `float` holds each one that does not saturate.
    pub(crate) fn saturated_conversion(
        &mut self,
        inst: Value,
        expr: Expr,
        from: Type,
    ) -> Result<()> {
        let is_int = from.component().is_some_and(Scalar::is_int);
        let value = self.unit.convert(
            expr,
            from,
            if is_int { from.with_component(Scalar::F32) } else { from },
        )?;
        let call = Expr::call("saturatedConvertEXT", [self.declare_result(inst)?.out(), value]);
        self.out.push(Stmt::new(Form::Eval, [call]));
        Ok(())
    }

    /// Lowers the intrinsics that GLSL has no function for but can compute. Returns whether it did.
    pub(crate) fn by_formula(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<bool> {
        use Intrinsic::*;
        let is_vector = self.ty(inst).rows() > 1;
        let compare = |[a, b]: [Expr; 2], operator, function| match is_vector {
            true => Expr::call(function, [a, b]),
            false => a.infix(operator, b),
        };
        let not = |operand: Expr| {
            if is_vector { Expr::call("not", [operand]) } else { operand.negated() }
        };
        let differ = |pair: [Expr; 2]| {
            let less = compare(pair.clone(), Alu::FLt, "lessThan");
            let greater = compare(pair, Alu::FGt, "greaterThan");
            if is_vector {
                Expr::call("notEqual", [less, greater])
            } else {
                less.infix(Alu::Or, greater)
            }
        };
        let avoiding_nan = |name, [a, b]: [Expr; 2]| {
            let plain = Expr::call(
                "mix",
                [
                    Expr::call(name, [a.clone(), b.clone()]),
                    a.clone(),
                    Expr::call("isnan", [b.clone()]),
                ],
            );
            Expr::call("mix", [plain, b, Expr::call("isnan", [a])])
        };
        let formula: &dyn Fn([Expr; 2]) -> Expr = match intrinsic {
            VectorTimesScalar | MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector
            | MatrixTimesMatrix => &|[a, b]| a.infix(Alu::FMul, b),
            FRem => &|[a, b]| {
                let whole = Expr::call("trunc", [a.clone().infix(Alu::FDiv, b.clone())]);
                a.infix(Alu::FSub, b.infix(Alu::FMul, whole))
            },
            FOrdNotEqual => &differ,
            FUnordEqual => &|pair| not(differ(pair)),
            FUnordLessThan => &|pair| not(compare(pair, Alu::FGe, "greaterThanEqual")),
            FUnordGreaterThan => &|pair| not(compare(pair, Alu::FLe, "lessThanEqual")),
            FUnordLessThanEqual => &|pair| not(compare(pair, Alu::FGt, "greaterThan")),
            FUnordGreaterThanEqual => &|pair| not(compare(pair, Alu::FLt, "lessThan")),
            NMin => &|pair| avoiding_nan("min", pair),
            NMax => &|pair| avoiding_nan("max", pair),
            _ => return Ok(false),
        };
        let [a, b] = self.operands(inst)?;
        let pair = [self.value(a)?, self.value(b)?];
        self.define(inst, formula(pair)).map(|()| true)
    }
}
