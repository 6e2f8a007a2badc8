use raddle_ir::{text, verify::verify};

const EVERYTHING: &str = include_str!("everything.ir");

#[test]
fn prints_what_it_read() {
    let module = crate::parse(EVERYTHING);
    verify(&module).unwrap();
    assert_eq!(module.to_string(), EVERYTHING);
    let windows = format!("\u{feff}{}", EVERYTHING.replace('\n', " ; é\r\n"));
    assert_eq!(crate::parse(&windows).to_string(), EVERYTHING);
}

#[test]
fn errors_point_at_the_cause() {
    for (source, culprit, message) in [
        ("function f0 -> void {\nb:\n jump c\n}", "c", "this is never defined"),
        ("function f0 -> void {\nb(%a: f32, %a: i32):", "%a", "%a is defined twice"),
        ("global g0: ptr<Private, s3>", "s3", "s3 is not declared"),
        ("global g0: f32x5", "f32x5", "expected a type, found \"f32x5\""),
    ] {
        let error = text::parse(source).unwrap_err();
        assert_eq!((&source[error.span.range()], &*error.message), (culprit, message));
    }
}

#[test]
fn damaged_text_is_refused_or_printable() {
    let words: Vec<&str> = EVERYTHING.split_inclusive([' ', '\n', '(', ',']).collect();
    let (mut rng, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..3000 {
        let mut damaged = words.clone();
        damaged[rng.usize(..words.len())] = words.get(rng.usize(..words.len() + 50)).unwrap_or(&"");
        if let Ok(module) = text::parse(&damaged.concat())
            && verify(&module).is_ok()
        {
            let printed = module.to_string();
            assert_eq!(crate::parse(&printed).to_string(), printed);
            accepted += 1;
        }
    }
    assert!((1..1500).contains(&accepted), "{accepted}");
}
