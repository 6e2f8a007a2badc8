//! The options for OpenGL GLSL, WGSL, HLSL and MSL, which `compile` and `reflect` share.

use raddle::compile::Form;
use raddle::target::{self, Bindings, Key, Language};

use super::source;
use crate::options::{Kind, Opt, Options, words};
use crate::{Error, Result};

#[derive(Default)]
pub(crate) struct Flags {
    rule: Option<Rule>,
    binds: Vec<Bind>,
    flips_y: bool,
    has_gl_depth: bool,
    adds_base_vertex: bool,
    flattens_uniforms: bool,
}

/// One `--bind`.
struct Bind {
    key: Key,
    slot: u32,
    sampler: Option<u32>,
}

type Rule = fn() -> Bindings;

const RULES: &[(&str, Rule)] = &[("keep", Bindings::keep), ("packed", Bindings::packed)];

#[rustfmt::skip]
impl Options for Flags {
    const INTRODUCTION: &str = "\
For OpenGL, WebGPU, Direct3D and Metal, --emit names a language, as in --emit glsl300es or hlsl:";
    const TABLE: &[Opt<Self>] = &[
        Opt::value(&["--bindings"], ("=RULE", Kind::Word(|| words(RULES))),
            "keep (the default) makes each binding a slot; packed numbers each class of slot from 0",
            |flags, value| value.choice(RULES).map(|rule| flags.rule = Some(rule))),
        Opt::value(&["--bind"], ("KEY=SLOT", Kind::Text),
            "set one slot. KEY is SET.BINDING, push, base, groups or sizes; a combined sampler \
             takes SLOT,SAMPLER",
            |flags, value| value.convert(parse_bind).map(|bind| flags.binds.push(bind))),
        Opt::flag(&["--flip-y"], "negate gl_Position.y as the last vertex stage ends",
            |flags| flags.flips_y = true),
        Opt::flag(&["--gl-depth"], "map depth there from 0..w to OpenGL's -w..w",
            |flags| flags.has_gl_depth = true),
        Opt::flag(&["--base-vertex"],
            "add the draw's first vertex and instance from a uniform block, where the language \
             leaves them out",
            |flags| flags.adds_base_vertex = true),
        Opt::flag(&["--flatten-uniforms"], "for OpenGL, write each uniform block as an array of vec4",
            |flags| flags.flattens_uniforms = true),
    ];
}

fn parse_bind(text: &str) -> Result<Bind, &'static str> {
    let (key, slots) = text.split_once('=').ok_or("expected KEY=SLOT, as in 0.2=5 or push=0")?;
    let named = Key::NAMED.iter().find(|row| row.0 == key).map(|row| row.1);
    let numbered = || {
        let (set, binding) = key.split_once('.')?;
        Some(Key::Binding(set.parse().ok()?, binding.parse().ok()?))
    };
    let key =
        named.or_else(numbered).ok_or("the key is SET.BINDING, push, base, groups or sizes")?;
    let (slot, sampler) = slots.split_once(',').map_or((slots, None), |(a, b)| (a, Some(b)));
    if sampler.is_some() && named.is_some() {
        return Err("only a combined sampler has two slots");
    }
    let number = |text: &str| text.parse().map_err(|_| "a slot is a number");
    Ok(Bind { key, slot: number(slot)?, sampler: sampler.map(number).transpose()? })
}

impl Flags {
    /// The options for writing `form`, which is `None` if no shader is written. One that means
    /// nothing there is an error.
    pub(crate) fn options(
        &self,
        form: Option<Form>,
        source: &source::Flags,
    ) -> Result<target::Options> {
        let language =
            if let Some(Form::Text(language)) = form { language } else { Language::Glsl };
        let given = [
            ("--bindings", self.rule.is_some()),
            ("--bind", !self.binds.is_empty()),
            ("--flip-y", self.flips_y),
            ("--gl-depth", self.has_gl_depth),
            ("--base-vertex", self.adds_base_vertex),
        ];
        if let Some((option, _)) = given.iter().find(|row| row.1 && language == Language::Glsl) {
            return Err(Error::usage(format!(
                "{option} needs --emit with OpenGL's GLSL, WGSL, HLSL or MSL"
            )));
        }
        if self.flattens_uniforms && !language.is_opengl() {
            return Err(Error::usage(
                "--flatten-uniforms needs --emit with OpenGL's GLSL, such as glsl330",
            ));
        }
        if language.is_opengl() && source.entry_point.as_deref().is_some_and(|name| name != "main")
        {
            return Err(Error::usage(format!("-fentry-point cannot rename main in {language}")));
        }

        let mut options = target::Options::new(language);
        options.bindings =
            self.binds.iter().fold(self.rule.unwrap_or(Bindings::keep)(), |all, it| {
                let all = all.bind(it.key, it.slot);
                it.sampler.into_iter().fold(all, |all, slot| all.bind_sampler(it.key, slot))
            });
        options.flips_y = self.flips_y;
        options.has_gl_depth = self.has_gl_depth;
        options.adds_base_vertex = self.adds_base_vertex;
        options.flattens_uniforms = self.flattens_uniforms;
        options.entry_point.clone_from(&source.entry_point);
        Ok(options)
    }
}
