//! Chips on the board, from the command line.

use crate::invocation::{Finished, brownout, json};
use crate::scratch::Scratch;

const FRAM: &str = "[chips.store]\nkind = 'spi-fram'\nbus = 'UCB0'\nselect = 'P1.3'\nsize = 2048\n";
const SENSOR: &str = "--config example:adxl362";

fn with_config(config: &str, command: &str) -> Finished {
    Scratch::new()
        .with("c.toml", config)
        .brownout(&format!("{command} --config c.toml"))
}

#[test]
fn a_finding_says_what_the_chip_was_doing_and_replays() {
    let causes = [
        (
            "spi-fram",
            "after `chips.store` had finished writing 0x0002",
        ),
        ("spi-flash", "while `chips.store` was programming"),
        (
            "eeprom",
            "while `chips.store` was writing the page at 0x0000 to 0x0007",
        ),
    ];
    for (name, cause) in causes {
        let config = format!("--config example:{name}");
        brownout(&format!("check example:{name} {config}"))
            .exits(1)
            .prints(&[cause])
            .replay()
            .exits(1);
        brownout(&format!("check example:{name}-repaired {config}")).exits(0);
    }
}

#[test]
fn lost_set_up_names_the_chip_and_the_register_unless_the_chip_keeps_its_power() {
    let anomaly = &json(&format!("check example:accelerometer {SENSOR}"))["anomalies"][0];
    assert_eq!(
        [&anomaly["kind"], &anomaly["variable"]],
        ["peripheral-state", "chips.accel.POWER_CTL"]
    );
    brownout(&format!("check example:accelerometer-repaired {SENSOR}")).exits(0);
    let config = include_str!("../configs/chips/adxl362.toml")
        .replace("start-up", "separate-power = true\nstart-up");
    // After a short outage the sensor may be busy for any time, so there are too many states for every depth.
    with_config(&config, "check example:accelerometer --depth 2").exits(0);
}

#[test]
fn a_chip_with_its_own_power_may_still_be_busy_after_an_outage() {
    let config = "--config example:busy-flash";
    for outage in ["", "--sram-retention 100us"] {
        let check = |name: &str| brownout(&format!("check example:{name} {config} {outage}"));
        let cause =
            "`chips.store` has its own power, and was still erasing when the firmware rebooted";
        check("busy-flash")
            .exits(1)
            .prints(&[cause])
            .replay()
            .exits(1);
        check("busy-flash-repaired").exits(0);
    }
    brownout(&format!("check example:busy-flash {config} --off-time 1s")).exits(0);
}

#[test]
fn every_shipped_chip_loads() {
    for name in ["adxl362", "rfm69", "tmp102"] {
        brownout(&format!(
            "run example:crc --config configs/chips/{name}.toml"
        ))
        .exits(0);
    }
}

#[test]
fn a_memory_is_saved_loaded_and_watched() {
    let scratch = Scratch::new()
        .with("c.toml", FRAM)
        .with("again.toml", format!("{FRAM}image = 'store.bin'"));
    scratch
        .brownout("run example:spi-fram --config c.toml --save-chip store=store.bin")
        .exits(0);
    let saved = std::fs::read(scratch.path("store.bin")).unwrap();
    assert_eq!((saved.len(), &saved[..5]), (2048, &[2, 0, 3, !3, 0][..]));
    let again =
        scratch.brownout("run example:crc --config again.toml --watch store:2+2 --format json");
    assert_eq!(
        again.json()["watched"],
        serde_json::json!({ "chips.store:2+2": "03fc" })
    );
    scratch
        .brownout("run example:spi-fram --config again.toml --save-chip store=store.bin")
        .exits(2);
}

#[test]
fn a_torn_byte_that_stays_is_a_divergence_until_it_is_watched_or_ignored() {
    let config = "[chips.store]\nkind = 'i2c-eeprom'\nbus = 'UCB0'\nsize = 256\n";
    let run = |more| {
        with_config(
            config,
            &format!("run example:eeprom --power at:1000 {more}"),
        )
    };
    run("")
        .exits(0)
        .prints(&["chips.store is torn", "--watch chips.store"]);
    run("--watch store").exits(1);
    run("--watch store:0+2").exits(0);
    assert_eq!(
        run("--ignore store:2+6 --format json").json()["divergences"],
        serde_json::json!([])
    );
}

#[test]
fn the_trace_and_the_waveforms_show_transactions_by_chip() {
    let scratch = Scratch::new().with("c.toml", FRAM);
    let run = scratch
        .brownout("run example:spi-fram --config c.toml --trace --vcd run.vcd")
        .exits(0);
    run.prints(&["-- chips.store", "sent 02 00 02 01 fe"]);
    assert!(
        ["store_selected", "store_in", "store_out"]
            .iter()
            .all(|it| scratch.read("run.vcd").contains(it))
    );
}

#[test]
fn a_busy_chip_draws_its_current_for_each_page_that_it_programs() {
    let run =
        json("run example:spi-flash-repaired --config programs/board/spi-flash.toml --energy");
    let joules = run["energy"]["by_load"]["programming"]["joules"]
        .as_f64()
        .unwrap();
    assert!(
        (joules / (4.0 * 400e-6 * 20e-3 * 3.0) - 1.0).abs() < 0.02,
        "{joules}"
    );
}

#[test]
fn a_board_that_cannot_be_is_refused_with_the_cause() {
    let second = FRAM.replace("store", "other");
    let sensor = |register: &str| {
        format!(
            "[chips.a]\nkind = 'i2c-registers'\nbus = 'UCB0'\naddress = 1\nregisters.X = {{ address = 0, bytes = 2 }}\nregisters.Y = {register}"
        )
    };
    let refusals = [
        (FRAM.replace("UCB0", "UCB3"), "no such SPI unit"),
        (FRAM.replace("P1.3", "P9.3"), "no such port"),
        (FRAM.replace("2048", "3000"), "power of two"),
        (FRAM.replace("select", "ready"), "pin that selects it"),
        (format!("{FRAM}page = 8"), "takes no `page`"),
        (format!("{FRAM}image = 'missing.bin'"), "missing.bin"),
        (format!("{FRAM}{second}"), "both would answer at once"),
        (
            format!("{FRAM}[inputs]\n'P1.3'.value = 1"),
            "[inputs] gives P1.3",
        ),
        (sensor("{ address = 1 }"), "overlaps `chips.a.X`"),
        (sensor("{ address = 2, constant = 256 }"), "does not fit"),
        (
            "[loads.a]\ncurrent = '1mA'\nwhile = 'radio_on'".into(),
            "no function \"radio_on\"",
        ),
        (
            "[loads.a]\ncurrent = '1mA'\nwhile = 'P8.0'".into(),
            "no such port",
        ),
        ("watch = 'chips.store'".into(), "no memory `chips.store`"),
    ];
    for (config, cause) in refusals {
        with_config(&config, "run example:crc").is_refused(&[cause]);
    }
}
