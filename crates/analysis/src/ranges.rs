//! Where in a function each register is live, and the separate values that it holds there.

use crate::Function;
use crate::partition::Partition;
use brownout_isa::Register;
use brownout_units::Span;

/// The instructions before which something is live, as spans that ascend and do not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LiveRange(Vec<Span>);

impl LiveRange {
    /// Its segments.
    pub fn segments(&self) -> &[Span] {
        &self.0
    }
}

impl FromIterator<Span> for LiveRange {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let mut spans: Vec<Span> = spans.into_iter().collect();
        spans.sort_unstable();
        spans.dedup_by(|later, earlier| {
            let touches = later.start <= earlier.end();
            if touches {
                *earlier = Span::between(earlier.start, earlier.end().max(later.end()));
            }
            touches
        });
        Self(spans)
    }
}

/// One value of a register: the definitions that reach a common use, and all their uses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Web {
    /// Where it is live.
    pub range: LiveRange,
    /// How many instructions define it. Being live on entry counts as one.
    pub definitions: usize,
    /// How many blocks it is live in.
    pub blocks: usize,
    /// Its uses, each counted 4 to the power of its loop depth times.
    pub weighted_uses: u64,
}

impl Function {
    /// The values that `register` holds while it is live, in the order of their addresses.
    pub fn webs(&self, register: Register) -> Vec<Web> {
        let mut firsts = Vec::with_capacity(self.blocks.len());
        let mut steps = Vec::new();
        for (index, block) in self.blocks.iter().enumerate() {
            firsts.push(steps.len());
            steps.extend(block.steps.iter().map(|step| (index, step)));
        }
        let is_live = |&position: &usize| steps[position].1.live.contains(register);

        let mut partition = Partition::new(steps.len());
        // For each definition, one instruction that it reaches.
        let mut defined: Vec<usize> = Some(0).filter(is_live).into_iter().collect();
        for (position, &(block, step)) in steps.iter().enumerate() {
            let ends_block = steps.get(position + 1).is_none_or(|next| next.0 != block);
            let onward = if ends_block {
                &self.blocks[block].successors[..]
            } else {
                &[]
            };
            let onward = onward.iter().map(|&next| firsts[next]);
            let mut onward = onward
                .chain((!ends_block).then_some(position + 1))
                .filter(is_live);
            let Some(first) = onward.next() else {
                continue;
            };
            onward.for_each(|other| partition.unite(first, other));
            if step.keeps.contains(register) && is_live(&position) {
                partition.unite(position, first);
            }
            if step.defines.contains(register) {
                defined.push(first);
            }
        }

        let mut live: Vec<(usize, usize)> = (0..steps.len())
            .filter(is_live)
            .map(|at| (partition.find(at), at))
            .collect();
        live.sort_unstable();
        let mut definitions = vec![0; steps.len()];
        defined
            .into_iter()
            .for_each(|at| definitions[partition.find(at)] += 1);
        let web = |members: &[(usize, usize)]| {
            let own = || members.iter().map(|&(_, at)| steps[at]);
            let uses = own().filter(|(_, step)| step.uses.contains(register));
            Web {
                range: own().map(|(_, step)| step.span()).collect(),
                definitions: definitions[members[0].0],
                blocks: members
                    .chunk_by(|a, b| steps[a.1].0 == steps[b.1].0)
                    .count(),
                weighted_uses: uses
                    .map(|(block, _)| self.blocks[block].weight())
                    .fold(0, u64::saturating_add),
            }
        };
        let mut webs: Vec<Web> = live.chunk_by(|a, b| a.0 == b.0).map(web).collect();
        webs.sort_by_key(|web| web.range.0[0]);
        webs
    }
}
