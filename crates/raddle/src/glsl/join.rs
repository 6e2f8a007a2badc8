//! Compiles several files of one stage into one shader.

use super::{Compiled, Compiler, Error, StageFile};
use crate::translate::Shader;

impl Compiler {
    /// Compiles plain shaders of *one* stage into one SPIR-V module, as `glslang -V a.frag b.frag`
    /// does.
    ///
    /// Each file has its own macros, version and scope, so it must declare all that it uses. A
    /// prototype in one file is satisfied by the definition in another. Globals, blocks and layouts
    /// that several files declare alike are shared. If a file does not compile by itself, the error
    /// is [`Error::Shader`]. If the files do not fit together, or lack a body or `main`, it is
    /// [`Error::Link`].
    ///
    /// ```
    /// use raddle::glsl::{Compiler, Error};
    ///
    /// let main = ("main.frag", "#version 450
    ///     layout(location = 0) out float pixel;
    ///     float shade();
    ///     void main() { pixel = shade(); }");
    /// let shade = ("shade.frag", "#version 450\nfloat shade() { return 0.5; }");
    /// assert!(Compiler::new().compile_joined([main, shade]).is_ok());
    /// assert!(matches!(Compiler::new().compile_joined([main]), Err(Error::Link(_))));
    /// ```
    pub fn compile_joined<'a>(
        &self,
        files: impl IntoIterator<Item: Into<StageFile<'a>>>,
    ) -> Result<Compiled<Vec<u32>>, Error> {
        let files: Vec<_> = files.into_iter().map(Into::into).collect();
        self.joined_shader(&files)?.try_map(|mut shader| shader.write_spirv().map_err(Error::Write))
    }

    /// Like [`Self::compile_joined`], but gives IR that is ready to be written in any form.
    pub(crate) fn joined_shader(&self, files: &[StageFile]) -> Result<Compiled<Shader>, Error> {
        let mut fails_to_link = false;
        let lowered = self.run("", |includer| {
            let (outcome, has_compiled) = raddle_glsl::join(files, &self.options, includer);
            fails_to_link = has_compiled && outcome.value.is_none();
            outcome
        });
        match lowered {
            Ok(lowered) => Ok(lowered.map(|lowered| self.finish(lowered))),
            Err(Error::Shader(messages)) if fails_to_link => Err(Error::Link(messages)),
            Err(error) => Err(error),
        }
    }
}
