//! Tests that no module and no dispatch makes the interpreter panic or hang. Most results are tested by
//! the files under `dispatch`, and by `raddle-difftest`.

mod fragment;
mod legalize;
mod limits;
mod nonsense;

use raddle_ir::Module;

/// A verified module with a workgroup of 20 that starts at `f0`. Its own constants start at `c2`.
fn parse(declarations: &str, functions: &str) -> Module {
    let text = format!(
        "const c0: void = #20
        const c1: void = #1
        {declarations}
        entry GLCompute f0 \"main\" [LocalSize c0 c1 c1] ()
        {functions}"
    );
    let module = raddle_ir::text::parse(&text);
    let module = module.unwrap_or_else(|error| panic!("{}", error.render("ir", &text)));
    raddle_ir::verify::verify(&module).unwrap();
    module
}
