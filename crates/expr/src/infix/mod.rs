//! The infix language, from text to stack code.
//!
//! The text is cut into stages. Each is scanned (`scan`), preprocessed (`preprocess`), parsed
//! (`parse`) into a tree (`ast`) and compiled (`compile`) on its own. Calls are inlined, so nothing
//! after this module knows of functions.

mod ast;
mod compile;
mod parse;
mod preprocess;
mod scan;

use raddle_diagnostic::{Diagnostic, Severity, Span};
use raddle_ir::order::sort_by_key;

use self::preprocess::Expansion;
use self::scan::{Kind, Token};
use crate::check::Context;
use crate::code::Code;
use crate::{Mode, Options, Sample, Setting, check_stage_number};

type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// How deeply expressions, blocks and calls may nest. It bounds the recursion in this module.
const MAX_NESTING: usize = 10_000;
/// The stack on which that recursion runs. It holds the deepest nesting several times over, and
/// only the pages that are touched take memory.
const STACK_BYTES: usize = 128 << 20;

/// The name of the variable that holds a function's result, and of the label at its end. Neither is
/// needed if the only `return` is the last statement.
pub(crate) const RETURNED: &str = "return";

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
        let mut codes = Vec::new();
        let mut diagnostics = Vec::new();
        let mut operations = 0;
        let mut budget = preprocess::MAX_TOKENS;
        let stages = scan::source(file, text).and_then(stages).map_err(|error| vec![error])?;
        for (stage, tokens) in (0..).zip(stages) {
            let clips = environment.setting.map(|setting| &setting.clips[..]);
            let context = Context { mode: environment.mode, clips, stage };
            let expansion =
                preprocess::run(tokens, environment, &mut budget).map_err(|error| vec![error])?;
            let script =
                parse::script(&expansion.text, expansion.origins).map_err(|error| vec![error])?;
            let integers = environment.options.integers;
            codes.push(compile::stage(
                &script,
                context,
                integers,
                &mut operations,
                &mut diagnostics,
            ));
            if diagnostics.iter().any(|found| found.severity == Severity::Error) {
                sort_by_key(&mut diagnostics, |found| found.severity != Severity::Error);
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
        let stages =
            stages.into_iter().map(|tokens| preprocess::run(tokens, environment, &mut budget));
        let stages: Vec<Expansion> = stages.collect::<Result<_>>().map_err(|error| vec![error])?;
        let texts: Vec<&str> = stages.iter().map(|stage| stage.text.trim_end()).collect();
        let mut listing = texts.join("\n---\n") + "\n";
        // List each use of a macro. The uses are in source order, so lines are counted in one
        // sweep.
        let mut line = 1;
        let mut counted = 0;
        for stage in &stages {
            for (site, result) in &stage.uses {
                line += file[counted..site.start as usize].matches('\n').count();
                counted = site.start as usize;
                let name = &file[site.range()];
                let result = crate::abridge(&stage.text[result.clone()]);
                listing += &format!("# line {line}: {name} -> {result}\n");
            }
        }
        Ok(listing)
    })
}

/// Runs `work` on a thread with a large stack. The parsers recurse, and a host's own threads may
/// have little stack.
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

/// Turns the spans of `diagnostics` into plain places in `file`, and adds a note to each that came
/// out of a macro.
///
/// A program is a single file, so the preprocessor uses `Span::file` for something else: in a token
/// from a macro it holds the offset of the outermost use of a macro, plus 1.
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

/// Splits the tokens into stages at each run of three or more `-`, unless the run stands between
/// two operands, as in `a---b`.
fn stages(mut tokens: Vec<Token>) -> Result<Vec<Vec<Token>>> {
    let mut stages = Vec::new();
    let mut start = 0;
    let mut position = 0;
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

/// Whether dashes between these tokens separate stages. They do if a statement ends before them or
/// starts after them.
fn is_separator(before: &[Token], after: &[Token]) -> bool {
    let is_solid = |token: &&Token| token.kind != Kind::Blank;
    let mut after = after.iter().filter(is_solid);
    let [next, second] =
        [after.next(), after.next()].map(|token| token.map_or("", |token| token.text));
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
            // Describe each input, and then the output, which has no number.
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
