//! How long a server asks to be left alone.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::HeaderMap;

/// A longer `Retry-After` counts as this.
const LONGEST_WAIT: Duration = Duration::from_secs(3_600);

pub fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name: &str| header(name)?.parse::<f64>().ok().filter(|it| *it >= 0.0);
    let until = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header("retry-after")?).ok()?;
        Some(date.duration_since(now).as_secs_f64().max(0.0))
    };
    let seconds = number("retry-after-ms").map(|it| it / 1000.0).or_else(|| number("retry-after")).or_else(until)?;
    Some(Duration::from_secs_f64(seconds.min(LONGEST_WAIT.as_secs_f64())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delay_is_read_in_each_of_its_forms() {
        let now = "2026-03-01T12:00:00Z".parse().unwrap();
        let millis = |given: &[(&'static str, &str)]| {
            let headers = given.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
            retry_after(&headers.collect(), now).map(|it| it.as_millis())
        };
        assert_eq!(millis(&[("retry-after", "2")]), Some(2_000));
        assert_eq!(millis(&[("retry-after", "0.25")]), Some(250));
        assert_eq!(millis(&[("retry-after", "9"), ("retry-after-ms", "125")]), Some(125));
        assert_eq!(millis(&[("retry-after", "Sun, 01 Mar 2026 12:00:07 GMT")]), Some(7_000));
        assert_eq!(millis(&[("retry-after", "Sun, 01 Mar 2026 11:00:00 GMT")]), Some(0));
        assert_eq!(millis(&[("retry-after", "inf")]), Some(3_600_000));
        for junk in ["NaN", "-1", "soon", ""] {
            assert_eq!(millis(&[("retry-after", junk)]), None);
        }
    }
}
