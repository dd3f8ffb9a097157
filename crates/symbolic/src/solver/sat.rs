//! A circuit as clauses for batsat. The solver is stopped by a count of conflicts, so no answer depends on the host.

use super::circuit::{self, Bits, Circuit, Gate, Wire};
use super::{Answer, Model, Program};
use crate::work::{self, Work};
use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, Var, lbool};

/// The most gates of one question, which bounds memory.
const MAX_GATES: usize = 1 << 20;

/// The conflicts between two looks at the budget.
const ROUND: u64 = 500;

/// The conflicts that are left in the current round.
struct Conflicts(u64);

impl Callbacks for Conflicts {
    fn on_new_clause(&mut self, _clause: &[Lit], kind: ClauseKind) {
        self.0 = self
            .0
            .saturating_sub(matches!(kind, ClauseKind::Learnt).into());
    }

    fn stop(&self) -> bool {
        self.0 == 0
    }
}

struct Encoding {
    solver: Solver<Conflicts>,
    /// For each gate, its variable once it is needed.
    variables: Vec<Option<Var>>,
    /// The gates that have a variable but no clauses yet.
    pending: Vec<usize>,
}

impl Encoding {
    fn literal(&mut self, wire: Wire) -> Lit {
        let variable = *self.variables[wire.gate()].get_or_insert_with(|| {
            self.pending.push(wire.gate());
            self.solver.new_var_default()
        });
        Lit::new(variable, !wire.is_inverted())
    }

    fn add(&mut self, clauses: &[&[Lit]]) {
        for clause in clauses {
            self.solver.add_clause_reuse(&mut clause.to_vec());
        }
    }

    /// Makes `wire` hold, and defines all that it depends on.
    fn require(&mut self, wire: Wire, circuit: &Circuit) {
        let literal = self.literal(wire);
        self.add(&[&[literal]]);
        while let Some(gate) = self.pending.pop() {
            let out = Lit::new(self.variables[gate].expect("it is pending"), true);
            match circuit.gates[gate] {
                Gate::Low => self.add(&[&[!out]]),
                Gate::Input(_) => {}
                Gate::And(a, b) => {
                    let [a, b] = [a, b].map(|it| self.literal(it));
                    self.add(&[&[!out, a], &[!out, b], &[out, !a, !b]]);
                }
                Gate::Xor(a, b) => {
                    let [a, b] = [a, b].map(|it| self.literal(it));
                    self.add(&[&[!out, a, b], &[!out, !a, !b], &[out, !a, b], &[out, a, !b]]);
                }
                Gate::Select(c, a, b) => {
                    let [c, a, b] = [c, a, b].map(|it| self.literal(it));
                    self.add(&[&[!c, !a, out], &[!c, a, !out], &[c, !b, out], &[c, b, !out]]);
                    self.add(&[&[!a, !b, out], &[a, b, !out]]);
                }
            }
        }
    }

    fn value(&self, bits: &[Wire]) -> u32 {
        bits.iter().rev().fold(0, |value, wire| {
            let variable = self.variables[wire.gate()];
            let is_set = variable.is_some_and(|it| self.solver.value_var(it) == lbool::TRUE);
            value << 1 | u32::from(is_set != wire.is_inverted())
        })
    }
}

/// Whether the slot `root` of `program` can be true.
pub(super) fn solve(program: &Program, root: usize, conflicts: u64, work: &Work) -> Answer {
    let mut circuit = Circuit::new();
    let mut values: Vec<Bits> = program
        .slots
        .iter()
        .map(|&it| circuit::number(it))
        .collect();
    for (place, &(op, range, slots)) in program.steps.iter().enumerate() {
        values[place] = match slots {
            Some(slots) => circuit.apply(op, slots.map(|it| &values[it][..]), range),
            None => circuit.input(range),
        };
        if circuit.gates.len() > MAX_GATES {
            break;
        }
    }
    work.spend(work::GATE * circuit.gates.len() as u64);
    if circuit.gates.len() > MAX_GATES {
        return Answer::Unknown;
    } else if values[root] == [circuit::LOW] {
        return Answer::Never;
    }
    let mut encoding = Encoding {
        solver: Solver::new(SolverOpts::default(), Conflicts(ROUND)),
        variables: vec![None; circuit.gates.len()],
        pending: Vec::new(),
    };
    for &wire in values[root].iter().chain(&circuit.constraints) {
        encoding.require(wire, &circuit);
    }
    let solver = &mut encoding.solver;
    let mut result = lbool::UNDEF;
    while result == lbool::UNDEF && solver.num_conflicts() < conflicts && !work.is_spent() {
        let before = solver.num_propagations();
        solver.cb_mut().0 = ROUND;
        result = solver.solve_limited(&[]);
        work.spend(work::PROPAGATION * (solver.num_propagations() - before));
    }
    log::trace!(
        "{} gates, {} conflicts: {result:?}",
        circuit.gates.len(),
        solver.num_conflicts()
    );
    let free = (0..program.steps.len()).filter(|&place| program.steps[place].2.is_none());
    match result {
        _ if result == lbool::FALSE => Answer::Never,
        _ if result == lbool::TRUE => Answer::When(Model(
            free.map(|it| (program.nodes[it], encoding.value(&values[it])))
                .collect(),
        )),
        _ => Answer::Unknown,
    }
}
