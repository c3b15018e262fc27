//! Classifies each column of a table as read, ignored, or subject to a heading rule.

use std::collections::HashMap;

use roomnight_domain::types::{DomainError, get_excerpt, shorten_name};

use super::{Cell, create_file_error, normalize_text};
use crate::{
    ColumnMap,
    column_map::{IGNORE, get_heading_key},
    heading_rules::HeadingRule,
};

/// The columns of one kind of file.
pub(crate) struct Layout {
    /// Each column's name, followed by its aliases.
    pub columns: &'static [&'static [&'static str]],
    /// The header must have at least one column from each of these groups.
    pub required: &'static [&'static [&'static str]],
    pub dates: &'static [&'static str],
    pub amounts: &'static [&'static str],
    /// The keys of the aliases that come from another system's exports.
    pub export_headings: &'static [&'static str],
    /// The rules for Roomnight's headings that mean something else in other systems.
    pub ambiguous: &'static [HeadingRule],
    /// The rules for unknown headings whose values can change what a row means. The first match
    /// applies.
    pub significant: &'static [HeadingRule],
}

impl Layout {
    pub fn list_missing_columns(&self, found: &[&str]) -> Vec<String> {
        let missing =
            self.required.iter().filter(|group| !group.iter().any(|it| found.contains(it)));
        missing.map(|group| group.join(" or ")).collect()
    }

    fn has_spelling(&self, heading: &str) -> bool {
        self.columns.iter().any(|spellings| spellings.contains(&heading))
    }
}

pub(crate) struct Column {
    /// The heading as the file spells it.
    pub heading: String,
    pub key: String,
    /// Roomnight's name for the column, if it is read.
    pub name: Option<&'static str>,
    /// Whether the option `columns` names it.
    is_mapped: bool,
    /// The rule that the column's values are checked against before any row is parsed.
    pub rule: Option<&'static HeadingRule>,
}

pub(crate) struct Header {
    /// The columns by index. A column with a blank heading is `None`.
    columns: Vec<Option<Column>>,
    /// The name and the index of each column that is read.
    indexes: Vec<(&'static str, usize)>,
}

impl Header {
    pub fn get_column(&self, index: usize) -> Option<&Column> {
        self.columns.get(index)?.as_ref()
    }

    pub fn find_index(&self, name: &str) -> Option<usize> {
        self.indexes.iter().find(|(other, _)| *other == name).map(|(_, index)| *index)
    }

    pub fn get_width(&self) -> usize {
        self.columns.len()
    }

    pub fn list_names(&self) -> Vec<&'static str> {
        self.indexes.iter().map(|(name, _)| *name).collect()
    }

    pub fn list_ignored_headings(&self) -> Vec<String> {
        let ignored = self.iter().filter(|column| column.name.is_none());
        ignored.map(|column| column.heading.clone()).collect()
    }

    fn iter(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().flatten()
    }
}

/// Resolves headings by the option `columns`, and then by the layout.
pub(crate) struct HeaderReader {
    pub layout: &'static Layout,
    column_map: ColumnMap,
    names_by_key: HashMap<String, &'static str>,
}

impl HeaderReader {
    pub fn new(layout: &'static Layout, column_map: ColumnMap) -> Result<Self, DomainError> {
        let names_by_key: HashMap<_, _> = (layout.columns.iter())
            .flat_map(|spellings| spellings.iter().map(|it| (normalize_text(it), spellings[0])))
            .collect();
        let is_valid = |key: String| key == IGNORE || names_by_key.contains_key(&key);
        if let Some(mapping) = column_map.iter().find(|it| !is_valid(normalize_text(&it.target))) {
            let names: Vec<_> = layout.columns.iter().map(|spellings| spellings[0]).collect();
            let (target, names) = (get_excerpt(&mapping.target), names.join(", "));
            let message = format!("{target:?} must be {IGNORE} or one of {names}");
            return Err(DomainError::invalid("columns", message));
        }
        Ok(Self { layout, column_map, names_by_key })
    }

