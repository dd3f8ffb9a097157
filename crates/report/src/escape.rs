//! Keeps the user's and the firmware's text from acting on a terminal.

/// Whether a terminal might act on `character`, or reorder the line, instead of showing it.
pub(crate) fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` on one line, with each control character spelled as an escape sequence.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' | '\r' | '\t' => shown.extend(character.escape_default()),
            _ if character.is_ascii_control() => shown += &format!("\\x{:02x}", character as u8),
            _ if is_control(character) => shown.extend(character.escape_unicode()),
            _ => shown.push(character),
        }
    }
    shown
}

/// The first `limit` characters of `text`, and how many were left out.
pub(crate) fn abridged(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => {
            let (kept, rest) = text.split_at(end);
            format!("{kept}... ({} more characters)", rest.chars().count())
        }
        None => text.to_owned(),
    }
}

/// The user's `text`, in at most `limit` characters. Both ends of a name tell more than its middle.
pub fn shortened(text: &str, limit: usize) -> String {
    let mut characters: Vec<_> = printable(text).chars().collect();
    if characters.len() > limit {
        characters.splice(limit / 2..characters.len() - (limit - 1) / 2, ['…']);
    }
    characters.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_and_direction_marks_are_spelled_out() {
        let shown = printable("\x1b[2J\u{9b}1m\u{202e}é\r\n\x7f");
        assert_eq!(shown, r"\x1b[2J\u{9b}1m\u{202e}é\r\n\x7f");
    }

    #[test]
    fn abridging_counts_characters_and_not_bytes() {
        assert_eq!(abridged("ééééé", 2), "éé... (3 more characters)");
        assert_eq!(abridged("éé", 2), "éé");
    }
}
