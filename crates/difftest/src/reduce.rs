//! Makes a case that fails smaller.

use crate::Result;
use crate::case::Case;
use crate::route::{Fault, Verdict};

/// Deletes lines and blocks from a case as long as `judge` finds it to fail in the same way. The last
/// call of `judge` is for the result.
pub(crate) fn reduce(
    mut case: Case,
    judge: &mut dyn FnMut(&Case) -> Result<Verdict>,
) -> Result<Case> {
    // Numbers and names change as lines go.
    let mut symptom = |case: &Case| -> Result<Option<String>> {
        Ok(match judge(case)? {
            Err(Fault::Ours(text)) if text.contains(", not ") => Some(String::new()),
            Err(Fault::Ours(text)) => {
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
