//! Finds a bucket's endpoint and credentials: in Hadoop's `fs.s3a` keys, then in AWS's variables.

use std::time::Duration;

use combwise_core::{Result, bail};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key};
use object_store::{BackoffConfig, ClientConfigKey, RetryConfig};
use url::Url;

use super::settings::Settings;

const MAX_RETRIES: usize = 8;
/// For a whole request, which asks for a few megabytes at most.
const TIMEOUT: &str = "120s";
const DEFAULT_PROVIDERS: &str = "SimpleAWSCredentialsProvider,DefaultCredentialsProvider";
const WEB_IDENTITY: [&str; 2] = ["AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"];
const ROLE_VARIABLES: [&str; 7] = [
    WEB_IDENTITY[0],
    WEB_IDENTITY[1],
    "AWS_ROLE_SESSION_NAME",
    "AWS_ENDPOINT_URL_STS",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
];

pub(super) struct BucketSettings<'a> {
    pub name: &'a str,
    pub hadoop: &'a Settings,
    pub environment: &'a Settings,
}

/// Options for the builder, and how messages speak of them.
type Identity<'a> = (Vec<(Key, &'a str)>, &'static str);

impl<'a> BucketSettings<'a> {
    /// Also says where the credentials come from. Nothing is sent.
    pub fn builder(&self) -> Result<(AmazonS3Builder, &'static str)> {
        if !self.name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-._".contains(letter))
        {
            bail!("a bucket's name has only letters, digits, dots, hyphens and underscores");
        }
        let retries = RetryConfig {
            max_retries: MAX_RETRIES,
            backoff: BackoffConfig {
                init_backoff: Duration::from_millis(250),
                max_backoff: Duration::from_secs(5),
                base: 2.0,
            },
            ..Default::default()
        };
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name(self.name)
            .with_retry(retries)
            .with_config(Key::Client(ClientConfigKey::Timeout), TIMEOUT)
            .with_request_payer(self.flag("requester.pays.enabled") == Some(true));
        let (options, identity) = self.identity()?;
        for (key, value) in options {
            builder = builder.with_config(key, value);
        }
        Ok((self.with_encryption(self.with_endpoint(builder)?)?, identity))
    }

