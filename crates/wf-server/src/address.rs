//! The network address that a request comes from, also behind a proxy.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use axum::http::HeaderMap;
use axum::http::request::Parts;

/// The other end of a request's connection.
#[derive(Clone, Copy)]
pub(crate) struct Peer(pub(crate) Option<IpAddr>);

/// What one subscriber has: an IPv4 address, or an IPv6 /64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Address(IpAddr);

/// What one organisation easily gets: an IPv4 /24, or an IPv6 /48.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Network(IpAddr);

impl Address {
    pub(crate) fn of(request: &Parts) -> Self {
        let peer = request.extensions.get::<Peer>().and_then(|it| it.0);
        Self::behind(peer.unwrap_or(Ipv4Addr::LOCALHOST.into()), &request.headers)
    }

    /// Each proxy appends its own peer to `X-Forwarded-For`. Whatever comes before the last public address, that
    /// address may have made up.
    fn behind(peer: IpAddr, headers: &HeaderMap) -> Self {
        let hops = headers.get_all("x-forwarded-for").iter().flat_map(|it| it.as_bytes().split(|byte| *byte == b','));
        let mut sender = peer.to_canonical();
        for hop in hops.rev() {
            match parse(hop) {
                Some(earlier) if is_private(sender) => sender = earlier,
                _ => break,
            }
        }
        Self(prefix(sender, 32, 64))
    }

    pub(crate) fn network(self) -> Network {
        Network(prefix(self.0, 24, 48))
    }
}

/// Some proxies add the port.
fn parse(hop: &[u8]) -> Option<IpAddr> {
    let text = str::from_utf8(hop).ok()?.trim();
    let address = text.parse().or_else(|_| text.parse::<SocketAddr>().map(|it| it.ip()));
    address.ok().map(|it| it.to_canonical())
}

fn is_private(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(it) => it.is_loopback() || it.is_private() || it.is_link_local(),
        IpAddr::V6(it) => it.is_loopback() || it.is_unique_local() || it.is_unicast_link_local(),
    }
}

fn prefix(address: IpAddr, v4_bits: u32, v6_bits: u32) -> IpAddr {
    match address {
        IpAddr::V4(it) => Ipv4Addr::from_bits(it.to_bits() & u32::MAX << (32 - v4_bits)).into(),
        IpAddr::V6(it) => Ipv6Addr::from_bits(it.to_bits() & u128::MAX << (128 - v6_bits)).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_private_peer_is_believed_about_the_one_before_it() {
        for (peer, forwarded, expected) in [
            ("203.0.113.9", &["198.51.100.1"][..], "203.0.113.9"),
            ("::ffff:203.0.113.9", &["198.51.100.1"], "203.0.113.9"),
            ("127.0.0.1", &[], "127.0.0.1"),
            ("127.0.0.1", &["192.0.2.66, 198.51.100.1"], "198.51.100.1"),
            ("::ffff:10.0.0.2", &["192.0.2.66", "198.51.100.1:4711, 10.0.0.7"], "198.51.100.1"),
            ("10.0.0.2", &["192.0.2.66, unknown"], "10.0.0.2"),
            ("fd00::1", &["[2001:db8:1:2:3:4:5:6]:443"], "2001:db8:1:2::"),
            ("2001:db8:1:2::9", &["192.0.2.66"], "2001:db8:1:2::"),
        ] {
            let mut headers = HeaderMap::new();
            forwarded.iter().for_each(|it| _ = headers.append("x-forwarded-for", it.parse().unwrap()));
            let address = Address::behind(peer.parse().unwrap(), &headers);
            assert_eq!(address, Address(expected.parse().unwrap()), "{peer} {forwarded:?}");
        }
    }
}
