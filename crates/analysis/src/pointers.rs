//! Finds the code addresses that a program holds as values.
//!
//! A linked binary has no relocations, so any immediate or any word of data could be one. A false
//! one costs precision. One that is missed shows up as an unexpected edge when the program runs.

use crate::code::{Code, NOP};
use crate::frame::Frame;
use crate::graph::{Graph, Node};
use crate::heuristics;
use crate::value::Value;
use brownout_firmware::SymbolKind;
use brownout_isa::{DoubleOp, Flow, Instruction, Operand};
use brownout_units::{Address, Span};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

const PAGE: u32 = 1 << 16;

pub(crate) enum Pointee {
    /// It may be called.
    Function,
    /// A place within a function, as for a computed `goto`.
    Label,
}

pub(crate) struct Pointers<'a> {
    code: &'a Code<'a>,
    vectors: Span,
    /// The code that symbols name.
    named: FxHashSet<Address>,
    /// The 64 KiB pages that contain named code.
    pages: Vec<u32>,
    seen: FxHashSet<Address>,
    /// Taken from the lowest, so that a function is explored before addresses within it are judged.
    pending: BTreeSet<Address>,
    deferred: Vec<Address>,
    /// The addresses just after known instructions, which are tried last.
    gaps: BTreeSet<Address>,
    /// How many nodes have had their immediates read.
    scanned: usize,
}

impl<'a> Pointers<'a> {
    pub(crate) fn new(code: &'a Code<'a>, vectors: Span, graph: &Graph) -> Self {
        let symbols = code.firmware.symbols().iter();
        let named: FxHashSet<Address> = symbols
            .filter(|symbol| match symbol.kind {
                SymbolKind::Function => true,
                SymbolKind::Untyped => !symbol.absolute,
                SymbolKind::Object => false,
            })
            .map(|symbol| symbol.address)
            .filter(|&address| code.may_be_code(address))
            .collect();
        let mut pointers = Self {
            code,
            vectors,
            pages: Vec::from_iter(BTreeSet::from_iter(
                named.iter().map(|address| address.0 / PAGE),
            )),
            named,
            seen: FxHashSet::default(),
            pending: BTreeSet::new(),
            deferred: Vec::new(),
            gaps: BTreeSet::new(),
            scanned: 0,
        };
        pointers.scan_data(graph);
        pointers
    }

    fn scan_data(&mut self, graph: &Graph) {
        let firmware = self.code.firmware;
        let mut called = FxHashSet::default();
        for chunk in firmware.image() {
            let mut offset = 0;
            while let Some(&[low, high]) = chunk.bytes.get(offset..offset + 2) {
                let address = chunk.start.offset(offset as i32);
                if let Some(instruction) = graph.at(address).and_then(|id| graph[id].instruction) {
                    offset += instruction.size() as usize;
                    continue;
                }
                let in_code = self.code.may_be_code(address);
                let word = u32::from(u16::from_le_bytes([low, high]));
                if in_code && let Some(target) = self.direct_target(address) {
                    called.insert(target);
                } else if !self.vectors.contains(address) {
                    self.offer_low_word(word);
                    if let Some(&[page @ 1..16, 0]) = chunk.bytes.get(offset + 2..offset + 4) {
                        self.offer(Address(word + PAGE * u32::from(page)));
                    }
                }
                // Packed structures put pointers at odd addresses.
                offset += if in_code { 2 } else { 1 };
            }
        }
        // TI's linker compresses initial data, which hides the pointers in it. But it keeps only
        // the functions that something refers to.
        if firmware
            .sections()
            .iter()
            .any(|section| section.name == ".cinit")
        {
            for function in firmware.functions() {
                if graph.at(function.span.start).is_none() && !called.contains(&function.span.start)
                {
                    self.offer(function.span.start);
                }
            }
        }
    }

    /// The target, if the word at `address` decodes as the operand of a direct call or jump.
    fn direct_target(&self, address: Address) -> Option<Address> {
        let instruction = self.code.instruction(address.offset(-2))?;
        match instruction.flow() {
            Flow::Call(target) | Flow::Jump(target) if instruction.size() == 4 => Some(target),
            _ => None,
        }
    }

    /// Compilers also build a 20-bit pointer from two words.
    fn offer_low_word(&mut self, word: u32) {
        self.offer(Address(word));
        let far = self
            .pages
            .iter()
            .map(|page| Address(page * PAGE + word % PAGE));
        let named: Vec<_> = far.filter(|address| self.named.contains(address)).collect();
        named.into_iter().for_each(|address| self.offer(address));
    }

