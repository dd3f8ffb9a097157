//! Whether the repaired firmware still does what the original does on continuous power.
//!
//! Saves take time and room. So they can let a watchdog expire, starve `main` from within a
//! handler, or spoil a checksum of the code.

use brownout_instrument::Instrumented;
use brownout_judge::endless::{Horizon, effort, go_on};
use brownout_judge::{Effects, Judge, describe};
use brownout_runtime::Strategy;
use brownout_sim::{Event, Options, Scenario, Setup, SetupError, Simulation};
use brownout_units::{Address, Cycles, Time};
use std::sync::Arc;

/// Firmware is taken to be endless if it has not ended after this much [`effort`], and twice as many
/// cycles as `check` ran it for.
const LENGTH: Cycles = Cycles(20_000_000);

/// The repaired firmware is taken to be stuck once it has taken this many times the original's
/// cycles, and [`LENGTH`] more.
const SLOWDOWN: u64 = 100;

const NO_END: &str = "the original does not end and has no work that recurs, so the two cannot be compared; give them an end with --until";

/// Describes the first difference between the repaired firmware, `made`, and the `given` one. If
/// the given firmware ends, it is known to do so within `cycles`.
pub(crate) fn first_change(
    [given, made]: [&Options; 2],
    built: Option<&Instrumented>,
    scenario: &Scenario,
    cycles: Cycles,
) -> Result<Option<String>, SetupError> {
    // Counts depend on time, which the saves are allowed to take.
    let [mut given, mut made] = [given, made].map(|options| Options {
        counts: Vec::new(),
        requirements: Vec::new(),
        ..options.clone()
    });
    let mut reached = Time::ZERO;
    let first = Judge::unless_given_up(&given, scenario, &mut |run| {
        let is_long =
            |run: &Simulation| effort(run) > LENGTH.0 && run.ledger().total() > cycles * 2;
        while !is_long(run) && go_on(run, Time::NEVER, &mut ()) != Event::Ended {}
        reached = run.time();
    })?;
    let (judge, before) = match first {
        Ok(ended) if ended.0.reference.is_final() => ended,
        _ => {
            let continuous = scenario.on_continuous_power();
            let Some(ends) = with_same_end([&given, &made], built, reached, &continuous)? else {
                return Ok(Some(NO_END.into()));
            };
            [given, made] = ends;
            Judge::new(&given, scenario)?
        }
    };
    (made.max_cycles, made.duration) = (before.ledger().total() * SLOWDOWN + LENGTH, None);
    let mut after = Simulation::new(Arc::new(Setup::new(&made)?), &judge.continuous);
    after.finish();
    // Bytes that were patched or added are not part of the result, so give them their original
    // values.
    let flashed = (made.firmware.image().iter()).flat_map(|chunk| chunk.span().addresses());
    let patched = flashed.filter(|&at| made.firmware.byte(at) != given.firmware.byte(at));
    for at in patched.chain(built.into_iter().flat_map(|it| it.data.addresses())) {
        let byte = before.machine().memory().byte(at);
        after.machine_mut().store(at, &[byte]);
    }
    Ok(difference(&judge, &before, &after))
}

/// For firmware that never ends: options that end both runs after the same work. That is the work
/// of `--for`, or else a part of the work up to the time that the original has `reached`.
fn with_same_end(
    [given, made]: [&Options; 2],
    built: Option<&Instrumented>,
    reached: Time,
    continuous: &Scenario,
) -> Result<Option<[Options; 2]>, SetupError> {
    let unlimited = |options: &Options| Options {
        max_cycles: Options::MAX_CYCLES.max(options.max_cycles * 2),
        duration: None,
        ..options.clone()
    };
    // The repair redirects the calls to the checkpoint function, so they cannot serve to measure
    // the work.
    let plain = Arc::new(Setup::new(&Options {
        strategy: Strategy::built_in("none").expect("it is built in"),
        ..unlimited(given)
    })?);
    let patches = built.map_or(&[][..], |it| &it.patches);
    let unpatched = |pc: Address| {
        patches
            .iter()
            .find(|it| it.contains(pc))
            .map_or(pc, |it| it.start)
    };
    // The end comes at twice this time.
    let time = Time(reached.0 / if given.duration.is_some() { 2 } else { 8 });
    let horizon = Horizon::at(time, &plain, continuous);
    Ok(horizon.map(|horizon| {
        let place = horizon.marker.moved(&plain, unpatched);
        [given, made].map(|it| place.as_end(horizon.end, &unlimited(it)))
    }))
}

/// How the run `after` the repair differs from the one `before` it, which is that of `judge`.
fn difference(judge: &Judge, before: &Simulation, after: &Simulation) -> Option<String> {
    let (run, reference) = (Effects::of(after), &judge.reference);
    let mut resets = after.ledger().resets.keys();
    if let Some(cause) = resets.find(|&it| !before.ledger().resets.contains_key(it)) {
        return Some(format!("it is reset ({cause}), and the original is not"));
    } else if !reference.is_final() {
        return Some(NO_END.into());
    } else if !run.is_final() {
        let end = describe::briefly(&reference.end, before.place(), before.setup());
        return Some(format!("it does not get as far as the original ({end})"));
    }
    // Every difference counts here, whether or not it is declared to be part of the result.
    let (verdict, diverging) = (
        judge.compare(&run, reference),
        judge.diverging(&run, reference),
    );
    let mut all = (verdict.differences().iter()).chain(diverging.iter().map(|it| &it.difference));
    all.next().map(|it| {
        format!(
            "{} is {}; in the original, {}",
            it.what, it.actual, it.continuous
        )
    })
}
