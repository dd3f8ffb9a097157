//! Help with a name that is nearly right.

/// The Jaro-Winkler similarity from which a name is taken for a typo.
const CLOSE: f64 = 0.8;

/// `name` as built-in names are spelled: in lower case, and without the `msp430` that a compiler's
/// `-mmcu` option puts before a part.
pub(crate) fn canonical(name: &str) -> String {
    name.to_lowercase().trim_start_matches("msp430").to_owned()
}

/// `did you mean ...?`, with the closest of `known`, if one is close.
pub(crate) fn nearest(name: &str, known: &[&str]) -> Option<String> {
    let name = canonical(name);
    let similarity = |known: &str| strsim::jaro_winkler(&name, known);
    let close = known.iter().filter(|known| similarity(known) >= CLOSE);
    // The similarity favours shared letters in any order, which suits words but not part numbers.
    let best = close.min_by(|a, b| {
        let [ours, theirs] = [a, b].map(|known| strsim::osa_distance(&name, known));
        ours.cmp(&theirs)
            .then(similarity(b).total_cmp(&similarity(a)))
    })?;
    Some(format!("did you mean `{best}`?"))
}

/// Says that `name` is no `kind` of thing, and what is.
pub(crate) fn unknown(kind: &str, name: &str, known: &[&str]) -> String {
    let advice =
        nearest(name, known).unwrap_or_else(|| format!("choose from {}", known.join(", ")));
    format!("there is no {kind} `{}`; {advice}", name.escape_debug())
}
