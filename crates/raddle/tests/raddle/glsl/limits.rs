//! Large and damaged input: it compiles or is refused, on the 2 MiB stack of a test's thread.

use raddle::glsl::{Compiler, Included};
use raddle_testkit::{compute, seeds};

use super::{build, compiler, errors};

fn in_main(declarations: &str, body: &str) -> String {
    format!(
        "#version 450\nlayout(binding = 0) buffer B {{ int x; int a[]; }};\n{declarations}\nvoid main() {{ {body} }}"
    )
}

/// Each way of nesting, to this depth.
fn nested(depth: usize) -> Vec<String> {
    let wrap =
        |open: &str, inner: &str, close: &str| open.repeat(depth) + inner + &close.repeat(depth);
    let structs: String =
        (0..depth).map(|it| format!("struct S{} {{ S{it} m; }};", it + 1)).collect();
    vec![
        in_main("", &format!("x = {};", wrap("(", "x", ")"))),
        in_main("", &format!("x = {};", wrap("a[", "x", "]"))),
        in_main("", &format!("x = {};", wrap("abs(", "x", ")"))),
        in_main("int f(int y) { return y; }", &format!("x = {};", wrap("f(", "x", ")"))),
        in_main("", &format!("x = {};", wrap("x > 0 ? a[x] : ", "x", ""))),
        in_main("", &format!("x = {};", wrap("~", "x", ""))),
        in_main("", &format!("x = x{};", ".x".repeat(depth))),
        in_main("", &wrap("{", "x++;", "}")),
        in_main("", &wrap("if (x > 0) ", "x++;", "")),
        in_main("", &wrap("while (x > 0) ", "x--;", "")),
        in_main("#define F(y) y", &format!("x = {};", wrap("F(", "x", ")"))),
        in_main(&format!("#if {}\n#endif", wrap("(", "1", ")")), ""),
        in_main(&format!("int b{};", "[1]".repeat(depth)), "b = b;"),
        in_main(
            &format!(
                "struct S0 {{ bool m; }};{structs} layout(binding = 1) buffer C {{ S{depth} p, q; }};"
            ),
            "x = int(p == q);",
        ),
    ]
}

#[test]
fn nesting_works_to_its_limit_and_is_refused_beyond() {
    for source in nested(190) {
        for optimizes in [false, true] {
            compiler()
                .optimize(optimizes)
                .compile("a.comp", &source)
                .unwrap_or_else(|error| panic!("{error}"));
        }
    }
    for source in nested(20_000) {
        let error = &errors("a.comp", &source)[0];
        assert!(
            ["nested more than 200", "macros expand"].iter().any(|it| error.text.contains(it)),
            "{error}"
        );
    }
}

#[test]
fn chains_have_no_depth() {
    let sum = in_main("", &format!("x = {}x;", "x + a[1] * ".repeat(20_000)));
    let branches = |count| {
        in_main(
            "",
            &(0..count)
                .map(|it| format!("if (x == {it}) a[{it}] = 1; else "))
                .chain([";".into()])
                .collect::<String>(),
        )
    };
    let calls: String =
        (0..3000).map(|it| format!("int f{}() {{ return f{it}() + 1; }}", it + 1)).collect();
    let constants: String =
        (0..10_000).map(|it| format!("const int c{} = c{it} + 1;", it + 1)).collect();
    let specialized =
        in_main(&format!("layout(constant_id = 0) const int c0 = 1; {constants}"), "x = c10000;");
    for source in [
        sum,
        branches(1000),
        in_main(&format!("int f0() {{ return x; }} {calls}"), "x = f3000();"),
        specialized,
    ] {
        for optimizes in [false, true] {
            compiler()
                .optimize(optimizes)
                .compile("a.comp", &source)
                .unwrap_or_else(|error| panic!("{error}"));
        }
    }
    assert!(errors("a.comp", &branches(1100))[0].text.contains("at most 1023"));
}

#[test]
fn what_doubles_itself_is_refused() {
    let macros: String = (0..60).map(|it| format!("#define M{} M{it} M{it}\n", it + 1)).collect();
    assert!(
        errors("a.comp", &in_main(&format!("#define M0\n{macros}"), "M60"))[0]
            .text
            .contains("macros expand")
    );
    let twice = |it: &raddle::glsl::Include| {
        Ok(Included { name: it.name.into(), text: "#include \"a\"\n".repeat(2) })
    };
    let error =
        compiler().includer(twice).compile("a.comp", &in_main("#include \"a\"", "")).unwrap_err();
    assert!(error.to_string().contains("nested more than"));
}

#[test]
fn damaged_shaders_are_refused_or_give_valid_modules() {
    for seed in seeds(3000) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (name, source, _) = rng.choice(super::stages::SHADERS).unwrap();
        let mut words: Vec<_> = source
            .split_inclusive(|it: char| !it.is_alphanumeric() && it != '_')
            .flat_map(|it| {
                let (word, mark) = it.split_at(it.len() - 1);
                [word, mark]
            })
            .filter(|it| !it.is_empty())
            .collect();
        let is_word = |text: &str| text.starts_with(char::is_alphanumeric);
        let target = std::iter::repeat_with(|| rng.usize(..words.len()))
            .find(|&it| !words[it].trim().is_empty())
            .unwrap();
        let like = std::iter::repeat_with(|| words[rng.usize(..words.len())])
            .find(|it| is_word(it) == is_word(words[target]));
        words[target] = like.filter(|_| seed % 8 != 0).unwrap_or("");
        let (source, compiler) = (words.concat(), compiler().optimize(seed % 2 == 0));
        let compiled = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            compiler.compile(name, &source)
        }));
        // The operands of SPIR-V intrinsics are the shader's own business.
        if let Ok(compiled) = compiled.unwrap_or_else(|_| panic!("seed {seed}:\n{source}"))
            && !source.contains("spirv_")
        {
            raddle_testkit::validate(&compiled.output, "vulkan1.3");
        }
    }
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
    let body = "a[0] = int(zeros == zeros); a[1] = int(zeros[7] != zeros[9]);
        a[2] = int(s60 == s60); a[3] = int(s60 == z60);";
    let source = in_main(&declarations, body);
    for (minor, optimizes) in [(0, false), (1, true)] {
        let words = build(&Compiler::new().vulkan(minor).optimize(optimizes), "a.comp", &source);
        assert!(compute(&words, &[1; 5]).is_none_or(|result| result == [1, 1, 0, 1, 0]));
    }
}

#[test]
fn inlining_keeps_a_module_near_its_size() {
    for (steps, calls, levels) in [(12, 20, 2), (3, 4, 6), (40, 60, 1), (1, 2, 14)] {
        let step = "p = sin(p * 1.5 + p.yzx) + cos(p.zxy - 0.5);".repeat(steps);
        let mut source = format!(
            "#version 450\nlayout(location = 0) out vec3 pixel;\nvec3 f0(vec3 p) {{ {step} return p; }}\n"
        );
        for level in 0..levels {
            let calls = format!("p = f{level}(p);").repeat(calls);
            source += &format!("vec3 f{}(vec3 p) {{ {calls} return p; }}\n", level + 1);
        }
        source += &format!("void main() {{ pixel = f{levels}(gl_FragCoord.xyz); }}");
        let [plain, optimized] =
            [false, true].map(|it| build(&compiler().optimize(it), "a.frag", &source).len());
        assert!(optimized <= 3 * plain, "{plain} words become {optimized}\n{source}");
    }
}
