//! Checks the stack code of one stage, as far as that needs no flow analysis: each instruction is
//! allowed in this kind of program, the stack has a single depth at each instruction, and the
//! program is within its limits. [`graph`](crate::graph) relies on all of that.
//!
//! Every jump may fall through, so one sweep in the order of the text finds all depths.

use raddle_diagnostic::{Diagnostic, Span, nearest};
use raddle_ir::entity::Table;

use crate::code::{Code, Counted, Inst, Name, Source, Token, Word};
use crate::{MAX_OPERATIONS, Mode, Shape, Syntax, abridge, too_large};

/// The most elements in all arrays of one stage of a per-sample program. The number is a choice. It
/// is small because each SIMD lane or GPU invocation has its own copy.
const MAX_SAMPLE_ELEMENTS: u32 = 1 << 16;
/// The most elements that all arrays of a per-frame program may have together.
pub const MAX_FRAME_ELEMENTS: u32 = 1 << 28;

/// What an instruction may refer to.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) mode: Mode,
    /// `None` if the clips are not known, so that any may be named.
    pub(crate) clips: Option<&'a [Shape]>,
    /// The number of stages before this one.
    pub(crate) stage: u32,
}

/// Checks one stage, and adds its size to `operations`, the size of all stages so far.
pub(crate) fn check(
    code: &Code,
    context: Context,
    operations: &mut usize,
) -> Result<(), Diagnostic> {
    for &(inst, span) in &code.insts {
        if let Some(reason) = context.objection(inst) {
            return Err(Diagnostic::error(span, format!("{} {reason}", quote(code, inst))));
        }
    }
    check_stack(code, context.mode)?;
    check_declarations(code, context.mode)?;
    for &(inst, span) in &code.insts {
        *operations += weight(inst);
        if *operations > MAX_OPERATIONS {
            return Err(too_large(span));
        }
    }
    Ok(())
}

/// What a message calls `inst`: its postfix token, or in an infix program the name that it uses.
pub(crate) fn quote(code: &Code, inst: Inst) -> String {
    use Inst::{Declare, Element, Grow, Jump, Label, Load, SetElement, Store};
    let text = match inst {
        Load(name)
        | Store(name)
        | Declare(name, _)
        | Grow(name)
        | Element(name)
        | SetElement(name)
        | Label(name)
        | Jump(name)
            if code.syntax == Syntax::Infix =>
        {
            code.written_name(name).into()
        }
        _ => Token(code, inst).to_string(),
    };
    format!("`{}`", abridge(&text))
}

/// Roughly how many operations `inst` expands to.
fn weight(inst: Inst) -> usize {
    // Batcher's sorting network has about n * log2(n)^2 / 4 comparators.
    let network = |count: u32| count as usize * (count.max(2).ilog2() as usize + 1).pow(2) / 4;
    match inst {
        Inst::Counted(Counted::Sort, count) => network(count),
        Inst::Counted(Counted::ArgSort, count) => 4 * network(count),
        Inst::Counted(Counted::ArgMin | Counted::ArgMax, count) => 2 * count as usize,
        _ => 1,
    }
}

impl Context<'_> {
    /// Why `inst` is not allowed here, if it is not. The text continues a sentence whose subject is
    /// the instruction.
    pub(crate) fn objection(&self, inst: Inst) -> Option<String> {
        // Find the mode, clip and plane that the instruction needs. Clip 0 and plane 0 always
        // exist, so they stand for no requirement.
        let (mode, clip, plane) = match inst {
            Inst::Word(Word::Column | Word::Row | Word::Scatter | Word::Exit) => {
                (Some(Mode::Sample), 0, 0)
            }
            Inst::Near { source, .. } | Inst::Gather { source, .. } => match source {
                Source::Clip(clip) => (Some(Mode::Sample), clip, 0),
                Source::Stage(stage) if stage < self.stage => (Some(Mode::Sample), 0, 0),
                Source::Stage(_) => return Some("names no earlier stage".into()),
            },
            Inst::Property { clip, .. } | Inst::HasProperty { clip, .. } => (None, clip, 0),
            Inst::Side { clip, plane, .. } | Inst::ReadPlane { clip, plane } => {
                (Some(Mode::Frame), clip, plane)
            }
            Inst::WritePlane(plane) => (Some(Mode::Frame), 0, plane),
            Inst::Grow(_) | Inst::SetProperty(..) | Inst::DeleteProperty(_) => {
                (Some(Mode::Frame), 0, 0)
            }
            Inst::Counted(Counted::ArgMin | Counted::ArgMax, 0) => {
                return Some("has no item to choose".into());
            }
            _ => return None,
        };
        // Compare them with what the program has.
        match mode.filter(|&mode| mode != self.mode) {
            Some(Mode::Sample) => return Some("works only in a per-sample program (Expr)".into()),
            Some(_) => return Some("works only in a per-frame program (SingleExpr)".into()),
            None => {}
        }
        let clips = self.clips?;
        match clips.get(clip as usize).map(Shape::planes) {
            None => {
                Some(format!("needs clip number {clip}, but there {}", valid_numbers(clips.len())))
            }
            Some(planes) if plane as usize >= planes => {
                Some(format!("needs plane number {plane}, but there {}", valid_numbers(planes)))
            }
            Some(_) => None,
        }
    }
}

