//! Signing staff in, and their sessions. Only a hash of each session's token is stored.

use rand::distr::{Alphanumeric, SampleString};
use roomnight_domain::types::{Caller, Email, Principal};
use secrecy::SecretString;
use sha2::{Digest, Sha256};
use sqlx::types::Json;

use super::{Auth, password::Password, staff::normalize_email};
use crate::{AdmissionKey, Result};

/// The maximum number of password attempts per e-mail address in five minutes, across all nodes.
const MAX_ATTEMPTS: i32 = 5;

#[derive(Debug)]
pub enum SignInResult {
    /// The token of a new session, which is valid for twelve hours.
    Accepted(SecretString),
    Rejected,
    Throttled,
}

/// A member of staff who is signed in.
#[derive(Debug, Clone)]
pub struct Session {
    pub email: Email,
    pub caller: Caller,
}

impl Auth {
    pub async fn sign_in(&self, email: &Email, password: &str) -> Result<SignInResult> {
        let _permit = self.admission.acquire_permit(AdmissionKey::SignIn).await?;
        let email = normalize_email(email);
        let delete_expired = sqlx::query!(
            "WITH sessions AS (DELETE FROM staff_sessions WHERE expires_at <= now())
            DELETE FROM password_attempts WHERE expires_at <= now()"
        );
        delete_expired.execute(&self.pool).await?;
        // The attempt is counted before it is verified, so concurrent attempts cannot exceed the
        // limit.
        let attempt = sqlx::query!(
            "INSERT INTO password_attempts AS old VALUES ($1, 1, now() + interval '5 minutes')
            ON CONFLICT (email) DO UPDATE SET count = old.count + 1
            RETURNING count, (SELECT password_hash FROM staff WHERE email = $1)",
            email
        );
        let attempt = attempt.fetch_one(&self.pool).await?;
        if attempt.count > MAX_ATTEMPTS {
            return Ok(SignInResult::Throttled);
        }
        if !Password::verify(password, attempt.password_hash.clone()).await? {
            return Ok(SignInResult::Rejected);
        }

        let token = Alphanumeric.sample_string(&mut rand::rng(), 48);
        // No session opens if the password has been changed in the meantime.
        let open = sqlx::query!(
            "WITH attempts AS (DELETE FROM password_attempts WHERE email = $1)
            INSERT INTO staff_sessions SELECT $3, email, now() + interval '12 hours' FROM staff
            WHERE (email, password_hash) = ($1, $2) FOR SHARE",
            email,
            attempt.password_hash,
            &Sha256::digest(&token)[..]
        );
        let opened = open.execute(&self.pool).await?.rows_affected() > 0;
        Ok(if opened { SignInResult::Accepted(token.into()) } else { SignInResult::Rejected })
    }

    /// Returns the session that has `token`, unless it has expired.
    pub async fn find_session(&self, token: &str) -> Result<Option<Session>> {
        let _permit = self.admission.acquire_permit(AdmissionKey::Sessions).await?;
        let session = sqlx::query!(
            r#"SELECT email, staff.name, to_json(p) AS "principal!: Json<Principal>"
            FROM staff_sessions JOIN staff USING (email) JOIN principals p ON p.id = principal_id
            WHERE sha256 = $1 AND expires_at > now()"#,
            &Sha256::digest(token)[..]
        );
        let Some(row) = session.fetch_optional(&self.pool).await? else { return Ok(None) };
        // A staff principal's stored name is random, and only keeps its row unique.
        let caller = Principal { name: row.name.parse()?, ..row.principal.0 }.into();
        Ok(Some(Session { email: row.email.parse()?, caller }))
    }

    pub async fn sign_out(&self, token: &str) -> Result<()> {
        sqlx::query!("DELETE FROM staff_sessions WHERE sha256 = $1", &Sha256::digest(token)[..])
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}
