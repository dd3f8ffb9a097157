//! The most that an interval can take over all paths, with its restore and its save.

mod loops;
mod observation;
mod result;
mod timing;

pub(crate) use observation::completes;
pub use result::{Basis, Bound, LoopBound, NoBound, Unbounded};

use crate::{Budget, Interval, IntervalEnd, Location};
use brownout_analysis::{CostModel, LongestPaths, Nest, Obstacle, Path, PathEnd, StackRanges};
use brownout_runtime::{Occasion, Plan, Price};
use brownout_sim::{Scenario, Setup, SetupError};
use brownout_units::{Address, Coulombs, Cycles};
use observation::{Observation, observe};
use std::sync::Arc;

/// Bounds the intervals of `setup`, using what `scenario` shows on continuous power within `limit` awake
/// cycles. Returns `None` for a strategy whose checkpoints depend on the supply, since it has no
/// fixed intervals.
///
/// # Errors
/// If a loop bound of the options names no loop.
pub fn bound(
    setup: &Arc<Setup>,
    scenario: &Scenario,
    limit: Cycles,
) -> Result<Option<Bound>, SetupError> {
    let (nest, strategy) = (Nest::new(setup.analysis()), &setup.options().strategy);
    let stated = loops::stated(setup, &nest)?;
    if strategy.floats() || strategy.is_anywhere() {
        return Ok(None);
    }
    let search = Search {
        setup,
        nest: &nest,
        stack: StackRanges::new(setup.analysis()),
    };
    let bound = search.bound(stated, scenario, limit);
    Ok(Some(bound.unwrap_or_else(|missing| Bound {
        missing: Some(*missing),
        ..Bound::default()
    })))
}

struct Search<'a> {
    setup: &'a Arc<Setup>,
    nest: &'a Nest<'a>,
    stack: StackRanges<'a>,
}

/// The longest interval.
struct Longest {
    from: Option<Address>,
    path: Path,
    /// The loops whose bounds the result depends on.
    loops: Vec<usize>,
}

