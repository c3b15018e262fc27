//! Parses XML into a tree of elements and attributes, with limits on size and depth. A DOCTYPE is
//! rejected, so no entity is ever defined or expanded.
//!
//! The tree is built from `quick-xml`'s events, because `roxmltree` cannot limit depth or attribute
//! counts, and rejects a whole message for an HTML entity in a description that is never read.

use std::{fmt::Display, str::FromStr};

use quick_xml::{
    Reader, XmlVersion,
    events::{BytesStart, Event},
};
use roomnight_domain::types::{DomainError, shorten_name};

const MAX_DEPTH: usize = 16;
const MAX_ELEMENTS: usize = 300_000;
const MAX_ATTRIBUTES: usize = 40;

pub(crate) struct Element {
    /// The local name, without a namespace prefix.
    pub name: String,
    line: usize,
    attributes: Vec<(String, String)>,
    pub children: Vec<Self>,
    /// Whether it directly contains anything but elements, comments and white space.
    pub has_text: bool,
}

pub(crate) fn parse(body: &[u8]) -> Result<Element, String> {
    // Every value that is used is ASCII, so replacing invalid bytes loses nothing.
    let text = encoding_rs::UTF_8.decode(body).0;
    let mut reader = Reader::from_str(&text);
    reader.config_mut().expand_empty_elements = true;
    let (mut open_elements, mut root) = (Vec::<Element>::new(), None);
    let (mut element_count, mut line, mut previous_offset) = (0, 1, 0);
    loop {
        let offset = reader.buffer_position() as usize;
        line += text.get(previous_offset..offset).map_or(0, |read| read.matches('\n').count());
        previous_offset = offset;
        let format_error = |reason: &dyn Display| {
            format!("the body is not XML that can be read, at line {line}: {reason}")
        };
        match reader.read_event().map_err(|error| format_error(&error))? {
            Event::DocType(_) => return Err(format_error(&"it may have no DOCTYPE")),
            Event::Start(_) if root.is_some() => return Err(format_error(&"it has a second root")),
            Event::Start(_)
                if open_elements.len() == MAX_DEPTH || element_count == MAX_ELEMENTS =>
            {
                return Err(format_error(&format!(
                    "it may have {MAX_ELEMENTS} elements, {MAX_DEPTH} deep"
                )));
            }
            Event::Start(tag) => {
                open_elements
                    .push(Element::new(&tag, line).map_err(|reason| format_error(&reason))?);
                element_count += 1;
            }
            Event::End(_) => match (open_elements.pop(), open_elements.last_mut()) {
                (closed, Some(parent)) => parent.children.extend(closed),
                (closed, None) => root = closed,
            },
            Event::Text(text) if text.trim().is_empty() => {}
            Event::Text(_) | Event::CData(_) | Event::GeneralRef(_) => {
                open_elements.last_mut().into_iter().for_each(|element| element.has_text = true);
            }
            Event::Eof => return root.ok_or_else(|| format_error(&"it has no whole element")),
            _ => {}
        }
    }
}

impl Element {
    fn new(tag: &BytesStart, line: usize) -> Result<Self, String> {
        let mut attributes = Vec::new();
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|error| error.to_string())?;
            let value = attribute
                .normalized_value(XmlVersion::Implicit1_0)
                .map_err(|error| error.to_string())?;
            if attributes.len() == MAX_ATTRIBUTES {
                return Err(format!("an element may have {MAX_ATTRIBUTES} attributes"));
            }
            attributes.push((shorten_name(attribute.key.into_inner()), value.trim().into()));
        }
        Ok(Self {
            name: shorten_name(tag.local_name().into_inner()),
            line,
            attributes,
            children: Vec::new(),
            has_text: false,
        })
    }

    pub fn create_error(&self, reason: impl Display) -> DomainError {
        DomainError::invalid(format_args!("{} on line {}", self.name, self.line), reason)
    }

    pub fn is_empty(&self) -> bool {
        self.attributes.is_empty() && self.children.is_empty()
    }

    pub fn iter_attributes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.attributes.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn get_attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn parse_attribute<T: FromStr<Err: Display>>(
        &self,
        name: &str,
    ) -> Result<Option<T>, DomainError> {
        self.get_attribute(name)
            .map(str::parse)
            .transpose()
            .map_err(|error| self.create_error(format!("{name}: {error}")))
    }

    pub fn parse_required_attribute<T: FromStr<Err: Display>>(
        &self,
        name: &str,
    ) -> Result<T, DomainError> {
        self.parse_attribute(name)?.ok_or_else(|| self.create_error(format!("{name} is required")))
    }

    pub fn parse_flag(&self, name: &str) -> Result<Option<bool>, DomainError> {
        match self.get_attribute(name) {
            Some("1") => Ok(Some(true)),
            Some("0") => Ok(Some(false)),
            _ => self.parse_attribute(name),
        }
    }

    /// Fails if the element has the attribute `name`, which Roomnight cannot apply.
    pub fn ensure_no_attribute(&self, name: &str, reason: &str) -> Result<(), DomainError> {
        self.get_attribute(name)
            .map_or(Ok(()), |_| Err(self.create_error(format!("{name} is not taken: {reason}"))))
    }

    pub fn find_children(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    pub fn find_child(&self, name: &str) -> Result<Option<&Self>, DomainError> {
        let mut matches = self.children.iter().filter(|child| child.name == name);
        let first = matches.next();
        matches.next().map_or(Ok(first), |second| Err(second.create_error("may come only once")))
    }

    pub fn get_required_child(&self, name: &str) -> Result<&Self, DomainError> {
        self.find_child(name)?.ok_or_else(|| self.create_error(format!("needs {name}")))
    }
}
