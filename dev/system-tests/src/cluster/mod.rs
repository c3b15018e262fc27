//! Two nodes, Postgres, Temporal and the payment simulator, on loopback.

mod link;
mod service;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, ensure};
use roomnight_local_services::{Postgres, Temporal, free_port};
use roomnight_stripe_simulator::{Simulator, SimulatorConfig};
use roomnight_testkit::Client;
use tempfile::TempDir;

use self::service::{Node, ServerLocation};
pub use self::{link::Link, service::Service};

const DATABASE: &str = "roomnight";
/// This is not a test key, so each node applies the default rate limits of a live account.
const STRIPE_KEY: &str = "sk_simulator_chaos";
const WEBHOOK_SECRET: &str = "whsec_chaos";

type Env = BTreeMap<&'static str, String>;

pub struct Cluster {
    /// The nodes come first, so that they are the first to stop.
    pub services: Vec<Service>,
    pub nodes: [Client; 2],
    /// One link from each node to each server.
    pub links: Vec<Link>,
    pub temporal_address: String,
    binary: PathBuf,
    env: Env,
    _simulator: Simulator,
    /// The directory for data and logs. It is kept unless the run passes.
    pub dir: PathBuf,
}

impl Cluster {
    pub async fn start(binary: &Path, pace: Option<&str>) -> Result<Self> {
        let dir = TempDir::with_prefix("roomnight-system-tests-")?.keep();
        println!("the data and the logs are in {}, and stay if the run fails", dir.display());
        let allocate_location =
            |name| anyhow::Ok(ServerLocation { dir: dir.join(name), port: free_port()? });
        let (postgres_location, temporal_location) =
            (allocate_location("postgres")?, allocate_location("temporal")?);
        let addresses = [free_port()?, free_port()?].map(|port| format!("127.0.0.1:{port}"));
        let (postgres, temporal, simulator) = tokio::try_join!(
            Postgres::start(&postgres_location.dir, postgres_location.port),
            Temporal::start(&temporal_location.dir, temporal_location.port, None),
            Simulator::start(SimulatorConfig {
                listen: ([127, 0, 0, 1], free_port()?).into(),
                secret_key: STRIPE_KEY.into(),
                webhook_secret: WEBHOOK_SECRET.into(),
                webhook_url: Some(format!("http://{}/v1/provider/webhooks", addresses[0]).parse()?),
                state_file: None,
            }),
        )?;
        postgres.create_database(DATABASE).await?;

        let mut env = Env::from([
            ("DATABASE_URL", postgres.url(DATABASE)),
            ("TEMPORAL_ADDRESS", temporal.address()),
            ("TEMPORAL_NAMESPACE", "default".into()),
            ("STRIPE_API_BASE", simulator.url().into()),
            ("STRIPE_SECRET_KEY", STRIPE_KEY.into()),
            ("STRIPE_WEBHOOK_SECRET", WEBHOOK_SECRET.into()),
            ("ROOMNIGHT_RECONCILE_SECONDS", "60".into()),
        ]);
        env.extend(pace.map(|pace| ("ROOMNIGHT_PACE", pace.into())));
        run_roomnight(binary, &env, &["migrate"])?;
        let key =
            run_roomnight(binary, &env, &["keys", "create", "--role", "admin", "--name", "chaos"])?;
        let nodes = addresses.each_ref().map(|address| {
            let url = format!("http://{address}");
            Client::new(&url, key.trim(), simulator.url().as_str(), STRIPE_KEY)
        });
        nodes[0].provider.set_live_limits().await;

        let (mut services, mut links) = (Vec::new(), Vec::new());
        for (index, name) in ["node-a", "node-b"].into_iter().enumerate() {
            let mut env = env.clone();
            env.insert("ROOMNIGHT_LISTEN", addresses[index].clone());
            links.extend(Link::start_all(&mut env).await);
            let (log, client) = (dir.join(format!("{name}.log")), nodes[index].clone());
            let node = Node { name, binary: binary.into(), env, log, client };
            let process = node.start().await?;
            services.push(Service::Node(Box::new(node), process));
        }
        let temporal_address = temporal.address();
        services.push(Service::Temporal(temporal_location, temporal));
        services.push(Service::Postgres(postgres_location, postgres));
        let binary = binary.into();
        Ok(Self {
            services,
            nodes,
            links,
            temporal_address,
            binary,
            env,
            _simulator: simulator,
            dir,
        })
    }

    pub fn node_services(&mut self) -> &mut [Service] {
        &mut self.services[..2]
    }

    pub fn temporal(&mut self) -> &mut Service {
        &mut self.services[2]
    }

    pub fn postgres(&mut self) -> &mut Service {
        &mut self.services[3]
    }

    /// Returns a `roomnight` command with this cluster's environment.
    pub fn build_command(&self) -> Command {
        let mut command = Command::new(&self.binary);
        command.envs(&self.env);
        command
    }

    pub async fn stop(self, keep_data: bool) -> Result<()> {
        for service in self.services {
            service.stop().await;
        }
        if !keep_data {
            fs::remove_dir_all(self.dir)?;
        }
        Ok(())
    }
}

fn run_roomnight(binary: &Path, env: &Env, arguments: &[&str]) -> Result<String> {
    let output = Command::new(binary).args(arguments).envs(env).output()?;
    ensure!(
        output.status.success(),
        "roomnight {arguments:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}
