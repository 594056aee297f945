//! Which server to reach and how, from a URL and the variables that psql reads.

use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};

use super::tls::Trust;
use crate::LedgerError;
use crate::error::Result;

const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Target {
    pub(super) config: Config,
    pub(super) trust: Trust,
}

impl Target {
    pub(super) fn read(url: &str) -> Result<Self> {
        let mut url = url.to_owned();
        // tokio-postgres knows neither `sslrootcert` nor the modes that verify.
        let mode = take_option(&mut url, "sslmode").or_else(|| variable("PGSSLMODE"));
        let roots = take_option(&mut url, "sslrootcert").or_else(|| variable("PGSSLROOTCERT"));

        // The parser's own error is left out, since it could repeat part of the URL.
        let Ok(mut config) = url.parse::<Config>() else {
            let expected = "expected postgres://USER:PASSWORD@HOST:PORT/DATABASE, \
                            with `sslrootcert` or options that tokio-postgres knows";
            return Err(LedgerError::Database(expected.to_owned()));
        };
        if config.get_password().is_none()
            && let Some(password) = variable("PGPASSWORD")
        {
            config.password(password);
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(DEFAULT_CONNECT_TIMEOUT);
        }
        if let Some(mode) = &mode {
            config.ssl_mode(ssl_mode(mode)?);
        }
        if config.get_ssl_mode() == SslMode::Prefer {
            if roots.is_some() {
                config.ssl_mode(SslMode::Require);
            } else if config.get_hosts().iter().all(is_local) {
                config.ssl_mode(SslMode::Disable);
            }
        }
        let trust = match roots.as_deref() {
            None | Some("system") => Trust::System,
            Some(file) => Trust::File {
                path: PathBuf::from(file),
                checks_host: mode.as_deref() == Some("verify-full"),
            },
        };
        Ok(Self { config, trust })
    }

    /// How long connecting may take in all. tokio-postgres limits only the opening of each socket,
    /// and would wait for ever on a server that accepts and stays silent.
    pub(super) fn connect_limit(&self) -> Duration {
        let each = self
            .config
            .get_connect_timeout()
            .unwrap_or(&DEFAULT_CONNECT_TIMEOUT);
        let hosts = self.config.get_hosts().len().max(1);
        each.saturating_mul(u32::try_from(hosts).unwrap_or(u32::MAX))
    }

    /// What errors call the database. It has no password in it.
    pub(super) fn place(&self) -> String {
        let database = self.config.get_dbname().or(self.config.get_user());
        format!("the Postgres database `{}`", database.unwrap_or_default())
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Removes an option from the URL's query, and gives its last value.
fn take_option(url: &mut String, name: &str) -> Option<String> {
    // A password may have a `?` in it.
    let after_password = url.find('@').unwrap_or(0);
    let query_start = after_password + url[after_password..].find('?')? + 1;
    let query = url.split_off(query_start);
    let mut found = None;
    let mut others = Vec::new();
    for option in query.split('&') {
        match option.split_once('=') {
            Some((key, value)) if key == name => found = Some(percent_decode_str(value)),
            _ => others.push(option),
        }
    }
    url.push_str(&others.join("&"));
    found.map(|value| value.decode_utf8_lossy().into_owned())
}

fn ssl_mode(name: &str) -> Result<SslMode> {
    match name {
        "disable" => Ok(SslMode::Disable),
        "allow" | "prefer" => Ok(SslMode::Prefer),
        "require" | "verify-ca" | "verify-full" => Ok(SslMode::Require),
        _ => Err(LedgerError::Database(
            "`sslmode` must be disable, allow, prefer, require, verify-ca or verify-full"
                .to_owned(),
        )),
    }
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => ["localhost", "127.0.0.1", "::1"].contains(&name.as_str()),
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_option_is_taken_from_the_query_and_not_from_the_password() {
        let mut url = "postgres://u:p?sslmode=x@h/d?a=1&sslmode=verify%2Dca&b=2".to_owned();
        let mode = super::take_option(&mut url, "sslmode");
        assert_eq!(mode.as_deref(), Some("verify-ca"));
        assert_eq!(url, "postgres://u:p?sslmode=x@h/d?a=1&b=2");
    }
}
