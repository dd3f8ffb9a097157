//! Files, pipes and colour.

use crate::invocation::{Finished, brownout, command, json};
use crate::scratch::Scratch;

#[test]
fn the_format_follows_the_extension_unless_it_is_given() {
    let scratch = Scratch::new();
    for (options, file, format) in [
        ("", "a.JSON", "json"),
        ("", "a.log", "text"),
        ("--format text", "b.json", "text"),
    ] {
        assert_eq!(
            scratch
                .brownout(&format!("run example:counter -o {file} {options}"))
                .exits(0)
                .stdout,
            ""
        );
        assert_eq!(
            scratch.read(file),
            brownout(&format!("run example:counter --format {format}")).stdout
        );
    }
    assert_eq!(
        scratch.path("").read_dir().unwrap().count(),
        3,
        "no temporary file is left"
    );
}

#[test]
fn a_refused_command_leaves_the_old_result() {
    let scratch = Scratch::new().with("a.json", "old");
    scratch
        .brownout("run example:counter -o a.json --until nowhere")
        .is_refused(&[]);
    assert_eq!(scratch.read("a.json"), "old");
}

#[test]
fn a_destination_that_cannot_be_used_is_refused() {
    let scratch = Scratch::new().with_copy("app.elf", "tests/cases/elf/counter.gcc.elf");
    for (file, cause) in [
        ("missing/a.json", "directory does not exist"),
        (".", "is a directory"),
        ("a.txt --vcd missing/a.vcd", "directory does not exist"),
        ("a.txt --vcd -", "needs a file"),
        ("a.sarif", "sarif"),
    ] {
        scratch
            .brownout(&format!("run app.elf -o {file}"))
            .is_refused(&[cause]);
    }
}

#[test]
fn no_destination_replaces_an_input_or_another_destination() {
    let scratch = Scratch::new()
        .with_copy("app.elf", "tests/cases/elf/counter.gcc.elf")
        .with_copy("part.toml", "configs/devices/fr5969.toml")
        .with_copy("mine.toml", "configs/strategies/manual.toml")
        .with("sun.csv", "t [s],P [mW]\n0,1\n1,1\n")
        .with("adc.csv", "t [s],V\n0,1\n1,1\n")
        .with("a.toml", "inputs.'adc.3'.csv = 'adc.csv'");
    let options = "app.elf --config a.toml --device part.toml --strategy mine.toml --power trace:sun.csv --format json";
    for (command, flag) in [
        ("run", "--output"),
        ("run", "--vcd"),
        ("check", "--save-baseline"),
        ("compare", "--journal"),
    ] {
        for input in scratch.path("").read_dir().unwrap() {
            let input = input.unwrap();
            let before = std::fs::read(input.path()).unwrap();
            let name = input.file_name().into_string().unwrap();
            scratch
                .brownout(&format!("{command} {options} {flag} ./{name}"))
                .is_refused(&[&name, &format!("{flag} would overwrite")]);
            assert_eq!(std::fs::read(input.path()).unwrap(), before);
        }
        if flag != "--output" {
            scratch
                .brownout(&format!("{command} {options} {flag} new -o ./new"))
                .is_refused(&["--output would overwrite"]);
        }
    }
    let save = "check app.elf --save-baseline b.json";
    scratch.brownout(save).exits(0);
    scratch
        .brownout(&format!("{save} --baseline b.json"))
        .exits(0);
    scratch
        .brownout("check app.elf --baseline b.json -o b.json")
        .is_refused(&["--output would overwrite"]);
}

#[cfg(unix)]
#[test]
fn a_link_is_written_through_and_not_replaced() {
    let scratch = Scratch::new().with("target", "old");
    std::os::unix::fs::symlink("target", scratch.path("link")).unwrap();
    scratch.brownout("list devices -o link").exits(0);
    assert!(scratch.read("target").contains("fr5969"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_file_behind_standard_output_is_added_to_and_not_replaced() {
    let scratch = Scratch::new().with("log", "old\n");
    let log = std::fs::File::options()
        .append(true)
        .open(scratch.path("log"));
    Finished::of(command("list devices -o /dev/stdout").stdout(log.unwrap())).exits(0);
    let listed = brownout("list devices").stdout;
    assert_eq!(scratch.read("log"), format!("old\n{listed}"));
}

#[test]
fn a_closed_pipe_ends_quietly_with_the_status_of_the_run() {
    for (line, status) in [
        ("run example:crc --trace", 0),
        ("run example:crc --max-cycles 9", 3),
        ("--help", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(
            Finished::of(command(line).stdout(writer))
                .exits(status)
                .stderr,
            ""
        );
    }
}

#[test]
fn there_is_colour_only_where_it_is_wanted() {
    let is_coloured = |variables: &[&str]| {
        let variables = variables.iter().map(|name| (name, "1"));
        Finished::of(command("run example:counter").envs(variables))
            .stdout
            .contains('\x1b')
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn logs_go_to_standard_error_and_only_when_asked_for() {
    let verbose = brownout("run example:counter -v --format json");
    assert!(verbose.stderr.contains("fr5969"), "{verbose}");
    assert_eq!(verbose.json(), json("run example:counter"));
    assert_eq!(brownout("run example:counter").stderr, "");
}

#[test]
fn json_names_its_schema_the_tool_and_the_firmware() {
    let run = json("run tests/cases/elf/counter.gcc.elf");
    assert_eq!(run["schema"], 1);
    assert_eq!(run["version"], env!("CARGO_PKG_VERSION"));
    // From sha256sum.
    assert_eq!(
        run["firmware"]["hash"],
        "12c38000742b37958596cca5f23595294c39b3dc1f3788712eaa21508e4092fb"
    );
    assert_eq!(run["config"]["strategy"], "manual");
    assert_eq!(run["watched"]["count"], "0500");
}

#[test]
fn a_finding_that_goes_to_a_file_is_announced_with_the_files_name() {
    let check = Scratch::new()
        .brownout("check example:counter -o found.json")
        .exits(1);
    assert!(
        check.stderr.contains("there is a finding; see found.json"),
        "{check}"
    );
}