    /// Reads any row as a candidate header. It is the header if no required column is missing.
    pub fn read_row(&self, cells: &[(usize, Cell)], width: usize) -> Header {
        let mut columns: Vec<_> = (0..width).map(|_| None).collect();
        let mut indexes = Vec::new();
        for (index, cell) in cells {
            let key = get_heading_key(&cell.text);
            let target = self.column_map.get_target(&key).map(normalize_text);
            let name = self.names_by_key.get(target.as_ref().unwrap_or(&key)).copied();
            let (heading, is_mapped) = (shorten_name(&cell.text), target.is_some());
            columns[*index] = Some(Column { heading, key, name, is_mapped, rule: None });
            indexes.extend(name.map(|name| (name, *index)));
        }
        Header { columns, indexes }
    }

    /// Validates the header row, and assigns heading rules to its columns.
    pub fn accept_header(
        &self,
        mut header: Header,
        row_number: u32,
    ) -> Result<Header, DomainError> {
        self.ensure_mapped_headings_exist(&header)?;
        ensure_no_duplicate_column(&header, row_number)?;
        for column in
            header.columns.iter_mut().flatten().filter(|it| it.name.is_none() && !it.is_mapped)
        {
            column.rule = HeadingRule::find_match(self.layout.significant, &column.heading);
        }
        let style = HeaderStyle::detect(&header, self);
        for column in
            header.columns.iter_mut().flatten().filter(|it| it.name.is_some() && !it.is_mapped)
        {
            if style.may_be_foreign(self.layout.has_spelling(&column.heading)) {
                let has_heading = |rule: &&HeadingRule| rule.keywords.contains(&&*column.key);
                column.rule = self.layout.ambiguous.iter().find(has_heading);
            }
        }
        Ok(header)
    }

    fn ensure_mapped_headings_exist(&self, header: &Header) -> Result<(), DomainError> {
        for mapping in self.column_map.iter() {
            let key = get_heading_key(&mapping.heading);
            if !header.iter().any(|column| column.key == key) {
                let heading = get_excerpt(&mapping.heading);
                let message = format!("the file has no heading {heading:?}");
                return Err(DomainError::invalid("columns", message));
            }
        }
        Ok(())
    }
}

fn ensure_no_duplicate_column(header: &Header, row_number: u32) -> Result<(), DomainError> {
    let mut headings_by_name = HashMap::new();
    for column in header.iter() {
        let Some(name) = column.name else { continue };
        if let Some(first) = headings_by_name.insert(name, &column.heading) {
            return Err(create_file_error(format!(
                "has two columns for {name} in row {row_number}, {first:?} and {:?}; remove one, \
                 or map it to {IGNORE} in the option `columns`",
                column.heading
            )));
        }
    }
    Ok(())
}

/// The evidence in a header that another system wrote the file.
struct HeaderStyle {
    /// A heading is not one of Roomnight's.
    has_unknown: bool,
    /// An unknown heading is one that booking systems use, or one that had to be mapped.
    has_foreign: bool,
    /// A heading of Roomnight's is spelt in another way than in the docs, like `Check-in`.
    has_respelt: bool,
    /// A heading is spelt as only Roomnight spells it, like `external_ref`.
    has_snake_case: bool,
}

impl HeaderStyle {
    fn detect(header: &Header, reader: &HeaderReader) -> Self {
        let is_from_export =
            |column: &Column| reader.layout.export_headings.contains(&&*column.key);
        let is_unknown = |column: &&Column| {
            !reader.names_by_key.contains_key(&column.key) || is_from_export(column)
        };
        let is_verbatim = |column: &Column| reader.layout.has_spelling(&column.heading);
        let is_foreign =
            |column: &Column| column.rule.is_some() || column.is_mapped || is_from_export(column);
        Self {
            has_unknown: header.iter().any(|column| is_unknown(&column)),
            has_foreign: header.iter().filter(is_unknown).any(is_foreign),
            has_respelt: header.iter().any(|column| !is_unknown(&column) && !is_verbatim(column)),
            has_snake_case: header.iter().any(|it| is_verbatim(it) && it.heading.contains('_')),
        }
    }

    /// Whether one of Roomnight's headings may have another system's meaning. A header in two
    /// styles is typically an export in which someone renamed only the required columns.
    fn may_be_foreign(&self, is_verbatim: bool) -> bool {
        if is_verbatim {
            self.has_foreign && self.has_respelt
        } else {
            self.has_unknown || self.has_snake_case
        }
    }
}
