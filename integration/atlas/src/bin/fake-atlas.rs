//! Runs the fake until standard input closes. Its only output is its URL.

use std::io;

use combwise_test_atlas::FakeAtlas;

fn main() -> io::Result<()> {
    let atlas = FakeAtlas::start()?;
    println!("{}", atlas.url());
    io::copy(&mut io::stdin(), &mut io::sink()).map(drop)
}
