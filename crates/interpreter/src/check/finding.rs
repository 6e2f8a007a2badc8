//! What a checked run reports, and its wording.

use std::fmt;

use raddle_ir::Line;
use raddle_ir::dispatch::Slot;

/// A fault at one place in the source, as it first happened.
///
/// Its text is a sentence without the place, and without the [other line](Self::other_line) of a race.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// What went wrong.
    pub fault: Fault,
    /// Where, if the module has source lines.
    pub line: Option<Line>,
    /// The `WorkgroupId`.
    pub workgroup: [u32; 3],
    /// The `LocalInvocationId`.
    pub invocation: [u32; 3],
    /// How many times it happened there, in any invocation.
    pub count: u64,
}

/// Something that Vulkan leaves undefined.
///
/// A `target` is what was accessed, with the values of its indices, such as `tile[3].x`. It lacks the
/// names that the module does not have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// An access outside a buffer, an image, an array or a vector.
    OutOfRange {
        /// The kind of access.
        access: Access,
        /// What it tried to reach.
        target: String,
        /// What that lies outside of.
        bound: Bound,
    },
    /// A read of shared memory that no invocation of the workgroup has written.
    Uninitialized {
        /// What was read.
        target: String,
    },
    /// Two invocations access the same shared memory without a barrier between them. One of them writes,
    /// and one is not atomic.
    Race {
        /// The kind of access.
        access: Access,
        /// What it reached.
        target: String,
        /// The kind of the other access.
        other_access: Access,
        /// The `LocalInvocationId` of the other invocation.
        other_invocation: [u32; 3],
        /// Where the other access is.
        other_line: Option<Line>,
    },
    /// The invocation reaches a barrier that another passes by. One that returns early is not missed.
    PartialBarrier {
        /// The `LocalInvocationId` of the other invocation.
        absent: [u32; 3],
    },
}

/// What an instruction does with memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It loads.
    Read,
    /// It stores.
    Write,
    /// It loads atomically.
    AtomicRead,
    /// It stores or exchanges atomically.
    AtomicWrite,
    /// It stores a function of the old value atomically.
    AtomicUpdate,
    /// It passes on a pointer.
    Point,
}

/// What an access lies outside of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    /// An array, a matrix or a vector.
    Elements {
        /// The index that is out of range.
        index: i128,
        /// The number of elements.
        count: u32,
    },
    /// A buffer, or the push constants if there is no slot.
    Bytes {
        /// Where the buffer is bound.
        slot: Option<Slot>,
        /// The offset of the scalar, unless an index was too large to give one.
        offset: Option<u32>,
        /// The number of bytes.
        length: usize,
    },
    /// All buffers, since a reference selects none.
    Buffers {
        /// The reference.
        address: u64,
    },
    /// An image.
    Texels {
        /// Where the image is bound.
        slot: Slot,
        /// The number of coordinates that it has.
        axes: usize,
        /// The coordinates of the texel.
        texel: [i64; 3],
        /// The number of texels along each.
        size: [u32; 3],
    },
}

impl Finding {
    /// The line of the other access of a race.
    pub fn other_line(&self) -> Option<Line> {
        match self.fault {
            Fault::Race { other_line, .. } => other_line,
            _ => None,
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = format!(
            "invocation {} of workgroup {}",
            tuple(&self.invocation),
            tuple(&self.workgroup)
        );
        match &self.fault {
            Fault::OutOfRange { access, target, bound } => {
                let target = quoted(target, "memory");
                write!(f, "access out of range: {subject} {access} {target}, but {bound}")
            }
            Fault::Uninitialized { target } => write!(
                f,
                "uninitialized shared memory: {subject} reads {}, which nothing has written",
                quoted(target, "a variable"),
            ),
            Fault::Race { access, target, other_access, other_invocation, .. } => write!(
                f,
                "race on shared memory: {subject} {access} {}, and invocation {} {other_access} it \
                 with no barrier between",
                quoted(target, "a variable"),
                tuple(other_invocation),
            ),
            Fault::PartialBarrier { absent } => write!(
                f,
                "a barrier that only some reach: {subject} waits here, but invocation {} does not",
                tuple(absent),
            ),
        }?;
        if self.count > 1 { write!(f, " ({} times)", self.count) } else { Ok(()) }
    }
}

impl fmt::Display for Access {
    /// Writes a verb, such as "reads".
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "reads",
            Self::Write => "writes",
            Self::AtomicRead => "atomically reads",
            Self::AtomicWrite => "atomically writes",
            Self::AtomicUpdate => "atomically updates",
            Self::Point => "points to",
        })
    }
}

impl fmt::Display for Bound {
    /// Writes a clause, such as "index 4 is outside 0 to 3".
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Elements { index, count } => {
                write!(f, "index {index} is outside 0 to {}", count - 1)
            }
            Self::Bytes { slot, offset, length } => {
                match slot {
                    Some(slot) => write!(f, "the buffer at slot {slot} has {length} bytes"),
                    None => write!(f, "the push constants have {length} bytes"),
                }?;
                offset.map_or(Ok(()), |offset| write!(f, " and the offset is {offset}"))
            }
            Self::Buffers { address } => write!(f, "no buffer has the address {address:#x}"),
            Self::Texels { slot, axes, texel, size } => {
                let (texel, size) = (tuple(&texel[..axes]), joined(&size[..axes], "x"));
                write!(f, "texel {texel} is outside the {size} image at slot {slot}")
            }
        }
    }
}

fn quoted(target: &str, unnamed: &str) -> String {
    match target.chars().next() {
        None => unnamed.into(),
        Some('[') => format!("{unnamed} at `{target}`"),
        Some(_) => format!("`{target}`"),
    }
}

fn tuple(numbers: &[impl ToString]) -> String {
    format!("({})", joined(numbers, ", "))
}

fn joined(numbers: &[impl ToString], separator: &str) -> String {
    numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(separator)
}
