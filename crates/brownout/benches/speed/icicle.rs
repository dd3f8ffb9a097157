//! Instructions a second against those of Icicle, an emulator that translates to native code.

use crate::Result;
use crate::bench::Bench;
use crate::table::Table;
use brownout_firmware::Firmware;
use std::process::Command;

const LENGTH: u64 = 100_000_000;

pub fn section(bench: &Bench) -> Result {
    let is_installed = Command::new("python3")
        .args(["-c", "import icicle"])
        .output();
    if !is_installed.is_ok_and(|it| it.status.success()) {
        println!("Icicle is not installed; `pip install icicle-emu` adds it.\n");
        return Ok(());
    }
    let script = bench.file("run_icicle.py", include_str!("run_icicle.py"))?;
    let mut table = Table::new("Workload", &["Icicle, M/s", "brownout, M/s", "Ratio"]);
    for workload in &bench.workloads {
        let file = bench.lengthened(workload.plain, LENGTH)?;
        let (own, firmware) = (
            bench.run(&file, &["--strategy", "none"])?,
            Firmware::load(&std::fs::read(&file)?)?,
        );
        let mut memory = vec![0; 1 << 16];
        for chunk in firmware.image() {
            memory[chunk.span().indices()].copy_from_slice(&chunk.bytes);
        }
        let exit = firmware.symbol("exit").ok_or("it has no `exit`")?.address;
        let image = bench.file("memory", memory)?;
        let peer = bench.measure(
            Command::new("python3")
                .arg(&script)
                .arg(image)
                .arg(exit.0.to_string()),
        )?;
        let Ok(seconds) = peer.output.trim().parse::<f64>() else {
            println!(
                "Icicle does not finish {}: {}",
                workload.plain.name,
                peer.output.trim()
            );
            continue;
        };
        let millions = own.instructions()? as f64 / 1e6;
        table.row(
            workload.plain.name,
            vec![
                millions / seconds,
                millions / own.seconds,
                seconds / own.seconds,
            ],
        );
    }
    table.summarize();
    Ok(())
}
