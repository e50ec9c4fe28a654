//! What a process has used, from Linux's `/proc`.

use std::fs;
use std::path::Path;

/// The CPU seconds of all the threads of a process.
pub fn cpu(process: u32) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let (_, fields) = stat.rsplit_once(") ").unwrap();
    let user_and_system = fields.split(' ').skip(11).take(2);
    let ticks: f64 = user_and_system.map(|t| t.parse::<f64>().unwrap()).sum();
    ticks / rustix::param::clock_ticks_per_second() as f64
}

pub fn resident_mib(process: u32) -> f64 {
    status(process, "VmRSS:") / 1024.0
}

pub fn peak_mib(process: u32) -> f64 {
    status(process, "VmHWM:") / 1024.0
}

fn status(process: u32, key: &str) -> f64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let mut words = status.split_whitespace().skip_while(|&word| word != key);
    words.nth(1).unwrap().parse().unwrap()
}

/// Files come and go meanwhile, and those that have gone take no room.
pub fn disk_mib(path: &Path) -> f64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| disk_mib(&entry.path())).sum(),
        Err(_) => path.metadata().map_or(0.0, |file| file.len() as f64) / f64::from(1 << 20),
    }
}
