//! Raddle's intermediate representation: typed SSA over a plain graph.
//!
//! A [`Module`] holds types, constants, globals and functions. A [`Function`] is a graph of
//! [`Block`]s, of any shape. Each block takes parameters (there are no phis), runs its instructions
//! in order and ends in a [`Terminator`].
//!
//! This file states the rules that every front end, pass and back end keeps. [`Builder`] makes code,
//! [`text`] prints and parses it, and [`verify`] checks it. [`query`] and [`edit`] have the small
//! steps that the other crates share, and that the public library does not export.
//!
//! # Rules
//! - Every [`Value`] has one [`Node`]: an [`Op`], a [`Type`] and operands. An instruction without
//!   a result is a value of type `void`.
//! - A *leaf* (a literal, constant, global, local or `undef`) belongs to no block and may be used
//!   anywhere. Every other value is a parameter or an instruction of one block, and dominates its
//!   uses. Blocks that the entry does not reach are exempt.
//! - The entry block's parameters are the function's, and no edge leads to it.
//! - The arguments of an edge are copied to its target's parameters all at once.
//! - Types follow SPIR-V: an operation, not its operands' types, decides signedness.
//! - A block may carry a [`Merge`] hint, which says where invocations that part there meet again.
//!   Passes keep hints, and the structurizer adds the missing ones.
//! - Arithmetic is what [`eval`] computes. A pass may fuse a product into a sum unless either is
//!   marked [`Flags::PRECISE`]; it changes results in no other way.
//!
//! # Shared algorithms
//! What several crates must agree on is written once, here:
//!
//! | Module | Question that it answers |
//! |---|---|
//! | [`eval`] | What does an arithmetic operation give? |
//! | [`constant`] | What is a specialization constant, or a length computed from some? |
//! | [`layout`] | Where do the members of a block lie in memory? |
//! | [`heap`] | How does a shader reach descriptors that have no bindings? |
//! | [`cfg`](mod@cfg) | Which blocks are reachable, in what order, and which dominate which? |
//! | [`copy`] | How is code duplicated, for inlining and unrolling? |
//! | [`intrinsic`] | What may a pass do with any other instruction of SPIR-V, and what does that give? |
//! | [`kernel`] | What may a pixel kernel do, and what lies beyond a plane's edge? |
//! | [`clip`] | What planes does a frame of a video have? |
//! | [`dispatch`] | What does a compute shader do on the CPU, where Vulkan does not say? |
//! | [`compute`] | What does a compute shader become before the JIT takes it? |

#![forbid(unsafe_code)]

mod alu;
mod builder;
pub mod cfg;
pub mod clip;
pub mod compute;
pub mod constant;
pub mod copy;
mod debug;
pub mod dispatch;
pub mod edit;
pub mod entity;
pub mod eval;
mod function;
pub mod heap;
pub mod intrinsic;
pub mod kernel;
pub mod layout;
mod module;
mod op;
pub mod order;
pub mod query;
mod raw;
mod scalar;
pub mod text;
mod types;
pub mod verify;

pub use alu::{Alu, Encoding, Math, Signature};
pub use builder::Builder;
pub use debug::{Declarations, Line, Scope, Source, SourceFile};
pub use function::{
    Block, BlockData, Control, Edge, Flags, Function, Merge, Node, Terminator, Value,
};
pub use intrinsic::Intrinsic;
pub use module::{
    Annotations, Constant, ConstantData, ConstantKind, Constants, Decoration, EntryPoint,
    ExecutionMode, Func, Global, GlobalData, Module, Name,
};
pub use op::{Effect, Op, PixelOp, Speculation};
pub use raw::{RawDecoration, RawMode, RawOperands};
pub use scalar::Scalar;
pub use spirv;
pub use types::{Image, Member, Struct, StructData, Type, TypeData, Types};