    fn get(&self, key: &str) -> Option<&'a str> {
        let for_bucket = self.hadoop.get(&format!("fs.s3a.bucket.{}.{key}", self.name));
        for_bucket.or_else(|| self.hadoop.get(&format!("fs.s3a.{key}")))
    }

    fn flag(&self, key: &str) -> Option<bool> {
        self.get(key).map(|value| value.eq_ignore_ascii_case("true"))
    }

    fn variable(&self, names: &[&str]) -> Option<&'a str> {
        names.iter().find_map(|name| self.environment.get(name))
    }

    fn with_endpoint(&self, mut builder: AmazonS3Builder) -> Result<AmazonS3Builder> {
        let mut region = self.get("endpoint.region").map(String::from);
        let in_hadoop = self.get("endpoint");
        let mut is_path_style = self.flag("path.style.access").unwrap_or(in_hadoop.is_none())
            || self.name.contains(['.', '_']);
        if let Some(text) =
            in_hadoop.or(self.variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"]))
        {
            let mut url = self.endpoint_url(text)?;
            let domain = url.domain().unwrap_or_default().to_owned();
            region = region.or_else(|| region_of(&domain));
            // A bucket's name cannot go before an IP address.
            is_path_style = is_path_style
                || domain.is_empty()
                || url.set_host(Some(&format!("{}.{domain}", self.name))).is_err();
            builder = builder
                .with_allow_http(url.scheme() == "http")
                .with_endpoint(url.as_str().trim_end_matches('/'));
        }
        let region = region.as_deref().or(self.variable(&["AWS_REGION", "AWS_DEFAULT_REGION"]));
        let region = region.unwrap_or("us-east-1");
        if !region.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter)) {
            bail!("{region:?} is not the name of a region");
        }
        Ok(builder.with_region(region).with_virtual_hosted_style_request(!is_path_style))
    }

    fn endpoint_url(&self, text: &str) -> Result<Url> {
        let scheme = match self.flag("connection.ssl.enabled") {
            _ if text.contains("://") => "",
            Some(false) => "http://",
            _ => "https://",
        };
        match Url::parse(&format!("{scheme}{text}")) {
            Ok(url)
                if matches!(url.scheme(), "http" | "https") && !text.contains(['@', '?', '#']) =>
            {
                Ok(url)
            }
            _ => bail!(
                "fs.s3a.endpoint or AWS_ENDPOINT_URL is not an address such as https://host:port"
            ),
        }
    }

    fn with_encryption(&self, builder: AmazonS3Builder) -> Result<AmazonS3Builder> {
        let algorithm =
            self.get("encryption.algorithm").or(self.get("server-side-encryption-algorithm"));
        let key = self.get("encryption.key").or(self.get("server-side-encryption.key"));
        match (algorithm, key) {
            (Some("SSE-C"), Some(key)) => Ok(builder.with_ssec_encryption(key)),
            (Some(algorithm), _) if algorithm.starts_with("CSE") => {
                bail!("files with client-side encryption ({algorithm}) cannot be read")
            }
            _ => Ok(builder),
        }
    }

    /// The first of Hadoop's providers that has credentials. One that is not understood stops the
    /// search, since a later one could have more rights.
    fn identity(&self) -> Result<Identity<'a>> {
        if self.get("delegation.token.binding").is_some() {
            bail!("fs.s3a.delegation.token.binding is set, and S3A's tokens are not supported");
        }
        let providers = self.get("aws.credentials.provider").unwrap_or(DEFAULT_PROVIDERS);
        for class in providers.split(',').map(str::trim).filter(|class| !class.is_empty()) {
            let identity = match class.rsplit('.').next().unwrap_or_default() {
                "SimpleAWSCredentialsProvider" | "TemporaryAWSCredentialsProvider" => {
                    self.hadoop_keys()?
                }
                "EnvironmentVariableCredentialsProvider" => self.variable_keys()?,
                "AnonymousAWSCredentialsProvider" | "AnonymousCredentialsProvider" => {
                    Some((vec![(Key::SkipSignature, "true")], "no credentials"))
                }
                "DefaultCredentialsProvider" | "DefaultAWSCredentialsProviderChain" => {
                    match self.variable_keys()? {
                        None if self.variable(&["AWS_PROFILE"]).is_some() => bail!(
                            "AWS_PROFILE is set, but profiles are not read; first run \
                             eval \"$(aws configure export-credentials --format env)\""
                        ),
                        keys => keys.or_else(|| Some(self.role(&ROLE_VARIABLES))),
                    }
                }
                "WebIdentityTokenCredentialsProvider"
                | "WebIdentityTokenFileCredentialsProvider" => {
                    let is_set = WEB_IDENTITY.iter().all(|name| self.variable(&[name]).is_some());
                    is_set.then(|| self.role(&ROLE_VARIABLES))
                }
                "IAMInstanceCredentialsProvider" => Some(self.role(&ROLE_VARIABLES[4..])),
                "InstanceProfileCredentialsProvider" => Some(self.role(&[])),
                _ => bail!("fs.s3a.aws.credentials.provider names {class}, which is not supported"),
            };
            if let Some(identity) = identity {
                return Ok(identity);
            }
        }
        bail!("no provider in fs.s3a.aws.credentials.provider has credentials")
    }

    fn hadoop_keys(&self) -> Result<Option<Identity<'a>>> {
        let values = ["access.key", "secret.key", "session.token"].map(|key| self.get(key));
        let found = keys(values, "the keys in fs.s3a.access.key and fs.s3a.secret.key")?;
        if found.is_none() && self.get("security.credential.provider.path").is_some() {
            bail!("the keys are in a Hadoop key store, which is not read; set fs.s3a.access.key");
        }
        Ok(found)
    }

    fn variable_keys(&self) -> Result<Option<Identity<'a>>> {
        let names = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];
        let values = names.map(|name| self.environment.get(name));
        keys(values, "the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
    }

    /// With none of these variables, the crate asks the instance's metadata service.
    fn role(&self, variables: &[&str]) -> Identity<'a> {
        let option =
            |name: &&str| Some((name.to_lowercase().parse().ok()?, self.variable(&[name])?));
        let options = variables.iter().filter_map(option).collect();
        (options, "the role of this machine or container, since no keys are set")
    }
}

fn keys<'a>(values: [Option<&'a str>; 3], source: &'static str) -> Result<Option<Identity<'a>>> {
    match values {
        [None, None, _] => return Ok(None),
        [None, ..] | [_, None, _] => bail!("only one of {source} is set"),
        _ => {}
    }
    if values.iter().flatten().any(|value| value.contains(char::is_control) || value.contains("${"))
    {
        bail!("{source}, or their session token, hold a line break or an unset variable");
    }
    let options = [Key::AccessKeyId, Key::SecretAccessKey, Key::Token].into_iter().zip(values);
    Ok(Some((options.filter_map(|(key, value)| Some((key, value?))).collect(), source)))
}

