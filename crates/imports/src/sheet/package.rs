//! Limits on an xlsx package, checked in constant memory before `calamine` opens it.
//!
//! `calamine` keeps the shared strings and styles in memory, copies a font's name and a number
//! format for each style, and reads a part once for each sheet that refers to it. So a small
//! archive could cost gigabytes or hours. This module streams each part that `calamine` will read.

use std::{
    collections::{HashMap, HashSet},
    fmt::Display,
    io::{BufReader, Cursor, Read},
};

use quick_xml::{
    Reader,
    events::{BytesStart, Event},
};
use roomnight_domain::types::{DomainError, shorten_name};
use zip::ZipArchive;

use super::create_file_error;
use crate::deadline::Deadline;

pub(super) const MAX_UNPACKED_BYTES: u64 = 200 << 20;
/// Real sheets compress about tenfold, and very regular ones about a hundredfold.
const MAX_COMPRESSION_RATIO: u64 = 256;
/// Up to this size, any compression ratio is allowed.
const SMALL_UNPACKED_BYTES: u64 = 8 << 20;
const MAX_PARTS: usize = 10_000;
const MAX_SHEETS: usize = 1000;
const MAX_SHARED_STRINGS: usize = 4_000_000;
/// Excel allows 65,490.
const MAX_STYLES: usize = 100_000;
const MAX_METADATA_ELEMENTS: usize = 500_000;
const MAX_METADATA_TAG_BYTES: usize = 8 << 10;
/// The limit for the tag of a font name or a number format. Excel allows 255 characters in either.
const MAX_STYLE_TAG_BYTES: usize = 1 << 10;
const MAX_DEPTH: usize = 64;
/// The limit for any single XML token, and for the whole of each of `VALUE_ELEMENTS`.
const MAX_VALUE_BYTES: u64 = 1 << 20;
/// A cell, a shared string and a defined name, whose content `calamine` joins into one string.
const VALUE_ELEMENTS: [&str; 3] = ["c", "si", "definedName"];
const EVENTS_PER_DEADLINE_CHECK: usize = 4096;

pub(super) fn check_limits(file: &[u8], deadline: &Deadline) -> Result<(), DomainError> {
    let mut package = Package::open(file, deadline)?;
    let workbook_path = package.find_workbook()?;
    let (directory, name) = workbook_path.split_at(workbook_path.rfind('/').map_or(0, |it| it + 1));
    let sheet_paths = package.list_sheet_paths(directory, name)?;
    package.check_styles(directory)?;
    // Each string in use has a cell with its own index, which takes at least a byte of the file.
    let mut strings = Counter::new(MAX_SHARED_STRINGS.min(file.len()), "shared strings");
    package.scan_part(&format!("{directory}sharedStrings.xml"), |name, _| {
        if name == "si" { strings.increment() } else { Ok(()) }
    })?;
    sheet_paths.iter().try_for_each(|path| package.scan_part(path, |_, _| Ok(())))
}

struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    indexes_by_path: HashMap<Vec<u8>, usize>,
    max_unpacked_bytes: u64,
    unpacked_bytes: u64,
    deadline: &'a Deadline,
}

impl<'a> Package<'a> {
    fn open(file: &'a [u8], deadline: &'a Deadline) -> Result<Self, DomainError> {
        let mut archive = ZipArchive::new(Cursor::new(file)).map_err(create_unreadable_error)?;
        if archive.len() > MAX_PARTS {
            return Err(create_limit_error(format!("{MAX_PARTS} parts")));
        }
        let max_unpacked_bytes = (file.len() as u64 * MAX_COMPRESSION_RATIO)
            .clamp(SMALL_UNPACKED_BYTES, MAX_UNPACKED_BYTES);
        // The declared sizes give a quick answer. They may be false, so `scan_part` measures too.
        let mut declared_bytes = 0u64;
        for index in 0..archive.len() {
            let size = archive.by_index_raw(index).map_err(create_unreadable_error)?.size();
            declared_bytes = declared_bytes.saturating_add(size);
        }
        ensure_unpacked_size(declared_bytes, max_unpacked_bytes)?;
        let indexes_by_path = archive.file_names_raw().map(normalize_path).zip(0..).collect();
        Ok(Self { archive, indexes_by_path, max_unpacked_bytes, unpacked_bytes: 0, deadline })
    }

