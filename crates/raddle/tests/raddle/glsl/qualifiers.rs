//! Memory qualifiers, `nonuniformEXT` and precision: wherever one stands, the module keeps it.

use raddle::glsl::Compiler;

use super::{build, compiler, errors};

const HEAD: &str = "#version 460
    #extension GL_EXT_buffer_reference2 : require
    #extension GL_EXT_nonuniform_qualifier : require
    #extension GL_KHR_memory_scope_semantics : require
    layout(buffer_reference) buffer Cell { int value; };
    layout(push_constant) uniform Push { Cell cell; int slot; };\n";

const MODEL: &str = "#pragma use_vulkan_memory_model\n";

/// Checks that the assembly has each of these texts, or lacks it if it starts with `!`.
#[track_caller]
fn check(compiler: &Compiler, name: &str, source: &str, texts: &[&str]) {
    let Some(assembly) = raddle_testkit::disassemble(&build(compiler, name, source)) else {
        return;
    };
    for text in texts {
        let (wanted, part) = text.strip_prefix('!').map_or((true, *text), |it| (false, it));
        assert_eq!(assembly.contains(part), wanted, "`{text}` for:\n{source}\n{assembly}");
    }
}

/// Whether the first result of the instruction with this name has the decoration.
#[track_caller]
fn is_decorated(words: &[u32], instruction: &str, decoration: &str) -> Option<bool> {
    let assembly = raddle_testkit::disassemble(words)?;
    let line = assembly.lines().find(|line| line.split(' ').any(|word| word == instruction));
    let id = line.expect(instruction).split_whitespace().next()?;
    Some(assembly.contains(&format!("OpDecorate {id} {decoration}")))
}

#[test]
fn a_reference_hands_its_coherence_on_in_both_memory_models() {
    for code in [
        "void main() { Q Cell c = cell; c.value = 1; }",
        "void main() { Q Cell c = cell; c[1].value = 1; }",
        "void main() { Q Cell c = cell; (c + 1).value = 1; }",
        "void main() { Q Cell c = cell; (slot > 0 ? c : cell).value = 1; }",
        "void main() { Q Cell c[2] = { cell, cell }; c[slot].value = 1; }",
        "struct S { Cell c; }; void main() { Q S s = S(cell); s.c.value = 1; }",
        "void set(Q Cell c) { c.value = 1; } void main() { set(cell); }",
        "Q Cell get() { return cell; } void main() { get().value = 1; }",
        "layout(binding = 0) buffer B { Q Cell c; }; void main() { c.value = 1; }",
    ] {
        for (qualifier, decoration, operand) in [
            ("coherent", "Coherent", "MakePointerAvailable|NonPrivatePointer 16 %uint_5"),
            ("workgroupcoherent", "Coherent", "MakePointerAvailable|NonPrivatePointer 16 %uint_2"),
            ("volatile", "Volatile", "Volatile|Aligned|MakePointerAvailable"),
            ("nonprivate", "Coherent", "Aligned|NonPrivatePointer"),
        ] {
            let (code, member) = (code.replace('Q', qualifier), format!("%Cell 0 {decoration}"));
            check(
                &compiler(),
                "a.comp",
                &format!("{HEAD}{code}"),
                &[&member, "!VulkanMemoryModel"],
            );
            check(&compiler(), "a.comp", &format!("{HEAD}{MODEL}{code}"), &[operand, "!Coherent"]);
        }
    }
    let dropped =
        "void set(Cell c) { c.value = 1; } void main() { coherent Cell c = cell; set(c); }";
    assert!(errors("a.comp", &format!("{HEAD}{dropped}"))[0].to_string().contains("must be too"));
}

