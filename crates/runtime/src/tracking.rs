//! The mechanisms' work for one instruction on the fast path, where it can only take time.

use crate::mechanism::Hold;
use crate::{Access, Plan, Runtime};
use brownout_machine::Pending;
use brownout_units::Cycles;

impl Runtime {
    /// Does at once what [`Self::read`], [`Self::before_write`], [`Self::land`] and the hooks would
    /// do for these accesses, and returns the cycles. Adds to `hidden_stores` as
    /// [`Host`](crate::Host) would.
    ///
    /// Returns `None`, with the reads recorded but no write, if that would do more than spend cycles, or would
    /// spend `spare` or more.
    #[inline]
    pub fn track(
        &mut self,
        plan: &Plan,
        [reads, writes]: [&[Pending]; 2],
        spare: Cycles,
        hidden_stores: &mut u64,
    ) -> Option<Cycles> {
        if writes.len() > 1 && plan.participation.buffers {
            return None;
        }
        let (mut total, mut hidden, mut is_held) = (0, 0, false);
        for read in reads {
            let mut value = read.old;
            if self.read(plan, read.access, &mut value) {
                total += self.flat_cost(&Access::pending(read, false))?;
            }
            (value == read.old).then_some(())?;
        }
        for write in writes {
            let access = Access::pending(write, true);
            let mut spent = None;
            if self.opaque.iter().any(|it| it.hears(&access)) {
                spent = Some(self.flat_cost(&access)?);
            }
            for hold in self
                .privileged
                .iter()
                .filter_map(|it| it.hold(plan, &access))
            {
                match hold {
                    Hold::Spend {
                        cycles,
                        is_hidden,
                        lengthens_save,
                    } if !(lengthens_save && plan.keeps_reserve()) => {
                        *spent.get_or_insert(0) += cycles;
                        hidden += u64::from(is_hidden);
                    }
                    _ => return None,
                }
            }
            // The writes after a held one are held too, and each takes at least a cycle.
            is_held |= spent.is_some();
            total += spent.unwrap_or(0).max(is_held.into());
        }
        if total > 0 && total >= spare.0 {
            return None;
        }
        for write in writes {
            let access = Access::pending(write, true);
            (self.privileged.iter_mut()).for_each(|it| it.land(plan, &access, false));
        }
        *hidden_stores += hidden;
        Some(Cycles(total))
    }

    /// The cycles that the opaque mechanisms spend on `access`, unless a hook has to be called.
    #[inline]
    fn flat_cost(&self, access: &Access) -> Option<u64> {
        let wanting = self.opaque.iter().filter(|it| it.hears(access));
        wanting
            .map(|it| Some(it.mechanism.flat_cost(access)?.0))
            .sum()
    }
}
