//! The directives of a pass, and the stages at which it can run.

use std::ops::Range;

use raddle_diagnostic::Span;

use super::{Block, Directive, Expression, Result};

/// The most `HOOK` directives of a pass, and the most `BIND` directives, as in libplacebo.
const MAX_NAMES: usize = 16;
const DIRECTIVES: [&str; 10] =
    ["HOOK", "BIND", "SAVE", "WIDTH", "HEIGHT", "WHEN", "OFFSET", "COMPONENTS", "COMPUTE", "DESC"];

/// A point on the way from the source to the output. They are listed in that order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Luma,
    Chroma,
    Rgb,
    Alpha,
    ChromaScaled,
    AlphaScaled,
    Native,
    Main,
    Linear,
    Sigmoid,
    PreKernel,
    PostKernel,
    Scaled,
    PreOutput,
    Output,
}

impl Stage {
    const NAMES: [(Self, &str); 15] = [
        (Self::Luma, "LUMA"),
        (Self::Chroma, "CHROMA"),
        (Self::Rgb, "RGB"),
        (Self::Alpha, "ALPHA"),
        (Self::ChromaScaled, "CHROMA_SCALED"),
        (Self::AlphaScaled, "ALPHA_SCALED"),
        (Self::Native, "NATIVE"),
        (Self::Main, "MAIN"),
        (Self::Linear, "LINEAR"),
        (Self::Sigmoid, "SIGMOID"),
        (Self::PreKernel, "PREKERNEL"),
        (Self::PostKernel, "POSTKERNEL"),
        (Self::Scaled, "SCALED"),
        (Self::PreOutput, "PREOUTPUT"),
        (Self::Output, "OUTPUT"),
    ];

    /// The one name of a picture that has two.
    pub(crate) fn canonical(name: &str) -> &str {
        if name == "MAINPRESUB" { "MAIN" } else { name }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|row| row.1 == Self::canonical(name)).map(|row| row.0)
    }

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    /// Whether a pass may replace its picture by one of another size.
    pub(crate) fn may_resize(self) -> bool {
        use Stage::*;
        matches!(self, Luma | Chroma | Rgb | Alpha | Native | Main)
    }
}

/// A pass, as its file states it.
#[derive(Debug, Default)]
pub(crate) struct Hook {
    /// The names in its `HOOK` directives, and where each stands.
    pub(crate) stages: Vec<(String, Span)>,
    pub(crate) binds: Vec<(String, Span)>,
    pub(crate) save: Option<String>,
    /// The width and the height of its result.
    pub(crate) sides: [Option<Expression>; 2],
    pub(crate) when: Option<Expression>,
    pub(crate) offset: [f32; 2],
    /// Whether it has `OFFSET ALIGN`.
    pub(crate) aligns: bool,
    /// For a compute shader, the sides of the block that a workgroup makes, and then those of the workgroup.
    pub(crate) compute: Option<[[u32; 2]; 2]>,
    /// Its first directive, and the number of that line.
    pub(crate) span: Span,
    pub(crate) line: usize,
    /// The bytes of its GLSL, and the line on which that starts.
    pub(crate) body: Range<usize>,
    pub(crate) body_line: usize,
}

impl Hook {
    pub(super) fn parse(block: &Block<'_>) -> Result<Self> {
        let mut hook = Self {
            span: block.directives[0].key.span(),
            line: block.line,
            body: block.body.span().range(),
            body_line: block.line + block.directives.len(),
            ..Self::default()
        };
        block.directives.iter().try_for_each(|directive| hook.apply(directive))?;
        Ok(hook)
    }

    pub(crate) fn hooks(&self, stage: Stage) -> bool {
        self.stages.iter().any(|(name, _)| Stage::named(name) == Some(stage))
    }

    fn apply(&mut self, directive: &Directive<'_>) -> Result<()> {
        let &Directive { key, value } = directive;
        match key.text {
            "HOOK" | "BIND" => {
                let names = if key.text == "HOOK" { &mut self.stages } else { &mut self.binds };
                if names.len() == MAX_NAMES {
                    return Err(key.error(format!("a pass has at most {MAX_NAMES} of these")));
                }
                names.push((value.identifier()?, value.span()));
            }
            "SAVE" => self.save = Some(value.identifier()?),
            "WIDTH" => self.sides[0] = Some(Expression::parse(value)?),
            "HEIGHT" => self.sides[1] = Some(Expression::parse(value)?),
            "WHEN" => self.when = Some(Expression::parse(value)?),
            "OFFSET" if value.text == "ALIGN" => self.aligns = true,
            "OFFSET" => {
                let [x, y] = value.few_words()[..] else {
                    return Err(value.expected("two numbers, or ALIGN"));
                };
                self.offset = [x.float()?, y.float()?];
            }
            "COMPUTE" => {
                let sides =
                    value.sizes(&[2, 4], "the two sides of a block, and perhaps of a workgroup")?;
                self.compute = Some([0, sides.len() - 2].map(|at| [sides[at], sides[at + 1]]));
            }
            // What later passes read is found from their code.
            "COMPONENTS" => drop(value.number::<u8>("a number of components")?),
            "DESC" => {}
            _ => return Err(directive.unknown("a pass", &DIRECTIVES)),
        }
        Ok(())
    }
}
