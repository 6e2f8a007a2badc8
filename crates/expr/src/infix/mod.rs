//! The infix language, from text to stack code.
//!
//! The text is cut into stages, and each is preprocessed, parsed and compiled on its own. Calls are
//! inlined, so nothing after this module knows of functions.

mod ast;
mod compile;
mod parse;
mod preprocess;
mod scan;

use raddle_diagnostic::{Diagnostic, Severity, Span};

use self::preprocess::Expansion;
use self::scan::{Kind, Token};
use crate::check::Context;
use crate::code::Code;
use crate::{Mode, Options, Sample, Setting, check_stage_number};

type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// How deeply expressions, blocks and calls may nest, and a fifth of that for macros.
const MAX_NESTING: usize = 10_000;
/// Enough for that nesting several times over. Only the pages that are touched take memory.
const STACK_BYTES: usize = 128 << 20;

/// What an infix program is compiled against.
#[derive(Clone, Copy)]
pub(crate) struct Environment<'a> {
    pub(crate) mode: Mode,
    pub(crate) options: &'a Options,
    /// `None` if the clips are not known.
    pub(crate) setting: Option<&'a Setting>,
}

/// Compiles `text`, the part of `file` after any byte order mark, and gives the code of each stage
/// and the warnings. All spans must go through [`locate`] before they are shown.
pub(crate) fn compile(
    file: &str,
    text: &str,
    environment: Environment,
) -> Result<(Vec<Code>, Vec<Diagnostic>), Vec<Diagnostic>> {
    on_large_stack(|| {
        let (mut codes, mut diagnostics) = (Vec::new(), Vec::new());
        let (mut operations, mut budget) = (0, preprocess::MAX_TOKENS);
        let stages = scan::source(file, text).and_then(stages).map_err(|error| vec![error])?;
        for (stage, tokens) in (0..).zip(stages) {
            let clips = environment.setting.map(|setting| &setting.clips[..]);
            let context = Context { mode: environment.mode, clips, stage };
            let expansion =
                preprocess::run(tokens, environment, &mut budget).map_err(|it| vec![it])?;
            let script =
                parse::script(&expansion.text, expansion.origins).map_err(|it| vec![it])?;
            let integers = environment.options.integers;
            codes.push(compile::stage(
                &script,
                context,
                integers,
                &mut operations,
                &mut diagnostics,
            ));
            if diagnostics.iter().any(|it| it.severity == Severity::Error) {
                diagnostics.sort_by_key(|it| it.severity != Severity::Error);
                return Err(diagnostics);
            }
        }
        Ok((codes, diagnostics))
    })
}

/// The text after the preprocessor, with the macros that it expanded listed in comments at its end.
pub(crate) fn preprocess(
    file: &str,
    text: &str,
    environment: Environment,
) -> Result<String, Vec<Diagnostic>> {
    on_large_stack(|| {
        let mut budget = preprocess::MAX_TOKENS;
        let stages = scan::source(file, text).and_then(stages).map_err(|error| vec![error])?;
        let stages = stages.into_iter().map(|it| preprocess::run(it, environment, &mut budget));
        let stages: Vec<Expansion> = stages.collect::<Result<_>>().map_err(|error| vec![error])?;
        let texts: Vec<&str> = stages.iter().map(|stage| stage.text.trim_end()).collect();
        let mut listing = texts.join("\n---\n") + "\n";
        let (mut line, mut counted) = (1, 0);
        for stage in &stages {
            for (site, result) in &stage.uses {
                line += file[counted..site.start as usize].matches('\n').count();
                counted = site.start as usize;
                let (name, result) =
                    (&file[site.range()], crate::abridge(&stage.text[result.clone()]));
                listing += &format!("# line {line}: {name} -> {result}\n");
            }
        }
        Ok(listing)
    })
}

/// The parsers recurse, and a host's threads may have little stack.
fn on_large_stack<T: Send>(
    work: impl FnOnce() -> Result<T, Vec<Diagnostic>> + Send,
) -> Result<T, Vec<Diagnostic>> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let failure = |error| {
            vec![Diagnostic::error(Span::default(), format!("cannot start a thread: {error}"))]
        };
        thread.map_err(failure)?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Makes the spans of `diagnostics` plain places in `file`. One that came out of a macro holds, in
