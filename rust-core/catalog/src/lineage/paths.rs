//! Directories as the stock hook describes them, in the types of each kind of storage.

use crate::graph::types::{End, Relationship};
use crate::graph::{Entity, Reference};
use crate::settings::Settings;

static S3_V1: Relationship = Relationship::owning(
    "aws_s3_bucket_aws_s3_pseudo_dirs",
    ("aws_s3_bucket", "pseudoDirectories"),
    ("aws_s3_pseudo_dir", "bucket"),
);
static S3_V2: Relationship = Relationship::owning(
    "aws_s3_v2_container_contained",
    ("aws_s3_v2_container", "contained"),
    ("aws_s3_v2_contained", "container"),
);
static ADLS_CONTAINERS: Relationship = Relationship::owning(
    "adls_gen2_account_containers",
    ("adls_gen2_account", "containers"),
    ("adls_gen2_container", "account"),
);
static ADLS: Relationship = Relationship::owning(
    "adls_gen2_parent_children",
    ("adls_gen2_parent", "children"),
    ("adls_gen2_child", "parent"),
);
static OZONE_BUCKETS: Relationship = Relationship::owning(
    "ozone_volume_buckets",
    ("ozone_volume", "buckets"),
    ("ozone_bucket", "volume"),
);
static OZONE: Relationship = Relationship::owning(
    "ozone_parent_children",
    ("ozone_parent", "children"),
    ("ozone_child", "parent"),
);
static GCS: Relationship = Relationship::owning(
    "gcp_storage_parent_children",
    ("gcp_storage_parent", "children"),
    ("gcp_storage_child", "parent"),
);

/// An address in the parts of Hadoop's `Path`.
struct Address<'a> {
    scheme: &'a str,
    authority: &'a str,
    levels: Vec<&'a str>,
}

/// A directory's entity, after those of its bucket and the directories above it.
pub(super) struct Directory {
    pub entities: Vec<Entity>,
    pub reference: Reference,
    suffix: String,
}

impl<'a> Address<'a> {
    fn new(location: &'a str) -> Self {
        let (scheme, rest) = location.split_once(":/").unwrap_or(("", location));
        let (authority, path) = match rest.strip_prefix('/').filter(|_| !scheme.is_empty()) {
            Some(rest) => rest.split_once('/').unwrap_or((rest, "")),
            None => ("", rest),
        };
        // A bucket is the same whichever redacted key opened it.
        let authority = authority.trim_start_matches("***@");
        Self { scheme, authority, levels: path.split('/').filter(|l| !l.is_empty()).collect() }
    }

    fn root(&self) -> String {
        match (self.scheme, self.authority) {
            ("", _) => String::new(),
            (scheme, "") => format!("{scheme}:"),
            (scheme, authority) => format!("{scheme}://{authority}"),
        }
    }

    fn path(&self) -> String {
        format!("/{}", self.levels.join("/"))
    }

    /// From the level `first` down: its name, the path of its parent with a slash, and its own
    /// path without one.
    fn descend(&self, first: usize) -> impl Iterator<Item = (&'a str, String, String)> {
        (first..self.levels.len()).map(|depth| {
            let above: String = self.levels[..depth].iter().flat_map(|l| ["/", l]).collect();
            let level = self.levels[depth];
            (level, format!("{above}/"), format!("{above}/{level}"))
        })
    }
}

/// The name that a directory has inside the name of a process, whatever its storage.
pub(super) fn plain_name(settings: &Settings, location: &str) -> String {
    let address = Address::new(location);
    let whole = address.root() + &address.path();
    match (address.scheme, settings.lowercase_hdfs_paths) {
        ("hdfs", false) => whole + &settings.namespace.suffix(),
        ("hdfs", true) => whole.to_lowercase() + &settings.namespace.suffix(),
        _ => whole.to_lowercase(),
    }
}

impl Directory {
    /// `None` if the admin's patterns leave it out, or the location is empty.
    pub fn new(settings: &Settings, location: &str) -> Option<Self> {
        let address = Address::new(location);
        let suffix = settings.namespace.suffix();
        let directory = match address.scheme {
            "s3" | "s3a" if settings.s3_model_v1 => Self::s3_v1(&address, suffix),
            "s3" | "s3a" => Self::s3_v2(&address, suffix),
            "gs" => Self::gcs(&address, suffix),
            "abfs" | "abfss" if address.authority.contains('@') => Self::adls(&address, suffix),
            "ofs" | "o3fs" if let Some(ozone) = Self::ozone(&address, &suffix) => ozone,
            _ => Self::start(file_system_path(settings, location), suffix),
        };
        let is_left_out = location.is_empty() || settings.ignores(&directory.entities.last()?.name);
        (!is_left_out).then_some(directory)
    }

