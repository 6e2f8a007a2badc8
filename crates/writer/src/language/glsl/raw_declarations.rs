//! Decorations and storage classes that are known only by their numbers, in the forms of
//! `GL_EXT_spirv_intrinsics`.

use raddle_ir::spirv::StorageClass;
use raddle_ir::{RawDecoration, RawOperands};

use crate::unit::Unit;
use crate::unit::literals::quoted;

impl Unit<'_> {
    pub(crate) fn raw_decoration(&mut self, decoration: &RawDecoration) -> String {
        let (keyword, operands): (_, String) = match &decoration.operands {
            RawOperands::Words(words) => {
                ("spirv_decorate", words.iter().map(|word| format!(", {word}u")).collect())
            }
            RawOperands::Strings(words) => {
                // The word that ends a string has a zero in its last byte.
                let strings = words.split_inclusive(|word| word >> 24 == 0).map(|words| {
                    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
                    let bytes: Vec<_> = bytes.take_while(|&byte| byte != 0).collect();
                    format!(", {}", quoted(&String::from_utf8_lossy(&bytes)))
                });
                ("spirv_decorate_string", strings.collect())
            }
            RawOperands::Ids(_) => unreachable!("it has been refused"),
        };
        format!("{keyword}({}{}{operands})", self.spirv_requirements(), decoration.number)
    }

    pub(crate) fn raw_storage_class(&mut self, class: StorageClass) -> String {
        let number = self.module.types.class_number(class);
        format!("spirv_storage_class({}{number}) ", self.spirv_requirements())
    }
}
