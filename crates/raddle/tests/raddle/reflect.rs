//! Reflection. Each shader is reflected as glslc compiles it too, and must give the same answer.

use ash::vk;
use raddle::glsl::{Compiler, Stage, Value};
use raddle::ir::spirv::{Decoration, ExecutionMode};
use raddle::reflect::{DescriptorType, Error, Member, Reflection, Stages, Variable};
use raddle::translate::Shader;

const PRELUDE: &str = "#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_scalar_block_layout : require
";

/// Shaders for Vulkan `1.minor`, from their file extensions and texts.
fn compile(minor: u8, stages: &[(&str, &str)]) -> Vec<Shader> {
    let shaders = stages.iter().map(|(stage, text)| {
        let words = Compiler::new()
            .vulkan(minor)
            .compile(&format!("a.{stage}"), &format!("{PRELUDE}{text}"));
        Shader::from_words(&words.unwrap_or_else(|error| panic!("{error}")).output).unwrap()
    });
    shaders.collect()
}

#[track_caller]
fn reflect(minor: u8, stages: &[(&str, &str)]) -> Reflection {
    let ours = Reflection::new(&compile(minor, stages)).unwrap();
    if let [(stage, text)] = stages {
        let module = Compiler::new()
            .vulkan(minor)
            .module(&format!("a.{stage}"), &format!("{PRELUDE}{text}"));
        assert_eq!(ours, module.unwrap().reflect().unwrap());
    }
    let theirs = stages.iter().map(|(stage, text)| {
        let words =
            raddle_testkit::glslc(&format!("{PRELUDE}{text}"), stage, &format!("vulkan1.{minor}"));
        Some(Shader::from_words(&words?).unwrap())
    });
    if let Some(theirs) = theirs.collect::<Option<Vec<_>>>() {
        assert_eq!(ours, Reflection::new(&theirs).unwrap());
    }
    ours
}

fn stages(stages: &[Stage]) -> Stages {
    stages.iter().copied().collect()
}

#[test]
fn each_resource_has_vulkan_s_descriptor_type_and_count() {
    use vk::DescriptorType as Vk;
    let rows = [
        ("uniform sampler r", Vk::SAMPLER, Some(1)),
        ("uniform sampler2DShadow r[3]", Vk::COMBINED_IMAGE_SAMPLER, Some(3)),
        ("uniform textureCube r[6]", Vk::SAMPLED_IMAGE, Some(6)),
        ("layout(r32f) uniform image3D r", Vk::STORAGE_IMAGE, Some(1)),
        ("uniform samplerBuffer r", Vk::UNIFORM_TEXEL_BUFFER, Some(1)),
        ("layout(r32ui) uniform uimageBuffer r", Vk::STORAGE_TEXEL_BUFFER, Some(1)),
        ("uniform Block_r { float x; } r", Vk::UNIFORM_BUFFER, Some(1)),
        ("buffer Block_r { float x[]; } r[2]", Vk::STORAGE_BUFFER, Some(2)),
        (
            "layout(input_attachment_index = 3) uniform subpassInput r",
            Vk::INPUT_ATTACHMENT,
            Some(1),
        ),
        ("uniform accelerationStructureEXT r", Vk::ACCELERATION_STRUCTURE_KHR, Some(1)),
    ];
    let mut text = String::from("#extension GL_EXT_ray_query : require\n");
    for (index, (declaration, ..)) in rows.iter().enumerate() {
        let declaration =
            declaration.replace(" r", &format!(" r{index}")).replace("_r", &format!("{index}"));
        text += &format!("layout(set = {}, binding = {index}) {declaration};\n", index / 4 * 2);
    }
    for minor in [0, 2] {
        let reflection = reflect(minor, &[("frag", &format!("{text} void main() {{}}"))]);
        assert_eq!(reflection.sets.iter().map(|it| it.set).collect::<Vec<_>>(), [0, 2, 4]);
        let found = reflection.bindings().map(|it| (it.descriptor_type as i32, it.count));
        assert_eq!(found.collect::<Vec<_>>(), rows.map(|row| (row.1.as_raw(), row.2)));
        assert_eq!(reflection.binding("r8").unwrap().resources[0].input_attachment_index, Some(3));
        // From SPIR-V 1.4 on, an entry point lists its resources, and Vulkan counts that as use.
        assert!(reflection.bindings().all(|it| it.stages.is_empty() == (minor == 0)));
    }
}

