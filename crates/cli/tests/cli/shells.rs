//! `--help`, and the completions in the shells themselves.

use crate::Folder;

#[test]
fn every_command_has_help_with_examples_and_completions_for_its_options() {
    let folder = Folder::new("help");
    let overview = folder.succeed(&["--help"]);
    let commands = overview.split_once("Commands:\n").unwrap().1.lines();
    let scripts =
        ["bash", "zsh", "fish", "powershell"].map(|it| folder.succeed(&["completions", it]));
    for command in commands.map(|line| line.split_whitespace().next().unwrap()) {
        let help = folder.succeed(&["help", command]);
        assert!(help.contains(&format!("\n  raddle {command} ")), "{help}");
        assert!(help.lines().all(|line| line.len() <= 100), "{help}");
        for option in help.lines().filter_map(|line| line.strip_prefix("  -")) {
            let name = option.split([' ', ',', '=']).next().unwrap().trim_start_matches('-');
            // A value may be joined to a name of one letter, as in `-DNAME`.
            let is_joined = name.len() > 4 && name.starts_with(char::is_uppercase);
            let name = if is_joined { &name[..1] } else { name };
            assert!(scripts.iter().all(|script| script.contains(name)), "{name}");
        }
    }
    assert!(folder.fail(2, &["completions", "csh"]).contains("bash, zsh, fish, powershell"));
    assert!(folder.fail(2, &["run", "--thraeds=2"]).contains("did you mean `--threads`?"));
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_options_and_values() {
    let Some(bash) = raddle_testkit::Tool::find("bash") else { return };
    let script = Folder::new("bash").succeed(&["completions", "bash"]);
    for (words, expected) in [
        ("com", "compile completions"),
        ("run --thr", "--threads"),
        ("run --boundary ''", "clamp mirror"),
        ("compile a.frag -mfmt = n", "num"),
        ("compile -mfmt =", "bin num c"),
        ("compile -o ''", ""),
        ("completions f", "fish"),
    ] {
        let ask = format!(
            "{script}COMP_WORDS=(raddle {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _raddle; echo -n ${{COMPREPLY[*]}}"
        );
        assert_eq!(bash.run(&[], ask.as_bytes()).unwrap(), expected.as_bytes(), "{words}");
    }
}
