//! Connections to Postgres over TLS and through PgBouncer, and to Temporal with Temporal Cloud's
//! authentication.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use roomnight_domain::{
    payment::{OperationKind, OperationRef},
    types::{BookingId, OperationId, Timestamp},
};
use roomnight_local_services::{Postgres, write_private};
use tempfile::TempDir;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        RootCertStore, ServerConfig,
        crypto::CryptoProvider,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
        server::WebPkiClientVerifier,
    },
};

use super::{
    database_faults::{IS_LONG_WAIT, wait_for_backends},
    *,
};

/// A new certificate authority in `ca.pem`, and its certificate for 127.0.0.1 in `cert.pem` and
/// `key.pem`.
struct Certificates(TempDir);

impl Certificates {
    fn new() -> Self {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "Test authority");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap());
        let (authority, key) = (authority.unwrap(), KeyPair::generate().unwrap());
        let request = CertificateParams::new(["127.0.0.1".into()]).unwrap();
        let signed = request.signed_by(&key, &authority).unwrap();
        let directory = TempDir::new().unwrap();
        for (name, pem) in
            [("ca", authority.pem()), ("cert", signed.pem()), ("key", key.serialize_pem())]
        {
            write_private(&directory.path().join(format!("{name}.pem")), &pem).unwrap();
        }
        Self(directory)
    }

    fn path(&self, name: &str) -> String {
        format!("{}/{name}.pem", self.0.path().display())
    }
}

/// Books, searches and reads a report through a node with these settings.
async fn check_node(app: &TestApp, settings: &[(&str, &str)]) {
    let log = NamedTempFile::new().unwrap();
    let (process, node) = spawn_server(app, settings, log.path()).await;
    let hotel = node.build_hotel().rooms(9).create().await;
    futures::future::join_all((0..8).map(|_| hotel.book(5..6))).await;
    let search = format!(
        "/search?check_in={}&check_out={}&adults=2",
        date_from_today(5),
        date_from_today(6)
    );
    wait_until(
        async || node.get(&search).await.body,
        |it| it["items"][0]["offer"]["available"] == 1,
    )
    .await;
    let report =
        hotel.path(&format!("/reports/occupancy?from={0}&through={0}", date_from_today(5)));
    assert_eq!(node.get(&report).await.expect_status(200)["total"]["sold"], 8);
    app.wait_until_idle().await;
    assert!(process.stop().await);
}

#[tokio::test]
async fn postgres_is_reached_over_tls_and_only_with_a_certificate_that_is_trusted() {
    let (ours, others, directory) =
        (Certificates::new(), Certificates::new(), TempDir::new().unwrap());
    let postgres = Postgres::start(directory.path(), free_port().unwrap()).await.unwrap();
    fs::write(directory.path().join("data/pg_hba.conf"), "hostssl all all 127.0.0.1/32 password")
        .unwrap();
    let (cert, key) = (ours.path("cert"), ours.path("key"));
    postgres
        .set_settings(&[("ssl_cert_file", &cert), ("ssl_key_file", &key), ("ssl", "on")])
        .await
        .unwrap();
    let url = |query: &str| format!("{}?{query}", postgres.url("postgres"));
    let build_url_trusting =
        |it: &Certificates| url(&format!("sslmode=verify-full&sslrootcert={}", it.path("ca")));
    wait_until(
        async || PgConnection::connect(&url("sslmode=disable")).await.is_err(),
        |is_refused| *is_refused,
    )
    .await;

    let app = TestApp::start_on_database(build_url_trusting(&ours), None, Default::default()).await;
    check_node(&app, &[]).await;

    let untrusted_output = app
        .build_command(&["migrate"])
        .env("DATABASE_URL", build_url_trusting(&others))
        .output()
        .unwrap();
    assert!(
        String::from_utf8_lossy(&untrusted_output.stderr).contains("certificate"),
        "{untrusted_output:?}"
    );
    app.audit().await;
    postgres.stop().await;
}