#[test]
fn other_memory_keeps_its_qualifiers() {
    let image = "layout(binding = 0) writeonly uniform image1D image;
        void put(writeonly coherent image1D to) { imageStore(to, 0, vec4(1.0)); }";
    for (code, text) in [
        (
            "layout(binding = 0) subgroupcoherent buffer B { int x; }; void main() { x = 1; }",
            "%B 0 Coherent",
        ),
        (
            "layout(binding = 0) uniform highp restrict readonly B { Cell c; }; void main() {}",
            "%B 0 NonWritable",
        ),
        ("shared restrict Cell c; void main() { c = cell; }", "%c RestrictPointer"),
        ("volatile shared int x; void main() { x = 1; }", "%x %int_1 Volatile"),
        (
            "restrict Cell get(restrict Cell c) { return c; } void main() { get(cell).value = 1; }",
            "%c RestrictPointer",
        ),
        (&format!("{image} void main() {{ put(image); }}"), "%image Coherent"),
        (
            &format!(
                "{image} void on(writeonly image1D to) {{ put(to); }} void main() {{ on(image); }}"
            ),
            "%image Coherent",
        ),
    ] {
        check(&Compiler::new(), "a.comp", &format!("{HEAD}{code}"), &[text, "!VulkanMemoryModel"]);
    }
    let pushed =
        "#version 450\nlayout(push_constant) uniform readonly P { int x; }; void main() {}";
    check(&compiler(), "a.comp", pushed, &["%P 0 NonWritable"]);
    let fetch = "layout(binding = 0) nonprivate uniform sampler1D map;
        void main() { cell.value = int(texelFetch(map, 0, 0).x); }";
    check(&compiler(), "a.comp", &format!("{HEAD}{MODEL}{fetch}"), &["Lod|NonPrivateTexel"]);
    let barrier = format!("{HEAD}{MODEL}layout(vertices = 3) out; void main() {{ barrier(); }}");
    check(&compiler(), "a.tesc", &barrier, &["OpControlBarrier %uint_2 %uint_2 %uint_4104"]);
}

#[test]
fn an_access_that_glslc_lets_through_takes_the_promise_back() {
    let head = format!(
        "{HEAD}layout(binding = 0) writeonly buffer B {{ int x; bool on; Cell next; int kept[4]; }};
        layout(buffer_reference) readonly buffer List {{ int first; int second; }};
        int same(int y) {{ return y; }} void bump(inout int y) {{ y++; }}\n"
    );
    let whole = |body| format!("{head}int run() {{ {body} return 0; }} void main() {{ run(); }}");
    for (body, member) in [
        ("x *= 2;", 0),
        ("same(x);", 0),
        ("bump(x);", 0),
        ("kept[x] = 1;", 0),
        ("return x;", 0),
        ("switch (x) { default: break; }", 0),
        ("atomicAdd(x, 1);", 0),
        ("while (on) {}", 1),
        ("next.value = 1;", 2),
    ] {
        let retracted = format!("!%B {member} NonReadable");
        check(&compiler(), "a.comp", &whole(body), &[&retracted, "%B 3 NonReadable"]);
    }
    let texts = ["!%List 0 NonWritable", "%List 1 NonWritable"];
    check(&compiler(), "a.comp", &whole("List(cell).first = 1;"), &texts);
    for body in ["int y = x;", "x++;", "same(x + 1);", "same(on ? 1 : 2);", "int y = next.value;"] {
        assert!(errors("a.comp", &whole(body))[0].to_string().contains("cannot be read"), "{body}");
    }
}

#[test]
fn an_index_stays_non_uniform_wherever_it_was_marked() {
    for (declarations, index) in [
        ("nonuniformEXT int get() { return slot; }", "get()"),
        ("nonuniformEXT int get(); int get() { return slot; }", "get() + 1"),
        ("nonuniformEXT int[2] get() { return int[](slot, 1); }", "get()[slot]"),
        ("nonuniformEXT int i;", "i = slot"),
        ("nonuniformEXT bool b;", "b ? slot : cell.value"),
        ("struct S { nonuniformEXT int i; };", "S(slot).i"),
    ] {
        let source = format!(
            "{HEAD}layout(binding = 0) uniform sampler1D maps[]; {declarations}
            void main() {{ cell.value = int(textureLod(maps[{index}], 0.5, 0.0).x); }}"
        );
        for optimizes in [false, true] {
            let texts = ["SampledImageArrayNonUniformIndexing"];
            check(&compiler().optimize(optimizes), "a.comp", &source, &texts);
        }
    }
}

