//! The volatile memory that a checkpoint has to hold.

use crate::Volatile;
use crate::toolchain::{heap_start, is_from_mspgcc, sbrk, stack_top};
use brownout_firmware::Firmware;
use brownout_isa::{Core, decode};
use brownout_machine::{Machine, SpanSet};
use brownout_units::{Address, Span};

/// Which of the volatile bytes are saved.
pub(crate) struct Footprint {
    /// All volatile memory.
    volatile: Vec<Span>,
    extent: Extent,
}

enum Extent {
    Nothing,
    Everything,
    InUse(Uses),
}

struct Uses {
    sections: Vec<Span>,
    stack_top: Address,
    heap: Option<Heap>,
}

/// A heap that `sbrk` grows.
struct Heap {
    start: Address,
    /// The variable that holds the heap's break, which is its current end.
    end: Span,
    /// Whether that variable holds garbage until start-up code sets it.
    is_set_at_start: bool,
}

/// What generated code needs to know to save the same bytes as the model.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// The most that is ever saved.
    pub largest: Vec<Span>,
    /// The top of the stack, if only what is in use is saved.
    pub stack_top: Option<Address>,
    /// The volatile sections, if only what is in use is saved.
    pub sections: Vec<Span>,
    /// The start of the heap, and the variable that holds its break.
    pub heap: Option<(Address, Address)>,
    /// The break variable, if it has to be cleared before start-up code runs.
    pub unset_break: Option<Span>,
}

impl Footprint {
    pub(crate) fn shape(&self) -> Shape {
        let largest = self.largest().to_vec();
        let Extent::InUse(uses) = &self.extent else {
            return Shape {
                largest,
                ..Shape::default()
            };
        };
        Shape {
            largest,
            stack_top: Some(uses.stack_top),
            sections: uses.sections.clone(),
            heap: uses.heap.as_ref().map(|heap| (heap.start, heap.end.start)),
            unset_break: self.unset_break(),
        }
    }

    pub(crate) fn new(
        choice: Volatile,
        firmware: &Firmware,
        core: Core,
        volatile: Vec<Span>,
    ) -> Self {
        let extent = match choice {
            Volatile::None | Volatile::Mapped | Volatile::Paged => Extent::Nothing,
            Volatile::All => Extent::Everything,
            Volatile::InUse | Volatile::Changed => {
                Uses::find(firmware, core, &volatile).map_or(Extent::Everything, Extent::InUse)
            }
        };
        Self { volatile, extent }
    }

    /// The most that is ever saved.
    pub(crate) fn largest(&self) -> &[Span] {
        match self.extent {
            Extent::Nothing => &[],
            _ => &self.volatile,
        }
    }

    /// Whether the main stack is known to be outside all that is ever saved.
    pub(crate) fn omits_stack(&self) -> bool {
        match &self.extent {
            Extent::InUse(uses) => !self
                .volatile
                .iter()
                .any(|span| span.contains(uses.stack_top.offset(-1))),
            _ => self.largest().is_empty(),
        }
    }

    /// The most spans that are ever saved.
    pub(crate) fn most_pieces(&self) -> usize {
        match &self.extent {
            Extent::InUse(uses) => uses.sections.len() + 2 * self.volatile.len(),
            _ => self.largest().len(),
        }
    }

    pub(crate) fn heap_break(&self) -> Option<Span> {
        match &self.extent {
            Extent::InUse(uses) => uses.heap.as_ref().map(|heap| heap.end),
            _ => None,
        }
    }

    /// The heap's break, if only start-up code gives it a value. The runtime clears it before that
    /// code runs. Otherwise a checkpoint in start-up code would read a garbage break, and save all
    /// of SRAM.
    pub(crate) fn unset_break(&self) -> Option<Span> {
        match &self.extent {
            Extent::InUse(Uses {
                heap: Some(heap), ..
            }) if heap.is_set_at_start => Some(heap.end),
            _ => None,
        }
    }

    /// The part of the heap that is in use, if that bears on what is saved.
    #[inline]
    pub(crate) fn heap(&self, machine: &Machine) -> Option<Span> {
        match &self.extent {
            Extent::InUse(uses) => uses.heap.as_ref().map(|heap| heap.in_use(machine)),
            _ => None,
        }
    }

