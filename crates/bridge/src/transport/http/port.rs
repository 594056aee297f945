//! Choosing a port that stays free until a service listens on it.

use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::ops::Range;

use tokio::net::TcpSocket;
use uuid::Uuid;

/// These lie below the ports that systems hand out by themselves, to a listener on port 0 or to an
/// outgoing connection. One of those could be handed out while the service is still starting.
const PORTS: Range<u16> = 20_000..30_000;
const ATTEMPTS: usize = 100;

/// A TCP port that no other run, of this process or another, is given until this is dropped.
pub(super) struct Port {
    pub(super) number: u16,
    /// The UDP port of the same number serves as the lock, since the service needs the TCP one.
    _lock: UdpSocket,
}

impl Port {
    pub(super) fn reserve() -> io::Result<Self> {
        let mut attempt = 1;
        loop {
            let random = Uuid::new_v4().as_u128() as u16;
            match Self::take(PORTS.start + random % (PORTS.end - PORTS.start)) {
                Ok(port) => return Ok(port),
                Err(_) if attempt < ATTEMPTS => attempt += 1,
                Err(cause) => return Err(io::Error::other(format!("no port is free: {cause}"))),
            }
        }
    }

    fn take(number: u16) -> io::Result<Self> {
        let lock = UdpSocket::bind((Ipv4Addr::LOCALHOST, number))?;
        TcpSocket::new_v4()?.bind((Ipv4Addr::UNSPECIFIED, number).into())?;
        Ok(Self {
            number,
            _lock: lock,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn a_port_is_not_given_while_a_run_or_a_listener_has_it() {
        let port = Port::reserve().unwrap();
        let number = port.number;
        assert!(Port::take(number).is_err());
        let _listener = TcpListener::bind((Ipv4Addr::LOCALHOST, number)).unwrap();
        drop(port);
        assert!(Port::take(number).is_err());
    }
}
