//! Makes GLSL a [`Backend`].

use std::fmt::Write;

use raddle_glsl_tables::availability::Version;
use raddle_ir::spirv::{Capability, Decoration, ExecutionModel, StorageClass as Class};
use raddle_ir::{Effect, Func, Global, Intrinsic, Type, Value};

use super::{Glsl, confined};
use crate::build::places::has_no_qualifiers;
use crate::build::{Lowering, Place};
use crate::function::{Code, Draft, Signature};
use crate::language::Backend;
use crate::print::Printer;
use crate::text::{Text, ToCompactString, concat, text};
use crate::tree::{Expr, Form, Kind, Stmt};
use crate::unit::types::TypeName;
use crate::unit::{Root, Target, Unit};
use crate::{Result, unsupported};

impl Backend for Glsl {
    fn begin(&self, unit: &mut Unit<'_>, functions: &[Func]) -> Result<()> {
        unit.main_attributes = unit.declare_modes(functions)?;
        Ok(())
    }

    fn add_variable(&self, unit: &mut Unit<'_>, global: Global) -> Result<()> {
        unit.add_glsl_variable(global)
    }

    fn type_name(&self, unit: &mut Unit<'_>, ty: Type) -> Result<TypeName> {
        let (element, lengths) = unit.peel_arrays(ty)?;
        Ok(TypeName { base: unit.base_name(element)?, lengths })
    }

    fn short_zero(&self, _: Type) -> Option<Expr> {
        None
    }

    fn place(&self, l: &mut Lowering<'_, '_>, global: Global) -> Result<Place> {
        l.glsl_place(global)
    }

    fn lower(&self, l: &mut Lowering<'_, '_>, inst: Value) -> Result<bool> {
        Ok(l.unit.is_opengl() && l.in_opengl(inst)?)
    }

    fn call_builtin(&self, l: &mut Lowering<'_, '_>, inst: Value) -> Result<()> {
        l.builtin(inst)
    }

    fn reinterpret(&self, unit: &mut Unit<'_>, expr: Expr, from: Type, to: Type) -> Result<Expr> {
        unit.reinterpret(expr, from, to)
    }

    fn exit(&self, l: &mut Lowering<'_, '_>, how: Intrinsic, args: &[Value]) -> Result<()> {
        let keyword = match how {
            Intrinsic::EmitMeshTasksEXT => {
                let counts = args.iter().take(3).map(|&count| l.value_as(count, Type::U32));
                let counts = counts.collect::<Result<Vec<_>>>()?;
                let call = Kind::Call("EmitMeshTasksEXT".into(), Effect::Synchronizes);
                l.out.push(Stmt::eval(Expr::new(call, counts)));
                return Ok(());
            }
            Intrinsic::IgnoreIntersectionKHR => "ignoreIntersectionEXT",
            Intrinsic::TerminateRayKHR => "terminateRayEXT",
            Intrinsic::TerminateInvocation if l.unit.is_vulkan() => {
                l.unit.enable("GL_EXT_terminate_invocation");
                "terminateInvocation"
            }
            Intrinsic::Kill | Intrinsic::TerminateInvocation => "discard",
            _ => return unsupported(format!("`{}`", how.name())),
        };
        l.out.push(Form::Exit(keyword).into());
        Ok(())
    }

