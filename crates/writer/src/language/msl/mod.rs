//! The Metal Shading Language.
//! It has no variables outside functions. Resources are parameters of the entry point, the rest are its
//! locals, and each function is handed those that it needs.

mod images;

use raddle_ir::spirv::{
    BuiltIn, Decoration, ExecutionMode as Mode, ExecutionModel as Stage, StorageClass as Class,
};
use raddle_ir::{Effect, Global, Intrinsic, Op, Scalar, Signature, Type, TypeData, Value, eval};

use crate::build::{Binding, Lowering, Place};
use crate::dialect::{
    Access, Atomic, Declared, Dialect, Field, Head, Memory, Port, Query, Sample, Source,
};
use crate::function::Draft;
use crate::names::{Words, without_shape};
use crate::slots::Kind as Resource;
use crate::tree::{Expr, Form, Kind, Role, Stmt};
use crate::unit::literals::signed;
use crate::unit::types::TypeName;
use crate::unit::{Known, Shape, Spelled, Unit};
use crate::{Result, unsupported};

/// The keywords of C++ and of Metal, and the macros of its library.
static KEYWORDS: Words = Words::new(
    "alignas alignof and and_eq asm auto bitand bitor break case catch char16_t char32_t char8_t class \
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue \
    decltype default delete do dynamic_cast else enum explicit export extern false for friend goto if \
    inline mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public \
    register reinterpret_cast requires restrict return signed sizeof static static_assert static_cast \
    struct switch template this thread_local throw true try typedef typeid typename typeof union unsigned \
    using virtual void volatile wchar_t while xor xor_eq constant device fragment kernel main metal \
    object_data ray_data thread threadgroup threadgroup_imageblock vertex visible assert INFINITY NAN \
    NULL MAXFLOAT MAXHALF HUGE_VALF HUGE_VALH CHAR_BIT size_t ptrdiff_t int8_t int16_t int32_t int64_t \
    uint8_t uint16_t uint32_t uint64_t",
);

static SCALARS: Words =
    Words::new("bool char uchar short ushort int uint long ulong half float double bfloat");

/// The names in the namespace `metal`, which a global of the same name would make ambiguous.
static LIBRARY: Words = Words::new(
    "abs absdiff access acos acosh addsat address all any array array_ref as_type asin asinh atan atan2 \
    atanh atomic bias ceil clamp clz component coord copysign cos cosh cospi cross ctz detail determinant \
    dfdx dfdy discard_fragment distance distance_squared divide dot enable_if exp exp10 exp2 extract_bits \
    fabs faceforward fast fdim filter floor fma fmax fmin fmod fract frexp fwidth gradient2d gradient3d \
    gradientcube hadd host ilogb insert_bits interpolant interpolation is_function_constant_defined \
    isfinite isinf isnan isnormal isordered isunordered ldexp length length_squared level log log10 log2 \
    mad24 madhi madsat matrix max max3 median3 mem_flags memory_order memory_order_relaxed mesh min min3 \
    min_lod_clamp mix modf mul24 mulhi nextafter normalize numeric_limits popcount pow powr precise \
    reflect refract reverse_bits rhadd rint rotate round rsqrt sampler saturate select sign signbit simd \
    simdgroup_barrier sin sincos sinh sinpi smoothstep sqrt step subsat tan tanh tanpi \
    threadgroup_barrier transpose trunc uniform vec",
);

/// The greatest index of a function constant.
const MAX_ID: u32 = 0xFFFF;

pub(super) struct Msl;

/// An array of buffers. Each is a parameter of the entry point, which lists references to them.
fn buffer_array(
    unit: &mut Unit<'_>,
    ty: Type,
    space: &str,
    name: &str,
    first: u32,
) -> Result<Declared> {
    let Some((element, count)) =
        unit.module.fixed_array(ty).filter(|it| unit.module.fixed_array(it.0).is_none())
    else {
        return unsupported("arrays of arrays of descriptors");
    };
    let block = unit.type_name(element)?.base;
    let holder = unit.declare(
        "struct ",
        &format!("{block}_reference"),
        &format!(" {{\n    {space} {block}& value;\n}};"),
    );
    let names: Vec<_> =
        (0..count).map(|index| unit.names.claim(&format!("{name}_{index}"))).collect();
    let elements: Vec<_> = names.iter().map(|name| format!("{{{name}}}")).collect();
    Ok(Declared {
        parameter: Some(format!("thread const {holder}* {name}")),
        in_head: (first..)
            .zip(&names)
            .map(|(slot, name)| format!("{space} {block}& {name} [[buffer({slot})]]"))
            .collect(),
        in_body: Some(format!("const {holder} {name}[] = {{{}}}", elements.join(", "))),
        shape: Some(Shape::Array { element: None, is_wrapped: true }.into()),
        ..Declared::default()
    })
}

