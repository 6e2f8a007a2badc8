//! Judges a shader by glslc's module of it. Each route must leave the same on a Vulkan device.

use std::collections::HashMap;
use std::path::Path;

use crate::case::Case;
use crate::route::{Builder, Fault, Input, ROUTES, Route, Tools, Verdict};
use crate::run::{Device, Runner};
use crate::{Announcer, Result, Suite};

pub(crate) struct GlslcSuite {
    pub(crate) device: Device,
    pub(crate) tools: Tools,
    pub(crate) announce: Announcer,
}

impl GlslcSuite {
    pub(crate) fn new(announce: Announcer) -> Result<Self> {
        Ok(Self { device: Device::open(false)?, tools: Tools::find()?, announce })
    }
}

impl Suite for GlslcSuite {
    fn generate(&self, seed: u64) -> Case {
        crate::generate::generate(seed)
    }

    fn routes(&self) -> Vec<String> {
        ROUTES.iter().map(|route| route.name.into()).collect()
    }

    fn check(&mut self, case: &Case, routes: &[usize], folder: &Path) -> Result<Vec<Verdict>> {
        let routes: Vec<_> = routes.iter().map(|&route| ROUTES[route]).collect();
        let builder = Builder { case, tools: &self.tools, folder };
        let [reference, foreign] = match builder.references()? {
            Ok(modules) => modules,
            Err(errors) => {
                let fault = Fault::Theirs(format!("glslc refuses the source: {errors}"));
                return Ok(vec![Err(fault); routes.len()]);
            }
        };
        let runner = Runner::new(&mut self.device, case)?;
        let run = |name: &str, words: &[u32]| {
            (self.announce)(Some(name));
            // SAFETY: spirv-val accepts the module, and the device checks the bounds of its buffers.
            let contents = unsafe { runner.run(words) };
            (self.announce)(None);
            contents.map_err(|error| Fault::Theirs(format!("the driver fails: {error}")))
        };
        let judged = reference.and_then(|words| match run("reference", &words)? {
            contents if case.has_misfolded(&contents) => {
                Err(Fault::Theirs("glslc folds a constant wrongly".into()))
            }
            contents => Ok((words, contents)),
        });
        // Without glslc's word, Raddle's routes must still be valid and agree with each other.
        let (mut verdicts, mut expected, agreement) = match judged {
            Ok((words, contents)) => (HashMap::from([(words, Ok(()))]), Some(contents), Ok(())),
            Err(fault) => (HashMap::new(), None, Err(fault)),
        };
        let mut judge = |name: &str, words: &[u32]| -> Verdict {
            let compare = || {
                let found = run(name, words)?;
                let difference =
                    case.difference(&found, expected.get_or_insert_with(|| found.clone()));
                let misfold =
                    case.has_misfolded(&found).then(|| "a constant is folded wrongly".into());
                misfold.or(difference).map_or(Ok(()), |it| Err(Fault::Ours(it)))
            };
            verdicts.entry(words.to_vec()).or_insert_with(compare).clone()
        };

        let is_needed = routes.iter().any(|route| route.input == Input::Optimized);
        let optimized =
            foreign.clone().and_then(|it| if is_needed { builder.optimized(&it) } else { Ok(it) });
        let none = Ok(Vec::new());
        let input = |route: &Route| match route.input {
            Input::Foreign => &foreign,
            Input::Optimized => &optimized,
            _ => &none,
        };
        let usable =
            routes.iter().filter_map(|route| Some((*route, input(route).as_deref().ok()?)));
        let mut modules = builder.build(&usable.collect::<Vec<_>>())?.into_iter();
        let verdict = |route: &Route| {
            let input = input(route).as_ref().map_err(Fault::clone)?;
            let module = modules.next().expect("each usable route was built");
            match module.and_then(|words| judge(route.name, &words)) {
                // A route is not to blame for what it was given.
                Err(_) if !input.is_empty() && judge("input", input).is_err() => {
                    Err(Fault::Theirs("its input has another result".into()))
                }
                verdict => verdict.and(agreement.clone()),
            }
        };
        Ok(routes.iter().map(verdict).collect())
    }
}
