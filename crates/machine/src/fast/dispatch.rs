//! Going from one op to the next.
//!
//! Each op holds the function that was compiled for its shape, and each such function ends by
//! calling that of the next op. The optimiser turns those calls into jumps, with the arguments left
//! in the host's registers. If it does not, the fuel still bounds their depth.
//!
//! Entering a block at any op pays the fuel for the rest of the block, and leaving early refunds
//! what was not run.

use super::access::Refusal;
use super::blocks::Edges;
use super::handlers::{Execution, Next, Refused};
use super::interception::Interception;
use super::op::{Fuel, Op};
use super::pairs::{LEADERS, PAIRED};
use super::shape::{Action, Shape};
use crate::memory::gates::SPACE;
use crate::memory::push_open;
use crate::meter::{Meter, Metering};
use crate::{Cpu, FirstAccess, Hooks, SpanSet, Spills, Tracking};
use std::hint::cold_path;
use std::ops::ControlFlow::{self, Break, Continue};

/// Why the run of ops ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exit {
    /// The op is not for the fast path, met a closed gate, or would not end in time.
    Before,
    /// The branch or link was taken, but its block is unknown or may not end in time.
    Taken,
    /// A computed transfer was made, but its block is unknown or may not end in time.
    Computed,
}

/// All that ops touch, and where they stopped.
// With the registers first, they are reached with no offset.
#[repr(C)]
pub(super) struct Engine<'a> {
    pub(super) cpu: Cpu,
    pub(super) cells: &'a mut [u8; 2 * SPACE],
    pub(super) log: &'a mut Vec<FirstAccess>,
    pub(super) tracking: Tracking,
    pub(super) spills: &'a mut Spills,
    /// By kind of access, the memory that the runtime in `hooks` intercepts.
    pub(super) intercepted: &'a [SpanSet; 2],
    pub(super) interception: &'a mut Interception,
    pub(super) hooks: &'a mut dyn Hooks,
    pub(super) ops: &'a [Op],
    pub(super) edges: &'a Edges,
    /// The op that the [`Exit`] refers to.
    pub(super) last: usize,
    /// Where a computed transfer led.
    pub(super) target: u32,
    pub(super) refusal: Option<Refusal>,
    pub(super) fuel: Fuel,
    pub(super) meter: Meter,
    /// The ops to go on with, in a debug build, where handlers return instead of calling the next.
    pub(super) onward: Option<&'a [Op]>,
}

impl<'a> Engine<'a> {
    /// Runs `ops`, which are paid for, and then from block to block for as long as it can.
    #[inline]
    pub(super) fn run<M: Threaded>(&mut self, mut ops: &'a [Op]) -> Exit {
        loop {
            let exit = M::handler(&ops[0])(self, ops, self.fuel, M::from(self.meter));
            match self.onward.take() {
                Some(onward) if cfg!(debug_assertions) => ops = onward,
                _ => return exit,
            }
        }
    }
}

/// Executes the first of the ops and goes on. The last of them is never executed.
pub(super) type Handler<M> = for<'a> fn(&mut Engine<'a>, &'a [Op], Fuel, M) -> Exit;

/// A [`Metering`] that has handlers compiled for it.
pub(super) trait Threaded: Metering {
    fn handler(op: &Op) -> Handler<Self>;
}

impl Threaded for () {
    #[inline(always)]
    fn handler(op: &Op) -> Handler<Self> {
        op.unmetered
    }
}

impl Threaded for Meter {
    #[inline(always)]
    fn handler(op: &Op) -> Handler<Self> {
        op.metered
    }
}

