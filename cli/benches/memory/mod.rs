//! A process's memory, on Linux.

/// `field` is `VmRSS:` for what is resident now, or `VmHWM:` for the most that ever was.
pub fn megabytes(process: u32, field: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix(field)?.trim().strip_suffix(" kB"))?;
    Some(kibibytes.parse::<u64>().ok()? * 1024 / 1_000_000)
}
