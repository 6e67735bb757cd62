//! Web Bot Auth: the published vectors, and what is refused.

use std::time::{Duration, UNIX_EPOCH};

use data_encoding::BASE64;
use doorsign_gate::{SignatureAgent, Unsigned};
use doorsign_net::{Clock, Gate, KeyDirectory, SigningKey};
use doorsign_testkit::shared;
use serde_json::Value;

fn vectors(name: &str) -> Option<Value> {
    let path = shared(&format!("data/vectors/web-bot-auth/{name}.json"))?;
    Some(serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap())
}

fn parameter<'a>(case: &'a Value, name: &str) -> &'a str {
    let input = case["signature_input"].as_str().unwrap();
    let rest = input.split_once(&format!(";{name}=")).unwrap().1;
    rest.split(';').next().unwrap().trim_matches('"')
}

fn time(case: &Value, name: &str) -> std::time::SystemTime {
    UNIX_EPOCH + Duration::from_secs(parameter(case, name).parse().unwrap())
}

fn assert_signs(key: &SigningKey, unsigned: &Unsigned, case: &Value) {
    assert_eq!(unsigned.input, case["signature_input"]);
    assert_eq!(key.sign(unsigned), case["signature"]);
}

fn assert_request(key: &SigningKey, case: &Value) {
    let mut components = vec![("\"@authority\"".to_owned(), "example.com".to_owned())];
    if let Some(header) = case["signature_agent"].as_str() {
        let agent: SignatureAgent = header.parse().unwrap();
        assert_eq!(agent.header(), header);
        components.push(agent.component());
    }
    let nonce = BASE64.decode(parameter(case, "nonce").as_bytes()).unwrap();
    let parameters = Unsigned::request_parameters(
        key.id(),
        time(case, "created"),
        time(case, "expires"),
        &nonce,
    );
    let label = case["signature"].as_str().unwrap().split('=').next().unwrap();
    assert_signs(key, &Unsigned::new(label, &components, &parameters), case);
}

#[test]
fn cloudflares_ed25519_vectors_are_reproduced() {
    for name in ["cloudflare-v1", "cloudflare-v2"] {
        let Some(cases) = vectors(name) else { return };
        let ours = cases.as_array().unwrap().iter().filter(|case| case["key"]["crv"] == "Ed25519");
        assert_eq!(ours.clone().count(), 2);
        ours.for_each(|case| {
            assert_request(&SigningKey::load(case["key"].to_string()).unwrap(), case)
        });
    }
}

#[test]
fn the_ietfs_vectors_are_reproduced() {
    let Some(file) = vectors("ietf-ed25519") else { return };
    let keys = [SigningKey::load(file["test_key"].to_string()).unwrap()];
    assert_eq!(keys[0].id(), file["thumbprint"]);
    let [dictionary, string, directory, general] = &file["cases"].as_array().unwrap()[..] else {
        panic!("there are other cases");
    };
    assert_request(&keys[0], dictionary);
    assert_request(&keys[0], string);

    let agent = "https://signature-agent.test".parse().unwrap();
    let headers =
        KeyDirectory(&keys).headers(&agent, time(directory, "created"), time(directory, "expires"));
    assert_eq!(KeyDirectory(&keys).body(), directory["body"]);
    for (name, value) in &headers[1..] {
        assert_eq!(*value, directory[name.to_lowercase().replace('-', "_")]);
    }

    let lines = general["signature_base"].as_str().unwrap().lines();
    let mut components: Vec<_> = lines.map(|line| line.split_once(": ").unwrap()).collect();
    let parameters = components.pop().unwrap().1.split_once(')').unwrap().1;
    assert_signs(&keys[0], &Unsigned::new("sig-b26", &components, parameters), general);

    let builder = |agent| {
        Gate::builder("ExampleBot").signing_key(file["test_key"].to_string()).signature_agent(agent)
    };
    assert!(builder("https://bot.test").build().is_ok());
    assert!(builder("https://example.com").build().unwrap_err().to_string().contains("test key"));
}

#[tokio::test(start_paused = true)]
async fn only_https_and_loopback_are_signed_and_for_a_minute() {
    let gate = Gate::builder("ExampleBot")
        .clock(Clock::starting_at(UNIX_EPOCH + Duration::from_secs(1000)))
        .signing_key(SigningKey::generate())
        .signature_agent("bot=https://bot.example/keys.json")
        .build()
        .unwrap();
    let sign = |url: &str| gate.signature_headers(&url.parse().unwrap());
    assert!(sign("http://example.com/").is_empty() && sign("http://10.0.0.1/").is_empty());
    assert_eq!(sign("http://localhost:8/").len(), 3);
    let headers = sign("https://example.com/");
    assert_eq!(headers["signature-agent"], "bot=\"https://bot.example/keys.json\"");
    let input = headers["signature-input"].to_str().unwrap();
    assert!(
        input.starts_with("bot=(\"@authority\" \"signature-agent\";key=\"bot\");created=1000;")
    );
    assert!(input.contains(";expires=1060;"));
    assert_ne!(sign("https://example.com/")["signature"], headers["signature"]);
    assert!(!format!("{headers:?}").contains("bot="));
}

#[test]
fn a_key_is_read_as_people_save_it_and_a_bad_one_is_never_shown() {
    let (pem, folder) = (SigningKey::generate(), tempfile::tempdir().unwrap());
    let id = SigningKey::load(&pem).unwrap().id().to_owned();
    let utf_16 = format!("\u{FEFF}{pem}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [format!("\u{FEFF}{}", pem.replace('\n', "\r\n")).into_bytes(), utf_16] {
        std::fs::write(folder.path().join("key"), saved).unwrap();
        assert_eq!(SigningKey::load(folder.path().join("key")).unwrap().id(), id);
    }
    let secret = pem.lines().nth(1).unwrap();
    for bad in [secret.to_owned(), pem.replace("PRIVATE", "PUBLIC"), format!("{{\"d\": \"{secret}")]
    {
        let error = SigningKey::load(bad).unwrap_err();
        assert!(!format!("{error} {error:?}").contains(&secret[24..40]));
    }
    for agent in
        ["bot.example", "http://bot.example", "https://a:b@bot.example", "https://bot.example/\"x"]
    {
        assert!(agent.parse::<SignatureAgent>().is_err(), "{agent}");
    }
    assert!(Gate::builder("ExampleBot").signing_key(&pem).build().is_err());
}
