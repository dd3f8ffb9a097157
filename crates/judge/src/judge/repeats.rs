//! Checks that the output of firmware with its own runtime is the continuous run's output, apart
//! from repeats.
//!
//! Nothing tells where such a runtime resumes. So what a boot sends must be one unbroken piece of
//! the continuous run's output, beginning at or before the furthest point reached so far. Before
//! that piece, the boot may repeat a prefix of the output, such as a start-up banner: whole lines
//! of text, or any number of bytes to a bus.
//!
//! With `--ignore-output`, a line that a failure cuts off is dropped unless it fits, since the
//! complete line might have been ignored. If it would not have been, the run without that failure
//! shows the difference.

use super::text::{committed_text, is_ignored};
use brownout_sim::Simulation;
use brownout_world::{Sent, Sink};

/// What the continuous run sends to one output.
#[derive(Default)]
pub struct Stream {
    /// Its bytes, levels or calls.
    pub items: Vec<u64>,
    /// Whether they are text.
    pub is_text: bool,
    /// Lines that contain one of these are left out.
    pub ignored: Vec<String>,
}

impl Stream {
    /// What a continuous run has sent so far to `sink`, or its text if `sink` is `None`.
    pub fn sent(simulation: &Simulation, sink: Option<Sink>) -> Self {
        let Some(sink) = sink else {
            return Self {
                items: committed_text(simulation)
                    .0
                    .iter()
                    .map(Sent::item)
                    .collect(),
                is_text: true,
                ignored: simulation.setup().options().ignore_output.clone(),
            };
        };
        let items = simulation.world().items_since(0).into_iter();
        Self {
            items: items
                .filter(|it| it.sink == sink)
                .map(|it| it.content)
                .collect(),
            ..Self::default()
        }
    }

    fn ignores(&self, line: &[u64]) -> bool {
        let bytes = Vec::from_iter(line.iter().map(|&item| item as u8));
        is_ignored(&bytes, &self.ignored)
    }
}

/// How far a run with failures has got in a [`Stream`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repeats {
    /// The furthest point that earlier boots have reached.
    reached: u32,
    /// How many items this boot has sent, as long as they are a prefix of the stream.
    prefix: Option<u32>,
    /// Whether this boot's unbroken piece may begin with the next item.
    may_begin: bool,
    /// Every position in the stream that the piece may have reached, ascending.
    positions: Vec<u32>,
    /// The line that is under way, and may yet turn out to be ignored.
    line: Vec<u64>,
}

impl Default for Repeats {
    fn default() -> Self {
        Self {
            reached: 0,
            prefix: Some(0),
            may_begin: true,
            positions: Vec::new(),
            line: Vec::new(),
        }
    }
}

impl Repeats {
    /// Takes the next item that is sent.
    pub fn send(&mut self, item: u64, stream: &Stream) {
        if stream.ignored.is_empty() {
            return self.take(item, stream);
        }
        self.line.push(item);
        if item as u8 == b'\n' {
            self.end_line(stream);
        }
    }

    fn end_line(&mut self, stream: &Stream) {
        let line = std::mem::take(&mut self.line);
        if !stream.ignores(&line) {
            line.into_iter().for_each(|item| self.take(item, stream));
        }
    }

    fn take(&mut self, item: u64, stream: &Stream) {
        let is_next = |&at: &u32| stream.items.get(at as usize) == Some(&item);
        self.positions.retain(is_next);
        if self.may_begin {
            self.positions.extend((0..=self.reached).filter(is_next));
            self.positions.sort_unstable();
            self.positions.dedup();
        }
        self.positions.iter_mut().for_each(|at| *at += 1);
        let prefix = self
            .prefix
            .filter(|length| is_next(length) && *length < self.reached);
        self.prefix = prefix.map(|length| length + 1);
        self.may_begin = prefix.is_some() && (!stream.is_text || item as u8 == b'\n');
    }

    /// Begins the next boot.
    pub fn reboot(&mut self, stream: &Stream) {
        let mut with_line = self.clone();
        with_line.end_line(stream);
        if !with_line.is_wrong() {
            *self = with_line;
        }
        if !self.is_wrong() {
            *self = Self {
                reached: self.furthest(),
                ..Self::default()
            };
        }
    }

    /// Whether something has been skipped, spliced or changed.
    pub fn is_wrong(&self) -> bool {
        self.positions.is_empty() && !self.may_begin
    }

    fn furthest(&self) -> u32 {
        (self.positions.last()).map_or(self.reached, |&last| last.max(self.reached))
    }

