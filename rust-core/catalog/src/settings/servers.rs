//! Where Atlas is, and how to log in.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use combwise_core::Result;
use reqwest::Url;

use super::{Properties, duration};

const ADDRESS: &str = "atlas.rest.address";
const USER: &str = "combwise.atlas.user";
const PASSWORD: &str = "combwise.atlas.password";
const PASSWORD_FILE: &str = "combwise.atlas.password.file";
const TOKEN_FILE: &str = "combwise.atlas.token.file";
const TOKEN_COOKIE: &str = "combwise.atlas.token.cookie";
const CA_FILE: &str = "combwise.atlas.ca.file";
const TIMEOUT: &str = "combwise.atlas.timeout";
const KEYTAB: &str = "combwise.kerberos.keytab";
const PRINCIPAL: &str = "combwise.kerberos.principal";
pub(super) const KEYS: &[&str] =
    &[USER, PASSWORD, PASSWORD_FILE, TOKEN_FILE, TOKEN_COOKIE, CA_FILE, TIMEOUT, KEYTAB, PRINCIPAL];

const PASSWORD_VARIABLE: &str = "COMBWISE_ATLAS_PASSWORD";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Clone, Debug)]
pub struct Servers {
    /// At least one, each without a slash at its end.
    pub addresses: Vec<String>,
    pub login: Login,
    /// Certificates to trust beside the system's.
    pub ca_file: Option<PathBuf>,
    /// The stock client's trust store, which is named in advice only.
    pub trust_store: Option<String>,
    /// For one request.
    pub timeout: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Login {
    None,
    Basic {
        user: String,
        password: Secret,
    },
    /// A bearer token, unless it goes in a cookie of this name.
    Token {
        token: Secret,
        cookie: Option<String>,
    },
    /// Without a keytab, the user's ticket cache.
    Kerberos {
        keytab: Option<PathBuf>,
        principal: Option<String>,
    },
}

#[derive(Clone, PartialEq)]
pub enum Secret {
    Text(String),
    /// Read for each request, so that it can be replaced while Hive runs.
    File(PathBuf),
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(_) => f.write_str("(hidden)"),
            Self::File(file) => file.fmt(f),
        }
    }
}

impl Secret {
    pub(crate) fn reveal(&self) -> Result<String> {
        match self {
            Self::Text(text) => Ok(text.clone()),
            Self::File(file) => {
                let bytes = super::read_small_file(file)?;
                Ok(encoding_rs::UTF_8.decode(&bytes).0.trim().to_owned())
            }
        }
    }
}

impl Servers {
    pub(super) fn read(properties: &Properties) -> Result<Option<Self>> {
        let addresses = properties.list(ADDRESS)?;
        if addresses.is_empty() {
            // The stock hook needs only Kafka. Its admin expects Atlas, not the embedded catalogue.
            let mut keys = properties.keys();
            return match keys
                .find(|key| key.starts_with("atlas.kafka.") || key.starts_with("combwise.atlas."))
            {
                Some(key) => Err(properties.error(
                    key,
                    format!("Combwise reaches Atlas over REST; add {ADDRESS}=http://HOST:21000"),
                )),
                None => Ok(None),
            };
        }
        let addresses = addresses.iter().map(|text| address(text)).collect::<Result<_, _>>();
        let timeout = properties.parsed(TIMEOUT, |text| match duration(text)? {
            Duration::ZERO => Err("more than zero"),
            timeout => Ok(timeout),
        })?;
        Ok(Some(Self {
            addresses: addresses.map_err(|problem| properties.error(ADDRESS, problem))?,
            login: Login::read(properties)?,
            ca_file: properties.path(CA_FILE)?,
            trust_store: properties.first("truststore.file").unwrap_or_default(),
            timeout: timeout.unwrap_or(DEFAULT_TIMEOUT),
        }))
    }
}

impl Login {
    fn read(properties: &Properties) -> Result<Self> {
        let conflict =
            |key, other| Err(properties.error(key, format!("give this or {other}, not both")));
        let password = match (properties.single(PASSWORD)?, properties.path(PASSWORD_FILE)?) {
            (Some(_), Some(_)) => return conflict(PASSWORD, PASSWORD_FILE),
            (text, file) => text.map(Secret::Text).or(file.map(Secret::File)),
        };
        match (properties.single(USER)?, properties.path(TOKEN_FILE)?) {
            (Some(_), Some(_)) => conflict(USER, TOKEN_FILE),
            (Some(user), None) => {
                let inherited = || std::env::var(PASSWORD_VARIABLE).ok().map(Secret::Text);
                let password = password.or_else(inherited).ok_or_else(|| {
                    let ways = format!("{PASSWORD_FILE}, {PASSWORD} or {PASSWORD_VARIABLE}");
                    properties.error(USER, format!("it needs a password, from {ways}"))
                })?;
                Ok(Self::Basic { user, password })
            }
            (None, _) if password.is_some() => {
                let key = if matches!(password, Some(Secret::Text(_))) {
                    PASSWORD
                } else {
                    PASSWORD_FILE
                };
                Err(properties.error(key, format!("it needs {USER}")))
            }
            (None, Some(file)) => Ok(Self::Token {
                token: Secret::File(file),
                cookie: properties.single(TOKEN_COOKIE)?,
            }),
            (None, None) if properties.flag("atlas.authentication.method.kerberos", false)? => {
                let principal = properties.single(PRINCIPAL)?;
                if principal.as_ref().is_some_and(|name| name.contains("/_HOST")) {
                    let advice =
                        "write the host's name for _HOST, or leave the key out to use Hive's";
                    return Err(properties.error(PRINCIPAL, advice));
                }
                Ok(Self::Kerberos { keytab: properties.path(KEYTAB)?, principal })
            }
            (None, None) => Ok(Self::None),
        }
    }
}

/// A bad address is not quoted, as it may hold a password.
fn address(text: &str) -> Result<String, String> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let bare = |url: &Url| url.query().is_none() && url.fragment().is_none();
    let url = url.filter(bare).filter(|_| !text.contains([' ', ';'])).ok_or(
        "give addresses such as http://HOST:21000 or https://HOST:21443, with commas between them",
    )?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(format!("an address takes no login; use {USER} and {PASSWORD_FILE}"));
    }
    Ok(url.as_str().trim_end_matches('/').to_owned())
}