/// place of a file number, 1 more than the offset of the outermost use.
pub(crate) fn locate(file: &str, mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    for Diagnostic { span, related, .. } in &mut diagnostics {
        let site = std::mem::take(&mut span.file).checked_sub(1);
        if let Some(start) = site.filter(|&start| start != span.start) {
            let end = start + scan::name_length(&file[start as usize..]) as u32;
            related.push((Span { file: 0, start, end }, "in the expansion of this macro".into()));
        }
        related.iter_mut().for_each(|(span, _)| span.file = 0);
    }
    diagnostics
}

/// Cuts at each run of three or more `-`, unless that stands between two operands, as in `a---b`.
fn stages(mut tokens: Vec<Token>) -> Result<Vec<Vec<Token>>> {
    let (mut stages, mut start, mut position) = (Vec::new(), 0, 0);
    while position < tokens.len() {
        let dashes = tokens[position..].iter().take_while(|token| token.text == "-").count();
        if dashes >= 3 && is_separator(&tokens[start..position], &tokens[position + dashes..]) {
            // The stage keeps one dash, so that even an empty one has a place to report.
            stages.push(tokens[start..=position].to_vec());
            check_stage_number(stages.len(), tokens[position].span)?;
            start = position + dashes;
        }
        position += dashes.max(1);
    }
    tokens.drain(..start);
    stages.push(tokens);
    Ok(stages)
}

fn is_separator(before: &[Token], after: &[Token]) -> bool {
    let is_solid = |token: &&Token| token.kind != Kind::Blank;
    let mut after = after.iter().filter(is_solid);
    let [next, second] = [after.next(), after.next()].map(|token| token.map_or("", |it| it.text));
    before.iter().rfind(is_solid).is_none_or(|last| matches!(last.text, "\n" | ";" | "}"))
        || matches!(next, "" | "\n" | ";" | "<" | "if" | "while" | "function")
        || next.starts_with('@')
        || second == "="
}

impl Environment<'_> {
    /// The names and bodies of the macros that a program starts with.
    fn macros(&self) -> Vec<(String, String)> {
        let mode = if self.mode == Mode::Sample { "__EXPR__" } else { "__SINGLEEXPR__" };
        let mut macros = vec![(mode.to_owned(), String::new())];
        let mut define =
            |name: &str, value: u32| macros.push((format!("__{name}__"), value.to_string()));
        if let Some(setting) = self.setting {
            let output = crate::Shape { sample: setting.output, ..setting.clips[0] };
            let inputs =
                setting.clips.iter().enumerate().map(|(number, clip)| (clip, Some(number)));
            for (shape, number) in inputs.chain([(&output, None)]) {
                let name = |prefix: &str, stem: &str| match number {
                    Some(number) => format!("INPUT_{stem}_{number}"),
                    None => format!("{prefix}{stem}"),
                };
                let is_float = !matches!(shape.sample, Sample::Integer(_));
                define(&name("OUTPUT_", "BITDEPTH"), shape.sample.bits().into());
                define(&name("OUTPUT_", "SAMPLETYPE"), is_float.into());
                define(&name("OUTPUT_", "COLORFAMILY"), shape.family as u32);
                define(&name("", "NUM_PLANES"), shape.planes() as u32);
                if number.is_none() || self.mode == Mode::Frame {
                    define(&name("", "WIDTH"), shape.size.width);
                    define(&name("", "HEIGHT"), shape.size.height);
                    define(&name("", "SUBSAMPLE_W"), shape.subsampling[0].into());
                    define(&name("", "SUBSAMPLE_H"), shape.subsampling[1].into());
                }
            }
            define("INPUT_NUM", setting.clips.len() as u32);
            if self.mode == Mode::Sample {
                define("PLANE_NO", setting.position as u32);
            }
        }
        macros.extend(self.options.macros.iter().cloned());
        macros
    }
}
