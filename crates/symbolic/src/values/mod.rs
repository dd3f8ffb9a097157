//! Values that may be unknown, and the conditions that paths put on them.
//!
//! A [`Term`] says how a value was computed, and has a [`Range`] of what it can be. A term that a path
//! has narrowed claims a range that holds only on that path. That is safe, since such a term is only ever
//! chosen under the path's [`Guard`].

mod arithmetic;
mod diff;
mod facts;
mod guard;
mod range;
mod term;
#[cfg(test)]
mod tests;

pub(crate) use diff::TermDiff;
pub(crate) use facts::Facts;
pub(crate) use guard::{Guard, Guards};
pub(crate) use range::Range;
pub(crate) use term::{Name, Op, Term, Terms, View};
