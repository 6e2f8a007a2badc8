//! The decoded form of a shader.
//!
//! A subgroup has one file of registers, and each register holds a scalar for each of its *lanes*. Every
//! scalar that an instruction computes has a register of its own, and so has every scalar of a private or
//! local variable. Shaders do not recurse, so functions need no frames.
//!
//! A pointer is 64 bits. The lower half is an offset in its [`Space`]. For a buffer, the upper half
//! selects it, as in [`address`](raddle_ir::dispatch::address).

use std::ops::{BitAnd, BitOr, Not, Range};

use raddle_ir::dispatch::{Message, SUBGROUP_SIZE, Slot};
use raddle_ir::entity::Table;
use raddle_ir::spirv::BuiltIn;
use raddle_ir::{Line, Op, Scalar, Type, entity};

use crate::Access;

pub(crate) const LANES: usize = SUBGROUP_SIZE as usize;

/// The bits of a scalar in each lane, extended with zeros.
pub(crate) type Lanes = [u64; LANES];

/// Computes all lanes at once.
pub(crate) type VectorFunction = fn(&Lanes, &Lanes, &Lanes) -> Lanes;
/// Computes one lane.
pub(crate) type ScalarFunction = Box<dyn Fn([u64; 4]) -> u64 + Send + Sync>;

entity! {
    /// A position in a subgroup's register file.
    pub(crate) struct Register = "r"
}

impl Register {
    /// Always holds 0.
    pub(crate) const ZERO: Self = Self(0);
    /// Holds the number of each lane.
    pub(crate) const LANE: Self = Self(1);
}

entity! {
    /// A block. Those of a function are numbered in the order of its region tree.
    pub(crate) struct Label = "l"
}

entity! {
    /// A handle to a [`SiteData`].
    pub(crate) struct Site = "s"
}

/// A set of lanes, which iterates over their numbers in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Mask(pub(crate) u16);

impl Mask {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const ALL: Self = Self(u16::MAX);

    pub(crate) fn from_fn(holds: impl Fn(usize) -> bool) -> Self {
        Self((0..LANES).fold(0, |bits, lane| bits | u16::from(holds(lane)) << lane))
    }

    pub(crate) fn has(self, lane: usize) -> bool {
        self.0 >> lane & 1 != 0
    }

    pub(crate) fn lanes(self) -> impl Iterator<Item = usize> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let lane = (rest != 0).then(|| rest.trailing_zeros() as usize % LANES);
            rest &= rest.wrapping_sub(1);
            lane
        })
    }
}

impl BitAnd for Mask {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Mask {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for Mask {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// An entry point and all that it calls.
#[derive(Default)]
pub(crate) struct Program {
    pub(crate) is_fragment: bool,
    /// A fragment shader has one invocation here.
    pub(crate) workgroup: [u32; 3],
    pub(crate) max_jumps: u32,
    pub(crate) steps: Vec<Step>,
    /// The position of each block's first step.
    pub(crate) starts: Table<Label, usize>,
    /// The position of the entry point's first step.
    pub(crate) entry: usize,
    pub(crate) has_barriers: bool,

    /// The size of the register file.
    pub(crate) registers: usize,
    /// The registers that never change, unless they hold 0.
    pub(crate) constants: Vec<(Register, u64)>,
    /// The registers that point to the start of a buffer.
    pub(crate) buffers: Vec<(Register, Slot)>,
    /// The first values of the private variables that change.
    pub(crate) initial: Vec<(Register, u64)>,
    /// The inputs, each with its components.
    pub(crate) built_ins: Vec<(BuiltIn, Range<usize>)>,
    /// The other inputs and the outputs of a fragment shader.
    pub(crate) inputs: Vec<Varying>,
    pub(crate) outputs: Vec<Varying>,
    /// The images and samplers. A register holds one as its position here.
    pub(crate) descriptors: Vec<Slot>,

    pub(crate) shared_bytes: usize,
    /// The bytes of the shared variables that have an initializer.
    pub(crate) initialized_shared: Vec<Range<usize>>,
    /// The size of the narrowest access to shared memory, if there is any.
    pub(crate) shared_grain: Option<u32>,
    pub(crate) sites: Table<Site, SiteData>,
}

impl Program {
    pub(crate) fn invocations(&self) -> usize {
        self.workgroup.iter().product::<u32>() as usize
    }

    pub(crate) fn subgroups(&self) -> usize {
        self.invocations().div_ceil(LANES)
    }

    /// How many subgroups need their registers at once.
    pub(crate) fn live_subgroups(&self) -> usize {
        if self.has_barriers { self.subgroups() } else { 1 }
    }

    /// The `LocalInvocationId` for a `LocalInvocationIndex`.
    pub(crate) fn local_id(&self, index: usize) -> [u32; 3] {
        let [width, height, _] = self.workgroup;
        let index = index as u32;
        [index % width, index / width % height, index / width / height]
    }
}

/// One scalar of an input or an output.
pub(crate) struct Varying {
    pub(crate) register: Register,
    pub(crate) location: u32,
    pub(crate) component: usize,
}

/// A place in the source at which a fault can happen.
pub(crate) struct SiteData {
    pub(crate) line: Option<Line>,
    /// What is accessed there, with `[]` for each [`Index`], as in `blocks[].weights[]`.
    pub(crate) name: String,
}

/// Copies, each to a register and from one, that are made in order.
pub(crate) type Moves = Box<[(Register, Register)]>;

/// What the active lanes do together. A step changes no register of another lane, unless it says so.
pub(crate) enum Step {
    Vector {
        function: VectorFunction,
        result: Register,
        operands: [Register; 3],
    },
    Scalar {
        function: ScalarFunction,
        result: Register,
        operands: [Register; 4],
    },
    Fold(Box<Fold>),
    Move(Moves),
    /// Zeroes a function's variables in all lanes. Those that are not active are not in the function.
    Clear(Vec<Range<usize>>),