    /// Whether all of `stream` has been sent.
    pub fn is_complete(mut self, stream: &Stream) -> bool {
        self.end_line(stream);
        !self.is_wrong() && self.furthest() as usize == stream.items.len()
    }

    /// Whether every continuation that `self` accepts is accepted by `other` too, given that
    /// `other`'s stream continues in the same way `shift` items further on.
    pub fn is_as_strict_as(&self, other: &Self, shift: u32) -> bool {
        let is_open = |at: &u32| {
            other.may_begin && at + shift <= other.reached
                || other.positions.binary_search(&(at + shift)).is_ok()
        };
        self.is_wrong() == other.is_wrong()
            && self.line == other.line
            && self.reached + shift * u32::from(self.may_begin) <= other.reached
            && self.furthest() + shift <= other.furthest()
            && (other.may_begin || !self.may_begin)
            && (self.prefix == other.prefix || self.prefix.is_none_or(|it| it >= self.reached))
            && self.positions.iter().all(is_open)
    }
}

/// Whether `boots`, what each boot has sent, is `stream` with nothing added but repeats.
///
/// [`Repeats`] gives the same answer item by item, but in quadratic time on a periodic stream, such as
/// the levels of a pin.
pub(crate) fn only_repeats(boots: &[Vec<u64>], stream: &Stream) -> bool {
    let reached = (boots.iter().enumerate()).try_fold(0, |reached, (n, boot)| {
        let mut lines = Vec::from_iter(boot.split_inclusive(|&item| item as u8 == b'\n'));
        lines.retain(|line| !stream.ignores(line));
        let is_cut_off = |line: &mut &[u64]| line[line.len() - 1] as u8 != b'\n';
        reach(&lines.concat(), stream, reached).or_else(|| {
            let may_drop = !stream.ignored.is_empty() && n + 1 < boots.len();
            lines.pop_if(|line| may_drop && is_cut_off(line))?;
            reach(&lines.concat(), stream, reached)
        })
    });
    reached == Some(stream.items.len())
}

/// The furthest point in `stream` after a boot has sent `boot`, given that earlier boots `reached`
/// a point. `None` if `boot` does not fit.
fn reach(boot: &[u64], stream: &Stream, reached: usize) -> Option<usize> {
    let alike = (boot.iter().zip(&stream.items[..reached])).take_while(|(a, b)| a == b);
    let is_prefix =
        |&length: &usize| length == 0 || !stream.is_text || boot[length - 1] as u8 == b'\n';
    let prefixes = Vec::from_iter((0..=alike.count()).filter(is_prefix));
    let last_end = stream.items.len().min(reached + boot.len());
    let ending_after = |first: usize| {
        let common = common_suffixes(boot, &stream.items[first..last_end]);
        (first..=last_end).rev().zip(common).find(|&(end, common)| {
            let shortest = prefixes.partition_point(|&length| length + common < boot.len());
            (prefixes.get(shortest)).is_some_and(|length| end + length <= reached + boot.len())
        })
    };
    let (end, _) = ending_after(reached.saturating_sub(boot.len())).or_else(|| ending_after(0))?;
    Some(end.max(reached))
}

