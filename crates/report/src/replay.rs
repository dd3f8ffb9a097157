//! The command that shows a finding again.

use crate::escape::is_control;

/// What the user asked for, as far as it bears on a run.
#[derive(Clone, Debug, Default)]
pub struct Replay {
    /// The firmware, as a path or `example:NAME`.
    pub firmware: String,
    /// Each flag, dashes included, with its value.
    pub options: Vec<(String, Option<String>)>,
}

/// The options to which a replay adds a value. For any other, its value replaces the user's.
const REPEATABLE: [&str; 3] = ["--until", "--until-value", "--watch"];

impl Replay {
    /// Removes the `--for` of a check, since each of its replays has an end of its own. If it `has_one`
    /// in a config file, which cannot be removed, a very long time overrides it.
    pub fn lift_time_limit(&mut self, has_one: bool) {
        let typed = self
            .options
            .extract_if(.., |(flag, _)| flag == "--for")
            .count();
        if has_one && typed == 0 {
            self.options.push(("--for".into(), Some("1000d".into())));
        }
    }

    /// A line to paste into a shell: the user's options, with `overrides` in place of those of the same name.
    pub(crate) fn command(&self, overrides: &[String]) -> String {
        let here = if self.firmware.starts_with('-') {
            "./"
        } else {
            ""
        };
        let mut words = vec![format!("{here}{}", self.firmware)];
        for (flag, value) in self
            .options
            .iter()
            .filter(|(flag, _)| !overrides.contains(flag) || REPEATABLE.contains(&flag.as_str()))
        {
            match value {
                Some(value) if value.starts_with('-') => words.push(format!("{flag}={value}")),
                _ => words.extend([flag].into_iter().chain(value).cloned()),
            }
        }
        let quoted: Vec<_> = words
            .iter()
            .chain(overrides)
            .map(|word| quote(word))
            .collect();
        format!("brownout run {}", quoted.join(" "))
    }
}

pub(crate) fn quote(word: &str) -> String {
    match shlex::try_quote(word) {
        // A comma means something to a shell only between braces.
        _ if !word.is_empty()
            && word
                .split(',')
                .all(|part| shlex::try_quote(part) == Ok(part.into())) =>
        {
            word.to_owned()
        }
        Ok(quoted) if !word.contains(is_control) => quoted.into_owned(),
        // Only dollar-single-quotes (POSIX.1-2024, 2.2.4) can spell a control character visibly.
        _ => format!("$'{}'", word.as_bytes().escape_ascii()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replay(firmware: &str, options: &[(&str, &str)]) -> String {
        let options = options
            .iter()
            .map(|&(flag, value)| (flag.into(), Some(value.into())));
        let replay = Replay {
            firmware: firmware.into(),
            options: options.collect(),
        };
        replay.command(&["--power".into(), "at:91".into()])
    }

    #[test]
    fn the_witness_replaces_the_supply_and_other_options_stay() {
        let command = replay("a.elf", &[("--power", "every:50"), ("--seed", "7")]);
        assert_eq!(command, "brownout run a.elf --seed 7 --power at:91");
    }

    #[test]
    fn words_that_a_shell_or_the_parser_would_act_on_are_protected() {
        let command = replay(
            "$(a b).elf",
            &[("--uart-input", "it's\n"), ("--until-output", "-1")],
        );
        let expected =
            r"brownout run '$(a b).elf' --uart-input $'it\'s\n' '--until-output=-1' --power at:91";
        assert_eq!(command, expected);
    }
}
