//! `completions`.

use crate::invocation::brownout;

/// What bash offers for the last of `words`.
#[cfg(unix)]
fn offered(words: &str) -> Vec<String> {
    let script = format!(
        r#"source <("$0" completions bash); COMP_WORDS=(brownout {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _brownout brownout "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"; echo "${{COMPREPLY[@]}}""#
    );
    let mut bash = std::process::Command::new("bash");
    bash.args(["-c", &script, env!("CARGO_BIN_EXE_brownout")]);
    let finished = crate::invocation::Finished::of(bash.current_dir(crate::invocation::root()));
    let words = finished.stdout.split_whitespace();
    words.map(String::from).collect()
}

#[cfg(unix)]
#[test]
#[ignore = "needs bash"]
fn bash_completes_commands_flags_names_and_files() {
    for (words, expected) in [
        ("ch", "check"),
        ("check --dep", "--depth"),
        ("run --strategy qu", "quickrecall"),
        ("compare --device fr24", "fr2433"),
        ("run --registers l", "live"),
        ("check --format s", "sarif"),
        ("list st", "strategies"),
        ("new lo", "logger"),
        ("explain he", "heap"),
        ("schema ba", "baseline"),
        ("run --config Cargo.t", "Cargo.toml"),
    ] {
        assert_eq!(offered(words), [expected], "{words}");
    }
    assert_eq!(offered("run --format s"), [""; 0]);
}

#[test]
fn each_shell_has_a_script_and_another_is_refused() {
    for shell in ["bash", "zsh", "Fish", "elvish", "powershell"] {
        let script = brownout(&format!("completions {shell}"));
        script.exits(0).prints(&["save-baseline"]);
    }
    brownout("completions tcsh").is_refused(&["`tcsh`", "bash, zsh"]);
}
