//! HDFS, through the `hdfs-native` crate.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use combwise_core::{Context, Error, Result, bail};
use futures::TryStreamExt;
use hdfs_native::client::FileStatus;
use hdfs_native::file::FileReader;
use hdfs_native::{Client, ClientBuilder, Credentials, HdfsError, Token};
use tokio::sync::Mutex;

use super::location::Address;
use super::remote::{Object, Reply, Server, changed, runtime};
use super::settings::Settings;
use super::{Entry, JobAccess, Location};

const DEFAULT_PORT: u16 = 8020;
const TOKEN_KIND: &str = "HDFS_DELEGATION_TOKEN";
/// Before each new look at where a file's blocks are, when no replica could be read.
const PAUSES: [Duration; 3] = [Duration::ZERO, Duration::from_secs(1), Duration::from_secs(3)];

#[derive(Clone)]
pub(super) struct Hdfs {
    client: Client,
    is_job: bool,
}

impl Hdfs {
    pub fn new(address: &Address, settings: &Settings, job: Option<&JobAccess>) -> Result<Self> {
        let (url, is_single) = url_of(address, settings)?;
        let mut settings = settings.0.clone();
        if is_single {
            // The default waits minutes for a standby to take over, and here there is none.
            settings.insert("dfs.client.failover.max.attempts".into(), "2".into());
        }
        let mut builder = ClientBuilder::new()
            .with_url(url)
            // The crate would add the host's files to the settings.
            .with_config_dir("/dev/null")
            .with_config(settings)
            .with_io_runtime(runtime()?.handle().clone());
        if let Some(job) = job {
            check_token_file(job)?;
            // With another's ticket, this makes the NameNode check that it may act for the user.
            builder = builder.with_user(&job.user);
        }
        Ok(Self { client: builder.build().map_err(Error::new)?, is_job: job.is_some() })
    }

    fn explain(&self, error: HdfsError) -> Error {
        let first_line = |text: &str| text.lines().next().unwrap_or_default().to_owned();
        let remedy = if self.is_job {
            "a task needs a ticket, or its job's token in the file that HADOOP_TOKEN_FILE_LOCATION names"
        } else {
            "run kinit, and check that libgssapi_krb5 is installed"
        };
        Error::new(match error {
            HdfsError::FileNotFound(_) => super::MISSING.to_owned(),
            HdfsError::PermissionDenied(reason) => first_line(&reason),
            HdfsError::RPCError(class, reason) | HdfsError::FatalRPCError(class, reason) => {
                let class = class.rsplit('.').next().unwrap_or_default();
                format!("the NameNode refused: {class}: {}", first_line(&reason))
            }
            HdfsError::NoSASLMechanism => format!("the cluster wants Kerberos; {remedy}"),
            HdfsError::GSSAPIError(_, _, reason) => format!("Kerberos failed: {reason}; {remedy}"),
            HdfsError::IOError(cause) => format!("HDFS cannot be reached: {cause}"),
            HdfsError::DataTransferError(reason) if reason.starts_with("All DataNodes") => {
                every_node_failed(&reason)
            }
            HdfsError::UnsupportedFeature(reason) if reason.contains("encryption zone") => {
                "files in an HDFS encryption zone cannot be read; use cw_profile_table".to_owned()
            }
            other => first_line(&other.to_string()),
        })
    }
}

/// Also tells whether the address is that of one NameNode.
fn url_of(address: &Address, settings: &Settings) -> Result<(String, bool)> {
    let Address { scheme, authority, .. } = address;
    if authority.is_empty() {
        return match settings.get("fs.defaultFS").map(Location::parse) {
            Some(Ok(Location::Remote(default)))
                if default.scheme == *scheme && !default.authority.is_empty() =>
            {
                url_of(&default, settings)
            }
            _ => bail!("the address names no NameNode, nor does fs.defaultFS; set HADOOP_CONF_DIR"),
        };
    }
    if *scheme == "viewfs" || settings.get(&format!("dfs.ha.namenodes.{authority}")).is_some() {
        return Ok((format!("{scheme}://{authority}"), false));
    }
    let name_node = settings.get(&format!("dfs.namenode.rpc-address.{authority}"));
    let name_node = name_node.unwrap_or(authority);
    let has_port = name_node.rsplit_once(':').is_some_and(|(_, port)| !port.ends_with(']'));
    let port = if has_port { String::new() } else { format!(":{DEFAULT_PORT}") };
    Ok((format!("hdfs://{name_node}{port}"), true))
}

/// The crate takes tokens only from the process's file, and prefers them to any other identity.
fn check_token_file(job: &JobAccess) -> Result<()> {
    if job.user.is_empty() {
        bail!("the job names no user to read as");
    }
    let owners = |credentials: Credentials| -> Vec<_> {
        credentials.tokens().iter().filter(|token| token.kind() == TOKEN_KIND).map(owner).collect()
    };
    let mut allowed = vec![Some(job.user.clone())];
    if !job.tokens.is_empty() {
        allowed
            .extend(owners(Credentials::from_bytes(&job.tokens).context(|| "the job's tokens")?));
    }
    let in_file = std::env::var_os("HADOOP_TOKEN_FILE_LOCATION")
        .and_then(|path| Credentials::read_token_file(Path::new(&path)).ok());
    let is_foreign = |owner: &Option<String>| owner.is_none() || !allowed.contains(owner);
    if in_file.map(owners).iter().flatten().any(is_foreign) {
        bail!("this process holds another user's HDFS token, so it cannot read as {}", job.user);
    }
    Ok(())
}

