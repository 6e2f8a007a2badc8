//! Judges one case along some routes, and makes a case that fails smaller.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use crate::Result;
use crate::case::Case;
use crate::route::{Builder, Fault, Input, Route, Tools};
use crate::run::{Device, Runner};

pub(crate) type Verdict = Result<(), Fault>;

pub(crate) struct Checker {
    pub(crate) device: Device,
    pub(crate) tools: Tools,
    /// Is told the module that the driver is about to get, and then `None`.
    pub(crate) announce: fn(Option<&str>),
}

impl Checker {
    /// A verdict for each route. `folder` is emptied, and gets the files of all steps.
    pub(crate) fn check(
        &mut self,
        case: &Case,
        routes: &[Route],
        folder: &Path,
    ) -> Result<Vec<Verdict>> {
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        fs::create_dir_all(folder)?;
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

    /// Deletes lines and blocks from a case as long as `route` still fails in the same way.
    pub(crate) fn reduce(&mut self, mut case: Case, route: Route, folder: &Path) -> Result<Case> {
        // Numbers and names change as lines go.
        let mut symptom = |case: &Case| -> Result<Option<String>> {
            Ok(match self.check(case, &[route], folder)?.pop() {
                Some(Err(Fault::Ours(text))) if text.contains(", not ") => Some(String::new()),
                Some(Err(Fault::Ours(text))) => {
                    Some(text.chars().filter(|it| it.is_alphabetic()).take(40).collect())
                }
                _ => None,
            })
        };
        let wanted = symptom(&case)?.ok_or("this route does not fail")?;
        let mut lines: Vec<String> = case.source.lines().map(String::from).collect();
        // Uses go before what they use. The first line of `main` gives variables their first values.
        for index in (0..lines.len()).rev() {
            if lines[index].starts_with(['#', '}']) || lines[index].starts_with("void main") {
                continue;
            }
            let mut depth = 0;
            let length = lines[index..].iter().position(|line| {
                depth += line.matches('{').count() as isize - line.matches('}').count() as isize;
                depth <= 0
            });
            let Some(length) = length.filter(|_| depth == 0) else { continue };
            let fewer = [&lines[..index], &lines[index + length + 1..]].concat();
            let smaller = Case { source: fewer.join("\n") + "\n", ..case.clone() };
            if symptom(&smaller)?.as_ref() == Some(&wanted) {
                (case, lines) = (smaller, fewer);
            }
        }
        symptom(&case)?;
        Ok(case)
    }
}
