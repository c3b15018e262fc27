//! The allowlist of webhook destinations, which prevents server-side request forgery against the
//! networks around Roomnight.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    str::FromStr,
};

use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use url::{Host, Url};

use crate::types::ParseError;

/// IANA's special-purpose IPv4 ranges, plus the multicast and reserved ranges.
const SPECIAL_IPV4_NETWORKS: [Ipv4Net; 14] = [
    build_ipv4_network(0, 0, 0, 8),
    build_ipv4_network(10, 0, 0, 8),
    build_ipv4_network(100, 64, 0, 10),
    build_ipv4_network(127, 0, 0, 8),
    build_ipv4_network(169, 254, 0, 16),
    build_ipv4_network(172, 16, 0, 12),
    build_ipv4_network(192, 0, 0, 24),
    build_ipv4_network(192, 0, 2, 24),
    build_ipv4_network(192, 88, 99, 24),
    build_ipv4_network(192, 168, 0, 16),
    build_ipv4_network(198, 18, 0, 15),
    build_ipv4_network(198, 51, 100, 24),
    build_ipv4_network(203, 0, 113, 24),
    build_ipv4_network(224, 0, 0, 3),
];
const GLOBAL_IPV6_NETWORK: Ipv6Net = build_ipv6_network(0x2000, 0, 3);
/// The special-purpose ranges within the global range: protocol assignments, documentation and 6to4
/// tunnels.
const SPECIAL_IPV6_NETWORKS: [Ipv6Net; 4] = [
    build_ipv6_network(0x2001, 0, 23),
    build_ipv6_network(0x2001, 0xdb8, 32),
    build_ipv6_network(0x2002, 0, 16),
    build_ipv6_network(0x3fff, 0, 20),
];

const fn build_ipv4_network(a: u8, b: u8, c: u8, prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, 0), prefix)
}

const fn build_ipv6_network(a: u16, b: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), prefix)
}

/// Allows public addresses, and the additional networks that the operator has configured.
#[derive(Debug, Clone, Default)]
pub struct EgressAllowlist(Vec<IpNet>);

#[derive(Debug, thiserror::Error)]
#[error("leads to no public address, and to none in ROOMNIGHT_WEBHOOK_NETWORKS")]
pub struct AddressNotAllowed;

impl EgressAllowlist {
    pub fn allows_address(&self, address: IpAddr) -> bool {
        let address = address.to_canonical();
        let is_public = match address {
            IpAddr::V4(address) => !SPECIAL_IPV4_NETWORKS.iter().any(|net| net.contains(&address)),
            IpAddr::V6(address) => {
                GLOBAL_IPV6_NETWORK.contains(&address)
                    && !SPECIAL_IPV6_NETWORKS.iter().any(|net| net.contains(&address))
            }
        };
        is_public || self.0.iter().any(|net| net.contains(&address))
    }

    /// Checks a URL whose host is an IP address. A domain name always passes, because its resolved
    /// addresses are checked at each delivery.
    pub fn check_url(&self, url: &Url) -> Result<(), AddressNotAllowed> {
        match url.host() {
            Some(Host::Domain(_)) => Ok(()),
            Some(Host::Ipv4(address)) if self.allows_address(address.into()) => Ok(()),
            Some(Host::Ipv6(address)) if self.allows_address(address.into()) => Ok(()),
            _ => Err(AddressNotAllowed),
        }
    }
}

impl FromStr for EgressAllowlist {
    type Err = ParseError;

    fn from_str(list: &str) -> Result<Self, ParseError> {
        let networks = list.split(',').map(str::trim).filter(|network| !network.is_empty());
        networks.map(str::parse).collect::<Result<_, _>>().map(Self).map_err(|_| {
            ParseError::new("must be networks with commas between, such as 10.1.0.0/16,::1/128")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_allowed(networks: &str, host: &str) -> bool {
        let url = format!("http://{host}/").parse().unwrap();
        networks.parse::<EgressAllowlist>().unwrap().check_url(&url).is_ok()
    }

    #[test]
    fn only_public_addresses_are_allowed_by_default_in_any_notation() {
        let rejected = "0.0.0.0 10.0.0.1 100.64.0.1 127.0.0.1 127.1 0x7f.1 2130706433 169.254.0.1 \
            172.31.255.255 192.168.0.1 224.0.0.1 255.255.255.255 [::] [::1] [::ffff:10.0.0.1] \
            [::10.0.0.1] [64:ff9b::a00:1] [2002:a00:1::] [2001::1] [fc00::1] [fe80::1] [ff0e::1]";
        for host in rejected.split(' ') {
            assert!(!is_allowed("", host), "{host}");
        }
        for host in ["11.0.0.1", "172.32.0.1", "223.0.0.1", "[2a00::1]", "[::ffff:11.0.0.1]"] {
            assert!(is_allowed("", host), "{host}");
        }
    }

    #[test]
    fn a_configured_network_allows_only_its_own_addresses() {
        assert!(is_allowed("::1/128, 10.1.0.0/16", "10.1.2.3"));
        assert!(!is_allowed("::1/128, 10.1.0.0/16", "10.2.0.1"));
        assert!("10.1.0.0".parse::<EgressAllowlist>().is_err());
    }
}
