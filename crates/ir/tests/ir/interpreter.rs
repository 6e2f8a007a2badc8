use raddle_ir::interpreter::Program;
use raddle_ir::kernel::Trap;

fn run(text: &str, args: &[u64]) -> Result<Option<u64>, Trap> {
    let module = crate::parse(text);
    raddle_ir::verify::verify(&module).unwrap();
    let program = Program::new(&module, module.functions.values().next().unwrap()).unwrap();
    program.machine().run(args, &mut |_, _| 0)
}

#[test]
fn arguments_are_copied_in_parallel() {
    let fibonacci = "function f0 -> i32 {
        start(%n: i32):
            %negative: bool = slt %n, 0
            trap.7 %negative
            jump head(0, 1, %n)
        head(%a: i32, %b: i32, %left: i32):
            %sum: i32 = iadd %a, %b
            %next: i32 = isub %left, 1
            switch %left, 0: done, default: head(%b, %sum, %next)
        done:
            return %a
        }";
    assert_eq!(run(fibonacci, &[10]), Ok(Some(55)));
    assert_eq!(run(fibonacci, &[0xffff_ffff]), Err(Trap(7)));
}

#[test]
fn arithmetic_at_its_edges() {
    for (ty, operation, expected) in [
        ("f32", "fmin NaN, 2.0", "2.0"),
        ("f32", "fmax 0.0, -0.0", "-0.0"),
        ("f32", "fma 4097.0, 4097.0, -16785408.0", "1.0"),
        ("f32", "round_even 2.5", "2.0"),
        ("f32", "exponent 1e-45", "-149.0"),
        ("f32", "mantissa -7.0", "0.875"),
        ("f32", "scale 1.5, -149.0", "3e-45"),
        ("f32", "utof 4294967295:u32", "4294967296.0"),
        ("f16", "fconvert 2049.0000001:f64", "2050.0:f16"),
        ("f16", "fconvert 65520.0", "inf:f16"),
        ("i32", "ftos_sat 3e9", "2147483647"),
        ("i32", "ftos_sat NaN", "0"),
        ("i32", "smod -7, 3", "2"),
        ("i32", "srem -7, 3", "-1"),
        ("i8", "sshr -128:i8, 7", "-1:i8"),
        ("u64", "sconvert -1:i16", "18446744073709551615:u64"),
        ("bool", "fne NaN, NaN", "true"),
        ("bool", "ult 1, -1", "true"),
    ] {
        let returning = |body: &str| run(&format!("function f0 -> {ty} {{\nb:\n{body}\n}}"), &[]);
        let got = returning(&format!("%r: {ty} = {operation}\n return %r"));
        assert_eq!(got, returning(&format!("return {expected}")), "{operation}");
    }
}
