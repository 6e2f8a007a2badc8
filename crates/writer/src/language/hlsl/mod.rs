//! HLSL, for DXC and for FXC.
//! A `matCxR` is written as `floatCxR`, whose rows are then the columns. So indices and constructors
//! stay as they are, while `mul` takes its operands, and a layout its keyword, the other way round.

mod buffers;
mod compilers;
mod images;
mod spelling;

use std::fmt::Write;

use raddle_ir::spirv::{
    BuiltIn, Decoration, ExecutionMode as Mode, ExecutionModel as Stage, StorageClass as Class,
};
use raddle_ir::{Alu, Effect, Global, Intrinsic, Op, Scalar, Type, TypeData, Value};

use crate::build::{Lowering, Place};
use crate::dialect::{
    Access, Atomic, Declared, Dialect, Field, Head, Memory, Port, Query, Sample, Source,
};
use crate::function::Draft;
use crate::slots::Kind as Resource;
use crate::text::{Text, ToCompactString, concat, text};
use crate::tree::{Expr, Kind, Stmt};
use crate::unit::types::TypeName;
use crate::unit::{Unit, number, unsigned};
use crate::{Language, Result, unsupported};

/// The bytes of `groupshared` memory that Direct3D has.
const MAX_SHARED: u64 = 1 << 15;

pub(super) struct Hlsl;

fn is_model_5(unit: &Unit<'_>) -> bool {
    unit.options.language == Language::Hlsl50
}

fn cast(ty: Type, value: Expr) -> Expr {
    Expr::new(Kind::Cast(ty), [value])
}

impl Dialect for Hlsl {
    fn numeric_type(&self, unit: &mut Unit<'_>, ty: Type) -> Result<Text> {
        let name = match ty.component() {
            Some(Scalar::Bool) => "bool",
            Some(Scalar::I32) => "int",
            Some(Scalar::U32) => "uint",
            Some(Scalar::F32) => "float",
            Some(Scalar::F64) => "double",
            _ if is_model_5(unit) => return unit.lacks_scalar(ty),
            Some(Scalar::F16) => "float16_t",
            Some(Scalar::I16) => "int16_t",
            Some(Scalar::U16) => "uint16_t",
            Some(Scalar::I64) => "int64_t",
            Some(Scalar::U64) => "uint64_t",
            _ => return unit.lacks_scalar(ty),
        };
        Ok(TypeName::shaped(name, ty))
    }

    fn array_type(&self, element: TypeName, length: Option<Text>) -> TypeName {
        TypeName {
            lengths: concat(["[", &length.unwrap_or_default(), "]", &element.lengths]),
            ..element
        }
    }

    fn struct_body(&self, _: &mut Unit<'_>, fields: &[Field]) -> String {
        Field::in_braces(fields, ";", |text, field| {
            let words = |text: &mut String, side, bytes| {
                (0..bytes / 4)
                    .for_each(|at| _ = writeln!(text, "    uint {}{side}{at};", field.padding));
            };
            words(text, "_before", field.placed.before);
            buffers::write_member(text, field, &field.name);
            text.push_str(";\n");
            words(text, "_word", field.placed.after);
        })
    }

    fn zero(&self, ty: Type) -> Expr {
        cast(ty, number(0u32))
    }

    fn bitcast(&self, unit: &mut Unit<'_>, expr: Expr, from: Type, to: Type) -> Result<Expr> {
        let name = match (from.component().map(Scalar::bits), to.component()) {
            _ if from.rows() != to.rows() => {
                return unsupported("a bit cast between vectors of different lengths");
            }
            (Some(32), Some(Scalar::F32)) => "asfloat",
            (Some(32), Some(Scalar::I32)) => "asint",
            (Some(32), Some(Scalar::U32)) => "asuint",
            (Some(16), Some(Scalar::F16)) => "asfloat16",
            (Some(16), Some(Scalar::I16)) => "asint16",
            (Some(16), Some(Scalar::U16)) => "asuint16",
            _ => return unsupported("a bit cast of 64 bits"),
        };
        unit.type_name(to)?;
        Ok(Expr::call(name, [expr]))
    }

