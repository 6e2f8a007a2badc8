//! Each file in `files/` names passes on its first line, holds a function, and after a line of
//! `; gives` holds what they make of it. `RADDLE_BLESS=1` rewrites that part.

use std::fs;

use raddle_ir::entity::Entity;
use raddle_ir::kernel::{Kernel, Size, Storage};
use raddle_ir::{Func, text, verify::verify};
use raddle_opt::pipeline::kernel::{OPTIMIZE, PixelKernel};
use raddle_opt::{MathTarget, contract, promote, remove_dead_code, simplify};

const SEPARATOR: &str = "; gives\n";

fn run(source: &str) -> String {
    let module = text::parse(source).unwrap_or_else(|it| panic!("{}", it.render("", source)));
    let (inputs, outputs) = (vec![Storage::U8.into(); 2], vec![Storage::U8.into()]);
    let mut kernel = Kernel { module, entry: Func::new(0), inputs, outputs, uniforms: 1 };
    for pass in source.lines().next().unwrap().split_whitespace().skip(1) {
        verify(&kernel.module).unwrap();
        match pass {
            "contract" => contract(kernel.function_mut()),
            "dead_code" => remove_dead_code(kernel.function_mut()),
            "promote" => promote(kernel.function_mut()),
            "simplify" => simplify(kernel.function_mut()),
            "optimize_kernel" => {
                kernel = PixelKernel::new(
                    kernel,
                    Some(Size { width: 640, height: 480 }),
                    MathTarget::Cpu,
                )
                .after(&OPTIMIZE)
            }
            _ => panic!("there is no pass {pass}"),
        }
    }
    verify(&kernel.module).unwrap();
    kernel.module.to_string()
}

#[test]
fn passes_give_what_their_files_say() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/opt/files")).unwrap();
    for path in files.map(|entry| entry.unwrap().path()) {
        let text = fs::read_to_string(&path).unwrap().replace('\r', "");
        let (source, expected) = text.split_once(SEPARATOR).unwrap();
        if std::env::var_os("RADDLE_BLESS").is_some() {
            fs::write(&path, [source, SEPARATOR, &run(source)].concat()).unwrap();
        } else {
            assert_eq!(run(source), expected, "{}", path.display());
        }
    }
}
