//! A shader is refused with a message, or else it passes through every later step, and stays valid.

use raddle::glsl::{Compiler, Included};
use raddle::ir::{Module, text, verify};
use raddle::reflect::Reflection;
use raddle::target::{Bindings, Language, Options};
use raddle::translate::Shader;

/// A compiler, and the text of a shader. Each form feed in the input starts a file that the shader
/// may include or import, whose first line is its name.
pub(super) fn source(data: &[u8]) -> (Compiler, String) {
    let text = String::from_utf8_lossy(data).into_owned();
    let source = text.split('\x0c').next().unwrap().to_owned();
    let compiler = Compiler::new().vulkan(data.len() as u8 % 4).debug(data.len().is_multiple_of(5));
    let compiler = compiler.auto_bind(true).auto_locate(true).includer(move |request| {
        let mut files = text.split('\x0c').filter_map(|file| file.split_once('\n'));
        let (name, text) = files.find(|it| it.0 == request.name).ok_or("no such file")?;
        Ok(Included { name: name.into(), text: text.into() })
    });
    (compiler, source)
}

pub fn glsl(data: &[u8]) {
    let (compiler, source) = source(data);
    _ = compiler.preprocess("shader.comp", &source);
    match compiler.lower("shader.comp", &source) {
        Ok(compiled) => lowered(compiled.output, data),
        Err(error) => assert_ne!(error.to_string(), ""),
    }
}

pub fn module(data: &[u8]) {
    let (compiler, source) = source(data);
    let module = match compiler.module("module.glsl", &source) {
        Ok(module) => module,
        Err(error) => return assert_ne!(error.to_string(), ""),
    };
    let module = if data.len().is_multiple_of(2) { module.freeze() } else { module };
    _ = module.reflect();
    for (_, stage) in module.lower().into_iter().flat_map(|compiled| compiled.output) {
        lowered(stage, data);
    }
}

fn lowered(module: Module, source: &[u8]) {
    verify::verify(&module).unwrap();
    translate(Shader::new(module).unwrap(), !has_intrinsics(source));
}

/// Whether the source may use SPIR-V intrinsics, whose operands are the shader's own business.
pub fn has_intrinsics(source: &[u8]) -> bool {
    String::from_utf8_lossy(source).contains("spirv_")
}

pub fn spirv(data: &[u8]) {
    match Shader::from_bytes(data) {
        Ok(shader) => translate(shader, true),
        Err(error) => assert_ne!(error.to_string(), ""),
    }
}

pub fn ir(data: &[u8]) {
    let Ok(module) = text::parse(&String::from_utf8_lossy(data)) else { return };
    let Ok(shader) = Shader::new(module) else { return };
    let printed = shader.module().to_string();
    text::parse(&printed).unwrap_or_else(|error| panic!("{printed}\n{error:?}"));
    translate(shader, false);
}

/// Writes `shader` in every form: as it is, and after each set of passes. If SPIR-V can
/// express all its instructions, what is written must also be readable.
fn translate(shader: Shader, is_expressible: bool) {
    _ = (shader.module().to_string(), shader.dot(), Reflection::new(std::slice::from_ref(&shader)));
    for passes in [|_: &mut Shader| {}, Shader::simplify, Shader::optimize] {
        let mut shader = shader.clone();
        passes(&mut shader);
        verify::verify_code(shader.module()).unwrap();
        for &(_, language) in Language::ALL {
            let mut options = Options::new(language);
            // A clash of slots would end the work early.
            options.bindings = Bindings::packed();
            _ = shader.write(0, &options);
        }
        let words = shader.spirv();
        verify::verify(shader.module()).unwrap();
        if let (Ok(words), true) = (words, is_expressible) {
            Shader::from_words(&words).unwrap();
        }
    }
}