#[test]
fn a_binding_serves_the_stages_whose_code_reaches_it() {
    let shared = "
        layout(binding = 0) uniform Both { vec4 both; };
        layout(binding = 1) uniform texture2D image;
        layout(binding = 1) uniform sampler filtered;
        layout(binding = 2) readonly buffer Words { uint words[]; };
        layout(binding = 2) buffer Floats { float floats[]; };
        layout(binding = 3) uniform sampler2D unused;
        vec4 fetch() { return texture(sampler2D(image, filtered), vec2(floats[0])); }";
    let vertex = format!("{shared} void main() {{ gl_Position = both * words[0]; }}");
    let fragment = format!(
        "{shared} layout(binding = 3) uniform Other {{ int i; }};
        layout(binding = 4) uniform sampler2D all_of_them[];
        layout(location = 0) out vec4 color;
        void main() {{ color = both + fetch() + texture(all_of_them[i], vec2(0)); }}"
    );
    let reflection =
        Reflection::new(&compile(1, &[("vert", &vertex), ("frag", &fragment)])).unwrap();
    let (both, fragment) = (stages(&[Stage::Vertex, Stage::Fragment]), Stage::Fragment.into());
    let found = reflection
        .bindings()
        .map(|it| (it.descriptor_type, it.count, it.stages, it.resources.len()));
    assert_eq!(
        found.collect::<Vec<_>>(),
        [
            (DescriptorType::UniformBuffer, Some(1), both, 1),
            (DescriptorType::CombinedImageSampler, Some(1), fragment, 2),
            (DescriptorType::StorageBuffer, Some(1), both, 2),
            (DescriptorType::UniformBuffer, Some(1), fragment, 2),
            (DescriptorType::CombinedImageSampler, None, fragment, 1),
        ]
    );
    let aliases = reflection.binding("Floats").unwrap().resources.iter();
    let aliases = aliases.map(|it| (&*it.name, it.qualifiers.contains(Decoration::NonWritable)));
    assert_eq!(aliases.collect::<Vec<_>>(), [("Words", true), ("Floats", false)]);
    assert_eq!(
        both.bits(),
        (vk::ShaderStageFlags::VERTEX | vk::ShaderStageFlags::FRAGMENT).as_raw()
    );
}

#[test]
fn a_binding_serves_a_stage_that_reaches_it_only_through_a_callback() {
    let text = "#extension GL_KHR_cooperative_matrix : require
        #extension GL_KHR_memory_scope_semantics : require
        #extension GL_NV_cooperative_matrix2 : require
        layout(binding = 0) buffer Data { float values[]; };
        layout(binding = 1) uniform Look { float gain; };
        float scale(const uint row, const uint column, const float value) { return value * gain; }
        void main() {
            coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> m;
            coopMatLoad(m, values, 0, 16, 0);
            coopMatPerElementNV(m, m, scale);
            coopMatStore(m, values, 0, 16, 0);
        }";
    for minor in [1, 3] {
        let reflection = Reflection::new(&compile(minor, &[("comp", text)])).unwrap();
        assert_eq!(reflection.binding("Look").unwrap().stages, stages(&[Stage::GLCompute]));
    }
}

fn layout(members: &[Member]) -> String {
    let texts = members.iter().map(|it| {
        let array = it
            .array
            .iter()
            .map(|it| format!("[{}/{}]", it.length.unwrap_or(0), it.stride.unwrap()));
        let matrix = it
            .matrix_stride
            .map(|stride| format!(" {}{stride}", if it.row_major { 'r' } else { 'c' }));
        let inner = if it.members.is_empty() {
            String::new()
        } else {
            format!(" {{{}}}", layout(&it.members))
        };
        format!(
            "{}{} {}+{}{}{inner}",
            it.ty,
            array.collect::<String>(),
            it.offset,
            it.size,
            matrix.unwrap_or_default()
        )
    });
    texts.collect::<Vec<_>>().join(", ")
}

