//! Dispatches a compute shader as a `run:` line and the lines below it say.
//!
//! The `run:` line gives the buffer at binding 0 before and after. These lines may follow it:
//!
//! | Line | Meaning |
//! |---|---|
//! | `groups: 3 2` | The workgroups along each axis. By default there is one |
//! | `buffer 1: 1 2 -> 3 4` | The buffer at this binding. Without `->`, it is bound as read-only |
//! | `image 2: r8 2x1 u8 0 255` | Likewise an image, with its format and size |
//! | `sampler 2: nearest repeat` | A filter and what lies beyond the edges |
//! | `push: 7 0.5` | The push constants |
//! | `constant 0: 16` | The specialization constant with this id |
//! | `jumps: 100` | The limit on jumps |
//! | `prints: TEXT` | These lines together are what it prints, in any order |
//! | `finds: 12: TEXT` | These lines together are the findings of a checked run, with their source lines |
//! | `fails: TEXT` | On the CPU, it ends in an error that has this |
//! | `undefined: WHAT` | The result rests on something that only the CPU defines |
//!
//! A value is an `f32` if it has a decimal point, and otherwise an `i32`, unless a type such as `u8` or
//! `f64` stands earlier in its list. `@1+8` is a reference to byte 8 of buffer 1. Memory is as long as its
//! result, and is zero where no value is given.
//!
//! The shader runs on the interpreter and on each native target. Unless a line says that it finds, fails
//! or is undefined, it also runs on Vulkan, and after `-O`. Except in a `test run`, the CPU may refuse it.

use std::sync::{Mutex, OnceLock};

use raddle::compute::{
    Bindings, CpuProgram, CpuTarget, Error, Filter, Format, Gpu, GpuProgram, Options, Pointer,
    Problem, Program, Sampler, Texels, Wrap,
};
use raddle_ir::spirv::ImageFormat;
use raddle_testkit::{to_bytes, to_words};

use crate::values::{Memory, Run};

/// The first words of the lines that add to a `run:` line.
pub(crate) const KEYS: [&str; 11] = [
    "groups",
    "buffer",
    "image",
    "sampler",
    "push",
    "constant",
    "jumps",
    "prints",
    "finds",
    "fails",
    "undefined",
];

impl Run {
    /// Whether Vulkan defines its result.
    pub(crate) fn is_portable(&self) -> bool {
        self.lines.iter().all(|(key, _)| !matches!(&**key, "finds" | "fails" | "undefined"))
    }

    fn texts(&self, key: &str) -> Vec<&str> {
        self.lines.iter().filter(|line| line.0 == key).map(|line| &*line.1).collect()
    }
}

/// Runs a module on each back end. `name` says what made it.
pub(crate) fn run(words: &[u32], run: &Run, name: &str) -> Result<(), String> {
    let setup = Setup::parse(run)?;
    let program = Program::from_spirv(&to_bytes(words), &setup.options);
    for target in [CpuTarget::Interpreter].into_iter().chain(raddle_testkit::targets()) {
        let mut is_refused = matches!(program, Err(Error::Refused(_)));
        let outcome = setup.dispatch(&program, &mut |program, bindings| {
            let compiled = CpuProgram::with_target(program, target);
            let result = compiled.and_then(|compiled| compiled.dispatch(setup.groups, bindings));
            result.inspect_err(|error| is_refused = matches!(error, Error::Refused(_)))
        });
        if !(is_refused && run.may_be_refused) {
            setup.judge(outcome, &format!("{name} on {target}"))?;
        }
    }
    if !run.is_portable() {
        return Ok(());
    }

    // The library guards a shader before Vulkan gets it. Where it can, the driver gets the module itself.
    let outcome = match &setup.resources[..] {
        [only] if run.lines.is_empty() => {
            let found = raddle_testkit::compute(words, &to_words(&only.given.bytes));
            found.map(|found| Ok(Outcome { contents: vec![to_bytes(&found)], printed: Vec::new() }))
        }
        _ => gpu().map(|gpu| {
            setup.dispatch(&program, &mut |program, bindings| {
                GpuProgram::new(program, gpu)?.dispatch(setup.groups, bindings)
            })
        }),
    };
    outcome.map_or(Ok(()), |outcome| setup.judge(outcome, &format!("{name} on Vulkan")))
}