    /// Guesses more pointers in a binary with no symbols, where compressed data and pointers built
    /// from two words cannot be recognised. Whatever follows known code may be a function, and an
    /// immediate may lead into any page.
    fn guess_beyond(&mut self, node: &Node) {
        let Some(instruction) = node.instruction else {
            return;
        };
        let is_padded = self.code.word(node.next()) == Some(NOP);
        self.gaps
            .insert(node.next().offset(2 * i32::from(is_padded)));
        let low_word = stored_immediate(&instruction).filter(|&value| value < PAGE);
        for page in 1..Address::SPACE / PAGE {
            low_word
                .into_iter()
                .for_each(|low| self.offer(Address(page * PAGE + low)));
        }
    }

    fn offer(&mut self, address: Address) {
        if self.seen.insert(address)
            && self.code.may_be_code(address)
            && !self.vectors.contains(address)
        {
            self.pending.insert(address);
        }
    }

    /// Whether a pointer may lead into the middle of the function that holds `address`.
    pub(crate) fn may_lead_near(&self, address: Address) -> bool {
        self.code
            .firmware
            .function_at(address)
            .is_none_or(|function| {
                let mut inside = function.span.addresses().step_by(2).skip(1);
                inside.any(|label| self.seen.contains(&label))
            })
    }

    /// Holds a label back until something could jump to it.
    pub(crate) fn defer(&mut self, label: Address) {
        self.deferred.push(label);
    }

    /// The next address to judge, among those in data and in the code found so far.
    pub(crate) fn next(&mut self, graph: &Graph, with_labels: bool) -> Option<Address> {
        for node in &graph.nodes()[self.scanned..] {
            if let Some(value) = node.instruction.as_ref().and_then(stored_immediate) {
                self.offer_low_word(value);
            }
            if self.named.is_empty() {
                self.guess_beyond(node);
            }
        }
        self.scanned = graph.len();
        if with_labels {
            self.pending.extend(self.deferred.drain(..));
        }
        self.pending.pop_first().or_else(|| {
            std::iter::from_fn(|| self.gaps.pop_first()).find(|&gap| graph.at(gap).is_none())
        })
    }

    pub(crate) fn classify(
        &self,
        address: Address,
        graph: &Graph,
        frames: &[Frame],
        lost: bool,
    ) -> Option<Pointee> {
        let is_named = self.named.contains(&address);
        if let Some(id) = graph.at(address) {
            let node = &graph[id];
            let is_entry = is_named || !node.callers.is_empty() || self.follows_an_end(address);
            if !is_entry || node.summary.returns.interrupt {
                return None;
            }
            if frames[id.index()].sp() == Value::Stack(0) || !node.callers.is_empty() {
                return Some(Pointee::Function);
            }
            // The node's SP may come from a wrong guess, such as a table read past its end. Its
            // return is then unresolved, so the question can wait until something is unresolved.
            let may_be_one = self.named.is_empty() || self.code.starts_function(address);
            return may_be_one.then_some(if lost {
                Pointee::Function
            } else {
                Pointee::Label
            });
        }
        if is_named {
            return self.code.instruction(address).map(|_| Pointee::Function);
        }
        let guess = || heuristics::classify(address, self.code, graph, frames);
        match self.code.firmware.function_at(address) {
            Some(function) => graph
                .at(function.span.start)
                .and_then(|_| guess())
                .map(|_| Pointee::Label),
            None => self.follows_an_end(address).then(guess)?,
        }
    }

    /// Whether no symbol covers `address`, and what comes before it could be a function's last
    /// instruction, and perhaps the NOP that TI's compiler puts after a jump.
    fn follows_an_end(&self, address: Address) -> bool {
        let is_padded = self.code.word(address.offset(-2)) == Some(NOP);
        self.code.firmware.function_at(address).is_none()
            && (self.is_an_end(address) || (is_padded && self.is_an_end(address.offset(-2))))
    }

    fn is_an_end(&self, address: Address) -> bool {
        let ends_here = |size: i32| {
            self.code
                .instruction(address.offset(-size))
                .is_some_and(|before| {
                    before.size() == size as u32
                        && !matches!(
                            before.flow(),
                            Flow::Next | Flow::Branch(_) | Flow::ComputedCall
                        )
                })
        };
        !self.code.may_be_code(address.offset(-2)) || [2, 4, 6].into_iter().any(ends_here)
    }
}

/// The immediate that `instruction` puts into a register or into memory.
fn stored_immediate(instruction: &Instruction) -> Option<u32> {
    match *instruction {
        Instruction::Double {
            op: DoubleOp::Mov,
            source: Operand::Immediate(value),
            ..
        }
        | Instruction::Push {
            source: Operand::Immediate(value),
            ..
        } if instruction.flow() == Flow::Next => Some(value & instruction.width().mask()),
        _ => None,
    }
}