#[test]
fn blocks_have_the_offsets_of_their_packing() {
    let members = "{ float a; vec3 b; layout(row_major) mat2x3 c; float d[2][3]; Inner e[2]; }";
    let text = format!(
        "struct Inner {{ float16_t x; mat3 y; }};
        layout(binding = 0, std140) uniform A {members} a;
        layout(binding = 1, std430) buffer B {members} b;
        layout(binding = 2, scalar) buffer C {members} c;
        layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node {{ int value; Node next; }};
        layout(binding = 3) buffer D {{ Node head; dvec2 rest[]; }};
        void main() {{ head.next.value = 1; }}"
    );
    let reflection = reflect(2, &[("comp", &text)]);
    let blocks = reflection.bindings().map(|it| it.resources[0].block.as_ref().unwrap());
    let found: Vec<_> = blocks
        .chain(&reflection.references)
        .map(|it| format!("{}: {}", it.size, layout(&it.members)))
        .collect();
    assert_eq!(
        found,
        [
            "304: float 0+4, vec3 16+12, mat2x3 32+48 r16, float[2/48][3/16] 80+96, \
             Inner[2/64] 176+128 {float16_t 0+2, mat3 16+48 c16}",
            "208: float 0+4, vec3 16+12, mat2x3 32+24 r8, float[2/12][3/4] 56+24, \
             Inner[2/64] 80+128 {float16_t 0+2, mat3 16+48 c16}",
            "144: float 0+4, vec3 4+12, mat2x3 16+24 r8, float[2/12][3/4] 40+24, \
             Inner[2/40] 64+80 {float16_t 0+2, mat3 4+36 c12}",
            "16: Node 0+8, dvec2[0/16] 16+0",
            "16: int 0+4, Node 8+8",
        ]
    );
    assert_eq!(reflection.references[0].members[1].reference, Some(0));
}

#[test]
fn an_address_of_anything_but_a_struct_has_a_block_with_one_member() {
    let text = r#"
        struct s0 [Block] { ptr<PhysicalStorageBuffer, f32> [Offset 0], ptr<PhysicalStorageBuffer, array<ptr<PhysicalStorageBuffer, f32>, _, 8>> [Offset 8] }
        global g0: ptr<PushConstant, s0>
        entry Vertex f0 "main" [] (g0)
        function f0 -> void {
        start:
            %slot: ptr<PushConstant, ptr<PhysicalStorageBuffer, f32>> = access g0, 0
            return
        }"#;
    let shader = Shader::new(raddle::ir::text::parse(text).unwrap()).unwrap();
    let reflection = Reflection::new(&[shader]).unwrap();
    let summary = |members: &[Member]| {
        Vec::from_iter(members.iter().map(|it| (it.ty.to_string(), it.reference)))
    };
    let block = &reflection.push_constants[0].block;
    assert_eq!(
        summary(&block.members),
        [("float*".into(), Some(0)), ("float*[]*".into(), Some(1))]
    );
    assert_eq!(summary(&reflection.references[0].members), [("float".into(), None)]);
    assert_eq!(summary(&reflection.references[1].members), [("float*".into(), Some(0))]);
}

#[test]
fn no_stage_is_in_two_ranges_of_push_constants() {
    let stage = |members: &str, body: &str| {
        format!("layout(push_constant) uniform Push {{ {members} }}; void main() {{ {body} }}")
    };
    let first = stage("vec4 a;", "gl_Position = a;");
    let second = stage("layout(offset = 18) float16_t b[2];", "gl_FragDepth = b[0];");
    let shaders = [
        ("vert", &*first),
        ("tese", &format!("layout(quads) in; {first}")),
        ("frag", &second),
        ("comp", &stage("int c;", "")),
    ];
    let reflection = reflect(1, &shaders);
    let ranges = reflection.push_constant_ranges.iter().map(|it| (it.stages, it.offset, it.size));
    let early = stages(&[Stage::Vertex, Stage::TessellationEvaluation]);
    assert_eq!(ranges.collect::<Vec<_>>(), [(early, 0, 16), (Stage::Fragment.into(), 16, 8)]);
    assert_eq!(reflection.push_constants.len(), 3);
}