impl Dialect for Msl {
    fn is_keyword(&self, name: &str) -> bool {
        let is_macro = ["M_", "FLT_", "HALF_", "INT_", "UINT_", "METAL_"]
            .iter()
            .any(|stem| name.starts_with(stem))
            && name.ends_with(|last: char| last.is_ascii_uppercase());
        is_macro
            || KEYWORDS.contains(name)
            || SCALARS.contains(without_shape(name.trim_start_matches("packed_")))
    }

    fn is_function(&self, name: &str) -> bool {
        let stems = [
            "simd_",
            "quad_",
            "atomic_",
            "pack_",
            "unpack_",
            "texture1d",
            "texture2d",
            "texture3d",
            "texturecube",
            "texture_buffer",
            "depth2d",
            "depthcube",
        ];
        let has_suffix = name.rsplit_once('_').is_some_and(|(_, last)| last.parse::<u32>().is_ok());
        LIBRARY.contains(name) || !has_suffix && stems.iter().any(|stem| name.starts_with(stem))
    }

    fn numeric_type(&self, unit: &mut Unit<'_>, ty: Type) -> Result<String> {
        let name = match ty.component() {
            Some(Scalar::Bool) => "bool",
            Some(Scalar::I16) => "short",
            Some(Scalar::U16) => "ushort",
            Some(Scalar::I32) => "int",
            Some(Scalar::U32) => "uint",
            Some(Scalar::I64) => "long",
            Some(Scalar::U64) => "ulong",
            Some(Scalar::F16) => "half",
            Some(Scalar::F32) => "float",
            _ => return unit.lacks_scalar(ty),
        };
        Ok(TypeName::shaped(name, ty))
    }

    fn array_type(&self, element: TypeName, length: Option<String>) -> TypeName {
        match length {
            Some(length) => {
                TypeName { base: format!("array<{element}, {length}>"), lengths: String::new() }
            }
            None => TypeName { lengths: "[1]".into(), ..element },
        }
    }

    fn struct_body(&self, _: &mut Unit<'_>, fields: &[Field]) -> String {
        let lines = |Field { name, ty, placed, padding, .. }: &Field| {
            let gap = |side, bytes| {
                if bytes == 0 {
                    String::new()
                } else {
                    format!("    char {padding}{side}[{bytes}];\n")
                }
            };
            let packed = if placed.is_packed { "packed_" } else { "" };
            format!(
                "{}    {packed}{};\n{}",
                gap("_before", placed.before),
                ty.declare(name),
                gap("", placed.after)
            )
        };
        format!(" {{\n{}}};", fields.iter().map(lines).collect::<String>())
    }

    fn literal(&self, unit: &mut Unit<'_>, scalar: Scalar, bits: u64) -> Option<Expr> {
        let value = eval::to_i64(bits, scalar);
        let digits = match scalar {
            Scalar::I16 => signed(value < 0, value.unsigned_abs().to_string()),
            Scalar::U16 => Expr::name(bits.to_string()),
            _ => return None,
        };
        Some(Expr::new(Kind::Build(unit.scalar_text(scalar).into()), [digits]))
    }