#[test]
fn operations_have_the_precision_that_es_gives_them() {
    for (expression, instruction, is_relaxed) in [
        ("sin(f)", "Sin", true),
        ("ldexp(f, i)", "Ldexp", false),
        ("frexp(f, exponent)", "FrexpStruct", false),
        ("bitfieldReverse(i)", "OpBitReverse", false),
        ("findMSB(i)", "FindSMsb", false),
        ("floatBitsToInt(f)", "OpBitcast", false),
        ("bitfieldExtract(i, int(gl_FragCoord.x), 2)", "OpBitFieldSExtract", true),
        ("bitfieldExtract(0x12345678, i, i)", "OpBitFieldSExtract", false),
        ("bitfieldInsert(0x12345678, 0, i, i)", "OpBitFieldInsert", false),
        ("interpolateAtCentroid(f)", "InterpolateAtCentroid", true),
        ("halved(f)", "OpFunctionCall", true),
        ("halved(f)", "OpFunctionParameter", true),
    ] {
        let source = format!(
            "#version 320 es\nprecision mediump float;
            layout(location = 0) in float f; layout(location = 1) flat in int i;
            layout(location = 0) out highp float result; float halved(float x) {{ return x * 0.5; }}
            void main() {{ int exponent; result = float({expression}); }}"
        );
        let words = build(&compiler(), "a.frag", &source);
        let found = is_decorated(&words, instruction, "RelaxedPrecision");
        assert!(found.is_none_or(|it| it == is_relaxed), "{expression}");
    }
}

#[test]
fn a_block_gives_its_precision_to_the_members_that_can_have_one() {
    let source = format!(
        "{HEAD}struct S {{ int x; }}; void main() {{}}
        layout(binding = 0) buffer mediump A {{ S s; bool b; Cell c; float f; highp float g; }};
        layout(binding = 1) buffer highp B {{ mediump float h; }};"
    );
    let texts =
        ["!%A 0 Relax", "!%A 1 Relax", "!%A 2 Relax", "%A 3 Relax", "!%A 4 Relax", "%B 0 Relax"];
    check(&compiler(), "a.comp", &source, &texts);
}

#[test]
fn a_qualifier_that_has_no_effect_is_pointed_out() {
    for declaration in [
        "shared struct S { int x; };",
        "layout(binding = 0) uniform struct S { int x; };",
        "layout(buffer_reference, buffer_reference_align = 4) buffer Later;",
        "layout(buffer_reference, std430) buffer Later;",
    ] {
        let compiled =
            compiler().compile("a.comp", &format!("{HEAD}{declaration} void main() {{}}"));
        assert_eq!(compiled.unwrap().warnings.len(), 1, "{declaration}");
    }
}

#[test]
fn a_size_that_the_host_may_change_is_not_taken_for_its_default() {
    let sized = |rest| format!("#version 460\nlayout(constant_id = 0) const int n = 2; {rest}");
    for rest in [
        "out float gl_ClipDistance[n]; void main() { gl_ClipDistance[n - 1] = 1.0; }",
        "float a[]; float a[n]; void main() { a[n - 1] = 1.0; }",
    ] {
        check(&compiler(), "a.vert", &sized(rest), &["OpTypeArray %float %n"]);
    }
    let compile = |rest| compiler().auto_locate(true).compile("a.vert", &sized(rest));
    assert!(compile("out vec4 a[n], b; void main() {}").is_err());
    assert_eq!(compile("out vec4 b, a[n]; void main() {}").unwrap().warnings, []);
    assert_eq!(compile("in vec4 a[n], b; void main() {}").unwrap().warnings.len(), 1);
}

/// spirv-cross follows no other forms than these, which are glslang's.
#[test]
fn references_go_by_pointer_and_the_workgroup_size_through_its_built_in() {
    let peek = "int peek(Cell c) { return c.value; } void main() { cell.value = peek(cell); }";
    check(&compiler(), "a.comp", &format!("{HEAD}{peek}"), &["OpFunctionParameter %_ptr_Function"]);
    let sized =
        "layout(local_size_x_id = 0) in; layout(binding = 0) buffer B { uvec3 all; uint x; };
        void main() { uvec3 size = gl_WorkGroupSize; all = size; x = gl_WorkGroupSize.x; }";
    let texts = ["CompositeExtract %gl_WorkGroupSize 0", " %gl_WorkGroupSize\n"];
    check(&Compiler::new().vulkan(1).optimize(true), "a.comp", &format!("{HEAD}{sized}"), &texts);
}
