//! Programs whose results are known, run on Vulkan with and without optimization.

use raddle::glsl::Compiler;

use super::{build, run};

/// Checks what `body` leaves in `out_`, given that `one` is 1 and no compiler can know it.
#[track_caller]
fn check(declarations: &str, body: &str, expected: &[i32]) {
    let source = format!(
        "#version 450
        #extension GL_RADDLE_control_flow : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(binding = 0) buffer Data {{ int one; int out_[]; }};
        {declarations}
        void main() {{ {body} }}"
    );
    for (minor, optimizes) in [(0, false), (1, true)] {
        let words = build(&Compiler::new().vulkan(minor).optimize(optimizes), "a.comp", &source);
        let Some(result) = run(&words, &vec![1; expected.len() + 1]) else { return };
        assert_eq!(result[1..].iter().map(|it| it.cast_signed()).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn goto_makes_any_graph() {
    let collatz = "int n = 27 * one, steps = 0;
        if (n % 2 == 1) goto odd;
        even: n /= 2; steps++; if (n == 1) goto done; if (n % 2 == 0) goto even;
        odd: n = 3 * n + 1; steps++; goto even;
        done: out_[0] = steps;";
    check("", collatz, &[111]);
    let into_loop = "int i = 2, sum = 0; if (one == 1) goto middle;
        for (i = 0; i < 5; i++) { sum += 100; middle: sum += i; } out_[0] = sum;";
    check("", into_loop, &[209]);
}

#[test]
fn labelled_jumps_leave_several_constructs() {
    let body = "int sum = 0;
        rows: for (int i = 0; i < 9; i++) {
            for (int j = 0; j < 9; j++) switch (i * one) {
                case 1: continue rows;
                case 3: if (j == 2) break rows;
                default: sum++;
            }
            sum += 100;
        }
        out_[0] = sum;
        found: { if (one == 1) break found; sum = 0; }
        out_[1] = sum;";
    check("", body, &[220, 220]);
}

#[test]
fn arguments_are_evaluated_in_order_and_copied_back() {
    let declarations = "int g = 1;
        int digits(int a, int b, int c) { return 100 * a + 10 * b + c; }
        int bump(inout int a, out int b) { a += 10; b = g; return g; }";
    let body = "int x = one, v[3] = int[](0, 0, 0), i = 0;
        out_[0] = digits(x, x++, x);
        out_[1] = bump(g, v[i++]); out_[2] = g; out_[3] = v[0] + 10 * i;";
    check(declarations, body, &[112, 1, 11, 11]);
}

#[test]
fn an_argument_is_read_at_its_turn_whatever_other_overloads_do_with_it() {
    let declarations = "int level = 1, levels[70];
        int raise() { level = levels[69] = 7; return 2; }
        int join(int tens, int ones) { return 10 * tens + ones; } void join(out vec2 pair, int x) {}
        int last(int all[70], int ones) { return 10 * all[69] + ones; } void last(out int a, int b) {}
        void add(inout int sum, int more) { sum += more; }";
    let body = "out_[0] = join(level, raise()); level = 1; out_[1] = join(level, one > 0 ? level++ : 0);
        levels[69] = 3; out_[2] = last(levels, raise()); level = 1; add(level, raise()); out_[3] = level;
        for (level = 1; join(level, raise()) == 12; level = 2) out_[4] += 1;";
    check(declarations, body, &[12, 11, 32, 3, 2]);
}

#[test]
fn long_and_specialized_arrays_are_copied_and_compared_whole() {
    let declarations = "layout(constant_id = 0) const int N = 3;
        struct S { bool flags[N]; int many[100]; };
        shared S a, b;";
    let body = "for (int i = 0; i < 100; i++) { a.many[i] = i; a.flags[i % N] = true; }
        b = a; out_[0] = int(a == b); b.many[99] += one; out_[1] = int(a == b); out_[2] = int(a.flags != b.flags);";
    check(declarations, body, &[1, 0, 0]);
}

#[test]
fn bit_functions_work_at_every_width() {
    let body = "int8_t b = int8_t(-3 * one); uint16_t s = uint16_t(6 * one); int64_t l = int64_t(40 * one) << 32;
        out_[0] = bitCount(b); out_[1] = findMSB(b); out_[2] = int(bitfieldReverse(s)); out_[3] = bitfieldExtract(b, 1, 3);
        out_[4] = int(findLSB(l)); out_[5] = int(findMSB(-l)); out_[6] = int(bitCount(l + 7)); out_[7] = int(findLSB(l - l));";
    check("", body, &[7, 1, 0x6000, -2, 35, 37, 5, -1]);
}

#[test]
fn a_literal_keeps_its_digits_as_a_double() {
    check(
        "const double TENTH = -0.1;",
        "out_[0] = int(TENTH == -0.1lf); out_[1] = int(float(one) * 0.1 == 0.1lf);",
        &[1, 0],
    );
}

#[test]
fn constants_that_are_equal_as_floats_are_equal_as_doubles() {
    let declarations = "const float TENTH = 0.1, ALL[2] = float[](0.5, TENTH);
        struct S { int i; mat2 m; }; const S HELD = S(1, mat2(0.1)); const vec3 V = vec3(1.0, vec2(0.1, 0.2));";
    let forms =
        ["TENTH", "ALL[1]", "HELD.m[1][1]", "V.zy.y", "abs(-TENTH)", "0.5 * V.z", "dvec3(V).y"];
    let tests =
        forms.iter().enumerate().map(|(at, it)| format!("out_[{at}] = int(limit == {it});"));
    check(declarations, &format!("double limit = 0.1; {}", tests.collect::<String>()), &[1; 7]);
    check(
        "",
        "out_[0] = int(double(floor(0.57 * 100.0))); out_[1] = int(float(0.1lf) == 0.1lf);",
        &[57, 0],
    );
}

#[test]
fn huge_constants_are_compared_without_visiting_each_element() {
    let pairs = (0..60).map(|at| {
        format!(
            "struct S{0} {{ S{at} a, b; }}; const S{0} s{0} = S{0}(s{at}, s{at}), z{0} = {{}};",
            at + 1
        )
    });
    let declarations = format!(
        "#extension GL_EXT_null_initializer : require
        const int zeros[2000000000][2000000000] = {{}}; struct S0 {{ int x; }}; const S0 s0 = S0(1); {}",
        pairs.collect::<String>()
    );
    let body = "out_[0] = int(zeros == zeros); out_[1] = int(zeros[7] != zeros[9]);
        out_[2] = int(s60 == s60); out_[3] = int(s60 == z60);";
    check(&declarations, body, &[1, 0, 1, 0]);
}

#[test]
fn the_workgroup_size_can_be_used_before_it_is_given() {
    let declarations =
        "int width() { return int(gl_WorkGroupSize.x); } layout(local_size_x = 3) in;";
    check(declarations, "out_[0] = width();", &[3]);
}

#[test]
fn a_known_choice_between_matrices_keeps_every_column() {
    let source = "#version 450
        layout(binding = 0) buffer Data { int out_[4]; };
        mat2 turn(bool is_turned) { return is_turned ? mat2(0, 1, 1, 0) : mat2(1); }
        dmat3x2 wide(bool is_first) { return is_first ? dmat3x2(2) : dmat3x2(1, 2, 3, 4, 5, 6); }
        void main() {
            out_ = int[](int((turn(true) * vec2(3, 5)).x), int(turn(false)[1].y), int(wide(false)[2].y), int(wide(true)[1].y));
        }";
    // From SPIR-V 1.4 on, glslc makes these choices with `OpSelect`.
    let Some(words) = raddle_testkit::glslc(source, "comp", "vulkan1.2") else { return };
    let mut shader = raddle::translate::Shader::from_words(&words).unwrap();
    shader.optimize();
    let words = shader.spirv().unwrap();
    raddle_testkit::validate(&words, "vulkan1.2");
    assert!(run(&words, &[0; 4]).is_none_or(|result| result == [5, 1, 6, 2]));
}

#[test]
fn folded_formulas_round_at_each_step() {
    // With more precision between the steps, none of these would be 0.
    let body = "float time = 1.0, period = 0.1;
        out_[0] = int(mod(1.0, 0.1) * 1000.0);
        out_[1] = int(mod(time, period) * 1000.0);
        out_[2] = int(mod(1.0hf, 0.2hf) * 1000.0hf);
        out_[3] = int(dot(vec2(4097.0, -1.0), vec2(4097.0, 16785408.0)));
        out_[4] = int(cross(vec3(4097.0, 4096.0, 0.0), vec3(4098.0, 4097.0, 0.0)).z);
        out_[5] = int(determinant(mat2(4097.0, 4096.0, 4098.0, 4097.0)));
        out_[6] = int((mat2(4097.0, 0.0, -1.0, 0.0) * vec2(4097.0, 16785408.0)).x);
        out_[7] = int(mix(16777216.0, 0.0, 1e-8) - 16777216.0);
        out_[8] = int(packUnorm4x8(vec4(0.5 / 255.0, 0.0, 0.0, 0.0)));";
    check("", body, &[0; 9]);
}

#[test]
fn a_specialization_constant_narrows_to_a_type_that_is_only_stored() {
    let source = "#version 450
        #extension GL_EXT_shader_8bit_storage : require
        #extension GL_EXT_shader_16bit_storage : require
        layout(constant_id = 0) const uint n = 0x12348567u;
        layout(binding = 0) buffer Data { uint16_t halves[2]; u8vec4 bytes; };
        void main() { halves[0] = uint16_t(n); bytes = u8vec4(uvec4(n, n >> 8, 3, 4)); }";
    for (minor, optimizes) in [(1, false), (1, true), (3, false)] {
        let words = build(&Compiler::new().vulkan(minor).optimize(optimizes), "a.comp", source);
        let Some(result) = run(&words, &[0, 0]) else { return };
        assert_eq!(result, [0x8567, 0x0403_8567]);
    }
}
