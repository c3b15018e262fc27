//! sqlx's `Executor` trait for the monitored `Pool` and `Connection`.

use futures::{
    FutureExt, StreamExt, TryFutureExt,
    future::BoxFuture,
    stream::{self, BoxStream},
};
use sqlx::{
    Describe, Either, Execute, Executor, Postgres, Result, SqlStr,
    postgres::{PgRow, PgStatement, PgTypeInfo},
};

use super::{
    connection::{Connection, Reply, Statement},
    pool::Pool,
};

fn split_query<'q>(mut query: impl Execute<'q, Postgres>) -> Result<Statement> {
    let arguments = query.take_arguments().map_err(sqlx::Error::Encode)?;
    Ok((query.sql(), arguments))
}

fn reject_unsupported<'e, T>(method: &str) -> BoxFuture<'e, Result<T>> {
    let message = format!("the ledger's pool does not support `Executor::{method}`");
    async { Err(sqlx::Error::InvalidArgument(message)) }.boxed()
}

macro_rules! impl_executor {
    ($executor:ty) => {
        impl<'c> Executor<'c> for $executor {
            type Database = Postgres;

            fn fetch_many<'e, 'q: 'e, E>(self, query: E) -> BoxStream<'e, Result<Reply>>
            where
                'c: 'e,
                E: 'q + Execute<'q, Postgres>,
            {
                let statement = split_query(query);
                async move { self.run_statement(statement?).await }
                    .map_ok(|replies| stream::iter(replies).map(Ok))
                    .try_flatten_stream()
                    .boxed()
            }

            fn fetch_optional<'e, 'q: 'e, E>(self, query: E) -> BoxFuture<'e, Result<Option<PgRow>>>
            where
                'c: 'e,
                E: 'q + Execute<'q, Postgres>,
            {
                let statement = split_query(query);
                async move { self.run_statement(statement?).await }
                    .map_ok(|replies| replies.into_iter().find_map(Either::right))
                    .boxed()
            }

            fn prepare_with<'e>(
                self,
                _: SqlStr,
                _: &'e [PgTypeInfo],
            ) -> BoxFuture<'e, Result<PgStatement>>
            where
                'c: 'e,
            {
                reject_unsupported("prepare_with")
            }

            fn describe<'e>(self, _: SqlStr) -> BoxFuture<'e, Result<Describe<Postgres>>>
            where
                'c: 'e,
            {
                reject_unsupported("describe")
            }
        }
    };
}

impl_executor!(&'c Pool);
impl_executor!(&'c mut Connection);
