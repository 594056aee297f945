//! `cargo xtask postgres`: a throwaway server, and all that needs one.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Duration;

use anyhow::Context;
use tempfile::TempDir;
use xshell::{Cmd, Shell, cmd};

const PASSWORD: &str = "planted-throwaway-password";

/// A server on loopback, with a password and TLS. It is stopped and removed when this is dropped.
pub(crate) struct Server {
    shell: Shell,
    programs: PathBuf,
    home: TempDir,
    port: u16,
    pub(crate) url: String,
}

impl Server {
    pub(crate) fn start() -> anyhow::Result<Self> {
        let programs = find_programs()?;
        let port = free_port()?;
        let server = Self {
            shell: Shell::new()?,
            programs,
            home: TempDir::new()?,
            port,
            url: url(port),
        };
        std::fs::set_permissions(&server.home, std::fs::Permissions::from_mode(0o777))?;
        server.shell.change_dir(&server.home);
        server.shell.write_file("password", PASSWORD)?;
        let settings = "--pgdata data --username dryturn --pwfile password \
                        --auth scram-sha-256 --encoding UTF8 --no-sync";
        server
            .unprivileged(server.programs.join("initdb"))
            .args(settings.split(' '))
            .run()?;
        let certificate = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost \
                           -keyout data/server.key -out data/server.crt";
        let extensions = [
            "-addext",
            "subjectAltName=DNS:localhost",
            "-addext",
            "basicConstraints=CA:FALSE",
        ];
        server
            .unprivileged("openssl".into())
            .args(certificate.split(' '))
            .args(extensions)
            .ignore_stderr()
            .run()?;
        let options = format!(
            "-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c ssl=on"
        );
        server
            .control()
            .args(["--log", "log", "--options", &options, "start"])
            .run()?;
        Ok(server)
    }

    /// PostgreSQL refuses to run as root.
    fn unprivileged(&self, program: PathBuf) -> Cmd<'_> {
        let shell = &self.shell;
        let command = if rustix::process::geteuid().is_root() {
            cmd!(shell, "runuser --user nobody -- {program}")
        } else {
            shell.cmd(program)
        };
        command.quiet().ignore_stdout()
    }

    fn control(&self) -> Cmd<'_> {
        self.unprivileged(self.programs.join("pg_ctl"))
            .args(["--pgdata", "data", "--wait"])
    }
}

/// PgBouncer in front of a server, giving each transaction whichever session is free.
struct Pooler {
    process: Child,
    url: String,
}

impl Pooler {
    fn start(server: &Server, settings: &str) -> anyhow::Result<Self> {
        let port = free_port()?;
        let file = format!("pooler-{port}.ini");
        let configuration = format!(
            "[databases]\npostgres = host=127.0.0.1 port={}\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
             auth_type = scram-sha-256\nauth_file = users\nmax_client_conn = 500\n\
             pool_mode = transaction\nserver_round_robin = 1\n{settings}\n",
            server.port
        );
        let shell = &server.shell;
        shell.write_file(&file, configuration)?;
        shell.write_file("users", format!("\"dryturn\" \"{PASSWORD}\"\n"))?;
        let mut command = Command::from(cmd!(shell, "pgbouncer --quiet {file}"));
        if rustix::process::geteuid().is_root() {
            command.args(["--user", "nobody"]);
        }
        let pooler = Self {
            process: command.spawn().context("PgBouncer is not on the path")?,
            url: url(port),
        };
        for _ in 0..200 {
            if TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok() {
                return Ok(pooler);
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        anyhow::bail!("PgBouncer did not start")
    }
}

impl Drop for Pooler {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn free_port() -> std::io::Result<u16> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    Ok(listener.local_addr()?.port())
}

fn url(port: u16) -> String {
    format!("postgres://dryturn:{PASSWORD}@localhost:{port}/postgres")
}

/// The folder of the server's programs: one on the path, or else Debian's.
fn find_programs() -> anyhow::Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut folders: Vec<_> = std::env::split_paths(&path).collect();
    if let Ok(versions) = std::fs::read_dir("/usr/lib/postgresql") {
        for version in versions {
            folders.push(version?.path().join("bin"));
        }
    }
    folders
        .into_iter()
        .find(|folder| folder.join("initdb").exists())
        .context("PostgreSQL's server programs are not installed")
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.control().args(["--mode", "immediate", "stop"]).run();
    }
}

pub(crate) fn run() -> anyhow::Result<()> {
    let server = Server::start()?;
    let shell = Shell::new()?;
    shell.change_dir(crate::root());
    shell.set_var("DRYTURN_POSTGRES", &server.url);
    shell.set_var(
        "DRYTURN_POSTGRES_CERTIFICATE",
        server.home.path().join("data/server.crt"),
    );
    // PgBouncer refuses a client's options, or drops them if it is told to.
    let refusing = Pooler::start(&server, "")?;
    let dropping = Pooler::start(&server, "ignore_startup_parameters = options")?;
    shell.set_var(
        "DRYTURN_POOLERS",
        format!("{} {}", refusing.url, dropping.url),
    );
    cmd!(shell, "cargo test --workspace --test ledger").run()?;
    // The property test opens a hundred stores, and a pooler makes each log in twice.
    cmd!(
        shell,
        "cargo test --workspace --test ledger -- --skip model::"
    )
    .env("DRYTURN_POSTGRES", &refusing.url)
    .run()?;
    cmd!(
        shell,
        "cargo test --workspace --tests postgres -- --ignored"
    )
    .run()?;
    Ok(())
}
