//! The marks that say where an error or a warning must point.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::assertion::pattern;
use crate::file::Source;

pub(crate) struct Mark {
    /// How the message must start, such as `test.frag:3:9: error:`.
    start: String,
    /// A part of the message or its notes.
    text: String,
}

/// Joins the `lines` of the source `name`, and moves those that are marks to `marks`.
pub(crate) fn extract<'a>(
    name: &str,
    lines: impl Iterator<Item = &'a str>,
    marks: &mut Vec<Mark>,
) -> Source {
    let mut kept = Vec::new();
    for line in lines {
        let mark = line.trim_start().strip_prefix("^ ").and_then(|rest| rest.split_once(':'));
        match mark {
            Some((severity @ ("error" | "warning"), text)) => {
                let column = line.len() - line.trim_start().len() + 1;
                let start = format!("{name}:{}:{column}: {severity}:", kept.len());
                marks.push(Mark { start, text: text.trim().into() });
            }
            _ => kept.push(line),
        }
    }
    Source { name: name.into(), text: kept.iter().flat_map(|&line| [line, "\n"]).collect() }
}

/// Checks that the rendered `messages` are those that `marks` describe, in any order.
pub(crate) fn check(marks: &[Mark], messages: &str) -> Result<(), String> {
    static START: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^\S+:\d+:\d+: (error|warning):").expect("it is valid"));
    let starts: Vec<_> = START.find_iter(messages).map(|found| found.start()).collect();
    let ends = starts.iter().copied().skip(1).chain([messages.len()]);
    let mut unmarked: Vec<_> =
        starts.iter().zip(ends).map(|(&at, end)| &messages[at..end]).collect();
    for Mark { start, text } in marks {
        let is_meant =
            |message: &&str| message.starts_with(start) && pattern(text).is_match(message);
        match unmarked.iter().position(is_meant) {
            Some(position) => _ = unmarked.remove(position),
            None => return Err(format!("no message is `{start} ... {text}` among\n{messages}")),
        }
    }
    match unmarked.first() {
        Some(message) => Err(format!("this message has no mark:\n{message}")),
        None => Ok(()),
    }
}
