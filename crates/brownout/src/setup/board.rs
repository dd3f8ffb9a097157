//! The chips and the loads on the board.

use crate::config::{AnyKey, Key, Many, Tables};
use crate::{Config, Error, files};
use brownout_device::Device;
use brownout_firmware::Firmware;
use brownout_world::{Board, BoardError, ChipConfig, ChipsConfig, Inputs, LoadsConfig};

pub(crate) const CHIPS: Key<Tables<ChipsConfig>> =
    Key::tables("chips", "Memories, sensors and radios on SPI and I2C");
pub(super) const LOADS: Key<Tables<LoadsConfig>> = Key::tables(
    "loads",
    "Extra currents that flow while a pin is high, a chip is busy or a function runs",
);

/// The board of `config`, beside its `inputs`.
pub(super) fn board(config: &Config, inputs: &Inputs) -> Result<Board, Error> {
    let board = Board::new(
        &config.table(&CHIPS)?,
        &config.table(&LOADS)?,
        inputs,
        |path| {
            let path = config.locate(&CHIPS, path);
            path.and_then(|path| files::read(&path, ChipConfig::LARGEST as usize))
                .map_err(|error| error.to_string())
        },
    );
    board.map_err(|problem| match problem {
        BoardError::Chip(..) => config.refuse(&CHIPS, problem),
        BoardError::Load(..) => config.refuse(&LOADS, problem),
    })
}

/// Refuses a bus or a pin that `device` lacks.
pub(super) fn check_wiring(config: &Config, device: &Device) -> Result<(), Error> {
    for (name, source) in board(config, &Inputs::default())?.connections() {
        let key: &AnyKey = if name.starts_with(LOADS.name) {
            &LOADS
        } else {
            &CHIPS
        };
        brownout_sim::check_source(device, source)
            .map_err(|problem| config.refuse(key, format!("{name} needs {problem}")))?;
    }
    Ok(())
}

/// The values of `--watch` or `--ignore`, with `chips.` before each that names a chip and no symbol.
pub(super) fn qualified(
    config: &Config,
    key: &Key<Many>,
    firmware: &Firmware,
) -> Result<Vec<String>, Error> {
    let (chips, mut names) = (config.table(&CHIPS)?, config.list(key)?);
    for name in &mut names {
        let first = name.split(':').next().unwrap_or_default();
        if chips.contains_key(first) && firmware.memory_named(name).is_err() {
            name.insert_str(0, "chips.");
        }
    }
    Ok(names)
}
