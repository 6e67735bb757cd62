//! Real servers with exported rules must answer as the guard does, and the guard as the engine.

use std::collections::BTreeMap;
use std::process::Command;
use std::time::{Duration, SystemTime};

use doorsign::{Agent, Dialect, RobotKind, Robots};
use doorsign_guard::{Names, Request, Rules, Settings, Treatment};
use doorsign_testkit::{public_headers, shared};
use doorsign_traffic::ExportOptions;

use crate::servers::{self, Running};
use crate::{BROWSER, Folder, header_of};

const PEOPLE: &str = include_str!("../../../doorsign-guard/tests/guard/people.txt");

/// A file, and the robots and paths to ask about.
struct Case {
    file: Vec<u8>,
    robots: Vec<String>,
    paths: Vec<String>,
    /// More headers, which are asked about the first path.
    headers: Vec<String>,
}

fn export(server: doorsign_traffic::Server, number: usize, case: &Case) -> String {
    let options = ExportOptions { prefix: format!("s{number}"), ..ExportOptions::default() };
    let text = server.export(&Robots::parse_as(&case.file, Dialect::Auto), &options).unwrap().text;
    // Pace has its own test, and here it would turn answers into 503s.
    text.lines()
        .filter(|line| !line.starts_with("limit_req"))
        .flat_map(|line| [line, "\n"])
        .collect()
}

/// Each case is a site of its own, named by its number.
fn assert_servers_agree(cases: &[Case]) {
    let folder = Folder::with(&[]);
    let mut http = "variables_hash_max_size 65536; variables_hash_bucket_size 256;\n".to_owned();
    let mut hosts = "<Directory />\nAllowOverride FileInfo\n</Directory>\n".to_owned();
    for (number, case) in cases.iter().enumerate() {
        http += &export(doorsign_traffic::Server::Nginx, number, case);
        http += &format!(
            "server {{ listen 127.0.0.1:PORT; server_name s{number}; if ($s{number}_refused) {{ return 403; }} return 404; }}\n"
        );
        let (rules, root) = (
            export(doorsign_traffic::Server::Apache, number, case),
            folder.path().join(format!("s{number}")),
        );
        // The rules must work in both places.
        let (in_file, in_host) = if number % 10 == 0 { (&*rules, "") } else { ("", &*rules) };
        folder.write(&format!("s{number}/.htaccess"), in_file);
        hosts += &format!(
            "<VirtualHost *>\nServerName s{number}\nAllowEncodedSlashes NoDecode\nDocumentRoot {}\n{in_host}</VirtualHost>\n",
            root.display()
        );
    }
    let running = [
        ("nginx", servers::nginx(&folder, &http)),
        ("Apache", servers::apache(&folder, &[], &hosts)),
    ];
    for (name, server) in running.iter().filter_map(|(name, server)| Some((name, server.as_ref()?)))
    {
        let refusals: usize = cases
            .iter()
            .enumerate()
            .map(|(number, case)| assert_agrees(name, server, number, case))
            .sum();
        assert!(refusals > cases.len());
    }
}

