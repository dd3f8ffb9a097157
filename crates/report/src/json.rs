//! The JSON document that every command prints, and the fields that all have in common.

use crate::Subject;
use crate::escape::is_control;
use brownout_runtime::Strategy;
use brownout_study::Standing;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

const SCHEMA: u32 = 1;

/// What every document begins with.
#[derive(Serialize, JsonSchema)]
pub struct Stamp {
    /// Changes only when a field is removed or its meaning changes.
    #[schemars(extend("const" = SCHEMA))]
    schema: u32,
    /// The version of brownout.
    version: &'static str,
}

/// What every result has after its version.
#[derive(Serialize, JsonSchema)]
pub struct Summary {
    /// The result in a word, as the exit status gives it.
    pub status: Standing,
}

/// What a result about one firmware is about.
#[derive(Serialize, JsonSchema)]
pub struct Heading<'a> {
    firmware: FirmwareFile<'a>,
    device: DeviceChoice<'a>,
    /// The strategy's choices, as the options adjust them.
    strategy: &'a Strategy,
    /// Every option that bears on the result, under its key, with defaults and guesses filled in.
    config: &'a Map<String, Value>,
}

/// The firmware.
#[derive(Serialize, JsonSchema)]
struct FirmwareFile<'a> {
    /// A path, or `example:NAME`.
    path: &'a str,
    /// The file's SHA-256, in hexadecimal.
    hash: &'a str,
}

/// The part that it runs on.
#[derive(Serialize, JsonSchema)]
struct DeviceChoice<'a> {
    name: &'a str,
    /// Null if the device was given.
    guessed_because: Option<&'a str>,
}

/// What a comparison is about.
#[derive(Serialize, JsonSchema)]
pub struct TableHeading {
    /// Each firmware.
    pub firmware: Vec<Compared>,
    /// Each strategy's choices, by name.
    #[schemars(with = "std::collections::BTreeMap<String, Strategy>")]
    pub strategies: Map<String, Value>,
    /// Every option that bears on the result, under its key, with defaults filled in.
    pub config: Map<String, Value>,
}

/// One firmware of a comparison.
#[derive(PartialEq, Serialize, JsonSchema)]
pub struct Compared {
    /// A path, or `example:NAME`.
    pub path: String,
    /// The file's SHA-256, in hexadecimal.
    pub hash: String,
    /// The part that it runs on.
    pub device: String,
}

/// The [`Stamp`], then the fields of each of `parts` at the top level.
pub fn document(parts: impl IntoIterator<Item = Value>) -> Value {
    let mut document = json!(Stamp {
        schema: SCHEMA,
        version: env!("CARGO_PKG_VERSION")
    });
    for part in parts {
        let Value::Object(fields) = part else {
            unreachable!("results are objects")
        };
        for (key, value) in fields {
            document[key] = value;
        }
    }
    document
}

/// The document of a `result` about one firmware.
pub fn about(subject: &Subject, status: Standing, result: &impl Serialize) -> Value {
    let heading = Heading {
        firmware: FirmwareFile {
            path: &subject.firmware,
            hash: &subject.hash,
        },
        device: DeviceChoice {
            name: &subject.device,
            guessed_because: subject.guessed_because.as_deref(),
        },
        strategy: &subject.strategy,
        config: &subject.config,
    };
    document([json!(Summary { status }), json!(heading), json!(result)])
}

/// `document`, indented. JSON itself lets DEL and the C1 controls through; here they are escaped.
pub fn text(document: &Value) -> String {
    let mut text = String::new();
    for character in format!("{document:#}\n").chars() {
        if is_control(character) && character != '\n' {
            text += &format!("\\u{:04x}", u32::from(character));
        } else {
            text.push(character);
        }
    }
    text
}

/// What JSON calls `value`, so that text says the same.
pub(crate) fn name(value: impl Serialize) -> String {
    match json!(value) {
        Value::String(name) => name,
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_are_escaped_and_read_back_the_same() {
        let document = json!({ "output": "\x1b[0m\u{9b}\x7f\n" });
        let text = text(&document);
        assert!(text.contains(r"\u001b[0m\u009b\u007f\n"), "{text}");
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), document);
    }
}
