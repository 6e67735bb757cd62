//! Sites that exist only in memory, on tokio's paused clock.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use async_trait::async_trait;
use doorsign_net::{Clock, Failure, FailureKind, Gate, GateBuilder, Request, Response, Transport};

/// A midnight UTC.
pub fn start() -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(20_000 * 86_400)
}

struct FakeWeb<F>(F);

#[async_trait]
impl<F: Fn(&Request) -> Result<(u16, String), String> + Send + Sync> Transport for FakeWeb<F> {
    async fn send(&self, request: Request) -> Result<Response, Failure> {
        let (status, body) =
            self.0(&request).map_err(|why| Failure::new(FailureKind::Connect, why))?;
        Ok(Response::new(request.url, status, Default::default(), body.into()))
    }
}

/// A Gate whose requests `answer` answers, with a clock that begins at [`start`].
pub fn gate(
    builder: GateBuilder,
    answer: impl Fn(&Request) -> Result<(u16, String), String> + Send + Sync + 'static,
) -> Gate {
    builder.transport(FakeWeb(answer)).clock(Clock::starting_at(start())).build().unwrap()
}
