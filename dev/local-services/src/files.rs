//! Private files and file locks.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use backon::{ConstantBuilder, Retryable};

const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Creates `dir` with mode 0700 unless it exists, and returns its absolute path.
pub fn create_private_dir(dir: &Path) -> Result<PathBuf> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(dir)
        .and_then(|()| dir.canonicalize())
        .with_context(|| format!("cannot create {}", dir.display()))
}

/// Opens a file for reading and appending. A new file gets mode 0600.
pub fn open_private(path: &Path) -> Result<File> {
    OpenOptions::new()
        .read(true)
        .append(true)
        .create(true)
        .mode(0o600)
        .open(path)
        .with_context(|| format!("cannot open {}", path.display()))
}

/// Replaces a private file atomically, so that a crash leaves either the old or the new contents.
pub fn write_private(path: &Path, contents: &str) -> Result<()> {
    let temporary_path = path.with_extension("new");
    let mut file = open_private(&temporary_path)?;
    file.set_len(0)
        .and_then(|()| file.write_all(contents.as_bytes()))
        .and_then(|()| file.sync_all())
        .and_then(|()| fs::rename(&temporary_path, path))
        .with_context(|| format!("cannot write {}", path.display()))
}

pub fn read_if_exists(path: &Path) -> Result<Option<String>> {
    ignore_not_found(fs::read_to_string(path))
        .with_context(|| format!("cannot read {}", path.display()))
}

/// Removes a file, or a directory with its contents.
pub fn remove_if_exists(path: &Path) -> Result<()> {
    let removal = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    ignore_not_found(removal).with_context(|| format!("cannot remove {}", path.display()))?;
    Ok(())
}

fn ignore_not_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Opens and locks `path`. Returns `None` if it is still locked elsewhere after `timeout`.
///
/// The kernel releases the lock when the last process that has the file open exits, so the lock is
/// never stale.
pub async fn acquire_lock(path: &Path, timeout: Duration) -> Result<Option<File>> {
    let file = open_private(path)?;
    let retry_count = timeout.div_duration_f64(LOCK_POLL_INTERVAL) as usize;
    let backoff = ConstantBuilder::new().with_delay(LOCK_POLL_INTERVAL).with_max_times(retry_count);
    let try_lock = || std::future::ready(file.try_lock());
    let result = try_lock.retry(backoff).when(is_contended).await;
    match result {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => {
            Err(error).with_context(|| format!("cannot lock {}", path.display()))
        }
    }
}

fn is_contended(error: &TryLockError) -> bool {
    matches!(error, TryLockError::WouldBlock)
}
