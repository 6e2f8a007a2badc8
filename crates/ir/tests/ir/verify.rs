use raddle_ir::verify::verify;

#[test]
fn each_broken_rule_is_named() {
    for (body, message) in [
        ("%y: f32 = fadd %x, 1\n return %y", "fadd does not take (f32, i32) to f32"),
        ("%y: f32 = fadd %y, %x\n return %y", "does not dominate"),
        ("branch %c, a, z\n a:\n %y: f32 = fneg %x\n jump z\n z:\n return %y", "does not dominate"),
        ("jump z(%c)\n z(%y: f32):\n return %y", "do not match the parameters"),
        ("jump start(%x, %c)", "is the entry"),
        ("branch %x, z, z\n z:\n return %x", "is not a bool"),
        ("switch 1, 2: z, 2: z, default: z\n z:\n return %x", "distinct cases"),
        ("return %c", "wrong type"),
        ("%y: f32 = extract undef:f32x2, #2\n return %y", "extract does not take"),
        ("%y: f32x2 = shuffle undef:f32x2, undef:f32x2, #0, #4\n return %x", "shuffle does not"),
        ("%y: f32x2x2 = construct undef:f32x2\n return %x", "construct does not take"),
        ("%y: f32 = construct\n return %y", "construct does not take"),
        ("%y: f32 = cross %x, %x\n return %y", "cross does not take"),
        ("%y: f32 = fclamp %x, %x\n return %y", "fclamp does not take"),
        ("%y: f32 = determinant undef:f32x2x3\n return %y", "determinant does not take"),
        ("%y: f32x2 = matrix_times_vector undef:f32x2x3, undef:f32x2\n return %x", "does not"),
        ("%y: f32 = copy_logical %c\n return %y", "copy_logical does not take"),
        ("raw\n return %x", "raw does not take"),
        ("%y: void = emit_vertex\n memory_barrier %y, %y\n return %x", "no proper type"),
        ("exit sin", "does not end a block"),
        ("jump z(#1)\n z(%y: void):\n return %x", "cannot be `void`"),
        ("merge z\n jump z\n z:\n return %x", "does not suit"),
        (
            "merge z\n branch %c, a, z\n a:\n merge z\n branch %c, z, z\n z:\n return %x",
            "two headers",
        ),
    ] {
        let text = format!("function f0 -> f32 {{\nstart(%x: f32, %c: bool):\n{body}\n}}");
        let error = verify(&crate::parse(&text)).unwrap_err().to_string();
        assert!(error.contains(message), "{body}: {error}");
    }
}

#[test]
fn each_wrong_declaration_is_named() {
    let nested: String = (0..300).map(|it| format!("struct s{it} {{ s{} }}\n", it + 1)).collect();
    for (text, message) in [
        ("struct s0 { array<s0, _> }", "holds itself"),
        (&(nested + "struct s300 { f32 }"), "nest over 255"),
        ("struct s0 { void }\nglobal g0: ptr<Private, s0>", "cannot be part of a type"),
        ("const c0: f32 = 1.0\nglobal g0: ptr<Private, array<f32, c0>>", "not an integer"),
        ("const c0: i32 = iadd(c0, c0)", "depends on itself"),
        ("const c0: array<i32, c1> = null\nconst c1: i32 = 1", "on a later constant"),
        ("const c0: f32 = 1.0\nconst c1: f32x3 = composite(c0, c0)", "does not suit"),
        ("const c0: f32 = 1.0\nconst c1: i32 = iadd(c0, c0)", "does not suit"),
        ("const c0: i32 = 1 [UniformId 0]", "names a constant"),
        ("global g0: f32", "not a pointer"),
        ("global g0: ptr<Private, f32> [AlignmentId 9]", "not an integer"),
        ("const c0: i32 = 1\nglobal g0: ptr<Private, f32> = c0", "another type"),
        ("entry Vertex f0 \"\" [] ()\nfunction f0 -> i32 {\nb:\nreturn 1\n}", "returns nothing"),
    ] {
        let error = verify(&crate::parse(text)).unwrap_err().to_string();
        assert!(error.contains(message), "{text}: {error}");
    }
}
