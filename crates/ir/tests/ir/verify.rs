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