/// Has the interpreter check a module that has source lines.
pub(crate) fn check(words: &[u32], run: &Run) -> Result<(), String> {
    if !run.texts("fails").is_empty() {
        return Ok(());
    }
    let setup = Setup::parse(run)?;
    let mut problems = Vec::new();
    let program = Program::from_spirv(&to_bytes(words), &setup.options);
    let outcome = setup.dispatch(&program, &mut |program, bindings| {
        program.check(setup.groups, bindings).map(|found| problems = found)
    });
    setup.judge(outcome, "a checked run")?;
    let with_line = |problem: &Problem| match &problem.place {
        Some(place) => format!("{}: {}", place.line, problem.text),
        None => problem.text.clone(),
    };
    compare_lines(
        "a checked run finds",
        problems.iter().map(with_line).collect(),
        &run.texts("finds"),
    )
}

fn gpu() -> Option<&'static Gpu> {
    static GPU: OnceLock<Option<Gpu>> = OnceLock::new();
    // The tests' own device reports it if there is none.
    raddle_testkit::gpu()?;
    GPU.get_or_init(|| Gpu::open_for_shaders(None).ok()).as_ref()
}

fn compare_lines(what: &str, found: Vec<String>, expected: &[&str]) -> Result<(), String> {
    match found == expected {
        true => Ok(()),
        false => Err(format!(
            "{what}\n    {}\nand not\n    {}",
            found.join("\n    "),
            expected.join("\n    ")
        )),
    }
}

/// All that the lines of a run say.
struct Setup<'a> {
    run: &'a Run,
    options: Options,
    groups: [u32; 3],
    resources: Vec<Resource>,
    samplers: Vec<(u32, Sampler)>,
    push: Memory,
}

struct Resource {
    binding: u32,
    texels: Option<Texels>,
    given: Memory,
    /// It is `None` if the resource is read-only.
    expected: Option<Memory>,
}

/// What a dispatch left behind.
struct Outcome {
    contents: Vec<Vec<u8>>,
    printed: Vec<String>,
}

impl<'a> Setup<'a> {
    fn parse(run: &'a Run) -> Result<Self, String> {
        let (options, resources, samplers, push) = Default::default();
        let mut setup = Self { run, options, groups: [1; 3], resources, samplers, push };
        if !run.expected.is_empty() {
            setup.bind(0, None, &format!("{} -> {}", run.given, run.expected))?;
        }
        for (key, text) in &run.lines {
            let malformed = || format!("`{key}: {text}` is malformed");
            let (word, number) = key.split_once(' ').unwrap_or((key, ""));
            match (word, number.parse()) {
                ("buffer", Ok(binding)) => setup.bind(binding, None, text)?,
                ("image", Ok(binding)) => {
                    let (texels, values) = parse_texels(text).ok_or_else(malformed)?;
                    setup.bind(binding, Some(texels), values)?;
                }
                ("sampler", Ok(binding)) => {
                    setup.samplers.push((binding, parse_sampler(text).ok_or_else(malformed)?));
                }
                ("constant", Ok(_)) => {
                    let value = text.parse().map_err(|_| malformed())?;
                    setup.options.constants.push((number.into(), value));
                }
                ("groups", Err(_)) => setup.groups = parse_size(text, ' ').ok_or_else(malformed)?,
                ("push", Err(_)) => setup.push = Memory::parse(text)?,
                ("jumps", Err(_)) => {
                    setup.options.max_jumps = text.parse().map_err(|_| malformed())?
                }
                ("prints" | "finds" | "fails" | "undefined", Err(_)) => {}
                _ => return Err(malformed()),
            }
        }
        Ok(setup)
    }

    fn bind(&mut self, binding: u32, texels: Option<Texels>, text: &str) -> Result<(), String> {
        let (given, expected) = text.split_once("->").map_or((text, None), |it| (it.0, Some(it.1)));
        let (mut given, expected) =
            (Memory::parse(given)?, expected.map(Memory::parse).transpose()?);
        if let Some(expected) = &expected {
            if given.bytes.len() > expected.bytes.len() {
                return Err(format!("the result of `{text}` is shorter than its buffer"));
            }
            given.bytes.resize(expected.bytes.len(), 0);
        }
        self.resources.push(Resource { binding, texels, given, expected });
        Ok(())
    }

