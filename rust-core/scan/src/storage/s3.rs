//! S3, through the `object_store` crate.

use std::ops::Range;
use std::sync::OnceLock;

use bytes::Bytes;
use combwise_core::{Error, Result};
use futures::{TryStreamExt, join};
use object_store::aws::AmazonS3;
use object_store::path::Path;
use object_store::{Error as StoreError, GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt};

use super::location::Address;
use super::remote::{Object, Reply, Server, changed};
use super::s3_settings::BucketSettings;
use super::settings::Settings;
use super::{Entry, MISSING};

/// What older Hadoop and EMR put beside a directory.
const FOLDER_MARK: &str = "_$folder$";

#[derive(Clone)]
pub(super) struct Bucket {
    store: AmazonS3,
    /// Where the credentials come from.
    identity: &'static str,
}

impl Bucket {
    pub fn new(name: &str, hadoop: &Settings) -> Result<Self> {
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        let environment = &Settings(variables.collect());
        let (builder, identity) = BucketSettings { name, hadoop, environment }.builder()?;
        Ok(Self { store: builder.build().map_err(Error::new)?, identity })
    }

    /// A server's answer may repeat the request with its token, so only its verdict is kept.
    fn explain(&self, error: StoreError) -> Error {
        let text = error.to_string();
        let element = |name| {
            let (_, rest) = text.split_once(&format!("<{name}>"))?;
            rest.split('<').next()
        };
        let verdict = match (element("Code"), element("Message")) {
            (Some(code), Some(message)) => format!("{code}: {message}"),
            _ => text.split(['<', '\n']).next().unwrap_or_default().to_owned(),
        };
        let is_denied = text.contains("403 Forbidden") || text.contains("401 Unauthorized");
        match error {
            StoreError::Precondition { .. } => changed(),
            StoreError::NotFound { .. } if element("Code") != Some("NoSuchBucket") => {
                Error::new(MISSING)
            }
            _ if is_denied => {
                Error::new(format_args!("access is denied to {}: {verdict}", self.identity))
            }
            _ => Error::new(format_args!(
                "{verdict}{} (reading with {})",
                cause(&error),
                self.identity
            )),
        }
    }
}

/// Why no answer came, which the crate's own message leaves out.
fn cause(error: &StoreError) -> String {
    let causes =
        std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    let cause = causes.filter_map(|cause| cause.downcast_ref::<std::io::Error>()).last();
    cause.map(|cause| format!(": {cause}")).unwrap_or_default()
}

/// Unlike `Path::from`, this escapes nothing.
fn key_of(address: &Address) -> Result<Path> {
    Path::parse(&address.path).map_err(Error::new)
}

/// The crate drops the slash that ends a directory's marker, which then looks like an empty file.
fn files(directory: &Address, objects: Vec<ObjectMeta>) -> impl Iterator<Item = Entry> {
    let is_marker = |object: &ObjectMeta| {
        let key = object.location.as_ref();
        key == directory.path || (object.size == 0 && key.ends_with(FOLDER_MARK))
    };
    (objects.into_iter().filter(move |object| !is_marker(object))).map(|object| {
        Entry::remote(directory.root().join(object.location.as_ref()), Some(object.size))
    })
}

impl Server for Bucket {
    fn find<'a>(&'a self, address: &'a Address) -> Reply<'a, Option<Entry>> {
        Box::pin(async move {
            let key = key_of(address)?;
            let mut below = self.store.list(Some(&key));
            let found = |size| Ok(Some(Entry::remote(address.clone(), size)));
            if address.path.is_empty() {
                return below
                    .try_next()
                    .await
                    .map_err(|error| self.explain(error))
                    .and(found(None));
            }
            match join!(self.store.head(&key), below.try_next()) {
                (Ok(object), _) if object.size > 0 => found(Some(object.size)),
                (_, Ok(Some(_))) => found(None),
                (Ok(_), Ok(None)) => found(Some(0)),
                (Err(StoreError::NotFound { .. }), Ok(None)) => Ok(None),
                // The answer to a listing has a body, which says more.
                (_, Err(error)) | (Err(error), _) => Err(self.explain(error)),
            }
        })
    }

    fn list<'a>(&'a self, directory: &'a Address) -> Reply<'a, Option<Vec<Entry>>> {
        Box::pin(async move {
            let listed = self.store.list_with_delimiter(Some(&key_of(directory)?)).await;
            let listed = listed.map_err(|error| self.explain(error))?;
            let exists = directory.path.is_empty()
                || !(listed.objects.is_empty() && listed.common_prefixes.is_empty());
            let directories = (listed.common_prefixes.iter())
                .map(|prefix| Entry::remote(directory.root().join(prefix.as_ref()), None));
            Ok(exists.then(|| directories.chain(files(directory, listed.objects)).collect()))
        })
    }

    fn list_flat<'a>(&'a self, directory: &'a Address) -> Reply<'a, Option<Vec<Entry>>> {
        Box::pin(async move {
            let objects = self.store.list(Some(&key_of(directory)?)).try_collect().await;
            Ok(Some(files(directory, objects.map_err(|error| self.explain(error))?).collect()))
        })
    }

    fn object(&self, address: &Address, size: u64) -> Result<Box<dyn Object>> {
        let (bucket, key) = (self.clone(), key_of(address)?);
        Ok(Box::new(S3File { bucket, key, size, tag: OnceLock::new() }))
    }
}

struct S3File {
    bucket: Bucket,
    key: Path,
    size: u64,
    /// Of the first answer, so that parts of two versions are never mixed.
    tag: OnceLock<Option<String>>,
}

impl Object for S3File {
    fn fetch<'a>(
        &'a self,
        range: Range<u64>,
        receive: &'a mut (dyn FnMut(Bytes) + Send),
    ) -> Reply<'a, ()> {
        Box::pin(async move {
            let explain = |error| self.bucket.explain(error);
            let if_match = self.tag.get().cloned().flatten();
            let options = GetOptions { range: Some(range.into()), if_match, ..Default::default() };
            let answer = self.bucket.store.get_opts(&self.key, options).await.map_err(explain)?;
            let ObjectMeta { size, e_tag, .. } = &answer.meta;
            if *size != self.size || self.tag.get_or_init(|| e_tag.clone()) != e_tag {
                return Err(changed());
            }
            // The crate resumes a body that breaks off.
            let mut body = answer.into_stream();
            while let Some(bytes) = body.try_next().await.map_err(explain)? {
                receive(bytes);
            }
            Ok(())
        })
    }
}
