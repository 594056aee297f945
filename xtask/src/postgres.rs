//! `cargo xtask postgres`: a throwaway server, and all that needs one.

use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::Context;
use tempfile::TempDir;
use xshell::{Cmd, Shell, cmd};

const PASSWORD: &str = "planted-throwaway-password";

/// A server on loopback, with a password and TLS. It is stopped and removed when this is dropped.
pub(crate) struct Server {
    shell: Shell,
    programs: PathBuf,
    home: TempDir,
    pub(crate) url: String,
}

impl Server {
    pub(crate) fn start() -> anyhow::Result<Self> {
        let programs = find_programs()?;
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?
            .local_addr()?
            .port();
        let server = Self {
            shell: Shell::new()?,
            programs,
            home: TempDir::new()?,
            url: format!("postgres://dryturn:{PASSWORD}@localhost:{port}/postgres"),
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
    cmd!(shell, "cargo test --workspace --test ledger").run()?;
    cmd!(
        shell,
        "cargo test --workspace --tests postgres -- --ignored"
    )
    .run()?;
    Ok(())
}
