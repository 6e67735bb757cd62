//! One line of the log of robots' requests.

use std::net::IpAddr;

use serde::Serialize;

/// Its fields have names that `doorsign logs` knows. In version 1, `version`, `kind` and `method`
/// may be missing.
#[derive(Serialize)]
pub struct Line<'a> {
    pub version: u8,
    pub time: String,
    pub verdict: &'static str,
    pub robot: &'a str,
    pub kind: &'static str,
    pub host: &'a str,
    pub method: &'a str,
    pub request_uri: &'a str,
    /// What the robot gets when the guard enforces.
    pub status: u16,
    pub line: Option<u32>,
    pub client_ip: Option<IpAddr>,
    pub user_agent: &'a str,
}
