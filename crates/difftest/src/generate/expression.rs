//! Expressions of a given type.

use raddle::glsl::Value;
use raddle_ir::{Scalar, Type, eval};

use super::types::{Ty, component, spelling};
use super::{Generator, Level, Storage, Variable};

/// The greatest magnitude of a float. Products of two such numbers add up exactly even as halves.
const SMALL: i32 = 15;

/// What is done with a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
    /// It is an `out` argument of a built-in function.
    Pass,
    Atomic,
}

impl Generator {
    pub(super) fn value(&mut self, ty: &Ty, depth: u32) -> String {
        if depth == 0 || self.chance(0.15) {
            let place = if self.chance(0.85) { self.place(ty, Access::Read, depth) } else { None };
            return place.unwrap_or_else(|| self.literal(ty));
        }
        let special = match self.rng.u32(..100) {
            _ if self.level >= Level::Effects && self.chance(self.habits.effects) => {
                self.assignment(ty, depth).map(|text| format!("({text})"))
            }
            0..20 => self.call(Some(ty), depth),
            20..29 => Some(self.choice(ty, depth)),
            29..32 if self.level >= Level::Effects => {
                Some(format!("({}, {})", self.effect(depth - 1), self.value(ty, depth - 1)))
            }
            32..42 if self.level > Level::Specialized => {
                let whole = Some(self.used_type()).filter(|it| it != ty && it.holds(ty));
                whole.map(|whole| self.value(&whole, depth - 1) + &self.path(&whole, ty, depth))
            }
            42..46 if !ty.holds(&Ty::Reference) => {
                Some(self.at_most(Level::Constant, |this| this.value(ty, depth)))
            }
            46..49 if !ty.holds(&Ty::Reference) && ty.scalar().is_some() => {
                Some(self.at_most(Level::Specialized, |this| this.value(ty, depth)))
            }
            49..58 if ty.scalar().is_none() => Some(self.construct(ty, depth)),
            58..90 if ty.scalar() == Some(Scalar::Bool) => self.condition(depth),
            _ => None,
        };
        special.or_else(|| self.operation(ty.numeric()?, depth)).unwrap_or_else(|| {
            match ty.scalar() {
                Some(_) => self.value(ty, 0),
                None => self.construct(ty, depth),
            }
        })
    }

    /// An expression by one of the forms.
    fn operation(&mut self, ty: Type, depth: u32) -> Option<String> {
        const TRIES: usize = 100;
        let forms = self.forms.clone();
        (0..TRIES).find_map(|_| {
            let form = self.pick(forms.iter())?;
            self.fill(form, Some(ty), depth).map(|(text, _)| text)
        })
    }

    /// An expression that only some invocations may evaluate.
    fn conditional(&mut self, ty: &Ty, depth: u32) -> String {
        // Compilers may evaluate a cheap operand in all invocations, which a subgroup could tell.
        self.at_most(Level::Effects, |this| this.value(ty, depth))
    }

    fn choice(&mut self, ty: &Ty, depth: u32) -> String {
        let mut condition = self.value(&Scalar::Bool.into(), depth - 1);
        // Lavapipe misreads a specialization constant that chooses between constant composites.
        if ty.scalar().is_none() && self.level != Level::Constant && !self.constants.is_empty() {
            if self.level == Level::Specialized {
                return self.construct(ty, depth);
            }
            condition = format!("lane < 99u && {condition}");
        }
        let [yes, no] = [(); 2].map(|()| self.conditional(ty, depth - 1));
        format!("({condition} ? {yes} : {no})")
    }

    fn condition(&mut self, depth: u32) -> Option<String> {
        if self.rng.bool() {
            let (ty, operator) = (Scalar::Bool.into(), self.pick(["&&", "||"])?);
            let (left, right) = (self.value(&ty, depth - 1), self.conditional(&ty, depth - 1));
            return Some(format!("({left} {operator} {right})"));
        }
        let ty = Some(self.used_type())
            .filter(|ty| !ty.holds(&Ty::Reference) && self.level > Level::Specialized)?;
        let [left, right] = [(); 2].map(|()| self.value(&ty, depth - 1));
        Some(format!("({left} {} {right})", self.pick(["==", "!="])?))
    }

    fn construct(&mut self, ty: &Ty, depth: u32) -> String {
        if *ty == Ty::Reference {
            return self.reference(depth);
        }
        let mut parts: Vec<Ty> = ty.parts().into_iter().map(|(_, part)| part).collect();
        if let Some(ty) = ty.numeric().filter(|_| self.chance(0.7)) {
            // The last argument may have components to spare.
            let mut left = ty.columns() * ty.rows();
            parts.clear();
            while left > 0 {
                let rows = self.rng.u32(1..=4);
                parts.push(Type::vector(component(ty), rows).into());
                left = left.saturating_sub(rows);
            }
        }
        let arguments: Vec<_> = parts.iter().map(|part| self.value(part, depth - 1)).collect();
        format!("{ty}({})", arguments.join(", "))
    }

