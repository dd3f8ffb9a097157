//! The ends that the user gives to a program that never exits.

use super::{SetupError, check_source, memory};
use crate::{Options, Until};
use brownout_firmware::parse_number;
use brownout_units::{Address, Span};
use brownout_world::{Pin, Source};

/// An [`Until`] with its names resolved.
#[derive(Clone, Debug)]
pub(crate) enum Goal {
    Arrival { places: Vec<Address>, count: u64 },
    Output(String),
    Edge { pin: Pin, count: u64 },
    Value { span: Span, value: u32 },
}

impl Goal {
    pub(crate) fn places(&self) -> &[Address] {
        match self {
            Self::Arrival { places, .. } => places,
            _ => &[],
        }
    }
}

pub(super) fn goals(options: &Options) -> Result<Vec<Goal>, SetupError> {
    options
        .until
        .iter()
        .map(|until| goal(options, until))
        .collect()
}

fn goal(options: &Options, until: &Until) -> Result<Goal, SetupError> {
    match until {
        Until::Arrival(text) => {
            // `main.c:7` is a line and `main:7` a count, so first try the whole text as a place.
            let named = |text: &str| {
                let listed = text
                    .split(',')
                    .map(|part| options.firmware.code_named(part));
                let listed = || {
                    listed
                        .collect::<Result<Vec<_>, _>>()
                        .map(|all| all.concat())
                };
                options
                    .firmware
                    .code_named(text)
                    .or_else(|error| listed().map_err(|_| error))
            };
            let (places, count) = match (named(text), counted("--until", text)?) {
                (Ok(places), _) => (places, 1),
                (Err(error), (place, _))
                    if place.contains('.') && named(place).is_err() && !place.contains(':') =>
                {
                    return Err(SetupError::naming("--until")(error));
                }
                (_, (place, count)) => {
                    (named(place).map_err(SetupError::naming("--until"))?, count)
                }
            };
            Ok(Goal::Arrival { places, count })
        }
        Until::Output(text) if text.is_empty() => Err(SetupError::naming("--until-output")(
            "the text is empty; give the output at which the run should end",
        )),
        Until::Output(text) => Ok(Goal::Output(text.clone())),
        Until::Edge(text) => {
            let (pin, count) = counted("--until-edge", text)?;
            let pin = pin.parse().map_err(SetupError::naming("--until-edge"))?;
            check_source(&options.device, Source::Pin(pin))
                .map_err(SetupError::naming("--until-edge"))?;
            Ok(Goal::Edge { pin, count })
        }
        Until::Value(text) => value(options, text),
    }
}

/// Splits `NAME[:N]`.
fn counted<'a>(option: &'static str, text: &'a str) -> Result<(&'a str, u64), SetupError> {
    match text
        .rsplit_once(':')
        .and_then(|(name, count)| Some((name, parse_number(count)?)))
    {
        Some((_, 0)) => Err(SetupError::naming(option)(
            "the count after the colon starts at 1",
        )),
        split => Ok(split.unwrap_or((text, 1))),
    }
}

fn value(options: &Options, text: &str) -> Result<Goal, SetupError> {
    const OPTION: &str = "--until-value";
    let wrong = SetupError::naming(OPTION);
    let (name, number) = text
        .rsplit_once('=')
        .ok_or_else(|| wrong(format!("`{text}` is not VARIABLE=VALUE")))?;
    let span = memory(options, OPTION, name.trim())?;
    if span.length > 4 {
        return Err(wrong(format!(
            "`{name}` has {} bytes; name a field or an element of at most 4",
            span.length
        )));
    }
    let values = 1u64 << (8 * span.length);
    let value = match number.trim().strip_prefix('-') {
        Some(magnitude) => parse_number(magnitude)
            .filter(|&n| n <= values / 2)
            .map(|n| (values - n) % values),
        None => parse_number(number).filter(|&n| n < values),
    };
    let value =
        value.ok_or_else(|| wrong(format!("`{number}` is not a number that fits `{name}`")))?;
    Ok(Goal::Value {
        span,
        value: value as u32,
    })
}
