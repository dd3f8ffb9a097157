//! What a command found.

use crate::{Error, Format};
use brownout_report::{Subject, json};
use brownout_study::Standing;
use serde::Serialize;
use serde_json::Value;
use std::fmt;

/// What a command found, ready to be shown in any of its formats.
pub struct Report {
    answer: Box<dyn Answer>,
    /// The error of writing another file, such as a baseline. It is raised after the report is shown.
    write_error: Option<Error>,
}

/// The outcome of a command, as its exit status gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// It ran and nothing is wrong, whatever the firmware's own exit code.
    Ok,
    /// An anomaly, a result unlike the continuous run's, a fault, or no progress.
    Finding,
    /// No verdict: nothing wrong was found, but something was left out, or a limit was reached.
    Inconclusive,
}

/// The result of one command.
pub(crate) trait Answer: Send + Sync {
    fn standing(&self) -> Standing;

    /// The whole JSON document.
    fn json(&self) -> Value;

    /// Any other format that the command has. Text is in colour.
    fn render(&self, format: Format) -> Option<String>;

    /// The firmware that the command has made.
    fn elf(&self) -> Option<Vec<u8>> {
        None
    }

    /// Removes what was kept for resuming after an interruption, such as `compare`'s journal.
    fn delivered(&self) {}
}

/// The answer of most commands: a result that is its own JSON, with its other formats.
struct About<T, R> {
    subject: Subject,
    standing: Standing,
    result: T,
    render: R,
}

impl<T, R> Answer for About<T, R>
where
    T: Serialize + Send + Sync,
    R: Fn(&T, &Subject, Format) -> Option<String> + Send + Sync,
{
    fn standing(&self) -> Standing {
        self.standing
    }

    fn json(&self) -> Value {
        json::about(&self.subject, self.standing, &self.result)
    }

    fn render(&self, format: Format) -> Option<String> {
        (self.render)(&self.result, &self.subject, format)
    }
}

/// The answer of a command that takes no firmware.
struct Fixed {
    json: Value,
    renderings: Vec<(Format, String)>,
}

impl Answer for Fixed {
    fn standing(&self) -> Standing {
        Standing::Sound
    }

    fn json(&self) -> Value {
        self.json.clone()
    }

    fn render(&self, format: Format) -> Option<String> {
        let found = self.renderings.iter().find(|(other, _)| *other == format);
        found.map(|(_, text)| text.clone())
    }
}

impl Report {
    /// A report that is about no firmware, given in each of its formats.
    pub(crate) fn fixed(json: Value, renderings: impl Into<Vec<(Format, String)>>) -> Self {
        let renderings = renderings.into();
        Self::new(Fixed { json, renderings })
    }

    /// A `result` about one firmware, which `render` gives in any format but JSON.
    pub(crate) fn about<T: Serialize + Send + Sync + 'static>(
        subject: Subject,
        standing: Standing,
        result: T,
        render: impl Fn(&T, &Subject, Format) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        Self::new(About {
            subject,
            standing,
            result,
            render,
        })
    }

    pub(crate) fn new(answer: impl Answer + 'static) -> Self {
        Self {
            answer: Box::new(answer),
            write_error: None,
        }
    }

    /// Keeps the error of writing a file beside the report, for when the report has been shown.
    pub(crate) fn after_writing(self, written: Result<(), Error>) -> Self {
        Self {
            write_error: written.err(),
            ..self
        }
    }

    /// The report, or the error that [`Self::after_writing`] has kept.
    pub(crate) fn if_all_written(mut self) -> Result<Self, Error> {
        self.write_error.take().map_or(Ok(self), Err)
    }

    /// Says that the report has reached the user, so that what was kept for resuming can go.
    pub(crate) fn delivered(&self) {
        self.answer.delivered();
    }

    /// Whether something is wrong.
    pub fn status(&self) -> Status {
        match self.answer.standing() {
            Standing::Sound => Status::Ok,
            Standing::Finding => Status::Finding,
            Standing::Undecided => Status::Inconclusive,
        }
    }

    /// The object that `--format json` prints.
    pub fn to_json(&self) -> Value {
        self.answer.json()
    }

    /// What `--format` prints, with no colour.
    ///
    /// # Errors
    /// If the command does not have that format.
    pub fn render(&self, format: Format) -> Result<String, Error> {
        let rendered = self.render_in_colour(format)?;
        Ok(match format {
            Format::Text => anstream::adapter::strip_str(&rendered).to_string(),
            _ => rendered,
        })
    }

    /// What `--output` writes to a file.
    ///
    /// # Errors
    /// If the command does not have that format.
    pub fn to_bytes(&self, format: Format) -> Result<Vec<u8>, Error> {
        let elf = (format == Format::Elf).then(|| self.answer.elf()).flatten();
        elf.map_or_else(|| self.render(format).map(String::into_bytes), Ok)
    }

    pub(crate) fn render_in_colour(&self, format: Format) -> Result<String, Error> {
        let rendered = match format {
            Format::Json => Some(json::text(&self.answer.json())),
            _ => self.answer.render(format),
        };
        rendered.ok_or_else(|| Error::new(format!("this report cannot be written as {format}")))
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Report")
            .field("status", &self.status())
            .finish_non_exhaustive()
    }
}

impl Status {
    /// The exit status of the command: 0, 1 or 3. An [`Error`] is 2.
    pub fn code(self) -> u8 {
        match self {
            Self::Ok => 0,
            Self::Finding => 1,
            Self::Inconclusive => 3,
        }
    }
}