#[test]
fn vertex_inputs_become_attributes_with_vulkan_s_formats() {
    let (mut text, mut location) = (String::new(), 0);
    for prefix in ["i16", "u16", "f16", "i", "u", "", "i64", "u64", "d"] {
        for rows in 2..=4 {
            text += &format!("layout(location = {location}) in {prefix}vec{rows} v{location};");
            location += 2;
        }
    }
    text += "layout(location = 70) in uint a; layout(location = 71) in float16_t b;
        layout(location = 72) in int c; layout(location = 73) in double d; void main() {}";
    let reflection = Reflection::new(&compile(1, &[("vert", &text)])).unwrap();
    assert_eq!(reflection.entry_points[0].attributes.len(), 31);
    for attribute in &reflection.entry_points[0].attributes {
        let format = attribute.format.as_raw();
        assert_eq!(
            format,
            vulkan_format(&attribute.format.to_string()).as_raw(),
            "{}",
            attribute.format
        );
    }

    let text = "layout(location = 0) in mat2x3 model; layout(location = 2) in dvec3 far[2];
        layout(location = 6) in vec2 uv; layout(location = 6, component = 2) in float layer;
        void main() { gl_Position = vec4(model * uv, layer + float(far[1].x)); }";
    let reflection = reflect(1, &[("vert", text)]);
    let found = reflection.entry_points[0]
        .attributes
        .iter()
        .map(|it| format!("{} {}", it.location, it.format));
    let [floats, doubles] = ["r32g32b32_sfloat", "r64g64b64_sfloat"];
    assert_eq!(
        found.collect::<Vec<_>>().join(", "),
        format!("0 {floats}, 1 {floats}, 2 {doubles}, 4 {doubles}, 6 {floats}")
    );
}

/// The format with this name, by Vulkan's own constants.
fn vulkan_format(name: &str) -> vk::Format {
    macro_rules! find {
        ($($format:ident)*) => { [$((stringify!($format), vk::Format::$format)),*] };
    }
    let known = find! {
        R16_SFLOAT R16G16_UINT R16G16B16_UINT R16G16B16A16_UINT R16G16_SINT R16G16B16_SINT
        R16G16B16A16_SINT R16G16_SFLOAT R16G16B16_SFLOAT R16G16B16A16_SFLOAT
        R32_UINT R32_SINT R32G32_UINT R32G32B32_UINT R32G32B32A32_UINT R32G32_SINT R32G32B32_SINT
        R32G32B32A32_SINT R32G32_SFLOAT R32G32B32_SFLOAT R32G32B32A32_SFLOAT
        R64_SFLOAT R64G64_UINT R64G64B64_UINT R64G64B64A64_UINT R64G64_SINT R64G64B64_SINT
        R64G64B64A64_SINT R64G64_SFLOAT R64G64B64_SFLOAT R64G64B64A64_SFLOAT
    };
    known.into_iter().find(|row| row.0.eq_ignore_ascii_case(name)).unwrap().1
}

fn places(variables: &[Variable]) -> String {
    let texts = variables.iter().map(|it| {
        let words: String = it.qualifiers.keywords().map(|word| format!("{word} ")).collect();
        let inner = if it.members.is_empty() {
            String::new()
        } else {
            format!(" {{{}}}", places(&it.members))
        };
        let each = if it.arrayed { "[]" } else { "" };
        format!("{words}{}{each} {}+{}{inner}", it.name, it.location, it.locations)
    });
    texts.collect::<Vec<_>>().join(", ")
}

#[test]
fn varyings_have_their_locations_without_the_dimension_of_vertices() {
    let control = "layout(vertices = 4) out;
        layout(location = 3) in Data { mat3 a; layout(location = 8) flat ivec2 b; vec2 c[2]; } data[];
        layout(location = 0) out dvec4 wide[][2];
        layout(location = 4) patch out float levels[3];
        void main() { wide[gl_InvocationID][0].x = data[0].a[0].x; levels[0] = 1; gl_TessLevelInner[0] = 1; }";
    let fragment =
        "layout(location = 0, index = 1) out vec4 second; layout(location = 0) out vec4 first;
        void main() { first = second = gl_FragCoord; }";
    let geometry =
        "layout(lines_adjacency) in; layout(points, max_vertices = 7) out; void main() {}";
    let reflection = reflect(1, &[("tesc", control), ("geom", geometry), ("frag", fragment)]);
    let [control, geometry, fragment] = &reflection.entry_points[..] else { panic!() };
    assert_eq!(places(&control.inputs), "data[] 3+8 {a 3+3, flat b 8+1, c 9+2}");
    assert_eq!(places(&control.outputs), "wide[] 0+4, patch levels 4+3");
    assert_eq!(
        (places(&fragment.outputs), fragment.outputs[1].index),
        ("first 0+1, second 0+1".into(), 1)
    );
    assert_eq!((control.output_vertices, geometry.output_vertices), (Some(4), Some(7)));
    assert_eq!(geometry.primitive, Some(ExecutionMode::InputLinesAdjacency));
}

