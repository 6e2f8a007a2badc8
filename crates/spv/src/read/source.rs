//! Reads the names and the text of source files.

use raddle_ir::spirv::{self, Op as Core};
use raddle_ir::{Source, SourceFile};

use super::{Entry, Inst, Reader, Result};

impl Reader<'_> {
    pub(super) fn source(&mut self, mut inst: Inst<'_>) -> Result<()> {
        let language = spirv::SourceLanguage::from_u32(inst.word()?);
        let language = language.unwrap_or(spirv::SourceLanguage::Unknown);
        let version = inst.word()?;
        self.module.source.get_or_insert(Source::new(language, version));
        if !inst.rest.is_empty() {
            let file = self.file(&mut inst)? as usize;
            let text = (!inst.rest.is_empty()).then(|| self.continued(inst)).transpose()?;
            self.module.source.as_mut().expect("it is set above").files[file].text = text;
        }
        Ok(())
    }

    /// Takes a string, and all that continues it.
    fn continued(&mut self, mut inst: Inst<'_>) -> Result<Box<str>> {
        let mut text = String::from(inst.string()?);
        while self
            .words
            .get(self.position)
            .is_some_and(|&word| word as u16 == Core::SourceContinued as u16)
            && let Some(mut next) = self.next()?
        {
            text.push_str(&next.string()?);
        }
        Ok(text.into())
    }

    /// Takes the id of a file's name.
    pub(super) fn file(&mut self, inst: &mut Inst<'_>) -> Result<u32> {
        let string = self.take(inst, "a string", |entry| {
            if let Entry::String(entry) = entry { Some(entry) } else { None }
        })?;
        let unknown = Source::new(spirv::SourceLanguage::Unknown, 0);
        let files = &mut self.module.source.get_or_insert(unknown).files;
        Ok(*self.files.entry(string).or_insert_with(|| {
            files.push(SourceFile { name: self.strings[string as usize].clone(), text: None });
            files.len() as u32 - 1
        }))
    }
}
