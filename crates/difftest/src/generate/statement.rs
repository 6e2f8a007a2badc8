//! Statements and functions. Each statement takes whole lines, so that a case can be reduced by lines.

use raddle::ir::{Scalar, Type};

use super::expression::Access;
use super::types::{Ty, component};
use super::{Function, Generator, Level, ROUNDED_RESULTS, Storage, Variable};

/// The jumps that may stand at a place.
type Jumps<'a> = &'a [&'static str];

impl Generator {
    pub(super) fn statement(&mut self, depth: u32, jumps: Jumps) -> Vec<String> {
        if depth == 0 || !self.chance(self.habits.nesting) {
            return vec![self.simple_statement(jumps)];
        }
        match self.rng.u32(..100) {
            0..35 => self.at_most(Level::Structured, |this| this.selection(depth, jumps)),
            // Vulkan does not say which invocations run a case together.
            35..55 => self.at_most(Level::Effects, |this| this.switch(depth, jumps)),
            _ => self.at_most(Level::Structured, |this| this.repetition(depth, jumps)),
        }
    }

    fn simple_statement(&mut self, jumps: Jumps) -> String {
        let (ty, depth) = (self.used_type(), self.habits.depth);
        let statement = match self.rng.u32(..100) {
            0..9 => Some(self.declaration(ty)),
            9..14 => {
                let ty = self.new_type(2);
                Some(self.declaration(ty))
            }
            14..22 => {
                let variable = self.pick(self.variables.clone());
                variable.filter(|it| it.storage != Storage::Heap).map(|it| self.note(&it))
            }
            22..25 => self.folding_check(&ty),
            25..36 if !jumps.is_empty() => {
                Some(format!("if ({}) {}", self.test(Scalar::Bool), self.jump(jumps)))
            }
            36..40 => {
                let [a, b] = [(); 2].map(|()| self.place(&ty, Access::Write, 0));
                a.zip(b).map(|(a, b)| format!("{{ {ty} old = {a}; {a} = {b}; {b} = old; }}"))
            }
            40..50 => self.float_assignment(&ty),
            50..56 => self.rounded_result(),
            // Choosing the form first reaches those whose types are seldom asked for.
            56..78 => (0..20).find_map(|_| {
                let forms = self.forms.clone();
                let form = self.pick(forms.iter())?;
                let (text, ty) = self.fill(form, None, depth)?;
                let ty = Ty::from(ty);
                Some(format!("{{ {ty} it = {text}; {} }}", mix_into_hash(&ty.leaves("it"))))
            }),
            _ => None,
        };
        statement.unwrap_or_else(|| self.effect(depth) + ";")
    }

    pub(super) fn declaration(&mut self, ty: Ty) -> String {
        let (initializer, name) = (self.initializer(&ty), self.name("v"));
        let (qualifier, storage) = match self.rng.u32(..12) {
            0 if !ty.holds(&Ty::Reference) => ("const ", Storage::Input),
            // glslc follows `node = node.next` for ever in search of what is precise.
            1 if ty.numeric().is_some() && !self.has_references => ("precise ", Storage::Private),
            _ => ("", Storage::Private),
        };
        let text = format!("{qualifier}{ty} {name} = {initializer};");
        self.declare(name, ty, storage);
        text
    }

    fn initializer(&mut self, ty: &Ty) -> String {
        let parts = ty.parts();
        if parts.is_empty() || !self.chance(0.15) {
            return self.value(ty, self.habits.depth - 1);
        }
        let items: Vec<_> = parts.iter().map(|(_, part)| self.initializer(part)).collect();
        format!("{{{}}}", items.join(", "))
    }

    /// Makes some of a variable's scalars count for the result.
    fn note(&mut self, variable: &Variable) -> String {
        let mut leaves = variable.ty.leaves(&variable.text);
        self.rng.shuffle(&mut leaves);
        leaves.truncate(4);
        mix_into_hash(&leaves)
    }

    /// Computes an expression twice: on literals, and on numbers that no compiler can know.
    fn folding_check(&mut self, ty: &Ty) -> Option<String> {
        if ty.holds(&Ty::Reference) {
            return None;
        }
        self.marks_literals = true;
        let text = self.at_most(Level::Constant, |this| this.value(ty, 3));
        self.marks_literals = false;
        let hide = |(index, piece): (usize, &str)| match index % 2 {
            0 => piece.into(),
            _ => format!("hide({piece})"),
        };
        let hidden: String = text.split('`').enumerate().map(hide).collect();
        Some(format!("if ({} != {hidden}) misfolded++;", text.replace('`', "")))
    }

    /// A compound assignment to floats, which then have to be tamed.
    fn float_assignment(&mut self, ty: &Ty) -> Option<String> {
        let numeric = ty.numeric().filter(|&it| component(it).is_float())?;
        let place = self.place(ty, Access::Write, 0)?;
        let scalar = component(numeric);
        let side = if numeric.columns() > 1 { numeric.columns() } else { numeric.rows() };
        let (operator, operand) = self.pick([
            ("+=", numeric),
            ("-=", Type::scalar(scalar)),
            ("*=", Type::scalar(scalar)),
            ("*=", Type::matrix(scalar, side, side)),
            ("++", Type::VOID),
            ("--", Type::VOID),
        ])?;
        // Nothing may change the place's indices, or see its value before it is tamed.
        let operand = match operand {
            Type::VOID => String::new(),
            _ => self.at_most(Level::Pure, |this| this.value(&operand.into(), this.habits.depth)),
        };
        Some(format!(
            "{place} {operator} {operand}; {place} = {};",
            self.tame(numeric, place.clone())
        ))
    }

    fn rounded_result(&mut self) -> Option<String> {
        let forms = self.rounded_forms.clone();
        let form = self.pick(forms.iter())?;
        let level = if self.chance(0.3) { Level::Constant } else { self.level };
        let (text, ty) = self.at_most(level, |this| this.fill(form, None, this.habits.depth))?;
        let member = if component(ty) == Scalar::F16 { "rough" } else { "near" };
        let (index, padding) =
            (self.rng.u32(..ROUNDED_RESULTS), ", 0".repeat(4 - ty.rows() as usize));
        Some(format!("{member}[lane][{index}] = vec4({text}{padding});"))
    }

    /// What a branch decides on. Often that is known once the constants are specialized.
    fn test(&mut self, scalar: Scalar) -> String {
        let is_specialized = !self.constants.is_empty() && self.chance(0.3);
        let level = if is_specialized { Level::Specialized } else { self.level };
        self.at_most(level, |this| this.value(&scalar.into(), this.habits.depth))
    }

    fn jump(&mut self, jumps: Jumps) -> String {
        match (self.pick(jumps).copied().unwrap_or_default(), self.result.clone()) {
            ("return", Some(result)) => {
                let value = self.at_most(Level::Effects, |this| this.convertible(&result, 1));
                format!("return {value};")
            }
            (word, _) => format!("{word};"),
        }
    }

    /// Up to `most` statements in a scope of their own, of which the last jumps by this `chance`.
    fn block(&mut self, most: u32, depth: u32, jumps: Jumps, chance: f64) -> Vec<String> {
        let outer = self.variables.len();
        let count = self.rng.u32(1..=most);
        let mut lines: Vec<String> =
            (0..count).flat_map(|_| self.statement(depth, jumps)).collect();
        let declared = self.variables[outer..].to_vec();
        for variable in declared {
            if self.chance(self.habits.observed) {
                lines.push(self.note(&variable));
            }
        }
        if !jumps.is_empty() && self.chance(chance) {
            lines.push(self.jump(jumps));
        }
        self.variables.truncate(outer);
        lines.iter().map(|line| format!("    {line}")).collect()
    }

    fn selection(&mut self, depth: u32, jumps: Jumps) -> Vec<String> {
        let hint = self.pick(["", "", "", "[[flatten]] ", "[[dont_flatten]] "]).unwrap_or_default();
        let mut lines = vec![format!("{hint}if ({}) {{", self.test(Scalar::Bool))];
        lines.extend(self.block(3, depth - 1, jumps, 0.15));
        if self.rng.bool() {
            lines.push("} else {".into());
            lines.extend(self.block(3, depth - 1, jumps, 0.15));
        }
        lines.push("}".into());
        lines
    }

    fn switch(&mut self, depth: u32, jumps: Jumps) -> Vec<String> {
        let mut lines = vec![format!("switch (int({} % 5u) - 1) {{", self.test(Scalar::U32))];
        let mut labels = ["case -1:", "case 0:", "case 1:", "case 2:", "case 3:", "default:"];
        self.rng.shuffle(&mut labels);
        let count = self.rng.usize(1..=5);
        for (index, label) in labels[..count].iter().enumerate() {
            if index + 1 < count && self.chance(0.2) {
                lines.push(label.to_string());
                continue;
            }
            lines.push(format!("{label} {{"));
            lines.extend(self.block(2, depth - 1, &[jumps, &["break"]].concat(), 0.5));
            lines.push("}".into());
        }
        lines.push("}".into());
        lines
    }

    fn repetition(&mut self, depth: u32, jumps: Jumps) -> Vec<String> {
        let (i, count) = (self.name("i"), self.rng.u32(1..=3));
        let (more, step) = self.at_most(Level::Effects, |this| {
            let more = this.chance(0.3).then(|| format!(" && {}", this.test(Scalar::Bool)));
            let step = this.chance(0.4).then(|| format!(", {}", this.effect(1)));
            (more.unwrap_or_default(), step.unwrap_or_default())
        });
        let hint = self.pick(["", "", "", "[[unroll]] ", "[[dont_unroll]] "]).unwrap_or_default();
        let (head, tail) = match self.rng.u32(..4) {
            0 => (
                format!("{hint}for (uint {i} = 0u; {i} < {count}u{more}; {i}++{step}) {{"),
                "}".into(),
            ),
            1 => (
                format!("for (uint {i} = 0u; ; {i}++{step}) {{ if ({i} > lane % 3u) break;"),
                "}".into(),
            ),
            2 => (format!("{{ uint {i} = 0u; while ({i}++ < {count}u{more}) {{"), "} }".into()),
            _ => (
                format!("{{ uint {i} = 0u; do {{"),
                format!("}} while (++{i} < {count}u{more}); }}"),
            ),
        };
        self.declare(i, Scalar::U32.into(), Storage::Input);
        let body = self.block(4, depth - 1, &[jumps, &["break", "continue"]].concat(), 0.15);
        self.variables.pop();
        [vec![head], body, vec![tail]].concat()
    }

    /// A function, which may end the invocation by one of the `exits`.
    pub(super) fn function(&mut self, exits: Jumps) -> Vec<String> {
        let (outer, result) = (self.variables.len(), self.used_type());
        let modes = ["in", "const in", "out", "inout", "inout"];
        let count = (self.functions.len() + 2) % 4;
        let parameter = |_| (modes[self.rng.usize(..modes.len())], self.used_type());
        let parameters: Vec<_> = (0..count).map(parameter).collect();
        // The numbers of parameters differ, so any two functions may share a name.
        let is_overloaded = self.chance(0.3);
        let name = if is_overloaded { "overloaded".into() } else { self.name("f") };
        let level = if self.chance(0.3) { Level::Structured } else { Level::Effects };
        let level = level.min(self.level);
        (self.result, self.calls_left) = (Some(result.clone()), 2);

        let (mut declarations, mut starts) = (Vec::new(), String::new());
        for (mode, ty) in &parameters {
            let name = self.name("p");
            declarations.push(format!("{mode} {ty} {name}"));
            if *mode == "out" {
                starts +=
                    &format!(" {name} = {};", self.at_most(Level::Pure, |this| this.value(ty, 1)));
            }
            let storage = if *mode == "const in" { Storage::Input } else { Storage::Private };
            self.declare(name, ty.clone(), storage);
        }
        let mut lines = vec![format!("{result} {name}({}) {{{starts}", declarations.join(", "))];
        lines.extend(
            self.at_most(level, |this| this.block(4, 2, &[exits, &["return"]].concat(), 0.0)),
        );
        lines.push(format!("{} }}", self.jump(&["return"])));
        self.variables.truncate(outer);
        self.result = None;
        self.functions.push(Function { name, result, parameters, level, is_overloaded }.into());
        lines
    }
}

/// A statement that makes these scalars and references count for the result.
pub(super) fn mix_into_hash(leaves: &[(String, Ty)]) -> String {
    let term = |(factor, (text, ty)): (u32, &(String, Ty))| match ty.scalar() {
        None => format!("{text}.id * {factor}u"),
        Some(scalar) if scalar.is_float() => format!("uint(int({text})) * {factor}u"),
        Some(scalar) if scalar.bits() == 64 => format!("uint({text} ^ {text} >> 29) * {factor}u"),
        Some(_) => format!("uint({text}) * {factor}u"),
    };
    let terms: Vec<_> = (1..).step_by(2).zip(leaves).map(term).collect();
    format!("hash = hash * 31u + {};", terms.join(" + "))
}
