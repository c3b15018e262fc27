//! The option `columns`, which maps a file's headings to Roomnight's columns.

use std::{collections::BTreeMap, str::FromStr};

use roomnight_domain::types::{ParseError, get_excerpt};
use serde::{Deserialize, Serialize};

use crate::sheet::normalize_text;

/// The target for a column that is not to be read.
pub(crate) const IGNORE: &str = "ignore";
const SYNTAX: &str = "must be like \"Price=total,Children=ignore\", or a JSON object of such pairs";

/// Maps the file's headings to Roomnight's columns, or to `ignore`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ColumnMap(BTreeMap<String, Mapping>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Mapping {
    pub heading: String,
    pub target: String,
}

impl ColumnMap {
    pub(crate) fn get_target(&self, heading_key: &str) -> Option<&str> {
        self.0.get(heading_key).map(|mapping| mapping.target.as_str())
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Mapping> {
        self.0.values()
    }
}

/// Returns the key by which headings are compared: the heading's letters and digits, or the whole
/// heading if it has none, like `#`.
pub(crate) fn get_heading_key(heading: &str) -> String {
    Some(normalize_text(heading))
        .filter(|key| !key.is_empty())
        .unwrap_or_else(|| heading.trim().into())
}

impl FromStr for ColumnMap {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let pairs: Option<Vec<(String, String)>> = if text.trim_start().starts_with('{') {
            serde_json::from_str::<BTreeMap<String, String>>(text).ok().map(Vec::from_iter)
        } else {
            let items = text.split([',', '\n']).filter(|item| !item.trim().is_empty());
            let pairs = items.map(|item| item.rsplit_once('='));
            pairs
                .map(|pair| pair.map(|(heading, target)| (heading.into(), target.into())))
                .collect()
        };
        let mut mappings = BTreeMap::new();
        for (heading, target) in pairs.ok_or_else(|| ParseError(SYNTAX.into()))? {
            let mapping = Mapping { heading: heading.trim().into(), target: target.trim().into() };
            if let Some(earlier) = mappings.insert(get_heading_key(&heading), mapping) {
                return Err(ParseError(format!("maps {:?} twice", get_excerpt(&earlier.heading))));
            }
        }
        Ok(Self(mappings))
    }
}

impl TryFrom<String> for ColumnMap {
    type Error = ParseError;

    fn try_from(text: String) -> Result<Self, ParseError> {
        text.parse()
    }
}

impl From<ColumnMap> for String {
    fn from(map: ColumnMap) -> Self {
        let pairs = map.0.into_values().map(|mapping| (mapping.heading, mapping.target));
        serde_json::Value::from_iter(pairs).to_string()
    }
}