    fn builtin(&self, unit: &mut Unit<'_>, which: BuiltIn, class: Class) -> Option<(Source, Type)> {
        use BuiltIn::*;
        let words = Type::vector(Scalar::U32, 3);
        let (name, ty) = match which {
            Position => ("SV_Position", Type::vector(Scalar::F32, 4)),
            FragCoord => {
                let line = Text::from("gl_FragCoord.w = 1.0f / gl_FragCoord.w");
                let prologue = &mut unit.state.interface.prologue;
                prologue.extend((!prologue.contains(&line)).then_some(line));
                ("SV_Position", Type::vector(Scalar::F32, 4))
            }
            // A point is one pixel.
            PointSize => return Some((Source::Nowhere, Type::F32)),
            PointCoord => {
                return Some((Source::Value("float2(0.5f, 0.5f)"), Type::vector(Scalar::F32, 2)));
            }
            ClipDistance => ("SV_ClipDistance", Type::F32),
            CullDistance => ("SV_CullDistance", Type::F32),
            VertexIndex => ("SV_VertexID", Type::U32),
            InstanceIndex => ("SV_InstanceID", Type::U32),
            PrimitiveId => ("SV_PrimitiveID", Type::U32),
            Layer if class == Class::Input || !is_model_5(unit) => {
                ("SV_RenderTargetArrayIndex", Type::U32)
            }
            ViewportIndex if class == Class::Input || !is_model_5(unit) => {
                ("SV_ViewportArrayIndex", Type::U32)
            }
            FrontFacing => ("SV_IsFrontFace", Type::BOOL),
            FragDepth if unit.has_mode(Mode::EarlyFragmentTests) => {
                return Some((Source::Nowhere, Type::F32));
            }
            FragDepth => ("SV_Depth", Type::F32),
            FragStencilRefEXT if !is_model_5(unit) => ("SV_StencilRef", Type::U32),
            SampleId => ("SV_SampleIndex", Type::U32),
            SampleMask => ("SV_Coverage", Type::U32),
            LocalInvocationId => ("SV_GroupThreadID", words),
            LocalInvocationIndex => ("SV_GroupIndex", Type::U32),
            GlobalInvocationId => ("SV_DispatchThreadID", words),
            WorkgroupId => ("SV_GroupID", words),
            SubgroupSize if !is_model_5(unit) => {
                return Some((Source::Value("WaveGetLaneCount()"), Type::U32));
            }
            SubgroupLocalInvocationId if !is_model_5(unit) => {
                return Some((Source::Value("WaveGetLaneIndex()"), Type::U32));
            }
            _ => return None,
        };
        Some((Source::Attribute(name), ty))
    }

    fn port(&self, unit: &mut Unit<'_>, port: &Port<'_>) -> Result<Text> {
        let semantic = match port.attribute {
            Some(name) => name.into(),
            // The position takes the last of the 32 registers.
            None if port.location + u32::from(port.is_varying) >= 32 => {
                return unsupported("a location this high");
            }
            None if port.is_varying || port.class == Class::Input => {
                concat(["TEXCOORD", &port.location.to_compact_string()])
            }
            None => match port.location + port.annotations.word(Decoration::Index).unwrap_or(0) {
                target @ ..8 => concat(["SV_Target", &target.to_compact_string()]),
                _ => return unsupported("more than 8 render targets"),
            },
        };
        let words = [
            (port.is_flat(), "nointerpolation "),
            (!port.is_flat() && port.has(Decoration::NoPerspective), "noperspective "),
            (!port.is_flat() && port.has(Decoration::Sample), "sample "),
            (
                !port.is_flat() && !port.has(Decoration::Sample) && port.has(Decoration::Centroid),
                "centroid ",
            ),
        ];
        let mut text: Text =
            words.iter().filter(|word| word.0 && port.is_varying).map(|word| word.1).collect();
        if port.class == Class::Output && port.has(Decoration::Invariant) {
            text += "precise ";
        }
        let ty = match unit.module.fixed_array(port.ty) {
            Some((_, count @ ..=4)) => text!("float{count}"),
            Some(_) => return unsupported("more than 4 clip or cull distances"),
            None => unit.type_name(port.ty)?.base,
        };
        Ok(concat([&text, &ty, " ", port.name, " : ", &semantic]))
    }

