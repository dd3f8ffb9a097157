//! `schema`: JSON Schemas of the files that users write and of the results that they keep.

use crate::command::Command;
use crate::commands;
use crate::config::{self, Group, Key, One, Spelling};
use crate::{Config, Error, Format, Report};
use brownout_check::{Baseline, CheckResult};
use brownout_device::DeviceFile;
use brownout_report::json::{Heading, Stamp, Summary, TableHeading};
use brownout_runtime::Strategy;
use brownout_study::analyze::AnalyzeResult;
use brownout_study::compare::CompareResult;
use brownout_study::{RunResult, SizeResult};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use std::io::Write;

pub(crate) const OF: Key<One> = Key::text("schema",
    "WHAT",
    "A file: config, device, strategy or baseline. A result: run, check, compare, analyze, size or repair",
)
.spelled(Spelling::Positional);

pub(super) const COMMAND: Command = Command {
    name: "schema",
    about: "The JSON Schema of a config or a result, for editors and validators",
    examples: &[
        "brownout schema config -o brownout.schema.json",
        "brownout schema check",
    ],
    groups: &[&[&Group {
        heading: "Schema",
        keys: &[&OF],
    }]],
    formats: &[Format::Json],
    execute,
};

type Make = fn() -> Schema;

pub(crate) const SCHEMAS: &[(&str, Make)] = &[
    ("config", || config::schema::schema(commands::keys())),
    ("device", file::<DeviceFile>),
    ("strategy", file::<Strategy>),
    ("baseline", file::<Baseline>),
    ("run", result::<Heading, RunResult>),
    ("check", result::<Heading, CheckResult>),
    ("compare", result::<TableHeading, CompareResult>),
    ("analyze", result::<Heading, AnalyzeResult>),
    ("size", result::<Heading, SizeResult>),
    ("repair", result::<Heading, brownout_repair::RepairResult>),
];

fn execute(config: &Config, _: &mut dyn Write) -> Result<Report, Error> {
    let (name, make) = config.choice(&OF, "schema of", SCHEMAS)?;
    let mut schema = make();
    schema.insert("title".into(), format!("brownout {name}").into());
    Ok(Report::fixed(schema.to_value(), None))
}

fn file<T: JsonSchema>() -> Schema {
    let settings = SchemaSettings::draft2020_12().for_deserialize();
    settings.into_generator().into_root_schema_for::<T>()
}

/// It allows other fields, since a later release may add some.
fn result<H: JsonSchema, T: JsonSchema>() -> Schema {
    /// What `--format json` prints.
    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only its shape is used")]
    struct Document<H, T> {
        #[serde(flatten)]
        stamp: Stamp,
        #[serde(flatten)]
        summary: Summary,
        #[serde(flatten)]
        heading: H,
        #[serde(flatten)]
        result: T,
    }

    let settings = SchemaSettings::draft2020_12().for_serialize();
    let open = |schema: &mut Schema| {
        if schema.get("additionalProperties") == Some(&false.into()) {
            schema.remove("additionalProperties");
        }
    };
    let settings = settings.with_transform(RecursiveTransform(open));
    settings
        .into_generator()
        .into_root_schema_for::<Document<H, T>>()
}
