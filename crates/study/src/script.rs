//! Scripted runs: failures at given places and conditions (`[[fail]]`), and variables logged
//! attempt by attempt (`--log`).

use crate::written::Written;
use brownout_firmware::parse_number;
use brownout_judge::Judge;
use brownout_judge::hex;
use brownout_machine::Watch;
use brownout_sim::{Event, Options, Pace, Scenario, SetupError, Simulation};
use brownout_units::{Address, Cycles, Span};
use brownout_world::Power;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;
use std::collections::BTreeMap;

/// The most attempts that are logged, and the most failures that a scripted run may have.
const MAX_ATTEMPTS: usize = 10_000;

/// One `[[fail]]` table of a config. It strikes once, when all that it names holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScriptedFailure {
    /// On arrival at this symbol, address or `FILE:LINE`.
    pub at: Option<String>,
    /// A comparison of a variable with a number: at that place, or else after each write to it.
    pub when: Option<String>,
    /// Only in this attempt. The first boot is attempt 1.
    pub attempt: Option<u64>,
    /// On the nth occasion rather than the first.
    pub nth: Option<u64>,
    /// This many cycles later.
    pub after: Option<Cycles>,
}

/// The logged variables in one attempt, in hexadecimal and in memory order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Attempt {
    /// The attempt, from 1.
    pub boot: u64,
    /// As the firmware found them, after any restore.
    pub start: BTreeMap<String, String>,
    /// As the failure, or the end of the run, found them.
    pub end: BTreeMap<String, String>,
    /// The powered cycle of that.
    pub end_cycle: Cycles,
    /// Where the CPU was.
    pub end_location: crate::Location,
}

struct Condition {
    span: Span,
    accepted: &'static [Ordering],
    value: u64,
}

struct Trigger<'a> {
    failure: &'a ScriptedFailure,
    places: Vec<Address>,
    condition: Option<Condition>,
    occasions: u64,
}

impl Condition {
    fn parse(options: &Options, text: &str) -> Result<Self, SetupError> {
        use Ordering::{Equal, Greater, Less};
        let relations: [(_, &[_]); 7] = [
            ("==", &[Equal]),
            ("!=", &[Less, Greater]),
            ("<=", &[Less, Equal]),
            (">=", &[Greater, Equal]),
            ("=", &[Equal]),
            ("<", &[Less]),
            (">", &[Greater]),
        ];
        let parts = relations.iter().find_map(|&(sign, accepted)| {
            let (name, number) = text.rsplit_once(sign)?;
            Some((name.trim(), accepted, parse_number(number.trim())?))
        });
        let wrong = || {
            SetupError::naming("[[fail]] when")(format!(
                "`{text}` is not like `count == 3`, with a variable of at most 8 bytes and an unsigned number"
            ))
        };
        let (name, accepted, value) = parts.ok_or_else(wrong)?;
        let span = options
            .firmware
            .memory_named(name)
            .map_err(SetupError::naming("[[fail]] when"))?;
        (span.length <= 8)
            .then_some(Self {
                span,
                accepted,
                value,
            })
            .ok_or_else(wrong)
    }
}

impl<'a> Trigger<'a> {
    fn new(options: &Options, failure: &'a ScriptedFailure) -> Result<Self, SetupError> {
        if failure.nth == Some(0) || failure.attempt == Some(0) {
            return Err(SetupError::naming("[[fail]]")(
                "`nth` and `attempt` count from 1",
            ));
        }
        let places = failure
            .at
            .as_ref()
            .map(|place| options.firmware.code_named(place))
            .transpose();
        Ok(Self {
            failure,
            places: places
                .map_err(SetupError::naming("[[fail]] at"))?
                .unwrap_or_default(),
            condition: failure
                .when
                .as_ref()
                .map(|text| Condition::parse(options, text))
                .transpose()?,
            occasions: 0,
        })
    }

    fn strikes(
        &mut self,
        simulation: &Simulation,
        event: Event,
        has_arrived: bool,
        written: &[Span],
    ) -> bool {
        let is_occasion = match (&self.places[..], &self.condition) {
            ([], None) => event == Event::Booted,
            ([], Some(condition)) => written
                .iter()
                .any(|span| span.overlap(condition.span).is_some()),
            (places, _) => has_arrived && places.contains(&simulation.place()),
        };
        let holds = |condition: &Condition| {
            condition.accepted.contains(
                &simulation
                    .machine()
                    .memory()
                    .number(condition.span)
                    .cmp(&condition.value),
            )
        };
        let counts = is_occasion
            && self
                .failure
                .attempt
                .is_none_or(|attempt| attempt == simulation.ledger().failures + 1)
            && self.condition.as_ref().is_none_or(holds);
        self.occasions += u64::from(counts);
        counts && self.occasions == self.failure.nth.unwrap_or(1)
    }
}

