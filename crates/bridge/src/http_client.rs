//! The client with which a team's own service or MCP server is reached.

use std::net::IpAddr;

use reqwest::{Client, Url};

/// A client for `url` that sends each request once, on a connection of its own.
pub(crate) fn client_for(url: &Url) -> reqwest::Result<Client> {
    let mut builder = Client::builder()
        .user_agent(concat!("dryturn/", env!("CARGO_PKG_VERSION")))
        // A redirect would take the headers somewhere that they were not meant for.
        .redirect(reqwest::redirect::Policy::none())
        // The server may have acted on a request that seemed to fail.
        .retry(reqwest::retry::never())
        // A server may close an idle connection just as a call is sent, which would put it in doubt.
        .pool_max_idle_per_host(0);
    if url.scheme() == "http" {
        // Loading the system's certificates is slow.
        builder = builder.tls_certs_only([]);
    }
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    builder.build()
}

/// Whether a request to `url` stays on this machine.
pub(crate) fn is_loopback(url: &Url) -> bool {
    let host = host_of(url);
    host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// A name or an address, without the brackets of IPv6.
pub(crate) fn host_of(url: &Url) -> &str {
    let host = url.host_str().unwrap_or_default();
    host.trim_matches(['[', ']'])
}