/// Ends a sentence that starts "there", about things that are numbered from 0.
fn valid_numbers(count: usize) -> String {
    if count == 1 { "is only number 0".into() } else { format!("are only 0 to {}", count - 1) }
}

fn items(count: usize) -> String {
    format!("{count} item{}", if count == 1 { "" } else { "s" })
}

/// Checks that the stack never underflows, has the same depth on every path to a label, and ends
/// with the depth that `mode` needs.
fn check_stack(code: &Code, mode: Mode) -> Result<(), Diagnostic> {
    let mut labels: Table<Name, Option<(usize, Span)>> = Table::filled(code.names.len(), None);
    let mut depth = 0;
    let mut jumps = Vec::new();
    // Follow the depth through the text, and record it at each jump and label.
    for &(inst, span) in &code.insts {
        let (needs, gives) = inst.stack_effect();
        if needs > depth {
            let token = quote(code, inst);
            let needs = items(needs);
            let message = format!("{token} needs {needs} on the stack, which holds {depth}");
            return Err(Diagnostic::error(span, message));
        }
        depth = depth - needs + gives;
        match inst {
            Inst::Jump(name) => jumps.push((name, depth, span)),
            Inst::Label(name) => {
                if let Some((_, first)) = labels[name].replace((depth, span)) {
                    let message = format!("the label {} is defined twice", quote(code, inst));
                    return Err(Diagnostic::error(span, message).with_related(first, "first here"));
                }
            }
            _ => {}
        }
    }
    // Each jump must find its label, with the same depth.
    for (name, depth, span) in jumps {
        let label = || quote(code, Inst::Label(name));
        match labels[name] {
            Some((expected, _)) if expected == depth => {}
            Some((expected, place)) => {
                let message = format!("this jump brings {} to {}", items(depth), label());
                let other = format!("the tokens before it bring {}", items(expected));
                return Err(Diagnostic::error(span, message).with_related(place, other));
            }
            None => {
                let defined = labels.iter().filter(|(_, label)| label.is_some());
                let similar =
                    nearest(&code.names[name], defined.map(|(label, _)| &*code.names[label]));
                let mut error = Diagnostic::error(span, format!("there is no label {}", label()));
                error.notes.extend(similar.map(|name| format!("did you mean `{name}#`?")));
                return Err(error);
            }
        }
    }
    // Only the result may be left, and a program in frame mode has none.
    let expected = usize::from(mode != Mode::Frame);
    let message = match depth {
        _ if depth == expected => return Ok(()),
        _ if code.insts.is_empty() => "the expression is empty".into(),
        _ => format!("the stack ends with {}, but must end with {expected}", items(depth)),
    };
    Err(Diagnostic::error(code.end, message))
}

/// Checks that each array is declared once, that the arrays are within their limit, and that each
/// property is always written with the same type.
pub(crate) fn check_declarations(code: &Code, mode: Mode) -> Result<(), Diagnostic> {
    let limit = if mode == Mode::Sample { MAX_SAMPLE_ELEMENTS } else { MAX_FRAME_ELEMENTS };
    let mut elements = 0u32;
    let mut arrays: Table<Name, _> = Table::filled(code.names.len(), None);
    let mut writes: Table<Name, _> = Table::filled(code.names.len(), None);
    for &(inst, span) in &code.insts {
        let error = |message: String| Diagnostic::error(span, message);
        match inst {
            Inst::Declare(name, length) => {
                if let Some(first) = arrays[name].replace(span) {
                    let message = format!("{} declares its array again", quote(code, inst));
                    return Err(error(message).with_related(first, "first declared here"));
                }
                elements = elements.saturating_add(length);
                if elements > limit {
                    return Err(error(format!(
                        "the arrays have more than {limit} elements in all"
                    )));
                }
            }
            Inst::SetProperty(name, ty) => {
                let (first_type, first) = *writes[name].get_or_insert((ty, span));
                if first_type != ty {
                    let name = abridge(&code.names[name]);
                    let message = format!("the property `{name}` is written with two types");
                    return Err(error(message).with_related(first, "first written here"));
                }
            }
            _ => {}
        }
    }
    Ok(())
}
