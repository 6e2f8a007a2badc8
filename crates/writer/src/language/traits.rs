//! What the rest of the writer asks of a language.

use raddle_ir::{Func, Global, Intrinsic, Scalar, Type, Value};

use crate::Result;
use crate::build::{Lowering, Place};
use crate::function::Code;
use crate::text::Text;
use crate::tree::{Advice, Expr, Kind};
use crate::unit::types::TypeName;
use crate::unit::{Known, Spelled, Unit};

/// A language's words, and how it writes values.
pub(crate) trait Spelling: Sync {
    /// Whether nothing may have this name.
    fn is_keyword(&self, name: &str) -> bool;

    /// Whether only a member may have it.
    fn is_function(&self, name: &str) -> bool;

    fn is_reserved(&self, name: &str, is_member: bool) -> bool {
        self.is_keyword(name) || !is_member && self.is_function(name)
    }

    /// Whether no type may have it, although a variable may.
    fn excludes_type(&self, _name: &str) -> bool {
        false
    }

    /// A literal that is more than digits with the suffix that GLSL gives them.
    fn literal(&self, unit: &mut Unit<'_>, scalar: Scalar, bits: u64) -> Option<Expr>;

    fn float_suffix(&self, scalar: Scalar) -> &'static str;

    /// The composite `ty`, which has been named. A vector may have one part for all components.
    fn construct(&self, _: &mut Unit<'_>, ty: Type, parts: Vec<Expr>) -> Expr {
        Expr::new(Kind::Build(ty), parts)
    }

    /// What declares a constant, unless it must be spelt out at each use.
    fn constant_keyword(&self, ty: Type, known: Known) -> Option<&'static str>;

    /// The attribute and the value of a specialization constant that is no macro.
    fn specializable(
        &self,
        _: &mut Unit<'_>,
        _id: u32,
        _wish: &str,
        _: Type,
        default: Expr,
    ) -> Result<(Text, Spelled)> {
        Ok((Text::default(), Known::Compiling.of(default)))
    }

    /// An index that is out of range, in a form that the compiler lets pass.
    fn run_time_number(&self, unit: &mut Unit<'_>, value: Expr) -> Result<Expr>;

    /// What precedes an if, a loop or a switch to give the driver this advice.
    fn attribute(&self, _: &mut Unit<'_>, _: Advice) -> &'static str {
        ""
    }

    /// An index into an array of descriptors that may differ between invocations.
    fn non_uniform(&self, _: &mut Unit<'_>, index: Expr) -> Expr {
        index
    }
}

/// How a language declares things and lowers instructions. GLSL has its own way, and the
/// [dialects](crate::dialect) share another.
pub(crate) trait Backend: Spelling {
    /// Checks the stage and declares its modes, for an entry point that reaches `functions`.
    fn begin(&self, unit: &mut Unit<'_>, functions: &[Func]) -> Result<()>;
    /// Decides how code names `global`.
    fn add_variable(&self, unit: &mut Unit<'_>, global: Global) -> Result<()>;
    /// Names `ty`, and declares it if need be.
    fn type_name(&self, unit: &mut Unit<'_>, ty: Type) -> Result<TypeName>;
    /// The zero of a composite type that has been named, if the language has a short form for it.
    fn short_zero(&self, ty: Type) -> Option<Expr>;

    fn place(&self, l: &mut Lowering<'_, '_>, global: Global) -> Result<Place>;
    /// Lowers `inst`, unless [`Lowering::plain_inst`] will do. Returns whether it did.
    fn lower(&self, l: &mut Lowering<'_, '_>, inst: Value) -> Result<bool>;
    /// Lowers an operation that is no operator.
    fn call_builtin(&self, l: &mut Lowering<'_, '_>, inst: Value) -> Result<()>;
    /// The bits of a scalar or a vector as another, where a change of sign does not give that.
    fn reinterpret(&self, unit: &mut Unit<'_>, expr: Expr, from: Type, to: Type) -> Result<Expr>;
    /// Lowers a terminator that ends the invocation.
    fn exit(&self, l: &mut Lowering<'_, '_>, how: Intrinsic, args: &[Value]) -> Result<()>;

    /// The text of a function. Its callees have been written.
    fn function(&self, unit: &mut Unit<'_>, code: Code<'_>) -> Result<Text>;
    /// All that precedes the functions.
    fn sections(&self, unit: &mut Unit<'_>) -> Result<Vec<Text>>;
}
