use doorsign::Cause;
use doorsign_net::FetchError;
use doorsign_testkit::server::{Reply, Server};

use crate::{BLOCK_X, PUBLIC, USER_AGENT, gate, gate_with_a_public_address};

pub fn refusal(result: reqwest_middleware::Result<reqwest::Response>) -> FetchError {
    let Err(reqwest_middleware::Error::Middleware(error)) = result else {
        panic!("it was not refused")
    };
    error.downcast().unwrap()
}

#[tokio::test]
async fn robots_txt_comes_first_and_every_hop_is_checked_and_reported() {
    let server = Server::start(|seen| match seen.path.as_str() {
        "/robots.txt" => Reply::ok(BLOCK_X),
        "/to-a" => Reply::redirect("/a"),
        "/to-x" => Reply::redirect("/x"),
        "/busy" => Reply::status(429).header("Retry-After", "3600"),
        _ => Reply::ok("hello"),
    });
    let client = gate().wrap(reqwest::Client::builder()).unwrap();
    let get = |path| client.get(server.url(path)).send();
    assert_eq!(get("/to-a").await.unwrap().text().await.unwrap(), "hello");
    assert!(
        matches!(refusal(get("/to-x").await), FetchError::Refused(answer) if answer.line() == Some(2))
    );
    assert_eq!(get("/busy").await.unwrap().status(), 429);
    assert!(
        matches!(refusal(get("/a").await), FetchError::Refused(answer) if answer.cause() == Cause::BackOff)
    );
    assert_eq!(server.paths(), ["/robots.txt", "/to-a", "/a", "/to-x", "/busy"]);
    assert!(server.seen().iter().all(|seen| seen.header("user-agent") == Some(USER_AGENT)));
}

#[tokio::test]
async fn a_redirect_carries_no_secrets_to_another_origin() {
    let other = Server::with_robots(Reply::status(404));
    let target = other.url("/b");
    let first = Server::start(move |seen| {
        if seen.path == "/a" { Reply::redirect(&target) } else { Reply::status(404) }
    });
    let client = gate().wrap(reqwest::Client::builder()).unwrap();
    client.post(first.url("/a")).bearer_auth("secret").send().await.unwrap();
    let arrived = &other.seen()[1];
    assert_eq!((&*arrived.method, arrived.header("authorization")), ("GET", None));
}

#[tokio::test]
async fn a_public_page_cannot_redirect_to_a_private_one() {
    let private = Server::with_robots(Reply::status(404));
    let target = private.url("/b");
    let public = Server::start_at("http", PUBLIC, move |seen| {
        if seen.path == "/a" { Reply::redirect(&target) } else { Reply::status(404) }
    });
    let client = gate_with_a_public_address().wrap(reqwest::Client::builder()).unwrap();
    assert!(refusal(client.get(public.url("/a")).send().await).to_string().contains("private"));
    assert_eq!(private.paths(), [""; 0]);
}

#[tokio::test]
async fn robots_txt_goes_through_the_builders_proxy_and_trusts_its_certificates() {
    let (proxy, behind) =
        (Server::start(|_| Reply::ok(BLOCK_X)), Server::with_robots(Reply::status(404)));
    let client = gate()
        .wrap(reqwest::Client::builder().proxy(reqwest::Proxy::all(proxy.url("")).unwrap()))
        .unwrap();
    assert!(matches!(refusal(client.get(behind.url("/x")).send().await), FetchError::Refused(_)));
    assert_eq!((proxy.paths(), behind.paths()), (vec![behind.url("/robots.txt")], vec![]));

    let secure = Server::start_at("https", "127.0.0.1", |_| Reply::ok(BLOCK_X));
    let root = reqwest::Certificate::from_pem(secure.certificate.as_bytes()).unwrap();
    let client = gate().wrap(reqwest::Client::builder().tls_certs_only([root])).unwrap();
    assert_eq!(client.get(secure.url("/a")).send().await.unwrap().status(), 200);
}
