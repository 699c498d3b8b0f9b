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

/// Of a file in `/proc`, the sum of the clock ticks in these columns of its first line.
fn ticks(path: &str, columns: &[usize]) -> Option<Duration> {
    let text = std::fs::read_to_string(path).ok()?;
    let fields: Vec<&str> = text.lines().next()?.split_whitespace().collect();
    let sum: Option<u64> = columns.iter().map(|it| fields.get(*it)?.parse::<u64>().ok()).sum();
    Some(Duration::from_millis(10 * sum?))
}

/// CPU time so far; zero where there is no `/proc`.
#[derive(Clone, Copy)]
pub(crate) struct Cpu {
    /// This process's.
    pub(crate) own: Duration,
    /// Every process's, and the kernel's.
    pub(crate) machine: Duration,
    pub(crate) idle: Duration,
}

impl Cpu {
    pub(crate) fn now() -> Self {
        let [own, machine, idle] =
            [("/proc/self/stat", &[13, 14][..]), ("/proc/stat", &[1, 2, 3, 6, 7]), ("/proc/stat", &[4, 5])]
                .map(|(path, columns)| ticks(path, columns).unwrap_or_default());
        Self { own, machine, idle }
    }

    pub(crate) fn since(earlier: Self) -> Self {
        let now = Self::now();
        Self {
            own: now.own - earlier.own,
            machine: now.machine - earlier.machine,
            idle: now.idle.saturating_sub(earlier.idle),
        }
    }
}