fn assert_agrees(name: &str, server: &Running, number: usize, case: &Case) -> usize {
    let (file, text) =
        (Robots::parse_as(&case.file, Dialect::Auto), String::from_utf8_lossy(&case.file));
    let status = |path: &str, header: &str| {
        server
            .send(&format!("GET {path}"), &format!("Host: s{number}\r\nUser-Agent: {header}"))
            .status
    };
    let rules = Rules::new(file.clone());
    let is_refused = |target: &str, user_agent: &str| {
        let request = Request { method: "GET", target, user_agent, address: None };
        let treat =
            |robot| rules.treat(&robot, &request, false, SystemTime::now(), &Settings::default());
        let is_refused =
            matches!(rules.names().identify(user_agent).map(treat), Some(Treatment::Disallow(_)));
        let status = status(target, user_agent);
        // A server may turn a path down before any rule sees it.
        assert!(
            status == 400 || (status == 403) == is_refused && status < 500,
            "{name}: {status} for {user_agent} {target}\n{}",
            doorsign_guard::clipped(&text, 2000)
        );
        is_refused
    };
    let (mut refusals, mut refused) = (0, "/");
    for robot in &case.robots {
        let (policy, header) = (file.for_agent(robot), header_of(robot));
        let is_tool =
            rules.names().identify(&header).is_some_and(|robot| robot.kind == RobotKind::Tool);
        let is_bound = !is_tool || file.names(&Agent::named(robot));
        for path in &case.paths {
            let is_refused = is_refused(path, &header);
            let is_plain = !["//", "%2F", "%5C", "\\", "/.WELL-KNOWN/"]
                .iter()
                .any(|odd| path.to_uppercase().contains(odd));
            if is_plain && path.matches("..").count() < 8 {
                assert_eq!(is_refused, is_bound && !policy.allows(path), "{robot} {path}\n{text}");
            }
            (refusals, refused) =
                if is_refused { (refusals + 1, &**path) } else { (refusals, refused) };
        }
        assert!(!is_refused("/robots.txt", &header));
    }
    for header in PEOPLE.lines().chain(["Google-Extended"]) {
        assert!(!is_refused(refused, header), "{header}\n{text}");
    }
    refusals += case.headers.iter().filter(|header| is_refused(&case.paths[0], header)).count();
    refusals
}

#[test]
fn real_files_with_the_workloads_urls() {
    let (Some(corpus), Some(tool)) = (shared("data/robots"), shared("tools/workload.py")) else {
        return;
    };
    let sample = Folder::with(&[]);
    for file in doorsign_testkit::files_in(&corpus).iter().step_by(30) {
        std::os::unix::fs::symlink(file, sample.path().join(file.file_name().unwrap())).unwrap();
    }
    let workload = Command::new("python3")
        .arg(tool)
        .arg(sample.path())
        .args(["--agents", "3", "--urls", "25"])
        .output()
        .unwrap();
    let mut cases = BTreeMap::<&str, Case>::new();
    for row in str::from_utf8(&workload.stdout).unwrap().lines() {
        let [file, robot, url] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let robots = vec!["Googlebot".into(), "Baiduspider".into(), "GPTBot".into()];
        let case = cases.entry(file).or_insert_with(|| Case {
            file: std::fs::read(file).unwrap(),
            robots,
            paths: vec![],
            headers: vec![],
        });
        // Some files name browsers, which must never be refused.
        let is_sent = Names::can_tell(&Agent::named(robot));
        if robot == "ExampleBot" {
            case.paths.push(format!("/{}", url.splitn(4, '/').last().unwrap()));
        } else if is_sent && !case.robots.iter().any(|known| known == robot) {
            case.robots.push(robot.to_owned());
        }
    }
    let cases: Vec<Case> = cases.into_values().take(300).collect();
    assert_eq!(cases.len(), 300);
    std::thread::scope(|threads| {
        for some in cases.chunks(75) {
            threads.spawn(|| assert_servers_agree(some));
        }
    });
}

