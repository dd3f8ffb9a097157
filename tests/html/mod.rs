//! `--format html`: what the files hold.

#[cfg(unix)]
mod browser;
#[cfg(unix)]
mod rendering;

use crate::invocation::{brownout, json};
use crate::scratch::{HALT, Scratch, program};
use serde_json::Value;

/// What would end a script, an attribute or an element, and then make an element of its own.
const MARKUP: &str = r#"<i id=x>"'&amp;</script>"#;

/// The same without a slash, which no file's name can have.
const FILE: &str = "<i id=x>&amp;.elf";

/// A program whose file, function, variable and output are markup. A failure makes it count twice.
fn marked_up() -> Scratch {
    let (variable, function) = (format!("v{MARKUP}"), format!("f{MARKUP}"));
    // mov #0x2400, sp; call #function; halt; checkpoint: ret
    let mut code = vec![0x4031, 0x2400, 0x12b0, 0x4412, HALT, 0x4130];
    // call #checkpoint; inc &variable; release the UART from reset
    code.extend([0x12b0, 0x4410, 0x5392, 0x5000, 0x40b2, 0x0080, 0x05c0]);
    for byte in MARKUP.bytes() {
        // mov.b #byte, &UCA0TXBUF; wait for TXIFG
        code.extend([0x40f2, byte.into(), 0x05ce, 0xb3a2, 0x05dc, 0x27fd]);
    }
    code.push(0x4130);
    let elf = program(&code)
        .function("checkpoint", 0x4410, 2)
        .function(&function, 0x4412, 2 * code.len() as u32 - 12)
        .data(".persistent", 0x5000, &[0, 0])
        .variable(&variable, 0x5000, 2);
    Scratch::new().with(FILE, elf.bytes())
}

/// Makes each command's page for [`marked_up`], and gives its name with the texts that it shows.
fn marked_up_pages(scratch: &Scratch) -> Vec<(String, Vec<String>)> {
    let [variable, function, output] = ["v", "f", "| "].map(|start| format!("{start}{MARKUP}"));
    let pages = [
        (
            "run --power at:200",
            vec![variable.clone(), function.clone(), output],
        ),
        ("check", vec![variable]),
        ("analyze", vec![function]),
        ("size --power constant:1mW", vec![]),
        (
            "compare --strategy manual --power every:9000,at:200 --runs 2",
            vec![],
        ),
    ];
    let make = |(index, (line, mut texts)): (usize, (&str, Vec<String>))| {
        let name = format!("{index}.html");
        let finished = scratch.brownout(&format!("{line} '{FILE}' --device fr5969 -o {name}"));
        assert!(finished.status < 2, "{finished}");
        texts.push(FILE.to_owned());
        (name, texts)
    };
    pages.into_iter().enumerate().map(make).collect()
}

#[test]
fn markup_in_symbols_paths_and_output_is_escaped() {
    let scratch = marked_up();
    for (name, texts) in marked_up_pages(&scratch) {
        let page = scratch.read(&name).replace("&apos;", "'");
        assert!(!page.contains("<i id"), "{name}");
        for text in texts {
            let entities = [
                ("&", "&amp;"),
                ("<", "&lt;"),
                (">", "&gt;"),
                ("\"", "&quot;"),
            ];
            let escaped = entities
                .iter()
                .fold(text, |text, (from, to)| text.replace(from, to));
            assert!(page.contains(&escaped), "no {escaped} in {name}");
        }
    }
}

