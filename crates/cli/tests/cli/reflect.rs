//! `raddle reflect`.

use serde_json::{Value, json};

use crate::Folder;

fn reflect(folder: &Folder, args: &[&str]) -> Value {
    serde_json::from_str(&folder.succeed(&[&["reflect"], args].concat())).unwrap()
}

#[test]
fn a_module_is_reflected_with_its_macros_imports_and_values() {
    let folder = Folder::new("reflect-module");
    std::fs::create_dir(folder.0.join("lib")).unwrap();
    folder.write(
        "lib/lights.glsl",
        "layout(constant_id = 9) const int count = 2;\nuniform sampler2D maps[count];",
    );
    folder.write(
        "a.glsl",
        "import lights;\n#pragma MSP stage(compute)\nlayout(local_size_x = SIDE) in;
        buffer Out { vec4 sum; };\nvoid main() { sum = textureLod(maps[0], vec2(0), 0); }",
    );
    let open = reflect(&folder, &["a.glsl", "-Ilib", "-DSIDE=16"]);
    assert_eq!(open["entry_points"][0]["workgroup_size"], json!([16, 1, 1]));
    assert_eq!(
        open["specialization_constants"],
        json!([{"name": "count", "id": 9, "type": "int", "size": 4, "default": 2, "stages": ["compute"]}])
    );
    let fixed = reflect(&folder, &["a.glsl", "-Ilib", "-DSIDE=16", "--specialize", "count=5"]);
    assert_eq!(fixed["specialization_constants"], json!([]));

    folder.succeed(&["compile", "a.glsl", "-Ilib", "-DSIDE=16", "-o", "./"]);
    assert_eq!(reflect(&folder, &["a.comp.spv"]), open);
    let [by_name, by_id] =
        ["count=5", "9=5"].map(|it| reflect(&folder, &["a.comp.spv", "--specialize", it]));
    let counts =
        [&open, &fixed, &by_name, &by_id].map(|it| it["sets"][0]["bindings"][0]["count"].clone());
    assert_eq!(counts, [2, 5, 5, 5]);
    assert!(folder.fail(1, &["reflect", "a.comp.spv", "--specialize=n=1"]).contains("`n`"));
    assert!(
        folder.fail(2, &["reflect", "a.comp.spv", "a.glsl"]).contains("all GLSL or all SPIR-V")
    );
    assert!(folder.fail(1, &["reflect", "a.glsl"]).starts_with("a.glsl:1:"));
}

#[test]
fn stage_files_are_reflected_apart_or_linked() {
    let folder = Folder::new("reflect-files");
    folder.write(
        "a.vert",
        "#version 450\nlayout(location = 0) out vec2 unread; layout(location = 1) out vec2 uv;
        void main() { unread = uv = vec2(0); }",
    );
    folder.write(
        "a.frag",
        "#version 450\nlayout(location = 1) in vec2 uv; layout(location = 0) out vec2 color;
        void main() { color = uv; }",
    );
    let outputs = |args: &[&str]| reflect(&folder, args)["entry_points"][0]["outputs"].clone();
    assert_eq!(outputs(&["a.vert", "a.frag"]).as_array().unwrap().len(), 2);
    let linked = outputs(&["--link", "a.frag", "a.vert"]);
    assert_eq!(linked, json!([{"name": "uv", "type": "vec2", "location": 1, "locations": 1}]));
}

#[test]
fn names_stay_text_and_a_clash_of_types_is_told() {
    let folder = Folder::new("reflect-names");
    let name = "a\"},\\\n\u{1}</script>é";
    folder.write("a.frag", "#version 450\nlayout(binding = 0) uniform sampler2D s; out vec4 c; void main() { c = texture(s, vec2(0)); }");
    folder.write(
        "a.vert",
        "#version 450\nlayout(binding = 0) uniform U { vec4 p; }; void main() { gl_Position = p; }",
    );
    let entry = format!("-fentry-point={name}");
    let output = folder.pipe(
        &["reflect", "a.vert", "a.frag", "-fauto-map-locations", &entry, "-o", "a.json"],
        &[],
    );
    assert!(
        String::from_utf8_lossy(&output.stderr)
            .starts_with("warning: resources of different types share binding 0")
    );
    let json: Value = serde_json::from_slice(&folder.read("a.json")).unwrap();
    assert_eq!(json["entry_points"][1]["name"], name);
    assert_eq!(json["sets"][0]["bindings"][0]["descriptor_type"], "mutable");
}