    fn reference(&mut self, depth: u32) -> String {
        let inner = self.value(&Ty::Reference, depth - 1);
        match self.rng.u32(..4) {
            0 => format!("Node(uvec2({inner}))"),
            1 if self.scalars.contains(&Scalar::U64) => format!("Node(uint64_t({inner}))"),
            _ => format!("{inner}.next"),
        }
    }

    /// An expression of type `ty`, or of one that converts to it without a constructor.
    pub(super) fn convertible(&mut self, ty: &Ty, depth: u32) -> String {
        use Scalar::*;
        let sources: &[Scalar] = match ty.numeric().filter(|ty| ty.columns() == 1).map(component) {
            Some(I16) => &[I8],
            Some(U16) => &[U8, I16],
            Some(I32) => &[I8, U8, I16, U16],
            Some(U32) => &[I8, U8, I16, U16, I32],
            Some(I64) => &[I16, I32],
            Some(U64) => &[U8, I32, U32, I64],
            Some(F32) => &[F16],
            Some(F64) => &[F16, F32],
            _ => &[],
        };
        let source = self.pick(sources).filter(|it| self.scalars.contains(it) && self.chance(0.4));
        let other = source.zip(ty.numeric()).map(|(&it, ty)| ty.with_component(it).into());
        self.value(other.as_ref().unwrap_or(ty), depth)
    }

    fn assignment(&mut self, ty: &Ty, depth: u32) -> Option<String> {
        let place = self.place(ty, Access::Write, depth - 1)?;
        Some(format!("{place} = {}", self.convertible(ty, depth - 1)))
    }

    /// An expression that is evaluated for its side effects.
    pub(super) fn effect(&mut self, depth: u32) -> String {
        let ty = self.used_type();
        let call = if self.chance(0.25) { self.call(None, depth + 1) } else { None };
        call.or_else(|| self.assignment(&ty, depth + 1)).unwrap_or_else(|| self.value(&ty, depth))
    }

    /// A call, and the part of its result that has the `wanted` type.
    fn call(&mut self, wanted: Option<&Ty>, depth: u32) -> Option<String> {
        let functions = self.functions.clone();
        let usable = functions.iter().filter(|function| {
            let is_passable = |(mode, ty): &(&str, Ty)| {
                !mode.ends_with("out") || self.has_place(ty, Access::Write)
            };
            function.level <= self.level
                && wanted.is_none_or(|ty| function.result.holds(ty))
                && function.parameters.iter().all(is_passable)
        });
        let function = self.pick(usable.collect::<Vec<_>>())?;
        self.calls_left = self.calls_left.checked_sub(1)?;
        // glslc reads a variable only after all the arguments, so only the first may change one.
        let (level, mut arguments) = (self.level, Vec::new());
        for (mode, ty) in &function.parameters {
            arguments.extend(match mode.ends_with("out") {
                true => self.place(ty, Access::Write, depth - 1),
                false if function.is_overloaded => Some(self.value(ty, depth - 1)),
                false => Some(self.convertible(ty, depth - 1)),
            });
            self.level = Level::Pure;
        }
        self.level = level;
        let path = wanted.map(|ty| self.path(&function.result, ty, depth)).unwrap_or_default();
        Some(format!("{}({}){path}", function.name, arguments.join(", ")))
    }

    fn variables_with(&self, ty: &Ty, access: Access) -> impl Iterator<Item = &Variable> {
        self.variables.iter().filter(move |variable| {
            let allows_access = match variable.storage {
                Storage::Constant | Storage::Specialized | Storage::Input => access == Access::Read,
                Storage::Private => access != Access::Atomic,
                Storage::Memory => true,
                // glslc leaves out the alignment of such a store.
                Storage::Heap => access != Access::Pass,
            };
            let is_visible = match variable.storage {
                Storage::Specialized => self.level != Level::Constant,
                Storage::Constant => self.level != Level::Specialized,
                _ => self.level >= Level::Pure || ty.holds(&Ty::Reference),
            };
            allows_access && is_visible && variable.ty.holds(ty)
        })
    }

    pub(super) fn has_place(&self, ty: &Ty, access: Access) -> bool {
        self.variables_with(ty, access).next().is_some()
    }

    /// A variable, or a part of one, of type `ty`.
    pub(super) fn place(&mut self, ty: &Ty, access: Access, depth: u32) -> Option<String> {
        let mut candidates: Vec<Variable> = self.variables_with(ty, access).cloned().collect();
        // Using the latest variables makes long chains of dependence.
        if self.rng.bool() {
            candidates.drain(..candidates.len().saturating_sub(3));
        }
        let variable = self.pick(candidates)?;
        let node = match variable.storage {
            Storage::Heap => self.value(&Ty::Reference, depth.saturating_sub(1)),
            _ => String::new(),
        };
        Some(node + &variable.text + &self.path(&variable.ty, ty, depth))
    }