/// An identifier starts with a version, then the owner's length as Hadoop's variable integer.
fn owner(token: &Token) -> Option<String> {
    let ([0, length @ 0..0x80, rest @ ..] | [0, 0x8f, length, rest @ ..]) = token.identifier()
    else {
        return None;
    };
    String::from_utf8(rest.get(..usize::from(*length))?.to_vec()).ok()
}

/// The crate's message is a dump of all that the NameNode knows about each DataNode.
fn every_node_failed(dump: &str) -> String {
    let address = |node: &str| {
        let port = node.split_once("xfer_port: ")?.1.split_once(',')?.0;
        Some(format!("{}:{port}", node.split_once('"')?.0))
    };
    let nodes: Vec<String> = dump.split("{ ip_addr: \"").skip(1).filter_map(address).collect();
    if nodes.is_empty() {
        return "a block is missing: no live DataNode holds it".to_owned();
    }
    format!(
        "every DataNode that holds a block failed ({}): they are down or out of reach, the block \
         is corrupt, or dfs.data.transfer.protection differs from theirs",
        nodes.join(", ")
    )
}

fn path_of(address: &Address) -> String {
    format!("/{}", address.path)
}

fn entry(within: &Address, status: &FileStatus) -> Entry {
    Entry::remote(within.root().join(&status.path), (!status.isdir).then_some(status.length as u64))
}

impl Server for Hdfs {
    fn find<'a>(&'a self, address: &'a Address) -> Reply<'a, Option<Entry>> {
        Box::pin(async move {
            match self.client.get_file_info(&path_of(address)).await {
                Ok(status) => Ok(Some(entry(address, &status))),
                Err(HdfsError::FileNotFound(_)) => Ok(None),
                Err(error) => Err(self.explain(error)),
            }
        })
    }

    fn list<'a>(&'a self, directory: &'a Address) -> Reply<'a, Option<Vec<Entry>>> {
        Box::pin(async move {
            match self.client.list_status(&path_of(directory), false).await {
                Ok(all) => Ok(Some(all.iter().map(|status| entry(directory, status)).collect())),
                Err(HdfsError::FileNotFound(_)) => Ok(None),
                Err(error) => Err(self.explain(error)),
            }
        })
    }

    fn object(&self, address: &Address, size: u64) -> Result<Box<dyn Object>> {
        let (hdfs, path) = (self.clone(), path_of(address));
        Ok(Box::new(HdfsFile { hdfs, path, size, reader: Mutex::default() }))
    }
}

struct HdfsFile {
    hdfs: Hdfs,
    path: String,
    size: u64,
    /// Holds the places of the blocks, so the NameNode is asked once for all reads.
    reader: Mutex<Option<Arc<FileReader>>>,
}

impl HdfsFile {
    /// A reader other than `failed`, whose replicas may have moved or whose block tokens expired.
    async fn reader(&self, failed: Option<&Arc<FileReader>>) -> Result<Arc<FileReader>> {
        let mut slot = self.reader.lock().await;
        let is_usable = |reader: &&Arc<_>| failed.is_none_or(|failed| !Arc::ptr_eq(reader, failed));
        if let Some(reader) = slot.as_ref().filter(is_usable) {
            return Ok(reader.clone());
        }
        let opened = self.hdfs.client.read(&self.path).await;
        let reader = opened.map_err(|error| self.hdfs.explain(error))?;
        let length = reader.file_length();
        if failed.is_some_and(|old| old.file_length() != length) {
            return Err(changed());
        }
        // This length leaves out a block that is being written, which the crate cannot read.
        if (length as u64) < self.size {
            bail!(
                "a writer holds this file open, or it has just been replaced; try again when it is \
                 closed, or use cw_profile_table in Hive"
            );
        }
        Ok(slot.insert(reader.into()).clone())
    }
}

impl Object for HdfsFile {
    fn fetch<'a>(
        &'a self,
        mut range: Range<u64>,
        receive: &'a mut (dyn FnMut(Bytes) + Send),
    ) -> Reply<'a, ()> {
        Box::pin(async move {
            let (mut reader, mut pauses) = (self.reader(None).await?, PAUSES.into_iter());
            loop {
                let length = (range.end - range.start) as usize;
                let mut packets = reader.read_range_stream(range.start as usize, length);
                let error = loop {
                    match packets.try_next().await {
                        Ok(Some(packet)) => {
                            range.start += packet.len() as u64;
                            receive(packet);
                        }
                        Ok(None) => return Ok(()),
                        Err(error) => break error,
                    }
                };
                tokio::time::sleep(pauses.next().ok_or_else(|| self.hdfs.explain(error))?).await;
                reader = self.reader(Some(&reader)).await?;
            }
        })
    }
}
