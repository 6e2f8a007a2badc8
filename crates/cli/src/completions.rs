//! `raddle completions`: a script for a shell, written from the tables of commands and options.

use std::path::PathBuf;

use crate::options::{self, Command, Group, Joint, Kind, Opt, Options, Spelling, words};
use crate::{COMMANDS, Error, Result, output};

type Writer = fn(&[Grammar]) -> String;

const SHELLS: &[(&str, Writer)] =
    &[("bash", bash), ("zsh", zsh), ("fish", fish), ("powershell", powershell)];

#[derive(Default)]
pub(crate) struct Completions;

impl Options for Completions {
    const INTRODUCTION: &str = "\
Prints a script that makes a shell complete raddle's commands, options and values.

Usage: raddle completions SHELL

Examples:
  raddle completions bash > ~/.local/share/bash-completion/completions/raddle
  raddle completions zsh > ~/.zfunc/_raddle
  raddle completions fish > ~/.config/fish/completions/raddle.fish
  raddle completions powershell >> $PROFILE";
    const TABLE: &[Opt<Self>] = &[];
}

impl Command for Completions {
    fn groups(&mut self) -> Vec<&mut dyn Group> {
        vec![self]
    }

    fn operands(&self) -> Kind {
        Kind::Word(|| words(SHELLS))
    }

    fn run(self: Box<Self>, operands: Vec<PathBuf>) -> Result<()> {
        let Some((_, write)) = SHELLS.iter().find(|row| operands == [PathBuf::from(row.0)]) else {
            return Err(Error::usage(format!("name one shell of {}", words(SHELLS).join(", "))));
        };
        let grammars = COMMANDS.iter().map(|entry| {
            let mut command = (entry.new)();
            let mut options: Vec<_> =
                command.groups().iter().flat_map(|group| group.spellings()).collect();
            options.push(&options::HELP);
            Grammar {
                name: entry.name,
                summary: entry.summary,
                options,
                operands: command.operands(),
            }
        });
        output::print(&write(&grammars.collect::<Vec<_>>()))
    }
}

/// What may follow a command's name.
struct Grammar {
    name: &'static str,
    summary: &'static str,
    options: Vec<&'static Spelling>,
    operands: Kind,
}

impl Grammar {
    /// Each name of each option.
    fn names(&self) -> impl Iterator<Item = (&'static str, &'static Spelling)> {
        self.options.iter().flat_map(|&option| option.names.iter().map(move |&name| (name, option)))
    }
}

fn lines<T>(items: impl IntoIterator<Item = T>, line: impl Fn(T) -> String) -> String {
    items.into_iter().map(line).collect::<Vec<_>>().join("\n")
}

fn bash(commands: &[Grammar]) -> String {
    let offer = |kind| match kind {
        Kind::Text => "compopt +o default 2>/dev/null".into(),
        Kind::File => ":".into(),
        Kind::Directory => "compopt +o default -o dirnames 2>/dev/null".into(),
        Kind::Word(words) => format!("words='{}'", words().join(" ")),
    };
    let cases = lines(commands, |command| {
        let name = command.name;
        let valued = command.names().filter(|(_, spelling)| spelling.joint != Joint::Joined);
        let valued = valued.filter_map(|(option, spelling)| Some((option, spelling.value?.1)));
        let values =
            lines(valued, |(option, kind)| format!("    {name},{option},*) {} ;;", offer(kind)));
        let options = command.names().map(|(option, _)| option).collect::<Vec<_>>().join(" ");
        let operands = offer(command.operands);
        format!("{values}\n    {name},*,-*) words='{options}' ;;\n    {name},*) {operands} ;;")
    });
    let names = commands.iter().map(|command| command.name).collect::<Vec<_>>().join(" ");
    format!(
        r#"_raddle() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} option=${{COMP_WORDS[COMP_CWORD - 1]}} words=
  # Bash makes three words of --option=value.
  [[ $option == = ]] && option=${{COMP_WORDS[COMP_CWORD - 2]}}
  [[ $current == = ]] && current=
  ((COMP_CWORD == 1)) && words='{names} --help --version'
  ((COMP_CWORD > 1)) && case ${{COMP_WORDS[1]}},$option,$current in
{cases}
  esac
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}}
complete -o default -F _raddle raddle
"#
    )
}

