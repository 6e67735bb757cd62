//! Progress on stderr, shown only on a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// A line that says what is going on, for work of unknown length.
pub fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")
        .expect("the template is valid");
    let spinner = ProgressBar::new_spinner()
        .with_style(style)
        .with_finish(indicatif::ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(120));
    spinner
}

/// A bar for `total` things, or a running count if their number is not known.
pub fn bar(total: Option<u64>, things: &str) -> ProgressBar {
    let done =
        if total.is_some() { "{bar:30} {human_pos}/{human_len}" } else { "{spinner} {human_pos}" };
    let style = ProgressStyle::with_template(&format!("{done} {things}, {{elapsed}}"))
        .expect("the template is valid");
    let bar = spinner().with_style(style);
    total.inspect(|&total| bar.set_length(total));
    bar
}
