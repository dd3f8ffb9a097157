//! The `primaryLocationLineHash` of a SARIF result, by which GitHub follows an alert from commit to commit.
//!
//! It is the only fingerprint that GitHub's code scanning reads. GitHub's `upload-sarif` action works
//! out its own from the source (`fingerprints.ts` in github/codeql-action) and warns if the file has
//! another, so this is the same function of the source line.

use std::collections::HashMap;
use std::iter;

/// How many UTF-16 code units of the source, from the start of a line, go into its hash.
const WINDOW: usize = 100;

/// Hands out the fingerprints of one log, so that no two results of a rule in a file share one.
#[derive(Default)]
pub(super) struct Fingerprints {
    /// How often each has been asked for, under its rule and file.
    uses: HashMap<(String, String), usize>,
}

impl Fingerprints {
    /// The fingerprint of a result in `scope`, which names its rule and file.
    ///
    /// It is the hash of the source `line`. If there is no source, or an earlier result has taken that
    /// hash, it is made from the finding's `identity`, which also survives a rebuild.
    pub(super) fn next(
        &mut self,
        scope: &str,
        line: Option<(&str, u32)>,
        identity: &str,
    ) -> String {
        let mut occurrence = |hash: &str| {
            let uses = self
                .uses
                .entry((scope.to_owned(), hash.to_owned()))
                .or_default();
            *uses += 1;
            *uses
        };
        let of_line = line.and_then(|(source, number)| line_hash(source, number));
        of_line
            .filter(|hash| occurrence(hash) == 1)
            .unwrap_or_else(|| {
                let hash = format!("{:x}", polynomial(identity.encode_utf16()));
                format!("{hash}:{}", occurrence(&hash))
            })
    }
}

/// `HASH:N`, for the Nth line of `source` that has the same hash as line `number`.
fn line_hash(source: &str, number: u32) -> Option<String> {
    let source = source
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace([' ', '\t'], "");
    // The end of the file is marked, and zeros follow it.
    let units = Vec::from_iter(source.encode_utf16().chain([u16::MAX]).chain([0; WINDOW]));
    let after_line_ends = (1..)
        .zip(&units)
        .filter(|&(_, &unit)| unit == u16::from(b'\n'));
    let starts = iter::once(0).chain(after_line_ends.map(|(start, _)| start));
    let hashes = starts.map(|start| polynomial(units[start..start + WINDOW].iter().copied()));
    let hashes = Vec::from_iter(hashes.take(number as usize));
    let hash = hashes.get((number as usize).checked_sub(1)?)?;
    Some(format!(
        "{hash:x}:{}",
        hashes.iter().filter(|&other| other == hash).count()
    ))
}

fn polynomial(units: impl Iterator<Item = u16>) -> u64 {
    units.fold(0, |hash, unit| {
        hash.wrapping_mul(37).wrapping_add(unit.into())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected values are those in `fingerprints.test.ts` of github/codeql-action.
    #[test]
    fn line_hashes_are_those_of_githubs_upload_action() {
        let repeated = "Lorem ipsum dolor sit amet.\n".repeat(10);
        let mixed_line_ends = " hello; \t\nworld!!!\r\n\n\r  \t\tGreetings\r End\r\n";
        for (source, line, expected) in [
            ("", 1, "c129715d7a2bc9a3:1"),
            (" a\nb\n  \t\tc\n d", 3, "180aee12dab6264:1"),
            (mixed_line_ends, 5, "b3edc88f2938467e:1"),
            (&repeated, 6, "a7f2ff13bc495cf2:6"),
            (&repeated, 7, "a7f2ff1481e87703:1"),
        ] {
            assert_eq!(line_hash(source, line).as_deref(), Some(expected));
        }
        assert_eq!([line_hash("a\nb", 0), line_hash("a\nb", 3)], [None, None]);
    }

    #[test]
    fn results_on_one_line_or_with_no_source_have_fingerprints_of_their_own() {
        let (mut fingerprints, line) = (Fingerprints::default(), Some(("a = b = 1;", 1)));
        let all = [(line, "a"), (line, "b"), (None, "b"), (None, "c")];
        let all = all.map(|(line, identity)| fingerprints.next("data", line, identity));
        assert_eq!(std::collections::HashSet::from(all.clone()).len(), 4);
        assert_eq!(fingerprints.next("heap", line, "d"), all[0]);
    }
}
