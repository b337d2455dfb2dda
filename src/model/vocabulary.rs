//! Enums that are stored as words. A word is spelled the same in Rust, SQL and flags.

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
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl $crate::model::record::Typed for $name {
            const TYPE: $crate::model::record::Type = $crate::model::record::Type::Text;
        }
    };
}
pub(crate) use vocabulary;

/// The doc comment of a variant, where that is written as plain words for readers.
pub fn plain_words(word: impl strum::EnumMessage) -> &'static str {
    word.get_documentation().unwrap_or_default()
}
