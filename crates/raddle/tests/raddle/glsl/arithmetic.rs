//! Every overload of every arithmetic built-in, operator and conversion, three ways: computed on
//! Vulkan by our code and by glslc's, and folded by us.

use std::fmt::Write;

use raddle_glsl_tables::function::{Builtin, FUNCTIONS, Lowering, Special};
use raddle_glsl_tables::signature::{Instance, Passing};
use raddle_ir::{Effect, Scalar, Type};

use raddle_testkit::compute as run;

use super::{build, compiler};

/// An expression with a `$` for each operand, the operands' types, and the types that it gives: its
/// own, and then those of `@0` and `@1`.
struct Case {
    text: String,
    operands: Vec<Type>,
    results: Vec<Type>,
}

fn name(ty: Type) -> String {
    let scalar = ty.component().unwrap();
    let kind = ["uint", "int", "float"]
        [usize::from(scalar.is_signed()) + 2 * usize::from(scalar.is_float())];
    let (single, prefix) = match scalar {
        Scalar::Bool => ("bool".into(), "b".into()),
        _ => (format!("{kind}{}_t", scalar.bits()), format!("{}{}", &kind[..1], scalar.bits())),
    };
    match (ty.columns(), ty.rows()) {
        (1, 1) => single,
        (1, rows) => format!("{prefix}vec{rows}"),
        (columns, rows) => format!("{prefix}mat{columns}x{rows}"),
    }
}

fn builtin_cases(row: &Builtin) -> impl Iterator<Item = Case> {
    let is_pure = move |scalar| match row.lowering {
        Lowering::Op(choice, _) | Lowering::Pair { choice, .. } => {
            choice.pick(scalar).unwrap().effect() == Effect::Pure
        }
        lowering => lowering == Lowering::Special(Special::MatrixCompMult),
    };
    // glslc writes invalid code for bit functions at other widths, and lacks a few aliases.
    let is_bit_function = row.name.starts_with("bit") || row.name.starts_with("find");
    let is_plain = row.availability.desktop <= 450 && !row.name.to_lowercase().contains("half")
        || row.name.contains("packHalf");
    let scalars = row
        .overloads
        .scalars
        .iter()
        .filter(move |&it| is_plain && is_pure(it) && (!is_bit_function || it.bits() == 32));
    let instances = scalars.flat_map(|scalar| {
        [row.overloads.least_rows.into(), 3].map(|rows| Instance { scalar, rows, columns: 4 })
    });
    instances.map(|instance| {
        let (mut operands, mut results) =
            (Vec::new(), vec![row.overloads.result.instantiate(instance).unwrap()]);
        let arguments = row.overloads.parameters().iter().map(|parameter| {
            let ty = parameter.pattern.instantiate(instance).unwrap();
            if parameter.passing == Passing::Out {
                results.push(ty);
                return format!("@{}", results.len() - 2);
            }
            operands.push(ty);
            if row.name == "acosh" { format!("$ + {}(2)", name(ty)) } else { "$".into() }
        });
        Case {
            text: format!("{}({})", row.name, arguments.collect::<Vec<_>>().join(", ")),
            operands,
            results,
        }
    })
}

fn operator_cases() -> Vec<Case> {
    let mut cases = Vec::new();
    let mut add = |text: String, operands: &[Type], result| {
        cases.push(Case { text, operands: operands.into(), results: vec![result] })
    };
    for scalar in Scalar::ALL {
        let (one, three) = (Type::scalar(scalar), Type::vector(scalar, 3));
        for to in Scalar::ALL.map(|it| three.with_component(it)) {
            // A large unsigned number would overflow a half, which drivers need not do.
            let is_large =
                to.component() == Some(Scalar::F16) && scalar.is_int() && !scalar.is_signed();
            add(format!("{}(${})", name(to), if is_large { " & 255u" } else { "" }), &[three], to);
        }
        ["==", "!="].iter().for_each(|it| add(format!("$ {it} $"), &[three, three], Type::BOOL));
        if scalar == Scalar::Bool {
            continue;
        }
        ["<", "<=", ">", ">="]
            .iter()
            .for_each(|it| add(format!("$ {it} $"), &[one, one], Type::BOOL));
        for operator in &["+", "-", "*", "/", "&", "|", "^", ">>", "<<"]
            [..if scalar.is_float() { 4 } else { 9 }]
        {
            [[three, three], [three, one]]
                .iter()
                .for_each(|pair| add(format!("$ {operator} $"), pair, three));
        }
        if scalar.is_float() {
            let (wide, tall) = (Type::matrix(scalar, 3, 2), Type::matrix(scalar, 2, 3));
            add("$ * $".into(), &[wide, tall], Type::matrix(scalar, 2, 2));
            add("$ * $".into(), &[wide, three], Type::vector(scalar, 2));
            add("$ * $".into(), &[three, tall], Type::vector(scalar, 2));
            add("$ / $ - -$ * $".into(), &[one, wide, wide, one], wide);
            add(format!("{}($)", name(wide)), &[tall], wide);
            add(format!("{}($, $, $)", name(wide)), &[three, one, three], wide);
        }
    }
    cases
}