    fn find_workbook(&mut self) -> Result<String, DomainError> {
        let relationships = self.read_relationships("_rels/.rels")?;
        let mut workbooks = relationships.into_values().filter(|it| it.is_workbook);
        let path = workbooks.next().map(|it| it.target.trim_prefix('/').to_owned());
        // `calamine` expands entities in this path, and would then open another part.
        let exists = |path: &String| !path.contains('&') && self.find_part(path).is_some();
        path.filter(|path| exists(path) && workbooks.next().is_none())
            .ok_or_else(|| create_unreadable_error("it must contain exactly one workbook part"))
    }

    fn list_sheet_paths(
        &mut self,
        directory: &str,
        name: &str,
    ) -> Result<Vec<String>, DomainError> {
        let relationships = self.read_relationships(&format!("{directory}_rels/{name}.rels"))?;
        let (mut sheets, mut paths) = (Counter::new(MAX_SHEETS, "sheets"), Vec::new());
        let mut seen_paths = HashSet::new();
        self.scan_metadata(&format!("{directory}{name}"), |name, tag| {
            if name != "sheet" {
                return Ok(());
            }
            sheets.increment()?;
            let relationship = get_attribute(tag, "id")?.and_then(|id| relationships.get(&id));
            let Relationship { target, .. } =
                relationship.ok_or_else(|| create_unreadable_error("a sheet has no part"))?;
            let relative = || format!("{directory}{target}");
            let path = target.strip_prefix('/').map_or_else(relative, String::from);
            if !seen_paths.insert(normalize_path(path.as_bytes())) {
                return Err(create_unreadable_error(format!(
                    "several sheets share the part {path}"
                )));
            }
            paths.push(path);
            Ok(())
        })?;
        Ok(paths)
    }

    fn check_styles(&mut self, directory: &str) -> Result<(), DomainError> {
        self.scan_metadata(&format!("{directory}theme/theme1.xml"), |_, _| Ok(()))?;
        let mut styles = Counter::new(MAX_STYLES, "styles");
        self.scan_metadata(&format!("{directory}styles.xml"), |name, tag| match name {
            "xf" => styles.increment(),
            "name" | "numFmt" => ensure_tag_size(tag, MAX_STYLE_TAG_BYTES),
            _ => Ok(()),
        })
    }

    /// Returns the relationships in the part at `path`, by id.
    fn read_relationships(
        &mut self,
        path: &str,
    ) -> Result<HashMap<String, Relationship>, DomainError> {
        let mut relationships = HashMap::new();
        self.scan_metadata(path, |name, tag| {
            if name != "Relationship" {
                return Ok(());
            }
            let get = |attribute| get_attribute(tag, attribute).map(Option::unwrap_or_default);
            let is_workbook = get("Type")?.ends_with("/relationships/officeDocument");
            let relationship = Relationship { target: get("Target")?, is_workbook };
            match relationships.insert(get("Id")?, relationship) {
                Some(_) => Err(create_unreadable_error("two relationships have the same Id")),
                None => Ok(()),
            }
        })?;
        Ok(relationships)
    }

    /// Scans a part that describes the workbook, and so is small whatever the number of rows.
    fn scan_metadata(
        &mut self,
        path: &str,
        mut visit: impl FnMut(&str, &BytesStart) -> Result<(), DomainError>,
    ) -> Result<(), DomainError> {
        let mut elements = Counter::new(MAX_METADATA_ELEMENTS, "elements of metadata");
        self.scan_part(path, |name, tag| {
            elements.increment()?;
            ensure_tag_size(tag, MAX_METADATA_TAG_BYTES)?;
            visit(name, tag)
        })
    }

