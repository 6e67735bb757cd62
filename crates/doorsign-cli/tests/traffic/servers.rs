//! Real web servers, each with a configuration of its own, on loopback.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicU16, Ordering};

use crate::{Folder, eventually};

/// A port below those that the system hands out, so that no other socket takes it meanwhile.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU16 = AtomicU16::new(0);
    let start = 12_000 + (std::process::id() % 16) as u16 * 1000;
    let mut ports = std::iter::repeat_with(|| start + TAKEN.fetch_add(1, Ordering::Relaxed));
    ports.find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).unwrap()
}

/// A server's program, or `None` after saying that the test is skipped.
pub fn program(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let more = ["/usr/sbin".into(), doorsign_testkit::project("target/servers/bin")];
    let found = std::env::split_paths(&path)
        .chain(more)
        .map(|folder| folder.join(name))
        .find(|file| file.is_file());
    found.or_else(|| {
        doorsign_testkit::skip(name);
        None
    })
}

/// A server that runs as long as this value lasts.
pub struct Running {
    child: Child,
    pub port: u16,
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.head.lines().filter_map(|line| line.split_once(": "));
        headers.find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }
}

impl Running {
    /// Its stdout and stderr go to `PORT.out` and `PORT.err`.
    pub fn start(mut command: Command, folder: &Folder, port: u16) -> Self {
        let file =
            |ending| std::fs::File::create(folder.path().join(format!("{port}.{ending}"))).unwrap();
        command.current_dir(folder.path()).stdout(file("out")).stderr(file("err"));
        Self::spawn(command, folder, port)
    }

    pub fn spawn(mut command: Command, folder: &Folder, port: u16) -> Self {
        let mut server = Self { child: command.spawn().unwrap(), port };
        eventually(|| {
            let has_ended = server.child.try_wait().unwrap().is_some();
            assert!(!has_ended, "{command:?}: {}", folder.read(&format!("{port}.err")));
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        server
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn wait(mut self) {
        eventually(|| self.child.try_wait().unwrap().is_some());
    }

    pub fn signal(&self, name: &str) {
        let id = self.id().to_string();
        let mut kill = Command::new("sh");
        assert!(kill.args(["-c", r#"kill -s "$0" "$1""#, name, &id]).status().unwrap().success());
    }

    /// Sends the target and the header lines as they are.
    pub fn send(&self, request: &str, headers: &str) -> Reply {
        let mut socket = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        let host = if headers.starts_with("Host:") { "" } else { "Host: shop.example\r\n" };
        let text = format!("{request} HTTP/1.1\r\n{host}Connection: close\r\n{headers}\r\n\r\n");
        socket.write_all(text.as_bytes()).unwrap();
        let mut reply = Vec::new();
        // A server may reset the connection after its answer.
        let _ = socket.read_to_end(&mut reply);
        let reply = String::from_utf8_lossy(&reply);
        let (head, body) =
            reply.split_once("\r\n\r\n").unwrap_or_else(|| panic!("{request}: {reply}"));
        Reply { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    pub fn get(&self, target: &str, user_agent: &str) -> Reply {
        self.send(&format!("GET {target}"), &format!("User-Agent: {user_agent}"))
    }
}

/// `http` is the inside of that block, in which `PORT` stands for the port.
pub fn nginx(folder: &Folder, http: &str) -> Option<Running> {
    let (mut command, port) = (Command::new(program("nginx")?), free_port());
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path .;"));
    let http = http.replace("PORT", &port.to_string());
    folder.write(
        "nginx.conf",
        format!(
            "daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}\n\
             http {{ access_log off; {}\n{http}\n}}",
            temporary.concat()
        ),
    );
    command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder.path());
    Some(Running::start(command, folder, port))
}

/// Serves the folder `www`, with mod_rewrite and `modules`.
pub fn apache(folder: &Folder, modules: &[&str], settings: &str) -> Option<Running> {
    let (mut command, port) = (Command::new(program("apache2")?), free_port());
    let modules = ["mpm_prefork", "authz_core", "rewrite"].iter().chain(modules);
    let modules: Vec<_> = modules
        .map(|name| format!("LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so\n"))
        .collect();
    let root = folder.path().display();
    folder.write("www/index.html", "page");
    folder.write(
        "apache.conf",
        format!(
            "{}Listen 127.0.0.1:{port}\nServerName shop.example\nPidFile apache.pid\nErrorLog /dev/stderr\n\
             User nobody\nGroup nogroup\nDocumentRoot {root}/www\n{settings}\n",
            modules.concat()
        ),
    );
    command.args(["-X", "-f", "apache.conf", "-d"]).arg(folder.path());
    Some(Running::start(command, folder, port))
}

/// `site` is the inside of the site's block, which `before` precedes.
pub fn caddy(folder: &Folder, before: &str, site: &str) -> Option<Running> {
    let (mut command, port) = (Command::new(program("caddy")?), free_port());
    folder.write(
        "Caddyfile",
        format!("{{\nadmin off\nauto_https off\n}}\n{before}\nhttp://:{port} {{\nbind 127.0.0.1\n{site}\n}}\n"),
    );
    command.arg("run").env("XDG_CONFIG_HOME", folder.path()).env("XDG_DATA_HOME", folder.path());
    Some(Running::start(command, folder, port))
}

/// `sites` is the dynamic configuration, and `printed` what `guard --print` gave.
pub fn traefik(
    folder: &Folder,
    printed: &str,
    sites: &serde_json::Value,
    flags: &[&str],
) -> Option<Running> {
    let (mut command, port) = (Command::new(program("traefik")?), free_port());
    folder.write("dynamic/sites.yml", sites.to_string());
    if !printed.is_empty() {
        folder.write("dynamic/doorsign.yml", printed);
    }
    command.args(printed.lines().filter_map(|line| line.strip_prefix("#   "))).args(flags);
    command.args([
        "--global.checkNewVersion=false",
        "--global.sendAnonymousUsage=false",
        "--providers.file.directory=dynamic",
    ]);
    command.arg(format!("--entryPoints.web.address=127.0.0.1:{port}"));
    Some(Running::start(command, folder, port))
}

pub fn guard_at(port: u16, folder: &Folder, flags: &str) -> Running {
    Running::start(folder.command(&format!("guard --listen {port} {flags}")), folder, port)
}

pub fn guard(folder: &Folder, flags: &str) -> Running {
    guard_at(free_port(), folder, flags)
}

/// What `guard --print` gives, with a free spare port.
pub fn printed(folder: &Folder, server: &str, guard_port: u16) -> String {
    let printed = folder.run(&format!("guard --print {server} --listen {guard_port}")).stdout;
    // A busy machine must not make the server give up on a guard that is there.
    printed
        .replace(&format!(":{}", guard_port + 1), &format!(":{}", free_port()))
        .replace("500ms", "3s")
}

/// The guard's status and verdict. `url` is a host and a path.
pub fn ask(guard: &Running, robot: &str, address: &str, url: &str) -> String {
    let (host, path) = url.split_at(url.find('/').unwrap());
    let headers = format!(
        "User-Agent: {robot}\r\nX-Forwarded-Uri: {path}\r\nX-Forwarded-Host: {host}\r\nX-Forwarded-For: {address}"
    );
    let reply = guard.send("GET /auth?a=1", &headers);
    format!("{} {}", reply.status, reply.header("doorsign-verdict").unwrap())
}
