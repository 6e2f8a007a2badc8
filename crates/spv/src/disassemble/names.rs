//! Readable names for ids, such as `%main`, `%v4float` and `%int_1`, in the style of `spirv-dis`.

use raddle_ir::spirv::{Op, Word};
use rspirv::dr::{Instruction, Operand};
use rustc_hash::FxHashMap;

use super::number::Number;

#[derive(Default)]
pub(super) struct Names {
    by_id: FxHashMap<Word, String>,
    /// Each name that is taken, and the next suffix to try for one that would be the same.
    taken: FxHashMap<String, u32>,
}

impl Names {
    /// The name of `id`, or else its number.
    pub(super) fn of(&self, id: Word) -> String {
        self.by_id.get(&id).cloned().unwrap_or_else(|| id.to_string())
    }

    /// Takes any name that `inst` suggests. `number` describes its result, if that is a scalar.
    pub(super) fn learn(&mut self, inst: &Instruction, number: Option<Number>) {
        use Operand::{BuiltIn, IdRef, LiteralBit32, LiteralBit64, LiteralString, StorageClass};
        let constant = |bits| {
            let digits = number?.text(bits).replace('-', "n");
            Some(format!("{}_{digits}", self.of(inst.result_type?)))
        };
        let name = match (inst.class.opcode, &inst.operands[..]) {
            (Op::Name, [_, LiteralString(name)]) => Some(name.clone()),
            (Op::Decorate, [_, _, BuiltIn(builtin)]) => Some(format!("gl_{builtin:?}")),
            (Op::TypeVoid, _) => Some("void".into()),
            (Op::TypeBool, _) => Some("bool".into()),
            (Op::TypeInt | Op::TypeFloat, _) => Number::declared_by(inst).map(Number::name),
            (Op::TypeVector, &[IdRef(ty), LiteralBit32(n)]) => Some(format!("v{n}{}", self.of(ty))),
            (Op::TypeMatrix, &[IdRef(ty), LiteralBit32(n)]) => {
                Some(format!("mat{n}{}", self.of(ty)))
            }
            (Op::TypeArray, &[IdRef(ty), IdRef(n)]) => {
                Some(format!("_arr_{}_{}", self.of(ty), self.of(n)))
            }
            (Op::TypeRuntimeArray, &[IdRef(ty)]) => Some(format!("_runtimearr_{}", self.of(ty))),
            (Op::TypePointer, &[StorageClass(class), IdRef(ty)]) => {
                Some(format!("_ptr_{class:?}_{}", self.of(ty)))
            }
            (Op::TypeStruct, _) => inst.result_id.map(|id| format!("_struct_{id}")),
            (Op::ConstantTrue, _) => Some("true".into()),
            (Op::ConstantFalse, _) => Some("false".into()),
            (Op::Constant, &[LiteralBit32(bits)]) => constant(bits.into()),
            (Op::Constant, &[LiteralBit64(bits)]) => constant(bits),
            _ => None,
        };
        let id = inst.result_id.or_else(|| inst.operands.first()?.id_ref_any());
        if let (Some(id), Some(name)) = (id, name)
            && !self.by_id.contains_key(&id)
        {
            let name = self.unique(&name);
            self.by_id.insert(id, name);
        }
    }

    /// A name like `wish` that the assembler takes, and that is no other id's name or number.
    fn unique(&mut self, wish: &str) -> String {
        /// The name of a type holds those of its parts, which would make deep types quadratic.
        const LONGEST: usize = 200;
        let legal =
            wish.chars().take(LONGEST).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
        let mut base: String = legal.collect();
        if base.bytes().all(|byte| byte.is_ascii_digit()) {
            base.insert(0, '_');
        }
        let mut name = base.clone();
        while self.taken.contains_key(&name) {
            let suffix = self.taken.entry(base.clone()).or_default();
            name = format!("{base}_{suffix}");
            *suffix += 1;
        }
        self.taken.insert(name.clone(), 0);
        name
    }
}
