//! `--config`.

use crate::invocation::{brownout, json, root};
use crate::scratch::Scratch;
use brownout::Config;

const CONFIG: &str = "# A comment\npower = \"random:2000..20000\"\nseed = 7\nmax-cycles = 1e8\nregisters = \"all\"\n";
const FLAGS: &str = "--power random:2000..20000 --seed 7 --max-cycles 100000000 --registers all";

fn run_with(config: impl AsRef<[u8]>, flags: &str) -> crate::invocation::Finished {
    Scratch::new().with("a.toml", config).brownout(&format!(
        "run example:crc --config a.toml --format json {flags}"
    ))
}

#[test]
fn keys_do_what_their_flags_do_however_the_file_was_saved() {
    let expected = json(&format!("run example:crc {FLAGS}"));
    assert_ne!(expected["failures"], 0);
    let saved = [
        CONFIG.to_owned(),
        format!("\u{feff}{}", CONFIG.replace('\n', "\r\n")),
        CONFIG.replace("max-", "max_"),
    ];
    for config in saved {
        assert_eq!(run_with(&config, "").json(), expected, "{config:?}");
    }
}

#[test]
fn the_command_line_wins() {
    let run = run_with(
        format!("{CONFIG}sram-as-fram = true"),
        "--seed 8 --sram-as-fram=false",
    )
    .json();
    assert_eq!(run["config"]["seed"], 8);
    assert_eq!(run["strategy"]["sram-as-fram"], false);
    assert_eq!(run["config"]["registers"], "all");
}

#[test]
fn each_mistake_is_refused_with_its_line() {
    let mistakes = [
        ("sed = 1", "did you mean `seed`?"),
        ("[run]", "under no heading"),
        ("power = every:5", ""),
        ("power = 'often'", "not a supply"),
        ("seed = 1.5", "whole number"),
        ("seed = [1, 2]", "one value"),
        ("max-cycles = inf", "max-cycles"),
        ("watch = { a = 1 }", "expected text"),
        ("inputs.'adc.3'.valu = 1", "`valu`"),
    ];
    for (line, cause) in mistakes {
        run_with(format!("off-time = '1s'\n\n{line}\n"), "").is_refused(&["a.toml: line 3", cause]);
    }
    run_with("[inputs.uart]\ntext = 'a'\n\nseed = 1\n", "").is_refused(&["line 4", "`seed`"]);
}

#[test]
fn a_config_that_is_not_utf8_is_refused() {
    let utf16: Vec<_> = "\u{feff}seed = 1"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    run_with(utf16, "").is_refused(&["UTF-8"]);
}

#[test]
fn paths_are_relative_to_the_config() {
    let config =
        "firmware = 'app.elf'\nstrategy = 'mine.toml'\ndevice = 'part.toml'\noutput = 'out.json'";
    let scratch = Scratch::new()
        .with("study/a.toml", config)
        .with("study/mine.toml", "[when]\ncalls = 'checkpoint'")
        .with_copy("study/part.toml", "configs/devices/fr5994.toml")
        .with_copy("study/app.elf", "tests/cases/elf/counter.gcc.elf");
    scratch.brownout("run --config study/a.toml").exits(0);
    let run: serde_json::Value = serde_json::from_str(&scratch.read("study/out.json")).unwrap();
    assert_eq!(run["device"]["name"], "fr5994");
    assert_eq!(run["checkpoints"]["count"], 5);
}

#[test]
fn the_config_in_a_result_runs_again_though_its_file_was_in_another_folder() {
    let shared = "firmware = 'app.elf'\ndevice = 'part.toml'\ninputs.'adc.3'.csv = 'adc.csv'";
    for (command, own) in [
        ("run", "strategy = 'mine.toml'\npower = 'trace:sun.csv'"),
        (
            "compare",
            "strategy = 'mine.toml,dino'\npower = 'trace:sun.csv'\nruns = 1",
        ),
        (
            "compare",
            "strategy = 'manual'\nsweep.power = ['trace:sun.csv']\nruns = 1",
        ),
    ] {
        let scratch = Scratch::new()
            .with("study/a.toml", format!("{shared}\n{own}"))
            .with_copy("study/mine.toml", "configs/strategies/manual.toml")
            .with_copy("study/part.toml", "configs/devices/fr5969.toml")
            .with_copy("study/app.elf", "tests/cases/elf/counter.gcc.elf")
            .with("study/adc.csv", "t [s],V\n0,1\n1,1\n")
            .with("study/sun.csv", "t [s],P [mW]\n0,1\n1,1\n");
        let result = |config| format!("{command} --config {config} --format json");
        let first = scratch.brownout(&result("study/a.toml")).json();
        let mut options = first["config"].as_object().unwrap().clone();
        options.retain(|_, value| !value.is_null());
        let scratch = scratch.with("b.toml", toml::to_string(&options).unwrap());
        let second = scratch.brownout(&result("b.toml")).json();
        for figure in ["/config", "/time_seconds", "/rows/0/seconds"] {
            assert_eq!(first.pointer(figure), second.pointer(figure), "{own}");
        }
    }
}

#[test]
fn a_mistake_in_a_strategy_or_device_file_names_that_file() {
    let scratch = Scratch::new().with("mine.toml", "\nregister = 'all'");
    for option in ["--strategy", "--device"] {
        scratch
            .brownout(&format!("run example:crc {option} mine.toml"))
            .is_refused(&["mine.toml", "line 2"]);
    }
}

#[test]
fn the_configuration_in_a_result_gives_the_library_that_result_again() {
    let first = json(&format!(
        "run example:crc {FLAGS} --strategy periodic --device fr5994"
    ));
    let config = Config::from_json(&first["config"]).unwrap();
    assert_eq!(
        brownout::run("example:crc", &config).unwrap().to_json(),
        first
    );
}

#[test]
fn every_example_experiment_meets_failures_and_survives_them() {
    for experiment in root().join("configs/experiments").read_dir().unwrap() {
        let name = experiment.unwrap().file_name().into_string().unwrap();
        let run = brownout(&format!(
            "run --config configs/experiments/{name} --format json"
        ))
        .exits(0)
        .json();
        assert_ne!(run["failures"], 0, "{name}");
    }
}
