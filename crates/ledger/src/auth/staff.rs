//! Staff accounts. Only the hashes of their passwords are stored.

use roomnight_domain::types::{Code, DomainError, Email, Role, ShortText};
use serde::Deserialize;
use sqlx::types::Json;

use super::{Auth, password::Password};
use crate::{Error, Result};

#[derive(Debug, Clone, Deserialize)]
pub struct StaffMember {
    pub email: Email,
    /// The name that booking histories show.
    pub name: ShortText,
    pub role: Role,
    /// The hotels that they may access. `None` means all hotels.
    pub hotels: Option<Vec<Code>>,
}

impl Auth {
    pub async fn add_staff(&self, member: &StaffMember, password: &Password) -> Result<()> {
        if member.role == Role::Booking {
            return Err(DomainError::invalid("role", "booking is for web tiers, not people").into());
        }
        let hotels: Option<Vec<_>> =
            member.hotels.as_ref().map(|hotels| hotels.iter().map(Code::to_string).collect());
        let add = sqlx::query!(
            "WITH principal AS (
                INSERT INTO principals (name, role, hotels, channel)
                VALUES ('staff-' || gen_random_uuid(), $3, $4, 'direct') RETURNING id
            )
            INSERT INTO staff SELECT $1, $2, id, $5 FROM principal",
            normalize_email(&member.email),
            member.name.as_str(),
            member.role.to_string(),
            hotels.as_deref(),
            password.hash().await?,
        );
        match add.execute(&self.pool).await.map_err(Error::from) {
            Err(Error::Conflict) => {
                Err(DomainError::invalid("email", "has an account already").into())
            }
            added => added.map(drop),
        }
    }

    pub async fn list_staff(&self) -> Result<Vec<StaffMember>> {
        let members = sqlx::query_scalar!(
            r#"SELECT to_json(m) AS "member!: Json<StaffMember>" FROM (
                SELECT email, staff.name, role, hotels FROM staff JOIN principals ON id = principal_id
            ) m ORDER BY email"#
        );
        Ok(members.fetch_all(&self.pool).await?.into_iter().map(|Json(member)| member).collect())
    }

    /// Deletes the account and its sessions. The name stays in booking histories.
    pub async fn remove_staff(&self, email: &Email) -> Result<()> {
        let remove = sqlx::query!("DELETE FROM staff WHERE email = $1", normalize_email(email));
        require_staff_found(remove.execute(&self.pool).await?.rows_affected())
    }

    /// Sets the password, ends the account's sessions and resets its count of failed attempts.
    pub async fn set_password(&self, email: &Email, password: &Password) -> Result<()> {
        let set = sqlx::query!(
            "WITH sessions AS (DELETE FROM staff_sessions WHERE email = $1),
            attempts AS (DELETE FROM password_attempts WHERE email = $1)
            UPDATE staff SET password_hash = $2 WHERE email = $1",
            normalize_email(email),
            password.hash().await?,
        );
        require_staff_found(set.execute(&self.pool).await?.rows_affected())
    }
}

pub(crate) fn normalize_email(email: &Email) -> String {
    email.as_str().to_lowercase()
}

fn require_staff_found(rows: u64) -> Result<()> {
    if rows == 0 { Err(DomainError::NotFound("member of staff").into()) } else { Ok(()) }
}
