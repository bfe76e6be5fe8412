use std::fs;

use combwise_test_atlas::{FakeAtlas, PASSWORD, TOKEN, USER};

use crate::{Stub, assert_away, basic_login, client, exists, header, reply};

#[test]
fn a_secret_in_a_file_is_read_again_when_it_changes() {
    let fake = FakeAtlas::start().unwrap();
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("secret");
    for (settings, secret) in [
        (format!("combwise.atlas.user={USER}\ncombwise.atlas.password.file"), PASSWORD),
        ("combwise.atlas.token.file".to_owned(), TOKEN),
        ("combwise.atlas.token.cookie=hadoop-jwt\ncombwise.atlas.token.file".to_owned(), TOKEN),
    ] {
        let atlas = client(fake.url(), &format!("{settings}={}", file.display()));
        assert_away(exists(&atlas, "d"), "secret: No such file");
        fs::write(&file, "outdated").unwrap();
        assert_away(exists(&atlas, "d"), "401 Unauthorized: it does not accept the");
        fs::write(&file, format!("\u{feff}{secret}\r\n")).unwrap();
        assert_eq!(exists(&atlas, "d"), Ok(false));
        fs::remove_file(&file).unwrap();
    }
}

#[test]
fn without_a_login_the_message_names_the_keys() {
    let fake = FakeAtlas::start().unwrap();
    assert_away(exists(&client(fake.url(), ""), "d"), "set combwise.atlas.user");
}

#[test]
fn many_requests_share_one_session() {
    let fake = FakeAtlas::start().unwrap();
    let atlas = client(fake.url(), &basic_login());
    (0..5).for_each(|_| assert_eq!(exists(&atlas, "d"), Ok(false)));
    assert_eq!(fake.counts().sessions, 1);
}

#[test]
fn a_session_that_has_ended_is_replaced_within_the_call() {
    let stub = Stub::new(|request| match header(request, "Cookie") {
        "" if header(request, "User-Agent").starts_with("Combwise/") => {
            (200, "Set-Cookie: ATLASSESSIONID=1; Path=/".to_owned(), "{}".to_owned())
        }
        _ => reply(401, ""),
    });
    let atlas = client(&stub.url(), &basic_login());
    (0..3).for_each(|_| assert_eq!(exists(&atlas, "d"), Ok(false)));
}
