//! Units of measure. Each is an exact decimal multiple of its dimension's base, by its legal definition.

use std::fmt;

use rust_decimal::Decimal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    Mass,
    Length,
    Area,
    Volume,
    Data,
    Time,
    Speed,
    Power,
    Energy,
}

/// What a number counts, as in `Decimal(unit: "kg")`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unit {
    symbol: &'static str,
    dimension: Dimension,
    size: &'static str,
}

/// The bases are the gram, metre, square metre, litre, byte, second, metre per hour, watt and watt-hour.
#[rustfmt::skip]
const UNITS: [(Dimension, &[(&str, &str)]); 9] = [
    (Dimension::Mass, &[
        ("mcg", "0.000001"), ("mg", "0.001"), ("g", "1"), ("kg", "1000"), ("t", "1000000"), ("oz", "28.349523125"),
        ("lb", "453.59237"), ("st", "6350.29318"),
    ]),
    (Dimension::Length, &[
        ("nm", "0.000000001"), ("mm", "0.001"), ("cm", "0.01"), ("dm", "0.1"), ("m", "1"), ("km", "1000"),
        ("in", "0.0254"), ("ft", "0.3048"), ("yd", "0.9144"), ("mi", "1609.344"),
    ]),
    (Dimension::Area, &[
        ("cm2", "0.0001"), ("m2", "1"), ("ha", "10000"), ("km2", "1000000"), ("in2", "0.00064516"),
        ("ft2", "0.09290304"), ("yd2", "0.83612736"), ("acre", "4046.8564224"), ("mi2", "2589988.110336"),
    ]),
    (Dimension::Volume, &[
        ("ml", "0.001"), ("cl", "0.01"), ("dl", "0.1"), ("l", "1"), ("cm3", "0.001"), ("m3", "1000"),
        ("in3", "0.016387064"), ("ft3", "28.316846592"), ("yd3", "764.554857984"), ("tsp", "0.00492892159375"),
        ("tbsp", "0.01478676478125"), ("fl oz", "0.0295735295625"), ("cup", "0.2365882365"), ("pt", "0.473176473"),
        ("qt", "0.946352946"), ("gal", "3.785411784"), ("imp fl oz", "0.0284130625"), ("imp pt", "0.56826125"),
        ("imp qt", "1.1365225"), ("imp gal", "4.54609"),
    ]),
    (Dimension::Data, &[
        ("bit", "0.125"), ("kbit", "125"), ("Mbit", "125000"), ("Gbit", "125000000"), ("B", "1"), ("kB", "1000"),
        ("MB", "1000000"), ("GB", "1000000000"), ("TB", "1000000000000"), ("PB", "1000000000000000"),
        ("KiB", "1024"), ("MiB", "1048576"), ("GiB", "1073741824"), ("TiB", "1099511627776"),
    ]),
    (Dimension::Time, &[("s", "1"), ("min", "60"), ("h", "3600"), ("day", "86400"), ("week", "604800")]),
    (Dimension::Speed, &[("km/h", "1000"), ("m/s", "3600"), ("mph", "1609.344"), ("kn", "1852")]),
    (Dimension::Power, &[("W", "1"), ("kW", "1000")]),
    (Dimension::Energy, &[("Wh", "1"), ("kWh", "1000")]),
];

impl Unit {
    pub(crate) fn all() -> impl Iterator<Item = Unit> {
        UNITS
            .iter()
            .flat_map(|&(dimension, units)| units.iter().map(move |&(symbol, size)| Unit { symbol, dimension, size }))
    }

    /// The unit that a workflow declares with this symbol.
    pub fn named(symbol: &str) -> Option<Unit> {
        Self::all().find(|unit| unit.symbol == symbol)
    }

    pub fn symbol(self) -> &'static str {
        self.symbol
    }

    pub fn dimension(self) -> Dimension {
        self.dimension
    }

    /// `count` of this unit in another, to 28 digits. `None` for another dimension, or on overflow.
    pub fn convert(self, count: Decimal, to: Unit) -> Option<Decimal> {
        if self == to {
            return Some(count);
        }
        let size = |unit: Unit| Decimal::from_str_exact(unit.size).ok().filter(|_| self.dimension == to.dimension);
        Some(count.checked_mul(size(self)?)?.checked_div(size(to)?)?.normalize())
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.symbol)
    }
}
