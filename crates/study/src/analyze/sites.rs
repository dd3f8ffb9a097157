//! What a checkpoint holds at each of a strategy's sites, and why.

use super::result::{CheckpointSite, Reason};
use crate::Location;
use brownout_analysis::Witness;
use brownout_firmware::Firmware;
use brownout_isa::{Register, RegisterSet};
use brownout_runtime::{Occasion, Plan};
use brownout_sim::Setup;
use brownout_units::Address;

pub(super) fn describe(
    setup: &Setup,
    plan: &Plan,
    is_wanted: impl Fn(Address) -> bool,
) -> Vec<CheckpointSite> {
    let analysis = setup.analysis();
    let mut sites = Vec::new();
    for &(pc, occasion) in plan.sites() {
        if occasion == Occasion::Call {
            let calls = analysis
                .calls_to(pc)
                .into_iter()
                .filter(|call| is_wanted(call.call));
            sites.extend(
                calls.map(|call| site(setup, plan, call.call, &[pc], Some(call.return_address))),
            );
        } else if is_wanted(pc) {
            sites.push(site(setup, plan, pc, &[pc], None));
        }
    }
    for pc in plan
        .instrumented()
        .filter(|&pc| plan.splits(pc) && is_wanted(pc))
    {
        sites.push(CheckpointSite {
            inside: true,
            ..site(setup, plan, pc, &analysis.next_after(pc), None)
        });
    }
    sites.sort_by_key(|site| (site.location.pc, site.inside));
    sites.dedup_by(|a, b| {
        (a.location.pc, a.inside, &a.registers) == (b.location.pc, b.inside, &b.registers)
    });
    sites
}

/// Describes the checkpoint at `place`, which resumes at one of `resumes`. For a checkpoint call,
/// `back` is its return address.
fn site(
    setup: &Setup,
    plan: &Plan,
    place: Address,
    resumes: &[Address],
    back: Option<Address>,
) -> CheckpointSite {
    let (firmware, analysis) = (setup.firmware(), setup.analysis());
    let at_call = |pc| back.and_then(|back| Some((back, analysis.live_at_call(pc, back)?)));
    let live_at = |pc| at_call(pc).map_or_else(|| analysis.live_at(pc), |(_, live)| live);
    let saved: RegisterSet = resumes
        .iter()
        .map(|&pc| plan.registers_at(pc, back))
        .collect();
    let live: RegisterSet = resumes.iter().map(|&pc| live_at(pc)).collect();
    let reasons = live
        .members()
        .zip(live.names())
        .filter_map(|(member, name)| {
            let &pc = resumes.iter().find(|&&pc| live_at(pc).contains(member))?;
            let witness = match at_call(pc) {
                Some((back, _)) => analysis.witness_at_call(pc, back, member),
                None => analysis.witness(pc, member),
            };
            Some(reason(firmware, name, witness?))
        });
    CheckpointSite {
        location: Location::of(firmware, place),
        inside: false,
        registers: (RegisterSet::of(Register::PC) | saved).names().collect(),
        bytes: plan.register_bytes(saved),
        constant_sp: match *resumes {
            [pc] => analysis.constant_sp_at_site(pc, back),
            _ => None,
        },
        reasons: reasons.collect(),
    }
}

fn reason(firmware: &Firmware, register: &'static str, witness: Witness) -> Reason {
    Reason {
        register,
        need: witness.need,
        location: Location::of(firmware, witness.address),
        text: witness
            .instruction
            .map(|instruction| instruction.to_string()),
    }
}
