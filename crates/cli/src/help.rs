//! The text of `--help`, laid out from the tables of commands and options.

use crate::COMMANDS;
use crate::options::{Command, Joint, Spelling};

/// The column at which descriptions start, and the longest line.
const INDENT: usize = 23;
const WIDTH: usize = 100;

const INTRODUCTION: &str = "\
A shader compiler that takes any control flow.

Usage: raddle COMMAND [ARGUMENT...]
       raddle COMMAND --help
       raddle --version

Examples:
  raddle compile sky.frag -o sky.frag.spv -O
  raddle dispatch add.comp --groups 64 --buffer 0=x.npy --buffer 1=y.npy --save 1=sum.npy
  raddle run -e 'x[-1,0] x[1,0] + 2 /' in.y4m -o out.y4m

Commands:
";

pub(crate) fn overview() -> String {
    let rows = COMMANDS.iter().map(|entry| row(entry.name, entry.summary));
    INTRODUCTION.to_owned() + &rows.collect::<String>()
}

pub(crate) fn of(command: &mut dyn Command) -> String {
    let sections = command.groups().into_iter().map(|group| {
        let options: String = group.spellings().into_iter().map(option).collect();
        let gap = if options.is_empty() { "" } else { "\n" };
        format!("{}\n{gap}{options}", group.introduction())
    });
    sections.collect::<Vec<_>>().join("\n")
}

fn option(spelling: &Spelling) -> String {
    let label = spelling.value.map_or("", |(label, _)| label);
    let is_joined = label.starts_with('=') || spelling.joint == Joint::Joined;
    let gap = if label.is_empty() || is_joined { "" } else { " " };
    row(&format!("{}{gap}{label}", spelling.names.join(", ")), &spelling.help())
}

/// Lays out a term with its wrapped description beside it or, if the term is long, below it.
fn row(term: &str, description: &str) -> String {
    let mut lines = vec![format!("  {term:0$}", INDENT - 3)];
    for (index, word) in description.split(' ').enumerate() {
        let room = if index == 0 { INDENT - 1 } else { WIDTH - 1 - word.len() };
        if lines[lines.len() - 1].len() > room {
            lines.push(" ".repeat(INDENT - 1));
        }
        lines.last_mut().expect("there is a first line").extend([" ", word]);
    }
    lines.join("\n") + "\n"
}
