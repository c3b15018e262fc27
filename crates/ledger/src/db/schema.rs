//! Applying the migrations, and checking that a database has all of them.

use super::pool::Pool;
use crate::{Error, Result, error::get_sqlstate};

static MIGRATIONS: sqlx::migrate::Migrator = sqlx::migrate!("../../migrations");

impl Pool {
    pub(crate) async fn migrate(&self) -> Result<()> {
        match self.check_schema().await {
            Err(Error::SchemaBehind) => Ok(MIGRATIONS.run(self.as_unmonitored()).await?),
            checked => checked,
        }
    }

    pub(crate) async fn check_schema(&self) -> Result<()> {
        const UNDEFINED_TABLE: &str = "42P01";
        // This query is not checked at compile time, because sqlx creates the table itself, outside
        // the migrations.
        let applied = sqlx::query_scalar("SELECT checksum FROM _sqlx_migrations ORDER BY version");
        let applied: Vec<Vec<u8>> = match applied.fetch_all(self).await {
            Err(error) if get_sqlstate(&error).as_deref() == Some(UNDEFINED_TABLE) => Vec::new(),
            applied => applied?,
        };
        let expected: Vec<_> =
            MIGRATIONS.iter().map(|migration| migration.checksum.to_vec()).collect();
        match applied {
            _ if applied == expected => Ok(()),
            _ if expected.starts_with(&applied) => Err(Error::SchemaBehind),
            _ => Err(Error::SchemaUnknown),
        }
    }
}