    fn s3_v1(address: &Address, suffix: String) -> Self {
        let (root, path) = (address.root().to_lowercase(), address.path().to_lowercase());
        let mut chain = Self::bucket("aws_s3_bucket", &root, address.authority, suffix);
        chain.add(&S3_V1, "aws_s3_pseudo_dir", &(root + &path), &path, Some(&path));
        chain
    }

    fn s3_v2(address: &Address, suffix: String) -> Self {
        let root = address.root().to_lowercase();
        let mut chain = Self::bucket("aws_s3_v2_bucket", &root, address.authority, suffix);
        for (level, _, path) in address.descend(0) {
            let (name, prefix) = (format!("{root}{path}/"), path + "/");
            chain.add(&S3_V2, "aws_s3_v2_directory", &name, level, Some(&prefix));
        }
        chain
    }

    fn gcs(address: &Address, suffix: String) -> Self {
        let root = address.root().to_lowercase();
        let mut chain = Self::bucket("gcp_storage_bucket", &root, address.authority, suffix);
        for (level, parent, path) in address.descend(0) {
            let name = format!("{root}{path}/");
            chain.add(&GCS, "gcp_storage_virtual_directory", &name, level, Some(&parent));
        }
        chain
    }

    fn adls(address: &Address, suffix: String) -> Self {
        let (container, host) = address.authority.split_once('@').unwrap_or_default();
        let account = host.split(".dfs.core.windows.net").next().unwrap_or(host);
        let account_name = format!("{}://{account}", address.scheme).to_lowercase();
        let root = format!("{}://{container}@{account}", address.scheme).to_lowercase();
        let mut chain = Self::bucket("adls_gen2_account", &account_name, account, suffix);
        chain.add(&ADLS_CONTAINERS, "adls_gen2_container", &root, container, None);
        for (level, _, path) in address.descend(0) {
            chain.add(&ADLS, "adls_gen2_directory", &format!("{root}{path}"), level, None);
        }
        chain
    }

    /// `None` for an address above a bucket.
    fn ozone(address: &Address, suffix: &str) -> Option<Self> {
        let (volume, bucket, first_key) = if address.scheme == "ofs" {
            (*address.levels.first()?, *address.levels.get(1)?, 2)
        } else {
            let mut labels = address.authority.split('.');
            let bucket = labels.next()?;
            (labels.next()?, bucket, 0)
        };
        let name = format!("{}://{volume}", address.scheme);
        let mut chain = Self::bucket("ozone_volume", &name, volume, suffix.to_owned());
        chain.add(&OZONE_BUCKETS, "ozone_bucket", &format!("{name}.{bucket}"), bucket, None);
        for (level, _, path) in address.descend(first_key) {
            chain.add(&OZONE, "ozone_key", &(address.root() + &path), level, None);
        }
        Some(chain)
    }

    fn bucket(kind: &'static str, name: &str, label: &str, suffix: String) -> Self {
        Self::start(Entity::new(kind, format!("{name}{suffix}")).set("name", label), suffix)
    }

    fn start(entity: Entity, suffix: String) -> Self {
        Self { reference: entity.reference(), entities: vec![entity], suffix }
    }

    fn add(
        &mut self,
        holder: &'static Relationship,
        kind: &'static str,
        name: &str,
        label: &str,
        object_prefix: Option<&str>,
    ) {
        let mut entity = Entity::new(kind, format!("{name}{}", self.suffix))
            .set("name", label)
            .link(End::Parent(holder), [self.reference.clone()]);
        if let Some(prefix) = object_prefix {
            entity = entity.set("objectPrefix", prefix);
        }
        self.reference = entity.reference();
        self.entities.push(entity);
    }
}

fn file_system_path(settings: &Settings, location: &str) -> Entity {
    let address = Address::new(location);
    let lower = address.scheme == "hdfs" && settings.lowercase_hdfs_paths;
    let cased = |text: String| if lower { text.to_lowercase() } else { text };
    Entity::new("hdfs_path", plain_name(settings, location))
        .set("name", cased(address.path()))
        .set("path", cased(address.root() + &address.path()))
        .set("clusterName", settings.namespace.0.as_str())
}
