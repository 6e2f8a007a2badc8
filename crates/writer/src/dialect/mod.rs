//! What WGSL, HLSL and MSL have in common, and the [`Dialect`] in which each says the rest.
//!
//! Unlike GLSL they pass inputs and outputs through the entry point, keep textures and samplers apart,
//! and declare a buffer as an ordinary struct. `legalize` has already brought the IR into that shape.

mod backend;
pub(crate) mod dependence;
mod functions;
mod images;
mod interface;
mod layout;
mod memory;
mod operations;
mod ports;
mod stage;
mod types;

use std::collections::BTreeSet;

use raddle_ir::spirv::{BuiltIn, StorageClass as Class};
use raddle_ir::{Global, Type, Value};
use rustc_hash::FxHashSet;

pub(crate) use functions::Head;
pub(crate) use images::{Access, Level, Query, Sample};
pub(crate) use interface::{Declared, Hand};
pub(crate) use layout::Placed;
pub(crate) use memory::{Atomic, Memory};
pub(crate) use operations::lacks;
pub(crate) use ports::{Port, Source};
pub(crate) use types::{Field, digit};

use crate::Result;
use crate::build::{Lowering, Place};
use crate::function::Draft;
use crate::language::Spelling;
use crate::text::Text;
use crate::tree::Expr;
use crate::unit::Unit;
use crate::unit::types::TypeName;

/// What one of them has of its own, besides its [`Spelling`]. Its operations are columns of the table in [`operations`].
pub(crate) trait Dialect: Spelling {
    /// The name of a scalar, a vector or a matrix.
    fn numeric_type(&self, unit: &mut Unit<'_>, ty: Type) -> Result<Text>;
    fn array_type(&self, element: TypeName, length: Option<Text>) -> TypeName;
    /// All that follows the name of a struct.
    fn struct_body(&self, unit: &mut Unit<'_>, fields: &[Field]) -> String;

    /// The zero of a composite type that has been named.
    fn zero(&self, ty: Type) -> Expr;
    fn bitcast(&self, unit: &mut Unit<'_>, expr: Expr, from: Type, to: Type) -> Result<Expr>;

    /// The attribute or the expression for a built-in variable, and its type.
    fn builtin(&self, unit: &mut Unit<'_>, which: BuiltIn, class: Class) -> Option<(Source, Type)>;
    /// Declares an input or an output, as a member or a parameter.
    fn port(&self, unit: &mut Unit<'_>, port: &Port<'_>) -> Result<Text>;
    /// The value of a port, which is this member of the inputs or the outputs.
    fn port_value(&self, _: &Port<'_>, member: Expr) -> Result<Expr> {
        Ok(member)
    }
    /// Declares any other variable.
    fn variable(&self, unit: &mut Unit<'_>, global: Global, name: &str) -> Result<Declared>;
    /// What precedes the entry point.
    fn stage_attributes(&self, unit: &mut Unit<'_>) -> Result<Text>;
    /// What a shader starts with.
    fn preamble(&self, unit: &Unit<'_>) -> Text;

    /// The text before the body of a function.
    fn head(&self, unit: &mut Unit<'_>, head: &mut Head) -> Result<String>;
    /// A parameter whose changes reach the caller.
    fn by_reference(&self, ty: &TypeName, name: &str) -> Text;
    /// Makes last changes to a tidied function.
    fn complete(&self, unit: &mut Unit<'_>, draft: &mut Draft, is_main: bool) -> Result<()>;
    fn discard(&self) -> &'static str {
        "discard"
    }
    /// Lowers an instruction that the language has its own way for. Returns whether it did.
    fn instruction(&self, l: &mut Lowering<'_, '_>, inst: Value) -> Result<bool>;
    /// Samples or gathers. That gives one component if it compares or samples depth, and else four.
    fn sample(&self, l: &mut Lowering<'_, '_>, sample: Sample) -> Result<Expr>;
    /// Reads or writes a texel. A read gives four components, or one of depth.
    fn texel(&self, l: &mut Lowering<'_, '_>, access: Access) -> Result<Option<Expr>>;
    /// The answer to a query, as unsigned integers.
    fn query(&self, l: &mut Lowering<'_, '_>, query: Query) -> Result<Expr>;
    /// Runs an atomic operation, and gives the old value.
    fn atomic(&self, l: &mut Lowering<'_, '_>, place: Place, atomic: Atomic) -> Result<Expr>;
    /// Orders `memory`, and waits for the workgroup if `waits`.
    fn barrier(&self, l: &mut Lowering<'_, '_>, waits: bool, memory: Memory) -> Result<()>;
}

/// The part of a [`Unit`] that only dialects fill.
#[derive(Default)]
pub(crate) struct State {
    pub interface: interface::Interface,
    layouts: layout::Layouts,
    /// The declarations of the variables.
    variables: String,
    /// The private variables whose first values are assigned when the entry point starts.
    pub late_values: FxHashSet<Global>,
    /// The names of the members that are packed vectors.
    packed: FxHashSet<Text>,
    /// The lines that ask for features of the language.
    pub directives: BTreeSet<&'static str>,
    /// Whether the store being lowered is already kept from helper invocations.
    pub is_guarded: bool,
    pub shared_bytes: u64,
    pub summaries: dependence::Summaries,
}
