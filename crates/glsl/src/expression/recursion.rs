//! The one place where a lower layer calls a higher one.
//!
//! Declarations are built on expressions, since they have initializers and array sizes. But GLSL's
//! grammar is recursive here, and two kinds of expression need something declared.

use raddle_ir::Type;

use super::Expressions;
use crate::declare::Declarations;
use crate::syntax::{At, Id, Result, TypeName};

impl<'a> Expressions<'_, 'a> {
    fn declarations(&mut self) -> Declarations<'_, 'a> {
        Declarations {
            cx: self.cx,
            types: self.types,
            interface: self.interface,
            builder: self.builder,
            scopes: self.scopes,
            linkage: self.linkage,
        }
    }

    /// The type in a constructor such as `float[N + 1](...)`.
    #[inline]
    pub(super) fn constructor_type(&mut self, name: Id<TypeName>) -> Result<Type> {
        self.declarations().named_type(name)
    }

    /// Applies the `layout(local_size_x = ...) in;` that come after the token `at`, so that a
    /// function may use `gl_WorkGroupSize` before them.
    pub(super) fn declare_later_local_sizes(&mut self, at: At) -> Result<()> {
        self.declarations().local_sizes_after(at)
    }
}