    /// The members, swizzles and indices that lead from `whole` to a part of type `ty`.
    fn path(&mut self, whole: &Ty, ty: &Ty, depth: u32) -> String {
        let (mut whole, mut text) = (whole.clone(), String::new());
        while whole != *ty || whole.swizzles_to(ty) && self.chance(0.2) {
            if let Some((scalar, rows)) = whole.vector()
                && (ty.scalar().is_none() || self.chance(0.7))
            {
                let least = ty.vector().map_or(1, |(_, rows)| rows);
                let count = if self.chance(0.8) { least } else { self.rng.u32(least..=rows) };
                let letters = self.pick(["xyzw", "rgba", "stpq"]).unwrap_or_default();
                let mut letters: Vec<char> = letters[..rows as usize].chars().collect();
                self.rng.shuffle(&mut letters);
                text.extend(['.'].iter().chain(&letters[..count as usize]));
                whole = Type::vector(scalar, count).into();
                continue;
            }
            let parts = whole.parts();
            let holders = parts.iter().filter(|(_, part)| part.holds(ty));
            let (selector, part) = self.pick(holders).expect("the whole holds the part");
            let is_dynamic = selector.starts_with('[') && self.level > Level::Specialized;
            text += &match depth > 0 && is_dynamic && self.chance(0.4) {
                true => {
                    format!("[{} % {}u]", self.value(&Scalar::U32.into(), depth - 1), parts.len())
                }
                false => selector.clone(),
            };
            whole = part.clone();
        }
        text
    }

    /// Brings the whole number `text` back among the small ones, if it is a float.
    pub(super) fn tame(&mut self, ty: Type, text: String) -> String {
        let scalar = component(ty);
        let number = |it: i32| spell(scalar, eval::from_f64(it.into(), scalar));
        if !scalar.is_float() {
            text
        } else if ty.columns() > 1 {
            self.tamed_matrices.insert(ty);
            format!("tame({text})")
        } else if self.rng.bool() {
            format!("clamp({text}, {}, {})", number(-SMALL), number(SMALL))
        } else {
            format!("(mod({text}, {}) - {})", number(16), number(8))
        }
    }

    /// The bits of a random scalar, often one at an edge of its range.
    pub(super) fn bits(&mut self, scalar: Scalar) -> u64 {
        if scalar.is_float() {
            let choices = [0, 1, -1, 2, self.rng.i32(-SMALL..=SMALL), self.rng.i32(-SMALL..=SMALL)];
            return eval::from_f64(choices[self.rng.usize(..choices.len())].into(), scalar);
        }
        let (sign, power) = (1 << (scalar.bits() - 1), 1 << self.rng.u32(..scalar.bits()));
        let bits = match self.rng.u32(..13) {
            0..3 => self.rng.u64(..10),
            3..6 => self.rng.u64(..),
            edge => [0, 1, u64::MAX, sign, sign - 1, power, power - 1][edge as usize - 6],
        };
        eval::truncate(bits, scalar)
    }

    pub(super) fn literal(&mut self, ty: &Ty) -> String {
        if let Some(scalar) = ty.scalar() {
            let text = spell(scalar, self.bits(scalar));
            return if self.marks_literals { format!("`{text}`") } else { text };
        }
        let parts: Vec<String> = match ty.numeric() {
            _ if *ty == Ty::Reference => return "root".into(),
            Some(ty) if self.chance(0.3) => vec![self.literal(&component(ty).into())],
            _ => ty.parts().iter().map(|(_, part)| self.literal(part)).collect(),
        };
        format!("{ty}({})", parts.join(", "))
    }
}

/// The scalar with these bits, as a primary expression.
pub(super) fn spell(scalar: Scalar, bits: u64) -> String {
    let (name, _, suffix) = spelling(scalar);
    let text = match (Value::from_bits(bits, scalar), suffix) {
        (Value::Bool(truth), _) => return truth.to_string(),
        (Value::Float(real), _) => format!("{real:?}{}", suffix.unwrap_or_default()),
        (Value::Int(whole), None) => format!("{name}({whole})"),
        // The least integer's magnitude is no literal of its type.
        (Value::Int(whole), Some(suffix)) if whole == -1 << (scalar.bits() - 1) => {
            format!("{}{suffix} - 1{suffix}", whole + 1)
        }
        (Value::Int(whole), Some(suffix)) => format!("{whole}{suffix}"),
    };
    if text.starts_with('-') { format!("({text})") } else { text }
}
