//! `schema`: JSON Schemas of the files that users write and of the results that they keep.

use crate::command::Command;
use crate::commands;
use crate::config::{self, Group, Key, One, Spelling};
use crate::{Config, Error, Format, Report};
use brownout_check::{Baseline, CheckResult};
use brownout_device::DeviceFile;
use brownout_report::instrument::InstrumentResult;
use brownout_report::json::{Heading, Stamp, Summary, TableHeading};
use brownout_report::list::Listing;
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
    "A file: config, device, strategy or baseline. A result: run, check, compare, analyze, size, repair, instrument or list",
)
.spelled(Spelling::Positional);

pub(super) const COMMAND: Command = Command {
    name: "schema",
    about: "Print the JSON Schema of a config or a result, for editors and validators",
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
    ("run", output::<Document<Heading, RunResult>>),
    ("check", output::<Document<Heading, CheckResult>>),
    ("compare", output::<Document<TableHeading, CompareResult>>),
    ("analyze", output::<Document<Heading, AnalyzeResult>>),
    ("size", output::<Document<Heading, SizeResult>>),
    (
        "repair",
        output::<Document<Heading, brownout_repair::RepairResult>>,
    ),
    ("instrument", output::<Document<Heading, InstrumentResult>>),
    ("list", output::<ListDocument>),
];

fn execute(config: &Config, _: &mut dyn Write) -> Result<Report, Error> {
    let (name, make) = config.choice(&OF, "schema of", SCHEMAS)?;
    let mut schema = make();
    schema.insert("title".into(), format!("brownout {name}").into());
    Ok(Report::fixed(schema.to_value(), []))
}

/// The schema of a file that brownout reads.
fn file<T: JsonSchema>() -> Schema {
    let settings = SchemaSettings::draft2020_12().for_deserialize();
    settings.into_generator().into_root_schema_for::<T>()
}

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

/// What `list --format json` prints.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its shape is used")]
struct ListDocument {
    #[serde(flatten)]
    stamp: Stamp,
    #[serde(flatten)]
    listing: Listing,
}

/// The schema of what brownout prints. It allows other fields, since a later release may add some.
fn output<T: JsonSchema>() -> Schema {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let open = |schema: &mut Schema| {
        if schema.get("additionalProperties") == Some(&false.into()) {
            schema.remove("additionalProperties");
        }
    };
    let settings = settings.with_transform(RecursiveTransform(open));
    settings.into_generator().into_root_schema_for::<T>()
}
