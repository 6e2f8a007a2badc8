//! Names in expressions. A name is sought in the scopes, then among the built-ins, and then among
//! the variables that a module gets from its linker.

use raddle_glsl_tables::availability::Stages;
use raddle_ir::spirv::StorageClass;

use super::Expressions;
use crate::emit::Emitter;
use crate::scope::{Meaning, Wanted};
use crate::syntax::{At, Reported, Result, Symbol};
use crate::value::{Place, Rvalue, Term};

impl Expressions<'_, '_> {
    #[inline]
    pub(crate) fn name(&mut self, at: At, name: Symbol) -> Result<Term> {
        match self.scopes.meaning(name) {
            Some(&Meaning::Term(Term::Place(place)))
                if place.implicit.is_some() || self.cx.is_module() =>
            {
                Ok(Term::Place(self.current_place(at, name, place)))
            }
            Some(&Meaning::Term(term)) => Ok(term),
            Some(_) => Err(self.unknown_variable(at, name)),
            None => self.undeclared_name(at, name),
        }
    }

    /// What has become of a variable since it was declared. An array may have been given a size,
    /// and in a module an output may hide an input.
    #[inline(never)]
    fn current_place(&mut self, at: At, name: Symbol, mut place: Place) -> Place {
        if place.class == StorageClass::Input {
            place = self.visible_output(at, name).unwrap_or(place);
        }
        self.emit().with_known_size(place)
    }

    /// The output of this name that the current function has declared before the token `at`.
    fn visible_output(&self, at: At, name: Symbol) -> Option<Place> {
        let output = self.linkage.local_output(name)?;
        (at >= output.visible_from).then_some(output.place)
    }

    #[inline(never)]
    fn undeclared_name(&mut self, at: At, name: Symbol) -> Result<Term> {
        if let Some(term) = crate::builtin::variable::lookup(&mut self.emit(), at, name)? {
            return Ok(term);
        }
        if self.cx.text(name) == "gl_WorkGroupSize" {
            return self.workgroup_size(at).map(Term::Value);
        }
        let mut place = self.visible_output(at, name);
        if place.is_none() {
            let emit = Emitter {
                cx: self.cx,
                types: self.types,
                interface: self.interface,
                builder: self.builder,
            };
            place = self.linkage.implicit_input(emit, self.scopes, at, name)?;
        }
        match place {
            Some(place) => Ok(Term::Place(self.emit().with_known_size(place))),
            None => Err(self.unknown_variable(at, name)),
        }
    }

    fn workgroup_size(&mut self, at: At) -> Result<Rvalue> {
        self.cx.require_stages(at, "gl_WorkGroupSize", Stages::WORKGROUP)?;
        if self.interface.modes.workgroup_size.is_none() {
            self.declare_later_local_sizes(at)?;
        }
        Ok(self.interface.modes.use_workgroup_size(self.cx, &mut self.types.constants))
    }

    #[cold]
    pub(crate) fn unknown_variable(&mut self, at: At, name: Symbol) -> Reported {
        // Listing the other names takes time, and a muted report would not use them.
        let wants_guess = self.scopes.get(name).is_none() && !self.cx.report.is_muted();
        let others = if wants_guess { self.linkage.implicit_input_names() } else { Vec::new() };
        self.scopes.unknown(self.cx, at, name, Wanted::Variable, &others)
    }
}