    fn dispatch(
        &self,
        program: &Result<Program, Error>,
        run: &mut dyn FnMut(&Program, &mut Bindings<'_>) -> Result<(), Error>,
    ) -> Result<Outcome, String> {
        let program = program.as_ref().map_err(Error::to_string)?;
        let mut contents: Vec<_> = self.resources.iter().map(|it| it.given.bytes.clone()).collect();
        let printed = Mutex::new(Vec::new());
        let print = |text: &str| printed.lock().expect("nothing panics").push(text.trim().into());

        let mut bindings = Bindings::new().print(&print).push(&self.push.bytes);
        for &(offset, target) in &self.push.references {
            bindings = bindings.address(Pointer::Push(offset), target);
        }
        for &(binding, sampler) in &self.samplers {
            bindings = bindings.sampler(binding, sampler);
        }
        for (resource, bytes) in self.resources.iter().zip(&mut contents) {
            let binding = resource.binding;
            bindings = match (resource.texels, resource.expected.is_some()) {
                (None, false) => bindings.buffer(binding, bytes),
                (None, true) => bindings.buffer_mut(binding, bytes),
                (Some(texels), false) => bindings.image(binding, bytes, texels),
                (Some(texels), true) => bindings.image_mut(binding, bytes, texels),
            };
            for &(offset, target) in &resource.given.references {
                bindings = bindings.address(Pointer::Buffer(binding.into(), offset), target);
            }
        }
        run(program, &mut bindings).map_err(|error| error.to_string())?;
        Ok(Outcome { contents, printed: printed.into_inner().expect("nothing panics") })
    }

    fn judge(&self, outcome: Result<Outcome, String>, runner: &str) -> Result<(), String> {
        let Outcome { contents, mut printed } = match (outcome, self.run.texts("fails").first()) {
            (Ok(outcome), None) => outcome,
            (Err(error), Some(expected)) if error.contains(expected) => return Ok(()),
            (Err(error), _) => return Err(format!("{runner} fails:\n{error}")),
            (Ok(_), Some(_)) => return Err(format!("{runner} does not fail")),
        };
        for (resource, found) in self.resources.iter().zip(contents) {
            let expected = resource.expected.as_ref().unwrap_or(&resource.given);
            if found != expected.bytes {
                let what = format!("at binding {}, {runner} gives", resource.binding);
                let (given, found) = (&self.run.given, expected.show(&found));
                return Err(format!(
                    "for `{given}` {what}\n    {found}\nand not\n    {}",
                    expected.show(&expected.bytes)
                ));
            }
        }
        let mut expected = self.run.texts("prints");
        expected.sort();
        printed.sort();
        compare_lines(&format!("{runner} prints"), printed, &expected)
    }
}

fn parse_size(text: &str, separator: char) -> Option<[u32; 3]> {
    let mut size = [1; 3];
    for (axis, number) in text.split(separator).enumerate() {
        *size.get_mut(axis)? = number.parse().ok()?;
    }
    Some(size)
}

/// Reads a format and a size, and returns the values after them too.
fn parse_texels(text: &str) -> Option<(Texels, &str)> {
    let (name, rest) = text.split_once(' ')?;
    let (size, values) = rest.split_once(' ')?;
    let declared = (0..).map_while(ImageFormat::from_u32).filter_map(Format::declared);
    let format = declared.into_iter().find(|format| format.to_string() == name)?;
    Some((Texels { size: parse_size(size, 'x')?, format }, values))
}

fn parse_sampler(text: &str) -> Option<Sampler> {
    let (filter, wrap) = text.split_once(' ')?;
    let is_named =
        |value: &dyn std::fmt::Debug, name| format!("{value:?}").eq_ignore_ascii_case(name);
    Some(Sampler {
        filter: [Filter::Linear, Filter::Nearest].into_iter().find(|it| is_named(it, filter))?,
        wrap: [Wrap::Clamp, Wrap::Repeat, Wrap::Mirror]
            .into_iter()
            .find(|it| is_named(it, wrap))?,
    })
}
