//! `size`: the smallest capacitor or panel that completes, and what the others take.
//!
//! A larger capacitor can be worse: it takes longer to charge, may never get there on a short
//! trace, and moves every failure. So the whole range is tried, and only the step below the first
//! size that completes is searched more finely.

mod result;

pub use result::{SizeResult, SizedRun};

use crate::bound::{bound, completes};
use crate::run::Timed;
use crate::{CountReport, Interval, Outcome};
use brownout_judge::Judge;
use brownout_judge::describe;
use brownout_sim::{Account, End, Event, Options, Pace, Scenario, SetupError, Simulation};
use brownout_units::{Coulombs, Cycles, Farads};
use brownout_world::CapacitorConfig;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering};

/// The E6 series of IEC 60063, in which capacitors are sold.
const SERIES: [u32; 6] = [10, 15, 22, 33, 47, 68];

/// The search ends when a size that fails is within this factor of one that completes.
const PRECISION: f64 = 1.01;

/// The halvings that take a step of the series down to that.
const HALVINGS: usize = 6;

/// The areas of the smallest and the largest panel that are tried, in square centimetres.
const PANELS: (f64, f64) = (0.01, 1000.0);

/// The capacitors to try.
#[derive(Clone, Copy, Debug)]
pub struct SizeRange {
    /// The smallest.
    pub from: Farads,
    /// The largest; by default a little more than holds the whole run in one charge.
    pub to: Option<Farads>,
}

/// What is to be sized.
#[derive(Clone, Copy, Debug)]
pub enum Sought {
    /// The capacitor.
    Capacitor(SizeRange),
    /// The panel, on a trace of irradiance.
    Panel,
}

