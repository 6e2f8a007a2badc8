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

#[test]
fn types_that_nest_too_deep_are_refused() {
    let nested: String = (0..300).map(|it| format!("struct s{it} {{ s{} }}\n", it + 1)).collect();
    let error = verify(&crate::parse(&(nested + "struct s300 { f32 }"))).unwrap_err().to_string();
    assert!(error.contains("nest over 255"), "{error}");
}