#[test]
fn odd_files_and_spellings() {
    let rules = "Disallow: /a\nAllow: /a/*.pdf$\nDisallow: /*?s=\nDisallow: /é\nAllow: /%7Eb\nDisallow: /~\nDisallow: /*6x\n\
        Disallow: /q\"; return 200; $host ${x} %{HTTP_HOST} '\\ (z)|[+\nDisallow: /c|d\nDisallow: /e%2Ff\nDisallow: /g$h\nDisallow: /$\n\
        Disallow: /*z*z*z*z*z*z*z*z*z*z*z*y$\nAllow: /a/index.html\n";
    let files = [
        format!("User-agent: *\n{rules}\nUser-agent: Odd\"Bot$1\nUser-agent: Quince\nDisallow: /*.pdf\n"),
        format!("User-agent: Googlebot\nUser-agent: Quince\nUser-agent: Odd\"Bot$1\n{rules}"),
        "User-agent: *\nUser-agent: Mozilla\nUser-agent: Safari\nUser-agent: Titan\nUser-agent: Pinterest\nUser-agent: Linux\n\
            User-agent: Quince\nUser-agent: Odd\"Bot$1\nUser-agent: SpringBoard\nUser-agent: Google-Extended\nDisallow: /".into(),
    ];
    let long = format!("/{}", "z".repeat(200));
    let paths = "/ /? /a /%61 /A /a/ /a/b.pdf /a/b.pdf?x /a/b%2Epdf /b?s=1 /b?%73=1 /é /%c3%a9 /%7eb /~b /~c /%7Ec /%66x /%46x /6x /%36x \
        /c|d /c%7cd /e/f /e%2ff /g$h /g%24h /x/../a /a/../x /./a /x/%2e%2E/a /a/.. /x/y/../../a /x?/../a //a /zzzzzzzzzzzy \
        /x%2F%2e%2E%2Fa /x/..%5Ca /a//../x /x/.//../a /../a /./././././././././././a /.well-known/a /.well-known/../a \
        /1/../2/../3/../4/../5/../6/../7/../8/../9/../x /1//2//3//4//5//6//7//8//9//x //e%2ff /e%2ff/../../a /a#b /x#/../a \
        /q%22;%20return%20200;%20$host%20$%7Bx%7D%20%%7BHTTP_HOST%7D%20'%5C%20(z)%7C[+";
    let robots = [
        "Googlebot",
        "Googlebot-Image",
        "AdsBot-Google",
        "Applebot",
        "Baiduspider",
        "Sogou web spider",
        "Wget",
        "Scrapy",
        "UnheardOfBot",
        "Quince",
        "Odd\"Bot$1",
    ];
    assert_servers_agree(&files.map(|file| Case {
        file: file.into(),
        robots: robots.map(String::from).into(),
        paths: paths.split(' ').chain([&*long]).map(String::from).collect(),
        headers: vec![],
    }));
}

#[test]
fn public_headers_get_the_guards_answer() {
    let Some(public) = public_headers() else { return };
    let is_sendable = |header: &&String| !header.contains(char::is_control);
    let (robots, people): (Vec<_>, Vec<_>) = public.iter().partition(|(kind, _)| kind != "browser");
    let sample = robots.into_iter().chain(people.into_iter().step_by(25)).map(|(_, header)| header);
    let headers: Vec<String> = sample.filter(is_sendable).cloned().collect();
    // Every fifth client is named, and some that are not must then go by the other group.
    let names = headers.iter().step_by(5).map(|header| Agent::new(header).name().to_owned());
    let names: String =
        names.chain(["Spider".into()]).map(|name| format!("User-agent: {name}\n")).collect();
    let files = [
        "User-agent: *\nDisallow: /".to_owned(),
        format!("{names}Disallow: /"),
        format!("{names}Allow: /\n\nUser-agent: *\nDisallow: /"),
    ];
    let case = |file: String| Case {
        file: file.into(),
        robots: vec![],
        paths: vec!["/a".into()],
        headers: headers.clone(),
    };
    // The first case is put in `.htaccess`, which is read again for each request.
    let first = Case { headers: headers[..200].into(), ..case(files[0].clone()) };
    assert_servers_agree(&[first].into_iter().chain(files.map(case)).collect::<Vec<_>>());
}

#[test]
fn a_crawler_with_a_suffix_takes_its_own_group_and_then_its_crawlers() {
    let file = "User-agent: bedrockbot\nDisallow: /\n\nUser-agent: bedrockbot-1b\nDisallow: /a\n";
    let headers = ["bedrockbot-1b", "bedrockbot-2c", "bedrockbots-2c"]
        .map(|name| format!("Mozilla/5.0 (compatible; {name}/1.0)"));
    let mut names = doorsign_guard::client::Names::default();
    names.learn(&doorsign::Robots::parse(file));
    let found = headers.each_ref().map(|header| names.identify(header).unwrap().agent);
    assert_eq!(found.each_ref().map(Agent::name), ["bedrockbot-1b", "bedrockbot", "*"]);
    let paths = vec!["/a".into(), "/b".into()];
    assert_servers_agree(&[Case {
        file: file.into(),
        robots: vec![],
        paths,
        headers: headers.into(),
    }]);
}

