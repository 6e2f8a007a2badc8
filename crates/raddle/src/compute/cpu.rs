//! Runs a [`Program`] on the CPU, as machine code or on the interpreter.

use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock, Mutex};

use raddle_ir::dispatch::{Refusal, Sampling};
use raddle_ir::order::sort_by_key;
use raddle_jit::{CpuShader, Machine};

use super::{Bindings, CpuTarget, Error, Kind, Problem, Program};
use crate::cache::lock;
use crate::{compile, threads};

/// The number of cores, which takes several system calls to find.
static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get));

/// A [`Program`] compiled for the CPU. Many threads may dispatch it at once.
pub struct CpuProgram {
    program: Program,
    /// What the code is made for, unless the interpreter was asked for.
    machine: Option<Machine>,
    /// The code for each combination of image formats and samplers that has been bound.
    variants: Mutex<Vec<(Sampling, Arc<Code>)>>,
    threads: Option<NonZeroUsize>,
}

enum Code {
    Native(Box<CpuShader>),
    /// With the reason, if machine code was asked for.
    Interpreted(Box<raddle_interpreter::Shader>, Option<Refusal>),
}

impl CpuProgram {
    /// Compiles `program` for the target that `RADDLE_CPU` names, or else for the best.
    pub fn new(program: &Program) -> Result<Self, Error> {
        let target = CpuTarget::from_env().map_err(|error| Error::Device(error.to_string()))?;
        Self::with_target(program, target)
    }

    /// Compiles `program` for `target`. The code of a shader with images depends on their formats and
    /// samplers, so that is made at the first dispatch with each, or by [`Self::prepare`].
    pub fn with_target(program: &Program, target: CpuTarget) -> Result<Self, Error> {
        if !target.is_supported() {
            return Err(Error::Device(format!("this processor cannot run {target} code")));
        }
        let (machine, variants) = (Machine::of(target), Mutex::default());
        let this = Self { program: program.clone(), machine, variants, threads: None };
        let mut used = program.descriptors().iter().filter(|descriptor| descriptor.is_used);
        if machine.is_none()
            || used.all(|descriptor| matches!(descriptor.kind, Kind::Buffer { .. }))
        {
            this.prepare(&Bindings::new())?;
        }
        Ok(this)
    }

    /// Limits each dispatch to so many threads, the caller's included. The default is one for each
    /// core, and the interpreter always uses only the caller's.
    #[must_use]
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// The program that it was compiled from.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Compiles ahead what a dispatch with these image formats and samplers would.
    pub fn prepare(&self, bindings: &Bindings<'_>) -> Result<(), Error> {
        self.code(bindings).map(drop)
    }

    /// Why code that has been compiled is interpreted, although machine code was asked for.
    pub fn fallback_reason(&self) -> Option<String> {
        lock(&self.variants).iter().find_map(|(_, code)| match &**code {
            Code::Interpreted(_, Some(refusal)) => Some(no_code_for(refusal)),
            _ => None,
        })
    }

    /// The machine code for these image formats and samplers, as text. It is an error if there is none.
    pub fn listing(&self, bindings: &Bindings<'_>) -> Result<String, Error> {
        match &*self.code(bindings)? {
            Code::Native(code) => Ok(code.listing()),
            Code::Interpreted(_, Some(refusal)) => {
                Err(Error::Refused(self.program.problem(refusal.line, no_code_for(refusal))))
            }
            Code::Interpreted(_, None) => {
                Err(Error::Device("the interpreter has no machine code".into()))
            }
        }
    }

    /// Runs so many workgroups along each axis, and returns when all have finished.
    pub fn dispatch(&self, groups: [u32; 3], bindings: &mut Bindings<'_>) -> Result<(), Error> {
        self.program.validate(groups, bindings)?;
        let code = self.code(bindings)?;
        let result = bindings.lend(groups, |dispatch, print| match &*code {
            Code::Native(code) => {
                let threads = self.threads.map_or_else(|| *CORES, NonZeroUsize::get);
                code.run(dispatch, threads, &|count, work| threads::share(count - 1, work), print)
            }
            Code::Interpreted(shader, _) => shader.run(dispatch, &mut { print }),
        });
        result.map_err(|jumps| Error::TooManyJumps(self.program.too_many_jumps(jumps)))
    }

    fn code(&self, bindings: &Bindings<'_>) -> Result<Arc<Code>, Error> {
        let sampling =
            if self.machine.is_some() { self.sampling(bindings) } else { Sampling::default() };
        // The lock is held while compiling, so that threads which start together compile only once.
        let mut variants = lock(&self.variants);
        if let Some((_, code)) = variants.iter().find(|variant| variant.0 == sampling) {
            return Ok(code.clone());
        }
        let code = Arc::new(compile::Error::catch(|| self.compile(&sampling))?);
        variants.push((sampling, code.clone()));
        Ok(code)
    }

    fn compile(&self, sampling: &Sampling) -> Result<Code, Error> {
        let (module, settings) = (self.program.shader().module(), self.program.settings());
        match self
            .machine
            .map(|machine| CpuShader::compile(module, settings, sampling, machine))
            .transpose()
        {
            Ok(Some(code)) => Ok(Code::Native(code.into())),
            outcome => Ok(Code::Interpreted(self.program.interpreter()?.into(), outcome.err())),
        }
    }

    /// The sampling of `bindings`, in one form for all that need the same code.
    fn sampling(&self, bindings: &Bindings<'_>) -> Sampling {
        let Sampling { mut formats, mut samplers } = bindings.dispatch.sampling();
        let is_used = |slot| self.program.descriptor(slot).is_some_and(|it| it.is_used);
        formats.retain(|&(slot, _)| is_used(slot));
        samplers.retain(|&(slot, sampler)| is_used(slot) && sampler != Default::default());
        sort_by_key(&mut formats, |format| format.0);
        sort_by_key(&mut samplers, |sampler| sampler.0);
        Sampling { formats, samplers }
    }
}

fn no_code_for(refusal: &Refusal) -> String {
    format!("no machine code can be made for {}", refusal.what)
}

impl Program {
    /// Runs a dispatch on the interpreter, and returns what it did that Vulkan leaves undefined: an
    /// access out of range, a read of uninitialized shared memory, a race on shared memory, or a
    /// barrier that only some invocations reach. A loop that passes the limit on jumps is the last
    /// problem in the list. The bindings get the results as usual.
    pub fn check(
        &self,
        groups: [u32; 3],
        bindings: &mut Bindings<'_>,
    ) -> Result<Vec<Problem>, Error> {
        self.validate(groups, bindings)?;
        let shader = self.interpreter()?;
        let report =
            bindings.lend(groups, |dispatch, print| shader.check(dispatch, &mut { print }));
        let findings = report.findings.iter().map(|finding| {
            let problem = self.problem(finding.line, finding.to_string());
            problem.with_note(
                self.shader().module(),
                finding.other_line(),
                "the other access is here",
            )
        });
        let unfinished = report.outcome.err().map(|jumps| self.too_many_jumps(jumps));
        Ok(findings.chain(unfinished).collect())
    }

    fn interpreter(&self) -> Result<raddle_interpreter::Shader, Error> {
        compile::Error::catch(|| {
            raddle_interpreter::Shader::new(self.shader().module(), self.settings())
                .map_err(|refusal| self.refused(refusal))
        })
    }
}