/// The supply that fails where that of `scenario` does and where `script` says, and a note for each
/// scripted failure that never struck.
pub fn scripted_supply(
    options: &Options,
    scenario: &Scenario,
    script: &[ScriptedFailure],
) -> Result<(Power, Vec<String>), SetupError> {
    let mut triggers = script
        .iter()
        .map(|failure| Trigger::new(options, failure))
        .collect::<Result<Vec<_>, _>>()?;
    let (judge, mut simulation) = Judge::new(options, scenario)?;
    judge.start(&mut simulation, scenario);
    for trigger in &triggers {
        trigger
            .places
            .iter()
            .for_each(|&place| simulation.machine_mut().stop_at(place));
        trigger
            .condition
            .iter()
            .for_each(|condition| simulation.machine_mut().watch(condition.span, Watch::WRITE));
    }
    let (mut failures, mut due, mut arrival) = (Vec::new(), Cycles::NEVER, None);
    loop {
        let mut written = Written::default();
        let event = simulation.advance(Pace::Run, &mut written);
        let (machine, now) = (simulation.machine(), simulation.machine().now());
        match event {
            Event::Ended => break,
            Event::Failed if failures.len() == MAX_ATTEMPTS => {
                return Err(SetupError::naming("[[fail]]")(format!(
                    "a scripted run can have at most {MAX_ATTEMPTS} failures"
                )));
            }
            Event::Failed => {
                failures.push(now);
                due = Cycles::NEVER;
                continue;
            }
            _ => {}
        }
        let has_arrived = machine.cpu().arrived
            && event != Event::Restored
            && arrival.replace(machine.instructions()) != Some(machine.instructions());
        // A low-voltage strategy is given the time that it needs to see the failure coming.
        let notice = simulation.reserve().unwrap_or_default();
        let earliest = failures
            .last()
            .map_or(Cycles::ZERO, |&last| last + Cycles(1));
        for trigger in &mut triggers {
            if trigger.strikes(&simulation, event, has_arrived, &written.0) {
                due = due
                    .min(now + notice + trigger.failure.after.unwrap_or_default())
                    .max(earliest);
            }
        }
        simulation.fail_at(due);
    }
    let missed = (1..)
        .zip(&triggers)
        .filter(|(_, trigger)| trigger.occasions < trigger.failure.nth.unwrap_or(1));
    let notes = missed
        .map(|(number, _)| format!("the occasion for [[fail]] number {number} never came"))
        .collect();
    Ok((
        if failures.is_empty() {
            Power::Continuous
        } else {
            Power::At(failures.into())
        },
        notes,
    ))
}

/// The values of `variables` at both ends of each attempt of `scenario`.
pub fn attempts(
    options: &Options,
    scenario: &Scenario,
    variables: &[String],
) -> Result<Vec<Attempt>, SetupError> {
    let spans = variables
        .iter()
        .map(|name| options.firmware.memory_named(name))
        .collect::<Result<Vec<_>, _>>();
    let spans = spans.map_err(SetupError::naming("--log"))?;
    let (judge, mut simulation) = Judge::new(options, scenario)?;
    judge.start(&mut simulation, scenario);
    let (mut attempts, mut start) = (Vec::new(), None);
    while attempts.len() < MAX_ATTEMPTS {
        let event = simulation.advance(Pace::Run, &mut ());
        let values = || {
            variables
                .iter()
                .cloned()
                .zip(spans.iter().map(|&span| hex(&simulation, span)))
                .collect()
        };
        match event {
            Event::Booted | Event::Restored => start = Some(values()),
            Event::Failed | Event::Ended => {
                let Some(start) = start.take() else { break };
                let end_location = crate::Location::of(&options.firmware, simulation.place());
                attempts.push(Attempt {
                    boot: attempts.len() as u64 + 1,
                    start,
                    end: values(),
                    end_cycle: simulation.machine().now(),
                    end_location,
                });
            }
            _ => {}
        }
    }
    Ok(attempts)
}
