//! What a table of the store is, and the macro that lists them.

use super::record::{Column, Record};

/// Tables that share a key and are written together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum TableGroup {
    Runs,
    /// A payload's images, which any of its runs may bring.
    Images,
    /// What the release controller says about a payload.
    Releases,
}

impl TableGroup {
    pub const ALL: [Self; 3] = [Self::Runs, Self::Images, Self::Releases];
}

pub struct Table {
    pub name: &'static str,
    pub group: TableGroup,
    pub description: &'static str,
    /// The first is the group's key.
    pub columns: &'static [Column],
}

impl Table {
    pub const fn of<T: Record>(name: &'static str, group: TableGroup) -> Self {
        Self { name, group, description: T::DESCRIPTION, columns: T::COLUMNS }
    }
}

/// Takes rows of any type, one table at a time.
pub trait TableWriter {
    fn write<T: Record>(&mut self, group: TableGroup, table_name: &'static str, rows: &[T]) -> anyhow::Result<()>;
}

/// Defines `TABLES`, and the structs that hold one run's or one payload's rows of them.
macro_rules! tables {
    ($(
        $(#[doc = $doc:literal])+
        $name:ident {
            $lead_field:ident: $lead_row:ident as $lead_table:ident in $lead_group:ident,
            $($(#[doc = $table_doc:literal])* $table:ident: [$row:ident] in $group:ident,)*
        }
    )*) => {
        /// The first table of a group has a row for each of its keys.
        pub static TABLES: [$crate::model::table::Table; [$(stringify!($lead_table), $(stringify!($table),)*)*].len()] = {
            use $crate::model::table::{Table, TableGroup};
            [$(
                Table::of::<$lead_row>(stringify!($lead_table), TableGroup::$lead_group),
                $(Table::of::<$row>(stringify!($table), TableGroup::$group),)*
            )*]
        };
        $(
            $(#[doc = $doc])+
            #[derive(Debug, Clone)]
            pub struct $name {
                pub $lead_field: $lead_row,
                $($(#[doc = $table_doc])* pub $table: Vec<$row>,)*
            }

            impl $name {
                /// With no rows in the other tables.
                pub fn new($lead_field: $lead_row) -> Self {
                    Self { $lead_field, $($table: Vec::new(),)* }
                }

                /// Gives `writer` each table's rows.
                pub fn write_to(&self, writer: &mut impl $crate::model::table::TableWriter) -> anyhow::Result<()> {
                    use $crate::model::table::TableGroup;
                    writer.write(TableGroup::$lead_group, stringify!($lead_table), std::slice::from_ref(&self.$lead_field))?;
                    self.write_lists_to(writer)
                }

                /// The same without the first table.
                pub fn write_lists_to(&self, writer: &mut impl $crate::model::table::TableWriter) -> anyhow::Result<()> {
                    use $crate::model::table::TableGroup;
                    $(writer.write(TableGroup::$group, stringify!($table), &self.$table)?;)*
                    Ok(())
                }
            }
        )*
    };
}
pub(crate) use tables;
