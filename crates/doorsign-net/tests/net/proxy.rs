//! A fault of our own proxy is never the site's, and what a proxy says of the site stays the site's.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::time::Duration;

use doorsign::Cause;
use doorsign_net::FetchError;
use tokio::net::TcpSocket;

use crate::adapter::refusal;
use crate::builder;

/// Why a request to a `scheme` site through this proxy is refused. The site is never reached.
async fn cause(scheme: &str, proxy_scheme: &str, proxy: SocketAddr) -> Cause {
    let gate = builder().timeout(Duration::from_millis(500)).max_wait(Duration::ZERO);
    let through = reqwest::Proxy::all(format!("{proxy_scheme}://{proxy}")).unwrap();
    let client = gate.build().unwrap().wrap(reqwest::Client::builder().proxy(through)).unwrap();
    let site = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("{scheme}://{}/", site.local_addr().unwrap());
    match refusal(client.get(url).send().await) {
        FetchError::Refused(answer) => answer.cause(),
        other => panic!("{other}"),
    }
}

/// A proxy that gives these answers in turn, and then is silent.
fn answering(answers: &'static [&'static [u8]]) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let _ = answers.iter().try_for_each(|answer| {
                socket.read(&mut [0; 4096]).and_then(|_| socket.write_all(answer))
            });
            let _ = socket.read_to_end(&mut Vec::new());
        }
    });
    address
}

fn bound() -> (TcpSocket, SocketAddr) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap();
    (socket, address)
}

const ROUTES: [(&str, &str); 4] =
    [("http", "http"), ("https", "http"), ("http", "socks5h"), ("https", "socks4")];

#[tokio::test]
async fn a_proxy_that_refuses_connections_is_our_fault() {
    let (_socket, proxy) = bound();
    for (scheme, kind) in ROUTES {
        assert_eq!(cause(scheme, kind, proxy).await, Cause::LocalFault, "{scheme} {kind}");
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_time_out_while_connecting_to_the_proxy_is_our_fault() {
    // Once the backlog is full, further attempts get no answer.
    let (socket, proxy) = bound();
    let _listener = socket.listen(0).unwrap();
    let _backlog = TcpStream::connect(proxy).unwrap();
    for (scheme, kind) in ROUTES {
        assert_eq!(cause(scheme, kind, proxy).await, Cause::LocalFault, "{scheme} {kind}");
    }
}

#[tokio::test]
async fn a_proxy_that_turns_us_away_is_our_fault() {
    const LOG_IN: &[&[u8]] = &[b"HTTP/1.1 407 -\r\nContent-Length: 0\r\n\r\n"];
    for (scheme, kind, answers) in
        [("http", "http", LOG_IN), ("https", "http", LOG_IN), ("http", "socks5h", &[b"\x05\xFF"])]
    {
        let found = cause(scheme, kind, answering(answers)).await;
        assert_eq!(found, Cause::LocalFault, "{scheme} {kind}");
    }
}

#[tokio::test]
async fn a_site_that_is_down_behind_a_working_proxy_is_unreachable() {
    const BAD_GATEWAY: &[&[u8]] = &[b"HTTP/1.1 502 -\r\nContent-Length: 0\r\n\r\n"];
    for (scheme, kind, answers) in [
        ("http", "http", BAD_GATEWAY),
        ("https", "http", BAD_GATEWAY),
        ("http", "socks5h", &[b"\x05\0", b"\x05\x04\0\x01\0\0\0\0\0\0"]),
        ("http", "socks5h", &[b"\x05\0", b"\x05\x05\0\x01\0\0\0\0\0\0"]),
        ("http", "socks4", &[b"\0\x5B\0\0\0\0\0\0"]),
        // The proxy is still waiting for the site.
        ("https", "http", &[]),
    ] {
        let found = cause(scheme, kind, answering(answers)).await;
        assert_eq!(found, Cause::RobotsUnreachable, "{scheme} {kind} {answers:?}");
    }
}
