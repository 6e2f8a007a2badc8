//! The intermediate representation, as far as a translator needs it to build and inspect a module.
//!
//! A [`Module`] holds types, constants, globals and functions. A [`Function`] is a graph of
//! [`Block`]s of any shape, in SSA form with block parameters, which a [`Builder`] fills.
//! [`translate::Shader`](crate::translate::Shader) checks a module and writes it. The rules of the
//! IR are on the front page of the crate `raddle-ir`, whose other items may change in any release.

pub use raddle_ir::entity::{Entity, Table};
pub use raddle_ir::{
    Alu, Annotations, Block, BlockData, Builder, Constant, ConstantData, ConstantKind, Constants,
    Control, Declarations, Decoration, Edge, EntryPoint, ExecutionMode, Flags, Func, Function,
    Global, GlobalData, Image, Intrinsic, Line, Member, Merge, Module, Name, Node, Op,
    RawDecoration, RawMode, RawOperands, Scalar, Scope, Source, SourceFile, Struct, StructData,
    Terminator, Type, TypeData, Types, Value, spirv,
};

/// Tables of what is built into GLSL.
pub mod intrinsic {
    /// The stages, versions and extensions of GLSL.
    pub mod availability {
        pub use raddle_glsl_tables::availability::{
            Availability, Extension, Extensions, NEVER, Stages, Version,
        };
    }
}

/// The text form of the IR. A module's `Display` writes it, and [`parse`](text::parse) reads it.
pub mod text {
    pub use raddle_ir::text::parse;
}

/// The checks that a module obeys the rules of the IR.
pub mod verify {
    pub use raddle_ir::verify::{Error, Place, verify, verify_code};
}