#[test]
fn made_up_paths_get_the_guards_answer() {
    let parts = ["/", "/", "/", "a", "b", ".", "..", "%2F", "%2e", "%5c", "?", "/..", "/."];
    let mut random = fastrand::Rng::with_seed(1);
    let mut path = |_| {
        "/".to_owned()
            + &(0..random.usize(..14))
                .map(|_| parts[random.usize(..parts.len())])
                .collect::<String>()
    };
    let paths: Vec<String> = (0..1500).map(&mut path).collect();
    let case = |rules: &str| Case {
        file: format!("User-agent: *\n{rules}").into(),
        robots: vec!["MyBot".into()],
        paths: paths.clone(),
        headers: vec![],
    };
    assert_servers_agree(
        &["Disallow: /a\nAllow: /a/b", "Disallow: /*b$\nAllow: /a%2F\nDisallow: /b//"].map(case),
    );
}

/// nginx with the export of `robots`, and these flags.
fn nginx(robots: &str, flags: &str) -> Option<(Folder, Running)> {
    let folder =
        Folder::with(&[("robots.txt", robots), ("www/index.html", ""), ("ranges", "192.0.2.0/24")]);
    let [http, server] = ["", " --part server"]
        .map(|part| folder.run(&format!("export nginx --robots robots.txt{flags}{part}")).stdout);
    let nginx = servers::nginx(
        &folder,
        &format!("{http}server {{ listen 127.0.0.1:PORT; root www;\n{server}}}"),
    )?;
    Some((folder, nginx))
}

#[test]
fn nginx_keeps_a_crawl_delay() {
    let robots = "User-agent: *\nUser-agent: Quince\nCrawl-delay: 600\n";
    let Some((folder, nginx)) = nginx(robots, "") else { return };
    folder.run("export nginx --robots robots.txt").assert_ends(0, "one request a minute");
    folder.run("export apache --robots robots.txt").assert_ends(0, "Crawl-delay");
    let statuses = |header: &str| [(); 4].map(|()| nginx.get("/", header).status);
    for crawler in ["GPTBot/1.2", "bingbot/2.0", "MyBot", "OtherBot", "Quince/1.0 (a crawler)"] {
        assert_eq!(statuses(crawler), [200, 200, 200, 503], "{crawler}");
    }
    for other in ["Googlebot/2.1", BROWSER, "git/2.54.0", "Quince/1.0"] {
        assert_eq!(statuses(other), [200; 4], "{other}");
    }
    assert_eq!(nginx.get("/robots.txt", "GPTBot/1.2").status, 404);
}

#[test]
fn nginx_keeps_visiting_hours() {
    let clock = |minutes: u64| {
        let time = SystemTime::now() + Duration::from_secs(minutes * 60);
        doorsign_gate::time::timestamp(time).strftime("%H%M").to_string()
    };
    let [before, soon, later] = [24 * 60 - 17, 17, 200].map(clock);
    let robots = format!(
        "User-agent: *\nVisit-time: {soon}-{later}\nDisallow: /a\n\nUser-agent: GPTBot\nVisit-time: {before}-{soon}\n"
    );
    let Some((_folder, nginx)) = nginx(&robots, "") else { return };
    let statuses = ["GPTBot/1.2", "MyBot", "curl/8.5", "Googlebot/2.1"]
        .map(|header| nginx.get("/", header).status);
    assert_eq!(statuses, [200, 429, 200, 200]);
    assert_eq!(nginx.get("/", "MyBot").header("cache-control"), Some("no-store"));
}

