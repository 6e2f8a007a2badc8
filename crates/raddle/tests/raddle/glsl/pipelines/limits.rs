//! Large and damaged modules.

use raddle::glsl::{Error, Included, Module};

use raddle_testkit::seeds;

use super::super::compiler;
use super::{assert_fails, examples, module, read};

/// A root that imports `m0`, where `text` gives the module with each number.
fn generated(text: impl Fn(usize) -> String + Send + Sync + 'static) -> Result<Module, Error> {
    let includer = move |request: &raddle::glsl::Include| {
        let number = request.name.trim_matches(|it: char| !it.is_ascii_digit()).parse().unwrap();
        Ok(Included { name: request.name.into(), text: text(number) })
    };
    read(&compiler().includer(includer), "import m0; @vertex void main() { gl_PointSize = f(); }")
}

#[test]
fn imports_have_a_depth_and_a_count() {
    const BASE: &str = "virtual float f() { return 0.0; }";
    let chain = |depth| {
        generated(move |it| {
            if it == depth {
                BASE.into()
            } else {
                format!("import m{0}; import m{0}; override float f() {{ return {it}.0; }}", it + 1)
            }
        })
    };
    chain(190).unwrap().compile().unwrap();
    assert_fails(chain(usize::MAX), &["nested more than 200 deep"]);
    let wide = |count| {
        generated(move |it| {
            if it == 0 {
                (1..count).map(|it| format!("import m{it};")).collect::<String>() + BASE
            } else {
                String::new()
            }
        })
    };
    wide(1024).unwrap().compile().unwrap();
    assert_fails(wide(1025), &["at most 1024"]);
}

#[test]
fn long_chains_and_types_that_double_are_no_trouble() {
    let repeat = |count, part: fn(usize) -> String| (0..count).map(part).collect::<String>();
    let calls = repeat(3000, |it| {
        format!("float f{}(float x) {{ return f{it}(x); }} float k = {it}.0;", it + 1)
    });
    let types = repeat(100, |it| format!("struct S{} {{ S{it} a, b; }};", it + 1));
    let source = format!(
        "float f0(float x) {{ return x; }} {calls} @vertex in float a; void main() {{ out float b = f3000(a); }} @fragment void main() {{}}"
    );
    assert_eq!(super::interfaces(&module(&source)), ["vert:", "frag:"]);
    let source = format!(
        "@vertex struct S0 {{ float x; }}; {types} out S100 s; void main() {{}} @fragment void main() {{ s; }}"
    );
    module(&source).compile().unwrap();
}

#[test]
fn damaged_modules_are_refused_or_valid() {
    let sources = examples::NAMES.map(examples::source);
    for seed in seeds(600) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let source = rng.choice(&sources).unwrap();
        let is_word = |it: char| it.is_alphanumeric() || it == '_';
        let mut pieces: Vec<_> = match seed % 3 {
            0 => source.split_inclusive('\n').collect(),
            _ => source
                .as_bytes()
                .chunk_by(|&a, &b| is_word(a.into()) == is_word(b.into()))
                .map(|it| str::from_utf8(it).unwrap())
                .collect(),
        };
        // Words and what lies between them take turns.
        let (target, like) =
            (rng.usize(..pieces.len() / 2) * 2 + 1, rng.usize(..pieces.len() / 2) * 2 + 1);
        pieces[target] = if seed % 4 == 0 { "" } else { pieces[like] };
        let (source, compiler) =
            (pieces.concat(), examples::compiler(|it| it).optimize(seed % 2 == 0));
        let build = || {
            compiler
                .module("a", &source)
                .and_then(|it| if seed % 5 < 2 { it.freeze() } else { it }.compile())
        };
        let built = std::panic::catch_unwind(std::panic::AssertUnwindSafe(build))
            .unwrap_or_else(|_| panic!("seed {seed}:\n{source}"));
        for (_, words) in built.into_iter().flat_map(|it| it.output).filter(|_| seed % 4 == 1) {
            raddle_testkit::validate(&words, "vulkan1.3");
        }
    }
}
