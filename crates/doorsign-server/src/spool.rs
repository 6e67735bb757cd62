//! Lines on their way to a file or a pipe. A thread writes them, so a full pipe holds no request up.

use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;

const MOST_BYTES: usize = 4 << 20;
/// Lines are gathered for this long, so that a write is not made for each.
const PAUSE: Duration = Duration::from_millis(20);

/// Where lines go.
pub type Output = Box<dyn Write + Send>;

#[derive(Default)]
struct State {
    lines: Vec<u8>,
    next_output: Option<Output>,
    is_writing: bool,
}

/// Each write to it must be whole lines.
#[derive(Clone)]
pub struct Spool {
    shared: Arc<(Mutex<State>, Condvar)>,
    /// The lines that found no room, or could not be written.
    pub lost: Counter,
}

fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

impl Spool {
    pub fn start(mut output: Output, lost: Counter) -> Self {
        let spool = Self { shared: Arc::default(), lost };
        let own = spool.clone();
        std::thread::spawn(move || {
            let mut lines = Vec::new();
            loop {
                let is_idle =
                    |state: &mut State| state.lines.is_empty() && state.next_output.is_none();
                drop(own.shared.1.wait_while(own.state(), is_idle));
                std::thread::sleep(PAUSE);
                let mut state = own.state();
                std::mem::swap(&mut lines, &mut state.lines);
                output = state.next_output.take().unwrap_or(output);
                state.is_writing = true;
                drop(state);
                if output.write_all(&lines).and_then(|()| output.flush()).is_err() {
                    own.lost.inc_by(count_lines(&lines));
                }
                lines.clear();
                own.state().is_writing = false;
            }
        });
        spool
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.shared.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, lines: &[u8]) {
        let mut state = self.state();
        if state.lines.len() >= MOST_BYTES {
            self.lost.inc_by(count_lines(lines));
            return;
        }
        if state.lines.is_empty() {
            self.shared.1.notify_one();
        }
        state.lines.extend_from_slice(lines);
    }

    /// Sends the lines that are not yet written to another output.
    pub fn switch_to(&self, output: Output) {
        self.state().next_output = Some(output);
        self.shared.1.notify_one();
    }

    /// Waits until all is written, unless the output is stuck.
    pub async fn finish(&self) {
        let is_busy = || {
            let state = self.state();
            state.is_writing || !state.lines.is_empty()
        };
        for _ in (0..100).take_while(|_| is_busy()) {
            tokio::time::sleep(PAUSE).await;
        }
    }
}

impl Write for &Spool {
    fn write(&mut self, lines: &[u8]) -> io::Result<usize> {
        self.add(lines);
        Ok(lines.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
