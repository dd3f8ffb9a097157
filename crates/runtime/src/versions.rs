//! The FRAM that each checkpoint keeps a version of: what the code up to the next can read and write.

use crate::Occasion;
use brownout_analysis::{Analysis, Interval};
use brownout_machine::SpanSet;
use brownout_units::{Address, Span};
use rustc_hash::FxHashMap;

/// By site and, for a call, by return address. An interval that the analysis cannot bound has none.
#[derive(Default)]
pub(crate) struct Versions(FxHashMap<(Address, Option<Address>), Vec<Span>>);

impl Versions {
    pub(crate) fn new(
        analysis: &Analysis,
        sites: &[(Address, Occasion)],
        lasting: &[Span],
    ) -> Self {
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

/// Neighbours are joined, to be copied by one loop.
fn at_risk(interval: &Interval, lasting: &[Span]) -> Vec<Span> {
    let parts = |write| {
        lasting
            .iter()
            .filter_map(move |memory| memory.overlap(write))
    };
    let joined: SpanSet = interval.at_risk().flat_map(parts).collect();
    joined.spans().to_vec()
}