fn zsh(commands: &[Grammar]) -> String {
    let escape = |text: &str| text.replace('\'', r"'\''").replace('[', r"\[").replace(']', r"\]");
    let offer = |kind| match kind {
        Kind::Text => " ".into(),
        Kind::File => "_files".into(),
        Kind::Directory => "_files -/".into(),
        Kind::Word(words) => format!("({})", words().join(" ")),
    };
    let cases = lines(commands, |command| {
        let options = lines(command.names(), |(name, option)| {
            let (joint, value) = option.value.map_or_else(Default::default, |(label, kind)| {
                let label = label.trim_start_matches('=').replace(':', r"\:");
                let joint = match option.joint {
                    Joint::Joined => "-",
                    Joint::Apart => "",
                    Joint::Either if name.len() == 2 => "+",
                    Joint::Either => "=",
                };
                (joint, format!(":{label}:{}", offer(kind)))
            });
            format!("      '*{name}{joint}[{}]{value}' \\", escape(&option.help()))
        });
        let name = command.name;
        let operands = offer(command.operands);
        format!("    {name}) _arguments -S \\\n{options}\n      '*:operand:{operands}' ;;")
    });
    let names =
        lines(commands, |command| format!("      '{}:{}'", command.name, escape(command.summary)));
    format!(
        r#"#compdef raddle
_raddle() {{
  if ((CURRENT == 2)); then
    local -a names=(
{names}
    )
    _describe command names
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{cases}
  esac
}}
if [[ $funcstack[1] == _raddle ]]; then _raddle "$@"; else compdef _raddle raddle; fi
"#
    )
}

fn fish(commands: &[Grammar]) -> String {
    let quote = |text: &str| format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'"));
    let offer = |kind| match kind {
        Kind::Text => "-f".into(),
        Kind::File => "-F".into(),
        Kind::Directory => "-f -a '(__fish_complete_directories)'".into(),
        Kind::Word(words) => format!("-f -a '{}'", words().join(" ")),
    };
    lines(commands, |command| {
        let name = command.name;
        let summary = quote(command.summary);
        let start = format!("complete -c raddle -n '__fish_seen_subcommand_from {name}'");
        let options = lines(command.names(), |(name, option)| {
            let name = match name.strip_prefix("--") {
                Some(long) => format!("-l {long}"),
                None => format!("-{} {}", if name.len() == 2 { 's' } else { 'o' }, &name[1..]),
            };
            let value = option.value.map(|(_, kind)| format!(" -r {}", offer(kind)));
            format!("{start} {name}{} -d {}", value.unwrap_or_default(), quote(&option.help()))
        });
        format!(
            "complete -c raddle -n __fish_use_subcommand -f -a {name} -d {summary}\n\
             {start} {}\n{options}",
            offer(command.operands)
        )
    }) + "\n"
}

fn powershell(commands: &[Grammar]) -> String {
    let row = |command: &str, after: &str, word: &str, tip: &str| {
        format!("    ,('{command}', '{after}', '{word}', '{}')\n", tip.replace('\'', "''"))
    };
    let offer = |command: &str, after: &str, kind| match kind {
        Kind::Word(words) => words().iter().map(|word| row(command, after, word, word)).collect(),
        _ => String::new(),
    };
    let mut rows = String::new();
    for command in commands {
        rows += &row("", "raddle", command.name, command.summary);
        rows += &offer(command.name, command.name, command.operands);
        for (name, option) in command.names() {
            rows += &row(command.name, "-", name, &option.help());
            rows.extend(option.value.map(|(_, kind)| offer(command.name, name, kind)));
        }
    }
    format!(
        r#"Register-ArgumentCompleter -Native -CommandName raddle -ScriptBlock {{
  param($current, $line, $cursor)
  $words = @($line.CommandElements | Where-Object {{ $_.Extent.EndOffset -lt $cursor }} |
    ForEach-Object {{ $_.Extent.Text }})
  $command, $after, $prefix = $words[1], $words[-1], ''
  if ($words.Count -lt 2) {{ $command, $after = '', 'raddle' }}
  elseif ($current -match '^(-[^=]+)=') {{ $prefix, $after = $Matches[0], $Matches[1] }}
  elseif ($current -like '-*') {{ $after = '-' }}
  # A command, what comes before the word (`-` if it is an option), the word and its description.
  @(
{rows}  ) | Where-Object {{
    $_[0] -ceq $command -and $_[1] -ceq $after -and ($prefix + $_[2]).StartsWith($current)
  }} | ForEach-Object {{
    [System.Management.Automation.CompletionResult]::new($prefix + $_[2], $_[2], 'Text', $_[3])
  }}
}}
"#
    )
}