    /// Gives the pointer.
    Address(Box<Address>, Register),
    /// Gives the bytes from the address to the end of its buffer.
    Remaining(Box<Address>, Register),
    Load(Box<Address>, Box<[Field]>),
    Store(Box<Address>, Box<[Field]>),
    Atomic(Box<Atomic>),
    Image(Box<ImageStep>),
    Print(Box<Message>, Box<[Register]>),

    /// Gives a bit for each active lane in which the condition holds.
    Ballot {
        result: Register,
        condition: Register,
    },
    /// Gives the value of another lane, whose number is taken modulo the size of a subgroup.
    Shuffle {
        result: Register,
        value: Register,
        lane: Register,
    },
    Combine(Box<Combine>),
    /// Orders the subgroup's accesses. Its lanes run together anyway, so only the checker cares.
    SubgroupBarrier,
    Barrier(Site),

    /// Makes the active lanes helpers.
    Demote,
    IsHelper(Register),
    /// These two stand around each step of a fragment shader that helpers must not take.
    MuteHelpers,
    UnmuteHelpers,

    Call(Label),
    Jump(Box<Edge>),
    Branch(Register, Box<[Edge; 2]>),
    Switch(Box<Switch>),
    /// Leaves a function that was called.
    Return,
    /// Ends the invocation, at the end of the entry point or before.
    Exit {
        is_early: bool,
    },
}

impl Step {
    /// Whether it changes anything outside the invocation.
    pub(crate) fn is_seen_outside(&self) -> bool {
        match self {
            Self::Store(address, _) => address.space != Space::Registers,
            Self::Image(step) => matches!(step.action, ImageAction::Write),
            _ => matches!(self, Self::Atomic(_) | Self::Print(..)),
        }
    }
}

/// An operation on whole vectors or matrices, which the constant folder computes lane by lane.
pub(crate) struct Fold {
    pub(crate) op: Op,
    pub(crate) ty: Type,
    pub(crate) operands: Vec<(Type, Box<[Register]>)>,
    pub(crate) results: Box<[Register]>,
}

/// Combines the values of some of the active lanes, from the first to the last.
pub(crate) struct Combine {
    pub(crate) function: ScalarFunction,
    /// The result if there are none.
    pub(crate) identity: u64,
    pub(crate) result: Register,
    pub(crate) value: Register,
    /// Holds a bit for each lane that counts.
    pub(crate) members: Register,
}

pub(crate) struct Edge {
    pub(crate) target: Label,
    /// Sets the target's parameters.
    pub(crate) moves: Moves,
    pub(crate) is_back: bool,
    /// The first line that is known from the target on.
    pub(crate) line: Option<Line>,
}

pub(crate) struct Switch {
    pub(crate) selector: Register,
    /// The value of each case with the position of its edge, in ascending order.
    pub(crate) cases: Vec<(u64, usize)>,
    /// The last is the default.
    pub(crate) edges: Vec<Edge>,
}

/// Where a pointer points. Offsets count registers in the first, and bytes in the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Registers,
    Shared,
    Push,
    Buffers,
    /// The bytes of images, which are reached like those of buffers.
    Texels,
}

/// An access chain. It is followed when memory is accessed, so the checker sees its indices then.
pub(crate) struct Address {
    pub(crate) space: Space,
    /// Holds the pointer that it starts from.
    pub(crate) base: Register,
    /// The sum of the steps that are constant and in range.
    pub(crate) offset: u32,
    pub(crate) indices: Vec<Index>,
    pub(crate) site: Site,
}

/// A step of an access chain that is only known at run time.
#[derive(Clone, Copy)]
pub(crate) struct Index {
    pub(crate) register: Register,
    pub(crate) scalar: Scalar,
    pub(crate) stride: u32,
    pub(crate) range: IndexRange,
}

#[derive(Clone, Copy)]
pub(crate) enum IndexRange {
    /// It is limited to the last of so many elements.
    Clamped(u32),
    /// It should be below this length, if there is one, but is used as it is.
    Wrapping(Option<u32>),
    /// It selects from a run-time array.
    Open,
}

/// One scalar of a load or a store.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub(crate) register: Register,
    /// Its distance from the address.
    pub(crate) offset: u32,
    pub(crate) scalar: Scalar,
}

pub(crate) struct Atomic {
    pub(crate) address: Address,
    /// Gets the old value.
    pub(crate) field: Field,
    /// Gives the new value from the old one and the operands.
    pub(crate) function: ScalarFunction,
    pub(crate) operands: [Register; 2],
    pub(crate) access: Access,
}

/// An operation on an image. Coordinates and channels have 32 bits.
pub(crate) struct ImageStep {
    pub(crate) action: ImageAction,
    pub(crate) image: Register,
    /// The number of coordinates without that of the layer.
    pub(crate) axes: usize,
    pub(crate) is_arrayed: bool,
    /// Those that the image lacks are 0.
    pub(crate) coordinates: [Register; 3],
    /// The results, or the channels that are written.
    pub(crate) data: [Register; 4],
    pub(crate) site: Site,
}

#[derive(Clone, Copy)]
pub(crate) enum ImageAction {
    Size,
    Read,
    Write,
    /// Gives a pointer into [`Space::Texels`].
    Point,
    Sample {
        sampler: Register,
        offset: [Register; 3],
    },
    Gather {
        sampler: Register,
        offset: [Register; 3],
        channel: Register,
    },
}
