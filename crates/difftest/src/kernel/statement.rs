//! Statements. Each takes whole lines, so that a case can be reduced by lines.

use super::memory::FEW;
use super::{Flow, Variable, Writer};

/// A way out of a loop, a switch or a function.
#[derive(Clone, Copy)]
pub(super) struct Jump {
    pub(super) text: &'static str,
    /// Whether all invocations must take it together, since it may pass a barrier.
    pub(super) must_be_uniform: bool,
}

/// Changes of the `tile`, by a value `t` and an index `n` that have been computed before.
const EXCHANGES: &[&str] = &[
    "tile[me] = t;",
    "tile[$N - 1u - me] [[= += ^=]] t;",
    "tile[(me + $k) % $N] = t;",
    "if (t % 3u == 0u) tile[me] = t;",
    "if (me == pushed.x % $N) tile[n] = t;",
    "atomic[[Add Add Min Max And Or Xor]](tile[n], t);",
    "if (t % 2u == 0u) atomicAdd(tile[0], 1u);",
    "tile[me] = t; for (uint r = 128u; r > 0u; r /= 2u) { barrier(); if (me < r && me + r < $N) tile[me] += tile[me + r]; }",
    "tile[me] = t; for (uint r = 1u; r < $N; r *= 2u) { barrier(); t += me >= r ? tile[me - r] : 0u; barrier(); tile[me] = t; }",
];

/// An exchange within each subgroup.
const SUBGROUP_EXCHANGE: &str =
    "tile[me] = t; subgroupBarrier(); hash += tile[(me & ~15u) + n % lanes];";

impl Writer {
    /// Up to `most` statements in a scope of their own.
    pub(super) fn block(&mut self, most: u32, nesting: u32, jumps: &[Jump]) -> Vec<String> {
        let outer = self.variables.len();
        let count = self.rng.u32(most.div_ceil(3)..=most);
        let mut lines: Vec<_> = (0..count).flat_map(|_| self.statement(nesting, jumps)).collect();
        for Variable { name, .. } in self.variables.split_off(outer) {
            lines.push(format!("hash = hash * 31u + {name};"));
        }
        lines.iter().map(|line| format!("    {line}")).collect()
    }

    fn statement(&mut self, nesting: u32, jumps: &[Jump]) -> Vec<String> {
        if nesting == 0 || self.chance(0.65) {
            return vec![self.simple_statement(jumps)];
        }
        // A construct can hold barriers only if all invocations go the same way through it.
        let is_uniform = self.chance(0.4);
        let flow = if is_uniform && self.chance(0.7) { Flow::Uniform } else { Flow::Divergent };
        match self.rng.u32(..10) {
            0..4 => self.at_most(flow, |this| this.selection(nesting - 1, jumps, is_uniform)),
            4..9 => self.at_most(flow, |this| this.repetition(nesting - 1, jumps, is_uniform)),
            _ => {
                let flow = if is_uniform { flow } else { Flow::Unknown };
                self.at_most(flow, |this| this.switch(nesting - 1, jumps, is_uniform))
            }
        }
    }

    fn simple_statement(&mut self, jumps: &[Jump]) -> String {
        let statement = match self.rng.u32(..100) {
            0..15 => Some(self.declaration()),
            15..30 => self.assignment(),
            30..40 => self.jump(jumps),
            40..46 => self.call(),
            _ => None,
        };
        statement.unwrap_or_else(|| {
            let template = self.access();
            self.fill(&template, self.depth, false)
        })
    }

    fn declaration(&mut self) -> String {
        let is_uniform = self.chance(0.3);
        let (value, name) = (self.value(self.depth, is_uniform), self.name("v"));
        let text = format!("uint {name} = {value};");
        self.variables.push(Variable { name, is_uniform, is_mutable: true });
        text
    }

    fn assignment(&mut self) -> Option<String> {
        let Variable { name, is_uniform, is_mutable } = self.rng.choice(&self.variables)?.clone();
        (is_mutable && (!is_uniform || self.flow == Flow::Uniform))
            .then(|| self.fill(&format!("{name} [[= += ^= *=]] $v;"), self.depth, is_uniform))
    }

    fn jump(&mut self, jumps: &[Jump]) -> Option<String> {
        let Jump { text, must_be_uniform } = self.pick(jumps);
        let is_uniform = must_be_uniform || self.chance(0.2);
        (!must_be_uniform || self.flow == Flow::Uniform)
            .then(|| format!("if {} {text}", self.condition(self.depth, is_uniform)))
    }

    fn call(&mut self) -> Option<String> {
        let (name, flow) = self.rng.choice(&self.functions)?.clone();
        let template = format!("{{ uint t = $v, r = {name}($v, t); hash += r * 3u + t; }}");
        (flow <= self.flow).then(|| self.fill(&template, self.depth, false))
    }

