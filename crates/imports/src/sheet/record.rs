//! A row's cells. A file may have millions, so a row keeps their text in one allocation.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CellKind {
    Text,
    /// Only a workbook knows that a cell is a number, or that it holds an error such as `#REF!`.
    Number,
    Error,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Cell<T = String> {
    pub kind: CellKind,
    pub text: T,
}

impl Cell {
    /// Returns `None` if `text` is blank. Removes the apostrophe that escapes a formula.
    pub(super) fn from_text(text: &str) -> Option<Self> {
        let text = text.trim_matches(|c: char| c.is_whitespace() || "\u{feff}\u{200b}".contains(c));
        let guarded = text.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@']));
        let text = guarded.unwrap_or(text);
        (!text.is_empty()).then(|| Self { kind: CellKind::Text, text: text.replace('\u{a0}', " ") })
    }
}

pub(crate) struct Record {
    /// The row number, as a spreadsheet shows it.
    pub number: u32,
    /// Whether the row has cells or commas beyond the header's last column.
    pub overflows: bool,
    text: Box<str>,
    spans: Box<[Span]>,
}

struct Span {
    column_index: u16,
    kind: CellKind,
    end_offset: u32,
}

impl Record {
    /// The sheet's limits keep each column index within `u16`, and the text within `u32`.
    pub(super) fn new(number: u32, cells: &[(usize, Cell)], overflows: bool) -> Self {
        let mut text = String::with_capacity(cells.iter().map(|(_, cell)| cell.text.len()).sum());
        let spans = cells.iter().map(|(index, cell)| {
            text += &cell.text;
            Span { column_index: *index as u16, kind: cell.kind, end_offset: text.len() as u32 }
        });
        let spans = spans.collect();
        Self { number, overflows, text: text.into(), spans }
    }

    pub fn find_cell(&self, column_index: usize) -> Option<Cell<&str>> {
        self.iter_cells().find(|(index, _)| *index == column_index).map(|(_, cell)| cell)
    }

    /// Yields the non-blank cells with their column indexes.
    pub fn iter_cells(&self) -> impl Iterator<Item = (usize, Cell<&str>)> {
        self.spans.iter().scan(0, |start, span| {
            let text = &self.text[*start..span.end_offset as usize];
            *start = span.end_offset as usize;
            Some((span.column_index.into(), Cell { kind: span.kind, text }))
        })
    }
}