    fn variable(&self, unit: &mut Unit<'_>, global: Global, name: &str) -> Result<Declared> {
        let (class, ty) = unit.class_and_type(global);
        let Some(&(kind, slot)) = unit.facts.resources.get(&global) else {
            if class == Class::Workgroup {
                unit.state.shared_bytes =
                    unit.least_bytes(ty).saturating_add(unit.state.shared_bytes);
            }
            if unit.state.shared_bytes > MAX_SHARED {
                return unsupported(format!("more than {MAX_SHARED} bytes of shared memory"));
            }
            let ty = unit.type_name(ty)?;
            let text = match class {
                Class::Workgroup => text!("groupshared {};\n", ty.declare(name)),
                _ => text!(
                    "static {}{};\n",
                    ty.declare(name),
                    unit.first_value(global)?.unwrap_or_else(|| text!(" = ({ty})0"))
                ),
            };
            return Ok(Declared { text, ..Declared::default() });
        };
        let letter = match kind {
            Resource::StorageBuffer | Resource::StorageImage => "u",
            Resource::ReadOnlyBuffer | Resource::Texture => "t",
            Resource::Sampler | Resource::SplitSampler => "s",
            _ => "b",
        };
        if letter == "u" && is_model_5(unit) && unit.entry.stage == Stage::Vertex {
            return unsupported("storage that a vertex shader may write");
        }
        let [group, number] = [slot.group, slot.number].map(|it| it.to_compact_string());
        let [space, group] = if is_model_5(unit) { [""; 2] } else { [", space", &group] };
        let register = concat(["register(", letter, &number, space, group, ")"]);
        let (element, lengths) = unit.peel_arrays(ty)?;
        let base = match (letter, unit.image_in(global), unit.module.types.get(ty)) {
            (_, Some(image), _) => images::texture_type(unit, image)?,
            ("s", ..) if unit.facts.uses.compared.contains(&global) => {
                "SamplerComparisonState".into()
            }
            ("s", ..) => "SamplerState".into(),
            ("t", ..) => "ByteAddressBuffer".into(),
            ("u", ..) => "RWByteAddressBuffer".into(),
            (.., TypeData::Struct(handle)) => {
                return buffers::constant_buffer(unit, global, handle, &register);
            }
            _ if is_model_5(unit) || !unit.fits_as_struct(element) => {
                return unsupported("this array of uniform blocks");
            }
            _ => text!("ConstantBuffer<{}>", unit.type_name(element)?),
        };
        let is_coherent = letter == "u"
            && (unit.says(global, Decoration::Coherent)
                || unit.says(global, Decoration::Volatile)
                || unit.module.vulkan_memory_model);
        let coherence = if is_coherent { "globallycoherent " } else { "" };
        let text = concat([coherence, &base, " ", name, &lengths, " : ", &register, ";\n"]);
        Ok(Declared { text, ..Declared::default() })
    }

    fn stage_attributes(&self, unit: &mut Unit<'_>) -> Result<Text> {
        Ok(match unit.entry.stage {
            Stage::GLCompute => text!("[numthreads({})]\n", unit.size_texts()?.join(", ")),
            _ if unit.has_mode(Mode::EarlyFragmentTests) => "[earlydepthstencil]\n".into(),
            _ => Text::default(),
        })
    }

    fn preamble(&self, _: &Unit<'_>) -> Text {
        Text::default()
    }

    fn head(&self, unit: &mut Unit<'_>, head: &mut Head) -> Result<String> {
        let result = match &head.result {
            // Only a type with a name of its own can be returned.
            Some(ty) if !ty.lengths.is_empty() => unit.declare(
                &text!("typedef {} ", ty.base),
                &text!("{}_array", ty.base),
                &text!("{};", ty.lengths),
            ),
            Some(ty) => ty.base.clone(),
            None => "void".into(),
        };
        let interface = &unit.state.interface;
        if head.is_main {
            // Direct3D packs these in their order, and the vertex shader has no counterpart of the later ones.
            head.parameters.sort_by_key(|it| {
                ["SV_Position", "Distance", "Index"]
                    .iter()
                    .position(|end| it.ends_with(end) && !it.ends_with("SampleIndex"))
                    .unwrap_or(3)
            });
            if let Some([name, ty]) = &interface.sides[0].names {
                head.parameters.insert(0, concat([ty, " ", name]));
            }
        }
        Ok(head
            .between(&[if head.is_main { &interface.attributes } else { "" }, &result, " "], &[]))
    }

    /// It is never `out`, which FXC wants set on every path.
    fn by_reference(&self, ty: &TypeName, name: &str) -> Text {
        text!("inout {}", ty.declare(name))
    }

    fn complete(&self, unit: &mut Unit<'_>, draft: &mut Draft, _: bool) -> Result<()> {
        unit.need_scalar(Scalar::I32);
        compilers::type_literals(&mut draft.body);
        if is_model_5(unit) {
            compilers::keep_loops(&mut draft.body);
            compilers::check_dependence(unit, draft)?;
        }
        unit.zero_variables(draft)
    }

