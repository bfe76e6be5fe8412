//! The headers that say who we are.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use combwise_core::{Context, Error, Result};
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, COOKIE, HeaderMap, HeaderValue};

use super::kerberos;
use crate::settings::Login;

/// `session` is the cookies that this server has set.
pub(super) fn headers(
    login: &Login,
    url: &Url,
    session: Option<&HeaderValue>,
) -> Result<HeaderMap> {
    let mut cookies = Vec::from_iter(session.and_then(|s| s.to_str().ok()).map(str::to_owned));
    let authorization = match login {
        Login::None => None,
        Login::Basic { user, password } => {
            let password = password.reveal().context(|| "reading the password")?;
            Some(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))))
        }
        Login::Token { token, cookie } => {
            let token = token.reveal().context(|| "reading the token")?;
            cookies.extend(cookie.iter().map(|name| format!("{name}={token}")));
            cookie.is_none().then(|| format!("Bearer {token}"))
        }
        Login::Kerberos { .. } if session.is_some() => None,
        Login::Kerberos { keytab, principal } => {
            let host = url.host_str().unwrap_or_default();
            let token = kerberos::token(host, keytab.as_deref(), principal.as_deref())
                .context(|| format!("Kerberos login to HTTP/{host}"))?;
            Some(format!("Negotiate {}", BASE64_STANDARD.encode(token)))
        }
    };
    let cookies = (!cookies.is_empty()).then(|| cookies.join("; "));
    let mut headers = HeaderMap::new();
    for (name, value) in [(AUTHORIZATION, authorization), (COOKIE, cookies)] {
        let Some(value) = value else { continue };
        let mut value = HeaderValue::from_str(&value)
            .map_err(|_| Error::new("combwise.atlas.token.file must hold one line of text"))?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok(headers)
}

/// What to do when Atlas does not let us in.
pub(super) fn advice(login: &Login) -> String {
    match login {
        Login::None => {
            "it wants a login; set combwise.atlas.user and combwise.atlas.password.file, \
                        or combwise.atlas.token.file, or atlas.authentication.method.kerberos=true"
                .to_owned()
        }
        Login::Basic { user, .. } => format!("it does not accept the password of {user}"),
        Login::Token { .. } => {
            "it does not accept the token in combwise.atlas.token.file".to_owned()
        }
        Login::Kerberos { .. } => "it does not accept our Kerberos ticket".to_owned(),
    }
}