    fn float_suffix(&self, scalar: Scalar) -> &'static str {
        if scalar == Scalar::F16 { "h" } else { "" }
    }

    fn construct(&self, unit: &mut Unit<'_>, ty: Type, name: String, parts: Vec<Expr>) -> Expr {
        if ty.component().is_some() {
            return Expr::new(Kind::Build(name.into()), parts);
        }
        let parts = unit
            .with_padding(ty, parts, |bytes| Vec::from_iter((bytes > 0).then(|| Expr::name("{}"))));
        Expr::new(Kind::List(name.into()), parts)
    }

    fn zero(&self, name: String) -> Expr {
        Expr::new(Kind::List(name.into()), [])
    }

    fn bitcast(&self, unit: &mut Unit<'_>, expr: Expr, from: Type, to: Type) -> Result<Expr> {
        unit.type_name(from)?;
        Ok(Expr::call(format!("as_type<{}>", unit.type_name(to)?), [expr]))
    }

    fn constant_keyword(&self, _: Type, _: Known) -> Option<&'static str> {
        Some("constant ")
    }

    fn specializable(
        &self,
        unit: &mut Unit<'_>,
        id: u32,
        wish: &str,
        ty: Type,
        default: Expr,
    ) -> Result<(String, Spelled)> {
        // A greater id gets an index from the top that no other has, in the order of the ids.
        let is_free = |index: &u32| !unit.owners.contains_key(index);
        let earlier = unit.owners.keys().filter(|other| (MAX_ID + 1..id).contains(other)).count();
        let index =
            if id > MAX_ID { (0..=MAX_ID).rev().filter(is_free).nth(earlier) } else { Some(id) };
        let Some(index) = index else { return unsupported("this many specialization constants") };
        if index != id {
            unit.warn(format!("msl has no index above {MAX_ID}, so set `{wish}` at {index}, or by the name `{wish}_given`"));
        }
        let before = format!("constant {} ", unit.type_name(ty)?);
        let given = Expr::name(unit.declare(
            &before,
            &format!("{wish}_given"),
            &format!(" [[function_constant({index})]];"),
        ));
        let is_given = Expr::call("is_function_constant_defined", [given.clone()]);
        Ok((
            String::new(),
            Known::Specializing.of(Expr::new(Kind::Ternary(ty), [is_given, given, default])),
        ))
    }

    fn run_time_number(&self, _: &mut Unit<'_>, value: Expr) -> Result<Expr> {
        Ok(value)
    }

    fn builtin(&self, unit: &mut Unit<'_>, which: BuiltIn, class: Class) -> Option<(Source, Type)> {
        use BuiltIn::*;
        let words = Type::vector(Scalar::U32, 3);
        let is_compute = unit.entry.stage == Stage::GLCompute;
        let (name, ty) = match which {
            Position | FragCoord => ("position", Type::vector(Scalar::F32, 4)),
            PointSize => ("point_size", Type::F32),
            PointCoord => ("point_coord", Type::vector(Scalar::F32, 2)),
            ClipDistance if class == Class::Output => ("clip_distance", Type::F32),
            VertexIndex => ("vertex_id", Type::U32),
            InstanceIndex => ("instance_id", Type::U32),
            BaseVertex => ("base_vertex", Type::U32),
            BaseInstance => ("base_instance", Type::U32),
            // Metal has no command that makes several draws.
            DrawIndex => return Some((Source::Value("0"), Type::I32)),
            PrimitiveId => ("primitive_id", Type::U32),
            Layer => ("render_target_array_index", Type::U32),
            ViewportIndex => ("viewport_array_index", Type::U32),
            FrontFacing => ("front_facing", Type::BOOL),
            FragDepth if unit.has_mode(Mode::EarlyFragmentTests) => {
                return Some((Source::Nowhere, Type::F32));
            }
            FragDepth if unit.has_mode(Mode::DepthGreater) => ("depth(greater)", Type::F32),
            FragDepth if unit.has_mode(Mode::DepthLess) => ("depth(less)", Type::F32),
            FragDepth => ("depth(any)", Type::F32),
            FragStencilRefEXT => ("stencil", Type::U32),
            SampleId => ("sample_id", Type::U32),
            SampleMask => ("sample_mask", Type::U32),
            HelperInvocation => {
                return Some((Source::Value("simd_is_helper_thread()"), Type::BOOL));
            }
            LocalInvocationId => ("thread_position_in_threadgroup", words),
            LocalInvocationIndex => ("thread_index_in_threadgroup", Type::U32),
            GlobalInvocationId => ("thread_position_in_grid", words),
            WorkgroupId => ("threadgroup_position_in_grid", words),
            NumWorkgroups => ("threadgroups_per_grid", words),
            SubgroupSize if unit.entry.stage != Stage::Vertex => {
                ("threads_per_simdgroup", Type::U32)
            }
            SubgroupLocalInvocationId if unit.entry.stage != Stage::Vertex => {
                ("thread_index_in_simdgroup", Type::U32)
            }
            SubgroupId if is_compute => ("simdgroup_index_in_threadgroup", Type::U32),
            NumSubgroups if is_compute => ("simdgroups_per_threadgroup", Type::U32),
            _ => return None,
        };
        Some((Source::Attribute(name), ty))
    }

    fn port(&self, unit: &mut Unit<'_>, port: &Port<'_>) -> Result<String> {
        let Port { name, location, .. } = port;
        let mut attribute = match (port.attribute, port.annotations.word(Decoration::Index)) {
            (Some("position"), _)
                if port.has(Decoration::Invariant) && port.class == Class::Output =>
            {
                "position, invariant".into()
            }
            (Some(name), _) => name.into(),
            _ if port.is_varying => format!("user(locn{location})"),
            _ if port.class == Class::Input => format!("attribute({location})"),
            (_, Some(index)) => format!("color({location}), index({index})"),
            _ => format!("color({location})"),
        };
        let kind =
            if port.has(Decoration::NoPerspective) { "no_perspective" } else { "perspective" };
        attribute += &match () {
            _ if !port.is_varying || port.class != Class::Input => String::new(),
            _ if port.is_flat() => ", flat".into(),
            _ if port.has(Decoration::Sample) => format!(", sample_{kind}"),
            _ if port.has(Decoration::Centroid) => format!(", centroid_{kind}"),
            _ if port.has(Decoration::NoPerspective) => format!(", center_{kind}"),
            _ => String::new(),
        };
        Ok(match unit.module.fixed_array(port.ty) {
            Some((_, count)) => format!("float {name} [[{attribute}]] [{count}]"),
            None => format!("{} {name} [[{attribute}]]", unit.type_name(port.ty)?),
        })
    }

    fn variable(&self, unit: &mut Unit<'_>, global: Global, name: &str) -> Result<Declared> {
        let (class, ty) = unit.class_and_type(global);
        let Some(&(kind, slot)) = unit.facts.resources.get(&global) else {
            let ty = unit.type_name(ty)?;
            let (space, local) = match class {
                Class::Workgroup => ("threadgroup", format!("threadgroup {ty} {name}")),
                _ => (
                    "thread",
                    format!("{ty} {name}{}", unit.first_value(global)?.unwrap_or(" = {}".into())),
                ),
            };
            return Ok(Declared {
                parameter: Some(format!("{space} {ty}& {name}")),
                in_body: Some(local),
                ..Declared::default()
            });
        };
        let element = unit.module.types.innermost(ty);
        let space = match kind {
            Resource::StorageBuffer
                if unit.says(global, Decoration::Coherent)
                    || unit.says(global, Decoration::Volatile) =>
            {
                unit.warn(
                    "msl has no `coherent`, so stores are sure to reach only their own threadgroup"
                        .into(),
                );
                "device"
            }
            Resource::StorageBuffer => "device",
            Resource::ReadOnlyBuffer => "const device",
            _ => "constant",
        };
        let (mut base, class) = match (unit.image_in(global), unit.module.types.get(element)) {
            (Some(image), _) => (images::texture_type(unit, global, image)?, "texture"),
            (_, TypeData::Sampler) => ("sampler".into(), "sampler"),
            _ if element != ty => return buffer_array(unit, ty, space, name, slot.number),
            _ => (format!("{space} {}&", unit.type_name(element)?), "buffer"),
        };
        match unit.module.fixed_array(ty) {
            Some((inner, count)) if inner == element => base = format!("array<{base}, {count}>"),
            Some(_) => return unsupported("arrays of arrays of descriptors"),
            None => {}
        }
        let in_head = vec![format!("{base} {name} [[{class}({})]]", slot.number)];
        Ok(Declared { parameter: Some(format!("{base} {name}")), in_head, ..Declared::default() })
    }

    fn stage_attributes(&self, unit: &mut Unit<'_>) -> Result<String> {
        Ok(match unit.entry.stage {
            Stage::Vertex => "vertex ".into(),
            Stage::Fragment if unit.has_mode(Mode::EarlyFragmentTests) => {
                "[[early_fragment_tests]]\nfragment ".into()
            }
            Stage::Fragment => "fragment ".into(),
            _ => format!(
                "// Dispatch it with threadgroups of {}.\nkernel ",
                unit.size_texts()?.join(" x ")
            ),
        })
    }

    fn preamble(&self, _: &Unit<'_>) -> String {
        "#include <metal_stdlib>\n\nusing namespace metal;".into()
    }

    fn head(&self, unit: &mut Unit<'_>, head: &mut Head) -> Result<String> {
        let interface = &unit.state.interface;
        if head.is_main {
            head.parameters.splice(
                ..0,
                interface.sides[0]
                    .names
                    .iter()
                    .map(|[name, ty]| format!("{ty} {name} [[stage_in]]")),
            );
        }
        let result = head.result.as_ref().map_or("void", |ty| &ty.base);
        Ok(format!(
            "{}{result} {}{}",
            if head.is_main { &interface.attributes } else { "static " },
            head.name,
            head.list()
        ))
    }

    fn by_reference(&self, ty: &TypeName, name: &str) -> String {
        format!("thread {ty}& {name}")
    }

    fn complete(&self, unit: &mut Unit<'_>, draft: &mut Draft, is_main: bool) -> Result<()> {
        let interface = &mut unit.state.interface;
        if let Some([name, ty]) = interface.sides[1].names.as_ref().filter(|_| is_main) {
            interface.prologue.insert(0, format!("{ty} {name} = {{}}"));
        }
        unit.zero_variables(draft)
    }

    fn discard(&self) -> &'static str {
        "discard_fragment()"
    }

    fn instruction(&self, l: &mut Lowering<'_, '_>, inst: Value) -> Result<bool> {
        let node = l.function[inst];
        let args = l.function.args(inst);
        let stores = match node.op {
            Op::Store => matches!(l.class(args[0]), Ok((Class::StorageBuffer | Class::Uniform, _))),
            op => op == Op::Intrinsic(Intrinsic::ImageWrite),
        };
        let expr = match (node.op, args) {
            // Some devices let a helper store.
            _ if stores && l.unit.facts.uses.demotes && !l.unit.state.is_guarded => {
                l.unit.state.is_guarded = true;
                let body = l.nested(|l| l.inst(inst))?;
                l.unit.state.is_guarded = false;
                let is_helper =
                    Expr::new(Kind::Call("simd_is_helper_thread".into(), Effect::Reads), []);
                l.out.push(Stmt::when(is_helper.negated(), body));
                return Ok(true);
            }
            (Op::Intrinsic(Intrinsic::IsHelperInvocationEXT), _) => {
                Expr::new(Kind::Call("simd_is_helper_thread".into(), Effect::Reads), [])
            }
            (Op::Intrinsic(Intrinsic::PackHalf2x16), &[pair]) => {
                Expr::call("as_type<uint>", [Expr::call("half2", [l.value(pair)?])])
            }
            (Op::Intrinsic(Intrinsic::UnpackHalf2x16), &[word]) => {
                Expr::call("float2", [Expr::call("as_type<half2>", [l.value(word)?])])
            }
            // C++ computes these in 32 bits, so each result gets a variable that narrows it.
            (Op::Alu(alu), _)
                if matches!(node.ty.as_scalar(), Some(Scalar::I16 | Scalar::U16))
                    && matches!(alu.signature(), Signature::Int(_) | Signature::Shift) =>
            {
                l.plain_inst(inst)?;
                if let Some(Binding::Expr(Expr { kind: Kind::Var(var), .. })) = l.bindings[inst] {
                    l.vars[var].is_pinned = true;
                }
                return Ok(true);
            }
            _ => return Ok(false),
        };
        l.define(inst, expr).map(|()| true)
    }

    fn sample(&self, l: &mut Lowering<'_, '_>, sample: Sample) -> Result<Expr> {
        images::sample(l, sample)
    }

    fn texel(&self, l: &mut Lowering<'_, '_>, access: Access) -> Result<Option<Expr>> {
        images::texel(l, access).map(Some)
    }

    fn query(&self, l: &mut Lowering<'_, '_>, query: Query) -> Result<Expr> {
        images::query(l, query)
    }

    fn atomic(
        &self,
        l: &mut Lowering<'_, '_>,
        mut place: Place,
        Atomic { name, ty, operands }: Atomic,
    ) -> Result<Expr> {
        let space = match place.class {
            Class::Workgroup => "threadgroup",
            Class::StorageBuffer | Class::Uniform => "device",
            _ => return unsupported("an atomic on private memory"),
        };
        // A component has no address, so the pointer moves on from that of its vector.
        let component = match &place.expr.kind {
            Kind::Swizzle(letter) => {
                "xyzw".find(&**letter).map(|index| crate::unit::number(index as u64))
            }
            _ => None,
        };
        if component.is_some() {
            place.expr = place.expr.args.remove(0);
        }
        let address = Kind::Address(format!("({space} atomic_{}*)&", l.unit.type_name(ty)?).into());
        let pointer = component
            .into_iter()
            .fold(Expr::new(address, [place.expr]).out(), |it, index| it.infix("+", index));
        let relaxed = Expr::name("memory_order_relaxed");
        let call = |name: &str, args: Vec<Expr>| {
            let args = [pointer].into_iter().chain(args).chain([relaxed.clone()]);
            Expr::new(Kind::Call(format!("atomic_{name}_explicit").into(), Effect::Writes), args)
        };
        let [expected, value] = match (name, &operands[..]) {
            (_, [expected, value]) => [expected.clone(), value.clone()],
            ("Load" | "Store" | "Exchange", _) => return Ok(call(&name.to_lowercase(), operands)),
            _ => return Ok(call(&format!("fetch_{}", name.to_lowercase()), operands)),
        };
        // It may fail though the values are equal, and is then tried again.
        let old = Expr::from(l.temporary(ty, Role::Variable)?);
        l.out.push(Stmt::assign(old.clone(), expected.clone()));
        let attempt = call(
            "compare_exchange_weak",
            vec![old.clone().address().out(), value, relaxed.clone()],
        );
        let body = l.nested(|l| {
            let is_over =
                l.hold(attempt, Type::BOOL)?.infix("||", old.clone().infix("!=", expected));
            l.out.push(Stmt::when(is_over, [Form::Break.into()]));
            Ok(())
        })?;
        l.out.push(Stmt::repeat(body));
        Ok(old)
    }

    /// Metal has no mere fence. That of a SIMD-group comes nearest, and a barrier that waits also orders
    /// all that any fence does.
    fn barrier(&self, l: &mut Lowering<'_, '_>, waits: bool, memory: Memory) -> Result<()> {
        // A fence beside such a barrier adds nothing.
        let calls = |stmt: &Stmt, name: &str| {
            stmt.exprs
                .first()
                .is_some_and(|it| matches!(&it.kind, Kind::Call(own, _) if own == name))
        };
        while waits && l.out.pop_if(|last| calls(last, "simdgroup_barrier")).is_some() {}
        if !waits && l.out.last().is_some_and(|last| calls(last, "threadgroup_barrier")) {
            return Ok(());
        }
        let fenced = if waits { l.fenced_memory() } else { memory };
        let flags = [
            (memory.buffers || fenced.buffers, "device"),
            (memory.shared || fenced.shared, "threadgroup"),
            (memory.images || fenced.images, "texture"),
        ];
        let flags = flags
            .iter()
            .filter(|flag| flag.0)
            .map(|flag| Expr::name(format!("mem_flags::mem_{}", flag.1)));
        let flags =
            flags.reduce(|a, b| a.infix("|", b)).unwrap_or(Expr::name("mem_flags::mem_none"));
        let name = if waits { "threadgroup_barrier" } else { "simdgroup_barrier" };
        l.out.push(Stmt::eval(Expr::new(Kind::Call(name.into(), Effect::Synchronizes), [flags])));
        Ok(())
    }
}
