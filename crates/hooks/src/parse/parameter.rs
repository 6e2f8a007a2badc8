//! `PARAM` blocks, which declare the numbers that a user can set.

use super::{Block, Result, Word};

const DIRECTIVES: [&str; 4] = ["TYPE", "MINIMUM", "MAXIMUM", "DESC"];
/// The most names of an enumeration. The limit is a choice that bounds the text of each pass.
const MAX_NAMES: usize = 256;

#[derive(Debug)]
pub(crate) struct Parameter {
    pub(crate) name: String,
    pub(crate) line: usize,
    pub(crate) kind: Kind,
    /// The names for 0, 1 and so on, if it is an enumeration.
    pub(crate) names: Vec<String>,
    pub(crate) default: f64,
    least: f64,
    most: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Float,
    Int,
    Uint,
    /// A macro that stands for an integer.
    Define,
}

impl Kind {
    fn read(self, text: &str) -> Option<f64> {
        match self {
            Self::Float => text.parse().ok().filter(|it: &f32| it.is_finite()).map(f64::from),
            Self::Int | Self::Define => text.parse::<i32>().ok().map(f64::from),
            Self::Uint => text.parse::<u32>().ok().map(f64::from),
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Float => "a number",
            Self::Int | Self::Define => "a whole number",
            Self::Uint => "a whole number that is not negative",
        }
    }

    fn parse(self, word: Word<'_>) -> Result<f64> {
        self.read(word.text).ok_or_else(|| word.expected(self.description()))
    }
}

impl Parameter {
    pub(super) fn parse(name: String, block: &Block<'_>) -> Result<Self> {
        let (mut ty, mut least, mut most) = (None, None, None);
        for directive in &block.directives[1..] {
            match directive.key.text {
                "TYPE" => ty = Some(parse_type(directive.value)?),
                "MINIMUM" => least = Some(directive.value),
                "MAXIMUM" => most = Some(directive.value),
                "DESC" => {}
                _ => return Err(directive.unknown("a parameter", &DIRECTIVES)),
            }
        }
        let (kind, is_enumeration) = ty.ok_or_else(|| block.error("the parameter has no TYPE"))?;
        let limit = |word: Option<Word<'_>>, none| word.map_or(Ok(none), |word| kind.parse(word));
        let (least, most) = (limit(least, f64::NEG_INFINITY)?, limit(most, f64::INFINITY)?);
        let mut this =
            Self { name, line: block.line, kind, names: Vec::new(), default: 0.0, least, most };

        let body = block.body.trimmed();
        if is_enumeration {
            let names = body.words().take(MAX_NAMES + 1).map(Word::identifier);
            this.names = names.collect::<Result<_>>()?;
            if !(1..=MAX_NAMES).contains(&this.names.len()) {
                return Err(block.error(format!("an enumeration has 1 to {MAX_NAMES} names")));
            }
            (this.least, this.most) = (0.0, (this.names.len() - 1) as f64);
        } else {
            let wrong = |_| body.expected(&format!("{} as the default", this.description()));
            this.default = this.read(body.text).map_err(wrong)?;
        }
        Ok(this)
    }

    /// The value that `text` stands for, or else what it should have been.
    pub(crate) fn read(&self, text: &str) -> std::result::Result<f64, String> {
        let named = self.names.iter().position(|name| name == text).map(|number| number as f64);
        let value = named.or_else(|| self.kind.read(text));
        value.filter(|it| (self.least..=self.most).contains(it)).ok_or_else(|| self.description())
    }

    fn description(&self) -> String {
        let kind = self.kind.description();
        let [least, most] = [self.least, self.most].map(|limit| match self.kind {
            _ if limit.is_infinite() => None,
            Kind::Float => Some((limit as f32).to_string()),
            _ => Some(limit.to_string()),
        });
        match (least, most) {
            _ if !self.names.is_empty() => format!("one of {}", self.names.join(", ")),
            (Some(least), Some(most)) => format!("{kind} from {least} to {most}"),
            (Some(least), None) => format!("{kind} of at least {least}"),
            (None, Some(most)) => format!("{kind} of at most {most}"),
            (None, None) => kind.into(),
        }
    }
}

/// Reads a type, and whether it is an enumeration. Every parameter is compiled in, so `DYNAMIC` changes nothing.
fn parse_type(text: Word<'_>) -> Result<(Kind, bool)> {
    let words: Vec<_> = text.few_words().iter().map(|word| word.text).collect();
    let rest = words.strip_prefix(&["ENUM"]);
    let kind = match rest.unwrap_or(&words) {
        ["DEFINE"] => Some(Kind::Define),
        [name] | ["DYNAMIC" | "CONSTANT", name] => {
            let kinds = [("float", Kind::Float), ("int", Kind::Int), ("uint", Kind::Uint)];
            kinds.into_iter().find(|row| row.0 == *name).map(|row| row.1)
        }
        _ => None,
    };
    let kind =
        kind.ok_or_else(|| text.expected("float, int, uint or DEFINE, perhaps after ENUM"))?;
    Ok((kind, rest.is_some()))
}