#[test]
fn sizes_follow_their_specialization_constants() {
    let text = "layout(local_size_x = 8, local_size_x_id = 1, local_size_y = 4) in;
        layout(constant_id = 5) const int lights = 3;
        layout(constant_id = 2) const bool doubled = true;
        layout(constant_id = 7) const double gain = 0.5;
        layout(binding = 0) uniform sampler2D shadows[doubled ? 2 * lights : lights];
        layout(binding = 1) buffer B { double sum; float parts[gl_WorkGroupSize.x + 1]; };
        void main() { sum = gain * textureLod(shadows[0], vec2(0), 0).x; }";
    for minor in [1, 3] {
        let shaders = compile(minor, &[("comp", text)]);
        let sizes = |values: &[(u32, i32)]| {
            let values: Vec<_> = values.iter().map(|&(id, value)| (id, value.into())).collect();
            let it = Reflection::specialized(&shaders, &values)?;
            let block = it.binding("B").unwrap().resources[0].block.as_ref().unwrap().size;
            Ok((
                it.entry_points[0].workgroup_size.unwrap(),
                it.binding("shadows").unwrap().count,
                block,
            ))
        };
        assert_eq!(sizes(&[]), Ok(([8, 4, 1], Some(6), 44)));
        assert_eq!(sizes(&[(1, 64), (5, 5), (2, 0)]), Ok(([64, 4, 1], Some(5), 268)));
        assert_eq!(sizes(&[(5, -1)]), Err(Error::BadSize));
        assert_eq!(sizes(&[(1, -1)]), Err(Error::BadValue(1)));
        let reflection = Reflection::new(&shaders).unwrap();
        assert_eq!(reflection.entry_points[0].workgroup_size_constants, [vec![1], vec![], vec![]]);
        assert_eq!(reflection.binding("shadows").unwrap().resources[0].array[0].constants, [2, 5]);
        let constants =
            reflection.specialization_constants.iter().map(|it| (it.id, it.size, it.default));
        assert_eq!(
            constants.collect::<Vec<_>>(),
            [(1, 4, Value::Int(8)), (2, 4, true.into()), (5, 4, 3.into()), (7, 8, 0.5.into())]
        );
    }
}

#[test]
fn structs_that_double_at_each_level_are_refused() {
    let levels: String =
        (1..22).map(|it| format!("struct S{it} {{ S{} a, b; }};", it - 1)).collect();
    let text = format!(
        "struct S0 {{ float x; }}; {levels} layout(binding = 0) buffer B {{ S21 s; }}; void main() {{}}"
    );
    assert_eq!(Reflection::new(&compile(1, &[("comp", &text)])), Err(Error::TooLarge));
}

#[test]
fn a_module_reports_the_numbers_of_what_a_variant_leaves_out() {
    let source = "layout(constant_id = auto) const bool is_textured = true;
        uniform sampler2D atlas;
        uniform View { mat4 clip_from_world; };
        #pragma MSP stage(vertex)
        in vec2 uv;
        in vec4 position;
        void main() { gl_Position = clip_from_world * position; passthrough; }
        #pragma MSP stage(fragment)
        void main() { out vec4 pixel = is_textured ? texture(atlas, uv) : vec4(1.0); }";
    for compiler in [Compiler::new(), Compiler::new().vulkan(3).optimize(true)] {
        let module = compiler.module("sprite.glsl", source).unwrap();
        for (module, is_textured) in
            [(module.specialize("is_textured", false), false), (module, true)]
        {
            let reflection = module.reflect().unwrap();
            let bindings = reflection.bindings().map(|it| (&*it.name, it.binding, it.stages));
            let sampling = if is_textured { Stage::Fragment.into() } else { Stages::NONE };
            assert_eq!(
                bindings.collect::<Vec<_>>(),
                [("atlas", 0, sampling), ("View", 1, Stage::Vertex.into())]
            );
            let [vertex, fragment] = &reflection.entry_points[..] else { panic!() };
            let attributes =
                vertex.attributes.iter().map(|it| (&*it.name, it.location, it.required));
            assert_eq!(
                attributes.collect::<Vec<_>>(),
                [("uv", 0, is_textured), ("position", 1, true)]
            );
            assert_eq!(places(&fragment.inputs), if is_textured { "_vs_out_uv 0+1" } else { "" });
            assert_eq!(reflection.specialization_constants.len(), usize::from(is_textured));
        }
    }
}
