//! Calls of built-in functions, driven by the rows of the shared table.

use raddle_glsl_tables::availability::{Availability, Extension::*};
use raddle_glsl_tables::function::{Builtin, Choice, Lowering, Operand, Sampling, Special};
use raddle_glsl_tables::signature::{Instance, Parameter, Passing, Pattern};
use raddle_ir::spirv::{
    Capability, Decoration, ExecutionModel, MemorySemantics, PackedVectorFormat, Scope,
    StorageClass,
};
use raddle_ir::{Alu, Intrinsic, Member, Op, Scalar, StructData, Terminator, Type, TypeData};
use smallvec::SmallVec;

use super::Lowerer;
use super::argument::{Argument, Call};
use super::body::Need;
use super::conversion::{Distance, integer};
use super::place::{Place, Term};
use super::value::{Form, Precision, Rvalue};
use super::widths::is_derivative;
use crate::ast::At;
use crate::message::{Reported, Result};
use crate::word::Gate;

/// One overload of a built-in function.
#[derive(Clone, Copy)]
pub(super) struct Overload {
    row: &'static Builtin,
    instance: Instance,
}

/// Whether the argument at `index` may be more than a value to this row.
#[inline]
pub(super) fn takes_place(row: &Builtin, index: usize) -> bool {
    use Special::*;
    match row.lowering {
        Lowering::Atomic(_) => index == 0,
        Lowering::Texture(sampling) => sampling.has(Sampling::SPARSE),
        Lowering::Special(MatrixLoad) => index < 2,
        Lowering::Special(MatrixStore) => index == 1,
        Lowering::Special(SparseImageLoad | RayQueryPositions) => true,
        _ => matches!(
            row.overloads.parameters().get(index),
            Some(Parameter { passing: Passing::Out | Passing::Reference, .. })
        ),
    }
}

/// What a shader needs for subgroup operations on `scalar`.
fn in_subgroups(scalar: Scalar) -> Availability {
    Availability::under(match scalar {
        Scalar::I8 | Scalar::U8 => &[EXT_shader_subgroup_extended_types_int8],
        Scalar::I16 | Scalar::U16 => &[EXT_shader_subgroup_extended_types_int16],
        Scalar::I64 | Scalar::U64 => &[EXT_shader_subgroup_extended_types_int64],
        Scalar::F16 => &[EXT_shader_subgroup_extended_types_float16],
        _ => return Availability::ALWAYS,
    })
}

