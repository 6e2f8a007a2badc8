//! Rewrites HLSL where glslc is known to read it otherwise than Microsoft's compilers do.

/// The source for glslc, with the same line numbers.
pub(crate) fn mend(source: &str) -> String {
    let mend_line = |line: &str| {
        let mended = zeros(line).or_else(|| size(line, source)).or_else(|| location(line));
        mended.unwrap_or_else(|| line.into()) + "\n"
    };
    source.lines().map(mend_line).collect()
}

/// glslc cannot cast 0 to an array or to most structs, but it fills an empty list with zeros.
fn zeros(line: &str) -> Option<String> {
    let (declaration, ty) = line.strip_suffix(")0;")?.split_once(" = (")?;
    let is_type = ty.chars().all(|it| it.is_alphanumeric() || "_[]".contains(it));
    let is_numeric = ["bool", "int", "uint", "float"].iter().any(|it| ty.starts_with(it));
    let declares = declaration.trim().contains(' ') && !declaration.contains(['.', '(', '+']);
    (is_type && declares && (!is_numeric || ty.contains(['[', '_'])))
        .then(|| format!("{declaration} = {{}};"))
}

/// glslc gives the size of a buffer of bytes in words.
fn size(line: &str, source: &str) -> Option<String> {
    let (buffer, result) = line.trim().strip_suffix(");")?.split_once(".GetDimensions(")?;
    let has_bytes = source.contains(&format!("ByteAddressBuffer {buffer} "));
    has_bytes.then(|| format!("{line} {result} *= 4u;"))
}

/// glslc numbers varyings in order, whatever their semantics say.
fn location(line: &str) -> Option<String> {
    let number = line.strip_suffix(';')?.split_once(": TEXCOORD")?.1;
    Some(format!("[[vk::location({number})]] {line}"))
}
