use combwise_test_atlas::{Active, Down, FakeAtlas, Faults};

use crate::{Stub, assert_away, basic_login, client, create, exists, reply};

#[test]
fn a_call_finds_the_active_server_itself() {
    let fake = FakeAtlas::start().unwrap();
    let atlas = client(&format!("{},{}", fake.url(), fake.second_url()), &basic_login());
    for (number, active) in [Active::Second, Active::First, Active::Second].into_iter().enumerate()
    {
        fake.set_faults(Faults { active, ..Faults::default() }).unwrap();
        create(&atlas, &format!("d{number}")).unwrap();
    }
    assert_eq!(fake.journal().len(), 3);
    let before = fake.counts().requests;
    assert_eq!(exists(&atlas, "d0"), Ok(true));
    assert_eq!(fake.counts().requests, before + 1);
    assert_eq!(atlas.active_server(), Ok(fake.second_url()));

    fake.set_faults(Faults { active: Active::Neither, ..Faults::default() }).unwrap();
    assert_away(exists(&atlas, "d0"), "is BECOMING_ACTIVE");
}

#[test]
fn servers_that_are_down_or_not_atlas_are_passed_over() {
    let [down, fake] = [(); 2].map(|()| FakeAtlas::start().unwrap());
    down.set_faults(Faults { down: Some(Down::Refuse), ..Faults::default() }).unwrap();
    let proxy = Stub::new(|_| reply(404, "Not found"));
    let addresses = [down.url(), &proxy.url(), fake.url()].join(",");
    assert_eq!(create(&client(&addresses, &basic_login()), "d"), Ok(()));
}

#[test]
fn a_redirect_is_not_followed() {
    let fake = FakeAtlas::start().unwrap();
    assert_away(exists(&client(fake.second_url(), &basic_login()), "d"), "it is passive");
    assert_eq!(fake.counts().requests, 1);
}

#[test]
fn a_server_is_away_while_it_refuses_drops_or_stalls() {
    let fake = FakeAtlas::start().unwrap();
    let atlas = client(fake.url(), &basic_login());
    for down in [Down::Refuse, Down::Drop] {
        fake.set_faults(Faults { down: Some(down), ..Faults::default() }).unwrap();
        assert_away(exists(&atlas, "d"), "cannot be reached");
        fake.set_faults(Faults::default()).unwrap();
        assert_eq!(exists(&atlas, "d"), Ok(false));
    }
    fake.set_faults(Faults { delay_millis: 2000, ..Faults::default() }).unwrap();
    assert_away(exists(&client(fake.url(), "combwise.atlas.timeout=50ms"), "d"), "in time");
}
