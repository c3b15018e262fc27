//! The failover scenarios: each failure, and the operator's recovery steps.

use std::time::Duration;

use anyhow::{Result, ensure};
use roomnight_local_services::{Postgres, free_port};
use roomnight_testkit::{date_from_today, get_id, wait_until};
use tokio::time::{Instant, sleep};

use super::guests::Guests;
use crate::cluster::Cluster;

pub async fn run_rolling_restart(cluster: &mut Cluster, guests: &Guests) -> Result<()> {
    for node in cluster.node_services() {
        node.stop_gracefully().await?;
        node.restart().await?;
        guests.wait_for_new_bookings().await?;
    }
    Ok(())
}

/// Keeps Temporal down for `outage`. Quotes, holds and searches must succeed without a retry.
pub async fn run_temporal_outage(
    cluster: &mut Cluster,
    guests: &Guests,
    outage: Duration,
) -> Result<()> {
    cluster.temporal().send_sigkill()?;
    let (start, mut iteration_count) = (Instant::now(), 0);
    let search = format!(
        "/search?check_in={}&check_out={}&adults=2",
        date_from_today(20),
        date_from_today(21)
    );
    for node in cluster.nodes.iter().cycle().take_while(|_| start.elapsed() < outage) {
        let results = node.get(&search).await.expect_status(200);
        ensure!(
            results["items"][0]["hotel"] == *guests.hotel.code,
            "the search did not return the test hotel: {results}"
        );
        let hold = guests.hotel.with_client(node).hold(20..21).await;
        node.delete(&format!("/holds/{}", get_id(&hold))).await.expect_status(200);
        iteration_count += 1;
        sleep(Duration::from_millis(100)).await;
    }
    let pending = cluster.nodes[0].get("/bookings?status=pending_payment").await.expect_status(200);
    let pending_count = pending["items"].as_array().map_or(0, Vec::len);
    ensure!(pending_count > 0, "no payment waited for Temporal");
    println!(
        "{iteration_count} searches, quotes and holds succeeded, \
         while {pending_count} payments waited"
    );
    cluster.temporal().restart().await
}

pub async fn wipe_temporal(cluster: &mut Cluster) -> Result<()> {
    cluster.temporal().send_sigkill()?;
    let empty_dir = cluster.dir.join("new-temporal");
    cluster.temporal().restart_with_data(empty_dir).await
}

/// Kills the primary and promotes a synchronous standby, which then takes the primary's address.
pub async fn promote_standby(cluster: &mut Cluster, guests: &Guests) -> Result<()> {
    let dir = cluster.dir.join("standby");
    cluster.postgres().as_postgres()?.create_backup(&dir, &["--write-recovery-conf"]).await?;
    let standby = Postgres::start(&dir, free_port()?).await?;
    let primary = cluster.postgres().as_postgres()?;
    primary.set_settings(&[("synchronous_standby_names", "*")]).await?;
    let is_synchronous_query =
        "SELECT EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync')";
    wait_until(
        async || primary.query_bool(is_synchronous_query).await,
        |result| matches!(result, Ok(true)),
    )
    .await?;
    guests.wait_for_new_bookings().await?;

    cluster.postgres().send_sigkill()?;
    ensure!(standby.query_bool("SELECT pg_promote()").await?, "the standby was not promoted");
    standby.stop().await;
    cluster.postgres().restart_with_data(dir).await
}

pub async fn create_backup(cluster: &mut Cluster) -> Result<()> {
    let dir = cluster.dir.join("backup");
    cluster.postgres().as_postgres()?.create_backup(&dir, &[]).await
}

pub async fn restore_backup(cluster: &mut Cluster) -> Result<()> {
    for node in cluster.node_services() {
        node.stop_gracefully().await?;
    }
    cluster.postgres().send_sigkill()?;
    let backup = cluster.dir.join("backup");
    cluster.postgres().restart_with_data(backup).await?;
    for node in cluster.node_services() {
        node.restart().await?;
    }
    Ok(())
}
