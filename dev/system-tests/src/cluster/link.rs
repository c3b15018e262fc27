//! The network link between one node and one server, through a proxy that injects faults.

use roomnight_testkit::TcpProxy;

use super::Env;

pub struct Link {
    /// The name of the server.
    pub server: &'static str,
    pub proxy: TcpProxy,
}

impl Link {
    /// Starts a node's links, and changes `env` to connect through them.
    pub(super) async fn start_all(env: &mut Env) -> Vec<Self> {
        let proxy = TcpProxy::start(&env["TEMPORAL_ADDRESS"]).await;
        env.insert("TEMPORAL_ADDRESS", proxy.address());
        let mut links = vec![Self { server: "Temporal", proxy }];
        for (server, setting) in [("Postgres", "DATABASE_URL"), ("provider", "STRIPE_API_BASE")] {
            let (proxy, url) = TcpProxy::start_for_url(&env[setting]).await;
            env.insert(setting, url);
            links.push(Self { server, proxy });
        }
        links
    }
}
