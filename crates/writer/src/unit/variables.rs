//! How code names the global variables, which each language then declares in its own way.

use std::rc::Rc;

use raddle_ir::spirv::StorageClass as Class;
use raddle_ir::{Global, Type, TypeData};

use crate::text::Text;
use crate::tree::Expr;
use crate::unit::Unit;

/// How code names a global.
#[derive(Clone)]
pub(crate) struct Variable {
    pub expr: Expr,
    pub pending: Pending,
    /// Its place among the payloads or callable data, by which GLSL names them in calls.
    pub location: u32,
}

/// Where GLSL nests a variable differently from the IR, what the next index into it must make up
/// for.
#[derive(Clone, PartialEq)]
pub(crate) enum Pending {
    Nothing,
    /// It is a block without a name, whose members have these.
    Members(Rc<[Text]>),
    /// It is an array of a built-in, which in GLSL is this member of an array of blocks.
    Member(&'static str),
    /// It is this column of a matrix that is declared as an array of rows, which may be wrapped.
    Column(Box<Expr>, bool),
}

/// What a combined sampler is used as. In GLSL each is a type of its own.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum View {
    Plain,
    Shadow,
    /// Its texture alone.
    Texture,
}

impl Unit<'_> {
    pub(crate) fn class_and_type(&self, global: Global) -> (Class, Type) {
        match self.module.types.get(self.module.globals[global].ty) {
            TypeData::Pointer(class, ty) => (class, ty),
            _ => panic!("the type of {global} is not a pointer"),
        }
    }

    /// Whether `global` is declared as a block, or as an array of them.
    pub(crate) fn declares_block(&self, global: Global) -> bool {
        use Class::*;
        let (class, ty) = self.class_and_type(global);
        matches!(
            class,
            Input
                | Output
                | Uniform
                | StorageBuffer
                | PushConstant
                | ShaderRecordBufferKHR
                | Workgroup
        ) && self.as_block(self.module.types.innermost(ty)).is_some()
    }
}
