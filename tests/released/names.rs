//! Every name that a script can rely on is a line of `names.txt`, to which lines are only added.

use crate::invocation::{brownout, json, root};
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;

/// The indented lines of a part of `--help`, or of all of it.
fn rows(help: &str) -> impl Iterator<Item = &str> {
    help.lines().filter_map(|line| line.strip_prefix("  "))
}

fn flags(names: &mut BTreeSet<String>) {
    let help = brownout("--help").stdout;
    let commands = help.split("\n\n").find(|part| part.starts_with("Commands"));
    for command in rows(commands.unwrap()).filter_map(|row| row.split(' ').next()) {
        let help = brownout(&format!("help {command}")).exits(0).stdout;
        // A description that wraps is indented further.
        let options = rows(&help).filter(|row| row.starts_with('-') || row.starts_with("    --"));
        for row in options {
            let words = row.split_whitespace();
            for flag in words.take_while(|word| word.starts_with('-')) {
                let flag = flag.split([',', '[']).next().unwrap();
                names.insert(format!("flag {command} {flag}"));
            }
        }
    }
}

fn built_in(names: &mut BTreeSet<String>) {
    for kind in ["devices", "strategies", "examples", "templates"] {
        for entry in json(&format!("list {kind}"))[kind].as_array().unwrap() {
            names.insert(format!("{kind} {}", entry["name"].as_str().unwrap()));
        }
    }
}

/// A walk through a JSON Schema.
struct Fields<'a> {
    root: &'a Value,
    /// The definitions that it is in. A location holds locations.
    within: Vec<&'a str>,
    names: &'a mut BTreeSet<String>,
}

impl<'a> Fields<'a> {
    /// Adds each type or value that `schema` allows at `place`, and the same for what it holds.
    fn walk(&mut self, schema: &'a Value, place: &str) {
        let all = |key| match &schema[key] {
            Value::Null => vec![],
            Value::Array(values) => values.iter().collect(),
            value => vec![value],
        };
        let values = [all("const"), all("enum")].concat();
        for value in &values {
            self.names.insert(format!("{place} = {value}"));
        }
        for kind in all("type").into_iter().filter_map(Value::as_str) {
            if values.is_empty() && !["object", "null"].contains(&kind) {
                self.names.insert(format!("{place} {kind}"));
            }
        }
        if let Some(path) = schema["$ref"]
            .as_str()
            .filter(|path| !self.within.contains(path))
        {
            self.within.push(path);
            self.walk(self.root.pointer(&path[1..]).unwrap(), place);
            self.within.pop();
        }
        let steps = [
            ("oneOf", ""),
            ("anyOf", ""),
            ("allOf", ""),
            ("items", "[]"),
            ("prefixItems", "[]"),
            ("additionalProperties", ".*"),
        ];
        for (key, step) in steps {
            for inner in all(key) {
                self.walk(inner, &format!("{place}{step}"));
            }
        }
        for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
            self.walk(inner, &format!("{place}.{key}"));
        }
    }
}

#[test]
fn no_flag_key_field_or_built_in_name_is_lost_and_each_new_one_is_recorded() {
    let mut names = BTreeSet::new();
    flags(&mut names);
    built_in(&mut names);
    for of in
        "config device strategy baseline run check compare analyze size repair instrument list"
            .split(' ')
    {
        let schema = json(&format!("schema {of}"));
        let mut fields = Fields {
            root: &schema,
            within: vec![],
            names: &mut names,
        };
        fields.walk(&schema, of);
    }
    let promised = std::fs::read_to_string(root().join("tests/released/names.txt")).unwrap();
    let promised: BTreeSet<_> = promised.lines().map(String::from).collect();
    let lost: Vec<_> = promised.difference(&names).collect();
    assert!(lost.is_empty(), "scripts rely on {lost:#?}");

    let fresh = Path::new(env!("CARGO_TARGET_TMPDIR")).join("names.txt");
    let lines: String = names.iter().map(|name| format!("{name}\n")).collect();
    std::fs::write(&fresh, lines).unwrap();
    let new: Vec<_> = names.difference(&promised).collect();
    assert!(
        new.is_empty(),
        "to promise {new:#?}, copy {} to tests/released",
        fresh.display()
    );
}