/// The handler that was compiled for the shape of `kind` alone.
#[cfg(not(debug_assertions))]
pub(super) fn handler<M: Threaded>(kind: u16) -> Handler<M> {
    use super::shape::{KINDS, SHAPES};
    fn special<'a, const KIND: usize, M: Threaded>(
        engine: &mut Engine<'a>,
        ops: &'a [Op],
        fuel: Fuel,
        meter: M,
    ) -> Exit {
        handle(const { SHAPES[KIND] }, None, engine, ops, fuel, meter)
    }
    let handlers: &[Handler<M>; KINDS] =
        const { &seq_macro::seq!(KIND in 0..640 { [#(special::<KIND, M>,)*] }) };
    handlers[usize::from(kind)]
}

/// A handler for each shape is slow to compile, so a development build makes do with one for all.
#[cfg(debug_assertions)]
pub(super) fn handler<M: Threaded>(_kind: u16) -> Handler<M> {
    |engine, ops, fuel, meter| handle(ops[0].shape(), None, engine, ops, fuel, meter)
}

/// The handler that executes ops of these two kinds in turn, if there is one.
pub(super) fn paired(leader: u16, follower: u16) -> Option<Handler<()>> {
    let among = |shapes: &[Shape], kind| shapes.iter().position(|&shape| shape == Shape::of(kind));
    Some(pair_handler(
        among(&PAIRED[..LEADERS], leader)?,
        among(&PAIRED, follower)?,
    ))
}

#[cfg(not(debug_assertions))]
fn pair_handler(leader: usize, follower: usize) -> Handler<()> {
    const FOLLOWERS: usize = PAIRED.len();
    fn pair<'a, const PAIR: usize>(
        engine: &mut Engine<'a>,
        ops: &'a [Op],
        fuel: Fuel,
        (): (),
    ) -> Exit {
        let (leader, follower) = const { (PAIRED[PAIR / FOLLOWERS], PAIRED[PAIR % FOLLOWERS]) };
        handle(leader, Some(follower), engine, ops, fuel, ())
    }
    let handlers: &[Handler<()>; LEADERS * FOLLOWERS] =
        const { &seq_macro::seq!(PAIR in 0..864 { [#(pair::<PAIR>,)*] }) };
    handlers[leader * FOLLOWERS + follower]
}

#[cfg(debug_assertions)]
fn pair_handler(_leader: usize, _follower: usize) -> Handler<()> {
    |engine, ops, fuel, ()| {
        let leader = ops[0].shape();
        let follower = ops.get(leader.length(&ops[0])).map(Op::shape);
        handle(leader, follower, engine, ops, fuel, ())
    }
}

/// Executes an op of `shape`, and then the next if its shape is given.
#[inline(always)]
fn handle<'a, M: Threaded>(
    shape: Shape,
    follower: Option<Shape>,
    engine: &mut Engine<'a>,
    ops: &'a [Op],
    fuel: Fuel,
    meter: M,
) -> Exit {
    let mut outcome = execute(shape, engine, ops, fuel, meter);
    if let (Continue((ops, meter)), Some(shape)) = (outcome, follower) {
        outcome = execute(shape, engine, ops, fuel, meter);
    }
    match outcome {
        Continue((ops, meter)) => go_on(engine, ops, fuel, meter),
        Break(exit) => exit,
    }
}

/// Executes one op. Returns the ops that come next in the block, or the exit if control left the
/// block and the run has ended.
#[inline(always)]
fn execute<'a, M: Threaded>(
    shape: Shape,
    engine: &mut Engine<'a>,
    ops: &'a [Op],
    fuel: Fuel,
    meter: M,
) -> ControlFlow<Exit, (&'a [Op], M)> {
    let length = ops.first().map_or(1, |op| shape.length(op));
    if ops.len() <= length {
        return Break(stop_before(engine, ops, fuel, meter));
    }
    if shape.action.may_be_refused() {
        meter.keep_in(&mut engine.meter);
    }
    let mut execution = Execution {
        engine,
        meter,
        keeps: shape.keeps,
    };
    let next = execution.execute(shape, ops);
    let Execution { engine, meter, .. } = execution;
    let last = &ops[length - 1];
    Break(match next {
        Ok(Next::On) => return Continue((&ops[length..], meter)),
        Ok(Next::Taken) => enter(
            engine,
            last,
            last.first,
            fuel + last.second.cast_signed(),
            meter,
            Exit::Taken,
        ),
        Ok(Next::Computed(target)) => transfer(engine, last, target, fuel, meter),
        Err(Refused) if matches!(shape.action, Action::Step | Action::Arrive) => {
            stop_before(engine, ops, fuel, M::from(engine.meter))
        }
        Err(Refused) => retry(engine, ops, fuel, M::from(engine.meter)),
    })
}

#[inline(always)]
fn transfer<M: Threaded>(
    engine: &mut Engine<'_>,
    from: &Op,
    target: u32,
    fuel: Fuel,
    meter: M,
) -> Exit {
    engine.target = target;
    let op = engine.edges.find(from.pc.0, target);
    enter(engine, from, op, fuel, meter, Exit::Computed)
}

/// Starts a refused op again, if its access only had to be logged or shown to a runtime.
#[cold]
#[inline(never)]
fn retry<'a, M: Threaded>(engine: &mut Engine<'a>, ops: &'a [Op], fuel: Fuel, meter: M) -> Exit {
    if let Some(Refusal { span, kind, .. }) = engine.refusal {
        if engine.intercepted[kind as usize].meets(span) {
            return intercept::<M>(engine, ops, fuel);
        } else if push_open(engine.cells, engine.log, span, kind, ops[0].pc) {
            engine.refusal = None;
            return go_on(engine, ops, fuel, meter);
        }
    }
    stop_before(engine, ops, fuel, meter)
}

#[inline(never)]
fn intercept<'a, M: Threaded>(engine: &mut Engine<'a>, ops: &'a [Op], fuel: Fuel) -> Exit {
    let outcome = engine.intercept::<M>(ops, fuel);
    let meter = M::from(engine.meter);
    match outcome {
        Some((Next::Computed(target), fuel)) => transfer(engine, &ops[0], target, fuel, meter),
        Some((_, fuel)) => go_on(engine, &ops[1..], fuel, meter),
        None => stop_before(engine, ops, fuel, meter),
    }
}

#[inline(always)]
fn go_on<'a, M: Threaded>(engine: &mut Engine<'a>, ops: &'a [Op], fuel: Fuel, meter: M) -> Exit {
    // Unoptimised, the calls would fill the stack.
    if cfg!(debug_assertions) {
        engine.onward = Some(ops);
        return stop(engine, &ops[0], Exit::Before, fuel, meter);
    }
    M::handler(&ops[0])(engine, ops, fuel, meter)
}

/// Pays for the block from op `target` on and goes there, if there is the fuel.
#[inline(always)]
fn enter<M: Threaded>(
    engine: &mut Engine<'_>,
    from: &Op,
    target: u32,
    fuel: Fuel,
    meter: M,
    otherwise: Exit,
) -> Exit {
    match engine.ops.get(target as usize..) {
        Some(block @ [first, ..]) if fuel - first.rest >= 0 => {
            go_on(engine, block, fuel - first.rest, meter)
        }
        _ => {
            cold_path();
            stop(engine, from, otherwise, fuel, meter)
        }
    }
}

#[cold]
#[inline(never)]
fn stop_before<M: Threaded>(engine: &mut Engine<'_>, ops: &[Op], fuel: Fuel, meter: M) -> Exit {
    stop(engine, &ops[0], Exit::Before, fuel + ops[0].rest, meter)
}

#[inline(never)]
fn stop<M: Threaded>(engine: &mut Engine<'_>, op: &Op, exit: Exit, fuel: Fuel, meter: M) -> Exit {
    engine.last = engine
        .ops
        .element_offset(op)
        .expect("every op is one of the engine's");
    engine.fuel = fuel;
    meter.keep_in(&mut engine.meter);
    // If the optimiser could predict the result, it would not turn the call to this function into a
    // jump.
    std::hint::black_box(exit)
}
