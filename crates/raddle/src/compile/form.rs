//! The forms in which a shader can be written, and the writer for each.

use std::fmt::Write;

use super::{Error, Output, Request};
use crate::spirv_bytes;
use crate::target::{self, Language};
use crate::translate::Shader;

/// What a [`Request`] makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// A SPIR-V binary.
    Spirv,
    /// SPIR-V as assembly text, which `spirv-as` reads.
    #[cfg(feature = "disassemble")]
    SpirvAssembly,
    /// The words of SPIR-V as hexadecimal numbers with commas between them.
    SpirvNumbers,
    /// Those numbers in braces, as the initializer of an array in C.
    SpirvInitializer,
    /// Vulkan GLSL.
    Glsl,
    /// Source text in this language, by the [options](Request::target) of the request.
    Text(Language),
    /// The text of the structured IR.
    Ir,
    /// The nested regions of each function, for Graphviz.
    Dot,
    /// The graph of each function before it is structured, for Graphviz.
    InputDot,
    /// A GLSL source after preprocessing.
    Preprocessed,
    /// Empty outputs, for a build system that wants only their stages and the included files. The
    /// code of a plain shader is not checked.
    Includes,
}

impl Request<'_> {
    pub(super) fn write(&self, mut shader: Shader) -> Result<Output, Error> {
        if matches!(self.form, Form::Ir | Form::Dot) {
            shader.structurize();
        }
        let text = match self.form {
            Form::Spirv => return Ok(Output::new(spirv_bytes(&shader.spirv()?))),
            #[cfg(feature = "disassemble")]
            Form::SpirvAssembly => {
                raddle_spv::disassemble(&shader.spirv()?).map_err(Error::Disassemble)?
            }
            Form::SpirvNumbers => numbers(&mut shader)? + "\n",
            Form::SpirvInitializer => format!("{{{}}}\n", numbers(&mut shader)?),
            Form::Glsl => {
                let entry_point = self.choose_entry_point(&shader)?;
                shader.into_glsl(entry_point)?
            }
            Form::Text(language) => return self.write_text(shader, language),
            Form::Ir => shader.module().to_string(),
            Form::Dot | Form::InputDot => shader.dot(),
            Form::Preprocessed | Form::Includes => {
                return Err(Error::Form("only one file of GLSL can be preprocessed"));
            }
        };
        Ok(Output::new(text.into()))
    }

    fn write_text(&self, shader: Shader, language: Language) -> Result<Output, Error> {
        let position = self.choose_entry_point(&shader)?;
        let stage = shader.module().entry_points[position].stage;
        let written = target::write_stages(vec![(shader, position)], &self.options_for(language))
            .and_then(|mut written| self.compiler.admit(stage, written.remove(0)));
        Ok(Output::of_text(stage, written.map_err(Error::Refused)?))
    }

    pub(super) fn options_for(&self, language: Language) -> target::Options {
        let mut options = self.target.clone();
        options.language = language;
        if options.entry_point.is_none() {
            options.entry_point = self.compiler.entry_point_name().map(String::from);
        }
        options
    }

    /// The position of the one entry point that has the name and the stage that were asked for.
    fn choose_entry_point(&self, shader: &Shader) -> Result<usize, Error> {
        let all = &shader.module().entry_points;
        let fits = |&position: &usize| {
            self.entry_point.as_deref().is_none_or(|name| name == &*all[position].name)
                && self.stage.is_none_or(|stage| stage == all[position].stage)
        };
        match (0..all.len()).filter(fits).collect::<Vec<_>>()[..] {
            [position] => Ok(position),
            ref fitting => Err(Error::EntryPoint {
                fitting: fitting.len(),
                all: all.iter().map(|entry| (entry.name.to_string(), entry.stage)).collect(),
            }),
        }
    }
}

/// Four words to a line, as glslc writes them.
fn numbers(shader: &mut Shader) -> Result<String, Error> {
    Ok(spirv_numbers(&spirv_bytes(&shader.spirv()?), 4))
}

/// The words of a [`Form::Spirv`] as hexadecimal numbers with commas between them, so many to a line.
pub fn spirv_numbers(module: &[u8], per_line: usize) -> String {
    let mut text = String::with_capacity(module.len() * 3);
    for (index, &word) in module.as_chunks().0.iter().enumerate() {
        if index > 0 {
            text += if index.is_multiple_of(per_line) { ",\n" } else { "," };
        }
        _ = write!(text, "{:#010x}", u32::from_le_bytes(word));
    }
    text
}
