//! Whether the output of firmware with its own runtime is the right text, with parts sent again.
//!
//! Nothing tells where such a runtime resumes. A boot may say again how the text begins (a banner),
//! and then go on from any point that has been reached before, but it may not skip or invent.

/// Whether `boots`, the text of each boot, is `reference` with nothing added but repeats.
pub(crate) fn only_repeats<T: PartialEq>(boots: &[Vec<T>], reference: &[T]) -> bool {
    let mut reached = 0;
    for text in boots {
        match resume(text, reference, reached) {
            Some(end) => reached = reached.max(end),
            None => return false,
        }
    }
    reached == reference.len()
}

/// The furthest point of `reference` at which `text` can end, when `reached` bytes were sent before.
fn resume<T: PartialEq>(text: &[T], reference: &[T], reached: usize) -> Option<usize> {
    let banner = text
        .iter()
        .zip(reference)
        .take_while(|(a, b)| a == b)
        .count();
    if banner == text.len() && banner >= reached {
        return Some(banner);
    }
    // The shortest banner that fits leaves the most to be new.
    let (mut best, least_rest) = (None, text.len() - banner.min(reached));
    for end in (least_rest..=reference.len().min(reached + text.len())).rev() {
        let wanted = best.map_or(least_rest, |(rest, _)| rest + 1);
        if wanted > text.len().min(end) {
            break;
        }
        let backwards = text.iter().rev().zip(reference[..end].iter().rev());
        let rest = backwards.take_while(|(a, b)| a == b).count();
        if rest >= wanted && end - rest <= reached {
            best = Some((rest, end));
        }
    }
    best.map(|(_, end)| end)
}

#[cfg(test)]
mod tests {
    fn repeats(boots: &[&str], reference: &str) -> bool {
        let boots: Vec<_> = boots.iter().map(|text| text.as_bytes().to_vec()).collect();
        super::only_repeats(&boots, reference.as_bytes())
    }

    #[test]
    fn a_boot_may_start_over_or_resume_earlier_or_greet_first() {
        assert!(repeats(&["hi 1 2", "hi 1 2 3"], "hi 1 2 3"));
        assert!(repeats(&["hi 1 2", "2 3"], "hi 1 2 3"));
        assert!(repeats(&["hi 1 2", "hi 2 3"], "hi 1 2 3"));
        assert!(repeats(&["hi 1 2 3", "hi "], "hi 1 2 3"));
    }

    #[test]
    fn a_long_text_that_goes_wrong_at_its_end_is_no_repeat() {
        let table: String = (0..100_000).map(|n| format!("{n}\n")).collect();
        assert!(!repeats(
            &[&table, &format!("{table}sum 2")],
            &format!("{table}sum 1")
        ));
    }

    #[test]
    fn a_boot_ends_where_its_shortest_banner_and_latest_start_put_it() {
        let texts = |longest| {
            (0..=longest).flat_map(|length| {
                (0..1u32 << length)
                    .map(move |bits| Vec::from_iter((0..length).map(|n| bits >> n & 1)))
            })
        };
        for (text, reference) in texts(5).flat_map(|a| texts(6).map(move |b| (a.clone(), b))) {
            for reached in (0..=reference.len()).filter(|_| !reference.starts_with(&text)) {
                let banners =
                    (0..=reached.min(text.len())).filter(|&n| text[..n] == reference[..n]);
                let mut ends = banners.filter_map(|banner| {
                    let fits = |&start: &usize| reference[start..].starts_with(&text[banner..]);
                    Some((0..=reached).rfind(fits)? + text.len() - banner)
                });
                assert_eq!(super::resume(&text, &reference, reached), ends.next());
            }
        }
    }

    #[test]
    fn text_that_is_skipped_invented_or_unfinished_is_no_repeat() {
        assert!(!repeats(&["hi 1", "3"], "hi 1 2 3"));
        assert!(!repeats(&["hi 1", " 2 4"], "hi 1 2 3"));
        assert!(!repeats(&["hi 1", "1 2"], "hi 1 2 3"));
        assert!(!repeats(&["hi 1 2 3", "x"], "hi 1 2 3"));
    }
}