    fn function(&self, unit: &mut Unit<'_>, code: Code<'_>) -> Result<Text> {
        let function = &unit.module.functions[code.handle];
        let is_main = code.handle == unit.entry.function;

        // Whether GLSL allows each call where it ends up shows only in the tidied tree. If not, we
        // start again without those calls.
        let mut draft = Draft::new(unit, code, false)?;
        if !confined::are_in_place(&draft.body, unit.entry.stage) {
            draft = Draft::new(unit, code, true)?;
        }
        if unit.is_vulkan() {
            unit.defer_specializations(&mut draft.body)?;
        }
        let Draft { body, vars, params, live_in, effect, changes } = draft;

        // Write the head. A parameter is `out` or `inout` only if the body changes it.
        unit.check_decorations(&function.annotations, Target::Value)?;
        let precision = unit.precision(&function.annotations, function.result);
        let result = unit.type_name(function.result)?.text();
        let wish = function
            .annotations
            .name
            .as_deref()
            .map_or_else(|| code.handle.to_compact_string(), Text::from);
        let name = if is_main { "main".into() } else { unit.names.claim(&wish) };
        let attributes = if is_main { unit.main_attributes.clone() } else { Text::default() };
        let types = &unit.module.types;
        let is_callback = unit.callbacks.contains(&code.handle);
        let mut printer = Printer::new(unit, &vars);
        let declarations = params.iter().zip(&changes).map(|(&param, &is_changed)| {
            let passing = match &live_in {
                _ if is_callback => "const in ",
                _ if !is_changed || types.get(vars[param].ty).is_stateful() => "",
                Some(live) if !live.contains(&param) => "out ",
                _ => "inout ",
            };
            Ok(concat([passing, &printer.declaration(param)?]))
        });
        let declarations = declarations.collect::<Result<Vec<_>>>()?.join(", ");
        let body = printer.finish(&body)?;
        let text = concat([
            precision,
            &result,
            " ",
            &name,
            "(",
            &declarations,
            ")",
            &attributes,
            " ",
            &body,
        ]);
        unit.functions
            .insert(code.handle, Some(Signature { name, effect, changes, hands: Vec::new() }));
        Ok(text)
    }

    fn sections(&self, unit: &mut Unit<'_>) -> Result<Vec<Text>> {
        let variables = unit.declare_variables()?;
        let heaps = unit.declare_heaps()?;
        let mut announced = Text::default();
        let mut references = Text::default();
        let mut index = 0;
        while let Some((pointee, name)) = unit.references.get(index).cloned() {
            _ = writeln!(announced, "layout(buffer_reference) buffer {name};");
            references.push_str(&unit.declare_reference(pointee, &name)?);
            index += 1;
        }
        let Version { number, es } = unit.version();
        let mut head =
            concat(["#version ", &number.to_compact_string(), if es { " es\n" } else { "\n" }]);
        if unit.module.vulkan_memory_model && unit.is_vulkan() {
            unit.enable("GL_KHR_memory_scope_semantics");
            head.push_str("#pragma use_vulkan_memory_model\n");
        }
        head.extend(unit.extensions.iter().map(|name| text!("#extension {name} : require\n")));
        let macros = unit.macros.values().map(Text::as_str).collect();
        let [modes, declarations] =
            [&mut unit.modes, &mut unit.declarations].map(|it| std::mem::take(it).into());
        let precisions = unit.default_precisions();
        Ok(vec![
            head,
            precisions,
            macros,
            modes,
            announced,
            declarations,
            references,
            variables,
            heaps,
        ])
    }
}

impl Lowering<'_, '_> {
    pub(super) fn glsl_place(&mut self, global: Global) -> Result<Place> {
        let annotations = &self.unit.module.globals[global].annotations;
        let variable = self.unit.variables[&global].clone();
        let (class, ty) = self.unit.class_and_type(global);
        let mut place = Place {
            class,
            root: Some(Root::Global(global)),
            pending: variable.pending,
            length: self.unit.imposed_length(global),
            ..Place::new(variable.expr, ty)
        };
        if let Some(row) = self.unit.builtin(annotations, class) {
            self.enter_builtin(&mut place, row);
        }
        place.restrict(annotations);
        // A compiler knows which inputs are volatile, but for the effect of `demote` in older versions.
        let is_implied = class == Class::Input
            && !self.unit.module.capabilities.contains(&Capability::DemoteToHelperInvocation);
        let is_volatile = annotations.get(Decoration::Volatile).is_some()
            || self.unit.nests(ty, Decoration::Volatile);
        place.rules.is_volatile = is_volatile && has_no_qualifiers(class) && !is_implied;
        place.rules.is_foreign = class == Class::Output
            && self.unit.entry.stage == ExecutionModel::TessellationControl
            && self.unit.is_per_vertex(global);
        Ok(place)
    }
}
