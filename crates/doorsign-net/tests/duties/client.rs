//! Runs the duties' jobs from stdin with reqwest: `duties polite|plain`.

use doorsign_net::reqwest::{self, header::HeaderMap};
use doorsign_net::reqwest_middleware::{ClientWithMiddleware, Error};
use doorsign_net::{FetchError, Gate};
use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
struct Job {
    urls: Vec<String>,
    headers: Option<std::collections::HashMap<String, String>>,
    proxy: Option<String>,
    post: Option<String>,
    parallel: Option<bool>,
    retries: Option<u32>,
    key: Option<String>,
}

async fn attempt(client: &ClientWithMiddleware, job: &Job, url: &str) -> Value {
    for left in (0..=job.retries.unwrap_or(0)).rev() {
        let request =
            job.post.clone().map_or_else(|| client.get(url), |body| client.post(url).body(body));
        match request.send().await {
            Ok(response) if response.status() == 503 && left > 0 => {}
            Ok(response) => {
                let status = response.status().as_u16();
                response.bytes().await.unwrap();
                return json!(status);
            }
            Err(Error::Middleware(error))
                if !error.downcast_ref::<FetchError>().unwrap().may_pass() =>
            {
                return json!("refused");
            }
            Err(_) => break,
        }
    }
    json!("failed")
}

async fn run(job: &Job) -> Vec<Value> {
    let headers = HeaderMap::try_from(&job.headers.clone().unwrap_or_default()).unwrap();
    let mut builder = reqwest::Client::builder().no_proxy().default_headers(headers);
    if let Some(proxy) = &job.proxy {
        builder = builder.proxy(reqwest::Proxy::all(proxy).unwrap());
    }
    let mut gate = Gate::builder("ExampleBot/1.0");
    if let Some(key) = &job.key {
        gate = gate.signing_key(key).signature_agent("https://bot.example");
    }
    let client = match std::env::args().any(|mode| mode == "polite") {
        true => gate.build().unwrap().wrap(builder).unwrap(),
        false => builder.build().unwrap().into(),
    };
    let attempts = stream::iter(&job.urls).map(|url| attempt(&client, job, url));
    attempts.buffered(if job.parallel.is_some() { 9 } else { 1 }).collect().await
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let jobs: Vec<Job> = serde_json::from_reader(std::io::stdin()).unwrap();
    println!("{}", json!(join_all(jobs.iter().map(run)).await));
}
