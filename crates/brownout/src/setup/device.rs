//! The part that the firmware runs on.

use super::built_in;
use crate::config::{Key, One};
use crate::{Config, Error, suggest};
use brownout_device::{Confidence, Device, Evidence, Guess};
use brownout_firmware::{Binding, Firmware};
use brownout_study::Standing;

pub(super) const DEVICE: Key<One> = Key::text(
    "device",
    "NAME|FILE",
    "The MSP430 part (see `brownout list devices`), or a device file. By default it is guessed from the firmware",
);

/// Why a part was guessed, and how far to trust that.
#[derive(Clone)]
pub(crate) struct Guessed {
    part: String,
    pub(super) reason: String,
    confidence: Confidence,
}

impl Guessed {
    /// Refuses a finding that may only show that the guess is wrong. `unmodelled` is as results list it.
    pub(crate) fn check_guessed_device(
        &self,
        standing: Standing,
        unmodelled: &[String],
    ) -> Result<(), Error> {
        // A register that the part lacks has no name, only its address.
        let stray = unmodelled.iter().find(|it| it.starts_with("0x"));
        let doubt = match (self.confidence, stray) {
            _ if standing != Standing::Finding => return Ok(()),
            (Confidence::Weak, _) => format!("that is only a weak guess ({})", self.reason),
            (Confidence::Likely, Some(address)) => format!(
                "that is a guess, and the firmware uses a register at {address}, which that part lacks"
            ),
            _ => return Ok(()),
        };
        Err(Error::new(format!(
            "the firmware goes wrong on the {}, but {doubt}; name the part with --device",
            self.part
        )))
    }
}

/// The canonical name of `name`, if it is a part that is derived from a built-in device file.
pub(super) fn relative(name: &str) -> Option<&'static str> {
    let short = suggest::canonical(name);
    Device::relative_names().find(|&it| it == short)
}

/// The device and, if it was guessed, the grounds for the guess.
pub(super) fn choose(
    config: &Config,
    firmware: &Firmware,
) -> Result<(Device, Option<Guessed>), Error> {
    if let Some(name) = config.optional(&DEVICE)? {
        if let Some(name) = relative(&name) {
            return Ok((Device::built_in(name).map_err(Error::new)?, None));
        }
        let device = built_in::or_file(
            config,
            &DEVICE,
            &name,
            brownout_configs::DEVICES,
            Device::parse,
        )?;
        return Ok((device, None));
    }
    let loaded = firmware.image().iter().map(|chunk| chunk.span());
    let occupied: Vec<_> = firmware
        .sections()
        .iter()
        .map(|section| section.span)
        .chain(loaded)
        .collect();
    // GCC's multiplication routines have local symbols for the registers of every family.
    let symbols = firmware
        .symbols()
        .iter()
        .filter(|it| it.binding != Binding::Local);
    let symbols: Vec<_> = symbols
        .map(|symbol| (&*symbol.name, symbol.address))
        .collect();
    let guess = brownout_device::guess(&Evidence {
        occupied: &occupied,
        symbols: &symbols,
        word: &|address| firmware.word(address),
        is_extended: firmware.is_extended(),
        mentioned_part: firmware.mentioned_part().as_deref(),
    });
    let Guess {
        device,
        reason,
        confidence,
    } = guess.map_err(Error::new)?;
    let part = device.name.clone();
    Ok((
        device,
        Some(Guessed {
            part,
            reason,
            confidence,
        }),
    ))
}
