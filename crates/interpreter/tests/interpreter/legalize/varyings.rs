//! The passes on inputs and outputs.

use raddle_interpreter::{FragmentShader, Picture};
use raddle_ir::dispatch::{Dispatch, Settings};
use raddle_ir::spirv::{Decoration, ExecutionModel, StorageClass};
use raddle_ir::{Alu, Annotations, Intrinsic, Module, Op, TypeData};
use raddle_opt::legalize::{adjust_position, flatten_varyings};

use super::{compile, name, ops, reached, validate, verify};

/// The first 6 locations of one pixel.
fn draw(module: &Module) -> Vec<[u32; 4]> {
    let input = |location, _| [0, 1, 2, 3].map(|index| ((location * 4 + index) as f32).to_bits());
    let mut picture = Picture { size: [1, 1], input: &input, attachments: vec![vec![[0; 4]]; 6] };
    let shader = FragmentShader::new(module, &Settings::default()).unwrap();
    shader.draw(&mut picture, &mut Dispatch::default(), &mut |_| {}).unwrap();
    picture.attachments.concat()
}

fn flattened(stage: &str, source: &str) -> Module {
    let (mut module, functions) = compile(stage, source);
    flatten_varyings(&mut module, 0, &functions, |_, _| true).unwrap();
    module
}

/// The name, type and decorations of each input and output, in order of name.
fn interface(module: &Module) -> Vec<String> {
    let describe = |&global| {
        let data = &module.globals[global];
        let TypeData::Pointer(StorageClass::Input | StorageClass::Output, ty) =
            module.types.get(data.ty)
        else {
            return None;
        };
        let ty = module.types.display(ty).to_string();
        let all = data.annotations.decorations.iter().map(|it| match (it.kind, &it.operands[..]) {
            (Decoration::Location, [location]) => format!(" @{location}"),
            (kind, _) => format!(" {kind:?}"),
        });
        let mut all = Vec::from_iter(all);
        all.sort();
        Some(format!("{} {}{}", name(module, global), ty.split('<').next()?, all.concat()))
    };
    let mut all = Vec::from_iter(module.entry_points[0].interface.iter().filter_map(describe));
    all.sort();
    all
}

fn has_private(module: &Module) -> bool {
    let mut types = module.globals.values().map(|data| module.types.get(data.ty));
    types.any(|ty| matches!(ty, TypeData::Pointer(StorageClass::Private, _)))
}

#[test]
fn blocks_are_split_without_copies() {
    let module = flattened(
        "vert",
        "struct S { vec2 a; dvec3 b; };
        layout(location = 1) out V { S s; flat int i; layout(location = 7) float unused; } v;
        invariant gl_Position;
        void main() { v.s.a.x = 1; v.i = gl_VertexIndex; gl_Position = vec4(1); gl_ClipDistance[1] = 0; }",
    );
    validate(&module);
    assert!(!has_private(&module));
    let expected = [
        "gl_ClipDistance array BuiltIn",
        "gl_Position f32x4 BuiltIn Invariant",
        "gl_VertexIndex i32 BuiltIn",
        "v_i i32 @4 Flat",
        "v_s_a f32x2 @1",
        "v_s_b f64x3 @2",
        "v_unused f32 @7",
    ];
    assert_eq!(interface(&module), expected);
}

#[test]
fn arrays_matrices_and_whole_structs_keep_their_values() {
    let source = "struct S { vec2 a; float b[2]; };
        layout(location = 0) in S s;
        layout(location = 3) in V { mat2 m; vec3 c; };
        layout(location = 0) out vec4 colors[2];
        void put(S t) { colors[int(t.a.y)] = vec4(t.b[0], t.b[1], m * t.a); }
        void main() { put(s); if (c.x > 0) { colors[0] = c.xyzz; return; } colors[1] = vec4(1); }";
    let module = flattened("frag", source);
    validate(&module);
    assert_eq!(draw(&module)[..2], [[20, 21, 22, 22], [4, 8, 16, 17]].map(floats));
    let expected = [
        "c f32x3 @5",
        "colors_0 f32x4 @0",
        "colors_1 f32x4 @1",
        "m_0 f32x2 @3",
        "m_1 f32x2 @4",
        "s_a f32x2 @0",
        "s_b_0 f32 @1",
        "s_b_1 f32 @2",
    ];
    assert_eq!(interface(&module), expected);
}

