//! Decorations and storage classes that are known only by their numbers, in the forms of
//! `GL_EXT_spirv_intrinsics`.

use raddle_ir::spirv::StorageClass;
use raddle_ir::{RawDecoration, RawOperands};

use crate::text::{Text, text};
use crate::unit::Unit;
use crate::unit::literals::quoted;

impl Unit<'_> {
    pub(crate) fn raw_decoration(&mut self, decoration: &RawDecoration) -> Text {
        let (keyword, operands): (_, Text) = match &decoration.operands {
            RawOperands::Words(words) => {
                ("spirv_decorate", words.iter().map(|word| text!(", {word}u")).collect())
            }
            RawOperands::Strings(words) => {
                // The word that ends a string has a zero in its last byte.
                let strings = words.split_inclusive(|word| word >> 24 == 0).map(|words| {
                    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
                    let bytes: Vec<_> = bytes.take_while(|&byte| byte != 0).collect();
                    text!(", {}", quoted(&Text::from_utf8_lossy(&bytes)))
                });
                ("spirv_decorate_string", strings.collect())
            }
            RawOperands::Ids(_) => unreachable!("it has been refused"),
        };
        text!("{keyword}({}{}{operands})", self.spirv_requirements(), decoration.number)
    }

    pub(crate) fn raw_storage_class(&mut self, class: StorageClass) -> Text {
        let number = self.module.types.class_number(class);
        text!("spirv_storage_class({}{number}) ", self.spirv_requirements())
    }
}
