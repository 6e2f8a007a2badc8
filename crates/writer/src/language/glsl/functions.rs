//! Lowers intrinsics to calls of GLSL's built-in functions.
//! The front end's table gives the instruction for each function, and here we read it backward: we
//! try the rows that lower to an instruction until one fits its operands. A few intrinsics need
//! code of their own. One that no row fits goes to [`raw`](super::raw).

use raddle_glsl_tables::function::{Builtin, Choice, Lowering as Row, Operand};
use raddle_glsl_tables::signature::{Instance, Passing};
use raddle_ir::order::sort_by_key;
use raddle_ir::spirv::{Capability, MemorySemantics, Scope, StorageClass};
use raddle_ir::{Alu, ConstantKind, Effect, Intrinsic, Op, Scalar, Type, TypeData, Value};

use crate::build::arithmetic::signed_as;
use crate::build::{Binding, Lowering, Place};
use crate::language::glsl::confined::is_confined;
use crate::tree::{Expr, Form, Kind, Role, Stmt};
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
    /// Lowers any intrinsic: by another file if it is one of theirs, by a rule here, or else by the
    /// table.
    pub(crate) fn intrinsic(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<()> {
        use Intrinsic::*;
        if self.by_place(inst, intrinsic)?
            || self.by_image(inst, intrinsic)?
            || self.by_formula(inst, intrinsic)?
            || self.by_matrix(inst, intrinsic)?
            || self.by_tensor(inst, intrinsic)?
        {
            return Ok(());
        }
        let args = self.function.args(inst);
        let call = |name: &'static str, args: Vec<Expr>| {
            Expr::new(Kind::Call(name.into(), intrinsic.effect()), args)
        };
        let expr = match (intrinsic, args) {
            // Only this form declares the capability that one of the ray's flags may need.
            (RayQueryInitializeKHR | TraceRayKHR, _)
                if self
                    .unit
                    .module
                    .capabilities
                    .contains(&Capability::RayTracingOpacityMicromapEXT) =>
            {
                return self.spirv_instruction(inst);
            }
            (DemoteToHelperInvocation, _) => {
                self.unit.enable("GL_EXT_demote_to_helper_invocation");
                Expr::new(Kind::Keyword("demote"), [])
            }
            (Modf | Frexp, &[value, pointer]) => {
                let target = self.place(pointer)?;
                let name = if intrinsic == Modf { "modf" } else { "frexp" };
                if target.class == StorageClass::Function && target.ty == signed_as(target.ty, true)
                {
                    let args = vec![self.value(value)?, target.expr.out()];
                    return self.define(inst, call(name, args));
                }
                let own = signed_as(target.ty, true);
                let second = Expr::from(self.temporary(own, Role::Variable)?);
                self.out.push(Stmt::assign(second.clone(), Expr::new(Kind::Undef, [])));
                let args = vec![self.value(value)?, second.clone().out()];
                self.define(inst, call(name, args))?;
                let second = Place::new(self.unit.convert(second, own, target.ty)?, target.ty);
                return self.copy(target, second);
            }
            (InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset, &[pointer, ..])
                if self.class(pointer)?.0 != StorageClass::Input =>
            {
                return unsupported("the interpolation of a part of this input");
            }
            (ExtInst, &[set, _, ref rest @ ..])
                if self.string(set) == Some("NonSemantic.DebugPrintf") =>
            {
                self.unit.enable("GL_EXT_debug_printf");
                call("debugPrintfEXT", self.values(rest)?)
            }
            (
                RayQueryGetIntersectionTriangleVertexPositionsKHR
                | HitObjectGetIntersectionTriangleVertexPositionsEXT,
                &[state, ref which @ ..],
            ) => {
                let mut args = vec![self.place(state)?.expr];
                for &which in which {
                    args.push(self.unit.literal(Scalar::Bool, self.bits(which).unwrap_or(0)));
                }
                args.push(self.declare_result(inst)?.out());
                let call = call(self.only_function(inst), args);
                self.out.push(Stmt::new(Form::Eval, [call]));
                return Ok(());
            }
            _ if intrinsic.name().starts_with("atomic_") => return self.atomic(inst, intrinsic),
            _ => return self.builtin(inst),
        };
        self.define(inst, expr)
    }

    pub(crate) fn string(&self, value: Value) -> Option<&str> {
        let Op::Constant(constant) = self.function[value].op else { return None };
        if let ConstantKind::String(text) = &self.unit.module.constants[constant].kind {
            Some(text)
        } else {
            None
        }
    }

    /// The name of the one function that gives `inst`.
    pub(crate) fn only_function(&mut self, inst: Value) -> &'static str {
        let row = Builtin::lowering_to(self.function[inst].op).next().expect("it has a row");
        self.unit.require(row.name, row.availability);
        row.name
    }

    /// Calls the function whose row fits `inst`. One that takes scalars for vectors is preferred.
    pub(crate) fn builtin(&mut self, inst: Value) -> Result<()> {
        let op = self.function[inst].op;
        let stage = self.unit.entry.stage;
        if is_confined(op, stage) && (self.avoids_confined || self.unit.has_unnamed_interlock()) {
            return self.spirv_instruction(inst);
        }
        let mut rows: Vec<_> = Builtin::lowering_to(op)
            .filter(|row| row.availability.stages.contains(stage))
            .collect();
        let vendor = self.unit.vendor_extension();
        sort_by_key(&mut rows, |row| {
            let splats = matches!(row.lowering, Row::Op(_, template) if template.iter().any(|source| matches!(source, Operand::Splat(_))));
            (!splats, !vendor.is_some_and(|it| row.availability.extensions.contains(&it)))
        });
        for row in rows {
            let (choice, template) = match row.lowering {
                Row::Op(choice, template) => (choice, template),
                Row::Pair { choice, .. } => (choice, &[][..]),
                _ => continue,
            };
            if let Some(arguments) = self.arguments(inst, template)?
                && let Some(instance) = self.instance(inst, row, choice, &arguments)
                && self.has_constants(row, &arguments)
            {
                return self.call_row(inst, row, instance, arguments);
            }
        }
        self.spirv_instruction(inst)
    }

    /// Whether each parameter of `row` that must be a constant gets one.
    fn has_constants(&mut self, row: &Builtin, arguments: &[Argument]) -> bool {
        row.overloads.parameters().iter().zip(arguments).all(|pair| match pair {
            (parameter, &Argument::Value(value)) if parameter.passing == Passing::Constant => {
                self.is_plain_constant(value)
            }
            _ => true,
        })
    }

    /// The arguments that `template` would turn into the operands of `inst`, if there are any.
    fn arguments(&mut self, inst: Value, template: &[Operand]) -> Result<Option<Vec<Argument>>> {
        let operands = self.function.args(inst);
        if template.is_empty() {
            return Ok(Some(operands.iter().map(|&operand| Argument::Value(operand)).collect()));
        }
        let mut arguments = Vec::new();
        for (source, &operand) in Operand::spell_out(template).zip(operands) {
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
                (Operand::Union(first, second), Some(bits), _) => {
                    let parts = semantics(bits).map(|part| Argument::Made(part, Type::I32));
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
        sort_by_key(&mut arguments, |argument| argument.0);
        Ok((Operand::spell_out(template).count() == operands.len())
            .then(|| arguments.into_iter().map(|argument| argument.1).collect()))
    }

    fn device_scope(&self) -> u64 {
        (if self.unit.module.vulkan_memory_model { Scope::QueueFamily } else { Scope::Device })
            as u64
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
        let types = arguments.iter().map(|argument| self.argument_type(argument));
        let parameters =
            row.overloads.parameters().iter().filter(|parameter| parameter.passing != Passing::Out);
        let deduced = row.overloads.deduce(types.clone());
        let scalars = [deduced.scalar, deduced.scalar.with_sign(!deduced.scalar.is_signed())];
        let is_right = |&scalar: &Scalar| {
            row.overloads.scalars.contains(scalar)
                && choice.pick(scalar) == Some(self.function[inst].op)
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

    /// Calls the overload `instance` of `row`, with the arguments converted to its parameters.
    fn call_row(
        &mut self,
        inst: Value,
        row: &Builtin,
        instance: Instance,
        arguments: Vec<Argument>,
    ) -> Result<()> {
        self.unit.require(row.name, row.availability);
        if matches!(row.name, "subgroupQuadAll" | "subgroupQuadAny") {
            self.unit.enable("GL_KHR_shader_subgroup_vote");
        }
        if row.name.starts_with("subgroup") {
            self.enable_subgroup_type(instance.scalar);
        }
        let effect = self.function[inst].op.effect();
        let mut args = Vec::new();
        for (parameter, argument) in row.overloads.parameters().iter().zip(arguments) {
            args.push(
                match (argument, parameter.passing, parameter.pattern.instantiate(instance)) {
                    (Argument::Value(pointer), Passing::Reference, _) => {
                        let expr = self.place(pointer)?.expr;
                        if effect.is_observable() { expr.out() } else { expr }
                    }
                    (Argument::Value(scope), Passing::Constant, _)
                        if row.name.contains("Barrier") =>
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

        // If the instruction gives a pair, the function returns one member or neither, and has
        // `out` parameters for the rest.
        let kind = Kind::Call(row.name.into(), effect);
        let result = row.overloads.result.instantiate(instance);
        let Row::Pair { reversed, .. } = row.lowering else {
            return self.define_as(inst, Expr::new(kind, args), result.unwrap_or(self.ty(inst)));
        };
        let output = row
            .overloads
            .parameters()
            .last()
            .and_then(|parameter| parameter.pattern.instantiate(instance))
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
    pub(crate) fn define_pair(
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
        self.bindings[inst] = Some(Binding::Pair(parts.into()));
        Ok(())
    }

    /// A scope by its name in GLSL, if it is a constant.
    fn scope(&mut self, scope: Value) -> Result<Expr> {
        let mut rows = raddle_glsl_tables::variable::CONSTANTS
            .iter()
            .filter(|row| row.name.starts_with("gl_Scope"));
        match rows.find(|row| self.bits(scope) == Some(row.components[0] as u64)) {
            Some(row) => Ok(Expr::name(row.name)),
            None => self.value_as(scope, Type::I32),
        }
    }

    fn atomic(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<()> {
        use Intrinsic::*;
        let [pointer, scope, _] = self.operands(inst)?;
        let args = self.function.args(inst);
        let (semantics, data) = args[2..].split_at(if intrinsic == AtomicCompareExchange {
            2.min(args.len() - 2)
        } else {
            1
        });
        let place = self.place(pointer)?;
        let ty = self.unit.module.types.pointee(self.ty(pointer)).unwrap_or(Type::VOID);
        let is_texel = place.ty == Type::VOID;
        let scalar = ty.as_scalar().unwrap_or(Scalar::Bool);

        // GLSL has the operands of a compare-and-swap in the other order, and can only add.
        let mut operands = data
            .iter()
            .rev()
            .map(|&operand| self.value_as(operand, ty))
            .collect::<Result<Vec<_>>>()?;
        let op = Op::Intrinsic(match intrinsic {
            AtomicIIncrement | AtomicIDecrement | AtomicISub => {
                let amount = operands.pop().unwrap_or_else(|| self.unit.literal(scalar, 1));
                operands.push(if intrinsic == AtomicIIncrement {
                    amount
                } else {
                    amount.prefix(Alu::INeg)
                });
                AtomicIAdd
            }
            AtomicLoad if self.unit.is_opengl() => {
                operands.push(self.unit.literal(scalar, 0));
                AtomicOr
            }
            AtomicStore if self.unit.is_opengl() => AtomicExchange,
            _ => intrinsic,
        });

        // Find the function. It takes only a constant scope and constant semantics.
        let row = Builtin::lowering_to(op).find(|row| match row.lowering {
            Row::Atomic(choice) => !is_texel && choice.pick(scalar) == Some(op),
            Row::ImageAtomic(choice) => is_texel && choice.pick(scalar) == Some(op),
            _ => false,
        });
        let semantics: Option<Vec<u64>> =
            semantics.iter().map(|&operand| self.bits(operand)).collect();
        self.note_use(&place, true, true);
        let (Some(row), Some(semantics), Some(_)) = (row, semantics, self.bits(scope)) else {
            if is_texel {
                return unsupported(format!(
                    "`{}` on a texel, with this type or scope",
                    intrinsic.name()
                ));
            }
            let target = self.raw_reference(pointer, Effect::Writes)?;
            return self.spirv_instruction_on(inst, Some(target));
        };
        self.unit.require(row.name, row.availability);
        match scalar {
            Scalar::I64 | Scalar::U64 => self.unit.enable("GL_EXT_shader_atomic_int64"),
            Scalar::F16 => self.unit.enable("GL_EXT_shader_atomic_float2"),
            _ if matches!(intrinsic, AtomicFMinEXT | AtomicFMaxEXT) => {
                self.unit.enable("GL_EXT_shader_atomic_float2")
            }
            Scalar::F32 | Scalar::F64 => self.unit.enable("GL_EXT_shader_atomic_float"),
            _ => {}
        }

        // The short form of the call means relaxed, with the scope of the device.
        let mut args = if is_texel { place.expr.args.to_vec() } else { vec![place.expr.out()] };
        args.extend(operands);
        let is_relaxed = semantics.iter().all(|bits| bits & !STORAGE_SEMANTICS == 0);
        if !is_relaxed
            || self.bits(scope) != Some(self.device_scope()) && self.unit.is_vulkan()
            || matches!(op, Op::Intrinsic(AtomicLoad | AtomicStore))
        {
            self.unit.enable("GL_KHR_memory_scope_semantics");
            args.push(self.scope(scope)?);
            args.extend(semantics.into_iter().flat_map(self::semantics));
        }
        self.define(inst, Expr::new(Kind::Call(row.name.into(), Effect::Writes), args))
    }
}

/// Memory semantics as GLSL takes them: the storage classes, and the rest.
fn semantics(mut bits: u64) -> [Expr; 2] {
    // GLSL has no names for the memory of subgroups, other workgroups and atomic counters.
    const UNNAMED: u64 = 0x680;
    // Vulkan treats the one as the other.
    let [sequential, both] =
        [MemorySemantics::SEQUENTIALLY_CONSISTENT, MemorySemantics::ACQUIRE_RELEASE]
            .map(|flag| u64::from(flag.bits()));
    if bits & sequential != 0 {
        bits = bits & !sequential | both;
    }
    let named = |prefix: &str, bits: u64| {
        let rows = raddle_glsl_tables::variable::CONSTANTS
            .iter()
            .filter(|row| row.name.starts_with(prefix));
        let is_in = |word: u64| if bits == 0 { word == 0 } else { word & bits != 0 };
        let names =
            rows.filter(|row| is_in(row.components[0] as u64)).map(|row| Expr::name(row.name));
        names.reduce(|a, b| a.infix(Alu::BitOr, b)).unwrap_or(number(bits))
    };
    [
        named("gl_StorageSemantics", bits & STORAGE_SEMANTICS & !UNNAMED),
        named("gl_Semantics", bits & !STORAGE_SEMANTICS),
    ]
}
