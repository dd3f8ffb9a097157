//! Lists the cases of a jump table, once its address and layout are known.
//!
//! Without a bound on the index, nothing says where a table starts or ends: it may have gaps, and a
//! compiler folds `table[i - 1]` into the address. So everything that could be a case is treated as
//! one.

use crate::code::{Code, NOP};
use crate::tables::{Linear, Table, Targets};
use brownout_firmware::SymbolKind;
use brownout_isa::{Flow, Instruction, Register, Width};
use brownout_units::{Address, Span};

/// How many entries an unbounded index is assumed to reach, in each direction.
const MOST_ENTRIES: u32 = 4096;

/// A computed jump to `target`, which is a value of this `width`.
pub(crate) struct Dispatch<'a> {
    pub(crate) code: &'a Code<'a>,
    /// The bytes of the instruction.
    pub(crate) jump: Span,
    pub(crate) width: Width,
    pub(crate) target: Linear,
}

impl Dispatch<'_> {
    pub(crate) fn targets(&self) -> Targets {
        let count = self.target.count.filter(|&count| count <= MOST_ENTRIES);
        let cases = match (self.target.table, count) {
            (Some(table), Some(count)) => Some(self.bounded_table(table, count)),
            (Some(table), None) => self.unbounded_table(table),
            (None, _) if self.target.offset == 0 => return Targets::NoTable,
            (None, Some(count)) => Some((0..count).map(|n| self.case(n.into())).collect()),
            (None, None) => self.row(),
        };
        let Some(mut cases) = cases else {
            return Targets::Anywhere;
        };
        cases.retain(|&case| self.code.may_be_code(case));
        if cases.is_empty() {
            Targets::NoTable
        } else {
            Targets::Cases(cases)
        }
    }

    fn case(&self, x: i64) -> Address {
        Address((self.target.offset + self.target.scale * x) as u32 & self.width.mask())
    }

    /// Where the entry at `place` leads, if that can be code.
    fn case_at(&self, place: Address, table: Table) -> Option<Address> {
        let entry = self.code.value(place, table.width)?;
        let case = self.case(if table.signed {
            table.width.signed(entry).into()
        } else {
            entry.into()
        });
        self.code.may_be_code(case).then_some(case)
    }

    fn bounded_table(&self, table: Table, count: u32) -> Vec<Address> {
        let places = (0..count).map(|index| table.place(index.into()));
        if places.clone().any(|place| self.code.is_variable(place)) {
            return Vec::new();
        }
        places
            .filter_map(|place| self.case_at(place, table))
            .collect()
    }

    /// The cases of a table with no bound: every code address in the table's object, and any other
    /// word in its section that could be a case. `None` if the file gives no way to tell cases from
    /// other words.
    fn unbounded_table(&self, table: Table) -> Option<Vec<Address>> {
        let (code, start) = (self.code, table.place(0));
        if code.is_variable(start) || code.value(start, table.width).is_none() {
            return Some(Vec::new());
        }
        let own = code.firmware.function_at(self.jump.start)?.span;
        let objects: Vec<Span> = self.sized(SymbolKind::Object).collect();
        let object_at = |place| objects.iter().copied().find(|span| span.contains(place));
        let object = object_at(start);
        let section = code.section_at(start)?;
        let room = if section.executable && !section.name.contains("rodata") {
            object?
        } else {
            section.span
        };
        let reach = i64::from(MOST_ENTRIES);
        if object.is_some_and(|object| i64::from(object.length) > reach * table.stride) {
            return None;
        }

        // Assembly seldom says where a function ends, and then any code may be a part of it.
        let labels = self.has_size(own).then(|| self.instruction_starts(own));
        let is_label = |case: Address| match &labels {
            Some(Some(starts)) => starts.binary_search(&case).is_ok(),
            _ => own.contains(case),
        };
        let holds_labels = self.case_at(start, table).is_some_and(is_label);
        let is_case = |place: Address, case: Address| {
            let may_leave = || !holds_labels || object_at(place).is_none();
            is_label(case)
                || object.is_some_and(|object| object.contains(place))
                || ((labels.is_none() || code.starts_function(case)) && may_leave())
        };
        let side = |sign: i64| {
            let places = (0..=reach).map(move |index| table.place(sign * index));
            places.take_while(|&place| room.contains(place))
        };
        let cases = side(1).chain(side(-1)).filter_map(|place| {
            self.case_at(place, table)
                .filter(|&case| is_case(place, case))
        });
        Some(cases.collect())
    }

    /// The cases of an addition to PC, which must lead into a row of jumps. Other instructions may
    /// lie between the jumps, so the row extends to the first code that it jumps to, or to the end
    /// of its function.
    fn row(&self) -> Option<Vec<Address>> {
        let (code, start) = (self.code, self.case(0));
        let step = self.target.scale.max(2) as u32;
        let is_slot = |at: Address| {
            code.word(at) == Some(NOP) || code.instruction(at).as_ref().is_some_and(leaves)
        };
        if !is_slot(start) {
            return None;
        }
        let earlier = (1..=start.0 / step).map(|n| Address(start.0 - n * step));
        let mut cases: Vec<_> = earlier
            .take_while(|&at| !self.jump.contains(at) && is_slot(at))
            .collect();

        let own = code.firmware.function_at(start).map(|f| f.span);
        let stated_end = own.filter(|&own| self.has_size(own)).map(Span::end);
        let mut end = own.map(Span::end);
        let (mut at, mut moved_sp) = (start, false);
        for _ in 0..MOST_ENTRIES {
            if Some(at) == stated_end || !code.may_be_code(at) {
                return Some(cases);
            }
            // Nothing enters a case between its pushes and its pops.
            if !moved_sp && (at.0 - start.0).is_multiple_of(step) {
                cases.push(at);
            }
            if !is_slot(at) && end? <= at {
                return Some(cases);
            }
            let instruction = code.instruction(at)?;
            if let Flow::Jump(to) = instruction.flow()
                && to > at
            {
                end = Some(end.map_or(to, |end| end.min(to)));
            }
            let is_call = matches!(instruction.flow(), Flow::Call(_) | Flow::ComputedCall);
            moved_sp |= !is_call && instruction.defines().contains(Register::SP);
            moved_sp &= !leaves(&instruction);
            at = at.offset(instruction.size() as i32);
        }
        None
    }

    /// The extents of the symbols of this kind that have a size.
    fn sized(&self, kind: SymbolKind) -> impl Iterator<Item = Span> {
        let symbols = self.code.firmware.symbols().iter();
        symbols
            .filter(move |symbol| symbol.kind == kind && symbol.size > 0)
            .map(|symbol| symbol.span())
    }

    fn has_size(&self, function: Span) -> bool {
        self.sized(SymbolKind::Function)
            .any(|span| span == function)
    }

    /// The address of each instruction in `function`, ascending, or `None` if it contains something
    /// else too.
    fn instruction_starts(&self, function: Span) -> Option<Vec<Address>> {
        let (mut starts, mut at) = (Vec::new(), function.start);
        while function.contains(at) {
            starts.push(at);
            at = at.offset(self.code.instruction(at)?.size() as i32);
        }
        Some(starts)
    }
}

fn leaves(instruction: &Instruction) -> bool {
    matches!(
        instruction.flow(),
        Flow::Jump(_) | Flow::Return | Flow::InterruptReturn
    )
}
