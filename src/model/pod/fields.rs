//! Structs that read and write JSON as Kubernetes does.

use serde::{Deserialize, Deserializer};

/// Defines structs with camel-case keys, in which `null`, an absent key and the default value are the same.
macro_rules! kubernetes_fields {
    ($($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $kind:ty,)* })*) => {$(
        $(#[$meta])*
        #[derive(Debug, Default, Clone, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name {$(
            $(#[$field_meta])*
            #[serde(deserialize_with = "crate::model::pod::or_default", skip_serializing_if = "crate::model::pod::is_default")]
            pub $field: $kind,
        )*}
    )*};
}
pub(crate) use kubernetes_fields;

pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
