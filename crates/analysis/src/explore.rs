//! Finds the control-flow graph from the vectors, with no help needed from symbols.
//!
//! Frames flow forwards and summaries backwards in one fixed point, because each needs the other:
//! what follows a call is code only if the callee can return, and a RET is a return only if SP is
//! back where it was on entry. Edges are only ever added.

use crate::assumptions::{Assumptions, HOST_ARGUMENTS};
use crate::code::Code;
use crate::effect::Effect;
use crate::frame::{Frame, general};
use crate::graph::{Graph, NodeId, Role, Unresolved, Worklist};
use crate::liveness::{TRACKED, Transfer};
use crate::pointers::{Pointee, Pointers};
use crate::summary::{Returns, Summary};
use crate::tables::{self, Targets};
use crate::value::Value;
use brownout_isa::{Flow, Instruction, RegisterSet, Width};
use brownout_units::Address;

pub(crate) fn explore(code: &Code, assumptions: &Assumptions) -> Graph {
    // What the handlers change is known only once they have been explored.
    let mut unstable = RegisterSet::EMPTY;
    loop {
        let graph = explore_with(code, assumptions, unstable);
        let handlers = graph.handlers.iter().map(|&id| graph[id].summary);
        let changed: RegisterSet = handlers
            .map(|handler| {
                if handler.lost {
                    RegisterSet::GENERAL
                } else {
                    handler.clobbers
                }
            })
            .collect();
        if unstable.contains(changed) {
            return graph;
        }
        unstable |= changed;
    }
}

fn explore_with(code: &Code, assumptions: &Assumptions, unstable: RegisterSet) -> Graph {
    let mut explorer = Explorer {
        code,
        assumptions,
        unstable,
        graph: Graph::new(),
        frames: vec![Frame::unknown(); 2],
        pending: Worklist::default(),
        computed_jumps: Vec::new(),
        lost: false,
    };
    explorer.give_up(NodeId::ANYWHERE, Unresolved::Call);
    explorer.lost = false;
    explorer.enter_from_outside();
    explorer.settle();
    if explorer.graph.reset.is_some() {
        explorer.follow_pointers();
    } else if explorer.graph[NodeId::POINTER].ways_in().next().is_some() {
        // With no reset vector this is only part of a program, and following its pointers would
        // pull in all the rest.
        explorer.give_up(NodeId::POINTER, Unresolved::Call);
        explorer.settle();
    }
    let Explorer {
        mut graph, frames, ..
    } = explorer;
    for (id, frame) in graph.ids().zip(&frames) {
        let is_join = |&next: &NodeId| graph[next].predecessors.len() > 1;
        if graph[id].successors.iter().any(is_join) {
            let constant = |register| Some((register, frame.get(register).constant()?));
            graph[id].constants = general().filter_map(constant).collect();
        }
        let node = &mut graph[id];
        node.sp = frame.sp();
        let operands = node.instruction.iter().flat_map(Instruction::operands);
        for (value, operand) in node.bases.iter_mut().zip(operands) {
            *value = operand.base().map_or(Value::Opaque, |base| frame.get(base));
        }
    }
    graph
}

struct Explorer<'a> {
    code: &'a Code<'a>,
    assumptions: &'a Assumptions,
    /// The registers that a handler may change between any two instructions.
    unstable: RegisterSet,
    graph: Graph,
    frames: Vec<Frame>,
    pending: Worklist,
    computed_jumps: Vec<NodeId>,
    /// Whether control can reach something unresolved.
    lost: bool,
}