impl Search<'_> {
    fn bound(
        &self,
        mut bounds: loops::Bounds,
        scenario: &Scenario,
        limit: Cycles,
    ) -> Result<Bound, Box<NoBound>> {
        let (firmware, device) = (self.setup.firmware(), self.setup.device());
        let tracks = |plan: &Plan| {
            plan.strategy().tracks()
                || !plan.runtime().is_idle()
                || plan.instrumented().next().is_some()
        };
        if self.setup.plan().is_some_and(tracks) {
            return Err(self.missing(
                Unbounded::Tracking,
                "the strategy has work between checkpoints, which is not bounded",
                None,
            ));
        } else if let Some(&(pc, _)) = self.setup.analysis().unresolved().first() {
            return Err(self.explain(Obstacle::Unresolved(pc), None));
        }
        // Most obstacles can be found without a run, so look for them first.
        (self.longest([&vec![Some(0); bounds.len()]; 2], None))
            .map_err(|it| self.explain(it, None))?;
        let seen = observe(
            self.setup,
            self.nest,
            &scenario.on_continuous_power(),
            limit,
        )
        .map_err(|(cause, reason, pc)| self.missing(cause, reason, Some(pc)))?;
        let mut in_hook = bounds.clone();
        for (bounds, observed) in [
            (&mut bounds, &seen.repeats),
            (&mut in_hook, &seen.repeats_in_hook),
        ] {
            loops::add_observed(firmware, self.nest, bounds, observed, seen.has_completed)?;
        }
        let repeats =
            [&bounds, &in_hook].map(|all| Vec::from_iter(all.iter().map(|it| it.map(|it| it.0))));
        let Longest { from, path, loops } = (self.longest([&repeats[0], &repeats[1]], Some(&seen)))
            .map_err(|it| self.explain(it, Some(&seen)))?;
        if path.cycles == Cycles::NEVER {
            return Err(self.missing(
                Unbounded::Loop,
                "the bounds of the loops multiply to more cycles than can be counted",
                None,
            ));
        }
        let (to, ends_with) = match path.end {
            PathEnd::Site(pc) => (pc, IntervalEnd::Checkpoint),
            PathEnd::End(pc) => (pc, IntervalEnd::End),
        };
        let mut loops = Vec::from_iter(self.nest.loops().filter_map(|index| {
            let counting = [
                bounds[index].filter(|_| loops.contains(&index)),
                seen.repeats_in_hook[index].and(in_hook[index]),
            ];
            let (repeats, basis) = counting.into_iter().flatten().max_by_key(|it| it.0)?;
            let location = loops::location(firmware, self.nest, index);
            Some(LoopBound {
                location,
                repeats,
                basis,
            })
        }));
        loops.sort_by_key(|it| it.location.pc);
        // Any of the board's loads may be on, and the capacitor leaks during the boot too.
        let leakage = scenario.circuit.capacitor().leakage;
        let loads = scenario.world.board().loads().iter();
        let standing = seen.amperes + leakage.0 + loads.map(|it| it.current.0).sum::<f64>();
        let cycle = seen.costliest_cycle + Coulombs(standing / seen.hertz);
        let charge =
            device.consumption.boot + leakage * device.boot_time + cycle * path.cycles.0 as f64;
        Ok(Bound {
            longest: Some(Interval {
                from: from.map(|pc| Location::of(firmware, pc)),
                to: Location::of(firmware, to),
                ends_with,
                needs: Budget {
                    cycles: path.cycles,
                    coulombs: Some(charge.0),
                },
            }),
            loops,
            missing: None,
        })
    }

    /// The most that the checkpoint at `pc` costs. `back` is the return address, if a known call
    /// enters it.
    fn price(
        &self,
        plan: &Plan,
        pc: Address,
        back: Option<Address>,
        seen: Option<&Observation>,
    ) -> Price {
        let site = plan.sites().iter().find(|site| site.0 == pc);
        let site = site.copied().unwrap_or((pc, Occasion::Place));
        let (analysis, back) = (
            self.setup.analysis(),
            back.filter(|_| site.1 == Occasion::Call),
        );
        let pushed = if analysis.returns_far(pc) { 4 } else { 2 };
        let at_call = back.and_then(|to| self.stack.at(to));
        let sp = at_call.map(|range| range.map(|sp| sp.offset(-pushed)));
        let words = seen.map_or(0, |it| it.peripheral_words);
        plan.worst_case_price(site, back, sp.or_else(|| self.stack.at(pc)), words)
    }

    /// Finds the longest interval. Loops have one set of bounds between checkpoints, and another
    /// within `on_restore`.
    fn longest(
        &self,
        [repeats, in_hook]: [&[Option<u64>]; 2],
        seen: Option<&Observation>,
    ) -> Result<Longest, Obstacle> {
        let (plan, analysis) = (self.setup.plan(), self.setup.analysis());
        let costs = CostModel {
            repeats,
            instruction: &|pc, cycles| {
                let has_run = seen.is_none_or(|it| it.has_run[pc.index()]);
                let cycles = timing::with_wait_states(cycles, seen.map_or(0, |it| it.wait_states));
                timing::timing_obstacle(self.setup, pc, has_run)
                    .is_none()
                    .then_some(cycles)
            },
            stop: &|pc, back| {
                plan.map_or(Cycles::ZERO, |plan| self.price(plan, pc, back, seen).save)
            },
            is_undisturbed: false,
        };
        let sites = plan.map_or(&[][..], Plan::sites);
        let mut ways = LongestPaths::new(
            self.nest,
            &Vec::from_iter(sites.iter().map(|it| it.0)),
            costs,
        );
        let loops = self
            .nest
            .loops()
            .filter(|&it| ways.needs_bound(it))
            .collect();
        let path = ways
            .after_reset()
            .unwrap_or(Err(Obstacle::Unresolved(Address(0))))?;
        let mut longest = Longest {
            from: None,
            path,
            loops,
        };
        let Some(plan) = plan else { return Ok(longest) };
        // No checkpoint is taken while `on_restore` runs.
        let costs = CostModel {
            repeats: in_hook,
            ..costs
        };
        let hook = plan
            .hook()
            .and_then(|pc| LongestPaths::new(self.nest, &[], costs).through_function(pc));
        let hook = hook.transpose()?.map_or(0, |it| it.cycles.0);
        for &(pc, occasion) in sites {
            let calls = match occasion {
                Occasion::Call => analysis.calls_to(pc),
                _ => Vec::new(),
            };
            let mut starts =
                Vec::from_iter(calls.iter().map(|it| (it.call, Some(it.return_address))));
            starts.extend(calls.is_empty().then_some((pc, None)));
            for (from, back) in starts {
                let Some(mut path) = ways.after_site(pc, back).transpose()? else {
                    continue;
                };
                let price = self.price(plan, pc, back, seen);
                let before = price.restore.0.saturating_add(hook).max(price.leave.0);
                path.cycles = Cycles(path.cycles.0.saturating_add(before));
                if path.cycles > longest.path.cycles {
                    (longest.from, longest.path) = (Some(from), path);
                }
            }
        }
        Ok(longest)
    }

    fn missing(&self, cause: Unbounded, reason: &str, pc: Option<Address>) -> Box<NoBound> {
        Box::new(NoBound {
            cause,
            reason: reason.into(),
            location: pc.map(|pc| Location::of(self.setup.firmware(), pc)),
        })
    }

    fn explain(&self, obstacle: Obstacle, seen: Option<&Observation>) -> Box<NoBound> {
        let (cause, reason, pc) = match obstacle {
            Obstacle::Loop(index) => {
                let reason = match seen.map(|it| it.has_completed.then(|| it.repeats[index])) {
                    Some(None) => {
                        "the continuous run does not complete, and the code shows no bound for the loop"
                    }
                    Some(Some(None)) => {
                        "neither the code nor the continuous run shows a bound for the loop"
                    }
                    _ => "there is no bound for the loop",
                };
                (
                    Unbounded::Loop,
                    reason,
                    loops::location(self.setup.firmware(), self.nest, index).pc,
                )
            }
            Obstacle::Recursion(pc) => (Unbounded::Recursion, "a function can call itself", pc),
            Obstacle::Unresolved(pc) => (
                Unbounded::Unresolved,
                "the analysis cannot tell where control goes",
                pc,
            ),
            Obstacle::Interrupt(pc) => (Unbounded::Interrupt, "an interrupt can come", pc),
            Obstacle::Sleep(pc) => (Unbounded::Sleep, "the CPU can go to sleep", pc),
            Obstacle::Unpriced(pc) => {
                let reason = timing::timing_obstacle(self.setup, pc, false);
                (Unbounded::Hardware, reason.unwrap_or_default(), pc)
            }
        };
        self.missing(cause, reason, Some(pc))
    }
}
