//! What a file asserts about the text that a test gives.

use regex_lite::Regex;

pub(crate) struct Assertion {
    rule: Rule,
    text: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Rule {
    Check,
    Then,
    Count(usize),
    Output,
}

impl Assertion {
    pub(crate) fn parse(key: &str, text: &str) -> Result<Self, String> {
        let count = key.strip_prefix("count ").and_then(|count| count.parse().ok());
        let rule = match (key, count) {
            ("check", _) => Rule::Check,
            ("then", _) => Rule::Then,
            ("not", _) => Rule::Count(0),
            ("output", _) => Rule::Output,
            (_, Some(count)) => Rule::Count(count),
            _ => return Err(format!("`{key}:` is no assertion")),
        };
        if text.is_empty() {
            return Err(format!("`{key}:` needs a text"));
        }
        Ok(Self { rule, text: text.into() })
    }
}

/// Checks that all `assertions` hold for `output`.
pub(crate) fn check(assertions: &[Assertion], output: &str) -> Result<(), String> {
    let mut previous_end = 0;
    let mut whole = Vec::new();
    for Assertion { rule, text } in assertions {
        match *rule {
            Rule::Check => match pattern(text).find(output) {
                Some(found) => previous_end = found.end(),
                None => return Err(format!("`{text}` is missing from")),
            },
            Rule::Then => match pattern(text).find_at(output, previous_end) {
                Some(found) => previous_end = found.end(),
                None => return Err(format!("`{text}` is missing, or comes too early, in")),
            },
            Rule::Count(count) => {
                let found = pattern(text).find_iter(output).count();
                if found != count {
                    return Err(format!("`{text}` stands {found} times, not {count}, in"));
                }
            }
            Rule::Output => whole.push(text.as_str()),
        }
    }
    let whole = whole.join("\n");
    if !whole.is_empty() && !whole.split_whitespace().eq(output.split_whitespace()) {
        return Err(format!("the output should be\n{whole}\nbut is"));
    }
    Ok(())
}

/// The regular expression for the text of an assertion.
pub(crate) fn pattern(text: &str) -> Regex {
    let (text, end) = text.strip_suffix('$').map_or((text, ""), |text| (text, "(?m: *$)"));
    let escape = |word: &str| regex_lite::escape(word).replace(r"\.\.\.", ".*?");
    let words: Vec<_> = text.split_whitespace().map(escape).collect();
    // A wildcard between spaces may match nothing, and must not reach into other lines by them.
    let source = words.join(r"\s+").replace(r"\s+.*?\s+", " .*?");
    Regex::new(&(source + end)).expect("all other signs are escaped")
}
