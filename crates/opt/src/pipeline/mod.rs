//! Passes as named rows, pipelines as lists of rows, and the runner for both.
//!
//! A pipeline works on a [`Subject`], which is some IR together with what its passes need to know.
//! The lists for shaders are in [`shader`], and those for pixel kernels in [`kernel`]. A back end
//! with passes of its own has a `passes.rs` with its own subject and lists.
//!
//! ```
//! use raddle_opt::pipeline::{Subject, shader::Shader};
//!
//! let text = "function f0 -> i32 {\nstart:\n %sum: i32 = iadd 2, 3\n return %sum\n}";
//! let mut shader = Shader::new(raddle_ir::text::parse(text).unwrap());
//! Shader::find("simplify").unwrap().apply(&mut shader);
//! assert!(shader.module.to_string().contains("return 5"));
//! ```
//!
//! With debug assertions, and so in every test, the runner verifies the IR after each pass and
//! panics with the name of the pass that broke it. In any build, [`observe`] shows each stage.

pub mod kernel;
mod observer;
pub mod shader;

use std::convert::Infallible;

use raddle_ir::{Module, verify};

pub use observer::{Snapshot, announce, observe};

/// What a pipeline works on.
pub trait Subject: Sized + 'static {
    /// Why a pass may refuse it.
    type Error;

    /// Its pipelines, and any pass that is in none of them. Names are looked up here.
    const STEPS: &'static [Step<Self>];

    /// The IR as it is now.
    fn module(&self) -> &Module;

    /// Checks what a pass may have changed.
    fn verify(&self) -> Result<(), verify::Error> {
        verify::verify(self.module())
    }

    /// The pass or pipeline with this name.
    fn find(name: &str) -> Option<&'static Step<Self>> {
        all_steps(Self::STEPS).into_iter().find(|step| step.name() == Some(name))
    }

    /// The name of each pass, in the order of their first use.
    fn pass_names() -> Vec<&'static str> {
        let mut names = Vec::new();
        for step in all_steps(Self::STEPS) {
            if let Step::Pass(name, _) = *step
                && !names.contains(&name)
            {
                names.push(name);
            }
        }
        names
    }
}

/// A row of a pipeline.
pub enum Step<S: Subject> {
    /// A pass and its name. [`pass`], [`reporting_pass`] and [`fallible_pass`] make these.
    Pass(&'static str, Action<S>),
    /// A pipeline and its name. The steps run in order.
    Pipeline(&'static str, &'static [Self]),
    /// Notes facts for later passes, and changes no IR.
    Analyze(fn(&mut S)),
    /// Runs the steps only if the condition holds.
    If(fn(&S) -> bool, &'static [Self]),
    /// Runs a [`reporting_pass`], and then the first list if it changed something, or else the second.
    IfChanged(&'static Self, &'static [Self], &'static [Self]),
    /// Runs the steps at most so many times, until none of them reports a change.
    Repeat(usize, &'static [Self]),
    /// Runs the steps on one part of the subject after another. The function selects the part with
    /// the given number, or returns false and selects the whole again if there is no such part.
    ForEach(fn(&mut S, usize) -> bool, &'static [Self]),
}

/// The code of a pass.
pub enum Action<S: Subject> {
    /// See [`pass`].
    Plain(fn(&mut S)),
    /// See [`reporting_pass`].
    Reporting(fn(&mut S) -> bool),
    /// See [`fallible_pass`].
    Fallible(fn(&mut S) -> Result<(), S::Error>),
}

/// The row of an ordinary pass.
pub const fn pass<S: Subject>(name: &'static str, run: fn(&mut S)) -> Step<S> {
    Step::Pass(name, Action::Plain(run))
}

/// The row of a pass that returns whether it changed anything.
pub const fn reporting_pass<S: Subject>(name: &'static str, run: fn(&mut S) -> bool) -> Step<S> {
    Step::Pass(name, Action::Reporting(run))
}

/// The row of a pass that may refuse its input.
pub const fn fallible_pass<S: Subject>(
    name: &'static str,
    run: fn(&mut S) -> Result<(), S::Error>,
) -> Step<S> {
    Step::Pass(name, Action::Fallible(run))
}

impl<S: Subject> Step<S> {
    /// The name of a pass or pipeline.
    pub fn name(&self) -> Option<&'static str> {
        match *self {
            Self::Pass(name, _) | Self::Pipeline(name, _) => Some(name),
            _ => None,
        }
    }

    /// Runs it on `subject`.
    ///
    /// # Panics
    /// With debug assertions, if the IR is invalid at the start or after a pass.
    pub fn try_apply(&self, subject: &mut S) -> Result<(), S::Error> {
        let name = self.name().unwrap_or("a pipeline");
        if cfg!(debug_assertions)
            && let Err(error) = subject.verify()
        {
            panic!("the input of `{name}` is broken: {error}\n{}", subject.module());
        }
        announce(Snapshot::INPUT, subject.module());
        self.run(subject).map(drop)
    }

    /// Like [`Self::try_apply`], for a subject whose passes cannot fail.
    pub fn apply(&self, subject: &mut S)
    where
        S: Subject<Error = Infallible>,
    {
        let Ok(()) = self.try_apply(subject);
    }

    /// Returns whether a change was reported.
    fn run(&self, subject: &mut S) -> Result<bool, S::Error> {
        let mut changed = false;
        match *self {
            Self::Pass(name, ref action) => {
                match action {
                    Action::Plain(run) => run(subject),
                    Action::Reporting(run) => changed = run(subject),
                    Action::Fallible(run) => run(subject)?,
                }
                announce(name, subject.module());
                if cfg!(debug_assertions)
                    && let Err(error) = subject.verify()
                {
                    panic!("the pass `{name}` broke the IR: {error}\n{}", subject.module());
                }
            }
            Self::Pipeline(_, steps) => changed = run_all(steps, subject)?,
            Self::Analyze(analyze) => analyze(subject),
            Self::If(condition, steps) => changed = condition(subject) && run_all(steps, subject)?,
            Self::IfChanged(first, if_changed, otherwise) => {
                changed = first.run(subject)?;
                run_all(if changed { if_changed } else { otherwise }, subject)?;
            }
            Self::Repeat(most_rounds, steps) => {
                for _ in 0..most_rounds {
                    if !run_all(steps, subject)? {
                        break;
                    }
                    changed = true;
                }
            }
            Self::ForEach(select, steps) => {
                for part in 0.. {
                    if !select(subject, part) {
                        break;
                    }
                    changed |= run_all(steps, subject)?;
                }
            }
        }
        Ok(changed)
    }
}

fn run_all<S: Subject>(steps: &[Step<S>], subject: &mut S) -> Result<bool, S::Error> {
    let mut changed = false;
    for step in steps {
        changed |= step.run(subject)?;
    }
    Ok(changed)
}

/// The steps and all steps within them, in the order in which they are written.
fn all_steps<S: Subject>(steps: &'static [Step<S>]) -> Vec<&'static Step<S>> {
    let mut pending: Vec<_> = steps.iter().rev().collect();
    let mut all = Vec::new();
    while let Some(step) = pending.pop() {
        all.push(step);
        match *step {
            Step::Pass(..) | Step::Analyze(_) => {}
            Step::Pipeline(_, inner)
            | Step::If(_, inner)
            | Step::Repeat(_, inner)
            | Step::ForEach(_, inner) => pending.extend(inner.iter().rev()),
            Step::IfChanged(first, if_changed, otherwise) => {
                pending.extend(if_changed.iter().chain(otherwise).rev().chain([first]));
            }
        }
    }
    all
}