/// The region in `s3.eu-west-1.amazonaws.com`, `s3-eu-west-1.amazonaws.com` and the like.
fn region_of(domain: &str) -> Option<String> {
    let label =
        domain.split_once(".amazonaws.com")?.0.trim_end_matches(".vpce").rsplit('.').next()?;
    let region = label.trim_start_matches("s3-");
    (region.matches('-').count() >= 2).then(|| region.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only fills in a builder, so no test here can send a request.
    fn choose(hadoop: &str, variables: &str) -> Result<(AmazonS3Builder, &'static str)> {
        let parse = |text: &str, prefix: &str| {
            let pairs = text.split_whitespace().map(|pair| pair.split_once('=').unwrap());
            Settings(pairs.map(|(key, value)| (format!("{prefix}{key}"), value.into())).collect())
        };
        let (hadoop, environment) = (&parse(hadoop, "fs.s3a."), &parse(variables, "AWS_"));
        BucketSettings { name: "sales", hadoop, environment }.builder()
    }

    fn values<const N: usize>(hadoop: &str, variables: &str, keys: [Key; N]) -> [String; N] {
        let (builder, _) = choose(hadoop, variables).unwrap();
        keys.map(|key| builder.get_config_value(&key).unwrap_or_default())
    }

    const VARIABLES: &str = "ACCESS_KEY_ID=e SECRET_ACCESS_KEY=hush SESSION_TOKEN=t";

    #[test]
    fn keys_come_from_one_source() {
        let keys = |hadoop| values(hadoop, VARIABLES, [Key::AccessKeyId, Key::Token]);
        assert_eq!(keys(""), ["e", "t"]);
        assert_eq!(keys("access.key=h secret.key=s bucket.other.access.key=o"), ["h", ""]);
        assert_eq!(keys("access.key=h secret.key=s bucket.sales.access.key=b"), ["b", ""]);
        assert_eq!(keys("aws.credentials.provider=a.AnonymousAWSCredentialsProvider"), ["", ""]);
    }

    #[test]
    fn a_role_is_chosen_only_without_keys() {
        let role = "ROLE_ARN=arn WEB_IDENTITY_TOKEN_FILE=/token";
        assert_eq!(values("", role, [Key::RoleArn, Key::WebIdentityTokenFile]), ["arn", "/token"]);
        assert_eq!(values("access.key=h secret.key=s", role, [Key::RoleArn]), [""]);
        assert!(choose("", "").unwrap().1.starts_with("the role"));
    }

    #[test]
    fn credentials_that_cannot_be_used_do_not_give_way_to_others() {
        for (hadoop, variables, reason) in [
            ("secret.key=hush", VARIABLES, "only one of"),
            ("access.key=h secret.key=${env.hush}", VARIABLES, "unset variable"),
            ("aws.credentials.provider=a.AssumedRoleCredentialProvider", VARIABLES, "AssumedRole"),
            ("aws.credentials.provider=a.SimpleAWSCredentialsProvider", VARIABLES, "no provider"),
            ("security.credential.provider.path=jceks://file/k", VARIABLES, "key store"),
            ("delegation.token.binding=b", VARIABLES, "binding"),
            ("encryption.algorithm=CSE-KMS", VARIABLES, "client-side"),
            ("endpoint=https://id:hush@store.test", VARIABLES, "not an address"),
            ("", "PROFILE=work", "export-credentials"),
        ] {
            let error = choose(hadoop, variables).err().unwrap().to_string();
            assert!(error.contains(reason) && !error.contains("hush"), "{error}");
        }
    }

    #[test]
    fn endpoints_are_spelled_as_hadoop_does() {
        let of = |hadoop, variables| values(hadoop, variables, [Key::Endpoint, Key::Region]);
        assert_eq!(of("", "REGION=eu-north-1"), ["", "eu-north-1"]);
        assert_eq!(of("", "ENDPOINT_URL=http://store.test/"), ["http://store.test", "us-east-1"]);
        assert_eq!(
            of("endpoint=s3.eu-west-1.amazonaws.com", "REGION=eu-north-1"),
            ["https://sales.s3.eu-west-1.amazonaws.com", "eu-west-1"]
        );
        assert_eq!(of("endpoint=store.test path.style.access=true", "")[0], "https://store.test");
        assert_eq!(
            of("endpoint=127.0.0.1:9 connection.ssl.enabled=false", "")[0],
            "http://127.0.0.1:9"
        );
    }
}
