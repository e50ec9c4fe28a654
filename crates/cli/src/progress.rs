//! Showing that a command is at work.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Drawn on standard error, and only if that is a terminal. A `total` of 0 is not known.
pub fn progress_bar(phase: &'static str, total: u64) -> ProgressBar {
    let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
    show(&bar, phase.into(), 0, total);
    bar.enable_steady_tick(Duration::from_millis(120));
    bar
}

pub fn show(bar: &ProgressBar, phase: String, done: u64, total: u64) {
    let template = match total {
        0 => "{spinner} {msg} {elapsed}",
        _ => "{msg} {bar:30} {percent}% {elapsed}",
    };
    bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
    bar.set_message(phase);
    bar.set_length(total);
    bar.set_position(done);
}