    /// A template for a statement that reads or changes memory.
    fn access(&mut self) -> String {
        match self.rng.u32(..20) {
            0..6 if self.features.barriers && self.flow == Flow::Uniform => {
                let is_in_subgroup = self.features.subgroups && self.chance(0.15);
                let change = if is_in_subgroup { SUBGROUP_EXCHANGE } else { self.pick(EXCHANGES) };
                format!("{{ uint t = $v, n = $v % $N; barrier(); {change} barrier(); }}")
            }
            6..8 if !self.counters.is_empty() => {
                let (start, ty) = self.pick(&self.counters.clone());
                format!("{start}[ {} ], {ty}($v));", self.index(Some(FEW), false))
            }
            8 => format!("spare[ {} ] [[= +=]] $v;", self.index(Some(FEW), false)),
            9 | 10 => {
                let (source, element) = self.source_element(false);
                let terms: Vec<_> =
                    element.parts.iter().map(|it| format!("uint(e{})", it.0)).collect();
                format!("{{ {} e = {source}; hash += {}; }}", element.name, terms.join(" * 5u + "))
            }
            11 | 12 => {
                let (own, element) = self.own_element();
                let (path, ty) = self.pick(element.parts);
                format!("{{ {} e = {own}; e{path} += {ty}($v); {own} = e; }}", element.name)
            }
            13..18 => match self.own_scalar() {
                (own, ty @ ("uint" | "int")) if self.chance(0.3) => {
                    let operands = self.pick(&["[[Add Max Xor Exchange]](@, ", "CompSwap(@, @, "]);
                    format!(
                        "{{ {ty} t = {ty}($v), r = atomic{}t); hash += r; }}",
                        operands.replace('@', &own)
                    )
                }
                (own, ty) => format!("{own} [[= = += ^=]] {ty}($v);"),
            },
            _ => "hash = hash * 31u + $v;".into(),
        }
    }

    fn selection(&mut self, nesting: u32, jumps: &[Jump], is_uniform: bool) -> Vec<String> {
        let mut lines = vec![format!("if {} {{", self.condition(self.depth, is_uniform))];
        lines.extend(self.block(3, nesting, jumps));
        if self.rng.bool() {
            lines.push("} else {".into());
            lines.extend(self.block(3, nesting, jumps));
        }
        lines.push("}".into());
        lines
    }

    /// `jumps` with those of a new construct, which hide any with the same text.
    fn with_jumps(&self, jumps: &[Jump], texts: &[&'static str]) -> Vec<Jump> {
        let must_be_uniform = self.flow == Flow::Uniform;
        let outer = jumps.iter().filter(|jump| !texts.contains(&jump.text)).copied();
        outer.chain(texts.iter().map(|&text| Jump { text, must_be_uniform })).collect()
    }

    fn repetition(&mut self, nesting: u32, jumps: &[Jump], is_uniform: bool) -> Vec<String> {
        let name = self.name("i");
        let heads: &[_] = match is_uniform {
            true => &[
                "for (uint @ = 0u; @ < [[1u 2u 3u 4u 9u]]; @++) {",
                "for (uint @ = 0u, end = $v % 5u; @ < end; @++) {",
                "for (uint @ = $s; @ > 0u; @ /= 3u) {",
            ],
            false => &[
                "for (uint @ = 0u, end = $v % 5u; @ < end; @++) {",
                "for (uint @ = me; @ < $N * 2u + $k; @ += $N + 4u) {",
                "for (uint @ = 0u; ; @++) { if (@ > 3u || $c) break;",
            ],
        };
        let head = self.pick(heads).replace('@', &name);
        let head = self.fill(&head, 1, is_uniform);
        self.variables.push(Variable { name, is_uniform, is_mutable: false });
        let body = self.block(4, nesting, &self.with_jumps(jumps, &["break;", "continue;"]));
        self.variables.pop();
        [vec![head], body, vec!["}".into()]].concat()
    }

    fn switch(&mut self, nesting: u32, jumps: &[Jump], is_uniform: bool) -> Vec<String> {
        let mut lines = vec![format!("switch ({} % 5u) {{", self.value(self.depth, is_uniform))];
        let mut labels = ["case 0u:", "case 1u:", "case 2u: case 3u:", "default:"];
        self.rng.shuffle(&mut labels);
        for label in &labels[..self.rng.usize(1..=4)] {
            lines.push(format!("{label} {{"));
            lines.extend(self.block(2, nesting, &self.with_jumps(jumps, &["break;"])));
            lines.push(if self.chance(0.7) { "} break;" } else { "}" }.into());
        }
        lines.push("}".into());
        lines
    }
}
