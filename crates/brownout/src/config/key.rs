//! An option's one declaration, which serves the command line, config files, Python and reports.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use std::marker::PhantomData;

/// An option: `--name` on the command line, `name` in a config.
///
/// `V` is [`One`], [`Many`], [`Switch`] or [`Tables`]. It fixes which of `Config`'s methods reads the
/// option, and the type that comes back.
pub(crate) struct Key<V: ?Sized> {
    pub name: &'static str,
    pub shape: Shape,
    /// What stands for the value in `--help`.
    pub placeholder: &'static str,
    pub help: &'static str,
    /// The value when none is given, as it would be typed.
    pub default: Option<&'static str>,
    pub spelling: Spelling,
    /// Whether a report lists it as part of its configuration.
    pub is_echoed: bool,
    /// The JSON Schema of its nested tables, if it has any.
    pub table_schema: Option<fn(&mut SchemaGenerator) -> Schema>,
    _value: V,
}

/// A key of any type, for code that does not parse its value. Every `&Key<V>` coerces to this.
pub(crate) type AnyKey = Key<dyn Sync>;

/// At most one value, parsed as a `T`.
pub(crate) struct One<T = String>(PhantomData<fn() -> T>);

/// Any number of values, each parsed as a `T`.
pub(crate) struct Many<T = String>(PhantomData<fn() -> T>);

/// On or off.
pub(crate) struct Switch;

/// Nested tables, deserialized as a `T`.
pub(crate) struct Tables<T>(PhantomData<fn() -> T>);

/// How the value of an option is written.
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
    pub keys: &'static [&'static AnyKey],
}

impl<T> Key<One<T>> {
    pub(crate) const fn text(
        name: &'static str,
        placeholder: &'static str,
        help: &'static str,
    ) -> Self {
        Self::new(name, Shape::Text, placeholder, help, One(PhantomData))
    }

    /// An option whose value is a whole number, and so appears as a number in JSON.
    pub(crate) const fn count(
        name: &'static str,
        placeholder: &'static str,
        help: &'static str,
    ) -> Self {
        Self::new(name, Shape::Count, placeholder, help, One(PhantomData))
    }

    /// The same option, for a command that takes it any number of times.
    pub(crate) const fn repeatable(self) -> Key<Many> {
        Key::list(self.name, self.placeholder, self.help).spelled(self.spelling)
    }
}

impl<T> Key<Many<T>> {
    pub(crate) const fn list(
        name: &'static str,
        placeholder: &'static str,
        help: &'static str,
    ) -> Self {
        Self::new(name, Shape::List, placeholder, help, Many(PhantomData))
    }
}

impl Key<Switch> {
    pub(crate) const fn switch(name: &'static str, help: &'static str) -> Self {
        Self::new(name, Shape::Switch, "BOOL", help, Switch)
    }
}

impl<T: JsonSchema> Key<Tables<T>> {
    pub(crate) const fn tables(name: &'static str, help: &'static str) -> Self {
        let mut key = Self::new(name, Shape::Table, "", help, Tables(PhantomData));
        key.table_schema = Some(SchemaGenerator::subschema_for::<Option<T>>);
        key
    }
}

impl<V> Key<V> {
    const fn new(
        name: &'static str,
        shape: Shape,
        placeholder: &'static str,
        help: &'static str,
        value: V,
    ) -> Self {
        Self {
            name,
            shape,
            placeholder,
            help,
            default: None,
            spelling: Spelling::Long,
            is_echoed: true,
            table_schema: None,
            _value: value,
        }
    }

    pub(crate) const fn default(mut self, value: &'static str) -> Self {
        self.default = Some(value);
        self
    }

    pub(crate) const fn spelled(mut self, spelling: Spelling) -> Self {
        self.spelling = spelling;
        self
    }

    /// The same option, for a command in which it means something slightly different.
    pub(crate) const fn with_help(mut self, help: &'static str) -> Self {
        self.help = help;
        self
    }

    /// Leaves the option out of reports, because it must not change a byte of them.
    pub(crate) const fn not_echoed(mut self) -> Self {
        self.is_echoed = false;
        self
    }
}

impl<V: ?Sized> Key<V> {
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

/// Every key of `groups`. Of two with the same name, only the first is given.
pub(crate) fn keys<'a>(groups: &'a [&Group]) -> impl Iterator<Item = &'static AnyKey> + 'a {
    let mut seen = std::collections::BTreeSet::new();
    let all = groups.iter().flat_map(|group| group.keys.iter().copied());
    all.filter(move |key| seen.insert(key.name))
}