#[test]
fn a_picture_has_each_step_on_its_side_of_the_failure() {
    let pictures: [(&str, &[&str]); 3] = [
        (
            "counter",
            &["checkpoint", "reads 0", "writes", "restore", "re-reads 1"],
        ),
        ("lost-uart", &["sets UCA0CTLW0", "restore", "relies on it"]),
        (
            "two-flags --config programs/outside/two-flags.toml",
            &[
                "checkpoint",
                "reads adc.3",
                "writes hot[0]",
                "restore",
                "reads adc.3",
                "writes cold[0]",
            ],
        ),
    ];
    for (example, expected) in pictures {
        let page = brownout(&format!("check example:{example} --format html")).stdout;
        let first = page.split_once("</svg>").unwrap().0;
        // The first caption is the failure's own.
        let captions = first.split(r#"font-weight="bold">"#).skip(2);
        let steps: Vec<_> = captions
            .map(|rest| rest.split(['<', '=']).next().unwrap().trim())
            .collect();
        assert_eq!(steps, expected);
    }
}

/// The checkpoints and failures in a page's timeline, and the seconds of each of its lanes.
fn totals(page: &str) -> (u64, u64, impl Fn(&str) -> f64 + use<>) {
    let (_, rest) = page
        .split_once(r#"<script type="application/json">"#)
        .unwrap();
    let data: Value = serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap();
    let slices: Vec<Vec<u64>> = serde_json::from_value(data["slices"].clone()).unwrap();
    let [checkpoints, failures] = [0, 1].map(|index| slices.iter().map(|slice| slice[index]).sum());
    let seconds = move |lane: &str| {
        let mut lanes = data["lanes"].as_array().unwrap().iter();
        let key = lanes
            .find(|entry| entry[0] == lane)
            .and_then(|entry| entry[1].as_u64());
        let key = key.or((lane == "off").then_some(0));
        let pairs = slices.iter().flat_map(|slice| slice[2..].chunks(2));
        pairs
            .filter(|pair| Some(pair[0]) == key)
            .map(|pair| pair[1] as f64 / 1e9)
            .sum()
    };
    (checkpoints, failures, seconds)
}

#[test]
fn the_timeline_adds_up_to_the_runs_own_account() {
    for line in [
        "run example:journal --power random:2000..9000",
        "run example:journal --power constant:200uW --capacitor 2.2uF --strategy clank",
        "run example:journal --power constant:20uW --capacitor 4.7uF --strategy quickrecall",
        "run example:sensor-log --config configs/experiments/sensor-log.toml",
    ] {
        let result = json(&format!("{line} --energy"));
        let (checkpoints, failures, seconds) =
            totals(&brownout(&format!("{line} --format html")).stdout);
        assert!(checkpoints > 0 && seconds("off") > 0.0, "{line}");
        assert_eq!(result["failures"], failures, "{line}");
        assert_eq!(result["checkpoints"]["count"], checkpoints, "{line}");
        for (cause, expense) in result["energy"]["by_cause"].as_object().unwrap() {
            let drawn = match cause.as_str() {
                "checkpoint" => seconds("checkpoint") + seconds("tracking"),
                "reexecuted" => seconds("re-executed"),
                lane => seconds(lane),
            };
            let counted = expense["seconds"].as_f64().unwrap();
            assert!(
                (drawn - counted).abs() <= 1e-3 * counted,
                "{line}: {cause} is {drawn}, not {counted}"
            );
        }
    }
}

/// The page of a program that takes `thousands` of checkpoints, with a failure after each.
fn page_with_failures(thousands: u16) -> Scratch {
    let taking = |times, each| {
        let outer = [0x4031, 0x2400, 0x403b, times, 0x403a, each];
        // call #checkpoint; dec r10; jnz; dec r11; jnz
        let inner = [0x12b0, 0x4420, 0x831a, 0x23fc, 0x831b, 0x23f8, HALT, 0x4130];
        let elf = program(&[&outer[..], &inner].concat());
        elf.function("checkpoint", 0x4420, 2).bytes()
    };
    let scratch = Scratch::new()
        .with("short.elf", taking(2, 3))
        .with("long.elf", taking(thousands, 1000));
    let options = "--device fr5969 --sram-as-fram --watch 0x5000+2";
    let checked = scratch.brownout(&format!("check short.elf {options} --format json"));
    let charge = &checked.json()["coverage"]["longest_interval_cycles"];
    scratch
        .brownout(&format!(
            "run long.elf {options} --power every:{charge} -o run.html"
        ))
        .exits(0);
    scratch
}

#[test]
fn a_run_too_long_to_keep_whole_keeps_its_sums() {
    let page = page_with_failures(12).read("run.html");
    let (checkpoints, failures, seconds) = totals(&page);
    assert!(page.contains("too long to keep whole"));
    assert_eq!(checkpoints, 12_000);
    assert!(failures > 11_990, "{failures}");
    assert!((seconds("off") - 0.05 * failures as f64).abs() < 1e-6);
}

#[test]
fn firmware_with_its_own_runtime_has_no_work_called_useful_or_lost() {
    let scratch = Scratch::new().with("a.elf", program(&[0x4303, 0x4303, HALT]).bytes());
    let page = scratch
        .brownout("run a.elf --device fr5969 --power at:6 --format html")
        .stdout;
    let (_, failures, seconds) = totals(&page);
    assert_eq!(
        (failures, seconds("useful"), seconds("re-executed")),
        (1, 0.0, 0.0)
    );
    // Twice the four cycles that hold the watchdog and two nops, at 1 MHz.
    assert!(
        (seconds("work") - 12e-6).abs() < 1e-8,
        "{}",
        seconds("work")
    );
}
