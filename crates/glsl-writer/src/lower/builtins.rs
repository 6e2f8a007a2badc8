//! Calls of built-in functions, found by reading the table of the front end backward.
//!
//! An instruction that GLSL has no form for is declared with `GL_EXT_spirv_intrinsics`.

use raddle_ir::intrinsic::function::{Builtin, Choice, Lowering as Row, Operand};
use raddle_ir::intrinsic::signature::{Instance, Passing};
use raddle_ir::spirv::{Scope, StorageClass};
use raddle_ir::{
    Alu, ConstantKind, Effect, Encoding, Intrinsic, Op, Scalar, Type, TypeData, Value,
};

use super::{Binding, Lowering};
use crate::syntax::{Expr, Form, Kind, Role, Stmt};
use crate::unit::number;
use crate::{Result, unsupported};

/// The bits of memory semantics that name storage classes.
const STORAGE_SEMANTICS: u64 = 0x1FC0;

/// An argument of a built-in function, before its type is settled.
#[derive(Clone)]
enum Argument {
    Value(Value),
    Made(Expr, Type),
}

impl Lowering<'_, '_> {
    pub(super) fn intrinsic(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<()> {
        use Intrinsic::*;
        if self.by_place(inst, intrinsic)?
            || self.by_image(inst, intrinsic)?
            || self.by_formula(inst, intrinsic)?
        {
            return Ok(());
        }
        let (ty, args) = (self.ty(inst), self.function.args(inst));
        let call = |name: &'static str, args: Vec<Expr>| {
            Expr::new(Kind::Call(name.into(), intrinsic.effect()), args)
        };
        let expr = match (intrinsic, args) {
            (DemoteToHelperInvocation, _) => {
                self.unit.enable("GL_EXT_demote_to_helper_invocation");
                Expr::new(Kind::Keyword("demote"), [])
            }
            (Modf | Frexp, &[value, pointer]) => {
                let args = vec![self.value(value)?, self.place(pointer)?.expr.out()];
                call(if intrinsic == Modf { "modf" } else { "frexp" }, args)
            }
            (ExtInst, &[set, _, ref rest @ ..])
                if self.string(set) == Some("NonSemantic.DebugPrintf") =>
            {
                self.unit.enable("GL_EXT_debug_printf");
                call("debugPrintfEXT", self.values(rest)?)
            }
            (RayQueryGetIntersectionTriangleVertexPositionsKHR, &[query, which]) => {
                self.unit.enable("GL_EXT_ray_tracing_position_fetch");
                let is_committed = self.unit.literal(Scalar::Bool, self.bits(which).unwrap_or(0));
                let (query, positions) =
                    (self.place(query)?.expr, self.variable(inst, ty, Role::Variable)?);
                let args = vec![query, is_committed, Expr::from(positions).out()];
                self.out.push(Stmt::new(
                    Form::Eval,
                    [call("rayQueryGetIntersectionTriangleVertexPositionsEXT", args)],
                ));
                self.bindings[inst] = Some(Binding::Expr(positions.into()));
                return Ok(());
            }
            (CooperativeMatrixLengthKHR, &[matrix]) => {
                let length = self.value(matrix)?.field("length()");
                return self.define_as(inst, length, Type::I32);
            }
            (CooperativeMatrixLoadKHR | CooperativeMatrixStoreKHR, _) => {
                return self.matrix_access(inst, intrinsic);
            }
            (CooperativeMatrixMulAddKHR, &[a, b, c, ref mask @ ..]) => {
                const SATURATING: u64 = 0x10;
                let saturates = mask
                    .first()
                    .and_then(|&it| self.bits(it))
                    .is_some_and(|it| it & SATURATING != 0);
                let mut args = self.values(&[a, b, c])?;
                args.extend(
                    saturates.then(|| Expr::name("gl_MatrixOperandsSaturatingAccumulation")),
                );
                call("coopMatMulAdd", args)
            }
            _ if intrinsic.name().starts_with("atomic_") => return self.atomic(inst, intrinsic),
            _ => return self.builtin(inst),
        };
        self.define(inst, expr)
    }

    fn string(&self, value: Value) -> Option<&str> {
        let Op::Constant(constant) = self.function[value].op else { return None };
        if let ConstantKind::String(text) = &self.unit.module.constants[constant].kind {
            Some(text)
        } else {
            None
        }
    }

