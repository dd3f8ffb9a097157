//! An option's one declaration, which serves the command line, config files and reports.

/// An option: `--name` on the command line, `name` in a config.
pub(crate) struct Key {
    pub name: &'static str,
    pub shape: Shape,
    /// What stands for the value in `--help`.
    pub placeholder: &'static str,
    pub help: &'static str,
    /// The value when none is given, as it would be typed.
    pub default: Option<&'static str>,
    pub spelling: Spelling,
    /// Whether a report repeats it.
    pub is_echoed: bool,
}

/// What kind of value an option has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    /// On or off.
    Switch,
    /// One whole number.
    Count,
    /// One value of any other kind.
    Text,
    /// Any number of values: a repeated flag, or an array.
    List,
    /// Nested tables, which only a config can hold.
    Table,
}

/// How an option is written on the command line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spelling {
    Long,
    LongOrShort(char),
    Positional,
}

/// Options that belong together, under one heading of `--help`.
pub(crate) struct Group {
    pub heading: &'static str,
    pub keys: &'static [&'static Key],
}

impl Key {
    pub(crate) const fn new(
        name: &'static str,
        shape: Shape,
        placeholder: &'static str,
        help: &'static str,
    ) -> Self {
        Self {
            name,
            shape,
            placeholder,
            help,
            default: None,
            spelling: Spelling::Long,
            is_echoed: true,
        }
    }

    pub(crate) const fn switch(name: &'static str, help: &'static str) -> Self {
        Self::new(name, Shape::Switch, "BOOL", help)
    }

    pub(crate) const fn default(self, value: &'static str) -> Self {
        Self {
            default: Some(value),
            ..self
        }
    }

    pub(crate) const fn spelled(self, spelling: Spelling) -> Self {
        Self { spelling, ..self }
    }

    /// For an option that must not change a byte of the report.
    pub(crate) const fn incidental(self) -> Self {
        Self {
            is_echoed: false,
            ..self
        }
    }

    /// Its help, with its default.
    pub(crate) fn described(&self) -> String {
        let default = self.default.map(|value| format!(" [default: {value}]"));
        self.help.to_owned() + &default.unwrap_or_default()
    }

    /// What the command line calls it.
    pub(crate) fn flag(&self) -> String {
        match self.spelling {
            Spelling::Positional => self.placeholder.to_owned(),
            _ => format!("--{}", self.name),
        }
    }
}

/// Every key of `groups`. Of two with one name, the first counts.
pub(crate) fn keys<'a>(groups: &'a [&Group]) -> impl Iterator<Item = &'static Key> + 'a {
    let mut seen = std::collections::BTreeSet::new();
    let all = groups.iter().flat_map(|group| group.keys.iter().copied());
    all.filter(move |key| seen.insert(key.name))
}
