//! Tests of the data directory's lock and its stored endpoints.

use std::os::unix::fs::PermissionsExt;

use tokio::net::TcpStream;

use super::*;

fn get_persistent_values(endpoints: &Endpoints) -> [String; 5] {
    [
        endpoints.api_address.to_string(),
        endpoints.database_url.clone(),
        endpoints.temporal_address.clone(),
        endpoints.simulator_url.to_string(),
        endpoints.stripe_secret_key.clone(),
    ]
}

#[tokio::test]
async fn a_directory_has_one_owner_at_a_time_and_keeps_its_endpoints() {
    let parent = tempfile::tempdir().unwrap();
    let dir = parent.path().join("data");
    let first = Services::start(&dir, 0).await.unwrap();
    let endpoints = first.endpoints.clone();
    assert_eq!(dir.metadata().unwrap().permissions().mode() & 0o777, 0o700);

    let error = Services::start(&dir, 0).await.err().unwrap();
    assert!(error.to_string().contains("another Roomnight is running"));

    first.stop().await;
    assert!(TcpStream::connect(&endpoints.temporal_address).await.is_err());

    let second = Services::start(&dir, 0).await.unwrap();
    assert_eq!(get_persistent_values(&second.endpoints), get_persistent_values(&endpoints));
    second.stop().await;
}
