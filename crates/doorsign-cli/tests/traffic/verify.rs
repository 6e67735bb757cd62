//! `--verify`, against a web server and a name server of the tests' own.

use std::net::UdpSocket;

use doorsign_testkit::server::{Reply, Server};
use hickory_resolver::proto::op::{Message, ResponseCode};
use hickory_resolver::proto::rr::{RData, Record, rdata};
use serde_json::json;

use crate::{Folder, line};

/// Answers for 192.0.2.x: 1 is Yandex's, 2 only claims to be, 3 has a look-alike name, 4 has none,
/// for 5 the server fails, and 6 is a machine that anyone may rent.
fn name_server() -> u16 {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let port = socket.local_addr().unwrap().port();
    std::thread::spawn(move || {
        let mut buffer = [0; 2048];
        while let Ok((length, peer)) = socket.recv_from(&mut buffer) {
            let mut message = Message::from_vec(&buffer[..length]).unwrap().into_response();
            let name = message.queries[0].name().clone();
            let pointer = |to: &str| Ok(RData::PTR(rdata::PTR(to.parse().unwrap())));
            let answer =
                match name.to_ascii().to_lowercase().trim_end_matches(".2.0.192.in-addr.arpa.") {
                    "1" | "2" => pointer("spider.yandex.example."),
                    "3" => pointer("notyandex.example."),
                    "6" => pointer("a.cloud.example."),
                    "5" => Err(ResponseCode::ServFail),
                    "spider.yandex.example." => Ok(RData::A(rdata::A::new(192, 0, 2, 1))),
                    "notyandex.example." => Ok(RData::A(rdata::A::new(192, 0, 2, 3))),
                    _ => Err(ResponseCode::NXDomain),
                };
            match answer {
                Ok(data) => message.answers.push(Record::from_rdata(name, 60, data)),
                Err(code) => message.metadata.response_code = code,
            }
            socket.send_to(&message.to_vec().unwrap(), peer).unwrap();
        }
    });
    port
}

/// The server of the lists, and the flags that lead to it and to the name server.
pub fn operators(folder: &Folder) -> (Server, String) {
    let lists = Server::start(|seen| match &*seen.path {
        "/moved.json" => Reply::redirect("/gptbot.json"),
        "/gptbot.json" => Reply::ok(r#"{"prefixes": [{"ipv4Prefix": "192.0.2.0/31"}]}"#),
        _ => Reply::status(404),
    });
    let (moved, gone) = (lists.url("/moved.json"), lists.url("/gone.json"));
    folder.write(
        "fleets.tsv",
        format!("OpenAI\tGPTBot\t{moved}\tyes\t-\nAnthropic\tClaudeBot\t{gone}\tyes\t-\nYandex\tYandex*\t-\tno\tyandex.example,?cloud.example\n"),
    );
    (lists, format!("--verify --fleets fleets.tsv --dns 127.0.0.1:{}", name_server()))
}

#[test]
fn lists_and_reverse_dns_tell_impostors_and_a_failure_tells_nothing() {
    let visits = [("ClaudeBot", 1), ("GPTBot", 2), ("YandexBot", 6)].into_iter().flat_map(
        |(robot, last)| (1..=last).map(move |host| line(1, &format!("192.0.2.{host}"), "/", robot)),
    );
    let folder = Folder::with(&[("robots.txt", ""), ("a.log", &visits.collect::<String>())]);
    let (lists, flags) = operators(&folder);
    for _ in 0..2 {
        let ran = folder.run(&format!("logs a.log --robots robots.txt --format json {flags}"));
        let expected = json!([
            ["YandexBot", false, ["192.0.2.2", "192.0.2.3", "192.0.2.4"]],
            ["YandexBot", null, ["192.0.2.5", "192.0.2.6"]],
            ["ClaudeBot", null, ["192.0.2.1"]],
            ["GPTBot", false, ["192.0.2.2"]],
            ["GPTBot", true, ["192.0.2.1"]],
            ["YandexBot", true, ["192.0.2.1"]],
        ]);
        assert_eq!(ran.fields(&["agent", "verified", "addresses"]), expected, "{ran:?}");
        ran.assert_ends(0, "1 address list could not be fetched");
    }
    assert_eq!(lists.paths().iter().filter(|path| *path == "/gptbot.json").count(), 1);
}