impl Explorer<'_> {
    fn enter_from_outside(&mut self) {
        let vectors = self.assumptions.vectors;
        for vector in vectors.addresses().step_by(2) {
            let Some(word) = self.code.word(vector) else {
                continue;
            };
            let target = Address(u32::from(word) & !1);
            if vector.0 + 2 == vectors.end().0 {
                self.graph.reset = Some(self.arrive(target, &Frame::on_entry()));
            } else if word != u16::MAX && self.code.may_be_code(target) && !vectors.contains(target)
            {
                let handler = self.arrive(target, &Frame::on_entry());
                self.graph.handlers.push(handler);
            }
        }
        for &entry in &self.assumptions.entries {
            let id = self.arrive(entry, &Frame::on_entry());
            self.graph.open_entries.push(id);
        }
    }

    /// Explores whatever a pointer or an unresolved transfer could lead to.
    fn follow_pointers(&mut self) {
        let is_called = |graph: &Graph| graph[NodeId::POINTER].ways_in().next().is_some();
        if !self.lost && !is_called(&self.graph) {
            return;
        }
        let mut pointers = Pointers::new(self.code, self.assumptions.vectors, &self.graph);
        loop {
            if let Some(address) = pointers.next(&self.graph, self.lost) {
                match pointers.classify(address, &self.graph, &self.frames, self.lost) {
                    Some(Pointee::Function) => {
                        let id = self.arrive(address, &Frame::on_entry());
                        self.connect(NodeId::POINTER, id);
                    }
                    Some(Pointee::Label) if self.lost => {
                        let id = self.arrive(address, &Frame::unknown());
                        self.graph.open_entries.push(id);
                    }
                    Some(Pointee::Label) => pointers.defer(address),
                    None => {}
                }
                self.drain();
            } else if !self.settle() && !self.doubt_tail_calls(&pointers) {
                let pointer = &self.graph[NodeId::POINTER];
                if !is_called(&self.graph) || !pointer.successors.is_empty() || pointer.summary.lost
                {
                    break;
                }
                self.give_up(NodeId::POINTER, Unresolved::Call);
            }
        }
        if self.lost {
            self.graph.open_entries.push(NodeId::POINTER);
        }
        // The program may put one of these into a vector as it runs.
        let taken = self.graph[NodeId::POINTER].successors.clone();
        let handlers = taken
            .into_iter()
            .filter(|&id| self.graph[id].summary.returns.interrupt);
        self.graph.handlers.extend(handlers.collect::<Vec<_>>());
    }

    /// Marks as unresolved each jump that was taken for a tail call but may be a computed `goto`.
    /// Returns whether there was one.
    fn doubt_tail_calls(&mut self, pointers: &Pointers) -> bool {
        let mut jumps = self.graph[NodeId::POINTER].predecessors.clone();
        jumps.retain(|&mut id| {
            self.graph[id].role == Role::Plain && pointers.may_lead_near(self.graph[id].address)
        });
        jumps
            .iter()
            .for_each(|&id| self.give_up(id, Unresolved::Jump));
        !jumps.is_empty()
    }

    fn drain(&mut self) {
        while let Some(id) = self.pending.pop() {
            self.visit(id);
        }
    }

    /// Iterates to the fixed point. Returns whether there was anything to do.
    fn settle(&mut self) -> bool {
        let (mut worked, was_lost) = (false, self.lost);
        loop {
            worked |= !self.pending.is_empty();
            self.drain();
            // A table's bound comes from the code before the jump, which may have gained a new
            // predecessor since.
            self.computed_jumps.sort_unstable();
            self.computed_jumps.dedup();
            for id in self.computed_jumps.clone() {
                self.visit(id);
            }
            if self.pending.is_empty() {
                return worked || self.lost != was_lost;
            }
        }
    }

    /// Notes that control can reach `address` with this frame.
    fn arrive(&mut self, address: Address, frame: &Frame) -> NodeId {
        // Bit 0 of PC is always clear, but the simulator numbers its calls with it.
        let odd = u32::from(self.assumptions.host_calls.contains(address));
        let address = Address((address.0 % Address::SPACE) & (!1 | odd));
        if let Some(id) = self.graph.at(address) {
            if self.frames[id.index()].join(frame) {
                self.pending.push(id);
            }
            return id;
        }
        let is_outside =
            self.end_at(address).is_some() || self.assumptions.host_calls.contains(address);
        let instruction = (!is_outside).then(|| self.code.instruction(address));
        let id = self.graph.add(address, instruction.flatten());
        self.frames.push(frame.clone());
        self.pending.push(id);
        id
    }

    /// What the host reads, if the program ends at `address`.
    fn end_at(&self, address: Address) -> Option<RegisterSet> {
        let (_, code) = self.assumptions.ends.iter().find(|end| end.0 == address)?;
        Some(code.iter().copied().collect())
    }

    fn go(&mut self, from: NodeId, to: Address, frame: &Frame) {
        let to = if self.unstable.is_empty() {
            self.arrive(to, frame)
        } else {
            let mut frame = frame.clone();
            frame.forget(self.unstable);
            self.arrive(to, &frame)
        };
        self.connect(from, to);
    }

    fn connect(&mut self, from: NodeId, to: NodeId) {
        self.graph.connect(from, to);
        self.summarize(from, self.graph[to].summary);
    }

    /// Adds `more` to the summary of `id`, and of every node that leads to it.
    fn summarize(&mut self, id: NodeId, more: Summary) {
        if more == Summary::default() {
            return;
        }
        let mut changed = smallvec::SmallVec::<[NodeId; 8]>::from_slice(&[id]);
        while let Some(id) = changed.pop() {
            let node = &mut self.graph[id];
            let joined = node.summary.join(more);
            if joined != node.summary {
                node.summary = joined;
                changed.extend(node.predecessors.iter().copied());
                node.callers
                    .iter()
                    .for_each(|&call| self.pending.push(call));
            }
        }
    }

    fn give_up(&mut self, id: NodeId, why: Unresolved) {
        self.lost = true;
        self.graph[id].role = Role::Unresolved(why);
        self.graph[id].transfer = Transfer {
            uses: TRACKED,
            reads_saved: RegisterSet::GENERAL,
            ..Transfer::default()
        };
        self.summarize(
            id,
            Summary {
                lost: true,
                ..Summary::default()
            },
        );
    }

    fn visit(&mut self, id: NodeId) {
        let node = &self.graph[id];
        if let Role::Unresolved(_) = node.role {
            return;
        }
        let (next, frame) = (node.next(), self.frames[id.index()].clone());
        let Some(instruction) = node.instruction else {
            return self.leave_program(id, &frame);
        };
        let flow = instruction.flow();
        if let Flow::Return | Flow::InterruptReturn = flow {
            return self.visit_return(id, &instruction, &frame);
        }
        let mut effect = Effect::of(&instruction, frame, self.code.core);
        if let Flow::Call(_) | Flow::ComputedCall = flow {
            self.visit_call(id, &instruction, &mut effect);
        }
        self.graph[id].transfer = effect.transfer;
        self.summarize(id, effect.summary);
        match flow {
            Flow::Next => self.go(id, next, &effect.frame),
            Flow::Jump(target) => self.go(id, target, &effect.frame),
            Flow::Branch(target) => {
                self.go(id, target, &effect.frame);
                self.go(id, next, &effect.frame);
            }
            Flow::ComputedJump => self.visit_computed_jump(id, &effect),
            _ => {}
        }
    }

    fn visit_computed_jump(&mut self, id: NodeId, effect: &Effect) {
        self.computed_jumps.push(id);
        let targets = match effect.target {
            Value::Constant(target) => Targets::Cases(vec![Address(target)]),
            _ => tables::targets(id, &self.graph, &self.frames, self.code, self.unstable),
        };
        let Targets::Cases(cases) = targets else {
            let frame = &effect.frame;
            let is_pointer = matches!(targets, Targets::NoTable)
                && matches!(effect.target, Value::Entry(_) | Value::Opaque);
            if !is_pointer || frame.sp() != Value::Stack(0) || frame.overwritten != [false; 2] {
                return self.give_up(id, Unresolved::Jump);
            }
            // A tail call through a pointer.
            self.summarize(
                id,
                Summary {
                    clobbers: frame.changed(),
                    ..Summary::default()
                },
            );
            return self.connect(id, NodeId::POINTER);
        };
        for target in cases {
            self.go(id, target, &effect.frame);
        }
    }

    fn visit_call(&mut self, id: NodeId, call: &Instruction, effect: &mut Effect) {
        let width = call.width();
        self.graph[id].role = Role::Call;
        let callee = match effect.target {
            Value::Constant(target) => {
                self.arrive(Address(target & width.mask()), &Frame::on_entry())
            }
            Value::Entry(_) | Value::Opaque => NodeId::POINTER,
            Value::Stack(_) | Value::Computed => {
                self.lost = true;
                NodeId::ANYWHERE
            }
        };
        self.graph.connect_call(id, callee);

        let mut summary = Summary::default();
        for &callee in &self.graph[id].callees {
            let mut of_callee = self.graph[callee].summary;
            if callee == NodeId::POINTER {
                // Some function that a pointer can reach has arguments on the stack, but this call can only be
                // to one whose arguments are within the caller's frame.
                let depth = effect.frame.sp().stack_offset().map_or(0, |sp| -sp);
                let room = (depth.clamp(0, Summary::MAX_REACH.into()) as u32 + width.bytes()) as u8;
                of_callee.reach = of_callee.reach.min(room);
                of_callee.write_reach = of_callee.write_reach.min(room);
            }
            summary = summary.join(of_callee);
            summary.lost |= callee != NodeId::POINTER && !of_callee.returns.suit(width);
        }
        effect.after_callee(summary, width);
        let next = self.graph[id].next();
        // After a call that never returns, such as `longjmp`, a compiler puts the next function or
        // nothing.
        let may_come_back =
            summary.lost && self.code.may_be_code(next) && !self.code.starts_function(next);
        if summary.returns.any() || may_come_back {
            self.go(id, next, &effect.frame);
        }
    }

    fn visit_return(&mut self, id: NodeId, instruction: &Instruction, frame: &Frame) {
        let interrupt = *instruction == Instruction::Reti;
        let far = instruction.width() == Width::Address;
        let [first, second] = frame.overwritten;
        // Under RETI the first word is SR, which a handler is free to change.
        let redirected = (first && !interrupt) || (second && (far || interrupt));
        if redirected || frame.sp() != Value::Stack(0) {
            return self.give_up(id, Unresolved::Return);
        }
        let returns = Returns {
            near: !far && !interrupt,
            far,
            interrupt,
            host: false,
        };
        self.graph[id].transfer.defines = instruction.defines() & TRACKED;
        self.leave_function(id, returns, frame.changed());
    }

    fn leave_function(&mut self, id: NodeId, returns: Returns, clobbers: RegisterSet) {
        self.graph[id].role = Role::Return;
        self.summarize(
            id,
            Summary {
                returns,
                clobbers,
                ..Summary::default()
            },
        );
    }

    fn leave_program(&mut self, id: NodeId, frame: &Frame) {
        let address = self.graph[id].address;
        if let Some(code) = self.end_at(address) {
            self.graph[id].transfer.uses = code;
        } else if self.assumptions.host_calls.contains(address) && frame.sp() == Value::Stack(0) {
            self.graph[id].transfer.uses = HOST_ARGUMENTS;
            let returns = Returns {
                host: true,
                ..Returns::default()
            };
            self.leave_function(id, returns, frame.changed() | HOST_ARGUMENTS);
        } else if address != Address(0) {
            // Address 0 is an undefined weak function. No MSP430 can run from there.
            self.give_up(id, Unresolved::Code);
        }
    }
}
