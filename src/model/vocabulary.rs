//! Enums that are stored as words. A word is spelled the same in Rust, SQL and flags.

use std::fmt;
use std::str::FromStr;

use super::record::{Type, Typed};

/// Defines an enum whose variants are stored, printed and parsed as one word each.
macro_rules! vocabulary {
    ($case:tt, $(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident,)* }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantNames, strum::EnumMessage)]
        #[strum(serialize_all = $case, ascii_case_insensitive)]
        $(#[$meta])*
        pub enum $name { $($(#[$variant_meta])* $variant,)* }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.into())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $crate::model::parse_stored(&String::deserialize(deserializer)?)
            }
        }

        impl $crate::model::record::Typed for $name {
            const TYPE: $crate::model::record::Type = $crate::model::record::Type::Text;
        }
    };
}
pub(crate) use vocabulary;

/// A store may hold the words of a newer build. A vocabulary that has `other` or `unknown` reads them as that.
pub(crate) fn parse_stored<T: FromStr, E: serde::de::Error>(word: &str) -> Result<T, E> {
    let parsed = [word, "other", "unknown"].into_iter().find_map(|word| word.parse().ok());
    parsed.ok_or_else(|| E::custom(format!("`{word}` is a word that this build does not know; upgrade denylens")))
}

/// A stored word of a vocabulary that has no `other`, as it was written.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Deserialize)]
#[serde(from = "String", bound = "T: FromStr")]
pub enum Word<T> {
    Known(T),
    /// Only a newer build knows it.
    Newer(String),
}

impl<T: Copy> Word<T> {
    pub fn known(&self) -> Option<T> {
        if let Self::Known(word) = self { Some(*word) } else { None }
    }
}

impl<T: FromStr> From<String> for Word<T> {
    fn from(word: String) -> Self {
        word.parse().map_or(Self::Newer(word), Self::Known)
    }
}

impl<T: Copy + PartialEq> PartialEq<T> for Word<T> {
    fn eq(&self, other: &T) -> bool {
        self.known() == Some(*other)
    }
}

impl<T: fmt::Display> fmt::Display for Word<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(word) => word.fmt(out),
            Self::Newer(word) => word.fmt(out),
        }
    }
}

impl<T: fmt::Display> serde::Serialize for Word<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<T> Typed for Word<T> {
    const TYPE: Type = Type::Text;
}

/// The doc comment of a variant, where that is written as plain words for readers.
pub fn plain_words(word: impl strum::EnumMessage) -> &'static str {
    word.get_documentation().unwrap_or_default()
}
