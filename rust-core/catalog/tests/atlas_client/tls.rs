use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use combwise_catalog::atlas::Atlas;
use combwise_catalog::graph::Attempt;
use combwise_catalog::settings::Settings;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::{assert_away, client, exists};

type Authority = CertifiedIssuer<'static, KeyPair>;

fn authority(name: &str) -> Authority {
    let mut parameters = CertificateParams::default();
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters.distinguished_name.push(DnType::CommonName, name);
    CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap()
}

/// Makes one call to a server on 127.0.0.1 whose certificate is for `host`.
#[expect(deprecated, reason = "ring is the provider that reqwest brings")]
fn call(issuer: &Authority, host: &str, trusted: Option<String>) -> Attempt<bool> {
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new([host.to_owned()]).unwrap().signed_by(&key, issuer);
    let config =
        ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = config.with_single_cert(vec![certificate.unwrap().into()], key.into()).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("https://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let connection = ServerConnection::new(Arc::new(config)).unwrap();
        let mut stream = StreamOwned::new(connection, listener.accept().unwrap().0);
        if BufReader::new(&mut stream).lines().map_while(Result::ok).any(|line| line.is_empty()) {
            stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}").unwrap();
        }
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    let setting = trusted.map_or("truststore.file=/etc/atlas/trust.jks".to_owned(), |pem| {
        fs::write(&file, pem).unwrap();
        format!("combwise.atlas.ca.file={}", file.path().display())
    });
    exists(&client(&address, &setting), "d")
}

#[test]
fn a_private_ca_is_trusted_from_a_listing_of_keytool() {
    let (ours, other) = (authority("ours"), authority("other"));
    let listing =
        format!("Alias name: a\n\n{}\n\n*****\nAlias name: b\n\n{}", other.pem(), ours.pem());
    assert_eq!(call(&ours, "127.0.0.1", Some(listing)), Ok(false));
}

#[test]
fn another_ca_or_another_host_name_is_refused() {
    let ours = authority("ours");
    assert_away(call(&authority("other"), "127.0.0.1", Some(ours.pem())), "UnknownIssuer");
    assert_away(call(&authority("ours"), "127.0.0.1", Some(ours.pem())), "BadSignature");
    assert_away(call(&ours, "atlas.test", Some(ours.pem())), "not valid for name");
}

#[test]
fn a_java_trust_store_is_answered_with_the_command_that_converts_it() {
    let command = "keytool -list -rfc -keystore /etc/atlas/trust.jks";
    assert_away(call(&authority("ours"), "127.0.0.1", None), command);

    let store = tempfile::NamedTempFile::new().unwrap();
    fs::write(&store, b"\xfe\xed\xfe\xed\0\0\0\x02").unwrap();
    let text = format!(
        "atlas.rest.address=https://127.0.0.1\ncombwise.atlas.ca.file={}",
        store.path().display()
    );
    let error = Atlas::new(&Settings::parse(&text).unwrap().atlas.unwrap()).err().unwrap();
    assert!(error.to_string().contains("keytool -list -rfc"), "{error}");
}
