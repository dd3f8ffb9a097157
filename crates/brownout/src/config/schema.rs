//! The JSON Schema of a config file.

use super::key::{AnyKey, Shape};
use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};

/// The schema has each key and the type of its value. Only the command can tell whether a value is valid.
pub(crate) fn schema(keys: impl Iterator<Item = &'static AnyKey>) -> Schema {
    let keys: Vec<_> = keys.collect();
    let mut generator = SchemaSettings::draft2020_12().into_generator();
    let (mut properties, mut other_spellings) = (Map::new(), Map::new());
    for key in &keys {
        if properties.contains_key(key.name) {
            continue;
        }
        let mut namesakes = keys.iter().filter(|other| other.name == key.name);
        let takes_many = namesakes.any(|other| other.shape == Shape::List);
        let mut property = value(key, takes_many, &mut generator);
        property["description"] = key.described().into();
        properties.insert(key.name.into(), property);
        if key.name.contains('-') {
            other_spellings.insert(
                format!("^{}$", key.name.replace('-', "[-_]")),
                json!({ "$ref": format!("#/properties/{}", key.name) }),
            );
        }
    }
    json_schema!({
        "$schema": generator.settings().meta_schema,
        "description": "The options of every command, under the names of their flags.",
        "type": "object",
        "properties": properties,
        "patternProperties": other_spellings,
        "additionalProperties": false,
        "$defs": generator.definitions(),
    })
}

/// A null, which only JSON has, leaves an option unset.
fn value(key: &AnyKey, takes_many: bool, generator: &mut SchemaGenerator) -> Value {
    let one = json!({ "type": ["string", "number"] });
    if let Some(schema) = key.table_schema {
        return json!(schema(generator));
    }
    match (key.name, key.shape) {
        ("sweep", _) => json!({ "type": ["string", "array", "object", "null"], "items": one }),
        (_, Shape::Switch) => json!({ "type": ["boolean", "null"] }),
        _ if takes_many => json!({ "type": ["string", "number", "array", "null"], "items": one }),
        _ => json!({ "type": ["string", "number", "null"] }),
    }
}
