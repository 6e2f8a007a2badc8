//! Runs a function of scalars on the scalar interpreter.

use raddle_ir::kernel::Trap;
use raddle_ir::{Block, Function, Module, Scalar};
use raddle_jit::scalar::Program;

use crate::values::{self, Run};

/// The first function of a module, ready to be called.
struct Callable {
    program: Program,
    parameters: Vec<Scalar>,
    result: Scalar,
}

impl Callable {
    fn new(module: &Module) -> Result<Self, String> {
        let function: &Function = module.functions.values().next().ok_or("there is no function")?;
        let parameters = function.blocks[Block::ENTRY].params.iter();
        let parameters: Option<_> =
            parameters.map(|&value| function[value].ty.as_scalar()).collect();
        let (Some(parameters), Some(result)) = (parameters, function.result.as_scalar()) else {
            return Err("only a function from scalars to a scalar can be called".into());
        };
        let program = Program::new(module, function).map_err(|error| error.to_string())?;
        Ok(Self { program, parameters, result })
    }

    fn arguments(&self, run: &Run) -> Result<Vec<u64>, String> {
        if values::words(&run.given).count() != self.parameters.len() {
            return Err(format!("`{}` is not a value for each parameter", run.given));
        }
        let words = values::words(&run.given).zip(&self.parameters);
        words.map(|(word, &scalar)| values::parse(word, scalar)).collect()
    }

    /// The result as a `run:` line would have it.
    fn call(&self, arguments: &[u64]) -> String {
        match self.program.machine().run(arguments, &mut |_, _| 0) {
            Ok(bits) => values::show(bits.expect("it has a result"), self.result),
            Err(Trap(code)) => format!("trap {code}"),
        }
    }
}

/// Checks that the module's first function gives what `runs` say.
pub(super) fn check_runs(module: &Module, runs: &[Run]) -> Result<(), String> {
    let callable = Callable::new(module)?;
    for run in runs {
        let found = callable.call(&callable.arguments(run)?);
        let expected = match run.expected.starts_with("trap ") {
            true => run.expected.clone(),
            false => values::show(values::parse(&run.expected, callable.result)?, callable.result),
        };
        if found != expected {
            return Err(run.mismatch("the interpreter", &found));
        }
    }
    Ok(())
}

/// What the module's first function gives, if the interpreter can run it. Its arguments are those of
/// `runs`, or else numbers at which passes tend to go wrong. The integers are small, as they may be
/// the trips of a loop.
pub(super) fn results(module: &Module, runs: &[Run]) -> Option<Vec<String>> {
    const CALLS: usize = 200;
    const FLOATS: [&str; 11] =
        ["0", "-0", "1", "-1", "0.1", "2.5", "7", "1e30", "1e-40", "inf", "NaN"];
    const INTEGERS: [&str; 10] = ["0", "1", "2", "3", "4", "7", "10", "100", "-1", "-9"];

    let callable = Callable::new(module).ok()?;
    if !runs.is_empty() {
        return runs
            .iter()
            .map(|run| Some(callable.call(&callable.arguments(run).ok()?)))
            .collect();
    }
    let mut rng = fastrand::Rng::with_seed(1);
    let mut pick = |&scalar: &Scalar| {
        let choices: &[&str] = match scalar {
            Scalar::Bool => &["false", "true"],
            _ if scalar.is_float() => &FLOATS,
            _ => &INTEGERS,
        };
        values::parse(choices[rng.usize(..choices.len())], scalar).expect("each is a number")
    };
    let call = |_| callable.call(&callable.parameters.iter().map(&mut pick).collect::<Vec<_>>());
    Some((0..CALLS).map(call).collect())
}