fn floats(numbers: [i16; 4]) -> [u32; 4] {
    numbers.map(|number| f32::from(number).to_bits())
}

#[test]
fn components_of_a_location_are_merged() {
    let module = flattened(
        "frag",
        "layout(location = 0) noperspective in float a;
        layout(location = 0, component = 2) noperspective in vec2 b[2];
        layout(location = 0, component = 1) out vec3 p;
        layout(location = 0) out float q;
        void main() { p = vec3(b[1], a); q = b[0].y; }",
    );
    validate(&module);
    assert_eq!(draw(&module)[0], floats([3, 6, 7, 0]));
    let expected = [
        "location_0 f32x4 @0",
        "location_0 f32x4 @0 NoPerspective",
        "location_1 f32x4 @1 NoPerspective",
    ];
    assert_eq!(interface(&module), expected);
}

#[test]
fn the_sample_mask_becomes_a_scalar() {
    let module = flattened("frag", "void main() { gl_SampleMask[0] = gl_SampleMaskIn[0]; }");
    verify(&module);
    assert_eq!(
        interface(&module),
        ["gl_SampleMask i32 BuiltIn", "gl_SampleMaskIn i32 BuiltIn Flat"]
    );
}

#[test]
fn members_keep_their_initializers() {
    let text = r#"struct s0 [Block] { f32 "size" [BuiltIn 1], f32x4 "place" [BuiltIn 0] }
        const c0: s0 = null
        global g0: ptr<Output, s0> = c0
        entry Vertex f0 "main" [] (g0)
        function f0 -> void {
        start:
            %y: ptr<Output, f32> = access g0, 1, 1
            store %y, 1.0
            return
        }"#;
    let mut module = raddle_ir::text::parse(text).unwrap();
    let functions = reached(&module);
    flatten_varyings(&mut module, 0, &functions, |_, _| true).unwrap();
    validate(&module);
    assert_eq!(interface(&module), ["place f32x4 BuiltIn"]);
    assert!(module.globals[module.entry_points[0].interface[0]].initializer.is_some());
}

#[test]
fn a_copy_cannot_be_interpolated() {
    let source = "layout(location = 0) in V { vec4 a; vec4 b[2]; };
        layout(location = 0) out vec4 color;
        void main() { color = interpolateAtCentroid(a); }";
    validate(&flattened("frag", source));
    let (mut module, functions) = compile("frag", &source.replace("(a)", "(b[1])"));
    assert!(flatten_varyings(&mut module, 0, &functions, |_, _| true).is_err());
}

#[test]
fn the_position_is_adjusted_at_each_return() {
    let source = "void main() {
            gl_Position = vec4(1, 2, 3, 5);
            if (gl_Position.y == 2) return;
            gl_Position.x = 0;
        }";
    for (flips_y, gl_depth, y, z) in
        [(true, false, -2, 3), (false, true, 2, 1), (true, true, -2, 1)]
    {
        let (mut module, functions) = compile("vert", source);
        adjust_position(&mut module, 0, &functions, flips_y, gl_depth);
        flatten_varyings(&mut module, 0, &functions, |_, _| true).unwrap();
        validate(&module);
        // The interpreter has no vertex stage, so the position becomes a colour.
        module.entry_points[0].stage = ExecutionModel::Fragment;
        let position = module.entry_points[0].interface[0];
        module.globals[position].annotations =
            Annotations::default().with(Decoration::Location, &[0]);
        assert_eq!(draw(&module)[0], floats([1, y, z, 5]));
    }
}

#[test]
fn the_position_is_adjusted_at_each_emitted_vertex() {
    let (mut module, functions) = compile(
        "geom",
        "layout(points) in;
        layout(points, max_vertices = 2) out;
        void emit() { gl_Position = gl_in[0].gl_Position; EmitVertex(); }
        void main() { emit(); gl_Position = vec4(1); EmitVertex(); }",
    );
    adjust_position(&mut module, 0, &functions, true, false);
    validate(&module);
    let ending = [Op::Alu(Alu::FNeg), Op::Store, Op::Intrinsic(Intrinsic::EmitVertex)];
    assert_eq!(ops(&module).windows(3).filter(|&ops| ops == ending).count(), 2);
}
