//! Takes one entry point from IR to text, with a pause in which its resources get their slots.

use raddle_ir::spirv::{Decoration, ExecutionModel, StorageClass as Class};
use raddle_ir::{Func, Global, Line, Module, TypeData};
use raddle_opt::regions::Dialect;

use crate::function::Code;
use crate::legalize::{self, passes, resources};
use crate::slots::{Needs, Resource};
use crate::unit::{Target, Unit};
use crate::{Language, Options, Result, Written};

pub(crate) struct Stage {
    subject: passes::EntryPoint,
    resources: Vec<Resource>,
    /// The variable of each resource. The buffer of sizes has none until the slots are known.
    globals: Vec<Option<Global>>,
    /// All variables of the legalized entry point.
    variables: Vec<Global>,
}

impl Stage {
    pub(crate) fn new(module: Module, position: usize, options: Options) -> Self {
        let subject = passes::EntryPoint::for_target(module, position, options);
        Self { subject, resources: Vec::new(), globals: Vec::new(), variables: Vec::new() }
    }

    /// Where the last error arose.
    pub(crate) fn line(&self) -> Option<Line> {
        self.subject.line
    }

    pub(crate) fn prepare(&mut self) -> Result<()> {
        passes::LEGALIZE.try_apply(&mut self.subject)?;
        self.variables = self.subject.globals();
        if self.subject.options.language != Language::Glsl {
            (self.globals, self.resources) =
                resources::list(&mut self.subject, &self.variables)?.into_iter().unzip();
        }
        Ok(())
    }

    pub(crate) fn needs(&mut self) -> Needs<'_> {
        let module = &self.subject.module;
        let entry = &module.entry_points[self.subject.position];
        let end = |&global: &Global| {
            let data = &module.globals[global];
            let is_output =
                matches!(module.types.get(data.ty), TypeData::Pointer(Class::Output, _));
            let is_target = is_output && entry.stage == ExecutionModel::Fragment;
            Some(
                data.annotations
                    .word(Decoration::Location)
                    .filter(|_| is_target)?
                    .saturating_add(1),
            )
        };
        let render_targets = self.variables.iter().filter_map(end).max().unwrap_or(0);
        Needs { resources: &mut self.resources, render_targets }
    }

    pub(crate) fn write(&mut self) -> Result<Written> {
        resources::bind(
            &mut self.subject,
            &mut self.variables,
            &mut self.globals,
            &self.resources,
        )?;
        let passes::EntryPoint { module, position, functions: order, options, facts, line } =
            &mut self.subject;
        let structurize = |&func: &Func| {
            raddle_opt::structurize(&module.types, &mut module.functions[func], Dialect::C)
        };
        let trees: Vec<_> = order.iter().map(structurize).collect();
        let pinned = match options.language.is_glsl() {
            true => legalize::pin_precision(module, order),
            false => vec![legalize::Pinned::default(); order.len()],
        };

        // Callees come first, so a call finds its function's name and effects.
        let mut unit = Unit::new(module, &module.entry_points[*position], options, facts);
        unit.callbacks =
            order.iter().flat_map(|&func| module.functions[func].callbacks()).collect();
        let mut work = || {
            let backend = unit.backend;
            backend.begin(&mut unit, order)?;
            for &global in &self.variables {
                unit.line = facts.uses.lines.get(&global).copied();
                unit.check_decorations(&module.globals[global].annotations, Target::Variable)?;
                backend.add_variable(&mut unit, global)?;
                unit.check()?;
            }
            let mut functions = Vec::new();
            for ((&handle, tree), pinned) in order.iter().zip(&trees).zip(&pinned) {
                functions.push(backend.function(&mut unit, Code { handle, tree, pinned })?);
            }
            unit.finish(&functions)
        };
        let text = work().inspect_err(|_| *line = unit.line)?;

        let mut resources = std::mem::take(&mut self.resources);
        for (resource, global) in resources.iter_mut().zip(&self.globals) {
            resource.name =
                global.and_then(|it| unit.resource_names.remove(&it)).unwrap_or_default().into();
        }
        let entry_point = unit.signature(unit.entry.function).name.as_str().into();
        let warnings = facts.warnings.iter().cloned().chain(unit.warnings).collect();
        Ok(Written { text, entry_point, resources, warnings })
    }
}
