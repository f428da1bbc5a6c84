#!/bin/sh
# cargo build of a hello crate.
. workloads/prelude.sh
needs cargo rustc cc
mkdir src; printf '[package]\nname="h"\nversion="0.1.0"\nedition="2021"\n' >Cargo.toml
echo 'fn main(){println!("{}",std::thread::spawn(||42).join().unwrap())}' >src/main.rs
CARGO_TARGET_DIR=target cargo build -q --offline; [ "$(target/debug/h)" = 42 ]
