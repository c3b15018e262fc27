//! An append-only file that is also the object store: memory holds only the location of each
//! object. Each change is one line, and an empty line ends a commit.
//!
//! The file is never synced, because it must survive `kill -9` but not a power failure.

use std::borrow::Cow;
use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use backon::{ConstantBuilder, Retryable};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Change;

/// Gives a previous simulator about 5 s to release the journal's lock.
const LOCK_BACKOFF: ConstantBuilder =
    ConstantBuilder::new().with_delay(Duration::from_millis(20)).with_max_times(250);
/// Allows values of up to 16 MiB, which is more than a request can contain.
const LENGTH_BITS: u32 = 24;

/// The offset and length of a JSON value in the journal, packed into one integer.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Span(u64);

impl Span {
    /// Returns the span of the value in `{"kind":value}`, a line that starts at `offset`.
    fn from_line(line: &[u8], offset: u64) -> Self {
        let start = line.iter().take_while(|byte| **byte != b':').count() + 1;
        let length = line.len() - start - "}\n".len();
        Self((offset + start as u64) << LENGTH_BITS | length as u64)
    }

    fn offset(self) -> u64 {
        self.0 >> LENGTH_BITS
    }

    fn length(self) -> usize {
        (self.0 % (1 << LENGTH_BITS)) as usize
    }
}

#[derive(Default)]
pub struct Journal {
    file: Option<File>,
    /// The offset at which the file's last complete commit ends.
    length: u64,
    /// The bytes that are not yet in the file. Without a file, this is the entire journal.
    tail: Vec<u8>,
    uncommitted: Vec<Span>,
}

impl Journal {
    /// Opens and locks the journal at `path`. Also returns a reader for
    /// [`replay_commit`](Self::replay_commit).
    pub async fn open(path: &Path) -> Result<(Self, impl BufRead + use<>)> {
        let file = File::options().read(true).append(true).create(true).mode(0o600).open(path);
        let file = file.with_context(|| format!("cannot open {}", path.display()))?;
        let try_lock = || std::future::ready(file.try_lock());
        let retry = try_lock.retry(LOCK_BACKOFF);
        match retry.when(|error| matches!(error, TryLockError::WouldBlock)).await {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => bail!("another simulator is using {}", path.display()),
            Err(TryLockError::Error(error)) => {
                return Err(error).with_context(|| format!("cannot lock {}", path.display()));
            }
        }
        let reader = BufReader::new(file.try_clone()?);
        Ok((Self { file: Some(file), ..Self::default() }, reader))
    }

    /// Returns the changes of the next complete commit, or `None` at the end of the file.
    pub fn replay_commit(
        &mut self,
        reader: &mut impl BufRead,
    ) -> Result<Option<Vec<(Change, Span)>>> {
        let (mut changes, mut line, mut offset) = (Vec::new(), Vec::new(), self.length);
        while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            if line == b"\n" {
                self.length = offset + 1;
                return Ok(Some(changes));
            }
            let change = serde_json::from_slice(&line)
                .with_context(|| format!("the simulator's journal is corrupt at byte {offset}"))?;
            changes.push((change, Span::from_line(&line, offset)));
            offset += line.len() as u64;
            line.clear();
        }
        // The remainder is a commit that a crash interrupted. No client has seen it.
        if let Some(file) = &self.file {
            file.set_len(self.length)?;
        }
        Ok(None)
    }

    pub fn write(&mut self, change: &Change) -> io::Result<Span> {
        let mut line = serde_json::to_vec(change)?;
        line.push(b'\n');
        let span = Span::from_line(&line, self.length + self.tail.len() as u64);
        self.tail.extend(line);
        self.uncommitted.push(span);
        Ok(span)
    }

    /// Returns the span of a value equal to `json` that was written since the last commit.
    pub fn find_uncommitted(&self, json: &str) -> Option<Span> {
        let is_match =
            |span: &Span| self.read_bytes(*span).is_ok_and(|text| text == json.as_bytes());
        self.uncommitted.iter().copied().find(is_match)
    }

    /// Appends the pending changes to the file. On failure they remain for the next commit.
    pub fn commit(&mut self) -> io::Result<()> {
        if let Some(file) = &mut self.file
            && !self.tail.is_empty()
        {
            let commit = [&self.tail[..], b"\n"].concat();
            if let Err(error) = file.write_all(&commit) {
                // Remove the partial write, because only the last commit may be incomplete.
                file.set_len(self.length)?;
                return Err(error);
            }
            self.length += commit.len() as u64;
            self.tail.clear();
        }
        self.uncommitted.clear();
        Ok(())
    }

    pub fn read<T: DeserializeOwned>(&self, span: Span) -> io::Result<T> {
        Ok(serde_json::from_slice(&self.read_bytes(span)?)?)
    }

    fn read_bytes(&self, span: Span) -> io::Result<Cow<'_, [u8]>> {
        match &self.file {
            Some(file) if span.offset() < self.length => {
                let mut bytes = vec![0; span.length()];
                file.read_exact_at(&mut bytes, span.offset())?;
                Ok(bytes.into())
            }
            _ => {
                let start = (span.offset() - self.length) as usize;
                let bytes = self.tail.get(start..start + span.length());
                Ok(bytes.ok_or(io::ErrorKind::UnexpectedEof)?.into())
            }
        }
    }
}
