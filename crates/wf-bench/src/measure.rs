use std::time::Duration;

/// In milliseconds, to two decimals.
pub(crate) fn millis(duration: Duration) -> f64 {
    (duration.as_secs_f64() * 1e5).round() / 100.0
}

pub(crate) fn percentile(latencies: &mut [Duration], percent: usize) -> Option<f64> {
    latencies.sort_unstable();
    latencies.get(latencies.len().checked_sub(1)? * percent / 100).copied().map(millis)
}

/// The process's peak resident memory; `None` where there is no `/proc`.
pub(crate) fn peak_mib() -> Option<u64> {
    peak_mib_of(std::process::id())
}

pub(crate) fn peak_mib_of(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    Some(status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<u64>().ok()?.div_ceil(1024))
}