#[tokio::test]
async fn temporal_is_reached_with_a_client_certificate_and_an_api_key() {
    let (app, certificates) = (TestApp::start_without_worker().await, Certificates::new());
    let [ca, cert, key] = ["ca", "cert", "key"].map(|name| certificates.path(name));
    let mut trusted = RootCertStore::empty();
    trusted.add(CertificateDer::from_pem_file(&ca).unwrap()).unwrap();
    let (chain, secret) =
        (CertificateDer::from_pem_file(&cert), PrivateKeyDer::from_pem_file(&key));
    let ring = CryptoProvider::get_default().unwrap();
    let clients = WebPkiClientVerifier::builder_with_provider(trusted.into(), ring.clone());
    let mut tls = ServerConfig::builder_with_provider(ring.clone())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(clients.build().unwrap())
        .with_single_cert(vec![chain.unwrap()], secret.unwrap())
        .unwrap();
    tls.alpn_protocols = vec![b"h2".into()];
    let (tls, listener) =
        (TlsAcceptor::from(Arc::new(tls)), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let address = listener.local_addr().unwrap().to_string();
    // The local Temporal server has no TLS, so this proxy terminates it.
    tokio::spawn(async move {
        while let Ok((caller, _)) = listener.accept().await {
            let handshake = tls.accept(caller);
            tokio::spawn(async move {
                let mut server = TcpStream::connect(TEMPORAL.address()).await?;
                tokio::io::copy_bidirectional(&mut handshake.await?, &mut server).await
            });
        }
    });

    let settings = [
        ("TEMPORAL_ADDRESS", &*address),
        ("TEMPORAL_API_KEY", "a-key"),
        ("TEMPORAL_TLS_SERVER_CA_CERT_PATH", &ca),
        ("TEMPORAL_TLS_CLIENT_CERT_PATH", &cert),
        ("TEMPORAL_TLS_CLIENT_KEY_PATH", &key),
    ];
    check_node(&app, &settings).await;
    app.audit().await;
}

#[tokio::test]
async fn workflows_start_again_on_a_temporal_that_has_lost_its_data() {
    let (app, port) = (TestApi::start().await, free_port().unwrap());
    let hold = app.build_hotel().create().await.hold(5..6).await;
    let booking_id: BookingId = get_id(&hold).parse().unwrap();
    let task = OperationRef {
        booking_id,
        operation_id: OperationId::new(booking_id.hotel(), Timestamp::now()),
    };
    let (hotel, directories) = ("inn".parse().unwrap(), [(); 2].map(|()| TempDir::new().unwrap()));
    let temporal =
        roomnight_starter::Temporal::from_address(&format!("127.0.0.1:{port}"), "queue").unwrap();

    for directory in &directories {
        let server =
            roomnight_local_services::Temporal::start(directory.path(), port, None).await.unwrap();
        let start =
            async || temporal.start_dedicated_workflow(task, OperationKind::Booking, &hotel).await;
        wait_until(start, Result::is_ok).await.unwrap();
        server.stop().await;
    }
    app.audit().await;
}

/// PgBouncer pools by transaction if its version supports prepared statements, and otherwise by
/// session.
#[tokio::test]
#[ignore = "needs pgbouncer on the PATH"]
async fn postgres_is_reached_through_pgbouncer() {
    let app = TestApp::start_without_worker().await;
    let version = String::from_utf8(Command::new("pgbouncer").arg("-V").output().unwrap().stdout);
    let minor: u32 = version.unwrap().split('.').nth(1).unwrap().parse().unwrap();
    let pooling = match minor {
        21.. => "pool_mode = transaction\nmax_prepared_statements = 500\ndefault_pool_size = 3",
        _ => "pool_mode = session\ndefault_pool_size = 30",
    };
    println!("{pooling}");
    let (mut url, port) = (app.database_url.parse::<url::Url>().unwrap(), free_port().unwrap());
    let (server_port, password) = (url.port().unwrap(), url.password().unwrap());
    let (settings, log) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
    let text = format!(
        "[databases]\n* = host=127.0.0.1 port={server_port} user=postgres password={password}\n\
         [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
         auth_type = any\n{pooling}\n"
    );
    fs::write(&settings, text).unwrap();
    let mut pgbouncer = Command::new("pgbouncer");
    if rustix::process::geteuid().is_root() {
        pgbouncer.args(["--user", "nobody"]);
    }
    let _pooler = Process::spawn(pgbouncer.arg(settings.path()), log.path());
    wait_until(async || TcpStream::connect(("127.0.0.1", port)).await, Result::is_ok)
        .await
        .unwrap();
    url.set_port(Some(port)).unwrap();

    check_node(&app, &[("DATABASE_URL", url.as_str())]).await;

    let (_process, node) = spawn_server(&app, &[("DATABASE_URL", url.as_str())], log.path()).await;
    let hotel = node.build_hotel().create().await;
    let (quote, lock) = (hotel.quote(5..6).await, lock_nights(&app, &hotel).await);
    let slow_hold = tokio::spawn(node.hold_quote(&quote).into_future());
    let database = sqlx::PgPool::connect(&app.database_url).await.unwrap();
    wait_for_backends(&database, IS_LONG_WAIT, 1).await;
    drop(lock);
    slow_hold.await.unwrap().expect_status(201);
    app.audit().await;
}