/// The numbers that operands are made of. Later operands are greater, so that they are valid bounds.
fn number(scalar: Scalar, operand: usize, component: u32) -> f32 {
    let step = (component * component * 7 + component) % 11;
    match scalar {
        Scalar::Bool => (operand as u32 + component) as f32 % 2.0,
        _ if scalar.is_float() => (3 + 16 * operand as u32 + step) as f32 / 64.0,
        _ if operand == 0 => step as f32 * 17.0 - 75.0,
        _ => (2 * operand as u32 + component % 2) as f32,
    }
}

/// A shader that stores each result's components, with the expression and tolerance of each.
fn shader(cases: &[Case], is_constant: bool) -> (String, Vec<(&str, f32)>) {
    let mut source = String::from(
        "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(binding = 0) buffer Data { float zero; uint results[]; };\nvoid main() {\nfloat z = zero;\n",
    );
    let mut slots = Vec::new();
    for case in cases {
        let mut text = case.text.clone();
        for (index, &ty) in case.operands.iter().enumerate() {
            let (scalar, shift) = (ty.component().unwrap(), if is_constant { "" } else { " + z" });
            let cast = if scalar.is_float() { "" } else { "int" };
            let parts = (0..ty.columns() * ty.rows())
                .map(|it| format!("{cast}({:?}{shift})", number(scalar, index, it)));
            text = text.replacen(
                '$',
                &format!("{}({})", name(ty), parts.collect::<Vec<_>>().join(", ")),
                1,
            );
        }
        source += "{ ";
        let results = || case.results.iter().enumerate().filter(|(_, ty)| **ty != Type::VOID);
        results().for_each(|(index, &ty)| _ = write!(source, "{} r{index}; ", name(ty)));
        let target = if case.results[0] == Type::VOID { "" } else { "r0 = " };
        _ = write!(source, "{target}{}; ", text.replace("@0", "r1").replace("@1", "r2"));
        for (index, ty) in results() {
            for (column, row) in
                (0..ty.columns()).flat_map(|column| (0..ty.rows()).map(move |row| (column, row)))
            {
                let path = [(ty.columns(), column), (ty.rows(), row)]
                    .map(|(count, it)| if count > 1 { format!("[{it}]") } else { String::new() });
                let (value, scalar) =
                    (format!("r{index}{}", path.concat()), ty.component().unwrap());
                let (bits, tolerance) = match scalar {
                    Scalar::F16 => (format!("floatBitsToUint(float({value}))"), 0.1),
                    _ if scalar.is_float() => (format!("floatBitsToUint(float({value}))"), 0.002),
                    _ if scalar.bits() == 64 => {
                        (format!("uint({value}) + 3u * uint({value} >> 32)"), 0.0)
                    }
                    _ => (format!("uint({value})"), 0.0),
                };
                _ = write!(source, "results[{}] = {bits}; ", slots.len());
                slots.push((&*case.text, tolerance));
            }
        }
        source += "}\n";
    }
    (source + "}\n", slots)
}

#[test]
fn arithmetic_agrees_with_glslc_and_with_folding() {
    let cases: Vec<_> = FUNCTIONS.iter().flat_map(builtin_cases).chain(operator_cases()).collect();
    assert!(cases.len() > 1000);
    for cases in cases.chunks(300) {
        let ((source, slots), (constant, _)) = (shader(cases, false), shader(cases, true));
        let zeros = vec![0; slots.len() + 1];
        let Some(expected) =
            raddle_testkit::glslc(&source, "comp", "vulkan1.3").and_then(|it| run(&it, &zeros))
        else {
            return;
        };
        for (source, optimizes, is_exact) in
            [(&source, false, true), (&source, true, true), (&constant, false, false)]
        {
            let found =
                run(&build(&compiler().optimize(optimizes), "a.comp", source), &zeros).unwrap();
            for ((&ours, &theirs), (text, tolerance)) in
                found[1..].iter().zip(&expected[1..]).zip(&slots)
            {
                let (a, b) = (f32::from_bits(ours), f32::from_bits(theirs));
                let is_close = *tolerance > 0.0
                    && ((a - b).abs() <= tolerance * b.abs().max(0.1) || a.is_nan() && b.is_nan());
                assert!(
                    ours == theirs || is_close,
                    "{text}: {ours:#x} ({a}), not {theirs:#x} ({b}); at run time: {is_exact}"
                );
            }
        }
    }
}