impl Lowerer<'_> {
    /// The rows that the shader has for so many arguments, with the sizes that those call for.
    #[inline]
    fn candidates(
        &self,
        rows: &'static [Builtin],
        arguments: &[Argument],
    ) -> impl Iterator<Item = Overload> {
        let fits = |row: &&Builtin| {
            row.overloads.parameters().len() == arguments.len()
                && self.is_available(row.availability)
        };
        let types = || arguments.iter().map(|argument| argument.term.ty());
        rows.iter()
            .filter(fits)
            .map(move |row| Overload { row, instance: row.overloads.deduce(types()) })
    }

    pub(super) fn exact_builtin(
        &self,
        rows: &'static [Builtin],
        arguments: &[Argument],
    ) -> Option<Overload> {
        self.candidates(rows, arguments).find(|overload| {
            let scalar = overload.instance.scalar;
            overload.row.overloads.scalars.contains(scalar)
                && self.has_arithmetic(scalar)
                && self.cost(*overload, arguments) == Some(0)
        })
    }

    pub(super) fn nearest_builtin(
        &self,
        rows: &'static [Builtin],
        arguments: &[Argument],
    ) -> Option<Overload> {
        let exists = |&scalar: &Scalar| match scalar {
            Scalar::I64 | Scalar::U64 => self.is_available(&Gate::Int64.availability()),
            Scalar::F64 => [Gate::Double, Gate::Sized64]
                .iter()
                .any(|gate| self.is_available(&gate.availability())),
            _ => self.has_arithmetic(scalar),
        };
        let overloads = self.candidates(rows, arguments).flat_map(|Overload { row, instance }| {
            row.overloads
                .scalars
                .iter()
                .filter(exists)
                .map(move |scalar| Overload { row, instance: Instance { scalar, ..instance } })
        });
        let costs =
            overloads.filter_map(|overload| Some((self.cost(overload, arguments)?, overload)));
        costs
            .min_by_key(|&(cost, it)| (cost, it.instance.scalar == Scalar::F16))
            .map(|(_, overload)| overload)
    }

    /// The sum of the arguments' distances from the parameters, if they all fit.
    fn cost(&self, Overload { row, instance }: Overload, arguments: &[Argument]) -> Option<u32> {
        let distance = |(parameter, argument): (&Parameter, &Argument)| {
            let given = argument.term.ty();
            let exactly = |fits: bool| fits.then_some(Distance::Exact);
            let distance = match (parameter.pattern.instantiate(instance), parameter.passing) {
                (Some(wanted), Passing::In | Passing::Constant) => self.distance(given, wanted),
                (Some(wanted), Passing::Out) => self.distance(wanted, given),
                (Some(wanted), Passing::Reference) => exactly(given == wanted),
                (None, _) => exactly(matches!(
                    (parameter.pattern, self.module.types.get(given)),
                    (Pattern::RayQuery, TypeData::RayQuery)
                        | (Pattern::AccelerationStructure, TypeData::AccelerationStructure)
                )),
            };
            distance.map(|distance| distance as u32)
        };
        row.overloads.parameters().iter().zip(arguments).map(distance).sum()
    }

    pub(super) fn call_builtin(
        &mut self,
        mut call: Call,
        Overload { row, instance }: Overload,
    ) -> Result<Rvalue> {
        let (mut args, mut outputs) = (SmallVec::<[Rvalue; 4]>::new(), SmallVec::<[_; 2]>::new());
        let (mut ty, mut swizzle) =
            (row.overloads.result.instantiate(instance).ok_or(Reported)?, None);
        let inherits_precision = row.overloads.result.is_generic() && !row.is_highp;
        let mut precision = if inherits_precision { Precision::Open } else { Precision::High };
        for parameter in row.overloads.parameters() {
            let wanted = parameter.pattern.instantiate(instance).unwrap_or(call.rest[0].term.ty());
            match parameter.passing {
                Passing::In => args.push(self.take(&mut call, wanted)?),
                Passing::Constant => args.push(self.take_constant(&mut call, wanted)?),
                Passing::Out => outputs.push((self.take_argument(&mut call)?, wanted)),
                Passing::Reference => {
                    let place = self.reference_argument(&mut call)?;
                    match place.ty.component() {
                        // A `double` input is flat, and the same everywhere.
                        Some(Scalar::F64) => return self.load(call.at, &place),
                        Some(Scalar::F16) => {
                            fail!(self, call.at, "Vulkan interpolates only 32-bit inputs this way")
                        }
                        _ => {}
                    }
                    // A swizzle of an input is taken after interpolating all of it.
                    swizzle = place.swizzle;
                    ty = swizzle.map_or(ty, |_| place.stored);
                    args.push(Rvalue { precision: place.precision, ..self.address(&place) });
                }
            }
            if let Some(arg) = args.last().filter(|_| parameter.pattern.is_generic()) {
                precision = precision.max(arg.precision);
            }
        }
        let pick = |choice: Choice| choice.pick(instance.scalar).ok_or(Reported);
        let result = match row.lowering {
            Lowering::Op(choice, template) => {
                let op = match pick(choice)? {
                    op if !self.options.clamps_nan => op,
                    Op::Intrinsic(Intrinsic::FMin) => Op::Intrinsic(Intrinsic::NMin),
                    Op::Intrinsic(Intrinsic::FMax) => Op::Intrinsic(Intrinsic::NMax),
                    Op::Intrinsic(Intrinsic::FClamp) => Op::Intrinsic(Intrinsic::NClamp),
                    op => op,
                };
                if !template.is_empty() {
                    args = self.fill_template(call.at, template, &args, instance)?;
                }
                // In Vulkan's memory model, only these semantics order a control shader's outputs.
                if self.module.vulkan_memory_model
                    && (call.name, self.stage) == ("barrier", ExecutionModel::TessellationControl)
                {
                    let semantics =
                        MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::OUTPUT_MEMORY;
                    (args[1], args[2]) = (args[0], Rvalue::u32(semantics.bits()));
                }
                self.builtin_op(&call, op, ty, precision, &args)?
            }
            Lowering::Pair { choice, reversed } => {
                // The exponent of `frexp` has 32 bits in SPIR-V.
                let widen = |ty: Type| {
                    if ty.component() == Some(Scalar::I16) {
                        ty.with_component(Scalar::I32)
                    } else {
                        ty
                    }
                };
                let types = (ty != Type::VOID)
                    .then_some(ty)
                    .into_iter()
                    .chain(outputs.iter().map(|output| output.1).map(widen));
                let mut members =
                    self.pair(pick(choice)?, &types.collect::<SmallVec<[_; 2]>>(), &args);
                members.rotate_left(reversed.into());
                for (&(argument, ty), &member) in outputs.iter().zip(&members[2 - outputs.len()..])
                {
                    let member = self.convert(member, ty.component().ok_or(Reported)?);
                    self.give(argument, member)?;
                }
                if ty == Type::VOID { Rvalue::VOID } else { members[0] }
            }
            Lowering::Special(Special::Ballot64) => {
                let ballot = self.intrinsic(
                    Intrinsic::SubgroupBallotKHR,
                    Type::vector(Scalar::U32, 4),
                    &args,
                );
                self.low_mask(ballot)
            }
            _ => self.componentwise(Op::Alu(Alu::FMul), ty, [args[0], args[1]]),
        };
        Ok(swizzle.map_or(result, |swizzle| self.shuffle(result, swizzle.components())))
    }

    /// The first two components of a ballot, as one 64-bit mask.
    pub(super) fn low_mask(&mut self, ballot: Rvalue) -> Rvalue {
        let halves = self.truncate(ballot, 2);
        self.alu(Alu::Bitcast, Type::scalar(Scalar::U64), &[halves])
    }

    fn reference_argument(&mut self, call: &mut Call) -> Result<Place> {
        match self.take_argument(call)? {
            Argument { term: Term::Place(place), .. }
                if place.class == StorageClass::Input || self.is_opaque(place.ty) =>
            {
                Ok(place)
            }
            Argument { at, .. } => fail!(self, at, "`{}` takes an input of the shader", call.name),
        }
    }

    /// The two members of the struct that `op` gives.
    pub(super) fn pair(&mut self, op: Op, types: &[Type], args: &[Rvalue]) -> [Rvalue; 2] {
        let key = [types[0], types[1]];
        let ty =
            self.pairs.iter().find(|pair| pair.0 == key).map(|pair| pair.1).unwrap_or_else(|| {
                let members = key.map(|ty| Member { ty, annotations: Default::default() }).into();
                let ty = self.add_struct(StructData { members, ..StructData::default() });
                self.pairs.push((key, ty));
                ty
            });
        let both = self.emit_with(Precision::High, op, ty, args);
        [0, 1].map(|index| self.extract(both, index))
    }

    fn fill_template(
        &mut self,
        at: At,
        template: &[Operand],
        args: &[Rvalue],
        instance: Instance,
    ) -> Result<SmallVec<[Rvalue; 4]>> {
        let mut operands = SmallVec::new();
        let arg = |index: u8| args[usize::from(index)];
        for &operand in template {
            operands.push(match operand {
                Operand::Argument(index) => arg(index),
                Operand::Splat(index) => self.splat(arg(index), instance.rows),
                Operand::Flag(index) => self.convert(arg(index), Scalar::U32),
                Operand::Union(storage, order) => self.semantics(at, arg(storage), arg(order))?,
                Operand::Constant(word) => Rvalue::u32(word),
                Operand::DeviceScope => self.device_scope(),
                Operand::Immediate(word) => Rvalue::immediate(word),
                Operand::Located(index, class) => self.located(at, arg(index), class)?,
                Operand::TaskPayload => match self.settings.task_payload {
                    Some(payload) => self.address(&payload),
                    None => continue,
                },
            });
        }
        Ok(operands)
    }

    /// The ray payload or callable data at a location.
    fn located(&mut self, at: At, location: Rvalue, class: StorageClass) -> Result<Rvalue> {
        let (incoming, noun) = match class {
            StorageClass::RayPayloadKHR => (StorageClass::IncomingRayPayloadKHR, "ray payload"),
            _ => (StorageClass::IncomingCallableDataKHR, "callable data"),
        };
        let found = self.module.globals.iter().find(|(_, data)| {
            matches!(self.module.types.get(data.ty), TypeData::Pointer(it, _) if it == class || it == incoming)
                && data.annotations.get(Decoration::Location).map(|words| words[0].into()) == location.integer()
        });
        let Some((global, ty)) =
            found.map(|(global, data)| (global, data.ty)).filter(|_| location.is_known())
        else {
            fail!(self, at, "no {noun} has this location");
        };
        Ok(Rvalue::runtime(self.body.function.leaf(Op::Global(global), ty), ty))
    }

    /// Emits the instruction of a row, after the checks that its pattern cannot express.
    fn builtin_op(
        &mut self,
        call: &Call,
        op: Op,
        ty: Type,
        precision: Precision,
        args: &[Rvalue],
    ) -> Result<Rvalue> {
        if let Op::Intrinsic(intrinsic) = op
            && intrinsic.effect() != raddle_ir::Effect::Pure
        {
            self.check_intrinsic(call, intrinsic, args)?;
            if intrinsic.is_exit() {
                let operands = args.iter().map(|&arg| self.operand(arg)).collect();
                self.body.leave(Terminator::Exit(intrinsic, operands));
                return Ok(Rvalue::VOID);
            }
        }
        if let Op::Intrinsic(intrinsic) = op
            && let Some(result) = self.at_32_bits(intrinsic, ty, args)
        {
            return Ok(result);
        }
        Ok(self.emit_with(precision, op, ty, args))
    }

    fn check_intrinsic(
        &mut self,
        call: &Call,
        intrinsic: Intrinsic,
        args: &[Rvalue],
    ) -> Result<()> {
        use Intrinsic::*;
        let (at, name) = (call.at, call.name);
        if name.starts_with("subgroup") {
            self.require_spirv(at, "a subgroup operation", 3)?;
            for scalar in args.iter().filter_map(|arg| arg.ty.component()) {
                self.require(at, "a subgroup operation on this type", &in_subgroups(scalar))?;
            }
        }
        match (intrinsic, args) {
            _ if is_derivative(intrinsic) => {
                self.body.need(Need::Derivatives(at));
            }
            (GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast, [.., index])
                if !index.is_constant() =>
            {
                self.require_spirv(at, "an index that is not constant", 5)?;
            }
            (_, [.., size])
                if name.starts_with("subgroupClustered")
                    && size.integer().is_some_and(|size| size.count_ones() != 1) =>
            {
                fail!(self, at, "the size of a cluster must be a power of 2");
            }
            (ControlBarrier, _)
                if name == "barrier"
                    && self.stage == ExecutionModel::TessellationControl
                    && self.body.constructs > 0 =>
            {
                fail!(self, at, "in a control shader, a barrier cannot be in a branch or a loop");
            }
            (ControlBarrier, &[execution, memory, _]) => {
                if ![Scope::Workgroup, Scope::Subgroup]
                    .iter()
                    .any(|&it| execution.integer() == Some(it as i64))
                {
                    fail!(self, at, "a barrier can wait only for a workgroup or a subgroup");
                }
                self.check_scope(at, memory)?;
            }
            (MemoryBarrier, &[_, semantics]) if semantics.form == Form::Bits(0) => {
                fail!(self, at, "a memory barrier cannot be relaxed");
            }
            (MemoryBarrier, &[scope, _]) => self.check_scope(at, scope)?,
            (TraceRayKHR, &[_, flags, ..]) | (RayQueryInitializeKHR, &[_, _, flags, ..]) => {
                const SKIPPING: i64 = 256 | 512;
                if flags.integer().is_some_and(|flags| flags & SKIPPING != 0) {
                    self.body.need(Need::Capability(Capability::RayTraversalPrimitiveCullingKHR));
                }
            }
            (BeginInvocationInterlockEXT, _) => self.settings.has_interlock = true,
            _ => {}
        }
        Ok(())
    }

    /// A call of a function whose overloads follow from its lowering.
    pub(super) fn call_shaped(&mut self, mut call: Call, row: &Builtin) -> Result<Rvalue> {
        use Special::*;
        let result = match row.lowering {
            Lowering::Atomic(choice) => self.memory_atomic(&mut call, choice),
            Lowering::ImageAtomic(choice) => self.image_atomic(&mut call, choice),
            Lowering::Texture(sampling) => self.texture(&mut call, sampling),
            Lowering::Special(which @ (IntegerDot | PackedIntegerDot)) => {
                self.integer_dot(&mut call, which)
            }
            Lowering::Special(MatrixLoad) => self.matrix_load(&mut call),
            Lowering::Special(MatrixStore) => self.matrix_store(&mut call),
            Lowering::Special(MatrixMulAdd) => self.matrix_multiply(&mut call),
            Lowering::Special(RayQueryPositions) => self.ray_query_positions(&mut call),
            Lowering::Special(DebugPrintf) => self.debug_printf(&mut call),
            Lowering::Special(
                which @ (TextureSize | TextureQueryLod | TextureQueryLevels | TextureSamples),
            ) => self.texture_query(&mut call, which),
            Lowering::Special(which) => self.image_function(&mut call, which),
            Lowering::Op(..) | Lowering::Pair { .. } => Err(self.no_overload(&call)),
        }?;
        self.end_call(&call).and(Ok(result))
    }

    fn integer_dot(&mut self, call: &mut Call, which: Special) -> Result<Rvalue> {
        use Intrinsic::*;
        let is_packed = which == Special::PackedIntegerDot;
        let factors = match call.rest {
            [a, b, ..] => [a, b].map(|it| it.term.ty()),
            _ => return Err(self.no_overload(call)),
        };
        let [Some(a), Some(b)] = factors.map(|ty| {
            ty.component().filter(|it| {
                it.is_int() && (ty.rows() == 1) == is_packed && (!is_packed || it.bits() == 32)
            })
        }) else {
            return Err(self.no_overload(call));
        };
        let ty = Type::scalar(integer(a.bits().max(32), a.is_signed() || b.is_signed()));
        let second = factors[0].with_component(integer(a.bits(), b.is_signed()));
        let mut args = vec![self.take(call, factors[0])?, self.take(call, second)?];
        // With mixed signs, the signed factor comes first.
        args.rotate_left((b.is_signed() && !a.is_signed()).into());
        let accumulates = call.name.contains("AccSat");
        if accumulates {
            args.push(self.take(call, ty)?);
        }
        args.extend(
            is_packed
                .then_some(Rvalue::immediate(PackedVectorFormat::PackedVectorFormat4x8Bit as u32)),
        );
        let signed_factors = usize::from(a.is_signed()) + usize::from(b.is_signed());
        let intrinsics =
            if accumulates { [UDotAccSat, SUDotAccSat, SDotAccSat] } else { [UDot, SUDot, SDot] };
        Ok(self.intrinsic(intrinsics[signed_factors], ty, &args))
    }

    fn ray_query_positions(&mut self, call: &mut Call) -> Result<Rvalue> {
        let query = self.reference_argument(call)?;
        if self.module.types.get(query.ty) != TypeData::RayQuery {
            fail!(self, call.at, "`{}` takes a ray query", call.name);
        }
        let is_committed = self.take_constant(call, Type::BOOL)?;
        let args = [self.address(&query), self.convert(is_committed, Scalar::U32)];
        let ty = self.module.array_type(Type::vector(Scalar::F32, 3), 3);
        let positions =
            self.intrinsic(Intrinsic::RayQueryGetIntersectionTriangleVertexPositionsKHR, ty, &args);
        let output = self.take_argument(call)?;
        self.give(output, positions).and(Ok(Rvalue::VOID))
    }

    fn debug_printf(&mut self, call: &mut Call) -> Result<Rvalue> {
        let format = self.take(call, Type::VOID)?;
        if !matches!(format.form, Form::Constant(_)) {
            fail!(self, call.at, "`{}` takes a string first", call.name);
        }
        let mut args = vec![self.string("NonSemantic.DebugPrintf"), Rvalue::immediate(1), format];
        for &argument @ Argument { at, term, .. } in std::mem::take(&mut call.rest) {
            if term.ty() == Type::VOID || self.is_opaque(term.ty()) {
                fail!(self, at, "`{}` cannot be printed", self.name_of(term.ty()));
            }
            args.push(self.value_of(argument)?);
        }
        self.intrinsic(Intrinsic::ExtInst, Type::VOID, &args);
        Ok(Rvalue::VOID)
    }
}
