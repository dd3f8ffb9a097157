//! The functions that check the user's own rules, and where they are called.

use super::SetupError;
use crate::Options;
use brownout_firmware::Firmware;
use brownout_units::Address;

/// The prefix that `BROWNOUT_INVARIANT` in brownout.h gives to the name of an invariant.
const MARK: &str = "brownout_invariant_";

/// The names of the functions that `firmware` marks as invariants.
pub fn marked_invariants(firmware: &Firmware) -> Vec<String> {
    let names = firmware.functions().iter().map(|function| &function.name);
    names
        .filter(|name| name.starts_with(MARK))
        .cloned()
        .collect()
}

/// One invariant function.
#[derive(Clone, Debug)]
pub struct Invariant {
    /// Its name.
    pub name: String,
    /// Its first instruction.
    pub entry: Address,
    /// The bytes that it returns, if the debug information says.
    pub result_size: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Invariants {
    pub(crate) functions: Vec<Invariant>,
    /// Where they are called.
    pub(crate) places: Vec<Address>,
    /// Whether they are called at an end that the user has given, too.
    pub(crate) hold_at_goals: bool,
}

impl Invariants {
    pub(super) fn new(options: &Options) -> Result<Self, SetupError> {
        let firmware = &options.firmware;
        let mut functions = Vec::new();
        for name in &options.invariants {
            let wrong = SetupError::naming("--invariant");
            let entries = firmware.code_named(name).map_err(|error| {
                wrong(format!("{error}; a function that is inlined or never called needs `noinline` and `used`"))
            })?;
            if entries
                .iter()
                .any(|&at| firmware.word(at).is_none() || firmware.variable_holding(at).is_some())
            {
                return Err(wrong(format!(
                    "`{name}` is not a function; name the function that tests the rule"
                )));
            }
            functions.extend(entries.into_iter().map(|entry| (name.clone(), entry)));
        }
        functions.sort_by_key(|&(_, entry)| entry);
        functions.dedup_by_key(|&mut (_, entry)| entry);
        let wrong = SetupError::naming("--invariant-at");
        let places = match (&options.invariant_at, functions.is_empty()) {
            (None, true) => Vec::new(),
            (Some(_), true) => return Err(wrong("there is no --invariant to call".to_owned())),
            (Some(place), _) => firmware
                .code_named(place)
                .map_err(|it| wrong(it.to_string()))?,
            (None, _) => (firmware.code_named("main"))
                .map_err(|_| wrong("the firmware has no `main`, so name a place".to_owned()))?,
        };
        let described = |(name, entry)| Invariant {
            name,
            entry,
            result_size: firmware.result_size(entry),
        };
        Ok(Self {
            functions: functions.into_iter().map(described).collect(),
            places,
            hold_at_goals: true,
        })
    }
}
