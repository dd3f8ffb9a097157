//! The memory that is part of a run's result.

use super::{SetupError, memory};
use crate::Options;
use brownout_device::RegionKind;
use brownout_runtime::{OWN_PREFIX, is_built_into};
use brownout_units::Span;
use rustc_hash::FxHashSet;

/// One watched variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Watched {
    /// Its name, as it was asked for.
    pub name: String,
    /// Its bytes.
    pub span: Span,
}

pub(super) fn watched(options: &Options) -> Result<Vec<Watched>, SetupError> {
    // Firmware with its own runtime rewrites its bookkeeping on purpose, and only `instrument` says which that is.
    let is_known = !options.strategy.when.is_never() || is_built_into(&options.firmware);
    if options.watch.is_empty() && is_known {
        return Ok(linked_into_fram(options));
    }
    let resolve = |name: &String| {
        let span = memory(options, "--watch", name)?;
        Ok(Watched {
            name: name.clone(),
            span,
        })
    };
    options.watch.iter().map(resolve).collect()
}

fn linked_into_fram(options: &Options) -> Vec<Watched> {
    let firmware = &options.firmware;
    let in_fram = |span: Span| {
        options
            .device
            .region_at(span.start)
            .is_some_and(|region| region.kind == RegionKind::Fram)
    };
    let is_data = |span: Span| {
        let mut sections = firmware.sections().iter();
        sections.any(|section| {
            section.writable && section.name != ".stack" && section.span.contains(span.start)
        })
    };
    let variables = firmware
        .variables()
        .iter()
        .filter(|variable| !variable.name.starts_with(OWN_PREFIX))
        .filter(|variable| in_fram(variable.span) && is_data(variable.span));
    let mut watched: Vec<Watched> = Vec::new();
    let mut names = FxHashSet::default();
    for variable in variables.filter(|variable| options.device.has_memory_for(variable.span)) {
        let name = match names.insert(&variable.name) {
            true => variable.name.clone(),
            false => format!("{}@{}", variable.name, variable.span.start),
        };
        watched.push(Watched {
            name,
            span: variable.span,
        });
    }
    watched
}
