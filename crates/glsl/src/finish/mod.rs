//! The steps that need the whole of a stage, and turn it into a module.
//!
//! [`assemble`] keeps the functions that `main` reaches. Then the bindings and locations that are
//! still open get their numbers, either here or in `link`. Last, [`seal`] adds the entry point.

pub(crate) mod binding;
mod calls;
mod entry_point;
mod handles;
pub(crate) mod location;
mod precise;

use raddle_ir::entity::Table;
use raddle_ir::spirv::{Decoration, SourceLanguage};
use raddle_ir::{Annotations, Block, Declarations, Func, Function, Module, Op, Terminator, Type};

use crate::Shader;
use crate::emit::{Body, FunctionBuilder, Need};
use crate::qualifier::{add_decoration, decorate};
use crate::stage::Stage;
use crate::syntax::{Report, Result};
use crate::types::StructInfo;

/// The functions of a stage, once no more will be added.
pub(crate) struct Code {
    /// A function that `main` does not reach is left empty.
    pub(crate) functions: Table<Func, Function>,
    pub(crate) main: Func,
    /// The functions that need the structurizer.
    pub(crate) unstructured: Vec<Func>,
}

/// Completes a stage that is linked to no other, and moves its messages to `report`.
pub(crate) fn finish_alone(stage: &mut Stage, report: &mut Report) -> Option<Shader> {
    let mut finish = || {
        stage.cx.report.check()?;
        let code = assemble(stage)?;
        location::assign_all(&mut stage.globals())?;
        binding::assign_all(&mut stage.interface, &code);
        seal(stage, code)
    };
    let shader = finish().ok();
    report.absorb(&mut stage.cx.report);
    shader
}

/// Takes the functions out of a stage, and gives the stage what they need.
pub(crate) fn assemble(stage: &mut Stage) -> Result<Code> {
    let Some(main) = stage.scopes.functions.main(&stage.cx) else {
        fail!(stage.cx, stage.cx.sections[0].tokens.end, "the shader has no `void main()`");
    };
    if !stage.builder.needs.is_empty() {
        call_initializers(stage, main);
    }
    let is_reached = calls::reached_functions(stage, main)?;
    stage.globals().close_arrays();

    let functions = Table::with_capacity(is_reached.len());
    let mut code = Code { functions, main, unstructured: Vec::new() };
    let mut precise_values = Vec::new();
    let mut passes_other_handles = false;
    for (func, &is_reached) in is_reached.iter() {
        let body = if is_reached { stage.bodies[func].take() } else { None };
        let Some(Body { mut function, needs, is_unstructured }) = body else {
            code.functions.push(Function::new(Type::VOID));
            continue;
        };
        for &need in &needs {
            match need {
                Need::Precise(value) => precise_values.push((func, value)),
                Need::Specialization => passes_other_handles = true,
                _ => meet_need(stage, need)?,
            }
        }
        // A global array may have been given its size after the function used it.
        if stage.interface.arrays.len() > 0 {
            for value in function.values() {
                if let Op::Global(global) = function[value].op {
                    function[value].ty = stage.interface.globals[global].ty;
                }
            }
        }
        if is_unstructured {
            code.unstructured.push(func);
        }
        code.functions.push(function);
    }
    if !precise_values.is_empty() {
        precise::spread(&mut code.functions, precise_values);
    }
    if passes_other_handles {
        handles::specialize(stage, &mut code)?;
    }
    Ok(code)
}

/// Makes the code outside functions into a function, which `main` calls first.
#[cold]
fn call_initializers(stage: &mut Stage, main: Func) {
    let builder = &mut stage.builder;
    builder.end(Terminator::Return(None), builder.block);
    builder.function.annotations = Annotations::named("initialize_globals");
    let body = builder.finish_function(FunctionBuilder::new(Type::VOID, 0));
    let at = stage.scopes.functions[main].at;
    let func = stage.scopes.functions.add_generated(at);
    stage.set_body(func, body);
    if let Some(main) = &mut stage.bodies[main] {
        let call = main.function.add_node(Op::Call(func), Type::VOID, &[]);
        main.function.blocks[Block::ENTRY].insts.insert(0, call);
        main.needs.push(Need::Call(func, at));
    }
}

fn meet_need(stage: &mut Stage, need: Need) -> Result<()> {
    let Stage { cx, types, interface, .. } = stage;
    match need {
        Need::Capability(capability) => interface.add_capability(capability),
        Need::Extension(name) => interface.requirements.extensions.push(name.into()),
        Need::Mode(mode) => interface.modes.set(cx, 0, mode, None)?,
        Need::ConstantId(constant, id) => {
            if let Some(annotations) = types.constants.table.annotations.get_mut(&constant)
                && annotations.get(Decoration::SpecId).is_none()
            {
                add_decoration(annotations, Decoration::SpecId, &[id]);
            }
        }
        Need::Derivatives(at) if !interface.modes.has_derivatives(cx) => {
            fail!(
                cx,
                at,
                "in this stage, a derivative needs `layout(derivative_group_quadsKHR) in;`"
            );
        }
        Need::Sharing(image, keywords) => {
            for global in interface.globals.keys() {
                if types.innermost(interface.type_of(types, global)) == image {
                    decorate(cx, &mut interface.globals[global].annotations, keywords);
                }
            }
        }
        Need::Call(..)
        | Need::Initialization
        | Need::Derivatives(_)
        | Need::Precise(_)
        | Need::Specialization => {}
    }
    Ok(())
}

/// Swaps the tables of a stage with those of `module`. A pass on the IR can so borrow them.
pub(crate) fn swap_tables(stage: &mut Stage, code: &mut Code, module: &mut Module) {
    std::mem::swap(&mut stage.types.table, &mut module.types);
    std::mem::swap(&mut stage.types.constants.table, &mut module.constants);
    std::mem::swap(&mut stage.interface.globals, &mut module.globals);
    std::mem::swap(&mut code.functions, &mut module.functions);
}

/// Makes the module, once every variable has its numbers. The stage is of no use after this.
pub(crate) fn seal(stage: &mut Stage, mut code: Code) -> Result<Shader> {
    let mut module = Module::default();
    stage.globals().assign_strides()?;
    entry_point::add(stage, code.main, &mut module)?;
    swap_tables(stage, &mut code, &mut module);
    for &number in &stage.interface.requirements.capabilities {
        module.add_capability(number);
    }
    module.extensions = std::mem::take(&mut stage.interface.requirements.extensions);
    module.vulkan_memory_model = stage.cx.vulkan_memory_model;
    module.source = Some(raddle_ir::Source {
        language: if stage.cx.version.es { SourceLanguage::ESSL } else { SourceLanguage::GLSL },
        version: stage.cx.version.number.into(),
        declarations: stage.cx.options.debug.variables.then(|| declarations(stage)),
        files: std::mem::take(&mut stage.cx.debug_files),
    });
    Ok(Shader { module, unstructured: code.unstructured })
}

#[cold]
fn declarations(stage: &mut Stage) -> Declarations {
    let Stage { cx, types, interface, .. } = stage;
    let globals = interface.infos.values().map(|info| cx.line(info.at)).collect();
    let lines_of =
        |info: &StructInfo| info.members.iter().map(|member| cx.line(member.at)).collect();
    Declarations { globals, members: types.structs.values().map(lines_of).collect() }
}
