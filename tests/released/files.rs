//! What users stored with a release. Each release has a folder here, which is never edited.
//!
//! `COMMAND-NAME.toml` is a config, and `COMMAND-NAME.json` the result that the release gave for it.
//! Figures are not compared, since a later release may correct them.

use crate::invocation::{Finished, command, root};
use crate::scratch::Scratch;
use serde_json::Value;
use std::fs;
use std::mem::discriminant;
use std::path::{Path, PathBuf};

struct Saved {
    folder: PathBuf,
    name: String,
    result: Value,
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().path())
}

fn saved() -> Vec<Saved> {
    let releases = entries(&root().join("tests/released")).filter(|path| path.is_dir());
    let saved: Vec<_> = releases
        .flat_map(|release| entries(&release))
        .filter_map(|path| {
            let name = path.file_name()?.to_str()?.strip_suffix(".json")?;
            name.contains('-').then(|| Saved {
                folder: path.parent().unwrap().to_owned(),
                name: name.to_owned(),
                result: serde_json::from_slice(&fs::read(&path).unwrap()).unwrap(),
            })
        })
        .collect();
    assert!(saved.len() >= 8);
    saved
}

impl Saved {
    fn command(&self) -> &str {
        self.name.split('-').next().unwrap()
    }

    fn again(&self) -> Value {
        let mut line = format!("{} --config {}.toml", self.command(), self.name);
        // The upgrade step of CHANGELOG.md: the default depth was 1.
        if self.command() == "check" && self.result["config"]["depth"] == 1 {
            line += " --depth 1";
        }
        Finished::of(command(&format!("{line} --format json")).current_dir(&self.folder)).json()
    }
}

/// The places in `old` that `new` lacks, or where it has another type.
fn lost(old: &Value, new: Option<&Value>, place: &str) -> Vec<String> {
    match (old, new) {
        (Value::Object(old), Some(Value::Object(new))) => (old.iter())
            .flat_map(|(key, old)| lost(old, new.get(key), &format!("{place}.{key}")))
            .collect(),
        // Notes are prose, and come and go.
        (Value::Array(_), Some(Value::Array(_))) if place.ends_with(".notes") => vec![],
        (Value::Array(old), Some(Value::Array(new))) => (old.first().into_iter())
            .flat_map(|old| lost(old, new.first(), &format!("{place}[0]")))
            .collect(),
        (_, Some(new)) if old.is_null() || discriminant(old) == discriminant(new) => vec![],
        _ => vec![place.to_owned()],
    }
}

#[test]
fn a_saved_config_means_the_same_and_its_result_has_every_field_that_it_had() {
    for saved in saved() {
        let (old, new) = (&saved.result, saved.again());
        assert_eq!(lost(old, Some(&new), &saved.name), [""; 0]);
        for field in ["schema", "status", "verdict", "outcome", "exit_code"] {
            assert_eq!(old[field], new[field], "{}: {field}", saved.name);
        }
        for (key, value) in old["config"].as_object().unwrap() {
            assert_eq!(value, &new["config"][key], "{}: {key}", saved.name);
        }
    }
}

#[test]
fn the_config_in_a_saved_result_runs_as_the_file_did() {
    for saved in saved() {
        let mut options = saved.result["config"].as_object().unwrap().clone();
        brownout::Config::from_json(&saved.result["config"]).unwrap();
        options.retain(|_, value| !value.is_null());
        let mut folder = Scratch::new().with("echo.toml", toml::to_string(&options).unwrap());
        for path in entries(&saved.folder) {
            let name = path.file_name().unwrap().to_str().unwrap();
            folder = folder.with(name, fs::read(&path).unwrap());
        }
        let line = format!("{} --config echo.toml --format json", saved.command());
        let (mut echoed, mut original) = (folder.brownout(&line).json(), saved.again());
        // The echo names the device that was guessed.
        for result in [&mut echoed, &mut original] {
            result["device"].take();
        }
        assert_eq!(echoed, original, "{}", saved.name);
    }
}

#[test]
fn a_saved_anomaly_still_replays() {
    let mut replays = 0;
    for saved in saved() {
        for anomaly in saved.result["anomalies"].as_array().into_iter().flatten() {
            let options: Vec<String> = serde_json::from_value(anomaly["replay"].clone()).unwrap();
            let mut run = command(&format!("run --config {}.toml --format json", saved.name));
            let run = Finished::of(run.args(options).current_dir(&saved.folder)).exits(1);
            assert_eq!(run.json()["anomalies"][0]["kind"], anomaly["kind"]);
            replays += 1;
        }
    }
    assert!(replays >= 3);
}
