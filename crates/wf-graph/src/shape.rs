//! The look of each sort of state. Outlines differ, so that colour is never the only sign.

use crate::layout::{Point, Size};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Wait,
    Decision,
    Read,
    Write,
    Subflow,
    Step,
    Ending,
}

/// How far a slanted or curved side reaches into a box. Text and edges keep clear of it.
pub(crate) const INSET: i64 = 12;
/// Half the height of a cylinder's lid.
const LID: i64 = 5;

pub(crate) const MARK_COLOUR: &str = "#b3261e";

impl Shape {
    pub(crate) const ALL: [Self; 7] =
        [Self::Wait, Self::Decision, Self::Read, Self::Write, Self::Subflow, Self::Step, Self::Ending];

    pub(crate) fn class(self) -> &'static str {
        match self {
            Self::Wait => "wait",
            Self::Decision => "decision",
            Self::Read => "read",
            Self::Write => "write",
            Self::Subflow => "subflow",
            Self::Step => "step",
            Self::Ending => "ending",
        }
    }

    /// Fill and stroke.
    pub(crate) fn colours(self) -> (&'static str, &'static str) {
        match self {
            Self::Wait => ("#e3effd", "#2b63a8"),
            Self::Decision => ("#fff6d9", "#8f6c00"),
            Self::Read => ("#e2f5ea", "#2a7548"),
            Self::Write => ("#ffe5cf", "#a34a00"),
            Self::Subflow => ("#efe9fb", "#6647a8"),
            Self::Step => ("#ffffff", "#57606a"),
            Self::Ending => ("#eceff2", "#3b434b"),
        }
    }

    pub(crate) fn stroke_width(self) -> &'static str {
        if self == Self::Write { "3.5" } else { "1.3" }
    }

    /// The room that the outline needs above the text.
    pub(crate) fn headroom(self) -> i64 {
        if self == Self::Read { 2 * LID } else { 0 }
    }

    /// SVG path data, within the box whose top left corner is `at`.
    pub(crate) fn outline(self, at: Point, size: Size) -> String {
        let (left, top, right, bottom) = (at.x, at.y, at.x + size.width, at.y + size.height);
        let (inner_left, inner_right, middle) = (left + INSET, right - INSET, top + size.height / 2);
        let rectangle = format!("M{left} {top}H{right}V{bottom}H{left}Z");
        match self {
            Self::Wait => format!("M{inner_left} {top}H{right}L{inner_right} {bottom}H{left}Z"),
            Self::Decision => format!(
                "M{inner_left} {top}H{inner_right}L{right} {middle}L{inner_right} {bottom}H{inner_left}L{left} {middle}Z"
            ),
            Self::Read => {
                let (arc, lid, base) = (format!("A{} {LID} 0 0", size.width / 2), top + LID, bottom - LID);
                let body = format!("M{left} {lid}{arc} 1 {right} {lid}V{base}{arc} 1 {left} {base}Z");
                format!("{body}M{right} {lid}{arc} 1 {left} {lid}")
            }
            Self::Write | Self::Step => rectangle,
            Self::Subflow => format!("{rectangle}M{} {top}V{bottom}M{} {top}V{bottom}", left + 6, right - 6),
            Self::Ending => rounded(at, size, 0) + &rounded(at, size, 3),
        }
    }
}

fn rounded(at: Point, size: Size, inset: i64) -> String {
    let radius = 15 - inset;
    let (across, down) = (size.width - 2 * (inset + radius), size.height - 2 * (inset + radius));
    let corner = |x: i64, y: i64| format!("a{radius} {radius} 0 0 1 {} {}", x * radius, y * radius);
    let [a, b, c, d] = [corner(1, 1), corner(-1, 1), corner(-1, -1), corner(1, -1)];
    format!("M{} {}h{across}{a}v{down}{b}h{}{c}v{}{d}Z", at.x + inset + radius, at.y + inset, -across, -down)
}