    fn instruction(&self, l: &mut Lowering<'_, '_>, inst: Value) -> Result<bool> {
        use Intrinsic::*;
        if buffers::instruction(l, inst)? || is_model_5(l.unit) && compilers::copy_input(l, inst)? {
            return Ok(true);
        }
        let [low, high] = [0xFFFF, 16].map(unsigned);
        let expr = match (l.function[inst].op, l.function.args(inst)) {
            (Op::Intrinsic(PackHalf2x16), &[pair]) => {
                let halves = Expr::call("f32tof16", [l.value(pair)?]);
                let halves = l.hold(halves, Type::vector(Scalar::U32, 2))?;
                halves
                    .clone()
                    .swizzle([0])
                    .infix(Alu::BitOr, halves.swizzle([1]).infix(Alu::Shl, high))
            }
            (Op::Intrinsic(UnpackHalf2x16), &[word]) => {
                let word = l.value_as(word, Type::U32)?;
                Expr::call(
                    "f16tof32",
                    [Expr::call(
                        "uint2",
                        [word.clone().infix(Alu::BitAnd, low), word.infix(Alu::UShr, high)],
                    )],
                )
            }
            (Op::Intrinsic(PackDouble2x32), &[words]) => {
                let words = l.value(words)?;
                Expr::call("asdouble", [words.clone().swizzle([0]), words.swizzle([1])])
            }
            (Op::Intrinsic(UnpackDouble2x32), &[double]) => {
                let double = l.value(double)?;
                buffers::words_of_double(l, double)?
            }
            // The offset is in sixteenths of a pixel.
            (Op::Intrinsic(InterpolateAtOffset), &[input, offset]) => {
                let steps = Expr::call(
                    "int2",
                    [l.value(offset)?
                        .infix(Alu::FMul, l.unit.literal(Scalar::F32, 16f32.to_bits().into()))],
                );
                Expr::new(
                    Kind::Call("EvaluateAttributeSnapped".into(), Effect::Convergent),
                    [l.place(input)?.expr, steps],
                )
            }
            _ => return Ok(false),
        };
        l.define(inst, expr).map(|()| true)
    }

    fn sample(&self, l: &mut Lowering<'_, '_>, sample: Sample) -> Result<Expr> {
        images::sample(l, sample)
    }

    fn texel(&self, l: &mut Lowering<'_, '_>, access: Access) -> Result<Option<Expr>> {
        images::texel(l, access)
    }

    fn query(&self, l: &mut Lowering<'_, '_>, query: Query) -> Result<Expr> {
        images::query(l, query)
    }

    fn atomic(
        &self,
        l: &mut Lowering<'_, '_>,
        place: Place,
        Atomic { name, ty, mut operands }: Atomic,
    ) -> Result<Expr> {
        let name = match name {
            "Load" => {
                operands.push(l.unit.zero(ty)?);
                "Or"
            }
            "Sub" => {
                operands[0] = l.unit.zero(ty)?.infix(Alu::ISub, operands[0].clone());
                "Add"
            }
            "Store" => "Exchange",
            name => name,
        };
        // The type of the value decides how a raw buffer compares.
        if matches!(name, "Min" | "Max") && operands[0].as_var().is_none() {
            operands[0] = Expr::call(l.unit.type_name(ty)?.base, [operands[0].clone()]);
        }
        let old = l.output(ty)?;
        let name = text!("Interlocked{name}");
        operands.push(old.clone().out());
        let call = match buffers::raw_parts(l, &place) {
            Some([buffer, offset]) => {
                buffer.method(&name, Effect::Writes, [offset].into_iter().chain(operands))
            }
            None if place.ty != ty => {
                return unsupported("an atomic comparison with the other sign");
            }
            None => Expr::new(
                Kind::Call(name, Effect::Writes),
                [place.expr.out()].into_iter().chain(operands),
            ),
        };
        l.out.push(Stmt::eval(call));
        Ok(old)
    }

    fn barrier(&self, l: &mut Lowering<'_, '_>, waits: bool, memory: Memory) -> Result<()> {
        let names = match (memory.shared, memory.buffers || memory.images) {
            (true, true) => ["AllMemoryBarrier", "AllMemoryBarrierWithGroupSync"],
            (false, true) => ["DeviceMemoryBarrier", "DeviceMemoryBarrierWithGroupSync"],
            (false, false) if !waits => return Ok(()),
            _ => ["GroupMemoryBarrier", "GroupMemoryBarrierWithGroupSync"],
        };
        l.calls_without_arguments([names[usize::from(waits)]]);
        Ok(())
    }
}
