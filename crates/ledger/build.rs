//! Makes sqlx check queries against `.sqlx`, so that a build needs no database even when
//! `DATABASE_URL` is set. Only `crates/ledger/prepare` turns that off, to refresh `.sqlx`.

fn main() {
    let preparing = std::env::var_os("SQLX_OFFLINE_DIR").is_some();
    println!("cargo::rustc-env=SQLX_OFFLINE={}", !preparing);
    println!("cargo::rerun-if-env-changed=SQLX_OFFLINE_DIR");
    println!("cargo::rerun-if-changed=../../migrations");
}
