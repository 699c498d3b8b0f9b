//! What units of measure are called. Each answer is a symbol of [`wf_lang::Unit`].

use super::tokens::Tokens;

/// For a unit that is known to be one, but not which: a ton may be short, long or metric.
const UNCLEAR: &str = "?";

/// The unit that is named at `at`, and the index after it.
pub(super) fn read(t: &Tokens, at: usize) -> Option<(&'static str, usize)> {
    let (symbol, end) = of_two_words(t, at).or_else(|| Some((single(t, at)?, at + 1)))?;
    let power = match t.get(end) {
        "2" | "²" if t.glued(end) => Some('2'),
        "3" | "³" if t.glued(end) => Some('3'),
        "squared" => Some('2'),
        "cubed" => Some('3'),
        _ => None,
    };
    // The 2 of "5ft2" counts inches.
    if let Some(power) = power.filter(|_| symbol != "ft" || !t.is_digits(end) || !t.glued(at)) {
        return Some((raised(symbol, power), end + 1));
    }
    let is_rate = matches!(t.get(end), "/" | "per") || t.phrase(end, &["an", "hour"]).is_some();
    Some(match (symbol, t.get(end + 1)) {
        _ if !is_rate => (symbol, end),
        ("km", "h" | "hr" | "hour") => ("km/h", end + 2),
        ("mi", "h" | "hr" | "hour") => ("mph", end + 2),
        ("m", "s" | "sec" | "second") => ("m/s", end + 2),
        (_, "s" | "sec" | "second" | "ms" | "millisecond" | "h" | "hr" | "hour") => (UNCLEAR, end + 2),
        _ => (symbol, end),
    })
}

fn of_two_words(t: &Tokens, at: usize) -> Option<(&'static str, usize)> {
    let second = t.skip(t.skip_hyphen(at + 1), &["."]);
    let symbol = match (t.get(at), single(t, second)?) {
        ("square" | "sq", length) => raised(length, '2'),
        ("cubic" | "cu", length) => raised(length, '3'),
        ("fluid" | "fl", "oz") => "fl oz",
        ("metric", UNCLEAR | "t") if t.get(second).starts_with("ton") => "t",
        ("imperial" | "imp" | "uk", "gal") => "imp gal",
        ("imperial" | "imp" | "uk", "qt") => "imp qt",
        ("imperial" | "imp" | "uk", "pt") => "imp pt",
        ("us", volume @ ("gal" | "qt" | "pt")) => volume,
        ("nautical", "mi") | ("troy", "oz") => UNCLEAR,
        ("watt", "h") => "Wh",
        ("kilowatt", "h") => "kWh",
        _ => return None,
    };
    Some((symbol, second + 1))
}

fn raised(length: &str, power: char) -> &'static str {
    let powers = ["cm2", "m2", "km2", "in2", "ft2", "yd2", "mi2", "cm3", "m3", "in3", "ft3", "yd3"];
    powers.into_iter().find(|symbol| symbol.strip_suffix(power) == Some(length)).unwrap_or(UNCLEAR)
}

/// Case is ignored, because people write "16gb" and "16Gb" for gigabytes. Bits have to be spelt out.
fn single(t: &Tokens, at: usize) -> Option<&'static str> {
    let word = t.get(at);
    let plural = || word.strip_suffix('s').filter(|stem| stem.len() > 1).and_then(name);
    match word {
        // "5 in total".
        "in" if !t.glued(at) && t.is_alphanumeric(at + 1) && !is_extent(t.get(at + 1)) => None,
        // "The 1st", "5G".
        "st" if t.glued(at) && t.get(at - 1).ends_with('1') => None,
        "g" if t.is_capitals(at) && t.glued(at) => Some(UNCLEAR),
        "b" => Some(if t.is_capitals(at) { "B" } else { UNCLEAR }),
        "ins" | "its" | "has" | "bits" if t.get(at + 1) == "of" || word != "bits" => None,
        _ => name(word).or_else(plural),
    }
}

fn is_extent(word: &str) -> bool {
    matches!(word, "long" | "wide" | "tall" | "high" | "deep" | "thick" | "or" | "and" | "to" | "by" | "x")
}

fn name(word: &str) -> Option<&'static str> {
    Some(match word {
        "mcg" | "μg" | "ug" | "microgram" => "mcg",
        "mg" | "milligram" => "mg",
        "g" | "gm" | "gram" | "gramme" => "g",
        "kg" | "kilo" | "kilogram" | "kilogramme" => "kg",
        "t" | "tonne" => "t",
        "oz" | "ounce" => "oz",
        "lb" | "pound" => "lb",
        "st" | "stone" => "st",
        "nm" | "nanometer" | "nanometre" => "nm",
        "mm" | "millimeter" | "millimetre" => "mm",
        "cm" | "centimeter" | "centimetre" => "cm",
        "dm" | "decimeter" | "decimetre" => "dm",
        "m" | "meter" | "metre" => "m",
        "km" | "kilometer" | "kilometre" => "km",
        "in" | "inch" | "inches" => "in",
        "ft" | "foot" | "feet" => "ft",
        "yd" | "yard" => "yd",
        "mi" | "mile" => "mi",
        "cm²" => "cm2",
        "m²" | "sqm" => "m2",
        "km²" => "km2",
        "in²" => "in2",
        "ft²" | "sqft" => "ft2",
        "ha" | "hectare" => "ha",
        "acre" => "acre",
        "ml" | "milliliter" | "millilitre" => "ml",
        "cl" | "centiliter" | "centilitre" => "cl",
        "dl" | "deciliter" | "decilitre" => "dl",
        "l" | "ltr" | "liter" | "litre" => "l",
        "cc" | "cm³" => "cm3",
        "m³" => "m3",
        "ft³" => "ft3",
        "tsp" | "teaspoon" | "teaspoonful" => "tsp",
        "tbsp" | "tablespoon" | "tablespoonful" => "tbsp",
        "floz" => "fl oz",
        "cup" => "cup",
        "pt" | "pint" => "pt",
        "qt" | "quart" => "qt",
        "gal" | "gallon" => "gal",
        "bit" => "bit",
        "kbit" | "kilobit" => "kbit",
        "mbit" | "megabit" => "Mbit",
        "gbit" | "gigabit" => "Gbit",
        "byte" => "B",
        "kb" | "kilobyte" => "kB",
        "mb" | "meg" | "megabyte" => "MB",
        "gb" | "gig" | "gigabyte" => "GB",
        "tb" | "terabyte" => "TB",
        "pb" | "petabyte" => "PB",
        "kib" | "kibibyte" => "KiB",
        "mib" | "mebibyte" => "MiB",
        "gib" | "gibibyte" => "GiB",
        "tib" | "tebibyte" => "TiB",
        "s" | "sec" | "second" => "s",
        "min" | "minute" => "min",
        "h" | "hr" | "hour" => "h",
        "day" => "day",
        "wk" | "week" => "week",
        "kph" | "kmh" | "kmph" => "km/h",
        "mph" => "mph",
        "kn" | "knot" => "kn",
        "w" | "watt" => "W",
        "kw" | "kilowatt" => "kW",
        "wh" => "Wh",
        "kwh" => "kWh",
        "ton" | "barrel" | "month" | "year" | "degree" | "°" | "%" | "percent" | "mbps" | "gbps" | "mah" => UNCLEAR,
        _ => return None,
    })
}
