//! A bar chart as inline SVG. Coordinates are percentages, so it fits any width without scaling its
//! text.

use askama::Template;

const MAX_LABELS: usize = 6;

#[derive(Template)]
#[template(path = "hotel/chart.html")]
pub(super) struct Chart {
    title: String,
    /// The height and label of each horizontal grid line.
    lines: [(f64, String); 3],
    bars: Vec<Bar>,
}

struct Bar {
    center: f64,
    width: f64,
    height: f64,
    /// The text shown on hover.
    tooltip: String,
    /// The axis label. At most `MAX_LABELS` bars have one.
    label: Option<String>,
}

pub(super) struct Point {
    pub label: String,
    pub value: f64,
    pub text: String,
}

impl Chart {
    pub fn new(title: String, points: Vec<Point>) -> Self {
        let top = round_up(points.iter().map(|point| point.value).fold(0.0, f64::max));
        let (count, slot_width) = (points.len(), 100.0 / points.len() as f64);
        let label_interval = count.div_ceil(MAX_LABELS).max(1);
        let bar = |(index, point): (usize, Point)| Bar {
            center: slot_width * (index as f64 + 0.5),
            width: (slot_width * 0.75).min(12.0),
            height: 100.0 * point.value / top,
            tooltip: format!("{}: {}", point.label, point.text),
            label: (index % label_interval == label_interval / 2).then_some(point.label),
        };
        Self {
            title,
            lines: [0.0, 50.0, 100.0].map(|height| (height, format_compact(top * height / 100.0))),
            bars: points.into_iter().enumerate().map(bar).collect(),
        }
    }
}

/// Returns the smallest round number that is at least `value` and whose half is an integer.
fn round_up(value: f64) -> f64 {
    let power = 10_f64.powf(value.max(1.0).log10().floor());
    let steps = [1.0, 2.0, 4.0, 6.0, 8.0].map(|step| step * power);
    steps.into_iter().find(|top| *top >= value.max(2.0)).unwrap_or(10.0 * power)
}

fn format_compact(value: f64) -> String {
    let units = [(1e9, "bn"), (1e6, "m"), (1e3, "k")];
    let (size, unit) = units.into_iter().find(|(size, _)| value >= *size).unwrap_or((1.0, ""));
    format!("{}{unit}", value / size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_axis_ends_at_a_round_number_above_the_tallest_bar() {
        for (tallest, top) in
            [(0.0, "2"), (3.0, "4"), (100.0, "100"), (81.5, "100"), (4001.0, "6k")]
        {
            assert_eq!(format_compact(round_up(tallest)), top);
        }
    }
}