    pub(super) fn bitcast_function(&mut self, from: Type, to: Type) -> Option<&'static str> {
        let row = Builtin::lowering_to(Op::Alu(Alu::Bitcast)).find(|row| {
            let instance = row.overloads.deduce([from].into_iter());
            row.overloads.parameters()[0].pattern.instantiate(instance) == Some(from)
                && row.overloads.result.instantiate(instance) == Some(to)
        })?;
        if [from, to].iter().any(|ty| ty.component().is_some_and(|it| it.bits() != 32)) {
            self.unit.enable("GL_EXT_shader_explicit_arithmetic_types");
        }
        Some(row.name)
    }

    /// Calls the function whose row fits `inst`. One that takes scalars for vectors is preferred.
    pub(super) fn builtin(&mut self, inst: Value) -> Result<()> {
        let (op, stage) = (self.function[inst].op, self.unit.entry.stage);
        let mut rows: Vec<_> = Builtin::lowering_to(op)
            .filter(|row| row.availability.stages.contains(stage))
            .collect();
        rows.sort_by_key(|row| !matches!(row.lowering, Row::Op(_, template) if template.iter().any(|it| matches!(it, Operand::Splat(_)))));
        for row in rows {
            let (choice, template) = match row.lowering {
                Row::Op(choice, template) => (choice, template),
                Row::Pair { choice, .. } => (choice, &[][..]),
                _ => continue,
            };
            if let Some(arguments) = self.arguments(inst, template)?
                && let Some(instance) = self.instance(inst, row, choice, &arguments)
            {
                return self.call_row(inst, row, instance, arguments);
            }
        }
        self.spirv_instruction(inst)
    }

    /// The arguments that `template` would turn into the operands of `inst`, if there are any.
    fn arguments(&mut self, inst: Value, template: &[Operand]) -> Result<Option<Vec<Argument>>> {
        let operands = self.function.args(inst);
        if template.is_empty() {
            return Ok(Some(operands.iter().map(|&it| Argument::Value(it)).collect()));
        }
        let mut arguments = Vec::new();
        for (&source, &operand) in template.iter().zip(operands) {
            let bits = self.bits(operand);
            match (source, bits, self.function[operand].op) {
                (Operand::Argument(position), ..) => {
                    arguments.push((position, Argument::Value(operand)))
                }
                (Operand::Splat(position), ..) => {
                    let (Some(expr), Some(scalar)) =
                        (self.splat_source(operand)?, self.ty(operand).component())
                    else {
                        return Ok(None);
                    };
                    arguments.push((position, Argument::Made(expr, Type::scalar(scalar))));
                }
                (Operand::Flag(position), Some(bits), _) => {
                    arguments.push((
                        position,
                        Argument::Made(self.unit.literal(Scalar::Bool, bits), Type::BOOL),
                    ));
                }
                (Operand::Union(first, second), ..) => {
                    let parts = self.semantics(operand)?.map(|it| Argument::Made(it, Type::I32));
                    arguments.extend([first, second].into_iter().zip(parts));
                }
                (Operand::Located(position, _), _, Op::Global(global)) => {
                    let location = number(self.unit.variables[&global].location);
                    arguments.push((position, Argument::Made(location, Type::I32)));
                }
                (Operand::Constant(word) | Operand::Immediate(word), Some(bits), _)
                    if bits == word.into() => {}
                (Operand::DeviceScope, Some(bits), _) if bits == self.device_scope() => {}
                _ => return Ok(None),
            }
        }
        arguments.sort_by_key(|argument| argument.0);
        Ok((template.len() == operands.len())
            .then(|| arguments.into_iter().map(|it| it.1).collect()))
    }

    fn device_scope(&self) -> u64 {
        (if self.unit.module.vulkan_memory_model { Scope::QueueFamily } else { Scope::Device })
            as u64
    }

    /// Memory semantics as GLSL takes them: the storage classes, and the rest.
    fn semantics(&mut self, value: Value) -> Result<[Expr; 2]> {
        // GLSL has no names for the memory of subgroups, other workgroups and atomic counters.
        const UNNAMED: u64 = 0x680;
        let Some(bits) = self.bits(value) else {
            return unsupported("memory semantics that can be specialized");
        };
        let named = |prefix: &str, bits: u64| {
            let rows = raddle_ir::intrinsic::variable::CONSTANTS
                .iter()
                .filter(|row| row.name.starts_with(prefix));
            let is_in = |word: u64| if bits == 0 { word == 0 } else { word & bits != 0 };
            let names =
                rows.filter(|row| is_in(row.components[0] as u64)).map(|row| Expr::name(row.name));
            names.reduce(|a, b| a.infix("|", b)).unwrap_or(number(bits))
        };
        Ok([
            named("gl_StorageSemantics", bits & STORAGE_SEMANTICS & !UNNAMED),
            named("gl_Semantics", bits & !STORAGE_SEMANTICS),
        ])
    }

    fn argument_type(&self, argument: &Argument) -> Type {
        match *argument {
            Argument::Value(value) => {
                self.unit.module.types.pointee(self.ty(value)).unwrap_or(self.ty(value))
            }
            Argument::Made(_, ty) => ty,
        }
    }

    /// The overload of `row` that means `inst`, once integers are converted to its signs.
    fn instance(
        &self,
        inst: Value,
        row: &Builtin,
        choice: Choice,
        arguments: &[Argument],
    ) -> Option<Instance> {
        let types = arguments.iter().map(|it| self.argument_type(it));
        let parameters = row.overloads.parameters().iter().filter(|it| it.passing != Passing::Out);
        let deduced = row.overloads.deduce(types.clone());
        let scalars = [deduced.scalar, deduced.scalar.with_sign(!deduced.scalar.is_signed())];
        let is_right = |&it: &Scalar| {
            row.overloads.scalars.contains(it) && choice.pick(it) == Some(self.function[inst].op)
        };
        let instance = Instance { scalar: scalars.into_iter().find(is_right)?, ..deduced };
        let is_int = |ty: Type| ty.component().is_some_and(Scalar::is_int);
        let suits = |wanted: Option<Type>, ty: Type| {
            wanted.is_none_or(|wanted| {
                wanted == ty || is_int(wanted) && is_int(ty) && wanted.rows() == ty.rows()
            })
        };
        let fits = parameters.clone().count() == arguments.len()
            && parameters
                .zip(types)
                .all(|(parameter, ty)| suits(parameter.pattern.instantiate(instance), ty))
            && (matches!(row.lowering, Row::Pair { .. })
                || suits(row.overloads.result.instantiate(instance), self.ty(inst)));
        fits.then_some(instance)
    }

    fn call_row(
        &mut self,
        inst: Value,
        row: &Builtin,
        instance: Instance,
        arguments: Vec<Argument>,
    ) -> Result<()> {
        self.unit.require(row.availability);
        if matches!(row.name, "subgroupQuadAll" | "subgroupQuadAny") {
            self.unit.enable("GL_KHR_shader_subgroup_vote");
        }
        if row.name.starts_with("subgroup") {
            self.enable_subgroup_type(instance.scalar);
        }
        let (effect, mut args) = (self.function[inst].op.effect(), Vec::new());
        for (parameter, argument) in row.overloads.parameters().iter().zip(arguments) {
            args.push(
                match (argument, parameter.passing, parameter.pattern.instantiate(instance)) {
                    (Argument::Value(pointer), Passing::Reference, _) => {
                        let expr = self.place(pointer)?.expr;
                        if effect.is_observable() { expr.out() } else { expr }
                    }
                    (Argument::Value(scope), Passing::Constant, _)
                        if row.name.ends_with("Barrier") =>
                    {
                        self.scope(scope)?
                    }
                    (Argument::Value(value), _, wanted) => {
                        self.value_as(value, wanted.unwrap_or(self.ty(value)))?
                    }
                    (Argument::Made(expr, ty), _, wanted) => {
                        self.unit.convert(expr, ty, wanted.unwrap_or(ty))?
                    }
                },
            );
        }
        let (kind, result) =
            (Kind::Call(row.name.into(), effect), row.overloads.result.instantiate(instance));
        let Row::Pair { reversed, .. } = row.lowering else {
            return self.define_as(inst, Expr::new(kind, args), result.unwrap_or(self.ty(inst)));
        };
        let output = row
            .overloads
            .parameters()
            .last()
            .and_then(|it| it.pattern.instantiate(instance))
            .unwrap_or(Type::VOID);
        let first = result.filter(|_| !reversed).unwrap_or(output);
        self.define_pair(inst, [first, output], |[first, second]| {
            args.extend([second.out()].into_iter().chain(reversed.then(|| first.out())));
            ((!reversed).then_some(0), Expr::new(kind, args))
        })
    }

    fn enable_subgroup_type(&mut self, scalar: Scalar) {
        self.unit.enable(match (scalar, scalar.bits()) {
            (Scalar::F16, _) => "GL_EXT_shader_subgroup_extended_types_float16",
            (_, 8) => "GL_EXT_shader_subgroup_extended_types_int8",
            (_, 16) => "GL_EXT_shader_subgroup_extended_types_int16",
            (Scalar::I64 | Scalar::U64, _) => "GL_EXT_shader_subgroup_extended_types_int64",
            _ => return,
        });
    }

    /// Defines a struct of two members by a call. `build` gets variables of these types for them, and
    /// returns the call and which of them its result goes to.
    pub(super) fn define_pair(
        &mut self,
        inst: Value,
        types: [Type; 2],
        build: impl FnOnce([Expr; 2]) -> (Option<usize>, Expr),
    ) -> Result<()> {
        let members = match self.data(self.ty(inst)) {
            TypeData::Struct(handle) => &self.unit.module.types.structs[handle].members[..],
            _ => &[],
        };
        let [first, second] = members else {
            return unsupported("a pair of results that is not a struct of two");
        };
        let vars =
            [self.temporary(types[0], Role::Variable)?, self.temporary(types[1], Role::Variable)?];
        self.out.extend(vars.map(|var| Stmt::assign(var, Expr::new(Kind::Undef, []))));
        self.out.push(match build(vars.map(Expr::from)) {
            (Some(index), call) => Stmt::assign(vars[index], call),
            (None, call) => Stmt::new(Form::Eval, [call]),
        });
        let parts = [
            self.unit.convert(vars[0].into(), types[0], first.ty)?,
            self.unit.convert(vars[1].into(), types[1], second.ty)?,
        ];
        self.bindings[inst] = Some(Binding::Pair(parts));
        Ok(())
    }

    fn scope(&mut self, scope: Value) -> Result<Expr> {
        let mut rows = raddle_ir::intrinsic::variable::CONSTANTS
            .iter()
            .filter(|row| row.name.starts_with("gl_Scope"));
        match rows.find(|row| self.bits(scope) == Some(row.components[0] as u64)) {
            Some(row) => Ok(Expr::name(row.name)),
            None => self.value_as(scope, Type::I32),
        }
    }

    fn atomic(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<()> {
        use Intrinsic::*;
        let ([pointer, scope, _], args) = (self.operands(inst)?, self.function.args(inst));
        let (semantics, data) = args[2..].split_at(if intrinsic == AtomicCompareExchange {
            2.min(args.len() - 2)
        } else {
            1
        });
        let (place, ty) = (
            self.place(pointer)?,
            self.unit.module.types.pointee(self.ty(pointer)).unwrap_or(Type::VOID),
        );
        let (is_texel, scalar) = (place.ty == Type::VOID, ty.as_scalar().unwrap_or(Scalar::Bool));
        let mut operands =
            data.iter().rev().map(|&it| self.value_as(it, ty)).collect::<Result<Vec<_>>>()?;
        let op = Op::Intrinsic(match intrinsic {
            AtomicIIncrement | AtomicIDecrement | AtomicISub => {
                let amount = operands.pop().unwrap_or_else(|| self.unit.literal(scalar, 1));
                operands.push(if intrinsic == AtomicIIncrement {
                    amount
                } else {
                    Expr::new(Kind::Prefix("-"), [amount])
                });
                AtomicIAdd
            }
            _ => intrinsic,
        });
        let row = Builtin::lowering_to(op).find(|row| match row.lowering {
            Row::Atomic(choice) => !is_texel && choice.pick(scalar) == Some(op),
            Row::ImageAtomic(choice) => is_texel && choice.pick(scalar) == Some(op),
            _ => false,
        });
        let Some(row) = row else {
            return if is_texel {
                unsupported("this atomic on a texel of this type")
            } else {
                self.spirv_instruction(inst)
            };
        };
        self.unit.require(row.availability);
        match scalar {
            Scalar::I64 | Scalar::U64 => self.unit.enable("GL_EXT_shader_atomic_int64"),
            Scalar::F16 => self.unit.enable("GL_EXT_shader_atomic_float2"),
            _ if matches!(intrinsic, AtomicFMinEXT | AtomicFMaxEXT) => {
                self.unit.enable("GL_EXT_shader_atomic_float2")
            }
            Scalar::F32 | Scalar::F64 => self.unit.enable("GL_EXT_shader_atomic_float"),
            _ => {}
        }
        let mut args = if is_texel { place.expr.args } else { vec![place.expr.out()] };
        args.extend(operands);
        let is_relaxed = semantics
            .iter()
            .all(|&it| self.bits(it).is_some_and(|bits| bits & !STORAGE_SEMANTICS == 0));
        if !is_relaxed
            || self.bits(scope) != Some(self.device_scope())
            || matches!(intrinsic, AtomicLoad | AtomicStore)
        {
            self.unit.enable("GL_KHR_memory_scope_semantics");
            args.push(self.scope(scope)?);
            for &value in semantics {
                args.extend(self.semantics(value)?);
            }
        }
        self.define(inst, Expr::new(Kind::Call(row.name.into(), Effect::Writes), args))
    }

    /// GLSL names the first element of a cooperative matrix by an array and an index.
    fn matrix_access(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<()> {
        let is_load = intrinsic == Intrinsic::CooperativeMatrixLoadKHR;
        let (pointer, matrix, layout, stride) = match is_load {
            true => self
                .operands(inst)
                .map(|[pointer, layout, stride]| (pointer, None, layout, stride))?,
            false => self
                .operands(inst)
                .map(|[pointer, matrix, layout, stride]| (pointer, Some(matrix), layout, stride))?,
        };
        let Expr { kind: Kind::Index, args: element } = self.place(pointer)?.expr else {
            return unsupported("a cooperative matrix that is not in an array");
        };
        let mut args = vec![match matrix {
            Some(matrix) => self.value(matrix)?,
            None => {
                let var = self.variable(inst, self.ty(inst), Role::Variable)?;
                self.bindings[inst] = Some(Binding::Expr(var.into()));
                self.out.push(Stmt::assign(var, Expr::new(Kind::Undef, [])));
                Expr::from(var).out()
            }
        }];
        args.extend(element);
        args.extend([self.value_as(stride, Type::U32)?, self.value_as(layout, Type::I32)?]);
        let name = if is_load { "coopMatLoad" } else { "coopMatStore" };
        self.out.push(Stmt::new(
            Form::Eval,
            [Expr::new(Kind::Call(name.into(), Effect::Synchronizes), args)],
        ));
        Ok(())
    }

    fn spirv_instruction(&mut self, inst: Value) -> Result<()> {
        let (op, args) = (self.function[inst].op, self.function.args(inst));
        let encoding = match op {
            Op::Alu(alu) => alu.encoding(),
            Op::Intrinsic(intrinsic) => Some(intrinsic.encoding()),
            _ => None,
        };
        let word = |value: Value| self.bits(value).unwrap_or(0) as u32;
        let (set, id, operands) = match (op, args, encoding) {
            (Op::Intrinsic(Intrinsic::Raw), &[id, ref rest @ ..], _) => (None, word(id), rest),
            (Op::Intrinsic(Intrinsic::ExtInst), &[set, id, ref rest @ ..], _) => {
                (self.string(set), word(id), rest)
            }
            (.., Some(Encoding::Core(core))) => (None, core as u32, args),
            (.., Some(Encoding::Extended(extended))) => {
                (Some("GLSL.std.450"), extended as u32, args)
            }
            (.., None) => return unsupported(format!("`{op}`, which should have been expanded")),
        };
        let set =
            set.map(|name| format!("set = {}, ", crate::unit::quoted(name))).unwrap_or_default();
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        for (index, &operand) in operands.iter().enumerate() {
            let (prefix, ty, argument) = match self.data(self.ty(operand)) {
                TypeData::Void => ("spirv_literal ", Type::I32, self.value(operand)?),
                TypeData::Pointer(class, ty) if class != StorageClass::PhysicalStorageBuffer => {
                    let expr = self.place(operand)?.expr;
                    (
                        "spirv_by_reference ",
                        ty,
                        if op.effect().is_observable() { expr.out() } else { expr },
                    )
                }
                _ => ("", self.ty(operand), self.value(operand)?),
            };
            parameters.push(format!(
                "{prefix}{}",
                self.unit.type_name(ty)?.declare(&format!("p{index}"))
            ));
            arguments.push(argument);
        }
        let (result, needs) = (self.unit.type_name(self.ty(inst))?, self.unit.spirv_requirements());
        let head = format!("spirv_instruction({needs}{set}id = {id}) {result} ");
        let name =
            self.unit.declare(&head, &format!("op_{op}"), &format!("({});", parameters.join(", ")));
        self.define(inst, Expr::new(Kind::Call(name.into(), op.effect()), arguments))
    }
}
