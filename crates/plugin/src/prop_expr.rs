//! `PropExpr`: sets frame properties on the first clip, from expressions over those of all clips.

use std::ffi::{CStr, CString};

use raddle::pixel::{Change, CpuTarget, Formula, Text};

use crate::inputs::Clips;
use crate::vs::{Context, Core, Filter, Frame, Map, Result, Value, create_filter};

pub(crate) const NAME: &CStr = c"PropExpr";

pub(crate) fn create(args: &Map, results: &mut Map, core: Core) -> Result<()> {
    let clips = args.nodes(c"clips");
    let dict = args.call(c"dict")?;
    let mut keys = Vec::new();
    for key in dict.get().keys() {
        let name = key.to_string_lossy();
        let rules = dict.get().values(&key).map(|value| Rule::new(&name, value, clips.len()));
        let rules: Vec<Rule> = rules.collect::<Result<_>>()?;
        if rules.is_empty() {
            return Err(format!("the list for `{name}` is empty").into());
        }
        keys.push((key, rules));
    }
    let info = clips[0].info();
    let on_gpu = clips[0].is_on_gpu();
    let clips = Clips::all(clips);
    let dependencies = clips.dependencies(info.length());
    let filter = PropExpr { clips, keys };
    results.set_node(c"clip", create_filter(core, NAME, (&info, on_gpu), dependencies, filter)?);
    Ok(())
}

/// How one property gets its value.
enum Rule {
    Fixed(Change),
    Computed(Formula),
}

impl Rule {
    fn new(name: &str, value: Value<'_>, clips: usize) -> Result<Self> {
        Ok(match value {
            Value::Integer(value) => Self::Fixed(Change::Integer(value)),
            Value::Float(value) => Self::Fixed(Change::Float(value)),
            Value::Data([], _) => Self::Fixed(Change::Delete),
            Value::Data(bytes, _) => {
                let text = Text { name, text: &String::from_utf8_lossy(bytes) };
                Self::Computed(Formula::new(text, clips, CpuTarget::from_env()?)?)
            }
            Value::Other => {
                return Err(format!("`{name}` must be a number or an expression").into());
            }
        })
    }
}

struct PropExpr {
    clips: Clips,
    /// Each property with its rules. Frame `n` uses rule `n` modulo their number.
    keys: Vec<(CString, Vec<Rule>)>,
}

impl Filter for PropExpr {
    type State = ();

    fn request(&self, context: &Context) -> Result<()> {
        self.clips.request(context);
        Ok(())
    }

    fn produce(&self, context: &Context, (): &mut ()) -> Result<Option<Frame>> {
        let inputs = self.clips.frames(context)?;
        let mut output = inputs.frame(0).copy(context.core)?;
        let size = inputs.frame(0).size(0);
        for (key, rules) in &self.keys {
            let change = match &rules[context.number as usize % rules.len()] {
                Rule::Fixed(change) => *change,
                Rule::Computed(formula) => formula.evaluate(&inputs, size)?.into(),
            };
            output.properties_mut().change(key, change)?;
        }
        Ok(Some(output.finish()))
    }
}
