//! The memory that is part of a run's result.

use super::{Setup, SetupError, memory};
use crate::Options;
use brownout_device::RegionKind;
use brownout_machine::Memory;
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
    if watches_fram(options) {
        return Ok(linked_into_fram(options, true));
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

fn watches_fram(options: &Options) -> bool {
    // Firmware with its own runtime rewrites its bookkeeping on purpose, and only `instrument` says which that is.
    let is_known = !options.strategy.when.is_never() || is_built_into(&options.firmware);
    options.watch.is_empty() && is_known
}

impl Setup {
    /// The constants that are not watched, though the run that has left `memory` has written them.
    pub fn changed_constants(&self, memory: &Memory) -> Vec<Watched> {
        if !watches_fram(&self.options) {
            return Vec::new();
        }
        let is_changed = |at| (self.firmware().byte(at)).is_some_and(|was| was != memory.byte(at));
        let mut constants = linked_into_fram(&self.options, false);
        constants.retain(|it| it.span.addresses().any(is_changed) && !self.watched.contains(it));
        constants
    }

    /// Makes `more` part of the result.
    pub fn watch_also(&mut self, more: &[Watched]) {
        self.watched.extend_from_slice(more);
    }
}

/// The variables in sections that are `writable`, or in those that are not.
fn linked_into_fram(options: &Options, writable: bool) -> Vec<Watched> {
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
            section.writable == writable
                && section.name != ".stack"
                && section.span.contains(span.start)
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