/// For each prefix of `text`, from the longest down, the length of its common suffix with
/// `pattern`. This is the Z algorithm, run backwards.
fn common_suffixes(pattern: &[u64], text: &[u64]) -> impl Iterator<Item = usize> + use<> {
    let joined = Vec::from_iter(text.iter().chain(pattern).rev());
    let mut lengths = vec![0; joined.len() + 1];
    let mut matched = 0..0;
    for at in 1..joined.len() {
        let known = if matched.contains(&at) {
            lengths[at - matched.start].min(matched.end - at)
        } else {
            0
        };
        let pairs = joined[known..].iter().zip(&joined[at + known..]);
        lengths[at] = known + pairs.take_while(|(a, b)| a == b).count();
        if at + lengths[at] > matched.end {
            matched = at..at + lengths[at];
        }
    }
    let most = pattern.len();
    (lengths.into_iter().skip(most)).map(move |length| length.min(most))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn items(text: &str) -> Vec<u64> {
        text.bytes().map(u64::from).collect()
    }

    fn text(text: &str) -> Stream {
        Stream {
            items: items(text),
            is_text: true,
            ..Stream::default()
        }
    }

    /// The answer for whole boots, which has to be the answer item by item too.
    fn is_right(boots: &[&str], stream: &Stream) -> bool {
        let boots = Vec::from_iter(boots.iter().copied().map(items));
        let mut repeats = Repeats::default();
        for items in &boots {
            repeats.reboot(stream);
            items.iter().for_each(|&item| repeats.send(item, stream));
        }
        assert_eq!(only_repeats(&boots, stream), repeats.is_complete(stream));
        only_repeats(&boots, stream)
    }

    fn repeats(boots: &[&str], reference: &str) -> bool {
        is_right(boots, &text(reference))
    }

    #[test]
    fn a_boot_may_start_over_or_resume_earlier_or_greet_first() {
        assert!(repeats(&["hi\n1 2", "hi\n1 2 3"], "hi\n1 2 3"));
        assert!(repeats(&["hi\n1 2", "2 3"], "hi\n1 2 3"));
        assert!(repeats(&["hi\n1 2", "hi\n2 3"], "hi\n1 2 3"));
        assert!(repeats(&["hi\n1 2 3", "hi"], "hi\n1 2 3"));
    }

    #[test]
    fn text_that_is_skipped_spliced_invented_or_unfinished_is_no_repeat() {
        assert!(!repeats(&["hi 1", "3"], "hi 1 2 3"));
        assert!(!repeats(&["hi 1 2", "hi 2 3"], "hi 1 2 3"));
        assert!(!repeats(&["hi 1", " 2 4"], "hi 1 2 3"));
        assert!(!repeats(&["hi 1", "1 2"], "hi 1 2 3"));
        assert!(!repeats(&["hi 1 2 3", "x"], "hi 1 2 3"));
    }

    #[test]
    fn an_ignored_line_is_left_out_and_so_is_one_that_was_cut_off_before_that_showed() {
        let stream = Stream {
            ignored: vec!["resumed".into()],
            ..text("a\nb\n")
        };
        let is_right = |boots: &[&str]| is_right(boots, &stream);
        assert!(is_right(&["a\n", "I resumed\nb\n"]));
        assert!(is_right(&["a\n", "I res", "I resumed\nb\n"]));
        assert!(!is_right(&["a\n", "I res\nb\n"]));
        assert!(!is_right(&["a", "I resumed\nb\n"]));
    }

    fn words(longest: u32) -> impl Iterator<Item = String> + Clone {
        let word = |length, bits: u32| {
            (0..length)
                .map(|n| ['a', '\n'][(bits >> n & 1) as usize])
                .collect()
        };
        (0..=longest).flat_map(move |length| (0..1 << length).map(move |bits| word(length, bits)))
    }

    /// The furthest point at which `boot` can end, straight from the rule.
    fn by_the_rule(boot: &str, reference: &str, reached: usize) -> Option<usize> {
        let is_prefix = |&length: &usize| {
            reference.starts_with(&boot[..length])
                && (length == 0 || boot[..length].ends_with('\n'))
        };
        let prefixes = (0..=reached.min(boot.len())).filter(is_prefix);
        let ends = prefixes.flat_map(|length| {
            let starts =
                (0..=reached).filter(move |&at| reference[at..].starts_with(&boot[length..]));
            starts.map(move |start| reached.max(start + boot.len() - length))
        });
        ends.max()
    }

    #[test]
    fn every_short_pair_of_boots_is_judged_as_the_rule_says() {
        for reference in words(5) {
            for (first, second) in words(4).flat_map(|a| words(5).map(move |b| (a.clone(), b))) {
                let reached = by_the_rule(&first, &reference, 0);
                let reached = reached.and_then(|at| by_the_rule(&second, &reference, at));
                let is_right = repeats(&[&first, &second], &reference);
                assert_eq!(is_right, reached == Some(reference.len()));
            }
        }
    }

    #[test]
    fn what_is_right_after_a_stricter_state_is_right_after_the_other() {
        // A `|` is a failure.
        let after = |mut repeats: Repeats, events: &str, stream: &Stream| {
            for event in events.bytes() {
                match event {
                    b'|' => repeats.reboot(stream),
                    _ => repeats.send(event.into(), stream),
                }
            }
            repeats
        };
        let pasts = || {
            words(3)
                .flat_map(|a| words(2).map(move |b| format!("{a}|{b}")))
                .chain(words(3))
        };
        let mut pairs = 0;
        for stream in words(4).map(|it| text(&it)) {
            let states = pasts().map(|past| after(Repeats::default(), &past, &stream));
            let mut states = Vec::from_iter(states.filter(|it| !it.is_wrong()));
            states.dedup();
            for (a, b) in states
                .iter()
                .flat_map(|a| states.iter().map(move |b| (a, b)))
            {
                for future in pasts().filter(|_| a != b && a.is_as_strict_as(b, 0)) {
                    let [a, b] = [a, b].map(|it| after(it.clone(), &future, &stream));
                    assert!(!a.is_complete(&stream) || b.is_complete(&stream));
                    pairs += 1;
                }
            }
        }
        assert!(pairs > 0);
    }
}
