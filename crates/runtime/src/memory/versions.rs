//! Versioned FRAM: each checkpoint holds a copy of the FRAM that the code up to the next checkpoint
//! may read and then write.

use super::{Keeping, OldValues};
use crate::mechanism::{Hold, Participation, Privileged};
use crate::placement::Placement;
use crate::{Access, Checkpoint, Device, Mechanism, Occasion, Plan, PowerFailed, Program};
use brownout_analysis::{Analysis, Interval};
use brownout_firmware::NameError;
use brownout_machine::SpanSet;
use brownout_units::{Address, Span};
use rustc_hash::FxHashMap;

/// The FRAM to copy, by site and, for a call, by return address. An interval that the analysis
/// cannot bound has no entry.
#[derive(Default)]
pub(crate) struct Versions(FxHashMap<(Address, Option<Address>), Vec<Span>>);

impl Versions {
    fn new(analysis: &Analysis, sites: &[(Address, Occasion)], lasting: &[Span]) -> Self {
        let addresses: Vec<_> = sites.iter().map(|&(address, _)| address).collect();
        let (intervals, mut versions) = (analysis.intervals(&addresses), Self::default());
        for &(site, occasion) in sites {
            let returns = match occasion {
                Occasion::Call => analysis
                    .calls_to(site)
                    .iter()
                    .map(|call| Some(call.return_address))
                    .collect(),
                _ => vec![None],
            };
            for to in returns {
                let interval = intervals.from(site, to);
                if !interval.is_open {
                    versions.0.insert((site, to), at_risk(&interval, lasting));
                }
            }
        }
        versions
    }

    pub(crate) fn at(&self, site: Address, return_address: Option<Address>) -> Option<&[Span]> {
        self.0.get(&(site, return_address)).map(|spans| &spans[..])
    }
}

/// The non-volatile bytes that `interval` may read and then write. Adjacent spans are joined, so
/// that one loop copies them.
fn at_risk(interval: &Interval, lasting: &[Span]) -> Vec<Span> {
    let parts = |write| {
        lasting
            .iter()
            .filter_map(move |memory| memory.overlap(write))
    };
    let joined: SpanSet = interval.at_risk().flat_map(parts).collect();
    joined.spans().to_vec()
}

/// The mechanism for versioned FRAM. It logs the stores that no version covers.
#[derive(Clone, Default, Hash)]
pub(crate) struct Versioned {
    log: OldValues,
    /// Whether this interval has no versions, because the analysis cannot tell what it may read and
    /// then write.
    lacks_versions: bool,
}

impl Versioned {
    /// If `write` is logged, whether that is because the binary does not show its address.
    fn logs(&self, plan: &Plan, write: &Access) -> Option<bool> {
        let is_hidden =
            (!plan.is_volatile(write.span())).then(|| !plan.program().is_direct(write))?;
        (is_hidden || self.lacks_versions).then_some(is_hidden)
    }
}

impl Mechanism for Versioned {
    fn recover(&mut self, device: &mut Device) -> Result<(), PowerFailed> {
        self.log.recover(device)
    }

    fn start(&mut self) {
        self.log.clear();
        self.lacks_versions = true;
    }

    fn fram_bytes(&self) -> Option<u64> {
        Some(self.log.bytes())
    }
}

impl Privileged for Versioned {
    fn prepare(
        &mut self,
        program: &Program,
        placement: &mut Placement,
    ) -> Result<Participation, NameError> {
        placement.versions = Some(Versions::new(
            &program.0.analysis,
            &placement.sites,
            &program.0.lasting,
        ));
        self.log = OldValues::new(program);
        Ok(Participation::WRITES.steady())
    }

    fn hold(&self, plan: &Plan, write: &Access) -> Option<Hold> {
        let is_hidden = self.logs(plan, write)?;
        Some(Hold::spend(self.log.cost_of(write), is_hidden))
    }

    fn land(&mut self, plan: &Plan, write: &Access, _: bool) {
        if self.logs(plan, write).is_some() {
            self.log.enter(write.span(), write.old, Keeping::Logged);
        }
    }

    fn commit_as(&mut self, template: &Checkpoint) {
        self.log.clear();
        self.lacks_versions = template.lacks_versions;
    }

    fn must_recover(&self) -> bool {
        !self.log.is_empty()
    }

    fn old_bytes(&self, bytes: &mut Vec<(Address, u8)>) {
        bytes.extend(self.log.old_bytes());
    }

    fn has_old_byte(&self, address: Address) -> bool {
        self.log.has(address)
    }
}
