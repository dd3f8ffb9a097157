//! Checks that the inputs, outputs and chips that a config names exist.

use brownout_sim::{ChipMemory, Setup, SetupError};
use brownout_world::{Function, OutputConfig, Sink, Source, While, World};

fn find(function: Function, setup: &Setup) -> Result<(), String> {
    let (name, firmware) = (function.name(), setup.firmware());
    match firmware.symbol(name) {
        Some(symbol) if firmware.variable_at(symbol.address).is_none() => Ok(()),
        _ => Err(format!(
            "the firmware has no function {name:?}; if it was inlined, mark it `noinline`, and if a pin is meant, write it as in P1.0"
        )),
    }
}

fn check_output(sink: Sink, declared: &OutputConfig, setup: &Setup) -> Result<(), String> {
    match sink {
        Sink::Function(_) if declared.arguments > Some(4) => Err(format!(
            "{sink}: a function has at most 4 `arguments` in registers"
        )),
        Sink::Function(function) => find(function, setup),
        _ if declared.arguments.is_some() || declared.bytes.is_some() => Err(format!(
            "{sink}: `arguments` and `bytes` are only for a function"
        )),
        _ => Ok(()),
    }
}

fn check_memory(named: &ChipMemory, world: &World) -> Result<(), String> {
    let contents = world.board().memory(named.chip);
    let size = contents
        .ok_or(format!("the config has no memory `{}`", named.chip))?
        .size();
    match named.bytes.as_ref().is_some_and(|it| it.end > size) {
        true => Err(format!(
            "{} goes beyond the chip's {size} bytes",
            named.name
        )),
        false => Ok(()),
    }
}

/// Checks that the firmware has each function that the config names, and the board each memory that the options do.
pub(crate) fn validate(setup: &Setup, world: &World) -> Result<(), SetupError> {
    let refusal = |option| move |problem| SetupError::Option { option, problem };
    for declared in world.inputs().declarations() {
        if let Source::Function(function) = declared.source {
            find(function, setup).map_err(refusal("[inputs]"))?;
        }
    }
    for (&sink, declared) in world.declared_outputs() {
        check_output(sink, declared, setup).map_err(refusal("[outputs]"))?;
    }
    for load in world.board().loads() {
        if let While::Running(function) = load.during {
            find(function, setup).map_err(refusal("[loads]"))?;
        }
    }
    for (option, named) in ["--watch", "--ignore"].into_iter().zip(setup.named_chips()) {
        named
            .iter()
            .try_for_each(|it| check_memory(it, world))
            .map_err(refusal(option))?;
    }
    Ok(())
}