    /// Calls `visit` with the local name and the tag of each element, if the part exists.
    fn scan_part(
        &mut self,
        path: &str,
        mut visit: impl FnMut(&str, &BytesStart) -> Result<(), DomainError>,
    ) -> Result<(), DomainError> {
        let Some(index) = self.find_part(path) else { return Ok(()) };
        let part = self.archive.by_index(index).map_err(create_unreadable_error)?;
        let mut reader = Reader::from_reader(BufReader::new(part).take(MAX_VALUE_BYTES));
        let (mut buffer, mut depth, mut value_depth) = (Vec::new(), 0, None);
        for event_count in 0usize.. {
            if event_count % EVENTS_PER_DEADLINE_CHECK == 0 {
                self.deadline.ensure_not_passed()?;
            }
            if value_depth.is_none() {
                reader.get_mut().set_limit(MAX_VALUE_BYTES);
            }
            buffer.clear();
            let event = reader.read_event_into(&mut buffer);
            if reader.get_ref().limit() == 0 {
                return Err(create_limit_error(format!(
                    "{} MiB in one value",
                    MAX_VALUE_BYTES >> 20
                )));
            }
            let unpacked_bytes = self.unpacked_bytes + reader.buffer_position();
            ensure_unpacked_size(unpacked_bytes, self.max_unpacked_bytes)?;
            match event.map_err(create_unreadable_error)? {
                Event::Empty(tag) => visit(tag.local_name().into_inner(), &tag)?,
                Event::Start(_) if depth == MAX_DEPTH => {
                    return Err(create_limit_error(format!("{MAX_DEPTH} levels of elements")));
                }
                Event::Start(tag) => {
                    let name = tag.local_name().into_inner();
                    depth += 1;
                    value_depth = value_depth.or(VALUE_ELEMENTS.contains(&name).then_some(depth));
                    visit(name, &tag)?;
                }
                Event::End(_) => {
                    value_depth = value_depth.filter(|value_depth| *value_depth != depth);
                    depth = depth.saturating_sub(1);
                }
                Event::Eof => break,
                _ => {}
            }
        }
        self.unpacked_bytes += reader.buffer_position();
        Ok(())
    }

    fn find_part(&self, path: &str) -> Option<usize> {
        self.indexes_by_path.get(&normalize_path(path.as_bytes())).copied()
    }
}

struct Relationship {
    target: String,
    is_workbook: bool,
}

struct Counter {
    count: usize,
    max_count: usize,
    unit: &'static str,
}

impl Counter {
    fn new(max_count: usize, unit: &'static str) -> Self {
        Self { count: 0, max_count, unit }
    }

    fn increment(&mut self) -> Result<(), DomainError> {
        self.count += 1;
        if self.count > self.max_count {
            return Err(create_limit_error(format!("{} {}", self.max_count, self.unit)));
        }
        Ok(())
    }
}

/// Returns the raw value of the attribute that has `local_name`.
fn get_attribute(tag: &BytesStart, local_name: &str) -> Result<Option<String>, DomainError> {
    let mut value = None;
    for attribute in tag.attributes() {
        let attribute = attribute.map_err(create_unreadable_error)?;
        if attribute.key.local_name().into_inner() == local_name
            && value.replace(attribute.value.into_owned()).is_some()
        {
            return Err(create_unreadable_error(format!(
                "an element has two attributes {local_name}"
            )));
        }
    }
    Ok(value)
}

/// Normalizes `path` in the same way as `calamine` does when it looks up a part.
fn normalize_path(path: &[u8]) -> Vec<u8> {
    path.iter().map(|byte| if *byte == b'\\' { b'/' } else { byte.to_ascii_lowercase() }).collect()
}

fn ensure_tag_size(tag: &BytesStart, max_bytes: usize) -> Result<(), DomainError> {
    if tag.len() > max_bytes {
        return Err(create_limit_error(format!("{max_bytes} bytes in one tag of metadata")));
    }
    Ok(())
}

pub(super) fn ensure_unpacked_size(bytes: u64, max_bytes: u64) -> Result<(), DomainError> {
    if bytes <= max_bytes {
        return Ok(());
    }
    Err(create_file_error(format!(
        "unpacks to more than {} MiB, the limit for a workbook of its size; save the sheet as \
         CSV, or import it in parts",
        max_bytes >> 20
    )))
}

fn create_limit_error(limit: String) -> DomainError {
    create_file_error(format!("is a workbook with more than {limit}; save the sheet as CSV"))
}

pub(super) fn create_unreadable_error(cause: impl Display) -> DomainError {
    let cause = shorten_name(&cause.to_string());
    create_file_error(format!(
        "is not an xlsx workbook that can be read: {cause}; save it as xlsx or CSV"
    ))
}
