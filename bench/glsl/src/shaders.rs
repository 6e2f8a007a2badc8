//! The shaders that a benchmark is given, and the median of their times.

use std::error::Error;
use std::path::{Path, PathBuf};

use raddle::glsl::{Compiler, parse_stage};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub struct Shader {
    pub path: PathBuf,
    pub stage: String,
    pub source: String,
    pub auto_bind: bool,
    pub auto_locate: bool,
}

impl Shader {
    fn load(path: PathBuf, stage: &str, flags: &str) -> Result<Self> {
        let source = String::from_utf8_lossy(&std::fs::read(&path)?).into_owned();
        let (auto_bind, auto_locate) =
            (flags.contains("-fauto-bind"), flags.contains("-fauto-map"));
        let mut shader = Self { path, stage: stage.into(), source, auto_bind, auto_locate };
        if shader.source.contains("#include") {
            let name = shader.path.to_string_lossy();
            shader.source =
                shader.compiler().include_files().preprocess(&name, &shader.source)?.output;
        }
        Ok(shader)
    }

    pub fn compiler(&self) -> Compiler {
        let compiler =
            Compiler::new().vulkan(3).auto_bind(self.auto_bind).auto_locate(self.auto_locate);
        parse_stage(&self.stage).into_iter().fold(compiler, Compiler::stage)
    }
}

pub fn load(source: &Path, shaders: &mut Vec<Shader>) -> Result<()> {
    if source.is_dir() {
        let mut paths =
            source.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        paths.sort();
        for path in paths {
            match path.extension().and_then(|it| it.to_str()).filter(|it| parse_stage(it).is_some())
            {
                Some(stage) => shaders.push(Shader::load(path.clone(), stage, "")?),
                None if path.is_dir() => load(&path, shaders)?,
                None => {}
            }
        }
        return Ok(());
    }
    for line in std::fs::read_to_string(source)?.lines().skip(1) {
        if let [file, stage, tier, flags] = line.split('\t').collect::<Vec<_>>()[..]
            && tier != "rare"
        {
            shaders.push(Shader::load(source.with_file_name(file), stage, flags)?);
        }
    }
    Ok(())
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}
