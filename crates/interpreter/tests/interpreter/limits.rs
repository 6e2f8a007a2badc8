//! Small modules that would take endless time or memory.

use raddle_interpreter::Shader;
use raddle_ir::Module;
use raddle_ir::dispatch::{Dispatch, MAX_GROUPS, Settings, TooManyJumps};

use crate::parse;

fn refusal(module: &Module) -> String {
    Shader::new(module, &Settings::default()).unwrap_err().what
}

/// Functions of which each calls the next `calls` times, but for the last.
fn chain(length: usize, calls: usize) -> Module {
    let function = |index: usize| {
        let call = format!("call.{}\n", index + 1).repeat(if index < length { calls } else { 0 });
        format!("function f{index} -> void {{\nstart:\n{call}return\n}}\n")
    };
    parse("", &(0..=length).map(function).collect::<String>())
}

#[test]
fn recursion_is_refused() {
    let module = parse("", "function f0 -> void {\nstart:\ncall.0\nreturn\n}");
    assert_eq!(refusal(&module), "a recursive call");
}

#[test]
fn calls_may_nest_deeply_but_not_multiply() {
    let shader = Shader::new(&chain(20_000, 1), &Settings::default()).unwrap();
    assert_eq!(
        shader.run(&mut Dispatch { groups: [1; 3], ..Dispatch::default() }, &mut |_| {}),
        Ok(())
    );
    assert!(refusal(&chain(100, 2)).starts_with("calls that expand to more than"));
}

#[test]
fn a_huge_value_is_refused_before_it_is_built() {
    let declarations = "const c2: u32 = 4000000000:u32";
    let main = "function f0 -> void {
        start:
            %part: f32 = extract undef:array<array<array<f32, c2>, c2>, c2>, #1, #2, #3
            return
        }";
    assert!(refusal(&parse(declarations, main)).starts_with("values of more than"));
}

#[test]
fn a_loop_with_two_entries_ends_at_the_limit_on_jumps() {
    let main = "function f0 -> void {
        start:
            branch undef:bool, left, right
        left:
            jump right
        right:
            jump left
        }";
    let settings = Settings { max_jumps: 100, ..Settings::default() };
    let shader = Shader::new(&parse("", main), &settings).unwrap();
    let run = |groups| shader.run(&mut Dispatch { groups, ..Dispatch::default() }, &mut |_| {});
    assert_eq!(run([1; 3]), Err(TooManyJumps { line: None }));
    assert_eq!(run([0, MAX_GROUPS, MAX_GROUPS]), Ok(()));
}
