//! Whether the output of firmware with its own runtime is the right one, with parts sent again.
//!
//! Nothing tells where such a runtime resumes. What a boot sends has to be one unbroken piece of the
//! continuous run's output, beginning at or before the point that had been reached. Before that it may
//! say again how the output begins: whole lines of text, or any number of bytes to a bus.

/// What the continuous run sends to one output.
pub struct Stream {
    /// Its bytes, levels or calls.
    pub items: Vec<u64>,
    /// Whether they are text.
    pub is_text: bool,
}

/// How far a run with failures has got in a [`Stream`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repeats {
    /// The furthest point that earlier boots have reached.
    reached: u32,
    /// The length of what this boot has sent, while that is the beginning of the stream.
    greeting: Option<u32>,
    /// Whether the piece may begin with the next item.
    may_begin: bool,
    /// Where the piece may be by now, ascending.
    positions: Vec<u32>,
}

impl Default for Repeats {
    fn default() -> Self {
        Self {
            reached: 0,
            greeting: Some(0),
            may_begin: true,
            positions: Vec::new(),
        }
    }
}

impl Repeats {
    /// Takes the next item that is sent.
    pub fn send(&mut self, item: u64, stream: &Stream) {
        let is_next = |&at: &u32| stream.items.get(at as usize) == Some(&item);
        self.positions.retain(is_next);
        if self.may_begin {
            self.positions.extend((0..=self.reached).filter(is_next));
            self.positions.sort_unstable();
            self.positions.dedup();
        }
        self.positions.iter_mut().for_each(|at| *at += 1);
        let greeting = self
            .greeting
            .filter(|length| is_next(length) && *length < self.reached);
        self.greeting = greeting.map(|length| length + 1);
        self.may_begin = greeting.is_some() && (!stream.is_text || item == u64::from(b'\n'));
    }

    /// Begins the next boot.
    pub fn reboot(&mut self) {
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
    pub fn is_complete(&self, stream: &Stream) -> bool {
        !self.is_wrong() && self.furthest() as usize == stream.items.len()
    }

    /// Whether all that is right from here on is right from `other` too.
    pub fn is_as_strict_as(&self, other: &Self) -> bool {
        let is_open = |at: &u32| {
            other.may_begin && *at <= other.reached || other.positions.binary_search(at).is_ok()
        };
        self.is_wrong() == other.is_wrong()
            && self.reached <= other.reached
            && self.furthest() <= other.furthest()
            && (other.may_begin || !self.may_begin)
            && (self.greeting == other.greeting
                || self.greeting.is_none_or(|it| it >= self.reached))
            && self.positions.iter().all(is_open)
    }
}

/// Whether `boots`, what each boot has sent, is `stream` with nothing added but repeats.
pub(crate) fn only_repeats(boots: &[Vec<u64>], stream: &Stream) -> bool {
    let mut repeats = Repeats::default();
    for items in boots {
        repeats.reboot();
        items.iter().for_each(|&item| repeats.send(item, stream));
    }
    repeats.is_complete(stream)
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
        }
    }

    fn repeats(boots: &[&str], reference: &str) -> bool {
        only_repeats(
            &Vec::from_iter(boots.iter().copied().map(items)),
            &text(reference),
        )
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
        let is_greeting = |&length: &usize| {
            reference.starts_with(&boot[..length])
                && (length == 0 || boot[..length].ends_with('\n'))
        };
        let greetings = (0..=reached.min(boot.len())).filter(is_greeting);
        let ends = greetings.flat_map(|length| {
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
                    b'|' => repeats.reboot(),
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
                for future in pasts().filter(|_| a != b && a.is_as_strict_as(b)) {
                    let [a, b] = [a, b].map(|it| after(it.clone(), &future, &stream));
                    assert!(!a.is_complete(&stream) || b.is_complete(&stream));
                    pairs += 1;
                }
            }
        }
        assert!(pairs > 0);
    }
}