    /// Replaces `spans` with what is to be saved, given SP and the [heap](Self::heap).
    pub(crate) fn measure(&self, sp: Address, heap: Option<Span>, spans: &mut Vec<Span>) {
        spans.clear();
        // If SP is on a task's own stack, inside a section, the depth of the main stack is unknown.
        // Everything is saved then.
        match &self.extent {
            Extent::InUse(uses)
                if sp <= uses.stack_top && !uses.sections.iter().any(|span| span.contains(sp)) =>
            {
                spans.extend(&uses.sections);
                for part in heap.into_iter().chain([Span::between(sp, uses.stack_top)]) {
                    spans.extend(self.volatile.iter().filter_map(|span| span.overlap(part)));
                }
            }
            _ => spans.extend(self.largest()),
        }
    }

    /// An upper bound, in bytes and in spans, on what is saved while SP is in the range `sp`,
    /// however large the heap is.
    pub(crate) fn most_with(&self, sp: Option<[Address; 2]>) -> Vec<Span> {
        let mut spans = Vec::new();
        match (&self.extent, sp) {
            (Extent::InUse(uses), Some([least, most]))
                if most <= uses.stack_top && uses.sections.iter().all(|it| it.end() <= least) =>
            {
                let heap =
                    (uses.heap.as_ref()).map(|it| Span::between(it.start, Address(Address::SPACE)));
                self.measure(least, heap, &mut spans);
            }
            _ => {
                spans.extend(self.largest());
                spans.resize(self.most_pieces(), Span::default());
            }
        }
        spans
    }

    /// The volatile bytes outside `saved`.
    pub(crate) fn unsaved(&self, saved: &[Span]) -> Vec<Span> {
        without(self.volatile.iter().copied(), saved)
    }
}

/// The parts of `spans` that are outside all of `cuts`.
pub(crate) fn without(spans: impl IntoIterator<Item = Span>, cuts: &[Span]) -> Vec<Span> {
    let mut rest: SpanSet = spans.into_iter().collect();
    cuts.iter().for_each(|&cut| rest.remove(cut));
    rest.spans().to_vec()
}

impl Uses {
    /// Returns `None` unless the file shows where the sections, the stack and the heap all are.
    fn find(firmware: &Firmware, core: Core, volatile: &[Span]) -> Option<Self> {
        let stack_top = stack_top(firmware)?;
        firmware.sections().first()?;
        let mut sections: Vec<Span> = Vec::new();
        for section in firmware
            .sections()
            .iter()
            .filter(|section| section.name != ".stack")
        {
            for part in volatile
                .iter()
                .filter_map(|span| span.overlap(section.span))
            {
                match sections.last_mut() {
                    // Copying a byte of padding costs less than starting another loop.
                    Some(last) if part.start.0 <= last.end().0.next_multiple_of(2) => {
                        *last = Span::between(last.start, part.end().max(last.end()));
                    }
                    _ => sections.push(part),
                }
            }
        }
        let heap = match sbrk(firmware) {
            Some(sbrk) => Some(Heap::find(firmware, core, sbrk)?),
            // mspgcc's malloc has no break to read: it uses any memory above the sections.
            None if is_from_mspgcc(firmware) && firmware.symbol("malloc").is_some() => return None,
            None => None,
        };
        Some(Self {
            sections,
            stack_top,
            heap,
        })
    }
}

impl Heap {
    /// The break is the one variable that `sbrk` writes.
    fn find(firmware: &Firmware, core: Core, sbrk: Address) -> Option<Self> {
        let code = firmware.function_at(sbrk)?.span;
        let mut written = Vec::new();
        let mut pc = code.start;
        while code.contains(pc) {
            let instruction = decode(core, pc, |at| firmware.word(at).unwrap_or(0)).ok()?;
            let address = instruction.written().and_then(|operand| operand.address());
            written.extend(address.map(|at| Span::new(at, instruction.width().bytes())));
            pc = instruction.after(pc);
        }
        written.dedup();
        let [end] = written[..] else { return None };
        let start = heap_start(firmware)?;
        let mut homes = firmware
            .sections()
            .iter()
            .filter(|it| it.span.contains(end.start));
        let is_initialised =
            homes.any(|it| it.name.ends_with(".data") || it.name.ends_with(".bss"));
        Some(Self {
            start,
            end,
            is_set_at_start: is_initialised && firmware.byte(end.start).is_none(),
        })
    }

    fn in_use(&self, machine: &Machine) -> Span {
        let end = machine.memory().number(self.end) as u32;
        Span::between(self.start, Address(end % Address::SPACE))
    }
}
