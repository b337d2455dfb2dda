//! Rows that know their own columns, so that a struct, its Arrow schema and its documentation cannot drift apart.

use super::time::Time;

/// The type of a column.
#[derive(Debug, Clone, Copy)]
pub enum Type {
    Text,
    Integer,
    Float,
    Boolean,
    Time,
    List(&'static Type),
    Struct(&'static [Column]),
}

#[derive(Debug, Clone, Copy)]
pub struct Column {
    pub name: &'static str,
    pub kind: Type,
    /// The field's doc comment.
    pub description: &'static str,
}

/// A Rust type that a column can hold.
pub trait Typed {
    const TYPE: Type;
}

/// A struct defined with [`record!`].
pub trait Record: serde::Serialize {
    const DESCRIPTION: &'static str;
    const COLUMNS: &'static [Column];
}

macro_rules! typed {
    ($($rust:ty => $kind:ident),*) => { $(impl Typed for $rust { const TYPE: Type = Type::$kind; })* };
}
typed!(String => Text, i64 => Integer, f64 => Float, bool => Boolean, Time => Time);

impl<T: Typed> Typed for Option<T> {
    const TYPE: Type = T::TYPE;
}

impl<T: Typed> Typed for Vec<T> {
    const TYPE: Type = Type::List(&T::TYPE);
}

/// Defines row structs. The doc comments become the descriptions of the table and its columns.
macro_rules! record {
    ($($(#[doc = $doc:literal])+ $name:ident { $($(#[doc = $field_doc:literal])+ $field:ident: $kind:ty,)* })*) => {$(
        $(#[doc = $doc])+
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        pub struct $name { $($(#[doc = $field_doc])+ pub $field: $kind,)* }

        impl $crate::model::record::Record for $name {
            const DESCRIPTION: &'static str = concat!($($doc),+).trim_ascii();
            const COLUMNS: &'static [$crate::model::record::Column] = &[$($crate::model::record::Column {
                name: stringify!($field),
                kind: <$kind as $crate::model::record::Typed>::TYPE,
                description: concat!($($field_doc),+).trim_ascii(),
            }),*];
        }

        impl $crate::model::record::Typed for $name {
            const TYPE: $crate::model::record::Type =
                $crate::model::record::Type::Struct(<Self as $crate::model::record::Record>::COLUMNS);
        }
    )*};
}
pub(crate) use record;

impl Column {
    /// The name without the mark that Rust needs for the keyword `type`.
    pub fn sql_name(&self) -> &'static str {
        self.name.trim_start_matches("r#")
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Text => out.write_str("text"),
            Self::Integer => out.write_str("integer"),
            Self::Float => out.write_str("number"),
            Self::Boolean => out.write_str("boolean"),
            Self::Time => out.write_str("time"),
            Self::List(item) => write!(out, "list of {item}"),
            Self::Struct(_) => out.write_str("object"),
        }
    }
}