#[test]
fn nginx_refuses_impostors_only_where_it_sees_their_addresses() {
    let cases = [
        ("GPTBot/1.2", "198.51.100.1", 403),
        ("GPTBot/1.2", "198.51.100.1, 162.158.0.1", 403),
        ("GPTBot/1.2", "192.0.2.1", 200),
        ("GPTBot/1.2", "192.0.2.1, 203.0.113.1", 200),
        ("GPTBot/1.2", "10.0.0.1", 200),
        ("Claude-User/1.0", "198.51.100.1", 200),
        ("bingbot/2.0", "198.51.100.1", 200),
    ];
    for proxy in [" --trust-proxy 127.0.0.1", ""] {
        let flags = format!(" --ranges GPTBot=ranges --ranges Claude-User=ranges{proxy}");
        let Some((_folder, nginx)) = nginx("User-agent: Claude-User\nAllow: /", &flags) else {
            return;
        };
        for (robot, chain, status) in cases {
            let reply =
                nginx.send("GET /", &format!("User-Agent: {robot}\r\nX-Forwarded-For: {chain}"));
            assert_eq!(
                reply.status,
                if proxy.is_empty() { 200 } else { status },
                "{robot} {chain} {proxy}"
            );
        }
    }
}

#[test]
fn exempt_requests_pass() {
    let flags = " --exempt-path /*.xml$ --exempt-agent MyBot --exempt-address";
    for (network, others) in [("10.0.0.0/8", 403), ("127.0.0.0/8", 404)] {
        let flags = format!("{flags} {network}");
        let Some((folder, nginx)) = nginx("User-agent: *\nDisallow: /", &flags) else { return };
        let rules = folder.run(&format!("export apache --robots robots.txt{flags}")).stdout;
        let Some(apache) = servers::apache(&folder, &[], &rules) else { return };
        for server in [nginx, apache] {
            let requests = [
                ("/a.xml", "GPTBot"),
                ("/a", "MyBot/1"),
                ("/a", "GPTBot"),
                ("/a.xml/../a", "GPTBot"),
            ];
            assert_eq!(
                requests.map(|(path, robot)| server.get(path, robot).status),
                [404, 404, others, others]
            );
        }
    }
}

#[test]
fn the_shared_samples_hold() {
    let (Some(cases), Some(clients)) =
        (shared("cases/enforcing.jsonl"), shared("cases/clients.tsv"))
    else {
        return;
    };
    let clients = std::fs::read_to_string(clients).unwrap();
    let clients = clients.lines().skip(1).map(|row| {
        let [_, method, path, agent] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        serde_json::json!({"method": method, "path": path, "agent": agent, "status": 200})
    });
    let clients = serde_json::json!({"robots": "User-agent: *\nDisallow: /", "requests": clients.collect::<Vec<_>>()});
    for case in doorsign_testkit::read_cases(&cases).into_iter().chain([clients]) {
        let Some((folder, nginx)) = nginx(case["robots"].as_str().unwrap(), "") else { return };
        let rules = folder.run("export apache --robots robots.txt").stdout;
        let Some(apache) = servers::apache(&folder, &[], &rules) else { return };
        let guard = servers::guard(&folder, "--robots robots.txt --enforce");
        for request in case["requests"].as_array().unwrap() {
            let [method, path, agent] =
                ["method", "path", "agent"].map(|key| request[key].as_str().unwrap_or("GET"));
            let headers = format!(
                "User-Agent: {agent}\r\nX-Forwarded-Uri: {path}\r\nX-Forwarded-Method: {method}"
            );
            let direct = format!("{method} {path}");
            let replies = [
                guard.send("GET /auth", &headers),
                nginx.send(&direct, &headers),
                apache.send(&direct, &headers),
            ];
            assert_eq!(
                replies.map(|reply| reply.status == 403),
                [request["status"] == 403; 3],
                "{request}"
            );
        }
    }
}

#[test]
fn a_file_that_cannot_be_enforced_is_refused() {
    let many: String = (0..4000).map(|number| format!("Disallow: /*{number}x\n")).collect();
    let long = format!("Disallow: /{}", "a".repeat(5000));
    let cases = [(&*many, "doorsign guard"), (&long, "doorsign guard")]
        .map(|(rules, why)| (format!("User-agent: *\n{rules}"), why));
    for (file, why) in cases.into_iter().chain([("<!doctype html><p>Gone".into(), "web page")]) {
        let ran = Folder::with(&[("robots.txt", &file)]).run("export nginx --robots robots.txt");
        ran.assert_ends(2, why);
        assert_eq!(ran.stdout, "");
    }
}