/// Runs `scenario`, whose supply has a capacitor, with each size of what is `sought`. `progress` is
/// told how many runs have been made, and of about how many.
pub fn size(
    options: &Options,
    scenario: &Scenario,
    sought: Sought,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<SizeResult, SetupError> {
    let (judge, mut simulation) = Judge::new(options, scenario)?;
    let (continuous, config) = (judge.continuous_run(), *scenario.circuit.capacitor());
    let mut notes = brownout_judge::notes(&judge, &simulation);
    let mut usable = config.on - config.off;
    for load in scenario.world.board().loads() {
        let sag = config.sag(load.current);
        if sag >= config.on - config.off {
            notes.push(format!("the load `{}` drops {sag:.3} across --esr, which is all that lies between the on and off voltages", load.name));
        } else {
            usable.0 = usable.0.min((config.on - config.off - sag).0);
        }
    }
    let holding = |charge: f64| charge / usable.0;
    notes.extend(crate::run::supply_notes(scenario));
    for (name, count) in CountReport::all(&simulation)
        .iter()
        .filter(|it| it.1.is_unmet())
    {
        notes.push(format!(
            "even on continuous power, `{name}` reaches only {}",
            count.total
        ));
    }
    let timed = Timed::of(&judge)?;
    if timed.is_some() && options.requirements.is_empty() {
        let problem =
            "any size lasts the time, so say what it has to deliver, as in --require 'packets>=50'";
        return Err(SetupError::Option {
            option: "--for",
            problem: problem.into(),
        });
    }
    // Cut short a run that does not complete, since it shows no loop bounds however far it is
    // followed.
    let limit = match completes(&judge.reference.end) {
        true => Cycles::NEVER,
        false => crate::analyze::OBSERVED_CYCLES,
    };
    let bound = bound(&judge.setup, scenario, limit)?;
    let (whole_run, costliest_interval) = survey(&judge, &mut simulation);
    if continuous.outcome != Outcome::Completed {
        notes.push(format!(
            "on continuous power: {}",
            describe::fully(&judge.reference.end, &judge.setup)
        ));
    }
    let mut ladder = match sought {
        Sought::Panel => ladder(PANELS.0, PANELS.1, true),
        Sought::Capacitor(SizeRange { from, to: Some(to) }) => ladder(from.0, to.0, true),
        Sought::Capacitor(SizeRange { from, to: None }) => {
            let largest = (2.5 * holding(whole_run.0)).max(100.0 * from.0);
            ladder(from.0, largest.min(CapacitorConfig::LARGEST.0), false)
        }
    };
    // If the continuous run hit the cycle limit, every size would too.
    ladder.retain(|_| continuous.outcome != Outcome::Limit);
    let (made, total) = (AtomicU64::new(0), (ladder.len() + HALVINGS) as u64);
    let run = |size| {
        let run = run_with(&judge, timed.as_ref(), scenario, sought, size);
        progress(made.fetch_add(1, Ordering::Relaxed) + 1, total);
        run
    };
    let mut sizes = match timed {
        Some(_) => descend(&ladder, &run),
        None => ladder.into_par_iter().map(&run).collect(),
    };
    narrow(&mut sizes, &run);
    for note in sizes
        .iter_mut()
        .flat_map(|run| std::mem::take(&mut run.notes))
    {
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    let completing = || sizes.iter().filter(|run| run.completes());
    let capacitors = || completing().filter(|run| run.panel_cm2.is_none());
    Ok(SizeResult {
        smallest_farads: capacitors().next().map(|run| run.farads),
        smallest_panel_cm2: completing().find_map(|run| run.panel_cm2),
        fastest_farads: (capacitors().filter(|_| timed.is_none()))
            .min_by(|a, b| a.seconds.total_cmp(&b.seconds))
            .map(|run| run.farads),
        interval_farads: costliest_interval
            .as_ref()
            .and_then(|interval| interval.needs.coulombs)
            .map(holding),
        costliest_interval,
        bound_farads: (bound.as_ref())
            .and_then(|it| it.longest.as_ref()?.needs.coulombs)
            .map(holding),
        bound,
        sizes,
        continuous,
        notes,
    })
}

/// `from`, the values of the series between it and `to`, and `to` if it `is_included`.
fn ladder(from: f64, to: f64, is_included: bool) -> Vec<f64> {
    let series =
        (-13..=3).flat_map(|exponent| SERIES.map(|value| decimal(f64::from(value), exponent)));
    let within = series.filter(|&size| size > from && size < to);
    let mut ladder: Vec<_> = [from]
        .into_iter()
        .chain(within)
        .chain(is_included.then_some(to))
        .collect();
    ladder.dedup();
    ladder
}

/// Tries sizes from the largest down, for runs that `--for` ends, because a day on a tiny capacitor
/// has millions of failures. Stops at two sizes in a row that miss the requirements although a
/// larger one meets them, or that deliver nothing although a larger one does.
fn descend(ladder: &[f64], run: &(impl Fn(f64) -> SizedRun + Sync)) -> Vec<SizedRun> {
    let mut sizes: Vec<SizedRun> = Vec::new();
    for pair in ladder.rchunks(2) {
        let smaller: Vec<_> = pair.par_iter().map(|&size| run(size)).collect();
        let has_ended =
            |test: fn(&SizedRun) -> bool| sizes.iter().any(test) && !smaller.iter().any(test);
        let is_over = has_ended(SizedRun::completes)
            || has_ended(|run| run.counts.values().any(|&total| total > 0));
        sizes.splice(0..0, smaller);
        if is_over {
            break;
        }
    }
    sizes
}

/// Bisects below the smallest size that completes, and adds the closest size on each side of the
/// boundary.
fn narrow(sizes: &mut Vec<SizedRun>, run: &impl Fn(f64) -> SizedRun) {
    let Some(first @ 1..) = sizes.iter().position(SizedRun::completes) else {
        return;
    };
    let (mut fails, mut enough) = (sizes[first - 1].clone(), sizes[first].clone());
    while enough.size() > fails.size() * PRECISION {
        let middle = format!("{:.2e}", (fails.size() * enough.size()).sqrt())
            .parse()
            .expect("it is a number");
        if middle <= fails.size() || middle >= enough.size() {
            break;
        }
        let tried = run(middle);
        let bound = if tried.completes() {
            &mut enough
        } else {
            &mut fails
        };
        *bound = tried;
    }
    sizes.splice(first..first, [fails, enough]);
    sizes.dedup();
}

/// `digits` times ten to the `exponent`, parsed from text so that it prints without rounding
/// errors.
fn decimal(digits: f64, exponent: i32) -> f64 {
    format!("{digits}e{exponent}")
        .parse()
        .expect("it is a number")
}

fn run_with(
    judge: &Judge,
    timed: Option<&Timed>,
    scenario: &Scenario,
    sought: Sought,
    size: f64,
) -> SizedRun {
    let given = &scenario.circuit;
    let circuit = match sought {
        Sought::Panel => given.with_panel(size),
        Sought::Capacitor(_) => given
            .with_capacitor(CapacitorConfig {
                capacitance: Farads(size),
                ..*given.capacitor()
            })
            .ok(),
    };
    let scenario = Scenario {
        circuit: circuit.expect("the caller has checked what is sought"),
        ..scenario.clone()
    };
    let mut simulation = Simulation::new(judge.setup.clone(), &scenario);
    judge.limit_cycles(&mut simulation);
    let end = simulation.finish().clone();
    let counts = CountReport::all(&simulation);
    let is_short = counts.values().any(CountReport::is_unmet);
    let at_marker = timed.and_then(|timed| timed.verdict(&scenario, &simulation));
    let verdict = at_marker.map_or_else(|| judge.verdict(&simulation), |it| it.0);
    SizedRun {
        farads: scenario.circuit.capacitor().capacitance.0,
        panel_cm2: matches!(sought, Sought::Panel).then_some(size),
        meets_requirements: (!judge.setup.options().requirements.is_empty()).then_some(!is_short),
        counts: counts
            .into_iter()
            .map(|(name, count)| (name, count.total))
            .collect(),
        outcome: describe::outcome(&end),
        end: describe::fully(&end, &judge.setup),
        seconds: simulation.time().seconds(),
        joules: simulation
            .account()
            .map_or(0.0, |account| account.energy().0),
        failures: simulation.ledger().failures,
        matches_continuous: verdict.matches(),
        inconclusive: verdict.doubt(),
        notes: simulation.notes_on_counts(),
    }
}

/// The charge of the whole continuous run, and its costliest interval.
fn survey(judge: &Judge, simulation: &mut Simulation) -> (Coulombs, Option<Interval>) {
    let mut metered = judge.continuous.clone();
    metered.circuit.is_metered = true;
    simulation.restart(&metered);
    while !matches!(
        simulation.advance(Pace::Run, &mut ()),
        Event::Booted | Event::Ended
    ) {}
    let charge = |simulation: &Simulation| {
        simulation
            .account()
            .map(Account::charge)
            .unwrap_or_default()
    };
    // The charge as the interval began, less that of the restore that a failure would put first.
    let (mut began, mut commits, mut costliest) = (charge(simulation), 0, (Coulombs::ZERO, 0));
    loop {
        let event = simulation.advance(Pace::Run, &mut ());
        if matches!(event, Event::Committed | Event::Ended)
            && charge(simulation) - began > costliest.0
        {
            costliest = (charge(simulation) - began, commits);
        }
        match event {
            Event::Committed => {
                (began, commits) = (
                    charge(simulation) - simulation.charge_of_restore(),
                    commits + 1,
                )
            }
            Event::Ended => break,
            _ => {}
        }
    }
    let whole_run = charge(simulation);
    if judge.setup.options().strategy.when.low_voltage || judge.reference.end == End::Elapsed {
        return (whole_run, None);
    }
    simulation.restart(&metered);
    while simulation.ledger().commits < costliest.1 {
        simulation.advance(Pace::Run, &mut ());
    }
    (whole_run, Some(Interval::next(simulation)))
}
